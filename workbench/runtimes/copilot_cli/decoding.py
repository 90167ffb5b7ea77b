"""How Copilot CLI reads one hook's result, and merges the answers of several."""

from collections.abc import Sequence
from typing import Any

from workbench.engine.answers import STRENGTH, Answer, Caveat
from workbench.engine.jobs import Result
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.engine.tables import EventSpec
from workbench.formats.json_text import json_object, strict_json
from workbench.formats.schema import fits, kind_of
from workbench.runtimes.common.decoding import failure_of, http_failure
from workbench.runtimes.copilot_cli.tables import EVENTS, CopilotEvent, native_event

_REPLACEMENT_KEYS = ("modifiedPrompt", "modifiedTransformedPrompt", "modifiedResponse")
_PERMISSION_DENIED = "Permission denied by a PermissionRequest hook"
_POLICY_FAILED = "Policy hook failed"
_ASK_DENIED = {
    "acp": "Denied by user via preToolUse hook prompt",
    "prompt": "Denied by preToolUse hook (unable to ask user for confirmation)",
}
"""What the model is told of a hook's ask, in the modes that do not put it to the user."""


def decode(hook: Hook, result: Result) -> Answer:
    event = native_event(hook.event)
    exit_2 = hook.type == "command" and result.status == "finished" and result.exit_code == 2
    failure = http_failure(result) if hook.type == "http" else failure_of(result)
    if failure and not exit_2:
        return _failed(hook, result, failure)
    if exit_2 and event.name == "postToolUseFailure":
        return _stderr_as_context(result)

    stdout = _without_progress_lines(result.stdout)
    if event.name == "permissionRequest" and stdout and not exit_2 and not _is_json(stdout):
        # Case: permission/output-that-is-not-json-denies
        return _failed(hook, result, "Its output is not JSON.")

    answer = Answer()
    output = _parse_output(stdout, answer)
    # Case: pre-tool/nested-fields-win-except-after-exit-2
    if hook.event == "PreToolUse" and isinstance(output.get("hookSpecificOutput"), dict):
        output = _flattened(output)
        # Case: pre-tool/context-beside-exit-2
        # Case: pre-tool/nested-fields-beside-exit-2-drop-the-reason
        if exit_2 and output.pop("permissionDecisionReason", None):
            why = "After exit 2, an output that has hookSpecificOutput gives no reason."
            answer.discarded.append(why)
    output = _known_fields(hook, output, answer)

    if output.get("additionalContext"):
        answer.context.append(output["additionalContext"])
    answer.take({key: output[key] for key in _REPLACEMENT_KEYS if output.get(key)})
    if event.name == "preToolUse":
        if exit_2:  # Case: exit-codes/two-overrides-a-json-allow
            output["permissionDecision"] = "deny"
        _read_tool_decision(hook, output, answer)
    elif event.name == "permissionRequest":
        if exit_2:
            output["behavior"] = "deny"
        _read_behavior(output, answer)
    else:
        _read_modified_result(output, answer)
        _read_decision(event, output, answer)
    if exit_2:
        _explain_exit_2(hook, result.stderr.strip(), answer)
    return answer


# Exit codes


def _failed(hook: Hook, result: Result, failure: str) -> Answer:
    event = native_event(hook.event)
    answer = Answer(failure=failure)
    if json_object(result.stdout):
        answer.discarded.append("The output of a hook that fails is not read.")
    # Case: failures/timeout-is-seconds-and-fails-open
    # Case: policy/timeout-on-each-event
    if hook.type != "command" or result.status == "timed out":
        return answer
    if event.fails_closed:  # Case: exit-codes/any-failure-blocks-the-tool
        answer.decision = "block"
        if event.name == "preToolUse":
            answer.reason = f'Denied by preToolUse hook from "{hook.source.label}" (hook errored)'
        elif hook.layer == "managed":
            answer.reason = f"{_PERMISSION_DENIED}: {_POLICY_FAILED}"
        else:
            answer.reason = f"{_PERMISSION_DENIED}: Permission request hook failed"
    elif hook.layer == "managed":  # Case: policy/exit-1-on-each-event
        answer.objects = True
        if "decision" in event.outputs:
            _read_decision(event, {"decision": "block", "reason": _POLICY_FAILED}, answer)
    return answer


