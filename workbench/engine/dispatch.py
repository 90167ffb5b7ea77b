"""One event's hooks: select them, run them, decode each result, and merge the answers."""

import time
from functools import partial
from typing import TYPE_CHECKING

from workbench.engine.concurrency import side_by_side
from workbench.engine.jobs import NO_ANSWER, McpCall, Question, Result
from workbench.engine.stages import HookRun, Stage
from workbench.engine.state import Background, Deadline, EventFiring
from workbench.errors import CancelledError

if TYPE_CHECKING:  # a session calls `dispatch`, which calls back for the runtime's part
    from workbench.engine.session import Session

LEFT_OUT = "A managed hook blocked first, so it did not start."

_UNRECORDED = {
    "source": "{} is modelled on the runtime's source code, and was never recorded.",
    "documented": "{} is modelled on the vendor's manual, and was never recorded.",
    "unknown": "Little is known of {}.",
}


def dispatch(session: "Session", firing: EventFiring) -> Stage:
    """Run one event's hooks, and add the stage to the current trace."""
    event = firing.event
    stage = session.stage(Stage("event", event.name, event=event))
    stage.runs, selected = _select(session, firing)
    if not selected:
        stage.summary = "No hook was selected." if stage.runs else "No hooks."
        return stage
    if event.evidence != "recorded":
        text = _UNRECORDED[event.evidence].format(event.name)
        session.caveat(event.evidence, text, general=True)

    first = [run for run in selected if session.runs_first(run.hook)]
    others = [run for run in selected if run not in first]
    finished = _run_round(session, firing, first) if first else []
    if any(run.answer.objects or run.answer.decision == "block" for run in finished):
        for run in others:
            run.selection = LEFT_OUT
        selected = first
    else:
        for run in finished:  # Case: policy/other-hooks-see-its-changes
            firing = _pass_on(session, firing, run)
        finished += _run_round(session, firing, others)
    if session.world.cancel and session.world.cancel.is_set():
        raise CancelledError("Cancelled.")

    stage.answer = session.runtime.merge(event, finished)
    stage.verdict = stage.answer.decision
    stage.summary = f"{len(selected)} of {len(stage.runs)} selected."
    for run in finished:
        _log(session, run)
    return stage


def _select(session: "Session", firing: EventFiring) -> tuple[list[HookRun], list[HookRun]]:
    """Return a run for each of the event's hooks, and those of them that are to start."""
    runtime = session.runtime
    runs: list[HookRun] = []
    selected: dict[object, HookRun] = {}
    for hook in session.settings.hooks:
        listed_under = runtime.events.get(hook.event)
        if firing.event.name not in (hook.event, listed_under and listed_under.same_as):
            continue
        if firing.only and not firing.only(hook):
            continue
        run = HookRun(hook)
        runs.append(run)
        if not hook.active:
            continue
        match = session.selects(hook, firing)
        run.selection = match.why
        run.selected_in_doubt = match.in_doubt
        if not match.selected:
            continue

        identity = runtime.identity(hook)
        earlier = selected.get(identity)
        if earlier and runtime.first_duplicate_wins:
            run.duplicate_of = earlier.hook
            continue
        if earlier:
            earlier.duplicate_of = hook
        selected[identity] = run
    return runs, list(selected.values())


def _run_round(session: "Session", firing: EventFiring, runs: list[HookRun]) -> list[HookRun]:
    """Start hooks, and wait for all but those in the background. Returns those that finished."""
    for run in runs:
        if run.hook.background:
            _start_in_background(session, firing, run)
    awaited = [run for run in runs if not run.hook.background]
    if session.runtime.sequential([run.hook for run in awaited]):
        return _run_in_sequence(session, firing, awaited)
    return _run_in_parallel(session, firing, awaited)


