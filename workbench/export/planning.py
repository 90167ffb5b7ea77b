"""Making an export's plan, from what the bench holds and what the record says that it wrote."""

from pathlib import PurePosixPath

from workbench.engine.settings import Setup
from workbench.export import ownership
from workbench.export.adding import added_parts
from workbench.export.copying import hooks_set_aside, loaded_parts
from workbench.export.destinations import PLUGIN_MANIFEST, destinations
from workbench.export.merging import merge
from workbench.export.parts import Wanted, parts_of, setting, wanted
from workbench.export.plan import Plan
from workbench.export.takeover import take_over
from workbench.workspace.options import in_force
from workbench.workspace.record import Owner, Written, hook_key, made_in


def make_plan(plan: Plan, name: str | None, prune: bool | list[str], set_mode: bool) -> Owner:
    """Fill a plan in. Return the owner of what was added in the bench."""
    names = ownership.owner_names(plan, name)
    borrowed = ownership.claim(plan, names)
    take_over(plan)
    switched_off = _release_switched_off(plan)
    parts = [*loaded_parts(plan, names.loaded), *added_parts(plan, names)]
    if plan.plugin:
        parts.append(_plugin_manifest(plan, names.added))
    places = {each.written.place for each in parts}
    for owner, entry in borrowed:
        if entry.place in places:
            owner.entries.append(entry)
    ownership.release(plan, ownership.chosen(_left_over(plan, parts), prune))

    own = [each for each in parts if each.part is None]
    entries = [each.written for each in parts] + plan.mine
    for file in dict.fromkeys([*plan.originals, *(e.file for e in entries if e.kind != "file")]):
        own += merge(plan, file, [each for each in parts if each.written.file == file], set_mode)
    plan.left_over = _left_over(plan, parts)
    _note_what_stays(plan)

    owners = {each: Owner(each, "" if each else made_in()) for each in names}
    for each in own:
        if each.written not in owners[each.owner].entries:
            owners[each.owner].entries.append(each.written)
    plan.record.owners += owners.values()
    # A hook that was only read from the project exists nowhere else, so its scripts stay.
    _remove_unused_scripts(plan, [entry for entry in plan.mine if entry not in switched_off])
    return owners[names.added]


def _plugin_manifest(plan: Plan, owner: str) -> Wanted:
    if rules := plan.workspace.load().settings.rules:
        listed = ", ".join(f"{rule.behavior} `{rule.text}`" for rule in rules)
        plan.warnings.append(f"A plugin holds no permission rules, so it lacks: {listed}.")
    return wanted(setting(("name",), plan.plugin), PLUGIN_MANIFEST, owner)


def _release_switched_off(plan: Plan) -> list[Written]:
    """An exported hook that is switched off in its loaded project is taken out, like any other."""
    if not plan.in_place or plan.workspace.state.ported:  # a port sets all hooks on disk aside
        return []
    places = {(hook.source.label, hook_key(hook)) for hook in hooks_set_aside(plan.workspace)}
    entries = [entry for entry in plan.record.entries if entry.place in places]
    ownership.release(plan, entries)
    return entries


def _left_over(plan: Plan, parts: list[Wanted]) -> list[Written]:
    """What earlier exports wrote, is still there, and is no part of this bench."""
    if plan.in_place and not plan.workspace.state.ported:
        return []  # the bench has loaded it all
    entries = {entry.place: entry for entry in plan.record.entries}
    present = {entry.place for entry in entries.values() if entry.kind == "file"}
    for file in {entry.file for entry in entries.values() if entry.kind != "file"}:
        present |= {(file, part.key) for part in parts_of(plan, file, plan.document(file) or {})}
    present -= {each.written.place for each in parts}
    return [entry for place, entry in entries.items() if place in present]


def _note_what_stays(plan: Plan) -> None:
    """Name the hooks that are set aside in the bench, and that no export may remove."""
    recorded = {entry.place for entry in plan.record.entries + plan.mine}
    for hook in hooks_set_aside(plan.workspace):
        file = hook.source.label
        if (file, hook_key(hook)) in recorded:
            continue
        stays = plan.in_place or not hook.source.path.is_relative_to(plan.workspace.project)
        if file in plan.originals:
            parts = parts_of(plan, file, plan.document(file) or {})
            stays = any(part.key == hook_key(hook) for part in parts)
        elif file in plan.contents or hook.source.added:
            stays = True  # the file is copied whole, or the hook is one of a built-in pack
        if stays:
            plan.notes.append(f"{hook.name} is set aside in the bench, but stays in `{file}`.")


def _remove_unused_scripts(plan: Plan, entries: list[Written]) -> None:
    """Remove the files of the bench's earlier entries, unless they were edited or are in use."""
    in_use = {name for entry in plan.record.entries for name in entry.scripts} | set(plan.contents)
    texts = _texts_in_use(plan) if entries else []
    unused: set[str] = set()
    for entry in entries:
        scripts = set(entry.scripts) - in_use
        endings = ["/".join(PurePosixPath(name).parts[-2:]).encode() for name in scripts]
        if any(ending in text for ending in endings for text in texts):
            in_use |= set(entry.scripts)  # an entry written by hand runs it
        unused |= scripts
    for name in sorted(unused - in_use):
        is_inside = plan.folder and plan.path(name).resolve().is_relative_to(plan.folder)
        if is_inside and plan.is_as_written(name):
            plan.removed.append(name)
        plan.record.files.pop(name, None)


def _texts_in_use(plan: Plan) -> list[bytes]:
    """The folder's settings files as they will be, and the user's own scripts."""
    assert plan.folder
    setup = Setup(plan.folder, home=None, managed=None, env={}, options=in_force(plan.runtime, {}))
    paths = [file.path for file in plan.runtime.files(setup)]
    paths += (plan.folder / plan.runtime.script_folder).glob("*")
    paths += [plan.folder / destination.file for destination in destinations(plan).values()]
    names = {
        str(path.relative_to(plan.folder))
        for path in paths
        if path.is_relative_to(plan.folder) and path.is_file() and path.suffix != ".bak"
    }
    return [
        plan.contents.get(name) or plan.on_disk(name) or b""
        for name in names - plan.record.files.keys()
    ]
