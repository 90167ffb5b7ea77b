"""The panel that shows the settings files and the Python that rebuilds the bench, and exports."""

from pathlib import Path

import ipywidgets as w

from workbench.errors import WorkbenchError
from workbench.export import settings_texts
from workbench.notebook.ui.components import (
    Panel,
    accordion,
    column,
    html_box,
    render,
    report_html,
    row,
    sentence,
    tabs,
)
from workbench.notebook.ui.state import ScreenState


class ExportPanel(Panel):
    def __init__(self, state: ScreenState) -> None:
        super().__init__(state)
        self.settings = html_box()
        self.python = html_box()
        self.exported = w.HTML().add_class("wbw-result")
        self.folder = w.Text(description="Project", placeholder="A folder, such as my-repo")
        self.folder.add_class("wbw-mono")
        preview = self.button("Show the changes", lambda: self._export(dry_run=True))
        export = self.button("Export", lambda: self._export(dry_run=False), "primary")
        hint = sentence(
            f"Merges into the settings that are there. A relative path starts at {Path.cwd()}."
        )
        pages = {
            "Settings": self.settings,
            "Python": self.python,
            "Export": column(row(self.folder, preview, export), html_box(hint), self.exported),
        }
        self.fold = accordion("Take away: settings, Python, export", tabs(pages), self.problem)
        self.on_change(self.fold, lambda _: self.refresh(), "selected_index")
        self.children = [self.fold]

    def draw(self) -> None:
        self.exported.value = self.problem.value = ""
        if self.fold.selected_index is not None:  # computed only while it is open
            self.settings.value = render("files", files=settings_texts(self.workspace))
            self.python.value = render("files", files={"": self.state.bench.to_python()})

    def _export(self, dry_run: bool) -> None:
        self.exported.value = ""
        if not self.folder.value.strip():
            raise WorkbenchError("Name the project's folder first.")
        folder = Path(self.folder.value.strip()).expanduser()
        self.exported.value = report_html(self.state.bench.export(folder, dry_run=dry_run))
