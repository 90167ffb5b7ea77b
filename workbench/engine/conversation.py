"""The conversation loop: turns, model calls, batches, stops and subagents."""

from collections import deque
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from workbench import limits
from workbench.engine.answers import Decider, Ruling
from workbench.engine.calls import carry_out, open_call
from workbench.engine.dispatch import collect_background, side_by_side
from workbench.engine.state import Agent, ToolCall, new_id
from workbench.engine.steps import Batch, Call, Event, Prompt, Say, Step

if TYPE_CHECKING:
    from workbench.engine.session import Session

MODEL_CALL_SECONDS = 0.5
"""A real model call takes time, so a background hook this quick is always in time for the next one."""

LIMIT = Decider("default", "the workbench's limit on model calls")


class Script:
    """The steps of one turn. The model takes the replies; events among them fire as they are reached."""

    def __init__(self, session: "Session", steps: Iterable[Step]) -> None:
        self.session, self.steps = session, deque(steps)

    def fire_events(self) -> None:
        while self.steps and isinstance(step := self.steps[0], Event):
            self.steps.popleft()
            self.session.fire_event(step)

    def next_reply(self) -> Call | Batch | Say:
        reply = self.steps.popleft() if self.steps else None
        return reply if isinstance(reply, Call | Batch | Say) else Say("done")

    def skip_rest(self) -> None:
        self.steps = deque(step for step in self.steps if isinstance(step, Event))
        self.fire_events()


def turns(steps: Sequence[Step]) -> list[tuple[str | None, list[Step]]]:
    """Each prompt with the steps that follow it. Steps before the first prompt have None."""
    found: list[tuple[str | None, list[Step]]] = [(None, [])]
    for step in steps:
        if isinstance(step, Prompt):
            found.append((step.text, []))
        else:
            found[-1][1].append(step)
    return found if found[0][1] else found[1:]


def converse(session: "Session", steps: Sequence[Step]) -> None:
    """A whole session."""
    for first in session.start():
        turn(session, first, [])
    for text, replies in turns(steps):
        turn(session, text, replies)
    session.end()


def fire_alone(session: "Session", step: Step) -> None:
    """One step's own events, with no session around them."""
    if isinstance(step, Event):
        session.fire_event(step)
    elif isinstance(step, Prompt):
        _submit(session, step.text, [])
    else:
        _act(session, step)


def turn(session: "Session", text: str | None, replies: list[Step]) -> None:
    """One turn, from its prompt, if it has one, to its end."""
    agent, script = session.agent, Script(session, replies)
    agent.stops, agent.stop_hook_active, agent.halted = 0, False, False
    only_events = text is None and all(isinstance(step, Event) for step in replies)
    if not only_events:
        if text is None or _submit(session, text, replies):
            _work(session, script)
        session.end_turn()
    script.skip_rest()


def _submit(session: "Session", text: str, replies: Sequence[Step]) -> bool:
    session.begin("prompt", "Prompt", text)
    return session.submit(text, replies)


def _work(session: "Session", script: Script) -> None:
    """Call the model until the current agent's turn ends."""
    for _ in range(len(script.steps) + limits.MODEL_CALLS):
        script.fire_events()
        collect_background(session, MODEL_CALL_SECONDS)
        reply = session.ask_model(script)
        if reply is None or not _act(session, reply):
            return
    why = f"The turn never ends: the workbench gave up after {limits.MODEL_CALLS} unscripted model calls."
    session.begin("event", "Limit").rule(Ruling("allow", LIMIT, why))
    session.halt(why)


def _act(session: "Session", reply: Call | Batch | Say) -> bool:
    """Carry out one reply of the model. Returns whether the turn goes on."""
    agent = session.agent
    if isinstance(reply, Say):
        agent.last_said = reply.text
        session.begin("stop", "Subagent's reply" if agent.id else "Reply", reply.text)
        goes_on = session.stop(reply.text)
        if goes_on:
            agent.stops, agent.stop_hook_active = agent.stops + 1, True
        return goes_on and not agent.halted
    calls = [open_call(session, step) for step in (reply.calls if isinstance(reply, Batch) else [reply])]
    for together, group in groupby(calls, lambda call: len(calls) > 1 and session.overlaps(call)):
        tasks = [partial(carry_out, session, call, _delegate) for call in group]
        for some in [tasks] if together else [[task] for task in tasks]:
            side_by_side(session, some)
    session.after_batch(calls)
    return not agent.halted


def _delegate(session: "Session", call: ToolCall) -> None:
    """Run the subagent that a call starts; its last words are the call's output."""
    keys, parent = session.runtime.tools[call.name].keys, session.agent
    kind = call.input.get(keys.get("type", "")) or session.runtime.tools[call.name].example.get(keys.get("type", ""))
    session.agent = Agent(call.trace.children, str(kind or ""), "a" + new_id().replace("-", "")[:16])
    session.tell("model", str(call.input.get(keys.get("prompt", ""), "")), "subagent's prompt")
    session.start_subagent(call)
    script = Script(session, call.step.steps)
    if not session.agent.halted:
        _work(session, script)
    script.skip_rest()
    session.end_subagent(call)
    call.output = call.step.output or session.agent.last_said
    session.agent = parent
    session.resume(call.trace)
