"""One setting's value, over the layers: which one counts, and where it was written."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from workbench.engine.findings import Where
from workbench.engine.settings import Setup, Source
from workbench.formats.json_text import Pointer
from workbench.formats.json_values import object_at, value_at
from workbench.runtimes.gemini_cli.environment import expand_variables


class Value(NamedTuple):
    value: Any
    source: Source
    pointer: Pointer

    @property
    def where(self) -> Where:
        return self.source.where(self.pointer)


@dataclass
class Layers:
    """The settings files that count, parsed, the weakest first. Keys are written with dots."""

    documents: Mapping[Source, dict[str, Any]]
    setup: Setup

    def each(self, key: str) -> list[Value]:
        """The value of every layer that has one."""
        *section, name = pointer = tuple(key.split("."))
        return [
            Value(expanded(value_at(document, *pointer), self.setup), source, pointer)
            for source, document in self.documents.items()
            if name in object_at(document, *section)
        ]

    def last(self, key: str) -> Value | None:
        return next(reversed(self.each(key)), None)

    def is_on(self, key: str, default: bool = False) -> bool:
        found = self.last(key)
        return is_true(found.value) if found else default

    def united(self, key: str) -> list[Value]:
        """The items of a list to which every layer adds. A single text counts as a list of one."""
        items = []
        for found in self.each(key):
            items += [found] if isinstance(found.value, str) else items_of(found)
        return items

    def servers(self) -> dict[str, Value]:
        """MCP servers by name. A later layer's entry replaces the whole of an earlier one."""
        return {
            name: Value(entry, source, ("mcpServers", name))
            for source, document in self.documents.items()
            for name, entry in object_at(document, "mcpServers").items()
        }


def is_true(value: object) -> bool:
    """The text "false" is false. Any other text is true, as in JavaScript."""
    # Case: config/values-of-the-wrong-type
    return bool(value) and str(value).lower() != "false"


def items_of(found: Value | None) -> list[Value]:
    """The texts in a list."""
    if found is None or not isinstance(found.value, list):
        return []
    return [
        Value(item, found.source, (*found.pointer, index))
        for index, item in enumerate(found.value)
        if isinstance(item, str)
    ]


def expanded(value: Any, setup: Setup) -> Any:
    """A text, or a list's texts, with the variables filled in."""
    if isinstance(value, list):
        return [expanded(item, setup) if isinstance(item, str) else item for item in value]
    if isinstance(value, str) and "$" in value:
        home = {"HOME": str(setup.home)} if setup.home else {}
        return expand_variables(value, home | setup.env)
    return value
