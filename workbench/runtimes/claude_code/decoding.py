"""What Claude Code makes of a hook's result, and how it merges several answers.

`decode` first reads the result by the handler's type, which mostly means reading JSON output. It
then applies what holds for every type: `async`, `onFailure`, `continue: false`, and whether the
event can be blocked at all.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

from workbench.engine.answers import STRENGTH, Answer, Caveat, Verdict
from workbench.engine.jobs import Result
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.engine.tables import EventSpec
from workbench.formats.json_text import json_object
from workbench.formats.schema import FieldSpec, first_problem
from workbench.runtimes.claude_code.tables import EVENTS, OUTPUT, ClaudeEvent
from workbench.runtimes.common.decoding import failure_of, http_failure

_BOM = "\ufeff"
_CODE_FENCE = r"(?s)\s*```(?:json)?(.*?)```\s*"
_MISSING_SCRIPT = r"(?i)no such file|can't open"
_ERROR_PREVIEW = 300
_MODEL_HANDLERS = ("prompt", "agent")
_MODEL_REPLY = {"ok": FieldSpec(bool, required=True), "reason": FieldSpec(str)}

_VERDICTS: dict[str, Verdict] = {
    "allow": "allow",
    "approve": "allow",
    "ask": "ask",
    "defer": "defer",
    "deny": "block",
    "block": "block",
}
_NOT_IMITATED = ("sessionTitle", "watchPaths", "reloadSkills", "worktreePath")

# Claude Code passes over a key in the wrong place. These show what the author meant, so the trace
# says that they had no effect.
_MISPLACED_AT_TOP = (
    "permissionDecision",
    "permissionDecisionReason",
    "updatedInput",
    "additionalContext",
    "updatedToolOutput",
    "behavior",
    "permission",
)
_MISPLACED_IN_SPECIFIC = {*_MISPLACED_AT_TOP, "decision", "continue"} - {"permissionDecisionReason"}
_SIGNS_OF_JSON = ('"decision"', '"hookSpecificOutput"', '"permissionDecision"', '"continue"')


def decode(hook: Hook, result: Result) -> Answer:
    event = EVENTS[hook.event]
    background = hook.background
    first_line, _, rest = result.stdout.partition("\n")
    # Case: handlers/first-line-makes-a-hook-async
    if hook.type == "command" and _asks_for_async(first_line):
        result = result._replace(stdout=rest)
        background = True

    if result.status != "finished":  # Case: exit-codes/timeout-discards-printed-json
        answer = Answer(failure=failure_of(result))
    elif hook.type == "command":
        answer = _decode_command(hook, event, result)
    elif hook.type == "http":
        answer = _decode_http(event, result)
    elif hook.type == "mcp_tool":
        answer = _decode_mcp_tool(event, result)
    else:
        answer = _decode_model_reply(hook, event, result.stdout)
    if background:
        return _background_answer(hook, answer, result)

    failure_reason = _failure_block_reason(hook, event, answer, result)
    if failure_reason:
        answer.decision = "block"
        answer.reason = failure_reason
        answer.rewrite = None
        if answer.context:  # Case: exit-codes/on-failure-drops-context
            answer.context = []
            answer.discarded.append("The context of a hook that blocks by failing is dropped.")
    if answer.decision == "block" or (answer.halt is not None and _halt_objects(event)):
        answer.objects = True  # Case: managed/exit-2-on-each-event
    # Even where it blocks nothing. Case: managed/on-failure-skips-other-hooks
    fails_closed = hook.fields.get("onFailure") == "block" and hook.type not in _MODEL_HANDLERS
    if answer.failure and fails_closed and not event.is_stop:
        answer.objects = True
    if answer.halt is not None:
        _drop_beside_halt(event, answer)
    if answer.decision == "block" and not event.prevents:
        _drop_block(hook, event, answer)
    # Case: other-events/compaction-shows-the-model-a-failed-hooks-stderr
    # Case: other-events/model-switch-shows-the-model-a-failed-hooks-stderr
    if event.failure_to_model and result.exit_code and not answer.decision:
        answer.feedback = f"[{hook.action}] failed: {result.stderr.strip()}"
    # Case: exit-codes/json-deny-counts-on-exit-1
    if answer.decision and not failure_reason:
        answer.failure = ""
    return answer


def merge(event: EventSpec, runs: Sequence[HookRun]) -> Answer:
    """The strongest decision stands, and among equals the last to finish."""
    _drop_late_answers(EVENTS[event.name], runs)
    merged = Answer()
    for run in runs:
        # Case: permission-request/earlier-allow-beats-later-deny
        if event.name == "PermissionRequest" and merged.decision:
            break
        answer = run.answer
        earlier_rewrite = merged.rewrite
        earlier_halt = merged.halt
        merged.gather(answer)
        if earlier_halt and EVENTS[event.name].is_stop and answer.halt:
            # Case: stop/stop-continue-false-from-two-hooks
            merged.halt = f"{earlier_halt}\n{answer.halt}"
        elif earlier_halt and not answer.halt:  # Case: json-output/continue-false-from-two-hooks
            merged.halt = earlier_halt
        # Case: json-output/updated-input-with-allow-is-dropped-after-an-ask
        if answer.decision == "allow" and merged.decision == "ask":
            merged.rewrite = earlier_rewrite
        # Case: json-output/last-deny-to-finish-gives-the-reason
        if answer.decision and STRENGTH[answer.decision] >= STRENGTH[merged.decision]:
            merged.adopt(answer, run.hook)
    # Case: stop/continue-false-beats-a-block
    if merged.halt is not None and EVENTS[event.name].is_stop:
        merged.decision = None
        merged.by = None
    return merged


def _drop_late_answers(event: ClaudeEvent, runs: Sequence[HookRun]) -> None:
    """On some events, the first hook to end the turn overrides those that finish after it."""
    if not event.halt_drops_decision:
        return
    first = None
    for run in runs:
        answer = run.answer
        if first is None:
            # Case: after-tool/batch-two-blocks
            if answer.halt is not None or (answer.decision and event.name == "PostToolBatch"):
                first = run
            continue
        # Case: after-tool/post-answers-around-continue-false
        # Case: prompt/prompt-answers-around-continue-false
        said = (answer.decision, answer.halt, answer.feedback, answer.context)
        answer.decision = answer.halt = answer.feedback = None
        if event.halt_drops_context:
            answer.context = []
        if said != (answer.decision, answer.halt, answer.feedback, answer.context):
            answer.discarded.append(f"It finished after {first.name}, which had ended the turn.")


# Each type of handler


def _asks_for_async(line: str) -> bool:
    return "async" in line and (json_object(line) or {}).get("async") is True


def _decode_command(hook: Hook, event: ClaudeEvent, result: Result) -> Answer:
    # JSON is read whatever the exit code, and plain text only after exit 0.
    # Case: session/start-exit-1-drops-plain-stdout
    answer = _read_stdout(event, result.stdout, plain_text_counts=result.exit_code == 0)
    blocks = result.exit_code == 2
    if event.name == "WorktreeCreate":
        if result.exit_code == 0 and result.stdout.strip():
            return Answer(reported={"worktreePath": result.stdout.strip().splitlines()[-1]})
        blocks = bool(result.exit_code)

    if blocks and _seems_missing(hook, event, result):
        blocks = False
        answer.discarded.append(
            'Its exit 2 does not block: stdout is empty, and stderr says "no such file" or '
            "\"can't open\", so Claude Code takes the hook's own script for missing."
        )
    if not blocks:  # Case: exit-codes/exit-1-does-not-block
        answer.failure = failure_of(result) or answer.failure
        return answer
    answer.objects = True
    if event.name == "PermissionRequest":  # Case: permission-request/exit-2-does-not-deny
        if not answer.decision:
            answer.discarded.append("Exit 2 does nothing on PermissionRequest.")
        return answer

    # Case: exit-codes/exit-2-with-json-deny-uses-the-json-reason
    if answer.decision != "block":
        stderr = result.stderr.strip()
        answer.reason = f"[{hook.action}]: {stderr or 'No stderr output'}"
        answer.headline = stderr or "exit 2"
    answer.decision = "block"  # Case: exit-codes/exit-2-beats-json-allow
    answer.failure = ""
    answer.rewrite = None
    if event.exit_2_declines:
        answer.caveats.append(Caveat("documented", f"Exit 2 on {event.name} declines."))
    return answer


def _seems_missing(hook: Hook, event: ClaudeEvent, result: Result) -> bool:
    """Python and dash exit 2 for a missing script, which would keep a turn going for ever."""
    # Case: stop/stop-exit-2-no-such-file
    # Case: stop/which-stderr-seems-a-missing-script
    # Case: plugins/prompt-hook-that-seems-missing-does-not-block
    forgives = event.forgives_missing_script
    applies = hook.layer in forgives if isinstance(forgives, tuple) else forgives
    return applies and not result.stdout.strip() and bool(re.search(_MISSING_SCRIPT, result.stderr))


def _decode_http(event: ClaudeEvent, result: Result) -> Answer:
    if failure := http_failure(result):  # Case: handlers/http-error-status-does-not-block
        answer = Answer(failure=failure)
        if json_object(result.stdout):
            answer.discarded.append("The body of a reply outside 2xx is not read.")
        return answer
    # Case: handlers/http-plain-text-is-not-context
    if result.stdout.strip() and json_object(result.stdout.removeprefix(_BOM)) is None:
        return Answer(failure="The reply is not a JSON object.")
    return _read_stdout(event, result.stdout, plain_text_counts=False)


def _decode_mcp_tool(event: ClaudeEvent, result: Result) -> Answer:
    if result.exit_code:  # Case: handlers/mcp-tool-error-does-not-block
        error = result.stdout.strip()[:_ERROR_PREVIEW]
        return Answer(failure=f"The tool answered with an error: {error}")
    # Case: handlers/mcp-tool-text-is-read-like-stdout
    return _read_stdout(event, result.stdout, plain_text_counts=True)


def _decode_model_reply(hook: Hook, event: ClaudeEvent, text: str) -> Answer:
    """The verdict of a `prompt` or `agent` handler."""
    # Case: handlers/prompt-verdict-in-a-code-fence-is-read
    if fenced := re.fullmatch(_CODE_FENCE, text):
        text = fenced[1]
    reply = json_object(text) or {}
    if first_problem(reply, _MODEL_REPLY):
        return Answer(failure='The model\'s reply is not of the form {"ok": ..., "reason": ...}.')
    if reply["ok"]:  # Case: handlers/prompt-ok-does-not-grant-permission
        return Answer()

    reason = reply.get("reason", "")
    # Case: handlers/prompt-impossible-lets-the-turn-end
    if hook.type == "prompt" and event.is_stop and reply.get("impossible") is True:
        return Answer(notices=[f"The condition cannot be met: {reason}"])
    if event.name == "PermissionRequest":  # Case: permission-request/prompt-hook-refusal
        return Answer(discarded=["A model's refusal does not answer a permission request."])
    if hook.type == "prompt" and event.refusal_halts and not hook.fields.get("continueOnBlock"):
        # Case: handlers/prompt-not-ok-blocks-the-tool-and-ends-the-turn
        if event.name == "PreToolUse":
            return Answer("block", reason, halt=reason)
        # Case: handlers/prompt-not-ok-on-a-prompt-ends-the-turn-but-keeps-it
        return Answer(reason=reason, halt=reason)
    return Answer("block", reason)


# What holds for every type


def _background_answer(hook: Hook, answer: Answer, result: Result) -> Answer:
    """Only a background hook's texts count, and they reach the model at a later call."""
    late = Answer(failure=answer.failure)
    if not _is_plain_text(result.stdout):  # Case: handlers/async-json-reaches-the-model-later
        late.context = answer.context + answer.notices
    if result.exit_code == 2:  # Case: handlers/async-exit-2-tells-the-model-later
        late.context.append(f"[{hook.action}]: {result.stderr.strip()}")
    if answer.decision:
        why = "It runs in the background, so the runtime does not wait for its decision."
        late.discarded.append(why)
    return late


