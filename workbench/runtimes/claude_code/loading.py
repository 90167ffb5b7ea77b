"""Where Claude Code looks for settings, how its layers add up, and what switches hooks off.

A source's `kind` says how it is read:

    (none)                  a settings file
    manifest, hooks         a plugin's plugin.json, and its files of hooks
    skill, agent, command   Markdown, whose frontmatter can hold hooks
    mcp                     .mcp.json, for the servers of `mcp_tool` handlers
    servers                 managed-mcp.json, which is only reported
    state                   ~/.claude.json, for trust and more servers
    index                   a list of plugins or marketplaces, which `installed` reads
    remote                  the copy of settings from a server, which is only reported
    above                   a settings file above the start folder, which Claude Code passes over
    stray                   a file that Claude Code never reads, but in which people put hooks
"""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from workbench.engine.findings import not_read, settings_ignored
from workbench.engine.settings import Hook, Rule, Settings, SettingsFile, Setup, Source
from workbench.formats.json_text import Pointer
from workbench.runtimes.claude_code import documents, installed, places, plugins, servers
from workbench.runtimes.claude_code.documents import Definition, javascript_string
from workbench.runtimes.claude_code.installed import Plugin
from workbench.runtimes.claude_code.known import KNOWN
from workbench.runtimes.claude_code.permissions import paths
from workbench.runtimes.claude_code.places import config_dir
from workbench.runtimes.claude_code.plugins import Documents
from workbench.runtimes.claude_code.servers import Server
from workbench.runtimes.claude_code.tables import MODES, RELEASE, TITLE
from workbench.runtimes.common.groups import await_trust, object_at, switch_off, value_at
from workbench.runtimes.common.known import unknown_keys, unmodelled_keys
from workbench.runtimes.common.loading import SettingsError, drop, hooks_not_read
from workbench.runtimes.common.places import add_script_folder, children, peek

_STRAY_FIX = 'Move the hooks under "hooks" in .claude/settings.json.'
_PRECEDENCE = ("user", "project", "local", "command line", "managed")
"""For a key that several layers set, the later one wins."""


@dataclass(eq=False)
class ClaudeSettings(Settings):
    """Hooks and rules, and the other settings that bear on them.

    Attributes:
        definitions: Skills, agents and custom commands.
        servers: MCP servers by name.
        plugins: The plugins that load.
        mode: `permissions.defaultMode`.
        trusted: The folder is trusted, by the option or by ~/.claude.json.
        extra_folders: `permissions.additionalDirectories`.
        allowed_urls: `allowedHttpHookUrls`. None sets no limit.
        allowed_header_variables: `httpHookAllowedEnvVars`. None sets no limit.
    """

    definitions: list[Definition] = field(default_factory=list)
    servers: dict[str, Server] = field(default_factory=dict)
    plugins: list[Plugin] = field(default_factory=list)
    mode: str = "default"
    trusted: bool = False
    extra_folders: list[str] = field(default_factory=list)
    allowed_urls: list[str] | None = None
    allowed_header_variables: list[str] | None = None

    def plugin_of(self, hook: Hook) -> Plugin | None:
        for plugin in self.plugins:
            if plugin.root == hook.plugin_root and plugin.name == hook.plugin:
                return plugin
        return None


# Finding the files


def files(setup: Setup) -> list[SettingsFile]:
    """Every file to read, in the order in which hooks are listed."""
    found = _user_files(setup) + _project_files(setup)
    if setup.managed:
        found.append(SettingsFile("managed", setup.managed / "managed-settings.json"))
        found.append(SettingsFile("managed", setup.managed / "managed-mcp.json", "servers"))
        # Case: settings/managed-drop-in-files-add-hooks
        for path in children(setup.managed / "managed-settings.d"):
            if path.suffix == ".json":
                found.append(SettingsFile("managed", path))

    # Which plugins have files to read depends on the settings, so those get a first look here.
    peeked = [(file.layer, peek(file.path)) for file in found if not file.kind]
    peeked.append(("command line", setup.options["settings"] or {}))
    peeked.sort(key=lambda pair: _PRECEDENCE.index(pair[0]))
    for plugin in installed.find(setup, plugins.enabled_in([pair[1] for pair in peeked])):
        found += plugins.files(plugin)
    return found


