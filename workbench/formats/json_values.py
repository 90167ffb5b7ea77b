"""Looking into a JSON value of any shape, and changing its texts."""

from collections.abc import Callable
from typing import Any


def value_at(document: object, *keys: str) -> Any:
    """What lies under these keys of nested objects; None if nothing does."""
    for key in keys:
        if not isinstance(document, dict):
            return None
        document = document.get(key)
    return document


def object_at(document: object, *keys: str) -> dict[str, Any]:
    """The object under these keys. Any other value counts as an empty one."""
    value = value_at(document, *keys)
    return value if isinstance(value, dict) else {}


def list_at(document: object, *keys: str) -> list[Any]:
    """The list under these keys. Any other value counts as an empty one."""
    value = value_at(document, *keys)
    return value if isinstance(value, list) else []


def as_list(value: object) -> list[Any]:
    """A list as it is. Any other value counts as a list of one."""
    return value if isinstance(value, list) else [value]


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a value with each text changed, at any depth. Keys stay as they are."""
    if isinstance(value, dict):
        return {key: map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
