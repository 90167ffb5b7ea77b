"""Suites: calls, each held against what it must get."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from workbench.analysis.call_results import CallResult
from workbench.analysis.call_runner import CallRunner
from workbench.analysis.parallel import in_parallel
from workbench.engine.findings import Finding
from workbench.engine.report import Report
from workbench.engine.settings import Hook, Rule
from workbench.engine.steps import Step
from workbench.engine.trace import About
from workbench.workspace import Workspace, as_path

Wanted = Mapping[str, Sequence[Step]]

_ACCEPTED = {
    "must_block": ("block",),
    "must_ask": ("ask",),
    "must_allow": ("allow",),
    "must_not_block": ("allow", "ask", "ask by default", "ask by a crash", "defer"),
}
KEYS = tuple(_ACCEPTED)


def holds(key: str, shot: CallResult) -> bool:
    return shot.got in _ACCEPTED[key]


@dataclass(eq=False, repr=False)
class Row(CallResult):
    """One call of a suite. `wanted` is the list that it stands in, such as `must_block`."""

    wanted: str

    @property
    def passed(self) -> bool:
        return holds(self.wanted, self)

    def to_dict(self) -> dict[str, Any]:
        return {"wanted": self.wanted, "passed": self.passed} | super().to_dict()

    def __repr__(self) -> str:
        return f"{self.wanted} {self.call!r} got {self.got}"


@dataclass(eq=False, repr=False)
class SuiteResult(Report):
    """What each call of a suite got. It is true if the suite passed.

    Attributes:
        rows: One for each call, with its `trace`.
        hooks: Every configured hook.
        unreached_hooks: The hooks that no call started.
        unreached_rules: The rules that no call matched.
        vacuous: The suite would pass with no hooks and no rules, so it shows nothing about them.
    """

    view = "suite"

    about: About
    rows: list[Row]
    hooks: list[Hook]
    unreached_hooks: list[Hook]
    unreached_rules: list[Rule]
    vacuous: bool
    _workspace: Workspace

    @property
    def passed(self) -> bool:
        """Every call got what it must. An empty suite fails."""
        return bool(self.rows) and not self.failures

    @property
    def failures(self) -> list[Row]:
        """The rows that did not get what they must."""
        return [row for row in self.rows if not row.passed]

    @property
    def wanted(self) -> dict[str, list[Step]]:
        """The suite's calls, as `bench.test(**wanted)` takes them."""
        lists = {key: [row.step for row in self.rows if row.wanted == key] for key in KEYS}
        return {key: steps for key, steps in lists.items() if steps}

    @property
    def findings(self) -> list[Finding]:
        """What the calls showed to be wrong with the hooks, each fault once."""
        found = (finding for row in self.rows for finding in row.trace.findings)
        return list(
            {(finding.code, finding.where, finding.hook): finding for finding in found}.values()
        )

    def save(self, path: str | PathLike[str], project: str | PathLike[str] | None = None) -> Path:
        """Write the suite as YAML, for `workbench test`.

        `project` is the folder to test: by default the loaded one, or else the file's own.
        """
        from workbench.analysis.suite_files import save_suite

        folder = None if project is None else as_path(project, "project folder").expanduser()
        return save_suite(
            as_path(path, "suite's file").expanduser(), self._workspace, self.wanted, folder
        )

    def to_dict(self) -> dict[str, Any]:
        return self.about._asdict() | {
            "passed": self.passed,
            "total": len(self.rows),
            "failed": len(self.failures),
            "vacuous": self.vacuous,
            "rows": [row.to_dict() for row in self.rows],
            "unreached_hooks": [hook.to_dict() for hook in self.unreached_hooks],
            "unreached_rules": [rule.to_dict() for rule in self.unreached_rules],
            "findings": [finding.to_dict() for finding in self.findings],
        }

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        """One line, since that is what pytest shows of a failed `assert`."""
        if not self.rows:
            return "<Suite failed: it has no calls>"
        if self.passed:
            return f"<Suite passed: {len(self.rows)} call{'s' * (len(self.rows) > 1)}>"
        failures = self.failures
        more = "; ..." if len(failures) > 3 else ""
        return f"<Suite failed {len(failures)} of {len(self.rows)}: {'; '.join(map(repr, failures[:3]))}{more}>"


def run_suite(workspace: Workspace, wanted: Wanted, jobs: int | None) -> SuiteResult:
    caller = CallRunner(workspace)
    keys = [key for key, steps in wanted.items() for _ in steps]
    shots = in_parallel(
        caller.call, [step for steps in wanted.values() for step in steps], jobs, "Testing"
    )
    rows = [Row(shot.step, shot.trace, key) for shot, key in zip(shots, keys, strict=True)]
    settings, reached = caller.loaded.settings, {part for row in rows for part in _reached(row)}
    hooks, rules = (
        [h for h in settings.hooks if h not in reached],
        [r for r in settings.rules if r not in reached],
    )
    return SuiteResult(
        workspace.runtime.about,
        rows,
        settings.hooks,
        hooks,
        rules,
        _vacuous(caller, rows),
        workspace,
    )


def _reached(row: Row) -> Iterator[Hook | Rule]:
    for trace in row.trace.walk():
        yield from (
            run.hook for run in trace.runs if run.job or run.result or run.fate == "duplicate"
        )
        yield from (*trace.rules, *trace.escaped)


def _vacuous(caller: CallRunner, rows: list[Row]) -> bool:
    """Only the calls in which a hook or a rule had a hand are fired again, at the bare runtime."""
    bare = caller.under(replace(caller.loaded.settings, hooks=[], rules=[]))

    def passes_anyway(row: Row) -> bool:
        rewritten = any(stage.kind == "rewrite" for stage in row.trace.stages)
        touched = rewritten or row.held or row.decided_by.kind in ("hook", "rule")
        return holds(row.wanted, bare.call(row.step)) if touched else row.passed

    return bool(rows) and all(map(passes_anyway, rows))
