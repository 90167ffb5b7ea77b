"""Reading AX Code's one hooks file, and the one setting of its config that hooks depend on."""

import math
from dataclasses import dataclass
from typing import Any

from workbench.engine.findings import Finding, Where, matcher_never_matches, settings_ignored
from workbench.engine.settings import Hook, Settings, SettingsFile, Setup, Source
from workbench.errors import nearest
from workbench.formats.json_text import Pointer
from workbench.formats.json_values import list_at, value_at
from workbench.formats.schema import FieldSpec, kind_of
from workbench.runtimes.ax_code.packs import PACKS
from workbench.runtimes.ax_code.tables import (
    EVENTS,
    HANDLER,
    HOOKS_FILE,
    MATCH_ALL,
    TIMEOUT,
    TITLE,
    TRUST_VARIABLE,
)
from workbench.runtimes.common.loading import (
    SettingsError,
    check_fields,
    drop,
    drop_event,
    drop_file,
    hooks_not_read,
    nested_handlers,
    parse_document,
    parse_leniently,
)
from workbench.runtimes.common.places import children

_PLUGIN_FOLDERS = (".ax-code/plugin", ".ax-code/plugins")
_PLUGIN_SUFFIXES = (".js", ".ts", ".mjs", ".cjs", ".mts")
_CONFIG_FILES = ("ax-code.json", "ax-code.jsonc", ".ax-code/ax-code.json")

_EXAMPLE_ENTRY = '{"event": "PreToolUse", "matcher": "bash", "command": "..."}'
_DOCUMENT = {
    "packs": FieldSpec(list, "It lists packs' names."),
    "hooks": FieldSpec(list, f"Its shape is [{_EXAMPLE_ENTRY}]."),
}
_ENTRY = {
    "event": FieldSpec(str, "The event's name.", required=True),
    "matcher": FieldSpec(str, "Tools' names, joined by |."),
    **HANDLER,
}
_MAX_ITEMS = 100  # Case: config/more-than-100-hooks-void-the-file
_MAX_NAME = 500
_LENGTHS = {"command": (1, 100_000), "matcher": (0, _MAX_NAME), "pack": (0, _MAX_NAME)}
_USE_A_PACK = f"Use one of: {', '.join(PACKS)}."


@dataclass(eq=False)
class AxSettings(Settings):
    """With `continue_on_deny`, a rejected call does not end the turn."""

    continue_on_deny: bool = False


def files(setup: Setup) -> list[SettingsFile]:
    # Case: config/only-the-project-file-is-read
    configs = [SettingsFile("project", setup.project / name, "config") for name in _CONFIG_FILES]
    plugins = [
        SettingsFile("project", path, "plugin")
        for folder in _PLUGIN_FOLDERS
        for path in children(setup.project / folder)
        if path.suffix in _PLUGIN_SUFFIXES
    ]
    return [*configs, SettingsFile("project", setup.project / HOOKS_FILE), *plugins]


def read(sources: list[Source], setup: Setup) -> AxSettings:
    settings = AxSettings()
    for source in sources:
        if source.kind == "config":
            settings.continue_on_deny |= continues_on_deny(source)
            for index, name in enumerate(list_at(parse_leniently(source), "plugin")):
                settings.findings.append(_plugin_not_read(name, source.where(("plugin", index))))
        elif source.kind == "plugin":
            settings.findings.append(_plugin_not_read(source.path.name, source.where()))
        else:
            _read_hooks_file(source, setup, settings)
    # Case: packs/run-before-custom-hooks
    settings.hooks.sort(key=lambda hook: not hook.built_in)
    return settings


def _plugin_not_read(name: object, where: Where) -> Finding:
    what = f"The plugin {name} runs inside {TITLE}, and the workbench does not run it."
    fix = f"Try it in {TITLE} itself, or move its checks to {HOOKS_FILE}."
    return hooks_not_read(what, fix, where)


def continues_on_deny(config: Source) -> bool:
    return value_at(parse_leniently(config), "experimental", "continue_loop_on_deny") is True


def _read_hooks_file(source: Source, setup: Setup, settings: Settings) -> None:
    document = parse_leniently(source)
    hooks = _list_packs(source, document.get("packs")) + _list_hooks(source, document.get("hooks"))
    for hook in hooks:
        hook.timeout = _timeout(setup)
    settings.hooks += hooks

    try:
        _check_document(source, parse_document(source))
        _check_trust(source, setup)
    except SettingsError as error:
        settings.findings.append(drop_file(TITLE, source, error, hooks))
    else:
        settings.findings += _unknown_packs(source, document.get("packs", []))
        for hook in hooks:
            settings.findings += _ignored_keys(hook)

    for hook in hooks:
        if hook.event and hook.event not in EVENTS:
            settings.findings.append(_unknown_event(hook))


def _timeout(setup: Setup) -> float:
    """The one limit, in seconds, that all hooks share."""
    try:
        milliseconds = float(setup.env.get("AX_CODE_HOOK_TIMEOUT_MS", ""))
    except ValueError:
        return TIMEOUT
    if 0 < milliseconds < math.inf:
        return milliseconds / 1000
    return TIMEOUT


# Listing hooks, valid or not


def _list_packs(source: Source, names: object) -> list[Hook]:
    if not isinstance(names, list):
        return []
    hooks = []
    for index, name in enumerate(names):
        if isinstance(name, str) and name in PACKS:
            hook = _hook(source, ("packs", index), PACKS[name].entry | {"pack": name})
            hook.name = f"ax-code:{name}"
            hook.built_in = True
            hooks.append(hook)
    return hooks


