"""A bench's policy: the files on disk plus what was added, read as the runtime would read them."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from stat import S_ISREG
from typing import Any, NamedTuple

from workbench import limits
from workbench.engine.findings import Finding, Where
from workbench.engine.naming import name_hooks
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Settings, SettingsFile, Setup, Source
from workbench.engine.tables import Entry
from workbench.errors import WorkbenchError
from workbench.formats.json_text import Pointer
from workbench.workspace.drafts import Draft, DraftRule, as_text, document_of
from workbench.workspace.record import (
    Owner,
    copies_of,
    hook_key,
    item_key,
    read_record,
    record_file,
)

_LABEL_PREFIXES = {"project": "", "home": "~/", "managed": "managed/"}
_AS_ME = "Add --as-me, or load(as_me=True) in Python."


class Ported(NamedTuple):
    """Where a ported policy came from.

    Attributes:
        python: The code that rebuilds the original bench.
        originals: The hooks that were written in that bench.
        drafts: The hooks as the port made them.
        off: Those of them that were switched off.
        left_out: The rules and hooks that it did not carry over.
    """

    runtime: Runtime
    python: str
    originals: dict[str, Draft]
    drafts: dict[str, Draft]
    off: frozenset[str]
    left_out: list[str]


class Policy:
    """What was added to a bench, and what was set aside.

    Attributes:
        drafts: The added hooks, by name.
        packs: The runtime's own packs that were switched on.
        used: The settings that each of our packs was given.
        off: The names of the hooks that are switched off.
        removed: The names of the hooks from disk that are set aside. Their files stay as they are.
        rules_off: The rules from disk that are switched off.
        exported: What this very bench last wrote, by the path of each record. A copy has none.
        revision: Raise it to have everything read again.
    """

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.drafts: dict[str, Draft] = {}
        self.rules: list[DraftRule] = []
        self.packs: list[str] = []
        self.used: dict[str, dict[str, Any]] = {}
        self.off: set[str] = set()
        self.removed: set[str] = set()
        self.rules_off: set[DraftRule] = set()
        self.ported: Ported | None = None
        self.exported: dict[Path, Owner] = {}
        self.revision = 0
        self._cache: tuple[object, Settings] | None = None

    def copy(self) -> "Policy":
        other = Policy(self.runtime)
        other.drafts = dict(self.drafts)
        other.rules = list(self.rules)
        other.packs = list(self.packs)
        other.used = dict(self.used)
        other.off = set(self.off)
        other.removed = set(self.removed)
        other.rules_off = set(self.rules_off)
        other.ported = self.ported
        return other

    def entries(self, layer: str, folder: str) -> Iterator[tuple[Draft | None, Entry]]:
        """What was added to a layer, given shell text for the scripts' folder."""
        if layer == self.runtime.default_layer:
            for name in self.packs:
                yield None, self.runtime.pack_entry(name)
        for rule in self.rules:
            if rule.layer == layer:
                yield None, self.runtime.rule_entry(rule.behavior, rule.text)
        for draft in self.drafts.values():
            if draft.layer == layer:
                yield draft, draft.entry(self.runtime, folder)

    def settings(self, setup: Setup, folder: str, *, from_disk: bool = False) -> Settings:
        """What the runtime makes of it all. It is read again only when something has changed.

        `from_disk`: the project is a real one, so the user's own settings would count there.
        """
        stamps = {file: _stamp(file.path) for file in self.runtime.files(setup)}
        key = (
            stamps,
            repr(setup),
            folder,
            list(self.drafts.values()),
            list(self.rules),
            list(self.packs),
            set(self.off),
            set(self.removed),
            set(self.rules_off),
            self.revision,
        )
        cache = self._cache
        if cache is None or cache[0] != key:
            existing = [file for file, stamp in stamps.items() if stamp]
            layer_order = list(dict.fromkeys(file.layer for file in stamps))
            settings = self._read(setup, folder, existing, layer_order)
            if from_disk and setup.home is None:
                settings.findings += _own_settings_not_read(self.runtime, setup)
            cache = self._cache = key, settings
        return cache[1]

    def _read(
        self, setup: Setup, folder: str, files: list[SettingsFile], layer_order: list[str]
    ) -> Settings:
        sources = [read_source(file, setup.label(file.path)) for file in files]
        for source in sources:
            source.text = setup.edits.get(source.path.resolve(), source.text)
        labels_on_disk = {source.label for source in sources}
        names: dict[tuple[Source, Pointer], str] = {}
        for layer in self.runtime.layers:
            added = list(self.entries(layer, folder))
            if not added:
                continue
            document, pointers = document_of(self.runtime, [entry for _, entry in added])
            source = self._added_source(setup, layer, document, labels_on_disk)
            sources.insert(_index_for(layer, sources, layer_order), source)
            for (draft, _), pointer in zip(added, pointers, strict=True):
                if draft:
                    names[source, pointer] = draft.name

        settings = self.runtime.read(sources, setup)
        self._hide_exported_copies(settings, setup.project)
        name_hooks(settings.hooks, names)
        settings.hooks = [hook for hook in settings.hooks if hook.name not in self.removed]
        settings.rules = [
            rule
            for rule in settings.rules
            if rule.source.added or (rule.behavior, rule.text, rule.layer) not in self.rules_off
        ]
        for hook in settings.hooks:
            hook.enabled = hook.name not in self.off
            if hook.name in self.drafts and self.drafts[hook.name].foreign:
                hook.source = replace(hook.source, added=False)  # so that it stays in the sandbox
            elif hook.name in self.drafts:
                hook.origin = self.drafts[hook.name].origin
        return settings

    def as_authored(self, draft: Draft) -> Draft:
        """A ported hook is recognised by the script that its author wrote, not by its adapter."""
        if self.ported and self.ported.drafts.get(draft.name) == draft:
            original = self.ported.originals.get(draft.name, draft)
            return original._replace(event=draft.event, matcher=draft.matcher)
        return draft

    def exported_copies(self, project: Path) -> set[tuple[str, str]]:
        """The file and key of each entry that an export of this policy wrote into its project."""
        path = project / record_file(self.runtime)
        if not (self.drafts or path in self.exported):
            return set()
        places = {entry.place for entry in self.exported.get(path, Owner()).entries}
        with suppress(WorkbenchError):  # then every entry shows, and an export says what is wrong
            places |= copies_of(read_record(path), map(self.as_authored, self.drafts.values()))
        return places

    def _hide_exported_copies(self, settings: Settings, project: Path) -> None:
        """What the bench holds stands for its copy on disk, which the next export replaces."""
        if not (places := self.exported_copies(project)):
            return

        def is_copy(source: Source, key: str) -> bool:
            return not source.added and (source.label, key) in places

        settings.hooks = [h for h in settings.hooks if not is_copy(h.source, hook_key(h))]
        settings.rules = [
            rule
            for rule in settings.rules
            if not is_copy(rule.source, item_key(rule.pointer[:-1], rule.text))
        ]

    def _added_source(
        self, setup: Setup, layer: str, document: dict[str, Any], labels_on_disk: set[str]
    ) -> Source:
        spec = self.runtime.layers[layer]
        base = getattr(setup, spec.base) or setup.project
        label = _LABEL_PREFIXES[spec.base] + spec.file
        if label in labels_on_disk:
            label += " (added)"
        return Source(layer, base / spec.file, label, as_text(document), spec.kind, added=True)


def read_source(file: SettingsFile, label: str) -> Source:
    text = limits.read_bounded(file.path, label).decode("utf-8", "replace")
    return Source(file.layer, file.path, label, text, file.kind)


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
        return [Finding("not-read", "note", str(error), _AS_ME, Where("~"))]
    unread = [as_me.label(path) for path in paths if path not in read and os.path.isfile(path)]
    if not unread:
        return []
    listed = unread[0]
    if len(unread) > 1:
        listed += f" and {len(unread) - 1} more"
    message = f"You have {runtime.title} settings that were not read: {listed}."
    return [Finding("not-read", "note", message, _AS_ME, Where(unread[0]))]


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


def _stamp(path: Path) -> tuple[int, int, int] | None:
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
