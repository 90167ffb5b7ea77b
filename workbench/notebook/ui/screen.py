"""The whole screen: the runtime on top, the policy left, fires right, and export at the bottom."""

import ipywidgets as w

from workbench import runtimes
from workbench.bench import Workbench
from workbench.notebook.ui.components import Panel, column, html_box, render, row, sentence
from workbench.notebook.ui.export_panel import ExportPanel
from workbench.notebook.ui.fire_panel import FirePanel
from workbench.notebook.ui.hooks_panel import HooksPanel
from workbench.notebook.ui.permissions_panel import PermissionsPanel
from workbench.notebook.ui.results_panel import ResultsPanel
from workbench.notebook.ui.runtime_switch import RuntimeSwitcher
from workbench.notebook.ui.state import ScreenState
from workbench.notebook.ui.static_view import static_html
from workbench.notebook.widgets import BaseWidget
from workbench.views.summary import imitated


class Screen(BaseWidget):
    """What `bench.ui()` returns."""

    def __init__(self, bench: Workbench) -> None:
        self._state = state = ScreenState(bench)
        runtime = RuntimePanel(state).add_class("wbw-top")
        hooks = HooksPanel(state)
        permissions = PermissionsPanel(state)
        fire = FirePanel(state)
        results = ResultsPanel(state)
        export = ExportPanel(state).add_class("wbw-bottom")

        left = column(hooks, permissions).add_class("wbw-side")
        right = column(fire, results).add_class("wbw-side")
        middle = row(left, right).add_class("wbw-sides").add_class("wbw-wrap")
        super().__init__([runtime, middle, export])
        self.add_class("wbw-screen")

        for panel in (runtime, hooks, permissions, fire, results, export):
            state.observers.append(panel.refresh)
        state.workspace.observers.append(self._changed)
        state.changed()

    def to_html(self) -> str:
        return static_html(self._state.bench)

    def close(self) -> None:
        """Stop what is running, and stop following the bench."""
        self._state.cancel()
        observers = self._state.workspace.observers
        if self._changed in observers:
            observers.remove(self._changed)
        super().close()

    def _changed(self) -> None:
        # The bench holds this method, and with it the screen, which `ui` only refers to weakly.
        self._state.changed()


class RuntimePanel(Panel):
    """The runtime, and what became of the hooks when it was changed."""

    def __init__(self, state: ScreenState) -> None:
        super().__init__(state)
        self.switcher = RuntimeSwitcher(state.workspace)
        options = [(runtime.title, runtime.name) for runtime in runtimes.every()]
        self.runtime = self.on_change(
            w.Dropdown(options=options, description="Runtime"), self._choose
        )
        self.about = html_box().add_class("wbw-grow")
        self.notes = html_box()
        self.children = [
            row(self.runtime, self.about).add_class("wbw-wrap"),
            self.notes,
            self.problem,
        ]

    def draw(self) -> None:
        runtime = self.workspace.runtime
        busy = self.state.editing or self.state.running is not None
        self.runtime.value = runtime.name
        self.runtime.disabled = busy
        self.runtime.tooltip = "Finish the open hook, or the fire, first" if busy else ""
        self.about.value = sentence(imitated(runtime.about))

    def _choose(self, name: str) -> None:
        try:
            notes, findings = self.switcher.switch_to(runtimes.get(name))
            self.notes.value = ""
            if notes or findings:
                self.notes.value = render("notes", notes=notes, findings=findings)
        finally:
            self.refresh()
