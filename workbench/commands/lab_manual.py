"""The pages of the manual that `workbench lab` puts beside the notebooks, as Markdown.

The guides are the site's own. What the site generates is here in short, from the same tables.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from workbench import runtimes
from workbench.engine.runtime import Runtime
from workbench.findings.catalogue import CATALOGUE
from workbench.packs.table import PACKS
from workbench.views.explanations import explain
from workbench.views.summary import imitated

FOLDER = "manual"

# In a notebook's JSON, where the quotes are escaped.
_REFERENCE = re.compile(rb'<span data-page=\\"([\w/-]+\.md)\\">(.*?)</span>')
_LINK_TO_PAGE = re.compile(r"\[([^]]+)\]\(([\w./-]+\.(?:md|ipynb))(?:#[\w.-]*)?\)")
_GENERATED_PART = "<!-- part:"


def with_links(notebook: bytes) -> bytes:
    """A notebook's file, in which each reference to the manual is a link to its page here."""
    return _REFERENCE.sub(rb"[\2](%s/\1)" % FOLDER.encode(), notebook)


def files() -> dict[str, bytes]:
    """Each page, by its path from the notebooks' folder."""
    pages = _written()
    pages["reference/findings.md"] = _explained("Findings", CATALOGUE)
    pages["reference/packs.md"] = _explained("Packs", PACKS)
    pages["runtimes/index.md"] = _overview(runtimes.every())
    for runtime in runtimes.every():
        pages[f"runtimes/{runtime.name}.md"] = _runtime_page(runtime)
    return {
        f"{FOLDER}/{path}": _without_dead_links(text, path, pages).encode()
        for path, text in pages.items()
    }


def _written() -> dict[str, str]:
    """The pages that are whole without the site's build."""
    package = Path(__file__).parents[1]
    docs = package / "docs" if (package / "docs").is_dir() else package.parent / "docs"
    paths = sorted([*docs.glob("guide/*.md"), *docs.glob("reference/*.md")])
    pages = {path.relative_to(docs).as_posix(): path.read_text("utf-8") for path in paths}
    # The Python reference is only a list of names, for which the build fetches the docstrings.
    pages.pop("reference/python.md", None)
    return {path: text for path, text in pages.items() if _GENERATED_PART not in text}


def _without_dead_links(text: str, path: str, pages: Collection[str]) -> str:
    def link_or_words(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), link[2]))
        return link[0] if target in pages else link[1]

    return _LINK_TO_PAGE.sub(link_or_words, text)


def _explained(title: str, names: Iterable[str]) -> str:
    sections = [f"## {name}\n\n````text\n{explain(name)}\n````" for name in sorted(names)]
    return "\n\n".join([f"# {title}", *sections])


def _overview(every: Iterable[Runtime]) -> str:
    rows = [
        (
            f"[{runtime.title}]({runtime.name}.md)",
            runtime.release,
            runtime.evidence,
            f"`{runtime.moments['before_tool'].name}`",
            ", ".join(runtime.handlers),
        )
        for runtime in every
    ]
    heads = ("Runtime", "Release", "Evidence", "Event for a guard", "Handlers")
    return f"# Runtimes\n\n{_table(heads, rows)}"


def _runtime_page(runtime: Runtime) -> str:
    events = [(f"`{spec.name}`", spec.fires, spec.prevents) for spec in runtime.events.values()]
    options = [(f"`{name}`", spec.meaning) for name, spec in runtime.options.items()]
    blocks = [
        f"# {runtime.title}",
        f"{imitated(runtime.about)} {runtime.trust}",
        "## Events",
        _table(("Event", "Fires", "A block prevents"), events),
    ]
    if options:
        blocks += ["## Options", _table(("In `bench.options`", "Meaning"), options)]
    differences = "\n".join(f"- {each}" for each in runtime.differences)
    return "\n\n".join([*blocks, "## Known differences", differences])


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Iterable[str]) -> str:
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

    return "\n".join(map(line, [heads, ["---"] * len(heads), *rows]))
