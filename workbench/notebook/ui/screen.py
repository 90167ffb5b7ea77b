"""The whole screen: the runtime, then compose, fire, see and take away."""

import ipywidgets as w

from workbench import runtimes
from workbench.bench import Workbench
from workbench.notebook.showing import Showing
from workbench.notebook.ui.carrying import Carrier
from workbench.notebook.ui.export_panel import Taking
from workbench.notebook.ui.firing import Firing
from workbench.notebook.ui.hooks import Hooks
from workbench.notebook.ui.parts import Panel, column, drawn, prose, row, said
from workbench.notebook.ui.permissions import Permissions
from workbench.notebook.ui.results_panel import Seeing
from workbench.notebook.ui.state import ScreenState
from workbench.notebook.ui.static_view import still
from workbench.views.summary import imitated


class Screen(Showing):
    """What `bench.ui()` returns."""

    def __init__(self, bench: Workbench) -> None:
        self._desk = desk = ScreenState(bench)
        top, hooks, permissions, firing, seeing, taking = panels = [
            kind(desk) for kind in (Top, Hooks, Permissions, Firing, Seeing, Taking)
        ]
        sides = [
            column(*side).add_class("wbw-side") for side in ((hooks, permissions), (firing, seeing))
        ]
        middle = row(*sides).add_class("wbw-sides").add_class("wbw-wrap")
        super().__init__([top.add_class("wbw-top"), middle, taking.add_class("wbw-bottom")])
        self.add_class("wbw-screen")
        desk.observers += [panel.refresh for panel in panels]
        desk.workspace.observers.append(self._changed)
        desk.changed()

    def to_html(self) -> str:
        return still(self._desk.bench)

    def close(self) -> None:
        """Stop what is running, and stop following the bench."""
        self._desk.cancel()
        self._desk.workspace.observers[:] = [
            each for each in self._desk.workspace.observers if each != self._changed
        ]
        super().close()

    def _changed(self) -> None:
        self._desk.changed()


class Top(Panel):
    """The runtime, and what became of the hooks when it was changed."""

    def __init__(self, desk: ScreenState) -> None:
        super().__init__(desk)
        self.carrier = Carrier(desk.workspace)
        options = [(runtime.title, runtime.name) for runtime in runtimes.every()]
        self.runtime = self.on_change(
            w.Dropdown(options=options, description="Runtime"), self._choose
        )
        self.about, self.notes = prose().add_class("wbw-grow"), prose()
        self.children = [
            row(self.runtime, self.about).add_class("wbw-wrap"),
            self.notes,
            self.problem,
        ]

    def draw(self) -> None:
        runtime, busy = self.workspace.runtime, self.desk.editing or self.desk.running is not None
        self.runtime.value, self.runtime.disabled = runtime.name, busy
        self.runtime.tooltip = "Finish the open hook, or the fire, first" if busy else ""
        self.about.value = said(imitated(runtime.about))

    def _choose(self, name: str) -> None:
        try:
            notes, findings = self.carrier.carry(runtimes.get(name))
            self.notes.value = (
                drawn("notes", notes=notes, findings=findings) if notes or findings else ""
            )
        finally:
            self.refresh()
