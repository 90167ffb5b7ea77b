"""Claude Code's rules, as traces and `check` ask about them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from workbench.engine.answers import Ruling
from workbench.engine.rules.book import STAR, Rulebook, Scope
from workbench.engine.runtime import Standpoint
from workbench.engine.settings import Rule
from workbench.engine.steps import Call
from workbench.runtimes.claude_code.loading import ClaudeSettings
from workbench.runtimes.claude_code.permissions import gate
from workbench.runtimes.claude_code.permissions.broad_rules import is_broad
from workbench.runtimes.claude_code.permissions.policy import Policy
from workbench.runtimes.claude_code.permissions.syntax import NAME_PARAMETERS, parse_rule
from workbench.runtimes.claude_code.session import starting_policy
from workbench.runtimes.claude_code.tools import CURRENT_NAMES, TOOLS
from workbench.runtimes.common.scopes import choices, path_scopes, star_free

_BY_LOWER_CASE = {name.lower(): name for name in TOOLS}
_SHELLS = ("Bash", "PowerShell")
_PARAMETER = r"\w+\s*:"
_COLON_AFTER_PROGRAM = r"^(?!description:)([\w./-]+):\*(?=.)"


class ClaudeRulebook(Rulebook):
    """Calls are judged in Manual mode, where every rule counts and no mode speaks for it."""

    settings: ClaudeSettings
    fetch_tool = "WebFetch"

    def __init__(self, standpoint: Standpoint) -> None:
        super().__init__(standpoint)
        start = self.settings.start(self.setup)
        self._policy = starting_policy(self.settings, self.setup, self.home, start)

    def _under(self, rules: Sequence[Rule]) -> Policy:
        return replace(
            self._policy, rules=list(rules), mode="default", cwd=self.cwd, shell_started=True
        )

    def judged_as(self, tool: str) -> str:
        return CURRENT_NAMES.get(tool, tool)

    def matching(self, call: Call, rules: Sequence[Rule]) -> list[Rule]:
        return gate.matching_rules(self._under(rules), call.tool, call.input)

    def ruling(self, call: Call, rules: Sequence[Rule]) -> Ruling:
        policy = self._under(rules)
        refusal = gate.refuse_early(policy, call.tool, call.input)
        return refusal or gate.decide(policy, call.tool, call.input, None)

    def scopes(self, rule: Rule) -> list[Scope]:
        meant = rule.never_matches.meant if rule.never_matches else ""
        tool, content = parse_rule(meant or rule.text)
        tool = _BY_LOWER_CASE.get(tool.lower(), tool)
        if content is None:
            names_server = tool.startswith("mcp__") and tool.count("__") == 1 and "*" not in tool
            return [Scope("tool", f"{tool}__*" if names_server else tool)]
        if tool in _SHELLS:
            return [Scope("command", text) for text in _commands(content, rule.behavior)]
        if tool == "WebFetch" and content.startswith("domain:"):
            return [Scope("url", content.removeprefix("domain:"))]
        if (rule.behavior != "allow" and re.match(_PARAMETER, content)) or content.startswith("!"):
            return []
        if tool in ("Read", "Edit"):
            slash = self._policy.config_dir if rule.layer == "user" else self.setup.project
            return path_scopes(self, "read" if tool == "Read" else "write", content, slash)
        if tool in NAME_PARAMETERS and "*" not in content:
            return [Scope("tool", tool, input={NAME_PARAMETERS[tool]: content})]
        return []

    def why_not(self, rule: Rule, call: Call) -> str:
        tool, content = parse_rule(rule.text)
        pattern = content or ""
        if tool != (known := _BY_LOWER_CASE.get(tool.lower(), tool)):
            return f"A tool's name is case-sensitive, and this one is {known}."
        if tool in _SHELLS and call.tool in _SHELLS and tool != call.tool:
            return f"A rule for {tool} does not cover {call.tool}."
        if tool in _SHELLS and re.match(_COLON_AFTER_PROGRAM, pattern):
            return "`:*` counts only at the end. Elsewhere the command must have that colon."
        if tool in _SHELLS and pattern.endswith(":*") and STAR.search(pattern[:-2]):
            return "In a pattern that ends in `:*`, any other star is a plain character."
        if len(choices(pattern)) > 1:
            return "A pattern has no alternatives: brackets and braces are plain characters."
        if tool in ("Read", "Edit") and pattern.startswith("$"):
            return "Variables are not expanded. `~/` is the home folder, and `./` the project."
        if tool in ("Read", "Edit") and ".." in pattern.split("/"):
            return "A pattern cannot lead out of its folder with `..`. Start it with `//` or `~/`."
        if tool in ("Read", "Edit") and re.match("/[^/]", pattern):
            start = "`~/.claude`" if rule.layer == "user" else "the project"
            return f"One slash starts from {start}. An absolute path takes two, as in `//tmp`."
        if tool == "Read" and rule.text.endswith("(*)"):
            return "Unlike a bare `Read`, it ends at the working directories."
        return ""

    def precedence(self, winner: Rule, loser: Rule) -> str:
        if loser.behavior == "deny":  # Case: permissions/exact-ask-beats-wildcard-deny
            return "An ask rule for the exact command beats a deny rule with a wildcard."
        return "Deny beats ask, and ask beats allow, however narrow the weaker rule is."

    def can_be_tried(self, rule: Rule) -> bool:
        tool, content = parse_rule(rule.text)
        if tool in ("Read", "Edit") and content:
            return not self._has_exceptions and not re.search(r"[?\[]", content)
        return tool != "PowerShell"  # our reading of its lines is too rough to call a rule dead

    @cached_property
    def _has_exceptions(self) -> bool:
        """A `!pattern` takes paths out of other rules, and a sample would not hit on them."""
        return any("(!" in rule.text for rule in self.rules)

    def can_replace(self, other: Rule, rule: Rule) -> bool:
        # A deny rule for Read stops Edit and Write too, but not a command that writes.
        if parse_rule(other.text).tool == "Read" != parse_rule(rule.text).tool:
            return False
        return self._is_broad(rule) or not self._is_broad(other)

    def set_aside(self, rule: Rule) -> str:
        if self.mode not in self._policy.classifier_modes or not self._is_broad(rule):
            return ""
        cause = "that could run any code"
        if not is_broad(rule.text, False):
            cause = "for a shell, because of classifyAllShell"
        return f"In {self.mode} mode Claude Code ignores an allow rule {cause}."

    def _is_broad(self, rule: Rule) -> bool:
        return rule.behavior == "allow" and is_broad(rule.text, self._policy.classifies_all_shell)

    def spelled(self, scope: Scope, like: Rule) -> Rule | None:
        if scope.kind == "command":
            text = f"Bash({scope.text})"
        elif scope.kind in ("read", "write"):
            start = scope.meant_start or scope.start
            anchor = {Path("/"): "//", self.home: "~/", self.cwd: "./"}.get(start, "/")
            text = f"{'Read' if scope.kind == 'read' else 'Edit'}({anchor}{scope.text})"
        elif scope.kind == "tool" and not scope.input:
            text = scope.text
        else:
            return None
        return Rule(like.behavior, text, like.source, like.pointer)


def _commands(pattern: str, behavior: str) -> list[str]:
    """A Bash pattern as scopes have it."""
    if not STAR.search(pattern):
        return [pattern]
    if pattern.endswith(":*"):
        start, space, last = pattern[:-2].rpartition(" ")
        if behavior != "allow" or re.search(r"[./]", last):  # `rm -rf /*:*` means the shell's star
            last = star_free(last)
        pattern = f"{start}{space}{last} *"
    pattern = re.sub(_COLON_AFTER_PROGRAM, r"\1 *", " ".join(pattern.split()))
    is_quoted = "'" in pattern or '"' in pattern
    return [pattern] if is_quoted or "{" in pattern else choices(pattern)
