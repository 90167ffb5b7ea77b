"""How Cursor reads one hook's result, and merges the answers of several."""

from collections.abc import Sequence
from typing import Any

from workbench.engine.answers import STRENGTH, Answer, Caveat
from workbench.engine.jobs import Result
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.engine.tables import EventSpec
from workbench.formats.json_text import json_object
from workbench.formats.schema import first_problem
from workbench.runtimes.common.decoding import failure_of
from workbench.runtimes.cursor.tables import EVENTS, CursorEvent

_CLAUDE_KEYS = {
    "permissionDecision": "permission",
    "permissionDecisionReason": "user_message",
    "updatedInput": "updated_input",
}
_DEFAULTS = {"continue": True, "permission": "allow"}
"""Values that ask for nothing, so nothing is lost where an event does not read them."""


def decode(hook: Hook, result: Result) -> Answer:
    event = EVENTS[hook.event]
    # Case: failure/exit-2-blocks-and-other-exits-proceed
    if result.exit_code == 2 and result.status == "finished":
        return _exit_2(event, result)
    if failure := failure_of(result):
        answer = _failed(hook, failure)
        if json_object(result.stdout):
            answer.discarded.append("Stdout is read only after exit 0 or 2.")
        return answer

    stdout = result.stdout.removeprefix("\ufeff").strip()
    if not stdout:
        # Case: failure/timeout-and-silence-fail-open
        if _fails_closed(hook):
            return _failed(hook, "It printed nothing.")
        return Answer()

    output = json_object(stdout)
    if hook.type == "prompt":
        return _model_reply(hook, output or {})
    if output is None:
        return _invalid(hook, "it is not one JSON object")
    output = _from_claude_form(event, output)
    if problem := _output_problem(event, output):
        return _invalid(hook, problem)
    return _read_output(event, output)


# Failures and exit 2


def _fails_closed(hook: Hook) -> bool:
    # Case: failure/fail-closed-blocks-on-every-failure
    return EVENTS[hook.event].can_deny and hook.fields.get("failClosed") is True


def _failed(hook: Hook, failure: str) -> Answer:
    if _fails_closed(hook):
        return Answer("block", failure=failure)
    return Answer(failure=failure)


def _invalid(hook: Hook, problem: str) -> Answer:
    """Invalid output blocks on a permission hook, even without `failClosed`."""
    event = EVENTS[hook.event]
    if not event.is_permission_hook and not _fails_closed(hook):
        return Answer(discarded=[f"Its output is dropped, because {problem}."])
    answer = Answer("block", failure=f"Its output is invalid: {problem}.")
    if event.permission_assumed:
        text = f"{event.name} is taken for a permission hook: invalid output blocks."
        answer.caveats.append(Caveat("unknown", text))
    return answer


def _exit_2(event: CursorEvent, result: Result) -> Answer:
    if not event.can_deny:
        text = f"The manual does not say what exit 2 does on {event.name}; here it does nothing."
        return Answer(
            discarded=[f"Exit 2 blocks nothing on {event.name}."], caveats=[Caveat("unknown", text)]
        )

    # The messages on stdout still count, as those of a denial.
    output = _from_claude_form(event, json_object(result.stdout) or {})
    if event.is_permission_hook:
        output["permission"] = "deny"
    else:
        output["continue"] = False
    answer = Answer() if _output_problem(event, output) else _read_output(event, output)

    stderr = result.stderr.strip()
    answer.decision = "block"
    answer.headline = answer.headline or stderr or "exit 2"
    if stderr:
        text = "Whether the stderr of exit 2 reaches the model; here it does not."
        answer.caveats.append(Caveat("unknown", text))
    return answer


# Output


def _model_reply(hook: Hook, reply: dict[str, Any]) -> Answer:
    """The answer of a prompt hook."""
    if not isinstance(reply.get("ok"), bool):
        return _failed(hook, 'The model\'s reply is not of the form {"ok": ..., "reason": ...}.')
    if reply["ok"]:
        return Answer()
    if not EVENTS[hook.event].can_deny:
        return Answer(discarded=[f"A model's refusal blocks nothing on {hook.event}."])
    text = 'A prompt hook\'s "ok": false is taken to deny, and its reason to reach the model.'
    return Answer("block", str(reply.get("reason") or ""), caveats=[Caveat("unknown", text)])


def _from_claude_form(event: CursorEvent, output: dict[str, Any]) -> dict[str, Any]:
    """The output, with Claude Code's fields under Cursor's names. Cursor's own fields win."""
    # Case: claude-code/nested-deny-is-understood
    nested = output.get("hookSpecificOutput", {})
    if not event.reads_claude_output or not isinstance(nested, dict):
        return output
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        if key != "hookEventName":
            flat[_CLAUDE_KEYS.get(key) or key] = value
    flat |= {key: value for key, value in output.items() if key != "hookSpecificOutput"}

    if event.is_stop and flat.get("decision") == "block" and "reason" in flat:
        del flat["decision"]
        flat.setdefault("followup_message", flat.pop("reason"))
    return flat


