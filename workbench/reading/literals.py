"""String and object literals of JavaScript and jq."""

import json
import re
from typing import Any

from workbench.reading.facts import UNKNOWN

STRING = (
    r'(?:"(?:[^"\\\n]|\\.)*"'
    r"|'(?:[^'\\\n]|\\.)*'"
    r"|`(?:[^`\\]|\\.)*`)"
)
_STRING_OR_PUNCTUATION = STRING + r"|[(\[{}\]),]"
_KEY_AND_VALUE = r"""(?s)["']?(\w+)["']?\s*(?::\s*(.+))?"""
_TEMPLATE_FIELD = r"\$\{[^}]*\}"
_FREE_TEXT_KEY = "(?i)reason|message|context|command"
_CONSTANTS = {"true": True, "false": False, "null": None}
_ESCAPES = {"n": "\n", "t": "\t"}
_LONGEST_BRACKET = 20_000


def split_items(text: str, start: int) -> tuple[list[str], int]:
    """The comma-separated items inside the bracket at `start`, and the offset after its close."""
    items = []
    depth = 0
    begin = start + 1
    for token in re.compile(_STRING_OR_PUNCTUATION).finditer(text, start, start + _LONGEST_BRACKET):
        if token[0] in ("(", "[", "{"):
            depth += 1
        elif token[0] in (")", "]", "}"):
            depth -= 1
        if depth == 0 or (depth == 1 and token[0] == ","):
            items.append(text[begin : token.start()].strip())
            begin = token.end()
        if depth == 0:
            break
    return [item for item in items if item], begin


def string_of(source: str) -> str | None:
    """The text of an expression that begins with a string, with `UNKNOWN` for computed parts."""
    found = re.match(STRING, source)
    if not found:
        return None
    text = found[0][1:-1]
    text = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)
    text = re.sub(_TEMPLATE_FIELD, UNKNOWN, text)
    if found.end() < len(source):
        text += UNKNOWN
    return text


def pairs_of(source: str) -> list[tuple[str, str]] | None:
    """An object literal's keys, each with its value as written; None for any other expression.

    The value is empty in the shorthand `{a}`.
    """
    if not source.startswith("{"):
        return None
    items, end = split_items(source, 0)
    pairs = [re.fullmatch(_KEY_AND_VALUE, item) for item in items]
    if end < len(source) or not all(pairs):
        return None
    return [(pair[1], pair[2] or "") for pair in pairs if pair]


def object_of(source: str) -> dict[str, Any] | None:
    """An object literal, with `UNKNOWN` for computed values; None for any other expression."""
    pairs = pairs_of(source)
    return None if pairs is None else {key: _value(value) for key, value in pairs}


def _value(source: str) -> Any:
    if source.lower() in _CONSTANTS:
        return _CONSTANTS[source.lower()]
    for read in (object_of, string_of):
        value = read(source)
        if value is not None:
            return value
    return UNKNOWN


def as_json(value: dict[str, Any] | None) -> str:
    """An object as JSON; `UNKNOWN` if anything but free text in it is computed."""
    if value is None or not _is_known("", value):
        return UNKNOWN
    return json.dumps(value, ensure_ascii=False)


def as_printed(text: str | None) -> str:
    """A string's text; `UNKNOWN` if there is none, or it is JSON with a computed part."""
    if text is None or (text.lstrip().startswith("{") and UNKNOWN in text):
        return UNKNOWN
    return text


def _is_known(key: str, value: Any) -> bool:
    if isinstance(value, dict):
        return all(_is_known(*pair) for pair in value.items())
    return UNKNOWN not in str(value) or bool(re.search(_FREE_TEXT_KEY, key))
