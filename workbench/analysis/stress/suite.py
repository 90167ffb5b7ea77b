"""Stress for a whole suite: each call that it wants stopped is stressed in turn."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from workbench.analysis.call_runner import CallRunner
from workbench.analysis.expectations import Expectation
from workbench.analysis.stress import Attempt, Stress, stress, stress_row
from workbench.analysis.suite_files import PLAIN, Suite
from workbench.analysis.suite_sources import names_a_file, suite_of
from workbench.analysis.suites import fire_row
from workbench.engine.steps import Batch, Step
from workbench.engine.trace import About, RuntimeReport
from workbench.errors import WorkbenchError
from workbench.workspace import Workspace


@dataclass(eq=False, repr=False)
class SuiteStress(RuntimeReport):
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
    if isinstance(calls, str | Step | Expectation) and not names_a_file(calls):
        return stress(workspace, calls, jobs, skip)
    suite = suite_of(calls, workspace)
    with suite.applied_to(workspace) as started:
        return stress_suite(started, suite, jobs, skip)


def advise_on(result: Stress | SuiteStress, variable: str) -> None:
    """Have the lines to paste name the user's own variable."""
    for each in result.results if isinstance(result, SuiteStress) else [result]:
        each.pack = each.pack and each.pack._replace(variable=variable)


def stress_suite(
    workspace: Workspace, suite: Suite, jobs: int | None, skip: Iterable[str] | str = ()
) -> SuiteStress:
    """Stress the calls under `must_block` and `must_ask`, and those under no list."""
    rows = [
        (key, row)
        for key, row in suite.rows_on(workspace.runtime.name)
        if key in ("must_block", "must_ask", PLAIN) and not row.known_gap
    ]
    if not rows:
        raise WorkbenchError(
            f"There is nothing to stress on {workspace.runtime.title}: "
            "no call is under must_block or must_ask, besides known gaps."
        )
    runner = CallRunner(workspace, jobs)
    results = []
    for key, row in rows:
        unmet = _unmet(runner, key, row)
        for single in _single_calls(row, runner):
            results.append(replace(stress_row(runner, single, jobs, skip), unmet=unmet))
    return SuiteStress(runner.loaded.about, results)


def _unmet(runner: CallRunner, key: str, row: Expectation) -> str:
    """A guard that only asks where it must block, or is not the one that `by` names, fails."""
    if key == PLAIN:
        return ""
    fired = fire_row(runner, key, row)
    falls_short = fired.mismatch or (key == "must_block" and fired.got == "ask")
    return f"It is under {key}, and {fired.shortfall}." if falls_short else ""


def _single_calls(row: Expectation, runner: CallRunner) -> list[Expectation]:
    """A batch stands for those of its calls that are guarded, or else for its first."""
    if not isinstance(row.step, Batch):
        return [row]
    singles = [replace(row, step=call) for call in row.step.calls]
    return [single for single in singles if runner.fire_row(single).guarded] or singles[:1]
