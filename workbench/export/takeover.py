"""What earlier releases exported: with no record at all, or with one of version 1."""

import re

from workbench.engine.naming import name_for
from workbench.engine.settings import Hook
from workbench.export.adding import draft_files, draft_parts
from workbench.export.destinations import Destination, destinations
from workbench.export.parts import Part, packs_in, parts_in, parts_of_entry
from workbench.export.plan import Plan
from workbench.export.widening import ALLOW
from workbench.workspace.drafts import Draft
from workbench.workspace.exported_packs import is_released
from workbench.workspace.record import Owner, Written, digest

_TABLE = re.compile(r"/ported/adapter\.py (\S+)\.json")
"""In the command of a ported hook, the file that tells it from the others."""


def forget_commands(plan: Plan) -> None:
    """Version 1 named a hook with no name after its command, which may hold a secret."""
    if plan.record.version != 1:
        return

    def is_safe(entry: Written) -> bool:
        if re.fullmatch(r"[\w.+:-]*", entry.name):
            return True
        hooks = [part.hook for part in parts_in(plan, entry.file) if part.key == entry.key]
        return any(hook and not entry.name.startswith(name_for(hook.action)) for hook in hooks)

    for owner in plan.record.owners:
        owner.entries = [
            each if is_safe(each) else each._replace(name="") for each in owner.entries
        ]


def record_packs(plan: Plan) -> Owner:
    """In a folder with no record, a pack was exported by someone. Record it, under no name."""
    entries: dict[tuple[str, str], Written] = {}
    for destination, _ in _layers_with_scripts(plan) if not plan.record.version else ():
        for part, pack in packs_in(plan, destination.file):
            entry = Written(destination.file, "hook", part.key, pack.hook_name, scripts=pack.files)
            # Further entries for the same script were added by hand.
            entries.setdefault((pack.folder, pack.hook_name), entry)
            plan.record.files |= {name: digest(plan.on_disk(name) or b"") for name in pack.files}
    return plan.record.add_owner("", list(entries.values())) if entries else Owner("")


def take_over(plan: Plan) -> None:
    """Add to `plan.mine` the unrecorded entries that an export of this bench must have written."""
    policy = plan.workspace.state
    is_first_record = not plan.record.version
    for destination, drafts in _layers_with_scripts(plan):
        file = destination.file
        recorded = {entry.key for entry in plan.record.entries + plan.mine if entry.file == file}
        free = {part.key: part for part in parts_in(plan, file) if part.key not in recorded}
        has_pack = is_first_record and any(entry.file == file for entry in plan.mine)
        scripts = set(plan.record.files)
        found = [
            _take_hook(plan, destination, draft, free, scripts)
            for draft in drafts
            if not draft.pack
        ]
        if not (has_pack or any(found)):
            continue

        # The bench was exported here, so the rest of it is its own too.
        for draft, entry in policy.entries(drafts[0].layer, destination.anchored):
            if draft and (draft.files or "provider" in draft.handler):
                continue
            for part in parts_of_entry(plan, file, entry):
                if free.pop(part.key, None):
                    plan.mine.append(Written(file, part.kind, part.key))
        if allowed := [each.entry.value for each in free.values() if each.entry.pointer == ALLOW]:
            plan.notes.append(
                f"`{file}` also allows {', '.join(f'`{rule}`' for rule in allowed)}. The earlier "
                "export kept no record, so if it wrote any of that, remove it by hand."
            )
        ported = [
            Written(file, "hook", part.key, table)
            for part in free.values()
            if is_first_record and part.hook and (table := _table_of(part.hook))
        ]
        if ported:
            plan.record.add_owner("", ported)


def _layers_with_scripts(plan: Plan) -> list[tuple[Destination, list[Draft]]]:
    found = []
    for layer, destination in destinations(plan).items():
        drafts = [draft for draft in plan.workspace.state.drafts.values() if draft.layer == layer]
        if any(draft.files for draft in drafts):
            found.append((destination, drafts))
    return found


def _take_hook(
    plan: Plan, destination: Destination, draft: Draft, free: dict[str, Part], scripts: set[str]
) -> bool:
    """Take the entry and the files of a draft's earlier export. Return whether there is one."""
    for subfolder in ("", "/workbench"):
        files = draft_files(destination, draft, subfolder)
        existing = {name: content for name in files if (content := plan.on_disk(name))}
        if not existing.keys() - scripts:
            continue
        new = draft_parts(plan, destination, draft, subfolder)[0].hook
        part = _earlier_entry(new, list(free.values())) if new else None
        if not (new and part and part.hook):
            continue
        if plan.record.version and not (_table_of(new) or _same_matcher(part.hook, new)):
            continue  # written by hand, for a script that an export has left behind
        own = {name: content for name, content in existing.items() if "/ported/" not in name}
        is_unchanged = all(digest(own[name]) == digest(files[name]) for name in own)
        if not is_unchanged and not _is_namesake(plan, draft, part.hook, new, own, files):
            continue
        del free[part.key]
        entry = Written(destination.file, "hook", part.key, draft.name, scripts=tuple(existing))
        plan.mine.append(entry)
        for name, content in existing.items():
            # A file that may have been edited by hand gets a backup when it is replaced.
            is_table = name not in own and name.endswith(".json")
            as_written = content if is_table or is_released(name, content) else files[name]
            plan.record.files.setdefault(name, digest(as_written))
        return True
    return False


def _earlier_entry(new: Hook, parts: list[Part]) -> Part | None:
    """Of several entries for the script, the others were added by hand."""
    candidates = [part for part in parts if part.hook and _runs_the_same(part.hook, new)]
    for part in candidates:
        if part.hook and _same_matcher(part.hook, new):
            return part
    return candidates[0] if len(candidates) == 1 else None


def _runs_the_same(old: Hook, new: Hook) -> bool:
    if old.event != new.event:
        return False
    table = _table_of(new)  # the rest of such a command differs between releases
    return _table_of(old) == table if table else old.action == new.action


def _same_matcher(old: Hook, new: Hook) -> bool:
    return bool((old.matcher or None) == (new.matcher or None))


def _table_of(hook: Hook) -> str:
    match = _TABLE.search(hook.action)
    return match[1] if match else ""


def _is_namesake(
    plan: Plan, draft: Draft, old: Hook, new: Hook, own: dict[str, bytes], files: dict[str, bytes]
) -> bool:
    """Whether a script with other code is the hook of this name, before an edit.

    A script that was written by hand may have the name too, so all else must be as an export of
    the bench writes it.
    """
    if _table_of(new):  # only an export writes the adapter's entry
        return draft.named or not draft.trusted
    same_start = all(own[name].splitlines()[0] == files[name].splitlines()[0] for name in own)
    return draft.named and not plan.record.version and _same_matcher(old, new) and same_start
