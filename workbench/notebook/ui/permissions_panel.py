"""The panel for permission rules, the mode and the runtime's other options."""

from functools import partial

import ipywidgets as w

from workbench.engine.runtime import Runtime
from workbench.engine.settings import Rule
from workbench.errors import WorkbenchError
from workbench.notebook.fields import text_of, value_of
from workbench.notebook.ui.components import (
    Panel,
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


class PermissionsPanel(Panel):
    def __init__(self, state: ScreenState) -> None:
        super().__init__(state)
        self.behavior = w.Dropdown(options=["deny", "ask", "allow"]).add_class("wbw-narrow")
        self.text = self.on_enter(w.Text().add_class("wbw-mono"), self._add_rule)
        self.rules = column()
        self.mode = column()
        self.others = column()
        self.adding = row(self.behavior, self.text, self.button("Add rule", self._add_rule))
        self.more = accordion("Other options", self.others)
        self.fold = accordion("", self.mode, self.rules, self.adding, self.problem, self.more)
        self.inputs: dict[str, w.Widget] = {}
        self.listed: list[dict[str, object]] = []
        self.built_for = ""  # the runtime whose options are offered
        self.children = [self.fold]

    def draw(self) -> None:
        if self.built_for != self.workspace.runtime.name:
            self._build_choices(self.workspace.runtime)
        for name, widget in self.inputs.items():
            widget.value = text_of(self.workspace.options.given.get(name))
        rules = self.state.bench.rules
        listed = [rule.to_dict() for rule in rules]
        if listed != self.listed:
            self.listed = listed
            set_children(self.rules, map(self._row, rules))
        title = "Permission rules and mode" if _has_rules(self.workspace.runtime) else "Options"
        if rules:
            title += f" ({len(rules)})"
        self.fold.titles = [title]

    def _build_choices(self, runtime: Runtime) -> None:
        self.built_for = runtime.name
        self.inputs = {name: field(name, spec, "") for name, spec in runtime.options.items()}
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
        set_visible(self.adding, _has_rules(runtime))
        shell = runtime.actions.get("bash")
        self.text.placeholder = f"{shell.name}(rm *)" if shell else ""

    def _row(self, rule: Rule) -> w.Widget:
        label = html_box(render("rule", rule=rule)).add_class("wbw-grow")
        if not rule.source.added:
            return row(label)
        return row(
            label, self.button("✕", partial(self._remove_rule, rule), "quiet", "Remove the rule")
        )

    def _add_rule(self) -> None:
        if not self.text.value.strip():
            raise WorkbenchError(f"Type a rule, such as {self.text.placeholder}.")
        composing.permit(self.workspace, {self.behavior.value: self.text.value.strip()}, None)
        self.text.value = ""

    def _remove_rule(self, rule: Rule) -> None:
        policy = self.workspace.policy
        policy.rules = [
            other for other in policy.rules if other != (rule.behavior, rule.text, rule.layer)
        ]
        self.workspace.changed()

    def _set_option(self, name: str, text: str) -> None:
        if text.strip():
            self.workspace.options[name] = value_of(
                name, text, self.workspace.runtime.options[name]
            )
        elif name in self.workspace.options.given:
            del self.workspace.options[name]


def _has_rules(runtime: Runtime) -> bool:
    return type(runtime).rule_entry is not Runtime.rule_entry
