"""What a plugin brings: hooks, skills, agents, MCP servers and options. See `installed` too."""

import json
import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from workbench.engine.findings import Where, not_read
from workbench.engine.settings import Hook, Settings, SettingsFile, Setup, Source
from workbench.formats.json_values import object_at, value_at
from workbench.runtimes.claude_code import documents, installed, mods
from workbench.runtimes.claude_code.documents import Definition
from workbench.runtimes.claude_code.installed import MANIFEST, Plugin
from workbench.runtimes.claude_code.places import config_dir, definitions_in
from workbench.runtimes.claude_code.tables import TITLE
from workbench.runtimes.common.loading import SettingsError, drop, not_installed
from workbench.runtimes.common.places import innermost, paths_inside, peek

Documents = list[tuple[Source, dict[str, Any]]]
"""The settings files that count, parsed, the lowest precedence first."""

OPTION_PLACEHOLDER = r"\$\{user_config\.([^}]+)\}"

_DEFAULT_HOOKS_FILE = "hooks/hooks.json"
# Case: plugins/places-in-which-hooks-are-ignored
_STRAY_FILES = (
    ".claude-plugin/hooks.json",
    ".claude-plugin/hooks/hooks.json",
    "hooks.json",
    "settings.json",
)
_MOVE_FIX = f"Move the hooks into the plugin's {_DEFAULT_HOOKS_FILE}."


# Finding the files


def files(plugin: Plugin) -> list[SettingsFile]:
    root = plugin.root
    found = [SettingsFile("plugin", root / MANIFEST, "manifest")]
    # Case: settings/plugin-manifest-names-a-hooks-file
    # Case: settings/plugin-manifest-names-the-default-file
    hooks_files = [root / _DEFAULT_HOOKS_FILE, *_paths(plugin, "hooks")]
    found += [SettingsFile("plugin", path, "hooks") for path in dict.fromkeys(hooks_files)]
    if plugin.catalogue:
        found.append(SettingsFile("plugin", plugin.catalogue, "index"))
    if plugin.disabled:
        return found

    # Listed skills add to the default folder, but listed agents and commands replace theirs.
    # Case: plugins/manifest-names-the-skills-and-their-folders
    for kind in ("agent", "command", "skill"):
        paths = _paths(plugin, f"{kind}s")
        if kind == "skill" or not paths:
            paths.insert(0, root / f"{kind}s")
        for path in dict.fromkeys(paths):
            found += definitions_in("plugin", path, kind)

    others = dict.fromkeys([root / ".mcp.json", *_paths(plugin, "mcpServers")], "mcp")
    for path in hooks_files:
        modules = mods.paths_in(path, peek(path))
        others |= {module: "module" for module in modules if module.is_relative_to(root)}
    if plugin.manifest:
        others |= {root / name: "stray" for name in _STRAY_FILES if root / name not in hooks_files}
    for path, kind in others.items():
        if os.path.isfile(path):
            found.append(SettingsFile("plugin", path, kind))
    return found


def _paths(plugin: Plugin, key: str) -> list[Path]:
    relative = [name for name in plugin.declared(key) if str(name).startswith("./")]
    return paths_inside(plugin.root, relative)


def enabled_in(settings_documents: list[dict[str, Any]]) -> dict[str, Any]:
    """`enabledPlugins`, in which each plugin goes by the last layer that names it."""
    enabled: dict[str, Any] = {}
    for document in settings_documents:
        enabled |= object_at(document, "enabledPlugins")
    return enabled


# Reading them


def load(loaded: Documents, setup: Setup, settings: Settings, trusted: bool) -> list[Plugin]:
    """The session's plugins, those that load first. An enabled one that is missing is reported."""
    enabled = enabled_in([document for _, document in loaded])
    plugins = installed.find(setup, enabled)
    installed.rule_out(plugins, trusted)
    for plugin in plugins:
        plugin.options = _options(plugin, loaded)

    present = {plugin.id for plugin in plugins}
    for plugin_id, value in enabled.items():
        is_missing = plugin_id not in present and not plugin_id.endswith("@builtin")
        if value is True and is_missing and (where := _switch_of(plugin_id, loaded)):
            fix = f"claude plugin install {plugin_id}"
            settings.findings.append(not_installed(plugin_id, where, fix, bool(config_dir(setup))))
    return sorted(plugins, key=lambda plugin: not plugin.loads)


def _options(plugin: Plugin, loaded: Documents) -> dict[str, Any]:
    # Case: plugins/user-config-reaches-hooks
    keys = [plugin.name, plugin.id] if plugin.id.endswith("@inline") else [plugin.id]
    options: dict[str, Any] = {}
    for source, document in loaded:
        if source.layer not in ("project", "local"):
            for key in keys:
                options |= object_at(document, "pluginConfigs", key, "options")
    return options


def _switch_of(plugin_id: str, loaded: Documents) -> Where | None:
    """The entry of `enabledPlugins` that counts."""
    for source, document in reversed(loaded):
        if plugin_id in object_at(document, "enabledPlugins"):
            return source.where(("enabledPlugins", plugin_id))
    return None


def sources_by_root(plugins: list[Plugin], sources: list[Source]) -> dict[Path, list[Source]]:
    """Each plugin's own sources."""
    roots = {plugin.root for plugin in plugins}
    owned = defaultdict(list)
    for source in sources:
        is_plugins = source.layer == "plugin" and source.kind != "index"
        if is_plugins and (root := innermost(roots, source.path)):
            owned[root].append(source)
    return owned


