"""Compare: what the same scripts do when registered in each runtime, with no adapter."""

import json
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

from workbench import runtimes
from workbench.adapter.payloads import KeyPath, leaves
from workbench.analysis.call_results import CallResult
from workbench.analysis.call_runner import CallRunner
from workbench.analysis.port.unadapted import Unadapted, register_unadapted
from workbench.analysis.progress import progress
from workbench.analysis.translation import translate_step
from workbench.engine.answers import STRENGTH, Answer
from workbench.engine.report import Report
from workbench.engine.runtime import Runtime
from workbench.engine.stages import HookRun
from workbench.engine.steps import Step
from workbench.engine.trace import About, Trace, VerdictOrUnknown
from workbench.errors import CancelledError, WorkbenchError, unknown
from workbench.workspace import Workspace

_NOT_STARTED = ("switched off", "not loaded", "not selected", "duplicate")
_NOT_FINISHED = ("could not start", "timed out", "held by the sandbox")


class Column(NamedTuple):
    """One runtime's outcome.

    Attributes:
        trace: None where the step could not be fired; `why` then says what stood in the way.
        why: The reason for a difference, or else for the verdict.
        differs: The outcome is not that of the bench's own runtime.
        weaker: A hook or a rule stops the step on the bench's own runtime, and less so here.
    """

    about: About
    trace: Trace | None
    why: str
    differs: bool = False
    weaker: bool = False

    @property
    def runtime(self) -> str:
        return self.about.runtime

    @property
    def mode(self) -> str | None:
        return self.about.mode

    @property
    def verdict(self) -> VerdictOrUnknown | None:
        return self.trace.verdict if self.trace else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "runtime": self.runtime,
            "mode": self.mode,
            "verdict": self.verdict,
            "differs": self.differs,
            "weaker": self.weaker,
            "why": self.why,
            "evidence": self.about.evidence,
            "trace": self.trace and self.trace.to_dict(),
        }


@dataclass(eq=False, repr=False)
class Comparison(Report, Mapping[str, Column]):
    """One step on every runtime, the bench's own first.

    `comparison["codex"]` is that runtime's column.
    """

    view = "compare"

    call: str
    columns: list[Column]

    @property
    def mode(self) -> str | None:
        """The mode of the bench's own runtime. Each column has its own."""
        return self.columns[0].mode

    @property
    def verdicts(self) -> dict[str, VerdictOrUnknown | None]:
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
            "mode": self.mode,
            "verdicts": self.verdicts,
            "columns": [column.to_dict() for column in self.columns],
        }


def compare(workspace: Workspace, step: Step) -> Comparison:
    own = CallRunner(workspace).call(step)
    columns = [Column(own.trace.about, own.trace, own.why)]
    others = [runtime for runtime in runtimes.every() if runtime is not workspace.runtime]
    with progress("Comparing", len(others)) as count:
        for runtime in others:
            columns.append(_column(workspace, runtime, own))
            count()
    return Comparison(own.call, columns)


def _column(workspace: Workspace, runtime: Runtime, own: CallResult) -> Column:
    try:
        unadapted = register_unadapted(workspace, runtime)
        with closing(unadapted.workspace):
            step = translate_step(workspace, unadapted.workspace, own.step)
            other = CallRunner(unadapted.workspace).call(step)
    except CancelledError:
        raise
    except WorkbenchError as error:
        return Column(runtime.about, None, str(error))
    if own.unknowns or other.unknowns:  # so it is not known whether they differ
        return Column(runtime.about, other.trace, other.why)
    reasons = list(_hook_differences(own.trace, other.trace, unadapted))
    if other.verdict != own.verdict and not reasons:
        reasons.append(_verdict_difference(own, other))
    elif reasons and other.verdict != "allow" and other.decided_by.kind != "hook":
        reasons.append(other.why)
    why = " ".join(reasons) or other.why
    return Column(other.trace.about, other.trace, why, bool(reasons), _is_weaker(own, other))


def _is_weaker(own: CallResult, other: CallResult) -> bool:
    if not own.guarded or other.verdict == "block":
        return False
    return not other.guarded or STRENGTH[other.trace.modelled] < STRENGTH[own.trace.modelled]


