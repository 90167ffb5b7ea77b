"""How Copilot CLI reads a hook's result, and folds several."""

from collections.abc import Sequence
from typing import Any

from workbench.engine.answers import STRENGTH, Answer, Caveat
from workbench.engine.jobs import Result
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.engine.tables import EventSpec
from workbench.formats.json_text import json_object, strict_json
from workbench.formats.schema import kind_of
from workbench.runtimes.common.decoding import failure_of, http_failure
from workbench.runtimes.copilot_cli.events import GUARDS, STOPS, native_name

_CONTEXT: dict[str, type] = {"additionalContext": str}
_DECISION: dict[str, type] = {"decision": str, "reason": str}
OUTPUTS: dict[str, dict[str, type]] = {
    "sessionStart": _CONTEXT,
    "userPromptSubmitted": _CONTEXT | _DECISION | {"modifiedPrompt": str},
    "userPromptTransformed": {"modifiedTransformedPrompt": str},
    "preToolUse": _CONTEXT
    | {"permissionDecision": str, "permissionDecisionReason": str, "modifiedArgs": dict},
    "permissionRequest": {"behavior": str, "message": str, "interrupt": bool},
    "notification": _CONTEXT,
    "postToolUse": _CONTEXT | _DECISION | {"modifiedResult": dict},
    "postToolUseFailure": _CONTEXT,
    "subagentStart": _CONTEXT,
    "subagentStop": _DECISION | {"modifiedResponse": str},
    "agentStop": _DECISION,
}
"""The fields that each event reads."""

_REPLACEMENTS = ("modifiedPrompt", "modifiedTransformedPrompt", "modifiedResponse")
_NESTED = "hookSpecificOutput"
_UNASKED = {
    "acp": "Denied by user via preToolUse hook prompt",
    "prompt": "Denied by preToolUse hook (unable to ask user for confirmation)",
}


def decode(hook: Hook, result: Result) -> Answer:
    event, answer = native_name(hook.event), Answer()
    exit_2 = hook.type == "command" and result.status == "finished" and result.exit_code == 2
    failure = http_failure(result) if hook.type == "http" else failure_of(result)
    if failure and not exit_2:
        return _failed(hook, result, failure)
    if exit_2 and event == "postToolUseFailure":
        lost = ["After exit 2, only stderr reaches the model."] if result.stdout.strip() else []
        return Answer(context=[*filter(None, [result.stderr.strip()])], discarded=lost)
    text = _without_progress(result.stdout)
    if event == "permissionRequest" and text and not exit_2 and not _is_json(text):
        return _failed(hook, result, "Its output is not JSON.")
    said = _fields(
        hook, _document(text, answer), answer, nests=hook.event == "PreToolUse" and not exit_2
    )
    answer.context += filter(None, [said.get("additionalContext")])
    answer.take({key: said[key] for key in _REPLACEMENTS if said.get(key)})
    if event == "preToolUse":
        _before_tool(hook, said | {"permissionDecision": "deny"} if exit_2 else said, answer)
    elif event == "permissionRequest":
        _permission(said | {"behavior": "deny"} if exit_2 else said, answer)
    else:
        _decision(event, said, answer)
    if exit_2:
        _after_exit_2(hook, result.stderr.strip(), answer)
    return answer


def _failed(hook: Hook, result: Result, failure: str) -> Answer:
    """A guard's command denies by failing, unless it timed out."""
    event, answer = native_name(hook.event), Answer(failure=failure)
    if json_object(result.stdout):
        answer.discarded.append("The output of a hook that fails is not read.")
    if event in GUARDS and hook.type == "command" and result.status != "timed out":
        answer.decision = "block"
        answer.reason = (
            f'Denied by preToolUse hook from "{hook.source.label}" (hook errored)'
            if event == "preToolUse"
            else "Permission denied by a PermissionRequest hook: Permission request hook failed"
        )
    return answer


def _after_exit_2(hook: Hook, stderr: str, answer: Answer) -> None:
    if native_name(hook.event) in GUARDS:
        if stderr and not answer.headline:
            answer.discarded.append(
                "Stderr never reaches the model; only a reason in JSON on stdout does."
            )
        answer.headline = answer.headline or stderr or "exit 2"
    elif not answer.decision and not answer.effects:
        answer.failure = "It exited 2."
        answer.discarded.append(
            f"On {hook.event}, exit 2 blocks nothing and tells the model nothing."
        )


def _without_progress(stdout: str) -> str:
    lines = stdout.split("\n")
    kept = (
        line
        for line in lines
        if '"progress"' not in line or (json_object(line) or {}).get("type") != "progress"
    )
    return "\n".join(kept).strip()


def _is_json(text: str) -> bool:
    try:
        strict_json(text)
    except ValueError:
        return False
    return True


