"""Where a bench's hooks run: a scratch project, the sandbox, a copy, or the project itself."""

import os
import re
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from workbench.engine.concurrency import start_thread
from workbench.engine.jobs import Command, Job, McpCall, Question, Request, Result, StopFlag, Task
from workbench.errors import WorkbenchError
from workbench.handlers import dependencies, files, toolchains
from workbench.handlers.command import run_command
from workbench.handlers.folders import Folders
from workbench.handlers.homes import copy_home, link_into_home, real_homes
from workbench.handlers.mirrors import Mirror
from workbench.handlers.processes import Processes, Start
from workbench.handlers.repositories import detach
from workbench.handlers.watching import Watcher

if TYPE_CHECKING:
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
        self._named_project = project.resolve() if project else None
        self._named_home = home.resolve() if home else None
        self._copying = sandbox == "copy"
        self._scratch_name = scratch_name
        self._project: Path | None = None
        self._home: Path | None = None
        self._visible = visible
        self._copies: list[Mirror] = []
        self._edits: dict[Path, str] = {}
        self._lock = threading.RLock()
        self._folders = Folders()
        self._processes = Processes()
        self._finalizer = weakref.finalize(
            self, _clean_up, self._processes, self._folders, os.getpid()
        )
        self._sandbox: Sandbox | None = None
        if self.sandboxed:
            # Slow to import, and not needed with --no-sandbox.
            from workbench.handlers import sandbox as bubblewrap

            self._sandbox = bubblewrap.Sandbox(self.contents(), self._folders, self._processes)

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

    def contents(self) -> "Contents":
        """What is in a sandbox for this host's hooks."""
        from workbench.handlers.sandbox.contents import Contents  # slow to import

        return Contents(self.project, self._named_home, self._visible, self._folders)

    def environment(self) -> dict[str, str]:
        if self._sandbox:
            return self._sandbox.environment()
        home = {"HOME": str(self.home)}
        # Version managers look in `$HOME`, which is not the real one, unless they are told.
        return toolchains.manager_variables(real_homes()) | _inherited() | home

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
        if self._copying or (self._sandbox and not self._sandbox.problem()):
            for mirror in self._mirrors():
                if mirror.real == self._named_project:
                    listed = mirror.writes or mirror.shown
                    return Watcher(listed, self.read_file, mirror.real, bool(mirror.writes))
        return Watcher(self.project, self.read_file)

    def run(self, job: Job, stop: StopFlag) -> Result:
        if not self._finalizer.alive:
            return Result("abandoned", None, detail="Its bench had been closed.")
        if isinstance(job, Question):
            raise TypeError("A question is for the judge.")
        if isinstance(job, Request):
            return self._post(job, stop)
        if self._sandbox:
            return self._sandbox.run(job, lambda start: self._run_process(job, stop, start))
        return self._run_process(self._in_copy(job), stop, self._processes.start)

    def start(self, work: Callable[[], object]) -> Task:
        return start_thread(work)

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
        from workbench.handlers.mcp import call_tool  # optional, and slow to import

        return call_tool(job, stop, start, self._processes)

    def _in_copy(self, job: Command | McpCall) -> Command | McpCall:
        """Settings are read in the real project, so a job can name paths there.

        Such are a script given by its full path, and the folder of a plugin inside the project.
        """
        if not self._copying or not self._named_project:
            return job
        real = f"{self._named_project}/"
        copy = f"{self.project}/"

        # The copy is matched first and left alone: it lies in the project if TMPDIR does.
        either = re.compile(rf"(?<![\w.~-])({re.escape(copy)}|{re.escape(real)})")

        def moved(text: str) -> str:
            return either.sub(lambda _: copy, f"{text}/")[:-1]

        # Inherited variables stay: PATH may start with the project's venv.
        env = {
            name: value if os.environ.get(name) == value else moved(value)
            for name, value in job.env.items()
        }
        argv = [moved(word) for word in job.argv]
        return job._replace(argv=argv, cwd=Path(moved(str(job.cwd))), env=env)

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
            return self._folders.get(f"work/{self._scratch_name}")
        if not self._copying:
            return named
        copy = self._folders.get(f"work/{named.name}")
        self._copies.append(Mirror(named, copy, relink=True))
        self._copies += detach(named, copy, self._folders.get("history") / ".git")
        for shared in dependencies.above(named):
            with suppress(FileExistsError):  # the nearest of a name counts
                (copy.parent / shared.name).symlink_to(shared)
        return copy

    def _make_home(self) -> Path:
        if self._named_home and not self._copying:
            return self._named_home
        home = self._folders.get("home")
        if self._named_home:
            self._copies += copy_home(self._named_home, home)
        return home


def _inherited() -> dict[str, str]:
    """Our own variables. `os.environ.copy()` fails if another thread removes one meanwhile."""
    return {name: value for name in os.environ if (value := os.environ.get(name)) is not None}


def _clean_up(processes: Processes, folders: Folders, owner_pid: int) -> None:
    if os.getpid() == owner_pid:  # not in a forked child
        try:
            processes.close()
        finally:
            folders.remove()
