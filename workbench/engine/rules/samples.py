"""Calls made from a rule's scope.

A wildcard is filled with text that nobody writes. So another rule matches such a call only through
a wildcard of its own, and one that matches them all covers the whole scope.
"""

import re
import shlex
from collections.abc import Iterator
from os.path import normpath
from pathlib import Path

from workbench.engine.rules.book import STAR, Rulebook, Scope
from workbench.engine.steps import Call, bash, edit, read, write
from workbench.engine.tables import filled
from workbench.formats import shell

FILLER = "xyz"

_ARGUMENTS = "qz7 --jq=9 k/zq.j"
_FOLDERS = "qz7/jq 9/.k.zq"
_BROKEN = {"a syntax error", "an open single quote", "an unfinished statement"}


def samples(book: Rulebook, scope: Scope) -> Iterator[Call]:
    """The plainest comes first. Some lie at the scope's edge, and the rule need not match those."""
    if scope.kind == "command":
        yield from (book.native(bash(line)) for line in _lines(scope.text))
    elif scope.kind == "url":
        for filler in (FILLER, f"qz7.{FILLER}"):
            url = STAR.sub(filler, scope.text)
            yield Call(book.fetch_tool, {"url": url if "://" in url else f"https://{url}"})
    elif scope.kind == "tool":
        yield from _of_tool(book, scope)
    else:
        for path in _paths(scope):
            yield from file_calls(book, scope.kind, path)


def file_calls(book: Rulebook, kind: str, path: Path) -> Iterator[Call]:
    """The ways to read, or to write, a file."""
    word = shlex.quote(str(path))
    if kind == "read":
        calls = [read(path), bash(f"cat {word}")]
    else:
        calls = [edit(path), write(path), bash(f"touch {word}")]
    return (book.native(call) for call in calls if call.tool in book.runtime.actions)


def completed(line: str) -> str:
    """A command line with its last quote closed. Empty if it is no valid line even so."""
    for ending in ("", '"', "'"):
        if not _BROKEN & shell.read(line + ending).constructs:
            return line + ending
    return ""


def _lines(pattern: str) -> Iterator[str]:
    fillings = [(pattern.rstrip("* ") if pattern.endswith("*") else pattern, FILLER)]
    fillings += [(pattern, FILLER), (pattern, _ARGUMENTS)]
    lines = (STAR.sub(filler, text).replace("\\*", "*") for text, filler in fillings)
    return filter(None, map(completed, dict.fromkeys(lines)))


def _paths(scope: Scope) -> Iterator[Path]:
    # Of a set such as `[abc]` or `?`, one member is tried. `Rulebook.can_be_tried` knows that.
    pattern = re.sub(r"\[(\w)[^\]]*\]", r"\1", scope.text).replace("?", "q")
    short = pattern.replace("**/", "").replace("**", "*").replace("*", FILLER)
    deep = pattern.replace("**", _FOLDERS).replace("*", ".qz7")
    names = [short, deep, f"{short}/{FILLER}", f"{_FOLDERS}/{short}"]
    start = scope.meant_start or scope.start
    return (Path(normpath(f"{start}/{name}".replace("//", "/"))) for name in dict.fromkeys(names))


def _of_tool(book: Rulebook, scope: Scope) -> Iterator[Call]:
    spec = book.runtime.tools.get(scope.text)
    if spec is None:
        yield Call(STAR.sub(FILLER, scope.text), {})
    elif spec.action == "bash":
        yield from samples(book, Scope("command", "*"))
    elif spec.name == book.fetch_tool:
        yield from samples(book, Scope("url", "*.example"))
    elif "path" in spec.keys:
        for folder in (book.cwd, book.cwd / _FOLDERS, Path("/")):
            path = {spec.keys["path"]: str(folder / FILLER)}
            yield Call(spec.name, filled(dict(spec.example), book.cwd) | path)
    else:
        texts = {key: FILLER for key, value in spec.example.items() if isinstance(value, str)}
        yield Call(spec.name, {**spec.example, **texts, **scope.input})
