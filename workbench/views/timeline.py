"""A conversation as text and as a picture."""

from workbench.engine.trace import Timeline
from workbench.views import plain


def text(timeline: Timeline) -> str:
    steps = plain.columns((trace.verdict, trace.title, trace.subject, trace.why) for trace in timeline.walk())
    return plain.paragraphs(steps, *map(plain.finding, timeline.findings))


def html(timeline: Timeline) -> str:
    from workbench.views.kit import render

    return render("timeline.html", timeline=timeline)
