"""Reading one document's hooks, and what Codex drops of them."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from workbench.engine.findings import Finding, Where
from workbench.engine.settings import Hook, Settings, Source
from workbench.formats.schema import FieldSpec, fits
from workbench.formats.toml_text import toml_document, toml_lines
from workbench.runtimes.codex.tables import EVENTS, HANDLERS, TIMEOUT, TITLE
from workbench.runtimes.common import groups
from workbench.runtimes.common.loading import (
    SettingsError,
    check_fields,
    dropped,
    parse_document,
    salvage,
)

NAMES_ONLY = re.compile(r"[A-Za-z0-9_|]+")
"""A matcher of this form lists exact names."""

_TOP = {
    "description": FieldSpec((str, type(None)), "It is text."),
    "hooks": FieldSpec(dict, 'It is an object of events: {"PreToolUse": [{"hooks": [...]}]}'),
}
_GROUP = {"matcher": groups.MATCHER, "hooks": groups.HOOKS}
_SKIPPED: dict[str, groups.Fields] = {"prompt": {}, "agent": {}}
_SHORT_TIMEOUT = 3


def read_document(source: Source, into: Settings) -> dict[str, Any] | None:
    """Add a file's hooks. Returns its document, or None if Codex rejects it whole."""
    is_toml = source.path.suffix == ".toml"
    document, fatal = _parse(source, is_toml)
    table = document.get("hooks")
    events = (
        {key: value for key, value in table.items() if key != "state"}
        if isinstance(table, dict)
        else {}
    )
    outside = {key: value for key, value in document.items() if key in EVENTS}
    hooks = groups.hooks_in(source, ("hooks",), events) + groups.hooks_in(source, (), outside)
    for hook in hooks:
        hook.timeout = _timeout(hook)
        hook.background = (
            hook.type == "command"
            and hook.fields.get("async") is True
            and hook.event != "SessionEnd"
        )
    into.hooks += hooks
    try:
        if fatal:
            raise fatal
        _check_top(source, document, is_toml)
        faults = [*_faults(source, events), *_skipped(hooks)]
    except SettingsError as flaw:
        into.findings.append(dropped(TITLE, f"the whole of {source.label}", flaw, hooks))
        return None
    faults += [
        groups.InvalidEntry((event,), outside[event], "it", _outside(source, event))
        for event in outside
    ]
    into.findings += groups.drop_each(TITLE, faults, hooks) + groups.unknown_events(
        TITLE, EVENTS, ("hooks",), hooks
    )
    into.findings += [*groups.ignored_fields(TITLE, hooks, HANDLERS), *_cut_short(hooks)]
    return document


def _parse(source: Source, is_toml: bool) -> tuple[dict[str, Any], SettingsError | None]:
    try:
        if not is_toml:
            return parse_document(source), _repeated_key(source)
        source.locate = toml_lines
        return _parse_toml(source), None
    except SettingsError as flaw:
        return salvage(source), flaw


def _parse_toml(source: Source) -> dict[str, Any]:
    try:
        return toml_document(source.text)
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        where = Where(source.label, int(line[1]) if line else None)
        fix = "Fix the TOML, and save it as UTF-8."
        raise SettingsError(where, f"it is not valid TOML ({error})", fix) from None


def _repeated_key(source: Source) -> SettingsError | None:
    repeated: list[str] = []

    def note(pairs: list[tuple[str, Any]]) -> None:
        repeated.extend(key for key, count in Counter(key for key, _ in pairs).items() if count > 1)

    json.loads(source.text, object_pairs_hook=note)
    for key in repeated:
        if key in {*EVENTS, *_TOP, *_GROUP, *HANDLERS["command"]}:
            return SettingsError(
                source.where(("hooks", key)),
                f'it has "{key}" twice in one object',
                "Join the two into one.",
            )
    return None


