"""Switching permission rules off and on. It holds no widget.

A rule that is off is not in the policy at all, so it is not exported.
"""

from workbench.engine.settings import Rule
from workbench.workspace import Workspace
from workbench.workspace.drafts import DraftRule, key_of


def listed(workspace: Workspace) -> list[tuple[Rule, bool]]:
    """Every rule, and whether it is on. One that is off keeps its position."""
    all_on = workspace.state.copy(rules_off=set(), added_rules_off=set())
    rules = workspace.load(all_on).settings.rules
    return [(rule, key_of(rule) not in _off(workspace, rule)) for rule in rules]


def switch(workspace: Workspace, rule: Rule, on: bool) -> None:
    if on:
        _off(workspace, rule).discard(key_of(rule))
    else:
        _off(workspace, rule).add(key_of(rule))
    workspace.changed()


def _off(workspace: Workspace, rule: Rule) -> set[DraftRule]:
    """An added rule and an equal one from disk each have a switch of their own."""
    return workspace.state.added_rules_off if rule.source.added else workspace.state.rules_off
