"""Judging a shell command: the whole line, each of its parts, and each script for another shell."""

from dataclasses import dataclass, field, replace

from workbench.runtimes.gemini_cli.permissions import commands, known_commands, wrappers
from workbench.runtimes.gemini_cli.permissions.known_commands import Folders
from workbench.runtimes.gemini_cli.permissions.policy import (
    Decision,
    Lookup,
    if_nobody_can_be_asked,
)
from workbench.runtimes.gemini_cli.permissions.rules import PolicyRule, Query

_HARMLESS = "Gemini CLI takes this command for harmless."
_DANGEROUS = "Gemini CLI takes this command for dangerous."
_ELSEWHERE = "The command starts outside the project."
_UNTRUSTED_GIT = "The command runs git in a folder that is not trusted."
_REDIRECTS = "The command has a redirection, which only a rule with allowRedirection allows."
_SUBSTITUTES = (
    "The command has a substitution, which only a rule with allowCommandSubstitution allows."
)
_UNREADABLE = "Gemini CLI finds no command that it can parse in this."
_TOO_DEEP = "The command has too many shells within each other."
_MOST_OPEN_PARTS = 12  # our own limit: each level is parsed anew


@dataclass
class ShellJudge:
    """Judges one call of the shell tool."""

    lookup: Lookup
    call: Query
    folders: Folders
    trusted: bool
    _judged: dict[tuple[str, bool, int], Decision] = field(default_factory=dict)
    _open_parts: int = 0

    def judge(self) -> Decision:
        return self._judge(self.call, by_rules_alone=False, depth=0)

    def _judge_part(self, command: str, by_rules_alone: bool, depth: int) -> Decision:
        if self._open_parts >= _MOST_OPEN_PARTS:
            self.lookup.gave_up = True
            return Decision("ask", None, _TOO_DEEP)
        key = command, by_rules_alone, depth
        if key not in self._judged:  # a part that lies deep is a part of each one around it
            kept = {name: value for name, value in self.call.input.items() if name == "dir_path"}
            query = replace(self.call, input={"command": command, **kept})
            self._open_parts += 1
            decision = self._judge(query, by_rules_alone, depth)
            self._open_parts -= 1
            self._judged[key] = decision._replace(part=decision.part or command)
        return self._judged[key]

    def _judge(self, query: Query, by_rules_alone: bool, depth: int) -> Decision:
        command = query.input["command"]
        whole = self.lookup.decide(query)
        rule = whole.rule
        if whole.behavior == "deny":
            return whole

        # Gemini CLI's own opinion counts only beside a rule that does not look at the command.
        if not by_rules_alone and not _is_specific(rule):
            if concern := self._concern(command):
                whole = _asked(whole, concern)
            elif whole.behavior == "ask" and known_commands.is_harmless(command, self.folders):
                whole = Decision("allow", None, _HARMLESS)

        if not command:
            decision = whole
        elif depth >= wrappers.DEEPEST:
            decision = Decision("ask", None, _TOO_DEEP)
        elif not commands.parse(command).is_readable:
            decision = self._judge_unreadable(whole, rule)
        else:
            decision = self._judge_with_parts(command, whole, rule, depth)
        return if_nobody_can_be_asked(decision, query)

    def _concern(self, command: str) -> str:
        """Why Gemini CLI would ask, whatever a rule for the whole tool says."""
        words = commands.words(command)
        is_yolo = self.call.mode == "yolo"
        if not is_yolo and not self.folders.cwd.is_relative_to(self.folders.project):
            return _ELSEWHERE
        # Case: approval/untrusted-folder-forces-default
        if not self.trusted and known_commands.runs_git(words):
            return _UNTRUSTED_GIT
        return _DANGEROUS if not is_yolo and known_commands.is_dangerous(words) else ""

    def _judge_unreadable(self, whole: Decision, rule: PolicyRule | None) -> Decision:
        # Case: policy/unparsed-command-escapes-in-yolo
        if self.call.mode != "yolo":
            return _asked(whole, _UNREADABLE)
        return Decision("deny" if _is_specific(rule) else "allow", None, _UNREADABLE)

    def _judge_with_parts(
        self, command: str, whole: Decision, rule: PolicyRule | None, depth: int
    ) -> Decision:
        """The strictest decision stands, unless specific rules allow every part."""
        # Case: policy/every-part-needs-an-allow-rule
        obstacle = self._obstacle(command, rule)
        if obstacle:
            whole = _asked(whole, obstacle)
        parts = self._judge_parts(command, depth)
        scripts = [
            self._judge_part(script, _is_specific(rule), depth + 1)
            for script in wrappers.scripts(command)
            if script not in map(wrappers.unwrapped, commands.parse(command).parts)
        ]
        for behavior in ("deny", "ask"):
            objections = [each for each in (whole, *parts, *scripts) if each.behavior == behavior]
            if objections and objections != [whole]:
                # The user's own rule explains more than a built-in one does.
                return min(objections, key=lambda each: (not _is_own(each.rule), each is whole))

        each_has_a_rule = parts and all(_is_specific(each.rule) for each in (*parts, *scripts))
        only_a_general_rule_asks = whole.behavior == "ask" and not _is_specific(rule)
        if each_has_a_rule and only_a_general_rule_asks:
            return whole if obstacle or self._concern(command) else parts[-1]
        return whole

    def _judge_parts(self, command: str, depth: int) -> list[Decision]:
        """Parts go by the rules alone, so `ls && pwd` is asked about though each is harmless."""
        decisions = []
        for part in commands.parse(command).parts:
            script = wrappers.unwrapped(part)
            if script != part:
                decisions.append(self._judge_part(script, True, depth + 1))
            if part != command:
                decisions.append(self._judge_part(part, True, depth))
            if self.lookup.gave_up:
                break
        return decisions

    def _obstacle(self, command: str, rule: PolicyRule | None) -> str:
        """What in a command its rule does not cover."""
        # Case: policy/redirections-and-substitutions
        # A lenient mode waives these, but not for a rule that looks at the command.
        mode = "" if _is_specific(rule) else self.call.mode
        may_redirect = mode in ("auto_edit", "yolo") or (rule and rule.allows_redirection)
        may_substitute = mode == "yolo" or (rule and rule.allows_substitution)
        if not may_redirect and commands.parse(command).redirects:
            return _REDIRECTS
        if not may_substitute and wrappers.substitutes(wrappers.unwrapped(command)):
            return _SUBSTITUTES
        return ""


def _is_specific(rule: PolicyRule | None) -> bool:
    return rule is not None and rule.reads_arguments


def _is_own(rule: PolicyRule | None) -> bool:
    return rule is not None and not rule.built_in


def _asked(decision: Decision, cause: str) -> Decision:
    """A rule that asks anyway keeps the credit."""
    if decision.behavior == "ask" and _is_own(decision.rule):
        return decision
    return Decision("ask", None, cause)