def _user_files(setup: Setup) -> list[SettingsFile]:
    found = []
    if folder := config_dir(setup):
        found.append(SettingsFile("user", folder / "settings.json"))
        found += places.definition_files("user", folder)
        if folder != setup.project / ".claude":
            found.append(SettingsFile("user", folder / "settings.local.json", "stray"))
        found.append(SettingsFile("user", folder / "remote-settings.json", "remote"))
    if state := places.state_file(setup):
        found.append(SettingsFile("user", state, "state"))
    found += [SettingsFile("user", path, "index") for path in installed.index_files(setup)]
    return found


def _project_files(setup: Setup) -> list[SettingsFile]:
    project_settings, *others = _fixed_project_files(setup.project)
    found = [project_settings, *places.definition_files("project", project_settings.path.parent)]
    for folder in places.definition_folders(setup):
        found += places.definition_files("project", folder)

    # Case: start-folder/subfolder-of-a-repository
    root = places.project_root(setup)
    for folder in reversed(places.folders_above(setup)):  # so that the nearest server wins
        candidates = _files_above(folder, is_root=folder == root)
        found += [file for file in candidates if os.path.isfile(file.path)]
    found += others
    if root != setup.project:  # Case: start-folder/local-settings-of-the-repository-root
        found.append(SettingsFile("local", root / ".claude/settings.local.json"))
    return found


@lru_cache(maxsize=64)
def _files_above(folder: Path, is_root: bool) -> tuple[SettingsFile, ...]:
    found = [
        SettingsFile("project", folder / ".mcp.json", "mcp"),
        SettingsFile("project", folder / ".claude/settings.json", "above"),
    ]
    if not is_root:
        found.append(SettingsFile("local", folder / ".claude/settings.local.json", "above"))
    return tuple(found)


@lru_cache(maxsize=16)  # `files` runs before every fire, and building paths is slow
def _fixed_project_files(project: Path) -> tuple[SettingsFile, ...]:
    folder = project / ".claude"
    return (
        SettingsFile("project", folder / "settings.json"),
        # Case: settings/look-alike-files-are-not-read
        SettingsFile("project", folder / "hooks.json", "stray"),
        SettingsFile("project", folder / "hooks/hooks.json", "stray"),
        SettingsFile("project", project / ".mcp.json", "mcp"),
        SettingsFile("local", folder / "settings.local.json"),
    )


# Reading them


def read(sources: list[Source], setup: Setup) -> ClaudeSettings:
    """Hooks and rules of all layers add up. Other keys follow the layers' precedence."""
    # Case: settings/hooks-of-all-layers-add-up
    settings = ClaudeSettings()
    loaded: Documents = []
    state: dict[str, Any] = {}
    for source in _with_command_line(sources, setup):
        if source.layer == "plugin" or source.kind in ("index", "servers"):
            continue
        if source.kind == "state":
            state = documents.read_unchecked(source)
            settings.servers |= servers.of_scope(state, "user")
            if "hooks" in state:
                documents.read_stray(source, settings, "it never looks there", _STRAY_FIX)
        elif source.kind:
            _read_other_file(source, settings, setup)
        elif (document := documents.read_json(source, settings)) is not None:
            loaded.append((source, document))
        elif source.layer == "managed":
            # Claude Code does not start without the policy that it was given.
            finding = settings.findings[-1]
            settings.refusal = f"{finding.where}: {finding.message}"

    loaded.sort(key=lambda pair: _PRECEDENCE.index(pair[0].layer))
    for source, document in loaded:
        _merge_keys(document, settings)
        _add_extra_folders(source, document, settings, setup)
        settings.findings += unknown_keys(TITLE, RELEASE, KNOWN, source, document)
    settings.unknowns += unmodelled_keys(KNOWN, loaded)
    root = places.project_root(setup)
    _read_plugins(sources, loaded, settings, setup, _is_trusted(setup, state, [root]))
    local = object_at(state, "projects", str(root))
    settings.servers |= servers.of_scope(local, "local")
    servers.switch_off(settings.servers, local, [document for _, document in loaded])
    _report_managed_servers(sources, settings)
    _add_script_folders(settings, setup)

    _apply_switches(loaded, settings, setup)
    _drop_copies_of_managed_groups(settings)
    _drop_misplaced_plugin_root(settings)
    settings.trusted = _is_trusted(setup, state, [root, setup.project, *setup.project.parents])
    if not settings.trusted:
        _drop_untrusted(settings, setup)
    return settings


