"""Reads the patterns in rules as their authors do, for the runtimes' rulebooks."""

import os
import re
from pathlib import Path
from typing import Literal

from workbench.engine.rules.book import Rulebook, Scope

_CHOICE = re.compile(r"\{([\w.*/-]*(?:,[\w.*/-]*)+)\}|\(([\w. -]+(?:\|[\w. -]+)+)\)")
_VARIABLE = re.compile(r"\$\{?(HOME|PWD|\w+_PROJECT_DIR)\}?/")
# Many projects have a `var` or a `private` of their own, so those count only with what follows.
_SYSTEM_FOLDER = re.compile(
    r"/(Users|home|root|etc|tmp|usr|opt|mnt|var/(lib|run|folders)|private/(etc|tmp|var))(/|$)"
)
_MOST_CHOICES = 32


def choices(pattern: str) -> list[str]:
    """A pattern for each way through its `{a,b}` and `(a|b)`. Empty if there are too many."""
    done: list[str] = []
    open_ones = [pattern]
    while open_ones and len(done) + len(open_ones) <= _MOST_CHOICES:
        text = open_ones.pop(0)
        if found := _CHOICE.search(text):
            options = re.split("[,|]", found[1] or found[2])
            open_ones += [text[: found.start()] + each + text[found.end() :] for each in options]
        else:
            done.append(text)
    return [] if open_ones else done


def path_scopes(
    book: Rulebook, kind: Literal["read", "write"], pattern: str, slash: Path
) -> list[Scope]:
    """`//x` starts at the root, `/x` at `slash`, `~/x` at the home, and the rest at the cwd."""
    start, meant = book.cwd, None
    if pattern.startswith("//"):
        start = Path("/")
    elif pattern.startswith("~/"):
        start, pattern = book.home, pattern[1:]
    elif pattern.startswith("/"):
        start, meant = slash, _meant_by_slash(book, pattern, slash)
    elif variable := _VARIABLE.match(pattern):
        meant = book.home if variable[1] == "HOME" else book.setup.project
        pattern = pattern[variable.end() :]
    pattern = pattern.removeprefix("./").lstrip("/")
    if pattern in ("", ".") or "\\" in pattern:
        return []
    return [Scope(kind, text, start, meant) for text in choices(pattern)]


def _meant_by_slash(book: Rulebook, pattern: str, slash: Path) -> Path | None:
    """Where a path with one slash leads for its author, if not from `slash`."""
    first_name = pattern.split("/")[1]
    if slash == Path("/") or os.path.lexists(slash / first_name):
        return None
    project = book.setup.project
    if _SYSTEM_FOLDER.match(pattern) or pattern.startswith(f"{project}/"):
        return Path("/")
    return project if slash != project and os.path.lexists(project / first_name) else None


def star_free(text: str) -> str:
    """A text whose stars are plain characters, as a scope has it."""
    return text.replace("*", "\\*")
