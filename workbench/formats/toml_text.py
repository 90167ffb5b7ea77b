"""A TOML document as JSON values, and the line of each of its tables and keys."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from workbench.formats.json_text import Pointer

_STRING = r'"(?:[^"\\\n]|\\.)*"|\'[^\'\n]*\''
_TOKEN = r'"""(?:[^\\]|\\[\s\S])*?"{3,5}|\'\'\'[\s\S]*?\'{3,5}|' + _STRING + r"|#.*|[\[\]{}\n]"
_KEY = rf"(?:{_STRING}|[\w. \t-])+"


def toml_document(text: str) -> dict[str, Any]:
    """Parse TOML, or raise ValueError. Dates, and numbers that JSON lacks, become text."""
    as_json = json.dumps(tomllib.loads(text.removeprefix("\ufeff")), default=str)
    document: dict[str, Any] = json.loads(as_json, parse_constant=str)
    return document


def toml_lines(text: str) -> dict[Pointer, int]:
    """Each table's and key's line, by its path. What lies within an inline value has its key's."""
    lines: dict[Pointer, int] = {(): 1}
    last_index: dict[Pointer, int] = {}
    table: Pointer = ()
    for line, statement in _statements(text.removeprefix("\ufeff")):
        start = re.match(rf"\s*(\[*)({_KEY})", statement)
        if not start or not start[2].strip():
            continue
        path: Pointer = () if start[1] else table
        for key in _keys(start[2]):
            path = (*path, last_index[path], key) if path in last_index else (*path, key)
            lines.setdefault(path, line)
        if start[1] == "[[":
            last_index[path] = last_index.get(path, -1) + 1
            path = (*path, last_index[path])
            lines[path] = line
        if start[1]:
            table = path
    return lines


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Each header or assignment, with the line on which it starts."""
    start, line, depth = 0, 1, 0
    for token in re.finditer(_TOKEN, text + "\n"):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if token[0] == "\n" and depth <= 0:
            yield line, text[start : token.end()]
            start, line = token.end(), line + text.count("\n", start, token.end())


def _keys(dotted: str) -> Iterator[str]:
    try:
        nested: Any = tomllib.loads(f"{dotted} = 0")
    except ValueError:
        return
    while nested:
        [(key, nested)] = nested.items()
        yield key
