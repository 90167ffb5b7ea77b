"""Diff: the verdicts that a change of policy flips."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from workbench import limits
from workbench.analysis.call_results import CallResult
from workbench.analysis.call_runner import CallRunner
from workbench.analysis.expectations import Expectation
from workbench.analysis.parallel import in_parallel
from workbench.analysis.suite_files import Suite
from workbench.analysis.translation import translate_step
from workbench.engine.jobs import StopFlag
from workbench.engine.steps import rebased
from workbench.engine.trace import About, RuntimeReport
from workbench.engine.unknowns import Unknown
from workbench.errors import WorkbenchError
from workbench.workspace import Workspace


class Flip(NamedTuple):
    """One call, as the bench (`before`) and the other (`after`) treat it."""

    before: CallResult
    after: CallResult

    @property
    def call(self) -> str:
        return self.before.call

    @property
    def is_same(self) -> bool:
        """A prompt that a model now answers is a change, although both `ask by default`."""
        before, after = ((side.got, side.trace.left_to_classifier) for side in self)
        return before == after

    def to_dict(self) -> dict[str, Any]:
        return {"call": self.call, "before": self.before.to_dict(), "after": self.after.to_dict()}


@dataclass(eq=False, repr=False)
class Diff(RuntimeReport):
    """The calls that two policies treat differently.

    Attributes:
        total: The number of calls that were fired at both.
        flipped: How many got something else; `flips` has the first 1,000.
        unknown: How many have an unknown verdict on either side; `unknowns` has the causes.
        damaged: How many lines of a transcript could not be read.
    """

    view = "diff"

    about: About
    other: About
    total: int = 0
    flipped: int = 0
    unknown: int = 0
    unknowns: list[Unknown] = field(default_factory=list)
    damaged: int = 0
    flips: list[Flip] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return {
            "runtime": self.about.runtime,
            "mode": self.mode,
            "other": self.other.runtime,
            "other_mode": self.other.mode,
            "total": self.total,
            "flipped": self.flipped,
            "unknown": self.unknown,
            "unknowns": [unknown.to_dict() for unknown in self.unknowns],
            "damaged": self.damaged,
            "flips": [flip.to_dict() for flip in self.flips],
        }


def diff(workspace: Workspace, other: Workspace, suite: Suite, jobs: int | None) -> Diff:
    """Fire each call at both policies."""
    with suite.applied_to(workspace) as before, suite.applied_to(other) as after:
        return _diff(before, after, suite, jobs)


def _diff(workspace: Workspace, other: Workspace, suite: Suite, jobs: int | None) -> Diff:
    ours = CallRunner(workspace, jobs)
    theirs = CallRunner(other, jobs)
    result = Diff(ours.loaded.about, theirs.loaded.about)

    def fire(row: Expectation, cancel: StopFlag) -> Flip:
        try:
            same = translate_step(workspace, other, row.step)
        except WorkbenchError:  # the other runtime has no counterpart, so it gets the step as it is
            same = rebased(row.step, f"{workspace.project}/", f"{other.project}/")
        if suite.transcripts:  # their paths were moved into the first bench's home folder
            same = rebased(same, f"{suite.transcripts.home}/", f"{other.host.home}/")
        return Flip(ours.fire_row(row, cancel), theirs.fire_row(replace(row, step=same), cancel))

    rows = (row for _, row in suite.rows())
    at_once = min(ours.jobs, theirs.jobs)
    for flip in in_parallel(workspace.host, fire, rows, at_once, "Comparing", suite.size):
        result.total += 1
        if causes := flip.before.unknowns + flip.after.unknowns:
            result.unknown += 1
            result.unknowns = list({each.name: each for each in result.unknowns + causes}.values())
        elif not flip.is_same:
            result.flipped += 1
            if len(result.flips) < limits.KEPT_ROWS:
                result.flips.append(flip)
    if suite.transcripts:
        result.damaged = suite.transcripts.damaged
    return result
