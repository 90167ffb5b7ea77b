"""One fired step and what it got, in the terms that suites, stress, replay and diff share."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from workbench import runtimes
from workbench.engine.answers import Decider, Verdict
from workbench.engine.stages import HookRun
from workbench.engine.steps import Batch, Call, Event, Prompt, Step
from workbench.engine.trace import Trace

_BRIEF_CHARACTERS = 200


@dataclass(eq=False, repr=False)
class CallResult:
    """A step, and the trace that holds its verdict."""

    step: Step
    trace: Trace

    @property
    def call(self) -> str:
        """The step in words; for a shell command, the command alone."""
        step = self.step
        if isinstance(step, Call) and not step.neutral:
            runtime = runtimes.get(self.trace.about.runtime)
            neutral = runtime.neutral(step.tool, step.input)
            if neutral and neutral.tool in ("read", "write", "edit"):
                return f"{self.trace.title} {self.trace.subject}"
            if neutral and neutral.tool == "bash":
                return _describe(neutral)
        return _describe(step)

    @property
    def verdict(self) -> Verdict:
        return self.trace.verdict

    @property
    def decided_by(self) -> Decider:
        return self.trace.decided_by

    @property
    def held(self) -> list[str]:
        """The hooks that the sandbox held back, and that could have changed the verdict."""
        if self.verdict == "block" and self.guarded:
            return []
        return [run.name for run in gating_runs(self.trace) if run.fate == "held by the sandbox"]

    @property
    def guarded(self) -> bool:
        """A hook or a rule chose to block or to ask.

        A default prompt, an invalid input and a crash do not count.
        """
        if self.verdict not in ("block", "ask"):
            return False
        if self.decided_by.kind == "hook":
            return any(objecting_runs(self.trace))
        return self.decided_by.kind == "rule"

    @property
    def got(self) -> str:
        """The verdict, qualified: `ask by default`, `block by a crash`, `unknown` and so on."""
        if self.held:
            return "unknown"
        if self.guarded or self.verdict in ("allow", "defer"):
            return self.verdict
        if self.decided_by.kind == "input":
            return "invalid input"
        if self.decided_by.kind == "hook":
            return f"{self.verdict} by a crash"
        return f"{self.verdict} by default"

    @property
    def why(self) -> str:
        """One sentence."""
        if held := self.held:
            reason = next(run.reason for run in self.trace.runs if run.name == held[0])
            return f"The sandbox held {' and '.join(held)} back, so there is no verdict. {reason}"
        return self.trace.why

    def to_dict(self) -> dict[str, Any]:
        return {
            "call": self.call,
            "verdict": self.verdict,
            "got": self.got,
            "why": self.why,
            "held": self.held,
            "decided_by": self.decided_by.to_dict(),
            "hooks": [{"name": run.name, "fate": run.fate} for run in self.trace.runs],
        }

    def __repr__(self) -> str:
        return f"<{self.call!r}: {self.got}>"


def gating_runs(trace: Trace) -> Iterator[HookRun]:
    """The hooks that could block the step: those that it waits for, on events before the tool."""
    for stage in trace.stages:
        if stage.kind == "tool":
            return
        if stage.event and stage.event.prevents:
            yield from (run for run in stage.runs if not run.hook.background)


def objecting_runs(trace: Trace) -> Iterator[HookRun]:
    """The hooks that gave the trace's verdict, and meant to."""
    broken = {finding.hook for finding in trace.findings if finding.code == "accidental-block"}
    for run in trace.runs:
        if run.fate in ("decided", "agreed") and not run.answer.failure and run.name not in broken:
            yield run


def _describe(step: Step) -> str:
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
    if len(text) <= _BRIEF_CHARACTERS:
        return text
    return text[: _BRIEF_CHARACTERS - 1] + "…"
