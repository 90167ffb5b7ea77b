"""The pages, and parts of pages, that are generated from the engine so that they stay true to it.

`generated` returns whole pages, each made by one module here. `with_parts` fills the placeholders
in written pages. What a runtime does is read from its tables, or found by firing hooks (`probes`).
"""

import re
from collections.abc import Callable
from typing import Any

from website.reference import parts
from website.reference.command_line import command_line_page
from website.reference.event_pages import event_page, event_path
from website.reference.field_index import fields_page
from website.reference.findings import findings_page
from website.reference.manuals import manuals_page, surprises_page
from website.reference.matchers import matchers_page
from website.reference.packs import packs_page
from website.reference.runtime_pages import overview, runtime_page
from workbench import runtimes
from workbench.engine.runtime import Runtime


def generated(first_example: Callable[[Runtime], str]) -> dict[str, str]:
    """Markdown, by its path among the site's sources. `first_example` opens a runtime's page."""
    pages = {"runtimes/index.md": overview(runtimes.every())}
    for runtime in runtimes.every():
        pages[f"runtimes/{runtime.name}.md"] = runtime_page(runtime, first_example(runtime))
        for spec in runtime.events.values():
            pages[f"runtimes/{event_path(runtime, spec)}"] = event_page(runtime, spec)
    pages["runtimes/matchers.md"] = matchers_page(runtimes.every())
    pages["runtimes/manuals.md"] = manuals_page()
    pages["runtimes/surprises.md"] = surprises_page()
    pages["reference/fields.md"] = fields_page(runtimes.every())
    pages["reference/findings.md"] = findings_page()
    pages["reference/packs.md"] = packs_page()
    pages["reference/command-line.md"] = command_line_page()
    return pages


def runtimes_navigation() -> list[dict[str, Any]]:
    """A section of the navigation for each runtime, with its events."""
    sections = []
    for runtime in runtimes.every():
        entries: list[str | dict[str, str]] = [f"runtimes/{runtime.name}.md"]
        for spec in runtime.events.values():
            entries.append({spec.name: f"runtimes/{event_path(runtime, spec)}"})
        sections.append({runtime.title: entries})
    return sections


def with_parts(markdown: str) -> str:
    """Replace each `<!-- part: NAME -->` with what the function NAME in `parts` returns."""
    return re.sub(r"(?m)^<!-- part: (\w+) -->$", lambda found: getattr(parts, found[1])(), markdown)
