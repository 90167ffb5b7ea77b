"""Which plugins a session has, and why one of them is off.

A plugin comes from one of three places. Of two with one name, the earlier in this list loads:

    NAME@inline        a folder given at start-up, with --plugin-dir
    NAME@MARKETPLACE   installed under ~/.claude/plugins, and named in `enabledPlugins`
    NAME@skills-dir    a folder with a manifest under the user's, then the project's, .claude/skills
"""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from workbench.engine.settings import Setup
from workbench.engine.unknowns import Unknown
from workbench.formats.json_values import as_list, list_at, object_at, value_at
from workbench.runtimes.claude_code.places import config_dir, project_root
from workbench.runtimes.common.places import children, given_plugins, peek

MANIFEST = ".claude-plugin/plugin.json"
_CATALOGUE = ".claude-plugin/marketplace.json"
_COMPONENTS = ("hooks", "commands", "agents", "skills")


@dataclass(eq=False)
class Plugin:
    """One plugin on disk.

    Attributes:
        id: `NAME@MARKETPLACE`, by which settings know it.
        entry: What its marketplace's file, `catalogue`, says of it.
        options: The values of its `userConfig` that the settings hold.
        mods: What its modules could change.
        in_project: It came with the project, so it needs the user's trust.
        disabled: The settings or its own default switch it off.
        problem: Why it does not load although it is enabled, as a clause; and the `fix`.
        needs_trust: That problem is the lack of the user's trust.
    """

    id: str
    root: Path
    entry: dict[str, Any] = field(default_factory=dict)
    catalogue: Path | None = None
    options: dict[str, Any] = field(default_factory=dict)
    mods: list[Unknown] = field(default_factory=list)
    in_project: bool = False
    disabled: bool = False
    problem: str = ""
    fix: str = ""
    needs_trust: bool = False

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return peek(self.root / MANIFEST)

    @property
    def name(self) -> str:
        """The prefix of its skills, agents and MCP servers."""
        # Case: plugins/manifest-names-the-skills-and-their-folders
        return str(self.manifest.get("name") or self.id.rpartition("@")[0])

    @property
    def loads(self) -> bool:
        return not self.disabled and not self.problem

    def declared(self, key: str) -> list[Any]:
        """What its manifest and its marketplace's entry give for a key, as one list."""
        values = []
        for document in (self.manifest, self.entry):
            values += as_list(document.get(key, []))
        return values


def index_files(setup: Setup) -> list[Path]:
    """The lists of what is installed, and of the marketplaces."""
    folder = config_dir(setup)
    if folder is None:
        return []
    return [folder / "plugins/installed_plugins.json", folder / "plugins/known_marketplaces.json"]


def find(setup: Setup, enabled: dict[str, Any]) -> list[Plugin]:
    """Every plugin on disk that the session knows of. `enabled` is `enabledPlugins`, merged."""
    plugins = [Plugin(f"{_name_in(root)}@inline", root) for root in given_plugins(setup)]

    for plugin_id, value in enabled.items():
        if plugin := _from_marketplace(plugin_id, setup):
            plugin.disabled = value is not True  # Case: plugins/which-installed-plugins-are-on
            plugins.append(plugin)

    user_folder = config_dir(setup)
    for folder in dict.fromkeys([user_folder, setup.project / ".claude"]):
        for root in children(folder / "skills") if folder else ():
            if not os.path.isfile(root / MANIFEST):
                continue
            # Case: plugins/skills-folders-hold-plugins
            plugin = Plugin(f"{_name_in(root)}@skills-dir", root, in_project=folder != user_folder)
            by_default = plugin.manifest.get("defaultEnabled", True)
            plugin.disabled = enabled.get(plugin.id, by_default) is not True
            plugins.append(plugin)
    return plugins


def _name_in(root: Path) -> str:
    return str(peek(root / MANIFEST).get("name") or root.name)


