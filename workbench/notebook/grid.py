"""A function's result, as HTML, for each combination of choices for its arguments."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import redirect_stdout
from html import escape
from io import StringIO
from itertools import product
from math import prod
from typing import Any, NamedTuple

from workbench.errors import WorkbenchError
from workbench.notebook.static import switcher

MAX_COMBINATIONS = 200
"""The most that a static view computes."""

Choices = Mapping[Any, Any] | Iterable[Any]


class Choice(NamedTuple):
    label: str
    value: Any


class Grid:
    """Each argument has a row of choices. A combination is one index into each row."""

    def __init__(self, function: Callable[..., Any], choices: Mapping[str, Choices]) -> None:
        self.function = function
        self.rows = {name: _row(name, values) for name, values in choices.items()}
        self.labels = {
            name.replace("_", " "): [choice.label for choice in row]
            for name, row in self.rows.items()
        }

    def panel(self, combination: tuple[int, ...]) -> str:
        """What the function prints and returns. A WorkbenchError is shown as its result."""
        arguments = {
            name: row[index].value
            for (name, row), index in zip(self.rows.items(), combination, strict=True)
        }
        with redirect_stdout(StringIO()) as printed:
            try:
                html = _html(self.function(**arguments))
            except WorkbenchError as error:
                html = error_html(str(error))
        return _html(printed.getvalue() or None) + html

    def to_html(self) -> str:
        sizes = [len(row) for row in self.rows.values()]
        if prod(sizes) > MAX_COMBINATIONS:
            raise WorkbenchError(
                f"A static view holds {MAX_COMBINATIONS} combinations at most, not {prod(sizes)}."
            )
        combinations = product(*map(range, sizes))
        panels = {combination: self.panel(combination) for combination in combinations}
        return switcher(self.labels, panels)


def error_html(message: str) -> str:
    return f'<p class="wbw-problem" role="alert">{escape(message)}</p>'


def _row(name: str, values: Choices) -> list[Choice]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise WorkbenchError(
            f"explore(): {name} takes a list, or a dict from label to value, not {values!r}."
        )
    if isinstance(values, Mapping):
        pairs = list(values.items())
    else:
        pairs = [(value, value) for value in values]
    if not pairs:
        raise WorkbenchError(f"explore(): {name} has no choices.")
    return [Choice(str(label) or '""', value) for label, value in pairs]


def _html(result: Any) -> str:
    if result is None:
        return ""
    if isinstance(result, list | tuple):
        return "".join(map(_html, result))
    if hasattr(result, "_repr_html_"):
        return str(result._repr_html_())
    return f"<pre>{escape(str(result))}</pre>"
