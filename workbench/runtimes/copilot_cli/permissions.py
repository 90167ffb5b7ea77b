"""Copilot CLI's permission stage, which sees the input as preToolUse hooks left it.

    1  a hook's allow runs the call, unless there are managed rules (`session.permit` has one more
       exception)
    2  a deny rule blocks
    3  where there are managed rules, the call runs only if they allow it, and else asks
    4  otherwise a path outside, a URL and the tool itself each need an approval

An approval comes from the mode, an allow rule, or the user.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os.path import normpath
from pathlib import Path
from typing import NamedTuple

from workbench.engine.answers import Decider, Ruling, rule_decider
from workbench.engine.settings import Rule, Setup, strictest_first
from workbench.runtimes.common import rulings
from workbench.runtimes.common.places import real_path, with_home
from workbench.runtimes.copilot_cli import commands, rules
from workbench.runtimes.copilot_cli.commands import Part
from workbench.runtimes.copilot_cli.requests import PermissionRequest
from workbench.runtimes.copilot_cli.rules import MANAGED, Anchors, Kind
from workbench.runtimes.copilot_cli.settings import CopilotSettings, interface


class Access(NamedTuple):
    """One thing that a call does, and that a rule can match.

    Attributes:
        subject: A command, a path, a URL or an MCP tool.
        by_command: A shell command reads or writes this file, which only managed rules see.
    """

    kind: Kind
    subject: Part | str
    by_command: bool = False

    def __str__(self) -> str:
        return f"`{self.subject.text if isinstance(self.subject, Part) else self.subject}`"


class Outcome(NamedTuple):
    """A ruling, and what the notification says if the user is asked on the way to it."""

    ruling: Ruling
    question: str = ""


@dataclass
class Permissions:
    """The stage. `home` is the session's, which is a stand-in if the setup names none."""

    settings: CopilotSettings
    setup: Setup
    home: Path

    def __post_init__(self) -> None:
        self.mode = self.settings.mode
        self.by_mode = Decider("mode", self.mode.name, self.mode.where)
        self.rules = self.settings.loaded_rules
        self.anchors = Anchors(self.settings.root, self.home, self.setup.project)
        # An editor's session approves a command line as a whole. Case: commands/acp-reads-no-parts
        self.reads_commands = interface(self.setup) != "acp"

    # Matching

    def rules_for(self, request: PermissionRequest) -> list[Rule]:
        """The rules that match anything that a call does, the strictest first."""
        matched = []
        for rule in self.rules:
            approves = rule.behavior == "allow" and rule.layer != MANAGED
            accesses = self._for_approval(request) if approves else self._accesses(request)
            if any(self._matches(rule, access) for access in accesses):
                matched.append(rule)
        return strictest_first(matched)

    def _accesses(self, request: PermissionRequest) -> list[Access]:
        if request.kind != "shell":
            return [Access(request.kind, subject) for subject in request.subjects]
        line = commands.read_line(request.subjects[0])
        accesses = [Access("shell", part) for part in line.parts]
        if self.reads_commands:
            accesses += [Access("url", url) for url in line.urls]
        accesses += [Access("read", self._file(name), True) for name in line.reads]
        return accesses + [Access("write", self._file(name), True) for name in line.writes]

    def _for_approval(self, request: PermissionRequest) -> list[Access]:
        """What the user's allow rules see."""
        if request.kind == "shell" and not self.reads_commands:
            return [Access("shell", commands.as_one_part(request.subjects[0]))]
        return [access for access in self._accesses(request) if not access.by_command]

    def _file(self, name: str) -> str:
        return normpath(self.setup.project / with_home(name, self.home))

    def _matches(self, rule: Rule, access: Access) -> bool:
        pattern = rules.pattern_of(rule)
        if pattern is None or pattern.kind != access.kind:
            return False
        if access.by_command and (rule.layer != MANAGED or rule.behavior == "allow"):
            return False
        subject = access.subject
        if pattern.kind == "mcp":
            return rules.matches_tool(pattern, str(subject))
        if not pattern.argument:
            return True
        if isinstance(subject, Part):
            return rules.matches_command(rule, pattern.argument, subject)
        if pattern.kind == "url":
            return rules.matches_url(pattern.argument, subject)
        paths = {Path(subject), real_path(subject)}
        found = [rules.matches_path(rule, pattern.argument, path, self.anchors) for path in paths]
        return all(found) if rule.behavior == "allow" else any(found)

    def _allowed_by(self, access: Access, allowing: Sequence[Rule]) -> Rule | None:
        return next((rule for rule in allowing if self._matches(rule, access)), None)

    # Deciding

    def decide(self, request: PermissionRequest, hook_allows: bool) -> Outcome | None:
        """None if nothing has a word to say, so that the call runs."""
        matched = self.rules_for(request)
        outcome = self._decide(request, matched, hook_allows)
        return outcome and outcome._replace(ruling=outcome.ruling._replace(rules=tuple(matched)))

    def _decide(
        self, request: PermissionRequest, matched: list[Rule], hook_allows: bool
    ) -> Outcome | None:
        managed = [rule for rule in matched if rule.layer == MANAGED]
        own = [rule for rule in matched if rule.layer != MANAGED]
        is_managed = self.settings.managed_at is not None and request.kind != "mcp"
        if hook_allows and not is_managed:  # Case: flags/hook-allow-beats-deny-tool
            return None
        about_path = None if is_managed else self._about_path(request)

        if denying := [rule for rule in managed + own if rule.behavior == "deny"]:
            denied = _denied(denying[0])
            if about_path is None:
                return Outcome(denied)
            # Case: flags/path-comes-before-deny
            why = f"{denied.why} Its path needs approval first, and a yes does not help."
            return Outcome(denied._replace(why=why), about_path.question)
        if is_managed:
            return self._by_managed_rules(request, managed)
        return about_path or self._about_tool(request, own)

    def _by_managed_rules(self, request: PermissionRequest, matched: list[Rule]) -> Outcome:
        """Neither a hook, nor a mode, nor an approval of the user's counts here."""
        # Case: managed/rules-beat-a-hooks-allow
        if matched and matched[0].behavior == "ask":
            return Outcome(rulings.asked_by(matched[0]), request.message)
        for access in self._accesses(request):
            if not access.by_command and not self._allowed_by(access, matched):
                # Case: managed/deny
                why = f"No managed rule allows {access}. Where there are any, all else asks."
                by = Decider("mode", self.mode.name, self.settings.managed_at)
                return Outcome(Ruling("ask", by, why), request.message)
        return Outcome(rulings.allowed_by(matched[0]))

    def _about_path(self, request: PermissionRequest) -> Outcome | None:
        outside = None if self.mode.all_paths else next(self._paths_outside(request), None)
        if outside is None:
            return None
        why = f"`{outside}` is outside the project, and needs approval."
        return Outcome(Ruling("ask", self.by_mode, why), f"Path permission needed: {outside}")

    def _paths_outside(self, request: PermissionRequest) -> Iterator[str]:
        chains: Sequence[Sequence[str]] = ()
        if request.kind in ("read", "write"):
            chains = [[path] for path in request.subjects]
        elif request.kind == "shell" and self.reads_commands:
            chains = commands.read_line(request.subjects[0]).paths
        for chain in chains:
            path = real_path(normpath(self.setup.project.joinpath(*map(self._expanded, chain))))
            if not self._is_inside(path):
                yield chain[-1]

    def _expanded(self, word: str) -> str:
        """`~` stays, and so passes for a folder in the project. Case: commands/paths-outside-ask"""
        variables = {"HOME": str(self.home)} | self.setup.env
        return re.sub(r"\$(\w+)|\$\{(\w+)\}", lambda m: variables.get(m[1] or m[2], m[0]), word)

    def _is_inside(self, path: Path) -> bool:
        if path.is_relative_to(real_path(self.setup.project)):
            return True
        # A stand-in lies in the temporary folder, and the home that it stands for does not.
        if self.setup.home is None and path.is_relative_to(self.home):
            return False
        return any(path.is_relative_to(real_path(folder)) for folder in self.settings.folders)

    def _about_tool(self, request: PermissionRequest, allowing: list[Rule]) -> Outcome | None:
        """The approvals of the URLs and of the tool itself."""
        if self.mode.all_tools:  # Case: urls/allow-all-tools-covers-them
            return None
        used = []
        for access in filter(self._needs_approval, self._for_approval(request)):
            if rule := self._allowed_by(access, allowing):
                used.append(rule)
                continue
            why = f"No rule allows {access}, so it needs approval."
            caveats = (rulings.ANNOTATIONS_NOT_READ,) if access.kind == "mcp" else ()
            return Outcome(Ruling("ask", self.by_mode, why, caveats=caveats), request.message)

        if request.kind != "shell":
            return Outcome(rulings.allowed_by(used[0])) if used else None
        redirects = self.reads_commands and commands.read_line(request.subjects[0]).redirects
        if redirects and not any(map(_allows_all_writes, self.rules)):
            why = "It sends its output into a file, which needs approval."
            return Outcome(Ruling("ask", self.by_mode, why), request.message)
        # Case: permission/prompt-mode-runs-read-only-commands
        only_reads = Ruling("allow", self.by_mode, "Copilot CLI takes the command for read-only.")
        return Outcome(rulings.allowed_by(used[0])) if used else Outcome(only_reads)

    def _needs_approval(self, access: Access) -> bool:
        if access.kind == "url":
            return not self.mode.all_urls
        if isinstance(access.subject, Part):
            return not access.subject.only_reads
        return access.kind != "read"


def _allows_all_writes(rule: Rule) -> bool:
    return rule.behavior == "allow" and rule.text == "write"


def _denied(rule: Rule) -> Ruling:
    told = f"Permission to run this tool was denied due to the following rules: `{rule.text}`"
    return Ruling("block", rule_decider(rule), f"The rule deny {rule.text} forbids it.", told)
