"""Compose: permission rules, the mode and the runtime's other options."""

from functools import partial

import ipywidgets as w

from workbench.engine.runtime import Runtime
from workbench.engine.settings import Rule
from workbench.errors import WorkbenchError
from workbench.notebook.fields import text_of, value_of
from workbench.notebook.ui.parts import (
    Panel,
    column,
    drawn,
    field,
    fold,
    hint,
    prose,
    refill,
    row,
    show,
)
from workbench.notebook.ui.state import ScreenState
from workbench.workspace import composing


class Permissions(Panel):
    def __init__(self, desk: ScreenState) -> None:
        super().__init__(desk)
        self.behavior = w.Dropdown(options=["deny", "ask", "allow"]).add_class("wbw-narrow")
        self.text = self.on_enter(w.Text().add_class("wbw-mono"), self._permit)
        self.rules, self.mode, self.others = column(), column(), column()
        self.adding = row(self.behavior, self.text, self.button("Add rule", self._permit))
        self.more = fold("Other options", self.others)
        self.fold = fold("", self.mode, self.rules, self.adding, self.problem, self.more)
        self.inputs: dict[str, w.Widget] = {}
        self.listed: list[dict[str, object]] = []
        self.offered_for = ""
        self.children = [self.fold]

    def draw(self) -> None:
        if self.offered_for != self.workspace.runtime.name:
            self._offer(self.workspace.runtime)
        for name, widget in self.inputs.items():
            widget.value = text_of(self.workspace.options.given.get(name))
        rules = self.desk.bench.rules
        if (listed := [rule.to_dict() for rule in rules]) != self.listed:
            self.listed = listed
            refill(self.rules, map(self._row, rules))
        title = "Permission rules and mode" if _has_rules(self.workspace.runtime) else "Options"
        self.fold.titles = [f"{title} ({len(rules)})" if rules else title]

    def _offer(self, runtime: Runtime) -> None:
        self.offered_for = runtime.name
        self.inputs = {name: field(name, spec, "") for name, spec in runtime.options.items()}
        explained = [
            column(
                self.on_change(widget, partial(self._set, name)),
                hint(runtime.options[name].meaning),
            )
            for name, widget in self.inputs.items()
        ]
        refill(self.mode, explained[:1])
        refill(self.others, explained[1:])
        show(self.more, explained[1:])
        show(self.adding, _has_rules(runtime))
        shell = runtime.actions.get("bash")
        self.text.placeholder = f"{shell.name}(rm *)" if shell else ""

    def _row(self, rule: Rule) -> w.Widget:
        label = prose(drawn("rule", rule=rule)).add_class("wbw-grow")
        if not rule.source.added:
            return row(label)
        return row(label, self.button("✕", partial(self._revoke, rule), "quiet", "Remove the rule"))

    def _permit(self) -> None:
        if not self.text.value.strip():
            raise WorkbenchError(f"Type a rule, such as {self.text.placeholder}.")
        composing.permit(self.workspace, {self.behavior.value: self.text.value.strip()}, None)
        self.text.value = ""

    def _revoke(self, rule: Rule) -> None:
        policy = self.workspace.policy
        policy.rules = [
            other for other in policy.rules if other != (rule.behavior, rule.text, rule.layer)
        ]
        self.workspace.changed()

    def _set(self, name: str, text: str) -> None:
        if text.strip():
            self.workspace.options[name] = value_of(
                name, text, self.workspace.runtime.options[name]
            )
        elif name in self.workspace.options.given:
            del self.workspace.options[name]


def _has_rules(runtime: Runtime) -> bool:
    return type(runtime).rule_entry is not Runtime.rule_entry
