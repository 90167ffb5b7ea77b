"""A bench's policy: the files on disk plus what was added, read as the runtime would read them."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from stat import S_ISREG
from typing import Any

from workbench import limits
from workbench.engine.naming import name_hooks
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Settings, SettingsFile, Setup, Source
from workbench.engine.tables import Entry
from workbench.errors import WorkbenchError
from workbench.workspace.drafts import Draft, DraftRule, as_text, document_of


class Policy:
    """What was added to a bench (`drafts`, `rules`, the runtime's own `packs`), and what was set aside.

    `off` and `removed` hold hooks' names; a hook from disk is only ever set aside, never deleted.
    `used` holds the settings that each of our packs was given.
    Raising `revision` has it all read again.
    """

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.drafts: dict[str, Draft] = {}
        self.rules: list[DraftRule] = []
        self.packs: list[str] = []
        self.used: dict[str, dict[str, Any]] = {}
        self.off: set[str] = set()
        self.removed: set[str] = set()
        self.revision = 0
        self._read: tuple[object, Settings] | None = None

    def copy(self) -> "Policy":
        other = Policy(self.runtime)
        other.drafts, other.rules, other.packs = (
            dict(self.drafts),
            list(self.rules),
            list(self.packs),
        )
        other.off, other.removed, other.used = set(self.off), set(self.removed), dict(self.used)
        return other

    def entries(self, layer: str, folder: str) -> Iterator[tuple[Draft | None, Entry]]:
        """What was added to a layer, given shell text for the scripts' folder."""
        if layer == next(iter(self.runtime.layers)):
            yield from ((None, self.runtime.pack_entry(name)) for name in self.packs)
        for rule in self.rules:
            if rule.layer == layer:
                yield None, self.runtime.rule_entry(rule.behavior, rule.text)
        for draft in self.drafts.values():
            if draft.layer == layer:
                yield draft, draft.entry(self.runtime, folder)

    def settings(self, setup: Setup, folder: str) -> Settings:
        """The runtime's reading of it all. It is read again only when something has changed."""
        stamps = {file: _stamp(file.path) for file in self.runtime.files(setup)}
        added = (
            list(self.drafts.values()),
            self.rules[:],
            self.packs[:],
            set(self.off),
            set(self.removed),
        )
        key = (stamps, repr(setup), folder, added, self.revision)
        last = self._read
        if last is None or last[0] != key:
            found = [file for file, stamp in stamps.items() if stamp]
            self._read = last = key, self._read_anew(setup, folder, list(stamps), found)
        return last[1]

    def _read_anew(
        self, setup: Setup, folder: str, files: list[SettingsFile], found: list[SettingsFile]
    ) -> Settings:
        sources = [read_source(file, setup.label(file.path)) for file in found]
        names: dict[tuple[Source, Any], str] = {}
        order = list(dict.fromkeys(file.layer for file in files))
        for layer in self.runtime.layers:
            if entries := list(self.entries(layer, folder)):
                document, pointers = document_of(self.runtime, [entry for _, entry in entries])
                source = self._added_source(
                    setup, layer, document, shared={setup.label(file.path) for file in found}
                )
                names |= {
                    (source, at): draft.name
                    for (draft, _), at in zip(entries, pointers, strict=True)
                    if draft
                }
                later = order[order.index(layer) + 1 :] if layer in order else []
                own = [index + 1 for index, other in enumerate(sources) if other.layer == layer]
                before = [index for index, other in enumerate(sources) if other.layer in later]
                sources.insert(own[-1] if own else min(before, default=len(sources)), source)
        settings = self.runtime.read(sources, setup)
        name_hooks(settings.hooks, names)
        settings.hooks = [hook for hook in settings.hooks if hook.name not in self.removed]
        for hook in settings.hooks:
            hook.enabled = hook.name not in self.off
            if hook.name in self.drafts and self.drafts[hook.name].foreign:
                hook.source = replace(hook.source, added=False)
        return settings

    def _added_source(
        self, setup: Setup, layer: str, document: dict[str, Any], shared: set[str]
    ) -> Source:
        spec = self.runtime.layers[layer]
        base = getattr(setup, spec.base) or setup.project
        label = {"project": "", "home": "~/", "managed": "managed/"}[spec.base] + spec.file
        label += " (added)" if label in shared else ""
        return Source(layer, base / spec.file, label, as_text(document), spec.kind, added=True)


def read_source(file: SettingsFile, label: str) -> Source:
    text = limits.read_bounded(file.path, label).decode("utf-8", "replace")
    return Source(file.layer, file.path, label, text, file.kind)


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except PermissionError:
        raise WorkbenchError(f"{path}: cannot be read: Permission denied.") from None
    except (OSError, ValueError):
        return None
    return (status.st_mtime_ns, status.st_size, status.st_ino) if S_ISREG(status.st_mode) else None
