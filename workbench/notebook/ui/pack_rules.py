"""The rules that "Block a command" and "Protect a file" add to their packs."""

from typing import Any, NamedTuple

from workbench import packs
from workbench.errors import WorkbenchError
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


class PackRules:
    """A pack's settings hold the rules that are on. Those that are off wait here."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._off: dict[str, dict[int, Rule]] = {}  # by pack, then by position

    def listed(self, kind: RuleKind) -> list[Listed]:
        policy = self.workspace.state
        if kind.pack not in policy.drafts:
            return []
        rules = self._settings(kind).get("rules") or []
        found = [Listed(rule, kind.pack not in policy.off) for rule in rules]
        for position, rule in self._off.get(kind.pack, {}).items():
            if rule not in rules:
                found.insert(position, Listed(rule, False))
        return found

    def save(self, kind: RuleKind, rule: Rule, replacing: Rule | None = None) -> None:
        listed = self.listed(kind)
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
        self._store(kind, listed)

    def switch(self, kind: RuleKind, rule: Rule, on: bool) -> None:
        listed = [Listed(rule, on) if each.rule == rule else each for each in self.listed(kind)]
        self._store(kind, listed)

    def remove(self, kind: RuleKind, rule: Rule) -> None:
        self._store(kind, [each for each in self.listed(kind) if each.rule != rule])

    def insert(self, kind: RuleKind, position: int, removed: Listed) -> None:
        listed = [each for each in self.listed(kind) if each.rule != removed.rule]
        listed.insert(position, removed)
        self._store(kind, listed)

    def _settings(self, kind: RuleKind) -> dict[str, Any]:
        policy = self.workspace.state
        if kind.pack not in policy.drafts:
            return kind.alone
        settings = policy.used.get(kind.pack, {})
        if kind is COMMANDS and not settings.keys() & {"deny", "ask", "rules"}:
            return settings | STARTER_COMMANDS  # a first rule would silently replace them
        return settings

    def _store(self, kind: RuleKind, listed: list[Listed]) -> None:
        settings = self._settings(kind)
        active = [each.rule for each in listed if each.on]
        if active or _works_without_rules(kind, settings):
            off = {position: each.rule for position, each in enumerate(listed) if not each.on}
            packs.use(self.workspace, kind.pack, settings | {"rules": active})
            self._off[kind.pack] = off
            was_on = kind.pack not in self.workspace.state.off
            composing.switch(self.workspace, kind.pack, on=was_on or bool(active))
        elif listed:
            # A pack refuses to have nothing to do, so its hook is switched off instead.
            packs.use(self.workspace, kind.pack, settings | {"rules": [r for r, _ in listed]})
            self._off[kind.pack] = {}
            composing.switch(self.workspace, kind.pack, on=False)
        else:
            composing.remove(self.workspace, kind.pack)


def _works_without_rules(kind: RuleKind, settings: dict[str, Any]) -> bool:
    try:
        complete_settings(packs.PACKS[kind.pack], settings | {"rules": [], "layer": None})
    except WorkbenchError:
        return False
    return True
