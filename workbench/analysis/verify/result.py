"""The result of `verify`: a row for each call, and whether the suite holds."""

import json
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from workbench.analysis.expectations import ACCEPTED
from workbench.analysis.suites import Row
from workbench.engine.findings import Finding
from workbench.engine.trace import About, RuntimeReport
from workbench.errors import WorkbenchError
from workbench.formats.documents import write_document
from workbench.workspace import as_path


@dataclass(eq=False, repr=False)
class VerifiedRow:
    """One call, in the workbench and on the real runtime.

    Attributes:
        wanted: The list that it stands in. None for a plain call, on which the two must agree.
        imitated: What the workbench made of it, with the `trace`.
        runtime: What the runtime did, in the words of `workbench`. None if it was not driven.
        told: What the model was told next.
        unverified: Why the row, or its `by` or `reason`, could not be verified.
        mismatch: How the right verdict falls short of what else the row asks.
        case: For a disagreement, a conformance case without the user's paths or secrets.
    """

    wanted: str | None
    imitated: Row
    runtime: str | None = None
    told: str = ""
    unverified: str = ""
    mismatch: str = ""
    case: dict[str, Any] | None = None

    @property
    def call(self) -> str:
        return self.imitated.call

    @property
    def workbench(self) -> str:
        """What the workbench said: `block`, `ask by default` and so on."""
        return self.imitated.got

    @property
    def agrees(self) -> bool | None:
        """The runtime did what the workbench said. None if either gave no verdict."""
        if self.runtime is None or self.imitated.unknowns:
            return None
        return self.runtime == self.workbench

    @property
    def status(self) -> Literal["passed", "failed", "not verified", "known gap"]:
        status = self.status_if_no_gap
        return "known gap" if status != "passed" and self.imitated.expected.known_gap else status

    @property
    def status_if_no_gap(self) -> Literal["passed", "failed", "not verified"]:
        if self.runtime is None:
            return "not verified"
        is_wrong = (
            self.runtime not in ACCEPTED[self.wanted] if self.wanted else self.agrees is False
        )
        if is_wrong or self.mismatch:
            return "failed"
        return "not verified" if self.unverified else "passed"

    @property
    def passed(self) -> bool:
        return self.status in ("passed", "known gap")

    def to_dict(self) -> dict[str, Any]:
        return {
            "call": self.call,
            "wanted": self.wanted,
            "status": self.status,
            "passed": self.passed,
            "workbench": self.workbench,
            "why": self.imitated.why,
            "runtime": self.runtime,
            "agrees": self.agrees,
            "told": self.told,
            "unverified": self.unverified or None,
            "mismatch": self.mismatch or None,
        }

    def __repr__(self) -> str:
        return f"<{self.call!r}: {self.status}; workbench {self.workbench}, runtime {self.runtime}>"


@dataclass(eq=False, repr=False)
class Verification(RuntimeReport):
    """What the real runtime did with each call. It is true if the suite holds there.

    Attributes:
        about: The runtime, and the `release` that the workbench imitates.
        installed: The version that ran.
        program: Its executable.
        shell: `stub` if no shell command ran; `sandbox` if allowed ones ran in the sandbox.
        vacuous: The suite would pass with no hooks and no rules.
        errors: For a strict suite, the error findings that fail it.
    """

    view = "verify"

    about: About
    installed: str
    program: Path
    shell: Literal["stub", "sandbox"]
    rows: list[VerifiedRow]
    vacuous: bool = False
    errors: list[Finding] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        """Every row was verified, and got what it must. An empty suite fails."""
        shows_something = any(row.status == "passed" for row in self.rows)
        return shows_something and all(row.passed for row in self.rows) and not self.errors

    @property
    def failures(self) -> list[VerifiedRow]:
        """The rows that did not get what they must on the runtime."""
        return [row for row in self.rows if row.status == "failed"]

    @property
    def unverified(self) -> list[VerifiedRow]:
        """The rows that the runtime could not confirm or refute."""
        return [row for row in self.rows if row.status == "not verified"]

    @property
    def disagreements(self) -> list[VerifiedRow]:
        """The rows on which the runtime did not do what the workbench said."""
        return [row for row in self.rows if row.agrees is False]

    def save_cases(self, folder: str | PathLike[str]) -> list[Path]:
        """Write each disagreement as a conformance case. No existing file is replaced."""
        place = as_path(folder, "folder for the cases")
        paths = []
        number = 1
        for row in self.disagreements:
            try:
                place.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise WorkbenchError(f"{place}: cannot hold cases: {error.strerror}.") from None
            while (path := place / f"{self.about.runtime}-{number}.json").exists():
                number += 1
            write_document(path, json.dumps(row.case, indent=1) + "\n")
            paths.append(path)
        return paths

    def to_dict(self) -> dict[str, Any]:
        return self.about._asdict() | {
            "installed": self.installed,
            "program": str(self.program),
            "shell": self.shell,
            "passed": self.passed,
            "total": len(self.rows),
            "failed": len(self.failures),
            "unverified": len(self.unverified),
            "disagreements": len(self.disagreements),
            "vacuous": self.vacuous,
            "rows": [row.to_dict() for row in self.rows],
            "errors": [finding.to_dict() for finding in self.errors],
        }

    def __bool__(self) -> bool:
        return self.passed
