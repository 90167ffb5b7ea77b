"""How Cursor reads a hook's result, and folds several."""

from collections.abc import Sequence
from typing import Any

from workbench.engine.answers import STRENGTH, Answer, Caveat
from workbench.engine.jobs import Result
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.engine.tables import EventSpec
from workbench.formats.json_text import json_object
from workbench.formats.schema import FieldSpec, type_error
from workbench.runtimes.common.decoding import failure_of
from workbench.runtimes.cursor.tables import EVENTS, PERMISSION_HOOKS, STOPS

_TEXT, _OBJECT = FieldSpec(str, ""), FieldSpec(dict, "")
_PERMISSION = {"permission": FieldSpec(str, "", choices=("allow", "deny", "ask"))}
_BINARY = {"permission": FieldSpec(str, "", choices=("allow", "deny"))}
_USER, _CONTEXT = {"user_message": _TEXT}, {"additional_context": _TEXT}
_ASKING = _PERMISSION | _USER | {"agent_message": _TEXT}

OUTPUTS = {
    "sessionStart": _CONTEXT | {"env": _OBJECT},
    "beforeSubmitPrompt": _USER | {"continue": FieldSpec(bool, "")},
    "preToolUse": _ASKING | {"updated_input": _OBJECT},
    "beforeShellExecution": _ASKING,
    "beforeMCPExecution": _ASKING,
    "beforeReadFile": _BINARY | _USER,
    "subagentStart": _PERMISSION | _USER,
    "postToolUse": _CONTEXT | {"updated_mcp_tool_output": _OBJECT},
    "postToolUseFailure": _CONTEXT,
    "subagentStop": {"followup_message": _TEXT},
    "stop": {"followup_message": _TEXT},
    "preCompact": _USER,
    "beforeTabFileRead": _BINARY,
    "workspaceOpen": {"pluginPaths": FieldSpec(list, "")},
}
"""The fields that each event reads."""

_CLAUDE_KEYS = {
    "permissionDecision": "permission",
    "permissionDecisionReason": "user_message",
    "updatedInput": "updated_input",
}
_HARMLESS = {"continue": True, "permission": "allow"}


def decode(hook: Hook, result: Result) -> Answer:
    if result.exit_code == 2 and result.status == "finished":
        return _exit_2(hook, result)
    if failure := failure_of(result):
        lost = ["Stdout is read only after exit 0 or 2."] if json_object(result.stdout) else []
        return _failed(hook, Answer(failure=failure, discarded=lost))
    text = result.stdout.removeprefix("\ufeff").strip()
    if not text:
        return (
            _failed(hook, Answer(failure="It printed nothing."))
            if _fails_closed(hook)
            else Answer()
        )
    said = json_object(text)
    if hook.type == "prompt":
        return _judgement(hook, said or {})
    if said is None:
        return _invalid(hook, "it is not one JSON object")
    answer = Answer()
    said = _translated(hook, said)
    if problem := _read(hook, said, answer):
        return _invalid(hook, problem)
    return answer


def _guards(hook: Hook) -> bool:
    return hook.event in (*PERMISSION_HOOKS, "beforeSubmitPrompt")


def _fails_closed(hook: Hook) -> bool:
    return _guards(hook) and hook.fields.get("failClosed") is True


def _failed(hook: Hook, answer: Answer) -> Answer:
    answer.decision = "block" if _fails_closed(hook) else None
    return answer


def _invalid(hook: Hook, problem: str) -> Answer:
    failure = f"Its output is invalid: {problem}."
    if hook.event not in PERMISSION_HOOKS and not _fails_closed(hook):
        return Answer(discarded=[f"Its output is dropped, because {problem}."])
    answer = Answer("block", failure=failure)
    if hook.event in ("preToolUse", "subagentStart", "beforeTabFileRead"):
        answer.caveats.append(
            Caveat(
                "unknown", f"{hook.event} is taken for a permission hook: invalid output blocks."
            )
        )
    return answer


def _exit_2(hook: Hook, result: Result) -> Answer:
    if not _guards(hook):
        unknown = Caveat(
            "unknown",
            f"The manual does not say what exit 2 does on {hook.event}; here it does nothing.",
        )
        return Answer(discarded=[f"Exit 2 blocks nothing on {hook.event}."], caveats=[unknown])
    answer = Answer()
    _read(hook, _translated(hook, json_object(result.stdout) or {}) | _denial(hook), answer)
    answer.decision, answer.headline = "block", answer.headline or result.stderr.strip() or "exit 2"
    if result.stderr.strip():
        answer.caveats.append(
            Caveat("unknown", "Whether the stderr of exit 2 reaches the model; here it does not.")
        )
    return answer


def _denial(hook: Hook) -> dict[str, Any]:
    return {"permission": "deny"} if hook.event in PERMISSION_HOOKS else {"continue": False}


