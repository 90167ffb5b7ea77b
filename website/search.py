"""What the theme's search is given to index, and how it ranks."""

from pathlib import Path

from bs4 import BeautifulSoup


def searchable(html: str) -> str:
    """A page without its traces and other excluded parts.

    The theme's own `data-search-exclude` ends at the first nested tag of the same name.
    """
    soup = BeautifulSoup(html, "html.parser")
    for part in soup.select(".wb, [data-search-exclude]"):
        part.extract()
    return str(soup)


def rank_exact_titles_first(site: Path) -> None:
    (worker,) = site.glob("assets/javascripts/workers/search.*.min.js")
    ours = Path(__file__).with_suffix(".js").read_text("utf-8")
    worker.write_text(ours + worker.read_text("utf-8"), "utf-8")
