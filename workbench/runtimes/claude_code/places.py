"""The folders in which Claude Code looks, which depend on where it is started."""

import os
from pathlib import Path

from workbench.engine.settings import SettingsFile, Setup
from workbench.runtimes.common import places
from workbench.runtimes.common.places import children


def config_dir(setup: Setup) -> Path | None:
    """`~/.claude`, or the folder that replaces it."""
    # Case: settings/config-dir-variable-moves-user-settings
    return places.own_folder(setup, ".claude", "CLAUDE_CONFIG_DIR")


def state_file(setup: Setup) -> Path | None:
    """`~/.claude.json`, which holds trust and MCP servers."""
    folder = config_dir(setup) if setup.env.get("CLAUDE_CONFIG_DIR") else setup.home
    return folder / ".claude.json" if folder else None


def folders_above(setup: Setup) -> list[Path]:
    return places.folders_above(setup, ".claude")


def project_root(setup: Setup) -> Path:
    """The folder that stands for the project wherever in it the session starts.

    That is the repository's root, and for a linked worktree the main one's. Local settings, local
    MCP servers, trust and a project's installed plugins all go by it.
    """
    # Case: start-folder/subfolder-of-a-repository
    # Case: start-folder/linked-worktree
    root = places.repository_root(setup, ".claude")
    return places.main_worktree(root) if root else setup.project


def definition_folders(setup: Setup) -> list[Path]:
    """Each `.claude` besides the start folder's from which skills, agents and commands load."""
    folders = folders_above(setup)
    root = places.repository_root(setup, ".claude")
    # Case: start-folder/worktree-without-skills-gets-the-main-ones
    if root and not os.path.isdir(root / ".claude"):
        folders.append(places.main_worktree(root))
    return [folder / ".claude" for folder in folders if os.path.isdir(f"{folder}/.claude")]


def definition_files(layer: str, folder: Path) -> list[SettingsFile]:
    """The skills, agents and custom commands in a folder."""
    found = []
    for child in children(folder):
        if child.name in ("skills", "agents", "commands"):
            found += definitions_in(layer, child, child.name.removesuffix("s"))
    return found


def definitions_in(layer: str, path: Path, kind: str) -> list[SettingsFile]:
    """The definitions of one kind in a folder; or the one that `path` is."""
    if kind == "skill":
        paths = [folder / "SKILL.md" for folder in children(path)]
        if layer == "plugin" and os.path.isfile(path / "SKILL.md"):
            paths = [path / "SKILL.md"]
    elif path.suffix == ".md":
        paths = [path]
    else:
        paths = sorted(path.glob("*.md" if layer == "plugin" else "**/*.md"))
    return [SettingsFile(layer, path, kind) for path in paths]