def _from_marketplace(plugin_id: str, setup: Setup) -> Plugin | None:
    """A marketplace's plugin, if it is on disk for this project."""
    if not (files := index_files(setup)):
        return None
    installed, marketplaces = map(peek, files)
    name, _, marketplace_name = plugin_id.rpartition("@")
    marketplace = object_at(marketplaces, marketplace_name)
    location = Path(str(marketplace.get("installLocation")))
    catalogue = location if location.suffix == ".json" else location / _CATALOGUE
    entries = list_at(peek(catalogue), "plugins") if marketplace else []
    entry = next((entry for entry in entries if value_at(entry, "name") == name), None)

    # A marketplace that is a local folder is used in place, whatever was copied at installing.
    # Case: plugins/local-marketplace-is-used-in-place
    is_local = value_at(marketplace, "source", "source") in ("directory", "file")
    if entry and is_local and isinstance(entry.get("source"), str):
        root: Path | None = Path(os.path.normpath(catalogue.parent.parent / entry["source"]))
    else:
        root = _install_path(value_at(installed, "plugins", plugin_id), setup)
    if root is None or not os.path.isdir(root):
        return None

    if entry is None:  # Case: plugins/plugin-that-its-marketplace-does-not-list
        problem = f"no known marketplace {marketplace_name} lists it"
        fix = f"Add or update the marketplace, then: claude plugin install {plugin_id}"
        return Plugin(plugin_id, root, problem=problem, fix=fix)
    return Plugin(plugin_id, root, entry, catalogue)


def _install_path(records: object, setup: Setup) -> Path | None:
    """A plugin has one record for each scope in which it is installed."""
    for record in as_list(records):
        path = value_at(record, "installPath")
        if not isinstance(path, str):
            continue
        if value_at(record, "scope") not in ("project", "local"):
            return Path(path)
        installed_in = setup._replace(project=Path(str(value_at(record, "projectPath"))))
        if project_root(installed_in) == project_root(setup):
            return Path(path)
    return None


def rule_out(plugins: list[Plugin], trusted: bool) -> None:
    """Give each enabled plugin that still does not load its `problem`."""
    names: dict[str, Plugin] = {}
    for plugin in plugins:
        if plugin.loads:
            plugin.problem, plugin.fix = _own_problem(plugin)
        # Case: plugins/skills-folders-hold-plugins
        if plugin.loads and plugin.in_project and not trusted:
            plugin.problem = "the project is not trusted"
            plugin.fix = "Accept the trust dialog in the project's root."
            plugin.needs_trust = True
        if not plugin.loads:
            continue
        first = names.setdefault(plugin.name, plugin)
        # Case: plugins/of-two-with-one-name-one-loads
        if first is not plugin and (_is_unlisted(first) or _is_unlisted(plugin)):
            plugin.problem = f"{first.id} in {first.root} has the same name and comes first"
            plugin.fix = "Rename or remove one of the two."

    # A plugin that is ruled out can take others with it, so this repeats until none is.
    # Case: plugins/plugin-needs-its-dependencies
    while unmet := _first_unmet_dependency(plugins):
        plugin, needed = unmet
        plugin.problem = f"it depends on {needed}, which is not installed and enabled"
        plugin.fix = f"claude plugin install {needed}"


def _is_unlisted(plugin: Plugin) -> bool:
    return plugin.catalogue is None


def _own_problem(plugin: Plugin) -> tuple[str, str]:
    has_manifest = os.path.isfile(plugin.root / MANIFEST)
    # Case: plugins/invalid-manifest-voids-the-plugin
    if has_manifest and not isinstance(plugin.manifest.get("name"), str):
        fix = f'Make {MANIFEST} valid JSON, with "name": "{plugin.name}".'
        return 'its manifest is not a JSON object with a "name"', fix
    # Case: plugins/hooks-in-a-marketplace-entry
    declares = any(key in plugin.entry for key in _COMPONENTS)
    if has_manifest and declares and plugin.entry.get("strict") is False:
        problem = 'it has a manifest, and its marketplace entry has "strict": false and components'
        return problem, 'Remove "strict": false from the entry.'
    return "", ""


def _first_unmet_dependency(plugins: list[Plugin]) -> tuple[Plugin, str] | None:
    loading = [plugin for plugin in plugins if plugin.loads]
    present = {name for plugin in loading for name in (plugin.id, plugin.name)}
    for plugin in loading:
        for dependency in plugin.declared("dependencies"):
            needed = str(value_at(dependency, "name") or dependency)
            if needed not in present:
                return plugin, needed
    return None
