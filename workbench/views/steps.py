"""A conversation laid out as rows, and as lines of text."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from workbench.engine.answers import NOBODY
from workbench.engine.stages import HookRun
from workbench.engine.trace import Trace
from workbench.views import plain, summary

_UNEVENTFUL = ("not selected", "switched off", "duplicate", "no objection")
_ROUTINE = ("before_model", "after_model", "after_batch")
_MOST_EVENTS = 3


class StepRow(NamedTuple):
    """A step, and how many `times` in a row it happened."""

    trace: Trace
    times: int

    @property
    def word(self) -> str:
        """Its verdict, if it is a call or something decided."""
        if self.trace.kind == "call" or self.trace.decided_by is not NOBODY or self.trace.unknowns:
            return summary.word(self.trace)
        return ""

    @property
    def why(self) -> str:
        trace = self.trace
        sentences = []
        if self.word:
            sentences.append(plain.line(trace.why, 400))
        if (trace.asked or trace.classified) and not trace.unknowns:
            who = "user" if trace.asked else "classifier"
            answer = "no" if trace.outcome == "blocked" else "yes"
            sentences.append(f"The {who} says {answer}.")
        if trace.outcome == "failed":
            sentences.append("The tool fails.")
        return " ".join(sentences).strip()

    @property
    def notable(self) -> list[HookRun]:
        """The hooks that did something or broke, except the one that `why` names."""
        runs = {(run.name, run.fate): run for run in self.trace.runs if run.fate not in _UNEVENTFUL}
        runs.pop((self.trace.decided_by.name, "decided"), None)
        return list(runs.values())

    @property
    def silent(self) -> str:
        """The names of the hooks that had no objection."""
        names = dict.fromkeys(run.name for run in self.trace.runs if run.fate == "no objection")
        return plain.line(", ".join(names))

    @property
    def events(self) -> str:
        """The events that fired, other than its title. Of many, only those that have hooks."""
        trace = self.trace
        stages = [stage for stage in trace.stages if stage.event and stage.name != trace.title]
        if len(stages) > _MOST_EVENTS:
            stages = [stage for stage in stages if stage.runs]
        return " · ".join(dict.fromkeys(stage.name for stage in stages))

    @property
    def quiet(self) -> bool:
        """An event at which nothing happened."""
        if self.trace.kind not in ("event", "model"):
            return False
        return not (self.word or self.trace.runs or self.trace.messages)


def rows(traces: Sequence[Trace]) -> list[StepRow]:
    """The steps, without the routine events at which nothing happened."""
    kept = [trace for trace in traces if not (StepRow(trace, 1).quiet and is_at(trace, *_ROUTINE))]
    groups = [list(group) for _, group in groupby(kept, _grouping_key)]
    return [StepRow(group[0], len(group)) for group in groups]


def lines(traces: Sequence[Trace], indent: str = "") -> Iterator[str]:
    """The steps as text, with subagents' steps indented."""
    for row in rows(traces):
        trace = row.trace
        head = f"{row.word.upper():<7}  {plain.line(trace.title)}  {plain.line(trace.subject, 70)}"
        head = (indent + head).rstrip()
        if row.times > 1:
            head += f"  ({row.times} times)"
        yield head
        inner = indent + " " * 9  # under the title
        if row.why:
            yield plain.wrap(row.why, inner + "  ")
        for run in row.notable:
            note = f"{plain.line(run.name)}: {run.fate}"
            if run.reason != trace.why:
                note += f". {plain.line(run.reason, 400)}"
            yield plain.wrap(note, inner + "  - ")
        if row.silent:
            yield plain.wrap(f"{row.silent}: no objection", inner + "  - ")
        yield from lines(trace.children, inner + "| ")


def is_at(trace: Trace, *moments: str) -> bool:
    """Whether an event of one of these moments fired in the step."""
    return any(stage.event and stage.event.moment in moments for stage in trace.stages)


def _grouping_key(trace: Trace) -> object:
    """Steps that follow each other and agree in all of this share one row."""
    messages = [(message.text, message.delivered) for message in trace.messages]
    fates = [(run.hook, run.fate, run.stdout, run.stderr) for run in trace.runs]
    return (
        trace.title,
        trace.subject,
        trace.input,
        trace.why,
        trace.outcome,
        messages,
        fates,
        trace.children,
    )
