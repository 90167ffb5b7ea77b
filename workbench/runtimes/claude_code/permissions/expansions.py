"""What Claude Code can tell of a command line's variables, substitutions and here-documents."""

import re
from typing import TYPE_CHECKING

from workbench.formats import shell

if TYPE_CHECKING:
    from tree_sitter import Node


def resolved(source: str) -> str:
    """The line with each variable that it has set to one plain word replaced by that word."""
    if "=" not in source or "$" not in source:
        return source
    text, values = source.encode(errors="replace"), {}
    changes: list[tuple[Node, str]] = []
    for node in shell.walk(shell.parse(source)):
        if node.type == "variable_assignment" and node.parent and node.parent.type != "command":
            name, _, value = shell.text_of(node).partition("=")
            values[name] = (
                value.strip("'\"") if re.fullmatch(r"""(['"]?)[\w./-]+\1""", value) else ""
            )
        elif node.type in ("simple_expansion", "expansion") and (word := values.get(_name(node))):
            changes.append((node, shell.text_of(node).partition("$")[0] + word))
    for node, word in reversed(changes):
        text = text[: node.start_byte] + word.encode() + text[node.end_byte :]
    return text.decode(errors="replace")


def unsettled(source: str) -> frozenset[shell.Construct]:
    """The line's constructs, less here-documents that are plain text and substitutions that stay within one word."""
    constructs = shell.read(source).constructs
    if not constructs & {"a here-document", "a command substitution"}:
        return constructs
    nodes = list(shell.walk(shell.parse(source)))
    if all(
        re.search(r"""['"\\]""", shell.text_of(node))
        for node in nodes
        if node.type == "heredoc_start"
    ):
        constructs -= {"a here-document"}
    if all(_is_contained(node) for node in nodes if node.type == "command_substitution"):
        constructs -= {"a command substitution"}
    return constructs


def without_plain_text(source: str) -> str:
    """The line without its quoted here-documents, which are only text, and the usual way to write a commit message."""
    if "<<" not in source:
        return source
    body = r"""<<-?\s*(['"])(\w+)\1[ \t]*\n(.*?)\n[ \t]*\2"""
    message = rf'"\$\(cat {body}\s*\)"'
    source = re.sub(rf"(?s)(?<=\s-\w ){message}", "text", source)
    source = re.sub(
        rf"(?s){message}", lambda found: "text" if "\n" in found[3] else found[0], source
    )
    return re.sub(rf"(?s)\s*{body}\s*\Z", "", source)


def loop_variables(source: str) -> set[str]:
    return set(re.findall(r"\bfor\s+(\w+)\s+in\b", source))


def _name(expansion: "Node") -> str:
    return shell.text_of(expansion).strip().strip("${}")


def _is_contained(substitution: "Node") -> bool:
    """It stands in double quotes, and has other text beside it or only prints a here-document."""
    string = substitution.parent
    if string is None or string.type != "string":
        return False
    return string.child_count > 3 or bool(re.match(r"\s*\$\(cat <<", shell.text_of(substitution)))
