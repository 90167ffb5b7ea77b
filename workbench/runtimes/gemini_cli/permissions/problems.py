"""Rules that can match no call at all."""

import re

from workbench import runtimes
from workbench.engine.settings import NeverMatches
from workbench.errors import nearest
from workbench.runtimes.gemini_cli.permissions.rules import PolicyRule
from workbench.runtimes.gemini_cli.tables import CLASS_NAMES, MCP_PREFIX, POLICIES, SHELL, TOOLS

_WILDCARD = rf"\*|{MCP_PREFIX}\*|{MCP_PREFIX}[^*]+_\*"
COMMAND_REGEX = '\\x00"command":"(?:'


def never_matches(rule: PolicyRule) -> NeverMatches | None:
    problems = [_wrong_name(name, rule) for name in rule.tools or [rule.removes]]
    if all(problems):
        return problems[0]
    is_for_shell = any(name in (SHELL, "*") or name.startswith(MCP_PREFIX) for name in rule.tools)
    if (rule.prefixes or rule.pattern.startswith(COMMAND_REGEX)) and not is_for_shell:
        advice = "Use argsPattern, which is searched in the call's arguments as JSON."
        return NeverMatches(f"Only {SHELL} has a command.", advice=advice)
    return _wrong_prefixes(rule) or _wrong_anchor(rule.pattern)


def _wrong_name(name: str, rule: PolicyRule) -> NeverMatches | None:
    """A name that is merely not known may be a subagent's, so only evident mistakes count."""
    removes_by_class = rule.removes and name in CLASS_NAMES
    if name in TOOLS or removes_by_class or re.fullmatch(_WILDCARD, name):
        return None
    if "(" in name:  # Case: policy/tools-exclude
        advice = f"Write a [[rule]] with commandPrefix or argsPattern, in a file in ~/{POLICIES}."
        return NeverMatches("Here a tool's name takes no argument.", advice=advice)
    if "*" in name:  # Case: policy/mcp-names-and-wildcards
        why = "The only wildcards are `*`, `mcp_*` and `mcp_SERVER_*`."
        return NeverMatches(why, advice="List the tools by name, each with its server's.")
    if name.startswith(f"{MCP_PREFIX}_"):
        return NeverMatches("MCP tools are named mcp_SERVER_TOOL.", name.replace("__", "_"))
    if name.startswith(MCP_PREFIX) or name == "search_file_content":
        return None
    if meant := CLASS_NAMES.get(name) or _counterpart(name) or nearest(name, TOOLS, cutoff=0.85):
        return NeverMatches(f"Gemini CLI has no tool {name}.", rule.text.replace(name, meant, 1))
    return None


def _counterpart(name: str) -> str | None:
    """Gemini CLI's tool for what another runtime's tool of this name does."""
    actions = {other.tools[name].action for other in runtimes.every() if name in other.tools}
    return next((tool.name for tool in TOOLS.values() if tool.action in actions - {None}), None)


def _wrong_prefixes(rule: PolicyRule) -> NeverMatches | None:
    # Case: policy/prefixes-and-patterns
    endings = [re.search(r"[ :]\*$| $", prefix) for prefix in rule.prefixes]
    if not endings or not all(endings):
        return None
    meant = ", ".join(f'"{prefix.rstrip(" :*")}"' for prefix in rule.prefixes)
    why = "A prefix is plain text, and a space or the command's end must follow it."
    return NeverMatches(why, advice=f"Shorten it to {meant}.")


def _wrong_anchor(pattern: str) -> NeverMatches | None:
    # Case: policy/prefixes-and-patterns
    if pattern.startswith(COMMAND_REGEX):
        pattern = pattern.removeprefix(COMMAND_REGEX).removesuffix(")")
        starts_wrong = pattern.startswith("^")
    else:
        starts_wrong = bool(re.match(r'\^[\w/"]', pattern))
    has_branches = "|" in re.sub(r"\\.|\([^()]*\)", "", pattern)
    if has_branches or not (starts_wrong or re.search(r"(?<!\\)\w\)?\$$", pattern)):
        return None
    why = "The pattern is searched in all the arguments as JSON, so ^ and $ are not a value's ends."
    return NeverMatches(why, advice='Leave out ^, and write " in place of $.')
