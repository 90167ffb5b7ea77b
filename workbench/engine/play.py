"""The engine's two entrances: fire one step, or run a conversation."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from workbench.engine.conversation import MODEL_CALL_SECONDS
from workbench.engine.dispatch import collect_background
from workbench.engine.runtime import Runtime
from workbench.engine.session import Session
from workbench.engine.settings import Settings, Setup
from workbench.engine.state import World
from workbench.engine.steps import Batch, Call, Event, Step, calls_in
from workbench.engine.trace import Timeline, Trace
from workbench.errors import WorkbenchError

BACKGROUND_SECONDS = 3.0
"""How long a lone step waits for background hooks, since no session goes on around it."""


def fire(runtime: Runtime, settings: Settings, setup: Setup, world: World, step: Step) -> Trace | Timeline:
    """One step alone. A step that gives several traces, such as a batch, comes back as a timeline."""
    native = _native(runtime, setup, step)
    with _session(runtime, settings, setup, world, alone=True) as session:
        session.fire_alone(native)
        collect_background(session, BACKGROUND_SECONDS)
        session.model_reads()
    return session.traces[0] if len(session.traces) == 1 else _timeline(session, [native])


def run(runtime: Runtime, settings: Settings, setup: Setup, world: World, steps: Sequence[Step]) -> Timeline:
    """A whole conversation."""
    native = [_native(runtime, setup, step) for step in steps]
    with _session(runtime, settings, setup, world, alone=False) as session:
        session.converse(native)
        collect_background(session, MODEL_CALL_SECONDS)
    return _timeline(session, native)


@contextmanager
def _session(runtime: Runtime, settings: Settings, setup: Setup, world: World, alone: bool) -> Iterator[Session]:
    if settings.refusal:
        raise WorkbenchError(f"{runtime.title} would refuse to start. {settings.refusal}")
    session = runtime.session(runtime, settings, setup, world, alone)
    try:
        yield session
    finally:
        session.over.set()
        for job in session.background:
            job.thread.join()
            job.run.fate, job.run.reason = "abandoned", "It ran in the background, and outlasted the session."
        session.close()


def _native(runtime: Runtime, setup: Setup, step: Step) -> Step:
    """A step in the runtime's own terms. Every call becomes an object of its own, to hang its trace on."""
    if isinstance(step, Event):
        runtime.event(step.name)
    if isinstance(step, Batch):
        return Batch(tuple(_native_call(runtime, setup, call) for call in step.calls))
    return _native_call(runtime, setup, step) if isinstance(step, Call) else step


def _native_call(runtime: Runtime, setup: Setup, call: Call) -> Call:
    own = runtime.native(call, setup.project) if call.neutral else call
    return own.replace(steps=tuple(_native(runtime, setup, step) for step in call.steps))


def _timeline(session: Session, steps: Sequence[Step]) -> Timeline:
    about, hooks, project = session.runtime.about, session.settings.hooks, session.setup.project

    def skipped(call: Call) -> Trace:
        subject = str(call).removeprefix(call.tool).strip()
        why = "The turn ended before the model made this call."
        return Trace(
            about, "call", call.tool, subject, hooks, why=why, outcome="skipped", input=call.input, project=project
        )

    calls = [session.calls.get(id(call)) or skipped(call) for call in calls_in(steps)]
    return Timeline(about, hooks, session.traces, calls, session.model_calls, project=project)
