"""Small pieces of Markdown."""

import json
import re
from collections.abc import Iterable, Sequence
from html import escape


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(
        "| " + " | ".join(cell.replace("\n", " ") for cell in line) + " |" for line in lines
    )


def code(text: object) -> str:
    """Inline code that is safe in a table."""
    return (
        "<code>"
        + re.sub(r"[|*_`\\\[\]]", lambda found: f"&#{ord(found[0])};", escape(str(text), False))
        + "</code>"
    )


def codes(texts: Iterable[object]) -> str:
    return ", ".join(map(code, texts))


def prose(text: str) -> str:
    """A sentence of the engine's, in which only backticks are markup."""
    parts = re.split(r"`([^`]+)`", text)
    plain = (re.sub(r"[|*_`\\\[\]]", r"\\\g<0>", escape(part, False)) for part in parts[::2])
    return "".join(
        part + (code(parts[2 * n + 1]) if 2 * n + 1 < len(parts) else "")
        for n, part in enumerate(plain)
    )


def block(text: str, language: str = "text") -> str:
    return f"````{language}\n{text.strip()}\n````"


def json_block(value: object) -> str:
    return block(json.dumps(value, indent=2, ensure_ascii=False), "json")


def folded(title: str, body: str) -> str:
    return f'??? example "{title}"\n\n' + "\n".join(f"    {line}" for line in body.splitlines())


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def page(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
