"""A bench's start-up options: a dict that checks names and values against the runtime's table."""

from collections.abc import Callable, Iterator, MutableMapping
from typing import Any

from workbench.engine.runtime import Runtime
from workbench.errors import WorkbenchError, unknown
from workbench.formats.schema import type_error
from workbench.workspace.state import BenchState


def check_option(runtime: Runtime, name: str, value: object, place: str = "") -> None:
    if not isinstance(name, str) or name not in runtime.options:
        raise unknown(f"{runtime.title} option", name, runtime.options, place)
    spec = runtime.options[name]
    if value is None and spec.default is None:
        return
    if isinstance(value, str) and spec.choices and value not in spec.choices:
        raise unknown(name, value, map(str, spec.choices), place)
    problem = type_error(name, value, spec)
    if (
        isinstance(value, list)
        and name in runtime.path_options
        and not all(isinstance(v, str) for v in value)
    ):
        problem = f'"{name}" must be a list of paths'
    if problem:
        raise WorkbenchError(f"{place}: {problem}." if place else f"Option {problem}.")


def in_force(runtime: Runtime, given: dict[str, Any]) -> dict[str, Any]:
    """Every option of the runtime, at its default unless it is given."""
    return {name: spec.default for name, spec in runtime.options.items()} | given


class Options(MutableMapping[str, Any]):
    """Every option of the runtime, at its default until it is set. Deleting one resets it."""

    def __init__(self, state: BenchState, changed: Callable[[], None]) -> None:
        self._state = state
        self._changed = changed

    def __getitem__(self, name: str) -> Any:
        return in_force(self._state.runtime, self._state.start_options)[name]

    def __setitem__(self, name: str, value: Any) -> None:
        check_option(self._state.runtime, name, value)
        self._state.options[name] = value
        self._changed()

    def __delitem__(self, name: str) -> None:
        if name not in self._state.runtime.options:
            raise KeyError(name)
        self._state.options.pop(name, None)
        self._changed()

    def __iter__(self) -> Iterator[str]:
        return iter(self._state.runtime.options)

    def __len__(self) -> int:
        return len(self._state.runtime.options)

    def clear(self) -> None:
        self._state.options.clear()
        self._changed()

    def __repr__(self) -> str:
        return repr(dict(self))
