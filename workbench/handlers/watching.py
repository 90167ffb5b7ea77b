"""Finds out which of a project's files hooks have written.

An overlay collects all writes in one folder, so only that is listed, however large the project is.
Elsewhere the project itself is listed, from the top down, as far as `WATCHED_FILES` allows.
"""

import os
import stat
from collections import deque
from collections.abc import Callable
from pathlib import Path

from workbench.engine.changes import FileChange
from workbench.limits import KEPT_CHARACTERS, MEGABYTE, WATCHED_FILES

_IGNORED = {".git", ".venv", "__pycache__", "node_modules"}
_READ_AHEAD_FILES = 200
_READ_AHEAD_BYTES = 2 * MEGABYTE

Listing = dict[str, os.stat_result]


class Watcher:
    """Compares a folder with how it was.

    Args:
        listed: The project as hooks see it, or an overlay's folder of writes.
        read: Gives the text that hooks see at a path relative to the project.
        real: The project on disk, if hooks write to a throw-away version of it.
        overlay: Whether `listed` is an overlay's folder.

    Attributes:
        skipped: The folders that are not watched, because the project is too large.
    """

    def __init__(
        self,
        listed: Path,
        read: Callable[[Path], str | None],
        real: Path | None = None,
        overlay: bool = False,
    ) -> None:
        self._listed = listed
        self._read = read
        self._real = real
        self._overlay = overlay
        self.skipped: set[str] = set()
        self._files = self._list(WATCHED_FILES)
        self._texts: dict[str, str | None] = {}
        self._read_ahead()

    def changes(self) -> list[FileChange]:
        """What was written since the last call."""
        now = self._list(2 * WATCHED_FILES)  # with room for what hooks add
        changes = []
        for name in sorted(self._files.keys() | now.keys()):
            status = now.get(name)
            if _stamp(status) == _stamp(self._files.get(name)) or self._is_skipped(name):
                continue
            existed, before = self._earlier(name)
            if _exists(status):
                after = self._texts[name] = self._text(name, status)
                changes.append(FileChange(name, "changed" if existed else "created", before, after))
            elif existed:
                changes.append(FileChange(name, "deleted", before, ""))
        self._files = now
        return changes

    def _list(self, most: int) -> Listing:
        files: Listing = {}
        seen = 0
        folders = deque([""])
        while folders:
            folder = folders.popleft()
            if seen >= most or folder in self.skipped:
                self.skipped.add(folder)
                continue
            try:
                entries = list(os.scandir(self._listed / folder))
                if len(entries) > most:
                    self.skipped.add(folder)
                    continue
                seen += len(entries)
                for entry in entries:
                    if entry.name in _IGNORED:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(f"{folder}{entry.name}/")
                    else:
                        files[folder + entry.name] = entry.stat(follow_symlinks=False)
            except OSError:
                continue  # a hook that still runs has just removed it, or it may not be read
        return files

    def _is_skipped(self, name: str) -> bool:
        return name.startswith(tuple(self.skipped))

    def _read_ahead(self) -> None:
        """Keep the texts of the newest files, since a write would destroy them."""
        newest = sorted(self._files, key=lambda name: -self._files[name].st_mtime_ns)
        kept = 0
        for name in newest[:_READ_AHEAD_FILES]:
            if kept < _READ_AHEAD_BYTES and not self._is_as_on_disk(name):
                self._texts[name] = self._text(name, self._files[name])
                kept += len(self._texts[name] or "")

    def _is_as_on_disk(self, name: str) -> bool:
        on_disk = self._on_disk(name)
        listed = self._files[name]
        if on_disk is None:
            return False
        return (on_disk.st_mtime_ns, on_disk.st_size) == (listed.st_mtime_ns, listed.st_size)

    def _on_disk(self, name: str) -> os.stat_result | None:
        if self._real and os.path.lexists(self._real / name):
            return os.lstat(self._real / name)
        return None

    def _earlier(self, name: str) -> tuple[bool, str | None]:
        """Whether the file existed at the last listing, and its text then."""
        if name in self._files:
            if not _exists(self._files[name]):
                return False, ""
            if name in self._texts or not self._is_as_on_disk(name):
                return True, self._texts.get(name)
        elif not self._overlay:
            return False, ""
        status = self._on_disk(name)
        if self._real is None or status is None:
            return False, ""
        if not _is_small_file(status) or not os.access(self._real / name, os.R_OK):
            return True, None
        return True, _unless_binary((self._real / name).read_bytes().decode(errors="replace"))

    def _text(self, name: str, status: os.stat_result | None) -> str | None:
        if status is None or not _is_small_file(status):
            return None
        return _unless_binary(self._read(Path(name)))


def _stamp(status: os.stat_result | None) -> object:
    return status and (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)


def _exists(status: os.stat_result | None) -> bool:
    """An overlay marks what was deleted with a character device."""
    return status is not None and not stat.S_ISCHR(status.st_mode)


def _is_small_file(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) and status.st_size <= KEPT_CHARACTERS


def _unless_binary(text: str | None) -> str | None:
    return None if text is None or "\0" in text else text
