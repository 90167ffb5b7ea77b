"""The file system as a sandboxed hook sees it. What is not listed here is not there."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from workbench.handlers import dependencies, toolchains
from workbench.handlers.homes import SECRETS, real_homes
from workbench.handlers.repositories import histories

_SYSTEM_FOLDERS = (
    "/usr",
    "/etc",
    "/opt",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/sys",
    "/snap",
    "/nix/store",
    "/gnu/store",
    "/run/current-system",
)
_SYSTEM_SECRETS = (
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/ssh",
    "/etc/ssl/private",
)
_SHARED_FOLDERS = [Path(name) for name in ("/tmp", "/var/tmp", "/run", "/home")]


class Mount(NamedTuple):
    """What hooks find at a path.

    Attributes:
        kind: `real` is the real file or folder, read-only. `layer` is a throw-away version of it.
            `scratch` is a writable folder of ours, and `private` is one in a real folder's place.
            `hidden` is an empty file or folder.
    """

    kind: Literal["real", "layer", "scratch", "private", "hidden"]
    source: Path


class MountTable:
    """All that a hook sees. Where mounts are nested, the deepest counts.

    Args:
        readable: Real folders to show read-only, besides the system's and the toolchains'.
        layers: For each real folder that hooks may change, its throw-away version.
        scratch: The host's scratch folder, which is read-only.
        writable: Folders of ours in which hooks may write.
        private: For shared folders such as /tmp, the folder of ours that takes their place.
    """

    def __init__(
        self,
        project: Path,
        *,
        readable: list[Path],
        layers: dict[Path, Path],
        scratch: Path,
        writable: list[Path],
        private: dict[Path, Path],
    ) -> None:
        homes = real_homes()
        system = [path for path in map(Path, _SYSTEM_FOLDERS) if path.exists()]
        self._mounts = {path: Mount("real", path) for path in system}
        self._hide(home for home in homes if home not in readable)
        self._mounts |= {path: Mount("private", source) for path, source in private.items()}
        self._mounts |= {path: Mount("layer", source) for path, source in layers.items()}
        self._mounts[scratch] = Mount("real", scratch)
        self._mounts |= {path: Mount("scratch", path) for path in writable}

        shared = dependencies.above(project)
        packages = set(dependencies.workspace_packages(shared))
        needed = {*toolchains.folders(homes, system), *histories(project), *shared, *packages}
        venvs = [path for path in shared if "venv" in path.name]
        needed.update(dependencies.venv_interpreters([project, *readable, *venvs]))
        wanted = set(readable)
        for folder in needed:
            # A home folder or /tmp on PATH must not make all of it visible.
            resolved = folder.resolve()
            if not any(hidden.is_relative_to(resolved) for hidden in (*homes, *_SHARED_FOLDERS)):
                wanted.add(folder)
        for path in sorted(wanted):
            if path.exists() and not self.shows(path):
                self._mounts[path] = Mount("real", path)

        self._hide(map(Path, _SYSTEM_SECRETS))
        secrets = [home / name for home in homes for name in SECRETS]
        # A loaded home or an exposed folder may be a repository around the project's own.
        secrets += {folder / ".git" for folder in project.parents} - needed
        for package in packages:
            if self.kind(package) == "real" and not any(map(package.is_relative_to, readable)):
                secrets += filter(Path.is_file, package.glob(".env*"))
        self._hide(path for path in secrets if path not in readable)
        self._arguments: list[str] = []
        for path, mount in sorted(self._mounts.items()):
            self._arguments += _mount_arguments(path, mount)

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

    def writable_place(self, path: Path) -> tuple[Path, Path] | None:
        """If a path lies in a writable folder of ours: that folder, and the path within it."""
        point = self._mount_point(path)
        if point is None or self._mounts[point].kind not in ("scratch", "private"):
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
        for path in sockets():
            if self.kind(path) == "real" and os.path.exists(path) and path.is_socket():
                arguments += _hide_file(path)
        return arguments

    def _mount_point(self, path: Path) -> Path | None:
        for point in (path, *path.parents):
            if point in self._mounts:
                return point
        return None

    def _hide(self, paths: Iterable[Path]) -> None:
        for path in paths:
            real = Path(os.path.realpath(path))
            if os.path.exists(real) and self.shows(real) and real not in self._mounts:
                self._mounts[real] = Mount("hidden", real)


def _mount_arguments(path: Path, mount: Mount) -> list[str]:
    if mount.kind == "real":
        return ["--ro-bind-try", str(mount.source), str(path)]
    if mount.kind != "hidden":
        return ["--bind", str(mount.source), str(path)]
    if path.is_dir():
        return ["--tmpfs", str(path)]
    return _hide_file(path)


def _hide_file(file: Path) -> list[str]:
    return ["--ro-bind", os.devnull, str(file)]


def sockets() -> set[Path]:
    """The paths of the machine's Unix sockets."""
    with suppress(OSError):
        lines = os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines()
        # The path is the last column, and may hold spaces.
        names = {line[line.index(" /") + 1 :] for line in lines if " /" in line}
        return {Path(os.path.realpath(name)) for name in names}
    return set()
