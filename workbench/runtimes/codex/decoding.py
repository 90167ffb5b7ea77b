"""How Codex reads a hook's result, and folds several."""

from collections.abc import Sequence
from typing import Any

from workbench.engine.answers import STRENGTH, Answer
from workbench.engine.jobs import Result
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.engine.tables import EventSpec
from workbench.formats.json_text import json_object
from workbench.runtimes.codex.outputs import OWN, InvalidOutput, checked
from workbench.runtimes.codex.tables import EVENTS
from workbench.runtimes.common.decoding import failure_of
from workbench.runtimes.common.groups import as_listed

Output = dict[str, Any]
_STOPS = ("Stop", "SubagentStop")


def decode(hook: Hook, result: Result) -> Answer:
    event = EVENTS[hook.event]
    if result.status != "finished":
        return Answer(failure=failure_of(result))
    if hook.type == "mcp_tool" and result.exit_code:
        return Answer(failure=f"The tool answered with an error: {result.stdout.strip()[:300]}")
    answer = _failed(event, result) if result.exit_code else _printed(event, result.stdout.strip())
    if not hook.background:
        return answer
    late = Answer(
        context=answer.context,
        notices=answer.notices,
        failure=answer.failure,
        discarded=answer.discarded,
    )
    if answer.decision or any(
        effect is not None for effect in (answer.rewrite, answer.output, answer.halt)
    ):
        late.discarded.append(
            "It runs in the background, so Codex takes only its context and its message."
        )
    return late


def merge(event: EventSpec, finished: Sequence[HookRun]) -> Answer:
    """The first block listed counts, and the last rewrite to finish."""
    merged, listed = Answer(), as_listed(finished)
    for run in listed:
        merged.gather(run.answer)
        if STRENGTH[run.answer.decision] > STRENGTH[merged.decision]:
            merged.adopt(run.answer, run.hook)
    rewrites = [run.answer.rewrite for run in finished if run.answer.rewrite is not None]
    merged.rewrite = rewrites[-1] if rewrites else None
    merged.output = "\n\n".join(run.answer.output for run in listed if run.answer.output) or None
    if event.name in _STOPS and merged.halt is not None:
        merged.decision, merged.by, merged.reason = None, None, ""
    elif event.name in _STOPS:
        merged.reason = "\n\n".join(run.answer.reason for run in listed if run.answer.decision)
    return merged


def _failed(event: EventSpec, result: Result) -> Answer:
    reason, can_block = (
        result.stderr.strip(),
        "block" in event.says and event.says["block"].exit_code == 2,
    )
    if result.exit_code == 2 and reason and can_block:
        return _block(event, reason)
    answer = Answer(failure=failure_of(result))
    if result.exit_code == 2 and can_block:
        answer.discarded.append("Exit 2 blocks only with a reason on stderr, and there is none.")
    elif result.exit_code == 2:
        answer.discarded.append(f"Exit 2 blocks nothing on {event.name}.")
    if json_object(result.stdout):
        answer.discarded.append(
            f"Codex reads stdout only after exit 0, not after exit {result.exit_code}."
        )
    return answer


def _block(event: EventSpec, reason: str) -> Answer:
    return Answer("block", reason) if event.prevents else Answer(output=reason)


def _printed(event: EventSpec, text: str) -> Answer:
    output = json_object(text)
    if event.name == "SessionEnd":
        says_something = output and output != {"continue": True}
        return Answer(
            discarded=["Codex does not read the output of SessionEnd."] if says_something else []
        )
    if output is None:
        return _plain(event, text)
    notices = []
    try:
        output = checked(event.name, output)
        notices = [output["systemMessage"]] if output.get("systemMessage") else []
        answer = _READERS.get(event.name, _general)(event, output, output.get(OWN, {}))
    except InvalidOutput as invalid:
        return Answer(notices=notices, discarded=[f"Codex discards the output, because {invalid}."])
    context = output.get(OWN, {}).get("additionalContext")
    answer.context, answer.notices = [context] if context else [], notices
    return answer


