"""Where Claude Code looks for settings, and how its layers add up.

A source's `kind` says how it is read:

    (none)                  a settings file
    manifest, hooks         a plugin's plugin.json, and its files of hooks
    skill, agent, command   Markdown, whose frontmatter can hold hooks
    mcp                     .mcp.json, for the servers of `mcp_tool` handlers
    module                  a mod's code
    servers, profile        managed-mcp.json and a Mac's managed profile, which are only reported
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

from workbench.engine.answers import Decider
from workbench.engine.findings import Finding, Where, not_read, settings_ignored
from workbench.engine.settings import Hook, Rule, Settings, SettingsFile, Setup, Source
from workbench.engine.unknowns import Unknown
from workbench.formats.json_text import Pointer
from workbench.formats.json_values import object_at, value_at
from workbench.runtimes.claude_code import (
    availability,
    documents,
    installed,
    known,
    modes,
    places,
    plugins,
    servers,
    switches,
)
from workbench.runtimes.claude_code.documents import Definition, javascript_string
from workbench.runtimes.claude_code.installed import Plugin
from workbench.runtimes.claude_code.known import KNOWN
from workbench.runtimes.claude_code.permissions import paths
from workbench.runtimes.claude_code.permissions.policy import Fence
from workbench.runtimes.claude_code.places import config_dir
from workbench.runtimes.claude_code.plugins import Documents
from workbench.runtimes.claude_code.servers import Server
from workbench.runtimes.claude_code.tables import RELEASE, TITLE
from workbench.runtimes.common.groups import await_trust
from workbench.runtimes.common.known import unknown_keys, unmodelled_file, unmodelled_keys
from workbench.runtimes.common.loading import SettingsError, drop, hooks_not_read
from workbench.runtimes.common.places import (
    add_script_folder,
    children,
    is_own_mac,
    mac_profiles,
    peek,
)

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
        mode_keys: What decides the mode in which a session starts.
        agent: The agent as which it starts, if any.
        removed_tools: What takes each tool away from the model.
        hidden: What hides a skill or an agent from the model, by its tool and its name.
        denies_prompts: The place of `denyInsteadOfPrompting`, if that is on.
        reads_instructions: CLAUDE.md and its kin are loaded.
        trusted: The folder is trusted, by the option or by ~/.claude.json.
        extra_folders: `permissions.additionalDirectories`.
        read_fence: `blockReadsOutsideWorkingDirectories`, if it is on.
        write_fence: `blockWritesOutsideWorkingDirectories`, if it is on.
        allowed_urls: `allowedHttpHookUrls`. None sets no limit.
        allowed_header_variables: `httpHookAllowedEnvVars`. None sets no limit.
    """

    definitions: list[Definition] = field(default_factory=list)
    servers: dict[str, Server] = field(default_factory=dict)
    plugins: list[Plugin] = field(default_factory=list)
    mode_keys: modes.ModeKeys = field(default_factory=modes.ModeKeys)
    agent: str | None = None
    removed_tools: dict[str, Decider] = field(default_factory=dict)
    hidden: dict[tuple[str, str], Decider] = field(default_factory=dict)
    denies_prompts: Where | None = None
    reads_instructions: bool = True
    trusted: bool = False
    extra_folders: list[str] = field(default_factory=list)
    read_fence: Fence | None = None
    write_fence: Fence | None = None
    allowed_urls: list[str] | None = None
    allowed_header_variables: list[str] | None = None

    def start(self, setup: Setup) -> modes.Start:
        return modes.start_of(self.mode_keys, setup, setup.env | self.env)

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
        found += places.definition_files("managed", setup.managed / ".claude")
    if is_own_mac(setup):
        profiles = mac_profiles(known.MANAGED_PROFILE)
        found += [SettingsFile("managed", path, "profile") for path in profiles]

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
    state_files: Documents = []
    void: dict[Source, Finding] = {}
    for source in _with_command_line(sources, setup):
        if source.layer == "plugin" or source.kind == "index":
            continue
        if source.kind == "state":
            state = documents.read_unchecked(source)
            state_files.append((source, state))
            settings.servers |= servers.of_scope(state, "user")
            if "hooks" in state:
                documents.read_stray(source, settings, "it never looks there", _STRAY_FIX)
        elif source.kind:
            _read_other_file(source, settings)
        elif (document := documents.read_json(source, settings)) is not None:
            loaded.append((source, document))
        else:
            void[source] = settings.findings[-1]
    settings.refusal = _refusal(void, loaded)

    loaded.sort(key=lambda pair: _PRECEDENCE.index(pair[0].layer))
    for source, document in loaded:
        _merge_keys(document, settings)
        _add_extra_folders(source, document, settings, setup)
        unreported = documents.without_misplaced_events(document)
        settings.findings += unknown_keys(TITLE, RELEASE, KNOWN, source, unreported)
    settings.unknowns += _unmodelled_keys(loaded)
    root = places.project_root(setup)
    _read_plugins(sources, loaded, settings, setup, _is_trusted(setup, state, [root]))
    local = object_at(state, "projects", str(root))
    settings.servers |= servers.of_scope(local, "local")
    servers.switch_off(settings.servers, local, [document for _, document in loaded])
    _report_managed_servers(sources, settings)
    _add_script_folders(settings, setup)

    # Case: settings/state-file-sets-variables
    switches.apply(loaded, switches.own_variables(state_files + loaded, setup), settings, setup)
    _choose_agent(loaded, sources, settings, setup)
    settings.mode_keys = modes.read_keys(loaded, settings.findings)
    # Case: start-mode/main-agents-model-counts
    agent = availability.agent_named(settings.agent, settings.definitions)
    if agent and isinstance(model := agent.field("model"), str) and model != "inherit":
        settings.mode_keys.agents_model = model
    _drop_copies_of_managed_groups(settings)
    _drop_misplaced_plugin_root(settings)
    settings.trusted = _is_trusted(setup, state, [root, setup.project, *setup.project.parents])
    if not settings.trusted:
        _drop_untrusted(settings, setup)
    return settings


