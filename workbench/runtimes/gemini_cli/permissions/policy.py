"""Which rule decides a call."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from workbench.runtimes.gemini_cli.permissions.rules import PolicyRule, Query, unmet_condition


class Decision(NamedTuple):
    """`allow`, `ask` or `deny`.

    Attributes:
        rule: The rule that gave it. None if there is none, or if Gemini CLI overruled it.
        cause: If it is not simply the rule's, a sentence on why.
        part: The part of a shell command that it was given for, if not the whole.
        unasked: It is a deny only because there is no user to ask.
    """

    behavior: str
    rule: PolicyRule | None = None
    cause: str = ""
    part: str = ""
    unasked: bool = False


@dataclass
class Lookup:
    """Looks rules up for one call, and remembers what it met on the way.

    Attributes:
        rules: The loaded ones, the highest rank first.
        matched: Every rule that matched the call, or a part of it.
        winners: Those among them that came first for something.
        doubtful: Rules that would have come first, if their `doubt` held.
        gave_up: Some parts of the command lay too deep to be looked up.
    """

    rules: Sequence[PolicyRule]
    matched: dict[PolicyRule, None] = field(default_factory=dict)
    winners: dict[PolicyRule, None] = field(default_factory=dict)
    doubtful: dict[PolicyRule, None] = field(default_factory=dict)
    gave_up: bool = False

    def decide(self, query: Query) -> Decision:
        """What the rules alone say."""
        matching = [rule for rule in self.rules if unmet_condition(rule, query) is None]
        self.matched |= {rule: None for rule in matching if not rule.doubt}
        for rule in matching:
            if not rule.doubt:
                self.winners[rule] = None
                return Decision(rule.behavior, rule)
            self.doubtful[rule] = None
        return _by_default(query)

    def decide_for_every_input(self, query: Query) -> Decision:
        """A deny, if no input could escape it. Then the model is not offered the tool."""
        # Case: policy/deny-without-arguments-removes-the-tool
        for rule in self.rules:
            if unmet_condition(rule, replace(query, input={})) not in (None, "arguments"):
                continue
            if rule.doubt:
                self.doubtful[rule] = None
            elif not rule.reads_arguments or rule.behavior != "deny":
                return Decision(rule.behavior, rule)
        return _by_default(query)


def _by_default(query: Query) -> Decision:
    return Decision("ask" if query.interactive else "deny")


def if_nobody_can_be_asked(decision: Decision, query: Query) -> Decision:
    """A headless run denies what it would ask about."""
    # Case: policy/allow-rule-in-headless-default
    if decision.behavior == "ask" and not query.interactive:
        return decision._replace(behavior="deny", unasked=True)
    return decision
