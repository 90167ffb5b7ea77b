"""One fired step and what it got, in the terms that suites, stress, replay and diff share."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from workbench import runtimes
from workbench.engine.answers import Decider, Verdict
from workbench.engine.stages import HookRun
from workbench.engine.steps import Batch, Call, Event, Prompt, Step
from workbench.engine.trace import Trace


@dataclass(eq=False, repr=False)
class CallResult:
    """A step, and the trace that holds its verdict."""

    step: Step
    trace: Trace

    @property
    def call(self) -> str:
        """The step in words; for a shell command, the command alone."""
        step, runtime = self.step, runtimes.get(self.trace.about.runtime)
        act = (
            runtime.neutral(step.tool, step.input)
            if isinstance(step, Call) and not step.neutral
            else None
        )
        if act and act.tool in ("read", "write", "edit"):
            return f"{self.trace.title} {self.trace.subject}"
        return in_words(act if act and act.tool == "bash" else step)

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
        return [run.name for run in voters(self.trace) if run.fate == "held by the sandbox"]

    @property
    def guarded(self) -> bool:
        """A hook or a rule chose to block or to ask: it was no default prompt, invalid input or crash."""
        if self.verdict not in ("block", "ask"):
            return False
        return self.decided_by.kind == "rule" or (
            self.decided_by.kind == "hook" and any(objectors(self.trace))
        )

    @property
    def got(self) -> str:
        """The verdict, with what qualifies it: `ask by default`, `block by a crash`, `unknown` and so on."""
        if self.held:
            return "unknown"
        if self.guarded or self.verdict in ("allow", "defer"):
            return self.verdict
        if self.decided_by.kind == "input":
            return "invalid input"
        return f"{self.verdict} by {'a crash' if self.decided_by.kind == 'hook' else 'default'}"

    @property
    def why(self) -> str:
        """One sentence."""
        if held := self.held:
            reason = next(run.reason for run in self.trace.runs if run.name == held[0])
            return f"The sandbox held {' and '.join(held)} back, so there is no verdict. {reason}"
        return self.trace.why

    def to_dict(self) -> dict[str, Any]:
        plain = {key: getattr(self, key) for key in ("call", "verdict", "got", "why", "held")}
        fates = [{"name": run.name, "fate": run.fate} for run in self.trace.runs]
        return plain | {"decided_by": self.decided_by.to_dict(), "hooks": fates}

    def __repr__(self) -> str:
        return f"<{self.call!r}: {self.got}>"


def voters(trace: Trace) -> Iterator[HookRun]:
    """The hooks that had a say in the verdict."""
    for stage in takewhile(lambda stage: stage.kind != "tool", trace.stages):
        if stage.event and stage.event.prevents:
            yield from (run for run in stage.runs if not run.hook.background)


def objectors(trace: Trace) -> Iterator[HookRun]:
    """The hooks that gave the trace's verdict, and meant to."""
    broken = {finding.hook for finding in trace.findings if finding.code == "accidental-block"}
    for run in trace.runs:
        if run.fate in ("decided", "agreed") and not run.answer.failure and run.name not in broken:
            yield run


def in_words(step: Step) -> str:
    if isinstance(step, Call):
        if step.neutral or not step.input:
            return str(step)
        subjects = (
            value for key, value in step.input.items() if key.lower().endswith(("command", "path"))
        )
        return f"{step.tool} {next(subjects, None) or _brief(step.input)}"
    if isinstance(step, Batch):
        return "batch: " + ", ".join(map(in_words, step.calls))
    if isinstance(step, Event):
        return f"{step.name} {_brief(step.fields)}" if step.fields else step.name
    return f"{'prompt' if isinstance(step, Prompt) else 'say'} {step.text}"


def _brief(fields: dict[str, Any]) -> str:
    text = json.dumps(fields, ensure_ascii=False, default=str)
    return text if len(text) <= 200 else text[:199] + "…"
