"""HTML that switches with no kernel and no scripts: radio buttons, and CSS that hides what is not chosen."""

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
        caption = ", ".join(
            labels[index] for labels, index in zip(rows.values(), chosen, strict=True)
        )
        heading = (
            f'<p class="wbs-caption"><b>{escape(caption)}</b></p>'  # for where styles are stripped
        )
        shown.append(f'<div class="wbs-panel {classes}">{heading}{_STYLE.sub("", html)}</div>')
    hiding = f"<style>{', '.join(rules)} {{ display: none; }}</style>"
    head = stylesheet("static.css") + hiding + "".join(styles)
    return f'{head}<div class="wbs tex2jax_ignore mathjax_ignore">{"".join(controls + shown)}</div>'
