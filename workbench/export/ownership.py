"""Which of the record's entries are this bench's, and so may be replaced or removed.

A bench with a name owns all that is recorded under it. So does a port or a copy of a project on
disk, which is named after that project. Any other bench is recognised by its hooks. It owns their
earlier versions, and what this very bench exported and has lost since. A hook that it merely lacks
may be another bench's, so that one is left over.
"""

import os
from collections.abc import Collection
from typing import NamedTuple

from workbench.errors import unknown
from workbench.export.plan import Plan
from workbench.workspace.drafts import Draft
from workbench.workspace.record import (
    Owner,
    Written,
    is_version_of,
    item_key,
    made_in,
    registration,
    runs_key,
)
from workbench.workspace.state import BenchState

# What only ever allows more. A rebuilt bench that lacks one takes it out, since no guard is lost.
_PERMISSIVE = ("permissions.allow:", "permissions.defaultMode")

written_by_this_process: set[Written] = set()


class Names(NamedTuple):
    """The owners' names for what was added in the bench, and for what it read in its project."""

    added: str
    loaded: str

    def of(self, draft: Draft) -> str:
        return self.added if draft.trusted else self.loaded


def owner_names(plan: Plan, name: str | None) -> Names:
    workspace = plan.workspace
    earlier = workspace.reader.exported.get(plan.path(plan.record_file))
    added = name or (earlier.name if earlier else "")
    if added or workspace.locations.project is None or plan.folder is None:
        return Names(added, added)
    project = os.path.relpath(workspace.project, plan.folder)
    if ported := workspace.state.ported:
        return Names("", f"port of {ported.runtime.name} in {project}")
    return Names("", f"copy of {project}")


def claim(plan: Plan, names: Names) -> list[tuple[Owner, Written]]:
    """Move this bench's entries from the record to `plan.mine`.

    Return those that came from what looks like another bench. It keeps any that stay as they are.
    """
    for owner in plan.record.owners:
        if owner.name and owner.name in names:
            _take(plan, owner, owner.entries)

    unnamed = [owner for owner in plan.record.owners if not owner.name]
    policy = plan.workspace.state
    drafts = list(policy.drafts.values())
    earlier = plan.workspace.reader.exported.get(plan.path(plan.record_file))
    if earlier and earlier.entries and unnamed:
        exported = set(earlier.entries)
        # Other benches may hold some of the same entries.
        nearest = min(unnamed, key=lambda owner: len(exported.symmetric_difference(owner.entries)))
        _take(plan, nearest, exported)
        known = {entry.name for entry in plan.mine}
        drafts = [draft for draft in drafts if draft.name not in known]
    drafts = [policy.as_authored(draft) for draft in drafts if names.of(draft) == names.added]

    borrowed = []
    others = [owner for owner in unnamed if _each_has_more(owner, policy)]
    for owner in unnamed:
        if not any(owner is other for other in others):
            _take(plan, owner, _recognised(plan, owner, drafts, is_first_export=not earlier))
    for owner in others:
        known = {entry.name for entry in plan.mine}
        unknown_drafts = [draft for draft in drafts if draft.name not in known]
        entries = _recognised(plan, owner, unknown_drafts, is_first_export=not earlier)
        borrowed += [(owner, entry) for entry in entries]
        _take(plan, owner, entries)
    return borrowed


def _each_has_more(owner: Owner, policy: BenchState) -> bool:
    """Whether the recorded bench and this one each have a hook that the other lacks."""
    recorded = {entry.name for entry in owner.entries if entry.kind == "hook"}
    return bool(recorded - policy.drafts.keys() and policy.drafts.keys() - recorded)


def _take(plan: Plan, owner: Owner, entries: Collection[Written]) -> None:
    plan.mine += [entry for entry in owner.entries if entry in entries]
    owner.entries = [entry for entry in owner.entries if entry not in entries]


def _recognised(
    plan: Plan, owner: Owner, drafts: list[Draft], is_first_export: bool
) -> list[Written]:
    """The entries of an unnamed bench that this one is a later version of."""
    same_maker = owner.may_be_from(made_in())
    hooks = [entry for entry in owner.entries if entry.kind == "hook"]
    versions = [
        entry for entry in hooks if any(_is_version(entry, draft, owner) for draft in drafts)
    ]
    if not same_maker and not len(versions) == len(hooks) == len(drafts):
        return []  # two scripts that have a hook in common are still two benches
    current = {runs_key(draft) for draft in drafts}
    for entry in versions:
        if entry.runs not in current:
            plan.notes.append(
                f"{entry.name} replaces the hook of that name from an earlier export."
            )
    if not is_first_export or (hooks and not versions):
        return versions

    held = _held_items(plan)
    shared = [entry for entry in owner.entries if entry.key in held or entry.name in held]
    lacking = [entry for entry in owner.entries if entry not in versions + shared]
    is_rebuild = all(entry.name.startswith(_PERMISSIVE) for entry in lacking)
    if is_rebuild and (versions or shared):
        return owner.entries
    return versions + shared if versions else []


def _is_version(entry: Written, draft: Draft, owner: Owner) -> bool:
    maker = made_in()
    if is_version_of(entry, draft, same_maker=owner.may_be_from(maker)):
        return True
    # A script that is run again after an edit also gives its unnamed hook the same name and place.
    is_rerun = bool(maker) and owner.made_in == maker and entry not in written_by_this_process
    return is_rerun and (entry.name, entry.on) == (draft.name, registration(draft))


def _held_items(plan: Plan) -> set[str]:
    """The keys of the bench's rules and built-in packs, and the names of the settings it sets."""
    runtime = plan.runtime
    policy = plan.workspace.state
    entries = [runtime.rule_entry(rule.behavior, rule.text) for rule in policy.rules]
    entries += [runtime.pack_entry(name) for name in policy.packs]
    options = plan.workspace.state.options.keys() & runtime.option_settings.keys()
    settings = {".".join(runtime.option_settings[name]) for name in options}
    return {item_key(*entry) for entry in entries} | settings


def release(plan: Plan, entries: Collection[Written]) -> None:
    """Take entries from whichever bench wrote them, as the user has asked for their removal."""
    for owner in plan.record.owners:
        _take(plan, owner, entries)


def chosen(left_over: list[Written], prune: bool | list[str]) -> list[Written]:
    """Those that `prune` asks to remove. A rule may be named by its text, a pack by its name."""
    if isinstance(prune, bool):
        return left_over if prune else []
    entries = []
    for name in prune:
        named = [
            entry
            for entry in left_over
            if name in (entry.name, entry.name.partition(": ")[2], entry.name.partition(":")[0])
        ]
        if not named:
            raise unknown("left-over entry", name, [entry.name for entry in left_over])
        entries += named
    return entries
