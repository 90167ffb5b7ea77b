"""A hook's stdout: Claude Code's output schema, and which fields each event honours."""

from typing import Any

from workbench.engine.answers import Answer, Caveat, Verdict
from workbench.engine.tables import EventSpec
from workbench.formats.json_text import json_object
from workbench.formats.schema import FieldSpec, type_error
from workbench.runtimes.claude_code.events import EVENTS, HALTS

_TEXT, _FLAG, _OBJECT = FieldSpec(str, ""), FieldSpec(bool, ""), FieldSpec(dict, "")
_LIST, _ANY = FieldSpec(list, ""), FieldSpec((str, bool, float, list, dict, type(None)), "")
_VERDICTS: dict[str, Verdict] = {
    "allow": "allow",
    "approve": "allow",
    "ask": "ask",
    "defer": "defer",
}
_VERDICTS |= {"deny": "block", "block": "block"}

_TOP = {
    "continue": _FLAG,
    "suppressOutput": _FLAG,
    "stopReason": _TEXT,
    "systemMessage": _TEXT,
    "terminalSequence": _TEXT,
    "reason": _TEXT,
    "decision": FieldSpec(str, "", choices=("approve", "block")),
    "hookSpecificOutput": _OBJECT,
}
_PERMISSION = {
    "permissionDecision": FieldSpec(str, "", choices=("allow", "deny", "ask", "defer")),
    "permissionDecisionReason": _TEXT,
}
_ELICITED = {
    "action": FieldSpec(str, "", choices=("accept", "decline", "cancel")),
    "content": _OBJECT,
}
_OWN: dict[str, dict[str, FieldSpec]] = {
    "PreToolUse": _PERMISSION | {"updatedInput": _OBJECT},
    "PreSkillShellCommand": _PERMISSION,
    "PreModelSwitch": _PERMISSION,
    "PermissionRequest": {"decision": _OBJECT},
    "PermissionDenied": {"retry": _FLAG},
    "PostToolUse": {"updatedToolOutput": _ANY, "updatedMCPToolOutput": _ANY},
    "SessionStart": {
        "initialUserMessage": _TEXT,
        "sessionTitle": _TEXT,
        "watchPaths": _LIST,
        "reloadSkills": _FLAG,
    },
    "UserPromptSubmit": {"sessionTitle": _TEXT, "suppressOriginalPrompt": _FLAG},
    "MessageDisplay": {"displayContent": _TEXT},
    "CwdChanged": {"watchPaths": _LIST},
    "FileChanged": {"watchPaths": _LIST},
    "WorktreeCreate": {"worktreePath": _TEXT},
    "Elicitation": _ELICITED,
    "ElicitationResult": _ELICITED,
}
_REQUEST = {
    "behavior": FieldSpec(str, "", choices=("allow", "deny")),
    "message": _TEXT,
    "interrupt": _FLAG,
    "updatedInput": _OBJECT,
    "updatedPermissions": _LIST,
}
_DOCUMENTED = (
    "retry",
    "sessionTitle",
    "watchPaths",
    "reloadSkills",
    "suppressOriginalPrompt",
    "worktreePath",
)
_MEANINGFUL = (
    *_PERMISSION,
    "updatedInput",
    "additionalContext",
    "updatedToolOutput",
    "behavior",
    "permission",
)


def is_plain(stdout: str) -> bool:
    """Whether the runtime takes this for text, and not for an attempt at JSON."""
    text = stdout.strip().removeprefix("\ufeff").strip()
    lines = text.splitlines()
    several = len(lines) > 1 and all(
        json_object(line) is not None for line in lines if line.strip()
    )
    return several or not (text.startswith("{") and text.endswith("}"))


def read(event: EventSpec, stdout: str, plain_counts: bool) -> Answer:
    text = stdout.strip().removeprefix("\ufeff").strip()
    if not text:
        return Answer()
    if is_plain(text):
        return _plain(event, text, plain_counts)
    output = json_object(text)
    problem = "it is not valid JSON" if output is None else _schema_problem(output)
    if output is None or problem:
        why = f"Its whole output is void, because {problem}."
        return Answer(failure=why, discarded=[why])
    own = output.get("hookSpecificOutput", {"hookEventName": event.name})
    answer = Answer()
    if own["hookEventName"] != event.name:
        answer.failure = f"Its output is void, because hookEventName says {own['hookEventName']}, not {event.name}."
        answer.discarded.append(answer.failure)
        output = {key: output[key] for key in ("decision", "reason") if key in output}
        own, output = {}, output if output.get("decision") == "block" else {}
    _apply_top(event, output, answer)
    _apply_own(event, own, answer)
    if "permissionDecision" in own and answer.decision:
        answer.reason = answer.reason or output.get("reason", "")
    return answer


