"""The screen's tests: fires that were kept, and the rows of a suite's file. It holds no widget."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from workbench.analysis.expectations import Expectation
from workbench.analysis.suite_files import SUFFIXES, Suite, read_suite_for
from workbench.analysis.suite_saving import Saved, save_suite
from workbench.analysis.suite_search import suites_in
from workbench.engine.steps import rebased
from workbench.errors import WorkbenchError
from workbench.workspace import Workspace
from workbench.workspace.policy import stamp_of

WANTED = {
    "must_block": "must be blocked",
    "must_ask": "must ask",
    "must_allow": "must be allowed",
    "must_not_block": "must not be blocked",
}
"""The lists of a suite, in plain words."""


class KeptTest(NamedTuple):
    """A row, and the list of a suite that it stands in."""

    row: Expectation
    wanted: str


class KeptTests:
    """The tests, and the file that they were opened from or saved to.

    Attributes:
        stored: The tests in that file, when it was last read. The rest is the screen's change.
        suite: As it was last read. Its keys say how the runtime is started for the tests.
        problem: Why the file cannot be read now.
        others: The project's further suites.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.tests: list[KeptTest] = []
        self.file: Path | None = None
        self.stored: list[KeptTest] = []
        self.suite = Suite({})
        self.problem = ""
        self.others: list[Path] = []
        self._read_as: object = None
        if project := workspace.locations.project:
            self.others = suites_in(project, workspace.runtime.name)
            self.file = next(iter(self.others), None)

    def keep(self, test: KeptTest, position: int | None = None) -> None:
        """Add a test, or change what the test of the same row wants."""
        others = [other for other in self.tests if other.row != test.row]
        others.insert(len(others) if position is None else position, test)
        self.tests = others

    def open(self, path: Path) -> None:
        """Take a suite's rows in place of the last one's. Tests that are in no file stay."""
        suite = read_suite_for(path, self.workspace.runtime)
        unsaved = [test for test in self.tests if test not in self.stored]
        self.file, self.tests, self.stored = path, unsaved, []
        self._take(suite)

    def follow_file(self) -> None:
        """Take in what has changed in the file, and keep what was changed on the screen."""
        if self.file is None:
            return
        try:
            read_as = stamp_of(self.file), self.workspace.runtime
            if read_as != self._read_as:
                self._take(read_suite_for(self.file, self.workspace.runtime))
        except WorkbenchError as error:
            self.problem = str(error)
            self._read_as = None
        else:
            self._read_as = read_as

    def _take(self, suite: Suite) -> None:
        in_file = [KeptTest(row, key) for key, row in suite.rows()]
        kept = [test for test in self.tests if test in in_file or test not in self.stored]
        new = [test for test in in_file if test not in self.stored and test not in kept]
        self.tests, self.stored = kept + new, in_file
        self.suite, self.problem = suite, ""

    @property
    def is_saved(self) -> bool:
        return all(test in self.stored for test in self.tests) and all(
            test in self.tests for test in self.stored
        )

    def save(self, path: Path, project: Path | None) -> Saved:
        """Write them as a suite of `project`, but never over a file that was not opened."""
        if path.suffix.lower() not in SUFFIXES:
            raise WorkbenchError(f"{path}: a suite's name ends in {', '.join(SUFFIXES)}.")
        self.follow_file()
        is_own = self.file is not None and self.file.resolve() == path.resolve()
        if path.exists() and not is_own:
            raise WorkbenchError(
                f"{path}: exists, so it was not overwritten. "
                "Open that suite to add your tests to it, or choose another name."
            )
        if path.exists() and self.problem:
            raise WorkbenchError(f"{self.problem} It was not overwritten.")

        with self.suite.applied_to(self.workspace) as workspace:
            wanted: dict[str, list[Expectation]] = {}
            for row, key in self.tests:
                wanted.setdefault(key, []).append(moved(row, self.workspace, workspace))
            saved = save_suite(path, workspace, wanted, None if is_own else project, self.file)
        self.tests = []  # the file's rows stand for them, with the project's paths as `./`
        self.open(path)
        return saved


def moved(row: Expectation, old: Workspace, new: Workspace) -> Expectation:
    """A row for a bench's copy, whose scratch project is in another folder."""
    return replace(row, step=rebased(row.step, f"{old.project}/", f"{new.project}/"))
