"""Gemini CLI's rules, as traces and `check` ask about them."""

import re
from collections.abc import Sequence

from workbench.engine.answers import Ruling
from workbench.engine.rules.book import Rulebook, Scope, quoted
from workbench.engine.runtime import Standpoint
from workbench.engine.settings import Rule
from workbench.engine.state import ToolCall
from workbench.engine.steps import Call
from workbench.engine.trace import Trace
from workbench.runtimes.common.scopes import choices, star_free
from workbench.runtimes.gemini_cli.loading import GeminiSettings
from workbench.runtimes.gemini_cli.permissions.gate import Gate
from workbench.runtimes.gemini_cli.permissions.problems import COMMAND_REGEX
from workbench.runtimes.gemini_cli.permissions.rules import PolicyRule, unmet_condition
from workbench.runtimes.gemini_cli.tables import SHELL

# These lists also say which tools and servers exist, so an entry has a use beside its rule.
_REGISTERS = (("tools", "core"), ("mcp", "allowed"))
_AS_WILDCARDS = {r"\.[*+]": "*", r"\\s[*+]?": " ", r"\\b|^\^": "", r"\(\?:": "("}
_REGEX_SYNTAX = r"[\\\[\]{}()|?+^$]|\.(?<!\\\.)|(?<=[^\s*])\*(?!$)"


class GeminiRulebook(Rulebook):
    settings: GeminiSettings

    def __init__(self, standpoint: Standpoint) -> None:
        super().__init__(standpoint)
        self._gate = Gate(self.settings, self.setup, self.home)
        self._gate.mode = self.mode or self._gate.mode

    def matching(self, call: Call, rules: Sequence[Rule]) -> list[Rule]:
        return self._gate.under(rules).matching_rules(call.tool, call.input)

    def ruling(self, call: Call, rules: Sequence[Rule]) -> Ruling:
        gate = self._gate.under(rules)
        trace = Trace(self.runtime.about, "call", call.tool)
        return gate.check_offered(call.tool, trace) or gate.rule_on(ToolCall(call, trace), None)

    def scopes(self, rule: Rule) -> list[Scope]:
        if not isinstance(rule, PolicyRule):
            return []
        if rule.prefixes:
            prefixes = [
                each.rstrip(" :*") if rule.never_matches else each for each in rule.prefixes
            ]
            return [Scope("command", f"{star_free(prefix)} *") for prefix in prefixes]
        if rule.pattern.startswith(COMMAND_REGEX):
            starts = [re.split(r"[\\\[({|?+$]", text)[0] for text in _as_wildcards(rule.pattern)]
            return [Scope("command", f"{start.rstrip('*')}*") for start in starts if start]
        return [Scope("tool", name) for name in rule.tools]

    def why_not(self, rule: Rule, call: Call) -> str:
        if not isinstance(rule, PolicyRule):
            return ""
        query = self._gate.query(call.tool, call.input)
        match unmet_condition(rule, query):
            case "mcpName":
                return f"It is for the MCP server {rule.server}."
            case "modes":
                return f"It holds only in {' and '.join(rule.modes)} mode, not in {query.mode}."
            case "interactive":
                return f"It holds only {'with' if rule.interactive else 'without'} a user to ask."
            case "subagent":
                return f"It holds only for the subagent {rule.subagent}."
            case "arguments" if rule.pattern:
                arguments = query.arguments.replace("\0", "")
                words = re.findall(r"[a-z]{3,}", re.sub(r"\\.|\"\w+\":", " ", rule.pattern))
                if any(word in arguments for word in words):
                    return f"Its pattern is not found in the arguments, {quoted(arguments)}."
        return ""

    def precedence(self, winner: Rule, loser: Rule) -> str:
        if isinstance(winner, PolicyRule) and isinstance(loser, PolicyRule):
            if winner.rank > loser.rank:
                ranks = f"{winner.rank:.3f} against {loser.rank:.3f}"
                return f"The highest tier and priority wins: {quoted(ranks)}."
            if winner.rank == loser.rank:
                return "Of two rules with one priority, the first wins."
        return "The strictest decision on any part of a command wins."

    def can_be_tried(self, rule: Rule) -> bool:
        if not isinstance(rule, PolicyRule) or rule.doubt or rule.subagent or rule.removes:
            return False
        # A list as a whole stands behind the rule that denies what the list does not name.
        if rule.pointer[:2] in _REGISTERS or rule.pointer == ("tools", "allowed"):
            return False
        query = self._gate.query(SHELL, {})
        if rule.modes and query.mode not in rule.modes:
            return False
        if rule.interactive not in (None, query.interactive) or rule.server == "*":
            return False
        if rule.pattern.startswith(COMMAND_REGEX):
            return not any(re.search(_REGEX_SYNTAX, text) for text in _as_wildcards(rule.pattern))
        return not rule.pattern and (rule.server is None or self._is_known(rule.server))

    def _is_known(self, server: str) -> bool:
        """Otherwise a tool's name does not tell where its server's ends."""
        return "_" not in server or server in self.settings.mcp_servers

    def can_replace(self, other: Rule, rule: Rule) -> bool:
        if not isinstance(other, PolicyRule) or not isinstance(rule, PolicyRule):
            return False
        return other.rank >= rule.rank and _conditions(other) == _conditions(rule)


def _conditions(rule: PolicyRule) -> tuple[object, ...]:
    """All but its tools and its prefixes."""
    return (
        (rule.pointer[:-1], rule.modes, rule.interactive, rule.pattern, rule.reads_arguments),
        (rule.allows_redirection, rule.allows_substitution, rule.deny_message),
    )


def _as_wildcards(pattern: str) -> list[str]:
    """A commandRegex with wildcards and plain text in place of what is easily put so."""
    text = pattern.removeprefix(COMMAND_REGEX).removesuffix(")")
    for syntax, plain in _AS_WILDCARDS.items():
        text = re.sub(syntax, plain, text)
    return choices(text)
