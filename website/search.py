"""Gives the theme's search box an index of the built pages, and a worker that ranks them.

The worker is in `playground/search/`, with the site's other scripts. To index a built site again
after a change here or there, run `python -m website.search SITE`.
"""

import json
import re
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch
from html import escape
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup, Tag

from website.playground import build as playground

# Results hold ids, times and paths, which differ from build to build.
_LEFT_OUT = "[data-search-exclude], .wb, style, svg, .headerlink, .tabbed-labels, .filename, thead"
_ARTICLE = re.compile(r"<article\b.*</article>", re.DOTALL)
_HEADINGS = ("h1", "h2", "h3", "h4")
_LINES = ("p", "li", "tr", "dt", "dd", "summary")

SUMMARIES: dict[str, str] = tomllib.loads(
    Path(__file__).with_name("summaries.toml").read_text("utf-8")
)

_WEIGHTS = {
    "cookbook/": 0.6,  # it repeats each recipe's summary
    "cookbook/*": 1.2,
    "runtimes/*/*/": 0.8,
    "runtimes/manuals/": 0.7,
    "runtimes/surprises/": 0.7,
    "reference/contributing/": 0.5,
    "reference/figures/": 0.6,
    "reference/python/": 0.7,
    "reference/*": 0.85,
}
"""A page that teaches or solves goes before one that lists. The first pattern that fits counts."""


@dataclass
class _Section:
    """A heading, and what stands under it. The page's own title has no anchor."""

    title: str
    anchor: str
    lines: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)


def summary_of(address: str) -> str:
    """Empty if the page has none."""
    return next((text for each, text in SUMMARIES.items() if fnmatch(address, each)), "")


def with_lasting_marks(html: str) -> str:
    """The theme removes `data-search-exclude` where it has a value, and Markdown gives it one."""
    return html.replace(' data-search-exclude="data-search-exclude"', " data-search-exclude")


def install(site: Path) -> None:
    """Replace the theme's entries and its worker. Without npm, the theme's worker stays."""
    path = site / "search/search_index.json"
    index = json.loads(path.read_text("utf-8"))
    index["docs"] = list(entries(site))
    path.write_text(json.dumps(index, separators=(",", ":")), "utf-8")
    if playground.has_npm():
        playground.install_packages()
        (worker,) = site.resolve().glob("assets/javascripts/workers/search.*.min.js")
        bundle = ["npm", "run", "--silent", "search-worker", "--", f"--outfile={worker}"]
        subprocess.run(bundle, cwd=playground.HERE, check=True)


def entries(site: Path) -> Iterator[dict[str, Any]]:
    """One for each page and each of its sections. As in the theme's own, the texts are HTML."""
    for path in sorted(site.rglob("index.html")):
        address = path.relative_to(site).as_posix().removesuffix("index.html")
        weight = next((value for each, value in _WEIGHTS.items() if fnmatch(address, each)), 1)
        for section in _sections(path.read_text("utf-8")):
            yield {
                "location": f"{address}#{section.anchor}" if section.anchor else address,
                "title": escape(section.title, quote=False),
                "summary": "" if section.anchor else escape(summary_of(address), quote=False),
                # A recipe's tabs say much the same, and should not count eight times.
                "text": escape("\n".join(dict.fromkeys(section.lines)), quote=False),
                "code": " ".join(dict.fromkeys(section.code)),
                "boost": weight,
            }


def _sections(html: str) -> list[_Section]:
    found = _ARTICLE.search(html)
    if not found:
        return []
    article = BeautifulSoup(found[0], "html.parser")
    for part in article.select(_LEFT_OUT):
        part.extract()

    sections: list[_Section] = []
    for part in article.find_all([*_HEADINGS, *_LINES, "pre"]):
        if part.name == "h1":
            sections.append(_Section(_text(part), ""))
        elif not sections:
            continue
        elif part.name in _HEADINGS and part.get("id"):
            sections.append(_Section(_text(part), str(part["id"])))
        elif part.name == "pre":
            sections[-1].code += re.findall(r"\w+", part.get_text())
        elif not part.find([*_LINES, "pre"]) and (line := _text(part)):
            sections[-1].lines.append(line)
    return sections


def _text(part: Tag) -> str:
    if part.name == "tr":
        return " · ".join(filter(None, map(_text, part.find_all(["td", "th"]))))
    return " ".join(part.get_text().split())


if __name__ == "__main__":
    install(Path(sys.argv[1]))
