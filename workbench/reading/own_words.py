"""Whether a text that a hook printed is its own, or the complaint of something that broke.

A hook's own words stand in its files or its input. Single words stand anywhere by chance, so a word
counts only together with one of its neighbours.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise

_WORD = re.compile(r"[^\W\d_]+")
_PATH_OR_ESCAPE = re.compile(r"(?<![\w.])/[\w./-]+|\\(?:033|e|x1b)\[[\d;]*m|\x1b\[[\d;]*m|\\[nt]")
_EXCEPTION = re.compile(r"\b\w+(?:Error|Exception): \S")
_FILLED_IN = 2  # words that a message may take from elsewhere, such as a branch's name


class OwnWords:
    """The texts of one hook's files."""

    def __init__(self, texts: Iterable[str]) -> None:
        sources = list(texts)
        self._text = "\n".join(sources)
        self._pairs = set(pairwise(words_of(self._text)))
        self._words = set(words_of(self._text))
        self._last_resorts = [text for source in sources for text in _last_resorts(source)]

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

    def _is_foreign(self, line: str, given: set[str]) -> bool:
        if any(found not in self._text for found in _EXCEPTION.findall(line)):
            return True
        if self.is_last_resort(line):
            return True
        words = words_of(line)
        own = {word for pair in pairwise(words) if pair in self._pairs for word in pair}
        foreign = set(words) - own - given
        return len(foreign) > _FILLED_IN and len(foreign) >= 2 * len(own)


def words_of(text: str) -> list[str]:
    """In lower case, and without paths and numbers, which differ from run to run."""
    return _WORD.findall(_PATH_OR_ESCAPE.sub(" ", text).lower())


def _last_resorts(source: str) -> Iterator[str]:
    """What Python code says only after it has caught just any exception."""
    if "except" not in source:
        return
    with suppress(SyntaxError, ValueError, RecursionError):
        for handler in ast.walk(ast.parse(source)):
            if isinstance(handler, ast.ExceptHandler) and _catches_all(handler):
                yield from (text for text in _phrases_in(handler) if source.count(text) == 1)


def _phrases_in(code: ast.AST) -> Iterator[str]:
    for node in ast.walk(code):
        if isinstance(node, ast.Constant) and " " in (text := str(node.value).strip()):
            yield text


def _catches_all(handler: ast.ExceptHandler) -> bool:
    return handler.type is None or ast.unparse(handler.type) in ("Exception", "BaseException")
