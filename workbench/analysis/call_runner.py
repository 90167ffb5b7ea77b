"""Firing many calls at one policy, for suites, stress, replay, diff, compare and port.

Each call is fired on its own, so that none changes what the next one meets.
"""

from collections.abc import Callable
from copy import copy
from pathlib import Path

from workbench import firing
from workbench.analysis.call_results import CallResult
from workbench.engine.jobs import Command, Job, McpCall, Question, Result, StopFlag
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Settings
from workbench.engine.state import World
from workbench.engine.steps import Call, Step
from workbench.engine.trace import Timeline, Trace
from workbench.errors import WorkbenchError
from workbench.handlers.judge import Judge
from workbench.limits import KEPT_CHARACTERS, cut
from workbench.workspace import Workspace

Interceptor = Callable[[Job, Callable[[Job], Result]], Result]
"""Stands between the engine and a job, and is given the function that really runs one."""


class CallRunner:
    """A policy that is read once, and at which any thread may fire calls.

    `project` is where the session starts, if not in the workspace's own project.
    """

    def __init__(self, workspace: Workspace, project: Path | None = None) -> None:
        self.workspace = workspace
        self.loaded = workspace.load()
        if project is None:  # a runner on another folder works beside one that has done this
            workspace.host.refresh()
        self.project = project or workspace.host.project
        self.inherited = workspace.host.environment()

    def with_settings(self, settings: Settings) -> "CallRunner":
        """A runner on the same host, with other hooks and rules."""
        other = copy(self)
        other.loaded = self.loaded._replace(settings=settings)
        return other

    def call(
        self, step: Step, cancel: StopFlag | None = None, intercept: Interceptor | None = None
    ) -> CallResult:
        """Fire one step in a fresh session."""
        host = _ReadOnlyHost(self, intercept)
        result = firing.fire_in(World(host, host.ask, cancel), self.loaded, step)
        trace = _deciding_trace(result, step)
        _shrink(trace)
        return CallResult(step, trace)


class _ReadOnlyHost:
    """A host on which the stand-in tools write nothing."""

    def __init__(self, runner: CallRunner, intercept: Interceptor | None) -> None:
        self._host = runner.workspace.host
        self._judge = Judge(runner.workspace.state.judge)
        self._inherited = runner.inherited
        self._intercept = intercept
        self.project = runner.project
        self.home = self._host.home
        self.scratch = self._host.scratch
        self.sandboxed = self._host.sandboxed
        self.start = self._host.start
        self.read_file = self._host.read_file

    def environment(self) -> dict[str, str]:
        return self._inherited.copy()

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
        return False


def _shrink(top: Trace) -> None:
    """Drop the hooks' environments and cut long output, since thousands of traces may be kept."""
    for trace in top.walk():
        for run in trace.runs:
            if isinstance(run.job, Command | McpCall):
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
