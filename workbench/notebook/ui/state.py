"""The screen's state: a bench, what is running, and what was fired. It holds no widget."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Event, RLock
from typing import Any, NamedTuple
from warnings import catch_warnings

from workbench.bench import Workbench, bench_on, workspace_of
from workbench.engine.settings import Hook
from workbench.engine.trace import Timeline, Trace
from workbench.errors import CancelledError, WorkbenchError
from workbench.export import Export
from workbench.notebook.location import notebook_path
from workbench.notebook.ui.background import Background
from workbench.notebook.ui.file_edits import FileEdits
from workbench.notebook.ui.forms import OpenForm
from workbench.notebook.ui.history import HistoryEntry, Snapshot, snapshot
from workbench.notebook.ui.kept_tests import KeptTests
from workbench.notebook.ui.project_changes import ProjectChanges
from workbench.notebook.ui.requests import FireRequest
from workbench.notebook.ui.reruns import Reruns
from workbench.notebook.ui.withheld import Withheld
from workbench.workspace import as_path
from workbench.workspace.record import record_file

MAX_HISTORY = 50
"""How many fires are kept."""


def message_of(error: Exception) -> str:
    if isinstance(error, WorkbenchError):
        return str(error)
    return f"{type(error).__name__}: {error}"


class ExportTarget(NamedTuple):
    """The folder that the screen exports to, as it was typed, and the export's name."""

    folder: str = ""
    name: str = ""


def _real_folder(text: str) -> Path:
    return Path(os.path.realpath(as_path(text, "project's folder")))


class ScreenState:
    """What the panels share.

    Attributes:
        observers: Called after every change, whoever made it.
        progress_observers: Also called whenever the running fire starts a hook.
        started: The names of the hooks that the running fire has started.
        editing: A form is open, whose hook is not yet in the bench.
        form: What it holds, if that is a script.
        failure: Why the last fire has no result.
    """

    def __init__(self, bench: Workbench) -> None:
        self.workspace = workspace_of(bench)
        # The user's own object moves on when another folder is opened.
        self.bench = bench_on(self.workspace)
        self.edits = FileEdits(self.workspace)
        self.kept = KeptTests(self.workspace)
        self.reruns = Reruns(self.kept, self.changed, self.follow_project)
        self.project_changes = ProjectChanges(self.workspace, self.use_pack)
        self.chosen_export = ExportTarget()
        self.history: list[HistoryEntry] = []
        self.running: FireRequest | None = None
        self.started: list[str] = []
        self.failure = ""
        self.editing = False
        self.form: OpenForm | None = None
        self.withheld = Withheld()
        self.observers: list[Callable[[], None]] = []
        self.progress_observers: list[Callable[[], None]] = []
        self.saving_observers: list[Callable[[], None]] = [self._learn_secrets]
        self.firing = Background()
        self._lock = RLock()

    def changed(self) -> None:
        self._notify(self.progress_observers + self.observers + self.saving_observers)

    def save(self) -> None:
        """After a change that no panel shows."""
        self._notify(self.saving_observers)

    def follow_project(self) -> None:
        """Call it between changes of the bench, never from an observer in the middle of one."""
        with self._lock:
            self.project_changes.follow()

    def _learn_secrets(self) -> None:
        """Also while nothing is saved, since a later edit or change of `env` can hide them."""
        self.withheld.learn(self.workspace)
        for path, file in self.edits.unsaved.items():
            self.withheld.learn_file(path, file.read)

    def snapshot(self) -> Snapshot:
        return snapshot(self.workspace, self.edits.changed_texts)

    def use_pack(self, name: str, settings: dict[str, Any]) -> list[str]:
        """Returns notes on what the runtime leaves out of it."""
        with catch_warnings(record=True, action="always", category=UserWarning) as warned:
            self.bench.use(name, replace=True, **settings)
        return [str(warning.message) for warning in warned]

    @property
    def export_target(self) -> ExportTarget:
        """What the user chose; or else the last export, the loaded project, the notebook's name."""
        exported = self.workspace.state.exported
        depth = len(Path(record_file(self.workspace.runtime)).parts)
        names = {path.parents[depth - 1]: each.name for path, each in exported.items()}
        usual = self.workspace.locations.project or next(reversed(names), "")
        folder = self.chosen_export.folder or str(usual)
        earlier = names.get(_real_folder(folder)) if folder else ""
        return ExportTarget(folder, self.chosen_export.name or earlier or notebook_path().stem)

    @property
    def export_folder(self) -> Path | None:
        folder = self.export_target.folder
        return _real_folder(folder) if folder else None

    def choose_export(self, folder: str, name: str) -> None:
        """A name that the user did not type goes on following the folder."""
        typed = self.chosen_export.name if name == self.export_target.name else name
        self.chosen_export = ExportTarget(folder, typed)

    def export(self, folder: Path, *, dry_run: bool, prune: bool = False) -> Export:
        return self.bench.export(folder, dry_run=dry_run, name=self.export_target.name, prune=prune)

    def close(self) -> None:
        self.firing.cancel()
        self.reruns.allowed = False
        self.reruns.forget()
        self.saving_observers = []

    def fire_again(self) -> None:
        if self.history:
            self.fire(self.history[-1].request)

    def fire(self, request: FireRequest) -> None:
        """Start a fire, unless one is running. It gets a thread, so that Cancel can be clicked."""
        if self.running:
            return
        policy = self.snapshot()
        self.running = request
        self.started = []
        self.failure = ""
        self.changed()
        self.firing.start(partial(self._run, request, policy))

    def wait(self) -> None:
        """Return once nothing is running."""
        self.firing.wait()
        self.reruns.running.wait()

    def _run(self, request: FireRequest, policy: Snapshot, cancel: Event) -> None:
        try:
            result = request.play(self.workspace, cancel, self._on_hook)
            self._record(request, policy, result)
            self.reruns.after_fire()
        except CancelledError:
            self.failure = "Cancelled. The hooks were stopped, so there is no verdict."
        except Exception as error:
            self.failure = message_of(error)
        self.running = None
        self.changed()

    def _record(self, request: FireRequest, policy: Snapshot, result: Trace | Timeline) -> None:
        number = 1
        before = None
        for old in self.history:
            number = old.number + 1
            if old.request.steps == request.steps:
                # Without its own link, so that a chain does not keep dropped entries alive.
                before = old._replace(before=None)
        entry = HistoryEntry(number, request, policy, result, before)
        self.history = [*self.history, entry][-MAX_HISTORY:]

    def _on_hook(self, hook: Hook) -> None:
        self.started.append(hook.name)
        self._notify(self.progress_observers)

    def _notify(self, listeners: list[Callable[[], None]]) -> None:
        with self._lock:
            for listener in listeners:
                listener()
