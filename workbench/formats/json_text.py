"""Reading JSON text: strict parsing, the line of each value, comments and nesting.

The `json` module judges validity. Everything that needs a position walks `tokens`.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from workbench import limits
from workbench.errors import WorkbenchError

Pointer = tuple[str | int, ...]
"""The path to a value in a document: keys of objects, and indexes of lists."""

_TOKEN = re.compile(
    r"""
    "(?:[^"\\\n]++|\\.)*+"?     # a string; an unclosed one ends with its line
    | //[^\n]*                  # a line comment
    | /\*.*?(?:\*/|\Z)          # a block comment
    | [{}\[\],:\n]              # punctuation
    | [^\s"{}\[\],:/]+          # a number or a word
    """,
    re.DOTALL | re.VERBOSE,
)
_OPENING = ("{", "[")
_CLOSING = ("}", "]")
_COMPACT = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, default=str)


def compact_json(value: Any) -> str:
    """Write JSON as JavaScript's `JSON.stringify` does."""
    return _COMPACT.encode(value)


def strict_json(text: str) -> Any:
    """Parse as `JSON.parse` does. Any failure is a ValueError."""

    def refuse(word: str) -> None:
        raise ValueError(f"{word} is not JSON")

    try:
        return json.loads(text, parse_constant=refuse)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def json_object(text: str) -> dict[str, Any] | None:
    """Parse a text that is one JSON object. Any other text gives None."""
    try:
        value = strict_json(text)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def repeated_keys(text: str) -> list[str]:
    """The keys that occur twice in one object of a valid JSON text, innermost objects first."""
    repeated: list[str] = []

    def note(pairs: list[tuple[str, Any]]) -> None:
        counts = Counter(key for key, _ in pairs)
        repeated.extend(key for key, count in counts.items() if count > 1)

    json.loads(text, object_pairs_hook=note)
    return repeated


def tokens(text: str) -> Iterator[re.Match[str]]:
    """The strings, comments, punctuation, newlines and words of a text, valid JSON or not."""
    return _TOKEN.finditer(text)


def check_nesting(text: str, label: str) -> None:
    """Refuse JSON-like text whose brackets lie deeper than the limit."""
    if text.count("[") + text.count("{") <= limits.NESTING:
        return
    depth = 0
    for token in tokens(text):
        if token[0] in _OPENING:
            depth += 1
        elif token[0] in _CLOSING:
            depth = max(depth - 1, 0)
        if depth > limits.NESTING:
            line = text.count("\n", 0, token.start()) + 1
            problem = f"is nested deeper than the limit of {limits.NESTING} levels"
            raise WorkbenchError(f"{label}:{line}: {problem}.")


def json_lines(text: str) -> dict[Pointer, int]:
    """The line of each value, by its path. Of a repeated key, the last counts."""
    lines: dict[Pointer, int] = {(): 1}
    path: list[str | int] = []
    line = 1
    expects_key = False
    for match in tokens(text):
        token = match[0]
        if token[0] in "\n/":
            line += token.count("\n")
        elif token in _CLOSING:
            del path[-1:]
            expects_key = False
        elif token == "," and path:
            if isinstance(path[-1], int):
                path[-1] += 1
            else:
                expects_key = True
        elif expects_key:
            path[-1] = _key(token)
            lines[tuple(path)] = line
            expects_key = False
        elif token != ":":
            if path and isinstance(path[-1], int):
                lines[tuple(path)] = line
            if token in _OPENING:
                expects_key = token == "{"
                path.append("" if expects_key else 0)
    return lines


def without_comments(text: str, *, keep_commas: bool = False) -> str:
    """Blank out comments and trailing commas, so that lines and columns stay as they were."""
    characters = list(text)
    open_comma = None  # the position of a comma that no value has followed yet
    for token in tokens(text):
        if token[0].startswith("/*") and not token[0].endswith("*/", 2):
            break  # an unclosed comment stays, so that the parser refuses it
        if token[0].startswith("/"):
            characters[token.start() : token.end()] = re.sub(r"[^\n]", " ", token[0])
        elif token[0] != "\n" and not keep_commas:
            if token[0] in _CLOSING and open_comma is not None:
                characters[open_comma] = " "
            open_comma = token.start() if token[0] == "," else None
    return "".join(characters)


def _key(token: str) -> str:
    try:
        return str(json.loads(token))
    except ValueError:
        return token
