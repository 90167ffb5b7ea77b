"""Where Claude Code looks for settings, skills, agents and commands."""

import os
from functools import lru_cache
from pathlib import Path

from workbench import limits
from workbench.engine.settings import SettingsFile, Setup
from workbench.errors import WorkbenchError
from workbench.formats.json_text import json_object


def config_dir(setup: Setup) -> Path | None:
    """`~/.claude`, or what stands in for it."""
    moved = setup.env.get("CLAUDE_CONFIG_DIR")
    return setup.project / moved if moved else setup.home and setup.home / ".claude"


def plugin_root(path: Path, setup: Setup) -> Path:
    """The plugin to which a file belongs."""
    roots: list[Path] = [setup.project / folder for folder in setup.options["plugins"]]
    return max(
        (root for root in roots if path.is_relative_to(root)), key=lambda root: len(root.parts)
    )


def files(setup: Setup) -> list[SettingsFile]:
    """In the order in which hooks are listed. Those of kind `stray` are never read, but people try them."""
    user = config_dir(setup)
    found = (
        [SettingsFile("user", user / "settings.json"), *_definitions("user", user)] if user else []
    )
    if user and user != setup.project / ".claude":
        found.append(SettingsFile("user", user / "settings.local.json", "stray"))
    if setup.home:
        found.append(SettingsFile("user", setup.home / ".claude.json", "state"))
    own, (shared, *others) = _of_project(setup.project)
    found += [shared, *_definitions("project", own), *others]
    if setup.managed:
        drop_ins = [
            path for path in _listed(setup.managed / "managed-settings.d") if path.suffix == ".json"
        ]
        found += [
            SettingsFile("managed", path)
            for path in (setup.managed / "managed-settings.json", *drop_ins)
        ]
    for folder in setup.options["plugins"] or ():
        root = setup.project / folder
        if not root.is_dir():
            raise WorkbenchError(f"options.plugins: the folder {folder!r} does not exist.")
        manifest = root / ".claude-plugin/plugin.json"
        names = dict.fromkeys(map(os.path.normpath, ["hooks/hooks.json", *_named_files(manifest)]))
        found.append(SettingsFile("plugin", manifest, "manifest"))
        found += [SettingsFile("plugin", root / name, "hooks") for name in names] + _definitions(
            "plugin", root
        )
    return found


@lru_cache(maxsize=16)
def _of_project(project: Path) -> tuple[Path, list[SettingsFile]]:
    own = project / ".claude"
    return own, [
        SettingsFile("project", own / "settings.json"),
        SettingsFile("project", own / "hooks.json", "stray"),
        SettingsFile("project", own / "hooks/hooks.json", "stray"),
        SettingsFile("project", project / ".mcp.json", "mcp"),
        SettingsFile("local", own / "settings.local.json"),
    ]


def _named_files(manifest: Path) -> list[str]:
    """The files inside a plugin that its manifest gives as `hooks`."""
    text = (
        limits.read_bounded(manifest, str(manifest)).decode("utf-8-sig", "replace")
        if manifest.is_file()
        else ""
    )
    named = (json_object(text) or {}).get("hooks")
    names = [
        name for name in (named if isinstance(named, list) else [named]) if isinstance(name, str)
    ]
    return [name for name in names if name.startswith("./") and ".." not in name]


def _definitions(layer: str, folder: Path) -> list[SettingsFile]:
    found = []
    for child in _listed(folder):
        if child.name == "skills":
            found += [SettingsFile(layer, skill / "SKILL.md", "skill") for skill in _listed(child)]
        elif child.name in ("agents", "commands"):
            paths = sorted(child.glob("*.md") if layer == "plugin" else child.rglob("*.md"))
            found += [SettingsFile(layer, path, child.name[:-1]) for path in paths]
    return found


def _listed(folder: Path) -> list[Path]:
    try:
        return [folder / name for name in sorted(os.listdir(folder)) if not name.startswith(".")]
    except (OSError, ValueError):
        return []
