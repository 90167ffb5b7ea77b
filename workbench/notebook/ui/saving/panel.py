"""The line that says whether the screen is saved, and the panel that saves and opens it."""

from pathlib import Path

import ipywidgets as w

from workbench.errors import WorkbenchError
from workbench.notebook.ui.components import Panel, html_box, render, row, sentence, set_visible
from workbench.notebook.ui.saving import Saving, usual_file
from workbench.notebook.ui.saving.file import SUFFIX
from workbench.notebook.ui.state import ScreenState
from workbench.workspace import as_path

_MOST_NAMED = 5


class SavingPanel(Panel):
    """`status` and `notices` stand at the top of the screen, apart from the panel."""

    def __init__(self, state: ScreenState, saving: Saving) -> None:
        super().__init__(state)
        self.saving = saving
        self.status = html_box().add_class("wbw-status")
        self.notices = html_box()
        self.default = ""
        self.file = w.Text(description="Screen", continuous_update=False).add_class("wbw-mono")
        self.others = html_box()
        self.afresh = self.button(
            "Start afresh", self._start_afresh, "quiet", "The present work is kept in a file"
        )
        self.save = self.button("Save", self._save)
        buttons = self.save, self.button("Open saved", self._open), self.afresh
        self.children = [
            row(self.file, *buttons).add_class("wbw-wrap").add_class("wbw-wide"),
            self.others,
            self.problem,
        ]

    def draw(self) -> None:
        saving = self.saving
        path = saving.file.path if saving.file else usual_file()
        if self.file.value == self.default:  # the user has not typed another
            self.file.value = self.default = _shown(path)
        self.save.description = "Save a copy" if saving.is_automatic else "Save"
        set_visible(self.afresh, saving.has_work)
        self.status.value = render("saving", saving=saving, file=_shown(path))
        self.notices.value = sentence(" ".join(saving.notices), "warn")

        others = sorted(each for each in path.parent.glob(f"*{SUFFIX}") if each != path)
        if saving.file is None and path.exists():
            others.insert(0, path)
        names = [f"`{_shown(each)}`" for each in others[:_MOST_NAMED]]
        more = " and more" if others[_MOST_NAMED:] else ""
        self.others.value = sentence(f"Saved here: {', '.join(names)}{more}." if names else "")

    def _path(self) -> Path:
        if not self.file.value.strip():
            raise WorkbenchError(f"Name the screen's file first, such as my-policy{SUFFIX}.")
        return as_path(self.file.value.strip(), "screen's file").absolute()

    def _save(self) -> None:
        self.saving.save_as(self._path())
        self.state.save()

    def _open(self) -> None:
        self.saving.open(self._path())

    def _start_afresh(self) -> None:
        self.saving.start_afresh()


def _shown(path: Path) -> str:
    return path.name if path.parent == Path.cwd() else str(path)