def _stderr_as_context(result: Result) -> Answer:
    answer = Answer()
    if stderr := result.stderr.strip():
        answer.context.append(stderr)
    if result.stdout.strip():
        answer.discarded.append("After exit 2, only stderr reaches the model.")
    return answer


def _explain_exit_2(hook: Hook, stderr: str, answer: Answer) -> None:
    if EVENTS[hook.event].fails_closed:
        if stderr and not answer.headline:
            answer.discarded.append(
                "Stderr never reaches the model; only a reason in JSON on stdout does."
            )
        answer.headline = answer.headline or stderr or "exit 2"
    elif not answer.decision and not answer.effects:
        # Case: prompt/exit-two-does-not-block
        answer.failure = "It exited 2."
        answer.discarded.append(
            f"On {hook.event}, exit 2 blocks nothing and tells the model nothing."
        )


# From stdout to fields


def _without_progress_lines(stdout: str) -> str:
    # Case: failures/progress-lines-are-stripped
    kept = [line for line in stdout.split("\n") if not _is_progress(line)]
    return "\n".join(kept).strip()


def _is_progress(line: str) -> bool:
    if '"progress"' not in line:  # saves parsing every line of a long output
        return False
    return (json_object(line) or {}).get("type") == "progress"


def _is_json(text: str) -> bool:
    try:
        strict_json(text)
    except ValueError:
        return False
    return True


def _parse_output(stdout: str, answer: Answer) -> dict[str, Any]:
    # Case: failures/malformed-output-fails-open
    output = json_object(stdout)
    if output is None and "{" in stdout:
        answer.discarded.append("Its stdout is not exactly one JSON object, so none of it is read.")
    return output or {}


def _flattened(output: dict[str, Any]) -> dict[str, Any]:
    """The output, with Claude Code's nested fields over those at the top level."""
    flat = dict(output)
    for key, value in output["hookSpecificOutput"].items():
        # Case: rewriting/claude-updated-input-works
        flat["modifiedArgs" if key == "updatedInput" else key] = value
    del flat["hookSpecificOutput"]
    flat.pop("hookEventName", None)
    return flat


def _known_fields(hook: Hook, output: dict[str, Any], answer: Answer) -> dict[str, Any]:
    """The fields that the event reads. The answer is told of the others."""
    types = EVENTS[hook.event].outputs
    # Null and `"continue": true` ask for nothing, so nothing is lost with them.
    given = {
        key: value
        for key, value in output.items()
        if value is not None and (key, value) != ("continue", True)
    }
    unread = [key for key in given if key not in types]
    if unread:
        reads = f"only {', '.join(types)}, at the top level" if types else "no output"
        answer.discarded.append(
            f"{hook.event} does not read {', '.join(unread)}: it reads {reads}."
        )

    known = {}
    for key, value in given.items():
        if key not in types:
            continue
        if fits(value, types[key]):
            known[key] = value
        else:
            answer.discarded.append(f"{key} is ignored, because it is {kind_of(value)}.")
    return known


# From fields to a decision


def _read_tool_decision(hook: Hook, output: dict[str, Any], answer: Answer) -> None:
    decision = output.get("permissionDecision")
    reason = output.get("permissionDecisionReason", "")
    shown_reason = reason or "No reason provided"
    if decision == "deny":
        answer.decision = "block"
        answer.reason = f"Denied by preToolUse hook: {shown_reason}"
        answer.headline = reason
        return
    if decision == "ask" and hook.mode in _ASK_DENIED:
        # Case: pre-tool/ask-is-refused-over-acp
        answer.decision = "block"
        answer.reason = f"{_ASK_DENIED[hook.mode]}: {shown_reason}"
        answer.headline = f"its ask counts as a denial in mode {hook.mode}. {reason}".strip()
        return

    if decision == "ask":
        answer.caveats.append(Caveat("documented", "The terminal puts a hook's ask to the user."))
    if decision in ("allow", "ask", None):
        answer.decision = decision
        answer.reason = reason
    else:
        answer.discarded.append(
            f'permissionDecision is "allow", "deny" or "ask", not "{decision}".'
        )
    answer.rewrite = output.get("modifiedArgs")


