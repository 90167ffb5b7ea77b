"""Paths: making them absolute, matching them with a rule's pattern, and which are protected."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from workbench.engine.tables import Evidence
from workbench.formats.regex import gitignore_matcher
from workbench.runtimes.claude_code.permissions.programs import words
from workbench.runtimes.common.places import real_path, with_home

# Writing to these can make code run later, so the user is asked whatever the rules say.
# Case: permissions/allow-rule-does-not-open-protected-paths
_PROTECTED_FOLDERS = words(".git .claude .vscode .idea .husky .cargo .devcontainer .yarn .mvn")
_PROTECTED_FILES = words("""
    .bashrc .mcp.json .claude.json .gitconfig .gitmodules .bash_profile .bash_login .bash_aliases
    .bash_logout .zshrc .zprofile .zshenv .zlogin .zlogout .profile .envrc .ripgreprc .npmrc .yarnrc
    .yarnrc.yml .pnp.cjs .pnp.loader.mjs .pnpmfile.cjs bunfig.toml .bunfig.toml .bazelrc
    .bazelversion .bazeliskrc .pre-commit-config.yaml lefthook.yml lefthook.yaml .lefthook.yml
    .lefthook.yaml gradle-wrapper.properties maven-wrapper.properties .devcontainer.json
    pyrightconfig.json
""")
_RECORDED_AS_PROTECTED = words(".git .claude .vscode .bashrc .mcp.json")


class Anchors(NamedTuple):
    """Where patterns start: `/x` at `slash`, `~/x` at `home`, and a relative one at `cwd`."""

    slash: Path
    home: Path
    cwd: Path


def absolute(path: str, cwd: Path, home: Path) -> Path:
    whole = os.path.normpath(cwd / with_home(path, home))
    return Path("/" + whole.lstrip("/"))  # normpath keeps a leading `//`


def path_in(input: dict[str, Any], cwd: Path, home: Path) -> Path:
    """The file or folder that a call of a file tool is about."""
    named = input.get("file_path") or input.get("notebook_path") or input.get("path") or "."
    return absolute(str(named), cwd, home)


def path_matches(pattern: str, path: Path, anchors: Anchors, *, any_depth: bool) -> bool:
    """Whether a pattern selects a path. With `any_depth`, `src/**` also matches in `lib/src`."""
    if pattern.startswith("//"):  # Case: permissions/double-slash-is-an-absolute-path
        folder = Path("/")
        pattern = pattern[1:]
    elif pattern.startswith("~/"):  # Case: permissions/tilde-is-the-home-folder
        folder = anchors.home
        pattern = pattern[1:]
    elif pattern.startswith("/"):
        folder = anchors.slash
    else:
        folder = anchors.cwd
        # Case: permissions/dot-slash-does-not-anchor-deny-or-ask
        pattern = pattern.removeprefix("./")
        if not any_depth and pattern.count("/") == 1 and pattern.endswith("/**"):
            pattern = f"/{pattern}"
    # Case: permissions/folder-rule-covers-the-folder-itself
    pattern = pattern.removesuffix("/**") or pattern

    relative = below(path, folder)
    if relative is None:
        relative = below(path, real_path(folder))
    if not relative:
        return False
    # Case: permissions/path-rules-ignore-case
    pattern, relative = pattern.lower(), relative.lower()
    matches = gitignore_matcher(pattern)
    return matches(relative) if matches else relative == pattern.lstrip("/")


def below(path: Path, folder: Path) -> str | None:
    """The rest of a path after a folder, if it lies there. `relative_to` is many times slower."""
    prefix = str(folder).rstrip("/") + "/"
    if not f"{path}/".startswith(prefix):
        return None
    return str(path)[len(prefix) :]


def protected(path: Path) -> tuple[str, Evidence] | None:
    """The name that makes writing to a path need the user's own approval, and how we know."""
    parts = [part.lower() for part in path.parts]
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        if (part, following) == (".claude", "worktrees"):  # these are ordinary checkouts
            continue
        if part in _PROTECTED_FOLDERS or (following is None and part in _PROTECTED_FILES):
            return part, "recorded" if part in _RECORDED_AS_PROTECTED else "documented"
    return None
