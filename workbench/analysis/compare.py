"""Compare: what the same scripts do when they are registered in each runtime, with no adapter."""

import json
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

from workbench import runtimes
from workbench.adapter.payloads import leaves
from workbench.analysis.call_results import CallResult
from workbench.analysis.call_runner import CallRunner
from workbench.analysis.port.proof import step_for
from workbench.analysis.port.unadapted import unadapted
from workbench.analysis.progress import progress
from workbench.engine.answers import Answer, Verdict
from workbench.engine.report import Report
from workbench.engine.runtime import Runtime
from workbench.engine.stages import HookRun
from workbench.engine.steps import Step
from workbench.engine.trace import About, Trace
from workbench.errors import CancelledError, WorkbenchError, unknown
from workbench.workspace import Workspace

_UNSTARTED = ("switched off", "not loaded", "not selected", "duplicate")


class Column(NamedTuple):
    """One runtime's outcome.

    Attributes:
        trace: None where the step could not be fired; `why` then says what stood in the way.
        why: The reason for a difference, or else for the verdict.
        differs: The outcome is not that of the bench's own runtime.
    """

    about: About
    trace: Trace | None
    why: str
    differs: bool = False

    @property
    def runtime(self) -> str:
        return self.about.runtime

    @property
    def verdict(self) -> Verdict | None:
        return self.trace.verdict if self.trace else None

    def to_dict(self) -> dict[str, Any]:
        plain = {key: getattr(self, key) for key in ("runtime", "verdict", "differs", "why")}
        return plain | {
            "evidence": self.about.evidence,
            "trace": self.trace and self.trace.to_dict(),
        }


@dataclass(eq=False, repr=False)
class Comparison(Report, Mapping[str, Column]):
    """One step on every runtime, the bench's own first. `comparison["codex"]` is that runtime's column."""

    view = "compare"

    call: str
    columns: list[Column]

    @property
    def verdicts(self) -> dict[str, Verdict | None]:
        """Each runtime's verdict, by its name."""
        return {column.runtime: column.verdict for column in self.columns}

    def __iter__(self) -> Iterator[str]:
        return iter(self.verdicts)

    def __len__(self) -> int:
        return len(self.columns)

    def __contains__(self, runtime: object) -> bool:
        return runtime in self.verdicts

    def __getitem__(self, runtime: str) -> Column:
        for column in self.columns:
            if column.runtime == runtime:
                return column
        raise unknown("runtime", runtime, self.verdicts)

    def to_dict(self) -> dict[str, Any]:
        return {
            "call": self.call,
            "verdicts": self.verdicts,
            "columns": [column.to_dict() for column in self.columns],
        }


def compare(workspace: Workspace, step: Step) -> Comparison:
    own = CallRunner(workspace).call(step)
    columns = [Column(workspace.runtime.about, own.trace, own.why)]
    others = [runtime for runtime in runtimes.every() if runtime is not workspace.runtime]
    with progress("Comparing", len(others)) as count:
        for runtime in others:
            columns.append(_column(workspace, runtime, own))
            count()
    return Comparison(own.call, columns)


def _column(workspace: Workspace, runtime: Runtime, own: CallResult) -> Column:
    try:
        other, losses, unset = unadapted(workspace, runtime)
        with closing(other):
            shot = CallRunner(other).call(step_for(workspace, other, own.step))
    except CancelledError:
        raise
    except WorkbenchError as error:
        return Column(runtime.about, None, str(error))
    reasons = list(_hook_differences(own.trace, shot.trace, runtime, losses, unset))
    if shot.verdict != own.verdict and not reasons:
        reasons.append(_other_difference(own, shot))
    elif reasons and shot.verdict != "allow" and shot.decided_by.kind != "hook":
        reasons.append(shot.why)
    return Column(runtime.about, shot.trace, " ".join(reasons) or shot.why, bool(reasons))


def _other_difference(own: CallResult, shot: CallResult) -> str:
    if own.decided_by.kind == "rule":
        return f"The rule {own.decided_by.name} has no counterpart there."
    if (
        shot.decided_by.kind == "default"
        and shot.verdict == "allow"
        and own.decided_by.kind != "hook"
    ):
        return "No hook decides, and by default it lets such a call through."
    return shot.why


def _hook_differences(
    own: Trace, other: Trace, runtime: Runtime, losses: dict[str, str], unset: dict[str, str]
) -> Iterator[str]:
    """A sentence for each hook that has another effect, or runs on one side only."""
    ours, theirs = _first_runs(own), _first_runs(other)
    reached = {stage.event.moment for stage in own.stages if stage.event}
    for name in ours | theirs:
        if name in ours and name in theirs:
            if _effect(ours[name].answer) != _effect(theirs[name].answer):
                yield _hook_difference(ours[name], theirs[name], own.subject, runtime, unset[name])
        elif name in losses and (
            name in ours or runtime.events[theirs[name].hook.event].moment in reached
        ):
            yield losses[name]
        elif name in ours and any(_effect(ours[name].answer)):
            yield f"{name} is not started there."


def _first_runs(trace: Trace) -> dict[str, HookRun]:
    runs: dict[str, HookRun] = {}
    for run in trace.runs:
        if run.fate not in _UNSTARTED:
            runs.setdefault(run.name, run)
    return runs


def _effect(answer: Answer) -> tuple[object, ...]:
    told = bool(answer.context or answer.output or answer.feedback)
    return answer.decision if answer.decision != "allow" else None, answer.rewrite is not None, told


def _hook_difference(
    ours: HookRun, theirs: HookRun, subject: str, runtime: Runtime, unset: str
) -> str:
    """Either the runtime reads the same result in another way, or the script was given something else."""
    if not (ours.result and theirs.result) or theirs.fate in (
        "could not start",
        "timed out",
        "held by the sandbox",
    ):
        return f"{theirs.name}: {theirs.fate}. {theirs.reason}"
    if (ours.exit_code, bool(ours.stdout)) == (theirs.exit_code, bool(theirs.stdout)):
        turned = ours.answer.decision and theirs.answer.decision and theirs.answer.headline
        return f"{theirs.name}: {turned or theirs.reason}"
    here, there = _place(ours, subject), _place(theirs, subject)
    old, new = (_payload(run).get(("tool_name",)) for run in (ours, theirs))
    if here and here != there:
        cause = (
            f"the payload holds it at `{there}`, not at `{here}`"
            if there
            else f"the payload has no `{here}`"
        )
    elif unset:
        cause = f"{runtime.title} does not set {unset}"
    else:
        cause = (
            f"the tool is called {new}, not {old}"
            if old and new and old != new
            else "its payload is another"
        )
    unheard = _effect(runtime.decode(theirs.hook, ours.result)) != _effect(ours.answer)
    besides = " Its usual answer would be read differently too." if unheard else ""
    return f"{theirs.name} answers differently: {cause}. {theirs.reason}{besides}"


def _payload(run: HookRun) -> dict[tuple[str, ...], Any]:
    try:
        return dict(leaves(json.loads(run.stdin or "")))
    except ValueError:
        return {}


def _place(run: HookRun, subject: str) -> str:
    """Where a hook's payload holds the command, the path or the text that the step is about."""
    places = (
        place for place, leaf in _payload(run).items() if subject and str(leaf).endswith(subject)
    )
    return ".".join(next(places, ()))
