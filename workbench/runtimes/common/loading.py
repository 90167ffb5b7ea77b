"""What runtimes' loaders share: parsing a document, checking fields, and reporting what is lost.

A loader raises `SettingsError` for whatever its runtime rejects. It catches the error at the level
at which the runtime gives up (a handler, a group, the file), and `drop` makes a finding of it.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from workbench import runtimes
from workbench.engine.edits import Respelling, ValueChange
from workbench.engine.findings import (
    Finding,
    Severity,
    Where,
    not_read,
    settings_ignored,
    unknown_event,
)
from workbench.engine.settings import Hook, Rule, Source
from workbench.errors import nearest
from workbench.formats.json_text import (
    Pointer,
    check_nesting,
    json_object,
    strict_json,
    without_comments,
)
from workbench.formats.schema import (
    FieldSpec,
    Problem,
    Schema,
    first_problem,
    fits,
    kind_of,
    type_error,
)
from workbench.limits import shortened

_MOST_LOSSES_LISTED = 12
_LONGEST_ACTION = 60
_LONGEST_TIMEOUT = 1e9  # seconds; a far larger one overflows the system's timers
COMMENT_PREFIXES = ("_", "$", "//")  # JSON has no comments, so people use keys like these


class SettingsError(Exception):
    """Something in a settings document that its runtime rejects, and how to fix it."""

    def __init__(
        self,
        where: Where,
        problem: str,
        fix: str,
        needs_trust: bool = False,
        change: ValueChange | None = None,
    ) -> None:
        super().__init__(problem)
        self.where = where
        self.problem = problem
        self.fix = fix
        self.needs_trust = needs_trust
        self.change = change


# Reading a document


def parse_document(source: Source, text: str | None = None) -> dict[str, Any]:
    """A source's text (or `text` in its place) as a JSON object. Raises `SettingsError`."""
    if text is None:
        text = source.text
    check_nesting(text, source.label)
    try:
        document = strict_json(text)
    except ValueError as error:
        if json_object(without_comments(text)) is None:
            problem = f"it is not valid JSON ({error})"
            fix = "Fix the JSON, and save it as UTF-8."
        else:
            problem = "it has a comment or a trailing comma, which JSON does not allow"
            fix = "Remove the comments, and any comma before } or ]."
        where = Where(source.label, getattr(error, "lineno", None))
        raise SettingsError(where, problem, fix) from None
    if not isinstance(document, dict):
        problem = f"it holds {kind_of(document)}, not an object"
        raise SettingsError(source.where(), problem, "Put the settings in { }.")
    return document


def parse_toml(source: Source, fix: str) -> dict[str, Any]:
    """A source's text as a TOML document. Raises `SettingsError`, with this `fix`."""
    from workbench.formats.toml_text import toml_document, toml_lines  # slow to import

    source.locate = toml_lines
    try:
        return toml_document(source.text)
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        where = Where(source.label, int(line[1]) if line else None)
        raise SettingsError(where, f"it is not valid TOML ({error})", fix) from None


def parse_leniently(source: Source) -> dict[str, Any]:
    """Parse a rejected document leniently, so that its lost hooks can be listed."""
    return json_object(without_comments(source.text.removeprefix("\ufeff"))) or {}


def nested_handlers(
    groups: object, pointer: Pointer
) -> Iterator[tuple[Pointer, Any, dict[str, Any]]]:
    """The path, matcher and fields of each handler under an event, valid or not."""
    for group_pointer, group in _items(groups, pointer):
        if isinstance(group, str):
            yield group_pointer, None, {"command": group}
        elif isinstance(group, dict) and "hooks" not in group:
            yield group_pointer, group.get("matcher"), group
        elif isinstance(group, dict):
            for handler_pointer, handler in _items(group["hooks"], (*group_pointer, "hooks")):
                fields = handler if isinstance(handler, dict) else {"command": handler}
                yield handler_pointer, group.get("matcher"), fields


def _items(value: object, pointer: Pointer) -> list[tuple[Pointer, Any]]:
    """A list's items with their paths. Any other value counts as a list of one."""
    if isinstance(value, list):
        return [((*pointer, index), item) for index, item in enumerate(value)]
    return [(pointer, value)]


def timeout_seconds(given: Any, default: float) -> float:
    """A timeout as written, if it is a positive number."""
    if fits(given, float) and given > 0:
        return float(min(given, _LONGEST_TIMEOUT))
    return default


# Checking fields


def check_fields(
    source: Source, pointer: Pointer, value: Mapping[str, Any], schema: Schema
) -> None:
    """Raise `SettingsError` for the first field that is missing or invalid. Unknown ones pass."""
    if problem := first_problem(value, schema):
        where = source.where((*pointer, *problem.pointer))
        text = problem.text
        if problem.kind == "missing" and len(problem.pointer) > 1:
            text += f' under "{problem.pointer[0]}"'
        raise SettingsError(where, text, fix_for(problem), change=_change_for(problem, pointer))


def _change_for(problem: Problem, holder: Pointer) -> ValueChange | None:
    if problem.spec is None or problem.kind != "invalid":
        return None
    meant = _meant(problem.key, problem.value, problem.spec)
    return None if meant is None else ValueChange((*holder, *problem.pointer), json.dumps(meant))


