"""What runtimes' loaders and decoders share: strict JSON, field checks, and findings for what is lost."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from workbench import runtimes
from workbench.engine.findings import Finding, Where
from workbench.engine.settings import Hook, Rule, Source
from workbench.errors import nearest
from workbench.formats.json_text import (
    Pointer,
    check_nesting,
    json_object,
    strict_json,
    without_comments,
)
from workbench.formats.schema import FieldSpec, Schema, first_problem, fits, kind_of, type_error


class SettingsError(Exception):
    """Something in a settings document that its runtime rejects, and how to mend it."""

    def __init__(self, where: Where, problem: str, fix: str) -> None:
        super().__init__(problem)
        self.where, self.problem, self.fix = where, problem, fix


def parse_document(source: Source, text: str | None = None) -> dict[str, Any]:
    """A source's text (or `text` in its place) as a JSON object. Raises `Flaw`."""
    text = source.text if text is None else text
    check_nesting(text, source.label)
    try:
        document = strict_json(text)
    except ValueError as error:
        where = Where(source.label, getattr(error, "lineno", None))
        if json_object(without_comments(text)) is not None:
            problem = "it has a comment or a trailing comma, which JSON does not allow"
            raise SettingsError(
                where, problem, "Remove the comments, and any comma before } or ]."
            ) from None
        raise SettingsError(
            where, f"it is not valid JSON ({error})", "Mend the JSON, and save it as UTF-8."
        ) from None
    if not isinstance(document, dict):
        raise SettingsError(
            source.where(),
            f"it holds {kind_of(document)}, not an object",
            "Put the settings in { }.",
        )
    return document


def salvage(source: Source) -> dict[str, Any]:
    """What a broken document evidently meant, so that its lost hooks can be listed."""
    return json_object(without_comments(source.text.removeprefix("\ufeff"))) or {}


def nested_handlers(
    groups: object, pointer: Pointer
) -> Iterator[tuple[Pointer, Any, dict[str, Any]]]:
    """Everything under an event that looks like a handler, in any shape: its path, matcher and fields."""
    for place, group in _items(groups, pointer):
        if isinstance(group, str):
            yield place, None, {"command": group}
        elif isinstance(group, dict) and "hooks" not in group:
            yield place, group.get("matcher"), group
        elif isinstance(group, dict):
            for inner, handler in _items(group["hooks"], (*place, "hooks")):
                yield (
                    inner,
                    group.get("matcher"),
                    handler if isinstance(handler, dict) else {"command": handler},
                )


def _items(value: object, pointer: Pointer) -> list[tuple[Pointer, Any]]:
    if isinstance(value, list):
        return [((*pointer, index), item) for index, item in enumerate(value)]
    return [(pointer, value)]


def dropped(
    title: str, what: str, flaw: SettingsError, hooks: Sequence[Hook], rules: Sequence[Rule] = ()
) -> Finding:
    """Mark hooks and rules as lost with `what` ("the whole file", "this handler"), and say so."""
    reason = f"{title} ignores {what}, because {flaw.problem}"
    items: list[Hook | Rule] = [*hooks, *rules]
    lost = [item for item in items if not item.unloaded]
    for item in lost:
        item.unloaded = f"{reason} ({flaw.where})."
    names = [
        f"the {item.event} hook `{_short(item.action)}`"
        if isinstance(item, Hook)
        else f"{item.behavior} {item.text}"
        for item in lost
    ]
    more = f", and {len(names) - 12} more" if len(names) > 12 else ""
    losses = f" Lost: {'; '.join(names[:12])}{more}." if names else ""
    return Finding("settings-ignored", "error", f"{reason}.{losses}", flaw.fix, flaw.where)


def unknown_event(
    title: str, events: Mapping[str, object], name: str, where: Where, hooks: Sequence[Hook]
) -> Finding:
    """Mark the hooks of an event that the runtime does not have, and name the one that was meant."""

    for hook in hooks:
        hook.unloaded = f"{title} has no event {name}."
    owners = [other for other in runtimes.every() if name in other.events]
    moments = {other.events[name].moment for other in owners} - {None}
    twins = [key for key, spec in events.items() if getattr(spec, "moment", None) in moments]
    meant = nearest(name, events, cutoff=0.95) or next(iter(twins), None) or nearest(name, events)
    belongs = f" It belongs to {' and '.join(other.title for other in owners)}." if owners else ""
    message = f'{title} has no event "{name}", so the hooks under it never run.{belongs}'
    fix = f'"{meant}": [...]' if meant else f"Use one of: {', '.join(events)}."
    is_comment = name.startswith(("_", "$", "//"))
    return Finding("unknown-event", "note" if is_comment else "error", message, fix, where)


def seconds(given: Any, default: float) -> float:
    """A timeout as written, if it is a positive number."""
    return float(min(given, 1e9)) if fits(given, float) and given > 0 else default


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 60 else line[:59] + "…"


def check_fields(
    source: Source, pointer: Pointer, value: Mapping[str, Any], schema: Schema
) -> None:
    """Raise `SettingsError` for the first field that is missing or invalid. Unknown ones pass."""
    problem = first_problem(value, schema)
    if problem is None or problem.spec is None:
        return
    if problem.kind == "missing":
        fix = f'Add "{problem.key}": {problem.spec.meaning}'
    else:
        fix = _corrected(problem.key, problem.value, problem.spec)
    raise SettingsError(source.where((*pointer, *problem.pointer)), problem.text, fix)


def _corrected(name: str, value: object, spec: FieldSpec) -> str:
    """The line as it was evidently meant, where that can be told."""
    guesses: list[object] = [[value]]
    if isinstance(value, str):
        unquoted = (json_object(f'{{"value": {value}}}') or {}).get("value")
        guesses = [nearest(value, map(str, spec.choices)), unquoted, [value]]
    elif isinstance(value, list) and all(isinstance(item, str) for item in value):
        separator = "|" if name == "matcher" else " "
        guesses = [separator.join(value)]
    for guess in guesses:
        if guess is not None and not type_error(name, guess, spec):
            return f'"{name}": {json.dumps(guess)}'
    return f'Correct or remove "{name}". {spec.meaning}'
