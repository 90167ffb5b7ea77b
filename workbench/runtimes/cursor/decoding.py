"""How Cursor reads one hook's result, and merges the answers of several.

Stdout is searched for JSON, fields in Claude Code's form are translated, and then the fields that
the event knows are checked. On a permission hook, output that fails any of this blocks.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from workbench.engine.answers import STRENGTH, Answer, Caveat
from workbench.engine.jobs import Result
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.engine.tables import EventSpec
from workbench.formats.json_text import json_object
from workbench.formats.schema import first_problem
from workbench.runtimes.common.decoding import failure_of
from workbench.runtimes.cursor.tables import CONTEXT_LIMIT, EVENTS, LAYER_ORDER, CursorEvent

Output = dict[str, Any]

_CLAUDE_PERMISSION_KEYS = {
    "permissionDecision": "permission",
    "permissionDecisionReason": "user_message",
    "updatedInput": "updated_input",
}
_DEFAULTS = {"continue": True, "permission": "allow"}
"""Values that ask for nothing, so nothing is lost where an event does not read them."""

_SEPARATOR = "\n\n---\n\n"
_MOST_STARTS_TRIED = 200  # each try parses the rest of the text
_AGENT_MESSAGE = Caveat(
    "documented",
    "Only the manual says that the model gets agent_message. The SDK gives it user_message.",
)


def decode(hook: Hook, result: Result) -> Answer:
    event = EVENTS[hook.event]
    # Case: failure/exit-2-blocks-and-other-exits-proceed
    if result.exit_code == 2 and result.status == "finished":
        return _exit_2(event, result)
    if failure := failure_of(result):
        answer = _failed(hook, failure)
        if json_object(result.stdout):
            answer.discarded.append("Its JSON is read only after exit 0.")
        return answer

    stdout = result.stdout.removeprefix("\ufeff").strip()
    if not stdout:
        # Case: failure/timeout-and-silence-fail-open
        if _fails_closed(hook):
            return _failed(hook, "It printed nothing.")
        return Answer()
    if hook.type == "prompt":
        return _model_reply(hook, json_object(stdout) or {})

    output = _find_json(event, stdout)
    if output is None:
        return _invalid(hook, "it is not a JSON object, and does not end with one")
    output = _from_claude_form(event, output)
    if problem := first_problem(output, event.outputs):
        return _invalid(hook, problem.text)
    return _read_output(event, output)


# Failures and exit 2


def _fails_closed(hook: Hook) -> bool:
    # Case: failure/fail-closed-blocks-on-every-failure
    asks_for_it = hook.fields.get("failClosed") is True and hook.source.kind != "claude"
    return asks_for_it and EVENTS[hook.event].can_deny


def _failed(hook: Hook, failure: str) -> Answer:
    if _fails_closed(hook):
        return Answer("block", f"The hook is set to fail closed. {failure}", failure=failure)
    return Answer(failure=failure)


def _invalid(hook: Hook, problem: str) -> Answer:
    """Invalid output blocks on a permission hook, even without `failClosed`."""
    if EVENTS[hook.event].is_permission_hook or _fails_closed(hook):
        failure = f"Its output is invalid: {problem}."
        return Answer("block", "The hook's output was invalid.", failure=failure)
    return Answer(discarded=[f"Its output is dropped, because {problem}."])


def _exit_2(event: CursorEvent, result: Result) -> Answer:
    if not event.can_deny:
        return Answer(discarded=[f"Exit 2 blocks nothing on {event.name}."])
    # Stdout is not parsed here: JSON too is passed on as text.
    # Case: failure/exit-2-gives-stdout-or-else-stderr
    stdout = result.stdout.strip()
    stderr = result.stderr.strip()
    if stdout:
        reason = stdout
    elif stderr:
        reason = f"Hook blocked with message: {stderr}"
    else:
        reason = "A hook exited 2, and gave no reason."
    return Answer("block", reason, headline=stdout or stderr or "exit 2", notices=[reason])


def _model_reply(hook: Hook, reply: Output) -> Answer:
    """The answer of a prompt hook."""
    if not isinstance(reply.get("ok"), bool):
        return _failed(hook, 'The model\'s reply is not of the form {"ok": ..., "reason": ...}.')
    if reply["ok"]:
        return Answer()
    if not EVENTS[hook.event].can_deny:
        return Answer(discarded=[f"A model's refusal blocks nothing on {hook.event}."])
    return Answer("block", str(reply.get("reason") or ""))


# Finding the JSON


def _find_json(event: CursorEvent, stdout: str) -> Output | None:
    if (whole := json_object(stdout)) is not None:
        return whole
    # Case: failure/json-after-a-greeting-is-read
    trailing = _trailing_object(stdout)
    if not event.is_permission_hook:
        return trailing
    if trailing and event.outputs.keys() & _from_claude_form(event, trailing).keys():
        return trailing
    # A denial counts even when more text follows it.
    for output in _objects_at_line_starts(stdout):
        if _from_claude_form(event, output).get("permission") == "deny":
            return output
    return trailing


def _trailing_object(text: str) -> Output | None:
    if not text.endswith("}"):
        return None
    start = len(text)
    for _ in range(_MOST_STARTS_TRIED):
        start = text.rfind("{", 0, start)
        if start < 0:
            break
        if (output := json_object(text[start:])) is not None:
            return output
    return None


def _objects_at_line_starts(text: str) -> Iterator[Output]:
    for brace in islice(re.finditer(r"(?m)^[ \t]*\{", text), _MOST_STARTS_TRIED):
        with suppress(ValueError, RecursionError):
            yield json.JSONDecoder().raw_decode(text, brace.end() - 1)[0]


# Claude Code's forms


def _from_claude_form(event: CursorEvent, output: Output) -> Output:
    """The output, with those of Claude Code's fields that Cursor knows under Cursor's names."""
    flat = dict(output)
    nested = flat.get("hookSpecificOutput")
    nested = dict(nested) if isinstance(nested, dict) else {}
    denies = nested.get("permissionDecision") == "deny"  # counts under any event's name
    if event.claude_name and nested.pop("hookEventName", "") in ("", event.claude_name):
        flat.pop("hookSpecificOutput", None)
    elif not denies:
        nested = {}

    if "additional_context" in event.outputs:
        # Case: claude-code/additional-context-is-read
        context = flat.pop("additionalContext", None) or nested.pop("additionalContext", None)
        if isinstance(context, str):
            flat.setdefault("additional_context", context)
    if event.moment == "before_tool":
        _translate_permission(flat, nested)
    elif event.moment == "prompt":
        _translate_prompt_block(flat)
    elif event.is_stop:
        flat |= nested
        nested = {}
        _translate_stop_block(flat)
    return {f"hookSpecificOutput.{key}": value for key, value in nested.items()} | flat


def _translate_permission(flat: Output, nested: Output) -> None:
    # Case: claude-code/nested-deny-is-understood
    translated = {
        own: nested.pop(key) for key, own in _CLAUDE_PERMISSION_KEYS.items() if key in nested
    }
    if not flat.keys() & {"permission", "user_message", "agent_message", "updated_input"}:
        flat |= translated

    # A denial in any form beats Cursor's own allow.
    # Case: claude-code/decision-block-is-understood
    if translated.get("permission") == "deny":
        reason = translated.get("user_message")
    elif flat.get("decision") in ("block", "deny") or flat.get("continue") is False:
        reason = _take_block(flat)
    else:
        return
    flat["permission"] = "deny"
    if isinstance(reason, str):
        flat.setdefault("user_message", reason)


def _translate_prompt_block(flat: Output) -> None:
    if flat.get("decision") == "block" or flat.get("continue") is False:
        reason = _take_block(flat)
        flat["continue"] = False
        if isinstance(reason, str):
            flat.setdefault("user_message", reason)


def _translate_stop_block(flat: Output) -> None:
    reason = flat.get("reason")
    if flat.get("decision") == "block" and isinstance(reason, str) and reason.strip():
        del flat["decision"], flat["reason"]
        flat.setdefault("followup_message", reason)


def _take_block(flat: Output) -> object:
    """Remove the fields of a block in Claude Code's form, and return its reason."""
    flat.pop("decision", None)
    flat.pop("continue", None)
    reason = flat.pop("reason", None)
    stop_reason = flat.pop("stopReason", None)
    return reason or stop_reason