def _run_in_sequence(session: "Session", firing: EventFiring, runs: list[HookRun]) -> list[HookRun]:
    """Run hooks one at a time, until one ends the chain. Returns those that ran."""
    for count, run in enumerate(runs, start=1):
        _prepare(session, firing, run)
        _execute(session, firing, run)
        if session.runtime.ends_chain(firing.event, run):
            for later in runs[count:]:
                later.selection = f"{run.name} ended the chain before its turn."
            return runs[:count]
        firing = _pass_on(session, firing, run)
    return runs


def _pass_on(session: "Session", firing: EventFiring, run: HookRun) -> EventFiring:
    """What the hooks after this run get. The run records whether its rewrite is in that."""
    firing = session.next_in_chain(firing, run)
    if (rewrite := run.answer.rewrite) is not None:
        # Each runtime has its own name for the input's field, and may leave other keys in it.
        objects = [value for value in firing.fields.values() if isinstance(value, dict)]
        run.passed_on = any(rewrite.items() <= each.items() for each in objects)
    return firing


def _run_in_parallel(session: "Session", firing: EventFiring, runs: list[HookRun]) -> list[HookRun]:
    """Run hooks all at once. Returns them in order of finishing."""
    finished: list[HookRun] = []

    def execute(*some: HookRun) -> None:
        for run in some:
            _execute(session, firing, run)
            finished.append(run)

    for run in runs:
        _prepare(session, firing, run)
    # Questions share one thread, so that scripted replies meet the same hooks each time.
    questions = [run for run in runs if isinstance(run.job, Question)]
    tasks = [partial(execute, run) for run in runs if run not in questions]
    if questions:
        tasks.append(partial(execute, *questions))
    side_by_side(session.host.start, tasks, session.over)
    return finished


def _prepare(session: "Session", firing: EventFiring, run: HookRun) -> None:
    job = session.job(run.hook, firing)
    if isinstance(job, Result):  # the hook cannot start
        _decode(session, run, job)
    else:
        run.job = job


def _execute(session: "Session", firing: EventFiring, run: HookRun) -> None:
    if run.job is None:
        return
    world = session.world
    if world.on_hook:
        world.on_hook(run.hook)
    stop = Deadline(session.over, world.cancel, seconds=firing.wait_seconds)
    if isinstance(run.job, Question):
        result = world.judge(run.job, stop)
    elif isinstance(run.job, McpCall):
        connected = run.job._replace(connection=session.connection(run.hook))
        result = world.host.run(connected, stop)
    else:
        result = world.host.run(run.job, stop)
    _decode(session, run, result)


def _decode(session: "Session", run: HookRun, result: Result) -> None:
    run.result = result
    if result.status not in NO_ANSWER:
        run.answer = session.runtime.decode(run.hook, result)


def _log(session: "Session", run: HookRun) -> None:
    """Write a finished hook's caveats into the trace, and log output that had no effect."""
    for caveat in run.answer.caveats:
        session.caveat(caveat.evidence, caveat.text)
    if run.result is None:
        return
    if run.result.status == "withheld":
        text = f"The sandbox held {run.name} back, so its verdict is missing here."
        session.caveat("unknown", text)
    if not run.answer.decision and not run.answer.effects:
        session.tell("log", run.result.stdout.strip(), run.name)
        session.tell("log", run.result.stderr.strip(), run.name)


def _start_in_background(session: "Session", firing: EventFiring, run: HookRun) -> None:
    def execute() -> None:
        try:
            _execute(session, firing._replace(wait_seconds=None), run)
        except Exception as error:  # nobody waits for this thread, so the trace has to show it
            run.result = Result("withheld", None, detail=str(error))

    _prepare(session, firing, run)
    started = time.monotonic()
    session.background.append(Background(run, session.host.start(execute), session.trace, started))


def collect_background(session: "Session", wait_seconds: float) -> None:
    """Take in the background hooks that finish within `wait_seconds` of their start."""
    for job in list(session.background):
        while job.task.is_alive() and time.monotonic() < job.started + wait_seconds:
            job.task.join(0.05)
        if job.task.is_alive():
            continue
        session.background.remove(job)
        current = session.trace
        session.resume(job.trace)
        _log(session, job.run)
        session.deliver_late(job.run)
        session.resume(current)
