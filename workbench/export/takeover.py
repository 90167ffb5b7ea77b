"""Recognising what was exported before exports kept a record, so that it is not doubled."""

import re
from difflib import SequenceMatcher

from workbench.engine.settings import Hook
from workbench.export.adding import draft_files, draft_parts
from workbench.export.destinations import Destination, destinations
from workbench.export.parts import Part, parts_of, parts_of_entry
from workbench.export.plan import Plan
from workbench.export.widening import ALLOW
from workbench.workspace.drafts import Draft
from workbench.workspace.record import Owner, Written, digest, hook_key

_LEAST_RESEMBLANCE = 0.6
_WORD = re.compile(rb"\w+")
_GENERATED = re.compile(r"/ported/adapter\.py (\S+)|/packs/(\w+\.py)")
"""The command of a ported hook or a pack, and the file that tells it from the others."""

# The digests of the packs' scripts and the adapter in aa3062f, the release with no record.
_RELEASED = {
    "2f2cb1dadddb77ff",  # block_destructive_commands.py
    "4bb9976941d9213a",  # block_force_push.py
    "28f3508cbf2cdfcc",  # format_after_edit.py
    "9c88a1d46abb69a9",  # hookkit.py
    "bdaf74b3e6dd6f0e",  # log_bash_commands.py
    "10dae3a1bf8506c8",  # protect_env_files.py
    "7782e23686a43843",  # require_tests_on_stop.py
    "cb718b7bf6688b75",  # rule_injection.py
    "89849c53e2aaeca4",  # session_notes.py
    "e680bb2da688fbf8",  # shellcommands.py
    "dae2e842fff0646e",  # shellsyntax.py
    "d3acd67bc190c995",  # adapter.py
}


def take_over(plan: Plan) -> None:
    """Add to `plan.mine` the unrecorded hooks that an export of this bench must have written."""
    policy = plan.workspace.state
    is_first_record = plan.on_disk(plan.record_file) is None
    for layer, destination in destinations(plan).items():
        file = destination.file
        drafts = [draft for draft in policy.drafts.values() if draft.layer == layer]
        if not any(draft.files for draft in drafts) or not (document := plan.document(file)):
            continue
        recorded = {entry.key for entry in plan.record.entries + plan.mine if entry.file == file}
        free = {
            part.key: part for part in parts_of(plan, file, document) if part.key not in recorded
        }
        scripts = set(plan.record.files)
        found = [_take_hook(plan, destination, draft, free, scripts) for draft in drafts]
        if not any(found):
            continue

        # The bench was exported here, so the rest of it is its own too.
        for draft, entry in policy.entries(layer, destination.anchored):
            if draft and (draft.files or "provider" in draft.handler):
                continue
            for part in parts_of_entry(plan, file, entry):
                if free.pop(part.key, None):
                    name = draft.name if draft else part.name
                    plan.mine.append(Written(file, part.kind, name, part.key))
        if allowed := [each.entry.value for each in free.values() if each.entry.pointer == ALLOW]:
            plan.notes.append(
                f"`{file}` also allows {', '.join(f'`{rule}`' for rule in allowed)}. The earlier "
                "export kept no record, so if it wrote any of that, remove it by hand."
            )
        if is_first_record:
            others = [
                Written(file, "hook", generated, part.key)
                for part in free.values()
                if part.hook and (generated := _generated_name(part.hook))
            ]
            plan.record.owners.append(Owner(entries=others))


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
        if not new or not part:
            continue
        if not _generated_name(new) and not _are_versions(
            existing, files, part.key == hook_key(new)
        ):
            continue
        del free[part.key]
        plan.mine.append(
            Written(destination.file, "hook", draft.name, part.key, scripts=tuple(existing))
        )
        for name, content in existing.items():
            # A file that may have been edited by hand gets a backup when it is replaced.
            is_table = "/ported/" in name and name.endswith(".json")
            as_written = content if is_table or digest(content) in _RELEASED else files[name]
            plan.record.files.setdefault(name, digest(as_written))
        return True
    return False


def _earlier_entry(new: Hook, parts: list[Part]) -> Part | None:
    """Of several entries for the script, the others were added by hand."""
    candidates = [part for part in parts if part.hook and _runs_the_same(part.hook, new)]
    for part in candidates:
        if part.hook and (part.hook.matcher or None) == (new.matcher or None):
            return part
    return candidates[0] if len(candidates) == 1 else None


def _runs_the_same(old: Hook, new: Hook) -> bool:
    if old.event != new.event:
        return False
    generated = _generated_name(new)  # the rest of such a command differs between releases
    return _generated_name(old) == generated if generated else old.action == new.action


def _generated_name(hook: Hook) -> str:
    match = _GENERATED.search(hook.action)
    return (match[1] or match[2]).removesuffix(".json") if match else ""


def _are_versions(existing: dict[str, bytes], files: dict[str, bytes], same_entry: bool) -> bool:
    """A script of the user's own may have the same name. An export's resembles the bench's.

    Under the very entry that the bench would write, the same `#!` line is enough.
    """
    for name, content in existing.items():
        old_start, _, old_body = content.partition(b"\n")
        new_start, _, new_body = files[name].partition(b"\n")
        words = SequenceMatcher(None, _WORD.findall(old_body), _WORD.findall(new_body))
        if not (same_entry and old_start == new_start) and words.ratio() < _LEAST_RESEMBLANCE:
            return False
    return True
