"""What a callback or a script did to an event, as an answer; and the fates of one event's callbacks."""

import json
from typing import Any

from workbench.engine.answers import Answer
from workbench.engine.jobs import Result
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.engine.tables import EventSpec
from workbench.formats.json_text import json_object
from workbench.runtimes.common.decoding import failure_of
from workbench.runtimes.strands import bridge

_REFUSALS = ("cancel", "cancel_tool", "cancel_node", "resume")
_OTHER_EFFECTS = {
    "messages": "a new prompt",
    "selected_tool": "another tool",
    "retry": "the order to try again",
}


def of_script(hook: Hook, result: Result) -> Answer:
    said = bridge.understand(
        hook.event, (result.exit_code, result.stdout, result.stderr or result.detail)
    )
    answer = Answer(
        context=[said.context] if said.context else [],
        failure=failure_of(result) if said.broke else "",
    )
    if said.decision == "block" and hook.event == bridge.AFTER:
        answer.context.insert(0, said.reason)
    elif said.decision:
        answer.decision, answer.reason = "ask" if said.decision == "ask" else "block", said.reason
    if said.decision != "block":
        answer.rewrite = said.input
    if not (answer.decision or answer.effects or said.broke) and json_object(result.stdout):
        answer.discarded.append(f"Its JSON says nothing that counts on {hook.event}.")
    return answer


def of_callback(event: EventSpec, run: dict[str, Any]) -> Answer:
    wrote = run["wrote"]
    answer = Answer(
        reported={words: wrote[key] for key, words in _OTHER_EFFECTS.items() if wrote.get(key)}
    )
    for key in wrote.keys() & _REFUSALS:
        answer.decision = "block" if wrote[key] else "allow"
        answer.reason = _words(wrote[key])
    if isinstance(use := wrote.get("tool_use"), dict) and isinstance(use.get("input"), dict):
        answer.rewrite = use["input"]
    answer.output = wrote.get("result")
    answer.halt = _words(wrote["end_turn"]) if wrote.get("end_turn") else None
    if "interrupt" in run:
        answer.decision, answer.reason = "ask", run["interrupt"]
    if "error" in run:
        answer.failure = f"It raised {run['error']}."
        answer.decision = "block" if event.name.startswith("Before") else None
    if run.get("returned") and not wrote:
        answer.discarded.append(
            f"It returned {run['returned']}, but only what is written to the event counts."
        )
    return answer


def merge(runs: list[HookRun]) -> Answer:
    """An exception stands first, then an interrupt; else the last write counts."""
    merged = Answer()
    for run in runs:
        merged.gather(run.answer)
    votes = [run for run in runs if run.answer.decision]
    raised = [run for run in votes if run.answer.failure and run.hook.type == "provider"]
    for run in (raised or [run for run in votes if run.answer.decision == "ask"] or votes[-1:])[:1]:
        merged.adopt(run.answer, run.hook)
    return merged


def _words(value: object) -> str:
    return (
        value
        if isinstance(value, str)
        else ""
        if isinstance(value, bool | None)
        else json.dumps(value)
    )
