"""The files that an export will write: gathered first, then written all or none."""

import os
from contextlib import suppress
from itertools import count
from pathlib import Path
from stat import S_IMODE
from typing import Any

from workbench import limits
from workbench.errors import WorkbenchError
from workbench.formats.documents import read_document
from workbench.formats.json_edit import revised
from workbench.workspace import Workspace
from workbench.workspace.drafts import as_text


class Plan:
    """What is to be in each file, by its path in `folder`. With no folder, nothing is there yet.

    `own` is what this bench's exports have put into each file (contents, or hooks), and so may replace.
    """

    def __init__(self, workspace: Workspace, folder: Path | None) -> None:
        self.workspace, self.runtime, self.folder = workspace, workspace.runtime, folder
        self.contents: dict[str, bytes] = {}
        self.executable: set[str] = set()
        self.own: dict[str, set[object]] = {}
        self.notes: list[str] = []

    def on_disk(self, name: str) -> bytes | None:
        if self.folder is None or not os.path.exists(path := self.folder / name):
            return None
        return limits.read_bounded(path, str(path))

    def owned(self, name: str) -> set[object]:
        """What earlier exports put into a file."""
        return self.workspace.exported.get(self.folder / name, set()) if self.folder else set()

    def is_foreign(self, name: str, content: bytes) -> bool:
        """Whether the file holds something else, which this bench did not write."""
        there = self.on_disk(name)
        return there is not None and there != content and there not in self.owned(name)

    def put_file(self, name: str, content: bytes, executable: bool) -> None:
        """Plan a script or its data. A foreign file in its place is kept under another name."""
        if name not in self.contents and self.is_foreign(name, content):
            there = self.on_disk(name) or b""
            names = (f"{name}.{number}.bak" for number in count(1))
            backup = next(other for other in names if self.on_disk(other) in (None, there))
            self.contents[backup] = there
            self.notes.append(f"`{name}` was different; that version is kept as `{backup}`.")
        self.contents[name], self.own[name] = content, {content}
        if executable:
            self.executable.add(name)

    def provide_for(self, handler: dict[str, Any]) -> dict[str, Any]:
        """Plan the files that the runtime needs to run a handler, and return the handler as it is to be written."""
        written, files = self.runtime.for_export(handler)
        for name, text in files.items():
            self.put_file(name, text.encode(), False)
        return written

    def text(self, name: str) -> str:
        """A settings file as it stands in the plan; empty if there is none."""
        content = self.contents.get(name) or self.on_disk(name) or b""
        return content.decode() if content.removeprefix(b"\xef\xbb\xbf").strip() else ""

    def check_parses(self, name: str) -> None:
        """Refuse a settings file that is there, and into which nothing can be merged."""
        if self.folder and (self.on_disk(name) or b"").removeprefix(b"\xef\xbb\xbf").strip():
            read_document(self.folder / name).expect(dict)

    def put_document(self, name: str, document: dict[str, Any]) -> None:
        text = self.text(name)
        self.contents[name] = (revised(text, document) if text else as_text(document)).encode(
            errors="backslashreplace"
        )

    def differs(self, name: str) -> bool:
        if self.folder is None or self.on_disk(name) != self.contents[name]:
            return True
        return name in self.executable and not os.stat(self.folder / name).st_mode & 0o100

    def write(self, folder: Path) -> None:
        """Write each file beside its place, through any links; only when all are there, move them in."""
        staged: dict[Path, Path] = {}
        made: list[Path] = []
        target = folder
        try:
            for name in filter(self.differs, self.contents):
                target = Path(os.path.realpath(folder / name))
                if target.exists():
                    os.close(
                        os.open(target, os.O_WRONLY)
                    )  # moving a file in would get past its being read-only
                made += [parent for parent in reversed(target.parents) if not parent.exists()]
                target.parent.mkdir(parents=True, exist_ok=True)
                staged[target] = target.with_name(f".workbench-{os.urandom(6).hex()}")
                _stage(staged[target], self.contents[name], target, name in self.executable)
            for target, temporary in staged.items():
                temporary.replace(target)
        except OSError as error:
            raise WorkbenchError(f"{target}: cannot be written: {error.strerror}.") from None
        finally:
            for temporary in staged.values():
                with suppress(OSError):
                    temporary.unlink()
            for parent in reversed(made):
                with suppress(OSError):
                    parent.rmdir()
        self.workspace.exported |= {folder / name: own for name, own in self.own.items()}


def _stage(temporary: Path, content: bytes, target: Path, executable: bool) -> None:
    """Write a file with the owner and mode of the one that it will replace."""
    kept = S_IMODE(target.stat().st_mode) if target.exists() else None
    with open(
        os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if kept is None else 0o600),
        "wb",
    ) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    with suppress(OSError):
        os.chown(temporary, target.stat().st_uid, target.stat().st_gid)
    mode = S_IMODE(temporary.stat().st_mode) if kept is None else kept
    temporary.chmod(mode | (mode & 0o444) >> 2 if executable and not mode & 0o100 else mode)
