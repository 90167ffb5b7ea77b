"""Loading the shape that several runtimes share: event, then groups, then handlers.

    {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", ...}]}]}}

A loader first lists every hook, valid or not, so that a lost one still shows in traces. Then it
finds the invalid entries and unloads what its runtime loses with them. Last come the settings that
switch hooks off, and trust.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from workbench.engine.edits import ValueChange
from workbench.engine.findings import Finding, Severity, Where, settings_ignored
from workbench.engine.settings import Hook, Settings, Source
from workbench.engine.stages import HookRun
from workbench.errors import nearest
from workbench.formats.json_text import Pointer
from workbench.formats.json_values import object_at
from workbench.formats.schema import FieldSpec, Schema, kind_of
from workbench.runtimes.common.loading import (
    SettingsError,
    check_fields,
    drop,
    drop_event,
    nested_handlers,
)

HOOKS = FieldSpec(
    list, '[{"type": "command", "command": "..."}] around the handler.', required=True
)
MATCHER = FieldSpec((str, type(None)), 'It is text, with "|" between names.')
GROUP = {"matcher": MATCHER, "hooks": HOOKS}

_FOREIGN_FIELDS = {
    "if": ("the hook runs for every call that its matcher selects", "Make the test in the script."),
    "matcher": (
        "it does not narrow the calls that the hook runs for",
        'Move it up, beside the group\'s "hooks".',
    ),
    "args": ("the command starts without them", 'Write the arguments into "command".'),
    "async": ("the agent waits for the hook", 'Remove "async".'),
}
"""Handler fields that people copy from other runtimes: what happens without each, and the fix."""


class InvalidEntry(NamedTuple):
    """A part of a document that is not valid: its path, its value, what to call it, and why."""

    pointer: Pointer
    value: Any
    what: str
    error: SettingsError


# Listing hooks


def hooks_in(source: Source, base: Pointer, table: object) -> list[Hook]:
    """Everything that looks like a hook in a table of events, valid or not."""
    if not isinstance(table, dict):
        return []
    hooks = []
    for event, groups in table.items():
        if not isinstance(groups, list | dict):
            continue
        for pointer, matcher, fields in nested_handlers(groups, (*base, event)):
            handler_type = str(fields.get("type", "command"))
            hooks.append(Hook(event, handler_type, fields, matcher, source, pointer))
    return hooks


def hooks_in_document(
    source: Source, document: dict[str, Any], events: Collection[str], other_keys: Collection[str]
) -> list[Hook]:
    """The hooks under "hooks", bar its `other_keys`, then those of events put beside it."""
    table = object_at(document, "hooks")
    inside = {key: value for key, value in table.items() if key not in other_keys}
    outside = {key: value for key, value in document.items() if key in events}
    return hooks_in(source, ("hooks",), inside) + hooks_in(source, (), outside)


def hooks_under(hooks: list[Hook], pointer: Pointer) -> list[Hook]:
    """The hooks at or below a path."""
    return [hook for hook in hooks if hook.pointer[: len(pointer)] == pointer]


def number_hooks(settings: Settings) -> None:
    """Let each hook remember its place in the list, for `in_listed_order`."""
    for position, hook in enumerate(settings.hooks):
        hook.position = position


def in_listed_order(runs: Iterable[HookRun]) -> list[HookRun]:
    return sorted(runs, key=lambda run: run.hook.position)


# Finding invalid entries


def invalid_entries(
    source: Source,
    base: Pointer,
    groups: object,
    group_fields: Schema,
    handlers: Mapping[str, Schema],
) -> Iterator[InvalidEntry]:
    """Each invalid part of the event at `base`."""
    event = base[-1]
    if not isinstance(groups, list):
        problem = f"{event} has {kind_of(groups)} for a list"
        fix = f'"{event}": [{{"hooks": [{{"type": "command", "command": "..."}}]}}]'
        not_a_list = SettingsError(source.where(base), problem, fix)
        yield InvalidEntry(base, groups, f"the {event} hooks", not_a_list)
        return
    for group_index, group in enumerate(groups):
        try:
            _check_group(source, (*base, group_index), group, group_fields)
        except SettingsError as error:
            yield InvalidEntry((*base, group_index), group, f"this {event} group", error)
            continue
        for handler_index, handler in enumerate(group["hooks"]):
            pointer = (*base, group_index, "hooks", handler_index)
            try:
                _check_handler(source, pointer, handler, handlers)
            except SettingsError as error:
                yield InvalidEntry(pointer, handler, f"this {event} handler", error)


def invalid_handler(hook: Hook, error: SettingsError) -> InvalidEntry:
    return InvalidEntry(hook.pointer, hook.fields, f"this {hook.event} handler", error)


def misplaced_events(
    source: Source, document: dict[str, Any], events: Collection[str]
) -> Iterator[InvalidEntry]:
    """Each event that stands at the top of a document, and not under "hooks"."""
    for key, value in document.items():
        if key in events:
            yield InvalidEntry((key,), value, "it", misplaced_event(source, key))


def misplaced_event(source: Source, event: str) -> SettingsError:
    is_toml = source.path.suffix == ".toml"
    fix = f"[[hooks.{event}]]" if is_toml else f'"hooks": {{"{event}": [...]}}'
    return SettingsError(source.where((event,)), f'{event} stands outside the "hooks" key', fix)


def _check_group(source: Source, pointer: Pointer, group: object, schema: Schema) -> None:
    if isinstance(group, dict) and "hooks" in group:
        check_fields(source, pointer, group, schema)
        return
    # A handler stands where its group should. The fix wraps it in one.
    fields = group if isinstance(group, dict) else {"command": group}
    handler_fields = {key: value for key, value in fields.items() if key not in schema}
    fixed = {key: fields[key] for key in schema if key in fields}
    fixed["hooks"] = [{"type": "command"} | handler_fields]
    problem = 'a group has no inner "hooks" list'
    fix = json.dumps(fixed)
    change = ValueChange(pointer, fix) if "command" in fields else None
    raise SettingsError(source.where(pointer), problem, fix, change=change)


def _check_handler(
    source: Source, pointer: Pointer, handler: object, handlers: Mapping[str, Schema]
) -> None:
    if not isinstance(handler, dict):
        problem = f"a handler is {kind_of(handler)}, not an object"
        fix = json.dumps({"type": "command", "command": handler})
        raise SettingsError(source.where(pointer), problem, fix, change=ValueChange(pointer, fix))

    handler_type = handler.get("type")
    if isinstance(handler_type, str) and handler_type in handlers:
        check_fields(source, pointer, handler, handlers[handler_type])
        return
    if handler_type is None:
        problem = 'a handler has no "type"'
    else:
        problem = f"it has no handler type {json.dumps(handler_type)}"
    meant = _type_meant(handler, handlers)
    fix = f'"type": "{meant}"'
    if meant == "command" and "command" not in handler:
        fix += ', with a "command" that does the work'
    change = ValueChange((*pointer, "type"), json.dumps(meant))
    raise SettingsError(source.where(change.pointer), problem, fix, change=change)


def _type_meant(handler: dict[str, Any], types: Collection[str]) -> str:
    if meant := nearest(handler.get("type"), types, cutoff=0.8):
        return meant
    return "http" if "url" in handler and "http" in types else "command"


# Reporting what is lost


def drop_each(title: str, faults: Iterable[InvalidEntry], hooks: list[Hook]) -> list[Finding]:
    """Unload the hooks of each invalid entry, and no others."""
    return [
        drop(title, entry.what, entry.error, hooks_under(hooks, entry.pointer)) for entry in faults
    ]


def unknown_events(
    title: str, events: Mapping[str, object], base: Pointer, hooks: list[Hook]
) -> list[Finding]:
    """Unload the hooks, of one table of events, whose event the runtime does not have."""
    sources = {hook.event: hook.source for hook in hooks if hook.event not in events}
    findings = []
    for name, source in sources.items():
        pointer = (*base, name)
        lost = hooks_under(hooks, pointer)
        findings.append(drop_event(title, events, name, source.where(pointer), lost))
    return findings


def ignored_fields(
    title: str, hooks: list[Hook], handlers: Mapping[str, Schema]
) -> Iterator[Finding]:
    """Warn where a loaded hook relies on a field that the runtime ignores."""
    for hook in _loaded(hooks):
        for key, (outcome, fix) in _FOREIGN_FIELDS.items():
            if hook.fields.get(key) and key not in handlers[hook.type]:
                message = f'{title} ignores "{key}" in a handler, so {outcome}.'
                yield settings_ignored(message, fix, hook.where_of(key), "warning")


def refuse_to_start(settings: Settings) -> None:
    """The error in the latest finding keeps the runtime from starting."""
    finding = settings.findings[-1]
    settings.refusal = settings.refusal or f"{finding.where}: {finding.message}"
    message = f"{finding.message} It will not start until that is fixed."
    settings.findings[-1] = finding._replace(message=message)


# Switches and trust


def switch_off(
    settings: Settings, hooks: Iterable[Hook], cause: str, fix: str, where: Where
) -> None:
    """Unload hooks because a setting switches them off."""
    loaded = _loaded(hooks)
    if not loaded:
        return
    for hook in loaded:
        hook.unloaded = f"{cause} in {where} switches it off."
    # A switch in another file is easily forgotten, so it gets a warning.
    in_another_file = any(hook.where.file != where.file for hook in loaded)
    severity: Severity = "warning" if in_another_file else "note"
    message = f"{cause} switches off {_count(loaded)}."
    settings.findings.append(settings_ignored(message, fix, where, severity))


def unload_untrusted(
    title: str, settings: Settings, hooks: Iterable[Hook], why: str, fix: str
) -> None:
    """Unload hooks that the user has not trusted, with a warning."""
    for hook in leave_out(title, settings, hooks, why, fix):
        hook.needs_trust = True


def await_trust(hooks: Iterable[Hook], why: str) -> None:
    """As `unload_untrusted`, with no warning. `why` is a sentence."""
    for hook in _loaded(hooks):
        hook.unloaded = why
        hook.needs_trust = True


def leave_out(
    title: str, settings: Settings, hooks: Iterable[Hook], why: str, fix: str
) -> list[Hook]:
    """Unload hooks, with a warning. Returns those that were loaded until now."""
    loaded = _loaded(hooks)
    if not loaded:
        return []
    for hook in loaded:
        hook.unloaded = f"{title} leaves it out, because {why}."
    message = f"{title} leaves out {_count(loaded)}, because {why}."
    settings.findings.append(settings_ignored(message, fix, loaded[0].where, "warning"))
    return loaded


def _loaded(hooks: Iterable[Hook]) -> list[Hook]:
    return [hook for hook in hooks if not hook.unloaded]


def _count(hooks: list[Hook]) -> str:
    return "1 hook" if len(hooks) == 1 else f"{len(hooks)} hooks"
