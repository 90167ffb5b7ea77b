"""The pages, and parts of pages, that are generated from the engine, so that they cannot drift from it."""

import re

from website.reference import parts
from website.reference.catalogues import findings_page, packs_page
from website.reference.command_line import command_line_page
from website.reference.manuals import manuals_page
from website.reference.runtime_pages import overview, runtime_page
from workbench import runtimes


def generated() -> dict[str, str]:
    """Markdown, by its path among the site's sources."""
    return {
        f"runtimes/{runtime.name}.md": runtime_page(runtime) for runtime in runtimes.every()
    } | {
        "runtimes/index.md": overview(runtimes.every()),
        "runtimes/manuals.md": manuals_page(),
        "reference/findings.md": findings_page(),
        "reference/packs.md": packs_page(),
        "reference/command-line.md": command_line_page(),
    }


def with_parts(markdown: str) -> str:
    """Put, for each `<!-- part: NAME -->`, what the function of that name in `parts` returns."""
    return re.sub(r"(?m)^<!-- part: (\w+) -->$", lambda found: getattr(parts, found[1])(), markdown)
