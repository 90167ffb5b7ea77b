"""Runs hooks in bubblewrap: no network, throw-away writes, and the user's files hidden.

A host has one `Sandbox`, which is set up on first use and then shared by all its hooks. A real
runtime gets a new one with the same contents for each start, through `run_alone`.

    contents      decides which files and variables a hook gets
    layers        throw-away versions of the project and the home folder: overlays, or else copies
    mounts        the table of everything that a hook can see
    mentions      the paths and variables that a hook's code names
    tripwires     whether it looked for one of those paths that is hidden
    launch        one start of bubblewrap
    diagnosis     afterwards, whether a result is the hook's own or was caused by the sandbox
"""

import shutil
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from workbench.engine.jobs import Command, McpCall, Result, StopFlag
from workbench.errors import WorkbenchError
from workbench.handlers import files
from workbench.handlers.command import run_command
from workbench.handlers.folders import Folders
from workbench.handlers.mirrors import Mirror
from workbench.handlers.processes import Process, Processes, Start
from workbench.handlers.sandbox import diagnosis
from workbench.handlers.sandbox.contents import Contents
from workbench.handlers.sandbox.launch import Launch
from workbench.handlers.sandbox.layers import Layers, copies, overlays
from workbench.handlers.sandbox.mentions import Mentions, mentions
from workbench.handlers.sandbox.mounts import MountTable
from workbench.handlers.sandbox.tripwires import Tripwires, unplant

# No --new-session, since each hook has a session already. No --die-with-parent, since it would kill
# a hook's background children.
_ISOLATION = ["--unshare-all", "--cap-drop", "ALL"]
_LAST_MOUNTS = ["--dev", "/dev", "--proc", "/proc", "--remount-ro", "/"]
_PROBE_SECONDS = 30
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_ADVICE = (
    ". AppArmor stops it, as on Ubuntu 24.04: allow it with "
    "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`, "
    "or give /usr/bin/bwrap an AppArmor profile with the rule `userns,`"
)


class _Ready(NamedTuple):
    """A sandbox that works. `program` is the command line that starts bubblewrap."""

    program: list[str]
    layers: Layers
    mounts: MountTable


class _Plan(NamedTuple):
    """What a hook's code names, and of that the hidden paths, each with its real file."""

    named: Mentions
    hidden: dict[Path, Path]


class _Started(NamedTuple):
    launch: Launch
    tripwires: Tripwires