def _known_fields(event: CursorEvent, output: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value for key, value in output.items() if key in event.outputs and value is not None
    }


def _output_problem(event: CursorEvent, output: dict[str, Any]) -> str:
    """What is wrong with the first invalid field that the hook printed. Empty if none is."""
    known = _known_fields(event, output)
    problem = first_problem(known, {key: event.outputs[key] for key in known})
    return problem.text if problem else ""


def _read_output(event: CursorEvent, output: dict[str, Any]) -> Answer:
    """The answer that valid output amounts to."""
    answer = Answer()
    unread = [
        key
        for key, value in output.items()
        if key not in event.outputs and value not in (None, _DEFAULTS.get(key))
    ]
    if unread:
        reads = f"only {', '.join(event.outputs)}" if event.outputs else "no output"
        answer.discarded.append(
            f"{event.name} does not read {', '.join(unread)}: it reads {reads}."
        )

    known = _known_fields(event, output)
    _read_decision(event, known, answer)
    if known.get("additional_context"):
        answer.context.append(known["additional_context"])
    if answer.decision != "block":
        answer.rewrite = known.get("updated_input")
    answer.output = known.get("updated_mcp_tool_output")
    answer.env = known.get("env")
    if "pluginPaths" in known:
        answer.reported["pluginPaths"] = known["pluginPaths"]
    return answer


def _read_decision(event: CursorEvent, known: dict[str, Any], answer: Answer) -> None:
    user_message = known.get("user_message", "")
    agent_message = known.get("agent_message", "")
    if user_message:
        answer.notices.append(user_message)
    answer.reason = agent_message
    answer.headline = agent_message or user_message

    permission = known.get("permission")
    can_ask = "ask" in event.says
    if "continue" in known:
        answer.decision = "allow" if known["continue"] else "block"
    elif "followup_message" in known:
        # An empty one counts as a decision, since it overwrites an earlier hook's.
        # Case: layers/empty-followup-overwrites
        answer.reason = known["followup_message"].strip()
        answer.decision = "block" if answer.reason else "allow"
    elif permission == "ask" and event.name == "preToolUse":
        answer.discarded.append(
            'preToolUse does not enforce "ask"; beforeShellExecution and beforeMCPExecution do.'
        )
    elif permission == "deny" or (permission == "ask" and not can_ask):
        # Case: permission/ask-denies-a-subagent
        answer.decision = "block"
    else:
        answer.decision = permission

    # Before a shell command or an MCP tool, the model gets the message without a denial too.
    if can_ask and agent_message and answer.decision in ("allow", None):
        answer.context = [agent_message]
        answer.reason = ""


# Several hooks


def merge(event: EventSpec, runs: Sequence[HookRun]) -> Answer:
    """The strongest permission wins, with all hooks' messages. Of other fields, the last wins."""
    event = EVENTS[event.name]
    merged = Answer()
    if winner := _deciding_run(event, runs):
        merged.adopt(winner.answer, winner.hook)

    if "context" in event.says:
        # Case: layers/last-context-wins
        with_context = [run.answer for run in runs if run.answer.context]
        for answer in with_context[:-1]:
            answer.context = []
            answer.discarded.append("Of several hooks' additional_context, only the last counts.")

    # Case: layers/allowing-message-joins-a-denial
    drops_messages = event.can_deny and "ask" not in event.says and merged.decision != "block"
    for run in runs:
        answer = run.answer
        if drops_messages and (answer.notices or answer.reason):
            answer.notices = []
            answer.reason = ""
            answer.headline = ""
            answer.discarded.append(f"On {event.name}, messages count only with a denial.")
        merged.gather(answer)

    if not event.is_stop:
        # Case: layers/agent-messages-are-joined
        merged.reason = "\n".join(run.answer.reason for run in runs if run.answer.reason)
    return merged


def _deciding_run(event: CursorEvent, runs: Sequence[HookRun]) -> HookRun | None:
    decided = [run for run in runs if run.answer.decision]
    if not decided:
        return None
    if event.is_permission_hook:
        # Case: layers/deny-wins-from-any-layer
        return max(decided, key=lambda run: STRENGTH[run.answer.decision])
    # Case: layers/last-continue-wins-but-exit-2-stands
    final_denials = [run for run in decided if _is_final_denial(run)]
    return (final_denials or decided)[-1]


def _is_final_denial(run: HookRun) -> bool:
    """Whether it blocked in some other way than with a field that a later hook can overwrite."""
    if run.answer.decision != "block":
        return False
    exit_2 = run.result is not None and run.result.exit_code == 2
    return exit_2 or bool(run.answer.failure) or run.hook.type == "prompt"
