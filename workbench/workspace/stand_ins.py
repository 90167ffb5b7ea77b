"""The entries in a bench's own project that the bench holds a version of itself.

Its version stands in for the one on disk, which does not run, and which the next export replaces.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from workbench import limits
from workbench.engine.findings import Finding
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook, Settings, Setup
from workbench.errors import WorkbenchError
from workbench.workspace.drafts import anchored_folder
from workbench.workspace.exported_packs import (
    ExportedPack,
    damaged_settings,
    pack_without_settings,
    with_settings,
)
from workbench.workspace.record import (
    Owner,
    Place,
    Record,
    Written,
    bench_files,
    draft_key,
    hook_place,
    read_record,
    record_file,
    rule_place,
)
from workbench.workspace.state import BenchState, Exported


class PacksOnDisk:
    """The packs that a project's hooks on disk run.

    Attributes:
        whole: Those whose settings are not damaged, by hook.
        files_read: The files that were looked at, whether or not they exist.
    """

    def __init__(self, hooks: Iterable[Hook], runtime: Runtime, setup: Setup) -> None:
        self._setup = setup
        self.files_read: list[Path] = []
        folders = {anchored_folder(runtime): runtime.script_folder}
        self._recognised = {
            hook: pack
            for hook in hooks
            if not hook.source.added and (pack := pack_without_settings(hook, folders, self._read))
        }
        self.whole = {
            hook: whole
            for hook, pack in self._recognised.items()
            if (whole := with_settings(pack, self._read))
        }

    def errors(self, hooks: Iterable[Hook]) -> Iterator[Finding]:
        """One for each of these hooks that is active, and whose pack cannot read its settings."""
        for hook in hooks:
            pack = self._recognised.get(hook)
            if hook.active and pack and (error := damaged_settings(hook, pack, self._read)):
                yield error

    def _read(self, name: str) -> bytes | None:
        path = self._setup.project / name
        self.files_read.append(path)
        if (edit := self._setup.edits.get(path.resolve())) is not None:
            return edit.encode(errors="replace")
        with suppress(WorkbenchError):
            return limits.read_bounded(path, name) if path.is_file() else None
        return None


def owner_of(record: Record, exported: Exported | None) -> Owner | None:
    """The record's entry for an export that this very bench made.

    None for one with no name that another bench has added to, and so made its own.
    """
    if exported is None:
        return None
    for owner in record.owners:
        fingerprints = {entry.fingerprint for entry in owner.entries}
        if owner.stem == exported.stem and (owner.name or fingerprints <= exported.entries):
            return owner
    return None


def written_by(record: Record, exported: Exported | None) -> list[Written]:
    """What this very bench exported, and no other has replaced since."""
    owner = owner_of(record, exported)
    if not (owner and exported):
        return []
    return [entry for entry in owner.entries if entry.fingerprint in exported.entries]


def namesakes(state: BenchState, entries: list[Written]) -> list[Written]:
    """The recorded hooks that have the name which the user gave to one of the bench's.

    Where several different hooks have that name, it does not say which is meant.
    """
    found = []
    for draft in state.drafts.values():
        same_name = [entry for entry in entries if draft.named and entry.name == draft.name]
        if len({entry.place for entry in same_name}) == 1:
            found += same_name
    return found


def replaced_in_project(state: BenchState, record: Record, path: Path) -> list[Written]:
    """The recorded entries that the bench's hooks and rules stand in for, but for its packs."""
    own = written_by(record, state.exported.get(path))
    keys = {draft_key(draft) for draft in state.drafts.values()}
    equal = [entry for entry in record.entries if entry.draft in keys]
    return own + equal + namesakes(state, record.entries)


def recorded_as(hooks: Iterable[Hook], runtime: Runtime, project: Path) -> set[str]:
    """The fingerprints under which a project's record has these of its hooks."""
    if places := {hook_place(hook) for hook in hooks if not hook.source.added}:
        with suppress(WorkbenchError):  # an export says what is wrong
            record = read_record(project / record_file(runtime))
            return {entry.fingerprint for entry in record.entries if entry.place in places}
    return set()


def hide_replaced(
    state: BenchState, setup: Setup, settings: Settings, packs: dict[Hook, ExportedPack]
) -> list[Path]:
    """Name the packs on disk, and leave out what the bench stands in for.

    Returns the record's files, if they were read for that.
    """
    runtime = state.runtime
    for hook, pack in packs.items():
        hook.pack = pack.name
        hook.name = pack.hook_name

    path = setup.project / record_file(runtime)
    if not (state.drafts or path in state.exported):
        return []
    read = [path, *bench_files(path)]
    record = Record()
    with suppress(WorkbenchError):  # then every entry shows, and an export says what is wrong
        record = read_record(path)
    places = {entry.place for entry in replaced_in_project(state, record, path)}
    places |= _replaced_packs(state, record, packs)
    if places:
        hooks, rules = settings.hooks, settings.rules
        settings.hooks = [h for h in hooks if h.source.added or hook_place(h) not in places]
        settings.rules = [
            r for r in rules if r.source.added or rule_place(runtime, r) not in places
        ]
    return read


def _replaced_packs(
    state: BenchState, record: Record, packs: dict[Hook, ExportedPack]
) -> set[Place]:
    """An entry whose event or matcher was changed by hand is the user's, and goes on running."""
    recorded = {entry.place for entry in record.entries}
    places = set()
    for hook, pack in packs.items():
        if state.packs_from_disk.get(pack.name) != pack.fingerprint:
            continue
        draft = state.drafts.get(pack.hook_name)
        is_alike = draft and (draft.event, draft.matcher) == (hook.event, hook.matcher)
        if is_alike or hook_place(hook) in recorded or not record.version:
            places.add(hook_place(hook))
    return places
