"""Reading AX Code's one hooks file, which any invalid value voids."""

import math
from typing import Any

from workbench.engine.findings import Finding
from workbench.engine.settings import Hook, Settings, Setup, Source
from workbench.errors import nearest
from workbench.formats.json_text import Pointer
from workbench.formats.schema import FieldSpec, kind_of
from workbench.runtimes.ax_code.packs import PACKS
from workbench.runtimes.ax_code.tables import EVENTS, HANDLER, TIMEOUT, TITLE, TRUST
from workbench.runtimes.common.groups import value_at
from workbench.runtimes.common.loading import (
    SettingsError,
    check_fields,
    dropped,
    nested_handlers,
    parse_document,
    salvage,
    unknown_event,
)

CATCH_ALL = (None, "", "*")

_SHAPE = '{"event": "PreToolUse", "matcher": "bash", "command": "..."}'
_TOP = {
    "packs": FieldSpec(list, "It lists packs' names."),
    "hooks": FieldSpec(list, f"Its shape is [{_SHAPE}]."),
}
_ENTRY = {
    "event": FieldSpec(str, "The event's name.", required=True),
    "matcher": FieldSpec(str, "Tools' names, joined by |."),
    **HANDLER,
}
_GOES_ON = ("experimental", "continue_loop_on_deny")
_MOST = 100
_LENGTHS = {"command": range(1, 100_001), "matcher": range(501), "pack": range(501)}


def read(sources: list[Source], setup: Setup) -> Settings:
    settings = Settings()
    for source in sources:
        if source.kind == "config":
            settings.extra["goes_on"] = (
                settings.extra.get("goes_on") or value_at(salvage(source), *_GOES_ON) is True
            )
        else:
            _read_hooks(source, setup, settings)
    settings.hooks.sort(key=lambda hook: not hook.built_in)
    return settings


def _read_hooks(source: Source, setup: Setup, into: Settings) -> None:
    document = salvage(source)
    hooks = _packs(source, document) + _hooks(source, document.get("hooks"))
    for hook in hooks:
        hook.timeout = _timeout(setup)
    into.hooks += hooks
    try:
        _check(source, parse_document(source))
        if setup.env.get(TRUST, "1" if setup.options["trusted"] else "") != "1":
            raise SettingsError(
                source.where(),
                f"it was not started with {TRUST}=1",
                f"Start it as: {TRUST}=1 ax-code",
            )
    except SettingsError as flaw:
        into.findings.append(dropped(TITLE, f"the whole of {source.label}", flaw, hooks))
    else:
        into.findings += _skipped_packs(source, document) + [
            note for hook in hooks for note in _idle_keys(hook)
        ]
    for hook in hooks:
        if hook.event and hook.event not in EVENTS:
            finding = unknown_event(TITLE, EVENTS, hook.event, hook.where_of("event"), [])
            meant = finding.fix.removesuffix(": [...]")
            into.findings.append(
                finding._replace(fix=f'"event": {meant}') if meant != finding.fix else finding
            )


def _timeout(setup: Setup) -> float:
    try:
        given = float(setup.env.get("AX_CODE_HOOK_TIMEOUT_MS", ""))
    except ValueError:
        return TIMEOUT
    return given / 1000 if 0 < given < math.inf else TIMEOUT


def _packs(source: Source, document: dict[str, Any]) -> list[Hook]:
    names = document.get("packs")
    hooks = []
    for index, name in enumerate(names if isinstance(names, list) else []):
        if isinstance(name, str) and name in PACKS:
            hooks.append(_hook(source, ("packs", index), PACKS[name].entry | {"pack": name}))
            hooks[-1].name, hooks[-1].built_in = f"ax-code:{name}", True
    return hooks


