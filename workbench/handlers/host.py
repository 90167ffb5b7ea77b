"""Where a bench's hooks run: a scratch project, the sandbox, a copy, or the project itself."""

import os
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from workbench import shortages
from workbench.engine.concurrency import start_thread
from workbench.engine.jobs import Command, Job, McpCall, Question, Request, Result, StopFlag, Task
from workbench.errors import WorkbenchError
from workbench.handlers import files, toolchains
from workbench.handlers.command import run_command
from workbench.handlers.folders import Folders
from workbench.handlers.homes import copy_home, link_into_home, real_homes
from workbench.handlers.mirrors import Mirror
from workbench.handlers.processes import Processes, Start
from workbench.handlers.watching import Watcher

if TYPE_CHECKING:
    from workbench.handlers.copies import ProjectCopy
    from workbench.handlers.rows import Rows
    from workbench.handlers.sandbox import Sandbox
    from workbench.handlers.sandbox.contents import Contents


class LocalHost:
    """Runs hooks on this machine, for many sessions and threads. Creates files only when needed.

    Args:
        project: None for an empty scratch project called `scratch_name`, which has no sandbox.
        home: The hooks' `$HOME`. None for an empty scratch folder.
        sandbox: True for bubblewrap, "copy" for a throw-away copy with no isolation, False to run
            in the project itself.
        visible: Other files and folders that sandboxed hooks may read. The list may grow later.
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
        self.sandboxed = project is not None and sandbox is True
        self.copying = project is not None and sandbox == "copy"
        self.folders = Folders()
        self._named_project = project.resolve() if project else None
        self._named_home = home.resolve() if home else None
        self._scratch_name = scratch_name
        self._spares: weakref.WeakSet[LocalHost] = weakref.WeakSet()
        self._project: Path | None = None
        self._home: Path | None = None
        self._visible = visible
        self._copy: ProjectCopy | None = None
        self._copies: list[Mirror] = []
        self._edits: dict[Path, str] = {}
        self._lock = threading.RLock()
        self._processes = Processes()
        self._finalizer = weakref.finalize(
            self, _clean_up, self._spares, self._processes, self.folders, os.getpid()
        )
        self._sandbox: Sandbox | None = None
        if self.sandboxed:
            # Slow to import, and not needed with --no-sandbox.
            from workbench.handlers import sandbox as bubblewrap

            self._sandbox = bubblewrap.Sandbox(self.contents(), self.folders, self._processes)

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
        self.folders.get("scratch/writable")
        return self.folders.get("scratch")

    def contents(self) -> "Contents":
        """What is in a sandbox for this host's hooks."""
        return self._contents

    @cached_property
    def _contents(self) -> "Contents":
        from workbench.handlers.sandbox.contents import Contents  # slow to import

        project = self._named_project or self.project
        return Contents(project, self._named_home, self._visible, self.folders)

    def environment(self) -> dict[str, str]:
        if self._sandbox:
            return self._sandbox.environment()
        home = {"HOME": str(self.home)}
        # Version managers look in `$HOME`, which is not the real one, unless they are told.
        return toolchains.manager_variables(real_homes()) | _inherited() | home

    # Its files

    @shortages.reported()
    def refresh(self) -> None:
        """Let hooks see the files as they are on disk now. Call it before a fire or a suite."""
        if not self._finalizer.alive:
            return
        with self._lock:
            mirrors = self._sandbox.refresh() if self._sandbox else self._copies
            for mirror in mirrors:
                edits = {
                    str(path.relative_to(mirror.real)): text
                    for path, text in self._edits.items()
                    if path.is_relative_to(mirror.real)
                }
                try:
                    mirror.follow(edits)
                except OSError as error:
                    shortages.raise_if_one(error)
                    problem = f"cannot take the edit of {error.filename}: {error.strerror}"
                    raise WorkbenchError(f"{mirror.real}: {problem}.") from None
            if self._named_project and not self._named_home and not self._sandbox:
                link_into_home(self.home, self._visible)

    def overlay(self, edits: Mapping[Path, str]) -> None:
        """From now on, hooks see these texts in place of the files. The disk stays as it is.

        Each call replaces the edits of the one before, so `{}` goes back to the disk. A path is
        relative to the project, or absolute; it lies in the project or in the named home folder.
        """
        if edits and not (self._named_project and self.disposable):
            raise WorkbenchError(
                'Unsaved edits need a loaded project, and sandbox=True or sandbox="copy".'
            )
        real = {}
        for name, text in edits.items():
            path = Path(os.path.realpath(Path(self._named_project or "", name)))
            if path.is_dir() or not any(path.is_relative_to(each.real) for each in self._mirrors()):
                raise WorkbenchError(f"{name}: is not a file in the project or the loaded home.")
            real[path] = text
        self._edits = real
        self.refresh()

    def watch(self) -> Watcher:
        """Start to watch the project for the files that hooks write."""
        if self.copying or (self._sandbox and not self._sandbox.problem()):
            for mirror in self._mirrors():
                if mirror.real == self._named_project:
                    listed = mirror.writes or mirror.shown
                    return Watcher(listed, self.read_file, mirror.real, bool(mirror.writes))
        return Watcher(self.project, self.read_file)

    def read_file(self, path: Path) -> str | None:
        return files.read(self.project / path, self._locate)

    @shortages.reported()
    def write_file(self, path: Path, text: str, executable: bool = False) -> bool:
        if not self.disposable or (self._sandbox and self._sandbox.problem()):
            return False
        if self._sandbox:
            self._sandbox.forget_code()
        return files.write(self.project / path, text, self.project, self._locate, executable)

    def remove_file(self, path: Path) -> None:
        if self.disposable:
            files.unlink(self.project / path, self.project, self._locate)

    def writable(self) -> Path:
        """Where the scratch folder's `writable` is stored, as this host's hooks see it."""
        if self._sandbox:
            return self.folders.get("scratch/writable")
        return self.scratch / "writable"

    # Its jobs

    @shortages.reported()
    def run(self, job: Job, stop: StopFlag) -> Result:
        if not self._finalizer.alive:
            return Result("abandoned", None, detail="Its bench had been closed.")
        if isinstance(job, Question):
            raise TypeError("A question is for the judge.")
        if isinstance(job, Request):
            return self._post(job, stop)
        if self._sandbox:
            result = self._sandbox.run(job, lambda start: self._run_process(start, stop, job))
        else:
            run_job = partial(self._run_process, self._processes.start, stop)
            result = self._copy.run(job, run_job) if self._copy else run_job(job)
        self.folders.require_room()
        return result

    def start(self, work: Callable[[], object]) -> Task:
        return start_thread(work)

    def close(self) -> None:
        """Kill whatever hooks left running, and remove our folders. Also happens at exit."""
        self._finalizer()

    def rows(self, sandboxed: bool = False) -> "Rows":
        """Hosts for the rows of one suite. `sandboxed` isolates them even if this host does not."""
        from workbench.handlers.rows import Rows  # not needed for a fire

        return Rows(self, sandboxed or self.sandboxed)

    def own_folders(self) -> list[Path]:
        """The folders of ours in which hooks write, where they run in the project itself."""
        folders = [self.scratch / "writable"]
        if not self._named_home:
            folders.append(self.home)
        if not self._named_project:
            folders.append(self.project)
        return folders

    def _run_process(self, start: Start, stop: StopFlag, job: Command | McpCall) -> Result:
        if isinstance(job, Command):
            return run_command(job, stop, start, self._processes)
        from workbench.handlers.mcp import call_tool  # optional, and slow to import

        return call_tool(job, stop, start, self._processes)

    def _post(self, job: Request, stop: StopFlag) -> Result:
        if self._sandbox:
            detail = "The request was not sent: the sandbox has no network."
            return Result("withheld", None, detail=detail)
        from workbench.handlers.http import post  # http.client and ssl are slow to import

        return post(job, stop)

    def _mirrors(self) -> list[Mirror]:
        if self._sandbox:
            return self._sandbox.mirrors()
        _ = self.project, self.home  # the copies are made on first use
        return self._copies

    def _locate(self, path: Path) -> Path | None:
        return self._sandbox.locate(path) if self._sandbox else path

    def _make_project(self) -> Path:
        named = self._named_project
        if not named:
            return self.folders.get(f"work/{self._scratch_name}")
        if not self.copying:
            return named
        from workbench.handlers.copies import ProjectCopy  # only for --copy

        self._copy = ProjectCopy(named, self.folders)
        self._copies += self._copy.mirrors
        return self._copy.path

    def _make_home(self) -> Path:
        if self._sandbox:
            return self.contents().home
        if self._named_home and not self.copying:
            return self._named_home
        home = self.folders.get("home")
        if self._named_home:
            self._copies += copy_home(self._named_home, home)
        if self._named_project and self._named_home in (None, *real_homes()):
            from workbench.handlers.git_settings import users_git_settings  # only for a project

            link_into_home(home, [] if self._named_home else self._visible)
            users_git_settings(self._named_project).write_to(home)
        return home


def _inherited() -> dict[str, str]:
    """Our own variables. `os.environ.copy()` fails if another thread removes one meanwhile."""
    return {name: value for name in os.environ if (value := os.environ.get(name)) is not None}


def _clean_up(
    spares: "weakref.WeakSet[LocalHost]", processes: Processes, folders: Folders, owner_pid: int
) -> None:
    if os.getpid() == owner_pid:  # not in a forked child
        try:
            for spare in list(spares):
                spare.close()
            processes.close()
        finally:
            folders.remove()