def _failure_block_reason(hook: Hook, event: ClaudeEvent, answer: Answer, result: Result) -> str:
    """The reason of the block that a hook's failure causes. Empty if it causes none."""
    # Case: handlers/prompt-hook-ignores-on-failure
    if not answer.failure or hook.type in _MODEL_HANDLERS:
        return ""
    timed_out = result.status == "timed out"

    if hook.fields.get("onFailure") == "block" and event.fails_closed:
        if answer.decision == "block":  # it has given a reason of its own
            return ""
        because = 'blocking because onFailure is "block"'
        if timed_out:  # Case: exit-codes/on-failure-blocks-timeout
            return f"[{hook.action}]: timed out; {because}"
        details = result.stderr.strip()
        # Output that does not parse is not quoted. Case: exit-codes/on-failure-and-lines-of-json
        if not details and result.exit_code == 0 and json_object(_trimmed(result.stdout)):
            details = result.stdout.strip()
        return f"[{hook.action}]: failed; {because}\n{details or answer.failure}"

    # Case: other-events/pre-model-switch-timeout-keeps-the-model
    if timed_out and event.name == "PreModelSwitch":
        return f"[{hook.action}]: timed out"
    return ""


def _halt_objects(event: ClaudeEvent) -> bool:
    """Whether a managed hook's `continue: false` keeps the other hooks from starting."""
    # Case: managed/continue-false-on-each-event
    # Case: managed/continue-false-before-a-tool
    return event.name not in ("PreToolUse", "SessionEnd")