def _refusal(void: dict[Source, Finding], loaded: Documents) -> str:
    """Claude Code does not start without the policy, or the sandbox, that it was given."""
    has_policy = any(source.layer == "managed" for source, _ in loaded)
    for source, finding in void.items():
        document = documents.read_unchecked(source)
        lost_policy = source.layer == "managed" and not (document and has_policy)
        lost_sandbox = source.layer == "command line" and _requires_sandbox(document)
        if lost_policy or lost_sandbox:
            return f"{finding.where}: {finding.message}"
    return ""


def _requires_sandbox(document: dict[str, Any]) -> bool:
    sandbox = document.get("sandbox", {})
    if not isinstance(sandbox, dict):
        return True
    is_off = sandbox.get("enabled", False) is False
    return not is_off and sandbox.get("failIfUnavailable") is not False


def _read_other_file(source: Source, settings: ClaudeSettings) -> None:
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
            unknown = unmodelled_file(KNOWN, known.REMOTE_SETTINGS, source.where())
            # Under `verify` no server is asked, and Claude Code passes the copy over.
            settings.unknowns.append(unknown._replace(advice=fix, verifiable=False))
    elif source.kind in ("servers", "profile"):
        settings.unknowns.append(unmodelled_file(KNOWN, source.path.name, Where(source.label)))
    else:
        settings.definitions.append(documents.read_definition(source, settings, plugin=""))


def _unmodelled_keys(loaded: Documents) -> list[Unknown]:
    """The sandbox's other keys count only while it is on."""
    unknowns = list(unmodelled_keys(KNOWN, loaded))
    if any(each.name == "sandbox.enabled" for each in unknowns):
        return unknowns
    return [each for each in unknowns if each.name != "sandbox.autoAllowBashIfSandboxed"]


def _choose_agent(
    loaded: Documents, sources: list[Source], settings: ClaudeSettings, setup: Setup
) -> None:
    """The main agent: the option's, or else that of the settings, or else that of a plugin."""
    # Case: subagents/plugin-settings-choose-the-agent
    plugin_files = [plugin.root / "settings.json" for plugin in settings.plugins]
    of_plugins = [(s, documents.read_unchecked(s)) for s in sources if s.path in plugin_files]
    settings.agent = setup.options["agent"]
    chosen = switches.each_value(of_plugins + loaded, "agent")
    if chosen and chosen[-1].value and not settings.agent:
        settings.agent = _existing_agent(chosen[-1], settings)
    for hook in settings.hooks:  # Case: subagents/frontmatter-stop-becomes-subagent-stop
        if hook.event == "Stop" and hook.agent not in (None, settings.agent):
            hook.event = "SubagentStop"


def _existing_agent(setting: switches.Setting, settings: ClaudeSettings) -> str | None:
    # Case: settings/agent-key-brings-the-agents-hooks
    names = [each.name for each in settings.definitions if each.kind == "agent"]
    names += availability.BUILT_IN_AGENTS
    in_plugins = [name for name in names if name.endswith(f":{setting.value}")]
    if setting.value in names or in_plugins:
        return str(setting.value) if setting.value in names else in_plugins[0]
    message = f"No agent `{setting.value}` was found, so the session starts without one."
    fix = "Correct the name. If the agent is in your home folder, add --as-me."
    settings.findings.append(settings_ignored(message, fix, setting.where, "note"))
    return None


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

    # Case: handlers/http-url-allow-lists-merge-across-files
    settings.allowed_urls = _extended(settings.allowed_urls, document.get("allowedHttpHookUrls"))
    settings.allowed_header_variables = _extended(
        settings.allowed_header_variables, document.get("httpHookAllowedEnvVars")
    )


def _extended(allow_list: list[str] | None, more: list[Any] | None) -> list[str] | None:
    if more is None:
        return allow_list
    return (allow_list or []) + [str(item) for item in more]


# What else keeps hooks and rules from loading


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
