"""Faults that are injected around the real hook that guards a call. None waits for a timeout."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from workbench.analysis.call_results import CallResult
from workbench.analysis.call_runner import CallRunner, Interceptor
from workbench.analysis.stress import fixes
from workbench.analysis.stress.commands import command_pattern
from workbench.analysis.stress.ported import Adapter, adapter_of
from workbench.analysis.stress.project_copies import SUBFOLDER, path_without, project_copy
from workbench.engine.jobs import Command, Job, McpCall, Question, Request, Result, StopFlag
from workbench.engine.stages import HookRun
from workbench.engine.steps import Step
from workbench.formats import shell
from workbench.handlers.homes import real_homes

RunJob = Callable[[Job], Result]

_CRASH = f"sh -c 'echo {fixes.CRASHED} >&2; exit 1'"
_NOISE = "Now using node v22.11.0\n"
_TIMED_OUT = "sh -c 'exit 124'"  # how `timeout` ends when its program runs too long
_STAGED_DEADLINE = 0.01  # in seconds, in place of the adapter's own
# fmt: off
_CANNOT_CRASH = {
    ":", "[", "[[", "cd", "echo", "exit", "export", "false", "printf", "read", "set", "test",
    "true",
}
# fmt: on


class InjectedFault(NamedTuple):
    """`fire` gives a call's result under this fault, or None if it cannot be injected.

    A fault that stays for the rest of a session has a `lasting_cause`, which explains the lockout
    if the guard then refuses everything.
    """

    how: str
    fire: Callable[[Step, StopFlag], CallResult | None]
    fix: str
    lasting_cause: str = ""


def faults_for(runner: CallRunner, original: CallResult, guard: HookRun) -> Iterator[InjectedFault]:
    """What can go wrong with the hook that stopped a call."""
    runtime, settings, setup = runner.loaded
    hook = guard.hook

    adapter = adapter_of(runner, guard.job)
    crash = partial(_crash, adapter)
    hang = partial(_hang, adapter)

    fire_with = partial(_fire_with_fault, runner, guard)
    # A stop hook that refused whenever it failed would never let the session end.
    on_stop = runtime.events[hook.event].moment in ("stop", "subagent_stop")
    if not on_stop:
        fix = fixes.for_failure(runner.workspace, hook, adapter, hang=False)
        yield InjectedFault("the hook crashes", partial(fire_with, crash), fix)
        fix = fixes.for_failure(runner.workspace, hook, adapter, hang=True)
        yield InjectedFault("the hook hangs", partial(fire_with, hang), fix)
    if not isinstance(guard.job, Command):
        return
    # No exit code asks the user, so no hook's question survives noise on its stdout.
    if not on_stop and original.verdict != "ask":
        fix = fixes.for_noise(runtime, hook)
        yield InjectedFault("the hook prints noise first", partial(fire_with, _print_noise), fix)

    env = os.environ | setup.env | settings.env
    path = path_without("jq", env.get("PATH", ""), runner.workspace.host.scratch)
    without_jq = partial(runner.call, intercept=partial(_run_with_path, path))
    yield InjectedFault("jq is not installed", without_jq, fixes.for_jq(runtime, hook))

    if any(home.is_relative_to(setup.project) for home in real_homes()):
        return  # a copy would show hooks the keys that the sandbox hides
    fire_in_copy = partial(_fire_in_copy, runner, original)
    if runtime.runs_in_cwd:
        fire = partial(fire_in_copy, "project", SUBFOLDER)
        yield InjectedFault(
            "the hook starts in a subfolder",
            fire,
            fixes.for_subfolder(runner.workspace),
            fixes.LOCKED_AFTER_CD,
        )
    fire = partial(fire_in_copy, "my project", "")
    yield InjectedFault(
        "the project's path has a space", fire, fixes.FOR_SPACE, fixes.LOCKED_BY_SPACE
    )


def _fire_with_fault(
    runner: CallRunner, guard: HookRun, fault: Interceptor, step: Step, cancel: StopFlag
) -> CallResult | None:
    """Fire with a fault in the guard alone. None if the guard's job never reaches the host."""
    injected = False

    def intercept(job: Job, run_job: RunJob) -> Result:
        nonlocal injected
        if guard.job is None or _identity(job) != _identity(guard.job):
            return run_job(job)
        injected = True
        return fault(job, run_job)

    result = runner.call(step, cancel, intercept)
    return result if injected else None


