"""The shape that several runtimes share: under an event, a list of groups, each a matcher and its handlers."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from workbench.engine.findings import Finding, Where
from workbench.engine.settings import Hook, Settings, Source
from workbench.engine.stages import HookRun
from workbench.errors import nearest
from workbench.formats.json_text import Pointer
from workbench.formats.schema import FieldSpec, kind_of
from workbench.runtimes.common.loading import (
    SettingsError,
    check_fields,
    dropped,
    nested_handlers,
    unknown_event,
)

Fields = Mapping[str, FieldSpec]

HOOKS = FieldSpec(
    list, '[{"type": "command", "command": "..."}] around the handler.', required=True
)
MATCHER = FieldSpec((str, type(None)), 'It is text, with "|" between names.')

_MISSED = {
    "if": ("the hook runs for every call that its matcher selects", "Make the test in the script."),
    "matcher": (
        "it does not narrow the calls that the hook runs for",
        'Move it up, beside the group\'s "hooks".',
    ),
    "args": ("the command starts without them", 'Write the arguments into "command".'),
    "async": ("the agent waits for the hook", 'Remove "async".'),
}
"""Fields from elsewhere that change what a hook does: what follows from their being ignored, and the fix."""


class InvalidEntry(NamedTuple):
    """A part of a document that is not valid: its path, its value, what to call it, and why."""

    pointer: Pointer
    value: Any
    what: str
    flaw: SettingsError


def hooks_in(source: Source, base: Pointer, table: object) -> list[Hook]:
    """Everything that looks like a hook in a table of events, valid or not."""
    return [
        Hook(event, str(fields.get("type", "command")), fields, matcher, source, pointer)
        for event, groups in (table.items() if isinstance(table, dict) else ())
        if isinstance(groups, list | dict)
        for pointer, matcher, fields in nested_handlers(groups, (*base, event))
    ]


def faults_in(
    source: Source,
    base: Pointer,
    groups: object,
    group_fields: Fields,
    handlers: Mapping[str, Fields],
) -> Iterator[InvalidEntry]:
    """Each invalid part of the event at `base`."""
    event = base[-1]
    if not isinstance(groups, list):
        fix = f'"{event}": [{{"hooks": [{{"type": "command", "command": "..."}}]}}]'
        flaw = SettingsError(source.where(base), f"{event} has {kind_of(groups)} for a list", fix)
        yield InvalidEntry(base, groups, f"the {event} hooks", flaw)
        return
    for index, group in enumerate(groups):
        try:
            _check_group(source, (*base, index), group, group_fields)
        except SettingsError as flaw:
            yield InvalidEntry((*base, index), group, f"this {event} group", flaw)
            continue
        for place, handler in enumerate(group["hooks"]):
            pointer = (*base, index, "hooks", place)
            try:
                _check_handler(source, pointer, handler, handlers)
            except SettingsError as flaw:
                yield InvalidEntry(pointer, handler, f"this {event} handler", flaw)


def drop_each(title: str, faults: Iterable[InvalidEntry], hooks: list[Hook]) -> list[Finding]:
    """Lose each faulty part, and nothing else."""
    return [dropped(title, fault.what, fault.flaw, under(hooks, fault.pointer)) for fault in faults]


def unknown_events(
    title: str, events: Mapping[str, object], base: Pointer, hooks: list[Hook]
) -> list[Finding]:
    """Lose the hooks, of one table of events, whose event the runtime does not have."""
    firsts = {hook.event: hook for hook in hooks if hook.event not in events}
    return [
        unknown_event(
            title, events, name, hook.source.where((*base, name)), under(hooks, (*base, name))
        )
        for name, hook in firsts.items()
    ]


def ignored_fields(
    title: str, hooks: list[Hook], handlers: Mapping[str, Fields]
) -> Iterator[Finding]:
    """Warn where a loaded hook relies on a field that the runtime passes over."""
    for hook in hooks:
        for key, (outcome, fix) in _MISSED.items():
            if not hook.unloaded and hook.fields.get(key) and key not in handlers[hook.type]:
                message = f'{title} ignores "{key}" in a handler, so {outcome}.'
                yield Finding("settings-ignored", "warning", message, fix, hook.where_of(key))


def under(hooks: list[Hook], pointer: Pointer) -> list[Hook]:
    return [hook for hook in hooks if hook.pointer[: len(pointer)] == pointer]


def switch_off(
    settings: Settings, hooks: Iterable[Hook], cause: str, fix: str, where: Where
) -> None:
    """Unload hooks because of a setting that means to. One in another file is easily forgotten, so it warns."""
    loaded = [hook for hook in hooks if not hook.unloaded]
    for hook in loaded:
        hook.unloaded = f"{cause} in {where} switches it off."
    if loaded:
        afar = any(hook.where.file != where.file for hook in loaded)
        message = f"{cause} switches off {len(loaded)} hook{'s' * (len(loaded) > 1)}."
        settings.findings.append(
            Finding("settings-ignored", "warning" if afar else "note", message, fix, where)
        )


def withhold(title: str, settings: Settings, hooks: Iterable[Hook], why: str, fix: str) -> None:
    """Unload hooks that lack the user's trust, with a warning."""
    loaded = [hook for hook in hooks if not hook.unloaded]
    for hook in loaded:
        hook.unloaded = f"{title} leaves it out, because {why}."
    if loaded:
        message = f"{title} leaves out {len(loaded)} hook{'s' * (len(loaded) > 1)}, because {why}."
        settings.findings.append(
            Finding("settings-ignored", "warning", message, fix, loaded[0].where)
        )


