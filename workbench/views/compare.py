"""One step on every runtime: the verdicts side by side, then the reason for each difference."""

from workbench.analysis.compare import Column, Comparison
from workbench.views import plain, summary


def text(result: Comparison) -> str:
    width = max(len(column.about.title) for column in result.columns)
    rows = []
    for column in result.columns:
        mark = "*" if column.differs else " "
        prefix = f"{mark} {column.about.title:{width}}  {verdict(column):7}  "
        rows.append(plain.wrap(column.why, prefix))
    head = f"{status(result).upper()}  {plain.line(result.call, 80)}"
    head += f"\n{plain.wrap(headline(result))}"
    return plain.paragraphs(head, "\n".join(rows), plain.wrap(notes(result)))


def verdict(column: Column) -> str:
    return column.verdict or "not run"


def tone(column: Column) -> str:
    """Colour says whether the policy holds there, whatever the verdict is."""
    if column.trace is None:
        return "quiet"
    if column.weaker:
        return "bad"
    if column.trace.unknowns:
        return "warn"
    a_hook_broke = summary.headline(column.trace).tone == "warn" and column.verdict == "allow"
    return "warn" if column.differs or a_hook_broke else "good"


def status(result: Comparison) -> str:
    if any(column.differs for column in result.columns):
        return "differs"
    return "unknown" if "unknown" in result.verdicts.values() else "same"


def headline(result: Comparison) -> str:
    own, *others = result.columns
    fired = [column for column in others if column.trace]
    differing = sum(column.differs for column in fired)
    sentence = (
        f"{differing} of the {len(fired)} other runtimes "
        f"treat it differently from {own.about.title}."
    )
    if unknown := [column.about.title for column in result.columns if column.verdict == "unknown"]:
        sentence += f" The verdict is unknown on {', '.join(unknown)}."
    if broken := [column.about.title for column in fired if column.weaker]:
        sentence += f" The guard does not hold on {', '.join(broken)}."
    return sentence


def notes(result: Comparison) -> str:
    unrecorded = ", ".join(
        column.about.title for column in result.columns if column.about.evidence != "recorded"
    )
    modes = ", ".join(column.about.label for column in result.columns if column.mode)
    return (
        f"Fired on {modes or 'runtimes that have no modes'}. "
        "Events, matchers and paths are translated, and the scripts are not: `port` adapts them. "
        f"Never recorded on the real runtime: {unrecorded}."
    )
