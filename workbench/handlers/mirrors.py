"""Keeps a throw-away folder in step with the real one.

What hooks wrote stays, until the same file changes on disk: then the disk wins. Edits that live
only in the bench win over both.
"""

import os
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from workbench.handlers import files
from workbench.handlers.folders import copy_folder, relinked

_FOLDER = ()  # the stamp of any folder, since what changes in it has stamps of its own

Stamps = dict[str, tuple[int, ...]]


class Mirror:
    """A real folder, and `shown`, the throw-away version that hooks get.

    Args:
        writes: For an overlay, the folder in which it collects writes. Without one, `shown` is
            filled with a copy.
        relink: As for `copy_folder`.
    """

    def __init__(
        self, real: Path, shown: Path, writes: Path | None = None, relink: bool = False
    ) -> None:
        self.real = real
        self.shown = shown
        self.writes = writes
        self._relink = relink
        self._edited: set[str] = set()
        self._followed_at = time.time_ns()
        self._stamps = self._real_stamps()
        if writes is None:
            copy_folder(real, shown, relink)

    def follow(self, edits: Mapping[str, str]) -> None:
        """Take over what has changed on disk, then write `edits`, given by relative path."""
        started = time.time_ns()
        stamps = self._real_stamps()
        outdated = self._edited | (self._stamps.keys() - stamps.keys())
        outdated |= {name for name, stamp in stamps.items() if self._has_changed(name, stamp)}
        for name in sorted(outdated - edits.keys()):
            with suppress(OSError):  # as in the first copy, what cannot be read is left out
                self._restore(name)
        for name, text in edits.items():
            mode = 0o755 if text.startswith("#!") else 0o644
            with suppress(OSError):
                mode = (self.real / name).stat().st_mode
            with files.replacing(self.shown, Path(name), mode) as file:
                file.write(text.encode(errors="replace"))
        self._edited = set(edits)
        self._stamps = stamps
        self._followed_at = started

    def _real_stamps(self) -> Stamps:
        """An overlay shows the disk by itself, except where it holds a file of its own."""
        if self.writes is None:
            return {name: _stamp(status) for name, status in _walk(self.real, self.shown)}
        stamps = {}
        for name, written in _walk(self.writes, self.shown):
            with suppress(OSError):
                status = os.lstat(self.real / name)
                if not stat.S_ISDIR(written.st_mode) and not stat.S_ISDIR(status.st_mode):
                    stamps[name] = _stamp(status)
        return stamps

    def _has_changed(self, name: str, stamp: tuple[int, ...]) -> bool:
        if self.writes and name not in self._stamps:
            return stamp[0] >= self._followed_at  # a hook wrote it since we last looked
        return stamp != self._stamps.get(name)

    def _restore(self, name: str) -> None:
        original = self.real / name
        if original.is_symlink():
            target = original.readlink()
            if self._relink:
                target = relinked(original, self.real, self.shown)
            files.remove(self.shown, Path(name))
            files.link(self.shown, Path(name), target)
        elif original.is_dir():
            files.make_folder(self.shown, Path(name))
        elif original.is_file():
            files.copy(original, self.shown, Path(name))
        else:
            files.remove(self.shown, Path(name))


def _walk(root: Path, shown: Path) -> Iterator[tuple[str, os.stat_result]]:
    """All that is under `root`, by relative path, except the folder that holds `shown`."""
    holders = {str(folder) for folder in (shown, *shown.parents)}
    folders = [""]
    while folders:
        folder = folders.pop()
        with suppress(OSError), os.scandir(f"{root}/{folder}") as entries:
            for entry in entries:
                if entry.path in holders:
                    continue
                status = entry.stat(follow_symlinks=False)
                if stat.S_ISDIR(status.st_mode):
                    folders.append(f"{folder}{entry.name}/")
                yield folder + entry.name, status


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    if stat.S_ISDIR(status.st_mode):
        return _FOLDER
    return status.st_ctime_ns, status.st_size, status.st_ino, status.st_mode
