"""Where Claude Code looks for settings, how its layers add up, and what switches hooks off.

A source's `kind` says how it is read:

    (none)                  a settings file
    manifest, hooks         a plugin's plugin.json, and its files of hooks
    skill, agent, command   Markdown, whose frontmatter can hold hooks
    mcp                     .mcp.json, for the servers of `mcp_tool` handlers
    state                   ~/.claude.json, for trust and more servers
    stray                   a file that Claude Code never reads, but in which people put hooks
"""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from workbench.engine.findings import Finding
from workbench.engine.settings import Hook, Rule, Settings, SettingsFile, Setup, Source
from workbench.runtimes.claude_code import documents, plugins
from workbench.runtimes.claude_code.documents import Definition
from workbench.runtimes.claude_code.tables import MODES, TITLE
from workbench.runtimes.common.groups import switch_off
from workbench.runtimes.common.loading import SettingsError, drop

Documents = list[tuple[Source, dict[str, Any]]]

_PRECEDENCE = ("user", "project", "local", "command line", "managed")
"""For a key that several layers set, the later one wins."""


@dataclass(eq=False)
class ClaudeSettings(Settings):
    """Hooks and rules, and the other settings that bear on them.

    Attributes:
        definitions: Skills, agents and custom commands.
        servers: MCP servers by name, as written.
        mode: `permissions.defaultMode`.
        extra_folders: `permissions.additionalDirectories`.
        allowed_urls: `allowedHttpHookUrls`. None sets no limit.
        allowed_header_variables: `httpHookAllowedEnvVars`. None sets no limit.
    """

    definitions: list[Definition] = field(default_factory=list)
    servers: dict[str, Any] = field(default_factory=dict)
    mode: str = "default"
    extra_folders: list[str] = field(default_factory=list)
    allowed_urls: list[str] | None = None
    allowed_header_variables: list[str] | None = None


# Finding the files


def config_dir(setup: Setup) -> Path | None:
    """`~/.claude`, or the folder that replaces it."""
    # Case: settings/config-dir-variable-moves-user-settings
    if moved := setup.env.get("CLAUDE_CONFIG_DIR"):
        return setup.project / moved
    if setup.home:
        return setup.home / ".claude"
    return None


def files(setup: Setup) -> list[SettingsFile]:
    """Every file to read, in the order in which hooks are listed."""
    found = _user_files(setup)

    project_settings, *others = _fixed_project_files(setup.project)
    found.append(project_settings)
    found += _definition_files("project", project_settings.path.parent)
    found += others

    if setup.managed:
        found.append(SettingsFile("managed", setup.managed / "managed-settings.json"))
        # Case: settings/managed-drop-in-files-add-hooks
        for path in _children(setup.managed / "managed-settings.d"):
            if path.suffix == ".json":
                found.append(SettingsFile("managed", path))

    plugins.check_folders(setup)
    for root in plugins.roots(setup):
        found += plugins.hook_files(root)
        found += _definition_files("plugin", root)
    return found


def _user_files(setup: Setup) -> list[SettingsFile]:
    found = []
    if folder := config_dir(setup):
        found.append(SettingsFile("user", folder / "settings.json"))
        found += _definition_files("user", folder)
        if folder != setup.project / ".claude":
            found.append(SettingsFile("user", folder / "settings.local.json", "stray"))
    if setup.home:
        found.append(SettingsFile("user", setup.home / ".claude.json", "state"))
    return found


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


def _definition_files(layer: str, folder: Path) -> list[SettingsFile]:
    """The skills, agents and custom commands in a folder."""
    found = []
    for child in _children(folder):
        if child.name == "skills":
            for skill in _children(child):
                found.append(SettingsFile(layer, skill / "SKILL.md", "skill"))
        elif child.name in ("agents", "commands"):
            pattern = "*.md" if layer == "plugin" else "**/*.md"
            for path in sorted(child.glob(pattern)):
                found.append(SettingsFile(layer, path, child.name.removesuffix("s")))
    return found


def _children(folder: Path) -> list[Path]:
    try:
        names = sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []
    return [folder / name for name in names if not name.startswith(".")]


# Reading them


