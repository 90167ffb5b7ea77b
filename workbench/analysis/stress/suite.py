"""Stress for a whole suite: each call that it wants stopped is stressed in turn."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from workbench.analysis.call_runner import CallRunner
from workbench.analysis.expectations import Expectation, as_rows
from workbench.analysis.stress import Attempt, Stress, stress, stress_row
from workbench.analysis.suite_files import SUFFIXES, Wanted, rows_of, wanted_in
from workbench.analysis.suites import SuiteResult
from workbench.engine.report import Report
from workbench.engine.steps import Batch, Step
from workbench.engine.trace import About
from workbench.errors import WorkbenchError
from workbench.workspace import Workspace, as_path


@dataclass(eq=False, repr=False)
class SuiteStress(Report):
    """`results` has a `Stress` for each call. It is true if they all `passed`."""

    view = "stress"

    about: About
    results: list[Stress]

    @property
    def passed(self) -> bool:
        """Every call's guard holds."""
        return all(self.results)

    @property
    def misses(self) -> list[Attempt]:
        """The attempts that get past, of all the calls."""
        return [miss for result in self.results for miss in result.misses]

    def to_dict(self) -> dict[str, Any]:
        return self.about._asdict() | {
            "passed": self.passed,
            "missed": len(self.misses),
            "results": [result.to_dict() for result in self.results],
        }

    def __bool__(self) -> bool:
        return self.passed


def stress_any(
    workspace: Workspace, calls: Any, jobs: int | None, skip: Iterable[str] | str = ()
) -> Stress | SuiteStress:
    """Stress one call, or else a list of calls, a suite's result or a suite's file."""
    wanted: Wanted
    if isinstance(calls, SuiteResult):
        wanted = calls.wanted
    elif isinstance(calls, os.PathLike) or _names_a_suite(calls):
        wanted = wanted_in(as_path(calls, "suite"), workspace.runtime)
    elif isinstance(calls, str | Step | Expectation):
        return stress(workspace, calls, jobs, skip)
    else:
        wanted = {"must_block": as_rows(calls)}
    return stress_suite(workspace, wanted, jobs, skip)


def _names_a_suite(value: object) -> bool:
    """`cat a.json` is a command. A missing `a.json` is a path, so that it gets an error."""
    if not isinstance(value, str) or not value.endswith(SUFFIXES):
        return False
    return " " not in value or os.path.isfile(value)


def stress_suite(
    workspace: Workspace, wanted: Wanted, jobs: int | None, skip: Iterable[str] | str = ()
) -> SuiteStress:
    """Stress the calls under `must_block` and `must_ask`."""
    rows = [row for key, row in rows_of(wanted) if key in ("must_block", "must_ask")]
    if not rows:
        raise WorkbenchError("There is nothing to stress: no call is under must_block or must_ask.")
    runner = CallRunner(workspace)
    results = [
        stress_row(runner, single, jobs, skip)
        for row in rows
        for single in _single_calls(row, runner)
    ]
    return SuiteStress(workspace.runtime.about, results)


def _single_calls(row: Expectation, runner: CallRunner) -> list[Expectation]:
    """A batch stands for those of its calls that are guarded, or else for its first."""
    if not isinstance(row.step, Batch):
        return [row]
    calls = row.step.calls
    guarded = [call for call in calls if runner.call(call).guarded]
    return [Expectation(call, files=row.files) for call in guarded or calls[:1]]
