"""A bench's state as JSON values, and back.

Both directions follow the annotations of `BenchState`, so a new field needs no code here. A file
that lacks a field gets its default, so one from before that field still opens.
"""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from workbench import runtimes
from workbench.engine.runtime import Runtime
from workbench.errors import WorkbenchError, unknown
from workbench.formats.documents import Node
from workbench.workspace.drafts import Draft
from workbench.workspace.record import is_inside
from workbench.workspace.state import Judging, Locations, Sandbox

T = TypeVar("T")


def as_json(record: object) -> dict[str, Any]:
    """A state, or a record that holds one. Raises for a user's object, such as a function."""
    document: dict[str, Any] = _written(record)
    return document


def read_as(node: Node, kind: type[T]) -> T:
    record: T = _read(node, kind)
    return record


def _is_record(kind: type) -> bool:
    return is_dataclass(kind) or hasattr(kind, "_fields")


def _written(value: Any) -> Any:
    if isinstance(value, Runtime):
        return value.name
    if isinstance(value, Path):
        return str(value)
    if _is_record(type(value)):
        fields = inspect.signature(type(value)).parameters
        given = [name for name, field in fields.items() if getattr(value, name) != field.default]
        return {name: _written(getattr(value, name)) for name in given}
    if isinstance(value, Mapping):
        return {str(key): _written(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return [_written(item) for item in sorted(value)]
    if isinstance(value, list | tuple):
        return [_written(item) for item in value]
    # Not `isinstance`: the text that stands for a Strands provider is a subclass of `str`.
    if value is None or type(value) in (str, bool, int, float):
        return value
    raise WorkbenchError(f"{value!r} is a Python object, which a file cannot hold.")


def _read(node: Node, kind: Any) -> Any:
    origin = get_origin(kind)
    parts = get_args(kind)
    if kind is Any:
        return node.value
    if node.value is None and type(None) in parts:
        return None
    if kind is Runtime:
        return runtimes.get(node.value, node.place)
    if kind is Path:
        return Path(node.expect(str))
    if kind == Judging:
        return node.value
    if kind == Sandbox:
        return _one_of(node, (True, False, "copy"))
    if origin is Literal:
        return _one_of(node, parts)
    if type(None) in parts:
        return _read(node, parts[0])
    if origin in (dict, Mapping):
        return {parts[0](key): _read(node.child(key), parts[1]) for key in node.expect(dict)}
    if origin in (list, tuple, set, frozenset):
        return origin(_read(item, parts[0]) for item in node.items())
    if _is_record(kind):
        return _read_record(node, kind)
    return node.expect(kind)


def _read_record(node: Node, kind: type) -> Any:
    hints = get_type_hints(kind)
    node.fields(hints)  # raises for an unknown key
    for name, field in inspect.signature(kind).parameters.items():
        if field.default is field.empty and name not in node.value:
            raise node.error(f"has no {name!r}.")
    record = kind(**{name: _read(node.child(name), hints[name]) for name in node.value})
    # These are written as soon as the state is opened.
    if isinstance(record, Draft):
        _require_inside(node, record.files)
    if isinstance(record, Locations):
        _require_inside(node, [record.scratch_name])
    return record


def _require_inside(node: Node, names: Iterable[str]) -> None:
    for name in names:
        if not Path(name).parts or not is_inside(name):
            raise node.error(f"{name!r} must be a relative path that stays in its folder.")


def _one_of(node: Node, choices: tuple[Any, ...]) -> Any:
    if node.value not in choices:
        raise unknown("value", node.value, map(str, choices), node.place)
    return node.value
