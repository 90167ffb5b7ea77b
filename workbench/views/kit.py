"""Templates to HTML. Whatever a template prints is escaped, and has its control characters made visible."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from workbench.engine.report import Report
from workbench.formats.json_text import json_object
from workbench.views import diagram, plain, steps, summary

_FOLDER = Path(__file__).parent
_TONES = {
    "warn": ("ask", "warning", "escaped", *summary.BROKEN),
    "bad": ("block", "blocked", "deny", "error", "fail", "failed"),
    "good": ("allow", "pass", "passed", "ran"),
    "info": ("defer", "deferred", "note", "contributed"),
}
_TONE_OF = {word: tone for tone, words in _TONES.items() for word in words}
_SIGNS = {
    "block": "✕",
    "ask": "?",
    "allow": "✓",
    "defer": "‖",
    "bad": "✕",
    "warn": "!",
    "good": "✓",
    "contributed": "+",
}
_QUOTED = r"(?<![^\s(])`([^`\n]+)`(?![^\s.,;:)&])"


def render(template: str, /, **values: Any) -> str:
    """A whole output: the stylesheet, then the template inside the root element."""
    return stylesheet() + str(fragment(template, **values))


def fragment(template: str, /, **values: Any) -> Markup:
    """A template inside the root element, whose other classes keep MathJax away from dollar signs."""
    body = _environment().get_template(template).render(values)
    return Markup(f'<div class="wb tex2jax_ignore mathjax_ignore">{body}</div>')


def embed(report: Report) -> Markup:
    """A result's picture without the stylesheet, to go inside another."""
    return Markup(report._repr_html_().removeprefix(stylesheet()))


@cache
def stylesheet() -> str:
    """The `<style>` block with which every output begins."""
    source = "".join(path.read_text("utf-8") for path in sorted(_FOLDER.glob("styles/*.css")))
    rules = re.sub(r"/\*.*?\*/", "", source, flags=re.DOTALL)
    return (
        "<style data-workbench>"
        + re.sub(r"\s*([{};,>])\s*|(:) ", r"\1\2", rules).strip()
        + "</style>"
    )


def _tone(word: str) -> str:
    return _TONE_OF.get(word, "quiet")


def _fate_tone(fate: str) -> str:
    """A hook that broke is never red, which would look as if it had blocked."""
    return "warn" if fate in summary.BROKEN else _tone(fate)


def _sign(word: str, tone: str) -> str:
    return _SIGNS.get(word) or _SIGNS.get(tone, "")


def _prose(text: str) -> Markup:
    """A sentence, with what it has in backticks as code. Markup stays as it is."""
    if isinstance(text, Markup):
        return text
    return Markup(re.sub(_QUOTED, _code, str(escape(plain.shown(text)))))


def _code(quoted: re.Match[str]) -> str:
    """Short code stays on one line, so that `--force` is not broken at a hyphen."""
    return (
        f'<code class="wb-word">{quoted[1]}</code>'
        if len(quoted[1]) <= 20
        else f"<code>{quoted[1]}</code>"
    )


def _indented(value: object, indent: int | None = 2) -> str:
    """A value, or the text of a JSON object, as indented JSON. Other text stays as it is."""
    value = json_object(value) or value if isinstance(value, str) else value
    return (
        value
        if isinstance(value, str)
        else json.dumps(value, indent=indent, ensure_ascii=False, default=str)
    )


@pass_context
def _finalize(_: Context, value: object) -> object:
    """Taking the context keeps Jinja from applying this to the template's own text."""
    return value if isinstance(value, Markup) else plain.shown("" if value is None else value)


def _source(name: str) -> str:
    """A template without its indentation, which is for its readers alone."""
    return re.sub(r"(?m)^ +", "", (_FOLDER / "templates" / name).read_text("utf-8"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(_source),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        finalize=_finalize,
    )
    environment.globals |= {
        "embed": embed,
        "tone_of": _tone,
        "fate_tone": _fate_tone,
        "sign_of": _sign,
    }
    environment.globals |= {"diagram": diagram, "steps": steps, "summary": summary}
    environment.filters |= {
        "line": plain.line,
        "clip": plain.clip,
        "seconds": plain.seconds,
        "prose": _prose,
    }
    environment.filters |= {"counted": plain.count, "indented": _indented}
    return environment
