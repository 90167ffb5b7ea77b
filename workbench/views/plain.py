"""Helpers for text: users' words made safe and short, and columns. Nothing here loads a template library."""

import re
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from workbench.engine.findings import Finding

WIDTH = 100
"""Where sentences wrap in a terminal."""

_INVISIBLE = re.compile(
    "[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff]"
)
_SCRATCH = re.compile(
    r"""(?<![\w.@+-])(?:/[\w.@+-]+){0,12}/workbench-[0-9a-f]{12}/(?:work/[\w.-]+|(\w+))"""
)
_PYTHONS = [
    (Path(prefix), "<python>")
    for prefix in (sys.prefix, sys.base_prefix)
    if not prefix.startswith("/usr")
]
_project: ContextVar[Path | None] = ContextVar("project", default=None)


@contextmanager
def inside(project: Path | None) -> Iterator[None]:
    """Meanwhile, this folder is shown as `<project>`."""
    token = _project.set(project)
    try:
        yield
    finally:
        _project.reset(token)


def visible(text: object) -> str:
    """Control characters, direction marks and lone surrogates as escapes. Newlines and tabs stay."""
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def shown(text: object) -> str:
    """`visible`, and with stand-ins such as `<project>` for a bench's folders and for Python's own."""
    return visible(_with_stand_ins(str(text)))


def line(text: object, limit: int = 200) -> str:
    """One safe line of at most `limit` characters."""
    flat = (
        visible(_with_stand_ins(str(text)).strip(" \t\n")[: limit + 1])
        .replace("\n", "\\n")
        .replace("\t", " ")
    )
    return flat if len(flat) <= limit else flat[: limit - 3] + "..."


def clip(text: object, limit: int = 2000, lines: int = 40) -> str:
    """The safe start of a text, with a last line that says how much is left out."""
    whole = _with_stand_ins(str(text)).strip("\n")
    kept = "\n".join(whole[:limit].split("\n")[:lines])
    left = len(whole) - len(kept)
    return visible(kept) + (f"\n[clipped: {count(left, 'more character')}]" if left else "")


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 hook`, `2 hooks`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def seconds(duration: float) -> str:
    """`24 ms`, `1.5 s`."""
    return f"{duration:.1f} s" if duration >= 0.9995 else f"{max(duration * 1000, 1):.0f} ms"


def wrap(text: object, first: str = "", rest: str | None = None) -> str:
    """Safe text, wrapped at spaces. `first` goes before its first line, and `rest` before the others."""
    rest = " " * len(first) if rest is None else rest
    fold = textwrap.TextWrapper(
        max(WIDTH - len(rest), 40), break_long_words=False, break_on_hyphens=False
    )
    parts = [part for paragraph in shown(text).split("\n") for part in fold.wrap(paragraph) or [""]]
    return "\n".join(
        ((rest if index else first) + part).rstrip() for index, part in enumerate(parts)
    )


def columns(rows: Iterable[Sequence[object]], indent: str = "", limit: int = 60) -> str:
    """Rows of equal length in aligned columns. Each cell is one safe line; all but the last are cut at `limit`."""
    cells = [[*(line(cell, limit) for cell in row[:-1]), line(row[-1], 400)] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join((indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells)


def finding(found: Finding, indent: str = "", named: bool = True) -> str:
    """A finding with its place and its fix. The corrected lines are not wrapped, so that they can be copied."""
    hook = f" in {found.hook}" if named and found.hook else ""
    advice, _, corrected = clip(found.fix).partition("\n")
    parts = (
        indent + line(f"{found.severity} {found.code}{hook} ({found.where})", 400),
        wrap(clip(found.message), indent + "  "),
        advice and wrap(advice, indent + "  fix: "),
        textwrap.indent(corrected, indent + " " * 7),
    )
    return "\n".join(filter(None, parts))


def paragraphs(*parts: str) -> str:
    """The parts that are not empty, with blank lines between them."""
    return "\n\n".join(filter(None, parts))


def _with_stand_ins(text: str) -> str:
    for folder, name in ((_project.get(), "<project>"), *_PYTHONS):
        if folder and folder.name and str(folder) in text:
            text = re.sub(rf"(?<![\w.-]){re.escape(str(folder))}(?![\w-]|\.\w)", name, text)
    return (
        _SCRATCH.sub(lambda found: f"<{found[1] or 'project'}>", text)
        if "/workbench-" in text
        else text
    )
