"""How AX Code reads one hook's result, and joins the texts of several.

With `"protocol": "claude-code"` it reads exit 2 and JSON on stdout. Without it (a legacy entry)
only `blockOnFailure` can block, and stdout is plain text.
"""

from collections.abc import Sequence
from typing import Any

from workbench.engine.answers import Answer
from workbench.engine.jobs import Result
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.formats.json_text import json_object
from workbench.formats.schema import FieldSpec, first_problem
from workbench.runtimes.ax_code.tables import EVENTS
from workbench.runtimes.common.decoding import failure_of

MAX_HOOK_FEEDBACK = 4_000  # Case: feedback/one-hook-is-cut-at-4000
MAX_CALL_FEEDBACK = 8_000  # Case: feedback/one-call-is-cut-at-8000
MAX_STREAM_BYTES = 1024 * 1024

_TIMEOUT_EXIT_CODE = 124
_FIRST_SHELL_ERROR_CODE = 126
"""From here on, exit codes mean that a command could not start or was killed."""

_NESTED = "hookSpecificOutput"
_PERMISSION = FieldSpec(str, choices=("allow", "deny", "ask"))
_NESTED_OUTPUT = {
    "permissionDecision": _PERMISSION,
    "permissionDecisionReason": FieldSpec(str),
    "additionalContext": FieldSpec(str),
}
_OUTPUT = {
    "permissionDecision": _PERMISSION,
    "reason": FieldSpec(str),
    "decision": FieldSpec(str, choices=("approve", "block")),
    _NESTED: FieldSpec(dict, fields=_NESTED_OUTPUT),
}
_NEEDS_PROTOCOL = 'Without "protocol": "claude-code", AX Code does not read'


def decode(hook: Hook, result: Result) -> Answer:
    result = result._replace(stdout=_captured(result.stdout), stderr=_captured(result.stderr))
    answer = Answer(failure=failure_of(result))
    has_protocol = "protocol" in hook.fields
    if hook.event == "PostToolUse":
        if has_protocol:
            feedback = _protocol_feedback(result, answer)
        else:
            feedback = _legacy_feedback(result, answer)
        if feedback.strip():
            answer.context.append(_truncate(feedback, MAX_HOOK_FEEDBACK, answer))
    elif not EVENTS[hook.event].prevents:
        # Case: events/observers-cannot-block
        if json_object(result.stdout) or result.exit_code == 2:
            answer.discarded.append(
                f"{hook.event} only observes: AX Code reads neither output nor exit code."
            )
    elif has_protocol:
        _protocol_decision(hook, result, answer)
    else:
        _legacy_decision(hook, result, answer)
    return answer


def _captured(stream: str) -> str:
    """What AX Code keeps of stdout or stderr."""
    kept = stream.encode(errors="replace")[:MAX_STREAM_BYTES].decode(errors="ignore")
    return kept.removeprefix("\ufeff").strip()


# Entries without a protocol


def _legacy_decision(hook: Hook, result: Result, answer: Answer) -> None:
    if answer.failure and hook.fields.get("blockOnFailure"):
        # Case: legacy/any-nonzero-exit-blocks
        answer.decision = "block"
        answer.reason = answer.headline = _failure_text(result)
        if _is_deliberate(result):
            answer.failure = ""
    elif result.exit_code == 2:
        answer.discarded.append(
            'Exit 2 blocks only with "protocol": "claude-code" or "blockOnFailure": true.'
        )
    elif json_object(result.stdout):
        # Case: legacy/json-decision-is-not-decoded
        answer.discarded.append(f"{_NEEDS_PROTOCOL} the JSON on stdout.")


def _is_deliberate(result: Result) -> bool:
    """Whether a non-zero exit looks like the hook's way to say no, and not like a crash."""
    if "Traceback (most recent call last)" in result.stderr:
        return False
    return 0 < (result.exit_code or 0) < _FIRST_SHELL_ERROR_CODE


def _legacy_feedback(result: Result, answer: Answer) -> str:
    if not answer.failure:
        return result.stdout
    # Case: feedback/legacy-failure-adds-nothing
    if result.exit_code == 2 or result.stdout:
        answer.discarded.append(f"{_NEEDS_PROTOCOL} the output of a hook that fails.")
    return ""


def _failure_text(result: Result) -> str:
    # Case: legacy/reason-is-stderr-or-else-stdout
    code = max(result.exit_code or 1, 1)
    if result.status == "timed out":
        code = _TIMEOUT_EXIT_CODE
    return _captured(result.stderr) or _captured(result.stdout) or f"exit {code}"


