"""A table of mounts, and bubblewrap's arguments for it. What is not in the table is not there."""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from workbench import shortages

MountKind = Literal["real", "layer", "scratch", "private", "hidden", "link"]


class Mount(NamedTuple):
    """What hooks find at a path.

    Attributes:
        kind: `real` is the real file or folder, read-only. `layer` is a throw-away version of it.
            `scratch` is a writable folder of ours, and `private` is one in a real folder's place.
            `hidden` is an empty file or folder. `link` is a real symlink, made anew.
    """

    kind: MountKind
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

    def leads_to_a_mount(self, folder: str) -> bool:
        """Whether a folder is there only because something inside it is shown."""
        return folder in self._on_the_way

    @cached_property
    def _on_the_way(self) -> set[str]:
        shown = (point for point, mount in self._mounts.items() if mount.kind != "hidden")
        return {str(folder) for point in shown for folder in point.parents}

    @cached_property
    def by_text(self) -> dict[str, Mount]:
        """The finished table."""
        return {str(point): mount for point, mount in self._mounts.items()}

    def writable_folders(self) -> list[Path]:
        """Where the writes are stored that go to no layer."""
        mounts = self._mounts.values()
        return [mount.source for mount in mounts if mount.kind in ("scratch", "private")]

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

    @cached_property
    def arguments(self) -> list[str]:
        """The finished table as arguments for bubblewrap, with the kernel's own folders."""
        arguments = ["--dev", "/dev", "--proc", "/proc"]
        made_by_bubblewrap = [Path("/"), Path("/dev")]
        for path, mount in sorted(self._mounts.items()):
            arguments += _mount_arguments(path, mount)
            if mount.kind == "hidden" and path.is_dir():
                made_by_bubblewrap.append(path)
        for folder in made_by_bubblewrap:
            arguments += ["--remount-ro", str(folder)]
        return arguments

    def socket_arguments(self) -> list[str]:
        """More arguments, which hide the sockets that exist right now."""
        arguments = []
        # A hook can connect to a socket in a read-only folder, though not in an overlay or a copy.
        for path in sorted(_sockets()):
            if self.kind(path) == "real" and os.path.exists(path) and path.is_socket():
                arguments += _hide_file(path)
        return arguments

    def _mount_point(self, path: Path) -> Path | None:
        for point in _upwards(path):
            if point in self._mounts:
                return point
        return None


@lru_cache(maxsize=1024)  # each row of a suite asks about the same paths, and pathlib is slow
def _upwards(path: Path) -> tuple[Path, ...]:
    return (path, *path.parents)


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
    with suppress(OSError), shortages.reported():
        lines = os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines()
        # The path is the last column, and may hold spaces.
        names = {line[line.index(" /") + 1 :] for line in lines if " /" in line}
        return {Path(os.path.realpath(name)) for name in names}
    return set()
