"""Small pieces of Markdown."""

import json
import re
from collections.abc import Iterable, Sequence
from html import escape

_MARKUP_CHARACTER = re.compile(r"[|*_`\\\[\]]")
_IN_BACKTICKS = re.compile(r"`([^`]+)`")


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(
        "| " + " | ".join(cell.replace("\n", " ") for cell in line) + " |" for line in lines
    )


def code(text: object) -> str:
    """Inline code that is safe in a table."""
    html = escape(str(text), quote=False)
    html = _MARKUP_CHARACTER.sub(lambda found: f"&#{ord(found[0])};", html)
    return f"<code>{html}</code>"


def codes(texts: Iterable[object]) -> str:
    return ", ".join(map(code, texts))


def prose(text: str) -> str:
    """A sentence from the engine, in which only backticks are markup."""
    parts = []
    for index, part in enumerate(_IN_BACKTICKS.split(text)):
        if index % 2:  # every second part stood in backticks
            parts.append(code(part))
        else:
            parts.append(_MARKUP_CHARACTER.sub(r"\\\g<0>", escape(part, quote=False)))
    return "".join(parts)


def block(text: str, language: str = "text", *, copy: bool = False) -> str:
    """A code block. Give it a Copy button only if the build runs this very text."""
    classes = f".{language}" if copy else f".{language} .no-copy"
    return f"````{{ {classes} }}\n{text.strip()}\n````"


def json_block(value: object) -> str:
    return block(json.dumps(value, indent=2, ensure_ascii=False), "json")


def folded(title: str, body: str) -> str:
    """A block that is closed at first. Search leaves it out, since a hit would be hidden."""
    opening = '<details class="example" data-search-exclude markdown>'
    return f"{opening}\n<summary>{escape(title)}</summary>\n\n{body}\n\n</details>"


def unsearched(body: str, style: str = "") -> str:
    """Blocks that search leaves out, such as results, whose ids and times differ in each build."""
    attribute = f' class="{style}"' if style else ""
    return f"<div{attribute} data-search-exclude markdown>\n\n{body}\n\n</div>"


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def page(*blocks: str) -> str:
    """Blocks, with a blank line between them. Empty ones are left out."""
    return "\n\n".join(filter(None, blocks)) + "\n"
