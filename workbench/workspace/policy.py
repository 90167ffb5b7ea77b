"""A bench's policy: the files on disk plus what was added, read as the runtime would read them."""

import os
import sys
from functools import partial
from pathlib import Path
from stat import S_ISREG

from workbench import limits
from workbench.engine.edits import Edit
from workbench.engine.findings import Finding, Where, not_read
from workbench.engine.naming import name_hooks
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Settings, SettingsFile, Setup, Source
from workbench.engine.tables import Layer
from workbench.errors import WorkbenchError
from workbench.formats.json_text import Pointer
from workbench.workspace.drafts import ADAPTER, as_text, document_of, key_of
from workbench.workspace.rule_files import added_rule_files, name_as_given
from workbench.workspace.state import BenchState

ADDED = " (added)"
"""Ends the label of what was added to a settings file that is on disk too."""

_LABEL_PREFIXES = {"project": "", "home": "~/", "managed": "managed/"}
_AS_ME = "Add --as-me, or load(as_me=True) in Python."


class PolicyReader:
    """Reads a state and the files on disk, again only when something has changed.

    Attributes:
        revision: Raise it to have everything read again.
    """

    def __init__(self) -> None:
        self.revision = 0
        self._also_read: dict[Path, object] = {}  # packs' files and the record, with their stamps
        self._cache: tuple[object, BenchState, Settings] | None = None

    def read(self, state: BenchState, setup: Setup, folder: str) -> Settings:
        """What the runtime makes of it all, given shell text for the scripts' folder."""
        stamps = {file: stamp_of(file.path) for file in state.runtime.files(setup)}
        # Dicts are equal in any order, but that of the hooks counts.
        key = (stamps, folder, list(state.drafts), self.revision)
        cache = self._cache
        is_stale = any(stamp_of(path) != stamp for path, stamp in self._also_read.items())
        if cache is None or is_stale or cache[:2] != (key, state):
            existing = [file for file, stamp in stamps.items() if stamp]
            layer_order = list(dict.fromkeys(file.layer for file in stamps))
            settings = self._read(state, setup, folder, existing, layer_order)
            kept = state.copy()
            # Another reader, so that what this one has cached stays as it is.
            settings.reread = partial(
                PolicyReader()._read, kept, setup, folder, existing, layer_order
            )
            if state.locations.project and setup.home is None:
                settings.findings += _own_settings_not_read(state.runtime, setup)
            cache = self._cache = key, kept, settings
        return cache[2]

    def _read(
        self,
        state: BenchState,
        setup: Setup,
        folder: str,
        files: list[SettingsFile],
        layer_order: list[str],
        edit: Edit | None = None,
    ) -> Settings:
        runtime = state.runtime
        sources = [read_as_edited(file, setup) for file in files]
        labels_on_disk = {source.label for source in sources}
        names: dict[tuple[Source, Pointer], str] = {}
        for layer, spec in runtime.layers.items():
            added = list(state.entries(layer, folder))
            if not added:
                continue
            document, pointers = document_of(runtime, [entry for _, entry in added])
            source = _added_source(setup, layer, spec, as_text(document), labels_on_disk)
            sources.insert(_index_for(layer, sources, layer_order), source)
            for (draft, _), pointer in zip(added, pointers, strict=True):
                if draft:
                    names[source, pointer] = draft.name
        for layer, spec, text in added_rule_files(state):
            source = _added_source(setup, layer, spec, text, labels_on_disk)
            sources.insert(_index_for(layer, sources, layer_order), source)

        for source in sources:
            if edit and source.label == edit.file:
                source.text = edit.after

        settings = runtime.read(sources, setup)
        name_as_given(runtime, settings.rules)
        self._also_read = {}
        packs = None
        if _may_meet_exports(state, settings):
            from workbench.workspace import stand_ins  # slow to import

            packs = stand_ins.PacksOnDisk(settings.hooks, runtime, setup)
            record_files = stand_ins.hide_replaced(state, setup, settings, packs.whole)
            self._also_read = {path: stamp_of(path) for path in packs.files_read + record_files}
        name_hooks(settings.hooks, names)
        settings.hooks = [hook for hook in settings.hooks if hook.name not in state.removed]
        settings.rules = [
            rule
            for rule in settings.rules
            if rule.source.added or key_of(rule) not in state.rules_off
        ]
        for hook in settings.hooks:
            draft = state.drafts.get(hook.name)
            hook.enabled = hook.name not in state.off
            hook.trusted = draft.trusted if draft else hook.source.added
            if draft:
                hook.pack = draft.pack or ""
            if draft and draft.trusted:
                hook.origin = draft.origin
        if packs:
            settings.findings += packs.errors(settings.hooks)
        return settings


