"""Reading one document's hooks and rules, and what Claude Code drops of them."""

import re
from typing import Any

from workbench.engine.findings import Finding
from workbench.engine.settings import Hook, Rule, Settings, Source
from workbench.formats.json_text import Pointer
from workbench.runtimes.claude_code import schema
from workbench.runtimes.claude_code.events import EVENTS, GUARDS
from workbench.runtimes.common.groups import InvalidEntry, drop_each, faults_in, under
from workbench.runtimes.common.loading import (
    SettingsError,
    check_fields,
    dropped,
    nested_handlers,
    parse_document,
    salvage,
    unknown_event,
)

Misplaced = dict[Pointer, dict[str, Any]]
TITLE = "Claude Code"
TIMEOUT = 600.0
_TIMEOUTS = {"prompt": 30.0, "agent": 60.0}


def read_json(source: Source, into: Settings) -> dict[str, Any] | None:
    """Add a JSON file's hooks and rules. Returns its document, or None if the runtime drops it whole."""
    text = source.text.removeprefix("\ufeff")
    try:
        document = parse_document(source, text) if text.strip() else {}
    except SettingsError as flaw:
        return read_document(source, salvage(source), into, flaw)
    return read_document(source, document, into)


def read_document(
    source: Source, document: dict[str, Any], into: Settings, fatal: SettingsError | None = None
) -> dict[str, Any] | None:
    table = document.get("hooks")
    events = table if isinstance(table, dict) else {}
    outside = _misplaced(document)
    hooks = _hooks(
        source,
        {key: value for key, value in events.items() if ("hooks", key) not in outside},
        ("hooks",),
    )
    hooks += [hook for place, found in outside.items() for hook in _hooks(source, found, place)]
    rules = [] if source.kind else _rules(source, document)
    into.hooks += hooks
    into.rules += rules
    try:
        if fatal:
            raise fatal
        _check_top(source, document, outside)
        faults = _faults(source, events, hooks)
        for pointer, _, _, found in faults:
            if pointer[1] in GUARDS:
                raise SettingsError(found.where, f"under {pointer[1]}, {found.problem}", found.fix)
    except SettingsError as flaw:
        into.findings.append(dropped(TITLE, f"the whole of {source.label}", flaw, hooks, rules))
        return None
    faults += [
        InvalidEntry(
            (*place, event), groups, f"these {event} hooks", _outside(source, place, event)
        )
        for place, misplaced in outside.items()
        for event, groups in misplaced.items()
    ]
    into.findings += drop_each(TITLE, faults, hooks)
    for event, groups in events.items():
        if (
            event not in EVENTS
            and ("hooks", event) not in outside
            and isinstance(groups, list | dict)
            and groups
        ):
            lost = [hook for hook in hooks if hook.event == event]
            into.findings.append(
                unknown_event(TITLE, EVENTS, str(event), source.where(("hooks", event)), lost)
            )
    into.findings += filter(None, map(_idle_rule, rules))
    return document


def _misplaced(document: dict[str, Any]) -> Misplaced:
    """Events that stand at the top, under another key, or one level too deep."""
    table = document.get("hooks")
    places: dict[Pointer, Any] = {(): document} | {
        (key,): value for key, value in document.items() if key != "hooks"
    }
    places |= (
        {("hooks", key): table[key] for key in table if key not in EVENTS}
        if isinstance(table, dict)
        else {}
    )
    found = {
        place: {
            key: groups
            for key, groups in value.items()
            if key in EVENTS and isinstance(groups, list | dict)
        }
        for place, value in places.items()
        if isinstance(value, dict)
    }
    return {place: events for place, events in found.items() if any(events.values())}


def _idle_rule(rule: Rule) -> Finding | None:
    from workbench.runtimes.claude_code.permissions.problems import rule_problem

    if never := rule_problem(rule.behavior, rule.text):
        message = f"The {rule.behavior} rule `{rule.text}` matches no call. {never.why}"
        return Finding(
            "rule-never-matches",
            "note" if rule.behavior == "allow" else "error",
            message,
            never.fix,
            rule.where,
        )
    return None