def _read_behavior(output: dict[str, Any], answer: Answer) -> None:
    behavior = output.get("behavior")
    message = output.get("message", "")
    if behavior == "deny":
        answer.decision = "block"
        answer.reason = f"{_PERMISSION_DENIED}: {message}".removesuffix(": ")
        answer.headline = message
        if output.get("interrupt"):
            # Case: permission/interrupt-ends-the-turn-without-a-stop
            answer.halt = message
    elif behavior == "allow":
        answer.decision = "allow"
    elif behavior is not None:
        answer.discarded.append(f'behavior is "allow" or "deny", not "{behavior}".')


def _read_modified_result(output: dict[str, Any], answer: Answer) -> None:
    if "modifiedResult" not in output:
        return
    text = output["modifiedResult"].get("textResultForLlm")
    if isinstance(text, str):
        answer.output = text
    else:
        answer.discarded.append("modifiedResult needs the text textResultForLlm.")


def _read_decision(event: CopilotEvent, output: dict[str, Any], answer: Answer) -> None:
    decision = output.get("decision")
    reason = output.get("reason", "")
    if decision == "allow" and event.moment in ("stop", "subagent_stop"):
        answer.decision = "allow"
    if decision != "block":
        return

    if not reason:
        # Case: stop/a-block-needs-a-flat-reason
        # Case: prompt/a-block-needs-a-reason
        answer.discarded.append("A block without a reason is ignored.")
    elif event.name == "postToolUse":
        # The tool has run, so the block can only hide its output.
        # Case: post-tool/a-block-ends-the-chain-and-results-are-passed-on
        answer.output = f"Tool result blocked: {reason}"
        answer.context = []
        answer.feedback = reason
        answer.objects = True
    else:
        answer.decision = "block"
        answer.reason = reason


# Several hooks


def ends_chain(event: EventSpec, run: HookRun) -> bool:
    answer = run.answer
    if event.name == "permissionRequest":
        # Case: permission/a-crash-is-final-and-exit-2-is-not
        # Case: policy/permission-hooks-go-on-after-a-crash
        return bool(answer.decision and answer.failure) and run.hook.layer != "managed"
    if event.name == "preToolUse":
        # Case: several/deny-skips-the-remaining-hooks
        return answer.decision == "block"
    return answer.feedback is not None


def merge(event: EventSpec, runs: Sequence[HookRun]) -> Answer:
    """Before a tool the strongest decision wins. On other events the last one does."""
    # Case: permission/later-hook-overrides-a-deny
    last_wins = event.name != "preToolUse"
    merged = Answer()
    for run in runs:
        decision = run.answer.decision
        # A later denial without a message leaves the earlier one's.
        # Case: permission/a-later-deny-keeps-the-earlier-message
        repeats = decision == merged.decision and run.answer.reason == _PERMISSION_DENIED
        overrides = last_wins or STRENGTH[decision] > STRENGTH[merged.decision]
        # Case: policy/later-allow-does-not-undo-a-denial
        if run.hook.layer == "managed" and (merged.decision, decision) == ("block", "allow"):
            overrides = False
        if decision and overrides and not repeats:
            merged.adopt(run.answer, run.hook)
        merged.gather(run.answer)

    if event.name == "userPromptSubmitted":
        # Case: prompt/the-last-context-and-the-last-stop-decision-win
        merged.context = merged.context[-1:]
        with_context = [run.answer for run in runs if run.answer.context]
        for answer in with_context[:-1]:
            answer.context = []
            answer.discarded.append(
                "Of several hooks' contexts for one prompt, only the last counts."
            )
    return merged