def _list_hooks(source: Source, entries: object) -> list[Hook]:
    if not entries:
        return []
    if not isinstance(entries, dict):
        handlers = nested_handlers(entries, ("hooks",))
        return [_hook(source, pointer, fields) for pointer, _, fields in handlers]

    # Claude Code's shape does not load. Its hooks are listed so that they can be reported as lost.
    hooks = []
    for event, groups in entries.items():
        for pointer, matcher, fields in nested_handlers(groups, ("hooks", event)):
            hooks.append(Hook(event, "command", fields, matcher, source, pointer))
    return hooks


def _hook(source: Source, pointer: Pointer, entry: dict[str, Any]) -> Hook:
    return Hook(
        event=str(entry.get("event", "")),
        type="command",
        fields={key: value for key, value in entry.items() if key not in ("event", "matcher")},
        matcher=entry.get("matcher"),
        source=source,
        pointer=pointer,
    )


# What drops the whole file


def _check_trust(source: Source, setup: Setup) -> None:
    # Case: config/trust-variable-must-be-exactly-1
    if TRUST_VARIABLE in setup.env:
        trusted = setup.env[TRUST_VARIABLE] == "1"
    else:
        trusted = setup.options["trusted"]
    if not trusted:
        problem = f"it was not started with {TRUST_VARIABLE}=1"
        fix = f"Start it as: {TRUST_VARIABLE}=1 ax-code"
        raise SettingsError(source.where(), problem, fix, needs_trust=True)


def _check_document(source: Source, document: dict[str, Any]) -> None:
    if isinstance(document.get("hooks"), dict):
        problem = '"hooks" is an object, not a flat list'
        raise SettingsError(source.where(("hooks",)), problem, f'"hooks": [{_EXAMPLE_ENTRY}]')
    check_fields(source, (), document, _DOCUMENT)
    for key in _DOCUMENT:
        if len(document.get(key, ())) > _MAX_ITEMS:
            problem = f'"{key}" has more than {_MAX_ITEMS} items'
            raise SettingsError(source.where((key,)), problem, "Merge some, or remove them.")
    for index, name in enumerate(document.get("packs", ())):
        if not isinstance(name, str) or not 0 < len(name) <= _MAX_NAME:
            problem = f"a pack's name must be text of 1 to {_MAX_NAME} characters"
            raise SettingsError(source.where(("packs", index)), problem, _USE_A_PACK)
    for index, entry in enumerate(document.get("hooks", ())):
        _check_entry(source, ("hooks", index), entry)


def _check_entry(source: Source, pointer: Pointer, entry: object) -> None:
    if not isinstance(entry, dict):
        problem = f"an entry is {kind_of(entry)}, not an object"
        raise SettingsError(source.where(pointer), problem, _EXAMPLE_ENTRY)
    check_fields(source, pointer, entry, _ENTRY)
    if entry["event"] not in EVENTS:
        # Case: config/one-unknown-event-voids-the-file
        problem = f'there is no event "{entry["event"]}"'
        fix = "Correct the event's name, or remove the entry."
        raise SettingsError(source.where((*pointer, "event")), problem, fix)
    for key, (shortest, longest) in _LENGTHS.items():
        if key in entry and not shortest <= len(entry[key]) <= longest:
            problem = f'"{key}" must have {shortest} to {longest:,} characters'
            fix = f'Correct "{key}", or remove the entry.'
            raise SettingsError(source.where((*pointer, key)), problem, fix)


# Other findings


def _unknown_event(hook: Hook) -> Finding:
    finding = drop_event(TITLE, EVENTS, hook.event, hook.where_of("event"), [])
    # The shared fix writes the event as a key. In AX Code it is a value.
    as_key = ": [...]"
    if finding.fix.endswith(as_key):
        return finding._replace(fix=f'"event": {finding.fix.removesuffix(as_key)}')
    return finding


def _unknown_packs(source: Source, names: list[str]) -> list[Finding]:
    # Case: config/unknown-pack-and-keys-are-skipped
    findings = []
    for index, name in enumerate(names):
        if name not in PACKS:
            meant = nearest(name, PACKS)
            fix = f'"{meant}"' if meant else _USE_A_PACK
            error = SettingsError(
                source.where(("packs", index)), "it has no pack of that name", fix
            )
            findings.append(drop(TITLE, f'"{name}"', error, []))
    return findings


def _ignored_keys(hook: Hook) -> list[Finding]:
    """Findings for keys that load, but do not do what they do in other runtimes."""
    findings = []
    if hook.matcher not in MATCH_ALL and not EVENTS[hook.event].on_tools:
        message = f"{hook.event} has no tool, so a hook with the matcher {hook.matcher} never runs."
        fix = 'Remove "matcher".'
        where = hook.where_of("matcher")
        findings.append(matcher_never_matches(message, fix, where))
    if "timeout" in hook.fields:
        # Case: timeout/entry-has-no-timeout-key
        message = (
            f'{TITLE} ignores "timeout": all hooks share one limit, now {hook.timeout:g} seconds.'
        )
        fix = 'Remove "timeout", and start AX Code with AX_CODE_HOOK_TIMEOUT_MS set.'
        where = hook.where_of("timeout")
        findings.append(settings_ignored(message, fix, where, "warning"))
    return findings