def _plain(event: EventSpec, text: str) -> Answer:
    if text.startswith(("{", "[")):
        return Answer(
            discarded=[
                f"Codex takes text that starts with {text[0]} for JSON, and this is not one object."
            ]
        )
    if text and event.stdout_to_model:
        return Answer(context=[text])
    if json_object(text[text.find("{") :]):
        return Answer(discarded=["Text comes before the JSON, so Codex does not read it."])
    if text and event.name in _STOPS:
        return Answer(
            discarded=[
                f"Codex takes only JSON from {event.name}, and reports plain text as an error."
            ]
        )
    return Answer()


def _reason(holder: Output, key: str) -> str:
    reason: str = holder.get(key, "").strip()
    if not reason:
        raise InvalidOutput(f'a refusal needs a "{key}" that is not empty')
    return reason


def _refuse(event: EventSpec, **used: object) -> None:
    """Raise for the first of these keys that is used, since the event does not support it."""
    for key, is_used in used.items():
        if is_used:
            raise InvalidOutput(f'{event.name} does not support "{key}"')


def _refuse_stopping(event: EventSpec, output: Output) -> None:
    if output.get("continue") is False:
        raise InvalidOutput(f'{event.name} does not support "continue": false')
    _refuse(event, stopReason="stopReason" in output, suppressOutput=output.get("suppressOutput"))


def _general(event: EventSpec, output: Output, own: Output) -> Answer:
    if output.get("continue") is False:
        reason = output.get("stopReason", "")
        if event.name == "SubagentStart":
            return Answer(discarded=['"continue": false does not stop a subagent from starting.'])
        return (
            Answer("block", reason)
            if event.prevents and event.name not in _STOPS
            else Answer(halt=reason)
        )
    return _block(event, _reason(output, "reason")) if "decision" in output else Answer()


def _before_tool(event: EventSpec, output: Output, own: Output) -> Answer:
    _refuse_stopping(event, output)
    decision = own.get("permissionDecision")
    if "updatedInput" in own:
        if decision != "allow":
            raise InvalidOutput('"updatedInput" needs "permissionDecision": "allow" beside it')
        return Answer(rewrite=own["updatedInput"] if isinstance(own["updatedInput"], dict) else {})
    if decision == "deny":
        return Answer("block", _reason(own, "permissionDecisionReason"))
    if decision == "allow":
        raise InvalidOutput('"allow" approves nothing, and is valid only with "updatedInput"')
    if decision == "ask":
        raise InvalidOutput('PreToolUse does not support "ask": nobody is asked')
    if "permissionDecisionReason" in own:
        raise InvalidOutput('"permissionDecisionReason" has no "permissionDecision" beside it')
    if output.get("decision") == "approve":
        raise InvalidOutput('PreToolUse does not support "approve"')
    return _block_if_decided(event, output)


def _permission(event: EventSpec, output: Output, own: Output) -> Answer:
    _refuse_stopping(event, output)
    decision = own.get("decision")
    if decision is None:
        return Answer()
    _refuse(event, **{key: key in decision for key in ("updatedInput", "updatedPermissions")})
    _refuse(event, interrupt=decision.get("interrupt"))
    if decision["behavior"] == "allow":
        return Answer("allow")
    return Answer(
        "block", decision.get("message", "").strip() or "PermissionRequest hook denied approval"
    )


def _after_tool(event: EventSpec, output: Output, own: Output) -> Answer:
    if output.get("continue") is False:
        said = output.get("reason", "").strip() or output.get("stopReason")
        return Answer(output=said or "PostToolUse hook stopped execution")
    _refuse(
        event,
        suppressOutput=output.get("suppressOutput"),
        updatedMCPToolOutput="updatedMCPToolOutput" in own,
    )
    return _block_if_decided(event, output)


def _block_if_decided(event: EventSpec, output: Output) -> Answer:
    if "decision" in output:
        return _block(event, _reason(output, "reason"))
    if "reason" in output:
        raise InvalidOutput('"reason" has no "decision" beside it')
    return Answer()


_READERS = {
    "PreToolUse": _before_tool,
    "PermissionRequest": _permission,
    "PostToolUse": _after_tool,
}
