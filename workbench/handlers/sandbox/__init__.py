"""Runs hooks in bubblewrap: no network, throw-away writes, and the user's files hidden.

A host has one `Sandbox`, which is set up on first use and then shared by all its hooks:

    layers        throw-away versions of the project and the home folder: overlays, or else copies
    toolchains    the interpreters and variables that hooks need
    mounts        the table of everything that a hook can see
    launch        one start of bubblewrap
    diagnosis     afterwards, whether a result is the hook's own or was caused by the sandbox
"""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from shutil import which
from typing import NamedTuple

from workbench.engine.jobs import Command, McpCall, Result
from workbench.errors import WorkbenchError
from workbench.handlers.command import run_command
from workbench.handlers.folders import Folders
from workbench.handlers.homes import parts_to_copy, real_homes
from workbench.handlers.processes import Processes, Start
from workbench.handlers.sandbox import diagnosis, toolchains
from workbench.handlers.sandbox.launch import Launch
from workbench.handlers.sandbox.layers import Layers, copies, overlays
from workbench.handlers.sandbox.mounts import MountTable

# No --new-session, since each hook has a session already. No --die-with-parent, since it would kill
# a hook's background children.
_ISOLATION = ["--unshare-all", "--cap-drop", "ALL"]
_LAST_MOUNTS = ["--dev", "/dev", "--proc", "/proc", "--remount-ro", "/"]
_PROBE_SECONDS = 30


class _Ready(NamedTuple):
    """A sandbox that works. `program` is the command line that starts bubblewrap."""

    program: list[str]
    layers: Layers
    mounts: MountTable


class Sandbox:
    """Isolates hooks from disk.

    The user's own hooks are not isolated, but see the same throw-away project and home folder.
    """

    def __init__(
        self,
        project: Path,
        home: Path | None,
        visible: Sequence[Path],
        folders: Folders,
        processes: Processes,
    ) -> None:
        self._project = project
        self._home = home
        self._visible = [form for path in visible for form in (path.absolute(), path.resolve())]
        self._folders = folders
        self._processes = processes
        self._state: _Ready | str | None = None  # a text says why it does not work
        self._lock = threading.Lock()

    def problem(self) -> str | None:
        """Set the sandbox up. Returns the reason if that fails."""
        state = self._prepared()
        return state if isinstance(state, str) else None

    def environment(self) -> dict[str, str]:
        variables = self._manager_variables | toolchains.inherited()
        # The project is a mount of its own, where git would stop looking for the repository.
        variables["GIT_DISCOVERY_ACROSS_FILESYSTEM"] = "1"
        return variables

    def run(self, job: Command | McpCall, own: bool, run_job: Callable[[Start], Result]) -> Result:
        """Call `run_job` with a function that starts processes in the sandbox."""
        ready = self._prepared()
        if isinstance(ready, str):
            raise WorkbenchError(
                f"{self._project}: its hooks are someone's code and run in a sandbox, but {ready}. "
                'Choose --copy (sandbox="copy": in a throw-away copy, with no isolation) '
                "or --no-sandbox (sandbox=False: in place, as the agent would run them)."
            )
        with Launch(ready.program, _options(ready, own), self._processes) as launch:
            result = run_job(launch.start)
            if result.stderr.startswith(("bwrap: ", "nsenter: ")) and not launch.hook_exited():
                return diagnosis.not_started(job, result, None if own else ready.mounts)
            if own:
                return result
            return diagnosis.review(job, result, ready.mounts, launch.tried_network())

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

    @cached_property
    def _manager_variables(self) -> dict[str, str]:
        return toolchains.manager_variables(real_homes())

    def _prepared(self) -> _Ready | str:
        with self._lock:
            self._state = self._state or self._prepare()
            return self._state

    def _prepare(self) -> _Ready | str:
        bwrap = which("bwrap")
        if not bwrap:
            return "bubblewrap is not installed"
        if not self._project.is_dir():
            raise WorkbenchError(f"{self._project}: there is no such folder.")
        homes = [self._home] if self._home and self._home.is_dir() else []
        layers = overlays([self._project, *homes], self._folders, self._processes)
        if layers and not self._probe([*layers.enter, bwrap]):
            return self._ready(bwrap, layers)

        # Overlays do not work here, so fall back to copies.
        if layers and layers.holder:
            self._processes.kill(layers.holder)
        if error := self._probe([bwrap]):
            return f"bubblewrap does not work here ({error})"
        parts = [part.resolve() for home in homes for part in parts_to_copy(home)]
        return self._ready(bwrap, copies([self._project, *parts], self._folders))

    def _probe(self, program: list[str]) -> str | None:
        """Run an empty command in bubblewrap. Returns the error, if there is one."""
        argv = [*program, *_ISOLATION, "--ro-bind", "/", "/", *_LAST_MOUNTS, "/bin/sh", "-c", ":"]
        job = Command(argv, stdin="", cwd=Path("/"), env={}, timeout=_PROBE_SECONDS)
        result = run_command(job, threading.Event(), self._processes.start, self._processes)
        if result.exit_code == 0:
            return None
        return result.stderr.strip() or result.detail or f"exit {result.exit_code}"

    def _ready(self, bwrap: str, layers: Layers) -> _Ready:
        # We write in the scratch folder and run scripts from it, so hooks must not plant links or
        # code there. They get one subfolder.
        writable = [self._folders.get("scratch/writable")]
        readable = list(self._visible)
        if self._home:
            readable.append(self._home)
        else:
            writable.append(self._folders.get("home"))
        private = {Path(name): self._folders.get(f"private{name}") for name in ("/tmp", "/var/tmp")}
        mounts = MountTable(
            self._project,
            readable=readable,
            layers=layers.sources,
            scratch=self._folders.get("scratch"),
            writable=writable,
            private=private,
        )
        return _Ready([*layers.enter, bwrap], layers, mounts)


def _options(ready: _Ready, own: bool) -> list[str]:
    if not own:
        return [*_ISOLATION, *ready.mounts.arguments(), *_LAST_MOUNTS]
    options = ["--dev-bind", "/", "/"]
    for folder, source in sorted(ready.layers.sources.items()):
        options += ["--bind", str(source), str(folder)]
    return options
