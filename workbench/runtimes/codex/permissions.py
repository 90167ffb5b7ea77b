"""Codex's permission stage, which follows PreToolUse and sees the input as hooks left it.

    a command     the strictest rule that matches any part; for a part with none, Codex's own check
    a patch       the sandbox's writable folders
    an MCP tool   its approval mode

Where one of these wants the user asked, the approval policy says whether that can be. If not, the
call is blocked. What the sandbox does to a command once it runs is not modelled.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from os.path import normpath
from pathlib import Path
from typing import Any

from workbench.engine.answers import INPUT_CHECK, Decider, Ruling, rule_decider
from workbench.engine.settings import strictest_first
from workbench.runtimes.codex import commands, patches, rules
from workbench.runtimes.codex.commands import Argv
from workbench.runtimes.codex.rules import McpRule, PrefixRule
from workbench.runtimes.codex.settings import CodexSettings
from workbench.runtimes.codex.tables import FULL_ACCESS
from workbench.runtimes.common import rulings

_PROTECTED = (".git", ".codex", ".agents", ".aws")
_FORCED_RM = "rejected: rm -f style commands are not permitted. Use a safer approach"
_NEVER = "approval required by policy, but AskForApproval is set to Never"
_NOT_FOR_RULES = "approval required by policy rule, but AskForApproval::Granular.rules is false"


@dataclass
class Permissions:
    """The stage, for a session that was started in the folder `cwd`."""

    settings: CodexSettings
    cwd: Path

    def __post_init__(self) -> None:
        self.approvals = self.settings.approvals
        self.policy = self.approvals.policy
        self.mode = Decider("mode", self.policy.name, self.approvals.policy_at)
        loaded = self.settings.loaded_rules
        self.prefix_rules = [rule for rule in loaded if isinstance(rule, PrefixRule)]
        self.mcp_rules = [rule for rule in loaded if isinstance(rule, McpRule)]

    # A command

    def rules_for_command(self, command: str, arguments: Mapping[str, Any]) -> list[PrefixRule]:
        """The rules that match any part of a command line, the strictest first."""
        parts = self._parts(command, arguments) if self.prefix_rules else []
        return strictest_first(rule for argv in parts for rule in self._matching(argv))

    def _parts(self, command: str, arguments: Mapping[str, Any]) -> list[Argv]:
        login = self.approvals.login_shell and arguments.get("login") is not False
        return commands.seen_by_rules(command, login=login)

    def _matching(self, argv: Argv) -> list[PrefixRule]:
        return rules.matching(self.prefix_rules, argv, self.settings.executables, self.cwd)

    def for_command(self, command: str, arguments: Mapping[str, Any]) -> Ruling | None:
        """`arguments` are all that the model gave `exec_command`, most of which no hook sees."""
        if refusal := self._refuse_arguments(arguments):
            return refusal
        escalates = arguments.get("sandbox_permissions") == "require_escalated"
        if escalates and not self.policy.asks("sandbox_approval"):  # Case: modes/escalation
            why = f"It asks to leave the sandbox, and {self.policy.why_not('sandbox_approval')}."
            told = "reject command — you cannot ask for escalated permissions"
            return Ruling("block", self.mode, why, told)

        matched = self.rules_for_command(command, arguments)
        own = self._own_objection(command, arguments, escalates)
        if matched and matched[0].behavior == "deny":  # Case: rules/strictest-rule-wins
            ruling = self._forbidden(command, matched)
        elif own and self.policy.name == "never":  # it forbids, which is stricter than to ask
            ruling = own
        elif matched and matched[0].behavior == "ask":
            ruling = self._prompted(matched)
        elif own:
            ruling = own
        elif matched and all(map(self._matching, self._parts(command, arguments))):
            why = f"The rule {matched[0].behavior} {matched[0].text} allows it"
            if self.approvals.sandbox != FULL_ACCESS:  # Case: rules/allow-leaves-the-sandbox
                why += ", and it runs outside the sandbox"
            ruling = Ruling("allow", rule_decider(matched[0]), f"{why}.")
        else:
            return None
        return ruling._replace(rules=tuple(matched))

    def _refuse_arguments(self, arguments: Mapping[str, Any]) -> Ruling | None:
        # Case: modes/arguments-that-codex-refuses
        wanted = arguments.get("sandbox_permissions")
        if wanted == "with_additional_permissions":
            why = "Additional permissions need the feature exec_permission_approvals."
        elif wanted is None and arguments.get("justification") is not None:
            why = 'A "justification" needs "sandbox_permissions".'
        elif arguments.get("login") is True and not self.approvals.login_shell:
            why = "A login shell is switched off in the settings."
        else:
            return None
        return Ruling("block", INPUT_CHECK, why, why)

    def _forbidden(self, command: str, matched: list[PrefixRule]) -> Ruling:
        rule = _longest(matched)
        reason = rule.justification or f"policy forbids commands starting with `{rule.text}`"
        why = _sentence(f"The rule deny {rule.text} forbids it", rule.justification)
        return Ruling("block", rule_decider(rule), why, f"`{command}` rejected: {reason}")

    def _prompted(self, matched: list[PrefixRule]) -> Ruling:
        rule = _longest(matched)
        wants = f"The rule ask {rule.text} wants the user asked"
        if self.policy.asks("rules"):  # Case: rules/prompt-asks
            return Ruling("ask", rule_decider(rule), _sentence(wants, rule.justification))
        # Case: rules/prompt-blocks-under-never
        why = f"{wants}, but {self.policy.why_not('rules')}, so it is blocked."
        told = _NEVER if self.policy.name == "never" else _NOT_FOR_RULES
        return Ruling("block", rule_decider(rule), why, told)

    def _own_objection(
        self, command: str, arguments: Mapping[str, Any], escalates: bool
    ) -> Ruling | None:
        """What Codex itself has against the parts of a command that no rule matches."""
        in_sandbox = escalates and self.approvals.sandbox != FULL_ACCESS
        asks_anyway = in_sandbox or self.policy.name == "untrusted"
        if not asks_anyway and not commands.may_be_dangerous(command):
            return None
        unruled = [argv for argv in self._parts(command, arguments) if not self._matching(argv)]
        if any(map(commands.is_dangerous, unruled)):
            if self.policy.name != "never":  # Case: modes/granular-policy
                # Case: permission/on-request-asks-about-a-forced-rm
                return Ruling("ask", self.mode, "Codex itself asks before a forced rm.")
            # Case: permission/never-refuses-a-forced-rm
            why = "Codex itself refuses a forced rm where it may not ask."
            return Ruling("block", self.mode, why, _FORCED_RM)
        if not (unruled and asks_anyway):
            return None
        if in_sandbox:
            return Ruling("ask", self.mode, "It asks to run outside the sandbox.")
        # Case: permission/untrusted-asks-about-everything
        why = "Under the untrusted policy Codex asks before every command that no rule allows."
        return Ruling("ask", self.mode, why)

    # A patch

    def for_patch(self, patch: str) -> Ruling | None:
        if self.policy.name == "untrusted":
            why = "Under the untrusted policy Codex asks before every patch."
            return Ruling("ask", self.mode, why)
        sandbox = self.approvals.sandbox
        if sandbox == FULL_ACCESS:
            return None
        if sandbox == "read-only":  # Case: modes/read-only-in-the-settings
            problem = "The sandbox is read-only"
            told = "writing is blocked by read-only sandbox"
        elif outside := [name for name in patches.paths(patch) if not self._is_writable(name)]:
            problem = f"The sandbox does not let it write {outside[0]}"
            told = "writing outside of the project"
        else:
            return None
        if self.policy.asks("sandbox_approval"):  # Case: modes/terminal-defaults
            return Ruling("ask", self.mode, f"{problem}, so the user is asked.")
        why = f"{problem}, and {self.policy.why_not('sandbox_approval')}."
        told = f"patch rejected: {told}; rejected by user approval settings"
        return Ruling("block", self.mode, why, told)  # Case: patches/blocked-under-never

    def _is_writable(self, name: str) -> bool:
        """The nearest root or protected folder around it decides. Case: patches/writable-roots"""
        roots = {self.cwd, *self.approvals.more_roots}
        path = Path(normpath(self.cwd / name))
        for folder in (path, *path.parents):
            if folder in roots:
                return True
            if folder.name in _PROTECTED and folder.parent in roots:
                return False
        return False

    # An MCP tool

    def rules_for_tool(self, name: str) -> list[McpRule]:
        return strictest_first(rule for rule in self.mcp_rules if rules.matches_tool(rule, name))

    def withheld_tool(self, name: str) -> Ruling | None:
        """The model is not given this tool, so a call of it fires no hook."""
        # Case: mcp/tool-lists-come-before-hooks
        for server, why in self.settings.servers_off.items():
            if rules.mcp_name(name).startswith(rules.tool_prefix(server)):
                why = f"Codex has no tool {name}, because {why}."
                return Ruling("block", INPUT_CHECK, why, "unsupported call")
        for rule in self.rules_for_tool(name):
            if rule.behavior == "deny":
                why = f"The rule deny {rule.text} takes the tool away."
                return Ruling("block", rule_decider(rule), why, "unsupported call", (rule,))
        return None

    def for_tool(self, name: str) -> Ruling | None:
        # Case: mcp/approval-modes
        rule = next(iter(self.rules_for_tool(name)), None)
        if rule and rule.behavior == "allow":
            return rulings.allowed_by(rule)
        if self.policy.name == "never" and self.approvals.sandbox == FULL_ACCESS:
            return None  # Case: mcp/full-access-under-never-asks-nothing
        if rule:
            return rulings.asked_by(rule)
        why = "Codex asks before an MCP tool, unless its server marks it as harmless."
        return Ruling("ask", self.mode, why, caveats=(rulings.ANNOTATIONS_NOT_READ,))

    def nobody_to_ask(self, asked_by: Decider) -> Ruling | None:
        """Under `never`, only an MCP call gets as far as PermissionRequest. Without a hook's
        answer it ends there. Case: mcp/blocked-under-never
        """
        if self.policy.name != "never":
            return None
        why = f"The tool needs a yes, and {self.policy.why_not('rules')}, so it is blocked."
        told = "MCP tool call requires approval, but approval policy is never"
        return Ruling("block", asked_by, why, told)


def _longest(matched: list[PrefixRule]) -> PrefixRule:
    """Of the strictest rules, Codex quotes the longest, and of those the last."""
    strictest = [rule for rule in matched if rule.behavior == matched[0].behavior]
    return max(reversed(strictest), key=lambda rule: len(rule.pattern))


def _sentence(start: str, justification: str) -> str:
    text = f"{start}: {justification.strip()}" if justification else start
    return text if re.search(r"[.?!]$", text) else f"{text}."
