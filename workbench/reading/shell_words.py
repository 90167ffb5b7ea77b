"""The values of a shell command's words, and what `echo` and `printf` would print."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from workbench.formats.json_text import json_object
from workbench.formats.shell import text_of, word_of
from workbench.reading.facts import UNKNOWN, ExpandedWord
from workbench.reading.literals import as_json

if TYPE_CHECKING:
    from tree_sitter import Node

VARIABLE_NODES = ("simple_expansion", "expansion")
_EXPANSION = r"\$\([^()]*\)|\$\{[^}]*\}|\$\w+|`[^`]*`"
_PLAIN_VARIABLE = r"(\s*)\$(?:(\w+)|\{(\w+)(?::?-.*)?\})"


def expand(node: "Node", known: Mapping[str, str]) -> ExpandedWord:
    """A word as the shell would expand it. `known` holds variables and written substitutions."""
    source = text_of(node)
    pieces = node.children if node.type == "concatenation" else [node]
    word = word_of(node)
    values: list[str | None] = []
    if word.dynamic:
        for piece in pieces:
            if piece.type == "string":
                values += [_value(inner, known) for inner in piece.named_children]
            else:
                values.append(_value(piece, known))
    elif any(_is_glob(piece) for piece in pieces):
        values.append(None)
    else:
        values.append(word.text)

    if source.startswith("~") and values[0]:
        if source.startswith("~/") and "HOME" in known:
            values[0] = known["HOME"] + values[0][1:]
        else:
            values[0] = None

    value = None
    if None not in values:
        value = "".join(filter(None, values))
    for piece in pieces:
        if piece.type in VARIABLE_NODES:
            return ExpandedWord(value, source, unquoted=text_of(piece))
    return ExpandedWord(value, source)


def _is_glob(node: "Node") -> bool:
    return node.type == "word" and bool(set(text_of(node)) & set("*?[{"))


def _value(node: "Node", known: Mapping[str, str]) -> str | None:
    text = text_of(node)
    if node.type in VARIABLE_NODES:
        found = re.fullmatch(_PLAIN_VARIABLE, text)
        if not found:
            return None
        name = found[2] or found[3]
        return found[1] + known[name] if name in known else None
    if node.type == "string_content":
        return unescape(text)
    if node.type in ("raw_string", "number", "word") and not _is_glob(node):
        return word_of(node).text
    return known.get(text)


def unescape(text: str) -> str:
    """Text from between double quotes, without its escapes."""
    return re.sub(r'\\([$`"\\])', r"\1", text)


def word_text(node: "Node") -> str:
    """A word's text, with `UNKNOWN` for what is computed."""
    word = word_of(node)
    return masked(word.text) if word.dynamic else word.text


def masked(text: str) -> str:
    return re.sub(_EXPANSION, UNKNOWN, text)


def echoed(program: str, words: Sequence[str]) -> str:
    """What `echo` or `printf` prints."""
    if program == "echo":
        return printed_line(" ".join(word for word in words if word not in ("-n", "-e")))
    values = iter(words[1:])
    template = "".join(words[:1]).removesuffix("\\n")
    text = re.sub(r"%[sdb]", lambda _: next(values, ""), template)
    return printed_line(text.replace('\\"', '"'))


def printed_line(text: str) -> str:
    """A printed line. JSON becomes `UNKNOWN` if anything but free text in it is computed."""
    if text.lstrip().startswith("{") and (UNKNOWN in text or "\\" in text):
        text = as_json(json_object(text))
    return text + "\n"
