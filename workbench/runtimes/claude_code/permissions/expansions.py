"""What Claude Code can tell of a command line's variables, substitutions and here-documents."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from workbench.formats import shell

if TYPE_CHECKING:  # tree-sitter is slow to import
    from tree_sitter import Node

_PLAIN_VALUE = r"""(['"]?)[\w./-]+\1"""
_QUOTING = r"""['"\\]"""
_LOOP_VARIABLE = r"\bfor\s+(\w+)\s+in\b"
_PRINTS_HERE_DOCUMENT = r"\s*\$\(cat <<"

# "$(cat <<'EOF' ... EOF)", the usual way to write a commit message. The delimiter is in quotes, so
# nothing in the text is expanded.
_MESSAGE = r"""(?s)"\$\(cat <<-? *(['"])(\w+)\1[ \t]*\n(?P<text>.*?)\n[ \t]*\2\s*\)\""""
_OPTION = r"--?\w[\w-]*"


@lru_cache(maxsize=64)
def with_known_variables(source: str) -> str:
    """The line with each variable that it has set to one plain word replaced by that word."""
    if "=" not in source or "$" not in source:
        return source
    values: dict[str, str] = {}
    replacements: list[tuple[Node, str]] = []
    for node, parent in shell.walk_with_parents(shell.parse_line(source)):
        # An assignment before a command holds only for that command's process.
        if node.type == "variable_assignment" and parent.type != "command":
            name, _, value = shell.text_of(node).partition("=")
            if re.fullmatch(_PLAIN_VALUE, value):
                values[name] = value.strip("'\"")
            else:
                values.pop(name, None)
        elif node.type in ("simple_expansion", "expansion"):
            text = shell.text_of(node)
            name = text.strip().strip("${}")
            if name in values:
                leading_space = text.partition("$")[0]
                replacements.append((node, leading_space + values[name]))
    return _replaced(source, replacements)


def _replaced(source: str, replacements: list[tuple["Node", str]]) -> str:
    """The source with new text for some of its nodes, which are in order and do not overlap."""
    encoded = source.encode(errors="replace")  # the parser counts in bytes
    pieces = []
    position = 0
    for node, text in replacements:
        pieces += [encoded[position : node.start_byte], text.encode()]
        position = node.end_byte
    pieces.append(encoded[position:])
    return b"".join(pieces).decode(errors="replace")


@lru_cache(maxsize=64)  # each `if` filter asks
def uncertain_constructs(source: str) -> frozenset[shell.Construct]:
    """The line's constructs, less literal here-documents and substitutions within one word."""
    constructs = shell.read(source).constructs
    if not constructs & {"a here-document", "a command substitution"}:
        return constructs
    uncertain: set[shell.Construct] = set()
    for node, parent in shell.walk_with_parents(shell.parse_line(source)):
        if node.type == "heredoc_start" and not is_quoted(node):
            uncertain.add("a here-document")
        elif node.type == "command_substitution" and not _is_within_word(node, parent):
            uncertain.add("a command substitution")
    certain = {"a here-document", "a command substitution"} - uncertain
    return constructs - certain


def is_quoted(delimiter: "Node") -> bool:
    """Whether a here-document's delimiter is quoted, so that nothing in its text is expanded."""
    return re.search(_QUOTING, shell.text_of(delimiter)) is not None


def _is_within_word(substitution: "Node", parent: "Node") -> bool:
    """It stands in double quotes, and has other text beside it or only prints a here-document."""
    if parent.type != "string":
        return False
    has_other_text = parent.child_count > 3  # the two quotes and itself
    return has_other_text or bool(re.match(_PRINTS_HERE_DOCUMENT, shell.text_of(substitution)))


def without_messages(source: str) -> str:
    """The line with a plain word for each `"$(cat <<'EOF' ...)"` that is taken for mere text."""
    if "$(cat <<" not in source:
        return source
    replacements: list[tuple[Node, str]] = []
    for node in shell.walk(shell.parse_line(source)):
        if node.type != "command":
            continue
        for before, word in pairwise(node.children):
            message = word.type == "string" and re.fullmatch(_MESSAGE, shell.text_of(word))
            # Case: permissions/commit-message-forms
            if message and (
                "\n" in message["text"] or re.fullmatch(_OPTION, shell.text_of(before))
            ):
                replacements.append((word, "text"))
    return _replaced(source, replacements)


def loop_variables(source: str) -> set[str]:
    return set(re.findall(_LOOP_VARIABLE, source))


def variables_set(source: str) -> set[str]:
    """The variables that the line sets for the shell itself, by an assignment or a loop."""
    script = shell.read(source)
    names = loop_variables(source) if "a loop" in script.constructs else set()
    for command in script.commands:
        if not command.words:
            names.update(word.text.partition("=")[0] for word in command.assignments)
    return names
