"""How AX Code reads a hook's result, with or without a protocol, and folds several."""

from collections.abc import Sequence
from typing import Any

from workbench.engine.answers import Answer
from workbench.engine.jobs import Result
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.formats.json_text import json_object
from workbench.formats.schema import FieldSpec, type_error
from workbench.runtimes.ax_code.tables import EVENTS
from workbench.runtimes.common.decoding import failure_of

HOOK_CAP, CALL_CAP = 4_000, 8_000
STREAM_BYTES = 1024 * 1024

_TEXT, _PERMISSION = FieldSpec(str, ""), FieldSpec(str, "", choices=("allow", "deny", "ask"))
_NESTED = "hookSpecificOutput"
_OUTER = {
    "permissionDecision": _PERMISSION,
    "reason": _TEXT,
    "decision": FieldSpec(str, "", choices=("approve", "block")),
    _NESTED: FieldSpec(dict, ""),
}
_INNER = {
    "permissionDecision": _PERMISSION,
    "permissionDecisionReason": _TEXT,
    "additionalContext": _TEXT,
}
_NEEDS_PROTOCOL = 'Without "protocol": "claude-code", AX Code does not read'


def decode(hook: Hook, result: Result) -> Answer:
    result = result._replace(stdout=_kept(result.stdout), stderr=_kept(result.stderr))
    answer = Answer(failure=failure_of(result))
    if hook.event == "PostToolUse":
        _feedback(hook, result, answer)
    elif not EVENTS[hook.event].prevents:
        if json_object(result.stdout) or result.exit_code == 2:
            answer.discarded.append(
                f"{hook.event} only observes: AX Code reads neither output nor exit code."
            )
    elif "protocol" in hook.fields:
        _protocol(hook, result, answer)
    else:
        _legacy(hook, result, answer)
    return answer


def _kept(text: str) -> str:
    return (
        text.encode(errors="replace")[:STREAM_BYTES]
        .decode(errors="ignore")
        .removeprefix("\ufeff")
        .strip()
    )


def _legacy(hook: Hook, result: Result, answer: Answer) -> None:
    if answer.failure and hook.fields.get("blockOnFailure"):
        refused = (
            0 < (result.exit_code or 0) < 126
            and "Traceback (most recent call last)" not in result.stderr
        )
        answer.decision, answer.failure = "block", "" if refused else answer.failure
        answer.reason = answer.headline = _complaint(result)
    elif result.exit_code == 2:
        answer.discarded.append(
            'Exit 2 blocks only with "protocol": "claude-code" or "blockOnFailure": true.'
        )
    elif json_object(result.stdout):
        answer.discarded.append(f"{_NEEDS_PROTOCOL} the JSON on stdout.")


def _protocol(hook: Hook, result: Result, answer: Answer) -> None:
    said = _structured(result, answer)
    nested = said.get(_NESTED, {})
    permission = said.get("permissionDecision", nested.get("permissionDecision"))
    reason = said.get("reason", nested.get("permissionDecisionReason"))
    if result.exit_code == 2 or said.get("decision") == "block" or permission == "deny":
        answer.decision, answer.failure = "block", ""
        answer.reason = result.stderr if reason is None else reason
    elif permission == "ask":
        answer.decision = "ask" if hook.event == "PreToolUse" else "block"
        answer.reason = "hook requested user confirmation" if reason is None else reason
    elif permission == "allow":
        answer.decision = "allow"
    if "additionalContext" in nested:
        answer.discarded.append("Only PostToolUse can give the model context.")


def _feedback(hook: Hook, result: Result, answer: Answer) -> None:
    if "protocol" not in hook.fields:
        text = "" if answer.failure else result.stdout
        if result.exit_code == 2 or (answer.failure and result.stdout):
            answer.discarded.append(f"{_NEEDS_PROTOCOL} the output of a hook that fails.")
    elif result.exit_code == 2:
        text, answer.failure = _structured(result, answer).get("reason", result.stderr), ""
    else:
        said = _structured(result, answer)
        reason = said.get("reason") if said.get("decision") == "block" else None
        text = "\n".join(filter(None, (reason, said.get(_NESTED, {}).get("additionalContext"))))
        if result.stdout not in ("", "{}") and not text and not answer.discarded:
            answer.discarded.append(
                "With a protocol, only additionalContext or a block's reason is feedback."
            )
    if text.strip():
        answer.context.append(_cut(text, HOOK_CAP, answer))


def _structured(result: Result, answer: Answer) -> dict[str, Any]:
    """What counts of stdout: one JSON object whose known fields are all valid."""
    said = json_object(result.stdout)
    if said is None:
        if "{" in result.stdout:
            answer.discarded.append(
                "Its stdout is not exactly one JSON object, so none of it is read."
            )
        return {}
    if result.exit_code not in (0, 2):
        answer.discarded.append("Stdout is read only after exit 0 or 2.")
        return {}
    if problem := _problem(said, _OUTER) or _problem(said.get(_NESTED, {}), _INNER):
        answer.discarded.append(f"All of its JSON is dropped, because {problem}.")
        return {}
    unread = (said.keys() - _OUTER.keys()) | (
        said.get(_NESTED, {}).keys() - _INNER.keys() - {"hookEventName"}
    )
    if unread:
        answer.discarded.append(f"AX Code does not read {', '.join(sorted(unread))} there.")
    return said


def _problem(said: dict[str, Any], specs: dict[str, FieldSpec]) -> str:
    return next(
        filter(None, (type_error(key, said[key], specs[key]) for key in specs if key in said)), ""
    )


def _units(text: str) -> bytes:
    """Two bytes for each character as JavaScript counts them."""
    return text.encode("utf-16-le", "surrogatepass")


def _cut(text: str, room: int, answer: Answer) -> str:
    units = _units(text.strip())
    if len(units) <= 2 * room:
        return text.strip()
    answer.discarded.append(f"Its feedback is cut to {room:,} characters.")
    notice = f"\n[hook feedback truncated to {room} characters]"
    notice = notice if room > len(notice) else ""
    return units[: 2 * (room - len(notice))].decode("utf-16-le", "replace") + notice


def feedback_of(runs: Sequence[HookRun]) -> list[str]:
    """The pieces of feedback, within the cap for one call. A hook's answer keeps only what fits."""
    room = CALL_CAP
    for answer in (run.answer for run in runs if run.answer.context):
        if room > 0:
            answer.context = [_cut(answer.context[0], room, answer)]
            room -= len(_units(answer.context[0])) // 2 + len("\n\n")
        else:
            answer.context = []
            answer.discarded.append(
                f"Earlier hooks have used up the call's {CALL_CAP:,} characters of feedback."
            )
    return [piece for run in runs for piece in run.answer.context]


def failures_of(runs: Sequence[HookRun]) -> str:
    """The reason for a block without one by protocol: the words of every hook so far that did not exit 0."""
    return "\n".join(
        _complaint(run.result) for run in runs if run.result and failure_of(run.result)
    )


def _complaint(result: Result) -> str:
    code = 124 if result.status == "timed out" else max(result.exit_code or 1, 1)
    return _kept(result.stderr) or _kept(result.stdout) or f"exit {code}"
