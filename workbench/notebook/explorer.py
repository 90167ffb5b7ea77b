"""Explorers: a function and a few choices, to be switched through."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import redirect_stdout
from html import escape
from io import StringIO
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Any

from workbench.errors import WorkbenchError
from workbench.notebook import require_widgets
from workbench.notebook.static import switcher

if TYPE_CHECKING:
    from workbench.notebook.showing import Explorer

MOST_COMBINATIONS = 200
"""The most that a static view computes."""

Choices = Mapping[Any, Any] | Iterable[Any]


def explore(function: Callable[..., Any], /, **choices: Choices) -> "Explorer":
    """Show what a function returns for each combination of its arguments.

    Each keyword is one argument, with its values as a list, or as a dict from label to value. The function
    returns any result of the workbench, or text. In Jupyter it is called at each click. `.to_html()` calls
    it for every combination, and gives HTML that switches with no kernel; so does displaying the explorer
    while the environment variable `WORKBENCH_STATIC` is set.
    """
    if not choices:
        raise WorkbenchError(
            "explore() needs choices, as in explore(attempt, exit_code=[0, 1, 2])."
        )
    try:
        inspect.signature(function).bind(**choices)
    except TypeError as error:
        raise WorkbenchError(f"explore(): the choices do not fit the function: {error}.") from None
    require_widgets()
    from workbench.notebook.showing import Explorer

    return Explorer(Grid(function, choices))


class Grid:
    """A function's outcome, as HTML, at each combination of choices; a combination is a position in each row."""

    def __init__(self, function: Callable[..., Any], choices: Mapping[str, Choices]) -> None:
        self.function = function
        self.rows = {name: _labelled(name, values) for name, values in choices.items()}
        self.labels = {
            name.replace("_", " "): [label for label, _ in row] for name, row in self.rows.items()
        }

    def panel(self, chosen: tuple[int, ...]) -> str:
        """What the function prints and returns. A refusal by the workbench is an outcome like any other."""
        arguments = {
            name: row[index][1]
            for (name, row), index in zip(self.rows.items(), chosen, strict=True)
        }
        with redirect_stdout(StringIO()) as printed:
            try:
                html = _html(self.function(**arguments))
            except WorkbenchError as error:
                html = problem(str(error))
        return _html(printed.getvalue() or None) + html

    def to_html(self) -> str:
        sizes = [len(row) for row in self.rows.values()]
        if prod(sizes) > MOST_COMBINATIONS:
            raise WorkbenchError(
                f"A static view holds {MOST_COMBINATIONS} combinations at most, not {prod(sizes)}."
            )
        return switcher(
            self.labels, {chosen: self.panel(chosen) for chosen in product(*map(range, sizes))}
        )


def _labelled(name: str, values: Choices) -> list[tuple[str, Any]]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise WorkbenchError(
            f"explore(): {name} takes a list, or a dict from label to value, not {values!r}."
        )
    pairs = (
        list(values.items())
        if isinstance(values, Mapping)
        else [(value, value) for value in values]
    )
    if not pairs:
        raise WorkbenchError(f"explore(): {name} has no choices.")
    return [(str(label) or '""', value) for label, value in pairs]


def _html(result: Any) -> str:
    if isinstance(result, list | tuple):
        return "".join(map(_html, result))
    if hasattr(result, "_repr_html_"):
        return str(result._repr_html_())
    return "" if result is None else f"<pre>{escape(str(result))}</pre>"


def problem(message: str) -> str:
    return f'<p class="wbw-problem" role="alert">{escape(message)}</p>'