def _document(text: str, answer: Answer) -> dict[str, Any]:
    said = json_object(text)
    if said is None and "{" in text:
        answer.discarded.append("Its stdout is not exactly one JSON object, so none of it is read.")
    return said or {}


def _fields(hook: Hook, said: dict[str, Any], answer: Answer, nests: bool) -> dict[str, Any]:
    """What the event reads of an output. `nests`: Claude Code's nested fields count, and win."""
    kinds = OUTPUTS.get(native_name(hook.event), {})
    if nests and isinstance(nested := said.get(_NESTED), dict):
        inner = {
            "modifiedArgs" if key == "updatedInput" else key: value for key, value in nested.items()
        }
        said = {
            key: value
            for key, value in (said | inner).items()
            if key not in (_NESTED, "hookEventName")
        }
    given = {
        key: value
        for key, value in said.items()
        if value is not None and (key, value) != ("continue", True)
    }
    if unread := [key for key in given if key not in kinds]:
        reads = f"only {', '.join(kinds)}, at the top level" if kinds else "no output"
        answer.discarded.append(
            f"{hook.event} does not read {', '.join(unread)}: it reads {reads}."
        )
    known = {key: value for key, value in given.items() if key in kinds}
    for key, value in known.items():
        if not isinstance(value, kinds[key]):
            answer.discarded.append(f"{key} is ignored, because it is {kind_of(value)}.")
    return {key: value for key, value in known.items() if isinstance(value, kinds[key])}


def _before_tool(hook: Hook, said: dict[str, Any], answer: Answer) -> None:
    decision, reason = said.get("permissionDecision"), said.get("permissionDecisionReason", "")
    unasked = _UNASKED.get(hook.mode)
    if decision == "deny" or (decision == "ask" and unasked):
        start = "Denied by preToolUse hook" if decision == "deny" else unasked
        answer.decision, answer.reason, answer.headline = (
            "block",
            f"{start}: {reason or 'No reason provided'}",
            reason,
        )
        if decision == "ask":
            answer.headline = f"its ask counts as a denial in mode {hook.mode}. {reason}".strip()
        return
    if decision == "ask":
        answer.caveats.append(Caveat("documented", "The terminal puts a hook's ask to the user."))
    if decision in ("allow", "ask", None):
        answer.decision, answer.reason = decision, reason
    else:
        answer.discarded.append(
            f'permissionDecision is "allow", "deny" or "ask", not "{decision}".'
        )
    answer.rewrite = said.get("modifiedArgs")


def _permission(said: dict[str, Any], answer: Answer) -> None:
    behavior, message = said.get("behavior"), said.get("message", "")
    if behavior == "deny":
        answer.decision, answer.headline = "block", message
        answer.reason = f"Permission denied by a PermissionRequest hook: {message}".removesuffix(
            ": "
        )
        answer.halt = message if said.get("interrupt") else None
    elif behavior == "allow":
        answer.decision = "allow"
    elif behavior is not None:
        answer.discarded.append(f'behavior is "allow" or "deny", not "{behavior}".')


def _decision(event: str, said: dict[str, Any], answer: Answer) -> None:
    decision, reason = said.get("decision"), said.get("reason", "")
    if "modifiedResult" in said:
        text = said["modifiedResult"].get("textResultForLlm")
        answer.output = text if isinstance(text, str) else None
        answer.discarded += (
            [] if isinstance(text, str) else ["modifiedResult needs the text textResultForLlm."]
        )
    if decision == "block" and not reason and event != "userPromptSubmitted":
        answer.discarded.append("A block without a reason is ignored.")
    elif decision == "block" and event == "postToolUse":
        answer.output, answer.context, answer.feedback = (
            f"Tool result blocked: {reason}",
            [],
            reason,
        )
    elif decision == "block":
        answer.decision, answer.reason = "block", reason
    elif decision == "allow" and event in STOPS:
        answer.decision = "allow"


def ends_chain(event: EventSpec, answer: Answer) -> bool:
    if event.name == "permissionRequest":
        return bool(answer.decision and answer.failure)
    return answer.feedback is not None or (
        event.name == "preToolUse" and answer.decision == "block"
    )


def merge(event: EventSpec, runs: Sequence[HookRun]) -> Answer:
    """Before a tool the strongest decision stands; elsewhere the last does, as does a prompt's last context."""
    merged = Answer()
    for run in runs:
        answer = run.answer
        if answer.decision and (
            event.name != "preToolUse" or STRENGTH[answer.decision] > STRENGTH[merged.decision]
        ):
            merged.adopt(answer, run.hook)
        merged.gather(answer)
    if event.name == "userPromptSubmitted":
        merged.context = merged.context[-1:]
        for run in [run for run in runs if run.answer.context][:-1]:
            run.answer.context = []
            run.answer.discarded.append(
                "Of several hooks' contexts for one prompt, only the last counts."
            )
    return merged
