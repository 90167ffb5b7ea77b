"""Things that go wrong with a guard. Each is staged around the real hook, and none waits for a timeout."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from workbench import shell
from workbench.analysis.firing import Firer, Runner
from workbench.analysis.shots import Shot
from workbench.analysis.stress import fixes
from workbench.analysis.stress.commands import standing_alone
from workbench.engine.jobs import Command, Job, McpCall, Question, Request, Result, Stop
from workbench.engine.trace import HookRun
from workbench.handlers.folders import copy_folder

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
    "trap",
    "true",
}
_MOST_COPIED = 1000  # files in one folder at a project's top; a larger one is linked


class Mishap(NamedTuple):
    """`fire` gives the call's shot when this happens; None if it cannot be staged."""

    how: str
    fire: Callable[[Stop], Shot | None]
    fix: str


@contextmanager
def mishaps(firer: Firer, baseline: Shot, guard: HookRun | None) -> Iterator[list[Mishap]]:
    """What can befall the hook that stopped a call, if one did. They can be fired while the context lasts."""
    stage = firer.rig.host.scratch / f"stress-{os.urandom(4).hex()}"
    stage.mkdir()
    try:
        yield list(_mishaps(firer, baseline, guard, stage)) if guard and guard.job else []
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def _mishaps(firer: Firer, baseline: Shot, guard: HookRun, stage: Path) -> Iterator[Mishap]:
    (runtime, settings, setup), hook = firer.reading, guard.hook
    to_guard = partial(_to_guard, firer, baseline, guard)
    yield Mishap("the hook crashes", partial(to_guard, _crash), fixes.for_crash(runtime, hook))
    yield Mishap("the hook hangs", partial(to_guard, _hang), fixes.for_hang(runtime, hook))
    yield Mishap("the hook prints noise first", partial(to_guard, _noise), fixes.for_noise(runtime, hook))
    if not isinstance(guard.job, Command):
        return
    lacking = partial(_with_path, _without_jq((os.environ | setup.env | settings.env).get("PATH", ""), stage))
    yield Mishap("jq is not installed", partial(firer.fire, baseline.step, runner=lacking), fixes.for_jq(runtime, hook))
    moved = partial(_elsewhere, firer, baseline, stage)
    if runtime.roams:
        yield Mishap("the hook starts in a subfolder", partial(moved, "project", "src"), fixes.for_subfolder(runtime))
    yield Mishap("the project's path has a space", partial(moved, "my project", ""), fixes.FOR_SPACE)


def _to_guard(firer: Firer, baseline: Shot, guard: HookRun, befall: Runner, cancel: Stop) -> Shot | None:
    """Fire while something befalls the guard alone. None if the runtime starts it out of our sight."""
    struck: list[Job] = []

    def runner(job: Job, carry_out: CarryOut) -> Result:
        if guard.job is None or _identity(job) != _identity(guard.job):
            return carry_out(job)
        struck.append(job)
        return befall(job, carry_out)

    shot = firer.fire(baseline.step, cancel, runner)
    return shot if struck else None


def _identity(job: Job) -> object:
    """What stays the same from one firing of a hook to the next."""
    return job.url if isinstance(job, Request) else None if isinstance(job, Question) else job.argv


def _line(job: Job) -> str:
    """The command line that a job gives to a shell, if it does."""
    return job.argv[-1] if isinstance(job, Command) and job.argv[-2:-1] in (["-c"], ["-lc"]) else ""


def _programs(job: Job) -> list[shell.Command]:
    commands = shell.read(_line(job)).commands
    return [command for command in commands if command.words and command.argv[0] not in _CANNOT_CRASH]


def _with_programs(job: Command, stand_in: str) -> Command:
    """What the command line does about a program's failure, such as `|| exit 2`, stays in force."""
    programs = _programs(job)
    line = standing_alone(*programs).sub(stand_in, _line(job)) if programs else _line(job)
    return job._replace(argv=[*job.argv[:-1], line])


def _crash(job: Job, carry_out: CarryOut) -> Result:
    if isinstance(job, Command) and _line(job):
        return carry_out(_with_programs(job, _CRASH))
    if isinstance(job, Command | McpCall):
        return Result(exit_code=1, stderr=fixes.CRASHED)
    if isinstance(job, Request):
        return Result(exit_code=500, stdout="Internal Server Error")
    return Result("could not start", None, detail="The model gave no answer.")


def _hang(job: Job, carry_out: CarryOut) -> Result:
    bounded = all(command.argv[0] in ("timeout", "gtimeout") for command in _programs(job))
    if isinstance(job, Command) and _line(job) and bounded:
        return carry_out(_with_programs(job, "sh -c 'exit 124'"))
    limit = f" of {job.timeout:g} s" if job.timeout else ""
    return Result("timed out", None, duration=job.timeout or 0, detail=f"It was cut off at its timeout{limit}.")


def _noise(job: Job, carry_out: CarryOut) -> Result:
    result = carry_out(job)
    return result._replace(stdout=_NOISE + result.stdout)


def _with_path(path: str, job: Job, carry_out: CarryOut) -> Result:
    return carry_out(job._replace(env=job.env | {"PATH": path}) if isinstance(job, Command) else job)


def _without_jq(path: str, stage: Path) -> str:
    """A `PATH` on which links to all their other programs stand in for the folders that hold jq."""
    stand_ins: dict[Path, Path] = {}
    folders = [Path(entry) for entry in path.split(os.pathsep)]
    for folder in {folder.resolve() for folder in folders if os.path.exists(folder / "jq")}:
        links = stand_ins[folder] = stage / f"bin-{len(stand_ins)}"
        links.mkdir()
        for name in set(os.listdir(folder)) - {"jq"}:
            os.symlink(f"{folder}/{name}", f"{links}/{name}")
    return os.pathsep.join(str(stand_ins.get(folder.resolve(), folder)) for folder in folders)


def _elsewhere(firer: Firer, baseline: Shot, stage: Path, name: str, subfolder: str, cancel: Stop) -> Shot | None:
    """Fire in a double of the project. None if the guard misses there even under a plain name, at the top."""
    home = stage / os.urandom(4).hex()
    project = home / name
    _double(firer, project)
    with suppress(FileExistsError):
        (project / subfolder).mkdir()

    def runner(job: Job, carry_out: CarryOut) -> Result:
        at_top = isinstance(job, Command) and job.cwd == project
        return carry_out(job._replace(cwd=project / subfolder) if at_top and isinstance(job, Command) else job)

    shot = Firer(firer.rig, project).fire(baseline.step, cancel, runner)
    if shot.verdict == baseline.verdict and shot.guarded:
        return shot
    control = Firer(firer.rig, project.rename(home / "control")).fire(baseline.step, cancel)
    return shot if control.guarded else None


def _double(firer: Firer, double: Path) -> None:
    double.mkdir(parents=True)
    for entry in firer.rig.project.iterdir():
        folder = entry.is_dir() and not entry.is_symlink()
        if folder and not any(islice(entry.rglob("*"), _MOST_COPIED, None)):
            (double / entry.name).mkdir()
            copy_folder(entry, double / entry.name)
        elif entry.is_file() and not entry.is_symlink() and os.access(entry, os.R_OK):
            shutil.copy2(entry, double)
        else:
            (double / entry.name).symlink_to(firer.project / entry.name)
