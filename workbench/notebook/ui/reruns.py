"""Running the screen's tests again whenever their results may be out of date."""

import shutil
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from threading import Event

from workbench.analysis.call_runner import CallRunner
from workbench.analysis.suites import Row, fire_row
from workbench.errors import CancelledError, WorkbenchError
from workbench.limits import file_stamp
from workbench.notebook.ui.background import Background
from workbench.notebook.ui.history import Snapshot
from workbench.notebook.ui.kept_tests import KeptTest, KeptTests, moved
from workbench.notebook.ui.project_changes import exported_files
from workbench.workspace import Workspace
from workbench.workspace.hook_files import needs_of

_WATCH_SECONDS = 1

Stamps = dict[Path, object]
Outcome = Row | str | None
"""A test's row, or why it could not run. None where its suite skips it on this runtime."""


class Reruns:
    """What each test got under the latest policy and files.

    Attributes:
        allowed: The user has fired or asked for a run. Until then no hook is started.
    """

    def __init__(
        self, kept: KeptTests, changed: Callable[[], None], files_changed: Callable[[], None]
    ) -> None:
        self.kept = kept
        self.workspace = kept.workspace
        self.allowed = False
        self.running = Background()
        self._watching = Background()
        self._changed = changed
        self._files_changed = files_changed
        self._results: list[Outcome] = []  # each run fills a list of its own
        self._started_for: object = None

    @property
    def results(self) -> list[Outcome] | None:
        """None until all have run."""
        return self._results if len(self._results) == len(self.kept.tests) else None

    @property
    def is_started(self) -> bool:
        return self._started_for is not None

    @property
    def reads_other_folders(self) -> bool:
        """Whether the suite's file shows its hooks more than the user has, such as the home."""
        state = self.workspace.state.copy()
        if self.kept.suite.setup:
            with suppress(WorkbenchError):  # the run says what is wrong
                self.kept.suite.setup(state)
        return state.locations != self.workspace.locations

    def again(self) -> None:
        """Have them run at the next redraw, even if nothing seems to have changed."""
        self.allowed = True
        self._started_for = None

    def after_fire(self) -> None:
        """A guard may depend on a file that is not watched, so a fire runs them too."""
        if self.allowed or not self.reads_other_folders:
            self.again()

    def forget(self) -> None:
        """Stop the run and the watching, and drop the results."""
        self.running.cancel()
        self._watching.cancel()
        self._results = []
        self._started_for = None

    def run_if_changed(self, policy: Snapshot) -> None:
        """They run in a thread, on a copy, so that the bench can be used meanwhile."""
        tests = list(self.kept.tests)
        # Dicts are equal in any order, but that of the hooks counts.
        started_for = (policy, list(policy.hooks), tests, self.kept.suite)
        if started_for == self._started_for or not self.allowed:
            return
        self.forget()
        if tests:
            code, data = self._files()
            stamps = _stamps(code)
            self.running.start(partial(self._run, self._copy(), tests, self._results, stamps, data))
        self._started_for = started_for

    def _copy(self) -> Workspace:
        state = self.workspace.state.copy()
        if self.kept.suite.setup:
            self.kept.suite.setup(state)
        copy = self.workspace.copy(state)
        # An added hook's script can be changed on disk too, and a fire runs it as it is there.
        for name in {name for draft in state.drafts.values() for name in draft.files}:
            (copy.scripts / name).unlink()
            with suppress(FileNotFoundError):
                shutil.copy(self.workspace.scripts / name, copy.scripts / name)
        return copy

    def _files(self) -> tuple[list[Path], list[Path]]:
        """The settings, the suite and the scripts; and the other files that those name."""
        runtime, settings, setup = self.workspace.load()
        code = [file.path for file in runtime.files(setup)]
        code += [self.kept.file] if self.kept.file else []
        code += exported_files(self.workspace)
        data = []
        for hook in settings.hooks:
            if draft := self.workspace.state.drafts.get(hook.name):
                code += [self.workspace.scripts / name for name in draft.files]
            if not (draft and draft.pack):
                needs = needs_of(self.workspace, hook)
                code += needs.scripts
                data += needs.files
        return code, data

    def _run(
        self,
        copy: Workspace,
        tests: list[KeptTest],
        results: list[Outcome],
        code: Stamps,
        data: list[Path],
        cancel: Event,
    ) -> None:
        runner: CallRunner | None = None
        with closing(copy):
            for row, key in tests:
                here = moved(row, self.workspace, copy).on(copy.runtime.name, key)
                if here is None:
                    results.append(None)
                    continue
                try:
                    runner = runner or CallRunner(copy)
                    results.append(fire_row(runner, *here, cancel))
                except CancelledError:
                    return
                except Exception as error:  # such as a tool that this runtime does not have
                    results.append(str(error))
        if not cancel.is_set():
            # Data counts as it is after the run, or a hook's own log would start the next one.
            self._watching.start(partial(self._watch, _stamps(data) | code, results))
            self._changed()

    def _watch(self, stamps: Stamps, results: list[Outcome], cancel: Event) -> None:
        while not cancel.wait(_WATCH_SECONDS) and results is self._results:
            if _stamps(stamps) != stamps:
                self._files_changed()
                self.again()
                self._changed()
                return


def _stamps(paths: Iterable[Path]) -> Stamps:
    return {path: file_stamp(path) for path in paths}
