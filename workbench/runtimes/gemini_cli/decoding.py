"""How Gemini CLI reads a hook's result, and folds several. It merges the outputs, then reads the merged one."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from workbench.engine.answers import Answer, Caveat
from workbench.engine.jobs import Result
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.engine.tables import EventSpec
from workbench.formats.json_text import strict_json
from workbench.runtimes.common.decoding import failure_of
from workbench.runtimes.common.groups import as_listed, value_at
from workbench.runtimes.gemini_cli.tables import EVENTS, OWN

Output = dict[str, Any]

_HALTS = ("BeforeAgent", "BeforeModel", "AfterModel", "BeforeTool", "AfterTool", "AfterAgent")
_OVERWRITES = ("BeforeModel", "AfterModel")
_TOP_KEYS = ("continue", "stopReason", "suppressOutput", "systemMessage", "decision", "reason", OWN)
_OWN_KEYS: dict[str, dict[str, type]] = {
    "SessionStart": {"additionalContext": str},
    "BeforeAgent": {"additionalContext": str},
    "BeforeModel": {"llm_request": dict, "llm_response": dict},
    "BeforeToolSelection": {"toolConfig": dict},
    "AfterModel": {"llm_response": dict},
    "BeforeTool": {"tool_input": dict},
    "AfterTool": {"additionalContext": str, "tailToolCallRequest": dict},
    "AfterAgent": {"clearContext": bool},
}
"""What each event reads of `hookSpecificOutput`."""
_ASKS = Caveat(
    "source",
    "An ask forces a confirmation, in yolo too. A headless run has nobody to ask, and hangs.",
)


def decode(hook: Hook, result: Result) -> Answer:
    event, text = EVENTS[hook.event], result.stdout.strip() or result.stderr.strip()
    output, is_json = _output(result)
    answer = _read(event, output)
    if is_json:
        answer.discarded = list(_in_vain(event, output, answer))
    elif result.status == "finished" and not _denies(output):
        answer.notices = []
        if "{" in text and result.exit_code == 0:
            answer.discarded.append(
                "Its output is not one JSON object, so it counts as a message for the user."
            )
    elif _denies(output) and "block" not in event.says:
        answer.discarded.append(f"Nothing can be blocked on {event.name}.")
    blocked = answer.decision is not None or answer.output is not None
    if not (blocked and (is_json or result.exit_code == 2)):
        answer.failure = failure_of(result)
    if result.exit_code == 2 and not _denies(output) and not blocked and "block" in event.says:
        said = "the JSON that it printed does not deny" if is_json else "it printed nothing"
        answer.discarded.append(f"Exit 2 blocks only with plain text for a reason, and {said}.")
    return answer


def merge(event: EventSpec, runs: Sequence[HookRun]) -> Answer:
    listed = as_listed(runs)
    outputs = [_output(run.result)[0] for run in listed if run.result]
    merged = _read(event, _folded(event.name, outputs))
    deciders = [run for run in listed if merged.decision and run.answer.decision == merged.decision]
    for run in deciders[:1]:
        merged.by, merged.failure, merged.headline = run.hook, run.answer.failure, run.answer.reason
    return merged


def text_of(response: object) -> str:
    """The text of an `llm_response`."""
    candidates = value_at(response, "candidates")
    parts = (
        value_at(candidates[0], "content", "parts")
        if candidates and isinstance(candidates, list)
        else None
    )
    return "".join(map(str, parts)) if isinstance(parts, list) else ""


def _output(result: Result) -> tuple[Output, bool]:
    """What a result amounts to, and whether the hook printed it as JSON."""
    text = result.stdout.strip() or result.stderr.strip()
    if result.status != "finished" or not text:
        return {}, False
    try:
        value = strict_json(text.removeprefix("\ufeff"))
        value = strict_json(value) if isinstance(value, str) else value
    except ValueError:
        if (result.exit_code or 0) > 1:
            return {"decision": "deny", "reason": text}, False
        return {
            "decision": "allow",
            "systemMessage": "Warning: " * (result.exit_code == 1) + text,
        }, False
    return value if isinstance(value, dict) else {}, True


def _denies(output: Output) -> bool:
    return output.get("decision") in ("deny", "block")


def _own(output: Output) -> Output:
    return own if isinstance(own := output.get(OWN), dict) else {}


def _folded(event: str, outputs: list[Output]) -> Output:
    owns = [_own(output) for output in outputs]
    own = {key: value for each in owns for key, value in each.items()}
    if event in _OVERWRITES:
        return {key: value for output in outputs for key, value in output.items()} | {OWN: own}
    stops = [output for output in outputs if output.get("continue") is False]
    asks = any(output.get("decision") == "ask" for output in outputs)
    own["clearContext"] = any(each.get("clearContext") is True for each in owns)
    own["additionalContext"] = "\n".join(
        c for each in owns if isinstance(c := each.get("additionalContext"), str)
    )
    own["toolConfig"] = _tool_config(
        [config for each in owns if isinstance(config := each.get("toolConfig"), dict)]
    )
    return {
        "decision": "deny" if any(map(_denies, outputs)) else "ask" if asks else None,
        "continue": not stops,
        "stopReason": _joined(stops, "stopReason"),
        "reason": _joined(outputs, "reason"),
        "systemMessage": _joined(outputs, "systemMessage"),
        OWN: own,
    }


def _joined(outputs: list[Output], key: str) -> str:
    return "\n".join(str(output[key]) for output in outputs if output.get(key))


def _tool_config(configs: list[Output]) -> Output | None:
    mode = next(
        (mode for mode in ("NONE", "ANY") if any(config.get("mode") == mode for config in configs)),
        "AUTO",
    )
    lists = [
        names for config in configs if isinstance(names := config.get("allowedFunctionNames"), list)
    ]
    names = [] if mode == "NONE" else sorted({str(name) for names in lists for name in names})
    return {"mode": mode, "allowedFunctionNames": names} if configs else None


def _read(event: EventSpec, output: Output) -> Answer:
    """What one output does at this event."""
    name, denies = event.name, _denies(output)
    reason = str(output.get("stopReason") or output.get("reason") or "No reason provided")
    kinds = _OWN_KEYS.get(name, {})
    own: Output = {key: item for key, item in _own(output).items() if type(item) is kinds.get(key)}
    answer = Answer(notices=[str(output["systemMessage"])] if output.get("systemMessage") else [])
    if output.get("continue") is False and name in _HALTS:
        answer.halt = reason
        if event.prevents and name != "AfterAgent":
            answer.decision, answer.reason = "block", reason
    elif denies and event.prevents:
        answer.decision, answer.reason = "block", reason
        answer.take({key: own[key] for key in ("llm_response", "clearContext") if own.get(key)})
    elif denies and name == "AfterTool":
        answer.output = f"Tool result blocked: {reason}"
    elif not (denies and name == "AfterModel"):
        context = own.pop("additionalContext", "")
        answer.context, answer.rewrite = [context] if context else [], own.pop("tool_input", None)
        needs_deny = {"BeforeModel": "llm_response", "AfterAgent": "clearContext"}.get(name)
        answer.take({key: value for key, value in own.items() if key != needs_deny})
        if output.get("decision") == "ask" and "ask" in event.says:
            answer.decision, answer.caveats = "ask", [_ASKS]
            answer.reason = str(output.get("systemMessage") or output.get("reason") or "")
    return answer


def _in_vain(event: EventSpec, output: Output, answer: Answer) -> Iterator[str]:
    """Why each part of a JSON output that has no effect has none."""
    name, decision = event.name, output.get("decision")
    if _denies(output) and "block" not in event.says:
        yield f"Nothing can be blocked on {name}."
    elif _denies(output) and answer.halt is not None and not answer.decision:
        yield '"continue": false beats its deny.'
    elif decision not in (None, "allow", "approve", "deny", "block", answer.decision):
        yield f"{name} does not know the decision {json.dumps(decision)[:80]}."
    if output.get("continue") is False and name not in _HALTS:
        yield f'"continue": false does nothing on {name}.'
    if answer.decision == "block" or answer.halt is not None:
        return
    read = {*answer.extra, "hookEventName"}
    read |= {"additionalContext"} if answer.context else set()
    read |= {"tool_input"} if answer.rewrite is not None else set()
    if unread := [key for key, value in _own(output).items() if value and key not in read]:
        known = any(key in _OWN_KEYS.get(name, {}) for key in unread)
        yield f"{name} ignores {' and '.join(unread[:5])} in {OWN}{', as given here' * known}."
    if unknown := [json.dumps(key) for key in output if key not in _TOP_KEYS]:
        yield f"Gemini CLI ignores {', '.join(unknown[:5])} at the top of an output."