def _timeout(hook: Hook) -> int:
    given: Any = hook.fields.get("timeout")
    short = EVENTS[hook.event].timeout if hook.event in EVENTS else None
    seconds: int = max(given, 1) if fits(given, int) else int(short or TIMEOUT)
    return min(seconds, _SHORT_TIMEOUT if short else 10**9)


def _cut_short(hooks: list[Hook]) -> Iterator[Finding]:
    for hook in hooks:
        if (
            not hook.unloaded
            and EVENTS[hook.event].timeout
            and (hook.fields.get("timeout") or 0) > _SHORT_TIMEOUT
        ):
            message = f"{TITLE} gives a {hook.event} hook {_SHORT_TIMEOUT} seconds at most, whatever its timeout."
            where = hook.where_of("timeout")
            yield Finding(
                "settings-ignored", "note", message, f'"timeout": {_SHORT_TIMEOUT}', where
            )


def _check_top(source: Source, document: dict[str, Any], is_toml: bool) -> None:
    for key in () if is_toml else document:
        if key in EVENTS:
            raise _outside(source, key)
        if key not in _TOP:
            problem = f'it has the top-level key "{key}", where only "hooks" and "description" are allowed'
            raise SettingsError(source.where((key,)), problem, f'Remove "{key}".')
    check_fields(source, (), document, _TOP)


def _outside(source: Source, event: str) -> SettingsError:
    fix = (
        f"[[hooks.{event}]]" if source.path.suffix == ".toml" else f'"hooks": {{"{event}": [...]}}'
    )
    return SettingsError(source.where((event,)), f'{event} stands outside the "hooks" key', fix)


def _faults(source: Source, events: dict[str, Any]) -> Iterator[groups.InvalidEntry]:
    """A group that has no handlers is passed over; any other fault is raised."""
    for event in filter(EVENTS.__contains__, events):
        for fault in groups.faults_in(
            source, ("hooks", event), events[event], _GROUP, HANDLERS | _SKIPPED
        ):
            is_group = len(fault.pointer) == 3 and isinstance(fault.value, dict)
            if not is_group or "hooks" in fault.value:
                raise fault.flaw
            yield fault


def _skipped(hooks: list[Hook]) -> Iterator[groups.InvalidEntry]:
    """Handlers that are well formed, and that Codex leaves out all the same."""
    for hook in hooks:
        if hook.event not in EVENTS or hook.pointer[3:4] != ("hooks",):
            continue
        for key in HANDLERS.get(hook.type, {}).keys() & {"timeout", "additionalContextLimit"}:
            if not 0 <= (hook.fields.get(key) or 0) < 2**64:
                raise SettingsError(
                    hook.where_of(key), f'"{key}" is out of range', f'Remove "{key}".'
                )
        if flaw := _why_skipped(hook):
            yield groups.InvalidEntry(hook.pointer, hook.fields, f"this {hook.event} handler", flaw)


def _why_skipped(hook: Hook) -> SettingsError | None:
    matcher = hook.matcher if EVENTS[hook.event].subject else None
    if matcher not in (None, "", "*") and not NAMES_ONLY.fullmatch(matcher):
        from workbench.formats.regex import re2_error

        if error := re2_error(matcher):
            problem = f"its group's matcher {matcher} is not a valid Rust expression ({error})"
            fix = 'List the names, as in "Bash|apply_patch". There is no lookahead, and .* stands for any text.'
            return SettingsError(hook.source.where((*hook.pointer[:3], "matcher")), problem, fix)
    if hook.type not in (EVENTS[hook.event].handlers or HANDLERS):
        return SettingsError(
            hook.where, f"it runs no {hook.type} handlers there", 'Use "type": "command".'
        )
    blank = [
        key
        for key, spec in HANDLERS[hook.type].items()
        if spec.required and not hook.fields[key].strip()
    ]
    return (
        SettingsError(
            hook.where, f'its "{blank[0]}" is blank', "Fill it in, or remove the handler."
        )
        if blank
        else None
    )
