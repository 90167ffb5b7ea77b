"""Changing a JSON document's text so that whatever keeps its value also keeps its spelling and layout."""

import json
import re
from typing import Any, NamedTuple

_DECODE = json.JSONDecoder().raw_decode
_GAP = re.compile(r"[\s:\ufeff]*")


class _Member(NamedTuple):
    """An item or a key's value. `lead` is the space before it; `head` is its key and colon as written."""

    key: str | None
    value: Any
    lead: str
    head: str
    text: str


class _Style(NamedTuple):
    step: str | None
    newline: str

    def dump(self, value: Any, margin: str | None) -> str:
        """A new value, on a line that starts with `margin`; None keeps it on that line."""
        text = json.dumps(value, indent=None if margin is None else self.step, ensure_ascii=False)
        return text.replace("\n", self.newline + (margin or ""))


def revised(text: str, document: dict[str, Any]) -> str:
    """The text of a valid JSON object, changed as little as may be so that it holds `document`."""
    start = _skip(text, 0)
    old, end = _DECODE(text, start)
    indented = re.search(r"\n([ \t]*)\S", text[start:end]) if old else None
    style = _Style(
        indented[1] if indented else None if old else "  ", "\r\n" if "\r\n" in text else "\n"
    )
    return text[:start] + _revise(text[start:end], old, document, "", style) + text[end:]


def _revise(text: str, old: Any, new: Any, margin: str | None, style: _Style) -> str:
    if old == new:
        return text
    if not (old and new and isinstance(new, dict | list) and type(old) is type(new)):
        return style.dump(new, margin)
    members = _members(text)
    lead = members[-1].lead if len(members) > 1 or "\n" in members[0].lead else " "
    parts = []
    for key, value in new.items() if isinstance(new, dict) else ((None, item) for item in new):
        same = (m for m in members if m.key == key and (key is not None or m.value == value))
        if kept := next(same, None):
            parts.append(
                (
                    kept.lead,
                    kept.head + _revise(kept.text, kept.value, value, _margin(kept.lead), style),
                )
            )
        else:
            head = "" if key is None else f"{style.dump(key, None)}: "
            parts.append((lead, head + style.dump(value, _margin(lead))))
    inside = members[0].lead + parts[0][1] + "".join(f",{space}{part}" for space, part in parts[1:])
    return text[0] + inside + text[len(text[:-1].rstrip()) :]


def _members(text: str) -> list[_Member]:
    members, after = [], 1
    while after < len(text):
        start = at = _skip(text, after)
        key = None
        if text[0] == "{":
            key, at = _DECODE(text, at)
            at = _skip(text, at)
        value, end = _DECODE(text, at)
        members.append(_Member(key, value, text[after:start], text[start:at], text[at:end]))
        after = _skip(text, end) + 1
    return members


def _margin(lead: str) -> str | None:
    return lead.rpartition("\n")[2] if "\n" in lead else None


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at
