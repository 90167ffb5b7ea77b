"""How Gemini CLI reads a hook's result, and merges several.

Every result becomes an output object, plain text included (`_output_of`). Gemini CLI merges these
objects and reads the merged one, so `_read` serves for one hook and for all of them.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from workbench.engine.answers import Answer
from workbench.engine.jobs import Result
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.engine.tables import EventSpec
from workbench.formats.json_text import strict_json
from workbench.formats.json_values import list_at, object_at
from workbench.runtimes.common.decoding import failure_of
from workbench.runtimes.common.groups import in_listed_order
from workbench.runtimes.gemini_cli.tables import EVENTS, SPECIFIC, GeminiEvent

Output = dict[str, Any]

_TOP_LEVEL_KEYS = (
    "continue",
    "stopReason",
    "suppressOutput",
    "systemMessage",
    "decision",
    "reason",
    SPECIFIC,
)
_MOST_KEYS_LISTED = 5


def decode(hook: Hook, result: Result) -> Answer:
    event = EVENTS[hook.event]
    output, is_json = _output_of(result)
    answer = _read(event, output)
    can_block = "block" in event.says

    if is_json:
        answer.discarded = list(_ignored_parts(event, output, answer))
    elif _denies(output):
        if not can_block:
            answer.discarded.append(f"Nothing can be blocked on {event.name}.")
    else:
        answer.notices = []  # plain text reaches the user through `merge`, and is no answer
        if result.status == "finished" and result.exit_code == 0 and "{" in _printed(result):
            why = "Its output is not one JSON object, so it counts as a message for the user."
            answer.discarded.append(why)

    # A block that stems from any other exit code is also a failure, such as a missing script's.
    # Case: exit-codes/missing-script-blocks
    decided = answer.decision is not None or answer.output is not None
    on_purpose = decided and (is_json or result.exit_code == 2)
    if not on_purpose:
        answer.failure = failure_of(result)

    # Case: exit-codes/silent-two-fails-open
    if result.exit_code == 2 and can_block and not decided and not _denies(output):
        said = "the JSON that it printed does not deny" if is_json else "it printed nothing"
        answer.discarded.append(f"Exit 2 blocks only with plain text for a reason, and {said}.")
    return answer


def merge(event: EventSpec, runs: Sequence[HookRun]) -> Answer:
    listed = in_listed_order(runs)  # Case: rewriting/last-listed-wins
    outputs = [_output_of(run.result)[0] for run in listed if run.result]
    spec = EVENTS[event.name]
    merged = _read(spec, _merge_outputs(spec, outputs))
    for run in listed:
        if merged.decision and run.answer.decision == merged.decision:
            merged.by = run.hook
            merged.failure = run.answer.failure
            merged.headline = run.answer.reason
            break
    return merged


def passed_on(result: Result | None) -> Output:
    """What changes the next hook's input in a sequential group, even beside a deny."""
    # Case: rewriting/next-hook-sees-a-rewrite-only-after-exit-0
    # Case: rewriting/next-hook-sees-a-rewrite-beside-a-deny
    if result is None or result.exit_code != 0:
        return {}
    output, _ = _output_of(result)
    return object_at(output, SPECIFIC)


def response_text(response: object) -> str:
    """The text of an `llm_response`."""
    candidates = list_at(response, "candidates")
    if not candidates:
        return ""
    return "".join(map(str, list_at(candidates[0], "content", "parts")))


# From a result to an output


def _printed(result: Result) -> str:
    # Case: exit-codes/stdout-hides-stderr
    return result.stdout.strip() or result.stderr.strip()


def _output_of(result: Result) -> tuple[Output, bool]:
    """The output that a result amounts to, and whether the hook printed it as JSON."""
    text = _printed(result)
    if result.status != "finished" or not text:
        return {}, False
    try:
        value = strict_json(text.removeprefix("\ufeff"))
        if isinstance(value, str):  # JSON that was encoded twice is decoded twice
            value = strict_json(value)
    except ValueError:
        return _output_of_plain_text(text, result.exit_code or 0), False
    if not isinstance(value, dict):
        return {}, True
    return value, True


def _output_of_plain_text(text: str, exit_code: int) -> Output:
    # Case: exit-codes/one-warns-but-three-blocks
    if exit_code > 1:
        return {"decision": "deny", "reason": text}
    if exit_code == 1:
        return {"decision": "allow", "systemMessage": f"Warning: {text}"}
    # Case: context/plain-stdout-is-not-context
    return {"decision": "allow", "systemMessage": text}


def _denies(output: Output) -> bool:
    return output.get("decision") in ("deny", "block")


# Merging outputs