def _may_meet_exports(state: BenchState, settings: Settings) -> bool:
    """False if no hook can be a pack, and the bench has none that could stand in for one."""
    names_a_pack = ("/packs/" in hook.action or ADAPTER in hook.action for hook in settings.hooks)
    return bool(state.drafts or state.exported) or any(names_a_pack)


def _added_source(
    setup: Setup, layer: str, spec: Layer, text: str, labels_on_disk: set[str]
) -> Source:
    base = getattr(setup, spec.base) or setup.project
    label = _LABEL_PREFIXES[spec.base] + spec.file
    if label in labels_on_disk:
        label += ADDED
    return Source(layer, base / spec.file, label, text, spec.kind, added=True)


def read_source(file: SettingsFile, label: str) -> Source:
    text = limits.read_bounded(file.path, label).decode("utf-8", "replace")
    return Source(file.layer, file.path, label, text, file.kind)


def read_as_edited(file: SettingsFile, setup: Setup) -> Source:
    """A settings file, with the text of its unsaved edit if it has one."""
    source = read_source(file, setup.label(file.path))
    source.text = setup.edits.get(file.path.resolve(), source.text)
    return source


def managed_folder(runtime: Runtime) -> Path | None:
    """The administrator's folder on this machine, if it exists."""
    folder = runtime.managed_folders.get(sys.platform)
    if folder and os.path.isdir(folder):
        return Path(folder).resolve()
    return None


def _own_settings_not_read(runtime: Runtime, setup: Setup) -> list[Finding]:
    """A note, if this user or this machine has settings that `--as-me` would add."""
    moved = {name: os.environ[name] for name in runtime.config_variables if os.environ.get(name)}
    as_me = setup._replace(
        home=Path(os.path.expanduser("~")),
        managed=setup.managed or managed_folder(runtime),
        env=moved | setup.env,
    )
    read = {file.path for file in runtime.files(setup)}
    try:
        paths = dict.fromkeys(file.path for file in runtime.files(as_me))
    except WorkbenchError as error:  # a fault there must not stop a bench that does not use it
        return [not_read(str(error), _AS_ME, Where("~"), "note")]
    unread = [as_me.label(path) for path in paths if path not in read and os.path.isfile(path)]
    if not unread:
        return []
    listed = limits.first_few(unread, 1)
    message = f"You have {runtime.title} settings that were not read: {listed}."
    return [not_read(message, _AS_ME, Where(unread[0]), "note")]


def _index_for(layer: str, sources: list[Source], layer_order: list[str]) -> int:
    """Where added entries go: after their layer's own files, or else before any later layer's."""
    own = [index for index, source in enumerate(sources) if source.layer == layer]
    if own:
        return own[-1] + 1
    if layer in layer_order:
        later_layers = layer_order[layer_order.index(layer) + 1 :]
        for index, source in enumerate(sources):
            if source.layer in later_layers:
                return index
    return len(sources)


def stamp_of(path: Path) -> tuple[int, int, int] | None:
    """What changes when a file does. None if there is no such file."""
    try:
        status = os.stat(path)
    except PermissionError:
        raise WorkbenchError(f"{path}: cannot be read: Permission denied.") from None
    except (OSError, ValueError):
        return None
    if not S_ISREG(status.st_mode):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
