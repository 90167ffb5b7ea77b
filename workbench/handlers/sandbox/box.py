"""One host's sandbox: set up on first use, then shared by all its hooks."""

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
from workbench.handlers.sandbox import blame, toolchains
from workbench.handlers.sandbox.launch import Launch
from workbench.handlers.sandbox.layers import Layers, copies, overlays
from workbench.handlers.sandbox.view import View

# Neither --new-session, as each hook has one, nor --die-with-parent, which would end background children.
_ISOLATION = ["--unshare-all", "--cap-drop", "ALL"]
_LAST_MOUNTS = ["--dev", "/dev", "--proc", "/proc", "--remount-ro", "/"]


class _Ready(NamedTuple):
    program: list[str]
    layers: Layers
    view: View


class Sandbox:
    """Hooks from disk are isolated. The user's own share only the throw-away project and home with them."""

    def __init__(
        self,
        project: Path,
        home: Path | None,
        visible: Sequence[Path],
        folders: Folders,
        processes: Processes,
    ) -> None:
        self._project, self._home = project, home
        self._visible = [form for path in visible for form in (path.absolute(), path.resolve())]
        self._folders, self._processes = folders, processes
        self._state: _Ready | str | None = None
        self._lock = threading.Lock()

    def problem(self) -> str | None:
        """Set the sandbox up; why that is impossible, if it is."""
        state = self._prepared()
        return state if isinstance(state, str) else None

    def environment(self) -> dict[str, str]:
        # The project is a mount of its own, at whose edge git would stop looking for the repository.
        return (
            self._manager_variables
            | toolchains.inherited()
            | {"GIT_DISCOVERY_ACROSS_FILESYSTEM": "1"}
        )

    def run(
        self, job: Command | McpCall, own: bool, carry_out: Callable[[Start], Result]
    ) -> Result:
        ready = self._prepared()
        if isinstance(ready, str):
            raise WorkbenchError(
                f"{self._project}: its hooks are someone's code and run in a sandbox, but {ready}. "
                'Choose --copy (sandbox="copy": in a throw-away copy, with no isolation) '
                "or --no-sandbox (sandbox=False: in place, as the agent would run them)."
            )
        with Launch(ready.program, _options(ready, own), self._processes) as launch:
            result = carry_out(launch.start)
            if result.stderr.startswith(("bwrap: ", "nsenter: ")) and not launch.hook_exited():
                return blame.not_started(job, result, None if own else ready.view)
            return result if own else blame.review(job, result, ready.view, launch.tried_network())

    def locate(self, path: Path) -> Path | None:
        """Where the file that hooks see at this path is stored."""
        if not self._state and path.is_relative_to(self._project):
            return path  # nothing has been written yet
        if not self._state and self._project.is_relative_to(path):
            return None
        ready = self._prepared()
        if isinstance(ready, str):
            return path
        stored = ready.view.stored(path)
        return ready.layers.root / stored.relative_to("/") if stored else None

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
        if layers and not self._complaint([*layers.enter, bwrap]):
            return self._ready(bwrap, layers)
        if layers and layers.holder:
            self._processes.kill(layers.holder)
        if complaint := self._complaint([bwrap]):
            return f"bubblewrap does not work here ({complaint})"
        parts = [part.resolve() for home in homes for part in parts_to_copy(home)]
        return self._ready(bwrap, copies([self._project, *parts], self._folders))

    def _complaint(self, program: list[str]) -> str | None:
        """Try bubblewrap out."""
        argv = [*program, *_ISOLATION, "--ro-bind", "/", "/", *_LAST_MOUNTS, "/bin/sh", "-c", ":"]
        job = Command(argv, "", Path("/"), {}, 30)
        result = run_command(job, threading.Event(), self._processes.start, self._processes)
        if result.exit_code == 0:
            return None
        return result.stderr.strip() or result.detail or f"exit {result.exit_code}"

    def _ready(self, bwrap: str, layers: Layers) -> _Ready:
        # We write in the scratch folder and run scripts from it, so hooks must not plant links or code there.
        scratch = [
            self._folders.get("scratch/writable"),
            *([] if self._home else [self._folders.get("home")]),
        ]
        view = View(
            self._project,
            readable=[*self._visible, *([self._home] if self._home else [])],
            layers=layers.sources,
            ours=self._folders.get("scratch"),
            scratch=scratch,
            private={
                Path(name): self._folders.get(f"private{name}") for name in ("/tmp", "/var/tmp")
            },
        )
        return _Ready([*layers.enter, bwrap], layers, view)


def _options(ready: _Ready, own: bool) -> list[str]:
    if not own:
        return [*_ISOLATION, *ready.view.arguments(), *_LAST_MOUNTS]
    options = ["--dev-bind", "/", "/"]
    for folder, source in sorted(ready.layers.sources.items()):
        options += ["--bind", str(source), str(folder)]
    return options
