"""A host's temporary folder, and the throw-away copies in it."""

import errno
import os
import shutil
import stat
import threading
from contextlib import suppress
from pathlib import Path

from workbench import shortages
from workbench.errors import WorkbenchError


class Folders:
    """One private temporary folder, made on first use."""

    def __init__(self) -> None:
        self._root: Path | None = None
        self._made: dict[str, Path] = {}
        self._lock = threading.Lock()
        self._removed = False

    def get(self, name: str) -> Path:
        """The real path of a subfolder, which exists from now on."""
        if name not in self._made:
            with self._lock, shortages.reported():
                if self._removed:
                    raise WorkbenchError("This bench has been closed.")
                self._root = self._root or _new_root()
                (self._root / name).mkdir(parents=True, exist_ok=True)
                self._made[name] = self._root / name
        return self._made[name]

    def require_room(self) -> None:
        """On a full disk a hook fails for want of our temporary files, whatever it says."""
        if not self._root or self._removed:
            return
        with suppress(FileNotFoundError):  # a hook has removed it
            disk = os.statvfs(self._root)
            blocks = disk.f_bfree if os.geteuid() == 0 else disk.f_bavail  # root has a reserve
            # Some file systems count no blocks, or no files.
            if (disk.f_blocks and not blocks) or (disk.f_files and not disk.f_ffree):
                raise shortages.error_for(errno.ENOSPC, self._root.parent)

    def remove(self) -> None:
        self._removed = True
        if self._root:
            shutil.rmtree(self._root, ignore_errors=True)
            if self._root.exists():
                make_removable(self._root)
                shutil.rmtree(self._root, ignore_errors=True)


def _new_root() -> Path:
    """Like `tempfile.mkdtemp`, whose import would slow every start."""
    parent = os.environ.get("TMPDIR", "")
    if not os.path.isdir(parent):
        parent = "/tmp"
    root = Path(parent).resolve() / f"workbench-{os.urandom(6).hex()}"
    try:
        root.mkdir(0o700)
    except OSError as error:
        raise WorkbenchError(
            f"{root.parent}: cannot hold a temporary folder: {error.strerror}."
        ) from None
    return root


def make_removable(root: Path) -> None:
    """Give write permission back to the folders that a hook made read-only."""
    if root.is_symlink() or not root.is_dir():
        return
    root.chmod(0o700)
    for parent, folders, _ in os.walk(root):
        for name in folders:
            folder = Path(parent, name)
            if not folder.is_symlink():
                with suppress(OSError):
                    folder.chmod(0o700)


def copy_folder(source: Path, target: Path, relink: bool = False) -> None:
    """Copy what can be read, except sockets, pipes and the folder that holds the copy.

    With `relink`, a symlink to a place inside `source` points into the copy, and any other points
    to the same place as before.
    """

    def copy(original: Path, duplicate: Path) -> None:
        mode = original.lstat().st_mode
        if stat.S_ISLNK(mode) and relink:
            duplicate.symlink_to(relinked(original, source, target))
        elif stat.S_ISLNK(mode):
            duplicate.symlink_to(original.readlink())
        elif stat.S_ISREG(mode):
            shutil.copy2(original, duplicate)
        elif stat.S_ISDIR(mode) and not target.is_relative_to(original):
            duplicate.mkdir(exist_ok=True)
            pending.extend((entry, duplicate / entry.name) for entry in original.iterdir())

    try:
        pending = [(entry, target / entry.name) for entry in source.iterdir()]
        while pending:
            with suppress(PermissionError, FileNotFoundError, FileExistsError):
                copy(*pending.pop())
    except OSError as error:
        shortages.raise_if_one(error)
        raise WorkbenchError(f"{source}: cannot be copied for the hooks: {error}.") from None


def relinked(link: Path, source: Path, target: Path) -> Path:
    """Where the copy of a link in `source` must point, in `target`."""
    destination = Path(os.path.realpath(link))
    if destination.is_relative_to(source):
        return target / destination.relative_to(source)
    return destination
