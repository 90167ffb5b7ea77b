"""The line on which each value of a JSON document starts. The `json` module judges validity."""

import json
import re

Pointer = tuple[str | int, ...]

_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"|//[^\n]*|/\*.*?\*/|[{}\[\],:\n]|[^\s"{}\[\],:/]+', re.DOTALL)


def json_lines(text: str) -> dict[Pointer, int]:
    """Each value's line, by its path. Comments are passed over; of a repeated key, the last counts."""
    lines: dict[Pointer, int] = {(): 1}
    path: list[str | int] = []
    line, wants_key = 1, False
    for token in _TOKEN.findall(text):
        if token[0] in "\n/":
            line += token.count("\n")
        elif token in ("}", "]"):
            del path[-1:]
            wants_key = False
        elif token == "," and path:
            if isinstance(path[-1], int):
                path[-1] += 1
            else:
                wants_key = True
        elif wants_key:
            path[-1], wants_key = _key(token), False
            lines[tuple(path)] = line
        elif token != ":":
            if path and isinstance(path[-1], int):
                lines[tuple(path)] = line
            if token in ("{", "["):
                wants_key = token == "{"
                path.append("" if wants_key else 0)
    return lines


def without_comments(text: str) -> str:
    """JSON with its comments and trailing commas blanked, so that lines and columns stay."""

    def blank(match: re.Match[str]) -> str:
        return match[0] if match[0][0] == '"' else re.sub(r"[^\n]", " ", match[0])

    string = r'"(?:[^"\\\n]|\\.)*"'
    bare = re.sub(string + r"|//[^\n]*|/\*[\s\S]*?\*/", blank, text)
    return re.sub(string + r"|,(?=\s*[}\]])", blank, bare)


def _key(token: str) -> str:
    try:
        return str(json.loads(token))
    except ValueError:
        return token
