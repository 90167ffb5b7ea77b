"""The panel that lists the hooks, and adds, edits and removes them."""

from collections.abc import Callable
from functools import partial
from warnings import catch_warnings

import ipywidgets as w

from workbench import packs
from workbench.engine.settings import Hook
from workbench.errors import WorkbenchError
from workbench.notebook.ui.components import (
    Panel,
    column,
    heading,
    html_box,
    render,
    row,
    sentence,
    set_children,
    set_visible,
)
from workbench.notebook.ui.editor import Editor
from workbench.notebook.ui.forms import Form, form_of
from workbench.notebook.ui.hook_templates import templates
from workbench.notebook.ui.state import ScreenState
from workbench.workspace import composing

_INTRO = (
    "A hook is a script that the agent runs at a set moment, such as before a command. "
    "Start with one of these:"
)


class HooksPanel(Panel):
    def __init__(self, state: ScreenState) -> None:
        super().__init__(state)
        self.rows: dict[str, w.HBox] = {}
        self.editor: Editor | None = None
        self.list = column().add_class("wbw-list")
        self.notice = row()
        self.findings = html_box()
        self.intro = html_box()
        self.templates = row().add_class("wbw-wrap")
        self.packs = self.on_change(w.Dropdown().add_class("wbw-packs"), self._add_pack)
        self.adding = column(self.intro, self.templates, self.packs)
        self.built_for = ""  # the runtime whose templates and packs are offered
        self.children = [
            heading("Hooks"),
            self.list,
            self.notice,
            self.problem,
            self.findings,
            self.adding,
        ]

    def draw(self) -> None:
        hooks = self.state.bench.hooks
        self._draw_list(hooks)
        set_visible(self.adding, not self.editor)
        self.intro.value = sentence("Add another:" if hooks else _INTRO)
        if self.built_for != self.workspace.runtime.name:
            self._build_choices()
        self.packs.value = ""
        findings = self.state.bench.check().findings
        serious = [finding for finding in findings if finding.severity != "note"]
        self.findings.value = render("findings", findings=serious) if serious else ""

    def _draw_list(self, hooks: list[Hook]) -> None:
        """The editor takes the place of the hook that it edits. For a new hook it comes last."""
        rows = {}
        children = []
        for hook in hooks:
            if self.editor and self.editor.replacing == hook.name:
                children.append(self.editor)
            else:
                rows[hook.name] = self._row(hook)
                children.append(rows[hook.name])
        if self.editor and self.editor not in children:
            children.append(self.editor)
        self.rows = rows
        set_children(self.list, children)

    def _build_choices(self) -> None:
        runtime = self.workspace.runtime
        self.built_for = runtime.name
        buttons = [
            self.button(title, partial(self._add_from_template, form))
            for title, form in templates(self.workspace).items()
        ]
        set_children(self.templates, buttons)
        options = [(f"{name}: {does}", name) for name, does in packs.available(runtime).items()]
        self.packs.options = [("Or a ready-made pack…", ""), *options]
        set_children(self.notice, ())

    def _row(self, hook: Hook) -> w.HBox:
        """A hook's row, brought up to date. Rows are reused, so that they keep the focus."""
        line = self.rows.get(hook.name) or self._new_row(hook.name)
        draft = self.workspace.policy.drafts.get(hook.name)
        switch, label, up, edit, _ = line.children
        switch.value = hook.enabled
        label.value = render("hook", hook=hook, draft=draft)
        set_visible(up, draft and self._previous_hook(hook.name))
        set_visible(edit, draft and form_of(draft))
        return line

    def _new_row(self, name: str) -> w.HBox:
        def set_enabled(enabled: bool) -> None:
            if enabled:
                self.state.bench.enable(name)
            else:
                self.state.bench.disable(name)

        switch = w.Checkbox(
            description=f"{name} is on", indent=False, tooltip="Switch it on or off"
        )
        return row(
            self.on_change(switch.add_class("wbw-switch"), set_enabled),
            html_box().add_class("wbw-grow"),
            self.button("↑", partial(self._move_up, name), "quiet", "Move it up"),
            self.button("Edit", partial(self._edit, name), "quiet"),
            self.button("✕", partial(self._remove, name), "quiet", "Remove it"),
        ).add_class("wbw-hook")

    def _add_from_template(self, form: Form) -> None:
        taken = {hook.name for hook in self.state.bench.hooks}
        name = form.name
        number = 2
        while name in taken:
            name = f"{form.name}-{number}"
            number += 1
        self._open(form._replace(name=name), replacing=None)

    def _edit(self, name: str) -> None:
        if self.editor:
            raise WorkbenchError("Save or cancel the hook that is open first.")
        if form := form_of(self.workspace.policy.drafts[name]):
            self._open(form, name)

    def _open(self, form: Form, replacing: str | None) -> None:
        self._show_editor(Editor(self.state, form, replacing, lambda: self._show_editor(None)))

    def _show_editor(self, editor: Editor | None) -> None:
        self.editor = editor
        self.state.editing = editor is not None
        self.problem.value = ""
        set_children(self.notice, ())
        self.state.changed()

    def _add_pack(self, pack: str) -> None:
        self.refresh()
        with catch_warnings(record=True, action="always", category=UserWarning) as warned:
            self.state.bench.use(pack)
        notes = [f"Added {pack}."]
        if pack in packs.PACKS:
            notes.append(packs.PACKS[pack].blind)
        notes += [str(warning.message) for warning in warned]
        set_children(self.notice, [html_box(sentence(" ".join(notes))).add_class("wbw-grow")])

    def _previous_hook(self, name: str) -> str | None:
        """The added hook before it on the same event and layer. Order matters only among those."""
        own = self.workspace.policy.drafts[name]
        previous = None
        for draft in self.workspace.policy.drafts.values():
            if draft is own:
                break
            if draft.event == own.event and draft.layer == own.layer:
                previous = draft.name
        return previous

    def _move_up(self, name: str) -> None:
        if other := self._previous_hook(name):
            swapped = {name: other, other: name}
            composing.reorder(
                self.workspace, [swapped.get(each, each) for each in self.workspace.policy.drafts]
            )

    def _remove(self, name: str) -> None:
        restore = self._restorer(name)
        self.state.bench.remove(name)
        set_children(
            self.notice,
            [html_box(sentence(f"Removed {name}.")), self.button("Undo", restore, "quiet")],
        )

    def _restorer(self, name: str) -> Callable[[], None]:
        """A function that undoes the removal of a hook, and keeps what was changed since."""
        before = self.workspace.policy.copy()

        def restore() -> None:
            policy = self.workspace.policy
            set_children(self.notice, ())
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
