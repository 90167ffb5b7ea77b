"""The Jinja environment, with the filters and functions that templates use.

What a template prints is escaped, and its control characters are made visible. Views reach this
module only through `kit`, so that text output does not load jinja2.
"""

import json
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from jinja2 import Environment, FunctionLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from workbench.formats.json_text import json_object
from workbench.views import account, diagram, plain, steps, summary
from workbench.views.explanations import meaning_and_example
from workbench.views.repeats import grouped

_FOLDER = Path(__file__).parent
_TONES = {
    "warn": ("ask", "warning", "escaped", "unknown", "not run", *summary.BROKEN),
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
_INDENTATION = re.compile(r"^ +", re.MULTILINE)


def _tone(word: str) -> str:
    return _TONE_OF.get(word, "quiet")


def _fate_tone(fate: str) -> str:
    """A hook that broke is never red, which would look as if it had blocked."""
    return "warn" if fate in summary.BROKEN else _tone(fate)


def _sign(word: str, tone: str) -> str:
    if word == "allow" and tone != "good":
        return _SIGNS.get(tone, "")  # no tick for an allow that is bad news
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


@pass_context  # this keeps Jinja from applying it to the template's own text
def _finalize(_context: Context, value: object) -> object:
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
def environment(embed: Callable[..., str]) -> Environment:
    """`embed` gives the HTML of a result that a template shows inside its own."""
    environment = Environment(
        loader=FunctionLoader(_source),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        finalize=_finalize,
    )
    environment.globals |= {
        "embed": lambda report, **options: Markup(embed(report, **options)),
        "tone_of": _tone,
        "fate_tone": _fate_tone,
        "site_address": plain.site_address,
        "explanation": meaning_and_example,
        "grouped": grouped,
        "sign_of": _sign,
        "account": account,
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
