"""Making an export's plan, from what the bench holds and what the record says that it wrote."""

from workbench.export import ownership, takeover
from workbench.export.adding import added_parts
from workbench.export.copying import hooks_set_aside, loaded_parts, rules_set_aside
from workbench.export.destinations import PLUGIN_MANIFEST
from workbench.export.merging import merge
from workbench.export.parts import Wanted, parts_in, setting, wanted
from workbench.export.plan import Plan
from workbench.export.result import LeftOver
from workbench.export.unused import remove_unused_scripts
from workbench.export.weakening import note_weakening
from workbench.workspace.record import Owner, Written, hook_key, hook_place
from workbench.workspace.state import Exported


def make_plan(plan: Plan, name: str | None, prune: bool | list[str], set_mode: bool) -> Exported:
    """Fill a plan in. Return what the bench is to remember of it."""
    names = ownership.owner_names(plan, name)
    takeover.forget_commands(plan)
    unrecorded = takeover.record_packs(plan)
    owner, borrowed = ownership.claim(plan, names, unrecorded)
    takeover.take_over(plan)
    only_on_disk = _release_set_aside(plan)

    parts = [*loaded_parts(plan, names.loaded), *added_parts(plan, names)]
    if plan.plugin:
        parts.append(_plugin_manifest(plan, names.added))
    if not (owner or names.added):
        owner = ownership.earlier_run(plan, borrowed, [each for each in parts if not each.owner])
    ownership.give_back(
        plan, {each: borrowed[each] for each in borrowed if each is not owner}, parts
    )
    ownership.release(plan, ownership.chosen(_left_over(plan, parts), prune))

    own = [each for each in parts if each.part is None]
    changes = []
    entries = [each.written for each in parts] + plan.mine
    for file in dict.fromkeys([*plan.originals, *(e.file for e in entries if e.kind != "file")]):
        merged, change = merge(plan, file, [e for e in parts if e.written.file == file], set_mode)
        own += merged
        changes.append(change)
    plan.left_over = list(_left_over(plan, parts).values())
    _note_what_stays(plan)

    if names.loaded != names.added:
        _record(plan, names.loaded, None, own)
    exported = _record(plan, names.added, owner, own)
    remove_unused_scripts(plan, [entry for entry in plan.mine if entry not in only_on_disk])
    note_weakening(plan, changes, parts)
    return exported


def _record(plan: Plan, name: str, owner: Owner | None, own: list[Wanted]) -> Exported:
    """Put the parts that belong under one name into the record."""
    entries = list(dict.fromkeys(each.written for each in own if each.owner == name))
    same_name = (each for each in plan.record.owners if name and each.name == name)
    if owner := owner or next(same_name, None):
        places = {entry.place for entry in entries}
        owner.entries = [entry for entry in owner.entries if entry.place not in places] + entries
    else:
        owner = plan.record.add_owner(name, entries)
    owner.support |= plan.provided
    return Exported(name, owner.stem, frozenset(entry.fingerprint for entry in entries))


def _plugin_manifest(plan: Plan, owner: str) -> Wanted:
    if rules := plan.workspace.load().settings.rules:
        listed = ", ".join(f"{rule.behavior} `{rule.text}`" for rule in rules)
        plan.warnings.append(f"A plugin holds no permission rules, so it lacks: {listed}.")
    return wanted(setting(("name",), plan.plugin), PLUGIN_MANIFEST, owner)


def _release_set_aside(plan: Plan) -> list[Written]:
    """What is exported, and set aside in its loaded project, is taken out like anything else.

    Returns the entries whose scripts must stay, since the bench has no copy of them.
    """
    if not plan.has_loaded:
        return []
    hooks = hooks_set_aside(plan.workspace)
    given_up = plan.workspace.state.given_up
    places = {entry.place for entry in plan.record.entries if entry.fingerprint in given_up}
    recorded = {entry.place for entry in plan.record.entries}
    for hook in hooks:
        if hook_place(hook) in recorded - places:
            plan.exported_anew.add(hook.name)
            plan.warnings.append(
                f"{hook.name} was exported anew since you set it aside, and stays."
            )
    places = (places & set(map(hook_place, hooks))) | rules_set_aside(plan.workspace).keys()
    entries = [entry for entry in plan.record.entries if entry.place in places]
    ownership.release(plan, entries)
    removed = plan.workspace.state.removed
    removed_packs = {hook_place(hook) for hook in hooks if hook.pack and hook.name in removed}
    return [entry for entry in entries if entry.place not in removed_packs]


def _left_over(plan: Plan, parts: list[Wanted]) -> dict[Written, LeftOver]:
    """What earlier exports wrote, is still there, and is no part of this bench."""
    if plan.has_loaded:
        return {}
    entries = {entry.place: entry for entry in plan.record.entries}
    for each in parts:
        entries.pop(each.written.place, None)
    names = {entry.place: entry.file for entry in entries.values() if entry.kind == "file"}
    for file in {entry.file for entry in entries.values() if entry.kind != "file"}:
        names |= {(file, part.key): part.name for part in parts_in(plan, file)}
    return {
        entry: LeftOver(entry.name or names[place], entry.file)
        for place, entry in entries.items()
        if place in names
    }


def _note_what_stays(plan: Plan) -> None:
    """Name what is set aside in the bench, and what no export may remove."""
    recorded = {entry.place for entry in plan.record.entries + plan.mine}
    for hook in hooks_set_aside(plan.workspace):
        file = hook.source.label
        if (file, hook_key(hook)) in recorded:
            continue
        stays = plan.in_place or not hook.source.path.is_relative_to(plan.workspace.project)
        if file in plan.originals:
            stays = any(part.key == hook_key(hook) for part in parts_in(plan, file))
        elif file in plan.contents or hook.source.added:
            stays = True  # the file is copied whole, or the hook is one of a built-in pack
        if stays:
            plan.notes.append(f"{hook.name} is set aside in the bench, but stays in `{file}`.")
    for (file, key), rule in rules_set_aside(plan.workspace).items():
        if plan.in_place and (file, key) not in recorded:
            plan.notes.append(f"`{rule.text}` is set aside in the bench, but stays in `{file}`.")
