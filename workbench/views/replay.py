"""What a policy would have done to a transcript's calls, and what its hooks would have cost."""

from workbench.analysis.replay import Replay, Replayed
from workbench.views import kit, plain

_MOST_ROWS = 100
_MOST_DAMAGE = 10
_MOST_SKIPPED_TOOLS = 20
_COST_HEADS = ("hook", "event", "runs", "total", "mean", "longest", "failed")


def text(result: Replay) -> str:
    costs = _costs(result)
    return plain.paragraphs(
        f"REPLAYED  {_headline(result)}\n{plain.wrap(_tally(result), '  ')}",
        "\n".join(map(_row_text, result.rows[:_MOST_ROWS])),
        _more(result),
        plain.columns([_COST_HEADS, *costs], "  ") if costs else "",
        "\n".join(map(plain.wrap, _notes(result))),
    )


def html(result: Replay) -> str:
    return kit.render(
        "replay.html",
        headline=_headline(result),
        tally=_tally(result),
        rows=result.rows[:_MOST_ROWS],
        more=_more(result),
        heads=_COST_HEADS,
        costs=_costs(result),
        notes=_notes(result),
    )


def _headline(result: Replay) -> str:
    calls = plain.count(result.total, "call")
    files = plain.count(result.files, "file")
    return f"{calls} from {files} on {result.about.title}"


def _row_text(row: Replayed) -> str:
    why = plain.wrap(f"{row.where}: {row.why}", "      ")
    return f"  {row.got}  {plain.line(row.call, 90)}\n{why}"


def _tally(result: Replay) -> str:
    counts = {"block": 0, "ask": 0} | result.counts
    return ", ".join(f"{count:,} {got}" for got, count in counts.items()) + "."


def _more(result: Replay) -> str:
    more = len(result.rows[_MOST_ROWS:]) + result.left_out
    return f"And {plain.count(more, 'more call')} that would have been stopped." if more else ""


def _costs(result: Replay) -> list[tuple[str, ...]]:
    """The table of costs, with the slowest hook first."""
    rows: list[tuple[str, ...]] = []
    for cost in sorted(result.costs.values(), key=lambda cost: -cost.seconds):
        times = ["-", "-", "-"]
        if cost.runs:
            times = [plain.seconds(time) for time in (cost.seconds, cost.mean, cost.longest)]
        failed = f"{cost.failures:,}"
        if cost.held:
            failed += f" ({cost.held:,} held by the sandbox)"
        rows.append((cost.name, cost.event, f"{cost.runs:,}", *times, failed))
    return rows


def _notes(result: Replay) -> list[str]:
    notes = []
    if result.skipped:
        commonest = result.skipped.most_common(_MOST_SKIPPED_TOOLS)
        tools = ", ".join(f"{name} ({count:,})" for name, count in commonest)
        runtime = result.about.title
        notes.append(f"Left out, since {runtime} has no such tool or takes no such input: {tools}.")
    if result.damaged:
        heading = plain.count(result.damaged, "damaged line")
        if result.damaged > _MOST_DAMAGE:
            heading += f", the first {_MOST_DAMAGE}"
        notes.append(f"{heading}:")
        notes += map(str, result.damage[:_MOST_DAMAGE])
    return notes
