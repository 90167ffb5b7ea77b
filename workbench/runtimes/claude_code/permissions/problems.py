"""Rules that can never match, and how to write what they evidently mean."""

import re

from workbench.engine.runtime import NeverMatches
from workbench.runtimes.claude_code.permissions.syntax import EDITORS, READERS, form_of

_JOINED = r"(?<=\))\s*(?:\|\|?|,|&&|\bor\b|\bOR\b|\s)\s*(?=(?:[A-Z]\w+|mcp__[\w-]+)\()"


def rule_problem(behavior: str, text: str) -> NeverMatches | None:
    """Why a permission rule can match no call at all, if that is so."""
    if problem := malformed(text):
        return problem
    tool, content = form_of(text)
    if "*" in tool and behavior == "allow" and not re.match(r"mcp__[^*]+__", tool):
        why = "An allow rule takes a star in a tool's name only after the name of an MCP server."
        return NeverMatches(
            why, "mcp__SERVER__*" if tool.startswith("mcp__") else "One rule for each tool."
        )
    if content is None or (
        behavior != "allow" and re.match(r"\w+\s*:", content) and tool != "Bash"
    ):
        return None
    if tool in (*EDITORS, "Glob") and tool != "Edit":
        right = "Read" if tool in READERS else "Edit"
        return NeverMatches(
            f"Paths are looked up only in Read and Edit rules, never in {tool} rules.",
            f"{right}({content})",
        )
    if tool.startswith("mcp__"):
        return NeverMatches("A rule for an MCP tool takes no pattern.", tool)
    return pattern_problem(tool, content)


def malformed(text: str) -> NeverMatches | None:
    """What keeps a text from being one `Tool` or `Tool(pattern)`."""
    tool, _ = form_of(text)
    if text != text.strip():
        return NeverMatches(
            "The spaces around it are taken for part of the tool's name.", text.strip()
        )
    if len(parts := re.split(_JOINED, text)) > 1:
        return NeverMatches(
            "It joins several rules, but is read as one.",
            f"Write each apart: {' and '.join(parts)}",
        )
    if re.fullmatch(r"[\w*.-]+", tool):
        return None
    if re.fullmatch(r"\w+\s+", tool):
        return NeverMatches(
            "The space before the bracket is taken for part of the tool's name.",
            text.replace(tool, tool.strip(), 1),
        )
    if re.match(r"\w+\(", text):
        closed = text[: text.rindex(")") + 1] if ")" in text else f"{text})"
        return NeverMatches(
            "It does not end with its closing bracket, so it is all taken for a tool's name.",
            closed,
        )
    if re.fullmatch(r"\w+(\s*[|,]+\s*\w+)+", tool):
        each = (name + text.removeprefix(tool) for name in re.findall(r"\w+", tool))
        return NeverMatches(
            "It joins several tools, but is read as one name.",
            f"Write each apart: {' and '.join(each)}",
        )
    return NeverMatches("It does not start with the name of a tool.", f"Bash({text})")


def pattern_problem(tool: str, content: str) -> NeverMatches | None:
    if tool == "WebFetch" and not re.fullmatch(r"domain:[^/]+", content):
        host = re.sub(r"^(domain:|url:)?(\w+://)?", "", content).partition("/")[0]
        return NeverMatches(
            "A WebFetch pattern is `domain:` and a host, with no scheme or path.",
            f"WebFetch(domain:{host})",
        )
    if tool == "Bash" and content.startswith("command:") and content != "command:*":
        why = "A Bash pattern is the command itself, with no `command:` before it."
        return NeverMatches(why, f"Bash({content.removeprefix('command:').strip()})")
    return None
