"""A host's temporary folder, and the throw-away copies in it."""

import os
import stat
import threading
from contextlib import suppress
from pathlib import Path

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
            with self._lock:
                if self._removed:
                    raise WorkbenchError("This bench has been closed.")
                self._root = self._root or _new_root()
                (self._root / name).mkdir(parents=True, exist_ok=True)
                self._made[name] = self._root / name
        return self._made[name]

    def remove(self) -> None:
        self._removed = True
        if self._root:
            import shutil

            shutil.rmtree(self._root, ignore_errors=True)
            if self._root.exists():
                _unlock(self._root)
                shutil.rmtree(self._root, ignore_errors=True)


def _new_root() -> Path:
    """Like `tempfile.mkdtemp`, whose import would slow every start."""
    parent = os.environ.get("TMPDIR", "")
    root = (
        Path(parent if os.path.isdir(parent) else "/tmp").resolve()
        / f"workbench-{os.urandom(6).hex()}"
    )
    try:
        root.mkdir(0o700)
    except OSError as error:
        raise WorkbenchError(
            f"{root.parent}: cannot hold a temporary folder: {error.strerror}."
        ) from None
    return root


def _unlock(root: Path) -> None:
    """Make removable the folders that a hook made read-only."""
    for parent, folders, _ in os.walk(root):
        for folder in (Path(parent, name) for name in folders):
            if not folder.is_symlink():
                with suppress(OSError):
                    folder.chmod(0o700)


def copy_folder(source: Path, target: Path, relink: bool = False) -> None:
    """Copy what can be read, less sockets, pipes and the folder that holds the copy.

    With `relink`, a link to a place inside `source` leads into the copy, and others to where they led.
    """
    import shutil

    def copy(original: Path, duplicate: Path) -> None:
        mode = original.lstat().st_mode
        if stat.S_ISLNK(mode):
            duplicate.symlink_to(
                _relinked(original, source, target) if relink else original.readlink()
            )
        elif stat.S_ISREG(mode):
            shutil.copy2(original, duplicate)
        elif stat.S_ISDIR(mode) and not target.is_relative_to(original):
            duplicate.mkdir(exist_ok=True)
            waiting.extend((entry, duplicate / entry.name) for entry in original.iterdir())

    try:
        waiting = [(entry, target / entry.name) for entry in source.iterdir()]
        while waiting:
            with suppress(PermissionError, FileNotFoundError, FileExistsError):
                copy(*waiting.pop())
    except OSError as error:
        raise WorkbenchError(f"{source}: cannot be copied for the hooks: {error}.") from None


def _relinked(link: Path, source: Path, target: Path) -> Path:
    end = Path(os.path.realpath(link))
    return target / end.relative_to(source) if end.is_relative_to(source) else end
