"""Syntax that bash has, and that a plain /bin/sh such as dash lacks."""

import re
from typing import TYPE_CHECKING

from workbench.formats.shell import text_of

if TYPE_CHECKING:
    from tree_sitter import Node

# By node type: the syntax, and its portable form.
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
# By node type: a pattern for its text, the syntax, and its portable form.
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
    """A node's bash syntax and the portable form of it; None if it is portable."""
    if node.type in _NODES:
        return _NODES[node.type]
    for pattern, syntax, portable in _TEXTS.get(node.type, ()):
        if re.match(pattern, text_of(node).lstrip()):
            return syntax, portable
    return None
