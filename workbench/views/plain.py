"""Helpers for text output: users' text made safe and short, wrapped lines, and columns."""

import os
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from workbench.engine.findings import Finding
from workbench.views.repeats import grouped

WIDTH = 100
"""Where sentences wrap in a terminal."""

MOST_PLACES = 8
"""Of a finding that repeats."""

_NARROWEST = 40  # a deep indent still leaves this much for the text

_INVISIBLE = re.compile(
    "[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff]"
)
# A bench's temporary folder, followed by its project or by a named folder such as `home`.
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
    """Within the block, this folder is shown as `<project>`."""
    token = _project.set(project)
    try:
        yield
    finally:
        _project.reset(token)


def visible(text: object) -> str:
    """Escape control characters, direction marks and lone surrogates. Newlines and tabs stay."""
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def shown(text: object) -> str:
    """`visible`, with placeholders such as `<project>` for a bench's folders and for Python's."""
    return visible(_with_placeholders(str(text)))


def line(text: object, limit: int = 200) -> str:
    """One safe line of at most `limit` characters."""
    start = _with_placeholders(str(text)).strip(" \t\n")[: limit + 1]
    flat = visible(start).replace("\n", "\\n").replace("\t", " ")
    if len(flat) <= limit:
        return flat
    return flat[: limit - 3] + "..."


def clip(text: object, limit: int = 2000, lines: int = 40) -> str:
    """The safe start of a text, with a last line that says how much is left out."""
    whole = _with_placeholders(str(text)).strip("\n")
    kept = "\n".join(whole[:limit].split("\n")[:lines])
    left_out = len(whole) - len(kept)
    if not left_out:
        return visible(kept)
    return f"{visible(kept)}\n[clipped: {count(left_out, 'more character')}]"


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 hook`, `2 hooks`."""
    if number != 1:
        noun = plural or noun + "s"
    return f"{number:,} {noun}"


def seconds(duration: float) -> str:
    """`24 ms`, `1.5 s`."""
    if duration >= 0.9995:  # this would round to 1000 ms
        return f"{duration:.1f} s"
    return f"{max(duration * 1000, 1):.0f} ms"


def wrap(text: object, first: str = "", rest: str | None = None) -> str:
    """Safe text, wrapped at spaces. `first` starts its first line, and `rest` the others."""
    if rest is None:
        rest = " " * len(first)
    width = max(WIDTH - len(rest), _NARROWEST)
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    parts = []
    for paragraph in shown(text).split("\n"):
        parts += wrapper.wrap(paragraph) or [""]
    indented = [first + parts[0], *(rest + part for part in parts[1:])]
    return "\n".join(part.rstrip() for part in indented)


def columns(rows: Iterable[Sequence[object]], indent: str = "", limit: int = 60) -> str:
    """Rows of equal length in aligned columns.

    Each cell is one safe line. All but the last of a row are cut at `limit`.
    """
    cells = [[*(line(cell, limit) for cell in row[:-1]), line(row[-1], 400)] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    aligned = ["  ".join(map(str.ljust, row, widths)) for row in cells]
    return "\n".join((indent + row).rstrip() for row in aligned)


def finding(found: Finding, indent: str = "", named: bool = True) -> str:
    """A finding with its place and its fix. `named` adds the name of its hook."""
    title = f"{found.severity} {found.code}"
    if named and found.hook:
        title += f" in {found.hook}"
    parts = [
        indent + line(f"{title} ({found.where})", 400),
        wrap(clip(found.message), indent + "  "),
    ]
    advice, _, corrected = clip(found.fix).partition("\n")
    label = "  fix: "
    if advice:
        parts.append(wrap(advice, indent + label))
    # The corrected lines are not wrapped, so that they can be copied.
    parts.append(textwrap.indent(corrected, indent + " " * len(label)))
    if found.edit:
        parts.append(f"{indent}  tried: this edit clears the finding, on a copy")
    page = site_address(found.page) or f"workbench explain {found.code}"
    parts.append(f"{indent}  docs: {line(page, 400)}")
    return "\n".join(filter(None, parts))


def findings(every: Iterable[Finding]) -> list[str]:
    """A paragraph for each finding. Repeats are only listed, under the first."""
    written = []
    for group in grouped(every):
        lines = [finding(group.first)]
        if places := group.places:
            lines.append(f"  also in {count(len(places), 'more place')}:")
            lines += [f"    {line(place)}" for place in places[:MOST_PLACES]]
            lines += ["    and others, which --json lists"] * bool(places[MOST_PLACES:])
        written.append("\n".join(lines))
    return written


def site_address(page: str) -> str:
    """The address of a page of the manual. Empty unless `WORKBENCH_SITE_URL` says where that is."""
    site = os.environ.get("WORKBENCH_SITE_URL")
    if not site:
        return ""
    return f"{site.rstrip('/')}/{page}"


def paragraphs(*parts: str) -> str:
    """The parts that are not empty, with blank lines between them."""
    return "\n\n".join(filter(None, parts))


def _with_placeholders(text: str) -> str:
    for folder, placeholder in ((_project.get(), "<project>"), *_PYTHONS):
        if folder and folder.name and str(folder) in text:
            whole_folder = rf"(?<![\w.-]){re.escape(str(folder))}(?![\w-]|\.\w)"
            text = re.sub(whole_folder, placeholder, text)
    if "/workbench-" in text:  # much quicker than the pattern
        text = _SCRATCH.sub(lambda found: f"<{found[1] or 'project'}>", text)
    return text
