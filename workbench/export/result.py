"""What an export did, or would do."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from workbench.engine.report import Report


class ExportedFile(NamedTuple):
    """One file, by its path in the folder. `diff` is a unified diff."""

    path: str
    status: Literal["created", "changed", "unchanged", "removed"]
    diff: str


class LeftOver(NamedTuple):
    """A hook, a rule or a setting that an earlier export wrote, and that this bench lacks."""

    name: str
    file: str


@dataclass(repr=False)
class Export(Report):
    """The files of an export; in a `dry_run` they were not written.

    Attributes:
        notes: What is left to do by hand, and what was not carried.
        trust: What trust the real runtime will ask for.
        widened: Each change that lets the agent do more, such as an allow rule.
        weakened: The protection that is removed or loosened: hooks, a pack's settings and rules.
        warnings: Hooks that are taken out, and where the folder will not act as the bench does.
        left_over: What stays from other exports. `prune` removes it.
        new_folder: The folder did not exist.
        record: The main file of the record of what was written. It is not among `files`.
    """

    view = "export"

    runtime: str
    folder: Path
    dry_run: bool
    files: list[ExportedFile]
    notes: list[str]
    trust: str
    widened: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    left_over: list[LeftOver] = field(default_factory=list)
    new_folder: bool = False
    record: str = ""
    weakened: list[str] = field(default_factory=list)

    @property
    def changed(self) -> bool:
        """Whether any file is created, changed or removed."""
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
            "widened": self.widened,
            "weakened": self.weakened,
            "warnings": self.warnings,
            "left_over": [entry._asdict() for entry in self.left_over],
            "new_folder": self.new_folder,
            "record": self.record,
        }
