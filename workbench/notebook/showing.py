"""One object, two views: a live widget for Jupyter, and pre-computed HTML for a page that has no kernel."""

import os
import re
from collections.abc import Mapping, Sequence
from html import escape
from importlib.resources import files
from typing import Any
from uuid import uuid4

import ipywidgets as w

_STYLE = re.compile(r"<style\b.*?</style>", re.DOTALL)


def static_wanted() -> bool:
    return bool(os.environ.get("WORKBENCH_STATIC"))


def stylesheet(name: str) -> str:
    return f"<style>{files('workbench.notebook').joinpath(name).read_text('utf-8')}</style>"


class Showing(w.VBox):  # type: ignore[misc]
    """A widget that also has a static view."""

    def __init__(self, children: Sequence[w.Widget]) -> None:
        super().__init__([w.HTML(stylesheet("live.css"), layout={"display": "none"}), *children])
        self.add_class("wbw")

    def to_html(self) -> str:
        """The static view: HTML that switches with no kernel and no scripts."""
        raise NotImplementedError

    def _repr_mimebundle_(self, **arguments: Any) -> dict[str, Any]:
        bundle: dict[str, Any] = super()._repr_mimebundle_(**arguments)
        return bundle | {"text/html": self.to_html()} if static_wanted() else bundle


def switcher(rows: Mapping[str, Sequence[str]], panels: Mapping[tuple[int, ...], str]) -> str:
    """Rows of labelled choices, and the HTML to show for each combination of their positions."""
    own = f"wbs{uuid4().hex[:8]}"
    controls, rules = [], []
    for row, (title, labels) in enumerate(rows.items()):
        controls.append(f'<span class="wbs-title">{escape(title)}</span>')
        for index, label in enumerate(labels):
            id, checked = f"{own}-{row}-{index}", "" if index else " checked"
            controls.append(
                f'<input type="radio" name="{own}-{row}" id="{id}"{checked}><label for="{id}">{escape(label)}</label>'
            )
            rules.append(f"#{id}:checked ~ .wbs-panel:not(.{id})")
    styles = dict.fromkeys(style for html in panels.values() for style in _STYLE.findall(html))
    shown = []
    for chosen, html in panels.items():
        classes = " ".join(f"{own}-{row}-{index}" for row, index in enumerate(chosen))
        caption = ", ".join(labels[index] for labels, index in zip(rows.values(), chosen, strict=True))
        heading = f'<p class="wbs-caption"><b>{escape(caption)}</b></p>'  # for where styles are stripped
        shown.append(f'<div class="wbs-panel {classes}">{heading}{_STYLE.sub("", html)}</div>')
    hiding = f"<style>{', '.join(rules)} {{ display: none; }}</style>"
    return f'{stylesheet("static.css")}{hiding}{"".join(styles)}<div class="wbs">{"".join(controls + shown)}</div>'
