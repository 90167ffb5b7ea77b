"""Object literals of Python, JavaScript and jq, and the paths that a jq filter reads."""

import json
import re
from typing import Any

from workbench.analysis.findings.facts import UNKNOWN

STRING = r"""(?:\"\"\"[\s\S]*?\"\"\"|'''[\s\S]*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`)"""
_CONSTANTS = {"true": True, "false": False, "null": None, "none": None}


def split(text: str, start: int) -> tuple[list[str], int]:
    """The comma-separated items inside the bracket at `start`, and the place after its close."""
    items, depth, begin = [], 0, start + 1
    for token in re.compile(STRING + r"|[(\[{}\]),]").finditer(text, start, start + 20_000):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0 or (depth == 1 and token[0] == ","):
            items.append(text[begin : token.start()].strip())
            begin = token.end()
        if depth == 0:
            break
    return [item for item in items if item], begin


def string_of(source: str) -> str | None:
    """The text of an expression that begins with a string; what is computed in it becomes `UNKNOWN`."""
    found = re.match(rf"([fr]?)({STRING})", source)
    if not found:
        return None
    text = found[2][3:-3] if found[2][:3] in ('"""', "'''") else found[2][1:-1]
    text = re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), text)
    if found[1] == "f":
        text = re.sub(r"(?<!\{)\{[^{}]+\}", UNKNOWN, text).replace("{{", "{").replace("}}", "}")
    return re.sub(r"\$\{[^}]*\}", UNKNOWN, text) + UNKNOWN * (found.end() < len(source))


def object_of(source: str) -> dict[str, Any] | None:
    """The object that an expression is, with `UNKNOWN` for computed values; None if it is something else."""
    if not source.startswith("{"):
        return None
    items, end = split(source, 0)
    pairs = [re.fullmatch(r"""(?s)["']?(\w+)["']?\s*(?::\s*(.+))?""", item) for item in items]
    if end < len(source) or not all(pairs):
        return None
    return {pair[1]: _value(pair[2] or "") for pair in pairs if pair}


def _value(source: str) -> Any:
    if source.lower() in _CONSTANTS:
        return _CONSTANTS[source.lower()]
    nested, text = object_of(source), string_of(source)
    return nested if nested is not None else UNKNOWN if text is None else text


def printed(value: dict[str, Any] | None) -> str:
    """An object as JSON, if nothing but free text in it is computed."""
    return (
        json.dumps(value, ensure_ascii=False)
        if value is not None and _settled("", value)
        else UNKNOWN
    )


def _settled(key: str, value: Any) -> bool:
    if isinstance(value, dict):
        return all(_settled(*pair) for pair in value.items())
    return UNKNOWN not in str(value) or bool(re.search("(?i)reason|message|context|command", key))


def jq_paths(program: str) -> list[tuple[str, ...]]:
    """The paths that a filter reads from its input, as far as the input is still the whole payload."""
    text = re.sub(r'\.?\["(\w+)"\]', r".\1", program)
    text = re.sub(
        r'"(?:[^"\\]|\\.)*"',
        lambda string: " ".join(re.findall(r"\\(\([^()|]*\))", string[0])),
        text,
    )
    paths = []
    for stage in text.split("|"):
        if re.search(
            r"\b(?!select|if|then|else|and|or)\w+\(|\b(def|reduce|foreach)\b|(?<![=!<>])=(?!=)",
            stage,
        ):
            break
        paths += re.findall(r"(?<![\w\])}?.])(?:\.[A-Za-z_]\w*\??)+", stage)
        if not re.fullmatch(r"\s*(select\(.*\)|\.)\s*", stage):
            break
    return [tuple(re.findall(r"\w+", path)) for path in paths]
