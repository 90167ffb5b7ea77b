"""Reading Gemini CLI's settings and extensions: how hooks and rules add up, and what is lost."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workbench.engine.findings import Finding, Where, settings_ignored
from workbench.engine.settings import Hook, Settings, SettingsFile, Setup, Source
from workbench.formats.json_text import without_comments
from workbench.formats.json_values import as_list, object_at, value_at
from workbench.formats.schema import FieldSpec
from workbench.runtimes.common import groups
from workbench.runtimes.common.groups import InvalidEntry
from workbench.runtimes.common.loading import (
    SettingsError,
    check_fields,
    drop,
    drop_file,
    parse_document,
    parse_leniently,
)
from workbench.runtimes.common.places import add_script_folder
from workbench.runtimes.gemini_cli import extensions, starting, unmodelled
from workbench.runtimes.gemini_cli.environment import expand_variables
from workbench.runtimes.gemini_cli.merging import Layers, expanded
from workbench.runtimes.gemini_cli.permissions import from_settings, policy_files
from workbench.runtimes.gemini_cli.permissions.problems import never_matches
from workbench.runtimes.gemini_cli.permissions.rules import PolicyRule
from workbench.runtimes.gemini_cli.tables import (
    EVENTS,
    HANDLERS,
    POLICY,
    TIMEOUT_MILLISECONDS,
    TITLE,
)

_TOP_LEVEL = {
    "hooks": FieldSpec(dict, 'It is an object of events: {"BeforeTool": [{"hooks": [...]}]}')
}
# Of a handler's fields only the command is checked. Case: config/comments-and-loose-values
_CHECKED_FIELDS = {"command": {"command": HANDLERS["command"]["command"]}}
_HOOKS_CONFIG_KEYS = ("enabled", "disabled", "notifications")
_SERVER_SWITCHES = ".gemini/mcp-server-enablement.json"
_TIMER_LIMIT = 2**31  # milliseconds


@dataclass(eq=False, kw_only=True)
class GeminiSettings(Settings):
    """Gemini CLI's hooks and rules, and the other settings that bear on them.

    Attributes:
        interface: `interactive`, `prompt` or `acp`.
        mode: The approval mode in which a session starts.
        redaction: `security.environmentVariableRedaction`, merged over the layers.
        mcp_servers: By name.
        disabled_servers: The place where each is switched off, by its name in lower case.
        checkers: What each `[[safety_checker]]` of the policy files applies to.
        extension_variables: The values of each extension's settings, by its folder.
    """

    layers: Layers
    interface: str
    mode: str = "default"
    trusted: bool = True
    calls_the_model: bool = True
    redaction: dict[str, Any] = field(default_factory=dict)
    mcp_servers: dict[str, Any] = field(default_factory=dict)
    disabled_servers: dict[str, Where] = field(default_factory=dict)
    checkers: list[PolicyRule] = field(default_factory=list)
    extension_variables: dict[Path, dict[str, str]] = field(default_factory=dict)


# The layers


def files(setup: Setup) -> list[SettingsFile]:
    found = []  # Case: config/layers-add-up-in-order
    if setup.managed:
        found.append(SettingsFile("defaults", setup.managed / "system-defaults.json"))
    if setup.home:
        found.append(SettingsFile("user", setup.home / ".gemini/settings.json"))
    if setup.project != setup.home:
        found.append(SettingsFile("project", setup.project / ".gemini/settings.json"))
    if setup.managed:
        found.append(SettingsFile("managed", setup.managed / "settings.json"))
    installed = extensions.find(setup)
    policies = policy_files.files(setup, found, installed)
    found += extensions.files(installed, setup)
    if setup.home:
        for name in (starting.TRUSTED_FOLDERS, _SERVER_SWITCHES):
            found.append(SettingsFile("user", setup.home / name, "index"))
    return found + policies


def read(sources: list[Source], setup: Setup) -> GeminiSettings:
    settings = GeminiSettings(layers=Layers({}, setup), interface=starting.interface(setup))
    # The other kinds are read where they are needed.
    parsed = {
        each: _read_file(each, settings) for each in sources if each.kind in ("", "extension")
    }
    documents = {source: each for source, each in parsed.items() if not is_extension(source)}
    own = {source: each for source, each in documents.items() if source.layer != "project"}
    settings.trusted = starting.is_trusted(Layers(own, setup), setup)
    settings.layers = layers = Layers(documents if settings.trusted else own, setup)
    settings.mode = starting.approval_mode(layers, setup, settings.trusted, settings)
    settings.calls_the_model = starting.calls_the_model(layers, settings)
    settings.mcp_servers = {name: found.value for name, found in layers.servers().items()}
    for document in layers.documents.values():
        settings.redaction |= object_at(document, "security", "environmentVariableRedaction")
    settings.redaction["enabled"] = layers.is_on("security.environmentVariableRedaction.enabled")

    _apply_extensions(sources, settings, setup)
    _apply_enabled(layers, settings)
    _apply_disabled(layers, settings)
    for hook in settings.hooks:
        hook.timeout = _timeout(hook.fields.get("timeout"), setup.env)
        hook.variables = setup.env
        _check_matcher(hook, settings)
    _read_rules(sources, settings, setup)
    if not settings.trusted:
        project = {source: each for source, each in documents.items() if source not in own}
        _drop_untrusted(Layers(project, setup), settings)
    unmodelled.report(layers, settings)
    groups.number_hooks(settings)
    return settings


def _read_rules(sources: list[Source], settings: GeminiSettings, setup: Setup) -> None:
    policies = [source for source in sources if source.kind == POLICY]
    rules, settings.checkers = policy_files.read(
        policies, settings.layers, extensions.find(setup), settings
    )
    rules += from_settings.read(settings.layers, settings.interface != "prompt", settings)
    for exclusions in extensions.exclusions(sources):
        rules += from_settings.of_extension(exclusions)
    for rule in rules:
        if not rule.unloaded:
            rule.never_matches = never_matches(rule)
    settings.rules += rules

    for source in sources:
        if source.path.match(_SERVER_SWITCHES):
            for name, switch in parse_leniently(source).items():
                if value_at(switch, "enabled") is False:
                    settings.disabled_servers[name] = source.where((name,))


def _drop_untrusted(project: Layers, settings: GeminiSettings) -> None:
    # Case: approval/untrusted-folder-forces-default
    why = (
        "in a folder that is not trusted only extensions' hooks load, and a headless run does "
        "not start at all"
    )
    fix = f"Trust the folder when {TITLE} asks."
    hooks = [hook for hook in settings.hooks if not is_extension(hook.source)]
    groups.unload_untrusted(TITLE, settings, hooks, why, fix)
    if rules := from_settings.read(project, interactive=True, settings=Settings()):
        error = SettingsError(rules[0].where, "the folder is not trusted", fix)
        settings.findings.append(drop(TITLE, "the project's settings", error, rules, "warning"))
        settings.rules += rules


def is_extension(source: Source) -> bool:
    return source.kind == "extension"


def _apply_extensions(sources: list[Source], settings: GeminiSettings, setup: Setup) -> None:
    for extension in extensions.find(setup):
        settings.extension_variables[extension.root] = extensions.variables(extension, sources)
        for hook in settings.hooks:
            if not is_extension(hook.source) or hook.source.path.parent.parent != extension.root:
                continue
            hook.plugin = extension.name
            hook.plugin_root = extension.root
            if extension.enabled:
                add_script_folder(settings, extension.root, setup)
            else:
                hook.unloaded = f"extension-enablement.json switches {extension.name} off here."


def _apply_enabled(layers: Layers, settings: Settings) -> None:
    """The last layer to set it counts."""
    key = "hooksConfig.enabled"
    found = layers.last(key)
    if found and not layers.is_on(key):  # Case: config/project-can-turn-all-hooks-off
        groups.switch_off(settings, settings.hooks, key, '"enabled": true', found.where)


def _apply_disabled(layers: Layers, settings: Settings) -> None:
    """The layers' lists add up. A hook with no name goes by its command."""
    key = "hooksConfig.disabled"  # Case: config/disabled-list-names-hooks
    for found in layers.each(key):
        names = as_list(found.value)
        listed = [
            hook
            for hook in settings.hooks
            if expanded(hook.fields.get("name") or hook.action, layers.setup) in names
        ]
        groups.switch_off(settings, listed, key, "Take the name off the list.", found.where)


