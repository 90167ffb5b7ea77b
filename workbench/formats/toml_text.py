"""Reading TOML text: the document as JSON values, and the line of each table and key.

`tomllib` judges validity. It gives no positions, so `toml_lines` scans the text for them.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from workbench.formats.json_text import Pointer

_STRING = r'"(?:[^"\\\n]|\\.)*"' + "|" + r"'[^'\n]*'"
_MULTILINE_STRING = r'"""(?:[^\\]|\\[\s\S])*?"{3,5}' + "|" + r"'''[\s\S]*?'{3,5}"
# Strings and comments are tokens so that the brackets and newlines in them do not count.
_TOKEN = rf"{_MULTILINE_STRING}|{_STRING}|#.*|[\[\]{{}}\n]"
_STATEMENT_START = rf"\s*(?P<brackets>\[*)(?P<key>(?:{_STRING}|[\w. \t-])+)"


def toml_document(text: str) -> dict[str, Any]:
    """Parse TOML, or raise ValueError. Dates, and numbers that JSON lacks, become text."""
    as_json = json.dumps(tomllib.loads(text.removeprefix("\ufeff")), default=str)
    document: dict[str, Any] = json.loads(as_json, parse_constant=str)
    return document


def toml_lines(text: str) -> dict[Pointer, int]:
    """Each table's and key's line, by its path. What lies within an inline value has its key's."""
    lines: dict[Pointer, int] = {(): 1}
    last_index: dict[Pointer, int] = {}  # of each array of tables
    table: Pointer = ()
    for line, statement in _statements(text.removeprefix("\ufeff")):
        start = re.match(_STATEMENT_START, statement)
        if not start or not start["key"].strip():
            continue
        is_header = bool(start["brackets"])

        path: Pointer = () if is_header else table
        for key in _keys(start["key"]):
            if path in last_index:  # a path through an array of tables means its latest table
                path = (*path, last_index[path])
            path = (*path, key)
            lines.setdefault(path, line)

        if start["brackets"] == "[[":
            last_index[path] = last_index.get(path, -1) + 1
            path = (*path, last_index[path])
            lines[path] = line
        if is_header:
            table = path
    return lines


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Each header or assignment, with the line on which it starts."""
    start = 0
    line = 1
    depth = 0
    for token in re.finditer(_TOKEN, text + "\n"):
        if token[0] in ("[", "{"):
            depth += 1
        elif token[0] in ("]", "}"):
            depth -= 1
        elif token[0] == "\n" and depth <= 0:
            statement = text[start : token.end()]
            yield line, statement
            line += statement.count("\n")
            start = token.end()


def _keys(dotted: str) -> Iterator[str]:
    """The parts of a dotted key. `tomllib` splits it, since parts may be quoted."""
    try:
        nested: Any = tomllib.loads(f"{dotted} = 0")
    except ValueError:
        return
    while nested:
        [(key, nested)] = nested.items()
        yield key
