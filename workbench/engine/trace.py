"""What happened, and why: a trace for each call or event, and a timeline for a conversation."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from workbench.engine.answers import NOBODY, STRENGTH, Caveat, Decider, Ruling, Verdict
from workbench.engine.changes import FileChange
from workbench.engine.fates import idle_run
from workbench.engine.findings import Finding
from workbench.engine.report import Report
from workbench.engine.settings import Hook, Rule
from workbench.engine.stages import HookRun, RuleFate, Stage
from workbench.engine.tables import Evidence
from workbench.engine.unknowns import Unknown
from workbench.limits import cut

if TYPE_CHECKING:  # a runtime says what its traces are about
    from workbench.engine.runtime import Standpoint

Kind = Literal["call", "prompt", "stop", "model", "event"]
Audience = Literal["model", "user", "log"]
Outcome = Literal["ran", "failed", "blocked", "deferred", "skipped", "unknown"]
VerdictOrUnknown = Verdict | Literal["unknown"]


class About(NamedTuple):
    """The runtime that was imitated. `trust` says what trust the real one will ask for.

    `imitated` is False where the real runtime itself runs. `has_permissions` is False where no
    permission system follows the hooks. `mode` is None where the runtime has no modes.
    """

    runtime: str
    title: str
    release: str
    evidence: Evidence
    trust: str
    imitated: bool
    has_permissions: bool
    mode: str | None = None

    @property
    def in_mode(self) -> str:
        """Words to follow the runtime's name, such as ` in auto mode`."""
        return f" in {self.mode} mode" if self.mode else ""

    @property
    def label(self) -> str:
        """Such as `Claude Code in auto mode`."""
        return self.title + self.in_mode


class RuntimeReport(Report):
    """A result on one runtime."""

    about: About

    @property
    def mode(self) -> str | None:
        """The permission mode that the result holds for. None if the runtime has no modes."""
        return self.about.mode


@dataclass(eq=False)
class Message:
    """A text for the model, the user or the log.

    The model's is `delivered` by its next call, if one comes. `reading` numbers the texts in the
    order in which the model got them.
    """

    audience: Audience
    text: str
    source: str
    delivered: bool = True
    reading: int = 0