def _read_other_file(source: Source, settings: ClaudeSettings, setup: Setup) -> None:
    """Read a file that is neither a settings file nor a plugin's."""
    if source.kind == "mcp":
        settings.servers |= servers.of_scope(documents.read_unchecked(source), "project")
    elif source.kind == "stray":
        documents.read_stray(source, settings, "it never looks there", _STRAY_FIX)
    elif source.kind == "above":  # Case: start-folder/shared-settings-above-the-start-folder
        problem = "the session starts in a folder below it"
        fix = (
            f"Start {TITLE} in {source.path.parent.parent}, or copy these settings into the "
            "start folder's .claude/settings.json."
        )
        # Read as the settings file that it is, so that its lost rules are named too.
        documents.read_stray(replace(source, kind=""), settings, problem, fix, "warning")
    elif source.kind == "remote":
        if documents.read_unchecked(source):
            what = "The organization's settings, which come from a server, were not read."
            fix = "Copy the file into a folder as managed-settings.json, and name it as --managed."
            settings.findings.append(hooks_not_read(what, fix, source.where()))
    else:
        definition = documents.read_definition(
            source, settings, plugin="", main_agent=setup.options["agent"]
        )
        settings.definitions.append(definition)


def _read_plugins(
    sources: list[Source], loaded: Documents, settings: ClaudeSettings, setup: Setup, trusted: bool
) -> None:
    found = plugins.load(loaded, setup, settings, trusted)
    owned = plugins.sources_by_root(found, sources)
    for plugin in found:
        own, definitions = plugins.read(plugin, owned[plugin.root], loaded, setup)
        settings.hooks += own.hooks
        settings.findings += own.findings
        settings.definitions += definitions
        if plugin.loads:
            settings.plugins.append(plugin)
            settings.servers |= servers.of_plugin(plugin, owned[plugin.root])


def _report_managed_servers(sources: list[Source], settings: ClaudeSettings) -> None:
    """managed-mcp.json is not imitated, which matters only to hooks that call a server."""
    if not any(hook.type == "mcp_tool" for hook in settings.hooks):
        return
    for source in sources:
        if source.kind == "servers":
            message = (
                "The administrator's MCP servers were not read, so an mcp_tool hook may reach "
                f"another server in {TITLE}, or none."
            )
            fix = "To try the hook with these servers, copy them into a test project's .mcp.json."
            settings.findings.append(not_read(message, fix, source.where(), "warning"))


def _add_script_folders(settings: ClaudeSettings, setup: Setup) -> None:
    folders = [plugin.root for plugin in settings.plugins]
    root = places.project_root(setup)
    for hook in settings.hooks:
        is_projects = hook.layer in ("project", "local") and not hook.unloaded
        if is_projects and not hook.source.path.is_relative_to(setup.project):
            # Without a repository, only the skill's or agent's own `.claude` is opened.
            around = [folder for folder in hook.source.path.parents if folder.name == ".claude"]
            folders += [root] if hook.source.path.is_relative_to(root) else around[:1]
    for folder in folders:
        add_script_folder(settings, folder, setup)


