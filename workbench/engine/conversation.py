"""The conversation loop: turns, model calls, batches, stops and subagents."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby

from workbench import limits
from workbench.engine.answers import Decider, Ruling
from workbench.engine.calls import open_call, run_call
from workbench.engine.concurrency import side_by_side
from workbench.engine.dispatch import collect_background
from workbench.engine.session import Session
from workbench.engine.state import Agent, Replies, ToolCall, new_agent_id
from workbench.engine.steps import Batch, Call, Event, Prompt, Say, Step

MODEL_CALL_SECONDS = 0.5
"""A real model call takes time, so a background hook this quick is in time for the next one."""

LIMIT = Decider("default", "the workbench's limit on model calls")


def play_step(session: Session, step: Step) -> None:
    """Play one step's own events, with no session around them."""
    if isinstance(step, Event):
        session.play_event(step)
    elif isinstance(step, Prompt):
        _submit(session, step.text, replies=[])
    elif isinstance(step, Say):
        _try_to_stop(session, step)
    else:
        _call_tools(session, step)


def play_conversation(session: Session, steps: Sequence[Step]) -> None:
    """Play a whole session, from its start to its end."""
    for prompt_from_hook in session.start():
        play_turn(session, prompt_from_hook, replies=[])
    for prompt, replies in turns(steps):
        play_turn(session, prompt, replies)
    session.end()


def turns(steps: Sequence[Step]) -> list[tuple[str | None, list[Step]]]:
    """Each prompt with the steps that follow it. Steps before the first prompt have None."""
    found: list[tuple[str | None, list[Step]]] = []
    for step in steps:
        if isinstance(step, Prompt):
            found.append((step.text, []))
        elif found:
            found[-1][1].append(step)
        else:
            found.append((None, [step]))
    return found


def play_turn(session: Session, prompt: str | None, replies: list[Step]) -> None:
    """Play one turn, from its prompt, if it has one, to its end."""
    session.agent.start_turn()
    turn = Replies(replies, session.play_event)
    only_events = prompt is None and all(isinstance(step, Event) for step in replies)
    if not only_events:
        if prompt is None or _submit(session, prompt, replies):
            _call_model_until_done(session, turn)
        session.end_turn()
    turn.skip_rest()


def _submit(session: Session, text: str, replies: Sequence[Step]) -> bool:
    session.begin("prompt", "Prompt", text)
    return session.submit(text, replies)


def _call_model_until_done(session: Session, turn: Replies) -> None:
    for _ in range(len(turn.steps) + limits.MODEL_CALLS):
        turn.play_events()
        collect_background(session, MODEL_CALL_SECONDS)
        reply = session.ask_model(turn)
        if reply is None:
            return
        if isinstance(reply, Say):
            if _try_to_stop(session, reply):
                return
        else:
            _call_tools(session, reply)
        if session.agent.halted:
            return
    why = (
        "The turn never ends: "
        f"the workbench gave up after {limits.MODEL_CALLS} unscripted model calls."
    )
    session.begin("event", "Limit").rule(Ruling("allow", LIMIT, why))
    session.halt(why)


def _try_to_stop(session: Session, reply: Say) -> bool:
    """The model answers without a tool. Returns whether the hooks let it stop."""
    agent = session.agent
    agent.last_said = reply.text
    session.begin("stop", "Subagent's reply" if agent.id else "Reply", reply.text)
    must_go_on = session.stop(reply.text)
    if must_go_on:
        agent.stops += 1
        agent.stop_hook_active = True
    return not must_go_on


def _call_tools(session: Session, reply: Call | Batch) -> None:
    """Run the calls of one reply. Neighbours that the runtime lets overlap run side by side."""
    steps = reply.calls if isinstance(reply, Batch) else [reply]
    calls = [open_call(session, step) for step in steps]
    for concurrent, group in groupby(calls, lambda call: len(calls) > 1 and session.overlaps(call)):
        if concurrent:
            tasks = [partial(run_call, session, call, _run_subagent) for call in group]
            side_by_side(session.host.start, tasks, session.over)
        else:
            for call in group:
                run_call(session, call, _run_subagent)
    session.after_batch(calls)


def _run_subagent(session: Session, call: ToolCall) -> None:
    """Run the subagent that a call starts. Its last words are the call's output."""
    tool = session.runtime.tools[call.name]
    type_key = tool.keys.get("type", "")
    agent_type = call.input.get(type_key) or tool.example.get(type_key) or ""
    prompt = call.input.get(tool.keys.get("prompt", ""), "")

    parent = session.agent
    session.agent = Agent(call.trace.children, str(agent_type), new_agent_id())
    session.tell("model", str(prompt), "subagent's prompt")
    session.start_subagent(call)
    turn = Replies(call.step.steps, session.play_event)
    if not session.agent.halted:
        _call_model_until_done(session, turn)
    turn.skip_rest()
    session.end_subagent(call)

    call.output = call.step.output or session.agent.last_said
    session.agent = parent
    session.resume(call.trace)
