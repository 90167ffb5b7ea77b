"""Runs hooks in bubblewrap: no network, throw-away writes, and the user's files hidden.

A host has one `Sandbox`, which is set up on first use and then shared by all its hooks. A real
runtime gets a new one with the same contents for each start, through `run_alone`.

What a hook gets:

    contents      decides which files and variables
    layers        throw-away versions of the project and the home folder: overlays, or else copies
    mounts        the table of everything that it can see
    launch        one start of bubblewrap
    spawner       for the rows of a suite, many hooks' starts in one bubblewrap

Whether its result is its own, or the sandbox's doing:

    tracer        notes the paths that it uses, at the `syscalls` that name one
    view          where such a path leads inside
    misses        which of them would have served it otherwise outside
    mentions      the variables that its code names
                  (for the programs that it starts: `program_variables`, `package_switches`)
    diagnosis     the reason, if it is held
"""

import shutil
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from workbench import shortages
from workbench.engine.jobs import Command, McpCall, Result, StopFlag
from workbench.errors import WorkbenchError
from workbench.handlers import files
from workbench.handlers.command import run_command
from workbench.handlers.folders import Folders
from workbench.handlers.mirrors import Mirror
from workbench.handlers.processes import Process, Processes, Start
from workbench.handlers.sandbox import diagnosis, misses, syscalls
from workbench.handlers.sandbox.contents import Contents
from workbench.handlers.sandbox.launch import Launch
from workbench.handlers.sandbox.layers import Layers, copies, overlays
from workbench.handlers.sandbox.mentions import Mentions, mentions
from workbench.handlers.sandbox.mounts import MountTable
from workbench.handlers.sandbox.package_switches import PackageSwitches
from workbench.handlers.sandbox.spawner import Spawn, Spawner
from workbench.handlers.sandbox.tracer import Lookup, Tracer
from workbench.handlers.sandbox.view import View
from workbench.handlers.snapshots import Snapshot

