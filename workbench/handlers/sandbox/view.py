"""The file system as a sandboxed hook sees it. What is not listed here is not there."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from workbench.handlers.homes import SECRETS, real_homes
from workbench.handlers.repositories import histories
from workbench.handlers.sandbox import toolchains

_SYSTEM = "/usr /etc /opt /bin /sbin /lib /lib32 /lib64 /sys /snap /nix/store /gnu/store /run/current-system"
_SYSTEM_SECRETS = "/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private"
_SHARED = [Path(name) for name in ("/tmp", "/var/tmp", "/run", "/home")]


class Mount(NamedTuple):
    """What hooks find at a path.

    Attributes:
        kind: The `real` thing, read-only; a throw-away `layer` over it; a `scratch` folder of ours;
            a `private` folder in the real one's place; or something empty where that is `hidden`.
    """

    kind: Literal["real", "layer", "scratch", "private", "hidden"]
    source: Path


class View:
    """A table of mounts, in which the deepest counts."""

    def __init__(
        self,
        project: Path,
        readable: list[Path],
        layers: dict[Path, Path],
        ours: Path,
        scratch: list[Path],
        private: dict[Path, Path],
    ) -> None:
        homes = real_homes()
        system = [path for path in map(Path, _SYSTEM.split()) if path.exists()]
        self._mounts = {path: Mount("real", path) for path in system}
        self._hide(home for home in homes if home not in readable)
        self._mounts |= {path: Mount("private", source) for path, source in private.items()}
        self._mounts |= {path: Mount("layer", source) for path, source in layers.items()}
        self._mounts[ours] = Mount("real", ours)
        self._mounts |= {path: Mount("scratch", path) for path in scratch}
        tools = [
            folder
            for folder in (*toolchains.folders(homes, system), *histories(project))
            if not any(wide.is_relative_to(folder.resolve()) for wide in (*homes, *_SHARED))
        ]
        for path in sorted({*readable, *tools}):
            if path.exists() and not self.shows(path):
                self._mounts[path] = Mount("real", path)
        self._hide(map(Path, _SYSTEM_SECRETS.split()))
        self._hide(home / name for home in homes for name in SECRETS)
        self._arguments = [
            word for entry in sorted(self._mounts.items()) for word in _arguments(*entry)
        ]

    def kind(self, path: Path) -> str:
        top = self._top(path)
        return self._mounts[top].kind if top else "hidden"

    def shows(self, path: Path) -> bool:
        """Whether hooks find the real file, or a throw-away version of it, at this path."""
        return self.kind(path) not in ("private", "hidden")

    def has_folder(self, folder: Path) -> bool:
        """Whether a real folder is there, if only on the way to another."""
        shown = (top for top, mount in self._mounts.items() if mount.kind != "hidden")
        return self.shows(folder) or any(top.is_relative_to(folder) for top in shown)

    def stored(self, path: Path) -> Path | None:
        top = self._top(path)
        if not top or self._mounts[top].kind == "hidden":
            return None
        return self._mounts[top].source / path.relative_to(top)

    def arguments(self) -> list[str]:
        """The table for bubblewrap, with the sockets of this moment covered."""
        sockets = [path for path in _sockets() if self.kind(path) == "real" and _is_socket(path)]
        return [*self._arguments, *(word for socket in sockets for word in _blank(socket))]

    def _top(self, path: Path) -> Path | None:
        return next((top for top in (path, *path.parents) if top in self._mounts), None)

    def _hide(self, paths: Iterable[Path]) -> None:
        for path in (Path(os.path.realpath(path)) for path in paths):
            if os.path.exists(path) and self.shows(path) and path not in self._mounts:
                self._mounts[path] = Mount("hidden", path)


def _arguments(path: Path, mount: Mount) -> list[str]:
    if mount.kind == "hidden":
        return ["--tmpfs", str(path)] if path.is_dir() else _blank(path)
    return ["--ro-bind-try" if mount.kind == "real" else "--bind", str(mount.source), str(path)]


def _blank(file: Path) -> list[str]:
    return ["--ro-bind", os.devnull, str(file)]


def _sockets() -> set[Path]:
    """A read-only folder does not keep hooks from its sockets. Overlays and copies do."""
    with suppress(OSError):
        lines = os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines()
        names = {line[line.index(" /") + 1 :] for line in lines if " /" in line}
        return {Path(os.path.realpath(name)) for name in names}
    return set()


def _is_socket(path: Path) -> bool:
    return os.path.exists(path) and path.is_socket()
