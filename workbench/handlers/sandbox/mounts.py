"""A table of mounts, and bubblewrap's arguments for it. What is not in the table is not there."""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple


class Mount(NamedTuple):
    """What hooks find at a path.

    Attributes:
        kind: `real` is the real file or folder, read-only. `layer` is a throw-away version of it.
            `scratch` is a writable folder of ours, and `private` is one in a real folder's place.
            `hidden` is an empty file or folder. `link` is a real symlink, made anew.
    """

    kind: Literal["real", "layer", "scratch", "private", "hidden", "link"]
    source: Path


class MountTable:
    """All that a hook sees, as `contents` fills it in. Of nested mounts, the deepest counts."""

    def __init__(self) -> None:
        self._mounts: dict[Path, Mount] = {}

    def put(self, mounts: Mapping[Path, Mount]) -> None:
        self._mounts |= mounts

    def drop(self, path: Path) -> None:
        self._mounts.pop(path, None)

    def show(self, paths: Iterable[Path]) -> None:
        """Show real files and folders read-only, unless they are there already."""
        for path in sorted(paths):
            if path.exists() and not self.shows(path):
                self._mounts[path] = Mount("real", path)

    def hide(self, paths: Iterable[Path]) -> None:
        for path in paths:
            real = Path(os.path.realpath(path))
            if os.path.exists(real) and self.shows(real) and real not in self._mounts:
                self._mounts[real] = Mount("hidden", real)

    def split(self, folder: Path) -> None:
        """Mount a read-only folder entry by entry, so that entries can be added and dropped."""
        self.drop(folder)
        for entry in folder.iterdir():
            self._mounts.setdefault(entry, Mount("link" if entry.is_symlink() else "real", entry))

    def kind(self, path: Path) -> str:
        point = self._mount_point(path)
        if point is None:
            return "hidden"
        return self._mounts[point].kind

    def shows(self, path: Path) -> bool:
        """Whether hooks find the real file, or a throw-away version of it, at this path."""
        return self.kind(path) not in ("private", "hidden")

    def has_folder(self, folder: Path) -> bool:
        """Whether a real folder is there, if only on the way to another."""
        shown = (point for point, mount in self._mounts.items() if mount.kind != "hidden")
        return self.shows(folder) or any(point.is_relative_to(folder) for point in shown)

    def real_paths(self) -> list[Path]:
        """The real files and folders that hooks see, each with all that is in it."""
        return [path for path, mount in self._mounts.items() if mount.kind in ("real", "layer")]

    def writable_place(
        self, path: Path, kinds: Collection[str] = ("scratch", "private")
    ) -> tuple[Path, Path] | None:
        """If a path lies in a writable folder of ours: that folder, and the path within it."""
        point = self._mount_point(path)
        if point is None or self._mounts[point].kind not in kinds:
            return None
        return self._mounts[point].source, path.relative_to(point)

    def stored(self, path: Path) -> Path | None:
        """Where the file that hooks see at this path is stored. None if they see none."""
        point = self._mount_point(path)
        if point is None or self._mounts[point].kind == "hidden":
            return None
        return self._mounts[point].source / path.relative_to(point)

    def arguments(self) -> list[str]:
        """The table as arguments for bubblewrap, with the sockets that exist right now hidden."""
        arguments = list(self._arguments)
        # A hook can connect to a socket in a read-only folder, though not in an overlay or a copy.
        for path in _sockets():
            if self.kind(path) == "real" and os.path.exists(path) and path.is_socket():
                arguments += _hide_file(path)
        return arguments

    @cached_property
    def _arguments(self) -> list[str]:
        mounts = sorted(self._mounts.items())
        return [word for path, mount in mounts for word in _mount_arguments(path, mount)]

    def _mount_point(self, path: Path) -> Path | None:
        for point in (path, *path.parents):
            if point in self._mounts:
                return point
        return None


def _mount_arguments(path: Path, mount: Mount) -> list[str]:
    if mount.kind == "real":
        return ["--ro-bind-try", str(mount.source), str(path)]
    if mount.kind == "link":
        return ["--symlink", os.readlink(mount.source), str(path)]
    if mount.kind != "hidden":
        return ["--bind", str(mount.source), str(path)]
    if path.is_dir():
        return ["--tmpfs", str(path)]
    return _hide_file(path)


def _hide_file(file: Path) -> list[str]:
    return ["--ro-bind", os.devnull, str(file)]


def _sockets() -> set[Path]:
    """The paths of the machine's Unix sockets."""
    with suppress(OSError):
        lines = os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines()
        # The path is the last column, and may hold spaces.
        names = {line[line.index(" /") + 1 :] for line in lines if " /" in line}
        return {Path(os.path.realpath(name)) for name in names}
    return set()
