"""A further host on a bench's project, which serves one row after another."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from workbench.engine.jobs import Job, Result, StopFlag
from workbench.handlers.host import LocalHost
from workbench.handlers.snapshots import Snapshot

if TYPE_CHECKING:
    from workbench.handlers.sandbox.contents import Contents


class SpareHost(LocalHost):
    """It has its parent's project, edits and scratch folder, and processes of its own.

    What the parent's hooks wrote is not there, unless they write in the project itself. With no
    `sandbox`, it also has the parent's home folder, and cannot be `reset`.
    """

    def __init__(self, parent: LocalHost, sandbox: bool | Literal["copy"]) -> None:
        self._parent = parent
        self._state: Literal["new", "used", "reset"] = "new"
        self._has_added_files = False
        self._rest_of_home: Snapshot | None = None
        project = parent._named_project or parent.project
        home = parent._named_home if sandbox else parent.home
        super().__init__(project, home, sandbox, parent._visible)
        self.disposable |= parent._named_project is None  # a scratch project
        with parent._lock:
            parent._spares.add(self)
        if parent._edits:
            self.overlay(parent._edits)

    @property
    def scratch(self) -> Path:
        return self._parent.scratch

    def contents(self) -> "Contents":
        return self._parent.contents()

    def environment(self) -> dict[str, str]:
        return self._environment.copy()

    @cached_property
    def _environment(self) -> dict[str, str]:
        return super().environment()

    def run(self, job: Job, stop: StopFlag) -> Result:
        self._use()
        return super().run(job, stop)

    def write_file(self, path: Path, text: str, executable: bool = False) -> bool:
        if self._sandbox and self._sandbox.problem():
            return False
        self._use()
        self._has_added_files = True
        return super().write_file(path, text, executable)

    def writable(self) -> Path:
        self._use()
        return super().writable()

    def end_jobs(self) -> None:
        """Kill what hooks left running outside a sandbox."""
        self._processes.end_all()

    def reset(self) -> bool:
        """Go back to the state before the first job. False if only a new host would be as good."""
        if self._state != "used":
            return True
        self._state = "reset"
        try:
            if self._sandbox:
                if self._has_added_files:
                    self._sandbox.forget_code()
                    self._has_added_files = False
                return self._sandbox.reset()
            self.end_jobs()
            if not all(mirror.undo() for mirror in self._copies):
                return False
            return not self._rest_of_home or self._rest_of_home.remove_additions()
        except OSError:
            return False

    def _use(self) -> None:
        """It is set up only now, so that rules alone need no sandbox."""
        with self._lock:
            if self._state == "new" and self._sandbox:
                self._sandbox.remember()
            elif self._state == "new" and self.copying:
                self._remember_copies()
            self._state = "used"

    def _remember_copies(self) -> None:
        for mirror in self._mirrors():
            mirror.remember()
        copied = [mirror.shown for mirror in self._mirrors()]
        if self.home not in copied:
            self._rest_of_home = Snapshot(self.home, without=copied)