def _with_command_line(sources: list[Source], setup: Setup) -> list[Source]:
    """The sources with `--settings` among them, before the managed files and the plugins."""
    if setup.options["settings"] is None:
        return sources
    text = json.dumps(setup.options["settings"], indent=2, default=str)
    flag = Source("command line", setup.project / "--settings", "--settings", text)
    for index, source in enumerate(sources):
        if source.layer in ("managed", "plugin"):
            return [*sources[:index], flag, *sources[index:]]
    return [*sources, flag]


def _add_extra_folders(
    source: Source, document: dict[str, Any], settings: ClaudeSettings, setup: Setup
) -> None:
    """Add the `additionalDirectories` that exist, and report the others."""
    # Case: permissions/additional-directory-must-exist
    names = document.get("permissions", {}).get("additionalDirectories", [])
    for index, name in enumerate(names):
        if not isinstance(name, str):
            continue
        if os.path.isdir(paths.absolute(name, setup.project, setup.home or Path.home())):
            settings.extra_folders.append(name)
            continue
        message = f"The additional directory `{name}` is no folder here, so {TITLE} leaves it out."
        fix = "Create the folder before the session starts, or correct its path."
        where = source.where(("permissions", "additionalDirectories", index))
        settings.findings.append(settings_ignored(message, fix, where, "note"))


def _merge_keys(document: dict[str, Any], settings: ClaudeSettings) -> None:
    """Lay one settings file's keys, other than hooks and rules, over those of the lower layers."""
    for name, value in document.get("env", {}).items():  # Case: settings/env-precedence
        settings.env[name] = javascript_string(value)

    permissions = document.get("permissions", {})
    if permissions.get("defaultMode") in MODES:
        settings.mode = permissions["defaultMode"]

    # Case: handlers/http-url-allow-lists-merge-across-files
    settings.allowed_urls = _extended(settings.allowed_urls, document.get("allowedHttpHookUrls"))
    settings.allowed_header_variables = _extended(
        settings.allowed_header_variables, document.get("httpHookAllowedEnvVars")
    )


def _extended(allow_list: list[str] | None, more: list[Any] | None) -> list[str] | None:
    if more is None:
        return allow_list
    return (allow_list or []) + [str(item) for item in more]


# What switches hooks and rules off


def _apply_switches(loaded: Documents, settings: ClaudeSettings, setup: Setup) -> None:
    # Case: managed/required-plugin-survives-managed-hooks-only
    managed = [document for source, document in loaded if source.layer == "managed"]
    required_ids = plugins.enabled_in(managed)
    required = [plugin for plugin in settings.plugins if plugin.id in required_ids]
    unmanaged = [
        hook
        for hook in settings.hooks
        if hook.layer != "managed" and settings.plugin_of(hook) not in required
    ]
    for source, document in loaded:
        # Case: settings/allow-managed-hooks-only-is-ignored-elsewhere
        if source.layer != "managed":
            continue
        # Case: settings/disable-all-hooks-in-managed-stops-everything
        if document.get("disableAllHooks"):
            _switch_off(settings, settings.hooks, source, "disableAllHooks")
        if document.get("allowManagedHooksOnly"):
            _switch_off(settings, unmanaged, source, "allowManagedHooksOnly")
        if document.get("allowManagedPermissionRulesOnly"):
            rules = [rule for rule in settings.rules if rule.layer != "managed"]
            _unload(rules, "Managed settings allow only their own permission rules (documented).")

    # Case: settings/project-disable-all-hooks-spares-managed
    if disabling := _disabling_source(loaded):
        _switch_off(settings, unmanaged, disabling, "disableAllHooks")
    if setup.env.get("CLAUDE_CODE_SAFE_MODE") == "1":
        _unload(unmanaged, "CLAUDE_CODE_SAFE_MODE leaves only managed hooks.")
    if setup.options["bare"]:
        _unload(settings.hooks, "With --bare no hooks load (documented).")