def _timeout(given: Any, env: dict[str, str]) -> float:
    """In seconds. To JavaScript's `setTimeout`, whatever is not a number in its range is 1 ms."""
    if given is None:
        given = TIMEOUT_MILLISECONDS
    elif isinstance(given, str):  # Case: environment/variables-expand-in-matchers-and-timeouts
        given = expand_variables(given, env)
    try:
        milliseconds = float(given)
    except (TypeError, ValueError, OverflowError):
        milliseconds = 1
    if not 1 <= milliseconds < _TIMER_LIMIT:
        milliseconds = 1
    return milliseconds / 1000


def _check_matcher(hook: Hook, settings: Settings) -> None:
    """A matcher that is not text makes the selection of all its event's hooks fail."""
    # Case: matchers/a-list-for-a-matcher-silences-the-event
    is_tested = hook.event in EVENTS and EVENTS[hook.event].subject
    if not is_tested or isinstance(hook.matcher, str) or hook.matcher in (None, False):
        return
    lost = [other for other in settings.hooks if other.event == hook.event and not other.unloaded]
    if lost:
        group = hook.pointer[:3]
        error = SettingsError(
            where=hook.source.where((*group, "matcher")),
            problem="one group's matcher is not text",
            fix='Write it as text, with "|" between names.',
        )
        settings.findings.append(drop(TITLE, f"every {hook.event} hook", error, lost))


