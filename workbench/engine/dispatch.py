"""The one pipeline for an event's hooks: select, run, decode, merge."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from threading import Thread
from typing import TYPE_CHECKING

from workbench.engine.answers import Answer
from workbench.engine.fates import settle
from workbench.engine.jobs import Question, Result
from workbench.engine.state import Background, Deadline, Occasion
from workbench.engine.trace import HookRun, Stage, unavailable
from workbench.errors import CancelledError

if TYPE_CHECKING:
    from workbench.engine.session import Session

_UNRECORDED = {
    "source": "{} is modelled on the runtime's source code, and was never recorded.",
    "documented": "{} is modelled on the vendor's manual, and was never recorded.",
    "unknown": "Little is known of {}.",
}


def dispatch(session: "Session", occasion: Occasion) -> Stage:
    """Fire one event's hooks, and add the stage to the current trace."""
    event = occasion.event
    stage = session.stage(Stage("event", event.name, event=event))
    stage.runs, selected = _select(session, occasion)
    if not selected:
        stage.summary = "No hook was selected." if stage.runs else "No hooks."
        return stage
    if event.evidence != "recorded":
        session.caveat(event.evidence, _UNRECORDED[event.evidence].format(event.name))
    for run in selected:
        if run.hook.background:
            _start_in_background(session, occasion, run)
    finished = _run_all(session, occasion, [run for run in selected if not run.hook.background])
    if session.world.cancel and session.world.cancel.is_set():
        raise CancelledError("Cancelled.")
    stage.answer = session.runtime.merge(event, finished)
    stage.verdict = stage.answer.decision
    stage.summary = f"{len(selected)} of {len(stage.runs)} selected."
    for run in finished:
        _account(session, run, stage.answer)
    return stage


def collect_background(session: "Session", patience: float) -> None:
    """Take in the background hooks that finish within `patience` seconds of their start."""
    for job in list(session.background):
        while job.thread.is_alive() and time.monotonic() < job.started + patience:
            job.thread.join(0.05)
        if not job.thread.is_alive():
            session.background.remove(job)
            current = session.trace
            session.resume(job.trace)
            _account(session, job.run, job.run.answer)
            session.deliver_late(job.run)
            session.resume(current)


def side_by_side(session: "Session", tasks: Sequence[Callable[[], object]]) -> None:
    """Run tasks in threads, the last in this one. An error in any ends the session's hooks, and is raised."""
    errors: list[BaseException] = []

    def guarded(task: Callable[[], object]) -> None:
        try:
            task()
        except BaseException as error:
            errors.append(error)
            session.over.set()

    threads = [Thread(target=guarded, args=(task,), daemon=True) for task in tasks[:-1]]
    for thread in threads:
        thread.start()
    for task in tasks[-1:]:
        guarded(task)
    for thread in threads:
        guarded(thread.join)
    if errors:
        raise errors[0]


def _select(session: "Session", occasion: Occasion) -> tuple[list[HookRun], list[HookRun]]:
    """A run for each of the event's hooks, and those of them that are to start."""
    runs: list[HookRun] = []
    selected: dict[object, HookRun] = {}
    for hook in session.settings.hooks:
        spelt = session.runtime.events.get(hook.event)
        if occasion.event.name not in (hook.event, spelt and spelt.same_as):
            continue
        if idle := unavailable(hook):
            runs.append(idle)
            continue
        match = session.selects(hook, occasion)
        runs.append(HookRun(hook, "not selected", match.why))
        if match.selected:
            identity = session.runtime.identity(hook)
            twin = selected.get(identity)
            kept, other = (twin, runs[-1]) if twin and session.runtime.first_stands else (runs[-1], twin)
            if other:
                other.fate, other.reason = (
                    "duplicate",
                    f"It equals {kept.name} ({kept.hook.where}), which runs for both.",
                )
            selected[identity] = kept
    return runs, list(selected.values())


def _run_all(session: "Session", occasion: Occasion, runs: list[HookRun]) -> list[HookRun]:
    """Run hooks as the runtime does, and return them in order of finishing."""
    finished: list[HookRun] = []

    def finish(run: HookRun) -> None:
        if run.result is None:
            _execute(session, occasion, run)
        finished.append(run)

    if session.runtime.in_turn([run.hook for run in runs]):
        for index, run in enumerate(runs):
            _prepare(session, occasion, run)
            finish(run)
            if session.runtime.ends_chain(occasion.event, run.answer):
                for later in runs[index + 1 :]:
                    later.reason = f"{run.name} ended the chain before its turn."
                break
            occasion = session.pass_on(occasion, run.answer)
        return finished
    for run in runs:
        _prepare(session, occasion, run)
    # Questions go to the judge in the order listed, so that scripted replies meet the same hooks every time.
    questions = [run for run in runs if isinstance(run.job, Question)]
    tasks: list[Callable[[], object]] = [partial(finish, run) for run in runs if run not in questions]
    if questions:
        tasks.append(lambda: [*map(finish, questions)])
    side_by_side(session, tasks)
    return finished


def _prepare(session: "Session", occasion: Occasion, run: HookRun) -> None:
    job = session.job(run.hook, occasion)
    if isinstance(job, Result):
        _decode(session, run, job)
    else:
        run.job = job


def _execute(session: "Session", occasion: Occasion, run: HookRun) -> None:
    if run.job is None:
        return
    world = session.world
    if world.on_hook:
        world.on_hook(run.hook)
    stop = Deadline(session.over, world.cancel, seconds=occasion.patience)
    if isinstance(run.job, Question):
        _decode(session, run, world.judge(run.job, stop))
    else:
        _decode(session, run, world.host.run(run.job, run.hook.source.added, stop))


def _decode(session: "Session", run: HookRun, result: Result) -> None:
    run.result = result
    if result.status not in ("withheld", "abandoned"):
        run.answer = session.runtime.decode(run.hook, result)


def _start_in_background(session: "Session", occasion: Occasion, run: HookRun) -> None:
    def execute() -> None:
        try:
            _execute(session, occasion._replace(patience=None), run)
        except Exception as error:
            run.result = Result("withheld", None, detail=str(error))

    _prepare(session, occasion, run)
    thread = Thread(target=execute, daemon=True)
    session.background.append(Background(run, thread, session.trace, time.monotonic()))
    thread.start()


def _account(session: "Session", run: HookRun, merged: Answer) -> None:
    """Write a finished hook's fate, caveats and log lines into the trace."""
    settle(run, merged)
    for caveat in run.answer.caveats:
        session.caveat(*caveat)
    if run.fate == "held by the sandbox":
        session.caveat("unknown", f"The sandbox held {run.name} back, so its verdict is missing here.")
    if run.result and not run.answer.decision and not run.answer.effects:
        for text in (run.result.stdout, run.result.stderr):
            session.tell("log", text.strip(), run.name)
