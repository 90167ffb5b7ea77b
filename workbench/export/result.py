"""What an export did, or would do."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from workbench.engine.report import Report


class ExportedFile(NamedTuple):
    """One file, by its path in the folder. `diff` is a unified diff."""

    path: str
    status: Literal["created", "changed", "unchanged"]
    diff: str


@dataclass(repr=False)
class Export(Report):
    """The files of an export; in a `dry_run` they were not written.

    Attributes:
        notes: What is left to do by hand, and what was not carried.
        trust: What trust the real runtime will ask for.
    """

    view = "export"

    runtime: str
    folder: Path
    dry_run: bool
    files: list[ExportedFile]
    notes: list[str]
    trust: str

    @property
    def changed(self) -> bool:
        """Whether any file is created or changed."""
        return any(file.status != "unchanged" for file in self.files)

    @property
    def diff(self) -> str:
        """All the changes, as a unified diff."""
        return "".join(file.diff for file in self.files)

    def to_dict(self) -> dict[str, Any]:
        return {
            "runtime": self.runtime,
            "folder": str(self.folder),
            "dry_run": self.dry_run,
            "files": [file._asdict() for file in self.files],
            "notes": self.notes,
            "trust": self.trust,
            "changed": self.changed,
        }