def _hooks(source: Source, listed: object) -> list[Hook]:
    """The entries; also those in Claude Code's shape, so that they can be listed as lost."""
    if isinstance(listed, dict):
        found = [
            (event, *item)
            for event in listed
            for item in nested_handlers(listed[event], ("hooks", event))
        ]
        return [
            Hook(event, "command", fields, matcher, source, at)
            for event, at, matcher, fields in found
        ]
    return (
        [_hook(source, at, fields) for at, _, fields in nested_handlers(listed, ("hooks",))]
        if listed
        else []
    )


def _hook(source: Source, pointer: Pointer, entry: dict[str, Any]) -> Hook:
    fields = {key: value for key, value in entry.items() if key not in ("event", "matcher")}
    return Hook(
        str(entry.get("event", "")), "command", fields, entry.get("matcher"), source, pointer
    )


def _check(source: Source, document: dict[str, Any]) -> None:
    if isinstance(document.get("hooks"), dict):
        raise SettingsError(
            source.where(("hooks",)),
            '"hooks" is an object, not a flat list',
            f'"hooks": [{_SHAPE}]',
        )
    check_fields(source, (), document, _TOP)
    for key in _TOP:
        if len(document.get(key, ())) > _MOST:
            raise SettingsError(
                source.where((key,)),
                f'"{key}" has more than {_MOST} items',
                "Merge some, or remove them.",
            )
    for index, name in enumerate(document.get("packs", ())):
        if not isinstance(name, str) or not 0 < len(name) <= 500:
            problem = "a pack's name must be text of 1 to 500 characters"
            raise SettingsError(
                source.where(("packs", index)), problem, f"Use one of: {', '.join(PACKS)}."
            )
    for index, entry in enumerate(document.get("hooks", ())):
        _check_entry(source, ("hooks", index), entry)


def _check_entry(source: Source, pointer: Pointer, entry: object) -> None:
    if not isinstance(entry, dict):
        raise SettingsError(
            source.where(pointer), f"an entry is {kind_of(entry)}, not an object", _SHAPE
        )
    check_fields(source, pointer, entry, _ENTRY)
    if entry["event"] not in EVENTS:
        problem = f'there is no event "{entry["event"]}"'
        raise SettingsError(
            source.where((*pointer, "event")),
            problem,
            "Correct the event's name, or remove the entry.",
        )
    for key, lengths in _LENGTHS.items():
        if key in entry and len(entry[key]) not in lengths:
            problem = f'"{key}" must have {lengths[0]} to {lengths[-1]:,} characters'
            raise SettingsError(
                source.where((*pointer, key)), problem, f'Correct "{key}", or remove the entry.'
            )


def _skipped_packs(source: Source, document: dict[str, Any]) -> list[Finding]:
    findings = []
    for index, name in enumerate(document.get("packs", ())):
        if name not in PACKS:
            fix = (
                f'"{meant}"'
                if (meant := nearest(name, PACKS))
                else f"Use one of: {', '.join(PACKS)}."
            )
            flaw = SettingsError(source.where(("packs", index)), "it has no pack of that name", fix)
            findings.append(dropped(TITLE, f'"{name}"', flaw, []))
    return findings


def _idle_keys(hook: Hook) -> list[Finding]:
    """Keys that load, and do not do what they do in other runtimes."""
    findings = []
    if hook.matcher not in CATCH_ALL and not EVENTS[hook.event].on_tools:
        message = f"{hook.event} has no tool, so a hook with the matcher {hook.matcher} never runs."
        where = hook.where_of("matcher")
        findings.append(
            Finding("matcher-never-matches", "error", message, 'Remove "matcher".', where)
        )
    if "timeout" in hook.fields:
        message = (
            f'{TITLE} ignores "timeout": all hooks share one limit, now {hook.timeout:g} seconds.'
        )
        fix = 'Remove "timeout", and start AX Code with AX_CODE_HOOK_TIMEOUT_MS set.'
        where = hook.where_of("timeout")
        findings.append(Finding("settings-ignored", "warning", message, fix, where))
    return findings
