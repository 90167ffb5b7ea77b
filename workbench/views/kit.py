"""Renders templates. What a template prints is escaped, and its control characters are shown."""

import json
import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup, escape

from workbench.engine.report import Report
from workbench.formats.json_text import json_object
from workbench.views import diagram, plain, steps, summary

if TYPE_CHECKING:
    from jinja2 import Environment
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
_BACKTICKED = re.compile(r"(?<![^\s(])`([^`\n]+)`(?![^\s.,;:)&])")
_LONGEST_UNBROKEN_CODE = 20
_CSS_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_CSS_SPACING = re.compile(r"\s*([{};,>])\s*|(:) ")
_INDENTATION = re.compile(r"^ +", re.MULTILINE)


def render(template: str, /, **values: Any) -> str:
    """A whole output: the stylesheet, then the template inside the root element."""
    return stylesheet() + str(fragment(template, **values))


def fragment(template: str, /, **values: Any) -> Markup:
    """A template inside the root element, whose classes keep MathJax away from dollar signs."""
    body = _environment().get_template(template).render(values)
    return Markup(f'<div class="wb tex2jax_ignore mathjax_ignore">{body}</div>')


def embed(report: Report) -> Markup:
    """A result's HTML without the stylesheet, to go inside another."""
    return Markup(report._repr_html_().removeprefix(stylesheet()))


@cache
def stylesheet() -> str:
    """The `<style>` block with which every output begins."""
    source = "".join(path.read_text("utf-8") for path in sorted(_FOLDER.glob("styles/*.css")))
    rules = _CSS_COMMENT.sub("", source)
    minified = _CSS_SPACING.sub(r"\1\2", rules).strip()
    return f"<style data-workbench>{minified}</style>"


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
    escaped = str(escape(plain.shown(text)))
    return Markup(_BACKTICKED.sub(_code, escaped))


def _code(quoted: re.Match[str]) -> str:
    """Short code stays on one line, so that `--force` is not broken at a hyphen."""
    code = quoted[1]
    if len(code) <= _LONGEST_UNBROKEN_CODE:
        return f'<code class="wb-word">{code}</code>'
    return f"<code>{code}</code>"


def _indented(value: object, indent: int | None = 2) -> str:
    """A value, or the text of a JSON object, as indented JSON. Other text stays as it is."""
    if isinstance(value, str):
        parsed = json_object(value)
        if not parsed:
            return value
        value = parsed
    return json.dumps(value, indent=indent, ensure_ascii=False, default=str)


def _finalize(_context: object, value: object) -> object:
    """Applied to every value that a template prints."""
    if isinstance(value, Markup):
        return value
    if value is None:
        return ""
    return plain.shown(value)


def _source(name: str) -> str:
    """A template without its indentation, which is for its readers alone."""
    return _INDENTATION.sub("", (_FOLDER / "templates" / name).read_text("utf-8"))


@cache
def _environment() -> "Environment":
    import jinja2  # slow to import, and text output never needs it

    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_source),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        # Taking the context keeps Jinja from applying this to the template's own text.
        finalize=jinja2.pass_context(_finalize),
    )
    environment.globals |= {
        "embed": embed,
        "tone_of": _tone,
        "fate_tone": _fate_tone,
        "sign_of": _sign,
        "diagram": diagram,
        "steps": steps,
        "summary": summary,
    }
    environment.filters |= {
        "line": plain.line,
        "clip": plain.clip,
        "seconds": plain.seconds,
        "counted": plain.count,
        "prose": _prose,
        "indented": _indented,
    }
    return environment
