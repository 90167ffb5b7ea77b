"""The panel that lists the kept tests, and saves them as a suite."""

import shlex
from functools import partial

import ipywidgets as w

from workbench.analysis.suites import Row
from workbench.notebook.ui.components import (
    Panel,
    UndoBar,
    column,
    heading,
    html_box,
    render,
    row,
    sentence,
    set_children,
    set_visible,
)
from workbench.notebook.ui.kept_tests import WANTED, KeptTest
from workbench.notebook.ui.requests import FireRequest
from workbench.notebook.ui.state import ScreenState
from workbench.workspace import as_path


class TestsPanel(Panel):
    def __init__(self, state: ScreenState) -> None:
        super().__init__(state)
        self.kept = state.kept
        self.listed: list[KeptTest] = []
        self.summary = html_box().add_class("wbw-grow")
        self.list = column().add_class("wbw-list")
        self.undo = UndoBar(self)
        default = "hook-tests.yaml"
        if self.workspace.locations.project:
            default = str(self.workspace.project / default)
        self.file = w.Text(default, description="File", continuous_update=False)
        self.on_enter(self.file.add_class("wbw-mono"), self._save)
        self.saved = html_box()
        self.tests = column(
            row(heading("Kept tests"), self.summary),
            self.list,
            row(self.file, self.button("Save as a suite", self._save)),
            self.saved,
        )
        self.children = [self.tests, self.undo, self.problem]

    def draw(self) -> None:
        tests = self.kept.tests
        self.undo.draw()
        set_visible(self.tests, tests)
        if tests != self.listed:
            self.listed = list(tests)
            self.saved.value = ""
            set_children(self.list, map(self._row, tests))
        self.kept.run_if_changed(self.state.snapshot())

        results = self.kept.results
        passed = sum(isinstance(result, Row) and result.passed for result in results or ())
        self.summary.value = render("tests", running=not results, passed=passed, total=len(tests))
        for position, test in enumerate(tests):
            result = results[position] if results else None
            label = self.list.children[position].children[0]
            label.value = render("test", test=test, wanted=WANTED[test.wanted], result=result)

    def _row(self, test: KeptTest) -> w.Widget:
        fire = partial(self.state.fire, FireRequest(test.label, test.step))
        return row(
            html_box().add_class("wbw-grow"),
            self.button("Trace", fire, "quiet", "Fire it, and show the trace"),
            self.remove_button("Remove the test", partial(self._remove, test)),
        ).add_class("wbw-hook")

    def _remove(self, test: KeptTest) -> None:
        position = self.kept.tests.index(test)
        self.kept.tests = [other for other in self.kept.tests if other != test]
        self.undo.offer(f"the test {test.label}", partial(self.kept.keep, test, position))

    def _save(self) -> None:
        self.saved.value = ""
        path = as_path(self.file.value.strip(), "suite's file").absolute()
        self.kept.save(path)
        message = f"Saved. Run it with `workbench test {shlex.quote(str(path))}`."
        policy = self.workspace.state
        added = policy.drafts or policy.rules or policy.packs
        set_aside = policy.off or policy.removed or policy.rules_off
        if added or set_aside or self.state.edits.unsaved:
            folder = self.workspace.locations.project or path.parent
            message += f" It tests the files in {folder}, so export or save your changes first."
        self.saved.value = sentence(message)
