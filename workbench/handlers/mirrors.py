"""Keeps a throw-away folder in step with the real one.

What hooks wrote stays, until the same file changes on disk: then the disk wins. Edits that live
only in the bench win over both.
"""

import os
import stat
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from workbench import shortages
from workbench.handlers import files
from workbench.handlers.folders import copy_folder, make_removable, relinked
from workbench.handlers.snapshots import Snapshot, walk

_FOLDER = ()  # the stamp of any folder, since what changes in it has stamps of its own

Stamps = dict[str, tuple[int, ...]]


class Mirror:
    """A real folder, and `shown`, the throw-away version that hooks get.

    Args:
        writes: For an overlay, the folder in which it collects writes. Without one, `shown` is
            filled with a copy.
        relink: As for `copy_folder`.
        adjust: Is called with the name of each file that has been copied.
    """

    def __init__(
        self,
        real: Path,
        shown: Path,
        writes: Path | None = None,
        relink: bool = False,
        adjust: Callable[[str], None] | None = None,
    ) -> None:
        self.real = real
        self.shown = shown
        self.writes = writes
        self._relink = relink
        self._adjust = adjust
        self._edits: Mapping[str, str] = {}
        self._snapshot: Snapshot | None = None
        self._followed_at = time.time_ns()
        self._stamps = self._real_stamps()
        if writes is None:
            copy_folder(real, shown, relink)
        if adjust:
            for name in self._stamps:
                adjust(name)

    def follow(self, edits: Mapping[str, str]) -> None:
        """Take over what has changed on disk, then write `edits`, given by relative path."""
        started = time.time_ns()
        stamps = self._real_stamps()
        outdated = self._edits.keys() | (self._stamps.keys() - stamps.keys())
        outdated |= {name for name, stamp in stamps.items() if self._has_changed(name, stamp)}
        for name in sorted(outdated - edits.keys()):
            # As in the first copy, what cannot be read is left out.
            with suppress(OSError), shortages.reported():
                self._restore(name)
        for name, text in edits.items():
            self._write_edit(name, text)
        self._edits = edits
        self._stamps = stamps
        self._followed_at = started

    def remember(self) -> None:
        """Note the state to which `undo` goes back."""
        self._snapshot = Snapshot(self.writes or self.shown)

    def undo(self) -> bool:
        """Undo what hooks wrote. False, with nothing done, if they replaced a whole folder."""
        assert self._snapshot
        changes = self._snapshot.changes()
        if any(map(self._is_lost_folder, changes)):
            return False
        for name in changes:
            if name in self._edits:
                self._write_edit(name, self._edits[name])
            elif os.path.lexists(self.real / name):
                self._restore(name)
            else:
                make_removable(self.shown / name)
                files.remove(self.shown, Path(name))
        if changes:
            self.remember()
        return True

    def _is_lost_folder(self, name: str) -> bool:
        """Whether a real folder is no longer shown as it was, or a file has become a folder."""
        assert self._snapshot
        if self._snapshot.had_folder(name):
            return True
        written = self._snapshot.folder / name
        if not os.path.lexists(self.real / name) or not os.path.lexists(written):
            return False
        real_mode, written_mode = (self.real / name).lstat().st_mode, written.lstat().st_mode
        if not stat.S_ISDIR(real_mode) and not stat.S_ISDIR(written_mode):
            return False
        # An overlay also lists the folders in which something changed. It marks one that is new.
        attributes = os.listxattr(written) if self.writes and stat.S_ISDIR(written_mode) else []
        return real_mode != written_mode or "user.overlay.opaque" in attributes

    def _write_edit(self, name: str, text: str) -> None:
        mode = 0o755 if text.startswith("#!") else 0o644
        with suppress(OSError):
            mode = (self.real / name).stat().st_mode
        with files.replacing(self.shown, Path(name), mode) as file:
            file.write(text.encode(errors="replace"))

    def _real_stamps(self) -> Stamps:
        """An overlay shows the disk by itself, except where it holds a file of its own."""
        if self.writes is None:
            return {name: _stamp(status) for name, status in self._walk(self.real)}
        stamps = {}
        for name, written in self._walk(self.writes):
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
        if self._relink and original.is_symlink():
            files.remove(self.shown, Path(name))
            files.link(self.shown, Path(name), relinked(original, self.real, self.shown))
        else:
            files.restore(self.real, self.shown, name)
        if self._adjust:
            self._adjust(name)

    def _walk(self, root: Path) -> Iterator[tuple[str, os.stat_result]]:
        """The real folder may hold the one that is shown, if it holds TMPDIR."""
        return walk(root, without=[self.shown, *self.shown.parents])


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    if stat.S_ISDIR(status.st_mode):
        return _FOLDER
    return status.st_ctime_ns, status.st_size, status.st_ino, status.st_mode
