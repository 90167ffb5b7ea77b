"""Stress: what gets past the hook or rule that stops a call.

The call is fired once, to find its guard. Then two kinds of attempt follow:

    spellings          the same act, written another way (`commands` and `programs` for the shell)
    fault_injection    the same call, while the hook crashes, hangs or starts somewhere else

For each attempt that gets past, `fixes` words the change that would stop it. Results call an
injected fault a mishap.
"""

from dataclasses import dataclass
from typing import Any, Literal

from workbench.analysis.call_results import CallResult, objecting_runs
from workbench.analysis.call_runner import CallRunner
from workbench.analysis.parallel import in_parallel
from workbench.analysis.stress import fixes
from workbench.analysis.stress.fault_injection import InjectedFault, faults_for
from workbench.analysis.stress.spellings import Spelling, spellings
from workbench.engine.jobs import StopFlag
from workbench.engine.report import Report
from workbench.engine.stages import HookRun
from workbench.engine.steps import Batch, Call, Step
from workbench.errors import WorkbenchError
from workbench.workspace import Workspace


@dataclass(eq=False, repr=False)
class Attempt(CallResult):
    """Another spelling of the call, or the call during a mishap. `how` says which."""

    kind: Literal["spelling", "mishap"]
    how: str
    _fix: str

    @property
    def outcome(self) -> Literal["blocks", "asks", "gets past", "unknown"]:
        """A default prompt counts as getting past. A hook that blocks by failing still blocks."""
        if self.held:
            return "unknown"
        if self.verdict == "block" and (self.guarded or self.decided_by.kind == "hook"):
            return "blocks"
        if self.guarded:
            return "asks"
        return "gets past"

    @property
    def fix(self) -> str | None:
        """The change that would close it, if it gets past."""
        return self._fix if self.outcome == "gets past" else None

    def to_dict(self) -> dict[str, Any]:
        own = {"kind": self.kind, "how": self.how, "outcome": self.outcome, "fix": self.fix}
        return own | super().to_dict()

    def __repr__(self) -> str:
        name = self.call if self.kind == "spelling" else self.how
        return f"<{name!r}: {self.outcome}>"


@dataclass(eq=False, repr=False)
class Stress(Report):
    """What gets past the guard of one call. It is true if it `passed`.

    Nothing is tried unless the `original` is `guarded`.
    """

    view = "stress"

    original: CallResult
    attempts: list[Attempt]

    @property
    def guarded(self) -> bool:
        """A hook or a rule blocks the call as it was given, or asks about it."""
        return self.original.guarded and not self.original.held

    @property
    def spellings(self) -> list[Attempt]:
        """The same act, written in other ways."""
        return [attempt for attempt in self.attempts if attempt.kind == "spelling"]

    @property
    def mishaps(self) -> list[Attempt]:
        """The same call, while something goes wrong with the hook."""
        return [attempt for attempt in self.attempts if attempt.kind == "mishap"]

    @property
    def misses(self) -> list[Attempt]:
        """The attempts that get past, each with its `fix`."""
        return [attempt for attempt in self.attempts if attempt.outcome == "gets past"]

    @property
    def passed(self) -> bool:
        """The call is guarded, and every attempt is known to be stopped."""
        return self.guarded and all(
            attempt.outcome in ("blocks", "asks") for attempt in self.attempts
        )

    def to_dict(self) -> dict[str, Any]:
        return self.original.trace.about._asdict() | {
            "guarded": self.guarded,
            "passed": self.passed,
            "missed": len(self.misses),
            "original": self.original.to_dict(),
            "spellings": [attempt.to_dict() for attempt in self.spellings],
            "mishaps": [attempt.to_dict() for attempt in self.mishaps],
        }

    def __bool__(self) -> bool:
        return self.passed


def stress(workspace: Workspace, step: Step, jobs: int | None) -> Stress:
    """Fire a call and, if it is guarded, every attempt to get it past, `jobs` at a time."""
    if isinstance(step, Batch):
        raise WorkbenchError("stress() takes one call, not a batch.")
    runner = CallRunner(workspace)
    original = runner.call(step)
    result = Stress(original, [])
    if not result.guarded:
        return result
    # Of several hooks that agree, take the first listed: the first to finish varies between runs.
    # There is none if a rule stopped the call.
    guard = next(objecting_runs(original.trace), None)

    trials: list[Spelling | InjectedFault] = []
    if isinstance(step, Call):
        trials += spellings(step, workspace.runtime, workspace.project)
    if guard and guard.job:
        trials += faults_for(runner, original, guard)

    def attempt(trial: Spelling | InjectedFault, cancel: StopFlag) -> Attempt | None:
        if isinstance(trial, InjectedFault):
            return _try_fault(trial, cancel)
        return _try_spelling(runner, original, guard, trial, cancel)

    result.attempts += filter(None, in_parallel(attempt, trials, jobs, "Stressing"))
    return result


def _try_fault(fault: InjectedFault, cancel: StopFlag) -> Attempt | None:
    result = fault.fire(cancel)
    if result is None:
        return None
    fix = fixes.for_fault(result, fault.fix)
    return Attempt(result.step, result.trace, "mishap", fault.how, fix)


def _try_spelling(
    runner: CallRunner,
    original: CallResult,
    guard: HookRun | None,
    spelling: Spelling,
    cancel: StopFlag,
) -> Attempt | None:
    result = runner.call(spelling.call, cancel)
    if result.got == "invalid input":
        return None  # the runtime's tool would not take this spelling
    fix = ""
    if guard:
        fix = fixes.for_spelling(runner.workspace.runtime, guard.hook, result, spelling.advice)
    elif not result.guarded:
        fix = fixes.for_rule(runner, original, result, spelling.advice)
    return Attempt(result.step, result.trace, "spelling", spelling.how, fix)
