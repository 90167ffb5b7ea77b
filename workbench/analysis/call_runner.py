"""Firing many calls at one policy, for suites, stress, replay, diff, compare and port.

Each call, or each session of a replay, is fired on a host in the same state, so that none changes
what the next one meets. `handlers/rows.py` provides those hosts.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path

from workbench import firing
from workbench.analysis.call_results import CallResult, objecting_runs
from workbench.analysis.controls import Controls
from workbench.analysis.effects import Versions
from workbench.analysis.expectations import Expectation
from workbench.analysis.parallel import default_jobs
from workbench.engine.jobs import Command, Host, Job, McpCall, Question, Result, StopFlag
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook, Settings
from workbench.engine.state import World
from workbench.engine.steps import Call, Step
from workbench.engine.trace import Timeline, Trace
from workbench.errors import WorkbenchError
from workbench.handlers.judge import Judge
from workbench.limits import KEPT_CHARACTERS, cut
from workbench.workspace import Workspace
from workbench.workspace.hosts import ProjectHost

Interceptor = Callable[[Job, Callable[[Job], Result]], Result]
"""Stands between the engine and a job, and is given the function that really runs one."""


class CallRunner:
    """A policy that is read once, and at which any thread may fire calls.

    Args:
        jobs: As the user gave it. With 1, calls share the bench's host, and keep their state.
        sandboxed: Each call gets a fresh sandbox, whatever the bench and `jobs` say.

    Attributes:
        jobs: How many calls to fire at a time. Unless the user says, only what can be isolated.
    """

    def __init__(
        self, workspace: Workspace, jobs: int | None = None, *, sandboxed: bool = False
    ) -> None:
        self.workspace = workspace
        self.loaded = workspace.load()
        workspace.host.refresh()
        self._rows = workspace.host.rows(sandboxed)
        self._keeps_state = jobs == 1 and not sandboxed
        self._files: Mapping[str, str] = {}
        self._controls = Controls(workspace)
        self.jobs = min(default_jobs(), self._rows.most_at_once) if jobs is None else jobs

    def with_settings(self, settings: Settings) -> "CallRunner":
        """A runner on the same hosts, with other hooks and rules."""
        other = copy(self)
        other.loaded = self.loaded._replace(settings=settings)
        return other

    def with_files(self, files: Mapping[str, str]) -> "CallRunner":
        """A runner whose calls find these files in the project too. No other call sees them."""
        other = copy(self)
        other._files = {**self._files, **files}
        return other

    def fire_row(self, row: Expectation, cancel: StopFlag | None = None) -> CallResult:
        """Fire a row's step, with its files in place. Hooks after a write find what it wrote."""
        runner = self.with_files(row.files) if row.files else self
        with runner.row_host(throw_away=bool(row.watched)) as host:
            session_host = _SessionHost(self.workspace, host, host.project, None)
            session_host.writes = bool(row.watched) or self._has_hooks_after_tools()
            before = session_host.texts(row.watched)
            try:
                result = runner._fire(session_host, row.step, cancel)
                for name, text in session_host.texts(row.watched).items():
                    if text is None:
                        self._require_file(name, [*session_host.written], host.project)
                    written = session_host.written.get(host.project / name)
                    result.watched[name] = Versions(
                        written.after if written else before[name], text
                    )
            finally:
                if host is self.workspace.host:  # no call may change the policy for the next
                    session_host.undo_writes()
        return runner._controlled(result, cancel)

    def _require_file(self, name: str, written: list[Path], project: Path) -> None:
        """A folder or a pattern has no text, so it would pass as unchanged whatever hooks did."""
        is_folder = name.endswith("/") or (self.workspace.project / name).is_dir()
        if "*" in name or is_folder or any(project / name in path.parents for path in written):
            raise WorkbenchError(f"changed, unchanged: {name!r} is not a file. Name each file.")

    def _has_hooks_after_tools(self) -> bool:
        runtime, settings, _ = self.loaded
        events = filter(None, (runtime.events.get(hook.event) for hook in settings.hooks))
        return any(event.on_tools and not event.prevents for event in events)

    def call(
        self,
        step: Step,
        cancel: StopFlag | None = None,
        intercept: Interceptor | None = None,
        *,
        watch: bool = False,
    ) -> CallResult:
        """Fire one step in a fresh session. With `watch`, the trace lists its `changes`."""
        with self.row_host() as host:
            watcher = host.watch() if watch else None
            result = self.call_on(host, step, cancel, intercept)
            if watcher:
                result.trace.changes = watcher.changes()
        return result if intercept else self._controlled(result, cancel)

    def _controlled(self, result: CallResult, cancel: StopFlag | None) -> CallResult:
        """A refusal that turns out to be a crash gets that finding."""
        if result.trace.modelled in ("block", "ask"):
            refire = partial(self._refire, result.step, cancel)
            for run in list(objecting_runs(result.trace)):
                self._controls.check(run, result.trace, self.loaded, refire, *self._files.items())
        return result

    def _refire(
        self,
        step: Step,
        cancel: StopFlag | None,
        hook: Hook,
        files: Mapping[str, str],
        change: Callable[[Job], Job],
    ) -> Trace:
        alone = self.with_files(files).with_settings(replace(self.loaded.settings, hooks=[hook]))
        alone._keeps_state = False  # a control is no row, and leaves nothing for the next
        return alone.call(step, cancel, lambda job, run_job: run_job(change(job))).trace

    def row_host(self, throw_away: bool = False) -> AbstractContextManager[ProjectHost]:
        """A host for one row. What its hooks write can be read until the `with` ends.

        With `throw_away`, it is never one whose hooks write in the user's own project.
        """
        host = self.workspace.host
        needs_copy = bool(self._files) or (throw_away and not host.disposable)
        if self._keeps_state and not needs_copy:
            return nullcontext(host)
        return self._rows.fresh(self._files, copied=needs_copy)

    def call_on(
        self,
        host: ProjectHost,
        step: Step,
        cancel: StopFlag | None = None,
        intercept: Interceptor | None = None,
        project: Path | None = None,
    ) -> CallResult:
        """Fire on a `row_host`. `project` is where the session starts, if not in the host's."""
        session_host = _SessionHost(self.workspace, host, project or host.project, intercept)
        return self._fire(session_host, step, cancel)

    def world_on(self, host: ProjectHost, cancel: StopFlag | None = None) -> World:
        """What a session of many calls needs of a `row_host`. Its stand-in tools write nothing."""
        session_host = _SessionHost(self.workspace, host, host.project, None)
        return World(session_host, session_host.ask, cancel)

    def explain(self, result: CallResult, host: Host) -> None:
        """Make a call of such a session fit to be kept, as those that are fired here are."""
        from workbench.firing.explaining import explain  # slow to import

        explain(result.trace, self.loaded, host)
        _shrink(result.trace)
        self._controlled(result, None)

    def _fire(
        self, session_host: "_SessionHost", step: Step, cancel: StopFlag | None
    ) -> CallResult:
        result = firing.fire_in(World(session_host, session_host.ask, cancel), self.loaded, step)
        trace = _deciding_trace(result, step)
        _shrink(trace)
        return CallResult(step, trace)


