"""Saving the screen's work on every change, and bringing it back.

pages       what is saved of each page, and the file's format
updating    this release's packs, in place of the saved ones
file        writing it, and never over another kernel's work
panel       the widgets
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import RLock
from weakref import WeakValueDictionary

from workbench.bench import bench_on
from workbench.errors import WorkbenchError
from workbench.notebook.location import notebook_path
from workbench.notebook.ui.saving import pages
from workbench.notebook.ui.saving.file import (
    SUFFIX,
    SavedFile,
    newer_copies,
    without_a_notebook,
    write_beside,
)
from workbench.notebook.ui.saving.pages import LaterVersionError, SavedPage, SavedScreen
from workbench.notebook.ui.state import ScreenState, message_of
from workbench.workspace import Workspace, existing_folder

_BY_PATH: WeakValueDictionary[Path, "Saving"] = WeakValueDictionary()
"""This kernel's screens that save by themselves, by the file that they were given."""


def usual_file() -> Path:
    notebook = notebook_path()
    return notebook.with_name(notebook.stem + SUFFIX)


class Saving:
    """Where one screen's work is kept.

    Attributes:
        file: None while the screen is not saved.
        is_automatic: Its cell names the file, and so brings it back.
        notices: What the user should know of the last restore, and of files that were set aside.
        left_out: What the file cannot hold.
        problem: Why the last change is not saved.
    """

    def __init__(
        self,
        workspace: Workspace,
        shown: Callable[[], list[ScreenState]],
        show: Callable[[list[ScreenState]], None],
    ) -> None:
        """`shown` gives the screen's pages, the one in front last. `show` replaces them."""
        self._shown = shown
        self._show = show
        self._first = workspace
        self._start = workspace.state.copy()
        self.file: SavedFile | None = None
        self.is_automatic = False
        self.notices: list[str] = []
        self.left_out: list[str] = []
        self.problem = ""
        self._is_paused = False
        self._lock = RLock()  # a fire's thread reports changes too

    @property
    def has_work(self) -> bool:
        return any(map(pages.has_work, self._shown()))

    def save(self) -> None:
        """Write the work, if it has changed. A screen with nothing on it makes no file."""
        with self._lock:
            if self.file is None or self._is_paused or not (self.file.content or self.has_work):
                return
            path = self.file.path
            try:
                self.file.write(self._content())
            except Exception as error:  # it must not stop the change that is being made
                self.problem = message_of(error)
                return
            self.problem = ""
            if self.file.path != path:
                self.notices.append(
                    f"`{path.name}` is in use by another kernel, or was changed from outside. "
                    f"It stays as it is, and this screen goes on in `{self.file.path.name}`."
                )

    def _content(self) -> bytes:
        states = self._shown()
        self.left_out = [each for state in states for each in pages.left_out(state.workspace.state)]
        return pages.as_file(states, self._start)

    def stop(self) -> None:
        with self._lock:
            if self.file:
                self.file.release()
            self.file, self.is_automatic = None, False

    # What the cell asks for

    def keep_in(self, path: Path) -> None:
        """Bring back what this file holds, and save to it from now on."""
        earlier = _BY_PATH.get(path)
        if earlier is self and self.file:
            return
        self.stop()
        if earlier and earlier.file:  # the cell has made a new bench, which takes over
            with earlier._lock:
                self.file, earlier.file, earlier.is_automatic = earlier.file, None, False
            earlier._shown()[-1].save()
        else:
            self.file = SavedFile(path)
        _BY_PATH[path] = self
        self.is_automatic = True
        with self._paused():
            if self.file.content:
                self._bring_back(self.file)
            self._note_other_work(self.file)

    def _note_other_work(self, file: SavedFile) -> None:
        """The work that the user expects to see may be in another file."""
        if file.content:
            others, why = newer_copies(file.path), "Another kernel has saved later work"
        else:
            others = [each for each in without_a_notebook(file.path.parent) if each != file.path]
            why = "If this notebook had another name, its work may be"
        if others := list(filter(Path.is_file, others)):
            latest = max(others, key=os.path.getmtime)
            self.notices.append(f"{why} in `{latest.name}`. Open saved, at the bottom, shows it.")

    def _bring_back(self, file: SavedFile) -> None:
        try:
            saved = pages.from_file(file.content, file.path, self._first)
        except LaterVersionError as error:
            file.release()
            self.notices = [str(error)]
            return
        except WorkbenchError as error:
            kept = file.set_aside("damaged")
            self.notices = [f"{error} The damaged file is kept as `{kept.name}`."]
            return

        states = self._shown()
        own = saved.page_for(self._first)
        if states[1:] or pages.has_own_work(states[0]):
            self._note_earlier(file, "This screen has other work.")
        elif own and not pages.continues(saved, own, self._first.state):
            self._restore(saved._replace(pages=[each for each in saved.pages if each is not own]))
            self._note_earlier(file, "This is another bench than the one that was saved.")
        elif not self._restore(saved):
            self._note_earlier(file, "")

    def _note_earlier(self, file: SavedFile, why: str) -> None:
        kept = file.set_aside("earlier")
        self.notices.append(f"{why} The earlier work is kept as `{kept.name}`.".lstrip())

    # What the buttons ask for

    def save_as(self, path: Path) -> None:
        """Go on in a new file. A screen whose cell names its file only writes a copy."""
        if self.file and self.file.path == path:
            return
        if path.exists():
            raise WorkbenchError(
                f"{path}: exists, so it was not overwritten. Open it, or choose another name."
            )
        file = SavedFile(path)
        file.write(self._content())
        if self.is_automatic:
            file.release()
            self.notices = [f"A copy is in `{file.path}`."]
        else:
            self.stop()
            self.file, self.notices = file, []

    def open(self, path: Path) -> None:
        """Show a file's work in place of the screen's, which is kept in a file too."""
        if not path.is_file():
            raise WorkbenchError(f"{path}: there is no such file.")
        content = SavedFile.read(path)
        saved = pages.from_file(content, path, self._first)
        with self._paused():
            notices = self._keep_present(path)
            self._first = self._as_at_start()
            is_whole = self._restore(saved)
            self.notices = notices + self.notices
            if not self.is_automatic:
                self.stop()
                self.file = SavedFile(path)
                if not is_whole:
                    self._note_earlier(self.file, "")

    def start_afresh(self) -> None:
        """Go back to the bench as its cell made it."""
        with self._paused():
            self.notices = self._keep_present(usual_file())
            self._first = self._as_at_start()
            self._show([ScreenState(bench_on(self._first))])
            if not self.is_automatic:
                self.stop()

    def _keep_present(self, near: Path) -> list[str]:
        """Before the screen's work is replaced. Returns the notice of where it went."""
        is_in_its_file = self.file and not self.is_automatic and not self.problem
        if is_in_its_file or not self.has_work:
            return []
        kept = write_beside(self.file.path if self.file else near, "earlier", self._content())
        return [f"What the screen held before is kept as `{kept.name}`."]

    def _as_at_start(self) -> Workspace:
        """With the variables that were set since, as no file holds those."""
        return Workspace(self._start.copy(env=self._first.state.env), self._first.new_host)

    # Restoring

    @contextmanager
    def _paused(self) -> Iterator[None]:
        """A screen that is half restored must not be saved."""
        self._is_paused = True
        try:
            yield
        finally:
            self._is_paused = False
            self._shown()[-1].save()

    def _restore(self, saved: SavedScreen) -> bool:
        """Show the saved pages, and the cell's own bench. Returns whether all came back."""
        own = saved.page_for(self._first)
        self.notices = []
        states = []
        for page in saved.pages:
            try:
                states.append(self._restore_page(page, is_own=page is own))
            except WorkbenchError as error:
                self.notices.append(f"A page did not come back: {error}")
        is_whole = len(states) == len(saved.pages)

        first = next((state for state in states if state.workspace is self._first), None)
        # An empty scratch bench is only where the cell starts. Any other is what the user asks for.
        was_asked_for = self._first.locations.project or (
            first is None and not pages.is_blank(self._first.state)
        )
        first = first or ScreenState(bench_on(self._first))
        if was_asked_for or not states:
            states = [*(state for state in states if state is not first), first]
        elif first not in states:
            states.insert(0, first)
        self._show(states)
        return is_whole

    def _restore_page(self, page: SavedPage, is_own: bool) -> ScreenState:
        if is_own:
            workspace = self._first
            workspace.restore(pages.continued(page.state, workspace.state))
            for name, text in workspace.state.files.items():
                workspace.write_file(name, text)
        else:
            if project := page.state.locations.project:
                existing_folder(project, "project")
            workspace = Workspace(page.state, self._first.new_host)
        state = ScreenState(bench_on(workspace))
        self.notices += pages.put_back(page, state)
        return state
