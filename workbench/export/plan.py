"""The files that an export will write: gathered first, then written all or none."""

import json
import os
from codecs import BOM_UTF8
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from stat import S_IMODE, S_IXUSR
from typing import Any

from workbench import limits
from workbench.errors import WorkbenchError
from workbench.formats.documents import read_document
from workbench.formats.json_edit import revised
from workbench.workspace import Workspace
from workbench.workspace.drafts import as_text

_NEW_FILE_MODE = 0o666  # less the umask
_PRIVATE_MODE = 0o600
_READ_BITS = 0o444


class Plan:
    """What is to be in each file, by its path in `folder`. With no folder, nothing is there yet.

    Attributes:
        own: What this export puts into each file (its content, or hooks), and so what a later
            export from the same bench may replace.
    """

    def __init__(self, workspace: Workspace, folder: Path | None) -> None:
        self.workspace = workspace
        self.runtime = workspace.runtime
        self.folder = folder
        self.contents: dict[str, bytes] = {}
        self.executable: set[str] = set()
        self.own: dict[str, set[object]] = {}
        self.notes: list[str] = []

    # What is there

    def path(self, name: str) -> Path:
        return Path(self.folder or "", name)

    def on_disk(self, name: str) -> bytes | None:
        path = self.path(name)
        if self.folder is None or not os.path.exists(path):
            return None
        return limits.read_bounded(path, str(path))

    def exported_before(self, name: str) -> set[object]:
        """What this bench's earlier exports put into a file."""
        if self.folder is None:
            return set()
        return self.workspace.exported.get(self.path(name), set())

    def is_foreign(self, name: str, content: bytes) -> bool:
        """Whether the file holds something else, which this bench did not write."""
        existing = self.on_disk(name)
        return existing not in (None, content) and existing not in self.exported_before(name)

    def differs(self, name: str) -> bool:
        if self.on_disk(name) != self.contents[name]:
            return True
        return name in self.executable and not self.path(name).stat().st_mode & S_IXUSR

    def document(self, name: str) -> dict[str, Any] | None:
        """A settings file as it stands in the plan, or None if it is missing or blank.

        A file on disk into which nothing can be merged is an error.
        """
        if not _is_blank(self.on_disk(name) or b""):
            read_document(self.path(name)).expect(dict)
        text = self._text(name)
        if not text:
            return None
        document: dict[str, Any] = json.loads(text.removeprefix("\ufeff"))
        return document

    def _text(self, name: str) -> str:
        content = self.contents.get(name) or self.on_disk(name) or b""
        return "" if _is_blank(content) else content.decode()

    # Planning

    def put_document(self, name: str, document: dict[str, Any]) -> None:
        """Plan a settings file, in the layout that it has."""
        old_text = self._text(name)
        text = revised(old_text, document) if old_text else as_text(document)
        self.contents[name] = text.encode(errors="backslashreplace")

    def put_file(self, name: str, content: bytes, *, executable: bool = False) -> None:
        """Plan a script or its data. A foreign file in its place is kept under another name."""
        if name not in self.contents and self.is_foreign(name, content):
            self._back_up(name)
        self.contents[name] = content
        self.own[name] = {content}
        if executable:
            self.executable.add(name)

    def _back_up(self, name: str) -> None:
        existing = self.on_disk(name) or b""
        number = 1
        while self.on_disk(f"{name}.{number}.bak") not in (None, existing):
            number += 1
        backup = f"{name}.{number}.bak"
        self.contents[backup] = existing
        self.notes.append(f"`{name}` was different; that version is kept as `{backup}`.")

    def provide_for(self, handler: dict[str, Any]) -> dict[str, Any]:
        """Plan the files that the runtime needs to run a handler. Return the handler to write."""
        exported_handler, files = self.runtime.for_export(handler)
        for name, text in files.items():
            self.put_file(name, text.encode())
        return exported_handler

    def note_not_carried(self, reason: str, names: Iterable[str]) -> None:
        listed = ", ".join(f"`{name}`" for name in names)
        self.notes.append(f"Not carried, since {reason}: {listed}.")

    # Writing

    def write(self, folder: Path) -> None:
        """Write each file beside its target, through any links. When all are there, rename them."""
        staged: dict[Path, Path] = {}
        new_folders: list[Path] = []
        target = folder
        try:
            for name in filter(self.differs, self.contents):
                target = Path(os.path.realpath(folder / name))
                if target.exists():
                    # A rename would replace a read-only file too, so see that it can be written.
                    os.close(os.open(target, os.O_WRONLY))
                new_folders += [each for each in reversed(target.parents) if not each.exists()]
                target.parent.mkdir(parents=True, exist_ok=True)
                staged[target] = target.with_name(f".workbench-{os.urandom(6).hex()}")
                _stage(staged[target], self.contents[name], target, name in self.executable)
            for target, temporary in staged.items():
                temporary.replace(target)
        except OSError as error:
            raise WorkbenchError(f"{target}: cannot be written: {error.strerror}.") from None
        finally:
            # After a success, the temporary files are gone and no new folder is empty.
            for temporary in staged.values():
                with suppress(OSError):
                    temporary.unlink()
            for new_folder in reversed(new_folders):
                with suppress(OSError):
                    new_folder.rmdir()
        self.workspace.exported |= {folder / name: own for name, own in self.own.items()}


def _is_blank(content: bytes) -> bool:
    return not content.removeprefix(BOM_UTF8).strip()


def _stage(temporary: Path, content: bytes, target: Path, executable: bool) -> None:
    """Write a file with the owner and mode of the one that it will replace."""
    old = target.stat() if target.exists() else None
    # The old file may be private, so its replacement is too until it has the same mode.
    first_mode = _PRIVATE_MODE if old else _NEW_FILE_MODE
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, first_mode)
    with open(descriptor, "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if old:
        with suppress(OSError):
            os.chown(temporary, old.st_uid, old.st_gid)
    mode = S_IMODE((old or temporary.stat()).st_mode)
    if executable and not mode & S_IXUSR:
        mode |= (mode & _READ_BITS) >> 2  # whoever may read it may run it
    temporary.chmod(mode)
