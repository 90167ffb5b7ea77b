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


class Row(NamedTuple):
    """A step, which stands for `times` alike in a row."""

    trace: Trace
    times: int

    @property
    def word(self) -> str:
        """Its verdict, where that says something."""
        return (
            summary.word(self.trace)
            if self.trace.kind == "call" or self.trace.decided_by is not NOBODY
            else ""
        )

    @property
    def why(self) -> str:
        trace = self.trace
        answer = "The user says no." if trace.outcome == "blocked" else "The user says yes."
        after = [answer] * trace.asked + ["The tool fails."] * (trace.outcome == "failed")
        why = plain.line(trace.why, 400) if self.word else ""
        return " ".join([why, *after]).strip()

    @property
    def notable(self) -> list[HookRun]:
        """The hooks that did something or could not, less the one that `why` names."""
        runs = {(run.name, run.fate): run for run in self.trace.runs if run.fate not in _UNEVENTFUL}
        return [run for key, run in runs.items() if key != (self.trace.decided_by.name, "decided")]

    @property
    def silent(self) -> str:
        """The names of the hooks that had no objection."""
        return plain.line(
            ", ".join(
                dict.fromkeys(run.name for run in self.trace.runs if run.fate == "no objection")
            )
        )

    @property
    def events(self) -> str:
        """The events that fired in it, where its title does not say; of many, those that have hooks."""
        stages = [
            stage for stage in self.trace.stages if stage.event and stage.name != self.trace.title
        ]
        heard = [stage for stage in stages if stage.runs]
        return " · ".join(
            dict.fromkeys(stage.name for stage in (stages if len(stages) <= 3 else heard))
        )

    @property
    def quiet(self) -> bool:
        """An event at which nothing happened."""
        return self.trace.kind in ("event", "model") and not (
            self.word or self.trace.runs or self.trace.messages
        )


def rows(traces: Sequence[Trace]) -> list[Row]:
    """The steps, less the routine events at which nothing happened."""
    kept = [trace for trace in traces if not (Row(trace, 1).quiet and is_at(trace, *_ROUTINE))]
    groups = [list(group) for _, group in groupby(kept, _likeness)]
    return [Row(group[0], len(group)) for group in groups]


def lines(traces: Sequence[Trace], indent: str = "") -> Iterator[str]:
    """The steps as text, with subagents' steps indented."""
    for row in rows(traces):
        trace, inner = row.trace, indent + " " * 9
        times = f"  ({row.times} times)" if row.times > 1 else ""
        subject = plain.line(trace.subject, 70)
        yield (
            f"{indent}{row.word.upper():<7}  {plain.line(trace.title)}  {subject}".rstrip() + times
        )
        if row.why:
            yield plain.wrap(row.why, inner + "  ")
        for run in row.notable:
            reason = "" if run.reason == trace.why else f". {plain.line(run.reason, 400)}"
            yield plain.wrap(f"{plain.line(run.name)}: {run.fate}{reason}", inner + "  - ")
        if row.silent:
            yield plain.wrap(f"{row.silent}: no objection", inner + "  - ")
        yield from lines(trace.children, inner + "| ")


def is_at(trace: Trace, *moments: str) -> bool:
    return any(stage.event and stage.event.moment in moments for stage in trace.stages)


def _likeness(trace: Trace) -> object:
    heard = [(message.text, message.delivered) for message in trace.messages]
    fates = [(run.hook, run.fate, run.stdout, run.stderr) for run in trace.runs]
    return (
        trace.title,
        trace.subject,
        trace.input,
        trace.why,
        trace.outcome,
        heard,
        fates,
        trace.children,
    )