def _merge_outputs(event: GeminiEvent, outputs: list[Output]) -> Output:
    specifics = [object_at(output, SPECIFIC) for output in outputs]
    specific = _overlay(specifics)
    if event.last_output_wins:  # Case: model/later-allow-overwrites-a-deny
        return _overlay(outputs) | {SPECIFIC: specific}

    specific["clearContext"] = any(each.get("clearContext") is True for each in specifics)
    specific["additionalContext"] = "\n".join(_values(specifics, "additionalContext", str))
    specific["toolConfig"] = _merge_tool_configs(_values(specifics, "toolConfig", dict))

    # Case: several/deny-wins-and-reasons-are-joined
    decision = None
    if any(_denies(output) for output in outputs):
        decision = "deny"
    elif any(output.get("decision") == "ask" for output in outputs):
        decision = "ask"
    halting = [output for output in outputs if output.get("continue") is False]
    return {
        "decision": decision,
        "continue": not halting,
        "stopReason": _joined(halting, "stopReason"),
        "reason": _joined(outputs, "reason"),
        "systemMessage": _joined(outputs, "systemMessage"),
        SPECIFIC: specific,
    }


def _merge_tool_configs(configs: list[Output]) -> Output | None:
    if not configs:
        return None
    modes = [config.get("mode") for config in configs]
    if "NONE" in modes:
        return {"mode": "NONE", "allowedFunctionNames": []}
    names = {str(name) for config in configs for name in list_at(config, "allowedFunctionNames")}
    return {"mode": "ANY" if "ANY" in modes else "AUTO", "allowedFunctionNames": sorted(names)}


def _overlay(outputs: list[Output]) -> Output:
    return {key: value for output in outputs for key, value in output.items()}


def _values(outputs: list[Output], key: str, kind: type) -> list[Any]:
    return [output[key] for output in outputs if isinstance(output.get(key), kind)]


def _joined(outputs: list[Output], key: str) -> str:
    return "\n".join(str(output[key]) for output in outputs if output.get(key))


# Reading an output


def _read(event: GeminiEvent, output: Output) -> Answer:
    """What one output does at this event."""
    answer = Answer()
    if output.get("systemMessage"):
        answer.notices.append(str(output["systemMessage"]))
    reason = str(output.get("stopReason") or output.get("reason") or "No reason provided")
    specific: Output = {
        key: value
        for key, value in object_at(output, SPECIFIC).items()
        if type(value) is event.reads.get(key)
    }

    if output.get("continue") is False and event.can_halt:
        answer.halt = reason
        # To block a stop would keep the turn going. Case: stop/continue-false-beats-deny
        if event.prevents and event.moment != "stop":
            answer.decision = "block"
            answer.reason = reason
        return answer

    if _denies(output):
        if event.prevents:
            answer.decision = "block"
            answer.reason = reason
            if event.needs_deny and specific.get(event.needs_deny):
                answer.take({event.needs_deny: specific[event.needs_deny]})
            return answer
        if event.moment == "after_tool":  # Case: after-tool/deny-drops-the-context
            answer.output = f"Tool result blocked: {reason}"
            return answer
        if event.moment == "after_model":  # Case: model/after-model-deny-does-not-stop-a-tool-call
            return answer

    if context := specific.pop("additionalContext", ""):
        answer.context.append(context)
    answer.rewrite = specific.pop("tool_input", None)
    answer.take({key: value for key, value in specific.items() if key != event.needs_deny})
    if output.get("decision") == "ask" and "ask" in event.says:
        answer.decision = "ask"
        answer.reason = str(output.get("systemMessage") or output.get("reason") or "")
    return answer


def _ignored_parts(event: GeminiEvent, output: Output, answer: Answer) -> Iterator[str]:
    """A sentence for each part of a JSON output that has no effect."""
    decision = output.get("decision")
    if _denies(output) and "block" not in event.says:
        yield f"Nothing can be blocked on {event.name}."
    elif _denies(output) and answer.halt is not None and not answer.decision:
        yield '"continue": false beats its deny.'
    elif decision not in (None, "allow", "approve", "deny", "block", answer.decision):
        yield f"{event.name} does not know the decision {json.dumps(decision)[:80]}."
    if output.get("continue") is False and not event.can_halt:
        yield f'"continue": false does nothing on {event.name}.'
    if answer.decision == "block" or answer.halt is not None:
        return

    # Case: before-tool/claude-shaped-deny-is-ignored
    used = {*answer.extra, "hookEventName"}
    if answer.context:
        used.add("additionalContext")
    if answer.rewrite is not None:
        used.add("tool_input")
    specific = object_at(output, SPECIFIC)
    unused = [key for key, value in specific.items() if value and key not in used]
    if unused:
        why = f"{event.name} ignores {' and '.join(unused[:_MOST_KEYS_LISTED])} in {SPECIFIC}"
        if any(key in event.reads for key in unused):
            why += ", as given here"
        yield f"{why}."

    unknown = [json.dumps(key) for key in output if key not in _TOP_LEVEL_KEYS]
    if unknown:
        listed = ", ".join(unknown[:_MOST_KEYS_LISTED])
        yield f"Gemini CLI ignores {listed} at the top of an output."
