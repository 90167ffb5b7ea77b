"""Paths, and settings outside the start folder: in the home, above, in a worktree, in a plugin.

A loader's `files` runs before every fire, so what it has to read to find them is cached.
"""

import os
import sys
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from workbench import limits
from workbench.engine.settings import Settings, Setup
from workbench.errors import WorkbenchError
from workbench.formats.json_text import json_object, without_comments
from workbench.formats.json_values import as_list

_MANAGED_PREFERENCES = Path("/Library/Managed Preferences")


def own_folder(setup: Setup, name: str, variable: str) -> Path | None:
    """A runtime's folder of this name in the home, or the one that a variable puts in its place."""
    if moved := setup.env.get(variable):
        return setup.project / moved
    return setup.home / name if setup.home else None


def is_own_mac(setup: Setup) -> bool:
    """This is a Mac, and the setup is its user's, to which its managed settings belong."""
    return sys.platform == "darwin" and setup.home == Path.home().resolve()


def mac_profiles(name: str) -> tuple[Path, Path]:
    """Where a Mac has the managed profile of this name: for the machine, and for its user."""
    return _MANAGED_PREFERENCES / name, _MANAGED_PREFERENCES / Path.home().name / name


def with_home(path: str, home: Path | None) -> str:
    """A path with the home folder in place of a leading `~`. With no home, it stays as it is."""
    is_in_home = path == "~" or path.startswith("~/")
    return f"{home}{path[1:]}" if home and is_in_home else path


def real_path(path: Path | str) -> Path:
    """The path with its symbolic links followed; itself, if no file can have that name."""
    try:
        return Path(os.path.realpath(path))
    except (OSError, ValueError):
        return Path(path)


def folders_above(setup: Setup, *settings_folders: str) -> list[Path]:
    """The start folder's parents, the nearest first, up to the root of its git repository.

    They end below the home folder, whose settings are the user's and not a project's. A single
    file is checked in its own folder, so one of `settings_folders`, such as `.claude`, has none.
    """
    chain = _chain(setup.project, setup.home, os.path.expanduser("~"))
    for count, folder in enumerate(chain):
        if is_repository(folder):
            return list(chain[1 : count + 1])
        if folder.name in settings_folders:
            return []
    return list(chain[1:])


@lru_cache(maxsize=64)  # building paths is slow
def _chain(project: Path, home: Path | None, own_home: str) -> tuple[Path, ...]:
    """A folder, and its parents below any home folder."""
    homes = (home, Path(os.path.realpath(own_home)))
    if project in homes:
        return (project,)
    return project, *takewhile(lambda folder: folder not in homes, project.parents)


def repository_root(setup: Setup, *settings_folders: str) -> Path | None:
    """The root of the git repository, or of the linked worktree, around the start folder."""
    outermost = [setup.project, *folders_above(setup, *settings_folders)][-1]
    return outermost if is_repository(outermost) else None


def is_repository(folder: Path) -> bool:
    return os.path.exists(f"{folder}/.git")


def main_worktree(root: Path) -> Path:
    """The repository to which a linked worktree belongs. Any other root is its own."""
    link = _text(root / ".git")
    if not link.startswith("gitdir:"):
        return root
    private = Path(os.path.realpath(root / link.removeprefix("gitdir:").strip()))
    # The repository must name the worktree too, or a download could claim any repository's files.
    backlink = os.path.realpath(private / _text(private / "gitdir"))
    if private.parts[-3:-1] == (".git", "worktrees") and backlink == str(root / ".git"):
        return private.parents[2]
    return root


def _text(path: Path) -> str:
    if not os.path.isfile(path):
        return ""
    return os.fsdecode(limits.read_bounded(path, str(path))).strip().replace("\0", "")


def children(folder: Path) -> list[Path]:
    """What a folder holds, hidden names aside. Empty if it cannot be listed."""
    try:
        names = sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []
    return [folder / name for name in names if not name.startswith(".")]


def first_file(folder: Path, names: Iterable[str]) -> Path | None:
    """The first of these files that a folder has."""
    return next((folder / name for name in names if os.path.isfile(folder / name)), None)


def peek(path: Path) -> dict[str, Any]:
    """A JSON or TOML file's object, which the caller must not change. Empty if there is none."""
    if not os.path.isfile(path):
        return {}
    return _parse(path, limits.file_stamp(path))


@lru_cache(maxsize=256)
def _parse(path: Path, stamp: object) -> dict[str, Any]:
    text = limits.read_bounded(path, str(path)).decode("utf-8-sig", "replace")
    if path.suffix != ".toml":
        return json_object(text) or json_object(without_comments(text)) or {}
    from workbench.formats.toml_text import toml_document  # slow to import, and only for Codex

    try:
        return toml_document(text)
    except (ValueError, RecursionError):
        return {}


def paths_inside(root: Path, named: object) -> list[Path]:
    """The paths in a plugin that its manifest gives, as one text or a list. None may leave it."""
    names = as_list(named)
    paths = [Path(os.path.normpath(root / name)) for name in names if isinstance(name, str)]
    return [path for path in paths if path.is_relative_to(root)]


def given_plugins(setup: Setup) -> list[Path]:
    """The folders of `options.plugins`, which are on whatever the settings say."""
    roots = []
    for folder in setup.options["plugins"] or ():
        root = Path(os.path.normpath(setup.project / folder))
        if not root.is_dir():
            raise WorkbenchError(f"options.plugins: the folder {folder!r} does not exist.")
        roots.append(root)
    return roots


def innermost(folders: Collection[Path], path: Path) -> Path | None:
    """The nearest of these folders around a path. One plugin's can lie inside another's."""
    return next((folder for folder in path.parents if folder in folders), None)


def add_script_folder(settings: Settings, folder: Path, setup: Setup) -> None:
    """Note a folder in which hooks have their scripts, so that the sandbox shows it."""
    if not folder.is_relative_to(setup.project) and folder not in settings.script_folders:
        settings.script_folders.append(folder)
