"""A command line as Codex reads it: the commands that its rules see, and its own check for `rm -f`.

Codex parses with the same grammar as we do, so this follows its syntax tree node for node.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from workbench.formats import shell

if TYPE_CHECKING:
    from tree_sitter import Node

Argv = tuple[str, ...]

# Case: rules/see-only-plain-commands
_PLAIN_NODES = {
    *("program", "list", "pipeline", "command", "command_name", "concatenation"),
    *("word", "number", "string", "string_content", "raw_string"),
    *("&&", "||", ";", "|", '"', "'"),
}
# Case: rules/what-a-plain-word-is
_MAY_EXPAND = r"^=|[{}*?\[\]\\~^#$`]"
_ESCAPE = r'\\[$`"\\\n]'
_SHELLS = ("bash", "sh", "zsh")
_DEEPEST_WRAPPER = 8


def seen_by_rules(command: str, *, login: bool = True) -> list[Argv]:
    """Each command of a line of plain words. Any other line is one command: the shell itself."""
    return plain_commands(command) or [("/bin/bash", "-lc" if login else "-c", command)]


def plain_commands(line: str) -> list[Argv]:
    """The commands of a line that has only plain words, `&&`, `||`, `;` and `|`. Else none."""
    if words := shell.plain_words(line):
        return [] if any(re.search(_MAY_EXPAND, word) for word in words) else [words]
    root = shell.parse_line(line)
    if root.has_error:
        return []
    commands = []
    for node in shell.walk(root):
        if node.type not in _PLAIN_NODES and node.type.strip():
            return []
        if node.type == "command":
            literals = [_literal(child) for child in node.named_children]
            argv = tuple(word for word in literals if word is not None)
            is_name_bare = [part.type for part in node.children[0].children] == ["word"]
            if len(argv) < len(literals) or not is_name_bare:
                return []
            commands.append(argv)
    return commands


def _literal(node: "Node") -> str | None:
    """A word's text. None if the shell could still change it."""
    text = shell.text_of(node)
    if node.type in ("word", "number"):
        return None if node.named_children or re.search(_MAY_EXPAND, text) else text
    if node.type == "raw_string":
        return text[1:-1]
    if node.type == "string":
        expands = any(part.type != "string_content" for part in node.named_children)
        return None if expands or re.search(_ESCAPE, text[1:-1]) else text[1:-1]
    if node.type in ("command_name", "concatenation"):
        parts = [_literal(part) for part in node.named_children]
        return None if None in parts else "".join(filter(None, parts)) or None
    return None


# Case: permission/how-a-forced-rm-is-found


def may_be_dangerous(line: str) -> bool:
    """A quick test, which spares most commands the shell parser's start-up."""
    return bool(re.search(r"\b(rm|env|sudo|trap|sh|bash|zsh)\b", re.sub("['\"]", "", line)))


def is_dangerous(argv: Argv, depth: int = 0) -> bool:
    """Whether a command runs a forced `rm`, or has more wrappers than Codex looks through."""
    if depth > _DEEPEST_WRAPPER:
        return True
    if not argv:
        return False
    program, arguments = argv[0].rpartition("/")[2], argv[1:]
    if program == "rm":
        options = arguments[: arguments.index("--")] if "--" in arguments else arguments
        return any(re.fullmatch(r"(?s)--force|-(?!-).*f.*", option) for option in options)
    return any(is_dangerous(inner, depth + 1) for inner in _wrapped(program, arguments))


def _wrapped(program: str, arguments: Argv) -> Iterator[Argv]:
    """The commands that a wrapper runs, for the few wrappers that Codex knows."""
    if program == "sudo":
        yield arguments
    elif program == "env":
        while arguments and re.match(r"(-i|--ignore-environment)\Z|[^-=][^=]*=", arguments[0]):
            arguments = arguments[1:]
        yield _after_dashes(arguments)
    elif program == "trap":
        action = _after_dashes(arguments)[:1]
        if action and not action[0].startswith("-"):
            yield ("sh", "-c", *action)
    elif PurePosixPath(program).stem in _SHELLS and arguments[:-1] in (("-c",), ("-lc",)):
        yield from literal_commands(arguments[-1])


def _after_dashes(arguments: Argv) -> Argv:
    return arguments[1:] if arguments[:1] == ("--",) else arguments


def literal_commands(script: str) -> Iterator[Argv]:
    """Each command of a script, at any depth, without the words that could still change."""
    root = shell.parse_line(script)
    if root.has_error:
        return
    for node in shell.walk(root):
        name = node.child_by_field_name("name") if node.type == "command" else None
        if name and (program := _literal(name)):
            arguments = map(_literal, node.children_by_field_name("argument"))
            yield program, *(word for word in arguments if word is not None)
