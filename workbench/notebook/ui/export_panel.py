"""The panel that shows the settings files and the Python that rebuilds the bench, and exports."""

from pathlib import Path

import ipywidgets as w

from workbench.errors import WorkbenchError
from workbench.export import settings_texts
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


class ExportPanel(Panel):
    def __init__(self, state: ScreenState) -> None:
        super().__init__(state)
        self.settings = html_box()
        self.python = html_box()
        self.exported = w.HTML().add_class("wbw-result")
        self.folder = w.Text(
            str(self.workspace.locations.project or ""),
            description="Project",
            placeholder="A folder, such as my-repo",
            continuous_update=False,
        )
        self.prune = self.button("Remove left-overs", lambda: self._export(False, prune=True))
        self.on_change(self.folder, lambda _: self.refresh())
        self.folder.add_class("wbw-mono")
        preview = self.button("Show the changes", lambda: self._export(dry_run=True))
        preview.add_class("wbw-default")
        export = self.button("Export", lambda: self._export(dry_run=False), "primary")
        hint = sentence(
            f"Merges into the settings that are there. A relative path starts at {Path.cwd()}."
        )
        pages = {
            "Settings": self.settings,
            "Python": self.python,
            "Export": form(
                row(self.folder, preview, export), html_box(hint), self.exported, row(self.prune)
            ),
        }
        self.fold = accordion("Take away: settings, Python, export", tabs(pages), self.problem)
        self.on_change(self.fold, lambda _: self.refresh(), "selected_index")
        self.children = [self.fold]

    def draw(self) -> None:
        self.exported.value = self.problem.value = ""
        set_visible(self.prune, False)
        if self.fold.selected_index is not None:  # computed only while it is open
            self.settings.value = render("files", files=settings_texts(self.workspace))
            self.python.value = render(
                "python", code=self.state.bench.to_python(), left_out=self._not_in_python()
            )

    def _not_in_python(self) -> list[str]:
        return [f"your unsaved edit of {file.label}" for file in self.state.edits.unsaved.values()]

    def _export(self, dry_run: bool, prune: bool = False) -> None:
        self.exported.value = ""
        if not self.folder.value.strip():
            raise WorkbenchError("Name the project's folder first.")
        folder = Path(self.folder.value.strip()).expanduser()
        export = self.state.bench.export(folder, dry_run=dry_run, prune=prune)
        self.exported.value = kit.embed(export)
        # Pruning exports too, so it is offered only after a real export.
        set_visible(self.prune, export.left_over and not dry_run)
