"""A conversation as text and as a picture."""

from workbench.engine.trace import Timeline, Trace
from workbench.views import plain, steps, summary


def text(timeline: Timeline) -> str:
    with plain.inside(timeline.project):
        return plain.paragraphs(
            f"{timeline.verdict.upper()}  {_headline(timeline)}\n{plain.wrap(summary.alert(timeline))}".rstrip(),
            "\n".join(steps.lines(_steps(timeline))),
            *map(plain.finding, timeline.findings),
            summary.closing(timeline),
        )


def html(timeline: Timeline) -> str:
    from workbench.views.kit import render

    with plain.inside(timeline.project):
        return render(
            "timeline.html", timeline=timeline, headline=_headline(timeline), all=_steps(timeline)
        )


def _headline(timeline: Timeline) -> str:
    models = plain.count(timeline.model_calls, "model call")
    if not timeline.calls:
        return f"{models}, no tool calls"
    tools = f"{plain.count(len(timeline.calls), 'tool call')}: {summary.tally(map(_outcome, timeline.calls))}"
    conversed = timeline.model_calls or any(trace.kind == "prompt" for trace in timeline.traces)
    return f"{models}, {tools}" if conversed else tools


def _outcome(call: Trace) -> str:
    if call.outcome == "blocked" and call.asked:
        return "refused by the user"
    return {"ran": "would run", "failed": "would fail"}.get(str(call.outcome), str(call.outcome))


def _steps(timeline: Timeline) -> list[Trace]:
    """The steps that happened, and before the end the calls that the model never came to make."""
    happened = set(timeline.walk())
    skipped = [call for call in timeline.calls if call not in happened]
    ending = [trace for trace in timeline.traces[-1:] if steps.is_at(trace, "session_end")]
    return timeline.traces[: len(timeline.traces) - len(ending)] + skipped + ending
