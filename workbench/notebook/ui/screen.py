"""The whole screen: the project on top, the policy left, fires right, and export at the bottom."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import ipywidgets as w

from workbench import runtimes
from workbench.bench import Workbench, workspace_of
from workbench.engine.runtime import Runtime
from workbench.errors import WorkbenchError
from workbench.notebook.ui.components import (
    Panel,
    accordion,
    column,
    form,
    heading,
    html_box,
    render,
    row,
    sentence,
    set_children,
)
from workbench.notebook.ui.export_panel import CodePanel, ExportPanel
from workbench.notebook.ui.fire_panel import FirePanel
from workbench.notebook.ui.history import edits
from workbench.notebook.ui.hooks_panel import HooksPanel
from workbench.notebook.ui.permissions_panel import PermissionsPanel
from workbench.notebook.ui.results_panel import ResultsPanel
from workbench.notebook.ui.runtime_switch import switch_to
from workbench.notebook.ui.saving import Saving
from workbench.notebook.ui.saving.panel import SavingPanel
from workbench.notebook.ui.state import ScreenState
from workbench.notebook.ui.static_view import static_html
from workbench.notebook.ui.tests_panel import TestsPanel
from workbench.notebook.widgets import BaseWidget
from workbench.views import kit
from workbench.views.summary import imitated
from workbench.workspace import Workspace, existing_folder
from workbench.workspace.cells import running_cells
from workbench.workspace.state import Sandbox

_SANDBOXES = [("in the sandbox", True), ("in a throw-away copy, with no isolation", "copy")]


class Screen(BaseWidget):
    """What `bench.ui()` returns. It has a page for each folder that was opened, and shows one."""

    def __init__(self, bench: Workbench, move_bench: Callable[[Workspace], None]) -> None:
        self._bench = bench
        self._move_bench = move_bench
        self._pages: list[Page] = []  # the one that is shown is last
        self._shown = column()
        self._cells = running_cells()
        self.saving = Saving(workspace_of(bench), self._states, self._replace_pages)
        super().__init__([self._shown])
        self.add_class("wbw-screen")
        self._replace_pages([ScreenState(bench)])
        if self._cells:
            self._cells.shell.events.register("post_run_cell", self._after_cell)

    def _states(self) -> list[ScreenState]:
        return [page.state for page in self._pages]

    @property
    def _state(self) -> ScreenState:
        return self._pages[-1].state

    def follow_project(self) -> None:
        self._state.follow_project()

    def to_html(self) -> str:
        return static_html(self._bench)

    def last_result(self) -> str:
        entry = self._pages[-1].results.shown
        hooks = []
        since = []
        with suppress(WorkbenchError):  # the hooks' panel says why they cannot be read
            hooks = self._bench.hooks
            if entry:
                since = edits(entry.policy, self._state.snapshot())
        listed = render(
            "last", runtime=self._state.workspace.runtime, hooks=hooks, entry=entry, since=since
        )
        return listed + (kit.embed(entry.result) if entry else "")

    def close(self) -> None:
        """Stop what is running, and stop following the bench."""
        if self._cells:
            self._cells.shell.events.unregister("post_run_cell", self._after_cell)
            self._cells = None
        self.saving.stop()
        self._leave_pages()
        super().close()

    def _leave_pages(self) -> None:
        for page in self._pages:
            page.state.close()
            if self._changed in page.state.workspace.observers:
                page.state.workspace.observers.remove(self._changed)

    def _replace_pages(self, states: list[ScreenState]) -> None:
        self._leave_pages()
        self._pages = [self._new_page(state) for state in states]
        self._show(self._pages[-1])

    def _open(self, folder: str, sandbox: Sandbox) -> None:
        """Make the bench that of a project from disk. What it held stays on its own page."""
        runtime, note = _runtime_for(folder, self._state.workspace.runtime)
        bench = Workbench.load(folder, runtime, sandbox=sandbox)
        for page in self._pages:
            if page.state.workspace.locations == workspace_of(bench).locations:
                self._show(page)
                return
        page = self._new_page(ScreenState(bench))
        page.runtime.notes.value = sentence(note)
        self._show(page)

    def _new_page(self, state: ScreenState) -> "Page":
        page = Page(state, self._open, self.saving)
        page.results.on_shown = self.save_result
        state.workspace.observers.append(self._changed)
        return page

    def _show(self, page: "Page") -> None:
        others = [other for other in self._pages if other is not page]
        self._pages = [*others, page]
        self._move_bench(page.state.workspace)
        page.project.offer_back({other.state: partial(self._show, other) for other in others})
        self._shown.children = [page]
        page.state.follow_project()
        page.state.changed()

    def _changed(self) -> None:
        # The bench holds this method, and with it the screen, which `ui` only refers to weakly.
        self._state.changed()

    def _after_cell(self, _result: object) -> None:
        """A cell can change a bench unnoticed, as through `bench.judge`."""
        self.follow_project()
        if self.saving.file:
            self._state.save()


def _runtime_for(folder: str, present: Runtime) -> tuple[str | None, str]:
    """The runtime to open a folder with, where the folder does not say; and a note on that."""
    project, owner = runtimes.project_of(existing_folder(folder, "project"))
    used = [runtimes.get(name) for name in runtimes.used_in(project)]
    if owner or runtimes.plugin_owners(project) or len(used) == 1:
        return None, ""
    if not used:
        return present.name, f"This project has no hooks yet. You are writing for {present.title}."
    chosen = present if present in used else used[0]
    others = " and ".join(runtime.title for runtime in used if runtime is not chosen)
    return chosen.name, f"This project also has settings for {others}. Runtime shows them."


class Page(w.VBox):  # type: ignore[misc]
    """The panels for one project."""

    def __init__(
        self, state: ScreenState, open: Callable[[str, Sandbox], None], saving: Saving
    ) -> None:
        self.state = state
        self.project = ProjectPanel(state, open)
        saved = SavingPanel(state, saving)
        self.results = ResultsPanel(state)
        self.runtime = runtime = RuntimePanel(state)
        hooks = HooksPanel(state)
        permissions = PermissionsPanel(state)
        tests = TestsPanel(state)
        fire = FirePanel(state)
        export = ExportPanel(state)
        code = CodePanel(state)

        opening = row(self.project.add_class("wbw-grow"), saved.status).add_class("wbw-project")
        top = column(runtime, opening, saved.notices).add_class("wbw-top")
        left = column(hooks, permissions, tests).add_class("wbw-side")
        right = column(fire, self.results).add_class("wbw-side")
        middle = row(left, right).add_class("wbw-sides").add_class("wbw-wrap")
        bottom = column(heading("Save and export"), saved, export, code).add_class("wbw-bottom")
        super().__init__([top, middle, bottom])
        for panel in (runtime, hooks, permissions, tests, fire, self.results, export, code):
            state.observers.append(panel.refresh)
        state.saving_observers += [saving.save, saved.refresh]


class ProjectPanel(Panel):
    """Opens a folder, and goes back to what was open before."""

    def __init__(self, state: ScreenState, open: Callable[[str, Sandbox], None]) -> None:
        super().__init__(state)
        self.open_folder = open
        self.folder = w.Text(
            description="Folder", placeholder="Such as ~/code/my-repo", continuous_update=False
        )
        self.on_enter(self.folder.add_class("wbw-mono"), self._open)
        self.sandbox = w.Dropdown(options=_SANDBOXES, description="Its hooks run")
        button = self.button("Open", self._open, "primary").add_class("wbw-default")
        title = "Open a project folder"
        if project := self.workspace.locations.project:
            title = f"Project: {project}"
        self.fold = accordion(title, form(row(self.folder, self.sandbox, button)), self.problem)
        self.back = row().add_class("wbw-wrap")
        self.children = [row(self.fold.add_class("wbw-grow"), self.back).add_class("wbw-project")]

    def offer_back(self, others: dict[ScreenState, Callable[[], None]]) -> None:
        buttons = []
        for state, show in others.items():
            project = state.workspace.locations.project
            name = project.name if project else "the scratch project"
            buttons.append(self.button(f"Back to {name}", show, "chip"))
        set_children(self.back, buttons)

    def _open(self) -> None:
        if not self.folder.value.strip():
            raise WorkbenchError("Name the project's folder first.")
        if self.state.running:
            raise WorkbenchError("Wait for the fire, or cancel it, first.")
        self.open_folder(self.folder.value.strip(), self.sandbox.value)
        self.fold.selected_index = None


class RuntimePanel(Panel):
    """The runtime, and what became of the hooks when it was changed."""

    def __init__(self, state: ScreenState) -> None:
        super().__init__(state)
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
        self.about.value = sentence(imitated(self.workspace.load().about))

    def _choose(self, name: str) -> None:
        try:
            notes, findings = switch_to(self.workspace, runtimes.get(name))
            self.notes.value = ""
            if notes or findings:
                self.notes.value = render("notes", notes=notes, findings=findings)
        finally:
            self.refresh()
