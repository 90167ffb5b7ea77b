"""The place where a bench's hooks run: a scratch project, the sandbox, a copy, or the project itself."""

import os
import threading
import weakref
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from workbench.engine.jobs import Command, Job, McpCall, Question, Request, Result, StopFlag
from workbench.handlers import files
from workbench.handlers.command import run_command
from workbench.handlers.folders import Folders, copy_folder
from workbench.handlers.processes import Processes, Start

if TYPE_CHECKING:
    from workbench.handlers.sandbox import Sandbox


class LocalHost:
    """Runs hooks on this machine, for many sessions and threads. Creates nothing until it is needed.

    Args:
        project: None is an empty scratch project called `scratch_name`, where every hook runs directly.
        home: The hooks' `$HOME`; None is an empty scratch folder.
        sandbox: True for bubblewrap, "copy" for a throw-away copy with no isolation, False for in place.
        visible: Other folders that sandboxed hooks may read.
    """

    def __init__(
        self,
        project: Path | None,
        home: Path | None = None,
        sandbox: bool | Literal["copy"] = True,
        visible: Sequence[Path] = (),
        scratch_name: str = "project",
    ) -> None:
        self.disposable = project is None or sandbox is not False
        self._named_project = project.resolve() if project else None
        self._named_home = home.resolve() if home else None
        self._copying = sandbox == "copy"
        self._scratch_name = scratch_name
        self._project: Path | None = None
        self._home: Path | None = None
        self._lock = threading.Lock()
        self._folders = Folders()
        self._processes = Processes()
        self._finalizer = weakref.finalize(
            self, _clean_up, self._processes, self._folders, os.getpid()
        )
        self._sandbox: Sandbox | None = None
        if self._named_project and sandbox is True:
            from workbench.handlers import sandbox as bubblewrap

            self._sandbox = bubblewrap.Sandbox(
                self._named_project, self._named_home, visible, self._folders, self._processes
            )

    @property
    def project(self) -> Path:
        if not self._project:
            with self._lock:
                self._project = self._project or self._make_project()
        return self._project

    @property
    def home(self) -> Path:
        if not self._home:
            with self._lock:
                self._home = self._home or self._make_home()
        return self._home

    @property
    def scratch(self) -> Path:
        self._folders.get("scratch/writable")
        return self._folders.get("scratch")

    def environment(self, own: bool) -> dict[str, str]:
        variables = (
            self._sandbox.environment() if self._sandbox and not own else _inherited().copy()
        )
        variables["HOME"] = str(self.home)
        return variables

    def run(self, job: Job, own: bool, stop: StopFlag) -> Result:
        if not self._finalizer.alive:
            return Result("abandoned", None, detail="Its bench had been closed.")
        if isinstance(job, Question):
            raise TypeError("A question is for the judge.")
        if isinstance(job, Request):
            return self._post(job, own, stop)
        if self._sandbox and not (own and self._sandbox.problem()):
            return self._sandbox.run(job, own, lambda start: self._run_process(job, stop, start))
        return self._run_process(job, stop, self._processes.start)

    def read_file(self, path: Path) -> str | None:
        return files.read(self.project / path, self._locate)

    def write_file(self, path: Path, text: str) -> bool:
        if not self.disposable or (self._sandbox and self._sandbox.problem()):
            return False
        return files.write(self.project / path, text, self.project, self._locate)

    def close(self) -> None:
        """Kill whatever hooks left running, and remove our folders. Also happens at exit."""
        self._finalizer()

    def _run_process(self, job: Command | McpCall, stop: StopFlag, start: Start) -> Result:
        if isinstance(job, Command):
            return run_command(job, stop, start, self._processes)
        from workbench.handlers.mcp import call_tool

        return call_tool(job, stop, start, self._processes)

    def _post(self, job: Request, own: bool, stop: StopFlag) -> Result:
        if self._sandbox and not own:
            return Result(
                "withheld", None, detail="The request was not sent: the sandbox has no network."
            )
        from workbench.handlers.http import post

        return post(job, stop)

    def _locate(self, path: Path) -> Path | None:
        return self._sandbox.locate(path) if self._sandbox else path

    def _make_project(self) -> Path:
        named = self._named_project
        if not named:
            return self._folders.get(f"work/{self._scratch_name}")
        if not self._copying:
            return named
        from workbench.handlers.repositories import detach

        copy = self._folders.get(f"work/{named.name}")
        copy_folder(named, copy, relink=True)
        detach(named, copy, self._folders.get("history") / ".git")
        return copy

    def _make_home(self) -> Path:
        if self._named_home and not self._copying:
            return self._named_home
        home = self._folders.get("home")
        if self._named_home:
            from workbench.handlers.homes import copy_home

            copy_home(self._named_home, home)
        return home


def _inherited() -> dict[str, str]:
    """Our own variables. Decoding them is a tenth of a quick hook's time, so it is done only when they change."""
    return _decoded(tuple(vars(os.environ)["_data"].items()))


@lru_cache(maxsize=1)
def _decoded(_: object) -> dict[str, str]:
    return os.environ.copy()


def _clean_up(processes: Processes, folders: Folders, owner: int) -> None:
    if os.getpid() == owner:  # not in a forked child
        try:
            processes.close()
        finally:
            folders.remove()