def _plain(event: EventSpec, text: str, counts: bool) -> Answer:
    answer = Answer(context=[text] if text and counts and event.stdout_to_model else [])
    if any(
        f'"{key}"' in text
        for key in ("decision", "hookSpecificOutput", "permissionDecision", "continue")
    ):
        answer.discarded.append(
            "Its JSON is not read, because stdout must be one JSON object and nothing else."
        )
    return answer


def _schema_problem(output: dict[str, Any]) -> str:
    if problem := _misfits(output, _TOP):
        return problem
    own = output.get("hookSpecificOutput")
    if own is None:
        return ""
    name = own.get("hookEventName")
    if not isinstance(name, str) or name not in EVENTS:
        return (
            'hookSpecificOutput has no "hookEventName"'
            if name is None
            else f"there is no event {name!r}"
        )
    if problem := _misfits(own, _OWN.get(name, {}) | {"additionalContext": _TEXT}):
        return problem
    if name == "PermissionRequest" and "decision" in own:
        return _misfits({"behavior": None} | own["decision"], _REQUEST)
    return ""


def _misfits(value: dict[str, Any], specs: dict[str, FieldSpec]) -> str:
    problems = (type_error(key, item, specs[key]) for key, item in value.items() if key in specs)
    return next(filter(None, problems), "")


def _apply_top(event: EventSpec, output: dict[str, Any], answer: Answer) -> None:
    decision = output.get("decision")
    if decision and event.name == "PermissionRequest":
        answer.discarded.append('A top-level "decision" does nothing on PermissionRequest.')
    elif decision == "block" or (decision and event.name == "PreToolUse"):
        answer.decision, answer.reason = _VERDICTS[decision], output.get("reason", "")
    if output.get("continue") is False:
        if event.name in HALTS:
            answer.halt = output.get("stopReason", "")
        else:
            answer.discarded.append(f'"continue": false does nothing on {event.name}.')
    if output.get("systemMessage"):
        answer.notices.append(output["systemMessage"])
    answer.discarded += [
        f'"{key}" does nothing at the top level.' for key in _MEANINGFUL if key in output
    ]


def _apply_own(event: EventSpec, own: dict[str, Any], answer: Answer) -> None:
    known = _OWN.get(event.name, {})
    takes_context = "context" in event.says and isinstance(event.says["context"].stdout, dict)
    for key, value in own.items():
        if key == "additionalContext" and takes_context:
            answer.context += [value] if value else []
        elif key not in known:
            if key in (*_MEANINGFUL, "decision", "continue") and key != "permissionDecisionReason":
                answer.discarded.append(
                    f'"{key}" in hookSpecificOutput does nothing on {event.name}.'
                )
        elif key == "permissionDecision":
            _permission_decision(
                event, _VERDICTS[value], own.get("permissionDecisionReason"), answer
            )
        elif key == "decision":
            answer.decision, answer.reason = _VERDICTS[value["behavior"]], value.get("message", "")
            wanted = ("updatedPermissions",) if answer.decision == "allow" else ("interrupt",)
            answer.take({name: value[name] for name in wanted if value.get(name)})
            answer.rewrite = value.get("updatedInput") if answer.decision == "allow" else None
        elif key == "updatedInput":
            answer.rewrite = value
        elif key == "updatedToolOutput":
            answer.output = value
        elif key != "permissionDecisionReason":
            answer.take({key: value})
            if key in _DOCUMENTED:
                answer.caveats.append(
                    Caveat("documented", f"{key} is accepted; its effect is not imitated.")
                )
    if answer.decision == "defer" and answer.context:
        answer.context = []
        answer.discarded.append("The context of a deferral is dropped.")


def _permission_decision(
    event: EventSpec, verdict: Verdict, reason: str | None, answer: Answer
) -> None:
    if event.name == "PreModelSwitch" and verdict == "ask":
        verdict = "block"
    if verdict == "block" or (event.name == "PreToolUse" and answer.decision != "block"):
        answer.decision, answer.reason = verdict, answer.reason if reason is None else reason
