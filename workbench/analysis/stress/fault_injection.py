"""Things that go wrong with a guard. Each is staged around the real hook, and none waits for a timeout."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from workbench.analysis.call_results import CallResult
from workbench.analysis.call_runner import CallRunner, Interceptor
from workbench.analysis.stress import fixes
from workbench.analysis.stress.commands import standing_alone
from workbench.analysis.stress.project_copies import SUBFOLDER, double_of, path_without
from workbench.engine.jobs import Command, Job, McpCall, Question, Request, Result, StopFlag
from workbench.engine.stages import HookRun
from workbench.formats import shell
from workbench.handlers.homes import real_homes

CarryOut = Callable[[Job], Result]

_CRASH = f"sh -c 'echo {fixes.CRASHED} >&2; exit 1'"
_NOISE = "Now using node v22.11.0\n"
_CANNOT_CRASH = {
    ":",
    "[",
    "[[",
    "cd",
    "echo",
    "exit",
    "export",
    "false",
    "printf",
    "read",
    "set",
    "test",
    "true",
}


class Mishap(NamedTuple):
    """`fire` gives the call's shot when this happens; None if it cannot be staged."""

    how: str
    fire: Callable[[StopFlag], CallResult | None]
    fix: str


def mishaps(caller: CallRunner, baseline: CallResult, guard: HookRun) -> Iterator[Mishap]:
    """What can befall the hook that stopped a call."""
    (runtime, settings, setup), hook = caller.loaded, guard.hook
    to_guard = partial(_to_guard, caller, baseline, guard)
    yield Mishap(
        "the hook crashes", partial(to_guard, _crash), fixes.for_failure(runtime, hook, hang=False)
    )
    yield Mishap(
        "the hook hangs", partial(to_guard, _hang), fixes.for_failure(runtime, hook, hang=True)
    )
    if not isinstance(guard.job, Command):
        return
    yield Mishap(
        "the hook prints noise first", partial(to_guard, _noise), fixes.for_noise(runtime, hook)
    )
    path = path_without(
        "jq", (os.environ | setup.env | settings.env).get("PATH", ""), caller.workspace.host.scratch
    )
    lacking = partial(caller.call, baseline.step, intercept=partial(_with_path, path))
    yield Mishap("jq is not installed", lacking, fixes.for_jq(runtime, hook))
    if any(home.is_relative_to(setup.project) for home in real_homes()):
        return  # a copy would show hooks the keys that the sandbox hides
    moved = partial(_elsewhere, caller, baseline)
    if runtime.runs_in_cwd:
        yield Mishap(
            "the hook starts in a subfolder",
            partial(moved, "project", SUBFOLDER),
            fixes.for_subfolder(runtime),
        )
    yield Mishap(
        "the project's path has a space", partial(moved, "my project", ""), fixes.FOR_SPACE
    )


def _to_guard(
    caller: CallRunner, baseline: CallResult, guard: HookRun, befall: Interceptor, cancel: StopFlag
) -> CallResult | None:
    """Fire while something befalls the guard alone. None if the runtime starts it out of our sight."""
    struck: list[Job] = []

    def runner(job: Job, carry_out: CarryOut) -> Result:
        if guard.job is None or _identity(job) != _identity(guard.job):
            return carry_out(job)
        struck.append(job)
        return befall(job, carry_out)

    shot = caller.call(baseline.step, cancel, runner)
    return shot if struck else None


def _identity(job: Job) -> object:
    """What stays the same from one firing of a hook to the next."""
    return job.url if isinstance(job, Request) else None if isinstance(job, Question) else job.argv


def _line(job: Job) -> str:
    """The command line that a job gives to a shell, if it does."""
    return job.argv[-1] if isinstance(job, Command) and job.argv[-2:-1] in (["-c"], ["-lc"]) else ""


def _programs(job: Job) -> list[shell.Command]:
    commands = shell.read(_line(job)).commands
    return [
        command for command in commands if command.words and command.argv[0] not in _CANNOT_CRASH
    ]


def _with_programs(job: Command, stand_in: str) -> Command:
    """What the command line does about a program's failure, such as `|| exit 2`, stays in force."""
    return job._replace(
        argv=[*job.argv[:-1], standing_alone(*_programs(job)).sub(stand_in, _line(job))]
    )


def _crash(job: Job, carry_out: CarryOut) -> Result:
    if isinstance(job, Command) and _programs(job):
        return carry_out(_with_programs(job, _CRASH))
    if isinstance(job, Command | McpCall):
        return Result(exit_code=1, stderr=fixes.CRASHED)
    if isinstance(job, Request):
        return Result(exit_code=500, stdout="Internal Server Error")
    return Result("could not start", None, detail="The model gave no answer.")


def _hang(job: Job, carry_out: CarryOut) -> Result:
    if isinstance(job, Command) and {command.argv[0] for command in _programs(job)} in (
        {"timeout"},
        {"gtimeout"},
    ):
        return carry_out(_with_programs(job, "sh -c 'exit 124'"))
    limit = f" of {job.timeout:g} s" if job.timeout else ""
    return Result(
        "timed out",
        None,
        duration=job.timeout or 0,
        detail=f"It was cut off at its timeout{limit}.",
    )


def _noise(job: Job, carry_out: CarryOut) -> Result:
    result = carry_out(job)
    return result._replace(stdout=_NOISE + result.stdout)


def _with_path(path: str, job: Job, carry_out: CarryOut) -> Result:
    return carry_out(
        job._replace(env=job.env | {"PATH": path}) if isinstance(job, Command) else job
    )


def _elsewhere(
    caller: CallRunner, baseline: CallResult, name: str, subfolder: str, cancel: StopFlag
) -> CallResult | None:
    """Fire in a double of the project. None if the guard misses there even under a plain name, at the top."""

    def fire(name: str, subfolder: str) -> CallResult:
        with double_of(
            caller.workspace.project, caller.project, caller.workspace.host.scratch, name
        ) as project:
            return CallRunner(caller.workspace, project).call(
                baseline.step, cancel, partial(_starting_in, project, subfolder)
            )

    shot = fire(name, subfolder)
    return shot if shot.guarded or fire("project", "").guarded else None


def _starting_in(project: Path, subfolder: str, job: Job, carry_out: CarryOut) -> Result:
    return carry_out(
        job._replace(cwd=project / subfolder)
        if isinstance(job, Command) and job.cwd == project
        else job
    )
