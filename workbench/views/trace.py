"""A trace as text and as a picture."""

from collections.abc import Iterator

from workbench.engine.trace import Trace
from workbench.views import diagram, plain, steps, summary


def text(trace: Trace) -> str:
    with plain.inside(trace.project):
        line = diagram.stations(trace)
        head = f"{summary.word(trace).upper()}  {plain.line(trace.title)}  {plain.line(trace.subject)}".rstrip()
        return plain.paragraphs(
            f"{head}\n{plain.line(trace.why, 600)}\n{plain.wrap(summary.alert(trace))}".rstrip(),
            "\n".join(_pipeline(trace, line)).rstrip(),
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
        arrow = (
            "=> "
            if station.deciding and not any(lane.deciding for lane in station.lanes)
            else "   "
        )
        yield plain.wrap(
            plain.line(station.summary, 600), f"{arrow}{plain.line(station.name):<{width}}  "
        )
        yield from (f"     {change}" for change in station.changes.splitlines())
        yield from _lanes(station.lanes)
        for group in station.folded:
            names = plain.line(", ".join(run.name for run in group))
            yield plain.wrap(f"{len(group)} hooks {group[0].fate}: {names}", " " * 5, " " * 7)
        if station.kind == "tool":
            yield from steps.lines(trace.children, "   | ")


def _lanes(lanes: list[diagram.Lane]) -> Iterator[str]:
    heads = plain.columns((lane.name, lane.fate, _cost(lane), lane.where or "") for lane in lanes)
    for lane, head in zip(lanes, heads.splitlines(), strict=True):
        yield f"{'=>' if lane.deciding else '':<5}{head}"
        if lane.reason:
            yield plain.wrap(plain.line(lane.reason, 600), " " * 7)
        yield from (plain.finding(found, " " * 7, named=False) + "\n" for found in lane.findings)


def _cost(lane: diagram.Lane) -> str:
    duration = plain.seconds(lane.run.duration) if lane.run and lane.run.duration else ""
    return ", ".join(filter(None, (lane.code, duration)))


def _messages(trace: Trace) -> Iterator[str]:
    for audience, label in summary.AUDIENCES.items():
        told = [message for message in trace.messages if message.audience == audience]
        for number, message in enumerate(sorted(told, key=lambda message: message.reading)):
            said = plain.clip(message.text, 600, 8) + (
                "" if message.delivered else "\n[never delivered]"
            )
            source = f"[{plain.line(message.source, 60)}] " if audience == "log" else ""
            yield f"{'' if number else label + ':':<12}{source}{said}".replace(
                "\n", "\n" + " " * 12
            )
