"""Take away: the live settings, the Python that rebuilds the bench, and export."""

from pathlib import Path

import ipywidgets as w

from workbench.errors import WorkbenchError
from workbench.export import settings_texts
from workbench.notebook.ui.parts import Panel, column, drawn, fold, picture, prose, row, said
from workbench.notebook.ui.state import ScreenState


class Taking(Panel):
    def __init__(self, desk: ScreenState) -> None:
        super().__init__(desk)
        self.settings, self.python, self.exported = (
            prose(),
            prose(),
            w.HTML().add_class("wbw-result"),
        )
        self.folder = w.Text(
            description="Project", placeholder="A folder, such as my-repo"
        ).add_class("wbw-mono")
        preview = self.button("Show the changes", lambda: self._export(dry_run=True))
        export = self.button("Export", lambda: self._export(dry_run=False), "primary")
        hint = prose(
            said(
                f"Merges into the settings that are there. A relative path starts at {Path.cwd()}."
            )
        )
        pages = {
            "Settings": self.settings,
            "Python": self.python,
            "Export": column(row(self.folder, preview, export), hint, self.exported),
        }
        self.fold = fold(
            "Take away: settings, Python, export",
            w.Tab([*pages.values()], titles=[*pages]),
            self.problem,
        )
        self.on_change(self.fold, lambda _: self.refresh(), "selected_index")
        self.children = [self.fold]

    def draw(self) -> None:
        self.exported.value = self.problem.value = ""
        if self.fold.selected_index is not None:
            self.settings.value = drawn("files", files=settings_texts(self.workspace))
            self.python.value = drawn("files", files={"": self.desk.bench.to_python()})

    def _export(self, dry_run: bool) -> None:
        self.exported.value = ""
        if not self.folder.value.strip():
            raise WorkbenchError("Name the project's folder first.")
        folder = Path(self.folder.value.strip()).expanduser()
        self.exported.value = picture(self.desk.bench.export(folder, dry_run=dry_run))