class _SessionHost:
    """A host for one call.

    Attributes:
        writes: The stand-in tools write. That costs time, and only hooks after them can tell.
        written: What they have written.
    """

    def __init__(
        self, workspace: Workspace, host: ProjectHost, project: Path, intercept: Interceptor | None
    ) -> None:
        self._host = host
        self._judge = Judge(workspace.state.judge)
        self._intercept = intercept
        self.writes = False
        self.written: dict[Path, Versions] = {}
        self.project = project
        self.home = host.home
        self.scratch = host.scratch
        self.sandboxed = host.sandboxed
        self.start = workspace.host.start
        self.environment = host.environment
        self.read_file = host.read_file

    def run(self, job: Job, stop: StopFlag) -> Result:
        def really_run(job: Job) -> Result:
            if isinstance(job, Question):
                return self._judge.ask(job, stop)
            return self._host.run(job, stop)

        if self._intercept:
            return self._intercept(job, really_run)
        return really_run(job)

    def ask(self, question: Question, stop: StopFlag) -> Result:
        return self.run(question, stop)

    def write_file(self, path: Path, text: str) -> bool:
        if not self.writes:
            return False
        earlier = self.written.get(path)
        before = earlier.before if earlier else self.read_file(path)
        if not self._host.write_file(path, text):
            return False
        self.written[path] = Versions(before, text)
        return True

    def texts(self, names: Sequence[str]) -> dict[str, str | None]:
        """The present text of some files of the project."""
        return {name: self.read_file(self.project / name) for name in names}

    def undo_writes(self) -> None:
        for path, (before, _) in self.written.items():
            if before is None:
                self._host.remove_file(path)
            else:
                self._host.write_file(path, before)


def _shrink(top: Trace) -> None:
    """Drop the hooks' environments and cut long output, since thousands of traces may be kept."""
    for trace in top.walk():
        for run in trace.runs:
            # One that is still in the background may not have started yet.
            if run.result and isinstance(run.job, Command | McpCall):
                run.job = run.job._replace(env={})
            if run.result and len(run.result.stdout) + len(run.result.stderr) > KEPT_CHARACTERS:
                run.result = run.result._replace(
                    stdout=cut(run.result.stdout), stderr=cut(run.result.stderr)
                )
            run.answer.reason = cut(run.answer.reason)
        for message in trace.messages:
            message.text = cut(message.text)


def _deciding_trace(result: Trace | Timeline, step: Step) -> Trace:
    """The one trace that stands for a step's whole result."""
    if isinstance(result, Trace):
        return result
    # A step's own trace has the findings of its own hooks. Here it stands for the whole result.
    trace = _strongest_trace(result, step)
    trace.findings = result.findings
    return trace


def _strongest_trace(result: Timeline, step: Step) -> Trace:
    """A call's own trace. For any other step, the first trace with the strongest verdict."""
    if isinstance(step, Call):
        return result.calls[0]
    strongest = [trace for trace in result.walk() if trace.verdict == result.verdict]
    if not strongest:
        return Trace(
            result.about, "event", "Nothing", configured=result.configured, why="No event fired."
        )
    for trace in strongest:
        if CallResult(step, trace).guarded:
            return trace
    return strongest[0]


def native_call(call: Call, runtime: Runtime, project: Path) -> Call | None:
    """A call as the runtime would make it; None if it has no tool for that."""
    if not call.neutral:
        return call
    try:
        return runtime.native(call, project)
    except WorkbenchError:
        return None
