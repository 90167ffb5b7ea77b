"""Paths: the patterns that select them, the folders that a session may work in, and protected files."""

import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from workbench.engine.tables import Evidence

_RECORDED = ".git .claude .vscode .bashrc .mcp.json"
_FOLDERS = ".git .claude .vscode .idea .husky .cargo .devcontainer .yarn .mvn"
_FILES = """.bashrc .mcp.json .claude.json .gitconfig .gitmodules .bash_profile .bash_login .bash_aliases
    .bash_logout .zshrc .zprofile .zshenv .zlogin .zlogout .profile .envrc .ripgreprc .npmrc .yarnrc
    .yarnrc.yml .pnp.cjs .pnp.loader.mjs .pnpmfile.cjs bunfig.toml .bunfig.toml .bazelrc .bazelversion
    .bazeliskrc .pre-commit-config.yaml lefthook.yml lefthook.yaml .lefthook.yml .lefthook.yaml
    gradle-wrapper.properties maven-wrapper.properties .devcontainer.json pyrightconfig.json"""


class Anchors(NamedTuple):
    """Where patterns start: `/x` at `slash`, `~/x` at `home`, and any other at `cwd`."""

    slash: Path
    home: Path
    cwd: Path


def absolute(path: str, cwd: Path, home: Path) -> Path:
    if path == "~" or path.startswith("~/"):
        path = f"{home}{path[1:]}"
    return Path("/" + os.path.normpath(cwd / path).lstrip("/"))


def real(path: Path) -> Path:
    """The path with its symbolic links followed; itself, if no file can have that name."""
    try:
        return Path(os.path.realpath(path))
    except (OSError, ValueError):
        return path


def path_in(input: dict[str, Any], cwd: Path, home: Path) -> Path:
    """The file or folder that a call of a file tool is about."""
    named = input.get("file_path") or input.get("notebook_path") or input.get("path") or "."
    return absolute(str(named), cwd, home)


def path_fits(pattern: str, path: Path, anchors: Anchors, *, any_depth: bool) -> bool:
    """Whether a pattern selects a path. With `any_depth`, `src/**` is not tied to the top folder."""
    starts = (("//", Path("/")), ("~/", anchors.home), ("/", anchors.slash))
    start, folder = next(
        (pair for pair in starts if pattern.startswith(pair[0])), ("", anchors.cwd)
    )
    if start:
        pattern = "/" + pattern.removeprefix(start)
    else:
        pattern = pattern.removeprefix("./")
        if any_depth and pattern.endswith("/**") and pattern.count("/") == 1:
            pattern = pattern.removesuffix("/**")
    for base in (folder, real(folder)):
        if path.is_relative_to(base):
            return path != base and glob_fits(pattern, str(path.relative_to(base)))
    return False


def glob_fits(pattern: str, relative: str) -> bool:
    """As a line of `.gitignore` selects a path, but in any letter case."""
    return _compiled(pattern.lower())(relative.lower())


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> Callable[[str], bool]:
    import re

    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines([pattern]).match_file
    except (ValueError, re.error):
        return pattern.lstrip("/").__eq__


def protected(path: Path) -> tuple[str, Evidence] | None:
    """The name that makes writing to a path need the user's own approval, and how we know."""
    parts = [part.lower() for part in path.parts]
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        if (part, following) == (".claude", "worktrees"):
            continue
        if part in _FOLDERS.split() or (following is None and part in _FILES.split()):
            return part, "recorded" if part in _RECORDED.split() else "documented"
    return None
