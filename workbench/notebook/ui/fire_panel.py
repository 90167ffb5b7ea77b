"""The panel that fires a command, any event, or a conversation."""

from functools import partial

import ipywidgets as w

from workbench.engine.runtime import Runtime
from workbench.engine.steps import Call
from workbench.notebook.ui import requests
from workbench.notebook.ui.components import (
    Panel,
    form,
    heading,
    html_box,
    row,
    sentence,
    set_children,
    tabs,
    text_area,
)
from workbench.notebook.ui.requests import FireRequest
from workbench.notebook.ui.state import ScreenState

_MAX_PAYLOAD_ROWS = 14


class FirePanel(Panel):
    def __init__(self, state: ScreenState) -> None:
        super().__init__(state)
        self.targets: dict[str, requests.Target] = {}

        self.command = w.Text(
            requests.COMMAND, placeholder="A shell command", continuous_update=False
        ).add_class("wbw-mono")
        self.on_enter(self.command, self._fire_command)
        self.presets = row().add_class("wbw-wrap")
        self.target = self.on_change(w.Dropdown(), lambda _: self._show_example())
        self.payload = text_area("", placeholder="A JSON object")
        self.conversation = text_area(requests.CONVERSATION, placeholder="Steps", rows=6)
        step_kinds = html_box(sentence(f"One step a line: {', '.join(requests.STEP_KINDS)}."))
        step_kinds.add_class("wbw-grow")

        fire_command = self.button("Fire", self._fire_command, "primary")
        fire_event = self.button("Fire", self._fire_event, "primary")
        fire_conversation = self.button("Fire", self._fire_conversation, "primary")
        self.buttons = [fire_command, fire_event, fire_conversation]
        for button in self.buttons:
            button.add_class("wbw-default")
        pages = {
            "Command": form(row(self.command, fire_command), self.presets),
            "Any event": form(row(self.target, fire_event), self.payload),
            "Conversation": form(self.conversation, row(step_kinds, fire_conversation)),
        }
        self.children = [heading("Fire"), tabs(pages), self.problem]

    def draw(self) -> None:
        for button in (*self.buttons, *self.presets.children):
            button.disabled = self.state.running is not None

    def build_choices(self, runtime: Runtime) -> None:
        chips = [
            self.button(preset.label, partial(self._fire_preset, preset), "chip")
            for preset in requests.presets(runtime)
        ]
        set_children(self.presets, chips)
        self.targets = requests.targets(runtime)
        self.target.options = list(self.targets)
        for label, target in self.targets.items():
            if target.name == runtime.moments["before_tool"].name:
                self.target.value = label
                break
        self._show_example()

    def _show_example(self) -> None:
        self.payload.value = self.targets[self.target.value].text()
        self.payload.rows = min(self.payload.value.count("\n") + 2, _MAX_PAYLOAD_ROWS)

    def _fire_preset(self, preset: FireRequest) -> None:
        if isinstance(preset.steps, Call) and preset.steps.tool == "bash":
            self.command.value = preset.label
        self.state.fire(preset)

    def _fire_command(self) -> None:
        self.state.fire(requests.command(self.command.value))

    def _fire_event(self) -> None:
        target = self.targets[self.target.value]
        self.state.fire(target.request(self.payload.value, self.workspace.project))

    def _fire_conversation(self) -> None:
        self.state.fire(requests.conversation(self.conversation.value))
