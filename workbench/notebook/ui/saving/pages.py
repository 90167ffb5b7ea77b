"""What is saved of a screen, as `docs/reference/formats.md` describes it."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from workbench import limits
from workbench.analysis.expectations import as_expectation
from workbench.analysis.suite_files import KEYS, row_from, written_row
from workbench.errors import WorkbenchError
from workbench.formats.documents import Node, parse_document
from workbench.notebook.ui.file_edits import EditedFile
from workbench.notebook.ui.forms import OpenForm
from workbench.notebook.ui.kept_tests import KeptTest
from workbench.notebook.ui.saving.updating import updated
from workbench.notebook.ui.state import ExportTarget, ScreenState
from workbench.notebook.ui.withheld import MARK, Withheld
from workbench.packs.cells import CellUse, adopt_uses, uses_by_cell
from workbench.workspace import Workspace
from workbench.workspace.cells import CellHook, running_cells
from workbench.workspace.drafts import Draft
from workbench.workspace.opening import open_project
from workbench.workspace.state import SCRATCH, BenchState
from workbench.workspace.state_file import as_json, read_as

VERSION = 1


class LaterVersionError(WorkbenchError):
    """The file is from a later release. It is not damaged."""


class SavedTest(NamedTuple):
    """`row` is written as in a suite's file."""

    wanted: str
    row: Any


class SavedPage(NamedTuple):
    """One folder's page.

    Attributes:
        variables: The names in `bench.env`.
        suite: The file that the tests were opened from or saved to.
        stored: The tests in that file, when it was last read.
        form: The script's form that was open.
        cell_hooks, cell_uses: What each cell wrote, so that it replaces that after a restart too.
    """

    state: BenchState
    variables: tuple[str, ...] = ()
    tests: tuple[SavedTest, ...] = ()
    suite: Path | None = None
    stored: tuple[SavedTest, ...] = ()
    edits: dict[Path, EditedFile] = {}
    form: OpenForm | None = None
    export: ExportTarget = ExportTarget()
    cell_hooks: tuple[CellHook, ...] = ()
    cell_uses: tuple[CellUse, ...] = ()


class SavedScreen(NamedTuple):
    """`start` is the digest of the bench that the cell made. The page in front is last."""

    version: int
    start: str
    pages: list[SavedPage]

    def page_for(self, workspace: Workspace) -> SavedPage | None:
        project = workspace.locations.project
        return next((p for p in self.pages[::-1] if p.state.locations.project == project), None)


# Writing


def as_file(states: list[ScreenState], start: BenchState) -> bytes:
    document = as_json(SavedScreen(VERSION, _digest(start), []))
    for state in states:
        state.withheld.learn(state.workspace)
        document["pages"].append(state.withheld.hide(as_json(_page_of(state))))
    return (json.dumps(document, indent=1) + "\n").encode()


def _page_of(state: ScreenState) -> SavedPage:
    workspace = state.workspace
    cells = running_cells()

    def written(tests: list[KeptTest]) -> tuple[SavedTest, ...]:
        rows = [(key, written_row(row, workspace.project)) for row, key in tests]
        # YAML has values that JSON lacks, such as dates.
        return tuple(SavedTest(*each) for each in json.loads(json.dumps(rows, default=str)))

    return SavedPage(
        state=_plain(workspace.state),
        variables=tuple(map(str, workspace.state.env)),
        tests=written(state.kept.tests),
        suite=state.kept.file,
        stored=written(state.kept.stored),
        edits=state.edits.unsaved,
        form=state.form,
        export=state.chosen_export,
        cell_hooks=tuple(cells.hooks_by_cell(workspace)) if cells else (),
        cell_uses=tuple(uses_by_cell(cells, workspace)) if cells else (),
    )


def _plain(state: BenchState) -> BenchState:
    """Without Python objects and the variables' values. Edits are saved beside the state."""
    return state.copy(
        env={},
        edits={},
        judge=None if callable(state.judge) else state.judge,
        drafts={name: each for name, each in state.drafts.items() if not _is_object(each)},
        originals={
            name: each for name, each in state.originals.items() if not _is_object(each.draft)
        },
        left={name: _plain(each) for name, each in state.left.items()},
    )


def _is_object(draft: Draft) -> bool:
    """A subclass of `str` stands for a Python object, such as a provider of Strands."""
    return any(isinstance(each, str) and type(each) is not str for each in draft.handler.values())


def left_out(state: BenchState) -> Iterator[str]:
    """The Python objects that a file cannot hold."""
    if callable(state.judge):
        yield "the judge's function"
    drafts = [*state.drafts.values(), *(each.draft for each in state.originals.values())]
    yield from dict.fromkeys(f"the object {draft.name}" for draft in drafts if _is_object(draft))


