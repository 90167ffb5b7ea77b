"""A shell command as Gemini CLI reads it: its parts, its words, and what it does besides."""

import re
from functools import lru_cache
from typing import NamedTuple

from workbench.formats import shell

_MANY_PIPES = 64
_NESTED = ("command_substitution", "process_substitution", "subshell")
_EXPANSIONS = (
    *("simple_expansion", "expansion", "arithmetic_expansion", "ansi_c_string"),
    *("command_substitution", "process_substitution", "brace_expression"),
)
_PROMPT_EXPANSION = r"(?i)@p\}$"
_PATTERN = r"[*?]|.#|\[.*\]|\{.*(?:,|\.\.).*\}|\$\""

_SINGLE_QUOTED = r"'[^']*'"
_DOUBLE_QUOTED = r'"(?:\\.|[^"\\])*+"'
_WORD = rf"""(?s)[|&;()<>]+|(?:\\.|{_SINGLE_QUOTED}|{_DOUBLE_QUOTED}|[^\s'"|&;()<>\\])++"""


class Parsed(NamedTuple):
    """What the grammar finds in a command.

    Attributes:
        parts: Each simple command as written, at any depth, without the redirections after it.
        programs: The first word of each.
        is_readable: It has no syntax error, and does more than set variables.
        redirects: It has a redirection of any kind, `2>&1` too.
        expands: The shell would change its words: by a variable, a wildcard or braces.
    """

    parts: tuple[str, ...]
    programs: tuple[str, ...]
    is_readable: bool = True
    redirects: bool = False
    expands: bool = False


@lru_cache(maxsize=1024)
def parse(command: str) -> Parsed:
    if command.isascii() and shell.plain_words(command):  # the grammar is slow to import
        return Parsed((command,), (command.split()[0],))
    # Gemini CLI has the same grammar, faults and all. Only a long pipeline needs care.
    root = shell.parse_line(command) if command.count("|") > _MANY_PIPES else shell.parse(command)
    nodes = list(shell.walk(root))
    kinds = {node.type for node in nodes}
    commands = [node for node in nodes if node.type in shell.SIMPLE_COMMANDS]
    names = [node.child_by_field_name("name") or node.children[0] for node in commands]
    texts = {
        kind: [shell.text_of(node) for node in nodes if node.type == kind]
        for kind in ("expansion", "word", "concatenation")
    }
    runs_prompt = any(re.search(_PROMPT_EXPANSION, text) for text in texts["expansion"])
    does_something = not kinds.isdisjoint((*shell.SIMPLE_COMMANDS, *shell.REDIRECTS, *_NESTED))
    unquoted = map(shell.mask_quoted, texts["word"] + texts["concatenation"])
    has_pattern = any(re.search(_PATTERN, word) for word in unquoted)
    return Parsed(
        parts=tuple(shell.text_of(node).strip() for node in commands),
        programs=tuple(shell.text_of(name).strip("'\"") for name in names),
        is_readable=does_something and not root.has_error and not runs_prompt,
        redirects=not kinds.isdisjoint(shell.REDIRECTS),
        expands=root.has_error or has_pattern or not kinds.isdisjoint(_EXPANSIONS),
    )


def words(command: str) -> list[str]:
    """All its words and operators in one list, without their quotes, up to a comment."""
    found = []
    for word in re.findall(_WORD, command):
        if word.startswith("#"):
            break
        found.append(re.sub(rf"(?s)\\.|{_SINGLE_QUOTED}|{_DOUBLE_QUOTED}", _unquoted, word))
    return found


def _unquoted(quoted: re.Match[str]) -> str:
    text = quoted[0]
    if text.startswith("\\"):
        return text[1]
    if text.startswith("'"):
        return text[1:-1]
    return re.sub(r'\\(["\\$])', r"\1", text[1:-1])


def substitutes(command: str) -> bool:
    """Whether it has `$(`, a backtick, `<(` or `>(` where the shell would act on it."""

    def what_counts(quoted: re.Match[str]) -> str:
        if not quoted[0].startswith('"'):
            return "_"
        return re.sub(r"(?s)\\.|[<>]", "_", quoted[0])

    text = re.sub(rf"(?s)\\.|'[^']*'?|{_DOUBLE_QUOTED}", what_counts, command)
    return bool(re.search(r"[$<>]\(|`", text))
