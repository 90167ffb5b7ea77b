"""The files that an export will write or remove: gathered first, then written all or none."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterable
from pathlib import Path
from stat import S_IXUSR
from typing import Any

from workbench import limits
from workbench.errors import WorkbenchError
from workbench.export import journal
from workbench.export.result import LeftOver
from workbench.formats.documents import read_document
from workbench.formats.json_edit import revised
from workbench.workspace import Workspace
from workbench.workspace.drafts import as_text
from workbench.workspace.record import FILE_NAME, Record, Written, digest, read_record, record_file
from workbench.workspace.rule_files import is_rule_file, rules_document, rules_text


class Plan:
    """What is to be in each file, by its path in `folder`. With no folder, nothing is there yet.

    Attributes:
        plugin: The name of the plugin that the folder is to be; empty for a project.
        record: The folder's record. It becomes the new one as the plan is made.
        earlier: What this very bench remembers of its last export to the folder.
        mine: What this bench wrote before. It leaves the record, and is replaced or removed.
        backups: For each backup, the file that it is a copy of.
        exported_anew: The names that were set aside, and now mean a hook from a later export.
        provided: The files that the runtime needs to run the hooks.
        originals: The text of each settings file that is copied from the bench's project.
        left_over, widened, weakened, warnings, notes: As in the result.
    """

    def __init__(self, workspace: Workspace, folder: Path | None, plugin: str = "") -> None:
        self.workspace = workspace
        self.runtime = workspace.runtime
        self.folder = folder
        self.plugin = plugin
        self.record_file = FILE_NAME if plugin else record_file(self.runtime)
        self.record = self._read_record()
        self.earlier = workspace.state.exported.get(self.path(self.record_file))
        self.mine: list[Written] = []
        self.contents: dict[str, bytes] = {}
        self.executable: set[str] = set()
        self.backups: dict[str, str] = {}
        self.removed: list[str] = []
        self.originals: dict[str, str] = {}
        self.left_over: list[LeftOver] = []
        self.widened: list[str] = []
        self.weakened: list[str] = []
        self.exported_anew: set[str] = set()
        self.provided: set[str] = set()
        self.notes: list[str] = []
        self.warnings: list[str] = []

    # What is there

    def _read_record(self) -> Record:
        if self.folder is None:
            return Record()
        try:
            return read_record(self.folder / self.record_file)
        except WorkbenchError as error:
            raise WorkbenchError(
                f"{error} This file records what earlier exports wrote: "
                "restore it, or delete it to leave all that is there as your own."
            ) from None

    @property
    def in_place(self) -> bool:
        """The folder is the bench's own project."""
        return self.folder == self.workspace.project

    @property
    def has_loaded(self) -> bool:
        """All that is in the folder is part of the bench. A port holds its own hooks alone."""
        return self.in_place and not self.workspace.state.ported

    def path(self, name: str) -> Path:
        return Path(self.folder or "", name)

    def on_disk(self, name: str) -> bytes | None:
        path = self.path(name)
        if self.folder is None or not os.path.exists(path):
            return None
        return limits.read_bounded(path, str(path))

    def is_as_written(self, name: str) -> bool:
        """Whether an export wrote the file, and nobody has changed it."""
        existing = self.on_disk(name)
        return existing is not None and digest(existing) == self.record.files.get(name)

    def is_taken(self, name: str, content: bytes) -> bool:
        """Whether the file holds something else, which is the user's or another bench's."""
        if name in self.contents:
            return self.contents[name] != content
        existing = self.on_disk(name)
        if existing is None or digest(existing) == digest(content):
            return False
        if name not in self.record.files or not any(name in each.scripts for each in self.mine):
            return True
        is_shared = any(name in entry.scripts for entry in self.record.entries)
        return is_shared and self.record.files[name] != digest(content)

    def differs(self, name: str) -> bool:
        if self.on_disk(name) != self.contents[name]:
            return True
        return name in self.executable and not self.path(name).stat().st_mode & S_IXUSR

    def document(self, name: str) -> dict[str, Any] | None:
        """A settings file as it is on disk, or None if it is missing or blank.

        A file into which nothing can be merged is an error.
        """
        existing = self.on_disk(name) or b""
        if _is_blank(existing):
            return None
        if is_rule_file(self.runtime, name):
            rules = rules_document(self.runtime, existing.decode(errors="replace"))
            if rules is None:
                raise _changed_by_hand(self.path(name))
            return rules
        return read_document(self.path(name)).expect(dict)

    # Planning

    def put_document(self, name: str, document: dict[str, Any], layout: str = "") -> None:
        """Plan a settings file, in the layout that it has, or else in that of the text `layout`."""
        if is_rule_file(self.runtime, name):
            if name in self.contents:  # it is copied whole
                raise _changed_by_hand(self.workspace.project / name)
            self.contents[name] = rules_text(self.runtime, document).encode()
            return
        existing = self.on_disk(name) or b""
        old_text = layout if _is_blank(existing) else existing.decode()
        text = revised(old_text, document) if old_text else as_text(document)
        self.contents[name] = text.encode(errors="backslashreplace")

    def put_file(self, name: str, content: bytes, *, executable: bool = False) -> None:
        """Plan a script or its data. A version that was edited by hand is kept beside it."""
        existing = self.on_disk(name)
        is_new = existing is None or digest(existing) != digest(content)
        if name not in self.contents and existing and is_new and not self.is_as_written(name):
            self._back_up(name, existing)
        self.contents[name] = content
        if is_new or name in self.record.files:  # the user's equal file does not become ours
            self.record.files[name] = digest(content)
        if executable:
            self.executable.add(name)

    def _back_up(self, name: str, existing: bytes) -> None:
        number = 1
        while self.on_disk(f"{name}.{number}.bak") not in (None, existing):
            number += 1
        backup = f"{name}.{number}.bak"
        self.contents[backup] = existing
        self.backups[backup] = name
        self.notes.append(f"`{name}` was different; that version is kept as `{backup}`.")

    def provide_for(self, handler: dict[str, Any]) -> dict[str, Any]:
        """Plan the files that the runtime needs to run a handler. Return the handler to write."""
        exported_handler, files = self.runtime.for_export(handler)
        for name, text in files.items():
            self.put_file(name, text.encode())
            self.provided.add(name)
        return exported_handler

    def note_not_carried(self, reason: str, names: Iterable[str]) -> None:
        listed = ", ".join(f"`{name}`" for name in names)
        self.notes.append(f"Not carried, since {reason}: {listed}.")

    # Writing

    def write(self, folder: Path) -> None:
        """Scripts go first, so that no entry ever names a missing one. The record follows both."""
        changed = [name for name in self.contents if self.differs(name)]
        changed.sort(key=lambda name: name not in self.record.files and name not in self.backups)
        contents: dict[str, bytes | None] = {name: self.contents[name] for name in changed}
        for name, text in self.record.texts(self.record_file).items():
            old = self.on_disk(name)
            new = None if text is None else text.encode(errors="backslashreplace")
            if (old and digest(old)) != (new and digest(new)):
                contents[name] = new
        contents |= dict.fromkeys(self.removed)
        journal.write(folder, contents, self.executable, self.backups)


def _changed_by_hand(path: Path) -> WorkbenchError:
    return WorkbenchError(
        f"{path}: was written or changed by hand, so no rules can be merged into it. "
        "Give it another name, or move those changes to another file."
    )


def _is_blank(content: bytes) -> bool:
    return not content.removeprefix(BOM_UTF8).strip()
