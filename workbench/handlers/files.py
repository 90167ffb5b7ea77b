"""Reads and writes files as hooks see them, though they may be stored elsewhere."""

import errno
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from workbench import shortages
from workbench.limits import FILE_BYTES

Locate = Callable[[Path], Path | None]
"""Where the file that hooks see at a path is stored; None if they see none."""

_MAX_SYMLINKS = 40  # as in Linux
# A running hook may have just put a symlink or a named pipe there: follow none, wait at none.
_SAFE_FLAGS = os.O_NOFOLLOW | os.O_NONBLOCK


def read(path: Path, locate: Locate) -> str | None:
    with suppress(OSError, ValueError), shortages.reported():
        stored = locate(_resolve(path, locate))
        if stored and stored.is_file():
            with stored.open("rb") as file:
                return file.read(FILE_BYTES).decode(errors="replace")
    return None


def write(path: Path, text: str, project: Path, locate: Locate, executable: bool) -> bool:
    """Write a file that lies inside the project once links are followed."""
    with suppress(OSError, ValueError), shortages.reported():
        name = _resolve(path, locate).relative_to(project)
        if stored := locate(project):
            _write_beneath(stored, name, text, executable)
            return True
    return False


def unlink(path: Path, project: Path, locate: Locate) -> None:
    """The reverse of a `write` that created the file."""
    with suppress(OSError, ValueError), shortages.reported():
        if stored := locate(project):
            remove(stored, _resolve(path, locate).relative_to(project))


def _resolve(path: Path, locate: Locate) -> Path:
    """`Path.resolve` in the hooks' view."""
    resolved = Path("/")
    rest = list(path.parts)
    links_followed = 0
    while rest:
        name = rest.pop(0)
        step = resolved.parent if name == ".." else resolved / name
        stored = locate(step) or step
        if not os.path.islink(stored):
            resolved = step
            continue
        links_followed += 1
        if links_followed > _MAX_SYMLINKS:
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
        rest = [*stored.readlink().parts, *rest]
    return resolved


def _write_beneath(root: Path, name: Path, text: str, executable: bool) -> None:
    with _folder(root, name.parent) as parent:
        flags = os.O_WRONLY | os.O_CREAT | _SAFE_FLAGS
        with open(os.open(name.name, flags, 0o666, dir_fd=parent), "wb") as file:
            old = os.fstat(file.fileno())
            file.write(text.encode(errors="replace"))
            file.truncate()
            new = os.fstat(file.fileno())
            # Python takes a module of the same size and the same second for the one it compiled.
            if (new.st_size, int(new.st_mtime)) == (old.st_size, int(old.st_mtime)):
                os.utime(file.fileno(), (new.st_atime, int(new.st_mtime) + 1))
            if executable:
                os.fchmod(file.fileno(), 0o755)


# These change `name` in `root`, a folder in which hooks write too. They follow no link on the way.


def make_folder(root: Path, name: Path) -> None:
    if not (root / name).is_dir() or (root / name).is_symlink():
        remove(root, name)
    with _folder(root, name):
        pass


def link(root: Path, name: Path, target: Path) -> None:
    with _folder(root, name.parent) as parent:
        os.symlink(target, name.name, dir_fd=parent)


def remove(root: Path, name: Path) -> None:
    if not os.path.lexists(root / name):
        return
    with _folder(root, name.parent) as parent:
        if stat.S_ISDIR(os.lstat(name.name, dir_fd=parent).st_mode):
            shutil.rmtree(name.name, dir_fd=parent)
        else:
            os.unlink(name.name, dir_fd=parent)


def restore(source: Path, root: Path, name: str) -> None:
    """Make `name` what it is in `source`. For a folder, that leaves out what is in it."""
    original = source / name
    if original.is_symlink():
        remove(root, Path(name))
        link(root, Path(name), original.readlink())
    elif original.is_dir():
        make_folder(root, Path(name))
    elif original.is_file():
        _copy(original, root, Path(name))
    else:
        remove(root, Path(name))


def _copy(original: Path, root: Path, name: Path) -> None:
    status = original.stat()
    with original.open("rb") as source, replacing(root, name, status.st_mode) as target:
        shutil.copyfileobj(source, target)
        target.flush()
        os.utime(target.fileno(), ns=(status.st_atime_ns, status.st_mtime_ns))


@contextmanager
def replacing(root: Path, name: Path, mode: int) -> Iterator[IO[bytes]]:
    """A new, empty file in the place of whatever has this name."""
    remove(root, name)
    with _folder(root, name.parent) as parent:
        descriptor = os.open(name.name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, dir_fd=parent)
    with open(descriptor, "wb") as file:
        os.fchmod(descriptor, stat.S_IMODE(mode))
        yield file


@contextmanager
def _folder(root: Path, name: Path) -> Iterator[int]:
    """The descriptor of a folder under `root`, which is created if need be."""
    with ExitStack() as opened:
        parent = os.open(root, os.O_DIRECTORY | _SAFE_FLAGS)
        opened.callback(os.close, parent)
        for part in name.parts:
            with suppress(FileExistsError):
                os.mkdir(part, dir_fd=parent)
            parent = os.open(part, os.O_DIRECTORY | _SAFE_FLAGS, dir_fd=parent)
            opened.callback(os.close, parent)
        yield parent
