"""What happened, and why: a trace for each call or event, and a timeline for a conversation."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, NamedTuple

from workbench.engine.answers import NOBODY, STRENGTH, Answer, Caveat, Decider, Ruling, Verdict
from workbench.engine.findings import Finding
from workbench.engine.jobs import Job, Result
from workbench.engine.records import Record
from workbench.engine.report import Report
from workbench.engine.settings import Hook, Rule
from workbench.engine.tables import EventSpec, Evidence

Fate = Literal[
    "switched off",
    "not loaded",
    "not selected",
    "duplicate",
    "could not start",
    "held by the sandbox",
    "timed out",
    "abandoned",
    "failed",
    "answer discarded",
    "no objection",
    "contributed",
    "outvoted",
    "agreed",
    "decided",
]
Kind = Literal["call", "prompt", "stop", "model", "event"]
Audience = Literal["model", "user", "log"]
Outcome = Literal["ran", "failed", "blocked", "deferred", "skipped"]


class About(NamedTuple):
    """The runtime that was imitated. `trust` says what trust the real one will ask for.

    `imitated` is False where the real runtime itself runs; `has_permissions`, where nothing follows its hooks.
    """

    runtime: str
    title: str
    release: str
    evidence: Evidence
    trust: str
    imitated: bool
    has_permissions: bool


class HookRun(Record):
    """One hook's fate, and why. `job` and `result` are None unless it was started."""

    hook: Hook
    fate: Fate
    reason: str
    job: Job | None = None
    result: Result | None = None
    answer: Answer = Answer()

    @property
    def name(self) -> str:
        return self.hook.name

    @property
    def stdin(self) -> str | None:
        return self.job.stdin if self.job else None

    @property
    def stdout(self) -> str | None:
        return self.result.stdout if self.result else None

    @property
    def stderr(self) -> str | None:
        return self.result.stderr if self.result else None

    @property
    def exit_code(self) -> int | None:
        return self.result.exit_code if self.result else None

    @property
    def duration(self) -> float | None:
        """In seconds."""
        return self.result.duration if self.result else None

    def to_dict(self) -> dict[str, Any]:
        keys = ("fate", "reason", "stdin", "stdout", "stderr", "exit_code", "duration")
        return self.hook.to_dict() | {key: getattr(self, key) for key in keys} | {"answer": self.answer.to_dict()}

    def __repr__(self) -> str:
        return f"<{self.name}: {self.fate}. {self.reason}>"


class Stage(Record):
    """One station of the pipeline. For an event, `name` is the event's, and `runs` are its hooks as listed.

    `verdict` is this stage's own, if it had one; `decisive` marks the stage whose verdict stood.
    """

    kind: Literal["input", "event", "rewrite", "permission", "ask", "tool", "note"]
    name: str
    summary: str = ""
    verdict: Verdict | None = None
    decisive: bool = False
    event: EventSpec | None = None
    runs: list[HookRun] = []
    answer: Answer = Answer()

    def to_dict(self) -> dict[str, Any]:
        plain = {key: getattr(self, key) for key in ("kind", "name", "summary", "verdict", "decisive")}
        return plain | {"hooks": [run.to_dict() for run in self.runs]}


class Message(Record):
    """A text for the model, the user or the log. The model's is `delivered` by its next call, if one comes.

    `reading` orders the texts that the model got: by its calls, and in each a tool's result before the rest.
    """

    audience: Audience
    text: str
    source: str
    delivered: bool = True
    reading: int = 0


