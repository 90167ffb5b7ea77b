"""What a policy would have done to a transcript's calls, and what its hooks would have cost."""

from workbench.analysis.replay import Replay, Replayed
from workbench.views import plain, summary

MOST_ROWS = 100
_MOST_DAMAGE = 10
_MOST_SKIPPED_TOOLS = 20
COST_HEADS = ("hook", "event", "runs", "total", "mean", "longest", "failed")


def text(result: Replay) -> str:
    table = costs(result)
    return plain.paragraphs(
        f"REPLAYED  {headline(result)}\n{plain.wrap(tally(result), '  ')}",
        "\n".join(map(_row_text, result.rows[:MOST_ROWS])),
        more(result),
        plain.columns([COST_HEADS, *table], "  ") if table else "",
        "\n".join(map(plain.wrap, notes(result))),
    )


def headline(result: Replay) -> str:
    calls = plain.count(result.total, "call")
    files = plain.count(result.files, "file")
    return f"{calls} from {files} on {result.about.label}"


def _row_text(row: Replayed) -> str:
    why = plain.wrap(f"{row.where}: {row.why}", "      ")
    return f"  {row.got}  {plain.line(row.call, 90)}\n{why}"


def tally(result: Replay) -> str:
    counts = {"block": 0, "ask": 0} | result.counts
    listed = ", ".join(f"{count:,} {got}" for got, count in counts.items())
    return f"{listed}. {summary.left_to_classifier(result.classified)}".rstrip()


def more(result: Replay) -> str:
    left_out = len(result.rows[MOST_ROWS:]) + result.left_out
    return (
        f"And {plain.count(left_out, 'more call')} that would have been stopped."
        if left_out
        else ""
    )


def costs(result: Replay) -> list[tuple[str, ...]]:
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


def notes(result: Replay) -> list[str]:
    lines = []
    if result.skipped:
        commonest = result.skipped.most_common(_MOST_SKIPPED_TOOLS)
        tools = ", ".join(f"{name} ({count:,})" for name, count in commonest)
        runtime = result.about.title
        lines.append(f"Left out, since {runtime} has no such tool or takes no such input: {tools}.")
    if result.damaged:
        heading = plain.count(result.damaged, "damaged line")
        if result.damaged > _MOST_DAMAGE:
            heading += f", the first {_MOST_DAMAGE}"
        lines.append(f"{heading}:")
        lines += map(str, result.damage[:_MOST_DAMAGE])
    return lines
