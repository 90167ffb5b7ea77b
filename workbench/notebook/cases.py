"""`cases()`: several results side by side, as a small table."""

from collections.abc import Mapping, Sequence
from typing import Any

from workbench.analysis.suites import SuiteResult
from workbench.engine.trace import Timeline, Trace
from workbench.errors import WorkbenchError
from workbench.views import kit, plain, suite, summary, timeline
from workbench.views.summary import Headline

Cell = str | Headline

# A verdict or an outcome that is given as a bare word has the colour that a trace gives it.
_TONES = summary.VERDICT_TONES | {"unknown": "warn", "ran": "good", "blocked": "bad"}


class Cases(dict[Any, Any]):
    """A dict from label to result, which shows as a table."""

    def _repr_html_(self) -> str:
        heads, rows = self._table()
        return kit.render("cases.html", heads=heads, rows=rows)

    def __repr__(self) -> str:
        heads, rows = self._table()
        return plain.columns([heads, *([_text(cell) for cell in row] for row in rows)])

    def _table(self) -> tuple[list[str], list[list[Cell]]]:
        rows = {label: _columns(result) for label, result in self.items()}
        heads = list(dict.fromkeys(head for row in rows.values() for head in row))
        cells: list[list[Cell]] = [
            [str(label), *(_cell(row.get(head, "")) for head in heads)]
            for label, row in rows.items()
        ]
        return ["case", *map(str, heads)], cells


class CheckedCases(Cases):
    """A table that also has what each row should be, as an exercise's check does."""

    def __init__(self, results: Mapping[Any, Any], want: Sequence[Any]) -> None:
        super().__init__(results)
        self.want = dict(zip(results, want, strict=True))

    @property
    def failures(self) -> list[Any]:
        """The labels of the rows that are not as wanted."""
        return [label for label, wanted in self.want.items() if _got(self[label]) != wanted]

    @property
    def passed(self) -> bool:
        return bool(self) and not self.failures

    def _repr_html_(self) -> str:
        heads, rows = self._table()
        return kit.render("cases.html", heads=heads, rows=rows, banner=self._banner())

    def __repr__(self) -> str:
        word, sentence = self._banner()
        return plain.paragraphs(f"{word.upper()}  {sentence}", super().__repr__())

    def _banner(self) -> tuple[str, str]:
        right = len(self) - len(self.failures)
        word = "passed" if self.passed else "failed"
        return word, f"{right} of {plain.count(len(self), 'case')} as wanted"

    def _table(self) -> tuple[list[str], list[list[Cell]]]:
        heads, rows = super()._table()
        failures = self.failures
        for row, (label, wanted) in zip(rows, self.want.items(), strict=True):
            words = f"wanted: {_text(_cell(wanted))}"
            row.insert(2, Headline(words, "bad") if label in failures else "as wanted")
        return [*heads[:2], "check", *heads[2:]], rows


def cases(results: Mapping[Any, Any], *, want: Sequence[Any] | None = None) -> Cases:
    """Show a dict from label to result as a table, with a row for each.

    A trace or a timeline shows its verdict, and a suite whether it passed, each with why. A dict
    gives a column for each key. Anything else is shown as text. What is returned is still a dict.

    `want` lists what each row should be: a verdict for a trace or a timeline, True for a suite that
    should pass, and otherwise the value. The table then marks the rows that differ, and has
    `.passed`.
    """
    if not isinstance(results, Mapping):
        raise WorkbenchError(
            'cases() takes a dict from label to result, as in cases({"ls": bench.fire("ls")}).'
        )
    if want is None:
        return Cases(results)
    if not isinstance(want, list | tuple) or len(want) != len(results):
        raise WorkbenchError(
            f"cases() has {plain.count(len(results), 'row')}, so `want` must be a list of as many "
            f"values, not {want!r}."
        )
    return CheckedCases(results, want)


def _got(result: Any) -> Any:
    """What is compared with a row's `want`."""
    if isinstance(result, Trace | Timeline):
        return result.verdict
    if isinstance(result, SuiteResult):
        return result.passed
    return result


def _columns(result: Any) -> Mapping[Any, Any]:
    if isinstance(result, Trace):
        return {"verdict": result, "why": _why(result)}
    if isinstance(result, Timeline):
        return {"verdict": result, "why": f"{timeline.headline(result)}. {summary.alert(result)}"}
    if isinstance(result, SuiteResult):
        return {"verdict": result, "why": f"{suite.headline(result)}. {suite.warning(result)}"}
    if isinstance(result, Mapping):
        return result
    return {"result": result}


def _why(trace: Trace) -> str:
    """A hook that did not work explains more than whatever decided in its place."""
    broken = [run for run in trace.runs if run.fate in summary.BROKEN]
    return " ".join(f"Hook {run.name}: {run.reason}" for run in broken) or trace.why


def _cell(value: Any) -> Cell:
    """Text, or a headline, which has the colour that the result itself shows."""
    if isinstance(value, Trace):
        return summary.headline(value)
    if isinstance(value, Timeline):
        return timeline.verdict(value)
    if isinstance(value, SuiteResult):
        if not value.passed:
            return Headline("failed", "bad")
        return Headline("passed", "warn" if suite.trouble(value) else "good")
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "nothing"
    text = str(value).strip()
    return Headline(text, _TONES[text]) if text in _TONES else text


def _text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell.words
