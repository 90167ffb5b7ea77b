"""Connects `website` to MkDocs. The work is done there, in functions that know little of MkDocs."""

import logging
import sys
import tempfile
from contextlib import ExitStack
from html import escape
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import event_priority
from mkdocs.structure.files import File, Files
from mkdocs.structure.nav import Link, Navigation
from mkdocs.structure.pages import Page

# MkDocs loads this file on its own, with only its own folder on the path.
sys.path.insert(0, str(Path(__file__).parent.parent))

from website import contents, cookbook, environment, notebooks, pages, reference, search, snippets
from website.environment import REPO_URL, ROOT, SITE_URL
from website.playground import build as playground
from website.playground import clinic

EXECUTED = ROOT / "build"
log = logging.getLogger("mkdocs.hooks.workbench")
during_build = ExitStack()


def on_config(config: MkDocsConfig) -> None:
    if SITE_URL:
        config.site_url = f"{SITE_URL}/"
    if REPO_URL:  # not `repo_url`, with which the theme would call the host's API from each page
        link = {"icon": "fontawesome/brands/git-alt", "link": REPO_URL, "name": "The repository"}
        config.extra["social"] = [link]
    for section in config.nav or ():
        if "Runtimes" in section:
            section["Runtimes"][1:1] = reference.runtimes_navigation()


def on_pre_build(config: MkDocsConfig) -> None:
    during_build.enter_context(environment.isolated())


@event_priority(100)
def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the executed notebooks, their clean originals, the wheel and the generated pages."""
    sources = sorted((ROOT / "notebooks").glob("*.ipynb"))
    try:
        notebooks.execute_all(sources, EXECUTED / "notebooks")
    except notebooks.NotebookError as error:
        raise PluginError(str(error)) from None
    for source in sources:
        files.append(
            File(
                f"notebooks/{source.name}",
                str(EXECUTED),
                config.site_dir,
                config.use_directory_urls,
            )
        )
        clean = notebooks.for_download(source, SITE_URL)
        files.append(File.generated(config, f"download/{source.name}", content=clean))
    wheel = environment.wheel()
    files.append(File.generated(config, wheel.path, content=wheel.content))
    generated = reference.generated(cookbook.first_example) | cookbook.pages()
    for path, text in generated.items():
        files.append(File.generated(config, path, content=text))
    for name, content in _live_page():
        files.append(File.generated(config, f"try/{name}", content=content))
    return files


def _live_page() -> list[tuple[Path, bytes]]:
    if not playground.has_npm():
        log.info("The live page, try/, was left out: it needs npm.")
        return [(Path("index.html"), playground.WITHOUT_NPM.encode())]
    with tempfile.TemporaryDirectory() as folder:
        playground.build(Path(folder))
        paths = filter(Path.is_file, Path(folder).rglob("*"))
        return [(path.relative_to(folder), path.read_bytes()) for path in paths]


def on_nav(nav: Navigation, config: MkDocsConfig, files: Files) -> None:
    """The live page is no page of the theme's, so `mkdocs.yml` cannot list it."""
    nav.items.insert(1, Link("Try it", "try/"))


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    page.meta["search"] = {"exclude": True}  # from the theme's index, which `search` replaces
    page.meta["description"] = escape(search.summary_of(page.url))
    path = page.file.src_uri
    if path.endswith(".ipynb"):
        return markdown
    if path.startswith("guide/"):
        markdown = snippets.run(markdown, path)
    return reference.with_parts(markdown)


@event_priority(100)
def on_page_content(html: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    def url_of(path: str) -> str:
        if target := files.get_file_from_path(path):
            return target.url_relative_to(page.file)
        log.warning("%s links to %s, which is not on the site.", page.file.src_uri, path)
        return path

    if page.file.src_uri.endswith(".ipynb"):
        html = pages.plain_notebook(html, page.file.src_uri, url_of)
    if clinic.is_clinic(page.file.src_uri):
        html = clinic.with_links(html)
    if page.file.src_uri.startswith("reference/") and not page.file.generated_by:
        html = pages.without_copy_buttons(html)
    if page.file.src_uri.startswith(("guide/", "reference/", "runtimes/")):
        html = contents.with_index(html, page.toc.items[0].children)
    html = search.with_lasting_marks(html)
    to_root = "../" * page.url.count("/")
    return pages.with_relative_links(pages.for_site(html), to_root)


def on_post_build(config: MkDocsConfig) -> None:
    during_build.close()
    search.install(Path(config.site_dir))
    for problem in pages.problems(Path(config.site_dir)):
        log.warning(problem)


def on_build_error(error: Exception) -> None:
    during_build.close()
