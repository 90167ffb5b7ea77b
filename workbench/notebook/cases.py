"""`cases()`: several results side by side, as a small table."""

from collections.abc import Mapping
from typing import Any

from workbench.engine.trace import Trace
from workbench.errors import WorkbenchError
from workbench.views import kit, plain, summary


class Cases(dict[Any, Any]):
    """A dict from label to result, which shows as a table."""

    def _repr_html_(self) -> str:
        heads, rows = self._table()
        return kit.render("cases.html", heads=heads, rows=rows)

    def __repr__(self) -> str:
        heads, rows = self._table()
        return plain.columns([heads, *([_text(cell) for cell in row] for row in rows)])

    def _table(self) -> tuple[list[str], list[list[Any]]]:
        rows = {label: _columns(result) for label, result in self.items()}
        heads = list(dict.fromkeys(head for row in rows.values() for head in row))
        cells = [
            [str(label), *(_cell(row.get(head, "")) for head in heads)]
            for label, row in rows.items()
        ]
        return ["case", *map(str, heads)], cells


def cases(results: Mapping[Any, Any]) -> Cases:
    """Show a dict from label to result as a table, with a row for each.

    A trace shows its verdict, and why. A dict gives a column for each key.
    Anything else is shown as text. What is returned is still a dict.
    """
    if not isinstance(results, Mapping):
        raise WorkbenchError(
            'cases() takes a dict from label to result, as in cases({"ls": bench.fire("ls")}).'
        )
    return Cases(results)


def _columns(result: Any) -> Mapping[Any, Any]:
    if isinstance(result, Trace):
        return {"verdict": result, "why": _why(result)}
    if isinstance(result, Mapping):
        return result
    return {"result": result}


def _why(trace: Trace) -> str:
    """A hook that did not work explains more than whatever decided in its place."""
    broken = [run for run in trace.runs if run.fate in summary.BROKEN]
    return " ".join(f"Hook {run.name}: {run.reason}" for run in broken) or trace.why


def _cell(value: Any) -> Any:
    """Text, or for a trace its headline, which has the colour that the trace itself shows."""
    if isinstance(value, Trace):
        return summary.headline(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "nothing"
    return str(value)


def _text(cell: Any) -> str:
    return cell if isinstance(cell, str) else str(cell.words)