def _disabling_source(loaded: Documents) -> Source | None:
    """The file whose `disableAllHooks: true` stands, if one does."""
    disabling = None
    for source, document in loaded:
        value = document.get("disableAllHooks")
        if value:
            disabling = source
        # A project cannot undo the user's choice, but the user's local file can.
        # Case: settings/project-false-does-not-undo-user-disable-all-hooks
        # Case: settings/local-false-overrides-user-disable-all-hooks
        elif value is False and source.layer != "project":
            disabling = None
    return disabling


def _switch_off(settings: Settings, hooks: list[Hook], source: Source, key: str) -> None:
    switch_off(settings, hooks, key, f'"{key}": false', source.where((key,)))


def _drop_copies_of_managed_groups(settings: Settings) -> None:
    """Managed hooks run apart from the others, so only a copy of a whole group counts as one."""
    # Case: managed/only-a-whole-group-counts-as-a-copy
    groups: dict[tuple[Source, Pointer], list[Hook]] = {}
    for hook in settings.hooks:
        if not hook.source.kind and not hook.unloaded:
            groups.setdefault((hook.source, hook.pointer[:3]), []).append(hook)

    def content(group: list[Hook]) -> list[object]:
        return [(hook.event, hook.matcher, hook.fields) for hook in group]

    managed = [content(group) for group in groups.values() if group[0].layer == "managed"]
    for group in groups.values():
        if group[0].layer != "managed" and content(group) in managed:
            _unload(group, "Managed settings hold the same group, which runs for both.")


def _drop_misplaced_plugin_root(settings: Settings) -> None:
    # Case: handlers/plugin-root-placeholder-disables-a-settings-hook
    for hook in settings.hooks:
        if hook.type != "command" or hook.unloaded:
            continue
        if hook.plugin_root is not None or hook.skill is not None:
            continue
        words = [hook.action, *hook.fields.get("args", ())]
        if any("${CLAUDE_PLUGIN_ROOT}" in word for word in words):
            problem = "only a plugin's hooks may use ${CLAUDE_PLUGIN_ROOT}"
            command = hook.action.replace("CLAUDE_PLUGIN_ROOT", "CLAUDE_PROJECT_DIR")
            error = SettingsError(hook.where, problem, f'"command": {json.dumps(command)}')
            settings.findings.append(drop(TITLE, "this handler", error, [hook]))


def _is_trusted(setup: Setup, state: dict[str, Any], folders: list[Path]) -> bool:
    """As the option says; or else as ~/.claude.json has it for any of these folders."""
    if setup.options["trusted"] is not None:
        return bool(setup.options["trusted"])
    return any(
        value_at(state, "projects", str(folder), "hasTrustDialogAccepted") is True
        for folder in folders
    )


def _drop_untrusted(settings: Settings, setup: Setup) -> None:
    if setup.options["interactive"]:
        why = "An interactive session runs no hooks until the folder is trusted (documented)."
        await_trust(settings.hooks, why)

    # Case: subagents/project-agent-hooks-need-recorded-trust
    hooks = [hook for hook in settings.hooks if hook.layer == "project" and hook.agent is not None]
    why = "The hooks of a project's agents count only once the folder is trusted."
    await_trust(hooks, why)

    # Case: settings/untrusted-folder-runs-hooks-but-loses-allow-rules
    allows = [
        rule for rule in settings.rules if rule.layer == "project" and rule.behavior == "allow"
    ]
    if any(not rule.unloaded for rule in allows):
        _unload(allows, "A project's allow rules count only once the folder is trusted.")
        message = "The folder is not trusted, so the project's allow rules are ignored."
        fix = (
            "Accept the trust dialog in this folder, or move the rules to "
            ".claude/settings.local.json."
        )
        settings.findings.append(settings_ignored(message, fix, allows[0].where, "note"))


def _unload(items: Sequence[Hook | Rule], why: str) -> None:
    """Mark hooks or rules as not loaded. One that already is keeps its first reason."""
    for item in items:
        if not item.unloaded:
            item.unloaded = why
