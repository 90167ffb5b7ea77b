"""What a script or a callback did to an event, as an answer, and how such answers are merged."""

import json

from workbench.engine.answers import Answer
from workbench.engine.jobs import Result
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.formats.json_text import json_object
from workbench.runtimes.common.decoding import failure_of
from workbench.runtimes.strands import bridge
from workbench.runtimes.strands.tables import Json, StrandsEvent

_BLOCKING_FIELDS = ("cancel", "cancel_tool", "cancel_node", "resume")
_REPORTED_FIELDS = {
    "messages": "a new prompt",
    "selected_tool": "another tool",
    "retry": "the order to try again",
}


def decode(hook: Hook, result: Result) -> Answer:
    """A script's answer. The bridge reads it, as it will in the user's application."""
    outcome = (result.exit_code, result.stdout, result.stderr or result.detail)
    said = bridge.understand(hook.event, outcome)
    answer = Answer()
    if said.broke:
        answer.failure = failure_of(result)

    if said.decision == "block" and hook.event == bridge.AFTER:
        answer.context.append(said.reason)  # the tool has run, so the reason only joins its result
    elif said.decision:
        answer.decision = "ask" if said.decision == "ask" else "block"
        answer.reason = said.reason
    if said.context:
        answer.context.append(said.context)
    if said.decision != "block":
        answer.rewrite = said.input

    has_effect = answer.decision or answer.effects or said.broke
    if not has_effect and json_object(result.stdout):
        answer.discarded.append(f"Its JSON says nothing that counts on {hook.event}.")
    return answer


def decode_callback(event: StrandsEvent, run: Json) -> Answer:
    """A callback's answer, from its run in the log."""
    wrote = run["wrote"]
    answer = Answer(output=wrote.get("result"))
    for field, effect in _REPORTED_FIELDS.items():
        if wrote.get(field):
            answer.reported[effect] = wrote[field]
    for field in _BLOCKING_FIELDS:
        if field in wrote:
            # Writing a false value lifts an earlier callback's block.
            # Case: cancel/later-callback-can-lift-it
            answer.decision = "block" if wrote[field] else "allow"
            answer.reason = _reason_text(wrote[field])
    tool_use = wrote.get("tool_use")
    if isinstance(tool_use, dict) and isinstance(tool_use.get("input"), dict):
        answer.rewrite = tool_use["input"]
    if wrote.get("end_turn"):
        answer.halt = _reason_text(wrote["end_turn"])

    if "interrupt" in run:
        answer.decision = "ask"
        answer.reason = run["interrupt"]
    if "error" in run:
        # Strands fails closed: the exception leaves the agent before the action.
        # Case: errors/exception-before-one-call-of-a-batch
        answer.failure = f"It raised {run['error']}."
        answer.decision = "block" if event.before else None
    if run.get("returned") and not wrote:
        # Case: cancel/return-value-is-ignored
        answer.discarded.append(
            f"It returned {run['returned']}, but only what is written to the event counts."
        )
    return answer


def merge(runs: list[HookRun]) -> Answer:
    """Merge the answers of one event's callbacks, given in the order in which they ran."""
    merged = Answer()
    for run in runs:
        merged.gather(run.answer)
    if deciding := _deciding_run(runs):
        merged.adopt(deciding.answer, deciding.hook)
    return merged


def _deciding_run(runs: list[HookRun]) -> HookRun | None:
    """An exception wins, then an interrupt, then the last write."""
    decided = [run for run in runs if run.answer.decision]
    if not decided:
        return None
    for run in decided:
        if run.answer.failure and run.hook.type == "provider":
            return run
    # Case: interrupts/user-is-asked-even-if-already-cancelled
    for run in decided:
        if run.answer.decision == "ask":
            return run
    return decided[-1]


def _reason_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool | None):
        return ""  # for True, the SDK has a text of its own
    return json.dumps(value)
