"""A file that one kernel writes again and again, and never over what another wrote."""

import fcntl
import glob
import re
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from workbench.errors import WorkbenchError
from workbench.formats.atomic import write_files

SUFFIX = ".bench.json"
_LABELLED = re.compile(r"\.(copy|damaged|earlier)-\d+\.")


class SavedFile:
    """The kernel that has it open holds a lock on it, which ends with that kernel.

    Attributes:
        path: It changes if the file turns out to be another's.
        content: What was last read or written.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._locked = _locked(path)
        self.content = self.read(path) if path.exists() else b""

    @staticmethod
    def read(path: Path) -> bytes:
        try:
            return path.read_bytes()
        except OSError as error:
            raise WorkbenchError(f"{path}: cannot be read: {error.strerror}.") from None

    def write(self, content: bytes) -> None:
        """Write it here if the file is still this kernel's, and else under a new name."""
        if content == self.content and self.path.exists():
            return
        if not (self._is_own() or _create(self.path)):
            self.path = _create_beside(self.path, "copy")
        self.release()
        try:
            write_files({self.path: content})
            self.content = content
        finally:
            self._locked = _locked(self.path)  # it is a new file now

    def _is_own(self) -> bool:
        # An empty one is what a failed first write leaves.
        is_there = self._locked is not None and self.path.exists()
        return is_there and self.read(self.path) in (self.content, b"")

    def set_aside(self, label: str) -> Path:
        """Keep what it holds under another name, which is returned, so that it can start anew."""
        kept = write_beside(self.path, label, self.content)
        if self._is_own():
            self.path.unlink()
        self.release()
        self.content = b""
        return kept

    def release(self) -> None:
        if self._locked:
            self._locked.close()
        self._locked = None

    def __del__(self) -> None:
        self.release()


def write_beside(path: Path, label: str, content: bytes) -> Path:
    """Write a new file, such as `playground.earlier-1.bench.json`, and return its path."""
    new = _create_beside(path, label)
    write_files({new: content})
    return new


def without_a_notebook(folder: Path) -> list[Path]:
    """The saved screens whose notebook has gone, as after a rename."""
    return [
        path
        for path in folder.glob(f"*{SUFFIX}")
        if not _LABELLED.search(path.name)
        and not path.with_name(path.name.removesuffix(SUFFIX) + ".ipynb").exists()
    ]


def newer_copies(path: Path) -> list[Path]:
    """The files in which other kernels went on, since this one was last written."""
    copies = path.parent.glob(f"{glob.escape(path.name.removesuffix(SUFFIX))}.copy-*{SUFFIX}")
    with suppress(OSError):
        return [each for each in copies if each.stat().st_mtime >= path.stat().st_mtime]
    return []


def _create_beside(path: Path, label: str) -> Path:
    stem = path.name.removesuffix(SUFFIX)
    names = (path.with_name(f"{stem}.{label}-{number}{SUFFIX}") for number in count(1))
    return next(filter(_create, names))


def _create(path: Path) -> bool:
    """Make an empty file. False if the name is taken; of two kernels that try, one gets it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            return True
    except OSError as error:
        raise WorkbenchError(f"{path}: cannot be written: {error.strerror}.") from None
    return False


def _locked(path: Path) -> BinaryIO | None:
    """The open file, with its lock. None if there is none, or another kernel has it."""
    try:
        file = path.open("rb")
    except OSError:
        return None
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    except OSError:
        pass  # some network file systems have no locks; the content is still compared
    return file
