"""The engine's entrance: open a session, play steps in it, and return what happened."""

from collections.abc import Sequence

from workbench.engine import conversation
from workbench.engine.dispatch import collect_background
from workbench.engine.fates import assign_fates
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.session import Session
from workbench.engine.state import World
from workbench.engine.steps import Batch, Call, Event, Step, calls_in
from workbench.engine.trace import Timeline, Trace
from workbench.engine.unknowns import Unknown, left_open, settle
from workbench.errors import WorkbenchError

BACKGROUND_SECONDS = 3.0
"""How long a single step waits for background hooks, since no session goes on around it."""


def play(loaded: LoadedPolicy, world: World, steps: Sequence[Step], *, alone: bool) -> Timeline:
    """Play a whole conversation or, if `alone`, one step with no session events around it."""
    session = new_session(loaded, world, steps, alone=alone)
    steps = session.steps
    try:
        if not loaded.runtime.imitated:
            session.drive_real_runtime()
        elif alone:
            conversation.play_step(session, steps[0])
        else:
            conversation.play_conversation(session, steps)
        if alone:
            collect_background(session, BACKGROUND_SECONDS)
            session.model_reads()
        else:
            collect_background(session, conversation.MODEL_CALL_SECONDS)
    finally:
        close_session(session)

    timeline = _timeline(session)
    causes = list(loaded.settings.unknowns)
    for trace in timeline.walk():
        conclude(trace, causes)
    return timeline


def new_session(
    loaded: LoadedPolicy, world: World, steps: Sequence[Step], *, alone: bool
) -> Session:
    runtime = loaded.runtime
    if loaded.settings.refusal:
        raise WorkbenchError(f"{runtime.title} would refuse to start. {loaded.settings.refusal}")
    return runtime.session(loaded, world, [native_step(loaded, step) for step in steps], alone)


def conclude(trace: Trace, causes: list[Unknown]) -> None:
    """Give a finished trace its fates and its verdict. What it leaves unknown joins `causes`."""
    for stage in trace.stages:
        assign_fates(stage)
    settle(trace, causes)
    causes += [cause for cause in left_open(trace) if cause not in causes]


def native_step(loaded: LoadedPolicy, step: Step) -> Step:
    """A step in the runtime's own terms."""
    if isinstance(step, Call):
        return _native_call(loaded, step)
    if isinstance(step, Batch):
        return Batch(tuple(_native_call(loaded, call) for call in step.calls))
    if isinstance(step, Event):
        loaded.runtime.event(step.name)  # raises for an unknown one, before any hook has run
    return step


def _native_call(loaded: LoadedPolicy, call: Call) -> Call:
    """Always a new object: a call that is listed twice gets two traces, kept by its identity."""
    if call.neutral:
        call = loaded.runtime.native(call, loaded.setup.project / (call.cwd or ""))
    if call.steps:
        return call.replace(steps=tuple(native_step(loaded, step) for step in call.steps))
    return call.replace()


def close_session(session: Session) -> None:
    session.over.set()
    for job in session.background:
        job.task.join()
        job.run.outlasted = True
    for connection in session.connections.values():
        connection.close()
    session.close()


def _timeline(session: Session) -> Timeline:
    calls = [
        session.calls.get(id(call)) or _skipped(session, call) for call in calls_in(session.steps)
    ]
    return Timeline(
        about=session.about,
        configured=session.settings.hooks,
        traces=session.traces,
        calls=calls,
        model_calls=session.model_calls,
        project=session.setup.project,
    )


def _skipped(session: Session, call: Call) -> Trace:
    return Trace(
        about=session.about,
        kind="call",
        title=call.tool,
        subject=str(call).removeprefix(call.tool).strip(),
        configured=session.settings.hooks,
        why="The turn ended before the model made this call.",
        outcome="skipped",
        input=call.input,
        project=session.setup.project,
    )
