"""See: progress, the trace, what changed, and the history."""

import ipywidgets as w

from workbench.notebook.ui.history import Fired, changed_fates, edits, snapshot
from workbench.notebook.ui.parts import Panel, drawn, heading, picture, prose, row, said, show
from workbench.notebook.ui.state import ScreenState
from workbench.views.plain import line

_EMPTY = "Fire something to see what the runtime would do, and why. Your hooks run for real; the command never does."
_UNSAVED = "The hook that you are writing takes part once you save it."


class Seeing(Panel):
    def __init__(self, desk: ScreenState) -> None:
        super().__init__(desk)
        self.latest: Fired | None = None
        self.shown: Fired | None = None
        self.history = self.on_change(w.Dropdown(description="History"), lambda _: self.refresh())
        self.status, self.since, self.failure, self.changes = prose(), prose(), prose(), prose()
        self.result = w.HTML().add_class("wbw-result")
        self.progress = row(self.status.add_class("wbw-grow"), self.button("Cancel", desk.cancel))
        self.again = row(
            self.since.add_class("wbw-grow"), self.button("Fire again", self._again, "primary")
        )
        self.children = [
            row(heading("See").add_class("wbw-grow"), self.history.add_class("wbw-history")),
            *(
                self.progress.add_class("wbw-progress"),
                self.again.add_class("wbw-again"),
                self.failure,
                self.problem,
            ),
            *(self.changes, self.result),
        ]
        desk.watchers.append(self._progress)

    def draw(self) -> None:
        desk, fires = self.desk, {fired.number: fired for fired in reversed(self.desk.history)}
        if fires and desk.history[-1] is not self.latest:
            self.latest = desk.history[-1]
            self.history.options = [
                (f"{n}. {f.said}: {line(f.order.label, 50)}", n) for n, f in fires.items()
            ]
            self.history.value = self.latest.number
        show(self.history, len(fires) > 1)
        fired = fires.get(self.history.value)
        if fired and fired is not self.shown:
            self.shown, self.result.value, self.changes.value = (
                fired,
                picture(fired.result),
                changes(fired),
            )
        since = edits(fired.policy, snapshot(self.workspace)) if fired else []
        self.since.value = said(f"Since this fire: {' '.join(since)}")
        show(self.again, since and not desk.running)
        hint = _UNSAVED if desk.editing else "" if fired or desk.running else _EMPTY
        self.failure.value = said(desk.failure, "warn") or said(hint)
        stale = fired is self.latest and (since or desk.running or desk.failure)
        for widget in (self.changes, self.result):
            (widget.add_class if stale else widget.remove_class)("wbw-stale")

    def _progress(self) -> None:
        started = list(dict.fromkeys(self.desk.started))
        self.status.value = said(f"Running {', '.join(started[-3:])}…" if started else "Firing…")
        show(self.progress, self.desk.running)

    def _again(self) -> None:
        if self.shown:
            self.desk.fire(self.shown.order)


def changes(fired: Fired) -> str:
    """How a fire differs from the last one of the same steps."""
    if (before := fired.before) is None:
        return ""
    fates = changed_fates(before.result, fired.result)
    return drawn(
        "changes", before=before, fired=fired, edits=edits(before.policy, fired.policy), fates=fates
    )
