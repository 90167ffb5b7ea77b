"""Syntax that bash has, and that a plain /bin/sh such as dash lacks."""

import re
from typing import TYPE_CHECKING

from workbench.formats.shell import text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_NODES = {
    "[[": ("[[ ... ]]", "[ ... ]"),
    "<<<": ("<<<", "printf '%s' \"$text\" | ..."),
    "&>": ("&>", ">file 2>&1"),
    "&>>": ("&>>", ">>file 2>&1"),
    "|&": ("|&", "2>&1 |"),
    "function": ("function name", "name() { ...; }"),
    "declare": ("declare", "name=value"),
    "array": ("name=(...)", "set -- a b"),
    "process_substitution": ("<( ... )", "a | b"),
    "ansi_c_string": ("$'...'", "printf"),
    "c_style_for_statement": ("for (( ... ))", "while"),
}
_TEXTS = {
    "command": (
        (r"source\s", "source", ". file"),
        (r"set\s+(?:-\w+\s+)*-\w*o\s+pipefail(?!.*2>)", "set -o pipefail", "set -eu"),
        (r"echo\s+-e\s", "echo -e", "printf"),
        (r"(?:mapfile|readarray)\s", "mapfile", "while read"),
        (r"shopt\s", "shopt", "find"),
    ),
    "test_command": ((r"\[ [^\n]*? == ", "== inside [ ]", "="),),
    "compound_statement": ((r"\(\(", "(( ... ))", "[ $(( ... )) -ne 0 ]"),),
    "expansion": (
        (r"\$\{(?:!\w|\w+(?:[/^,\[]|:[\d $]))", "${name/.../...} or the like", "sed"),
        (r"\$\{BASH_(?:SOURCE|REMATCH)\}", "$BASH_...", '"$0"'),
    ),
}


def bashism(node: "Node") -> tuple[str, str] | None:
    """What a node is, and what a plain shell takes instead; None if it is portable."""
    forms = _TEXTS.get(node.type, ())
    found = (
        (what, instead)
        for pattern, what, instead in forms
        if re.match(pattern, text_of(node).lstrip())
    )
    return _NODES.get(node.type) or next(found, None)
