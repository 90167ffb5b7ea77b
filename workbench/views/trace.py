"""A trace as text and as a picture."""

from workbench.engine.trace import Trace
from workbench.views import plain


def text(trace: Trace) -> str:
    head = f"{trace.verdict.upper()}  {plain.line(trace.title)}  {plain.line(trace.subject)}\n{plain.wrap(trace.why)}"
    lanes = plain.columns(((run.name, run.fate, run.reason) for run in trace.hooks), "  ")
    return plain.paragraphs(head, lanes, *map(plain.finding, trace.findings))


def html(trace: Trace) -> str:
    from workbench.views.kit import render

    return render("trace.html", trace=trace)
