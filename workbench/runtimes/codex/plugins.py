"""Codex's plugins: which are installed and enabled, and where each has its hooks."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from workbench.engine.settings import SettingsFile, Setup, Source
from workbench.formats.json_values import as_list, object_at, value_at
from workbench.runtimes.common.loading import parse_leniently
from workbench.runtimes.common.places import children, first_file, given_plugins, paths_inside, peek

_MANIFESTS = (".codex-plugin/plugin.json", ".claude-plugin/plugin.json")


class Plugin(NamedTuple):
    """`id` is `NAME@MARKETPLACE`, or the folder's name for one of `options.plugins`."""

    id: str
    root: Path


def enabled_in(config: dict[str, Any]) -> list[str]:
    """The plugins that the user's config.toml lists and does not switch off."""
    listed = object_at(config, "plugins")
    return [name for name in listed if value_at(listed, name, "enabled") is not False]


def find(setup: Setup, codex_home: Path | None) -> list[Plugin]:
    plugins = [Plugin(root.name, root) for root in given_plugins(setup)]
    if codex_home is None:
        return plugins
    for plugin_id in enabled_in(peek(codex_home / "config.toml")):
        # Case: plugins/installed-plugins
        name, _, marketplace = plugin_id.rpartition("@")
        versions = children(codex_home / "plugins/cache" / marketplace / name)
        if versions and first_file(root := max(versions, key=_rank), _MANIFESTS):
            plugins.append(Plugin(plugin_id, root))
    return plugins


def _rank(version: Path) -> tuple[bool, list[int], str]:
    numbers = [int(number) for number in re.findall(r"\d+", version.name)]
    return version.name == "local", numbers, version.name


def files(plugin: Plugin) -> list[SettingsFile]:
    """The manifest, and the files of hooks. Those that it gives replace the default one."""
    manifest = first_file(plugin.root, _MANIFESTS)
    named = peek(manifest).get("hooks") if manifest else None
    paths = paths_inside(plugin.root, named or "hooks/hooks.json")
    found = [SettingsFile("plugin", path) for path in paths]
    if manifest:
        found.append(SettingsFile("plugin", manifest, "manifest"))
    return found


def inline_hooks(manifest: Source) -> list[Source]:
    """A source for each hooks document that stands in the manifest itself."""
    given = parse_leniently(manifest).get("hooks")
    return [
        Source("plugin", manifest.path, manifest.label, json.dumps(document), locate=lambda _: {})
        for document in as_list(given)
        if isinstance(document, dict)
    ]