class Sandbox:
    """Isolates all the hooks of a project from disk.

    What hooks write is kept in `folders`, until the `processes` and those are closed.
    """

    def __init__(self, contents: Contents, folders: Folders, processes: Processes) -> None:
        self._contents = contents
        self._project = contents.project
        self._stamp: object = None  # of the contents, when the mount table was made
        self._folders = folders
        self._processes = processes
        self._state: _Ready | str | None = None  # a text says why it does not work
        self._plans: dict[tuple[object, ...], _Plan] = {}
        self._planted: list[tuple[Path, Path]] = []
        self._starting = 0  # how many hooks are being started, and so need the mounts to stay
        self._lock = threading.Condition()

    def problem(self) -> str | None:
        """Set the sandbox up. Returns the reason if that fails."""
        state = self._prepared()
        return state if isinstance(state, str) else None

    def environment(self) -> dict[str, str]:
        return self._contents.variables()

    def mirrors(self) -> list[Mirror]:
        """Those of the project, which is the first, and of the home folder."""
        return self._working().layers.mirrors

    def refresh(self) -> list[Mirror]:
        """Forget all that was learnt of the disk. Returns the mirrors, if there are any yet."""
        with self._lock:
            self._lock.wait_for(lambda: not self._starting)
            if not isinstance(self._state, _Ready):
                return []
            self._state.layers.remount()
            while self._planted:
                unplant(*self._planted.pop())
            self._plans = {}
            if self._stamp != self._contents.stamp():
                self._state = self._state._replace(mounts=self._mount_table(self._state.layers))
            return self._state.layers.mirrors

    def run(self, job: Command | McpCall, run_job: Callable[[Start], Result]) -> Result:
        """Call `run_job` with a function that starts processes in the sandbox."""
        ready = self._working()
        plan = self._plan(job, ready.mounts)
        with ExitStack() as stack:
            if isinstance(job, McpCall) and job.connection:
                # One server answers all of a session's calls, so its start is kept as long.
                with job.connection.lock:
                    kept = job.connection.kept
                    if "sandbox" not in kept:
                        kept["sandbox"] = self._launch(job, plan, ready, job.connection)
                launch, tripwires = kept["sandbox"]
            else:
                launch, tripwires = self._launch(job, plan, ready, stack)

            result = run_job(partial(self._start, launch))
            if result.stderr.startswith(("bwrap: ", "nsenter: ")) and not launch.hook_exited():
                return diagnosis.not_started(job, result, ready.mounts)
            obstacle = self._obstacle(job, plan, _Started(launch, tripwires), ready.mounts)
            return diagnosis.review(job, result, ready.mounts, obstacle)

    def run_program(self, job: Command, stop: StopFlag) -> Result:
        """Run an isolated program that is no hook, so that its result needs no diagnosis."""
        ready = self._working()
        options = _isolated(ready.mounts)
        if (added := self._contents.additions) and added.user is not None:
            options += ["--unshare-user", "--uid", str(added.user)]
        with Launch(ready.program, options, self._processes) as launch:
            return run_command(job, stop, partial(self._start, launch), self._processes)

    def locate(self, path: Path) -> Path | None:
        """Where the file that hooks see at this path is stored."""
        if not self._state and path.is_relative_to(self._project):
            return path  # nothing has been written yet
        if not self._state and self._project.is_relative_to(path):
            return None
        ready = self._prepared()
        if isinstance(ready, str):
            return path
        stored = ready.mounts.stored(path)
        if stored is None:
            return None
        return ready.layers.root / stored.relative_to("/")

    def _plan(self, job: Command | McpCall, mounts: MountTable) -> _Plan:
        key = (job.cwd, *job.argv)
        plan = self._plans.get(key)
        if plan is None:
            named = mentions(job, partial(files.read, locate=self.locate))
            plan = self._plans[key] = _Plan(named, diagnosis.hidden_mentions(named, job, mounts))
        return plan

    def _launch(
        self, job: Command | McpCall, plan: _Plan, ready: _Ready, stack: ExitStack
    ) -> _Started:
        # A guard may well look at the file that the call is about, to see where it leads.
        hidden = {
            path: real
            for path, real in plan.hidden.items()
            if not diagnosis.quotes(job, f"/{path.name}")
        }
        writable = self._folders.get("scratch/writable")
        tripwires = stack.enter_context(Tripwires(hidden, ready.mounts, writable))
        self._planted += tripwires.planted
        options = _isolated(ready.mounts, tripwires.arguments)
        return _Started(
            stack.enter_context(Launch(ready.program, options, self._processes)), tripwires
        )

    def _start(
        self, launch: Launch, argv: Sequence[str], cwd: Path, env: dict[str, str]
    ) -> Process:
        """Once started, a hook has mounts of its own, which a `refresh` leaves alone."""
        with self._lock:
            self._starting += 1
        try:
            return launch.start(argv, cwd, env)
        finally:
            with self._lock:
                self._starting -= 1
                self._lock.notify_all()

    def _obstacle(
        self, job: Command | McpCall, plan: _Plan, started: _Started, mounts: MountTable
    ) -> str | None:
        """How the sandbox got in a hook's way, as far as that shows without its output."""
        if real := started.tripwires.tripped():
            return diagnosis.needs(real)
        # Where hooks may write, a folder has no tripwire, so its name in the code has to do.
        for folder in sorted(plan.named.folders & plan.hidden.keys()):
            if mounts.writable_place(folder) and plan.hidden[folder].is_dir():
                return diagnosis.needs(plan.hidden[folder])
        if started.launch.tried_network():
            return diagnosis.NO_NETWORK
        return diagnosis.hidden_variable(plan.named, job)

    def _working(self) -> _Ready:
        ready = self._prepared()
        if isinstance(ready, str):
            raise WorkbenchError(
                f"{self._project}: it is someone's code, so hooks run in a sandbox, but {ready}. "
                'Choose --copy (sandbox="copy": in a throw-away copy, with no isolation) '
                "or --no-sandbox (sandbox=False: in place, as the agent would run them)."
            )
        return ready

    def _prepared(self) -> _Ready | str:
        with self._lock:
            self._state = self._state or self._prepare()
            return self._state

    def _prepare(self) -> _Ready | str:
        bwrap = shutil.which("bwrap")
        if not bwrap:
            return "bubblewrap is not installed"
        if not self._project.is_dir():
            raise WorkbenchError(f"{self._project}: there is no such folder.")
        contents = self._contents
        layers = overlays(contents.layered(), contents.caches(), self._folders, self._processes)
        if layers and not self._probe([*layers.enter, bwrap]):
            return self._ready(bwrap, layers)

        # Overlays do not work here, so fall back to copies.
        if layers and layers.holder:
            self._processes.kill(layers.holder)
        if error := self._probe([bwrap]):
            advice = _APPARMOR_ADVICE if _is_apparmor(error) else ""
            return f"bubblewrap does not work here ({error}){advice}"
        return self._ready(bwrap, copies(contents.layered(as_copies=True), self._folders))

    def _probe(self, program: list[str]) -> str | None:
        """Run an empty command in bubblewrap. Returns the error, if there is one."""
        argv = [*program, *_ISOLATION, "--ro-bind", "/", "/", *_LAST_MOUNTS, "/bin/sh", "-c", ":"]
        job = Command(argv, stdin="", cwd=Path("/"), env={}, timeout=_PROBE_SECONDS)
        result = run_command(job, threading.Event(), self._processes.start, self._processes)
        if result.exit_code == 0:
            return None
        return result.stderr.strip() or result.detail or f"exit {result.exit_code}"

    def _ready(self, bwrap: str, layers: Layers) -> _Ready:
        return _Ready([*layers.enter, bwrap], layers, self._mount_table(layers))

    def _mount_table(self, layers: Layers) -> MountTable:
        self._stamp = self._contents.stamp()
        return self._contents.mounts(layers, self._folders)


def run_alone(contents: Contents, job: Command, stop: StopFlag) -> Result:
    """Run a program in a new sandbox, which is gone afterwards with all that ran in it.

    Where there can be no sandbox, the result is `withheld`, and its detail says why.
    """
    with ExitStack() as stack:
        folders = Folders()
        stack.callback(folders.remove)
        sandbox = Sandbox(contents, folders, stack.enter_context(closing(Processes())))
        if problem := sandbox.problem():
            return Result("withheld", None, detail=problem)
        return sandbox.run_program(job, stop)


def _is_apparmor(error: str) -> bool:
    with suppress(OSError):
        return _APPARMOR_SWITCH.read_text().strip() == "1"
    return "Failed RTM_NEWADDR" in error


def _isolated(mounts: MountTable, more: Sequence[str] = ()) -> list[str]:
    return [*_ISOLATION, *mounts.arguments(), *more, *_LAST_MOUNTS]
