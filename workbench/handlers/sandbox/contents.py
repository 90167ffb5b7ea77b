"""What is in the sandbox: the one place where a hook's files and variables are decided.

`fire`, `test` and `verify` all build their sandboxes from the same `Contents`, so a hook meets the
same under each. What a real runtime needs besides, `verify` gives as `Additions`.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from workbench.handlers import dependencies, files, toolchains
from workbench.handlers.folders import Folders
from workbench.handlers.homes import SECRETS, link_into_home, parts_to_copy, real_homes
from workbench.handlers.repositories import histories
from workbench.handlers.sandbox.layers import Layers
from workbench.handlers.sandbox.mounts import Mount, MountTable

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
_TEMPORARY_FOLDERS = [Path("/tmp"), Path("/var/tmp")]
_SHARED_FOLDERS = [*_TEMPORARY_FOLDERS, Path("/run"), Path("/home")]
_FIXED_VARIABLES = {
    # The project is a mount of its own, where git would stop looking for the repository.
    "GIT_DISCOVERY_ACROSS_FILESYSTEM": "1",
    # Without these, npm tries the network although its cache has all that it needs.
    "npm_config_prefer_offline": "true",
    "npm_config_update_notifier": "false",
    "npm_config_audit": "false",
    "npm_config_fetch_retries": "0",
}


class Additions(NamedTuple):
    """What a program that starts the hooks itself needs for its own work.

    Attributes:
        readable: Real files and folders to show read-only.
        layered: For each path, the folder of which it gets a throw-away version there.
        mounts: Files and folders of ours, in the place of whatever is at these paths.
        absent: Real files that it must not find, though it may write its own there.
        user: Its user id, if that must not be ours.
    """

    readable: Sequence[Path] = ()
    layered: Mapping[Path, Path] = {}
    mounts: Mapping[Path, Mount] = {}
    absent: Sequence[Path] = ()
    user: int | None = None


@dataclass(frozen=True)
class Contents:
    """What a bench's hooks get. Every sandbox that is built from it starts in the same state.

    Attributes:
        named_home: None for an empty home folder.
        visible: Other files and folders that hooks may read. The list may grow.
        host_folders: They give the scratch folder and the empty home their paths.
    """

    project: Path
    named_home: Path | None
    visible: Sequence[Path]
    host_folders: Folders
    additions: Additions | None = None

    @property
    def home(self) -> Path:
        return self.named_home or self.host_folders.get("home")

    def variables(self) -> dict[str, str]:
        return self._managers | toolchains.inherited() | _FIXED_VARIABLES | {"HOME": str(self.home)}

    @cached_property
    def _managers(self) -> dict[str, str]:
        return toolchains.manager_variables(real_homes())

    def layered(self, *, as_copies: bool = False) -> list[Path]:
        """The real folders that hooks may change, the project first. Their writes are lost."""
        homes = [self.named_home] if self.named_home and self.named_home.is_dir() else []
        if as_copies:
            homes = [part.resolve() for home in homes for part in parts_to_copy(home)]
        added = self.additions.layered.values() if self.additions else ()
        return list(dict.fromkeys([self.project, *homes, *added]))

    def caches(self) -> list[Path]:
        """More such folders, which are too large to copy. Without overlays they are read-only."""
        return toolchains.caches(real_homes())

    def stamp(self) -> object:
        """Changes when the mounts must be decided again, as after a new venv."""
        return (
            {path: os.path.exists(path) for path in list(self.visible)},
            dependencies.above(self.project),
            list(dependencies.venv_interpreters([self.project])),
            histories(self.project),
        )

    def mounts(self, layers: Layers, storage: Folders) -> MountTable:
        """All that a hook sees. What it writes goes to the `layers` and to `storage`."""
        added = self.additions or Additions()
        homes = real_homes()
        named = [form for path in list(self.visible) for form in (path.absolute(), path.resolve())]
        if self.named_home:
            named.append(self.named_home)
        system = [path for path in map(Path, _SYSTEM_FOLDERS) if path.exists()]

        table = MountTable()
        table.show(system)
        table.hide(home for home in homes if home not in named)
        table.put(self._own_folders(storage))
        places = {folder: path for path, folder in added.layered.items()}
        for folder, layer in layers.sources.items():
            table.put({places.get(folder, folder): Mount("layer", layer)})

        shared = dependencies.above(self.project)
        packages = set(dependencies.workspace_packages(shared))
        venvs = [path for path in shared if "venv" in path.name]
        needed = {*toolchains.folders(homes, system), *histories(self.project), *shared, *packages}
        needed.update(dependencies.venv_interpreters([self.project, *named, *venvs]))
        needed.update(added.readable)
        table.show([*named, *(path for path in needed if not _is_too_wide(path, homes))])

        table.hide(map(Path, _SYSTEM_SECRETS))
        secrets = [home / name for home in homes for name in SECRETS]
        # A loaded home or an exposed folder may be a repository around the project's own.
        secrets += {folder / ".git" for folder in self.project.parents} - needed
        for package in packages:
            if table.kind(package) == "real" and not any(map(package.is_relative_to, named)):
                secrets += filter(Path.is_file, package.glob(".env*"))
        table.hide(path for path in secrets if path not in named)

        if self.additions:
            self._add(added, table, layers, storage)
        if not self.named_home:
            link_into_home(storage.get("home"), table.real_paths(), without=added.absent)
        return table

    def _own_folders(self, storage: Folders) -> dict[Path, Mount]:
        own = {path: Mount("private", storage.get(f"private{path}")) for path in _TEMPORARY_FOLDERS}
        # We write in the scratch folder and run scripts from it, so hooks must not plant links or
        # code there. They get one subfolder.
        scratch = self.host_folders.get("scratch")
        own[scratch] = Mount("real", scratch)
        for name in ["scratch/writable"] if self.named_home else ["scratch/writable", "home"]:
            own[self.host_folders.get(name)] = Mount("scratch", storage.get(name))
        return own

    def _add(self, added: Additions, table: MountTable, layers: Layers, storage: Folders) -> None:
        table.split(Path("/etc"))  # a managed folder goes there, which this machine may not have
        if table.kind(self.home) == "real":  # too large to copy, but runtimes write at its top
            table.split(self.home)
            table.put({self.home: Mount("private", storage.get("home"))})
        for path in added.absent:
            table.drop(path)
            if not _remove_from_layer(path, table, layers):
                table.hide([path])
        table.put(added.mounts)


def _remove_from_layer(path: Path, table: MountTable, layers: Layers) -> bool:
    if place := table.writable_place(path, kinds=("layer",)):
        layer, name = place
        with suppress(OSError):  # it lies behind a link, which is never followed
            files.remove(layers.root / layer.relative_to("/"), name)
            return True
    return False


def _is_too_wide(path: Path, homes: list[Path]) -> bool:
    """A home folder or /tmp on PATH must not make all of it visible."""
    resolved = path.resolve()
    return any(hidden.is_relative_to(resolved) for hidden in (*homes, *_SHARED_FOLDERS))
