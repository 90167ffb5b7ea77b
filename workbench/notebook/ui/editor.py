"""The form for one hook."""

from collections.abc import Callable

import ipywidgets as w

from workbench.formats.schema import FieldSpec
from workbench.notebook.ui import forms
from workbench.notebook.ui.forms import SCRIPT, Form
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
    said,
    show,
)
from workbench.notebook.ui.selection import selection
from workbench.notebook.ui.starters import shell_of
from workbench.notebook.ui.state import ScreenState
from workbench.workspace.drafts import as_text

_KINDS = {
    SCRIPT: "a script",
    "command": "a command line",
    "http": "an HTTP request",
    "mcp_tool": "an MCP tool",
}
_LONG = ("command", "prompt")


class Editor(Panel):
    """`replacing` names the hook that is edited, if any; `done` is called after Save or Cancel."""

    def __init__(
        self, desk: ScreenState, form: Form, replacing: str | None, done: Callable[[], None]
    ) -> None:
        super().__init__(desk)
        self.add_class("wbw-editor")
        self.runtime, self.replacing, self.done = self.workspace.runtime, replacing, done
        self.texts, self.inputs = dict(form.texts), dict[str, w.Widget]()
        self.name = w.Text(form.name, description="Name", placeholder="made for you, if left empty")
        self.event = w.Dropdown(
            options=list(self.runtime.events), value=form.event, description="When"
        )
        self.matcher = w.Text(
            form.matcher, description="Only for", placeholder="everything"
        ).add_class("wbw-mono")
        self.kind = w.Dropdown(options=[form.kind], description="Run")
        self.layer = w.Dropdown(
            options=list(self.runtime.layers), value=form.layer, description="Layer"
        )
        self.about, self.selected, self.guide = hint(""), hint(""), prose()
        self.needed, self.optional = column(), column()
        self.on_change(self.event, lambda _: self.refresh())
        self.on_change(self.kind, lambda _: self.refresh())
        self.on_change(self.matcher, lambda _: self._preview())
        buttons = row(self.button("Save hook", self._save, "primary"), self.button("Cancel", done))
        self.children = [
            *(
                self.name,
                self.event,
                self.about,
                self.matcher,
                self.selected,
                self.kind,
                self.needed,
            ),
            *(
                fold("What it gets, and what it can answer", self.guide),
                fold("More fields", self.layer, self.optional),
            ),
            *(self.problem, buttons),
        ]
        self.refresh()

    def form(self) -> Form:
        self.texts |= {name: widget.value for name, widget in self.inputs.items()}
        chosen = (self.name, self.event, self.matcher, self.layer, self.kind)
        return Form._make([*(widget.value for widget in chosen), self.texts])

    def draw(self) -> None:
        event, kind = self.runtime.event(self.event.value), self.form().kind
        kinds = forms.kinds_for(self.runtime, event)
        self.kind.options = [(_KINDS.get(each, f"a {each} hook"), each) for each in kinds]
        self.kind.value = kind if kind in kinds else kinds[0]
        power = (
            f"A hook can stop {event.prevents}."
            if event.prevents
            else "A hook cannot stop anything here."
        )
        self.about.value = said(f"{event.fires[:1].upper()}{event.fires[1:]}. {power}")
        answers = {
            intent: "\n".join(shell_of(reply, "Your text")) for intent, reply in event.says.items()
        }
        self.guide.value = drawn(
            "guide", event=event, example=as_text(dict(event.example)), answers=answers
        )
        self._draw_fields(forms.fields_for(self.runtime, event.name, self.kind.value))
        self._preview()

    def _draw_fields(self, specs: dict[str, FieldSpec]) -> None:
        self.inputs = {name: self._input(name, spec) for name, spec in specs.items()}
        needed = [name for name, spec in specs.items() if spec.required or name in _LONG]
        refill(self.needed, [self.inputs[name] for name in needed])
        rest = [(self.inputs[name], spec) for name, spec in specs.items() if name not in needed]
        refill(self.optional, [column(each, hint(spec.meaning)) for each, spec in rest])

    def _input(self, name: str, spec: FieldSpec) -> w.Widget:
        text, script = self.texts.get(name, ""), self.kind.value == SCRIPT
        if name not in _LONG:
            return field(name, spec, text)
        placeholder = "Bash, unless it starts with #!" if script else spec.meaning
        return w.Textarea(
            text, placeholder=placeholder, rows=min(max(text.count("\n") + 2, 5), 18)
        ).add_class("wbw-mono")

    def _preview(self) -> None:
        event = self.runtime.event(self.event.value)
        show(self.matcher, forms.has_matcher(event))
        self.selected.value = ""
        if forms.has_matcher(event):
            self.selected.value = drawn(
                "selection", found=selection(self.workspace, event, self.matcher.value)
            )

    def _save(self) -> None:
        forms.save(self.workspace, self.form(), self.replacing)
        self.done()
