"""The panel that lists the tests, and opens and saves them as a suite."""

import shlex
from functools import partial
from pathlib import Path

import ipywidgets as w

from workbench.analysis.suite_search import DEFAULT_NAME
from workbench.analysis.suites import Row
from workbench.errors import WorkbenchError
from workbench.findings.rules.unfinished import unfinished_jobs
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
from workbench.notebook.ui.labels import labels_of
from workbench.notebook.ui.requests import FireRequest
from workbench.notebook.ui.state import ScreenState
from workbench.workspace import as_path


class TestsPanel(Panel):
    def __init__(self, state: ScreenState) -> None:
        super().__init__(state)
        self.kept = state.kept
        self.reruns = state.reruns
        self.listed: list[KeptTest] = []
        self.labels: list[str] = []
        self.summary = html_box().add_class("wbw-grow")
        self.run = self.button("Run tests", self._run, "quiet")
        self.list = column().add_class("wbw-list").add_class("wbw-tests")
        self.undo = UndoBar(self)
        self.about = html_box()
        self.default = ""
        self.file = w.Text(
            description="Suite",
            placeholder=f"{DEFAULT_NAME}, in the project",
            continuous_update=False,
        )
        self.save = self.button("Save as a suite", self._save)
        self.on_enter(self.file.add_class("wbw-mono"), self._save)
        self.saved = html_box()
        self.not_on_disk = html_box()
        self.saved_after: object = None
        self.files = row(self.file, self.button("Open suite", self._open, "quiet"), self.save)
        self.children = [
            row(heading("Tests"), self.summary, self.run),
            self.list,
            self.undo,
            self.about,
            self.files.add_class("wbw-wrap").add_class("wbw-wide"),
            self.saved,
            self.not_on_disk,
            self.problem,
        ]

    def draw(self) -> None:
        self.kept.follow_file()
        tests = self.kept.tests
        set_visible(self, tests or self.kept.file or self.undo.removals)
        set_visible(self.run, tests)
        self.undo.draw()
        if self.file.value == self.default:  # the user has not chosen another
            self.file.value = self.default = self._default_file()
        if tests != self.listed:
            self.listed = list(tests)
            self.labels = labels_of([test.row for test in tests], self.workspace.project)
            self.saved.value = ""
            set_children(self.list, map(self._row, tests, self.labels))
        if not self.saved.value:
            self.not_on_disk.value = ""
        elif self.saved_after != self._written():
            self._draw_not_on_disk()
        try:
            self.reruns.run_if_changed(self.state.snapshot())
        except WorkbenchError:
            self.reruns.forget()  # what they got before says nothing about this policy
            raise
        finally:
            self._draw_results()

    def _draw_results(self) -> None:
        results = self.reruns.results
        waiting = "running" if self.reruns.is_started else "not run"
        rows = [result for result in results or () if isinstance(result, Row)]
        self.summary.value = render(
            "tests",
            waiting="" if results else waiting,
            total=len(self.listed) - (results or []).count(None),
            passed=sum(each.met for each in rows),
            gaps=sum(each.passed and not each.met for each in rows),
            errors=self._errors(rows) if self.kept.suite.strict else [],
        )
        for position, test in enumerate(self.listed):
            result = results[position] if results else None
            self.list.children[position].children[0].value = render(
                "test",
                label=self.labels[position],
                wanted=WANTED[result.wanted if isinstance(result, Row) else test.wanted],
                expected=result.expected if isinstance(result, Row) else test.row,
                result=result,
                waiting="skipped" if results else waiting,
            )
        self.about.value = sentence(self.kept.problem, "bad") or sentence(" ".join(self._notes()))

    def _errors(self, rows: list[Row]) -> list[str]:
        """The codes of the findings that fail a strict suite."""
        findings = list(self.state.bench.check().findings) if rows else []
        for each in rows:
            findings += [*each.trace.findings, *unfinished_jobs(each.trace)]
        return sorted({finding.code for finding in findings if finding.severity == "error"})

    def _notes(self) -> list[str]:
        kept = self.kept
        notes = list(kept.suite.notes)
        if kept.file and not kept.is_saved:
            notes.append(f"`{kept.file.name}` does not have these changes yet.")
        if not self.reruns.allowed and self.reruns.reads_other_folders:
            notes.append("This suite lets hooks read other folders, so only Run tests starts it.")
        if others := [str(path) for path in kept.others if path != kept.file]:
            notes.append(f"The project also has `{'`, `'.join(others)}`.")
        return notes

    def _default_file(self) -> str:
        """Where the policy goes, so that the suite tests that."""
        folder = self.state.export_folder
        if self.kept.file and (folder is None or self.kept.file.is_relative_to(folder)):
            return str(self.kept.file)
        return str(folder / DEFAULT_NAME) if folder else ""

    def _row(self, test: KeptTest, label: str) -> w.Widget:
        fire = partial(self.state.fire, FireRequest(label, test.row.step))
        trace = self.button("Trace", fire, "quiet", "Fire it, and show the trace")
        set_visible(trace, not test.row.files)  # a plain fire would lack those
        return row(
            html_box().add_class("wbw-grow"),
            trace,
            self.remove_button("Remove the test", partial(self._remove, test, label)),
        ).add_class("wbw-hook")

    def _run(self) -> None:
        self.reruns.again()
        self.state.changed()

    def _remove(self, test: KeptTest, label: str) -> None:
        position = self.kept.tests.index(test)
        self.kept.tests = [other for other in self.kept.tests if other != test]
        self.undo.offer(f"the test {label}", partial(self.kept.keep, test, position))

    def _path(self) -> Path:
        if not self.file.value.strip():
            raise WorkbenchError(
                "Name the project's folder under Save and export, or the suite's file here."
            )
        return as_path(self.file.value.strip(), "suite's file").absolute()

    def _open(self) -> None:
        self.kept.open(self._path())
        self.state.changed()

    def _save(self) -> None:
        self.saved.value = ""
        path = self._path()
        saved = self.kept.save(path, self.state.export_folder)
        self.state.changed()
        message = f"Saved. Run it with `workbench test {shlex.quote(str(path))}`."
        if saved.backup:
            message += f" The rows that it had before are in `{saved.backup.name}`."
        self.saved.value = sentence(message)
        self._draw_not_on_disk()

    def _written(self) -> object:
        """What changes with an export, and when an edit is saved."""
        return dict(self.workspace.state.exported), set(self.state.edits.unsaved)

    def _draw_not_on_disk(self) -> None:
        self.saved_after = self._written()
        folder = self.state.export_folder or (self.kept.file or Path()).parent
        advice = f"It tests the files in {folder}, so export or save your changes first."
        self.not_on_disk.value = "" if self._is_on_disk(folder) else sentence(advice)

    def _is_on_disk(self, folder: Path) -> bool:
        if self.state.edits.unsaved:
            return False
        try:
            return not self.state.export(folder, dry_run=True).changed
        except WorkbenchError:
            return False
