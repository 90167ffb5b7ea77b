"""Two sets of one pack's settings: what they come to together, and what a change lets through."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from workbench.errors import WorkbenchError
from workbench.packs.settings import complete_settings
from workbench.packs.table import PACKS, Pack

Settings = dict[str, Any]

# The lists that are short for a rule: the rule's key for them, and the decision, if it is fixed.
SHORT_FOR_A_RULE: dict[str, dict[str, tuple[str, str | None]]] = {
    "block-commands": {"deny": ("commands", "block"), "ask": ("commands", "ask")},
    "protect-secrets": {"files": ("files", None)},
}
# What a pack is used for when it is given no settings at all.
_PURPOSE = {"protect-secrets": ("credentials", "keys"), "protect-env-files": ("files",)}


def combined(pack: Pack, earlier: Mapping[str, Any], given: Mapping[str, Any]) -> Settings:
    """A second `use`: lists grow, a single value that is given wins, and the rest stays."""
    given = {key: value for key, value in given.items() if value is not None}
    complete_settings(pack, _own({**earlier, **given}))  # raises for what is wrong in `given`
    before = complete_settings(pack, _own(earlier))
    if not _own(given):
        given |= {key: pack.settings[key].default for key in _PURPOSE.get(pack.name, ())}

    settings = dict(earlier) | without_defaults(pack, before)
    for key, value in _with_own_decision(pack, before, given).items():
        if isinstance(value, list):
            value = list({_identity(item): item for item in before[key] + value}.values())
        elif isinstance(value, dict):
            # The first formatter that fits a file runs, so the new ones go first.
            value = value | {name: old for name, old in before[key].items() if name not in value}
        settings[key] = value
    return settings


def _identity(item: Any) -> str:
    """A rule that has a name takes the place of the earlier one of that name."""
    return json.dumps(item.get("name", item) if isinstance(item, dict) else item, sort_keys=True)


def without_defaults(pack: Pack, settings: Mapping[str, Any]) -> Settings:
    defaults = {key: spec.default for key, spec in pack.settings.items()}
    return {key: value for key, value in settings.items() if value != defaults.get(key)}


def _own(settings: Mapping[str, Any]) -> Settings:
    return {key: value for key, value in settings.items() if key != "layer"}


def _with_own_decision(pack: Pack, before: Settings, given: Settings) -> Settings:
    """A `decision` or `reason` is for the commands or files given with it, not the earlier ones."""
    lists = SHORT_FOR_A_RULE.get(pack.name, {})
    if not lists or not any(given.get(key) for key in (*lists, "rules")):
        return given
    shared = {"decision": given.get("decision", "block")}
    if given.get("reason"):
        shared["reason"] = given["reason"]
    if all(before.get(key, "block") == value for key, value in shared.items()):
        return given

    rules = [shared | rule for rule in given.get("rules", [])]
    for key, (rule_key, decision) in lists.items():
        if given.get(key):
            rules.append(
                {rule_key: given[key]} | shared | ({"decision": decision} if decision else {})
            )
    moved = (*lists, "decision", "reason")
    return {key: value for key, value in given.items() if key not in moved} | {"rules": rules}


def loosened(name: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """What a pack no longer does with the new settings, each as the end of a sentence."""
    pack = PACKS[name]
    try:
        before, after = complete_settings(pack, _own(old)), complete_settings(pack, _own(new))
    except WorkbenchError:  # it was changed by hand, so nothing is known of it
        return [] if old == new else ["has other settings"]

    lists = SHORT_FOR_A_RULE.get(name, {})
    changes = list(_lost_rules(lists, before, after))
    for key in before.keys() - {"reason", *lists, *(["rules"] if lists else [])}:
        changes += _loosened_setting(key, before[key], after[key])
    return sorted(dict.fromkeys(changes))


def _lost_rules(
    lists: dict[str, tuple[str, str | None]], before: Settings, after: Settings
) -> Iterator[str]:
    kept = _guarded(lists, after)
    for subject, decision, allow_read in _guarded(lists, before):
        as_strict = [
            (subject, each_decision, each_allows)
            for each_decision in {decision, "block"}
            for each_allows in {allow_read, False}
        ]
        if not kept.intersection(as_strict):
            yield f"no longer {'blocks' if decision == 'block' else 'asks for'} `{subject}`"


def _guarded(
    lists: dict[str, tuple[str, str | None]], settings: Settings
) -> set[tuple[str, str, bool]]:
    """Each command or file, with its decision and whether it may be read."""
    usual = settings.get("decision", "block")
    found = set()
    for key, (rule_key, decision) in lists.items():
        found |= {(subject, decision or usual, False) for subject in settings[key]}
        for rule in settings["rules"]:
            how = rule.get("decision", usual), bool(rule.get("allow_read"))
            found |= {(subject, *how) for subject in rule[rule_key]}
    return found


def _loosened_setting(key: str, old: Any, new: Any) -> list[str]:
    """One whose name starts with `allow` makes exceptions. With any other, more is stricter."""
    makes_exceptions = key.startswith("allow")
    if isinstance(old, list) and makes_exceptions:
        return [f"lets `{item}` pass" for item in new if item not in old]
    if isinstance(old, list):
        lost = [item["name"] if isinstance(item, dict) else item for item in old if item not in new]
        return [f"no longer has `{item}` in `{key}`" for item in lost]
    if isinstance(old, dict):
        return [f"no longer has `{item}` in `{key}`" for item in old if item not in new]
    if isinstance(old, int | float):  # a bool too
        is_looser = new > old if makes_exceptions else new < old
    else:
        is_looser = new not in (old, "block")
    return [f"changes `{key}` from `{old}` to `{new}`"] if is_looser else []
