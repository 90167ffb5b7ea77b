"""Forms that do not work everywhere: bash's under a plain /bin/sh, and Linux's on macOS."""

import re
from typing import TYPE_CHECKING

from workbench.formats.shell import text_of
from workbench.reading.facts import Piece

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


# macOS has bash 3.2.
_BASH_4 = {
    "declaration_command": (
        (r"\w+ -\w*A", "declare -A", "case"),
        (r"\w+ -\w*[nglu]\b", "declare -n, -g, -l or -u", "a plain variable"),
    ),
    "expansion": (
        (r"\$\{\w+(?:\[[^]]*\])?,", "${name,,}", "tr '[:upper:]' '[:lower:]'"),
        (r"\$\{\w+(?:\[[^]]*\])?\^", "${name^^}", "tr '[:lower:]' '[:upper:]'"),
        (r"\$\{\w+@[A-Za-z]\}", "${name@Q}", "printf %q"),
        (r"\$\{\w+\[-\d", "${list[-1]}", "${list[${#list[@]}-1]}"),
    ),
    "command": (
        (r"(?:mapfile|readarray)\s", "mapfile", "while read"),
        (r"shopt -s .*globstar", "shopt -s globstar", "find"),
    ),
    "test_command": ((r"\[\[? (?:! )?-v ", "[[ -v name ]]", '[ -n "${name+x}" ]'),),
    "|&": ((r"", "|&", "2>&1 |"),),
    "&>>": ((r"", "&>>", ">>file 2>&1"),),
}
# macOS has BSD's programs. For each form of GNU's: a pattern, and one for code that knows both.
_OPTIONS = r"(?:\s+-\S+)*?\s+"
_GNU = (
    (rf"grep{_OPTIONS}(?:-[A-Za-z]*P|--perl-regexp)", "ggrep", "grep -P", "grep -E"),
    (rf"sed{_OPTIONS}-[Enr]*i\s+(?!''|\"\")", "sed -i (''|\"\")", "sed -i", "sed -i.bak"),
    (rf"date{_OPTIONS}(?:-d|--date)", "date( -u)? -[jvr]", "date -d", "python3's datetime"),
    (rf"stat{_OPTIONS}(?:-c|--format|--printf)", "stat -f", "stat -c", "wc -c, or date -r"),
    (r"head\s+-n\s*-\d", "ghead", "head -n -1", "sed '$d'"),
    (r"find\s.*\s-printf\s", "gfind", "find -printf", "find -exec"),
    (r"timeout\s", "gtimeout|(-v|which|type) timeout", "timeout", "the hook's own timeout"),
    (r"tac\b", "tail -r|(-v|which|type) tac", "tac", "sed '1!G;h;$!d'"),
    (r"flock\s", "(-v|which|type) flock", "flock", "mkdir"),
)


def not_on_macos(node: "Node", piece: Piece) -> tuple[str, str] | None:
    """A node's form that macOS lacks, and the portable one; None if there is none."""
    if piece.language == "bash":  # under /bin/sh, `bashism` finds these
        for pattern, syntax, portable in _BASH_4.get(node.type, ()):
            if re.match(pattern, text_of(node).lstrip()):
                return syntax, portable
    if node.type == "command":
        text = text_of(node)
        for pattern, knows_both, syntax, portable in _GNU:
            if not text.startswith(syntax.split()[0]):
                continue  # another program, for which the pattern need not be compiled
            if re.match(pattern, text) and not re.search(knows_both, piece.text):
                return syntax, portable
    return None


def bashism(node: "Node") -> tuple[str, str] | None:
    """A node's bash syntax and the portable form of it; None if it is portable."""
    if node.type in _NODES:
        return _NODES[node.type]
    for pattern, syntax, portable in _TEXTS.get(node.type, ()):
        if re.match(pattern, text_of(node).lstrip()):
            return syntax, portable
    return None
