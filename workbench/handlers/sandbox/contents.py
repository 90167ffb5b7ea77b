"""What is in the sandbox: the one place where a hook's files and variables are decided.

`fire`, `test` and `verify` all build their sandboxes from the same `Contents`, so a hook meets the
same under each. What a real runtime needs besides, `verify` gives as `Additions`.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from workbench import shortages
from workbench.handlers import dependencies, files, toolchains
from workbench.handlers.folders import Folders
from workbench.handlers.git_settings import GitSettings, users_git_settings
from workbench.handlers.homes import (
    SECRETS,
    is_credential,
    link_into_home,
    parts_to_copy,
    real_homes,
)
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
_TEMPORARY_FOLDERS = [Path("/tmp"), Path("/var/tmp"), Path("/dev/shm")]
_SHARED_FOLDERS = [*_TEMPORARY_FOLDERS, Path("/run"), Path("/home")]
_FIXED_VARIABLES = {
    # The project is a mount of its own, where git would stop looking for the repository.
    "GIT_DISCOVERY_ACROSS_FILESYSTEM": "1",
    # Without these, npm tries the network although its cache has all that it needs.
    "npm_config_prefer_offline": "true",
    "npm_config_update_notifier": "false",
    "npm_config_audit": "false",
    "npm_config_fetch_retries": "0",
    # The same goes for uv.
    "UV_OFFLINE": "1",
}
_HOME_VARIABLES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME")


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
        wanted_folders: Hidden folders in which hooks keep files. They get empty ones. It grows.
    """

    project: Path
    named_home: Path | None
    visible: Sequence[Path]
    host_folders: Folders
    additions: Additions | None = None
    wanted_folders: set[Path] = field(default_factory=set)

    @property
    def home(self) -> Path:
        return self.named_home or self.host_folders.get("home")

    def variables(self) -> dict[str, str]:
        return self._managers | toolchains.inherited() | _FIXED_VARIABLES | self._home_variables()

    def _home_variables(self) -> dict[str, str]:
        """`$HOME`, and the user's variables that name a part of it."""
        variables = {"HOME": str(self.home)}
        for name in filter(os.environ.get, _HOME_VARIABLES):
            folder = Path(os.environ[name])
            for home in filter(folder.is_relative_to, real_homes()):
                folder = self.home / folder.relative_to(home)
                break
            variables[name] = str(folder)
        return variables

    def hidden_git_settings(self) -> list[str]:
        """The keys of the user's that hooks do not get."""
        is_exposed = any(path.name == ".gitconfig" or path in real_homes() for path in self.visible)
        return [] if self.named_home or is_exposed else self._git_settings.hidden

    @cached_property
    def _git_settings(self) -> GitSettings:
        return users_git_settings(self.project)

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

    def layered_if_free(self) -> list[Path]:
        """More such folders, which are too large to copy. Without overlays they are read-only."""
        others = [*histories(self.project), *(path.resolve() for path in list(self.visible))]
        system = list(map(Path, _SYSTEM_FOLDERS))
        folders = [path for path in others if path.is_dir() and path not in (Path("/"), *system)]
        return [*toolchains.caches(real_homes()), *folders]

    def want_folders_for(self, paths: Iterable[Path], mounts: MountTable) -> None:
        """A hook may append to `~/.claude/log` without `mkdir`, since the folder really exists."""
        for folder in {path.parent for path in paths}:
            if not mounts.writable_place(folder):
                continue
            real = [folder]
            if mounts.kind(folder) == "scratch" and folder.is_relative_to(self.home):
                real = [home / folder.relative_to(self.home) for home in real_homes()]
            if any(os.path.isdir(each) and not is_credential(each) for each in real):
                self.wanted_folders.add(folder)

    def make_folders(self, mounts: MountTable) -> None:
        for folder in self.wanted_folders.copy():
            place = mounts.writable_place(folder)
            if place and not os.path.lexists(Path(*place)):
                # It lies behind a link, or a hook has put a file in the way.
                with suppress(OSError), shortages.reported():
                    files.make_folder(*place)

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
            self._git_settings.write_to(storage.get("home"))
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