# Entries with the protocol


def _protocol_decision(hook: Hook, result: Result, answer: Answer) -> None:
    output = _parse_output(result, answer)
    nested = output.get(_NESTED, {})
    # Case: protocol/flat-decision-beats-nested
    permission = output.get("permissionDecision", nested.get("permissionDecision"))
    reason = output.get("reason", nested.get("permissionDecisionReason"))

    if result.exit_code == 2 or output.get("decision") == "block" or permission == "deny":
        # Case: protocol/exit-2-prefers-a-json-reason
        answer.decision = "block"
        answer.reason = result.stderr if reason is None else reason
        answer.failure = ""
    elif permission == "ask":
        # Case: ask/blocks-a-prompt
        answer.decision = "ask" if hook.event == "PreToolUse" else "block"
        answer.reason = "hook requested user confirmation" if reason is None else reason
    elif permission == "allow":
        answer.decision = "allow"
    if "additionalContext" in nested:
        answer.discarded.append("Only PostToolUse can give the model context.")


def _protocol_feedback(result: Result, answer: Answer) -> str:
    # Case: feedback/protocol-has-three-channels
    output = _parse_output(result, answer)
    if result.exit_code == 2:
        answer.failure = ""
        return str(output.get("reason", result.stderr))

    texts = []
    if output.get("decision") == "block":
        texts.append(output.get("reason"))
    texts.append(output.get(_NESTED, {}).get("additionalContext"))
    feedback = "\n".join(text for text in texts if text)
    if result.stdout not in ("", "{}") and not feedback and not answer.discarded:
        answer.discarded.append(
            "With a protocol, only additionalContext or a block's reason is feedback."
        )
    return feedback


def _parse_output(result: Result, answer: Answer) -> dict[str, Any]:
    """Stdout, if it is one JSON object whose known fields are all valid. Otherwise empty."""
    output = json_object(result.stdout)
    if output is None:
        if "{" in result.stdout:
            answer.discarded.append(
                "Its stdout is not exactly one JSON object, so none of it is read."
            )
        return {}
    if result.exit_code not in (0, 2):
        answer.discarded.append("Stdout is read only after exit 0 or 2.")
        return {}
    if problem := first_problem(output, _OUTPUT):
        answer.discarded.append(f"All of its JSON is dropped, because {problem.text}.")
        return {}

    # Case: protocol/other-claude-code-fields-are-ignored
    unread = output.keys() - _OUTPUT.keys()
    unread |= output.get(_NESTED, {}).keys() - _NESTED_OUTPUT.keys() - {"hookEventName"}
    if unread:
        answer.discarded.append(f"AX Code does not read {', '.join(sorted(unread))} there.")
    return output


# Several hooks


def all_failures(runs: Sequence[HookRun]) -> str:
    """A block's reason where the protocol gives none: the text of every hook that failed so far."""
    # Case: legacy/reason-includes-earlier-failures
    failed = [run.result for run in runs if run.result and failure_of(run.result)]
    return "\n".join(_failure_text(result) for result in failed)


def capped_feedback(runs: Sequence[HookRun]) -> list[str]:
    """Each hook's feedback, within the cap for one call. Its answer keeps only what fits."""
    room = MAX_CALL_FEEDBACK
    texts = []
    for run in runs:
        answer = run.answer
        if not answer.context:
            continue
        if room <= 0:
            answer.context = []
            answer.discarded.append(
                f"Earlier hooks have used up the call's {MAX_CALL_FEEDBACK:,} "
                "characters of feedback."
            )
            continue
        text = _truncate(answer.context[0], room, answer)
        answer.context = [text]
        texts.append(text)
        room -= _js_length(text) + len("\n\n")
    return texts


def _truncate(text: str, limit: int, answer: Answer) -> str:
    """Cut feedback to a limit, which includes the notice that says so."""
    text = text.strip()
    if _js_length(text) <= limit:
        return text
    answer.discarded.append(f"Its feedback is cut to {limit:,} characters.")
    notice = f"\n[hook feedback truncated to {limit} characters]"
    if len(notice) >= limit:
        notice = ""
    kept = _utf16(text)[: 2 * (limit - len(notice))]
    return kept.decode("utf-16-le", "replace") + notice


def _js_length(text: str) -> int:
    """A text's length as JavaScript counts it, in UTF-16 code units."""
    return len(_utf16(text)) // 2


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")
