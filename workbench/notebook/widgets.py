"""Widgets with two views: a live one for Jupyter, and static HTML for a page with no kernel."""

from collections.abc import Sequence
from typing import Any

import ipywidgets as w

from workbench.notebook.grid import Grid, error_html
from workbench.notebook.static import static_wanted, stylesheet
from workbench.views import kit

_MAX_BUTTONS = 8  # more choices than this get a dropdown


class BaseWidget(w.VBox):  # type: ignore[misc]
    """A widget that also has a static view."""

    def __init__(self, children: Sequence[w.Widget]) -> None:
        styles = w.HTML(kit.stylesheet() + stylesheet("live.css"), layout={"display": "none"})
        super().__init__([styles, *children])
        self.add_class("wbw")

    def to_html(self) -> str:
        """The static view: HTML that switches with no kernel and no scripts."""
        raise NotImplementedError

    def _repr_mimebundle_(self, **arguments: Any) -> dict[str, Any]:
        bundle: dict[str, Any] = super()._repr_mimebundle_(**arguments)
        if static_wanted():
            bundle["text/html"] = self.to_html()
        return bundle


class Explorer(BaseWidget):
    """What `explore` returns."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._static = ""
        if static_wanted():
            # Computed now, because an error raised while displaying would not fail the cell.
            self._static = grid.to_html()
        self._pickers = [self._picker(title, labels) for title, labels in grid.labels.items()]
        self._output = w.HTML().add_class("wbw-result")
        super().__init__([*self._pickers, self._output])
        self.add_class("wbw-explorer")
        self._show()

    def to_html(self) -> str:
        return self._static or self._grid.to_html()

    def _picker(self, title: str, labels: list[str]) -> w.Widget:
        kind = w.ToggleButtons if len(labels) <= _MAX_BUTTONS else w.Dropdown
        picker = kind(
            options=[(label, index) for index, label in enumerate(labels)], description=title
        )
        picker.observe(lambda _: self._show(), "value")
        return picker

    def _show(self) -> None:
        self._output.add_class("wbw-stale")
        try:
            self._output.value = self._grid.panel(tuple(picker.value for picker in self._pickers))
        except Exception as error:
            self._output.value = error_html(f"{type(error).__name__}: {error}")
        finally:
            self._output.remove_class("wbw-stale")
