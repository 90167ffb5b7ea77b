"""Reading one document's hooks and rules, and what Claude Code drops of them."""

import json
from typing import Any

from workbench.engine.positions import Pointer
from workbench.engine.settings import Hook, Rule, Settings, Source
from workbench.errors import nearest
from workbench.runtimes.claude_code import schema
from workbench.runtimes.claude_code.events import EVENTS, GUARDS
from workbench.runtimes.reading import (
    Flaw,
    check_fields,
    dropped,
    kind_of,
    nested_handlers,
    parse_document,
    salvage,
    unknown_event,
)

TITLE = "Claude Code"
TIMEOUT = 600.0
_TIMEOUTS = {"prompt": 30.0, "agent": 60.0}


def read_json(source: Source, into: Settings) -> dict[str, Any] | None:
    """Add a JSON file's hooks and rules. Returns its document, or None if the runtime drops it whole."""
    text = source.text.removeprefix("\ufeff")
    try:
        document = parse_document(source, text) if text.strip() else {}
    except Flaw as flaw:
        return read_document(source, salvage(source), into, flaw)
    return read_document(source, document, into)


def read_document(
    source: Source, document: dict[str, Any], into: Settings, fatal: Flaw | None = None
) -> dict[str, Any] | None:
    table = document.get("hooks")
    events = table if isinstance(table, dict) else {}
    outside = {event: groups for event, groups in document.items() if event in EVENTS}
    hooks = _hooks(source, events, ("hooks",)) + _hooks(source, outside, ())
    rules = [] if source.kind else _rules(source, document)
    into.hooks += hooks
    into.rules += rules
    try:
        if fatal:
            raise fatal
        _check_top(source, document, outside)
        flaws = [
            (event, *found) for event in events if event in EVENTS for found in _flaws(source, event, events[event])
        ]
        for event, _, _, flaw in flaws:
            if event in GUARDS:
                raise Flaw(flaw.where, f"under {event}, {flaw.problem}", flaw.fix)
    except Flaw as flaw:
        into.findings.append(dropped(TITLE, f"the whole of {source.label}", flaw, hooks, rules))
        return None
    flaws += [(event, (event,), "it", _outside(source, event)) for event in outside]
    for _, pointer, what, flaw in flaws:
        lost = [hook for hook in hooks if hook.pointer[: len(pointer)] == pointer]
        into.findings.append(dropped(TITLE, what, flaw, lost))
    for event in events.keys() - EVENTS.keys():
        if isinstance(events[event], list | dict) and events[event]:
            lost = [hook for hook in hooks if hook.event == event]
            into.findings.append(unknown_event(TITLE, EVENTS, str(event), source.where(("hooks", event)), lost))
    if table and isinstance(table, list):
        shape = '"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "..."}]}]}'
        flaw = Flaw(source.where(("hooks",)), '"hooks" is a list, not an object of events', shape)
        into.findings.append(dropped(TITLE, "these hooks", flaw, []))
    return document


def _hooks(source: Source, events: dict[str, Any], base: Pointer) -> list[Hook]:
    hooks = []
    for event, groups in events.items():
        found = nested_handlers(groups, (*base, event)) if event in EVENTS or not isinstance(groups, str) else ()
        for pointer, matcher, fields in found:
            kind = str(fields.get("type", "command"))
            background = kind == "command" and (fields.get("async") is True or fields.get("asyncRewake") is True)
            timeout = None if background else _timeout(str(event), kind, fields.get("timeout"), source)
            hooks.append(Hook(str(event), kind, fields, matcher, source, pointer, timeout, background))
    return hooks


def _timeout(event: str, kind: str, given: object, source: Source) -> float:
    own = min(given, 1e9) if isinstance(given, int | float) and given > 0 else None
    default = _TIMEOUTS.get(kind) or (EVENTS[event].timeout if event in EVENTS else None) or TIMEOUT
    if event == "SessionEnd":
        return min(own, 60) if own and source.layer != "plugin" else default
    return own or default


