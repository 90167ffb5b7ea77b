"""The values of a shell command's words, and what the commands that print would print."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from workbench.analysis.findings.facts import UNKNOWN, Word
from workbench.analysis.findings.literals import object_of, printed
from workbench.formats.json_text import json_object
from workbench.formats.shell import text_of, word_of

if TYPE_CHECKING:
    from tree_sitter import Node

_EXPANSION = r"\$\([^()]*\)|\$\{[^}]*\}|\$\w+|`[^`]*`"
_JQ_VALUES = {"--arg": 2, "--argjson": 2, "--slurpfile": 2, "--rawfile": 2, "--indent": 1}


def expand(node: "Node", known: Mapping[str, str]) -> Word:
    """A word as the shell would fill it in. `known` holds variables, and substitutions as they are written."""
    source, word = text_of(node), word_of(node)
    pieces = node.children if node.type == "concatenation" else [node]
    if word.dynamic:
        flat = (
            inner
            for piece in pieces
            for inner in (piece.named_children if piece.type == "string" else [piece])
        )
        parts = [_value(inner, known) for inner in flat]
    else:
        parts = [None if any(_is_pattern(piece) for piece in pieces) else word.text]
    if source.startswith("~") and parts[0]:
        parts[0] = (
            known["HOME"] + parts[0][1:] if "HOME" in known and source.startswith("~/") else None
        )
    bare = next(
        (text_of(piece) for piece in pieces if piece.type in ("simple_expansion", "expansion")), ""
    )
    return Word(None if None in parts else "".join(part or "" for part in parts), source, bare)


def _is_pattern(node: "Node") -> bool:
    return node.type == "word" and bool(set(text_of(node)) & set("*?[{"))


def _value(node: "Node", known: Mapping[str, str]) -> str | None:
    text = text_of(node)
    if node.type in ("simple_expansion", "expansion"):
        name = re.fullmatch(r"(\s*)\$(?:(\w+)|\{(\w+)(?::?-.*)?\})", text)
        return (
            name[1] + known[name[2] or name[3]] if name and (name[2] or name[3]) in known else None
        )
    if node.type == "string_content":
        return re.sub(r'\\([$`"\\])', r"\1", text)
    if node.type in ("raw_string", "number", "word") and not _is_pattern(node):
        return word_of(node).text
    return known.get(text)


def wording(node: "Node") -> str:
    """A word's text, with `UNKNOWN` for what is computed."""
    word = word_of(node)
    return masked(word.text) if word.dynamic else word.text


def masked(text: str) -> str:
    return re.sub(_EXPANSION, UNKNOWN, text)


def echoed(program: str, words: Sequence[str]) -> str:
    """What `echo` or `printf` prints."""
    if program == "echo":
        return checked(" ".join(word for word in words if word not in ("-n", "-e")))
    values = iter(words[1:])
    form = "".join(words[:1]).removesuffix("\\n")
    return checked(re.sub(r"%[sdb]", lambda _: next(values, ""), form).replace('\\"', '"'))


def checked(text: str) -> str:
    """A printed line; JSON only if nothing but free text in it is computed."""
    computed = text.lstrip().startswith("{") and (UNKNOWN in text or "\\" in text)
    return (printed(json_object(text)) if computed else text) + "\n"


def jq_call(words: Sequence[str]) -> tuple[str, bool]:
    """A jq command's filter, and whether that is applied to the JSON on stdin."""
    flags, plain, rest = "", [], iter(words)
    for word in rest:
        if word in _JQ_VALUES:
            for _ in range(_JQ_VALUES[word]):
                next(rest, None)
        elif word.startswith("--"):
            flags += "" if word in ("--raw-output", "--compact-output", "--exit-status") else "n"
        elif re.fullmatch(r"-[A-Za-z]+", word):
            flags += word
        else:
            plain.append(word)
    return "".join(plain[:1]), len(plain) < 2 and not set(flags) & set("nRsf")


def jq_printed(program: str) -> str:
    """What a filter prints, if it is one object."""
    return printed(object_of(program.strip().replace("\\(", UNKNOWN + "("))) + "\n"
