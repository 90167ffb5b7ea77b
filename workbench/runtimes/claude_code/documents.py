"""The hooks and rules of one file, JSON or Markdown, and what Claude Code drops of them.

Everything that looks like a hook is listed, wherever it stands. What Claude Code would not load is
then marked, with a finding that says why.
"""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from workbench.engine.findings import Severity
from workbench.engine.settings import BEHAVIORS, Hook, Rule, Settings, Source
from workbench.errors import WorkbenchError
from workbench.formats.json_text import Pointer, json_object
from workbench.formats.json_values import as_list, object_at, value_at
from workbench.formats.schema import FieldSpec, first_problem
from workbench.runtimes.claude_code import tables, validity
from workbench.runtimes.claude_code.permissions.problems import rule_problem
from workbench.runtimes.claude_code.tables import EVENTS, TITLE
from workbench.runtimes.common.groups import (
    InvalidEntry,
    drop_each,
    hooks_under,
    invalid_entries,
    invalid_handler,
)
from workbench.runtimes.common.loading import (
    SettingsError,
    drop,
    drop_event,
    drop_file,
    nested_handlers,
    parse_document,
    parse_leniently,
)

Misplaced = dict[Pointer, dict[str, Any]]
"""For each object in which no events belong, the events that it holds."""

_BOM = "\ufeff"
_LONGEST_TIMEOUT = 1e9
_LONGEST_SESSION_END_TIMEOUT = 60
_URL_SCHEME = r"\s*[A-Za-z][A-Za-z0-9+.-]*:"
_HOOKS_SHAPE = (
    '"hooks": {"PreToolUse": [{"matcher": "Bash", '
    '"hooks": [{"type": "command", "command": "..."}]}]}'
)

_VALUE_LIMITS = {
    # Case: settings/guard-timeout-of-zero-voids-the-file
    "timeout": FieldSpec(float, '"timeout": 30', positive=True),
    "args": FieldSpec(list, "Put each value in quotes.", items=str),
    "allowedEnvVars": FieldSpec(list, "Put each value in quotes.", items=str),
    "headers": FieldSpec(dict, "Put each value in quotes.", items=str),
}
"""What a handler's fields must keep to beyond their types. Each `meaning` is the fix."""

_FRONTMATTER = r"(?ms)\A\ufeff?---[ \t]*\r?\n(.*?)^---[ \t]*\r?$\n?(.*)"
_NAME_LINE = r"""(?m)^name:[ \t]*["']?(.*?)["']?[ \t]*\r?$"""
_HOOKS_LINE = r"(?m)^hooks:"
_UNQUOTED_PROSE_LINE = r"""(?m)^((?:description|argument-hint): +)([^"'|>\s][^\r\n]*)(?=\r?\n\S)"""


@dataclass(eq=False)
class Definition:
    """A skill, an agent or a custom command. `kind` is `skill`, `agent` or `command`."""

    kind: str
    name: str
    body: str
    source: Source
    frontmatter: str

    @property
    def layer(self) -> str:
        return self.source.layer

    def field(self, key: str) -> Any:
        """A value of its frontmatter, which is parsed only if it has that key."""
        return self._fields.get(key) if re.search(rf"(?m)^{key}:", self.frontmatter) else None

    @cached_property
    def _fields(self) -> dict[str, Any]:
        return _parse_frontmatter(self.source, self.frontmatter, Settings())


# JSON files


def read_unchecked(source: Source) -> dict[str, Any]:
    """A JSON file's object, with no findings. Empty if it does not parse."""
    return json_object(source.text.removeprefix(_BOM)) or {}


def read_json(source: Source, settings: Settings) -> dict[str, Any] | None:
    """Add a JSON file's hooks and rules. Returns its document, or None if it is dropped whole."""
    text = source.text.removeprefix(_BOM)  # Case: settings/file-with-a-bom-is-read
    if not text.strip():
        return {}
    try:
        document = parse_document(source, text)
    except SettingsError as error:  # Case: settings/comment-voids-the-file
        return _read_document(source, parse_leniently(source), settings, syntax_error=error)
    return _read_document(source, document, settings)


def read_stray(
    source: Source, settings: Settings, problem: str, fix: str, severity: Severity = "error"
) -> None:
    """List what a file holds that Claude Code does not read, so that a finding can name it."""
    stray = Settings()
    read_json(source, stray)
    rules = [rule for rule in stray.rules if rule.behavior != "allow"]  # those only cost a prompt
    lost: list[Hook | Rule] = [*stray.hooks, *rules]
    if not lost:
        return
    for item in lost:
        item.unloaded = ""  # whatever else is wrong with it, the file's place is the cause
    error = SettingsError(source.where(), problem, fix)
    settings.findings.append(drop(TITLE, source.label, error, lost, severity))
    settings.hooks += stray.hooks
    settings.rules += rules


def javascript_string(value: object) -> str:
    """What JavaScript's `String()` makes of a value."""
    # Case: settings/env-value-that-is-no-text
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return ",".join(map(javascript_string, value))
    if isinstance(value, dict):
        return "[object Object]"
    return json.dumps(value)


