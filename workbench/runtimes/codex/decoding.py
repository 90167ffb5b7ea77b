"""How Codex reads a hook's result, and merges several."""

from collections.abc import Sequence
from typing import Any

from workbench.engine.answers import STRENGTH, Answer
from workbench.engine.jobs import Result
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.engine.tables import EventSpec
from workbench.formats.json_text import json_object
from workbench.formats.schema import Schema, first_problem
from workbench.runtimes.codex.output_schemas import OUTPUT_SCHEMAS
from workbench.runtimes.codex.tables import EVENTS, SPECIFIC, CodexEvent
from workbench.runtimes.common.decoding import failure_of
from workbench.runtimes.common.groups import in_listed_order

Output = dict[str, Any]


class InvalidOutput(Exception):
    """Why Codex ignores an output, as a clause."""


def decode(hook: Hook, result: Result) -> Answer:
    event = EVENTS[hook.event]
    if result.status != "finished":
        return Answer(failure=failure_of(result))
    if hook.type == "mcp_tool" and result.exit_code:
        return Answer(failure=f"The tool answered with an error: {result.stdout.strip()[:300]}")
    if result.exit_code:
        answer = _read_nonzero_exit(event, result)
    else:
        answer = _read_stdout(event, result.stdout.strip())
    return _in_background(answer) if hook.background else answer


def merge(event: EventSpec, runs: Sequence[HookRun]) -> Answer:
    """Merge answers, which come in order of finishing."""
    merged = Answer()
    listed = in_listed_order(runs)
    # Case: several/first-listed-deny-gives-the-reason
    for run in listed:
        merged.gather(run.answer)
        if STRENGTH[run.answer.decision] > STRENGTH[merged.decision]:
            merged.adopt(run.answer, run.hook)
    # Only rewrites go by order of finishing. Case: rewriting/last-to-finish-wins
    for run in runs:
        if run.answer.rewrite is not None:
            merged.rewrite = run.answer.rewrite
    # Case: post-tool/reasons-are-joined
    merged.output = "\n\n".join(run.answer.output for run in listed if run.answer.output) or None

    if not EVENTS[event.name].is_stop:
        return merged
    if merged.halt is None:  # Case: stop/reasons-are-joined
        merged.reason = "\n\n".join(run.answer.reason for run in listed if run.answer.decision)
    else:  # Case: stop/continue-false-beats-block
        merged.decision = None
        merged.by = None
        merged.reason = ""
    return merged


def _in_background(answer: Answer) -> Answer:
    """What is left of an answer that nobody waited for."""
    late = Answer(
        context=answer.context,
        notices=answer.notices,
        failure=answer.failure,
        discarded=answer.discarded,
    )
    # Case: failures/async-hook-cannot-block
    too_late = (answer.decision, answer.rewrite, answer.output, answer.halt)
    if any(effect is not None for effect in too_late):
        why = "It runs in the background, so Codex takes only its context and its message."
        late.discarded.append(why)
    return late


# Exit codes and plain text


def _read_nonzero_exit(event: CodexEvent, result: Result) -> Answer:
    answer = Answer(failure=failure_of(result))
    if result.exit_code == 2:
        reason = result.stderr.strip()
        if "block" not in event.says or event.says["block"].exit_code != 2:
            answer.discarded.append(f"Exit 2 blocks nothing on {event.name}.")
        elif reason:
            return _block(event, reason)
        else:  # Case: exit-codes/two-without-stderr-fails-open
            why = "Exit 2 blocks only with a reason on stderr, and there is none."
            answer.discarded.append(why)
    if json_object(result.stdout):  # Case: exit-codes/json-is-ignored-on-exit-one
        why = f"Codex reads stdout only after exit 0, not after exit {result.exit_code}."
        answer.discarded.append(why)
    return answer


def _read_stdout(event: CodexEvent, text: str) -> Answer:
    output = json_object(text)
    if event.name not in OUTPUT_SCHEMAS:
        if output and output != {"continue": True}:
            return _ignored(f"Codex does not read the output of {event.name}.")
        return Answer()
    if output is None:
        return _read_plain_text(event, text)
    return _read_json(event, output)


def _read_plain_text(event: CodexEvent, text: str) -> Answer:
    if text.startswith(("{", "[")):  # Case: context/text-starting-with-a-bracket-is-lost
        return _ignored(
            f"Codex takes text that starts with {text[0]} for JSON, and this is not one object."
        )
    if text and event.stdout_to_model:  # Case: context/plain-stdout-counts-on-two-events
        return Answer(context=[text])
    if "{" in text and json_object(text[text.index("{") :]):
        return _ignored("Text comes before the JSON, so Codex does not read it.")
    if text and event.is_stop:
        return _ignored(
            f"Codex takes only JSON from {event.name}, and reports plain text as an error."
        )
    return Answer()


def _block(event: CodexEvent, reason: str) -> Answer:
    if event.prevents:
        return Answer("block", reason)
    # After a tool there is nothing left to prevent. Case: post-tool/block-replaces-the-output
    return Answer(output=reason)


def _ignored(why: str) -> Answer:
    return Answer(discarded=[why])


# JSON output