def _drop_beside_halt(event: ClaudeEvent, answer: Answer) -> None:
    """On some events `continue: false` is all that is read of an answer."""
    # Case: after-tool/continue-false-beside-block-and-context
    # Case: after-tool/batch-continue-false-beside-block-and-context
    said = (answer.decision, answer.context)
    if event.name == "PostToolBatch":  # Case: after-tool/batch-block-gives-the-stop-reason
        answer.halt = answer.halt or answer.reason
    if event.halt_drops_decision:
        answer.decision = None
    if event.halt_drops_context:
        answer.context = []
    if said != (answer.decision, answer.context):
        answer.discarded.append('What it said beside "continue": false is dropped.')


def _drop_block(hook: Hook, event: ClaudeEvent, answer: Answer) -> None:
    """On an event that prevents nothing, a block is at most a message for the model."""
    if "block" in event.says:  # Case: after-tool/post-block-adds-the-reason
        answer.feedback = f"blocking error from command: {json.dumps(hook.action)}: {answer.reason}"
    else:  # Case: session/start-exit-2-neither-blocks-nor-reaches-the-model
        answer.discarded.append(f"Nothing can be blocked on {event.name}.")
    answer.decision = None
    answer.reason = ""


# Stdout


def _read_stdout(event: ClaudeEvent, stdout: str, *, plain_text_counts: bool) -> Answer:
    text = _trimmed(stdout)
    answer = Answer()
    if _is_plain_text(text):
        if text and plain_text_counts and event.stdout_to_model:
            answer.context.append(text)
        if any(sign in text for sign in _SIGNS_OF_JSON):
            why = "Its JSON is not read, because stdout must be one JSON object and nothing else."
            answer.discarded.append(why)
        return answer

    output = json_object(text)
    if output is None:  # Case: json-output/trailing-comma-voids-the-output
        return _ignored("Its whole output is ignored, because it is not one valid JSON object.")
    # Case: json-output/wrong-type-in-another-field-voids-a-deny
    if problem := _schema_problem(output):
        return _ignored(f"Its whole output is ignored, because {problem}.")

    specific = output.get("hookSpecificOutput", {})
    named = specific.get("hookEventName", event.name)
    if named != event.name:  # Case: json-output/wrong-event-name-voids-a-deny
        why = f"Its output is ignored, because hookEventName says {named}, not {event.name}."
        answer = _ignored(why)
        # Case: json-output/legacy-block-survives-a-wrong-event-name
        if output.get("decision") == "block":
            block = {"decision": "block", "reason": output.get("reason", "")}
            _apply_top_level(event, block, answer)
        return answer

    _apply_top_level(event, output, answer)
    _apply_specific(event, specific, answer)
    # Case: json-output/top-level-reason-beside-a-specific-one
    if "permissionDecision" in specific and answer.decision and not answer.reason:
        answer.reason = output.get("reason", "")
    return answer


