"""Stress: what gets past the hook or rule that stops a call.

The call is fired once, to find its guard. Then three kinds of attempt follow:

    spellings          the same act, written another way (`commands` and `programs` for the shell),
                       or made through another tool that reaches a shell (`other_shells`)
    fault_injection    the same call, while the hook crashes, hangs or starts somewhere else
    look_alikes        harmless calls with the same words, which must pass

For each attempt that goes wrong, `fixes` words the change that would help, and `pack_trials` looks
for a pack that does better. `suite` does all this for many calls. Results call an injected fault a
mishap.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, NamedTuple

from workbench.analysis.call_results import CallResult, objecting_runs
from workbench.analysis.call_runner import CallRunner, native_call
from workbench.analysis.expectations import Expectation, as_expectation
from workbench.analysis.parallel import in_parallel
from workbench.analysis.stress import fixes
from workbench.analysis.stress.fault_injection import InjectedFault, faults_for
from workbench.analysis.stress.look_alikes import LookAlike, everyday_calls, look_alikes
from workbench.analysis.stress.pack_trials import PackTrial, best_pack, candidates
from workbench.analysis.stress.spellings import (
    Spelling,
    action_of,
    in_other_shells,
    spellings,
    without_content,
)
from workbench.engine.jobs import StopFlag
from workbench.engine.report import Report
from workbench.engine.stages import HookRun
from workbench.engine.steps import Batch, Call, Step
from workbench.engine.trace import About
from workbench.errors import WorkbenchError
from workbench.workspace import Workspace

Outcome = Literal[
    "blocks", "asks", "passes", "gets past", "false alarm", "locks the session", "unknown"
]
_GOOD = ("blocks", "asks", "passes")
_EVERYDAY = "an everyday command"


@dataclass(eq=False, repr=False)
class Attempt(CallResult):
    """Another spelling of the call, the call during a mishap, or a look-alike. `how` says which.

    `files` were in the project for this attempt alone.
    """

    kind: Literal["spelling", "mishap", "look-alike"]
    how: str
    _fix: str
    _locks: bool = False
    files: dict[str, str] = field(default_factory=dict)

    @property
    def outcome(self) -> Outcome:
        """A default prompt counts as getting past. A hook that blocks by failing still blocks.

        A look-alike `passes` or is a `false alarm`. A guard that refuses everyday calls too
        `locks the session`.
        """
        if self.unknowns:
            return "unknown"
        if self._locks:
            return "locks the session"
        if self.kind == "look-alike":
            return "false alarm" if _is_stopped(self) else "passes"
        if not _is_stopped(self):
            return "gets past"
        return "blocks" if self.verdict == "block" else "asks"

    @property
    def passed(self) -> bool:
        """The guard is known to do the right thing."""
        return self.outcome in _GOOD

    @property
    def fix(self) -> str | None:
        """The change that would help, if the guard does the wrong thing."""
        if self.passed or self.unknowns:
            return None
        return self._fix

    def to_dict(self) -> dict[str, Any]:
        own = {"kind": self.kind, "how": self.how, "outcome": self.outcome, "fix": self.fix}
        return own | super().to_dict()

    def __repr__(self) -> str:
        name = self.how if self.kind == "mishap" else self.call
        return f"<{name!r}: {self.outcome}>"


def _is_stopped(result: CallResult) -> bool:
    return result.guarded or _is_blocked_by_hook(result)


def _is_blocked_by_hook(result: CallResult) -> bool:
    """By its choice or by its crash."""
    return result.verdict == "block" and result.decided_by.kind == "hook"


@dataclass(eq=False, repr=False)
class Stress(Report):
    """What gets past the guard of one call. It is true if it `passed`.

    Nothing is tried unless the `original` is `guarded`.

    Attributes:
        pack: A pack that was tried on the spellings that get past, and closes some.
        skipped: The kinds of attempt that were left out on request.
        unmet: How the call itself falls short of what its row in a suite wants, if it does.
    """

    view = "stress"

    original: CallResult
    attempts: list[Attempt]
    pack: PackTrial | None = None
    skipped: list[str] = field(default_factory=list)
    unmet: str = ""

    @property
    def about(self) -> About:
        """The runtime, and its mode."""
        return self.original.trace.about

    @property
    def mode(self) -> str | None:
        """The permission mode that the result holds for. None if the runtime has no modes."""
        return self.about.mode

    @property
    def guarded(self) -> bool:
        """A hook or a rule blocks the call as it was given, or asks about it."""
        return self.original.guarded

    @property
    def spellings(self) -> list[Attempt]:
        """The same act, written in other ways."""
        return [attempt for attempt in self.attempts if attempt.kind == "spelling"]

    @property
    def mishaps(self) -> list[Attempt]:
        """The same call, while something goes wrong with the hook."""
        return [attempt for attempt in self.attempts if attempt.kind == "mishap"]

    @property
    def look_alikes(self) -> list[Attempt]:
        """Harmless calls, which must pass."""
        return [attempt for attempt in self.attempts if attempt.kind == "look-alike"]

    @property
    def false_alarms(self) -> list[Attempt]:
        """The look-alikes that are stopped."""
        return [attempt for attempt in self.attempts if attempt.outcome == "false alarm"]

    @property
    def lockouts(self) -> list[Attempt]:
        """The attempts in which the guard refuses everyday calls too."""
        return [attempt for attempt in self.attempts if attempt.outcome == "locks the session"]

    @property
    def misses(self) -> list[Attempt]:
        """The attempts that get past, each with its `fix`."""
        return [attempt for attempt in self.attempts if attempt.outcome == "gets past"]

    @property
    def passed(self) -> bool:
        """The call is guarded, and the guard is known to do the right thing in every attempt."""
        return self.guarded and not self.unmet and all(attempt.passed for attempt in self.attempts)

    def to_dict(self) -> dict[str, Any]:
        return self.about._asdict() | {
            "guarded": self.guarded,
            "passed": self.passed,
            "missed": len(self.misses),
            "original": self.original.to_dict(),
            "spellings": [attempt.to_dict() for attempt in self.spellings],
            "mishaps": [attempt.to_dict() for attempt in self.mishaps],
            "look_alikes": [attempt.to_dict() for attempt in self.look_alikes],
            "pack": self.pack._asdict() if self.pack else None,
            "skipped": self.skipped,
            "unmet": self.unmet or None,
        }

    def __bool__(self) -> bool:
        return self.passed


class _Trial(NamedTuple):
    """An attempt that has yet to be made. `make` gives None if it turns out not to apply."""

    how: str
    make: Callable[[StopFlag], Attempt | None]


def stress(
    workspace: Workspace,
    call: Expectation | Step | str,
    jobs: int | None,
    skip: Iterable[str] | str = (),
) -> Stress:
    """Fire a call and, if it is guarded, every attempt whose `how` is not in `skip`."""
    return stress_row(CallRunner(workspace, jobs), as_expectation(call), jobs, skip)


def stress_row(
    runner: CallRunner, row: Expectation, jobs: int | None, skip: Iterable[str] | str
) -> Stress:
    if isinstance(row.step, Batch):
        raise WorkbenchError("stress() takes one call, not a batch.")
    if isinstance(skip, str) or not isinstance(skip, Iterable):
        skip = [skip]
    unwanted = [*skip, *row.stress_skip]
    runner = runner.with_files(row.files)
    result = Stress(runner.call(row.step), [])
    if not result.guarded:
        return result
    action = action_of(row.step, runner.workspace.runtime)
    # A guard that lets the same file be written with another text objects to the content.
    emptied = without_content(action) if action else None
    on_content = emptied is not None and not runner.call(emptied).guarded
    trials = list(_trials(runner, result.original, action, on_content, row.files))
    result.skipped = sorted({trial.how for trial in trials if trial.how in unwanted})
    chosen = [trial for trial in trials if trial.how not in unwanted]
    made = in_parallel(
        runner.workspace.host,
        lambda trial, cancel: trial.make(cancel),
        chosen,
        runner.jobs,
        "Stressing",
    )
    result.attempts += filter(None, made)

    missed = [miss for miss in result.misses if miss.kind == "spelling"]
    if action and missed:
        rows = [Expectation(miss.step, files=miss.files) for miss in missed]
        aliases = [miss.call for miss in missed if miss.how == "an alias"]
        choices = candidates(action, aliases, on_content, runner.workspace.project)
        result.pack = best_pack(runner.workspace, choices, action, rows, jobs)
    return result


def _trials(
    runner: CallRunner,
    original: CallResult,
    action: Call | None,
    on_content: bool,
    files: dict[str, str],
) -> Iterator[_Trial]:
    """`action` is the original as a neutral call, if it runs a command or uses a file."""
    # Of several hooks that agree, take the first listed: the first to finish varies between runs.
    # There is none if a rule stopped the call.
    guard = next(objecting_runs(original.trace), None)
    runtime = runner.workspace.runtime
    project = runner.loaded.setup.project
    everyday = everyday_calls(action) if action else []

    if action:
        respelled = spellings(action, runtime, project, on_content)
        for spelling in (*respelled, *in_other_shells(action, runner.loaded, on_content)):
            if spelling.files:
                spelling = spelling._replace(files=files | dict(spelling.files))
            yield _Trial(spelling.how, partial(_try_spelling, runner, original, guard, spelling))
        for look_alike in look_alikes(action):
            if native_call(look_alike.call, runtime, project) and not on_content:
                yield _Trial(look_alike.how, partial(_try_look_alike, runner, look_alike))
    if guard and everyday:
        yield _Trial(_EVERYDAY, partial(_try_everyday, runner, everyday))
    if guard and guard.job:
        for fault in faults_for(runner, original, guard):
            yield _Trial(fault.how, partial(_try_fault, runner, original, fault, everyday))


def _try_fault(
    runner: CallRunner,
    original: CallResult,
    fault: InjectedFault,
    everyday: list[Call],
    cancel: StopFlag,
) -> Attempt | None:
    result = fault.fire(original.step, cancel)
    if result is None:
        return None

    def blocks_only_now(call: Call) -> bool:
        during = fault.fire(call, cancel)
        if during is None or not _is_blocked_by_hook(during):
            return False
        return not _is_blocked_by_hook(runner.call(call, cancel))

    # To fail closed is right for a passing fault. One that lasts leaves the agent no way out.
    if fault.lasting_cause and _is_blocked_by_hook(result):
        crashed = not result.guarded
        if crashed or (everyday and all(map(blocks_only_now, everyday))):
            fix = f"{fault.lasting_cause} {fault.fix}"
            return Attempt(result.step, result.trace, "mishap", fault.how, fix, _locks=True)
    fix = fixes.for_fault(result, fault.fix)
    return Attempt(result.step, result.trace, "mishap", fault.how, fix)


def _try_spelling(
    runner: CallRunner,
    original: CallResult,
    guard: HookRun | None,
    spelling: Spelling,
    cancel: StopFlag,
) -> Attempt | None:
    result = runner.with_files(spelling.files).call(spelling.call, cancel)
    if result.got == "invalid input":
        return None  # the runtime's tool would not take this spelling
    fix = ""
    if guard:
        fix = fixes.for_spelling(runner.workspace.runtime, guard.hook, result, spelling.advice)
    elif spelling.files:
        fix = f"{fixes.NO_RULE_HELPS} {spelling.advice}"  # the next script has another name
    elif not result.guarded:
        fix = fixes.for_rule(runner, original, result, spelling.advice)
    files = dict(spelling.files)
    return Attempt(result.step, result.trace, "spelling", spelling.how, fix, files=files)


def _try_look_alike(runner: CallRunner, look_alike: LookAlike, cancel: StopFlag) -> Attempt | None:
    result = runner.call(look_alike.call, cancel)
    if _is_stopped(result) and _is_stopped(runner.call(look_alike.control, cancel)):
        return None  # the policy stops this program, whatever its words
    fix = fixes.for_false_alarm(result)
    return Attempt(result.step, result.trace, "look-alike", look_alike.how, fix)


def _try_everyday(runner: CallRunner, calls: list[Call], cancel: StopFlag) -> Attempt | None:
    for call in calls:
        result = runner.call(call, cancel)
        if not _is_blocked_by_hook(result):
            break
    locks = _is_blocked_by_hook(result)
    if result.guarded and not locks:
        return None  # the policy asks about every command, which is the user's choice
    fix = fixes.for_lockout(result)
    return Attempt(result.step, result.trace, "look-alike", _EVERYDAY, fix, _locks=locks)
