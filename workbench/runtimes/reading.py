"""What runtimes' loaders and decoders share: strict JSON, field checks, and findings for what is lost."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from workbench import limits
from workbench.engine.findings import Finding, Where
from workbench.engine.jobs import Result
from workbench.engine.positions import Pointer, without_comments
from workbench.engine.settings import Hook, Rule, Source
from workbench.engine.tables import FieldSpec
from workbench.errors import nearest

_KINDS: dict[type, str] = {
    str: "text",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    list: "a list",
    dict: "an object",
    type(None): "null",
}


def strict_json(text: str) -> Any:
    """Parse as `JSON.parse` does; any failure is a ValueError."""

    def refuse(word: str) -> None:
        raise ValueError(f"{word} is not JSON")

    try:
        return json.loads(text, parse_constant=refuse)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def json_object(text: str) -> dict[str, Any] | None:
    """The one JSON object that a text is, if it is one."""
    try:
        value = strict_json(text)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


class Flaw(Exception):
    """Something in a settings document that its runtime rejects, and how to mend it."""

    def __init__(self, where: Where, problem: str, fix: str) -> None:
        super().__init__(problem)
        self.where, self.problem, self.fix = where, problem, fix


def parse_document(source: Source, text: str | None = None) -> dict[str, Any]:
    """A source's text (or `text` in its place) as a JSON object. Raises `Flaw`."""
    text = source.text if text is None else text
    limits.check_nesting(text, source.label)
    try:
        document = strict_json(text)
    except ValueError as error:
        where = Where(source.label, getattr(error, "lineno", None))
        if json_object(without_comments(text)) is not None:
            problem = "it has a comment or a trailing comma, which JSON does not allow"
            raise Flaw(where, problem, "Remove the comments, and any comma before } or ].") from None
        raise Flaw(where, f"it is not valid JSON ({error})", "Mend the JSON, and save it as UTF-8.") from None
    if not isinstance(document, dict):
        raise Flaw(source.where(), f"it holds {kind_of(document)}, not an object", "Put the settings in { }.")
    return document


def salvage(source: Source) -> dict[str, Any]:
    """What a broken document evidently meant, so that its lost hooks can be listed."""
    return json_object(without_comments(source.text.removeprefix("\ufeff"))) or {}


def kind_of(value: object) -> str:
    return _KINDS.get(type(value), type(value).__name__)


def fits(value: object, kind: type | tuple[type, ...]) -> bool:
    """Whether a value has a JSON type; `float` takes any number, and true is not one."""
    kinds = kind if isinstance(kind, tuple) else (kind,)
    return type(value) in kinds or (type(value) is int and float in kinds)


def misfit(name: str, value: object, spec: FieldSpec) -> str:
    """What is wrong with a field's value, as a clause; empty if nothing is."""
    if not fits(value, spec.kind):
        kinds = spec.kind if isinstance(spec.kind, tuple) else (spec.kind,)
        return f'"{name}" must be {" or ".join(_KINDS[kind] for kind in kinds)}, not {kind_of(value)}'
    if spec.choices and value not in spec.choices:
        return f'"{name}" must be one of {", ".join(map(json.dumps, spec.choices))}, not {json.dumps(value)}'
    return ""


def check_fields(source: Source, pointer: Pointer, value: Mapping[str, Any], specs: Mapping[str, FieldSpec]) -> None:
    """Raise `Flaw` for the first field that is missing or has the wrong type. Unknown ones pass."""
    for name, spec in specs.items():
        if name not in value:
            if spec.required:
                raise Flaw(source.where(pointer), f'"{name}" is missing', f'Add "{name}": {spec.meaning}')
        elif problem := misfit(name, value[name], spec):
            raise Flaw(source.where((*pointer, name)), problem, _mended(name, value[name], spec))


def _mended(name: str, value: object, spec: FieldSpec) -> str:
    """The line as it was evidently meant, where that can be told."""
    guesses: list[object] = [[value]]
    if isinstance(value, str):
        wrapped = json_object(f'{{"value": {value}}}')
        guesses = [nearest(value, map(str, spec.choices)), (wrapped or {}).get("value"), *guesses]
    elif isinstance(value, list) and all(isinstance(item, str) for item in value):
        guesses = [("|" if name == "matcher" else " ").join(value)]
    good = [guess for guess in guesses if guess is not None and not misfit(name, guess, spec)]
    return f'"{name}": {json.dumps(good[0])}' if good else f'Correct or remove "{name}". {spec.meaning}'


def nested_handlers(groups: object, pointer: Pointer) -> Iterator[tuple[Pointer, Any, dict[str, Any]]]:
    """Everything under an event that looks like a handler, in any shape: its path, matcher and fields."""
    for place, group in _items(groups, pointer):
        if isinstance(group, str):
            yield place, None, {"command": group}
        elif isinstance(group, dict) and "hooks" not in group:
            yield place, group.get("matcher"), group
        elif isinstance(group, dict):
            for inner, handler in _items(group["hooks"], (*place, "hooks")):
                yield inner, group.get("matcher"), handler if isinstance(handler, dict) else {"command": handler}


def _items(value: object, pointer: Pointer) -> list[tuple[Pointer, Any]]:
    if isinstance(value, list):
        return [((*pointer, index), item) for index, item in enumerate(value)]
    return [(pointer, value)]


def dropped(title: str, what: str, flaw: Flaw, hooks: Sequence[Hook], rules: Sequence[Rule] = ()) -> Finding:
    """Mark hooks and rules as lost with `what` ("the whole file", "this handler"), and say so."""
    reason = f"{title} ignores {what}, because {flaw.problem}"
    items: list[Hook | Rule] = [*hooks, *rules]
    lost = [item for item in items if not item.unloaded]
    for item in lost:
        item.unloaded = f"{reason} ({flaw.where})."
    names = [
        f"the {item.event} hook `{_short(item.action)}`" if isinstance(item, Hook) else f"{item.behavior} {item.text}"
        for item in lost
    ]
    more = f", and {len(names) - 12} more" if len(names) > 12 else ""
    losses = f" Lost: {'; '.join(names[:12])}{more}." if names else ""
    return Finding("settings-ignored", "error", f"{reason}.{losses}", flaw.fix, flaw.where)


def unknown_event(title: str, events: Mapping[str, object], name: str, where: Where, hooks: Sequence[Hook]) -> Finding:
    """Mark the hooks of an event that the runtime does not have, and name the one that was meant."""
    from workbench import runtimes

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


def failure_of(result: Result) -> str:
    """How a process broke, as a sentence; empty if it exited 0."""
    if result.status != "finished":
        return result.detail or f"It {result.status}."
    if result.exit_code and result.exit_code < 0:
        return f"It died of signal {-result.exit_code}."
    return f"It exited {result.exit_code}." if result.exit_code else ""


def http_failure(result: Result) -> str:
    """How a request failed, as a sentence; empty after a 2xx reply."""
    if result.status != "finished":
        return failure_of(result)
    return "" if 200 <= (result.exit_code or 0) < 300 else f"The server answered with status {result.exit_code}."


def seconds(given: Any, default: float) -> float:
    """A timeout as written, if it is a positive number."""
    return float(min(given, 1e9)) if fits(given, float) and given > 0 else default


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 60 else line[:59] + "…"
