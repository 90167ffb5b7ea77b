"""The panels that export the bench, and that show its settings and the Python that rebuilds it."""

from pathlib import Path

import ipywidgets as w

from workbench.analysis.rebuild import python_of
from workbench.errors import WorkbenchError
from workbench.export import Export, settings_texts
from workbench.notebook.ui.components import (
    Panel,
    accordion,
    form,
    html_box,
    render,
    row,
    sentence,
    set_visible,
    tabs,
)
from workbench.notebook.ui.state import ScreenState
from workbench.views import kit
from workbench.views.plain import count
from workbench.workspace.state import BenchState


class ExportPanel(Panel):
    """An export that would remove or loosen protection is shown first, and waits for a yes."""

    def __init__(self, state: ScreenState) -> None:
        super().__init__(state)
        self.folder = w.Text(
            description="Project",
            placeholder="A folder, such as my-repo",
            tooltip=f"A relative path starts at {Path.cwd()}",
            continuous_update=False,
        )
        self.name = w.Text(
            description="Export as",
            tooltip="An export replaces what was exported under its name, and nothing else",
            continuous_update=False,
        )
        self.on_change(self.folder.add_class("wbw-mono"), lambda _: self._choose())
        self.on_change(self.name.add_class("wbw-mono"), lambda _: self._choose())
        preview = self.button("Show the changes", self._preview).add_class("wbw-default")
        export = self.button("Export", self._export, "primary")

        self.asked: Export | None = None
        self.prunes = False
        self.question = html_box().add_class("wbw-grow")
        self.asking = row(
            self.question,
            self.button("Export anyway", lambda: self._export(self.prunes, self.asked)),
            self.button("Do not export", lambda: self._show(None)),
        )
        self.report = w.HTML().add_class("wbw-result")
        self.reported: BenchState | None = None
        self.prune = self.button("Remove left-overs", lambda: self._export(prune=True))
        self.children = [
            form(row(self.folder, self.name, preview, export).add_class("wbw-wrap")),
            self.problem,
            self.asking.add_class("wbw-wrap"),
            self.report,
            row(self.prune),
        ]
        self.add_class("wbw-wide")
        self._show(None)

    def draw(self) -> None:
        self.folder.value, self.name.value = self.state.export_target
        if self.reported == self.workspace.state:
            self.report.remove_class("wbw-stale")
        else:
            self.report.add_class("wbw-stale")

    def _choose(self) -> None:
        self.state.choose_export(self.folder.value.strip(), self.name.value.strip())
        self._show(None)
        self.state.changed()

    def _folder(self) -> Path:
        if self.state.export_folder is None:
            raise WorkbenchError("Name the project's folder first.")
        return self.state.export_folder

    def _preview(self) -> None:
        self._show(None)
        self._show(self.state.export(self._folder(), dry_run=True))

    def _export(self, prune: bool = False, agreed: Export | None = None) -> None:
        self._show(None)
        planned = self.state.export(self._folder(), dry_run=True, prune=prune)
        # A yes holds for what was shown. The bench or the folder may have changed since.
        if set(planned.weakened) <= set(agreed.weakened if agreed else ()):
            self._show(self.state.export(self._folder(), dry_run=False, prune=prune))
            self.state.changed()
            return
        self._show(planned)
        self.asked, self.prunes = planned, prune
        question = "This removes or loosens protection, as listed below. Nothing is written yet."
        if not prune and planned.folder != self.workspace.locations.project:
            name = self.state.export_target.name
            question += f" It replaces what was exported as `{name}`; another name keeps that."
        self.question.value = sentence(question, "warn")
        set_visible(self.asking, True)

    def _show(self, export: Export | None) -> None:
        self.report.value = kit.embed(export) if export is not None else ""
        self.reported = self.workspace.state.copy()
        self.report.remove_class("wbw-stale")
        set_visible(self.asking, False)
        # Pruning exports too, so it is offered only after a real export.
        set_visible(self.prune, export is not None and export.left_over and not export.dry_run)


class CodePanel(Panel):
    def __init__(self, state: ScreenState) -> None:
        super().__init__(state)
        self.settings = html_box()
        self.python = html_box()
        pages = tabs({"Settings": self.settings, "Python": self.python})
        self.fold = accordion("As settings, and as Python", pages, self.problem)
        self.on_change(self.fold, lambda _: self.refresh(), "selected_index")
        self.children = [self.fold]

    def draw(self) -> None:
        if self.fold.selected_index is not None:  # computed only while it is open
            # The Python first, since the settings cannot be shown while an edit is unsaved.
            code = python_of(self.workspace, self._only_on_the_screen())
            self.python.value = render("python", code=code)
            self.settings.value = ""
            self.settings.value = render("files", files=settings_texts(self.workspace))

    def _only_on_the_screen(self) -> list[str]:
        unsaved = self.state.edits.unsaved.keys() - self.workspace.state.edits.keys()
        left_out = [f"the unsaved edit of {path}" for path in sorted(unsaved)]
        if tests := self.state.kept.tests:
            left_out.append(f"the screen's {count(len(tests), 'test')}; save them as a suite")
        return left_out
