"""Reading Cursor's hooks files, and Claude Code's settings as Cursor does."""

import json

from workbench.engine.findings import Finding
from workbench.engine.settings import Hook, Settings, SettingsFile, Setup, Source
from workbench.formats.schema import FieldSpec, fits, kind_of
from workbench.runtimes.common.groups import unload_untrusted
from workbench.runtimes.common.loading import (
    SettingsError,
    check_fields,
    drop,
    nested_handlers,
    parse_document,
    parse_leniently,
    timeout_seconds,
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

_PROJECT_LAYERS = ("project", "claude-local", "claude-project")

_DOCUMENT = {"hooks": FieldSpec(dict, 'Its shape is {"preToolUse": [{"command": "..."}]}.')}
_MATCHER = {"matcher": FieldSpec(str, "It is a regular expression.")}
_TYPE = {"type": FieldSpec(str, "It is command unless given.", choices=tuple(HANDLERS))}


def files(setup: Setup) -> list[SettingsFile]:
    """Where Cursor looks, from the highest layer down."""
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
        _read_source(source, setup, settings)
    return settings


def _read_source(source: Source, setup: Setup, settings: Settings) -> None:
    events = parse_leniently(source).get("hooks")
    if not isinstance(events, dict):
        events = {}
    by_event = {event: _list_hooks(source, event, entries) for event, entries in events.items()}
    hooks = [hook for event_hooks in by_event.values() for hook in event_hooks]
    settings.hooks += hooks

    if source.kind == "claude" and not setup.options["third_party_hooks"]:
        # Case: claude-code/not-loaded-when-switched-off
        why = "its reading of Claude Code's hooks is switched off"
        unload_untrusted(
            TITLE, settings, hooks, why, "Switch third-party hooks on in Cursor's settings."
        )
        return
    if source.layer in _PROJECT_LAYERS and not setup.options["workspace_trusted"]:
        why = "the workspace is not trusted"
        unload_untrusted(TITLE, settings, hooks, why, "Trust the workspace in Cursor.")
        return

    try:
        _check_document(source)
    except SettingsError as error:
        settings.findings.append(drop(TITLE, f"the whole of {source.label}", error, hooks))
        return
    for event, entries in events.items():
        settings.findings += _check_event(source, event, entries, by_event[event])


def _list_hooks(source: Source, event: str, entries: object) -> list[Hook]:
    """The hooks under one event, valid or not."""
    hooks = []
    for pointer, matcher, fields in nested_handlers(entries, ("hooks", event)):
        hook = Hook(
            event=event,
            type=str(fields.get("type", "command")),
            fields=fields,
            matcher=matcher,
            source=source,
            pointer=pointer,
            timeout=timeout_seconds(fields.get("timeout"), TIMEOUT),
            loop_limit=fields.get("loop_limit", LOOP_LIMIT),
        )
        if source.kind == "claude":
            hook.event = CLAUDE_EVENTS.get(event, event)
            hook.loop_limit = None  # Case: claude-code/stop-block-is-an-uncapped-followup
        if source.layer in ("user", "managed") and not source.added:
            hook.cwd = source.path.parent  # Case: layers/all-run-each-in-its-own-folder
        hooks.append(hook)
    return hooks


def _check_document(source: Source) -> None:
    document = parse_document(source, source.text.removeprefix("\ufeff"))
    version = document.get("version", 0)
    if source.kind != "claude" and not (fits(version, int) and version > 0):
        problem = 'it needs a "version" that is a positive whole number'
        raise SettingsError(source.where(("version",)), problem, '"version": 1')
    check_fields(source, (), document, _DOCUMENT)


def _check_event(source: Source, event: str, entries: object, hooks: list[Hook]) -> list[Finding]:
    """Unload those of an event's hooks that Cursor rejects, and say why."""
    where = source.where(("hooks", event))
    known_events = CLAUDE_EVENTS if source.kind == "claude" else EVENTS
    if event not in known_events:
        if not hooks:
            return []
        if source.kind != "claude":
            return [unknown_event(TITLE, EVENTS, event, where, hooks)]
        problem = "it does not support that event of Claude Code's"
        unsupported = SettingsError(where, problem, "Use an event of .cursor/hooks.json.")
        finding = drop(TITLE, f"the {event} hooks", unsupported, hooks)
        return [finding._replace(severity="warning")]

    if not isinstance(entries, list):
        problem = f"it has {kind_of(entries)} for a list"
        not_a_list = SettingsError(where, problem, f'"{event}": [{{"command": "..."}}]')
        return [drop(TITLE, f"the {event} hooks", not_a_list, hooks)]

    findings = []
    for hook in hooks:
        try:
            _check_entry(hook, entries[int(hook.pointer[2])])
        except SettingsError as error:
            findings.append(drop(TITLE, f"this {event} entry", error, [hook]))
    return findings


def _check_entry(hook: Hook, entry: object) -> None:
    """Check what the event lists: a flat handler in Cursor's files, a group in Claude Code's."""
    source = hook.source
    flat = dict(hook.fields)
    if hook.matcher is not None:
        flat["matcher"] = hook.matcher

    if not isinstance(entry, dict):
        raise SettingsError(hook.where, f"it is {kind_of(entry)}, not an object", json.dumps(flat))
    if source.kind != "claude" and "hooks" in entry:
        problem = 'entries are flat, with no inner "hooks" list'
        raise SettingsError(hook.where, problem, json.dumps(flat))
    if source.kind == "claude" and not isinstance(entry.get("hooks"), list):
        problem = 'its group has no inner "hooks" list'
        raise SettingsError(hook.where, problem, json.dumps({"hooks": [hook.fields]}))

    check_fields(source, hook.pointer[:3], entry, _MATCHER)
    check_fields(source, hook.pointer, hook.fields, _TYPE)
    check_fields(source, hook.pointer, hook.fields, HANDLERS[hook.type])
