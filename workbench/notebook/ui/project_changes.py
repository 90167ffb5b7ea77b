"""Following changes that others make to a loaded project. It holds no widget.

The bench's own version of a hook runs in place of the project's, after an export too. A saved
screen lasts for weeks, so that version would hide a later edit or `git pull`, and the tests would
pass for a guard that is broken on disk.
"""

import os
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from workbench import limits, packs
from workbench.engine.settings import Settings
from workbench.errors import WorkbenchError
from workbench.packs.combining import combined, loosened
from workbench.workspace import Workspace, composing
from workbench.workspace.drafts import DraftRule, key_of
from workbench.workspace.policy import ADDED
from workbench.workspace.record import (
    Place,
    Record,
    Written,
    bench_files,
    digest,
    draft_key,
    hook_place,
    read_record,
    record_file,
    rule_place,
    written_from,
)
from workbench.workspace.state import BenchState


class ProjectChanges:
    """Lets the project's files count again, once they differ from what the bench exported.

    Attributes:
        dropped: What was taken out of the bench, in words, with the function that brings it back.
        notices: On the packs that took in the project's new rules.
    """

    def __init__(
        self, workspace: Workspace, use_pack: Callable[[str, dict[str, Any]], object]
    ) -> None:
        self.workspace = workspace
        self.dropped: list[tuple[str, Callable[[], None]]] = []
        self.notices: list[str] = []
        self._use_pack = use_pack

    def follow(self) -> None:
        if self.workspace.locations.project and not self.workspace.state.ported:
            with suppress(WorkbenchError):  # the hooks' panel, or an export, says what is wrong
                self._drop_outdated()
                self._merge_packs()

    def _drop_outdated(self) -> None:
        state = self.workspace.state
        path = _record_path(self.workspace)
        if path not in state.exported:
            return
        exported = state.exported[path]
        written = {each: written_from(each) for each in exported.entries}
        on_disk = self.workspace.load(state.as_opened().copy(added_rules=[])).settings
        hooks = _changed_hooks(self.workspace, written.values(), on_disk)
        rules = _removed_rules(self.workspace, written.values(), on_disk)
        if not (hooks or rules):
            return

        # They are the project's from now on. An export would remove what the bench wrote and lacks.
        keys = {draft_key(state.drafts[name]) for name in hooks}
        still_own = frozenset(
            each
            for each, entry in written.items()
            if entry.draft not in keys and entry.place not in rules.values()
        )
        state.exported[path] = exported._replace(entries=still_own)
        restore = composing.undoable(self.workspace, partial(self._drop, hooks, rules))
        names = ", ".join([*hooks, *(rule.text for rule in rules)])
        self.dropped.append((f"the screen's copy of {names}, as the project has changed", restore))
        self.workspace.changed()

    def _drop(self, hooks: list[str], rules: Container[DraftRule] = ()) -> None:
        """Unlike `composing.remove`, this lets the project's version show."""
        state = self.workspace.state
        state.added_rules = [rule for rule in state.added_rules if rule not in rules]
        for name in hooks:
            state.packs_from_disk.pop(state.drafts.pop(name).pack or "", None)

    def _merge_packs(self) -> None:
        """For a pack that was changed both on the screen and in the project."""
        state = self.workspace.state
        for name, draft in list(state.drafts.items()):
            is_carried_over = name in state.originals and name not in state.packs_from_disk
            if not draft.pack or name in state.off or is_carried_over:
                continue
            theirs = _new_settings_on_disk(self.workspace, draft.pack, draft.layer)
            if theirs is None:
                continue
            ours = state.used[draft.pack]
            both = combined(packs.PACKS[draft.pack], theirs, ours)
            # Where one side would lose a guard, the two copies go on running side by side.
            if not any(loosened(draft.pack, side, both) for side in (theirs, ours)):
                self.notices.append(
                    f"{draft.pack} has changed in the project. It now has those rules and yours."
                )
                self._drop(_with_their_packs(state, {name}))
                self._use_pack(draft.pack, both)


def exported_files(workspace: Workspace) -> list[Path]:
    """The record in the bench's own project, and the scripts that it lists."""
    path = _record_path(workspace)
    scripts = []
    with suppress(WorkbenchError):
        scripts = [workspace.project / name for name in read_record(path).files]
    return [path, *bench_files(path), *scripts]


def _record_path(workspace: Workspace) -> Path:
    return workspace.project / record_file(workspace.runtime)


def _changed_hooks(
    workspace: Workspace, written: Iterable[Written], on_disk: Settings
) -> list[str]:
    """Those that are in the bench as they were exported, but no longer so in the project."""
    state = workspace.state
    record = read_record(_record_path(workspace))
    places = set(map(hook_place, on_disk.hooks))
    intact = {
        entry.draft
        for entry in record.entries
        if entry.place in places
        and all(_is_as_written(workspace, record, name) for name in entry.scripts)
    }
    changed = {entry.draft for entry in written} - intact
    names = {
        name
        for name, draft in state.drafts.items()
        # The other layers are exported to a folder that the runtime does not read.
        if draft_key(draft) in changed and state.runtime.layers[draft.layer].base == "project"
    }
    return _with_their_packs(state, names - state.off)


def _with_their_packs(state: BenchState, names: set[str]) -> list[str]:
    """A pack's hooks share their settings, so they go together."""
    in_packs = {state.drafts[name].pack for name in names} - {None, ""}
    return [name for name, each in state.drafts.items() if name in names or each.pack in in_packs]


def _removed_rules(
    workspace: Workspace, written: Iterable[Written], on_disk: Settings
) -> dict[DraftRule, Place]:
    """The bench's rules that were exported and have left the project, with their places there."""
    runtime = workspace.runtime
    gone = {entry.place for entry in written} - {rule_place(runtime, r) for r in on_disk.rules}
    rules = {}
    for rule in workspace.load().settings.rules:
        label, key = rule_place(runtime, rule)
        place = label.removesuffix(ADDED), key
        if rule.source.added and place in gone:
            rules[key_of(rule)] = place
    return rules


def _is_as_written(workspace: Workspace, record: Record, name: str) -> bool:
    path = (workspace.project / name).resolve()
    if not path.is_file() or path in workspace.state.edits:
        return False
    content = limits.read_bounded(path, name)
    can_start = not content.startswith(b"#!") or os.access(path, os.X_OK)
    return can_start and digest(content) == record.files.get(name)


def _new_settings_on_disk(workspace: Workspace, name: str, layer: str) -> dict[str, Any] | None:
    """Those of the project's copy of a pack, unless the bench's own still stands in for one."""
    state = workspace.state
    shown, copies = (
        [
            pack
            for hook, pack in packs.on_disk(workspace, each).items()
            if (pack.name, pack.layer) == (name, layer) and hook.enabled
        ]
        for each in (state, state.as_opened())
    )
    if not shown or shown != copies:
        return None
    if state.packs_from_disk.get(name) in {pack.fingerprint for pack in copies}:
        return None
    return packs.settings_from(workspace.runtime, shown[0])
