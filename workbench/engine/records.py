"""Classes declared like dataclasses. Importing `dataclasses` and generating methods took a fifth of a whole run."""

from typing import Any, ClassVar, Self, dataclass_transform


@dataclass_transform(eq_default=False)
class Record:
    """Takes its annotated fields as arguments, and equals only itself. An empty list, dict or record is made anew."""

    _defaults: ClassVar[dict[str, Any]]
    _containers: ClassVar[list[tuple[str, type]]]

    def __init_subclass__(cls) -> None:
        cls._defaults = {name: vars(cls).get(name) for name in cls.__annotations__}
        mutable = (list, dict, Record)
        cls._containers = [(name, type(value)) for name, value in cls._defaults.items() if isinstance(value, mutable)]

    def __init__(self, *values: Any, **named: Any) -> None:
        self.__dict__ = fields = self._defaults.copy()
        for name, kind in self._containers:
            fields[name] = kind()
        fields.update(zip(self._defaults, values, strict=False), **named)

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return type(self)(**{name: getattr(self, name) for name in self._defaults} | changes)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in self._defaults)})"


class Value(Record):
    """A record that equals any other of its class with the same fields."""

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))
