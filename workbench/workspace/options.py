"""A bench's start-up options: a dict that checks names and values against the runtime's table."""

from collections.abc import Callable, Iterator, MutableMapping
from typing import Any

from workbench.engine.runtime import Runtime
from workbench.errors import WorkbenchError, unknown
from workbench.formats.schema import type_error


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


class Options(MutableMapping[str, Any]):
    """Every option of the runtime, at its default until it is set. Deleting one resets it."""

    def __init__(self, runtime: Runtime, changed: Callable[[], None]) -> None:
        self._runtime, self._changed = runtime, changed
        self.given: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        return self.given[name] if name in self.given else self._runtime.options[name].default

    def __setitem__(self, name: str, value: Any) -> None:
        check_option(self._runtime, name, value)
        self.given[name] = value
        self._changed()

    def __delitem__(self, name: str) -> None:
        del self.given[name]
        self._changed()

    def __iter__(self) -> Iterator[str]:
        return iter(self._runtime.options)

    def __len__(self) -> int:
        return len(self._runtime.options)

    def in_force(self) -> dict[str, Any]:
        return {name: spec.default for name, spec in self._runtime.options.items()} | self.given

    def clear(self) -> None:
        self.given.clear()
        self._changed()

    def __repr__(self) -> str:
        return repr(dict(self))
