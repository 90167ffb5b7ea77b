"""Tidies rendered pages, and checks the built site."""

import posixpath
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from html import escape, unescape
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup, Tag
from markdown.extensions.toc import slugify
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from website.environment import ROOT, TEMPORARY_PREFIX, THIS_SITE

_DOWNLOAD = (
    '<p class="download" data-search-exclude><a href="{}" download>Download this notebook</a></p>'
)
_CELL_PARTS = ".jp-RenderedMarkdown, .highlight-ipynb, .jp-OutputArea-output"
_VERBATIM = re.compile(r'<div data-verbatim="(\w*)">\s*</div>')
_STYLE = re.compile(r"<style\b.*?</style>", re.DOTALL)
_CODE_BLOCK = re.compile(r'<div class="(?:[\w -]+ )?highlight(?=[ "])')
_ID = re.compile(r'<\w[^<>]*?\sid="([^"]*)"')
_ADDRESS_IN_TEXT = re.compile(re.escape(THIS_SITE) + r"/([\w/#-]+)(?![^<]*>)")
_LINK = re.compile(r'<(?:a|link|img|script)\b[^>]*?\b(?:href|src)="([^"]*)"')


def plain_notebook(html: str, path: str, url_of: Callable[[str], str]) -> str:
    """A notebook's cells in the theme's markup, without JupyterLab's scripts and 600 KB of styles.

    `url_of` gives the address of a page, from its path among the site's sources.
    """
    parts = []
    for part in BeautifulSoup(html, "html.parser").select(_CELL_PARTS):
        if "highlight-ipynb" in part.get_attribute_list("class"):
            parts.append(_code(part.get_text().strip("\n")))
        elif "jp-OutputArea-output" in part.get_attribute_list("class"):
            parts.append(f'<div class="output" data-search-exclude>{part.decode_contents()}</div>')
        else:
            parts.append(_prose(part, url_of))
    download = _DOWNLOAD.format(escape(url_of(f"download/{posixpath.basename(path)}")))
    return "\n".join(parts).replace("</h1>", f"</h1>{download}", 1)


def _code(source: str) -> str:
    """A code cell, highlighted."""
    formatter = HtmlFormatter(wrapcode=True)
    magic, _, body = source.partition("\n")
    if not magic.startswith("%%"):
        return highlight(source, get_lexer_by_name("ipython3"), formatter)
    marked = highlight(body, get_lexer_by_name(_language(magic, body)), formatter)
    return marked.replace("<code>", f'<code><span class="k">{escape(magic)}</span>\n', 1)


def _language(magic: str, body: str) -> str:
    """The language of a cell magic's body: from the file that it writes, or from its shebang."""
    if magic.endswith(".yaml"):
        return "yaml"
    if magic.endswith(".json"):
        return "json"
    first_line = body.partition("\n")[0]
    if first_line.startswith("#!") and "python" in first_line:
        return "python"
    return "bash"


def _prose(cell: Tag, url_of: Callable[[str], str]) -> str:
    """A Markdown cell, with its links and code blocks as the theme expects them."""
    for anchor in cell.select("a.anchor-link"):
        anchor["class"] = "headerlink"
    for link in cell.select("a[href]:not(.headerlink)"):
        link["href"] = _site_link(str(link["href"]), url_of)
    for block in cell.select("pre:not(:has(code))"):
        block.insert(0, BeautifulSoup(f"<code>{block.decode_contents()}</code>", "html.parser"))
        for child in block.contents[1:]:
            child.extract()
    return cell.decode_contents()


def _site_link(href: str, url_of: Callable[[str], str]) -> str:
    """Links to notebooks and to `../docs/` are written for JupyterLab. Rewrite one for the site."""
    address = urlsplit(href)
    if address.scheme:
        return href
    url = ""
    if address.path:
        target = posixpath.normpath(f"notebooks/{unquote(address.path)}")
        url = url_of(target.removeprefix("docs/"))
    if address.fragment:
        url += "#" + slugify(unquote(address.fragment), "-")
    return url


def verbatim(html: str) -> str:
    """A placeholder for HTML that Markdown would rearrange. `for_site` puts the HTML back."""
    return f'<div data-verbatim="{html.encode().hex()}"></div>'


def for_site(html: str) -> str:
    """Restore `verbatim` HTML, and drop repeated style blocks: every result brings the same one."""
    html = _VERBATIM.sub(lambda found: bytes.fromhex(found[1]).decode(), html)
    seen: set[str] = set()

    def once(block: re.Match[str]) -> str:
        if block[0] in seen:
            return ""
        seen.add(block[0])
        return block[0]

    return _STYLE.sub(once, html)


def without_copy_buttons(html: str) -> str:
    """For a page whose blocks the build does not run."""
    return _CODE_BLOCK.sub(r"\g<0> no-copy", html)


def hide_folders(html: str, name: str) -> str:
    """Put a plain name in place of each temporary folder in a trace."""
    temporary = str(Path(tempfile.gettempdir()).resolve())
    html = re.sub(rf"{re.escape(temporary)}/[\w-]*", name, html)
    # A long command is cut short, perhaps inside the folder's name.
    html = re.sub(rf"{re.escape(posixpath.dirname(temporary))}/[\w-]*(?=…|\.\.\.)", name, html)
    # Claude Code names a transcript's folder after the project's path, with dashes.
    return re.sub(re.sub(r"[^A-Za-z0-9]", "-", temporary) + r"-[\w-]*", "-project", html)


def with_relative_links(html: str, to_root: str) -> str:
    """Make the engine's links to the manual work wherever the site is served."""
    html = _ADDRESS_IN_TEXT.sub(rf'<a href="{to_root}\1">\1</a>', html)
    return html.replace(f"{THIS_SITE}/", to_root)


def problems(site: Path) -> Iterator[str]:
    """Each broken link, repeated id and path of this machine in the built pages."""
    pages = {
        page.resolve(): page.read_text("utf-8")
        for page in site.rglob("*.html")
        if page.name != "404.html"  # it is served at any depth, so its links are absolute
    }
    ids = {page: Counter(map(unescape, _ID.findall(html))) for page, html in pages.items()}
    for page, html in pages.items():
        name = page.relative_to(site.resolve())
        for link in set(_LINK.findall(html)):
            if _is_broken(unescape(link), page, ids):
                yield f"{name} has a broken link: {link}"
        for anchor, count in ids[page].items():
            if count > 1:
                yield f"{name} repeats an id: {anchor}"
        for private in (f"{ROOT}/", TEMPORARY_PREFIX, THIS_SITE):
            if found := re.search(re.escape(private) + r"[^\s<]*", html):
                yield f"{name} shows a path of the build: {found[0]}"


def _is_broken(link: str, page: Path, anchors: dict[Path, Counter[str]]) -> bool:
    address = urlsplit(link)
    if address.scheme:
        return False
    target = page
    if address.path:
        target = (page.parent / unquote(address.path)).resolve()
    if target.is_dir():
        target /= "index.html"
    if address.fragment and not address.path.endswith("try/"):  # there it holds an example
        return unquote(address.fragment) not in anchors.get(target, ())
    return not target.exists()
