"""Switching permission rules off and on. It holds no widget."""

from collections.abc import Callable

from workbench.engine.runtime import Runtime
from workbench.engine.settings import Rule
from workbench.workspace import Workspace
from workbench.workspace.drafts import DraftRule


def _key(rule: Rule) -> DraftRule:
    return DraftRule(rule.behavior, rule.text, rule.layer)


class RuleSwitches:
    """A rule that is off is not in the policy at all, so it is not exported. It waits here."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._off: dict[Runtime, list[tuple[int, Rule]]] = {}

    def listed(self) -> list[tuple[Rule, bool]]:
        """Every rule, and whether it is on. One that is off keeps its position."""
        rules = self.workspace.load().settings.rules
        present = {_identity(rule) for rule in rules}
        found = [(rule, True) for rule in rules]
        for position, rule in sorted(self._waiting(), key=lambda waiting: waiting[0]):
            if _identity(rule) not in present:
                found.insert(position, (rule, False))
        return found

    def switch(self, rule: Rule, on: bool) -> None:
        policy = self.workspace.state
        key = _key(rule)
        listed = [each for each, _ in self.listed()]
        identities = [_identity(each) for each in listed]
        self._off[policy.runtime] = [
            waiting for waiting in self._waiting() if _identity(waiting[1]) != _identity(rule)
        ]
        if not on:
            self._waiting().append((identities.index(_identity(rule)), rule))

        if not rule.source.added and on:
            policy.rules_off.discard(key)
        elif not rule.source.added:
            policy.rules_off.add(key)
        elif on:
            order = [_key(each) for each in listed]
            rules = list(dict.fromkeys([*policy.rules, key]))
            policy.rules = sorted(rules, key=lambda each: [*order, each].index(each))
        else:
            policy.rules = [other for other in policy.rules if other != key]
        self.workspace.changed()

    def remove(self, rule: Rule) -> Callable[[], None]:
        """Remove an added rule. Returns the function that puts it back as it was."""
        was_on = _key(rule) in self.workspace.state.rules
        self.switch(rule, on=False)
        waiting = self._waiting().pop()

        def restore() -> None:
            self._waiting().append(waiting)
            if was_on:
                self.switch(rule, on=True)

        return restore

    def _waiting(self) -> list[tuple[int, Rule]]:
        return self._off.setdefault(self.workspace.runtime, [])


def _identity(rule: Rule) -> tuple[DraftRule, bool]:
    return _key(rule), rule.source.added
