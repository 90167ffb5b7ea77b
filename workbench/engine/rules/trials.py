"""Tries each rule on calls made from its own scopes, beside the other rules. No hook runs."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from workbench.engine.answers import WANTED, Ruling, rule_decider
from workbench.engine.rules.book import Rulebook, Scope
from workbench.engine.rules.breadth import any_code_allowed, exact_command, merged
from workbench.engine.rules.misses import Comparison
from workbench.engine.rules.samples import samples
from workbench.engine.settings import Rule
from workbench.engine.steps import Call


class Dead(NamedTuple):
    """The rule matches no call that it is written for. `call` is one of those.

    `meant` are rules that do match them, if we can write such.
    """

    call: Call
    why: str
    meant: list[str]


class Overruled(NamedTuple):
    """The rule has its way with none of its calls. `call` is one, and `winner` may be no rule."""

    call: Call
    ruling: Ruling
    winner: Rule | None


class Trials:
    """The trials of one policy: of all its rules, or of `only` some.

    Attributes:
        dead: The rules that match none of their own calls.
        overruled: Those that match, and never have their way.
        doubled: Those for whose calls another rule does the same, each with that rule.
    """

    def __init__(self, book: Rulebook, only: list[Rule] | None = None) -> None:
        self.book = book
        self._scopes = {rule: book.scopes(rule) for rule in book.rules}
        words = [
            (self._words(scope), rule)
            for rule, scopes in self._scopes.items()
            for scope in scopes or [Scope("tool", "*")]
        ]
        uses = Counter(word for each, _ in words for word in each)
        self._by_rarest_word = [
            (min(each, key=uses.__getitem__, default=""), rule) for each, rule in words
        ]
        self.dead: dict[Rule, Dead] = {}
        self.overruled: dict[Rule, Overruled] = {}
        self.doubled: dict[Rule, Rule] = {}
        # From the last, so that of two equal rules the later is the double.
        for rule in reversed(only or book.rules):
            if not rule.never_matches and book.can_be_tried(rule):
                self._try(rule)
        self.dead = dict(reversed(self.dead.items()))
        self.overruled = dict(reversed(self.overruled.items()))
        self.doubled = dict(reversed(self.doubled.items()))

    def is_sound(self, rule: Rule) -> bool:
        has_fault = rule in self.dead or rule in self.overruled or rule in self.doubled
        return not has_fault and not rule.never_matches

    def any_code(self, rule: Rule) -> str:
        """As `any_code_allowed`, beside the policy's other rules. A whole tool's hides nothing."""
        is_for_commands = any(scope.kind == "command" for scope in self._scopes[rule])
        if not is_for_commands or not any_code_allowed(self.book, rule):
            return ""
        stopping = [each for each in self.book.rules if each.behavior != "allow"]
        return any_code_allowed(self.book, rule, stopping)

    def piles(self, rules: list[Rule], smallest: int) -> Iterator[tuple[list[Rule], Rule]]:
        """Exact rules of one file that begin alike, each pile with one rule that covers it."""
        piles: dict[object, dict[Rule, str]] = {}
        for rule in rules:
            if command := exact_command(self.book, rule):
                start = tuple(re.split("[ /]", command.replace(" ./", " "))[:2])
                piles.setdefault((rule.source, start), {})[rule] = command
        for pile in piles.values():
            if len(pile) < smallest:
                continue
            if one := merged(self.book, next(iter(pile)), list(pile.values())):
                yield list(pile), one

    def _words(self, scope: Scope) -> list[str]:
        """Words that every call has which a rule with this scope matches."""
        prefix = self.book.runtime.mcp_prefix
        if scope.kind == "tool" and not (prefix and scope.text.startswith(prefix)):
            return []  # a rule for one built-in tool can bear on another
        return re.findall(r"[a-z0-9]+", re.sub(r"\[.*?\]|^\w+://", " ", scope.text.lower()))

    def _rivals(self, rule: Rule, call: Call) -> list[Rule]:
        """The rules that could match a call. Asking the runtime about all would take seconds."""
        text = f"{call.tool} {call.input}".lower()
        rivals = (each for word, each in self._by_rarest_word if word in text or each is rule)
        return list(dict.fromkeys(rivals))

    def _samples(self, rule: Rule) -> Iterator[Call]:
        return (call for scope in self._scopes[rule] for call in samples(self.book, scope))

    def _own_calls(self, rule: Rule) -> Iterator[Call]:
        return (call for call in self._samples(rule) if self.book.matches(rule, call))

    def _try(self, rule: Rule) -> None:
        first = next(self._own_calls(rule), None)
        if first is None:
            if dead := self._dead(rule):
                self.dead[rule] = dead
        elif overruled := self._overruled(rule):
            self.overruled[rule] = overruled
        elif other := self._double_of(rule, first):
            self.doubled[rule] = other

    def _dead(self, rule: Rule) -> Dead | None:
        call = next(self._samples(rule), None)
        if call is None:
            return None
        miss = Comparison(self.book, call).miss(rule)
        why = miss.why if miss else self.book.why_not(rule, call)
        meant = [self._working_rule(scope, rule) for scope in self._scopes[rule]]
        return Dead(call, why, meant if all(meant) else [])

    def _working_rule(self, scope: Scope, like: Rule) -> str:
        rule = self.book.spelled(scope, like)
        if rule and any(self.book.matches(rule, call) for call in samples(self.book, scope)):
            return rule.text
        return ""

    def _overruled(self, rule: Rule) -> Overruled | None:
        losses = []
        for call in self._own_calls(rule):
            rivals = self._rivals(rule, call)
            ruling = self.book.ruling(call, rivals)
            if ruling is None or ruling.verdict == WANTED.get(rule.behavior):
                return None
            if ruling.by == rule_decider(rule):
                return None
            winner = next((each for each in rivals if rule_decider(each) == ruling.by), None)
            losses.append(Overruled(call, ruling, winner))
        # A runtime's own checks look into a command's arguments, where a filler proves nothing.
        has_filler = any(
            each.kind == "command" and not each.is_exact for each in self._scopes[rule]
        )
        if has_filler and not all(loss.ruling.by.where for loss in losses):
            return None
        return losses[0]

    def _double_of(self, rule: Rule, first: Call) -> Rule | None:
        candidates = [each for each in self._rivals(rule, first) if self._could_double(each, rule)]
        for other in self.book.matching(first, candidates) if candidates else ():
            if all(self._does_the_same(other, rule, call) for call in self._own_calls(rule)):
                return other
        return None

    def _could_double(self, other: Rule, rule: Rule) -> bool:
        if other is rule or other.behavior != rule.behavior or not self.is_sound(other):
            return False
        # A project's rule is for the whole team, and a user's for all projects.
        goes_along = (other.layer, rule.layer) == ("project", "local")
        if other.source.path != rule.source.path and not goes_along:
            return False
        return self.book.can_replace(other, rule)

    def _does_the_same(self, other: Rule, rule: Rule, call: Call) -> bool:
        if not self.book.matches(other, call):
            return False
        rivals = self._rivals(rule, call)
        without = [each for each in rivals if each is not rule]
        # Alone too, since a third rule may cover what `other` does not.
        return all(
            self._verdict(call, before) == self._verdict(call, after)
            for before, after in (([rule], [other]), (rivals, without))
        )

    def _verdict(self, call: Call, rules: list[Rule]) -> str:
        ruling = self.book.ruling(call, rules)
        return ruling.verdict if ruling else "allow"
