"""The panel that shows a fire's progress and result, what has changed, and the history."""

from collections.abc import Callable

import ipywidgets as w

from workbench.analysis.expectations import Expectation
from workbench.engine.trace import Timeline, Trace
from workbench.notebook.ui.components import (
    Panel,
    heading,
    html_box,
    render,
    row,
    sentence,
    set_visible,
)
from workbench.notebook.ui.fix_buttons import FixButtons
from workbench.notebook.ui.history import HistoryEntry, changed_fates, edits
from workbench.notebook.ui.kept_tests import WANTED, KeptTest
from workbench.notebook.ui.state import ScreenState
from workbench.views import kit
from workbench.views.plain import inside, line
from workbench.views.summary import concerning

_LABEL_LENGTH = 50
_RUNNING_NAMES = 3  # how many of the started hooks the progress line names
_EMPTY = (
    "Fire something to see what the runtime would do, and why. "
    "Your hooks run for real; the command never does."
)
_UNSAVED = "The hook that you are writing takes part once you save it."


class ResultsPanel(Panel):
    def __init__(self, state: ScreenState) -> None:
        super().__init__(state)
        self.latest: HistoryEntry | None = None
        self.shown: HistoryEntry | None = None
        self.on_shown: Callable[[], None] = lambda: None  # called after each redraw
        self.history = self.on_change(w.Dropdown(description="History"), lambda _: self.refresh())
        self.status = html_box()
        self.since = html_box()
        self.failure = html_box()
        self.changes = html_box()
        self.verdict = w.HTML().add_class("wbw-result").add_class("wbw-verdict")
        self.result = w.HTML().add_class("wbw-result")
        self.progress = row(
            self.status.add_class("wbw-grow"), self.button("Cancel", state.firing.cancel)
        )
        self.again = row(
            self.since.add_class("wbw-grow"), self.button("Fire again", self._fire_again, "primary")
        )
        self.wanted = w.Dropdown(
            options=[(words, key) for key, words in WANTED.items()], description="This call"
        )
        self.keep = row(self.wanted, self.button("Keep as a test", self._keep))
        self.fixes = FixButtons(self)
        self.children = [
            row(heading("See").add_class("wbw-grow"), self.history.add_class("wbw-history")),
            self.progress.add_class("wbw-progress"),
            self.again.add_class("wbw-again"),
            self.failure,
            self.problem,
            self.changes,
            self.verdict,
            self.fixes,
            self.keep.add_class("wbw-keep"),
            self.result,
        ]
        state.progress_observers.append(self._draw_progress)

    def draw(self) -> None:
        state = self.state
        entry = self._draw_history()
        # A suite holds single steps, not conversations.
        set_visible(self.keep, entry and not isinstance(entry.request.steps, list))
        if entry and entry is not self.shown:
            self.verdict.value = ""  # so that the browser shows the same verdict as a new one
            self.verdict.value = kit.embed(entry.result, leave_out="details")
            self.result.value = _told_html(entry) + kit.embed(entry.result, leave_out="verdict")
            self.changes.value = _changes_html(entry)
            self.shown = entry
            self.wanted.value = _wanted(entry)

        self.fixes.draw(concerning(entry.result) if entry else [])

        since = []
        if entry:
            since = edits(entry.policy, state.snapshot())
        self.since.value = sentence(f"Since this fire: {' '.join(since)}")
        set_visible(self.again, since and not state.running)

        if state.failure:
            self.failure.value = sentence(state.failure, "warn")
        elif state.editing:
            self.failure.value = sentence(_UNSAVED)
        elif entry or state.running:
            self.failure.value = ""
        else:
            self.failure.value = sentence(_EMPTY)

        stale = entry is self.latest and (since or state.running or state.failure)
        for widget in (self.changes, self.verdict, self.result):
            if stale:
                widget.add_class("wbw-stale")
            else:
                widget.remove_class("wbw-stale")
        self.on_shown()

    def _draw_history(self) -> HistoryEntry | None:
        """Update the dropdown, in which a new fire becomes the choice. Returns the chosen entry."""
        history = self.state.history
        entries = {entry.number: entry for entry in reversed(history)}
        if history and history[-1] is not self.latest:
            self.latest = history[-1]
            self.history.options = [(_label(entry), number) for number, entry in entries.items()]
            self.history.value = self.latest.number
        set_visible(self.history, len(entries) > 1)
        return entries.get(self.history.value)

    def _draw_progress(self) -> None:
        started = list(dict.fromkeys(self.state.started))
        if started:
            self.status.value = sentence(f"Running {', '.join(started[-_RUNNING_NAMES:])}…")
        else:
            self.status.value = sentence("Firing…")
        set_visible(self.progress, self.state.running)

    def _keep(self) -> None:
        if self.shown and not isinstance(self.shown.request.steps, list):
            self.state.kept.keep(KeptTest(Expectation(self.shown.request.steps), self.wanted.value))
            self.state.changed()

    def _fire_again(self) -> None:
        if self.shown:
            self.state.fire(self.shown.request)


def _wanted(entry: HistoryEntry) -> str:
    """What a test of this fire most likely wants: the verdict, if a hook or a rule gave it."""
    result = entry.result
    if result.modelled == "block":
        return "must_block"
    if isinstance(result, Trace) and result.decided_by.kind in ("hook", "rule"):
        return {"ask": "must_ask", "allow": "must_allow"}.get(result.modelled, "must_not_block")
    return "must_not_block"


def _label(entry: HistoryEntry) -> str:
    return f"{entry.number}. {entry.past_verdict}: {line(entry.request.label, _LABEL_LENGTH)}"


def _told_html(entry: HistoryEntry) -> str:
    """A single call's trace has this already."""
    if not isinstance(entry.result, Timeline):
        return ""
    delivered = [
        (trace, message)
        for trace in entry.result.walk()
        for message in trace.messages
        if message.delivered
    ]
    delivered.sort(key=lambda each: each[1].reading)
    told = {
        audience: [each for each in delivered if each[1].audience == audience]
        for audience in ("model", "user")
    }
    with inside(entry.result.project):
        return render("told", told=told)


def _changes_html(entry: HistoryEntry) -> str:
    """How a fire differs from the last one of the same steps."""
    before = entry.before
    if before is None:
        return ""
    return render(
        "changes",
        before=before,
        entry=entry,
        edits=edits(before.policy, entry.policy),
        fates=changed_fates(before.result, entry.result),
    )
