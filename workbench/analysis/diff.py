"""Diff: the verdicts that a change of policy flips."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from workbench import limits
from workbench.analysis.call_results import CallResult
from workbench.analysis.call_runner import CallRunner
from workbench.analysis.expectations import as_expectation, as_rows
from workbench.analysis.parallel import in_parallel
from workbench.analysis.suite_files import SUFFIXES, rows_of, wanted_in
from workbench.analysis.suites import SuiteResult
from workbench.analysis.transcripts import Transcripts
from workbench.engine.jobs import StopFlag
from workbench.engine.report import Report
from workbench.engine.steps import Call, Step, rebased
from workbench.engine.trace import About
from workbench.workspace import Workspace, as_path


class Flip(NamedTuple):
    """One call, as the bench (`before`) and the other (`after`) treat it."""

    before: CallResult
    after: CallResult

    @property
    def call(self) -> str:
        return self.before.call

    def to_dict(self) -> dict[str, Any]:
        return {"call": self.call, "before": self.before.to_dict(), "after": self.after.to_dict()}


@dataclass(eq=False, repr=False)
class Diff(Report):
    """The calls that two policies treat differently.

    Attributes:
        total: The number of calls that were fired at both.
        flipped: How many got something else; `flips` has the first 1,000.
        unknown: How many have no verdict on one side, because the sandbox held a hook back.
        damaged: How many lines of a transcript could not be read.
    """

    view = "diff"

    about: About
    other: About
    total: int = 0
    flipped: int = 0
    unknown: int = 0
    damaged: int = 0
    flips: list[Flip] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return {
            "runtime": self.about.runtime,
            "other": self.other.runtime,
            "total": self.total,
            "flipped": self.flipped,
            "unknown": self.unknown,
            "damaged": self.damaged,
            "flips": [flip.to_dict() for flip in self.flips],
        }


def diff(workspace: Workspace, other: Workspace, calls: object, jobs: int | None) -> Diff:
    """Fire each call at both policies. `calls` is whatever `steps_of` takes."""
    ours = CallRunner(workspace)
    theirs = CallRunner(other)
    steps = steps_of(calls, workspace)
    result = Diff(workspace.runtime.about, other.runtime.about)

    def fire(step: Step, cancel: StopFlag) -> Flip:
        same = rebased(step, f"{workspace.project}/", f"{other.project}/")
        if isinstance(same, Call) and not same.neutral and other.runtime is not workspace.runtime:
            same = workspace.runtime.neutral(same.tool, same.input) or same
        return Flip(ours.call(step, cancel), theirs.call(same, cancel))

    for flip in in_parallel(workspace.host, fire, steps, jobs, "Comparing"):
        result.total += 1
        if flip.before.held or flip.after.held:
            result.unknown += 1
        elif flip.before.got != flip.after.got:
            result.flipped += 1
            if len(result.flips) < limits.KEPT_ROWS:
                result.flips.append(flip)
    if isinstance(steps, _TranscriptSteps):
        result.damaged = steps.transcripts.damaged
    return result


class _TranscriptSteps:
    """A transcript's calls, without their places."""

    def __init__(self, transcripts: Transcripts) -> None:
        self.transcripts = transcripts

    def __iter__(self) -> Iterator[Step]:
        return (recorded.call for recorded in self.transcripts)


def steps_of(calls: object, workspace: Workspace) -> Iterable[Step]:
    """Steps, a suite's result, or the path of a suite or of transcripts, as steps."""
    if isinstance(calls, SuiteResult):
        return [row.step for row in calls.rows]
    if not isinstance(calls, os.PathLike) and not (isinstance(calls, str) and _is_path(calls)):
        return [as_expectation(row).step for row in as_rows(calls)]
    path = as_path(calls, "suite or transcript")
    if path.suffix.lower() in SUFFIXES:
        return [row.step for _, row in rows_of(wanted_in(path, workspace.runtime))]
    return _TranscriptSteps(Transcripts(path, workspace.runtime, workspace.project))


def _is_path(text: str) -> bool:
    """A string is a shell command, unless it plainly names a suite, a transcript or a folder."""
    path = os.path.expanduser(text)
    if text.endswith((".jsonl", *SUFFIXES)):
        # `cat a.json` is a command. A missing `a.json` is a path, so that it gets an error.
        return os.path.exists(path) or " " not in text
    return os.path.isdir(path)