def read(sources: list[Source], setup: Setup) -> ClaudeSettings:
    """Hooks and rules of all layers add up. Other keys follow the layers' precedence."""
    # Case: settings/hooks-of-all-layers-add-up
    settings = ClaudeSettings()
    loaded: Documents = []
    state: dict[str, Any] = {}
    owners = plugins.owners(sources, setup)

    for source in _with_command_line(sources, setup):
        plugin = owners.get(source)
        first_new = len(settings.hooks)
        if source.kind == "state":
            state = documents.read_unchecked(source)
            _add_servers(state, settings)
            if "hooks" in state:
                _read_stray(source, settings)
        elif source.kind == "mcp":
            _add_servers(documents.read_unchecked(source), settings)
        elif source.kind == "stray":
            _read_stray(source, settings)
        elif source.kind in ("skill", "agent", "command"):
            definition = documents.read_definition(
                source,
                settings,
                plugin=plugin.name if plugin else "",
                main_agent=setup.options["agent"],
            )
            settings.definitions.append(definition)
        else:
            document = documents.read_json(source, settings)
            if document is not None and not source.kind:
                loaded.append((source, document))
            elif document is None and source.layer == "managed":
                # Claude Code does not start without the policy that it was given.
                finding = settings.findings[-1]
                settings.refusal = f"{finding.where}: {finding.message}"
        if plugin:
            for hook in settings.hooks[first_new:]:
                hook.plugin = plugin.name
                hook.plugin_root = plugin.root

    loaded.sort(key=lambda pair: _PRECEDENCE.index(pair[0].layer))
    for _, document in loaded:
        _merge_keys(document, settings)
    _apply_switches(loaded, settings, setup)
    _drop_misplaced_plugin_root(settings)
    if not _is_trusted(setup, state):
        _drop_untrusted(settings, setup)
    return settings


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


def _add_servers(document: dict[str, Any], settings: ClaudeSettings) -> None:
    servers = document.get("mcpServers")
    if isinstance(servers, dict):
        settings.servers |= servers


def _read_stray(source: Source, settings: Settings) -> None:
    """List the hooks of a file that Claude Code never reads, so that a finding can name them."""
    stray = Settings()
    documents.read_json(source, stray)
    if not stray.hooks:
        return
    for hook in stray.hooks:
        hook.unloaded = ""  # whatever else is wrong with it, the file's place is the cause
    fix = 'Move the hooks under "hooks" in .claude/settings.json.'
    error = SettingsError(source.where(), "it never looks there", fix)
    settings.findings.append(drop(TITLE, source.label, error, stray.hooks))
    settings.hooks += stray.hooks


def _merge_keys(document: dict[str, Any], settings: ClaudeSettings) -> None:
    """Lay one settings file's keys, other than hooks and rules, over those of the lower layers."""
    for name, value in document.get("env", {}).items():  # Case: settings/env-precedence
        settings.env[name] = _javascript_string(value)

    permissions = document.get("permissions", {})
    for folder in permissions.get("additionalDirectories", []):
        if isinstance(folder, str):
            settings.extra_folders.append(folder)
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


def _javascript_string(value: object) -> str:
    """What JavaScript's `String()` makes of a value."""
    # Case: settings/env-value-that-is-no-text
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return ",".join(map(_javascript_string, value))
    if isinstance(value, dict):
        return "[object Object]"
    return json.dumps(value)


# What switches hooks and rules off


def _apply_switches(loaded: Documents, settings: Settings, setup: Setup) -> None:
    unmanaged = [hook for hook in settings.hooks if hook.layer != "managed"]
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


def _is_trusted(setup: Setup, state: dict[str, Any]) -> bool:
    """As the option says; or else as ~/.claude.json has it, for the project or a folder above."""
    if setup.options["trusted"] is not None:
        return bool(setup.options["trusted"])
    projects = state.get("projects")
    if not isinstance(projects, dict):
        return False
    for folder in (setup.project, *setup.project.parents):
        entry = projects.get(str(folder))
        if isinstance(entry, dict) and entry.get("hasTrustDialogAccepted") is True:
            return True
    return False


def _drop_untrusted(settings: Settings, setup: Setup) -> None:
    if setup.options["interactive"]:
        why = "An interactive session runs no hooks until the folder is trusted (documented)."
        _unload(settings.hooks, why)

    # Case: subagents/project-agent-hooks-need-recorded-trust
    hooks = [hook for hook in settings.hooks if hook.layer == "project" and hook.agent is not None]
    _unload(hooks, "The hooks of a project's agents count only once the folder is trusted.")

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
        settings.findings.append(Finding("settings-ignored", "note", message, fix, allows[0].where))


def _unload(items: Sequence[Hook | Rule], why: str) -> None:
    """Mark hooks or rules as not loaded. One that already is keeps its first reason."""
    for item in items:
        if not item.unloaded:
            item.unloaded = why
