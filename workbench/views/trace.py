"""A trace as text and as a picture."""

import textwrap
from collections.abc import Iterator

from workbench.engine.trace import Trace
from workbench.views import diagram, plain, steps, summary


def text(trace: Trace) -> str:
    with plain.inside(trace.project):
        line = diagram.stations(trace)
        head = f"{trace.verdict.upper()}  {plain.line(trace.title)}  {plain.line(trace.subject)}".rstrip()
        return plain.paragraphs(
            f"{head}\n{plain.wrap(plain.line(trace.why, 600))}",
            "\n".join(_pipeline(trace, line)),
            "\n".join(_messages(trace)),
            *map(plain.finding, diagram.unplaced(trace.findings, line)),
            summary.closing(trace),
        )


def html(trace: Trace) -> str:
    from workbench.views.kit import render

    with plain.inside(trace.project):
        return render("trace.html", trace=trace)


def _pipeline(trace: Trace, line: list[diagram.Station]) -> Iterator[str]:
    """A line for each station, and its lanes below it. An arrow marks what decided."""
    width = max((len(plain.line(station.name, 24)) for station in line), default=0)
    for station in line:
        arrow = "=> " if station.deciding and not any(lane.deciding for lane in station.lanes) else "   "
        yield plain.wrap(plain.line(station.summary, 600), f"{arrow}{plain.line(station.name):<{width}}  ")
        yield from (f"     {change}" for change in station.changes.splitlines())
        for lane in station.lanes:
            yield from _lane(lane)
        if station.folded:
            yield plain.wrap(f"not selected: {plain.line(', '.join(run.name for run in station.folded))}", "   - ")
        if station.kind == "tool":
            yield from steps.lines(trace.children, "   | ")


def _lane(lane: diagram.Lane) -> Iterator[str]:
    run = lane.run
    facts = [lane.code, plain.seconds(run.duration) if run.duration else "", plain.line(run.hook.where)] if run else []
    head = f"{'=>' if lane.deciding else '  '} - {plain.line(lane.name)}: {lane.fate}"
    yield f"{head} ({', '.join(filter(None, facts))})" if facts else head
    if lane.fate != "no objection":
        yield plain.wrap(plain.line(lane.reason, 600), " " * 7)
    yield from (plain.finding(found, " " * 7) for found in lane.findings)


def _messages(trace: Trace) -> Iterator[str]:
    for audience, label in summary.AUDIENCES.items():
        for message in (message for message in trace.messages if message.audience == audience):
            said = plain.clip(message.text, 600, 8) + ("" if message.delivered else f"\n[{summary.UNDELIVERED}]")
            yield f"{label + ':':<12}{textwrap.indent(said, ' ' * 12).lstrip()}"
