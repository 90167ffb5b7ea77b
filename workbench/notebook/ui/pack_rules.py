"""The rules that "Block a command" and "Protect a file" add to their packs.

A pack's settings hold the rules that are on. Those that are off wait in `pack_rules_off`. Each
entry of a list such as `deny` is a rule too, and stays in that list until it is changed.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from workbench import packs
from workbench.errors import WorkbenchError
from workbench.packs.combining import SHORT_FOR_A_RULE
from workbench.packs.settings import complete_settings
from workbench.packs.table import STARTER_COMMANDS
from workbench.workspace import Workspace, composing

Rule = dict[str, Any]


class RuleKind(NamedTuple):
    """A pack that has a form for its rules.

    Attributes:
        key: The list in a rule that says what it is about.
        alone: The settings under which the pack does nothing but follow its rules.
    """

    pack: str
    key: str
    title: str
    label: str
    help: str
    alone: dict[str, Any]


COMMANDS = RuleKind(
    pack="block-commands",
    key="commands",
    title="Block a command",
    label="Commands",
    help="One a line, such as `rm -rf` or `npm publish`. More options or words still match.",
    alone={},
)
FILES = RuleKind(
    pack="protect-secrets",
    key="files",
    title="Protect a file",
    label="Files",
    help="One a line, such as `.env`, `secrets/` or `*.pem`. A name matches in any folder.",
    alone={"credentials": False, "keys": False},
)
KINDS = {kind.pack: kind for kind in (COMMANDS, FILES)}

STARTERS: dict[str, tuple[RuleKind, Rule]] = {
    COMMANDS.title: (COMMANDS, {"commands": ["git push --force"]}),
    FILES.title: (FILES, {"files": [".env"]}),
    "Ask me first": (COMMANDS, {"commands": ["git push"], "decision": "ask"}),
}
"""The buttons that open a form, and the rule that each starts with."""


class Listed(NamedTuple):
    rule: Rule
    on: bool


def rules_of(workspace: Workspace, kind: RuleKind) -> list[Listed]:
    policy = workspace.state
    try:
        if packs.settings_of(workspace, kind.pack) is None:
            return []
    except WorkbenchError:  # its file is damaged, which the next change says
        return []
    rules = rules_in(kind, _settings(workspace, kind))
    found = [Listed(rule, kind.pack not in policy.off) for rule in rules]
    for position, rule in policy.pack_rules_off.get(kind.pack, {}).items():
        if rule not in rules:
            found.insert(position, Listed(rule, False))
    return found


def rules_in(kind: RuleKind, settings: dict[str, Any]) -> list[Rule]:
    rules: list[Rule] = []
    for rule in [*(rule for _, rule in _in_lists(kind, settings)), *(settings.get("rules") or [])]:
        if rule not in rules:
            rules.append(rule)
    return rules


def save(workspace: Workspace, kind: RuleKind, rule: Rule, replacing: Rule | None = None) -> None:
    listed = rules_of(workspace, kind)
    rules = [each.rule for each in listed]
    # Checked alone, since a rule that is off does not reach the pack.
    complete_settings(packs.PACKS[kind.pack], {"rules": [rule]})
    if rule in rules and rule != replacing:
        raise WorkbenchError("That rule is there already.")
    if replacing in rules:
        position = rules.index(replacing)
        listed[position] = Listed(rule, listed[position].on)
    else:
        listed.append(Listed(rule, True))
    _store(workspace, kind, listed)


def switch(workspace: Workspace, kind: RuleKind, rule: Rule, on: bool) -> None:
    listed = [Listed(rule, on) if each.rule == rule else each for each in rules_of(workspace, kind)]
    _store(workspace, kind, listed)


def remove(workspace: Workspace, kind: RuleKind, rule: Rule) -> Callable[[], None]:
    """Returns the function that puts the rule back, among those that the pack has by then."""
    before = rules_of(workspace, kind)
    position = [each.rule for each in before].index(rule)
    others = [each for each in before if each.rule != rule]
    restore_pack = composing.undoable(workspace, lambda: _store(workspace, kind, others))

    def undo() -> None:
        if kind.pack not in workspace.state.drafts:  # it went with its last rule
            restore_pack()
        listed = [each for each in rules_of(workspace, kind) if each.rule != rule]
        listed.insert(position, before[position])
        _store(workspace, kind, listed)

    return undo


def _settings(workspace: Workspace, kind: RuleKind) -> dict[str, Any]:
    settings = packs.settings_of(workspace, kind.pack)
    if settings is None:
        return kind.alone
    if kind is COMMANDS and not settings.keys() & {"deny", "ask", "rules"}:
        return settings | STARTER_COMMANDS  # a first rule would silently replace them
    return settings


def _in_lists(kind: RuleKind, settings: dict[str, Any]) -> Iterator[tuple[str, Rule]]:
    """Each entry of the lists that are short for rules, with its list's key."""
    for key, (_, decision) in SHORT_FOR_A_RULE[kind.pack].items():
        decision = decision or settings.get("decision") or "block"
        for entry in settings.get(key) or ():
            yield key, {kind.key: [entry], "decision": decision}


def _with_rules(kind: RuleKind, settings: dict[str, Any], rules: list[Rule]) -> dict[str, Any]:
    """The settings with these rules and no others."""
    staying = [(key, rule) for key, rule in _in_lists(kind, settings) if rule in rules]
    lists = {
        key: [rule[kind.key][0] for own, rule in staying if own == key]
        for key in SHORT_FOR_A_RULE[kind.pack].keys() & settings.keys()
    }
    in_lists = [rule for _, rule in staying]
    return settings | lists | {"rules": [rule for rule in rules if rule not in in_lists]}


def _store(workspace: Workspace, kind: RuleKind, listed: list[Listed]) -> None:
    settings = _settings(workspace, kind)
    active = [each.rule for each in listed if each.on]
    if active or _works_without_rules(kind, settings):
        off = {position: each.rule for position, each in enumerate(listed) if not each.on}
        packs.use(workspace, kind.pack, _with_rules(kind, settings, active), replace=True)
        workspace.state.pack_rules_off[kind.pack] = off
        was_on = kind.pack not in workspace.state.off
        composing.switch(workspace, kind.pack, on=was_on or bool(active))
    elif listed:
        # A pack refuses to have nothing to do, so its hook is switched off instead.
        rules = [each.rule for each in listed]
        packs.use(workspace, kind.pack, _with_rules(kind, settings, rules), replace=True)
        workspace.state.pack_rules_off[kind.pack] = {}
        composing.switch(workspace, kind.pack, on=False)
    else:
        composing.remove(workspace, kind.pack)


def _works_without_rules(kind: RuleKind, settings: dict[str, Any]) -> bool:
    try:
        complete_settings(packs.PACKS[kind.pack], _with_rules(kind, settings, []) | {"layer": None})
    except WorkbenchError:
        return False
    return True
