"""The syntax that permission rules and `if` filters share: `Tool(content)`, and wildcards."""

import re
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from workbench.runtimes.claude_code.tools import CURRENT_NAMES

EDITORS = ("Edit", "Write", "NotebookEdit", "MultiEdit")
READERS = ("Read", "Glob", "Grep")
FILE_TOOLS = READERS + EDITORS
MCP_SERVER_PREFIX = r"mcp__[^*]+__"
NAME_PARAMETERS = {"Agent": "subagent_type", "Skill": "skill"}
"""The tools whose rules hold a name, each with the parameter that the name is compared with."""

_STAR = r"(?<!\\)\*"
_ESCAPED_BRACKET = r"\\([()\\])"
_BLANKS = r"[ \t]+"
_MAIN_PARAMETERS = {
    **dict.fromkeys(("Bash", "PowerShell"), "command"),
    **dict.fromkeys(("Read", "Edit", "Write"), "file_path"),
    **dict.fromkeys(("Glob", "Grep"), "path"),
    "NotebookEdit": "notebook_path",
    "WebFetch": "url",
}


class ParsedRule(NamedTuple):
    """With no `content`, a rule is about every call of the tool."""

    tool: str
    content: str | None


@lru_cache(maxsize=4096)
def parse_rule(text: str) -> ParsedRule:
    """Text that is not of the form `Tool(content)` is all taken for the name of a tool."""
    tool, bracket, rest = text.partition("(")
    if not (tool and bracket and rest.endswith(")")):
        return ParsedRule(CURRENT_NAMES.get(text, text), None)
    tool = CURRENT_NAMES.get(tool, tool)
    content = re.sub(_ESCAPED_BRACKET, r"\1", rest[:-1])
    if content in ("", "*"):  # Case: if-filter/whole-tool-forms
        return ParsedRule(tool, None)
    return ParsedRule(tool, content)


def is_skipped(text: str) -> bool:
    """Whether a permission rule is invalid, although its text is fine in a filter."""
    # Case: permissions/empty-brackets-void-a-rule
    # Case: permissions/star-in-brackets-voids-an-mcp-rule
    # Case: permissions/web-search-rule-takes-only-an-exact-parameter
    tool, content = parse_rule(text)
    if is_lower_case_pattern(tool):
        return True
    if content is not None:
        return tool == "WebSearch" and ("*" in content or "?" in content)
    return text.endswith(("()", "(*)") if tool.startswith("mcp__") else "()")


def is_lower_case_pattern(tool: str) -> bool:
    """A name must start with a capital or have an underscore, so `mcp*` is none."""
    # Case: permissions/lower-case-tool-pattern-is-skipped
    return "*" in tool and tool[0].islower() and "_" not in tool


def wildcard_matches(pattern: str, text: str) -> bool:
    """Whether the whole text matches a pattern in which `*` spans anything and `\\*` is a star."""
    # Searching piece by piece cannot backtrack, as a regular expression with many stars would.
    first, *rest = (piece.replace("\\*", "*") for piece in re.split(_STAR, pattern))
    if not rest:
        return text == first
    if not text.startswith(first):
        return False
    *middle, last = rest
    position = len(first)
    for piece in middle:
        position = text.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return text[position:].endswith(last)


def _has_star(pattern: str) -> bool:
    return re.search(_STAR, pattern) is not None


@lru_cache(maxsize=4096)
def _program_of(pattern: str) -> str:
    """The letters that every command starts with which the pattern matches."""
    return re.split(r"[^\w./-]", pattern.strip(), maxsplit=1)[0]


def command_matches(pattern: str, command: str) -> bool:
    """Whether one command matches a Bash pattern."""
    # A long line has thousands of commands, and most rules are about other programs.
    if not command.lstrip().startswith(_program_of(pattern)):
        return False
    if not _has_star(pattern):  # Case: permissions/bash-rule-without-star-is-exact
        return command == pattern
    pattern = re.sub(_BLANKS, " ", pattern.strip())
    command = re.sub(_BLANKS, " ", command.strip())
    prefix = pattern[:-2]
    if pattern.endswith(":*"):  # Case: if-filter/colon-star-is-a-prefix
        return f"{command} ".startswith(f"{prefix} ")
    # `ls *` also matches `ls` alone, but not `lsof`.
    # Case: permissions/bash-trailing-star-needs-a-word-boundary
    if pattern.endswith(" *") and not _has_star(prefix) and wildcard_matches(prefix, command):
        return True
    return wildcard_matches(pattern, command)


def tool_matches(name: str, tool: str, *, globs: bool) -> bool:
    """Whether the name in a rule covers a tool. Without `globs`, a star needs an MCP server."""
    if name == tool:
        return True
    # Case: permissions/mcp-server-rule-covers-its-tools
    names_server = name.startswith("mcp__") and name.count("__") == 1
    if names_server and tool.startswith(f"{name}__"):
        return True
    if "*" in name and (globs or re.match(MCP_SERVER_PREFIX, name)):
        return wildcard_matches(name, tool)
    return False


def content_matches(content: str, tool: str, input: dict[str, Any]) -> bool:
    """Whether a rule's content selects a call of WebFetch or Agent."""
    if tool == "WebFetch":
        return _domain_matches(content, input.get("url"))
    if tool == "Agent":
        return content == str(input.get("subagent_type") or "general-purpose")
    return False


def _domain_matches(content: str, url: object) -> bool:
    """`domain:x` is that host, and `domain:*.x` its subdomains. Another star spans no dot."""
    if not content.startswith("domain:"):
        return False
    wanted = content.removeprefix("domain:").lower().rstrip(".").split(".")
    labels = host_of(url).split(".")
    if wanted[0] == "*":  # Case: permissions/web-fetch-star-covers-subdomains
        labels = labels[-len(wanted) :]
    return len(wanted) == len(labels) and all(map(wildcard_matches, wanted, labels))


def host_of(url: object) -> str:
    try:
        return (urlsplit(str(url)).hostname or "").rstrip(".")
    except ValueError:
        return ""


def parameter_matches(content: str, tool: str, input: dict[str, Any]) -> bool:
    """Whether `parameter:value` holds. It cannot test what the tool's own patterns are about."""
    # Case: permissions/parameter-rule-denies
    name, colon, pattern = (part.strip() for part in content.partition(":"))
    if not colon or name == _MAIN_PARAMETERS.get(tool):
        return False
    value = input.get(name)
    if isinstance(value, bool):
        value = str(value).lower()
    return isinstance(value, str | int | float) and wildcard_matches(pattern, str(value))
