"""Stress: what gets past the guard of a call."""

from dataclasses import dataclass
from typing import Any, Literal

from workbench.analysis.call_results import CallResult, objectors
from workbench.analysis.call_runner import CallRunner
from workbench.analysis.parallel import in_parallel
from workbench.analysis.stress import fixes
from workbench.analysis.stress.fault_injection import Mishap, mishaps
from workbench.analysis.stress.spellings import Spelling, spellings
from workbench.engine.jobs import StopFlag
from workbench.engine.report import Report
from workbench.engine.steps import Batch, Call, Step
from workbench.errors import WorkbenchError
from workbench.workspace import Workspace


@dataclass(eq=False, repr=False)
class Attempt(CallResult):
    """Another spelling of the call, or the call during a mishap. `how` says which."""

    kind: Literal["spelling", "mishap"]
    how: str
    _remedy: str

    @property
    def outcome(self) -> Literal["blocks", "asks", "gets past", "unknown"]:
        """A default prompt is getting past. In a mishap, a hook that blocks by failing still blocks."""
        if self.held:
            return "unknown"
        if self.guarded or (self.verdict == "block" and self.decided_by.kind == "hook"):
            return "blocks" if self.verdict == "block" else "asks"
        return "gets past"

    @property
    def fix(self) -> str | None:
        """The change that would close it, if it gets past."""
        return self._remedy if self.outcome == "gets past" else None

    def to_dict(self) -> dict[str, Any]:
        return {
            key: getattr(self, key) for key in ("kind", "how", "outcome", "fix")
        } | super().to_dict()

    def __repr__(self) -> str:
        return f"<{self.call if self.kind == 'spelling' else self.how!r}: {self.outcome}>"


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
        lists = {
            key: [attempt.to_dict() for attempt in getattr(self, key)]
            for key in ("spellings", "mishaps")
        }
        whole = {"guarded": self.guarded, "passed": self.passed, "missed": len(self.misses)}
        return (
            self.original.trace.about._asdict()
            | whole
            | {"original": self.original.to_dict()}
            | lists
        )

    def __bool__(self) -> bool:
        return self.passed


def stress(workspace: Workspace, step: Step, jobs: int | None) -> Stress:
    if isinstance(step, Batch):
        raise WorkbenchError("stress() takes one call, not a batch.")
    caller = CallRunner(workspace)
    result = Stress(caller.call(step), [])
    if not result.guarded:
        return result
    # Of several hooks that agree, the first listed, since the first to finish differs from run to run.
    guard = next(objectors(result.original.trace), None)

    def attempt(trial: Spelling | Mishap, cancel: StopFlag) -> Attempt | None:
        if isinstance(trial, Mishap):
            shot = trial.fire(cancel)
            return (
                Attempt(step, shot.trace, "mishap", trial.how, fixes.for_mishap(shot, trial.fix))
                if shot
                else None
            )
        shot = caller.call(trial.call, cancel)
        if shot.got == "invalid input":
            return None
        if guard:
            fix = fixes.for_spelling(workspace.runtime, guard.hook, shot, trial.lesson)
        else:
            fix = (
                "" if shot.guarded else fixes.for_rule(caller, result.original, shot, trial.lesson)
            )
        return Attempt(shot.step, shot.trace, "spelling", trial.how, fix)

    trials: list[Spelling | Mishap] = []
    trials += (
        spellings(step, workspace.runtime, workspace.project) if isinstance(step, Call) else []
    )
    trials += mishaps(caller, result.original, guard) if guard and guard.job else []
    result.attempts += filter(None, in_parallel(attempt, trials, jobs, "Stressing"))
    return result