def read(
    plugin: Plugin, sources: list[Source], loaded: Documents, setup: Setup
) -> tuple[Settings, list[Definition]]:
    """One plugin's hooks and findings, and its skills, agents and commands."""
    own = Settings()
    for source in sources:
        if source.kind in ("manifest", "hooks"):
            documents.read_json(source, own)
            if source.kind == "hooks":  # Case: plugins/modules-in-a-manifest-are-ignored
                plugin.mods += mods.unknowns(plugin.id, source, sources)
    _read_entry(plugin, own, setup)

    # A plugin for several agents keeps copies of its hooks elsewhere, which is no mistake.
    if not own.hooks:
        for source in sources:
            if source.kind == "stray":
                documents.read_stray(source, own, "it never looks there for hooks", _MOVE_FIX)

    definitions = [
        documents.read_definition(source, own, plugin=plugin.name)
        for source in sources
        if source.kind in ("skill", "agent", "command")
    ]
    for hook in own.hooks:
        hook.plugin = plugin.name
        hook.plugin_root = plugin.root
    if not plugin.loads:
        return _not_loaded(plugin, own.hooks, loaded, setup), []
    _drop_misplaced(own)
    _check_options(plugin, own, setup)
    return own, definitions


def _read_entry(plugin: Plugin, own: Settings, setup: Setup) -> None:
    """The hooks of a marketplace's entry replace the plugin's own, event by event."""
    # Case: plugins/hooks-in-a-marketplace-entry
    events = object_at(plugin.entry, "hooks")
    if not events or plugin.catalogue is None:
        return
    label = setup.label(plugin.catalogue)
    for hook in own.hooks:
        if hook.event in events and not hook.unloaded:
            hook.unloaded = f"The {hook.event} hooks of the plugin's entry in {label} replace it."
    text = json.dumps({"hooks": events})
    source = Source("plugin", plugin.catalogue, label, text, "hooks", locate=lambda _: {})
    documents.read_json(source, own)


def _not_loaded(plugin: Plugin, hooks: list[Hook], loaded: Documents, setup: Setup) -> Settings:
    """The hooks are listed with the cause. What else is wrong with them does not matter."""
    own = Settings(hooks=hooks)
    if plugin.disabled:
        switch = _switch_of(plugin.id, loaded) or '"defaultEnabled" in its manifest'
        for hook in hooks:
            hook.unloaded = f"Its plugin, {plugin.id}, is switched off by {switch}."
    elif hooks:
        for hook in hooks:
            hook.unloaded = ""
        where = _switch_of(plugin.id, loaded) or Where(setup.label(plugin.root / MANIFEST))
        error = SettingsError(where, plugin.problem, plugin.fix, needs_trust=plugin.needs_trust)
        finding = drop(TITLE, f"the plugin {plugin.id}", error, hooks)
        if plugin.manifest.get("name"):  # the plugin itself is sound
            finding = finding._replace(severity="warning")
        own.findings.append(finding)
    return own


def _drop_misplaced(own: Settings) -> None:
    """Of a plugin's Markdown files, only a skill can have hooks."""
    # Case: plugins/places-in-which-hooks-are-ignored
    for source in dict.fromkeys(hook.source for hook in own.hooks):
        if source.kind not in ("agent", "command"):
            continue
        problem = f"a plugin's {source.kind}s cannot have hooks"
        fix = f"{_MOVE_FIX} Or copy the file into .claude/{source.kind}s/."
        error = SettingsError(source.where(("hooks",)), problem, fix)
        hooks = [hook for hook in own.hooks if hook.source is source]
        own.findings.append(drop(TITLE, "the hooks of this frontmatter", error, hooks))


# Options


def _check_options(plugin: Plugin, own: Settings, setup: Setup) -> None:
    secret = secret_options(plugin)
    if secret and own.hooks:
        message = (
            f"The sensitive options of {plugin.id} ({', '.join(secret)}) are kept with the user's "
            "credentials, which the workbench does not read. Its hooks run without them."
        )
        fix = f'Give test values under "pluginConfigs": {{"{plugin.id}": {{"options": ...}}}}.'
        where = Where(setup.label(plugin.root / MANIFEST))
        own.findings.append(not_read(message, fix, where, "note"))

    # Case: plugins/user-config-reaches-hooks
    for hook in own.hooks:
        if hook.type != "command" or hook.unloaded:
            continue
        for key in options_named_by(hook):
            if "args" not in hook.fields:
                problem = f"a shell command may not hold ${{user_config.{key}}}"
                fix = f'Read "${option_variable(key)}" instead, or pass the value in "args".'
            elif key not in plugin.options and key not in secret:
                problem = f"the option {key} is not set, and a default is not filled in here"
                fix = f"Set it with /plugin, or read ${option_variable(key)} in the script."
            else:
                continue
            error = SettingsError(hook.where, problem, fix)
            own.findings.append(drop(TITLE, "this handler", error, [hook]))
            break


def options_named_by(hook: Hook) -> list[str]:
    return re.findall(OPTION_PLACEHOLDER, " ".join([hook.action, *hook.fields.get("args", ())]))


def secret_options(plugin: Plugin) -> list[str]:
    """The sensitive options for which the settings hold no value."""
    declared = object_at(plugin.manifest, "userConfig")
    return [
        key
        for key in declared
        if value_at(declared, key, "sensitive") is True and key not in plugin.options
    ]


def option_variable(key: str) -> str:
    return "CLAUDE_PLUGIN_OPTION_" + re.sub(r"\W", "_", key, flags=re.ASCII).upper()
