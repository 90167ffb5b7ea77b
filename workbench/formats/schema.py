"""The one schema checker, for settings, hooks' output, tools' input, options and packs' settings.

A schema maps each key of an object to its `FieldSpec`. `problems` lists what does not fit. What
follows from a problem, such as a dropped file or an error, is for the caller to say.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from workbench.formats.json_text import Pointer

Kind = type | tuple[type, ...]

_KIND_NAMES: dict[type, str] = {
    str: "text",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    list: "a list",
    dict: "an object",
    type(None): "null",
}


class Limit(NamedTuple):
    """A test that a value of the right type must pass too. `words` follow "must be"."""

    holds: Callable[[Any], bool]
    words: str


class FieldSpec(NamedTuple):
    """One field of an object, or one start-up option.

    Attributes:
        kind: Its JSON type, or several. `float` stands for any number.
        meaning: What it does, for the reference and for fixes.
        choices: Every value that it can take, if the list is closed.
        events: For a handler's field, the events on which it works, if not on all.
        positive: A number must be above 0.
        items: The type of each item of a list, or of each value of an object.
        fields: The schema of an object's own fields.
        each: As `items`, where a type does not say enough.
    """

    kind: Kind
    meaning: str = ""
    default: Any = None
    choices: tuple[Any, ...] = ()
    required: bool = False
    events: tuple[str, ...] = ()
    positive: bool = False
    items: Kind | None = None
    fields: "Schema | None" = None
    each: "FieldSpec | None" = None
    limit: Limit | None = None

    @property
    def kinds(self) -> tuple[type, ...]:
        """The types that it accepts."""
        return _as_tuple(self.kind)


Schema = Mapping[str, FieldSpec]

# Fields of which a schema says only the type
TEXT = FieldSpec(str)
TEXTS = FieldSpec(list, items=str)
FLAG = FieldSpec(bool)
NUMBER = FieldSpec(float)
WHOLE_NUMBER = FieldSpec(int)
LIST = FieldSpec(list)
OBJECT = FieldSpec(dict)


def one_of(*choices: str | bool | None) -> FieldSpec:
    return FieldSpec(tuple(dict.fromkeys(map(type, choices))), choices=choices)


class Problem(NamedTuple):
    """A field that does not fit. `text` is a clause, and `spec` is None for an unknown key."""

    kind: Literal["unknown", "missing", "invalid"]
    pointer: Pointer
    text: str
    spec: FieldSpec | None = None
    value: Any = None

    @property
    def key(self) -> str:
        return _name_of(self.pointer)


def problems(
    value: Mapping[str, Any], schema: Schema, *, closed: bool = False, at: Pointer = ()
) -> Iterator[Problem]:
    """List what does not fit in an object, at any depth. Unknown keys pass, unless `closed`."""
    if closed:
        for key, item in value.items():
            if key not in schema:
                text = f"the key {json.dumps(key)} is not allowed"
                yield Problem("unknown", (*at, key), text, value=item)
    for key, spec in schema.items():
        pointer = (*at, key)
        if key not in value:
            if spec.required:
                yield Problem("missing", pointer, f'"{key}" is missing', spec)
        else:
            yield from _value_problems(value[key], spec, closed, pointer)


def _value_problems(value: Any, spec: FieldSpec, closed: bool, at: Pointer) -> Iterator[Problem]:
    if text := type_error(_name_of(at), value, spec):
        yield Problem("invalid", at, text, spec, value)
    elif spec.fields is not None and isinstance(value, dict):
        yield from problems(value, spec.fields, closed=closed, at=at)
    elif spec.each and isinstance(value, list | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _value_problems(item, spec.each, closed, (*at, key))


def _name_of(pointer: Pointer) -> str:
    """Its last key. An item of a list is named after the list: `sshConfigs[0]`."""
    last = pointer[-1]
    return last if isinstance(last, str) else f"{_name_of(pointer[:-1])}[{last}]"


def first_problem(
    value: Mapping[str, Any], schema: Schema, *, closed: bool = False
) -> Problem | None:
    return next(problems(value, schema, closed=closed), None)


def type_error(name: str, value: object, spec: FieldSpec) -> str:
    """What is wrong with one field's value, as a clause. Empty if nothing is."""
    if not fits(value, spec.kind):
        return f'"{name}" must be {kind_names(spec.kind)}, not {kind_of(value)}'
    if spec.choices and value not in spec.choices:
        choices = ", ".join(map(json.dumps, spec.choices))
        return f'"{name}" must be one of {choices}, not {json.dumps(value)}'
    if spec.positive and isinstance(value, int | float) and value <= 0:
        return f'"{name}" must be above 0'
    if spec.limit and not spec.limit.holds(value):
        return f'"{name}" must be {spec.limit.words}'
    if spec.items and isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        if not all(fits(item, spec.items) for item in items):
            return f'"{name}" may hold only {kind_names(spec.items)}'
    return ""


def fits(value: object, kind: Kind) -> bool:
    """Whether a value has a JSON type. Unlike in Python, true and false are not numbers."""
    kinds = _as_tuple(kind)
    return type(value) in kinds or (type(value) is int and float in kinds)


def kind_of(value: object) -> str:
    """A value's JSON type, in words."""
    return _KIND_NAMES.get(type(value), type(value).__name__)


def kind_names(kind: Kind) -> str:
    return " or ".join(_KIND_NAMES[each] for each in _as_tuple(kind))


def _as_tuple(kind: Kind) -> tuple[type, ...]:
    return kind if isinstance(kind, tuple) else (kind,)
