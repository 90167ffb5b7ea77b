"""One rule, and whether it matches one call."""

import json
import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Literal

from workbench.engine.settings import Rule
from workbench.formats.json_text import compact_json
from workbench.formats.regex import re2_search
from workbench.runtimes.gemini_cli.tables import MCP_PREFIX

BUILT_IN, EXTENSION, USER, ADMIN = 1, 2, 4, 5
"""The tiers. A rule's rank is its tier plus a thousandth of its priority. 3 is never loaded."""

BEHAVIORS = {"allow": "allow", "ask_user": "ask", "deny": "deny"}
"""Each `decision` of a policy file, in the engine's words."""

MODES = {"default": "default", "autoEdit": "auto_edit", "yolo": "yolo", "plan": "plan"}
"""Each of a policy file's `modes`, as the flag and the settings spell it."""

Condition = Literal["toolName", "mcpName", "modes", "interactive", "subagent", "arguments"]

_OLD_NAMES = {"grep_search": "search_file_content"}
_END_OF_PREFIX = r'[\s"]|\\"'


@dataclass(eq=False, repr=False)
class PolicyRule(Rule):
    """A `[[rule]]` of a policy file, or what a setting amounts to.

    Attributes:
        tools: It needs one of these names. MCP tools have theirs in full: `mcp_server_tool`.
        rank: The matching rule with the highest one decides.
        server: The MCP server that it needs, or `*` for any.
        prefixes: The command must start with one of them, if there are any.
        pattern: RE2, searched in `Query.arguments`.
        interactive: It holds only with, or only without, a user to ask.
        doubt: What else it depends on, as a sentence, if the workbench cannot know that.
        removes: The name of a tool that it takes away, whatever any other rule says.
        built_in: It is Gemini CLI's own.
    """

    _: KW_ONLY
    tools: tuple[str, ...]
    rank: float
    server: str | None = None
    prefixes: tuple[str, ...] = ()
    pattern: str = ""
    modes: tuple[str, ...] = ()
    interactive: bool | None = None
    subagent: str | None = None
    allows_redirection: bool = False
    allows_substitution: bool = False
    deny_message: str = ""
    doubt: str = ""
    removes: str = ""
    built_in: bool = False

    @property
    def reads_arguments(self) -> bool:
        return bool(self.prefixes or self.pattern)


@dataclass
class Query:
    """What a rule is held against: a call, or one part of a shell command, in its session."""

    tool: str
    input: Mapping[str, Any]
    mode: str
    interactive: bool
    server: str | None = None

    @cached_property
    def arguments(self) -> str:
        """The input as JSON with sorted keys, and a NUL on each side of each outermost field."""
        fields = json.loads(json.dumps(self.input, sort_keys=True))
        pairs = (f"\0{compact_json(key)}:{compact_json(value)}\0" for key, value in fields.items())
        return "{" + ",".join(pairs) + "}"

    @property
    def names(self) -> list[str]:
        """The names that rules can use for the tool. A subagent goes by its own too."""
        agent = self.input.get("agent_name") if self.tool == "invoke_agent" else None
        return [name for name in (self.tool, _OLD_NAMES.get(self.tool), agent) if name]


def unmet_condition(rule: PolicyRule, query: Query) -> Condition | None:
    """The first of a rule's conditions that a call does not meet. None if the rule matches it."""
    if not any(_names_tool(name, query) for name in rule.tools):
        return "toolName"
    if rule.server is not None and (query.server is None or rule.server not in ("*", query.server)):
        return "mcpName"
    if rule.modes and query.mode not in rule.modes:
        return "modes"
    if rule.interactive not in (None, query.interactive):
        return "interactive"
    if rule.subagent is not None:  # only the main agent's calls are imitated
        return "subagent"
    if rule.reads_arguments and not _matches_arguments(rule, query):
        return "arguments"
    return None


def _names_tool(name: str, query: Query) -> bool:
    """There are three wildcards, and any other `*` is a plain character."""
    # Case: policy/mcp-names-and-wildcards
    if name == "*" or name in query.names:
        return True
    if query.server is None:
        return False
    own = f"{MCP_PREFIX}{query.server}_"
    return name == f"{MCP_PREFIX}*" or (name == f"{own}*" and query.tool.startswith(own))


def _matches_arguments(rule: PolicyRule, query: Query) -> bool:
    if rule.pattern:
        return re2_search(rule.pattern, query.arguments)
    # Both are compared as JSON, in which a tab is `\t` and so does not end a prefix.
    # Case: policy/prefixes-and-patterns
    command = compact_json(query.input.get("command"))
    for prefix in rule.prefixes:
        start = compact_json(prefix).removesuffix('"')
        if command.startswith(start) and re.match(_END_OF_PREFIX, command[len(start) :]):
            return True
    return False


def mcp_name(server: str, tool: str = "*") -> str:
    """The full name that a rule for a server's tool stands for."""
    if server == tool == "*":
        return f"{MCP_PREFIX}*"
    return f"{MCP_PREFIX}{server}_{tool}"
