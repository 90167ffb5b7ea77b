"""Explorers: a function and a few choices, to be switched through."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import redirect_stdout
from html import escape
from io import StringIO
from itertools import product
from math import prod
from typing import Any

import ipywidgets as w

from workbench.errors import WorkbenchError
from workbench.notebook.showing import Showing, static_wanted, switcher

MOST_COMBINATIONS = 200
"""The most that a static view computes."""
_MOST_BUTTONS = 8

Choices = Mapping[Any, Any] | Iterable[Any]


def explore(function: Callable[..., Any], /, **choices: Choices) -> "Explorer":
    """Show what a function returns for each combination of its arguments.

    Each keyword is one argument, with its values as a list, or as a dict from label to value. The function
    returns any result of the workbench, or text. In Jupyter it is called at each click. `.to_html()` calls
    it for every combination, and gives HTML that switches with no kernel; so does displaying the explorer
    while the environment variable `WORKBENCH_STATIC` is set.
    """
    if not choices:
        raise WorkbenchError("explore() needs choices, as in explore(attempt, exit_code=[0, 1, 2]).")
    try:
        inspect.signature(function).bind(**choices)
    except TypeError as error:
        raise WorkbenchError(f"explore(): the choices do not fit the function: {error}.") from None
    return Explorer(function, {name: _labelled(name, values) for name, values in choices.items()})


class Explorer(Showing):
    """What `explore` returns."""

    def __init__(self, function: Callable[..., Any], choices: dict[str, list[tuple[str, Any]]]) -> None:
        self._function, self._choices = function, choices
        self._labels = {name.replace("_", " ").strip(): [label for label, _ in row] for name, row in choices.items()}
        self._computed = self._compute() if static_wanted() else None  # now, so that a failure fails the cell
        self._pickers = [self._picker(title, labels) for title, labels in self._labels.items()]
        self._output = w.HTML().add_class("wbw-result")
        super().__init__([*self._pickers, self._output])
        self.add_class("wbw-explorer")
        self._show()

    def to_html(self) -> str:
        return switcher(self._labels, self._computed or self._compute())

    def _picker(self, title: str, labels: list[str]) -> w.Widget:
        kind = w.ToggleButtons if len(labels) <= _MOST_BUTTONS else w.Dropdown
        picker = kind(options=[(label, index) for index, label in enumerate(labels)], description=title)
        picker.observe(lambda _: self._show(), "value")
        return picker

    def _show(self) -> None:
        chosen = tuple(picker.value for picker in self._pickers)
        self._output.add_class("wbw-stale")
        try:
            self._output.value = self._computed[chosen] if self._computed else self._panel(chosen)
        except Exception as error:
            self._output.value = _problem(f"{type(error).__name__}: {error}")
        finally:
            self._output.remove_class("wbw-stale")

    def _compute(self) -> dict[tuple[int, ...], str]:
        sizes = [len(row) for row in self._choices.values()]
        if prod(sizes) > MOST_COMBINATIONS:
            raise WorkbenchError(f"A static view holds {MOST_COMBINATIONS} combinations at most, not {prod(sizes)}.")
        return {chosen: self._panel(chosen) for chosen in product(*map(range, sizes))}

    def _panel(self, chosen: tuple[int, ...]) -> str:
        """What the function prints and returns. A refusal by the workbench is an outcome like any other."""
        arguments = {name: row[index][1] for (name, row), index in zip(self._choices.items(), chosen, strict=True)}
        with redirect_stdout(StringIO()) as printed:
            try:
                html = _html(self._function(**arguments))
            except WorkbenchError as error:
                html = _problem(str(error))
        return _html(printed.getvalue() or None) + html


def _labelled(name: str, values: Choices) -> list[tuple[str, Any]]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise WorkbenchError(f"explore(): {name} takes a list, or a dict from label to value, not {values!r}.")
    pairs = list(values.items()) if isinstance(values, Mapping) else [(value, value) for value in values]
    if not pairs:
        raise WorkbenchError(f"explore(): {name} has no choices.")
    return [(str(label) or '""', value) for label, value in pairs]


def _html(result: Any) -> str:
    if isinstance(result, list | tuple):
        return "".join(map(_html, result))
    if hasattr(result, "_repr_html_"):
        return str(result._repr_html_())
    return "" if result is None else f"<pre>{escape(str(result))}</pre>"


def _problem(message: str) -> str:
    return f'<p class="wbw-problem" role="alert">{escape(message)}</p>'
