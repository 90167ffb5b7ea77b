"""The pages, and parts of pages, that are generated from the engine so that they stay true to it.

`generated` returns whole pages, each made by one module here. `with_parts` fills the placeholders
in written pages. What a runtime does is read from its tables, or found by firing hooks (`probes`).
"""

import re

from website.reference import parts
from website.reference.catalogues import findings_page, packs_page
from website.reference.command_line import command_line_page
from website.reference.manuals import manuals_page
from website.reference.runtime_pages import overview, runtime_page
from workbench import runtimes


def generated() -> dict[str, str]:
    """Markdown, by its path among the site's sources."""
    pages = {f"runtimes/{runtime.name}.md": runtime_page(runtime) for runtime in runtimes.every()}
    pages["runtimes/index.md"] = overview(runtimes.every())
    pages["runtimes/manuals.md"] = manuals_page()
    pages["reference/findings.md"] = findings_page()
    pages["reference/packs.md"] = packs_page()
    pages["reference/command-line.md"] = command_line_page()
    return pages


def with_parts(markdown: str) -> str:
    """Replace each `<!-- part: NAME -->` with what the function NAME in `parts` returns."""
    return re.sub(r"(?m)^<!-- part: (\w+) -->$", lambda found: getattr(parts, found[1])(), markdown)
