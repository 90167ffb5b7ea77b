"""A conversation as text and as HTML."""

from workbench.engine.trace import Timeline, Trace
from workbench.views import plain, steps, summary


def text(timeline: Timeline) -> str:
    with plain.inside(timeline.project):
        head = f"{summary.headline(timeline).words.upper()}  {headline(timeline)}"
        alert = plain.wrap(summary.alert(timeline))
        return plain.paragraphs(
            f"{head}\n{alert}".rstrip(),
            "\n".join(steps.lines(shown_steps(timeline))),
            summary.written(timeline),
            *plain.findings(summary.concerning(timeline)),
            summary.closing(timeline),
        )


def verdict(timeline: Timeline) -> summary.Headline:
    """The words that head it. Where only stops were blocked, `block` would suggest a refusal."""
    kinds = {trace.kind for trace in timeline.walk() if trace.verdict != "allow"}
    if kinds == {"stop"} and not timeline.unknowns:
        return summary.Headline("sent back", "warn")
    return summary.headline(timeline)


def headline(timeline: Timeline) -> str:
    models = plain.count(timeline.model_calls, "model call")
    if not timeline.calls:
        return f"{models}, no tool calls"
    outcomes = summary.tally(map(_outcome, timeline.calls))
    tools = f"{plain.count(len(timeline.calls), 'tool call')}: {outcomes}"
    if timeline.model_calls or any(trace.kind == "prompt" for trace in timeline.traces):
        return f"{models}, {tools}"
    return tools


def _outcome(call: Trace) -> str:
    if call.outcome == "blocked" and call.asked:
        return "refused by the user"
    if call.outcome == "blocked" and call.classified:
        return "refused by the classifier"
    if call.outcome == "ran":
        return "would run"
    if call.outcome == "failed":
        return "would fail"
    return str(call.outcome)


def shown_steps(timeline: Timeline) -> list[Trace]:
    """The steps that happened, with the calls that were never made before the session's end."""
    traces = timeline.traces
    happened = set(timeline.walk())
    skipped = [call for call in timeline.calls if call not in happened]
    if traces and steps.is_at(traces[-1], "session_end"):
        return [*traces[:-1], *skipped, traces[-1]]
    return traces + skipped
