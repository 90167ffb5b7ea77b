"""Regular expressions as the runtimes read them: JavaScript's, and RE2 (Go's and Rust's).

A pattern that does not compile matches nothing.
"""

import re
from functools import lru_cache
from typing import Any

import regress

_BACKTRACKING_STEPS = 1_000_000  # the most that a search in this process may need, at worst
_TOKEN = r"(?s)\\.|\[(?:\\.|[^\]\\])*\]|\(\?[ims-]+:|\(\?|\)[*+{]|."


def js_error(pattern: str) -> str | None:
    """Why JavaScript's `new RegExp(pattern)` throws; None if it does not."""
    compiled = _js(pattern)
    return compiled if isinstance(compiled, str) else None


@lru_cache(maxsize=4096)
def js_search(pattern: str, subject: str) -> bool:
    """JavaScript's `new RegExp(pattern).test(subject)`. Raises WorkbenchError if that takes too long."""
    compiled = _js(pattern)
    if isinstance(compiled, str):
        return False
    if _is_quick(pattern, len(subject)):
        return compiled.find(_code_units(subject)) is not None
    from workbench.handlers.matcher import search_apart

    return search_apart(_code_units(pattern), _code_units(subject), shown=pattern)


def re2_error(pattern: str) -> str | None:
    """Why RE2 rejects a pattern; None if it does not."""
    compiled = _re2(pattern)
    return compiled if isinstance(compiled, str) else None


def re2_search(pattern: str, subject: str) -> bool:
    """Whether an RE2 pattern matches anywhere in the subject."""
    compiled = _re2(pattern)
    return not isinstance(compiled, str) and compiled.search(_utf8(subject)) is not None


def re2_fullmatch(pattern: str, subject: str) -> bool:
    """Whether an RE2 pattern matches the whole subject."""
    compiled = _re2(pattern)
    return not isinstance(compiled, str) and compiled.fullmatch(_utf8(subject)) is not None


@lru_cache(maxsize=1024)
def _js(pattern: str) -> regress.Regex | str:
    """The compiled pattern, or why there is none."""
    if "(?" in pattern and any(
        token.startswith("(?") and token.endswith(":") for token in re.findall(_TOKEN, pattern)
    ):
        return "Invalid group: flags cannot be set inside a pattern"
    try:
        return regress.Regex(_code_units(pattern))
    except regress.RegressError as error:
        return str(error)


def _code_units(text: str) -> str:
    """Text with one character for each UTF-16 unit, as JavaScript counts; surrogates become private ones."""
    if text.isascii():
        return text
    units = memoryview(text.encode("utf-16", "surrogatepass")).cast("H")[1:]
    return "".join(chr(0xF0000 + unit if 0xD800 <= unit <= 0xDFFF else unit) for unit in units)


def _is_quick(pattern: str, length: int) -> bool:
    """Whether backtracking is sure to end soon: a bound on the ways to match a subject of this length."""
    ways = length + 1
    branches = [1]
    for token in re.findall(_TOKEN, pattern):
        if token in (")*", ")+", "){"):
            return False
        if token in ("*", "+", "{"):
            ways *= length + 1
        elif token == "?":
            ways *= 2
        elif token == "|":
            branches[-1] += 1
        elif token.startswith("("):
            branches.append(1)
        elif token == ")" and len(branches) > 1:
            ways *= branches.pop()
    return ways * branches[0] <= _BACKTRACKING_STEPS


@lru_cache(maxsize=1024)
def _re2(pattern: str) -> Any:
    """The compiled pattern, or why there is none."""
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(_utf8(pattern), options)
    except re2.error as error:
        reason = error.args[0]
        return reason.decode(errors="replace") if isinstance(reason, bytes) else str(reason)


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")