def _verdict_difference(own: CallResult, other: CallResult) -> str:
    """Why the verdicts differ although every hook has the same effect."""
    if own.decided_by.kind == "rule":
        return f"The rule {own.decided_by.name} has no counterpart there."
    allowed_by_default = other.verdict == "allow" and other.decided_by.kind == "default"
    if allowed_by_default and own.decided_by.kind != "hook":
        return "No hook decides, and by default it lets such a call through."
    return other.why


def _hook_differences(own: Trace, other: Trace, unadapted: Unadapted) -> Iterator[str]:
    """A sentence for each hook that has another effect, or runs on one side only."""
    runtime = unadapted.workspace.runtime
    ours = _first_runs(own)
    theirs = _first_runs(other)
    own_moments = {stage.event.moment for stage in own.stages if stage.event}
    for name in ours | theirs:
        if name in ours and name in theirs:
            if _effect(ours[name].answer) != _effect(theirs[name].answer):
                unset = unadapted.unset_variables[name]
                yield _hook_difference(ours[name], theirs[name], own.subject, runtime, unset)
        elif name in unadapted.losses:
            if name in ours or runtime.events[theirs[name].hook.event].moment in own_moments:
                yield unadapted.losses[name]
        elif name in ours and any(_effect(ours[name].answer)):
            yield f"{name} is not started there."


def _first_runs(trace: Trace) -> dict[str, HookRun]:
    runs: dict[str, HookRun] = {}
    for run in trace.runs:
        if run.fate not in _NOT_STARTED:
            runs.setdefault(run.name, run)
    return runs


class _Effect(NamedTuple):
    """What is compared of an answer. An allow counts as no objection."""

    objection: VerdictOrUnknown | None
    rewrites: bool
    tells_model: bool


def _effect(answer: Answer) -> _Effect:
    return _Effect(
        objection=None if answer.decision == "allow" else answer.decision,
        rewrites=answer.rewrite is not None,
        tells_model=bool(answer.context or answer.output or answer.feedback),
    )


def _hook_difference(
    ours: HookRun, theirs: HookRun, subject: str, runtime: Runtime, unset_variables: list[str]
) -> str:
    """Either the runtime reads the same result differently, or the script got another input."""
    if not ours.result or not theirs.result or theirs.fate in _NOT_FINISHED:
        return f"{theirs.name}: {theirs.fate}. {theirs.reason}"
    if ours.exit_code == theirs.exit_code and bool(ours.stdout) == bool(theirs.stdout):
        if ours.answer.decision and theirs.answer.decision and theirs.answer.headline:
            return f"{theirs.name}: {theirs.answer.headline}"
        return f"{theirs.name}: {theirs.reason}"

    our_field = _field_holding(ours, subject)
    their_field = _field_holding(theirs, subject)
    our_tool = _payload(ours).get(("tool_name",))
    their_tool = _payload(theirs).get(("tool_name",))
    if our_field and not their_field:
        cause = f"the payload has no `{our_field}`"
    elif our_field and our_field != their_field:
        cause = f"the payload holds it at `{their_field}`, not at `{our_field}`"
    elif unset_variables:
        cause = f"{runtime.title} does not set {', '.join(unset_variables)}"
    elif our_tool and their_tool and our_tool != their_tool:
        cause = f"the tool is called {their_tool}, not {our_tool}"
    else:
        cause = "its payload is different"
    sentence = f"{theirs.name} answers differently: {cause}. {theirs.reason}"
    if _effect(runtime.decode(theirs.hook, ours.result)) != _effect(ours.answer):
        sentence += " Its usual answer would be read differently too."
    return sentence


def _payload(run: HookRun) -> dict[KeyPath, Any]:
    try:
        return dict(leaves(json.loads(run.stdin or "")))
    except ValueError:
        return {}


def _field_holding(run: HookRun, subject: str) -> str:
    """Where a hook's payload holds the command, the path or the text that the step is about."""
    for path, value in _payload(run).items():
        if subject and str(value).endswith(subject):
            return ".".join(path)
    return ""