@dataclass(eq=False, repr=False)
class Trace(RuntimeReport):
    """One call or event on its way through the pipeline.

    Attributes:
        title: The tool's or the event's name.
        subject: The command, path or text that it is about.
        modelled: The verdict of what was run and is modelled, whatever else could change it.
        unknowns: What could change that verdict, and was not run or is not modelled.
        why: One sentence; or, for an unknown verdict, its causes and how to find out.
        outcome: For a call, what became of it in the end.
        asked: The user was asked.
        classified: A model, auto mode's classifier, answered in the user's place.
        input: A call's input as the model sent it; `final_input` is what hooks made of it.
        rules: The permission rules that matched; `escaped` matched only before a rewrite.
        standpoint: Where the call was made, if there are rules. `rule_fates` needs it.
        caveats: Where the engine relied on a rule that was not recorded.
        children: A subagent's own traces.
        changes: The project's files that its hooks wrote. Suites and the like do not watch these.
    """

    view = "trace"

    about: About
    kind: Kind
    title: str
    subject: str = ""
    configured: Sequence[Hook] = ()
    modelled: Verdict = "allow"
    unknowns: list[Unknown] = field(default_factory=list)
    decided_by: Decider = NOBODY
    why: str = "No hook blocked it."
    outcome: Outcome | None = None
    asked: bool = False
    classified: bool = False
    input: dict[str, Any] | None = None
    final_input: dict[str, Any] | None = None
    stages: list[Stage] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    escaped: list[Rule] = field(default_factory=list)
    standpoint: "Standpoint | None" = None
    messages: list[Message] = field(default_factory=list)
    caveats: list[Caveat] = field(default_factory=list)
    children: list["Trace"] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    project: Path | None = None
    changes: list[FileChange] = field(default_factory=list)

    @property
    def verdict(self) -> VerdictOrUnknown:
        """What hooks, rules and the mode decided, before a person answers; or `unknown`."""
        return "unknown" if self.unknowns else self.modelled

    @property
    def decision(self) -> Verdict | None:
        """The verdict, if anything has decided it."""
        return None if self.decided_by is NOBODY else self.modelled

    @property
    def left_to_classifier(self) -> bool:
        """Whether the call runs is up to a model alone. A hook's ask also needs the user's yes."""
        return self.classified and self.decided_by.kind != "hook" and not self.unknowns

    def rule(self, ruling: Ruling, stage: Stage | None = None) -> None:
        """Take a ruling as the verdict, and `stage` as the place where it was made."""
        self.modelled = ruling.verdict
        self.decided_by = ruling.by
        self.why = ruling.why
        self.caveats += [caveat for caveat in ruling.caveats if caveat not in self.caveats]
        for other in self.stages:
            other.decisive = other is stage and ruling.by is not NOBODY

    def conclude(self, ruling: Ruling) -> None:
        """This ruling is final, whatever the hooks of the stages so far have said."""
        for stage in self.stages:
            stage.final_ruling = ruling

    def walk(self) -> Iterator["Trace"]:
        """This trace and its subagents', in order."""
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def runs(self) -> list[HookRun]:
        """The fates of the hooks of the events that fired."""
        return [run for stage in self.stages for run in stage.runs]

    def gating_runs(self) -> Iterator[HookRun]:
        """The hooks that could block the step: those that it waits for, before the tool."""
        for stage in self.stages:
            if stage.kind == "tool":
                return
            if stage.event and stage.event.prevents:
                yield from (run for run in stage.runs if not run.hook.background)

    @property
    def hooks(self) -> list[HookRun]:
        """Every configured hook's run, even that of one whose event did not fire.

        Each has its `fate` and `reason`, its `stdin`, `stdout`, `stderr`, `exit_code` and
        `duration`, and these:

        - `read_input`: whether it took any of its stdin. None except on Linux.
        - `texts`: each `text` that it gave, and how many times the `model` and the `user` got it.
        - `programs`: those that its code starts by name, each with an `origin`: installed, version
          manager, the agent itself, not found, or unknown where the hook sets its own `PATH`.
        """
        runs = [run for trace in self.walk() for run in trace.runs]
        return runs + _idle_runs(runs, self.configured)

    @property
    def stopped_before_rules(self) -> bool:
        """A hook or the input check stopped the call, so no rule that missed it could matter."""
        by_hook = self.modelled in ("block", "defer") and self.decided_by.kind == "hook"
        return by_hook or self.decided_by.kind == "input"

    @cached_property
    def rule_fates(self) -> list[RuleFate]:
        """The rules that matched a call, and the nearest that missed.

        Each has its `rule`, a `reason` and a `fate`:

        - `decided`, `agreed`: it gave the verdict, or wanted the same.
        - `outvoted`: it lost to another rule, a hook or the runtime's own check.
        - `matched a part`: it allows one command of a line, and another is not allowed.
        - `set aside`: it matched, but auto mode ignores it.
        - `escaped`: it matched only before a hook's rewrite.
        - `not loaded`: it would match, but the runtime dropped it.
        - `missed`: it came near, and could have changed the verdict. At most three allow rules are
          listed, and three that ask or deny. Where exact rules missed, `offer` is one rule that
          covers them and the call, if that is narrow and the runtime accepts it.
        """
        may_have_misses = self.standpoint and not self.stopped_before_rules
        if not (may_have_misses or self.rules or self.escaped):
            return []
        from workbench.engine.rules.fates import rule_fates  # slow, and no fire needs it

        return rule_fates(self)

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
        messages = [message for trace in self.walk() for message in trace.messages]
        messages.sort(key=attrgetter("reading"))
        return [each.text for each in messages if each.audience == audience and each.delivered]

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.about._asdict(),
            **self.step_dict(),
            "hooks": [run.to_dict() for run in self.hooks],
            "model_saw": cut(self.model_saw),
            "findings": [finding.to_dict() for finding in self.findings],
        }

    def step_dict(self) -> dict[str, Any]:
        """What is this step's own, without what a whole conversation shares."""
        return {
            "step": self.title,
            "kind": self.kind,
            "subject": self.subject,
            "verdict": self.verdict,
            "modelled": self.modelled,
            "unknowns": [unknown.to_dict() for unknown in self.unknowns],
            "why": cut(self.why),
            "outcome": self.outcome,
            "asked": self.asked,
            "classified": self.classified,
            "input": self.input,
            "final_input": self.final_input,
            "decided_by": self.decided_by.to_dict(),
            "stages": [stage.to_dict() for stage in self.stages],
            "rules": [rule.to_dict() for rule in self.rules],
            "rule_fates": [fate.to_dict() for fate in self.rule_fates],
            "messages": [cut(asdict(message)) for message in self.messages],
            "changes": [change.to_dict() for change in self.changes],
            "caveats": [{"evidence": each.evidence, "text": each.text} for each in self.caveats],
            "children": [child.step_dict() for child in self.children],
        }


