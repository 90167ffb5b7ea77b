"""Regular expressions as the runtimes read them: JavaScript's, and RE2 (Go's and Rust's).

A pattern that does not compile matches nothing. A .gitignore's patterns are here too, since each
becomes a regular expression.
"""

import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from workbench.errors import WorkbenchError
from workbench.limits import MATCH_SECONDS

if TYPE_CHECKING:
    from regress import Regex

_BACKTRACKING_STEPS = 20_000_000  # the most that a search in this process may need, at worst
_SURROGATES = range(0xD800, 0xE000)
_TO_PRIVATE_USE = 0x800  # added to a surrogate, it gives a character that regress accepts
_TOKEN = r"""(?sx)
    \\[bB] (?: [*+?] | \{\d+,?\d*\} )   # a word boundary with a quantifier
  | \\[1-9]\d* | \\k<\w+>               # a backreference
  | \\.                                 # any other escape
  | \[ (?: \\. | [^\]\\] )* \]          # a character class
  | \(\?[ims-]+:                        # the start of a group that sets flags
  | \(\?                                # the start of any other special group
  | .
"""
_REPEATED_BOUNDARY = r"(?s)\\[bB].+"
_GROUP_OR_BACKREFERENCE = r"\(|\\[1-9k]"
_ESCAPE = r"\\(?:u(?P<surrogate>[dD][89a-fA-F][0-9a-fA-F]{2})|u\{|.)"


def js_error(pattern: str) -> str | None:
    """Why JavaScript's `new RegExp(pattern)` throws; None if it does not."""
    compiled = _js(pattern)
    return compiled if isinstance(compiled, str) else None


@lru_cache(maxsize=4096)
def js_search(pattern: str, subject: str) -> bool:
    """JavaScript's `new RegExp(pattern).test(subject)`. Raises WorkbenchError if it is too slow."""
    compiled = _js(pattern)
    if isinstance(compiled, str):
        return False
    # A browser has no processes. There the page ends an engine that does not answer.
    if _is_quick(pattern, len(subject)) or sys.platform == "emscripten":
        return compiled.find(_code_units(subject)) is not None
    # regress cannot be interrupted, so a search that may not end gets a process of its own.
    return _search_in_subprocess(_for_regress(pattern), _code_units(subject), shown=pattern)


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
def gitignore_matcher(pattern: str) -> Callable[[str], bool] | None:
    """A test of relative paths against one line of a .gitignore. None if that is no pattern."""
    from pathspec import GitIgnoreSpec  # slow to import

    try:
        return GitIgnoreSpec.from_lines([pattern]).match_file
    except Exception:  # pathspec lets out the errors of whichever regex library it has found
        return None


@lru_cache(maxsize=1024)
def _js(pattern: str) -> "Regex | str":
    """The compiled pattern, or the error message."""
    import regress  # slow to import, and most matchers are lists of names

    # regress accepts two things that JavaScript rejects.
    if "(?" in pattern or "\\" in pattern:
        tokens = re.findall(_TOKEN, pattern)
        if any(token.startswith("(?") and token.endswith(":") for token in tokens):
            return "Invalid group: flags cannot be set inside a pattern"
        if any(re.fullmatch(_REPEATED_BOUNDARY, token) for token in tokens):
            return "Nothing to repeat"
    try:
        return regress.Regex(_for_regress(pattern))
    except regress.RegressError as error:
        return str(error)


def _for_regress(pattern: str) -> str:
    """The pattern, rewritten so that regress reads it as JavaScript does without the `u` flag.

    There `\\u{2}` is two letters, and `\\ud83d` is half a character.
    """

    def unescape(escape: re.Match[str]) -> str:
        if escape["surrogate"]:
            return chr(int(escape["surrogate"], 16))
        if escape[0] == "\\u{":
            return "u{"
        return escape[0]

    if "\\u" in pattern:
        pattern = re.sub(_ESCAPE, unescape, pattern)
    return _code_units(pattern)


def _code_units(text: str) -> str:
    """The text with one character for each UTF-16 unit, which is how JavaScript counts."""
    if text.isascii():
        return text
    units = memoryview(text.encode("utf-16", "surrogatepass")).cast("H")
    characters = []
    for unit in units[1:]:  # the first is the byte order mark
        if unit in _SURROGATES:
            unit += _TO_PRIVATE_USE
        characters.append(chr(unit))
    return "".join(characters)


def _is_quick(pattern: str, length: int) -> bool:
    """Whether backtracking is sure to end soon on a subject of this length."""
    tokens = iter(re.findall(_TOKEN, pattern))
    start_positions = length + 1
    return start_positions * _ways(tokens, length) <= _BACKTRACKING_STEPS


def _ways(tokens: Iterator[str], length: int) -> int:
    """An upper bound on the ways to match at one position, for the tokens left in this group."""
    earlier_branches = 0
    branch = 1
    previous = ""
    for token in tokens:
        if token == ")":
            break
        if token == "|":
            earlier_branches += branch
            branch = 1
        elif token in ("*", "+", "{"):
            if re.match(_GROUP_OR_BACKREFERENCE, previous):
                branch *= _BACKTRACKING_STEPS + 1  # it may be exponential, so it is never quick
            else:
                branch *= length + 1
        elif token == "?":
            branch *= 2
        elif token.startswith("("):
            branch *= _ways(tokens, length)
        previous = token
    return earlier_branches + branch


@lru_cache(maxsize=1024)
def _re2(pattern: str) -> Any:
    """The compiled pattern, or the error message."""
    import re2  # slow to import, and only some runtimes need it

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(_utf8(pattern), options)
    except re2.error as error:
        reason = error.args[0]
        return reason.decode(errors="replace") if isinstance(reason, bytes) else str(reason)


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")


# The limit counts processor time, so a busy machine refuses nothing; its signal ends the process.
_SEARCH = """
import json, resource, signal, sys
pattern, subject, seconds, sys.path[:] = json.load(sys.stdin)
import regress
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
if sys.platform == "linux" and resource.getrlimit(resource.RLIMIT_AS)[0] < 0:
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
signal.setitimer(signal.ITIMER_PROF, seconds)
print(regress.Regex(pattern).find(subject) is not None)
"""


def _search_in_subprocess(pattern: str, subject: str, shown: str) -> bool:
    """Whether a valid JavaScript pattern matches. `shown` is the pattern as the user wrote it."""
    question = json.dumps([pattern, subject, MATCH_SECONDS, sys.path], default=str)
    argv = [sys.executable, "-I", "-S", "-c", _SEARCH]
    search = subprocess.run(argv, input=question, capture_output=True, text=True)
    if search.returncode:
        raise WorkbenchError(
            f"The pattern {shown[:200]!r} backtracks for more than the limit of "
            f"{MATCH_SECONDS:g} s on {subject[:80]!r}, and would stall the agent too. "
            "Avoid a repetition inside a repetition."
        )
    return search.stdout.strip() == "True"