# Valid output


def _read_output(event: CursorEvent, output: Output) -> Answer:
    answer = Answer()
    known = {key: value for key, value in output.items() if key in event.outputs}
    unread = [
        key
        for key, value in output.items()
        if key not in known and value not in (None, _DEFAULTS.get(key))
    ]
    if unread:
        reads = f"only {', '.join(event.outputs)}" if event.outputs else "no output"
        answer.discarded.append(
            f"{event.name} does not read {', '.join(unread)}: it reads {reads}."
        )

    _read_decision(event, known, answer)
    _read_messages(known, answer)
    if context := known.get("additional_context", "").strip():
        answer.context.append(context)
    if answer.decision != "block":
        answer.rewrite = known.get("updated_input") or None
    answer.output = known.get("updated_mcp_tool_output")
    answer.env = known.get("env")
    if "pluginPaths" in known:
        answer.reported["pluginPaths"] = known["pluginPaths"]
    return answer


def _read_decision(event: CursorEvent, known: Output, answer: Answer) -> None:
    permission = known.get("permission")
    if "continue" in known:
        answer.decision = "allow" if known["continue"] else "block"
    elif "followup_message" in known:
        # An empty one counts as a decision, since it overwrites an earlier hook's.
        # Case: layers/empty-followup-overwrites
        answer.reason = known["followup_message"].strip()
        answer.decision = "block" if answer.reason else "allow"
    elif permission == "ask" and event.moment == "before_tool":
        answer.discarded.append(
            'preToolUse does not enforce "ask"; beforeShellExecution and beforeMCPExecution do.'
        )
    elif permission == "deny" or (permission == "ask" and "ask" not in event.says):
        # Case: permission/ask-denies-a-subagent
        answer.decision = "block"
    else:
        answer.decision = permission


