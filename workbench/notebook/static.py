"""HTML that switches with no kernel and no scripts: radio buttons, and CSS that hides the rest."""

import os
import re
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from uuid import uuid4

_STYLE = re.compile(r"<style\b.*?</style>", re.DOTALL)


def static_wanted() -> bool:
    return bool(os.environ.get("WORKBENCH_STATIC"))


def stylesheet(name: str) -> str:
    return f"<style>{Path(__file__).with_name(name).read_text('utf-8')}</style>"


def caption(rows: Mapping[str, Sequence[str]], combination: Sequence[int]) -> str:
    """Names the choices that a panel shows."""
    chosen = [
        f"{escape(title)}: <b>{escape(labels[index])}</b>"
        for (title, labels), index in zip(rows.items(), combination, strict=True)
    ]
    return f'<p class="wbs-caption">Showing {" · ".join(chosen)}</p>'


def switcher(rows: Mapping[str, Sequence[str]], panels: Mapping[tuple[int, ...], str]) -> str:
    """Rows of labelled choices, and the HTML to show for each combination of their indexes.

    A panel has the ids of its choices as classes. A checked choice hides every panel without it.
    """
    prefix = f"wbs{uuid4().hex[:8]}"  # keeps several switchers on one page apart
    controls = []
    selectors = []
    for row, (title, labels) in enumerate(rows.items()):
        controls.append(f'<span class="wbs-title">{escape(title)}</span>')
        for index, label in enumerate(labels):
            choice = f"{prefix}-{row}-{index}"
            checked = " checked" if index == 0 else ""
            controls.append(f'<input type="radio" name="{prefix}-{row}" id="{choice}"{checked}>')
            controls.append(f'<label for="{choice}">{escape(label)}</label>')
            selectors.append(f"#{choice}:checked ~ .wbs-panel:not(.{choice})")

    sections = []
    for combination, html in panels.items():
        classes = " ".join(f"{prefix}-{row}-{index}" for row, index in enumerate(combination))
        heading = caption(rows, combination)
        sections.append(f'<div class="wbs-panel {classes}">{heading}{_STYLE.sub("", html)}</div>')

    # Every result brings the same style block, and one copy is enough.
    styles = dict.fromkeys(style for html in panels.values() for style in _STYLE.findall(html))
    hiding = f"<style>{', '.join(selectors)} {{ display: none; }}</style>"
    head = stylesheet("static.css") + hiding + "".join(styles)
    body = "".join(controls + sections)
    return f'{head}<div class="wbs tex2jax_ignore mathjax_ignore">{body}</div>'