def _identity(job: Job) -> object:
    """What stays the same from one firing of a hook to the next."""
    if isinstance(job, Request):
        return job.url
    if isinstance(job, Question):
        return None
    # Under --copy, each row may have a copy of its own.
    return [word.replace(str(job.cwd), "") for word in job.argv]


def _hook_line(adapter: Adapter | None, job: Command) -> str:
    """The hook's own command line, if it has one. A ported hook's stands in its adapter's table."""
    if adapter:
        return adapter.line
    return job.argv[-1] if job.argv[-2:-1] in (["-c"], ["-lc"]) else ""


def _programs(line: str) -> list[shell.Command]:
    """The commands of a line that can crash."""
    commands = shell.read(line).commands
    return [
        command for command in commands if command.words and command.argv[0] not in _CANNOT_CRASH
    ]


def _replace_programs(adapter: Adapter | None, job: Command, stand_in: str) -> Command:
    """Replace only the programs, so that error handling such as `|| exit 2` stays in force."""
    line = _hook_line(adapter, job)
    programs = _programs(line)
    line = command_pattern(*programs).sub(stand_in, line) if programs else stand_in
    if adapter:
        return adapter.job_with(job, line)
    return job._replace(argv=[*job.argv[:-1], line])


def _crash(adapter: Adapter | None, job: Job, run_job: RunJob) -> Result:
    if isinstance(job, Command) and (adapter or _programs(_hook_line(adapter, job))):
        return run_job(_replace_programs(adapter, job, _CRASH))
    if isinstance(job, Command | McpCall):
        return Result(exit_code=1, stderr=fixes.CRASHED)
    if isinstance(job, Request):
        return Result(exit_code=500, stdout="Internal Server Error")
    return Result("could not start", None, detail="The model gave no answer.")


def _has_deadline(line: str) -> bool:
    """A line that runs all its programs under `timeout` ends before the runtime's own timeout."""
    programs = _programs(line)
    # A `$(...)` in a path only finds the project, as in `"$(git rev-parse --show-toplevel)"/x`.
    paths = [word.source for program in programs for word in program.words if "$(" in word.source]
    names = {each.argv[0] for each in programs if not any(each.source in path for path in paths)}
    return names in ({"timeout"}, {"gtimeout"})


def _hang(adapter: Adapter | None, job: Job, run_job: RunJob) -> Result:
    if isinstance(job, Command):
        if _has_deadline(_hook_line(adapter, job)):
            return run_job(_replace_programs(adapter, job, _TIMED_OUT))
        if adapter and adapter.table.get("timeout"):
            return run_job(adapter.job_with(job, "exec sleep 5", timeout=_STAGED_DEADLINE))
    limit = f" of {job.timeout:g} s" if job.timeout else ""
    detail = f"It was cut off at its timeout{limit}."
    return Result("timed out", None, duration=job.timeout or 0, detail=detail)


def _print_noise(job: Job, run_job: RunJob) -> Result:
    result = run_job(job)
    return result._replace(stdout=_NOISE + result.stdout)


def _run_with_path(path: str, job: Job, run_job: RunJob) -> Result:
    if isinstance(job, Command):
        job = job._replace(env=job.env | {"PATH": path})
    return run_job(job)


def _fire_in_copy(
    runner: CallRunner,
    original: CallResult,
    name: str,
    subfolder: str,
    step: Step,
    cancel: StopFlag,
) -> CallResult | None:
    """Fire in a copy of the project that is called `name`, with hooks started in `subfolder`.

    None if the guard also misses in a plain copy, since then the copying is the cause.
    """
    workspace = runner.workspace

    def fire(step: Step, name: str, subfolder: str) -> CallResult:
        with runner.row_host() as host, project_copy(workspace.project, host, name) as copy:
            intercept = partial(_run_in_subfolder, copy, subfolder)
            return runner.call_on(host, step, cancel, intercept, project=copy)

    result = fire(step, name, subfolder)
    if result.guarded or fire(original.step, "project", "").guarded:
        return result
    return None


def _run_in_subfolder(project: Path, subfolder: str, job: Job, run_job: RunJob) -> Result:
    if isinstance(job, Command) and job.cwd == project:
        job = job._replace(cwd=project / subfolder)
    return run_job(job)