def _trimmed(stdout: str) -> str:
    # Case: json-output/byte-order-mark-before-json-is-fine
    return stdout.strip().removeprefix(_BOM).strip()


def _is_plain_text(stdout: str) -> bool:
    """Whether Claude Code takes this for text, and not for an attempt at JSON."""
    text = _trimmed(stdout)
    # Case: json-output/text-before-json-voids-it
    if not (text.startswith("{") and text.endswith("}")):
        return True
    # Lines of JSON are a log, unless one of them would be an answer by itself.
    # Case: json-output/two-objects-void-each-other
    # Case: json-output/lines-of-json-are-text-unless-one-is-an-answer
    objects = [json_object(line) for line in text.splitlines() if line.strip()]
    return len(objects) > 1 and all(each is not None and not _is_answer(each) for each in objects)


def _is_answer(output: dict[str, Any]) -> bool:
    return not OUTPUT.keys().isdisjoint(output) and not _schema_problem(output)


def _ignored(why: str) -> Answer:
    return Answer(failure=why, discarded=[why])


def _schema_problem(output: dict[str, Any]) -> str:
    """What is invalid in JSON output, as a clause. Empty if nothing is."""
    if problem := first_problem(output, OUTPUT):
        return problem.text
    specific = output.get("hookSpecificOutput")
    if specific is None:
        return ""
    name = specific.get("hookEventName")
    if name is None:  # Case: json-output/missing-event-name-voids-the-output
        return 'hookSpecificOutput has no "hookEventName"'
    if not isinstance(name, str) or name not in EVENTS:
        return f"there is no event {name!r}"
    # Case: json-output/some-events-take-no-specific-output
    if not EVENTS[name].takes_specific:
        return f"{name} takes no hookSpecificOutput"
    schema = {**EVENTS[name].output, "additionalContext": FieldSpec(str)}
    if problem := first_problem(specific, schema):
        return problem.text
    return ""


