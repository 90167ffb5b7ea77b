"""Widgets that are live in Jupyter, and still show something where there is no kernel.

A saved notebook holds a widget's last result, as a second output that the live widget hides. A
published page holds its static view, in which every choice was computed beforehand.
"""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets as w
from IPython.display import display

from workbench.notebook.grid import Grid, error_html
from workbench.notebook.static import caption, static_wanted, stylesheet
from workbench.views import kit

_MAX_BUTTONS = 8  # more choices than this get a dropdown


def _display(bundle: dict[str, Any], **arguments: Any) -> None:
    display(bundle, raw=True, **arguments)  # type: ignore[no-untyped-call]


class BaseWidget(w.VBox):  # type: ignore[misc]
    """A widget that also has a static view, and leaves its last result in the notebook."""

    def __init__(self, children: Sequence[w.Widget]) -> None:
        super().__init__()
        self._saved_id = f"wbw-saved-{self.model_id}"
        self._saved_html: str | None = None  # None until it is displayed
        # A <script> in a widget does not run, but a style's `onload` does.
        script = escape(Path(__file__).with_name("live.js").read_text("utf-8"))
        # In JupyterLab, where a saved copy may be open in another tab, live.css hides it instead.
        saved = f".{self._saved_id}:not(.jp-OutputArea *)"
        hiding = f'<style onload="{script}">{saved} {{ display: none; }}</style>'
        styles = kit.stylesheet() + stylesheet("live.css") + hiding
        self.children = [w.HTML(styles, layout={"display": "none"}), *children]
        self.add_class("wbw")

    def to_html(self) -> str:
        """The static view: HTML that switches with no kernel and no scripts."""
        raise NotImplementedError

    def last_result(self) -> str:
        """What it shows now, as HTML. No hook runs for this."""
        raise NotImplementedError

    def save_result(self) -> None:
        """Bring the output that a saved notebook shows up to date."""
        if self._saved_html is not None and self._saved_html != (html := self._saved_output()):
            self._saved_html = html
            _display({"text/html": html}, display_id=self._saved_id, update=True)

    def _saved_output(self) -> str:
        body = kit.render("widgets/saved.html") + self.last_result()
        return f'{stylesheet("saved.css")}<div class="wbw-saved {self._saved_id}">{body}</div>'

    def _ipython_display_(self) -> None:
        _display(self._repr_mimebundle_())
        if not static_wanted():
            self._saved_html = self._saved_output()
            _display({"text/html": self._saved_html}, display_id=self._saved_id)

    def _repr_mimebundle_(self, **arguments: Any) -> dict[str, Any]:
        bundle: dict[str, Any] = super()._repr_mimebundle_(**arguments)
        bundle["text/plain"] = "Interactive output"  # an untrusted notebook shows this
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

    def last_result(self) -> str:
        return caption(self._grid.labels, self._chosen()) + str(self._output.value)

    def _chosen(self) -> tuple[int, ...]:
        return tuple(picker.value for picker in self._pickers)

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
            self._output.value = self._grid.panel(self._chosen())
        except Exception as error:
            self._output.value = error_html(f"{type(error).__name__}: {error}")
        finally:
            self._output.remove_class("wbw-stale")
        self.save_result()