class Trace(Report, Record):
    """One call or event on its way through the pipeline.

    Attributes:
        title: The tool's or the event's name.
        subject: The command, path or text that it is about.
        verdict: What hooks, rules and the mode decided, before a person answers.
        why: One sentence.
        outcome: For a call, what became of it in the end.
        asked: The user was asked.
        input: A call's input as the model sent it; `final_input` is what hooks made of it.
        rules: The permission rules that matched; `escaped` matched only before a rewrite.
        caveats: Where the engine leaned on a rule that was not recorded.
        children: A subagent's own traces.
    """

    view = "trace"

    about: About
    kind: Kind
    title: str
    subject: str = ""
    configured: Sequence[Hook] = ()
    verdict: Verdict = "allow"
    decided_by: Decider = NOBODY
    why: str = "No hook blocked it."
    outcome: Outcome | None = None
    asked: bool = False
    input: dict[str, Any] | None = None
    final_input: dict[str, Any] | None = None
    stages: list[Stage] = []
    rules: list[Rule] = []
    escaped: list[Rule] = []
    messages: list[Message] = []
    caveats: list[Caveat] = []
    children: list["Trace"] = []
    findings: list[Finding] = []
    project: Path | None = None

    def rule(self, ruling: Ruling, stage: Stage | None = None) -> None:
        """Take a ruling as the verdict, and `stage` as the place where it fell."""
        self.verdict, self.decided_by, self.why = ruling.verdict, ruling.by, ruling.why
        self.caveats += [caveat for caveat in ruling.caveats if caveat not in self.caveats]
        for other in self.stages:
            other.decisive = other is stage and ruling.by is not NOBODY

    def walk(self) -> Iterator["Trace"]:
        """This trace and its subagents', in order."""
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def runs(self) -> list[HookRun]:
        """The fates of the hooks of the events that fired."""
        return [run for stage in self.stages for run in stage.runs]

    @property
    def hooks(self) -> list[HookRun]:
        """Every configured hook's fate, even that of one whose event did not fire."""
        return _with_idle([run for trace in self.walk() for run in trace.runs], self.configured)

    @property
    def model_saw(self) -> list[str]:
        """The texts that reached the model."""
        return self.received("model")

    @property
    def user_saw(self) -> list[str]:
        """The texts that were shown to the user."""
        return self.received("user")

    @property
    def log(self) -> list[str]:
        """The texts that went only to the runtime's log."""
        return self.received("log")

    def received(self, audience: Audience) -> list[str]:
        messages = sorted((message for trace in self.walk() for message in trace.messages), key=attrgetter("reading"))
        return [message.text for message in messages if message.audience == audience and message.delivered]

    def to_dict(self) -> dict[str, Any]:
        whole = {"hooks": [run.to_dict() for run in self.hooks], "model_saw": self.model_saw}
        findings = [finding.to_dict() for finding in self.findings]
        return self.about._asdict() | self.step_dict() | whole | {"findings": findings}

    def step_dict(self) -> dict[str, Any]:
        """What is this step's own, without what a whole conversation shares."""
        keys = ("kind", "subject", "verdict", "why", "outcome", "asked", "input", "final_input")
        return (
            {"step": self.title}
            | {key: getattr(self, key) for key in keys}
            | {
                "decided_by": self.decided_by.to_dict(),
                "stages": [stage.to_dict() for stage in self.stages],
                "rules": [rule.to_dict() for rule in self.rules],
                "messages": [dict(vars(message)) for message in self.messages],
                "caveats": [caveat._asdict() for caveat in self.caveats],
                "children": [child.step_dict() for child in self.children],
            }
        )


class Timeline(Report, Record):
    """A conversation: `traces` in the order of events, and `calls` for every tool step as written."""

    view = "timeline"

    about: About
    configured: Sequence[Hook]
    traces: list[Trace]
    calls: list[Trace]
    model_calls: int
    findings: list[Finding] = []
    project: Path | None = None

    def walk(self) -> Iterator[Trace]:
        for trace in self.traces:
            yield from trace.walk()

    @property
    def verdict(self) -> Verdict:
        """The strongest verdict of any step."""
        return max((trace.verdict for trace in self.walk()), key=STRENGTH.__getitem__, default="allow")

    @property
    def decided_by(self) -> Decider:
        """Who first gave that verdict."""
        verdict = self.verdict
        return next((trace.decided_by for trace in self.walk() if trace.verdict == verdict), NOBODY)

    @property
    def events(self) -> list[str]:
        """The names of the events that fired, in order."""
        return [name for trace in self.traces for name in _events(trace)]

    @property
    def hooks(self) -> list[HookRun]:
        """Every hook's fate at every firing of its event, then those whose event never fired."""
        return _with_idle([run for trace in self.walk() for run in trace.runs], self.configured)

    @property
    def model_saw(self) -> list[str]:
        """The texts that reached the model."""
        return [text for trace in self.traces for text in trace.model_saw]

    @property
    def user_saw(self) -> list[str]:
        """The texts that were shown to the user."""
        return [text for trace in self.traces for text in trace.user_saw]

    @property
    def summary(self) -> dict[str, Any]:
        """`tools`, `model_calls` and `model_saw`: what a conformance case compares."""
        tools = [{"tool": call.title, "outcome": call.outcome, "asked": call.asked} for call in self.calls]
        return {"tools": tools, "model_calls": self.model_calls, "model_saw": self.model_saw}

    def to_dict(self) -> dict[str, Any]:
        return self.about._asdict() | {
            "summary": self.summary,
            "steps": [trace.step_dict() for trace in self.traces],
            "idle_hooks": [run.to_dict() for run in _idle(self.traces, self.configured)],
            "findings": [finding.to_dict() for finding in self.findings],
        }


def unavailable(hook: Hook) -> HookRun | None:
    """The fate of a hook that no event can start."""
    if not hook.enabled:
        return HookRun(hook, "switched off", "It is switched off in this bench.")
    return HookRun(hook, "not loaded", hook.unloaded) if hook.unloaded else None


def _events(trace: Trace) -> Iterator[str]:
    for stage in trace.stages:
        if stage.event:
            yield stage.name
        elif stage.kind == "tool":
            yield from (name for child in trace.children for name in _events(child))


def _idle(traces: list[Trace], configured: Sequence[Hook]) -> list[HookRun]:
    runs = [run for top in traces for trace in top.walk() for run in trace.runs]
    return _with_idle(runs, configured)[len(runs) :]


def _with_idle(runs: list[HookRun], configured: Sequence[Hook]) -> list[HookRun]:
    seen = {run.hook for run in runs}
    return runs + [
        unavailable(hook) or HookRun(hook, "not selected", f"Its event, {hook.event}, did not fire.")
        for hook in configured
        if hook not in seen
    ]
