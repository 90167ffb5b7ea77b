"""What Claude Code can tell of a command line's variables, substitutions and here-documents."""

import re
from typing import TYPE_CHECKING

from workbench.formats import shell

if TYPE_CHECKING:  # tree-sitter is slow to import
    from tree_sitter import Node

_PLAIN_VALUE = r"""(['"]?)[\w./-]+\1"""
_QUOTING = r"""['"\\]"""
_LOOP_VARIABLE = r"\bfor\s+(\w+)\s+in\b"
_PRINTS_HERE_DOCUMENT = r"\s*\$\(cat <<"

# Its delimiter is in quotes, so nothing in its text is expanded.
_LITERAL_HERE_DOCUMENT = r"""<<-?\s*(['"])(\w+)\1[ \t]*\n(?P<text>.*?)\n[ \t]*\2"""
# "$(cat <<'EOF' ... EOF)", the usual way to write a commit message.
_MESSAGE = rf'"\$\(cat {_LITERAL_HERE_DOCUMENT}\s*\)"'
_MESSAGE_AFTER_OPTION = rf"(?<=\s-\w ){_MESSAGE}"
_FINAL_HERE_DOCUMENT = rf"\s*{_LITERAL_HERE_DOCUMENT}\s*\Z"


def with_known_variables(source: str) -> str:
    """The line with each variable that it has set to one plain word replaced by that word."""
    if "=" not in source or "$" not in source:
        return source
    values: dict[str, str] = {}
    replacements: list[tuple[Node, str]] = []
    for node in shell.walk(shell.parse(source)):
        # An assignment before a command holds only for that command's process.
        if node.type == "variable_assignment" and node.parent and node.parent.type != "command":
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

    encoded = source.encode(errors="replace")  # the parser counts in bytes
    for node, word in reversed(replacements):
        encoded = encoded[: node.start_byte] + word.encode() + encoded[node.end_byte :]
    return encoded.decode(errors="replace")


def uncertain_constructs(source: str) -> frozenset[shell.Construct]:
    """The line's constructs, less literal here-documents and substitutions within one word."""
    constructs = shell.read(source).constructs
    if not constructs & {"a here-document", "a command substitution"}:
        return constructs
    nodes = list(shell.walk(shell.parse(source)))
    delimiters = [shell.text_of(node) for node in nodes if node.type == "heredoc_start"]
    if all(re.search(_QUOTING, delimiter) for delimiter in delimiters):
        constructs -= {"a here-document"}
    if all(_is_within_word(node) for node in nodes if node.type == "command_substitution"):
        constructs -= {"a command substitution"}
    return constructs


def _is_within_word(substitution: "Node") -> bool:
    """It stands in double quotes, and has other text beside it or only prints a here-document."""
    string = substitution.parent
    if string is None or string.type != "string":
        return False
    has_other_text = string.child_count > 3  # the two quotes and itself
    return has_other_text or bool(re.match(_PRINTS_HERE_DOCUMENT, shell.text_of(substitution)))


def without_literal_text(source: str) -> str:
    """The line without the here-documents that Claude Code takes for mere text."""
    if "<<" not in source:
        return source

    def text_if_multiline(message: re.Match[str]) -> str:
        return "text" if "\n" in message["text"] else message[0]

    # Case: permissions/commit-message-forms
    source = re.sub(_MESSAGE_AFTER_OPTION, "text", source, flags=re.DOTALL)
    source = re.sub(_MESSAGE, text_if_multiline, source, flags=re.DOTALL)
    return re.sub(_FINAL_HERE_DOCUMENT, "", source, flags=re.DOTALL)


def loop_variables(source: str) -> set[str]:
    return set(re.findall(_LOOP_VARIABLE, source))
