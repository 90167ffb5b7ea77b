"""What settings and variables switch off: hooks, mods, rules, skills, agents and tools."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from workbench.engine.answers import Decider
from workbench.engine.findings import Where
from workbench.engine.settings import Setup
from workbench.engine.unknowns import Unknown
from workbench.formats.json_values import object_at, value_at
from workbench.runtimes.claude_code import plugins, reach
from workbench.runtimes.claude_code.documents import Definition, javascript_string
from workbench.runtimes.claude_code.installed import Plugin
from workbench.runtimes.claude_code.known import KNOWN
from workbench.runtimes.claude_code.permissions.policy import Fence
from workbench.runtimes.claude_code.plugins import Documents
from workbench.runtimes.claude_code.tables import RELEASE, TITLE
from workbench.runtimes.claude_code.tools import TOOLS
from workbench.runtimes.claude_code.variables import SAFE_MODE, SIMPLE, is_on
from workbench.runtimes.common.groups import switch_off
from workbench.runtimes.common.known import ENVIRONMENT, unmodelled_variables

if TYPE_CHECKING:  # the loader calls this module with the settings that it has built so far
    from workbench.runtimes.claude_code.loading import ClaudeSettings

PROJECT_LAYERS = ("project", "local")
_PLUGIN_ONLY = "strictPluginOnlyCustomization"
_SIMPLE_TOOLS = ("Bash", "Read", "Edit")
_TOOLS_OF_VARIABLE = {
    "CLAUDE_CODE_DISABLE_CRON": ("CronCreate", "CronDelete", "CronList"),
    "CLAUDE_CODE_DISABLE_WORKFLOWS": ("Workflow",),
}
_ASKING_TOOLS = ("AskUserQuestion", "EnterPlanMode", "ExitPlanMode")


class Setting(NamedTuple):
    """A key or a variable, with its value and the place that sets it."""

    name: str
    value: Any
    where: Where
    layer: str

    @property
    def decider(self) -> Decider:
        return Decider("rule", self.name, self.where)


class _HookSwitch(NamedTuple):
    """`covers` says whether it switches off a hook or a mod, given its layer and its plugin."""

    setting: Setting
    covers: Callable[[str, Plugin | None], bool]


def each_value(loaded: Documents, *path: str) -> list[Setting]:
    """A key in every file that sets it, the lowest precedence first."""
    return [
        Setting(path[-1], value, source.where(path), source.layer)
        for source, document in loaded
        if (value := value_at(document, *path)) is not None
    ]


def _managed(loaded: Documents, key: str) -> Setting | None:
    """A key that counts only in managed settings, if it is on there."""
    # Case: settings/allow-managed-hooks-only-is-ignored-elsewhere
    found = [each for each in each_value(loaded, key) if each.layer == "managed"]
    return found[-1] if found and found[-1].value is not False else None


def own_variables(loaded: Documents, setup: Setup) -> dict[str, Setting]:
    """Claude Code's variables that have a bearing. A file's `env` lies over the environment."""
    given = [Setting(name, value, ENVIRONMENT, "environment") for name, value in setup.env.items()]
    for source, document in loaded:
        for name, value in object_at(document, "env").items():
            if name in KNOWN.variables:
                where = source.where(("env", name))
                given.append(Setting(name, javascript_string(value), where, source.layer))
    variables = {}
    for each in given:
        row = KNOWN.variables.get(each.name)
        if row and (not row.layers or each.layer in row.layers):
            variables[each.name] = each
    return variables


def apply(
    loaded: Documents, variables: dict[str, Setting], settings: "ClaudeSettings", setup: Setup
) -> None:
    on = {name: each for name, each in variables.items() if is_on(each.value)}
    if setup.options["bare"]:
        on[SIMPLE] = Setting("--bare", True, Where("the options"), "command line")
    # Case: settings/simple-variable-switches-hooks-off
    minimal = on.get(SIMPLE) or on.get(SAFE_MODE)

    _switch_hooks_off(list(_hook_switches(loaded, minimal)), settings)
    if simple := on.get(SIMPLE):  # Case: settings/simple-variable-leaves-three-tools
        at_start = [hook for hook in settings.hooks if hook.event in ("SessionStart", "Setup")]
        switch_off(settings, at_start, simple.name, _undoing(simple), simple.where)
    if _managed(loaded, "allowManagedPermissionRulesOnly"):
        for rule in settings.rules:
            if rule.layer != "managed" and not rule.unloaded:
                rule.unloaded = "Managed settings allow only their own permission rules."
    _hide_definitions(loaded, minimal, settings)
    settings.read_fence = _fence(loaded, "blockReadsOutsideWorkingDirectories")
    settings.write_fence = _fence(loaded, "blockWritesOutsideWorkingDirectories")
    _remove_tools(loaded, on, settings)
    settings.reads_instructions = not (minimal or "CLAUDE_CODE_DISABLE_CLAUDE_MDS" in on)
    settings.refusal = settings.refusal or _refusal(loaded, setup)

    for each in variables.values():
        settings.unknowns += unmodelled_variables(KNOWN, {each.name: each.value}, each.where)
    if lock := _plugin_only(loaded, "mcp"):
        why = f"What `{lock.name}` does to MCP servers is not modelled. It can take one away."
        settings.unknowns.append(Unknown(lock.name, why, lock.where, reach.mcp_calls_and_hooks))


# Hooks and mods


def _hook_switches(loaded: Documents, minimal: Setting | None) -> Iterator[_HookSwitch]:
    required = plugins.enabled_in([each for source, each in loaded if source.layer == "managed"])

    def is_unmanaged(layer: str, plugin: Plugin | None) -> bool:
        # Case: managed/required-plugin-survives-managed-hooks-only
        return layer != "managed" and not (plugin and plugin.id in required)

    def is_no_real_plugins(layer: str, plugin: Plugin | None) -> bool:
        return plugin.id.endswith("@skills-dir") if plugin else layer != "managed"

    # Case: settings/disable-all-hooks-in-managed-stops-everything
    if setting := _managed(loaded, "disableAllHooks"):
        yield _HookSwitch(setting, lambda layer, plugin: True)
    if setting := _managed(loaded, "allowManagedHooksOnly"):
        yield _HookSwitch(setting, is_unmanaged)
    # Case: settings/project-disable-all-hooks-spares-managed
    if setting := _disabling(loaded):
        yield _HookSwitch(setting, is_unmanaged)
    # Case: settings/plugin-only-customization-stops-other-hooks
    if setting := _plugin_only(loaded, "hooks"):
        yield _HookSwitch(setting, is_no_real_plugins)
    if minimal:
        yield _HookSwitch(minimal, lambda layer, plugin: layer != "managed")


def _disabling(loaded: Documents) -> Setting | None:
    """The `disableAllHooks: true` that stands, if one does."""
    disabling = None
    for setting in each_value(loaded, "disableAllHooks"):
        if setting.value:
            disabling = setting
        # A project cannot undo the user's choice, but the user's local file can.
        # Case: settings/project-false-does-not-undo-user-disable-all-hooks
        # Case: settings/local-false-overrides-user-disable-all-hooks
        elif setting.layer != "project":
            disabling = None
    return disabling


def _plugin_only(loaded: Documents, part: str) -> Setting | None:
    """The managed lock on `hooks`, `skills`, `agents` or `mcp`. Any other value locks all four."""
    for setting in each_value(loaded, _PLUGIN_ONLY):
        value = setting.value
        locks = part in value if isinstance(value, list) else value is not False
        if locks and setting.layer == "managed":
            return setting
    return None


def _switch_hooks_off(switches: list[_HookSwitch], settings: "ClaudeSettings") -> None:
    for setting, covers in switches:
        hooks = [hook for hook in settings.hooks if covers(hook.layer, settings.plugin_of(hook))]
        switch_off(settings, hooks, setting.name, _undoing(setting), setting.where)
    for plugin in settings.plugins:
        # Case: plugins/switches-for-hooks-stop-mods
        if not any(covers("plugin", plugin) for _, covers in switches):
            settings.unknowns += plugin.mods


def _undoing(setting: Setting) -> str:
    if setting.name in KNOWN.keys:
        return f'"{setting.name}": false'
    return f"Start {TITLE} without {setting.name}."


# Skills, agents and tools


def _hide_definitions(
    loaded: Documents, minimal: Setting | None, settings: "ClaudeSettings"
) -> None:
    """Drop the skills, commands and agents that do not load, and note what a call of one meets."""

    def cause(definition: Definition) -> Setting | None:
        if minimal or definition.layer not in ("user", "project"):
            return minimal
        return _plugin_only(loaded, "agents" if definition.kind == "agent" else "skills")

    kept = [definition for definition in settings.definitions if not cause(definition)]
    for definition in settings.definitions:
        if setting := cause(definition):
            tool = "Agent" if definition.kind == "agent" else "Skill"
            settings.hidden[tool, definition.name] = setting.decider
            hooks = [hook for hook in settings.hooks if hook.source is definition.source]
            switch_off(settings, hooks, setting.name, "Move it into a plugin.", setting.where)
    settings.definitions = kept

    overrides: dict[str, Setting] = {}
    for setting in each_value(loaded, "skillOverrides"):
        overrides |= {name: setting._replace(value=value) for name, value in setting.value.items()}
    for name, setting in overrides.items():  # Case: settings/skill-overrides-hide-a-skill
        is_plugins = ":" in name
        if setting.value in ("off", "user-invocable-only") and not is_plugins:
            settings.hidden["Skill", name] = setting.decider


def _fence(loaded: Documents, key: str) -> Fence | None:
    """Any file can put it up, and none can take it down."""
    setting = next((each for each in each_value(loaded, "permissions", key) if each.value), None)
    if setting is None:
        return None
    # Case: permissions/fence-ignores-a-projects-additional-directories
    lists = each_value(loaded, "permissions", "additionalDirectories")
    folders = [name for each in lists if each.layer not in PROJECT_LAYERS for name in each.value]
    return Fence(setting.decider, tuple(folders))


def _remove_tools(loaded: Documents, on: dict[str, Setting], settings: "ClaudeSettings") -> None:
    def remove(setting: Setting, *tools: str) -> None:
        settings.removed_tools |= dict.fromkeys(tools, setting.decider)

    if SIMPLE in on:  # Case: settings/simple-variable-leaves-three-tools
        remove(on[SIMPLE], *(name for name in TOOLS if name not in _SIMPLE_TOOLS))
    for name in on.keys() & _TOOLS_OF_VARIABLE.keys():
        remove(on[name], *_TOOLS_OF_VARIABLE[name])
    for key, removing in (("disableWorkflows", True), ("enableWorkflows", False)):
        for setting in each_value(loaded, key)[-1:]:
            if setting.value is removing:
                remove(setting, "Workflow")
    if fence := settings.write_fence:  # Case: permissions/fences-stand-after-a-hooks-allow
        settings.removed_tools |= dict.fromkeys(("EnterWorktree", "ExitWorktree"), fence.by)
    # Case: permissions/deny-instead-of-prompting
    for setting in each_value(loaded, "permissions", "denyInsteadOfPrompting"):
        if setting.value and setting.layer not in PROJECT_LAYERS:
            settings.denies_prompts = setting.where
            remove(setting, *_ASKING_TOOLS)


# The start


def _refusal(loaded: Documents, setup: Setup) -> str:
    """Why managed settings keep this release from starting, if they do."""
    if (setting := _managed(loaded, "disableSideloadFlags")) and setup.options["plugins"]:
        return f"{setting.where}: {setting.name} rules out --plugin-dir."
    release = _version(RELEASE)
    for key, is_minimum in (("requiredMinimumVersion", True), ("requiredMaximumVersion", False)):
        setting = _managed(loaded, key)
        limit = _version(setting.value) if setting else ()
        if setting and limit and (release < limit if is_minimum else release > limit):
            return f"{setting.where}: {key} is {setting.value}, and this release is {RELEASE}."
    return ""


def _version(text: str) -> tuple[int, ...]:
    """Empty for anything but three numbers, which Claude Code ignores."""
    found = re.fullmatch(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})", text)
    return tuple(map(int, found.groups())) if found else ()
