"""The editor for a loaded project's scripts and settings."""

from collections.abc import Callable
from pathlib import Path

import ipywidgets as w

from workbench.notebook.ui.components import (
    EditorPanel,
    UndoBar,
    html_box,
    render,
    row,
    sentence,
    set_visible,
    text_area,
)
from workbench.notebook.ui.file_edits import project_files
from workbench.notebook.ui.state import ScreenState

_MIN_ROWS = 6
_MAX_ROWS = 18


class FileEditor(EditorPanel):
    """Closing it keeps the edits. Shift+Enter fires again, and never writes to the disk."""

    keeps_text = True

    def __init__(self, state: ScreenState, path: Path, done: Callable[[], None]) -> None:
        super().__init__(state, done)
        self.edits = state.edits
        self.edits.open(path)
        self.path = path

        setup = self.workspace.load().setup
        paths = dict.fromkeys([*project_files(self.workspace), *self.edits.unsaved, path])
        self.file = w.Dropdown(
            options=[(setup.label(each), each) for each in paths], value=path, tooltip="File"
        )
        self.text = text_area("", placeholder="The file is empty")
        self.text.add_class("wbw-code")
        self.crlf = w.Checkbox(description="Windows line endings (CRLF)", indent=False)
        self.status = html_box().add_class("wbw-grow")
        self.diff = html_box()
        self.undo = UndoBar(self)
        self.on_change(self.file, self._choose)
        self.on_change(self.text, lambda _: self._change())
        self.on_change(self.crlf, lambda _: self._change())

        self.write = self.button("Save to disk", self.save, "primary")
        self.reload = self.button("Reload", self._reload, "quiet", "Drop the edit; read the file")
        self.again = self.button("Try it", state.fire_again, "quiet", "Repeat the last fire")
        self.again.add_class("wbw-default")
        self.children = [
            row(self.file, self.button("Close", done), self.write),
            self.problem,
            self.text,
            self.crlf,
            row(self.status, self.again, self.reload),
            self.undo,
            self.diff,
        ]
        self._saved = False
        self.refresh()

    def draw(self) -> None:
        file = self.edits.files[self.path]
        editable = self.edits.can_edit(self.path)
        self.file.value = self.path
        # A browser gives every line break as \n, so the kind of line ending is kept beside it.
        self.text.value = file.text.replace("\r\n", "\n")
        self.text.rows = min(max(file.read.count("\n") + 2, _MIN_ROWS), _MAX_ROWS)
        self.crlf.value = "\r\n" in file.text
        self.text.disabled = self.crlf.disabled = not editable
        set_visible(self.crlf, "\r\n" in file.read)
        set_visible(self.write, editable)
        set_visible(self.again, self.state.history)
        self.status.value = sentence(self._status())
        self.diff.value = render("edit", file=file) if file.unsaved else ""
        self.undo.draw()

    def _status(self) -> str:
        if not self.edits.can_edit(self.path):
            return "Read-only: it is outside the project and the loaded home folder."
        unsaved = self.edits.files[self.path].unsaved
        if self._saved and not unsaved:
            return "Saved."
        if not self.workspace.host.disposable:
            return "Hooks run in the project itself here, so an edit takes part once it is saved."
        if unsaved:
            return "Not saved. Fires and findings use your edit."
        return "Edit it and fire. The disk changes only when you save."

    def _choose(self, path: Path) -> None:
        try:
            self.edits.open(path)
            self.path = path
            self._saved = False
        finally:
            self.refresh()

    def _change(self) -> None:
        line_ending = "\r\n" if self.crlf.value else "\n"
        self.edits.change(self.path, self.text.value.replace("\n", line_ending))

    def save(self) -> None:
        self.edits.save(self.path)
        self._saved = True
        self.refresh()

    def _reload(self) -> None:
        file = self.edits.files[self.path]
        self._saved = False
        restore = self.edits.reload(self.path)
        if file.unsaved:
            self.undo.offer(f"your edit of {file.label}", restore)
