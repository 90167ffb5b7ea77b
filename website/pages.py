"""Tidies rendered pages, and checks the links of the built site."""

import posixpath
import re
from collections.abc import Callable, Iterator
from html import escape, unescape
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup, Tag
from markdown.extensions.toc import slugify
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

_DOWNLOAD = (
    '<p class="download" data-search-exclude><a href="{}" download>Download this notebook</a></p>'
)


def plain_notebook(html: str, path: str, url_of: Callable[[str], str]) -> str:
    """A notebook's cells in the theme's own markup, without JupyterLab's 600 KB of styles and its scripts.

    `url_of` gives the address of a page, from its path among the site's sources.
    """
    parts = []
    for part in BeautifulSoup(html, "html.parser").select(
        ".jp-RenderedMarkdown, .highlight-ipynb, .jp-OutputArea-output"
    ):
        if "highlight-ipynb" in part.get_attribute_list("class"):
            parts.append(_code(part.get_text().strip("\n")))
        elif "jp-OutputArea-output" in part.get_attribute_list("class"):
            parts.append(f'<div class="output" data-search-exclude>{part.decode_contents()}</div>')
        else:
            parts.append(_prose(part, url_of))
    download = _DOWNLOAD.format(escape(url_of(f"download/{posixpath.basename(path)}")))
    return "\n".join(parts).replace("</h1>", f"</h1>{download}", 1)


def _code(source: str) -> str:
    """A `%%hook` cell is bash, unless its body names another language."""
    formatter = HtmlFormatter(wrapcode=True)
    first, _, body = source.partition("\n")
    if not first.startswith("%%"):
        return highlight(source, get_lexer_by_name("ipython3"), formatter)
    language = "python" if body.startswith("#!") and "python" in body.partition("\n")[0] else "bash"
    language = (
        "yaml" if first.endswith(".yaml") else "json" if first.endswith(".json") else language
    )
    marked = highlight(body, get_lexer_by_name(language), formatter)
    return marked.replace("<code>", f'<code><span class="k">{escape(first)}</span>\n', 1)


def _prose(cell: Tag, url_of: Callable[[str], str]) -> str:
    """A link to another notebook, or to `../docs/`, works in JupyterLab as written, and is mended for the site."""
    for anchor in cell.select("a.anchor-link"):
        anchor["class"] = "headerlink"
    for link in cell.select("a[href]:not(.headerlink)"):
        address = urlsplit(str(link["href"]))
        if not address.scheme:
            target = posixpath.normpath(f"notebooks/{unquote(address.path)}").removeprefix("docs/")
            fragment = f"#{slugify(unquote(address.fragment), '-')}" if address.fragment else ""
            link["href"] = (url_of(target) if address.path else "") + fragment
    for block in cell.select("pre:not(:has(code))"):
        block.insert(0, BeautifulSoup(f"<code>{block.decode_contents()}</code>", "html.parser"))
        for child in block.contents[1:]:
            child.extract()
    return cell.decode_contents()


def verbatim(html: str) -> str:
    """A stand-in that carries HTML past Markdown, which would rearrange it. `for_site` puts it back."""
    return f'<div data-verbatim="{html.encode().hex()}"></div>'


def for_site(html: str) -> str:
    """Keep the first of equal style blocks: every result brings the same one."""
    html = re.sub(
        r'<div data-verbatim="(\w*)">\s*</div>',
        lambda found: bytes.fromhex(found[1]).decode(),
        html,
    )
    seen: set[str] = set()

    def once(block: re.Match[str]) -> str:
        first = block[0] not in seen
        seen.add(block[0])
        return block[0] if first else ""

    return re.sub(r"(?s)<style\b.*?</style>", once, html)


def broken_links(site: Path) -> Iterator[str]:
    """Each link or resource of the built pages that leads to no file, or to no anchor in it."""
    pages = {
        page.resolve(): page.read_text("utf-8")
        for page in site.rglob("*.html")
        if page.name != "404.html"
    }
    anchors = {
        page: set(map(unescape, re.findall(r'\bid="([^"]*)"', html)))
        for page, html in pages.items()
    }
    for page, html in pages.items():
        for written in set(
            re.findall(r'<(?:a|link|img|script)\b[^>]*?\b(?:href|src)="([^"]*)"', html)
        ):
            address = urlsplit(unescape(written))
            target = (page.parent / unquote(address.path)).resolve() if address.path else page
            target = target / "index.html" if target.is_dir() else target
            lost = address.fragment and unquote(address.fragment) not in anchors.get(target, ())
            if not address.scheme and (lost or not target.exists()):
                yield f"{page.relative_to(site.resolve())} has a broken link: {written}"
