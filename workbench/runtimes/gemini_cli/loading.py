"""Gemini CLI's settings and extensions: how their hooks add up, and what switches them off."""

import re
from typing import Any

from workbench.engine.findings import Finding
from workbench.engine.settings import Hook, Settings, SettingsFile, Setup, Source
from workbench.formats.schema import FieldSpec
from workbench.runtimes.common import groups
from workbench.runtimes.common.loading import (
    SettingsError,
    check_fields,
    dropped,
    parse_document,
    salvage,
)
from workbench.runtimes.gemini_cli.environment import expanded
from workbench.runtimes.gemini_cli.tables import EVENTS, HANDLERS, TITLE

Documents = list[tuple[Source, dict[str, Any]]]

_TOP = {"hooks": FieldSpec(dict, 'It is an object of events: {"BeforeTool": [{"hooks": [...]}]}')}
_GROUP = {"matcher": groups.MATCHER, "hooks": groups.HOOKS}
_REQUIRED = {"command": {"command": HANDLERS["command"]["command"]}}
_SWITCHES = ("enabled", "disabled", "notifications")
_STRING_OR_COMMENT = r'"(?:[^"\\\n]|\\.)*"|//[^\n]*|/\*[\s\S]*?\*/'


def files(setup: Setup) -> list[SettingsFile]:
    home, managed = setup.home and setup.home / ".gemini", setup.managed
    places = [
        ("defaults", managed and managed / "system-defaults.json"),
        ("user", home and home / "settings.json"),
        (
            "project",
            None if setup.project == setup.home else setup.project / ".gemini/settings.json",
        ),
        ("managed", managed and managed / "settings.json"),
    ]
    manifests = sorted(home.glob("extensions/*/gemini-extension.json")) if home else []
    extensions = [
        SettingsFile("extension", path.parent / "hooks/hooks.json", "extension")
        for path in manifests
    ]
    return [SettingsFile(layer, path) for layer, path in places if path] + extensions


def read(sources: list[Source], setup: Setup) -> Settings:
    """Its `extra` has the settings for `redaction`, the MCP `servers`, and the workspace's other `folders`."""
    settings = Settings()
    documents: Documents = []
    for source in sources:
        document = _read_document(source, settings)
        if not source.kind and (source.layer != "project" or setup.options["trust_project"]):
            documents.append((source, document))
    _apply_switches(documents, settings)
    for hook in settings.hooks:
        given = hook.fields.get("timeout")
        hook.timeout = _seconds(expanded(given, setup.env) if isinstance(given, str) else given)
        hook.variables = setup.env
        _silence_event(hook, settings)
    if not setup.options["trust_project"]:
        _distrust(settings)
    settings.extra = {"redaction": {}, "servers": {}, "folders": []}
    for _, document in documents:
        settings.extra["redaction"] |= _of_kind(
            dict, document, "security", "environmentVariableRedaction"
        )
        settings.extra["servers"] |= _of_kind(dict, document, "mcpServers")
        settings.extra["folders"] += map(
            str, _of_kind(list, document, "context", "includeDirectories")
        )
    return groups.numbered(settings)


def _of_kind(kind: type, document: dict[str, Any], *keys: str) -> Any:
    value = groups.value_at(document, *keys)
    return value if isinstance(value, kind) else kind()


def _read_document(source: Source, into: Settings) -> dict[str, Any]:
    try:
        document = parse_document(
            source, source.text if source.kind else _without_comments(source.text)
        )
    except SettingsError as flaw:
        lost = _hooks(source, salvage(source))
        into.hooks += lost
        into.findings.append(dropped(TITLE, f"the whole of {source.label}", flaw, lost))
        if not source.kind:
            groups.refuse_to_start(into)
        return {}
    hooks, table = _hooks(source, document), _of_kind(dict, document, "hooks")
    into.hooks += hooks
    faults = [
        groups.InvalidEntry((event,), None, "it", _outside(source, event))
        for event in document
        if event in EVENTS
    ]
    try:
        check_fields(source, (), document, _TOP)
    except SettingsError as flaw:
        faults.append(groups.InvalidEntry(("hooks",), None, '"hooks"', flaw))
    for event in filter(table.__contains__, EVENTS):
        faults += groups.faults_in(source, ("hooks", event), table[event], _GROUP, _REQUIRED)
    for hook in hooks:
        if hook.fields.get("command") == "":
            empty = SettingsError(
                hook.where, 'its "command" is empty', "Fill it in, or remove the handler."
            )
            faults.append(
                groups.InvalidEntry(hook.pointer, hook.fields, f"this {hook.event} handler", empty)
            )
    into.findings += groups.drop_each(TITLE, faults, hooks) + groups.unknown_events(
        TITLE, EVENTS, ("hooks",), hooks
    )
    into.findings += groups.ignored_fields(TITLE, hooks, HANDLERS)
    into.findings += [
        _misplaced(source, key) for key in ("enabled", "disabled") if _switches_off(key, table)
    ]
    return document


