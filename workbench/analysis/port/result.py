"""The result of a port."""

from dataclasses import dataclass, field
from os import PathLike
from typing import Any, NamedTuple

from workbench.analysis.port.proof import Trial
from workbench.engine.findings import Finding
from workbench.engine.report import Report
from workbench.engine.settings import Hook
from workbench.engine.trace import About
from workbench.export import Export
from workbench.findings.rules.porting import is_untried_call


class Move(NamedTuple):
    """One hook, as it was and as it is; `after` is None if it is left out."""

    before: Hook
    after: Hook | None

    @property
    def name(self) -> str:
        return self.before.name

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "before": self.before.to_dict(),
            "after": self.after and self.after.to_dict(),
        }


@dataclass(eq=False, repr=False)
class Port(Report):
    """A policy, translated for another runtime.

    It has its bench's methods too: `fire`, `run`, `test` and the rest.

    Attributes:
        bench: A `Workbench` with the ported policy, to fire at and to export.
        moves: What became of each hook.
        findings: What is not carried over, or differs. Whatever would stop guarding is an error.
        proof: The calls that were fired on both sides.
        exported: What `export` last wrote.
        checked: `exported` is a dry run, to see whether a ported copy is up to date.
    """

    view = "port"

    source: About
    target: About
    bench: Any  # A Workbench, which is in a layer above this one.
    moves: list[Move]
    findings: list[Finding]
    proof: list[Trial] = field(default_factory=list)
    exported: Export | None = None
    checked: bool = False

    @property
    def mode(self) -> str | None:
        """The mode of the ported policy's runtime. The original's is `source.mode`."""
        return self.target.mode

    @property
    def passed(self) -> bool:
        """No guard is lost, and none went untried because a verdict is unknown."""
        return not self._errors

    @property
    def loses_guard(self) -> bool:
        """It failed for more than an unknown verdict."""
        return any(not is_untried_call(error) for error in self._errors)

    @property
    def _errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def out_of_date(self) -> bool:
        """A check found that an export would change the ported copy."""
        return self.checked and self.exported is not None and self.exported.changed

    def __bool__(self) -> bool:
        return self.passed

    def __getattr__(self, name: str) -> Any:
        # While a copy is being made there is no `bench` yet, and `self.bench` would recurse.
        bench_class = type(vars(self).get("bench"))
        is_public = not name.startswith("_") and hasattr(bench_class, name)
        if is_public or name == "_workspace":
            return getattr(self.bench, name)
        raise AttributeError(f"'Port' object has no attribute {name!r}", name=name, obj=self)

    def export(
        self, folder: str | PathLike[str], *, dry_run: bool = False, **options: Any
    ) -> Export:
        """Write the ported settings, the scripts and the adapter. See `Workbench.export`."""
        exported: Export = self.bench.export(folder, dry_run=dry_run, **options)
        exported.notes = [_note(error) for error in self._errors] + exported.notes
        self.exported = exported
        return exported

    def to_dict(self) -> dict[str, Any]:
        return {
            "source": self.source.runtime,
            "source_mode": self.source.mode,
            "target": self.target.runtime,
            "mode": self.mode,
            "trust": self.target.trust,
            "passed": self.passed,
            "hooks": [move.to_dict() for move in self.moves],
            "findings": [finding.to_dict() for finding in self.findings],
            "proof": [trial.to_dict() for trial in self.proof],
            "exported": self.exported and self.exported.to_dict(),
            "out_of_date": self.out_of_date if self.checked else None,
        }


def _note(error: Finding) -> str:
    return f"{'Not proved' if is_untried_call(error) else 'Guard lost'}: {error.message}"
