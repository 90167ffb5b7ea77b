"""The panel for permission rules, the mode and the runtime's other options."""

from functools import partial

import ipywidgets as w

from workbench.engine.runtime import Runtime
from workbench.engine.settings import BEHAVIORS, Rule
from workbench.errors import WorkbenchError
from workbench.notebook.fields import label_of, text_of, value_of
from workbench.notebook.ui import rule_switches
from workbench.notebook.ui.components import (
    Panel,
    UndoBar,
    accordion,
    column,
    field,
    hint,
    html_box,
    render,
    row,
    set_children,
    set_visible,
)
from workbench.notebook.ui.state import ScreenState
from workbench.workspace import composing
from workbench.workspace.drafts import key_of


class PermissionsPanel(Panel):
    def __init__(self, state: ScreenState) -> None:
        super().__init__(state)
        self.behavior = w.Dropdown(options=BEHAVIORS, tooltip="What the rule does").add_class(
            "wbw-narrow"
        )
        self.text = self.on_enter(
            w.Text(continuous_update=False).add_class("wbw-mono"), self._add_rule
        )
        self.undo = UndoBar(self)
        self.rules = column()
        self.mode = column().add_class("wbw-stacked")
        self.others = column().add_class("wbw-stacked")
        self.adding = row(self.behavior, self.text, self.button("Add rule", self._add_rule))
        self.more = accordion("Other options", self.others)
        self.fold = accordion(
            "", self.mode, self.rules, self.undo, self.adding, self.problem, self.more
        )
        self.inputs: dict[str, w.Widget] = {}
        self.listed: list[tuple[str, str, str, str]] = []
        self.children = [self.fold]

    def draw(self) -> None:
        for name, widget in self.inputs.items():
            widget.value = text_of(self.workspace.state.options.get(name))
        self.undo.draw()
        rules = rule_switches.listed(self.workspace)
        listed = [(rule.behavior, rule.text, rule.source.label, rule.unloaded) for rule, _ in rules]
        if listed != self.listed:
            self.listed = listed
            set_children(self.rules, [self._row(rule) for rule, _ in rules])
        for line, (rule, on) in zip(self.rules.children, rules, strict=True):
            line.children[0].value = on
            line.children[1].value = render("rule", rule=rule, on=on)
        title = "Permission rules and mode" if self.workspace.runtime.takes_rules else "Options"
        if rules:
            title += f" ({len(rules)})"
        self.fold.titles = [title]

    def build_choices(self, runtime: Runtime) -> None:
        self.inputs = {
            name: field(name, spec, "", label_of(name)) for name, spec in runtime.options.items()
        }
        explained = [
            column(
                self.on_change(widget, partial(self._set_option, name)),
                hint(runtime.options[name].meaning),
            )
            for name, widget in self.inputs.items()
        ]
        # The first option, usually the mode, is always visible. The others are folded away.
        set_children(self.mode, explained[:1])
        set_children(self.others, explained[1:])
        set_visible(self.more, explained[1:])
        set_visible(self.adding, runtime.takes_rules)
        self.text.placeholder = runtime.rule_example

    def _row(self, rule: Rule) -> w.Widget:
        name = f"{rule.behavior} {rule.text}"
        parts = [
            self.switch(name, True, partial(rule_switches.switch, self.workspace, rule)),
            html_box().add_class("wbw-grow"),
        ]
        if rule.source.added:
            parts.append(self.remove_button("Remove the rule", partial(self._remove_rule, rule)))
        return row(*parts)

    def _add_rule(self) -> None:
        if not self.text.value.strip():
            raise WorkbenchError(f"Type a rule, such as {self.text.placeholder}.")
        composing.permit(self.workspace, {self.behavior.value: self.text.value.strip()}, None)
        self.text.value = ""

    def _remove_rule(self, rule: Rule) -> None:
        remove = partial(composing.remove_rules, self.workspace, {key_of(rule)})
        undo = composing.undoable(self.workspace, remove)
        self.undo.offer(f"the rule {rule.behavior} {rule.text}", undo)

    def _set_option(self, name: str, text: str) -> None:
        if text.strip():
            self.workspace.options[name] = value_of(
                name, text, self.workspace.runtime.options[name]
            )
        elif name in self.workspace.state.options:
            del self.workspace.options[name]
