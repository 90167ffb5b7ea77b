"""Which of the record's entries are this bench's, and so may be replaced or removed.

A bench with a name owns what is recorded under it. So does a port or a copy of a project on disk,
which is named after that project. A bench with no name owns what it exported itself, and replaces
a hook to which the user gave the same name. Whatever a bench has loaded is part of it, and goes
only when the user sets it aside or replaces it.
"""

import os
from collections.abc import Collection, Iterator
from typing import NamedTuple

from workbench import packs
from workbench.errors import unknown
from workbench.export.parts import Wanted, packs_in
from workbench.export.plan import Plan
from workbench.export.result import LeftOver
from workbench.packs.combining import loosened
from workbench.workspace.exported_packs import script_of
from workbench.workspace.record import Owner, Written
from workbench.workspace.stand_ins import namesakes, owner_of, replaced_in_project, written_by

Borrowed = dict[Owner, list[Written]]
"""The other benches that entries were taken from, each with all that it had before."""


class Names(NamedTuple):
    """The owners' names for what was added in the bench, and for what it read in its project."""

    added: str
    loaded: str


def owner_names(plan: Plan, name: str | None) -> Names:
    workspace = plan.workspace
    added = name or (plan.earlier.name if plan.earlier else "")
    if added or workspace.locations.project is None or plan.folder is None:
        return Names(added, added)
    project = os.path.relpath(workspace.project, plan.folder)
    if ported := workspace.state.ported:
        return Names("", f"port of {ported.runtime.name} in {project}")
    return Names("", f"copy of {project}")


def claim(plan: Plan, names: Names, unrecorded: Owner) -> tuple[Owner | None, Borrowed]:
    """Move the entries that this bench replaces from the record to `plan.mine`.

    Returns the bench's own place in the record, if it has one, and the others that it took from.

    Args:
        unrecorded: What was exported before there was a record. Any bench may replace that.
    """
    state, record = plan.workspace.state, plan.record
    others = [owner for owner in record.owners if not owner.name or owner.name not in names]
    if plan.has_loaded:
        # The record does not know which bench loads it, so a name protects only from other names.
        rivals = [owner for owner in others if not (owner.name and names.added)]
        replaced = replaced_in_project(state, record, plan.path(plan.record_file))
        wanted = [(owner, replaced) for owner in rivals]
        wanted += [(owner, list(_packs_from_disk(plan))) for owner in others]
    else:
        rivals = [unrecorded] if names.added else [owner for owner in others if not owner.name]
        replaced = namesakes(state, [entry for owner in rivals for entry in owner.entries])
        replaced += _packs_extended(plan, rivals)
        wanted = [(owner, _without_shared_off(plan, owner, replaced)) for owner in rivals]

    own = owner_of(record, plan.earlier)
    if own and own.name in ("", names.added):
        _take(plan, own, written_by(record, plan.earlier))
    for owner in record.owners:
        if owner not in others and plan.has_loaded:
            _take(plan, owner, [*namesakes(state, owner.entries), *_packs_from_disk(plan)])
        elif owner not in others:
            _take(plan, owner, owner.entries)

    borrowed: Borrowed = {}
    for owner, entries in wanted:
        if any(entry in entries for entry in owner.entries):
            borrowed.setdefault(owner, owner.entries)
            _take(plan, owner, entries)
    return (own if own and own.name == names.added else None), borrowed


def _take(plan: Plan, owner: Owner, entries: Collection[Written]) -> None:
    plan.mine += [entry for entry in owner.entries if entry in entries]
    owner.entries = [entry for entry in owner.entries if entry not in entries]


def _packs_from_disk(plan: Plan) -> Iterator[Written]:
    """The entries of the project's packs whose settings the bench has added to, or replaced."""
    state = plan.workspace.state
    taken = state.packs_from_disk
    for hook, pack in packs.on_disk(plan.workspace, state.as_opened()).items() if taken else ():
        if taken.get(pack.name) == pack.fingerprint:
            # By its script, so that one is found too whose entry was changed by hand.
            script = f"{pack.folder}/{script_of(pack.name)}"
            for entry in plan.record.entries:
                if entry.file == hook.source.label and script in entry.scripts:
                    yield entry


def _packs_extended(plan: Plan, owners: list[Owner]) -> list[Written]:
    """The entries of packs that do nothing that the bench's own version would not do too."""
    state = plan.workspace.state
    entries = [entry for owner in owners for entry in owner.entries if entry.name in state.drafts]
    places = set()
    for file in {entry.file for entry in entries}:
        for part, pack in packs_in(plan, file):
            draft = state.drafts.get(pack.hook_name)
            is_same = (
                draft and draft.pack == pack.name and (plan.plugin or draft.layer == pack.layer)
            )
            if is_same and not loosened(pack.name, pack.settings, state.used[pack.name]):
                places.add((file, part.key))
    return [entry for entry in entries if entry.place in places]


def _without_shared_off(plan: Plan, owner: Owner, entries: list[Written]) -> list[Written]:
    """To switch a hook off takes nothing from a bench that has other hooks than this one has."""
    state = plan.workspace.state
    if all(entry.name in state.drafts for entry in owner.entries if entry.name):
        return entries
    return [entry for entry in entries if entry.name not in state.off]


def earlier_run(plan: Plan, borrowed: Borrowed, wanted: list[Wanted]) -> Owner | None:
    """For a bench with no name: the earlier export that it repeats, or that it brings up to date.

    That one has nothing left that the bench lacks. Its file is used again, so that running a
    script a second time does not leave a second one.
    """
    places = {each.written.place for each in wanted}
    for owner in plan.record.owners:
        left = {entry.place for entry in owner.entries}
        if not owner.name and (left <= places if owner in borrowed else left == places):
            _take(plan, owner, owner.entries)
            return owner
    return None


def give_back(plan: Plan, borrowed: Borrowed, wanted: list[Wanted]) -> None:
    """Other benches keep those of their entries that this one writes just as they are."""
    places = {each.written.place for each in wanted}

    def stays(entry: Written) -> bool:
        changes = (plan.differs(name) for name in entry.scripts if name in plan.contents)
        return entry.place in places and not any(changes)

    for owner, entries in borrowed.items():
        owner.entries = [entry for entry in entries if entry in owner.entries or stays(entry)]


def release(plan: Plan, entries: Collection[Written]) -> None:
    """Take entries from whichever bench wrote them, as the user has asked for their removal."""
    places = {entry.place for entry in entries}
    for owner in plan.record.owners:
        _take(plan, owner, [entry for entry in owner.entries if entry.place in places])


def chosen(left_over: dict[Written, LeftOver], prune: bool | list[str]) -> list[Written]:
    """Those that `prune` asks to remove. A rule may be named by its text, a pack by its name."""
    if isinstance(prune, bool):
        return list(left_over) if prune else []
    entries = []
    for name in prune:
        named = [
            entry
            for entry, (full, _) in left_over.items()
            if name in (full, full.partition(": ")[2], full.partition(":")[0])
        ]
        if not named:
            raise unknown("left-over entry", name, [each.name for each in left_over.values()])
        entries += named
    return entries
