"""An Apply button for each fix that is an edit."""

from collections.abc import Iterable
from functools import partial

import ipywidgets as w

from workbench.engine.edits import Edit
from workbench.engine.findings import Finding
from workbench.errors import WorkbenchError
from workbench.notebook.ui.components import Panel, html_box, row, sentence, set_visible
from workbench.workspace.editing import apply_edit, is_of_a_loaded_file, text_now

_MOST_BUTTONS = 10


class FixButtons(w.VBox):  # type: ignore[misc]
    """A loaded file gets an unsaved edit, as if it had been typed. Nothing is written to disk."""

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self.add_class("wbw-column")
        self.panel = panel
        self.state = panel.state
        self.rows: dict[Edit, w.HBox] = {}

    def draw(self, findings: Iterable[Finding]) -> None:
        offered = {each.edit: each for each in findings if each.edit and self._fits(each.edit)}
        rows = {
            edit: self.rows.pop(edit, None) or self._new_row(edit, finding)
            for edit, finding in list(offered.items())[:_MOST_BUTTONS]
        }
        gone, self.rows = self.rows, rows
        self.children = list(rows.values())
        set_visible(self, rows)
        for old in gone.values():
            for widget in (*old.children, old):
                widget.close()

    def _new_row(self, edit: Edit, finding: Finding) -> w.HBox:
        label = html_box().add_class("wbw-grow")
        label.value = sentence(f"The fix for `{finding.code}` in {finding.hook or finding.where}")
        tooltip = f"Edit {edit.draft or edit.file}"
        return row(label, self.panel.button("Apply", partial(self._apply, edit), tooltip=tooltip))

    def _fits(self, edit: Edit) -> bool:
        """An edit holds a whole text, so it would undo whatever was changed since its trial."""
        workspace, files = self.state.workspace, self.state.edits
        if is_of_a_loaded_file(workspace, edit) and not files.can_edit(edit.path):
            return False
        if edit.path in files.unsaved and not edit.draft:
            return files.unsaved[edit.path].text == edit.before
        return text_now(workspace, edit) == edit.before

    def _apply(self, edit: Edit) -> None:
        if self.state.editing:
            raise WorkbenchError("Save or cancel the hook that you are writing first.")
        if not self._fits(edit):
            raise WorkbenchError(f"{edit.file}: has changed since this fix was tried.")
        if is_of_a_loaded_file(self.state.workspace, edit):
            self.state.edits.open(edit.path)
            self.state.edits.change(edit.path, edit.after)
        else:
            apply_edit(self.state.workspace, edit)