# No --new-session, since each hook has a session already. No --die-with-parent, since it would kill
# a hook's background children.
_ISOLATION = ["--unshare-all", "--cap-drop", "ALL"]
_PROBE = Command(["/bin/sh", "-c", ":"], stdin="", cwd=Path("/"), env={}, timeout=30)
_PROBE_OPTIONS = [*_ISOLATION, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
_MANY_STOPS = 1000  # a second. They take about 5% of it, so a timeout may be the tracer's doing
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_ADVICE = (
    ". AppArmor stops it, as on Ubuntu 24.04: allow it with "
    "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`, "
    "or give /usr/bin/bwrap an AppArmor profile with the rule `userns,`"
)


class _Ready(NamedTuple):
    """A sandbox that works.

    Attributes:
        program: The command line that starts bubblewrap.
        traced: False where the system forbids tracing.
    """

    program: list[str]
    traced: bool
    layers: Layers
    mounts: MountTable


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
        self._code: dict[tuple[object, ...], Mentions] = {}
        self._packages = PackageSwitches(self._read)
        self._own_files: set[str] = set()
        self._plain_lookups: set[Lookup] = set()
        self._spawner: Spawner | None = None
        self._hidden_sockets: list[str] = []  # from the spawner
        self._snapshots: list[Snapshot] = []
        self._tracers: list[Tracer] = []  # since the snapshots
        self._starting = 0  # how many hooks are being started, and so need the mounts to stay
        self._lock = threading.Condition()

    def problem(self) -> str | None:
        """Set the sandbox up. Returns the reason if that fails."""
        state = self._prepared()
        return state if isinstance(state, str) else None

    def environment(self) -> dict[str, str]:
        return self._contents.variables()

    def mirrors(self) -> list[Mirror]:
        """Those of the project, which is the first, and of the other throw-away folders."""
        return self._working().layers.mirrors

    def refresh(self) -> list[Mirror]:
        """Forget all that was learnt of the disk. Returns the mirrors, if there are any yet."""
        with self._lock:
            self._lock.wait_for(lambda: not self._starting)
            if not isinstance(self._state, _Ready):
                return []
            self._state.layers.remount()
            self.forget_code()
            self._packages = PackageSwitches(self._read)
            self._plain_lookups = set()
            if self._stamp != self._contents.stamp():
                self._state = self._state._replace(mounts=self._mount_table(self._state.layers))
            return self._state.layers.mirrors

    def forget_code(self) -> None:
        """A file has been written, which may be a hook's script."""
        self._code = {}

    # Serving one row after another

    def remember(self) -> None:
        """Note the state to which `reset` goes back. There is no `refresh` after this."""
        ready = self._working()
        if ready.traced:
            self._hidden_sockets = ready.mounts.socket_arguments()
            # As the first process, it cannot be ended by a hook.
            launch = self._launch(ready._replace(traced=False), ["--as-pid-1"])
            self._spawner = Spawner(launch, self._processes)
        self._snapshots = [Snapshot(folder) for folder in ready.mounts.writable_folders()]
        for mirror in ready.layers.mirrors:
            mirror.remember()

    def reset(self) -> bool:
        """End all hooks, and undo what they wrote. False if only a new sandbox would be as good."""
        ready = self._working()
        tracers, self._tracers = self._tracers, []
        for tracer in tracers:
            tracer.end()
        # A closed connection keeps its port for a minute.
        if not ready.traced or any(tracer.made_socket for tracer in tracers):
            return False
        self._own_files = set()
        is_undone = all(snapshot.remove_additions() for snapshot in self._snapshots)
        return is_undone and all(mirror.undo() for mirror in ready.layers.mirrors)

    # Running

    def run(self, job: Command | McpCall, run_job: Callable[[Start], Result]) -> Result:
        """Call `run_job` with a function that starts processes in the sandbox."""
        ready = self._working()
        code = self._code_of(job, ready.mounts)
        self._contents.make_folders(ready.mounts)
        with ExitStack() as stack:
            if isinstance(job, McpCall) and job.connection:
                # One server answers all of a session's calls, so its start is kept as long.
                with job.connection.lock:
                    kept = job.connection.kept
                    if "sandbox" not in kept:
                        kept["sandbox"] = job.connection.enter_context(self._new_start(ready))
                launch = kept["sandbox"]
            else:
                launch = stack.enter_context(self._new_start(ready))
            result = run_job(partial(self._start, launch))
            if result.status == "abandoned":
                return result
            return self._reviewed(job, result, code, launch, ready)

    def run_program(self, job: Command, stop: StopFlag) -> Result:
        """Run an isolated program that is no hook, so that its result needs no diagnosis."""
        ready = self._working()
        self._contents.make_folders(ready.mounts)
        options = []
        if (added := self._contents.additions) and added.user is not None:
            options = ["--unshare-user", "--uid", str(added.user)]
        with self._launch(ready._replace(traced=False), options) as launch:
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

    def _read(self, path: Path) -> str | None:
        return files.read(path, self.locate)

    def _code_of(self, job: Command | McpCall, mounts: MountTable) -> Mentions:
        key = (job.cwd, *job.argv)
        code = self._code.get(key)
        if code is None:
            code = self._code[key] = mentions(job, self._read)
            self._contents.want_folders_for(code.written, mounts)
        return code

    def _new_start(self, ready: _Ready) -> Launch | Spawn:
        spawner = self._spawner
        if spawner and spawner.works and ready.mounts.socket_arguments() == self._hidden_sockets:
            return Spawn(spawner)
        return self._launch(ready)

    def _launch(self, ready: _Ready, more_options: Sequence[str] = ()) -> Launch:
        mounts = [*ready.mounts.arguments, *ready.mounts.socket_arguments()]
        options = [*_ISOLATION, *mounts, *more_options]
        return Launch(ready.program, options, self._processes, ready.traced)

    def _start(
        self, launch: Launch | Spawn, argv: Sequence[str], cwd: Path, env: dict[str, str]
    ) -> Process:
        """Once started, a hook has mounts of its own, which a `refresh` leaves alone."""
        with self._lock:
            self._starting += 1
        try:
            return launch.start(argv, cwd, env)
        finally:
            with self._lock:
                if self._snapshots and launch.tracer:
                    self._tracers.append(launch.tracer)
                self._starting -= 1
                self._lock.notify_all()

    def _reviewed(
        self,
        job: Command | McpCall,
        result: Result,
        code: Mentions,
        launch: Launch | Spawn,
        ready: _Ready,
    ) -> Result:
        """Withhold the result of a hook that the sandbox got in the way of."""
        tracer = launch.tracer
        if tracer:
            lookups = tracer.lookups()
        else:  # then it may have read whatever it names
            lookups = [Lookup("read", str(path)) for path in sorted(code.paths) if path.is_file()]
        if result.stderr.startswith(("bwrap: ", "nsenter: ")) and not launch.hook_exited():
            result, missing = diagnosis.not_started(result)
            if missing is None:
                return result
            lookups += [Lookup("run", str(job.cwd / missing))] if "/" in missing else []

        view = View(ready.mounts, ready.layers.root)
        code = code.with_used(lookups, self._project, self._read)
        run = misses.Run(
            job, result, lookups, code, ready.mounts, view, self._own_files, self._plain_lookups
        )
        miss = run.first_miss()
        is_slowed = tracer is not None and tracer.stops > _MANY_STOPS * result.duration
        reason = (
            (diagnosis.NO_NETWORK if launch.tried_network() else None)
            or (diagnosis.explain(miss) if miss else None)
            or diagnosis.uncached_package(result, lookups, view)
            or diagnosis.hidden_variable(code, job, lookups, self._packages)
            or diagnosis.hidden_git_setting(code, self._contents.hidden_git_settings())
            or diagnosis.failed_write(job, result)
            or (diagnosis.TOO_SLOW if is_slowed and result.status == "timed out" else None)
        )
        if reason:
            return diagnosis.withheld(result, reason)
        return result if tracer else diagnosis.untraced(result)

    # Setting up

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
        if not self._state:
            with self._lock, shortages.reported():
                self._state = self._state or self._prepare()
        return self._state

    def _prepare(self) -> _Ready | str:
        bwrap = shutil.which("bwrap")
        if not bwrap:
            return "bubblewrap is not installed"
        if not self._project.is_dir():
            raise WorkbenchError(f"{self._project}: there is no such folder.")
        contents = self._contents
        optional = contents.layered_if_free()
        if layers := overlays(contents.layered(), optional, self._folders, self._processes):
            program = [*layers.enter, bwrap]
            traced, error = self._try_out(program)
            if not error:
                return _Ready(program, traced, layers, self._mount_table(layers))
            assert layers.holder
            self._processes.kill(layers.holder)

        # Overlays do not work here, so fall back to copies.
        traced, error = self._try_out([bwrap])
        if error:
            advice = _APPARMOR_ADVICE if _is_apparmor(error) else ""
            return f"bubblewrap does not work here ({error}){advice}"
        layers = copies(contents.layered(as_copies=True), self._folders)
        return _Ready([bwrap], traced, layers, self._mount_table(layers))

    def _try_out(self, program: list[str]) -> tuple[bool, str | None]:
        """Whether this bubblewrap's hooks can be traced, and its error if it does not work."""
        if syscalls.by_number() and not self._probe(program, traced=True):
            return True, None
        return False, self._probe(program, traced=False)

    def _probe(self, program: list[str], traced: bool) -> str | None:
        """Run an empty command in bubblewrap. Returns the error, if there is one."""
        with Launch(program, _PROBE_OPTIONS, self._processes, traced) as launch:
            result = run_command(_PROBE, threading.Event(), launch.start, self._processes)
        if result.exit_code != 0:
            shortages.raise_if_named_in(result.stderr)
            return result.stderr.strip() or result.detail or f"exit {result.exit_code}"
        if traced and not (launch.tracer and launch.tracer.lookups()):
            return "its system calls cannot be read"
        return None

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
        result = sandbox.run_program(job, stop)
        folders.require_room()
        return result


def _is_apparmor(error: str) -> bool:
    with suppress(OSError):
        return _APPARMOR_SWITCH.read_text().strip() == "1"
    return "Failed RTM_NEWADDR" in error
