"""Editing a loaded project's scripts and settings. An edit lives in the bench until it is saved."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from workbench import limits
from workbench.engine.changes import FileChange
from workbench.engine.settings import Hook
from workbench.errors import WorkbenchError
from workbench.formats.documents import save_edit
from workbench.workspace import Workspace
from workbench.workspace.hook_files import needs_of


class EditedFile(NamedTuple):
    """`read` is what the disk held when the file was opened or last saved."""

    label: str
    read: str
    text: str

    @property
    def unsaved(self) -> bool:
        return self.text != self.read

    @property
    def diff(self) -> str:
        return FileChange(self.label, "changed", self.read, self.text).diff


class FileEdits:
    """The files that were opened, by real path."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.files: dict[Path, EditedFile] = {}
        self._first_texts: dict[str, str] = {}

    @property
    def unsaved(self) -> dict[Path, EditedFile]:
        return {path: file for path, file in self.files.items() if file.unsaved}

    @property
    def changed_texts(self) -> dict[str, str]:
        """By label, each text that is not what it was when first opened, saved or not."""
        files = list(self.files.values())
        return {f.label: f.text for f in files if f.text != self._first_texts[f.label]}

    def open(self, path: Path) -> None:
        """Read a file from disk, unless it has an unsaved edit."""
        if path not in self.unsaved:
            self.files[path] = self._read(path)

    def can_edit(self, path: Path) -> bool:
        """The administrator's files, and others outside the loaded folders, are only shown."""
        locations = self.workspace.locations
        folders = (locations.project, locations.home)
        return any(folder and path.is_relative_to(folder) for folder in folders)

    def change(self, path: Path, text: str) -> None:
        self._put(path, self.files[path]._replace(text=text))

    def save(self, path: Path) -> None:
        file = self.files[path]
        if not file.unsaved:
            raise WorkbenchError(f"{file.label} has no edit to save.")
        save_edit(path, file.text, read=file.read.encode())
        self._put(path, file._replace(read=file.text))

    def put_back(self, files: dict[Path, EditedFile]) -> None:
        """Go on with the edits of an earlier kernel."""
        for path, file in files.items():
            if path != path.resolve() or not self.can_edit(path):
                raise WorkbenchError(f"{path}: has an edit, but is not in the loaded folders.")
            self._first_texts.setdefault(file.label, file.read)
            self._put(path, file)

    def reload(self, path: Path) -> Callable[[], None]:
        """Drop the edit, and read the file again. Returns the function that undoes this."""
        dropped = self.files[path]
        if path.exists():
            self._put(path, self._read(path))
        else:
            self._put(path, dropped._replace(text=dropped.read))

        def restore() -> None:
            if self.files[path].unsaved:
                raise WorkbenchError(f"{dropped.label} has a newer edit. Save or discard it first.")
            self._put(path, dropped)

        return restore

    def _read(self, path: Path) -> EditedFile:
        label = self.workspace.load().setup.label(path)
        try:
            text = limits.read_bounded(path, label).decode()
        except UnicodeDecodeError:
            raise WorkbenchError(f"{label}: is not UTF-8 text, so it cannot be shown.") from None
        self._first_texts.setdefault(label, text)
        return EditedFile(label, read=text, text=text)

    def _put(self, path: Path, file: EditedFile) -> None:
        self.files[path] = file
        if self.workspace.host.disposable:
            self.workspace.edit({each: edited.text for each, edited in self.unsaved.items()})
        else:  # hooks run in the project itself, where only a saved edit can take part
            self.workspace.changed()


def files_of(workspace: Workspace, hook: Hook) -> list[Path]:
    """The scripts of a hook from disk, with their helpers, then the file that it stands in."""
    return _existing([*needs_of(workspace, hook).scripts, hook.source.path])


def project_files(workspace: Workspace) -> list[Path]:
    """Every settings file, even one too broken to give a hook, then every hook's scripts."""
    loaded = workspace.load()
    paths = [file.path for file in loaded.runtime.files(loaded.setup)]
    for hook in loaded.settings.hooks:
        if hook.name not in workspace.state.drafts:
            paths += files_of(workspace, hook)
    return _existing(paths)


def _existing(paths: list[Path]) -> list[Path]:
    return list(dict.fromkeys(path.resolve() for path in paths if path.is_file()))