def _read_document(
    source: Source,
    document: dict[str, Any],
    settings: Settings,
    syntax_error: SettingsError | None = None,
) -> dict[str, Any] | None:
    is_managed = source.layer == "managed" and not source.kind and not syntax_error
    if is_managed:
        document, findings = validity.salvage(source, document)
        settings.findings += findings
    misplaced = _misplaced_events(document)
    events = {
        key: groups
        for key, groups in object_at(document, "hooks").items()
        if ("hooks", key) not in misplaced
    }
    hooks = _hooks(source, events, ("hooks",))
    for place, found in misplaced.items():
        hooks += _hooks(source, found, place)
    rules = _rules(source, document)
    settings.hooks += hooks
    settings.rules += rules

    try:
        if syntax_error:
            raise syntax_error
        _check_top_level(source, document)
        out_of_place = _misplaced_entries(source, misplaced, strict=not is_managed)
        invalid = _invalid_entries(source, events, hooks)
    except SettingsError as error:
        # Case: managed/bad-guard-costs-all-its-hooks
        if not is_managed or document.keys() <= {"hooks"}:
            settings.findings.append(drop_file(TITLE, source, error, [*hooks, *rules]))
            return None
        settings.findings.append(drop(TITLE, f"all hooks of {source.label}", error, hooks))
        invalid, out_of_place = [], []

    settings.findings += drop_each(TITLE, invalid + out_of_place, hooks)
    for name, groups in events.items():
        # Case: settings/unknown-event-is-skipped
        if name not in EVENTS and isinstance(groups, list | dict) and groups:
            lost = [hook for hook in hooks if hook.event == name]
            where = source.where(("hooks", name))
            settings.findings.append(drop_event(TITLE, EVENTS, str(name), where, lost))
    for rule in rules:
        rule.never_matches = rule_problem(rule.behavior, rule.text)
    return document


# Listing hooks and rules


def _hooks(source: Source, events: dict[str, Any], base: Pointer) -> list[Hook]:
    hooks = []
    for event, groups in events.items():
        if event not in EVENTS and isinstance(groups, str):  # a comment, such as "_note": "..."
            continue
        for pointer, matcher, fields in nested_handlers(groups, (*base, event)):
            kind = str(fields.get("type", "command"))
            hook = Hook(str(event), kind, fields, matcher, source, pointer)
            is_async = fields.get("async") is True or fields.get("asyncRewake") is True
            hook.background = kind == "command" and is_async
            if not hook.background:  # Case: handlers/async-hook-outlives-its-timeout
                hook.timeout = _timeout(hook)
            hooks.append(hook)
    return hooks


def _timeout(hook: Hook) -> float:
    default = tables.TIMEOUT
    if hook.type in tables.HANDLER_TIMEOUTS:
        default = tables.HANDLER_TIMEOUTS[hook.type]
    elif hook.event in EVENTS:
        default = EVENTS[hook.event].timeout or default

    given = hook.fields.get("timeout")
    if not isinstance(given, int | float) or not given > 0:
        return default
    if hook.event != "SessionEnd":
        return min(given, _LONGEST_TIMEOUT)
    # A hook can hold up the exit only so long, and a plugin's cannot ask for more time at all.
    if hook.layer == "plugin":
        return default
    return min(given, _LONGEST_SESSION_END_TIMEOUT)


def _rules(source: Source, document: dict[str, Any]) -> list[Rule]:
    if source.kind:  # only settings files hold rules
        return []
    rules = []
    for behavior in BEHAVIORS:
        texts = as_list(value_at(document, "permissions", behavior))
        for index, text in enumerate(texts):
            if isinstance(text, str):
                rules.append(Rule(behavior, text, source, ("permissions", behavior, index)))
    return rules


def without_misplaced_events(document: dict[str, Any]) -> dict[str, Any]:
    """A document less the keys that are, or hold, events out of place. Those have a finding."""
    reported = {
        (*place, event)[0]
        for place, found in _misplaced_events(document).items()
        for event in found
    }
    return {key: value for key, value in document.items() if key not in reported}


def _misplaced_events(document: dict[str, Any]) -> Misplaced:
    """Events that stand at the top, under another key, or one level too deep."""
    places: dict[Pointer, Any] = {(): document}
    for key, value in document.items():
        if key != "hooks":
            places[(key,)] = value
    for key, value in object_at(document, "hooks").items():
        if key not in EVENTS:
            places["hooks", key] = value

    misplaced = {}
    for place, value in places.items():
        if not isinstance(value, dict):
            continue
        events = {
            key: groups
            for key, groups in value.items()
            if key in EVENTS and isinstance(groups, list | dict)
        }
        if any(events.values()):
            misplaced[place] = events
    return misplaced


# Checking them. A `SettingsError` that is raised drops the whole file.


def _check_top_level(source: Source, document: dict[str, Any]) -> None:
    if not source.kind:
        validity.check(source, document)
    # Only in a manifest may "hooks" be a list, of files.
    # Case: settings/hooks-as-a-list-of-groups
    hooks = document.get("hooks")
    if isinstance(hooks, list) and hooks and source.kind != "manifest":
        problem = '"hooks" is a list, not an object of events'
        raise SettingsError(source.where(("hooks",)), problem, _HOOKS_SHAPE)


