"""Compose: the list of hooks, and the ways to add one."""

from collections.abc import Callable
from functools import partial
from itertools import count
from warnings import catch_warnings

import ipywidgets as w

from workbench import packs
from workbench.engine.settings import Hook
from workbench.errors import WorkbenchError
from workbench.notebook.ui.editor import Editor
from workbench.notebook.ui.forms import Form, form_of
from workbench.notebook.ui.parts import (
    Panel,
    column,
    drawn,
    heading,
    prose,
    refill,
    row,
    said,
    show,
)
from workbench.notebook.ui.starters import starters
from workbench.notebook.ui.state import ScreenState
from workbench.workspace import composing

_INTRO = "A hook is a script that the agent runs at a set moment, such as before a command. Start with one of these:"


class Hooks(Panel):
    def __init__(self, desk: ScreenState) -> None:
        super().__init__(desk)
        self.rows: dict[str, w.HBox] = {}
        self.editor: Editor | None = None
        self.list, self.told = column().add_class("wbw-list"), row()
        self.findings, self.intro, self.templates = prose(), prose(), row().add_class("wbw-wrap")
        self.packs = self.on_change(w.Dropdown().add_class("wbw-packs"), self._use)
        self.adding = column(self.intro, self.templates, self.packs)
        self.offered_for = ""
        self.children = [
            heading("Hooks"),
            self.list,
            self.told,
            self.problem,
            self.findings,
            self.adding,
        ]

    def draw(self) -> None:
        hooks = self.desk.bench.hooks
        opened = {self.editor.replacing or "": self.editor} if self.editor else {}
        self.rows = {hook.name: self._row(hook) for hook in hooks if hook.name not in opened}
        refill(
            self.list, (dict.fromkeys(hook.name for hook in hooks) | self.rows | opened).values()
        )
        show(self.adding, not self.editor)
        self.intro.value = said("Add another:" if hooks else _INTRO)
        if self.offered_for != self.workspace.runtime.name:
            self._offer()
        self.packs.value = ""
        found = [
            finding for finding in self.desk.bench.check().findings if finding.severity != "note"
        ]
        self.findings.value = drawn("findings", findings=found) if found else ""

    def _offer(self) -> None:
        runtime, self.offered_for = self.workspace.runtime, self.workspace.runtime.name
        offers = starters(self.workspace).items()
        refill(
            self.templates,
            [self.button(title, partial(self._start, form)) for title, form in offers],
        )
        ready = packs.available(runtime)
        self.packs.options = [
            ("Or a ready-made pack…", ""),
            *((f"{name}: {does}", name) for name, does in ready.items()),
        ]
        refill(self.told, ())

    def _row(self, hook: Hook) -> w.HBox:
        """A hook's row, brought up to date. It is kept from one change to the next, and so is its focus."""
        line, draft = (
            self.rows.get(hook.name) or self._new_row(hook.name),
            self.workspace.policy.drafts.get(hook.name),
        )
        switch, label, up, edit, _ = line.children
        switch.value, label.value = hook.enabled, drawn("hook", hook=hook, draft=draft)
        show(up, draft and self._neighbour(hook.name))
        show(edit, draft and form_of(draft))
        return line

    def _new_row(self, name: str) -> w.HBox:
        bench = self.desk.bench
        switch = w.Checkbox(
            description=f"{name} is on", indent=False, tooltip="Switch it on or off"
        )
        return row(
            self.on_change(
                switch.add_class("wbw-switch"),
                lambda on: (bench.enable if on else bench.disable)(name),
            ),
            prose().add_class("wbw-grow"),
            self.button("↑", partial(self._raise, name), "quiet", "Move it up"),
            self.button("Edit", partial(self._edit, name), "quiet"),
            self.button("✕", partial(self._remove, name), "quiet", "Remove it"),
        ).add_class("wbw-hook")

    def _start(self, form: Form) -> None:
        taken = {hook.name for hook in self.desk.bench.hooks}
        numbered = (f"{form.name}-{number}" for number in count(2))
        free = (
            next(name for name in numbered if name not in taken)
            if form.name in taken
            else form.name
        )
        self._open(form._replace(name=free), None)

    def _edit(self, name: str) -> None:
        if self.editor:
            raise WorkbenchError("Save or cancel the hook that is open first.")
        if form := form_of(self.workspace.policy.drafts[name]):
            self._open(form, name)

    def _open(self, form: Form, replacing: str | None) -> None:
        self._show_editor(Editor(self.desk, form, replacing, lambda: self._show_editor(None)))

    def _show_editor(self, editor: Editor | None) -> None:
        self.editor, self.desk.editing, self.problem.value = editor, editor is not None, ""
        refill(self.told, ())
        self.desk.changed()

    def _use(self, pack: str) -> None:
        self.refresh()
        with catch_warnings(record=True, action="always", category=UserWarning) as warned:
            self.desk.bench.use(pack)
        limits = [packs.PACKS[pack].blind] if pack in packs.PACKS else []
        told = [f"Added {pack}.", *limits, *(str(warning.message) for warning in warned)]
        refill(self.told, [prose(said(" ".join(told))).add_class("wbw-grow")])

    def _neighbour(self, name: str) -> str | None:
        """The added hook before it on the same event and layer: only among those does order count."""
        drafts = list(self.workspace.policy.drafts.values())
        own = self.workspace.policy.drafts[name]
        earlier = [
            d.name
            for d in drafts[: drafts.index(own)]
            if (d.event, d.layer) == (own.event, own.layer)
        ]
        return earlier[-1] if earlier else None

    def _raise(self, name: str) -> None:
        if other := self._neighbour(name):
            swapped = {name: other, other: name}
            composing.reorder(
                self.workspace, [swapped.get(each, each) for each in self.workspace.policy.drafts]
            )

    def _remove(self, name: str) -> None:
        restore = self._restorer(name)
        self.desk.bench.remove(name)
        refill(self.told, [prose(said(f"Removed {name}.")), self.button("Undo", restore, "quiet")])

    def _restorer(self, name: str) -> Callable[[], None]:
        before = self.workspace.policy.copy()

        def restore() -> None:
            policy = self.workspace.policy
            refill(self.told, ())
            policy.removed.discard(name)
            policy.used = before.used | policy.used
            policy.off |= before.off & {name}
            policy.packs += [pack for pack in before.packs if pack not in policy.packs]
            if name in before.drafts and name not in policy.drafts:
                self.workspace.put(before.drafts[name])
            composing.reorder(
                self.workspace, [each for each in before.drafts if each in policy.drafts]
            )

        return restore
