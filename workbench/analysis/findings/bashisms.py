"""Syntax that bash has, and that a plain /bin/sh such as dash lacks."""

import re
from typing import TYPE_CHECKING

from workbench.shell import text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_NODES = {
    "[[": ("[[ ... ]]", "[ ... ] or case"),
    "<<<": ("<<<", "printf '%s' \"$text\" | ..."),
    "&>": ("&>", ">file 2>&1"),
    "&>>": ("&>>", ">>file 2>&1"),
    "|&": ("|&", "2>&1 |"),
    "function": ("function name", "name() { ...; }"),
    "declare": ("declare", "name=value"),
    "array": ("an array", "a list of words"),
    "process_substitution": ("<( ... )", "a pipe"),
    "ansi_c_string": ("$'...'", "printf"),
    "c_style_for_statement": ("for (( ... ))", "while"),
}
_TEXTS = {
    "command": (
        (r"source\s", "source", ". file"),
        (r"set\s+(?:-\w+\s+)*-\w*o\s+pipefail(?!.*2>)", "set -o pipefail", "set without pipefail"),
        (r"echo\s+-e\s", "echo -e", "printf"),
        (r"(?:shopt|mapfile|readarray|pushd|let)\s", "a command of bash's own", "POSIX commands"),
    ),
    "test_command": ((r"\[ [^\n]*? == ", "== inside [ ]", "="),),
    "compound_statement": ((r"\(\(", "(( ... ))", "[ $(( ... )) -ne 0 ]"),),
    "expansion": (
        (r"\$\{(?:!\w|\w+(?:[/^,\[]|:[\d $]))", "this form of ${...}", "sed, cut or tr"),
        (r"\$\{BASH_(?:SOURCE|REMATCH)\}", "a variable of bash's own", '"$0", or sed'),
    ),
}


def bashism(node: "Node") -> tuple[str, str] | None:
    """What a node is, and what a plain shell takes instead; None if it is portable."""
    forms = _TEXTS.get(node.type, ())
    found = ((what, instead) for pattern, what, instead in forms if re.match(pattern, text_of(node).lstrip()))
    return _NODES.get(node.type) or next(found, None)
