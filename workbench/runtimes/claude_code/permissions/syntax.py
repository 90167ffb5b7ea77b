"""The syntax that permission rules and `if` filters share: `Tool(content)`, and wildcards."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

RENAMED = {"Task": "Agent", "KillShell": "TaskStop", "BashOutput": "TaskOutput"}
EDITORS = ("Edit", "Write", "NotebookEdit", "MultiEdit")
READERS = ("Read", "Glob", "Grep")
SUBJECTS = {"Agent": "subagent_type", "Skill": "skill", "WebSearch": "query"}
"""For some tools, the field of the input that a rule's content is compared with."""


class Form(NamedTuple):
    """A rule taken apart. With no `content` it is about every call of the tool."""

    tool: str
    content: str | None


@lru_cache(maxsize=4096)
def form_of(text: str) -> Form:
    """What is not `Tool(content)` is all taken for the name of a tool."""
    tool, bracket, rest = text.partition("(")
    if not (tool and bracket and rest.endswith(")")):
        return Form(RENAMED.get(text, text), None)
    content = re.sub(r"\\([()\\])", r"\1", rest[:-1])
    return Form(RENAMED.get(tool, tool), None if content in ("", "*") else content)


def wildcard(pattern: str, text: str) -> bool:
    """Whether the whole text fits a pattern in which `*` spans anything and `\\*` is a star."""
    first, *rest = (piece.replace("\\*", "*") for piece in re.split(r"(?<!\\)\*", pattern))
    if not rest or not text.startswith(first):
        return text == first
    at = len(first)
    for piece in rest[:-1]:
        at = text.find(piece, at)
        if at < 0:
            return False
        at += len(piece)
    return text[at:].endswith(rest[-1])


def is_exact(pattern: str) -> bool:
    return not re.search(r"(?<!\\)\*", pattern)


def command_fits(pattern: str, command: str) -> bool:
    """Whether one command fits a Bash pattern. `x *` and `x:*` also take `x` alone."""
    if is_exact(pattern):
        return command == pattern
    pattern, command = (re.sub(r"[ \t]+", " ", text.strip()) for text in (pattern, command))
    if pattern.endswith(":*"):
        return f"{command} ".startswith(f"{pattern[:-2]} ")
    alone = pattern.endswith(" *") and is_exact(pattern[:-2]) and wildcard(pattern[:-2], command)
    return alone or wildcard(pattern, command)


def names_tool(name: str, tool: str, *, globs: bool) -> bool:
    """Whether the name in a rule covers a tool. Without `globs`, a star counts only after an MCP server."""
    if name == tool or (
        name.startswith("mcp__") and name.count("__") == 1 and tool.startswith(f"{name}__")
    ):
        return True
    return "*" in name and bool(globs or re.match(r"mcp__[^*]+__", name)) and wildcard(name, tool)


def host_of(url: object) -> str:
    from urllib.parse import urlsplit

    try:
        return (urlsplit(str(url)).hostname or "").rstrip(".")
    except ValueError:
        return ""


def domain_fits(content: str, url: object) -> bool:
    """`domain:x` is that host, `domain:*.x` its subdomains. A star elsewhere stays between two dots."""
    if not content.startswith("domain:"):
        return False
    wanted = content.removeprefix("domain:").lower().rstrip(".").split(".")
    labels = host_of(url).split(".")
    if wanted[0] == "*":
        labels = labels[-len(wanted) :]
    return len(wanted) == len(labels) and all(map(wildcard, wanted, labels))


def subject_fits(content: str, tool: str, input: dict[str, Any]) -> bool:
    """Whether a rule's content selects a call of a tool that takes neither a command nor a path."""
    if tool == "WebFetch":
        return domain_fits(content, input.get("url"))
    if tool not in SUBJECTS:
        return False
    subject = str(input.get(SUBJECTS[tool]) or ("general-purpose" if tool == "Agent" else ""))
    if tool == "Skill":
        return command_fits(content.removeprefix("/"), subject.removeprefix("/"))
    return content == subject


def parameter_fits(content: str, input: dict[str, Any]) -> bool:
    """Whether `param:value` holds. The field that the tool's own patterns are about is out of its reach."""
    name, colon, pattern = (part.strip() for part in content.partition(":"))
    value = input.get(name)
    if not colon or name in ("command", "file_path", "notebook_path", "path", "url"):
        return False
    if isinstance(value, bool):
        value = str(value).lower()
    return isinstance(value, str | int | float) and wildcard(pattern, str(value))


def shown(text: str) -> str:
    """A command or a path, cut to fit in a sentence."""
    line = " ".join(text[:400].split())
    return f"`{line}`" if len(line) <= 80 else f"`{line[:77]}...`"
