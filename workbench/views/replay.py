"""What a policy would have done to a transcript's calls, and what its hooks would have cost."""

from workbench.analysis.replay import Replay
from workbench.views import plain

_MOST_ROWS, _MOST_DAMAGE = 100, 10
_COST_HEADS = ("hook", "event", "runs", "total", "mean", "longest", "failed")


def text(result: Replay) -> str:
    rows = [(row.got, row.where, row.call, row.why) for row in result.rows[:_MOST_ROWS]]
    costs = _costs(result)
    return plain.paragraphs(
        f"REPLAYED  {_headline(result)}\n{plain.wrap(_tally(result), '  ')}",
        "\n".join(
            f"  {got}  {plain.line(call, 90)}\n{plain.wrap(f'{at}: {why}', '      ')}"
            for got, at, call, why in rows
        ),
        _more(result),
        plain.columns([_COST_HEADS, *costs], "  ") if costs else "",
        "\n".join(map(plain.wrap, _notes(result))),
    )


def html(result: Replay) -> str:
    from workbench.views.kit import render

    words = {
        "headline": _headline(result),
        "tally": _tally(result),
        "more": _more(result),
        "notes": _notes(result),
    }
    return render(
        "replay.html",
        rows=result.rows[:_MOST_ROWS],
        heads=_COST_HEADS,
        costs=_costs(result),
        **words,
    )


def _headline(result: Replay) -> str:
    return f"{plain.count(result.total, 'call')} from {plain.count(result.files, 'file')} on {result.about.title}"


def _tally(result: Replay) -> str:
    counts = {"block": 0, "ask": 0} | result.counts
    return ", ".join(f"{count:,} {got}" for got, count in counts.items()) + "."


def _more(result: Replay) -> str:
    more = len(result.rows[_MOST_ROWS:]) + result.left_out
    return f"And {plain.count(more, 'more call')} that would have been stopped." if more else ""


def _costs(result: Replay) -> list[tuple[str, ...]]:
    rows = []
    for cost in sorted(result.costs.values(), key=lambda cost: -cost.seconds):
        times = [
            plain.seconds(time) if cost.runs else "-"
            for time in (cost.seconds, cost.mean, cost.longest)
        ]
        failed = f"{cost.failures:,}" + (
            f" ({cost.held:,} held by the sandbox)" if cost.held else ""
        )
        rows.append((cost.name, cost.event, f"{cost.runs:,}", *times, failed))
    return rows


def _notes(result: Replay) -> list[str]:
    notes = []
    if result.skipped:
        tools = ", ".join(f"{name} ({count:,})" for name, count in result.skipped.most_common(20))
        notes.append(
            f"Left out, since {result.about.title} has no such tool or takes no such input: {tools}."
        )
    if result.damaged:
        first = f", the first {_MOST_DAMAGE}" if result.damaged > _MOST_DAMAGE else ""
        notes += [
            f"{plain.count(result.damaged, 'damaged line')}{first}:",
            *map(str, result.damage[:_MOST_DAMAGE]),
        ]
    return notes