def _read_json(event: CodexEvent, output: Output) -> Answer:
    """An output must fit its schema, and then ask only for what its event supports."""
    schema = OUTPUT_SCHEMAS[event.name]
    output = _without_nulls(output, schema)
    notices = []
    try:
        _check_schema(event, output, schema)
        if output.get("systemMessage"):  # from here on it is shown, even if the rest is ignored
            notices.append(output["systemMessage"])
        answer = _READERS.get(event.name, _read_other_event)(event, output)
    except InvalidOutput as error:
        # Case: post-tool/invalid-outputs-lose-their-context
        return Answer(notices=notices, discarded=[f"Codex discards the output, because {error}."])
    answer.notices = notices
    if context := output.get(SPECIFIC, {}).get("additionalContext"):
        answer.context = [context]
    return answer


def _without_nulls(output: Output, schema: Schema) -> Output:
    """Null stands for an absent field. It stays, to be refused, in a flag or an unknown key."""
    kept = {}
    for key, value in output.items():
        spec = schema.get(key)
        if spec and spec.fields and isinstance(value, dict):
            kept[key] = _without_nulls(value, spec.fields)
        elif value is not None or spec is None or spec.kind is bool:
            kept[key] = value
    return kept


def _check_schema(event: CodexEvent, output: Output, schema: Schema) -> None:
    # Case: failures/unknown-output-key-voids-a-deny
    problem = first_problem(output, schema, closed=True)
    if problem is None:
        return
    if problem.kind == "invalid":
        raise InvalidOutput(problem.text)
    parents = problem.pointer[:-1]
    holder = f'"{parents[-1]}"' if parents else f"the output of {event.name}"
    raise InvalidOutput(f"{problem.text} in {holder}")


def _read_pre_tool_use(event: CodexEvent, output: Output) -> Answer:
    _reject_stopping(event, output)
    specific = output.get(SPECIFIC, {})
    decision = specific.get("permissionDecision")
    if "updatedInput" in specific:
        if decision != "allow":  # Case: rewriting/updated-input-needs-allow
            raise InvalidOutput('"updatedInput" needs "permissionDecision": "allow" beside it')
        rewrite = specific["updatedInput"]
        return Answer(rewrite=rewrite if isinstance(rewrite, dict) else {})
    if decision == "deny":
        return Answer("block", _required_reason(specific, "permissionDecisionReason"))
    if decision == "allow":  # Case: pre-tool/allow-does-not-skip-approval
        raise InvalidOutput('"allow" approves nothing, and is valid only with "updatedInput"')
    if decision == "ask":  # Case: pre-tool/ask-fails-open
        raise InvalidOutput('PreToolUse does not support "ask": nobody is asked')
    if "permissionDecisionReason" in specific:
        raise InvalidOutput('"permissionDecisionReason" has no "permissionDecision" beside it')
    if output.get("decision") == "approve":
        raise _unsupported(event, "approve")
    return _read_decision(event, output)  # Case: pre-tool/legacy-block-blocks


def _read_permission_request(event: CodexEvent, output: Output) -> Answer:
    _reject_stopping(event, output)
    decision = output.get(SPECIFIC, {}).get("decision")
    if decision is None:
        return Answer()
    for key in ("updatedInput", "updatedPermissions"):
        if key in decision:  # Case: permission/updated-input-voids-an-allow
            raise _unsupported(event, key)
    if decision.get("interrupt"):
        raise _unsupported(event, "interrupt")
    if decision["behavior"] == "allow":
        return Answer("allow")
    reason = decision.get("message", "").strip()
    return Answer("block", reason or "PermissionRequest hook denied approval")


def _read_post_tool_use(event: CodexEvent, output: Output) -> Answer:
    # Case: post-tool/continue-false-does-not-end-the-turn
    if output.get("continue") is False:
        reason = output.get("reason", "").strip() or output.get("stopReason")
        return Answer(output=reason or "PostToolUse hook stopped execution")
    if output.get("suppressOutput"):
        raise _unsupported(event, "suppressOutput")
    if "updatedMCPToolOutput" in output.get(SPECIFIC, {}):
        raise _unsupported(event, "updatedMCPToolOutput")
    return _read_decision(event, output)


def _read_other_event(event: CodexEvent, output: Output) -> Answer:
    if output.get("continue") is False:
        reason = output.get("stopReason", "")
        if event.ignores_continue:
            return _ignored(event.ignores_continue)
        if event.prevents and not event.is_stop:  # Case: prompt/continue-false-drops-the-prompt
            return Answer("block", reason)
        return Answer(halt=reason)
    if "decision" in output:
        return _block(event, _required_reason(output, "reason"))
    return Answer()


_READERS = {
    "PreToolUse": _read_pre_tool_use,
    "PermissionRequest": _read_permission_request,
    "PostToolUse": _read_post_tool_use,
}


def _read_decision(event: CodexEvent, output: Output) -> Answer:
    """Around a tool, the top-level "decision" and "reason" are valid only together."""
    if "decision" in output:
        return _block(event, _required_reason(output, "reason"))
    if "reason" in output:
        raise InvalidOutput('"reason" has no "decision" beside it')
    return Answer()


def _required_reason(holder: Output, key: str) -> str:
    reason: str = holder.get(key, "").strip()
    if not reason:  # Case: pre-tool/deny-without-reason-fails-open
        raise InvalidOutput(f'a refusal needs a "{key}" that is not empty')
    return reason


def _reject_stopping(event: CodexEvent, output: Output) -> None:
    if output.get("continue") is False:
        raise InvalidOutput(f'{event.name} does not support "continue": false')
    if "stopReason" in output:
        raise _unsupported(event, "stopReason")
    if output.get("suppressOutput"):
        raise _unsupported(event, "suppressOutput")


def _unsupported(event: CodexEvent, word: str) -> InvalidOutput:
    return InvalidOutput(f'{event.name} does not support "{word}"')
