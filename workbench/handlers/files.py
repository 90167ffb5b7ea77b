"""Reads and writes files as hooks see them, though they may be stored elsewhere."""

import errno
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from workbench.limits import FILE_BYTES

Locate = Callable[[Path], Path | None]
"""Where the file that hooks see at a path is stored; None if they see none."""

_MAX_SYMLINKS = 40  # as in Linux


def read(path: Path, locate: Locate) -> str | None:
    with suppress(OSError, ValueError):
        stored = locate(_resolve(path, locate))
        if stored and stored.is_file():
            with stored.open("rb") as file:
                return file.read(FILE_BYTES).decode(errors="replace")
    return None


def write(path: Path, text: str, project: Path, locate: Locate) -> bool:
    """Write a file that lies inside the project once links are followed."""
    with suppress(OSError, ValueError):
        *folders, name = _resolve(path, locate).relative_to(project).parts
        if stored := locate(project):
            _write_beneath(stored, folders, name, text)
            return True
    return False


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


def _write_beneath(root: Path, folders: list[str], name: str, text: str) -> None:
    """Write a file under `root`, and create the folders on the way."""
    # A running hook may have just put a symlink or a named pipe there: follow none, wait at none.
    safe_flags = os.O_NOFOLLOW | os.O_NONBLOCK
    with ExitStack() as opened:
        parent = os.open(root, os.O_DIRECTORY | safe_flags)
        opened.callback(os.close, parent)
        for folder in folders:
            with suppress(FileExistsError):
                os.mkdir(folder, dir_fd=parent)
            parent = os.open(folder, os.O_DIRECTORY | safe_flags, dir_fd=parent)
            opened.callback(os.close, parent)
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | safe_flags
        descriptor = os.open(name, flags, 0o666, dir_fd=parent)
        with open(descriptor, "wb") as file:
            file.write(text.encode(errors="replace"))