def _digest(state: BenchState) -> str:
    document = as_json(_plain(state).copy(locations=SCRATCH))
    return hashlib.sha256(json.dumps(document).encode()).hexdigest()[:16]


# What counts as work


def is_blank(state: BenchState) -> bool:
    """Whether it is as `Workbench` or `load` made it."""
    return _plain(state) == open_project(state.runtime, state.locations, state.folder_trusted)


def has_own_work(state: ScreenState) -> bool:
    """Whether a page has work that its bench does not hold."""
    return bool(not state.kept.is_saved or state.edits.unsaved or state.form)


def has_work(state: ScreenState) -> bool:
    return has_own_work(state) or not is_blank(state.workspace.state)


def continues(saved: SavedScreen, page: SavedPage, given: BenchState) -> bool:
    """Whether a saved page may take the place of the bench that a cell gives, and lose nothing."""
    if is_blank(given) and given.folder_trusted == page.state.folder_trusted:
        return True
    return _digest(given) in (saved.start, _digest(page.state))


# Reading


def from_file(content: bytes, path: Path, given: Workspace) -> SavedScreen:
    """Raises for a damaged file. `given` is the cell's bench, which may have the secrets."""
    document = parse_document(content, str(path), is_json=True)
    version = document.expect(dict).get("version")
    if isinstance(version, int) and version > VERSION:
        raise LaterVersionError(f"{path}: was saved by a later release. Upgrade to open it.")
    if version != VERSION or "pages" not in document.value:
        raise document.error("is not a saved screen.")
    saved = read_as(document, SavedScreen)
    for index, node in enumerate(document.child("pages").items()):
        page = saved.pages[index]
        if MARK.search(json.dumps(node.value)):
            withheld = _secrets_for(page, given)
            page = read_as(node._replace(value=withheld.reveal(node.value)), SavedPage)
        for key in ("tests", "stored"):
            for test in node.child(key).items() if key in node.value else ():
                _test_from(test, page.state)  # raises now, before anything is restored
        saved.pages[index] = page._replace(state=updated(page.state))
    return saved


def _secrets_for(page: SavedPage, given: Workspace) -> Withheld:
    state = page.state
    withheld = Withheld()
    if state.locations.project == given.locations.project:
        withheld.learn(given)
    if state.locations.project:
        with closing(Workspace(state.as_opened().copy(env=given.state.env))) as on_disk:
            withheld.learn(on_disk)
    for path in page.edits:
        with suppress(WorkbenchError):  # then its marks stay, and are named
            withheld.learn_file(path, limits.read_bounded(path, "").decode(errors="replace"))
    return withheld


def _test_from(node: Node, state: BenchState) -> KeptTest:
    if node.value["wanted"] not in KEYS:
        raise node.child("wanted").error(f"must be one of {', '.join(KEYS)}.")
    # A test of an event stays when the runtime is changed to one that lacks the event.
    for left in state.left.values():
        try:
            row = row_from(node.child("row"), left.runtime)
            break
        except WorkbenchError:
            continue
    else:
        row = row_from(node.child("row"), state.runtime)
    return KeptTest(as_expectation(row), node.value["wanted"])


def continued(saved: BenchState, given: BenchState) -> BenchState:
    """A saved state, with what only the cell can give: folders, variables and Python objects."""
    objects = {name: draft for name, draft in given.drafts.items() if _is_object(draft)}
    return saved.copy(
        locations=given.locations,
        env=given.env,
        judge=given.judge if callable(given.judge) else saved.judge,
        drafts=saved.drafts | (objects if saved.runtime is given.runtime else {}),
    )


def put_back(page: SavedPage, state: ScreenState) -> list[str]:
    """Give a page all that was saved beside its bench. Returns what the user must do."""
    workspace = state.workspace

    def read(tests: tuple[SavedTest, ...]) -> list[KeptTest]:
        return [_test_from(Node(test._asdict(), "", dict), page.state) for test in tests]

    state.kept.tests, state.kept.stored = read(page.tests), read(page.stored)
    state.kept.file = page.suite or state.kept.file
    state.withheld.learn(workspace)  # before an edit hides the settings that name them
    state.edits.put_back(page.edits)
    state.form = page.form
    state.chosen_export = page.export
    if cells := running_cells():
        cells.adopt(workspace, page.cell_hooks)
        adopt_uses(cells, workspace, page.cell_uses)

    notices = []
    if unset := [name for name in page.variables if name not in workspace.state.env]:
        notices.append(f"No variable is saved. Set `{'`, `'.join(unset)}` in `bench.env` again.")
    if marks := sorted(set(MARK.findall(json.dumps(as_json(page))))):
        notices.append(
            f"Secrets are not saved, so a hook, test or edit has `{'`, `'.join(marks)}` in "
            "their place. Set those variables before `bench.ui`, and they come back."
        )
    return notices
