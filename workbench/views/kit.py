"""How a view makes HTML. Importing this is cheap: jinja2 loads when a template is first used."""

import re
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from workbench.engine.report import Report
from workbench.engine.trace import Timeline, Trace
from workbench.views import plain

_STYLES = Path(__file__).parent / "styles"
_CSS_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_CSS_SPACING = re.compile(r"\s*([{};,>])\s*|(:) ")


def render(template: str, /, **values: Any) -> str:
    """A whole output: the stylesheet, then the template inside the root element."""
    return stylesheet() + fragment(template, **values)


def fragment(template: str, /, **values: Any) -> str:
    """A template inside the root element, whose classes keep MathJax away from dollar signs."""
    from workbench.views import templating  # jinja2 is slow to import, and text never needs it

    body = templating.environment(embed).get_template(template).render(values)
    return f'<div class="wb tex2jax_ignore mathjax_ignore">{body}</div>'


def view_of(report: Report) -> ModuleType:
    return import_module(f"workbench.views.{report.view}")


def embed(report: Report, **options: str) -> str:
    """A result's HTML without the stylesheet, to go inside another.

    Its template gets the `result`, the `options`, and as `view` the module that words it.
    """
    with plain.inside(report.project if isinstance(report, Trace | Timeline) else None):
        return fragment(f"{report.view}.html", result=report, view=view_of(report), **options)


@cache
def stylesheet() -> str:
    """The `<style>` block with which every output begins."""
    source = "".join(path.read_text("utf-8") for path in sorted(_STYLES.glob("*.css")))
    rules = _CSS_COMMENT.sub("", source)
    minified = _CSS_SPACING.sub(r"\1\2", rules).strip()
    return f"<style data-workbench>{minified}</style>"