def _rules(source: Source, document: dict[str, Any]) -> list[Rule]:
    table = document.get("permissions")
    lists = {key: table.get(key) for key in ("deny", "ask", "allow")} if isinstance(table, dict) else {}
    return [
        Rule(behavior, text, source, ("permissions", behavior, index))
        for behavior, texts in lists.items()
        for index, text in enumerate(texts if isinstance(texts, list) else [texts])
        if isinstance(text, str)
    ]


def _check_top(source: Source, document: dict[str, Any], outside: dict[str, Any]) -> None:
    if not source.kind:
        check_fields(source, (), document, schema.SETTINGS)
        check_fields(source, ("permissions",), document.get("permissions", {}), schema.PERMISSIONS)
    for event in GUARDS:
        if outside.get(event):
            raise _outside(source, event)


def _outside(source: Source, event: str) -> Flaw:
    return Flaw(source.where((event,)), f'{event} stands outside the "hooks" key', f'"hooks": {{"{event}": [...]}}')


def _flaws(source: Source, event: str, groups: object) -> list[tuple[Pointer, str, Flaw]]:
    """Each invalid part of an event: its path, what to call it, and its flaw."""
    base: Pointer = ("hooks", event)
    if not isinstance(groups, list):
        fix = f'"{event}": [{{"hooks": [{{"type": "command", "command": "..."}}]}}]'
        return [(base, f"the {event} hooks", Flaw(source.where(base), f"it has {kind_of(groups)} for a list", fix))]
    found: list[tuple[Pointer, str, Flaw]] = []
    for index, group in enumerate(groups):
        try:
            _check_group(source, (*base, index), group)
        except Flaw as flaw:
            found.append(((*base, index), f"this {event} group", flaw))
            continue
        for place, handler in enumerate(group["hooks"]):
            pointer = (*base, index, "hooks", place)
            try:
                _check_handler(source, pointer, handler)
            except Flaw as flaw:
                found.append((pointer, f"this {event} handler", flaw))
    return found


def _check_group(source: Source, pointer: Pointer, group: object) -> None:
    if not isinstance(group, dict) or "hooks" not in group:
        fields = group if isinstance(group, dict) else {"command": group}
        handler = {"type": "command"} | {key: value for key, value in fields.items() if key != "matcher"}
        mended = {key: fields[key] for key in ("matcher",) if key in fields} | {"hooks": [handler]}
        raise Flaw(source.where(pointer), 'a group has no inner "hooks" list', json.dumps(mended))
    check_fields(source, pointer, group, schema.GROUP)


def _check_handler(source: Source, pointer: Pointer, handler: object) -> None:
    if not isinstance(handler, dict):
        mended = json.dumps({"type": "command", "command": handler})
        raise Flaw(source.where(pointer), f"a handler is {kind_of(handler)}, not an object", mended)
    kind = handler.get("type")
    if not isinstance(kind, str) or kind not in schema.HANDLERS:
        evident = next((name for name, key in (("http", "url"), ("prompt", "prompt")) if key in handler), "command")
        problem = 'a handler has no "type"' if kind is None else f"there is no handler type {json.dumps(kind)}"
        fix = f'"type": "{nearest(kind, schema.HANDLERS, cutoff=0.8) or evident}"'
        raise Flaw(source.where((*pointer, "type")), problem, fix)
    specs = schema.HANDLERS[kind]
    check_fields(source, pointer, handler, specs)
    if handler.get("timeout", 1) <= 0:
        raise Flaw(source.where((*pointer, "timeout")), '"timeout" must be above 0', '"timeout": 30')
    for key in ("args", "allowedEnvVars", "headers"):
        values = handler.get(key, ()) if key in specs else ()
        if not all(isinstance(value, str) for value in (values.values() if isinstance(values, dict) else values)):
            raise Flaw(source.where((*pointer, key)), f'"{key}" may hold only text', "Put each value in quotes.")
