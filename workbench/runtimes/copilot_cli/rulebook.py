"""Copilot CLI's rules, as traces and `check` ask about them."""

from collections.abc import Sequence
from copy import copy

from workbench.engine.answers import Ruling
from workbench.engine.rules.book import Rulebook, Scope, quoted
from workbench.engine.runtime import Standpoint
from workbench.engine.settings import Rule
from workbench.engine.steps import Call
from workbench.runtimes.common.scopes import path_scopes, star_free
from workbench.runtimes.copilot_cli.commands import read_line
from workbench.runtimes.copilot_cli.permissions import Permissions
from workbench.runtimes.copilot_cli.requests import request_for
from workbench.runtimes.copilot_cli.rules import MANAGED, parse, pattern_of
from workbench.runtimes.copilot_cli.settings import CopilotSettings

_TOOLS = {"shell": "bash", "read": "view", "write": "create", "url": "web_fetch"}


class CopilotRulebook(Rulebook):
    settings: CopilotSettings
    fetch_tool = _TOOLS["url"]

    def __init__(self, standpoint: Standpoint) -> None:
        super().__init__(standpoint)
        self._stage = Permissions(self.settings, self.setup, self.setup.home or self.home)

    def _under(self, rules: Sequence[Rule]) -> Permissions:
        stage = copy(self._stage)
        stage.rules = list(rules)
        return stage

    def matching(self, call: Call, rules: Sequence[Rule]) -> list[Rule]:
        request = request_for(call.tool, call.input, self.setup)
        return self._under(rules).rules_for(request) if request else []

    def ruling(self, call: Call, rules: Sequence[Rule]) -> Ruling | None:
        request = request_for(call.tool, call.input, self.setup)
        outcome = self._under(rules).decide(request, hook_allows=False) if request else None
        return outcome.ruling if outcome else None

    def scopes(self, rule: Rule) -> list[Scope]:
        is_managed = rule.layer == MANAGED
        meant = rule.never_matches.meant if rule.never_matches else ""
        pattern = parse(meant or rule.text, is_managed)
        if pattern is None:
            return []
        kind, name, argument = pattern
        if kind == "mcp":
            return [Scope("tool", f"{name}-{argument or '*'}")]
        if not argument:
            return [Scope("tool", _TOOLS[kind])]
        if kind == "url":
            return [Scope("url", argument)]
        if kind == "shell":
            return [Scope("command", _command(argument, is_managed))]
        if not is_managed and argument.startswith("/"):
            argument = f"/{argument}"  # outside managed settings, one slash is the root
        return path_scopes(self, kind, argument, self.settings.root)

    def why_not(self, rule: Rule, call: Call) -> str:
        pattern = pattern_of(rule)
        if pattern is None:
            return ""
        if pattern.kind == "url":
            return "The scheme, the port and the path count too. With no scheme, it is for https."
        parts = read_line(str(call.input.get("command", ""))).parts
        if pattern.kind == "shell" and rule.behavior == "allow" and rule.layer != MANAGED and parts:
            # Case: flags/allow-rules-see-only-the-name
            names = ", ".join(dict.fromkeys(quoted(part.allowed_as) for part in parts[:3]))
            return f"An allow rule sees only the name that Copilot CLI gives a command: {names}."
        return ""

    def can_be_tried(self, rule: Rule) -> bool:
        # Copilot CLI wrote a saved approval itself, so only managed rules can void it.
        if rule.source.kind == "saved" and self.settings.managed_at is None:
            return False
        return not set("?[") & set(rule.text)


def _command(argument: str, has_wildcards: bool) -> str:
    start = argument.removesuffix(":*")
    is_name = not has_wildcards and [start] == [part.name for part in read_line(start).parts]
    text = start if has_wildcards else star_free(start)
    return f"{text} *" if is_name or start != argument else text