def refuse_to_start(settings: Settings) -> None:
    """The flaw of the latest finding keeps the runtime from starting."""
    finding = settings.findings.pop()
    settings.refusal = settings.refusal or f"{finding.where}: {finding.message}"
    settings.findings.append(
        finding._replace(message=f"{finding.message} It will not start until that is mended.")
    )


def numbered(settings: Settings) -> Settings:
    """Let each hook remember its place in the list, for `as_listed`."""
    for place, hook in enumerate(settings.hooks):
        hook.position = place
    return settings


def as_listed(runs: Iterable[HookRun]) -> list[HookRun]:
    return sorted(runs, key=lambda run: run.hook.position)


def value_at(document: object, *keys: str) -> Any:
    """What lies under these keys of nested objects; None if nothing does."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def _check_group(source: Source, pointer: Pointer, group: object, specs: Fields) -> None:
    if not isinstance(group, dict) or "hooks" not in group:
        fields = group if isinstance(group, dict) else {"command": group}
        handler = {"type": "command"} | {
            key: value for key, value in fields.items() if key not in specs
        }
        mended = {key: fields[key] for key in specs if key in fields} | {"hooks": [handler]}
        raise SettingsError(
            source.where(pointer), 'a group has no inner "hooks" list', json.dumps(mended)
        )
    check_fields(source, pointer, group, specs)


def _check_handler(
    source: Source, pointer: Pointer, handler: object, handlers: Mapping[str, Fields]
) -> None:
    if not isinstance(handler, dict):
        mended = json.dumps({"type": "command", "command": handler})
        raise SettingsError(
            source.where(pointer), f"a handler is {kind_of(handler)}, not an object", mended
        )
    kind = handler.get("type")
    if not isinstance(kind, str) or kind not in handlers:
        problem = (
            'a handler has no "type"'
            if kind is None
            else f"it has no handler type {json.dumps(kind)}"
        )
        evident = "http" if "url" in handler and "http" in handlers else "command"
        meant = nearest(kind, handlers, cutoff=0.8) or evident
        lacks = meant == "command" and "command" not in handler
        fix = f'"type": "{meant}"' + ', with a "command" that does the work' * lacks
        raise SettingsError(source.where((*pointer, "type")), problem, fix)
    check_fields(source, pointer, handler, handlers[kind])
