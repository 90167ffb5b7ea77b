"""Fires that were kept as tests, and run again whenever the policy changes. It holds no widget."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from threading import Event
from typing import NamedTuple

from workbench.analysis.call_runner import CallRunner
from workbench.analysis.expectations import Expectation
from workbench.analysis.suite_files import SUFFIXES
from workbench.analysis.suite_saving import save_suite
from workbench.analysis.suites import Row
from workbench.engine.steps import Step, rebased
from workbench.errors import CancelledError, WorkbenchError
from workbench.notebook.ui.background import Background
from workbench.notebook.ui.history import Snapshot
from workbench.workspace import Workspace

WANTED = {
    "must_block": "must be blocked",
    "must_ask": "must ask",
    "must_allow": "must be allowed",
    "must_not_block": "must not be blocked",
}
"""The lists of a suite, in plain words."""


class KeptTest(NamedTuple):
    label: str
    step: Step
    wanted: str


class KeptTests:
    """The tests, and what each got under the latest policy."""

    def __init__(self, workspace: Workspace, on_results: Callable[[], None]) -> None:
        self.workspace = workspace
        self.tests: list[KeptTest] = []
        self._results: list[Row | str] = []  # each run fills a list of its own
        self._on_results = on_results
        self._started_for: object = None
        self.running = Background()
        self._written: dict[Path, bytes] = {}

    @property
    def results(self) -> list[Row | str] | None:
        """For each test its row, or why it could not run. None while they are running."""
        return self._results if len(self._results) == len(self.tests) else None

    def keep(self, test: KeptTest, position: int | None = None) -> None:
        """Add a test, or change what the test of the same step wants."""
        others = [other for other in self.tests if other.step != test.step]
        others.insert(len(others) if position is None else position, test)
        self.tests = others

    def run_if_changed(self, policy: Snapshot) -> None:
        """They run in a thread, on a copy, so that the bench can be used meanwhile."""
        # Dicts are equal in any order, but that of the hooks counts.
        started_for = (policy, list(policy.hooks), list(self.tests))
        if started_for == self._started_for:
            return
        self._started_for = started_for
        self.running.cancel()
        self._results = []
        if self.tests:
            copy = self.workspace.copy()
            self.running.start(partial(self._run, copy, list(self.tests), self._results))

    def save(self, path: Path) -> None:
        """Write them as a suite, but never over a file that someone else wrote or changed."""
        if path.suffix.lower() not in SUFFIXES:
            raise WorkbenchError(f"{path}: a suite's name ends in {', '.join(SUFFIXES)}.")
        if path.exists() and not (path.is_file() and path.read_bytes() == self._written.get(path)):
            raise WorkbenchError(f"{path}: exists, so it was not overwritten. Choose another name.")
        wanted: dict[str, list[Step | Expectation]] = {}
        for test in self.tests:
            wanted.setdefault(test.wanted, []).append(test.step)
        save_suite(path, self.workspace, wanted, project=None)
        self._written[path] = path.read_bytes()

    def _run(
        self, copy: Workspace, tests: list[KeptTest], results: list[Row | str], cancel: Event
    ) -> None:
        with closing(copy):
            for test in tests:
                # A scratch project's copy is in another folder.
                step = rebased(test.step, f"{self.workspace.project}/", f"{copy.project}/")
                try:
                    result = CallRunner(copy).call(step, cancel)
                    results.append(Row(step, result.trace, test.wanted, Expectation(step)))
                except CancelledError:
                    return
                except Exception as error:  # such as a tool that this runtime does not have
                    results.append(str(error))
        if not cancel.is_set():
            self._on_results()
