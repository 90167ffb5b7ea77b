"""One fired step and what it got, in the terms that suites, stress, replay and diff share."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from workbench import runtimes
from workbench.analysis.effects import Versions
from workbench.engine.answers import Decider
from workbench.engine.stages import HookRun
from workbench.engine.steps import Batch, Call, Event, Prompt, Step
from workbench.engine.trace import Trace, VerdictOrUnknown
from workbench.engine.unknowns import Unknown
from workbench.limits import shortened

_BRIEF_CHARACTERS = 200


@dataclass(eq=False, repr=False)
class CallResult:
    """A step, and the trace that holds its verdict. `watched` has the files that a row names."""

    step: Step
    trace: Trace
    watched: dict[str, Versions] = field(default_factory=dict, kw_only=True)

    @property
    def call(self) -> str:
        """The step in words; for a shell command, the command alone."""
        step = self.step
        if isinstance(step, Call) and not step.neutral:
            runtime = runtimes.get(self.trace.about.runtime)
            neutral = runtime.neutral(step.tool, step.input)
            if neutral and neutral.tool in ("read", "write", "edit"):
                return f"{self.trace.title} {self.trace.subject}"
            if neutral and step.tool in (spec.name for spec, _ in runtime.other_shells):
                return f"{step.tool} {describe(neutral)}"
            if neutral and neutral.tool == "bash":
                return describe(neutral)
        return describe(step)

    @property
    def verdict(self) -> VerdictOrUnknown:
        return self.trace.verdict

    @property
    def decided_by(self) -> Decider:
        return self.trace.decided_by

    @property
    def unknowns(self) -> list[Unknown]:
        """What makes the verdict unknown. Each has a `name`, `why`, `where` and `advice`."""
        return self.trace.unknowns

    @property
    def held(self) -> list[str]:
        """The hooks that the sandbox held back, and that could have changed the verdict."""
        return [unknown.name for unknown in self.unknowns if unknown.is_hook]

    @property
    def guarded(self) -> bool:
        """A hook or a rule chose to block or to ask.

        A default prompt, an invalid input, a crash and an unknown verdict do not count.
        """
        return self.verdict in ("block", "ask") and _was_chosen(self.trace)

    @property
    def got(self) -> str:
        """The verdict, qualified: `ask by default`, `block by a crash`, `unknown` and so on."""
        return "unknown" if self.unknowns else qualified_verdict(self.trace)

    @property
    def why(self) -> str:
        """One sentence."""
        return self.trace.why

    def to_dict(self) -> dict[str, Any]:
        return {
            "call": self.call,
            "verdict": self.verdict,
            "got": self.got,
            "why": self.why,
            "held": self.held,
            "unknowns": [unknown.to_dict() for unknown in self.unknowns],
            "decided_by": self.decided_by.to_dict(),
            "hooks": [{"name": run.name, "fate": run.fate} for run in self.trace.runs],
        }

    def __repr__(self) -> str:
        return f"<{self.call!r}: {self.got}>"


def qualified_verdict(trace: Trace) -> str:
    """The modelled verdict, in the words of `CallResult.got`."""
    verdict = trace.modelled
    if verdict in ("allow", "defer") or _was_chosen(trace):
        return verdict
    if trace.decided_by.kind == "input":
        return "invalid input"
    if trace.decided_by.kind == "hook":
        return f"{verdict} by a crash"
    return f"{verdict} by default"


def _was_chosen(trace: Trace) -> bool:
    """A rule gave the verdict, or a hook that meant to."""
    if trace.decided_by.kind == "hook":
        return any(objecting_runs(trace))
    return trace.decided_by.kind == "rule"


def objecting_runs(trace: Trace) -> Iterator[HookRun]:
    """The hooks that gave the trace's verdict, and meant to."""
    broken = {finding.hook for finding in trace.findings if finding.code == "accidental-block"}
    for run in trace.runs:
        if run.fate in ("decided", "agreed") and not run.answer.failure and run.name not in broken:
            yield run


def describe(step: Step) -> str:
    if isinstance(step, Call):
        return _describe_call(step)
    if isinstance(step, Batch):
        return "batch: " + ", ".join(map(_describe_call, step.calls))
    if isinstance(step, Event):
        if not step.fields:
            return step.name
        return f"{step.name} {_brief(step.fields)}"
    if isinstance(step, Prompt):
        return f"prompt {step.text}"
    return f"say {step.text}"


def _describe_call(call: Call) -> str:
    """The tool with its command or path, or else with the start of its whole input."""
    if call.neutral or not call.input:
        return str(call)
    subjects = [
        value for key, value in call.input.items() if key.lower().endswith(("command", "path"))
    ]
    if subjects and subjects[0]:
        return f"{call.tool} {subjects[0]}"
    return f"{call.tool} {_brief(call.input)}"


def _brief(fields: dict[str, Any]) -> str:
    text = json.dumps(fields, ensure_ascii=False, default=str)
    return shortened(text, _BRIEF_CHARACTERS)
