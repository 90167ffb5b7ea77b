"""Rules that can never match, and how to write what they evidently mean."""

import re

from workbench.engine.settings import NeverMatches
from workbench.runtimes.claude_code.permissions.syntax import (
    EDITORS,
    MCP_SERVER_PREFIX,
    NAME_PARAMETERS,
    is_lower_case_pattern,
    is_skipped,
    parse_rule,
)
from workbench.runtimes.claude_code.tools import is_like_bash

_BETWEEN_RULES = r"(?<=\))\s*(?:\|\|?|,|&&|\bor\b|\bOR\b|\s)\s*(?=(?:[A-Z]\w+|mcp__[\w-]+)\()"
_TOOL_NAME = r"[\w*.-]+"
_NAME_AND_SPACE = r"\w+\s+"
_NAME_AND_BRACKET = r"\w+\("
_NAME_AND_COLON = r"([A-Z][a-z]\w*): ?(.+)"
_SEVERAL_NAMES = r"\w+(\s*[|,]+\s*\w+)+"
_PARAMETER = r"\w+\s*:"
_DOMAIN = r"domain:[^/]+"
_BEFORE_HOST = r"^(domain:|url:)?(\w+://)?"


def rule_problem(behavior: str, text: str) -> NeverMatches | None:
    """Why a permission rule can match no call at all, if that is so."""
    if problem := syntax_problem(text):
        return problem
    tool, content = parse_rule(text)
    if "*" in tool and behavior == "allow" and not re.match(MCP_SERVER_PREFIX, tool):
        why = "An allow rule takes a star in a tool's name only after the name of an MCP server."
        if tool.startswith("mcp__"):
            return NeverMatches(why, advice="mcp__SERVER__*")
        return NeverMatches(why, advice="One rule for each tool.")
    if is_lower_case_pattern(tool):
        why = "A rule is skipped if its tool's name starts in lower case and has no underscore."
        if "mcp".startswith(tool.rstrip("*")):
            return NeverMatches(why, "mcp__*")
        return NeverMatches(why, advice="Write the tool's name as the runtime spells it.")
    if is_skipped(text):
        return NeverMatches(f"A rule for {tool} with these brackets is skipped.", tool)
    if content is None:
        return None
    # A deny or ask rule can test a parameter, as in `Agent(model:opus)`.
    if behavior != "allow" and tool != "Bash" and re.match(_PARAMETER, content):
        return None
    # Case: permissions/ask-rule-for-one-agent-or-skill-does-not-ask
    # Case: permissions/ask-rule-for-an-agents-or-skills-parameter-asks
    if behavior == "ask" and tool in NAME_PARAMETERS:
        why = f"A name in brackets works in a deny rule for {tool}, but not in an ask rule."
        return NeverMatches(why, f"{tool}({NAME_PARAMETERS[tool]}:{content})")

    # Case: skills/star-after-a-space-is-a-prefix
    if tool == "Skill" and "*" in content and not content.endswith((" *", ":*")):
        why = "A Skill rule takes a star only at its end, after a space or a colon."
        if start := content.partition("*")[0]:
            return NeverMatches(why, f"Skill({start} *)")
        return NeverMatches(why, advice="One rule for each skill.")

    # Case: permissions/write-path-rules-are-never-consulted
    if tool in (*EDITORS, "Glob") and tool != "Edit":
        meant = "Read" if tool == "Glob" else "Edit"
        why = f"Paths are looked up only in Read and Edit rules, never in {tool} rules."
        return NeverMatches(why, f"{meant}({content})")
    if is_like_bash(tool):  # Case: shell-tools/monitor-rule-takes-no-command-pattern
        why = f"{tool}'s commands are looked up in Bash rules, never in {tool} rules."
        return NeverMatches(why, f"Bash({content})")
    if tool.startswith("mcp__"):
        return NeverMatches("A rule for an MCP tool takes no pattern.", tool)
    if tool == "WebSearch":  # Case: permissions/web-search-rule-takes-only-an-exact-parameter
        return NeverMatches("A rule for WebSearch takes no pattern.", tool)
    return pattern_problem(tool, content)


def syntax_problem(text: str) -> NeverMatches | None:
    """What keeps a text from being one `Tool` or `Tool(pattern)`."""
    if text != text.strip():
        why = "The spaces around it are taken for part of the tool's name."
        return NeverMatches(why, text.strip())
    rules = re.split(_BETWEEN_RULES, text)
    if len(rules) > 1:  # Case: if-filter/rules-cannot-be-combined
        return _joined("It joins several rules, but is read as one.", rules)

    tool = parse_rule(text).tool
    if re.fullmatch(_TOOL_NAME, tool):
        return None
    if re.fullmatch(_NAME_AND_SPACE, tool):
        why = "The space before the bracket is taken for part of the tool's name."
        return NeverMatches(why, text.replace(tool, tool.strip(), 1))
    if re.match(_NAME_AND_BRACKET, text):
        why = "It does not end with its closing bracket, so it is all taken for a tool's name."
        if ")" in text:
            return NeverMatches(why, text[: text.rindex(")") + 1])
        return NeverMatches(why, f"{text})")
    if re.fullmatch(_SEVERAL_NAMES, tool):
        rules = [name + text.removeprefix(tool) for name in re.findall(r"\w+", tool)]
        return _joined("It joins several tools, but is read as one name.", rules)
    if named := re.fullmatch(_NAME_AND_COLON, text):
        meant = named[1] if named[2] == "*" else f"{named[1]}({named[2]})"
        return NeverMatches("A pattern goes in brackets, not after a colon.", advice=meant)
    return NeverMatches("It does not start with the name of a tool.", f"Bash({text})")


def _joined(why: str, rules: list[str]) -> NeverMatches:
    return NeverMatches(why, advice=f"Write each apart: {' and '.join(rules)}")


def pattern_problem(tool: str, content: str) -> NeverMatches | None:
    """What keeps a pattern from matching any call of its tool."""
    if tool == "WebFetch" and not re.fullmatch(_DOMAIN, content):
        host = re.sub(_BEFORE_HOST, "", content).partition("/")[0]
        why = "A WebFetch pattern is `domain:` and a host, with no scheme or path."
        return NeverMatches(why, f"WebFetch(domain:{host})")
    # `command:*` is a prefix pattern, for the shell's own `command`.
    if tool == "Bash" and content.startswith("command:") and content != "command:*":
        why = "A Bash pattern is the command itself, with no `command:` before it."
        return NeverMatches(why, f"Bash({content.removeprefix('command:').strip()})")
    return None