def _hooks(source: Source, events: dict[str, Any], base: Pointer) -> list[Hook]:
    hooks = []
    for event, groups in events.items():
        found = (
            nested_handlers(groups, (*base, event))
            if event in EVENTS or not isinstance(groups, str)
            else ()
        )
        for pointer, matcher, fields in found:
            kind = str(fields.get("type", "command"))
            background = kind == "command" and (
                fields.get("async") is True or fields.get("asyncRewake") is True
            )
            timeout = (
                None if background else _timeout(str(event), kind, fields.get("timeout"), source)
            )
            hooks.append(
                Hook(
                    str(event),
                    kind,
                    fields,
                    matcher,
                    source,
                    pointer,
                    timeout=timeout,
                    background=background,
                )
            )
    return hooks


def _timeout(event: str, kind: str, given: object, source: Source) -> float:
    own = min(given, 1e9) if isinstance(given, int | float) and given > 0 else None
    default = _TIMEOUTS.get(kind) or (EVENTS[event].timeout if event in EVENTS else None) or TIMEOUT
    if event == "SessionEnd":
        return min(own, 60) if own and source.layer != "plugin" else default
    return own or default


def _rules(source: Source, document: dict[str, Any]) -> list[Rule]:
    table = document.get("permissions")
    lists = (
        {key: table.get(key) for key in ("deny", "ask", "allow")} if isinstance(table, dict) else {}
    )
    return [
        Rule(behavior, text, source, ("permissions", behavior, index))
        for behavior, texts in lists.items()
        for index, text in enumerate(texts if isinstance(texts, list) else [texts])
        if isinstance(text, str)
    ]


def _check_top(source: Source, document: dict[str, Any], outside: Misplaced) -> None:
    if not source.kind:
        check_fields(source, (), document, schema.SETTINGS)
        check_fields(source, ("permissions",), document.get("permissions", {}), schema.PERMISSIONS)
    if source.kind != "manifest" and isinstance(document.get("hooks"), list) and document["hooks"]:
        shape = '"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "..."}]}]}'
        raise SettingsError(
            source.where(("hooks",)), '"hooks" is a list, not an object of events', shape
        )
    for place, found in outside.items():
        if event := next((event for event in GUARDS if found.get(event)), None):
            raise _outside(source, place, event)


def _outside(source: Source, place: Pointer, event: str) -> SettingsError:
    stands = (
        f'under "{".".join(map(str, place))}", not directly under "hooks"'
        if place
        else 'outside the "hooks" key'
    )
    return SettingsError(
        source.where((*place, event)), f"{event} stands {stands}", f'"hooks": {{"{event}": [...]}}'
    )


def _faults(source: Source, events: dict[str, Any], hooks: list[Hook]) -> list[InvalidEntry]:
    """Each invalid part of the known events: in its shape, or else in a handler's values."""
    faults = [
        fault
        for event, groups in events.items()
        if event in EVENTS and groups is not None
        for fault in faults_in(source, ("hooks", event), groups, schema.GROUP, schema.HANDLERS)
    ]
    unsound = {hook for fault in faults for hook in under(hooks, fault.pointer)}
    sound = (
        hook for hook in hooks if hook.pointer[:2] == ("hooks", hook.event) and hook not in unsound
    )
    flaws = ((hook, _value_flaw(hook)) for hook in sound if hook.event in EVENTS)
    return faults + [
        InvalidEntry(hook.pointer, hook.fields, f"this {hook.event} handler", flaw)
        for hook, flaw in flaws
        if flaw
    ]


def _value_flaw(hook: Hook) -> SettingsError | None:
    def flaw(key: str, problem: str, fix: str) -> SettingsError:
        return SettingsError(hook.where_of(key), f'"{key}" {problem}', fix)

    if hook.type == "http" and not re.match(r"\s*[A-Za-z][A-Za-z0-9+.-]*:", hook.fields["url"]):
        return flaw(
            "url",
            "is not a whole URL (variables are not filled in)",
            '"url": "http://localhost:8080/hook"',
        )
    if hook.fields.get("timeout", 1) <= 0:
        return flaw("timeout", "must be above 0", '"timeout": 30')
    for key in ("args", "allowedEnvVars", "headers"):
        values = hook.fields.get(key, ()) if key in schema.HANDLERS[hook.type] else ()
        if not all(
            isinstance(value, str)
            for value in (values.values() if isinstance(values, dict) else values)
        ):
            return flaw(key, "may hold only text", "Put each value in quotes.")
    return None