def fix_for(problem: Problem) -> str:
    if problem.spec is None:
        return f'Remove "{problem.key}".'
    if problem.kind == "missing":
        return f'Add "{problem.key}": {problem.spec.meaning}'
    return _corrected(problem.key, problem.value, problem.spec)


def _corrected(name: str, value: object, spec: FieldSpec) -> str:
    """The line that was probably meant, where that can be told."""
    if fits(value, spec.kind) and spec.positive:
        return f'"{name}": 30'
    if fits(value, spec.kind) and spec.items is str:
        return "Put each value in quotes."
    if (meant := _meant(name, value, spec)) is not None:
        return f'"{name}": {json.dumps(meant)}'
    return f'Correct or remove "{name}". {spec.meaning}'.rstrip()


def _meant(name: str, value: object, spec: FieldSpec) -> object:
    """The valid value that an invalid one probably stands for, or None."""
    guesses: list[object] = [[value]]
    if isinstance(value, str):
        unquoted = (json_object(f'{{"value": {value}}}') or {}).get("value")
        guesses = [nearest(value, map(str, spec.choices)), unquoted, [value]]
    elif isinstance(value, list) and all(isinstance(item, str) for item in value):
        separator = "|" if name == "matcher" else " "
        guesses = [separator.join(value)]
    if len(spec.choices) == 1 and value:
        guesses = [*spec.choices]
    valid = (guess for guess in guesses if guess is not None and not type_error(name, guess, spec))
    return next(valid, None)


# Reporting what is lost


def drop(
    title: str,
    what: str,
    error: SettingsError,
    items: Iterable[Hook | Rule],
    severity: Severity = "error",
) -> Finding:
    """Mark hooks and rules as lost with `what` ("the whole file", "this handler"), and say so."""
    reason = f"{title} ignores {what}, because {error.problem}"
    lost = [item for item in items if not item.unloaded]
    for item in lost:
        item.unloaded = f"{reason} ({error.where})."
        if isinstance(item, Hook):
            item.needs_trust = error.needs_trust

    message = f"{reason}."
    if lost:
        listed = "; ".join(_describe(item) for item in lost[:_MOST_LOSSES_LISTED])
        if len(lost) > _MOST_LOSSES_LISTED:
            listed += f", and {len(lost) - _MOST_LOSSES_LISTED} more"
        message += f" Lost: {listed}."
    return settings_ignored(message, error.fix, error.where, severity)._replace(
        proposal=error.change
    )


def drop_file(
    title: str,
    source: Source,
    error: SettingsError,
    items: Iterable[Hook | Rule],
    severity: Severity = "error",
) -> Finding:
    """Unload all the hooks and rules of a file that the runtime rejects."""
    return drop(title, f"the whole of {source.label}", error, items, severity)


def _describe(item: Hook | Rule) -> str:
    if isinstance(item, Rule):
        return f"{item.behavior} {item.text}"
    action = shortened(" ".join(item.action.split()), _LONGEST_ACTION)
    return f"the {item.event} hook `{action}`"


def drop_event(
    title: str, events: Mapping[str, object], name: str, where: Where, hooks: Sequence[Hook]
) -> Finding:
    """Unload the hooks of an event that the runtime lacks, and name the one that was meant."""
    for hook in hooks:
        hook.unloaded = f"{title} has no event {name}."

    message = f'{title} has no event "{name}", so the hooks under it never run.'
    owners = [other for other in runtimes.every() if name in other.events]
    if owners:
        message += f" It belongs to {' and '.join(other.title for other in owners)}."

    moments = {other.events[name].moment for other in owners} - {None}
    same_moment = [key for key, spec in events.items() if getattr(spec, "moment", None) in moments]
    # A near-exact spelling beats the counterpart of another runtime's event, which beats a guess.
    meant = nearest(name, events, cutoff=0.95)
    if not meant:
        meant = same_moment[0] if same_moment else nearest(name, events)
    fix = f'"{meant}": [...]' if meant else f"Use one of: {', '.join(events)}."

    severity: Severity = "note" if name.startswith(COMMENT_PREFIXES) else "error"
    finding = unknown_event(message, fix, where, severity)
    if meant and severity == "error":
        return finding._replace(proposal=Respelling(name, meant))
    return finding


def hooks_not_read(what: str, fix: str, where: Where, severity: Severity = "warning") -> Finding:
    """Name a source of hooks that the runtime may run, and that the workbench leaves out."""
    message = f"{what} Its hooks, if it has any, are missing from every result."
    return not_read(message, fix, where, severity)


def not_installed(plugin_id: str, where: Where, fix: str, home_is_read: bool) -> Finding:
    """Name a plugin that the settings enable, and that is not on disk."""
    if home_is_read:
        what = f"The plugin {plugin_id} is enabled, but it is not installed for this project."
        return hooks_not_read(what, fix, where)
    what = f"The plugin {plugin_id} is enabled, and installed plugins were not read."
    fix = "Add --as-me (as_me=True), or name a home folder in which it is installed."
    return hooks_not_read(what, fix, where, "note")
