"""A copy of a project under another name, and a `PATH` without one program."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from workbench.handlers.folders import copy_folder
from workbench.limits import FILE_BYTES
from workbench.workspace.hosts import ProjectHost

SUBFOLDER = "subfolder"
_MOST_FILES = 1000


@contextmanager
def project_copy(project: Path, host: ProjectHost, name: str) -> Iterator[Path]:
    """A copy with an empty `SUBFOLDER`, in which links stand in for large parts.

    It is built where sandboxed hooks cannot reach, and only then moved to where they can write.
    """
    unique = f"copy-{os.urandom(6).hex()}"
    built = host.scratch / unique / name
    placed = host.writable() / unique
    (built / SUBFOLDER).mkdir(parents=True)
    try:
        for entry in project.iterdir():
            if entry.name == SUBFOLDER:
                continue
            if not _is_small(entry):
                (built / entry.name).symlink_to(host.project / entry.name)
            elif entry.is_dir():
                (built / entry.name).mkdir()
                copy_folder(entry, built / entry.name)
            else:
                shutil.copy2(entry, built)
        built.parent.rename(placed)
        yield host.scratch / "writable" / unique / name
    finally:
        shutil.rmtree(placed, ignore_errors=True)


def _is_small(entry: Path) -> bool:
    """Whether this is a readable file or folder that is small enough to copy."""
    if entry.is_symlink() or not os.access(entry, os.R_OK):
        return False
    parts = [entry]
    if entry.is_dir():
        parts += islice(entry.rglob("*"), _MOST_FILES)
    elif not entry.is_file():
        return False
    return len(parts) <= _MOST_FILES and sum(part.lstat().st_size for part in parts) <= FILE_BYTES


def path_without(program: str, path: str, scratch: Path) -> str:
    """A `PATH` on which `program` is not found.

    Each folder that holds it is replaced by one in `scratch`, with links to its other programs.
    """

    def stand_in(folder: str) -> str:
        if not os.path.isabs(folder) or not os.path.exists(f"{folder}/{program}"):
            return folder
        links = scratch / f"without-{program}" / Path(folder).resolve().relative_to("/")
        links.mkdir(parents=True, exist_ok=True)
        for name in set(os.listdir(folder)) - {program, *os.listdir(links)}:
            os.symlink(f"{folder}/{name}", f"{links}/{name}")
        return str(links)

    return os.pathsep.join(map(stand_in, path.split(os.pathsep)))
