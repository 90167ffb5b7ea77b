"""Plugins: which are on, which of their files hold hooks, and to which one a source belongs."""

import os
from pathlib import Path
from typing import NamedTuple

from workbench import limits
from workbench.engine.settings import SettingsFile, Setup, Source
from workbench.errors import WorkbenchError
from workbench.formats.json_text import json_object
from workbench.runtimes.claude_code.documents import read_unchecked

_MANIFEST = ".claude-plugin/plugin.json"
_DEFAULT_HOOKS_FILE = "hooks/hooks.json"


class Plugin(NamedTuple):
    name: str
    root: Path


def roots(setup: Setup) -> list[Path]:
    """The folder of each plugin that is on."""
    return [setup.project / folder for folder in setup.options["plugins"] or ()]


def check_folders(setup: Setup) -> None:
    for folder in setup.options["plugins"] or ():
        if not (setup.project / folder).is_dir():
            raise WorkbenchError(f"options.plugins: the folder {folder!r} does not exist.")


def hook_files(root: Path) -> list[SettingsFile]:
    """A plugin's manifest, which can hold hooks itself, and its files of hooks."""
    manifest = root / _MANIFEST
    names = [_DEFAULT_HOOKS_FILE, *_files_named_in(manifest)]
    found = [SettingsFile("plugin", manifest, "manifest")]
    # Case: settings/plugin-manifest-names-the-default-file
    for name in dict.fromkeys(map(os.path.normpath, names)):
        found.append(SettingsFile("plugin", root / name, "hooks"))
    return found


def _files_named_in(manifest: Path) -> list[str]:
    """The files inside the plugin that its manifest gives as `hooks`."""
    if not manifest.is_file():
        return []
    text = limits.read_bounded(manifest, str(manifest)).decode("utf-8-sig", "replace")
    # Case: settings/plugin-manifest-names-a-hooks-file
    named = (json_object(text) or {}).get("hooks")
    if not isinstance(named, list):
        named = [named]
    return [
        name
        for name in named
        if isinstance(name, str) and name.startswith("./") and ".." not in name
    ]


def owners(sources: list[Source], setup: Setup) -> dict[Source, Plugin]:
    """The plugin to which each source of the plugin layer belongs."""
    folders = roots(setup)
    root_of = {
        source: _innermost(folders, source.path) for source in sources if source.layer == "plugin"
    }
    declared_names = {
        root: read_unchecked(source).get("name")
        for source, root in root_of.items()
        if source.kind == "manifest"
    }
    return {
        source: Plugin(str(declared_names.get(root) or root.name), root)
        for source, root in root_of.items()
    }


def _innermost(folders: list[Path], path: Path) -> Path:
    """One plugin's folder can lie inside another's."""
    around = [folder for folder in folders if path.is_relative_to(folder)]
    return max(around, key=lambda folder: len(folder.parts))
