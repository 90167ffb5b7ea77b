"""Firing many calls at one policy: each on its own, on all cores."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from copy import copy
from pathlib import Path
from typing import TypeVar

from workbench.analysis.findings import examine
from workbench.analysis.progress import progress
from workbench.analysis.shots import Shot
from workbench.engine import play
from workbench.engine.jobs import Command, Job, McpCall, Question, Result, Stop
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Settings
from workbench.engine.state import World
from workbench.engine.steps import Call, Step
from workbench.engine.trace import Timeline, Trace
from workbench.errors import WorkbenchError
from workbench.handlers.judge import Judge
from workbench.limits import KEPT_CHARACTERS
from workbench.rig import Rig, rebased

Item = TypeVar("Item")
Done = TypeVar("Done")
Runner = Callable[[Job, Callable[[Job], Result]], Result]
"""Stands between the engine and a job, and is given the function that really carries one out."""

_SPARE = 2  # threads beyond the cores, since each spends some of its time waiting
_AHEAD = 16  # calls waiting for each thread


def _as_it_is(job: Job, carry_out: Callable[[Job], Result]) -> Result:
    return carry_out(job)


class _Surroundings:
    """A host on which the tools write nothing, so that no call changes what the next one meets."""

    def __init__(self, firer: "Firer", runner: Runner) -> None:
        self._host, self._judge, self._runner = firer.rig.host, Judge(firer.rig.judge), runner
        self.project, self.home, self.scratch = firer.project, self._host.home, self._host.scratch
        self._inherited = firer.inherited

    def environment(self, own: bool) -> dict[str, str]:
        return self._inherited[own].copy()

    def run(self, job: Job, own: bool, stop: Stop) -> Result:
        def carry_out(job: Job) -> Result:
            return self._judge.ask(job, stop) if isinstance(job, Question) else self._host.run(job, own, stop)

        return self._runner(job, carry_out)

    def ask(self, question: Question, stop: Stop) -> Result:
        return self.run(question, True, stop)

    def read_file(self, path: Path) -> str | None:
        return self._host.read_file(path)

    def write_file(self, path: Path, text: str) -> bool:
        return False


class Firer:
    """A policy, read once, at which any thread may fire. `project` is where the session is, if elsewhere."""

    def __init__(self, rig: Rig, project: Path | None = None) -> None:
        self.rig, self.reading = rig, rig.reading()
        self.project = project or rig.host.project
        self.inherited = {own: rig.host.environment(own) for own in (False, True)}

    def under(self, settings: Settings) -> "Firer":
        """The same surroundings, with other hooks and rules."""
        other = copy(self)
        other.reading = self.reading._replace(settings=settings)
        return other

    def fire(self, step: Step, cancel: Stop | None = None, runner: Runner = _as_it_is) -> Shot:
        runtime, settings, setup = self.reading
        moved = step if setup.project == self.project else rebased(step, f"{setup.project}/", f"{self.project}/")
        around = _Surroundings(self, runner)
        world = World(around, around.ask, cancel)
        trace = _deciding(play.fire(runtime, settings, setup._replace(project=self.project), world, moved), step)
        examine(trace, self.reading)
        _lighten(trace)
        return Shot(step, trace)


def _lighten(top: Trace) -> None:
    """Thousands of traces may be kept, so drop the hooks' environments, and cut floods of output."""
    for trace in top.walk():
        for run in trace.runs:
            if isinstance(run.job, Command | McpCall):
                run.job = run.job._replace(env={})
            if run.result and len(run.result.stdout) + len(run.result.stderr) > KEPT_CHARACTERS:
                run.result = run.result._replace(stdout=_cut(run.result.stdout), stderr=_cut(run.result.stderr))
        for message in trace.messages:
            message.text = _cut(message.text)


def _cut(text: str) -> str:
    return text if len(text) <= KEPT_CHARACTERS else f"{text[:KEPT_CHARACTERS]}… ({len(text):,} characters in all)"


def _deciding(result: Trace | Timeline, step: Step) -> Trace:
    """A call's own trace; of any other step's, the first with the strongest verdict."""
    if isinstance(result, Trace):
        return result
    if isinstance(step, Call):
        return result.calls[0]
    strongest = [trace for trace in result.walk() if trace.verdict == result.verdict]
    if not strongest:
        return Trace(result.about, "event", "Nothing", configured=result.configured, why="No event fired.")
    return next((trace for trace in strongest if Shot(step, trace).guarded or Shot(step, trace).held), strongest[0])


def in_own_terms(call: Call, runtime: Runtime, project: Path) -> Call | None:
    """A call as the runtime would make it; None if it has no tool for that."""
    try:
        return runtime.native(call, project) if call.neutral else call
    except WorkbenchError:
        return None


def in_parallel(
    work: Callable[[Item, Stop], Done], items: Iterable[Item], jobs: int | None, label: str, total: int | None = None
) -> Iterator[Done]:
    """Do `work(item, cancel)` for each item, `jobs` at a time, and give the results in the items' order."""
    if jobs is not None and (not isinstance(jobs, int) or jobs < 1):
        raise WorkbenchError(f"jobs is the number of calls at a time, 1 or more, not {jobs!r}.")
    with progress(label, len(items) if isinstance(items, Sized) else total) as count:
        for done in _in_order(work, items, jobs or cores() + _SPARE):
            count()
            yield done


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _in_order(work: Callable[[Item, Stop], Done], items: Iterable[Item], jobs: int) -> Iterator[Done]:
    """Items are taken only a little ahead. However this ends, the hooks that still run are ended first."""
    from concurrent.futures import Future, ThreadPoolExecutor, wait

    cancel, pool = threading.Event(), ThreadPoolExecutor(jobs, "workbench-call")
    waiting: deque[Future[Done]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(work, item, cancel))
            if len(waiting) >= jobs * _AHEAD:
                wait([waiting[len(waiting) // 2]], 0.1)  # waking for each quick call would cost a tenth of the time
                yield waiting.popleft().result()
            while waiting and waiting[0].done():
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        cancel.set()
        pool.shutdown(cancel_futures=True)
