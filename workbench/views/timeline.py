"""A conversation as text and as a picture."""

from workbench.engine.trace import Timeline, Trace
from workbench.views import plain, steps, summary


def text(timeline: Timeline) -> str:
    with plain.inside(timeline.project):
        return plain.paragraphs(
            f"Conversation: {_headline(timeline)}",
            "\n".join(steps.lines(_steps(timeline))),
            *map(plain.finding, timeline.findings),
            summary.closing(timeline),
        )


def html(timeline: Timeline) -> str:
    from workbench.views.kit import render

    first = next((trace for trace in timeline.walk() if trace.verdict == timeline.verdict != "allow"), None)
    why = first.why if first else "Nothing was blocked, and nobody was asked."
    with plain.inside(timeline.project):
        return render("timeline.html", timeline=timeline, headline=_headline(timeline), why=why, all=_steps(timeline))


def _headline(timeline: Timeline) -> str:
    outcomes = summary.tally("would run" if call.outcome == "ran" else call.outcome for call in timeline.calls)
    calls = f"{plain.count(len(timeline.calls), 'tool call')} ({outcomes})" if outcomes else "no tool calls"
    return f"{plain.count(timeline.model_calls, 'model call')}, {calls}"


def _steps(timeline: Timeline) -> list[Trace]:
    """The steps that happened, then the calls that the model never came to make."""
    happened = set(timeline.walk())
    return timeline.traces + [call for call in timeline.calls if call not in happened]