# One file


def _read_file(source: Source, settings: Settings) -> dict[str, Any]:
    """Add a file's hooks. Returns its document, which is empty if it does not parse."""
    # Settings may have comments, but no trailing commas. Case: config/comments-and-loose-values
    text = source.text if is_extension(source) else without_comments(source.text, keep_commas=True)
    try:
        document = parse_document(source, text)
    except SettingsError as error:
        lost = _add_hooks(source, parse_leniently(source), settings)
        settings.findings.append(drop_file(TITLE, source, error, lost))
        if not is_extension(source):
            groups.refuse_to_start(settings)
        return {}

    hooks = _add_hooks(source, document, settings)
    # Case: config/invalid-handlers-are-dropped-singly
    settings.findings += groups.drop_each(TITLE, _invalid_entries(source, document, hooks), hooks)
    # Case: config/claude-names-are-not-understood
    settings.findings += groups.unknown_events(TITLE, EVENTS, ("hooks",), hooks)
    settings.findings += groups.ignored_fields(TITLE, hooks, HANDLERS)
    if value_at(document, "hooks", "enabled") is False:
        settings.findings.append(_misplaced_switch(source, "enabled"))
    if value_at(document, "hooks", "disabled"):
        settings.findings.append(_misplaced_switch(source, "disabled"))
    return document


def _add_hooks(source: Source, document: dict[str, Any], settings: Settings) -> list[Hook]:
    hooks = groups.hooks_in_document(source, document, EVENTS, other_keys=_HOOKS_CONFIG_KEYS)
    for hook in hooks:
        if isinstance(hook.fields.get("name"), str):
            hook.name = hook.fields["name"]
        match hook.pointer:
            case ("hooks", event, int(group_index), "hooks", int()):
                group = document["hooks"][event][group_index]
                hook.sequential = group.get("sequential") is True
    settings.hooks += hooks
    return hooks


def _invalid_entries(
    source: Source, document: dict[str, Any], hooks: list[Hook]
) -> Iterator[InvalidEntry]:
    yield from groups.misplaced_events(source, document, EVENTS)
    try:
        check_fields(source, (), document, _TOP_LEVEL)
    except SettingsError as error:
        yield InvalidEntry(("hooks",), document["hooks"], '"hooks"', error)

    table = object_at(document, "hooks")
    for event in EVENTS:
        if event in table:
            base = ("hooks", event)
            yield from groups.invalid_entries(
                source, base, table[event], groups.GROUP, _CHECKED_FIELDS
            )
    for hook in hooks:
        if hook.fields.get("command") == "":
            fix = "Fill it in, or remove the handler."
            empty = SettingsError(hook.where, 'its "command" is empty', fix)
            yield groups.invalid_handler(hook, empty)


def _misplaced_switch(source: Source, key: str) -> Finding:
    message = f'{TITLE} does not read "{key}" under "hooks", so it switches nothing off.'
    fix = 'Move it under "hooksConfig".'
    return settings_ignored(message, fix, source.where(("hooks", key)), "warning")
