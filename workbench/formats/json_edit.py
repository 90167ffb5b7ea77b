"""Editing JSON text, so that whatever keeps its value also keeps its spelling and layout."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from workbench.formats.json_text import Pointer, tokens

_INDENTED_LINE = re.compile(r"\n([ \t]*)\S")
_DEFAULT_INDENT = "  "


class _Member(NamedTuple):
    """An item of a list, or a key of an object with its value.

    Attributes:
        key: None in a list.
        space: The white space before it.
        key_text: Its key and colon, as written.
        value_text: Its value, as written.
    """

    key: str | None
    value: Any
    space: str
    key_text: str
    value_text: str


class _Style(NamedTuple):
    """A document's layout. `indent` is one level, or None if the document is on one line."""

    indent: str | None
    newline: str

    def dump(self, value: Any, space: str) -> str:
        """Write a new value whose member follows `space`. It gets lines only if that starts one."""
        if "\n" not in space:
            return json.dumps(value, ensure_ascii=False)
        margin = space.rpartition("\n")[2]
        text = json.dumps(value, indent=self.indent, ensure_ascii=False)
        return text.replace("\n", self.newline + margin)


def revised(text: str, document: dict[str, Any]) -> str:
    """The text of a valid JSON object, changed as little as possible to hold `document`."""
    start = text.index("{")
    end = text.rindex("}") + 1
    body = text[start:end]
    old = json.loads(body)

    indent: str | None = None
    if not old:
        indent = _DEFAULT_INDENT
    elif line := _INDENTED_LINE.search(body):
        indent = line[1]
    style = _Style(indent, newline="\r\n" if "\r\n" in text else "\n")
    return text[:start] + _revise(body, old, document, "\n", style) + text[end:]


def with_member(text: str, pointer: Pointer, value: Any) -> str | None:
    """The text with one key set, and all else as it is. None if the key's object is not there."""
    members = _members_at(text, pointer[:-1])
    if not members:
        return None
    written = json.dumps(value, ensure_ascii=False)
    if member := _with_key(members, pointer[-1]):
        return text[: member[2].start()] + written + text[member[-1].end() :]
    last = members[-1]
    before = text[: last[0].start()]
    space = before[len(before.rstrip()) :] or " "
    end = last[-1].end()
    return f"{text[:end]},{space}{json.dumps(pointer[-1])}: {written}{text[end:]}"


def with_item(text: str, pointer: Pointer, value: Any) -> str | None:
    """The text with one item of a list replaced. None if there is no such item."""
    if not pointer or not isinstance(pointer[-1], int):
        return None
    item = _member(_members_at(text, pointer[:-1]), pointer[-1])
    if not item:
        return None
    return text[: item[0].start()] + json.dumps(value, ensure_ascii=False) + text[item[-1].end() :]


def without_member(text: str, pointer: Pointer) -> str | None:
    """The text without one key or item. None if there is none, or a comment would go with it."""
    members = _members_at(text, pointer[:-1])
    member = pointer and _member(members, pointer[-1])
    if not member:
        return None
    index = members.index(member)
    start, end = member[0].start(), member[-1].end()
    if index:
        start = members[index - 1][-1].end()
    elif len(members) > 1:
        end = members[1][0].start()
    if any(token[0].startswith("/") for token in tokens(text[start:end])):
        return None
    before, after = text[:start], text[end:]
    if len(members) == 1 and after.startswith(("\n", "\r\n")):
        before = re.sub(r"\r?\n[ \t]*\Z", "", before)  # its line would stay, empty
    return before + after


_Tokens = list[re.Match[str]]


def _members_at(text: str, pointer: Pointer) -> list[_Tokens]:
    """The tokens of each member of the list or object at a path. Comments are passed over."""
    code = [token for token in tokens(text) if token[0][0] not in "\n/\ufeff"]
    members = [own for _, own in _split_at_commas(code) if own]
    for step in pointer:
        if isinstance(step, int):
            code = members[step] if step < len(members) else []
        else:
            code = (_with_key(members, step) or [])[2:]  # after the key and the colon
        members = [own for _, own in _split_at_commas(code) if own]
    return members


def _member(members: list[_Tokens], step: str | int) -> _Tokens | None:
    if isinstance(step, int):
        return members[step] if step < len(members) else None
    return _with_key(members, step)


def _with_key(members: list[_Tokens], key: str | int) -> _Tokens | None:
    """Of a repeated key, the last counts."""
    written = json.dumps(key, ensure_ascii=False)
    return next((own for own in reversed(members) if own[0][0] == written and len(own) > 2), None)


def _revise(text: str, old: Any, new: Any, space: str, style: _Style) -> str:
    """Change the text of the value `old` to that of `new`. `space` stands before its member."""
    if old == new:
        return text
    same_container = isinstance(new, dict | list) and type(old) is type(new)
    if not (same_container and old and new):
        return style.dump(new, space)

    members = _members(text)
    new_space = members[-1].space
    if len(members) == 1 and "\n" not in new_space:
        new_space = " "  # there is no comma yet to copy the space from

    entries = new.items() if isinstance(new, dict) else [(None, item) for item in new]
    parts: list[str] = []
    for key, value in entries:
        if kept := _find(members, key, value):
            before = kept.space
            part = kept.key_text + _revise(kept.value_text, kept.value, value, before, style)
        else:
            before = new_space
            part = style.dump(value, before)
            if key is not None:
                part = f"{json.dumps(key, ensure_ascii=False)}: {part}"
        if not parts:
            before = members[0].space  # the space after the bracket stays, whatever comes first
        parts.append(before + part)
    closing = text[len(text[:-1].rstrip()) :]  # the bracket, with the space before it
    return text[0] + ",".join(parts) + closing


def _find(members: list[_Member], key: str | None, value: Any) -> _Member | None:
    """The member of an object that has this key, or the item of a list that has this value."""
    for member in members:
        if member.key == key and (key is not None or member.value == value):
            return member
    return None


def _members(text: str) -> list[_Member]:
    """The members of a list or an object that is not empty."""
    members = []
    for start, own_tokens in _split_at_commas(tokens(text)):
        first = own_tokens[0]
        key = None
        value_start = first.start()
        if text.startswith("{"):
            key = json.loads(first[0])
            value_start = own_tokens[2].start()  # after the key and the colon
        value_text = text[value_start : own_tokens[-1].end()]
        member = _Member(
            key=key,
            value=json.loads(value_text),
            space=text[start : first.start()],
            key_text=text[first.start() : value_start],
            value_text=value_text,
        )
        members.append(member)
    return members


def _split_at_commas(code: Iterable[re.Match[str]]) -> Iterator[tuple[int, _Tokens]]:
    """For each member, the position after the bracket or comma before it, and its tokens."""
    depth = 0
    start = 1
    own_tokens: list[re.Match[str]] = []
    for token in code:
        if depth == 1 and token[0] in (",", "]", "}"):
            yield start, own_tokens
            start = token.end()
            own_tokens = []
        elif depth and token[0] != "\n":
            own_tokens.append(token)
        if token[0] in ("[", "{"):
            depth += 1
        elif token[0] in ("]", "}"):
            depth -= 1