def _judgement(hook: Hook, said: dict[str, Any]) -> Answer:
    if not isinstance(said.get("ok"), bool):
        return _failed(
            hook,
            Answer(failure='The model\'s reply is not of the form {"ok": ..., "reason": ...}.'),
        )
    if said["ok"]:
        return Answer()
    if not _guards(hook):
        return Answer(discarded=[f"A model's refusal blocks nothing on {hook.event}."])
    reason = str(said.get("reason") or "")
    unknown = Caveat(
        "unknown",
        'A prompt hook\'s "ok": false is taken to deny, and its reason to reach the model.',
    )
    return Answer("block", reason, caveats=[unknown])


def _translated(hook: Hook, said: dict[str, Any]) -> dict[str, Any]:
    """Claude Code's forms, under Cursor's names."""
    nested = said.get("hookSpecificOutput", {})
    if hook.event not in ("preToolUse", *STOPS) or not isinstance(nested, dict):
        return said
    flat: dict[str, Any] = {
        _CLAUDE_KEYS.get(key) or key: value
        for key, value in nested.items()
        if key != "hookEventName"
    }
    flat |= {key: value for key, value in said.items() if key != "hookSpecificOutput"}
    if hook.event in STOPS and flat.get("decision") == "block" and "reason" in flat:
        del flat["decision"]
        flat.setdefault("followup_message", flat.pop("reason"))
    return flat


def _read(hook: Hook, said: dict[str, Any], answer: Answer) -> str:
    """Take in what the event honours. Returns what is wrong with the output, if anything is."""
    specs = OUTPUTS.get(hook.event, {})
    known = {key: value for key, value in said.items() if key in specs and value is not None}
    if problem := next(
        filter(None, (type_error(key, value, specs[key]) for key, value in known.items())), ""
    ):
        return problem
    unread = [
        key
        for key, value in said.items()
        if key not in specs and value not in (None, _HARMLESS.get(key))
    ]
    if unread:
        reads = f"only {', '.join(specs)}" if specs else "no output"
        answer.discarded.append(
            f"{hook.event} does not read {', '.join(unread)}: it reads {reads}."
        )
    _decide(hook, known, answer)
    answer.context += filter(None, [known.get("additional_context")])
    answer.rewrite = known.get("updated_input") if answer.decision != "block" else None
    answer.output = known.get("updated_mcp_tool_output")
    answer.take({key: known[key] for key in ("env", "pluginPaths") if key in known})
    return ""


def _decide(hook: Hook, known: dict[str, Any], answer: Answer) -> None:
    permission, asks = known.get("permission"), "ask" in EVENTS[hook.event].says
    user, agent = known.get("user_message", ""), known.get("agent_message", "")
    answer.notices += filter(None, [user])
    answer.reason, answer.headline = agent, agent or user
    if "continue" in known:
        answer.decision = "allow" if known["continue"] else "block"
    elif "followup_message" in known:
        answer.reason = known["followup_message"].strip()
        answer.decision = "block" if answer.reason else "allow"
    elif permission == "ask" and hook.event == "preToolUse":
        answer.discarded.append(
            'preToolUse does not enforce "ask"; beforeShellExecution and beforeMCPExecution do.'
        )
    else:
        answer.decision = (
            "block" if permission == "deny" or (permission == "ask" and not asks) else permission
        )
    if asks and agent and answer.decision in ("allow", None):
        answer.context, answer.reason = [agent], ""


def merge(event: EventSpec, runs: Sequence[HookRun]) -> Answer:
    """The strongest permission stands, with everyone's messages. Of any other field, the last value counts."""
    merged = Answer()
    if deciders := [run for run in runs if run.answer.decision]:
        by_permission = event.name in PERMISSION_HOOKS
        denials = [run for run in deciders if _denies_outright(run)]
        strongest = max(deciders, key=lambda run: STRENGTH[run.answer.decision])
        winner = strongest if by_permission else (denials or deciders)[-1]
        merged.adopt(winner.answer, winner.hook)
    if "context" in event.says:
        for run in [run for run in runs if run.answer.context][:-1]:
            run.answer.context = []
            run.answer.discarded.append(
                "Of several hooks' additional_context, only the last counts."
            )
    needs_denial = event.prevents and "ask" not in event.says and event.name not in STOPS
    for answer in (run.answer for run in runs):
        if needs_denial and merged.decision != "block" and (answer.notices or answer.reason):
            answer.notices, answer.reason, answer.headline = [], "", ""
            answer.discarded.append(f"On {event.name}, messages count only with a denial.")
        merged.gather(answer)
    if event.name not in STOPS:
        merged.reason = "\n".join(run.answer.reason for run in runs if run.answer.reason)
    return merged


def _denies_outright(run: HookRun) -> bool:
    """It blocked by its exit code, by failing or as a judge, and not with a field that a later hook can overwrite."""
    exit_2 = run.result is not None and run.result.exit_code == 2
    return run.answer.decision == "block" and (
        exit_2 or bool(run.answer.failure) or run.hook.type == "prompt"
    )
