"""Copilot CLI's plugins: which are installed and enabled, and where each has its hooks."""

import os
from pathlib import Path
from typing import NamedTuple

from workbench.engine.settings import SettingsFile, Setup
from workbench.formats.json_values import list_at, value_at
from workbench.runtimes.common.places import first_file, given_plugins, paths_inside, peek

_MANIFESTS = (
    ".plugin/plugin.json",
    "plugin.json",
    ".github/plugin/plugin.json",
    ".claude-plugin/plugin.json",
)
_HOOKS_FILES = ("hooks.json", "hooks/hooks.json")


class Plugin(NamedTuple):
    name: str
    marketplace: str
    root: Path
    enabled: bool = True

    @property
    def id(self) -> str:
        return f"{self.name}@{self.marketplace}" if self.marketplace else self.name


def find(setup: Setup, user_folder: Path | None) -> list[Plugin]:
    plugins = [Plugin(root.name, "", root) for root in given_plugins(setup)]
    if user_folder is None:
        return plugins
    switches = peek(user_folder / "settings.json").get("enabledPlugins")
    for record in list_at(peek(user_folder / "config.json"), "installedPlugins"):
        root = value_at(record, "cache_path")
        if not isinstance(root, str) or not os.path.isdir(root):
            continue
        plugin = Plugin(str(record.get("name")), str(record.get("marketplace") or ""), Path(root))
        # The record's own `enabled` counts for nothing.
        # Case: plugins/all-are-on-without-enabled-plugins
        # Case: plugins/enabled-plugins-run-last
        if plugin.marketplace and switches is not None:
            plugin = plugin._replace(enabled=value_at(switches, plugin.id) is True)
        plugins.append(plugin)
    return plugins


def files(plugin: Plugin) -> list[SettingsFile]:
    """The one place from which its hooks load: what its manifest gives, or a default file."""
    manifest = first_file(plugin.root, _MANIFESTS)
    named = peek(manifest).get("hooks") if manifest else None
    if manifest and isinstance(named, dict):
        return [SettingsFile("plugin", manifest)]
    default = first_file(plugin.root, _HOOKS_FILES) or plugin.root / _HOOKS_FILES[0]
    return [SettingsFile("plugin", path) for path in paths_inside(plugin.root, named) or [default]]
