"""The panel that lists the hooks, and adds, edits and removes them."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets as w

from workbench import packs
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook
from workbench.errors import WorkbenchError
from workbench.notebook.ui import allowed_commands, pack_rules
from workbench.notebook.ui.components import (
    EditorPanel,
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
from workbench.notebook.ui.editor import Editor
from workbench.notebook.ui.file_editor import FileEditor
from workbench.notebook.ui.file_edits import files_of, project_files
from workbench.notebook.ui.fix_buttons import FixButtons
from workbench.notebook.ui.forms import Form, form_of
from workbench.notebook.ui.hook_templates import templates
from workbench.notebook.ui.pack_editors import AllowEditor, PackEditor, RuleEditor
from workbench.notebook.ui.pack_rules import KINDS, STARTERS, Rule, RuleKind
from workbench.notebook.ui.state import ScreenState
from workbench.packs.combining import SHORT_FOR_A_RULE, combined
from workbench.workspace import composing
from workbench.workspace.exported_packs import ExportedPack

_INTRO = (
    "A hook is a script that the agent runs at a set moment, such as before a command. "
    "Start with one of these:"
)


class HooksPanel(Panel):
    def __init__(self, state: ScreenState) -> None:
        super().__init__(state)
        self.rows: dict[str, w.HBox] = {}
        self.editor: EditorPanel | None = None
        self.editor_box = column()
        self.list = column().add_class("wbw-list")
        self.undo = UndoBar(self)
        self.notice = html_box()
        self.findings = html_box()
        self.fixes = FixButtons(self)
        self.intro = html_box()
        self.starters = row().add_class("wbw-wrap")
        self.packs = w.Dropdown(tooltip="A ready-made pack")
        pack_row = row(self.packs, self.button("Add pack", self._add_pack))
        self.adding = column(self.intro, self.starters, pack_row)
        self.unsaved = html_box().add_class("wbw-grow")
        self.files = self.button("Files", self._edit_files, "quiet", "Edit settings and scripts")
        set_visible(self.files, self.workspace.locations.project)
        self.children = [
            row(heading("Hooks"), self.unsaved, self.files.add_class("wbw-end")),
            self.editor_box,
            self.problem,
            self.list,
            self.undo,
            self.notice,
            self.findings,
            self.fixes,
            self.adding,
        ]
        if saved := state.form:
            self.act(lambda: self._open(partial(Editor, state, *saved)))

    def draw(self) -> None:
        if isinstance(self.editor, FileEditor):
            self.editor.refresh()
        self._draw_project_changes()
        self.undo.draw()
        self.unsaved.value = render("unsaved", files=list(self.state.edits.unsaved.values()))
        hooks = self.state.bench.hooks
        self._draw_list(hooks)
        set_visible(self.adding, not self.editor)
        self.intro.value = sentence("Add another:" if hooks else _INTRO)
        findings = self.state.bench.check().findings
        self.findings.value = render("findings", findings=findings) if findings else ""
        self.fixes.draw(findings)

    def _draw_project_changes(self) -> None:
        changes = self.state.project_changes
        while changes.dropped:
            self.undo.add(*changes.dropped.pop(0))
        if changes.notices:
            self.notice.value = sentence(" ".join(changes.notices), "warn")
            changes.notices.clear()

    # The list. Rows are reused, so that they keep the focus.

    def _draw_list(self, hooks: list[Hook]) -> None:
        rows = {}
        for hook in hooks:
            rows[hook.name] = self._hook_row(hook)
            if hook.pack in KINDS and self._further_copy(hook):
                rows |= self._rows_of_copy(hook, KINDS[hook.pack])
            elif kind := KINDS.get(hook.name):
                for rule, on in pack_rules.rules_of(self.workspace, kind):
                    key = f"{kind.pack} {rule}"
                    rows[key] = line = self.rows.get(key) or self._new_rule_row(kind, rule)
                    line.children[0].value = on
                    line.children[1].value = render("pack_rule", rule=rule, key=kind.key, on=on)
        self.rows = rows
        set_children(self.list, rows.values())

    def _rows_of_copy(self, hook: Hook, kind: RuleKind) -> dict[str, w.HBox]:
        """They have no buttons. The hook's Edit opens the file that holds them."""
        rows = {}
        for rule in pack_rules.rules_in(kind, self._settings_of(hook) or {}):
            key = f"{hook.name} {rule}"
            rows[key] = line = self.rows.get(key) or row(html_box().add_class("wbw-grow"))
            line.add_class("wbw-hook").add_class("wbw-nested")
            line.children[0].value = render("pack_rule", rule=rule, key=kind.key, on=hook.enabled)
        return rows

    def _hook_row(self, hook: Hook) -> w.HBox:
        line = self.rows.get(hook.name) or self._new_hook_row(hook.name)
        draft = self.workspace.state.drafts.get(hook.name)
        switch, label, up, edit, _ = line.children
        switch.value = hook.enabled
        settings = self._settings_of(hook)
        as_rows = ["rules", *SHORT_FOR_A_RULE[hook.pack]] if hook.pack in KINDS else []
        label.value = render("hook", hook=hook, draft=draft, settings=settings, as_rows=as_rows)
        set_visible(up, draft and self._previous_hook(hook.name))
        if draft:
            set_visible(edit, draft.pack or form_of(draft))
        else:
            set_visible(edit, not hook.built_in and not hook.source.added)
        return line

    def _new_hook_row(self, name: str) -> w.HBox:
        up = self.button("↑", partial(self._move_up, name), "quiet", "Move it up")
        return row(
            self.switch(name, True, partial(composing.switch, self.workspace, name)),
            html_box().add_class("wbw-grow"),
            up.add_class("wbw-symbol"),
            self.button("Edit", partial(self._edit, name), "quiet"),
            self.remove_button("Remove it", partial(self._remove, name)),
        ).add_class("wbw-hook")

    def _new_rule_row(self, kind: RuleKind, rule: Rule) -> w.HBox:
        name = ", ".join(rule[kind.key])
        line = row(
            self.switch(name, True, partial(pack_rules.switch, self.workspace, kind, rule)),
            html_box().add_class("wbw-grow"),
            self.button("Edit", partial(self._edit_rule, kind, rule, is_new=False), "quiet"),
            self.remove_button("Remove it", partial(self._remove_rule, kind, rule)),
        )
        return line.add_class("wbw-hook").add_class("wbw-nested")

    # Adding and editing

    def build_choices(self, runtime: Runtime) -> None:
        buttons = [
            self.button(title, partial(self._edit_rule, kind, rule, is_new=True))
            for title, (kind, rule) in STARTERS.items()
        ]
        if event := allowed_commands.event_for(runtime):
            add = partial(self._add_from_template, allowed_commands.new_form(runtime, event))
            buttons.append(self.button(allowed_commands.TITLE, add))
        buttons += [
            self.button(title, partial(self._add_from_template, form))
            for title, form in templates(runtime).items()
        ]
        set_children(self.starters, buttons)
        options = [(f"{name}: {does}", name) for name, does in packs.available(runtime).items()]
        self.packs.options = [("Or a ready-made pack…", ""), *options]
        self.packs.value = self.notice.value = ""

    def _add_from_template(self, form: Form) -> None:
        taken = {hook.name for hook in self.state.bench.hooks}
        name = form.name
        number = 2
        while name in taken:
            name = f"{form.name}-{number}"
            number += 1
        self._edit_form(form._replace(name=name), None)

    def _edit_form(self, form: Form, replacing: str | None) -> None:
        editor = (
            AllowEditor if allowed_commands.commands_in(self.workspace.runtime, form) else Editor
        )
        self._open(partial(editor, self.state, form, replacing))

    def _add_pack(self) -> None:
        pack = self.packs.value
        if not pack:
            raise WorkbenchError("Choose a pack from the list first.")
        if packs.settings_of(self.workspace, pack) is not None:
            # Using it again would put its settings back to the defaults.
            self._open(partial(PackEditor, self.state, pack))
            return
        left_out = self.state.use_pack(pack, {})
        self.packs.value = ""
        notes = [f"Added {pack}."]
        if pack in packs.PACKS:
            notes.append(packs.PACKS[pack].blind)
        self.notice.value = sentence(" ".join(notes + left_out))

    def _edit(self, name: str) -> None:
        draft = self.workspace.state.drafts.get(name)
        hook = self.workspace.hook(name)
        if copy := self._further_copy(hook):
            file = self.workspace.project / copy.settings_path
            self._edit_first([file.resolve() if file.is_file() else hook.source.path.resolve()])
        elif self._settings_of(hook) is not None:
            self._open(partial(PackEditor, self.state, hook.pack))
        elif draft is None:
            self._edit_first(files_of(self.workspace, hook))
        elif form := form_of(draft):
            self._edit_form(form, name)

    def _settings_of(self, hook: Hook) -> dict[str, Any] | None:
        """Those of a hook's pack, unless its file is damaged and must be edited as a file."""
        if hook.pack in packs.PACKS:
            with suppress(WorkbenchError):
                if copy := self._further_copy(hook):
                    return packs.settings_from(self.workspace.runtime, copy)
                return packs.settings_of(self.workspace, hook.pack)
        return None

    def _further_copy(self, hook: Hook) -> ExportedPack | None:
        """Two benches may each have exported a pack. The forms are those of the first copy."""
        if not hook.pack or hook.source.added:
            return None
        on_disk = packs.on_disk(self.workspace, self.workspace.state)
        copy = next((pack for each, pack in on_disk.items() if each.name == hook.name), None)
        return copy if copy and copy.hook_name != hook.name else None

    def _edit_rule(self, kind: RuleKind, rule: Rule, is_new: bool) -> None:
        self._open(partial(RuleEditor, self.state, kind, rule, is_new))

    def _edit_files(self) -> None:
        self._edit_first([*self.state.edits.unsaved, *project_files(self.workspace)])

    def _edit_first(self, paths: list[Path]) -> None:
        if not paths:
            raise WorkbenchError(f"There is no {self.workspace.runtime.title} file here to edit.")
        self._open(partial(FileEditor, self.state, paths[0]))

    def _open(self, make: Callable[[Callable[[], None]], EditorPanel]) -> None:
        """`make` takes the function that closes the editor."""
        if self.state.editing:
            raise WorkbenchError("Save or cancel the hook that is open first.")
        self._show_editor(make(lambda: self._show_editor(None)))

    def _show_editor(self, editor: EditorPanel | None) -> None:
        self.editor = editor
        if editor is None:
            self.state.form = None
        self.state.editing = editor is not None and not editor.keeps_text
        self.problem.value = self.notice.value = ""
        set_children(self.editor_box, [editor] if editor else [])
        self.state.changed()

    # Moving and removing

    def _previous_hook(self, name: str) -> str | None:
        """The added hook before it on the same event and layer. Order matters only among those."""
        own = self.workspace.state.drafts[name]
        previous = None
        for draft in self.workspace.state.drafts.values():
            if draft is own:
                break
            if draft.event == own.event and draft.layer == own.layer:
                previous = draft.name
        return previous

    def _move_up(self, name: str) -> None:
        if other := self._previous_hook(name):
            swapped = {name: other, other: name}
            composing.reorder(
                self.workspace, [swapped.get(each, each) for each in self.workspace.state.drafts]
            )

    def _remove_rule(self, kind: RuleKind, rule: Rule) -> None:
        restore = pack_rules.remove(self.workspace, kind, rule)
        self.undo.offer(f"the rule for {', '.join(rule[kind.key])}", restore)

    def _remove(self, name: str) -> None:
        hook = self.workspace.hook(name)
        settings = self._settings_of(hook)
        restore = composing.undoable(self.workspace, partial(self.state.bench.remove, name))
        if settings is not None:
            restore = partial(self._restore_pack, hook, settings, restore)
        self.notice.value = ""
        if name in self.workspace.state.removed:
            name += " from the bench; its file is unchanged"
        self.undo.offer(name, restore)

    def _restore_pack(
        self, hook: Hook, settings: dict[str, Any], restore: Callable[[], None]
    ) -> None:
        """If the pack was added again meanwhile, it gets the old rules beside the new."""
        state = self.workspace.state
        if hook.name in state.drafts:
            both = combined(packs.PACKS[hook.pack], settings, state.used[hook.pack])
            self.state.use_pack(hook.pack, both)
        else:
            restore()
