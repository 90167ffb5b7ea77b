"""One step on every runtime: the verdicts side by side, then the reason for each difference."""

from workbench.analysis.compare import Column, Comparison
from workbench.views import plain


def text(result: Comparison) -> str:
    width = max(len(column.about.title) for column in result.columns)
    rows = [
        plain.wrap(
            column.why,
            f"{'*' if column.differs else ' '} {column.about.title:{width}}  {word(column):7}  ",
        )
        for column in result.columns
    ]
    headline = f"{_word(result).upper()}  {plain.line(result.call, 80)}\n{_headline(result)}"
    return plain.paragraphs(headline, "\n".join(rows), plain.wrap(_notes(result)))


def html(result: Comparison) -> str:
    from workbench.views.kit import render

    words = {"title": _word(result), "headline": _headline(result), "notes": _notes(result)}
    return render("compare.html", result=result, word=word, **words)


def word(column: Column) -> str:
    return column.verdict or "not run"


def _word(result: Comparison) -> str:
    return "differs" if any(column.differs for column in result.columns) else "same"


def _headline(result: Comparison) -> str:
    own, *others = result.columns
    fired = [column for column in others if column.trace]
    differing = sum(column.differs for column in fired)
    return f"{differing} of the {len(fired)} other runtimes treat it differently from {own.about.title}."


def _notes(result: Comparison) -> str:
    unrecorded = ", ".join(
        column.about.title for column in result.columns if column.about.evidence != "recorded"
    )
    return (
        "Events, matchers and paths are translated, and the scripts are not: `port` adapts them. "
        f"Never recorded on the real runtime: {unrecorded}."
    )
