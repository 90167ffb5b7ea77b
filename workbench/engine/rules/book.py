"""A runtime's permission rules, to be asked about any call, with no session and no hook."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from workbench.engine.answers import Ruling
from workbench.engine.runtime import Standpoint
from workbench.engine.settings import Rule
from workbench.engine.steps import Call
from workbench.limits import in_backticks

STAR = re.compile(r"(?<!\\)\*")
"""A wildcard in a scope. A backslash makes it a plain star."""


class Scope(NamedTuple):
    """What a rule is written for, as a person reads it. The runtime may read it otherwise.

    Attributes:
        text: A command, a path, a URL or a tool's name, with wildcards. A command that may go on
            ends in ` *`.
        start: The folder from which the runtime starts a path.
        meant_start: The one from which its author does, if that is evidently another.
        input: What the rule asks of a tool's input.
    """

    kind: Literal["command", "read", "write", "url", "tool"]
    text: str
    start: Path = Path("/")
    meant_start: Path | None = None
    input: Mapping[str, Any] = {}

    @property
    def is_exact(self) -> bool:
        return not STAR.search(self.text)


class Rulebook:
    """Each runtime with rules has a subclass, which passes calls to its permission stage.

    Calls are in the runtime's own terms. The rules that are given count, loaded or not.

    Attributes:
        rules: Those that the runtime loads.
        fetch_tool: The tool that takes a `url`.
        allows_beyond: What else an allow rule grants, as a sentence.
    """

    fetch_tool = ""
    allows_beyond = ""

    def __init__(self, standpoint: Standpoint) -> None:
        self.runtime, self.settings, self.setup = standpoint.loaded
        self.home = standpoint.home
        self.cwd = standpoint.cwd
        self.mode = standpoint.mode
        self.rules = self.settings.loaded_rules

    def judged_as(self, tool: str) -> str:
        """The name under which the permission stage gets a call of a tool."""
        return tool

    def scopes(self, rule: Rule) -> list[Scope]:
        """One for each alternative in the rule. Empty if there is no telling."""
        raise NotImplementedError

    def matching(self, call: Call, rules: Sequence[Rule]) -> list[Rule]:
        """Those of the rules that match a call, or a part of it."""
        raise NotImplementedError

    def ruling(self, call: Call, rules: Sequence[Rule]) -> Ruling | None:
        """The ruling under these rules, with none set aside. None if nothing has a word to say."""
        raise NotImplementedError

    def why_not(self, rule: Rule, call: Call) -> str:
        """A sentence on why a rule misses a call that lies in its scope, if the runtime has one."""
        return ""

    def precedence(self, winner: Rule, loser: Rule) -> str:
        """A sentence on why one rule beats another."""
        return "The strictest rule wins, not the most specific."

    def can_be_tried(self, rule: Rule) -> bool:
        """Whether calls from its scopes show all that the rule is for."""
        return True

    def can_replace(self, other: Rule, rule: Rule) -> bool:
        """Whether `other`, where it matches, does all that `rule` does, in every mode."""
        return True

    def set_aside(self, rule: Rule) -> str:
        """A sentence on why the present mode ignores a rule, if it does."""
        return ""

    def spelled(self, scope: Scope, like: Rule) -> Rule | None:
        """A rule for a scope, to stand in place of another. None if we cannot write one."""
        return None

    def matches(self, rule: Rule, call: Call) -> bool:
        return bool(self.matching(call, [rule]))

    def native(self, call: Call) -> Call:
        return self.runtime.native(call, self.cwd)

    def describe(self, call: Call) -> str:
        """A call in few words: its command, or its tool with its path or URL."""
        neutral = self.runtime.neutral(call.tool, call.input) or call
        if neutral.tool == "bash":
            return neutral.subject
        if path := neutral.input.get("path"):
            return f"{call.tool} {self.label(Path(path))}"
        return f"{call.tool} {call.input.get('url', '')}".strip()

    def label(self, path: Path) -> str:
        """A path as its owner would name it."""
        for folder, prefix in ((self.setup.project, "."), (self.home, "~")):
            if path.is_relative_to(folder):
                return "/".join((prefix, *path.relative_to(folder).parts))
        return str(path)


def quoted(text: str) -> str:
    """A user's text in backticks, with none inside it, cut to fit in a sentence."""
    return in_backticks(text.replace("`", "'"))