def _misplaced_entries(source: Source, misplaced: Misplaced, strict: bool) -> list[InvalidEntry]:
    entries = []
    for place, events in misplaced.items():
        stands = 'outside the "hooks" key'
        if place:
            path = ".".join(map(str, place))
            stands = f'under "{path}", not directly under "hooks"'
        for event, groups in events.items():
            pointer = (*place, event)
            fix = f'"hooks": {{"{event}": [...]}}'
            error = SettingsError(source.where(pointer), f"{event} stands {stands}", fix)
            # Case: settings/pre-tool-use-outside-the-hooks-key-voids-the-file
            if strict and EVENTS[event].is_guard and groups:
                raise error
            # Case: settings/events-without-the-hooks-key-are-ignored
            entries.append(InvalidEntry(pointer, groups, f"these {event} hooks", error))
    return entries


def _invalid_entries(
    source: Source, events: dict[str, Any], hooks: list[Hook]
) -> list[InvalidEntry]:
    """Each invalid part of the known events: in its shape, or else in a handler's values."""
    entries: list[InvalidEntry] = []
    for event, groups in events.items():
        if event in EVENTS and groups is not None:  # Case: settings/guard-event-as-null
            entries += invalid_entries(
                source, ("hooks", event), groups, tables.GROUP, tables.HANDLERS
            )

    malformed = {hook for entry in entries for hook in hooks_under(hooks, entry.pointer)}
    for hook in hooks:
        in_place = hook.event in EVENTS and hook.pointer[:2] == ("hooks", hook.event)
        if not in_place or hook in malformed:
            continue
        if error := _value_error(hook):
            entries.append(invalid_handler(hook, error))

    # Case: settings/guard-without-type-voids-the-file
    # Case: settings/stop-handler-without-type-drops-only-itself
    for pointer, _, _, cause in entries:
        event = str(pointer[1])
        if EVENTS[event].is_guard:
            problem = f"under {event}, {cause.problem}"
            raise SettingsError(cause.where, problem, cause.fix, change=cause.change)
    return entries


def _value_error(hook: Hook) -> SettingsError | None:
    # Case: settings/guard-with-a-variable-in-its-url
    if hook.type == "http" and not re.match(_URL_SCHEME, hook.fields["url"]):
        return SettingsError(
            hook.where_of("url"),
            '"url" is not a whole URL (variables are not filled in)',
            '"url": "http://localhost:8080/hook"',
        )
    schema = {key: spec for key, spec in _VALUE_LIMITS.items() if key in tables.HANDLERS[hook.type]}
    if problem := first_problem(hook.fields, schema):
        return SettingsError(hook.where_of(problem.key), problem.text, schema[problem.key].meaning)
    return None


# Skills, agents and custom commands


def read_definition(source: Source, settings: Settings, *, plugin: str) -> Definition:
    """Add the hooks of a Markdown file's frontmatter, each marked with its skill or agent."""
    frontmatter, body = "", source.text
    if found := re.match(_FRONTMATTER, source.text):
        frontmatter, body = found.groups()
    name = _definition_name(source, frontmatter)
    if plugin:  # Case: subagents/plugin-agent-is-named-with-its-plugin
        name = f"{plugin}:{name}"

    first_new = len(settings.hooks)
    if re.search(_HOOKS_LINE, frontmatter):
        hooks = _parse_frontmatter(source, frontmatter, settings).get("hooks")
        _read_document(source, {"hooks": hooks}, settings)
    for hook in settings.hooks[first_new:]:
        if source.kind == "agent":
            hook.agent = name
        else:
            hook.skill = name
    return Definition(source.kind, name, body, source, frontmatter)


def _definition_name(source: Source, frontmatter: str) -> str:
    if source.kind == "skill":
        return source.path.parent.name
    declared = re.search(_NAME_LINE, frontmatter)
    # Case: subagents/matcher-tests-the-agents-declared-name
    if declared and source.kind == "agent":
        return declared[1]
    return source.path.stem


def _parse_frontmatter(source: Source, frontmatter: str, settings: Settings) -> dict[str, Any]:
    from workbench.formats.yaml_text import read_yaml  # ruamel is slow to import

    # Claude Code accepts a colon or a bracket in an unquoted description, and YAML does not.
    text = re.sub(_UNQUOTED_PROSE_LINE, _quote_value, frontmatter)
    try:
        # The first line was `---`.
        value, lines = read_yaml("\n" + text, source.label, has_steps=False)
    except WorkbenchError as cause:
        fix = "Fix the YAML; quote values that hold ': '."
        error = SettingsError(source.where(), f"it does not parse ({cause})", fix)
        settings.findings.append(drop(TITLE, "the hooks of this frontmatter", error, []))
        return {}
    source.locate = lambda _: lines
    return value if isinstance(value, dict) else {}


def _quote_value(line: re.Match[str]) -> str:
    key, value = line.groups()
    escaped = value.replace("'", "''")
    return f"{key}'{escaped}'"
