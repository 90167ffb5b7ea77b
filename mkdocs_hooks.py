"""Connects `website` to MkDocs. The work is done there, in functions that know little of MkDocs."""

import logging
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import event_priority
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from website import notebooks, pages, reference

ROOT = Path(__file__).parent
EXECUTED = ROOT / "build"
log = logging.getLogger("mkdocs.hooks.workbench")


@event_priority(100)
def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the executed notebooks, their clean originals, and the generated reference."""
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
        files.append(File.generated(config, f"download/{source.name}", content=source.read_bytes()))
    for path, text in reference.generated().items():
        files.append(File.generated(config, path, content=text))
    return files


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    return markdown if page.file.src_uri.endswith(".ipynb") else reference.with_parts(markdown)


@event_priority(100)
def on_page_content(html: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    def url_of(path: str) -> str:
        if target := files.get_file_from_path(path):
            return target.url_relative_to(page.file)
        log.warning("%s links to %s, which is not on the site.", page.file.src_uri, path)
        return path

    if page.file.src_uri.endswith(".ipynb"):
        html = pages.plain_notebook(html, page.file.src_uri, url_of)
    return pages.for_site(html)


def on_post_build(config: MkDocsConfig) -> None:
    for problem in pages.broken_links(Path(config.site_dir)):
        log.warning(problem)