def _apply_top_level(event: ClaudeEvent, output: dict[str, Any], answer: Answer) -> None:
    decision = output.get("decision")
    halts = output.get("continue") is False
    # Case: managed/json-block-on-each-event
    answer.objects = decision == "block" or (halts and _halt_objects(event))
    # Case: permission-request/top-level-block-is-ignored
    if decision and event.name == "PermissionRequest":
        answer.discarded.append('A top-level "decision" does nothing on PermissionRequest.')
    # Case: json-output/legacy-approve-allows
    elif decision == "block" or (decision and event.name == "PreToolUse"):
        answer.decision = _VERDICTS[decision]
        answer.reason = output.get("reason", "")

    if halts:
        if event.can_halt:
            answer.halt = output.get("stopReason", "")
        else:  # Case: session/start-continue-false-is-ignored
            answer.discarded.append(f'"continue": false does nothing on {event.name}.')

    if output.get("systemMessage"):  # Case: json-output/system-message-is-not-for-the-model
        answer.notices.append(output["systemMessage"])

    # Case: json-output/top-level-permission-decision-is-ignored
    for key in _MISPLACED_AT_TOP:
        if key in output:
            answer.discarded.append(f'"{key}" does nothing at the top level.')


def _apply_specific(event: ClaudeEvent, specific: dict[str, Any], answer: Answer) -> None:
    """Apply `hookSpecificOutput`."""
    # Around a compaction, only plain stdout is context.
    takes_context = "context" in event.says and isinstance(event.says["context"].stdout, dict)
    for key, value in specific.items():
        if key == "additionalContext" and takes_context:
            if value:
                answer.context.append(value)
        elif key not in event.output:
            if key in _MISPLACED_IN_SPECIFIC:
                why = f'"{key}" in hookSpecificOutput does nothing on {event.name}.'
                answer.discarded.append(why)
        elif key == "permissionDecision":
            _apply_permission_decision(event, specific, answer)
        elif key == "decision":
            _apply_request_decision(value, answer)
        elif key == "updatedInput":
            answer.rewrite = value
        elif key == "updatedToolOutput":
            answer.output = value
        elif key in ("retry", "suppressOriginalPrompt"):
            if value:  # one hook's `false` does not undo another's `true`
                answer.take({key: value})
        elif key != "permissionDecisionReason":
            answer.take({key: value})
            if key in _NOT_IMITATED:
                text = f"{key} is accepted; its effect is not imitated."
                answer.caveats.append(Caveat("documented", text))


def _apply_permission_decision(
    event: ClaudeEvent, specific: dict[str, Any], answer: Answer
) -> None:
    verdict = _VERDICTS[specific["permissionDecision"]]
    if event.name == "PreModelSwitch" and verdict == "ask":
        verdict = "block"
    # Only PreToolUse takes other verdicts than a block, and none of them undoes a top-level one.
    # Case: json-output/legacy-block-beats-specific-allow
    if verdict == "block" or (event.name == "PreToolUse" and answer.decision != "block"):
        answer.decision = verdict
        answer.reason = specific.get("permissionDecisionReason", answer.reason)


def _apply_request_decision(decision: dict[str, Any], answer: Answer) -> None:
    """Apply the `decision` object with which a hook answers a PermissionRequest."""
    answer.decision = _VERDICTS[decision["behavior"]]
    answer.reason = decision.get("message", "")
    if answer.decision == "allow":
        answer.rewrite = decision.get("updatedInput")
        answer.permission_updates = decision.get("updatedPermissions") or None
    elif decision.get("interrupt"):
        answer.interrupt = True
