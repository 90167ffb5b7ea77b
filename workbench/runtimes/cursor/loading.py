"""Reading Cursor's hooks files, and Claude Code's settings as Cursor does."""

import json
from typing import Any

from workbench.engine.findings import Finding
from workbench.engine.settings import Hook, Settings, SettingsFile, Setup, Source
from workbench.formats.json_text import Pointer
from workbench.formats.schema import FieldSpec, kind_of
from workbench.runtimes.common.groups import withhold
from workbench.runtimes.common.loading import (
    SettingsError,
    check_fields,
    dropped,
    nested_handlers,
    parse_document,
    salvage,
    seconds,
    unknown_event,
)
from workbench.runtimes.cursor.tables import (
    CLAUDE_EVENTS,
    EVENTS,
    HANDLERS,
    LOOP_LIMIT,
    TIMEOUT,
    TITLE,
)

_HOOKS = {"hooks": FieldSpec(dict, 'Its shape is {"preToolUse": [{"command": "..."}]}.')}
_TYPE = {"type": FieldSpec(str, "It is command unless given.", choices=tuple(HANDLERS))}


def files(setup: Setup) -> list[SettingsFile]:
    """From the highest layer down."""
    places = [
        ("managed", setup.managed, "hooks.json", ""),
        ("project", setup.project, ".cursor/hooks.json", ""),
        ("user", setup.home, ".cursor/hooks.json", ""),
        ("claude-local", setup.project, ".claude/settings.local.json", "claude"),
        ("claude-project", setup.project, ".claude/settings.json", "claude"),
        ("claude-user", setup.home, ".claude/settings.json", "claude"),
    ]
    return [
        SettingsFile(layer, folder / name, kind) for layer, folder, name, kind in places if folder
    ]


def read(sources: list[Source], setup: Setup) -> Settings:
    settings = Settings()
    for source in sources:
        table = salvage(source).get("hooks")
        events = table if isinstance(table, dict) else {}
        hooks = {event: _hooks(source, event, events[event]) for event in events}
        listed = [hook for some in hooks.values() for hook in some]
        settings.hooks += listed
        if left_out := _left_out(source, setup):
            withhold(TITLE, settings, listed, *left_out)
            continue
        try:
            _check_document(source)
        except SettingsError as flaw:
            settings.findings.append(dropped(TITLE, f"the whole of {source.label}", flaw, listed))
            continue
        for event in events:
            settings.findings += _check_event(source, event, events[event], hooks[event])
    return settings


def _left_out(source: Source, setup: Setup) -> tuple[str, str] | None:
    """Why a file is not read, and how to change that."""
    if source.kind == "claude" and not setup.options["third_party_hooks"]:
        return (
            "its reading of Claude Code's hooks is switched off",
            "Switch third-party hooks on in Cursor's settings.",
        )
    if (
        source.layer in ("project", "claude-local", "claude-project")
        and not setup.options["workspace_trusted"]
    ):
        return "the workspace is not trusted", "Trust the workspace in Cursor."
    return None


def _hooks(source: Source, event: str, entries: object) -> list[Hook]:
    claude = source.kind == "claude"
    hooks = []
    for pointer, matcher, fields in nested_handlers(entries, ("hooks", event)):
        name = CLAUDE_EVENTS.get(event, event) if claude else event
        timeout = seconds(fields.get("timeout"), TIMEOUT)
        hook = Hook(
            name,
            str(fields.get("type", "command")),
            fields,
            matcher,
            source,
            pointer,
            timeout=timeout,
        )
        hook.loop_limit = None if claude else fields.get("loop_limit", LOOP_LIMIT)
        if source.layer in ("user", "managed") and not source.added:
            hook.cwd = source.path.parent
        hooks.append(hook)
    return hooks


def _check_document(source: Source) -> None:
    document = parse_document(source, source.text.removeprefix("\ufeff"))
    version = document.get("version")
    if source.kind != "claude" and not (type(version) is int and version > 0):
        raise SettingsError(
            source.where(("version",)),
            'it needs a "version" that is a positive whole number',
            '"version": 1',
        )
    check_fields(source, (), document, _HOOKS)


def _check_event(source: Source, event: str, entries: object, hooks: list[Hook]) -> list[Finding]:
    where = source.where(("hooks", event))
    if source.kind == "claude" and event not in CLAUDE_EVENTS:
        flaw = SettingsError(
            where,
            "it does not support that event of Claude Code's",
            "Use an event of .cursor/hooks.json.",
        )
        return (
            [dropped(TITLE, f"the {event} hooks", flaw, hooks)._replace(severity="warning")]
            if hooks
            else []
        )
    if source.kind != "claude" and event not in EVENTS:
        return [unknown_event(TITLE, EVENTS, event, where, hooks)] if hooks else []
    if not isinstance(entries, list):
        flaw = SettingsError(
            where, f"it has {kind_of(entries)} for a list", f'"{event}": [{{"command": "..."}}]'
        )
        return [dropped(TITLE, f"the {event} hooks", flaw, hooks)]
    findings = []
    for hook in hooks:
        try:
            _check_shape(source, hook, entries[int(hook.pointer[2])])
            _check_entry(source, hook.pointer, hook.fields)
        except SettingsError as flaw:
            findings.append(dropped(TITLE, f"this {event} entry", flaw, [hook]))
    return findings


def _check_shape(source: Source, hook: Hook, entry: object) -> None:
    """Cursor's entries are flat, and Claude Code's stand in groups."""
    flat = hook.fields | ({} if hook.matcher is None else {"matcher": hook.matcher})
    if not isinstance(entry, dict):
        raise SettingsError(hook.where, f"it is {kind_of(entry)}, not an object", json.dumps(flat))
    if source.kind != "claude" and "hooks" in entry:
        raise SettingsError(
            hook.where, 'entries are flat, with no inner "hooks" list', json.dumps(flat)
        )
    if source.kind == "claude" and not isinstance(entry.get("hooks"), list):
        raise SettingsError(
            hook.where, 'its group has no inner "hooks" list', json.dumps({"hooks": [hook.fields]})
        )
    check_fields(
        source, hook.pointer[:3], entry, {"matcher": FieldSpec(str, "It is a regular expression.")}
    )


def _check_entry(source: Source, pointer: Pointer, fields: dict[str, Any]) -> None:
    check_fields(source, pointer, fields, _TYPE)
    check_fields(source, pointer, fields, HANDLERS[fields.get("type", "command")])
