"""Suites: lists of calls, each with the verdict that it must get."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from workbench.analysis.call_results import CallResult
from workbench.analysis.call_runner import CallRunner
from workbench.analysis.parallel import in_parallel
from workbench.analysis.suite_files import ACCEPTED, KEYS, Wanted, save_suite
from workbench.engine.findings import Finding
from workbench.engine.report import Report
from workbench.engine.settings import Hook, Rule
from workbench.engine.steps import Step
from workbench.engine.trace import About
from workbench.workspace import Workspace, as_path

_FAILURES_IN_REPR = 3


def _accepts(key: str, result: CallResult) -> bool:
    return result.got in ACCEPTED[key]


@dataclass(eq=False, repr=False)
class Row(CallResult):
    """One call of a suite. `wanted` is the list that it stands in, such as `must_block`."""

    wanted: str

    @property
    def passed(self) -> bool:
        return _accepts(self.wanted, self)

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
        """What the calls showed to be wrong with the hooks, each finding once."""
        distinct = {}
        for row in self.rows:
            for finding in row.trace.findings:
                distinct[finding.code, finding.where, finding.hook] = finding
        return list(distinct.values())

    def save(self, path: str | PathLike[str], project: str | PathLike[str] | None = None) -> Path:
        """Write the suite as YAML, for `workbench test`.

        `project` is the folder to test: by default the loaded one, or else the file's own.
        """
        folder = None
        if project is not None:
            folder = as_path(project, "project folder").expanduser()
        file = as_path(path, "suite's file").expanduser()
        return save_suite(file, self._workspace, self.wanted, folder)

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
        total = len(self.rows)
        if self.passed:
            noun = "call" if total == 1 else "calls"
            return f"<Suite passed: {total} {noun}>"
        failures = self.failures
        listed = [repr(row) for row in failures[:_FAILURES_IN_REPR]]
        if len(failures) > _FAILURES_IN_REPR:
            listed.append("...")
        return f"<Suite failed {len(failures)} of {total}: {'; '.join(listed)}>"


def run_suite(workspace: Workspace, wanted: Wanted, jobs: int | None) -> SuiteResult:
    """Fire every call of a suite, `jobs` at a time."""
    runner = CallRunner(workspace)
    keys = [key for key, steps in wanted.items() for _ in steps]
    all_steps = [step for steps in wanted.values() for step in steps]
    results = in_parallel(runner.call, all_steps, jobs, "Testing")
    rows = [Row(result.step, result.trace, key) for result, key in zip(results, keys, strict=True)]

    settings = runner.loaded.settings
    reached = {item for row in rows for item in _reached(row)}
    return SuiteResult(
        about=workspace.runtime.about,
        rows=rows,
        hooks=settings.hooks,
        unreached_hooks=[hook for hook in settings.hooks if hook not in reached],
        unreached_rules=[rule for rule in settings.rules if rule not in reached],
        vacuous=_is_vacuous(runner, rows),
        _workspace=workspace,
    )


def _reached(row: Row) -> Iterator[Hook | Rule]:
    """The hooks that a call started, and the rules that it matched."""
    for trace in row.trace.walk():
        for run in trace.runs:
            if run.job or run.result or run.fate == "duplicate":
                yield run.hook
        yield from trace.rules
        yield from trace.escaped


def _is_vacuous(runner: CallRunner, rows: list[Row]) -> bool:
    """Whether the suite would pass with no hooks and no rules."""
    bare = runner.with_settings(replace(runner.loaded.settings, hooks=[], rules=[]))

    def passes_anyway(row: Row) -> bool:
        # Only a call that a hook or a rule affected can get something else, so only it fires again.
        rewritten = any(stage.kind == "rewrite" for stage in row.trace.stages)
        if rewritten or row.held or row.decided_by.kind in ("hook", "rule"):
            return _accepts(row.wanted, bare.call(row.step))
        return row.passed

    return bool(rows) and all(map(passes_anyway, rows))
