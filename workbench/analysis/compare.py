"""Compare: what the same scripts do when they are registered in each runtime, with no adapter."""

import json
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

from workbench import runtimes
from workbench.analysis.firing import Firer
from workbench.analysis.port.payloads import leaves
from workbench.analysis.port.proof import step_for
from workbench.analysis.port.unadapted import unadapted
from workbench.analysis.shots import Shot
from workbench.engine.answers import Verdict
from workbench.engine.report import Report
from workbench.engine.runtime import Runtime
from workbench.engine.steps import Step
from workbench.engine.trace import About, HookRun, Trace
from workbench.errors import CancelledError, WorkbenchError, unknown
from workbench.rig import Rig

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
        return plain | {"evidence": self.about.evidence, "trace": self.trace and self.trace.to_dict()}


@dataclass(eq=False, repr=False)
class Comparison(Report):
    """One step on every runtime, the bench's own first. `comparison["codex"]` is that runtime's column."""

    view = "compare"

    call: str
    columns: list[Column]

    @property
    def verdicts(self) -> dict[str, Verdict | None]:
        """Each runtime's verdict, by its name."""
        return {column.runtime: column.verdict for column in self.columns}

    def __getitem__(self, runtime: str) -> Column:
        for column in self.columns:
            if column.runtime == runtime:
                return column
        raise unknown("runtime", runtime, self.verdicts)

    def to_dict(self) -> dict[str, Any]:
        return {"call": self.call, "verdicts": self.verdicts, "columns": [column.to_dict() for column in self.columns]}


def compare(rig: Rig, step: Step) -> Comparison:
    own = Firer(rig).fire(step)
    others = [_column(rig, runtime, own) for runtime in runtimes.every() if runtime is not rig.runtime]
    return Comparison(own.call, [Column(rig.runtime.about, own.trace, own.why), *others])


def _column(rig: Rig, runtime: Runtime, own: Shot) -> Column:
    try:
        other, losses = unadapted(rig, runtime)
        with closing(other):
            shot = Firer(other).fire(step_for(rig, other, own.step))
    except CancelledError:
        raise
    except WorkbenchError as error:
        return Column(runtime.about, None, str(error))
    ours = {run.name: run for run in own.trace.runs if run.fate not in _UNSTARTED}
    theirs = {run.name: run for run in shot.trace.runs if run.fate not in _UNSTARTED}
    reasons = [loss for loss in losses if _concerns(loss, own, ours.keys() ^ theirs.keys())]
    for name, run in theirs.items():
        if name in ours and _effect(run) != _effect(ours[name]):
            reasons.append(_hook_difference(ours[name], run, own.trace.subject))
    reasons += [f"{name} is not started there." for name in ours.keys() - theirs.keys() if not reasons]
    if shot.verdict != own.verdict and not reasons:
        by_default = shot.decided_by.kind == "default" and own.decided_by.kind != "hook"
        reasons.append(f"No hook objected, and {runtime.title} itself does not." if by_default else shot.why)
    return Column(runtime.about, shot.trace, " ".join(reasons) or shot.why, bool(reasons))


def _concerns(loss: str, own: Shot, one_sided: set[str]) -> bool:
    """Whether a loss is about the rule that decided, or about a hook that ran on one side only."""
    names = [*one_sided, *([own.decided_by.name] if own.decided_by.kind == "rule" else [])]
    return any(f" {name} " in f" {loss}" for name in names)


def _effect(run: HookRun) -> tuple[object, ...]:
    answer = run.answer
    told = bool(answer.context or answer.output or answer.extra.get("feedback"))
    return answer.decision if answer.decision != "allow" else None, answer.rewrite is not None, told


def _hook_difference(ours: HookRun, theirs: HookRun, subject: str) -> str:
    """Either the runtime reads the same result in another way, or the script was given something else."""
    if (ours.exit_code, bool(ours.stdout)) == (theirs.exit_code, bool(theirs.stdout)) or not theirs.result:
        return f"{theirs.name} answers the same, and is read differently. {theirs.reason}"
    here, there = _place(ours, subject), _place(theirs, subject)
    if here != there and theirs.fate != "could not start":
        moved = f"holds it at `{there}`, not at `{here}`" if there else f"has nothing at `{here}`"
        return f"{theirs.name} does not find what it looks for: the payload {moved}. {theirs.reason}"
    names = [_field(run, "tool_name") for run in (ours, theirs)]
    cause = f"the tool is called {names[1]}, not {names[0]}" if all(names) and names[0] != names[1] else ""
    return f"{theirs.name} answers differently there{cause and ', where '}{cause}. {theirs.reason}"


def _payload(run: HookRun) -> dict[tuple[str, ...], Any]:
    try:
        return dict(leaves(json.loads(run.stdin or "")))
    except ValueError:
        return {}


def _field(run: HookRun, name: str) -> Any:
    return _payload(run).get((name,))


def _place(run: HookRun, subject: str) -> str:
    """Where a hook's payload holds the command, the path or the text that the step is about."""
    places = (place for place, leaf in _payload(run).items() if subject and str(leaf).endswith(subject))
    return ".".join(next(places, ()))
