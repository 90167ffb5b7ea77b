"""The form for one hook."""

from collections.abc import Callable

import ipywidgets as w

from workbench.formats.schema import FieldSpec
from workbench.notebook.ui import forms
from workbench.notebook.ui.components import (
    EditorPanel,
    accordion,
    column,
    field,
    hint,
    html_box,
    render,
    sentence,
    set_children,
    set_visible,
    text_area,
)
from workbench.notebook.ui.forms import SCRIPT, Form
from workbench.notebook.ui.hook_templates import shell_of
from workbench.notebook.ui.matcher_preview import selection
from workbench.notebook.ui.state import ScreenState
from workbench.workspace.drafts import as_text

_KIND_LABELS = {
    SCRIPT: "a script",
    "command": "a command line",
    "http": "an HTTP request",
    "mcp_tool": "an MCP tool",
}
_MULTILINE_FIELDS = ("command", "prompt")
_MIN_ROWS = 5
_MAX_ROWS = 18


class Editor(EditorPanel):
    """`replacing` names the hook that is edited, if any."""

    def __init__(
        self, state: ScreenState, form: Form, replacing: str | None, done: Callable[[], None]
    ) -> None:
        super().__init__(state, done)
        self.runtime = self.workspace.runtime
        self.replacing = replacing
        self.texts = dict(form.texts)  # also keeps the text of fields that are hidden for now
        self.inputs: dict[str, w.Widget] = {}

        self.name = w.Text(
            form.name,
            description="Name",
            placeholder="made for you, if left empty",
            continuous_update=False,
        )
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
        self.about = hint("")
        self.selected = hint("")
        self.guide = html_box()
        self.required = column()
        self.optional = column()

        self.on_change(self.event, lambda _: self.refresh())
        self.on_change(self.kind, lambda _: self.refresh())
        self.on_change(self.matcher, lambda _: self._preview())
        for widget in (self.name, self.event, self.matcher, self.kind, self.layer):
            self.on_change(widget, lambda _: self._keep())
        self.children = [
            *self.header(replacing or "A new hook"),
            self.name,
            self.event,
            self.about,
            self.matcher,
            self.selected,
            self.kind,
            self.required,
            accordion("What it gets, and what it can answer", self.guide),
            accordion("More fields", self.layer, self.optional),
        ]
        self.refresh()

    def form(self) -> Form:
        self.texts |= {name: widget.value for name, widget in self.inputs.items()}
        return Form(
            name=self.name.value,
            event=self.event.value,
            matcher=self.matcher.value,
            layer=self.layer.value,
            kind=self.kind.value,
            texts=dict(self.texts),
        )

    def draw(self) -> None:
        event = self.runtime.event(self.event.value)
        kind = self.form().kind
        kinds = forms.kinds_for(self.runtime, event)
        self.kind.options = [(_KIND_LABELS.get(each, f"a {each} hook"), each) for each in kinds]
        self.kind.value = kind if kind in kinds else kinds[0]
        if event.prevents:
            power = f"A hook can stop {event.prevents}."
        else:
            power = "A hook cannot stop anything here."
        self.about.value = sentence(f"{event.fires[:1].upper()}{event.fires[1:]}. {power}")
        answers = {
            intent: "\n".join(shell_of(reply, "Your text")) for intent, reply in event.says.items()
        }
        self.guide.value = render(
            "guide", event=event, example=as_text(dict(event.example)), answers=answers
        )
        self._draw_fields(forms.fields_for(self.runtime, event.name, self.kind.value))
        self._preview()

    def _draw_fields(self, specs: dict[str, FieldSpec]) -> None:
        self.inputs = {
            name: self.on_change(self._input(name, spec), lambda _: self._keep())
            for name, spec in specs.items()
        }
        required = []
        optional = []
        for name, spec in specs.items():
            if spec.required or name in _MULTILINE_FIELDS:
                required.append(self.inputs[name])
            else:
                optional.append(column(self.inputs[name], hint(spec.meaning)))
        set_children(self.required, required)
        set_children(self.optional, optional)

    def _input(self, name: str, spec: FieldSpec) -> w.Widget:
        text = self.texts.get(name, "")
        if name not in _MULTILINE_FIELDS:
            return field(name, spec, text)
        placeholder = spec.meaning
        if self.kind.value == SCRIPT:
            placeholder = "Bash, unless it starts with #!"
        rows = min(max(text.count("\n") + 2, _MIN_ROWS), _MAX_ROWS)
        return text_area(text, placeholder=placeholder, rows=rows)

    def _preview(self) -> None:
        event = self.runtime.event(self.event.value)
        set_visible(self.matcher, forms.has_matcher(event))
        self.selected.value = ""
        if forms.has_matcher(event):
            self.selected.value = render(
                "selection", found=selection(self.workspace, event, self.matcher.value)
            )

    def _keep(self) -> None:
        """What was typed is saved with the screen, though it is no hook yet."""
        self.state.form = forms.OpenForm(self.form(), self.replacing)
        self.state.save()

    def save(self) -> None:
        forms.save(self.workspace, self.form(), self.replacing)
        self.done()