def _without_comments(text: str) -> str:
    """Comments are allowed, though trailing commas are not."""
    return re.sub(
        _STRING_OR_COMMENT, lambda m: m[0] if m[0][0] == '"' else re.sub(r"[^\n]", " ", m[0]), text
    )


def _hooks(source: Source, document: dict[str, Any]) -> list[Hook]:
    table = {
        key: value
        for key, value in _of_kind(dict, document, "hooks").items()
        if key not in _SWITCHES
    }
    outside = {key: value for key, value in document.items() if key in EVENTS}
    hooks = groups.hooks_in(source, ("hooks",), table) + groups.hooks_in(source, (), outside)
    for hook in hooks:
        hook.name = name if isinstance(name := hook.fields.get("name"), str) else ""
        if len(hook.pointer) == 5 and all(isinstance(index, int) for index in hook.pointer[2::2]):
            hook.sequential = table[hook.event][hook.pointer[2]].get("sequential") is True
    return hooks


def _seconds(given: Any) -> float:
    """As JavaScript's `setTimeout` takes it: whatever is no number from 1 to 2**31 means 1 ms."""
    try:
        milliseconds = float(HANDLERS["command"]["timeout"].default if given is None else given)
    except (TypeError, ValueError, OverflowError):
        milliseconds = 1
    return milliseconds / 1000 if 1 <= milliseconds < 2**31 else 0.001


def _outside(source: Source, event: str) -> SettingsError:
    return SettingsError(
        source.where((event,)),
        f'{event} stands outside the "hooks" key',
        f'"hooks": {{"{event}": [...]}}',
    )


def _switches_off(key: str, table: dict[str, Any]) -> bool:
    return table.get(key) is False if key == "enabled" else bool(table.get(key))


def _misplaced(source: Source, key: str) -> Finding:
    message = f'{TITLE} does not read "{key}" under "hooks", so it switches nothing off.'
    return Finding(
        "settings-ignored",
        "warning",
        message,
        'Move it under "hooksConfig".',
        source.where(("hooks", key)),
    )


def _silence_event(hook: Hook, settings: Settings) -> None:
    """A matcher that is not text makes the selection of all its event's hooks fail."""
    tested = hook.event in EVENTS and EVENTS[hook.event].subject
    if not tested or isinstance(hook.matcher, str) or hook.matcher in (None, False):
        return
    if others := [
        other for other in settings.hooks if other.event == hook.event and not other.unloaded
    ]:
        where = hook.source.where((*hook.pointer[:3], "matcher"))
        flaw = SettingsError(
            where, "one group's matcher is not text", 'Write it as text, with "|" between names.'
        )
        settings.findings.append(dropped(TITLE, f"every {hook.event} hook", flaw, others))


def _apply_switches(documents: Documents, settings: Settings) -> None:
    """The last layer to set `enabled` counts; the `disabled` lists add up."""
    flags = [
        (source, groups.value_at(document, "hooksConfig", "enabled"))
        for source, document in documents
    ]
    for source, on in [flag for flag in flags if flag[1] is not None][-1:]:
        if not on:
            where = source.where(("hooksConfig", "enabled"))
            groups.switch_off(
                settings, settings.hooks, "hooksConfig.enabled", '"enabled": true', where
            )
    for source, document in documents:
        names = _of_kind(list, document, "hooksConfig", "disabled")
        listed = [
            hook for hook in settings.hooks if (hook.fields.get("name") or hook.action) in names
        ]
        where = source.where(("hooksConfig", "disabled"))
        groups.switch_off(
            settings, listed, "hooksConfig.disabled", "Take the name off the list.", where
        )


def _distrust(settings: Settings) -> None:
    why = "in a folder that is not trusted only extensions' hooks load, and a headless run does not start at all"
    hooks = [hook for hook in settings.hooks if not hook.source.kind]
    groups.withhold(TITLE, settings, hooks, why, f"Trust the folder when {TITLE} asks.")
