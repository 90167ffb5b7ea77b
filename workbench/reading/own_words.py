"""Whether a text that a hook printed is its own, or the complaint of something that broke.

A hook's own words stand in its files or its input. Single words stand anywhere by chance, so a word
counts only together with one of its neighbours.
"""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import pairwise

from workbench.reading.literals import STRING, split_items

_WORD = re.compile(r"[^\W\d_]+")
_PATH = re.compile(r"(?a)(?<![\w.])/[\w./-]+|(?<![\w-])[\w-]+(?:[./]+[\w-]+)+")
_ESCAPE = re.compile(r"\\(?:033|e|x1b)\[[\d;]*m|\x1b\[[\d;]*m|\\[nt]")
_ESCAPED_LETTER = re.compile(r"\\u([0-9a-fA-F]{4})")
_EXCEPTION = re.compile(r"\b\w+(?:Error|Exception): \S")
_FILLED_IN = 2  # words that a message may take from elsewhere, such as a branch's name

# Python's errors that mean broken code or settings. Others may be how a guard learns of a fact.
_FAULT = re.compile(
    r"\b(?:(?:Base)?Exception"
    r"|(?:Import|ModuleNotFound|JSONDecode|TOMLDecode|YAML|Key|Type|Attribute)Error)\b"
)
_MAYBE_A_FAULT = re.compile(r"\b(?:OS|IO|FileNotFound|Permission|Value)Error\b")
_CATCH = re.compile(r"""\bcatch\s*(?:\(\s*\w+(?:: \w+)?\s*\)\s*)?(?=\{)|\.catch(?=\()""")
_RUNS_A_CHECK = re.compile(r"\b(?:exec|execFile|spawn)(?:Sync)?\(")
_TRAP = re.compile(r"""(?m)^\s*trap (['"])(.*)\1 ERR\b""")


class OwnWords:
    """The texts of one hook's files."""

    def __init__(self, texts: Iterable[str]) -> None:
        sources = list(texts)
        self._text = _ESCAPED_LETTER.sub(lambda code: chr(int(code[1], 16)), "\n".join(sources))
        self._pairs = set(pairwise(words_of(self._text)))
        self._words = set(words_of(self._text))
        self._last_resorts = [text for source in sources for text in _last_resorts(source)]
        self._failed_imports = [text for source in sources for text in _failed_imports(source)]
        self._trapped = [text for trap in _TRAP.findall(self._text) for text in _quoted(trap[1])]

    def foreign_lines(self, message: str, payload: str) -> list[str]:
        """The lines of a message that the hook did not choose to say about this payload."""
        given = set(words_of(payload))
        lines = [line.strip() for line in message.splitlines() if words_of(line)]
        if not self._words & set(words_of(message)) and set(words_of(message)) - given:
            return lines
        return [line for line in lines if self._is_foreign(line, given)]

    def is_last_resort(self, message: str) -> bool:
        """The hook says this only when its own code has failed."""
        return any(text in message for text in self._last_resorts)

    def lacks_a_module(self, message: str) -> bool:
        """The hook says this only when an import has failed, whatever it was asked."""
        return any(text in message for text in self._failed_imports)

    def _is_foreign(self, line: str, given: set[str]) -> bool:
        if any(found not in self._text for found in _EXCEPTION.findall(line)):
            return True
        if self.is_last_resort(line) or any(text in line for text in self._trapped):
            return True
        words = words_of(line)
        own = {word for pair in pairwise(words) if pair in self._pairs for word in pair}
        foreign = set(words) - own - given
        return len(foreign) > _FILLED_IN and len(foreign) >= 2 * len(own)


def words_of(text: str) -> list[str]:
    """In lower case, and without paths and numbers: a launcher quotes them, and they may vary."""
    return _WORD.findall(_PATH.sub(" ", _ESCAPE.sub(" ", text)).lower())


def _last_resorts(source: str) -> Iterator[str]:
    """What code says only after it has caught a fault of its own."""
    return _said_once([*_in_except(source, _catches_a_fault), *_in_catch(source)], source)


def _failed_imports(source: str) -> Iterator[str]:
    return _said_once(_in_except(source, _catches_only_imports), source)


def _said_once(phrases: Iterable[str], source: str) -> Iterator[str]:
    return (text for text in phrases if " " in text and source.count(text) == 1)


def _in_except(source: str, counts: Callable[[ast.ExceptHandler], bool]) -> Iterator[str]:
    if "except" not in source:
        return
    with suppress(SyntaxError, ValueError, RecursionError):
        for handler in ast.walk(ast.parse(source)):
            if isinstance(handler, ast.ExceptHandler) and counts(handler):
                constants = (node for node in ast.walk(handler) if isinstance(node, ast.Constant))
                yield from (str(node.value).strip() for node in constants)


def _catches_a_fault(handler: ast.ExceptHandler) -> bool:
    if handler.type is None:
        return True
    caught = ast.unparse(handler.type)
    # A guard that waits for a file, such as an approval, has no use for the error itself.
    return bool(_FAULT.search(caught) or (handler.name and _MAYBE_A_FAULT.search(caught)))


def _catches_only_imports(handler: ast.ExceptHandler) -> bool:
    caught = set(re.findall(r"\w+", ast.unparse(handler.type))) if handler.type else set()
    return bool(caught) and caught <= {"ImportError", "ModuleNotFoundError"}


def _in_catch(source: str) -> Iterator[str]:
    """JavaScript also throws where a program that it runs, such as the tests, has failed."""
    for catch in _CATCH.finditer(source):
        tried = source.rfind("try", 0, catch.start())
        if not _RUNS_A_CHECK.search(source, tried, catch.start()):
            _, end = split_items(source, catch.end())
            yield from _quoted(source[catch.end() : end])


def _quoted(code: str) -> Iterator[str]:
    """The phrases in its strings, between their variables."""
    for string in re.findall(STRING, code):
        parts = re.split(r"\$\{[^}]*\}|\$\w+|\\n", string[1:-1])
        yield from (part.strip() for part in parts if " " in part.strip())
