"""Notes how a folder is, so that what hooks write there can be found and undone."""

import os
import stat
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

from workbench.handlers import files
from workbench.handlers.folders import make_removable

_Stamp = tuple[int, ...]


class Snapshot:
    """The names, sizes and times of a folder's files, `without` some. No content is kept."""

    def __init__(self, folder: Path, without: Collection[Path] = ()) -> None:
        self.folder = folder
        self._without = without
        self._stamps = self._list()

    def changes(self) -> list[str]:
        """What has been created, changed or removed since, each folder before its files."""
        now = self._list()
        names = now.keys() | self._stamps.keys()
        return sorted(name for name in names if now.get(name) != self._stamps.get(name))

    def had(self, name: str) -> bool:
        return name in self._stamps

    def had_folder(self, name: str) -> bool:
        return self.had(name) and stat.S_ISDIR(self._stamps[name][0])

    def remove_additions(self) -> bool:
        """Undo what hooks wrote, if they only added to the folder. Returns whether they did."""
        changes = self.changes()
        if any(map(self.had, changes)):
            return False
        for name in changes:
            self._remove(name)
        return True

    def restore(self, changes: list[str], put_back: Callable[[str], None]) -> None:
        """Undo these changes. `put_back` makes a file or a folder as it was."""
        for name in changes:
            if self.had_folder(name):
                if name:
                    files.make_folder(self.folder, Path(name))
                os.chmod(self.folder / name, stat.S_IMODE(self._stamps[name][0]))
            elif self.had(name):
                put_back(name)
            else:
                self._remove(name)
        if any(map(self.had, changes)):
            self._stamps = self._list()

    def _remove(self, name: str) -> None:
        parent = os.path.dirname(name)
        if self.had_folder(parent):  # otherwise it has gone with its folder
            make_removable(self.folder / name)
            files.remove(self.folder, Path(name))

    def _list(self) -> dict[str, _Stamp]:
        stamps = {name: _stamp(status) for name, status in walk(self.folder, self._without)}
        with suppress(FileNotFoundError):
            stamps[""] = _stamp(self.folder.lstat())
        return stamps


def walk(root: Path, without: Collection[Path] = ()) -> Iterator[tuple[str, os.stat_result]]:
    """All that is under `root`, by relative path."""
    skipped = set(map(str, without))
    folders = [""]
    while folders:
        folder = folders.pop()
        unreadable = suppress(FileNotFoundError, NotADirectoryError, PermissionError)
        with unreadable, os.scandir(f"{root}/{folder}") as entries:
            for entry in entries:
                if entry.path in skipped:
                    continue
                status = entry.stat(follow_symlinks=False)
                if stat.S_ISDIR(status.st_mode):
                    folders.append(f"{folder}{entry.name}/")
                yield folder + entry.name, status


def _stamp(status: os.stat_result) -> _Stamp:
    if stat.S_ISDIR(status.st_mode):  # what changes in it has stamps of its own
        return status.st_mode, status.st_ino
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