def _read_messages(known: Output, answer: Answer) -> None:
    # Case: permission/user-message-is-the-reason
    if user_message := known.get("user_message", "").strip():
        answer.reason = user_message
        answer.notices.append(user_message)
    if agent_message := known.get("agent_message", "").strip():
        # Case: permission/deny-blocks-with-agent-message
        answer.headline = agent_message
        answer.caveats.append(_AGENT_MESSAGE)
        if agent_message != user_message:
            answer.reason = f"{agent_message}\n{user_message}".strip()


# Several hooks


def merge(event: EventSpec, runs: Sequence[HookRun]) -> Answer:
    """Answers merge from the highest layer down, whichever hook finished first."""
    event = EVENTS[event.name]
    runs = sorted(runs, key=lambda run: (LAYER_ORDER.index(run.hook.layer), run.hook.position))
    merged = Answer()
    decided = [run for run in runs if run.answer.decision]
    if decided and event.is_stop:
        merged.adopt(decided[-1].answer, decided[-1].hook)
    elif decided:
        # Case: layers/deny-wins-from-any-layer
        # Case: layers/continue-false-stands
        strongest = max(decided, key=lambda run: STRENGTH[run.answer.decision])
        merged.adopt(strongest.answer, strongest.hook)

    _drop_overlong_context(runs)
    if event.can_deny and merged.decision in (None, "allow"):
        _drop_messages(event, runs)
    env: dict[str, Any] = {}
    for run in runs:
        merged.gather(run.answer)
        env |= run.answer.env or {}
    merged.env = env or None

    # Case: layers/first-rewrite-wins
    for run in reversed(runs):
        if run.answer.rewrite is not None:
            merged.rewrite = run.answer.rewrite
        if run.answer.output is not None:
            merged.output = run.answer.output
    if not event.is_stop:
        # Case: layers/agent-messages-are-joined
        merged.reason = _SEPARATOR.join(run.answer.reason for run in runs if run.answer.reason)
    if merged.context:
        merged.context = [_SEPARATOR.join(merged.context)]  # Case: layers/contexts-are-joined
    return merged


def _drop_overlong_context(runs: Sequence[HookRun]) -> None:
    # Case: layers/overlong-context-is-dropped
    joined = _SEPARATOR.join(text for run in runs for text in run.answer.context)
    if len(joined) <= CONTEXT_LIMIT:
        return
    for run in runs:
        if run.answer.context:
            run.answer.context = []
            run.answer.discarded.append(
                f"Context is dropped when all hooks' together exceed {CONTEXT_LIMIT:,} characters."
            )


def _drop_messages(event: CursorEvent, runs: Sequence[HookRun]) -> None:
    for run in runs:
        if run.answer.reason:
            run.answer.notices = []
            run.answer.reason = ""
            run.answer.discarded.append(
                f"On {event.name}, a message counts only with an objection."
            )