@dataclass(eq=False, repr=False)
class Timeline(RuntimeReport):
    """A conversation: `traces` in the order of events, and `calls` for each tool step.

    `changes` are the project's files that hooks wrote, from its start to its end.
    """

    view = "timeline"

    about: About
    configured: Sequence[Hook]
    traces: list[Trace]
    calls: list[Trace]
    model_calls: int
    findings: list[Finding] = field(default_factory=list)
    project: Path | None = None
    changes: list[FileChange] = field(default_factory=list)

    def walk(self) -> Iterator[Trace]:
        for trace in self.traces:
            yield from trace.walk()

    @property
    def verdict(self) -> VerdictOrUnknown:
        """The strongest verdict of any step; or `unknown`, if any step's is."""
        return "unknown" if self.unknowns else self.modelled

    @property
    def modelled(self) -> Verdict:
        """The strongest verdict of what was run and is modelled."""
        return max(
            (trace.modelled for trace in self.walk()), key=STRENGTH.__getitem__, default="allow"
        )

    @property
    def unknowns(self) -> list[Unknown]:
        """What makes the verdict of any step unknown, each once."""
        return list(dict.fromkeys(unknown for trace in self.walk() for unknown in trace.unknowns))

    @property
    def decided_by(self) -> Decider:
        """Who first gave that verdict."""
        verdict = self.verdict
        return next((trace.decided_by for trace in self.walk() if trace.verdict == verdict), NOBODY)

    @property
    def left_to_classifier(self) -> bool:
        """Its verdict is `ask`, and a model answers every time."""
        asks = [trace for trace in self.walk() if trace.verdict == "ask"]
        return self.verdict == "ask" and all(trace.left_to_classifier for trace in asks)

    @property
    def events(self) -> list[str]:
        """The names of the events that fired, in order."""
        return [name for trace in self.traces for name in _events(trace)]

    @property
    def hooks(self) -> list[HookRun]:
        """Every hook's fate at every firing of its event, then those whose event never fired."""
        runs = [run for trace in self.walk() for run in trace.runs]
        return runs + _idle_runs(runs, self.configured)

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
        tools = [
            {"tool": call.title, "outcome": call.outcome, "asked": call.asked}
            for call in self.calls
        ]
        return {"tools": tools, "model_calls": self.model_calls, "model_saw": self.model_saw}

    def to_dict(self) -> dict[str, Any]:
        runs = [run for trace in self.walk() for run in trace.runs]
        return self.about._asdict() | {
            "verdict": self.verdict,
            "unknowns": [unknown.to_dict() for unknown in self.unknowns],
            "summary": cut(self.summary),
            "changes": [change.to_dict() for change in self.changes],
            "steps": [trace.step_dict() for trace in self.traces],
            "idle_hooks": [run.to_dict() for run in _idle_runs(runs, self.configured)],
            "findings": [finding.to_dict() for finding in self.findings],
        }


def _events(trace: Trace) -> Iterator[str]:
    for stage in trace.stages:
        if stage.event:
            yield stage.name
        elif stage.kind == "tool":
            yield from (name for child in trace.children for name in _events(child))


def _idle_runs(runs: list[HookRun], configured: Sequence[Hook]) -> list[HookRun]:
    """The runs of the configured hooks whose event did not fire."""
    seen = {run.hook for run in runs}
    return [idle_run(hook) for hook in configured if hook not in seen]
