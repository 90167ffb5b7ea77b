"""Codex's rules, as traces and `check` ask about them."""

import shlex
from collections.abc import Sequence
from copy import copy
from itertools import islice, product

from workbench.engine.answers import Ruling
from workbench.engine.rules.book import Rulebook, Scope
from workbench.engine.runtime import Standpoint
from workbench.engine.settings import Rule
from workbench.engine.steps import Call
from workbench.runtimes.codex import commands
from workbench.runtimes.codex.permissions import Permissions
from workbench.runtimes.codex.rules import McpRule, PrefixRule, mcp_name, tool_prefix
from workbench.runtimes.codex.settings import CodexSettings
from workbench.runtimes.codex.tables import FULL_ACCESS, MCP_PREFIX, SHELL
from workbench.runtimes.common.scopes import star_free

_MOST_SCOPES = 64


class CodexRulebook(Rulebook):
    settings: CodexSettings

    def __init__(self, standpoint: Standpoint) -> None:
        super().__init__(standpoint)
        self._stage = Permissions(self.settings, self.cwd)
        if self.settings.approvals.sandbox != FULL_ACCESS:  # Case: rules/allow-leaves-the-sandbox
            self.allows_beyond = "Codex runs a command that a rule allows outside the sandbox."

    def _under(self, rules: Sequence[Rule]) -> Permissions:
        stage = copy(self._stage)
        stage.prefix_rules = [rule for rule in rules if isinstance(rule, PrefixRule)]
        stage.mcp_rules = [rule for rule in rules if isinstance(rule, McpRule)]
        return stage

    def judged_as(self, tool: str) -> str:
        return "Bash" if tool == SHELL else tool

    def matching(self, call: Call, rules: Sequence[Rule]) -> list[Rule]:
        if line := _line(call):
            return [*self._under(rules).rules_for_command(line, {})]
        return [*self._under(rules).rules_for_tool(call.tool)]

    def ruling(self, call: Call, rules: Sequence[Rule]) -> Ruling | None:
        stage = self._under(rules)
        if call.tool.startswith(MCP_PREFIX):
            return stage.withheld_tool(call.tool) or stage.for_tool(call.tool)
        return stage.for_command(_line(call), {})

    def scopes(self, rule: Rule) -> list[Scope]:
        if isinstance(rule, McpRule):
            tools = ["*"] if rule.all_but else map(mcp_name, rule.tools)
            return [Scope("tool", tool_prefix(rule.server) + tool) for tool in tools]
        if not isinstance(rule, PrefixRule):
            return []
        every = islice(product(*rule.pattern), _MOST_SCOPES)
        if rule.never_matches:  # its author took the words for a command line, or for a glob
            return [Scope("command", f"{' '.join(words)} *") for words in every]
        return [Scope("command", f"{star_free(shlex.join(words))} *") for words in every]

    def why_not(self, rule: Rule, call: Call) -> str:
        line = _line(call)
        if line and not commands.plain_commands(line):  # Case: rules/see-only-plain-commands
            return (
                "Rules match only in a command line of plain words: with no redirection, "
                "variable, wildcard or substitution."
            )
        return ""

    def can_be_tried(self, rule: Rule) -> bool:
        if isinstance(rule, McpRule):
            return not rule.all_but
        return len(self.scopes(rule)) < _MOST_SCOPES

    def can_replace(self, other: Rule, rule: Rule) -> bool:
        if isinstance(rule, PrefixRule) and isinstance(other, PrefixRule):
            # A rule for a program's path puts those for its name out of play.
            by_path = any("/" in program for program in rule.pattern[0])
            is_as_telling = rule.justification in ("", other.justification)
            return is_as_telling and (not by_path or rule.pattern[0] == other.pattern[0])
        return True


def _line(call: Call) -> str:
    return str(call.input.get("command") or "") if call.tool == "Bash" else ""
