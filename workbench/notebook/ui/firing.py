"""Fire: a command, any event, or a conversation."""

from functools import partial

import ipywidgets as w

from workbench.engine.steps import Call
from workbench.notebook.ui import orders
from workbench.notebook.ui.history import Order
from workbench.notebook.ui.parts import Panel, column, heading, prose, refill, row, said
from workbench.notebook.ui.state import ScreenState


class Firing(Panel):
    def __init__(self, desk: ScreenState) -> None:
        super().__init__(desk)
        self.offered_for = ""
        self.command = w.Text(orders.COMMAND, placeholder="A shell command").add_class("wbw-mono")
        self.presets = row().add_class("wbw-wrap")
        self.target = self.on_change(w.Dropdown(), lambda _: self._fill())
        self.payload = w.Textarea(placeholder="A JSON object").add_class("wbw-mono")
        self.conversation = w.Textarea(orders.CONVERSATION, rows=6).add_class("wbw-mono")
        self.buttons = [
            self.button("Fire", action, "primary")
            for action in (self._command, self._event, self._play)
        ]
        kinds = prose(said(f"One step a line: {', '.join(orders.STEP_KINDS)}."))
        pages = {
            "Command": column(
                row(self.on_enter(self.command, self._command), self.buttons[0]), self.presets
            ),
            "Any event": column(row(self.target, self.buttons[1]), self.payload),
            "Conversation": column(
                self.conversation, row(kinds.add_class("wbw-grow"), self.buttons[2])
            ),
        }
        self.children = [
            heading("Fire"),
            w.Tab(list(pages.values()), titles=list(pages)),
            self.problem,
        ]

    def draw(self) -> None:
        runtime = self.workspace.runtime
        if self.offered_for != runtime.name:
            self.offered_for = runtime.name
            offers = orders.presets(runtime)
            refill(
                self.presets,
                [self.button(each.label, partial(self._preset, each), "chip") for each in offers],
            )
            self.targets = orders.targets(runtime)
            self.target.options = list(self.targets)
            main = runtime.moments["before_tool"].name
            self.target.value = next(
                label for label, target in self.targets.items() if target.name == main
            )
            self._fill()
        for button in (*self.buttons, *self.presets.children):
            button.disabled = self.desk.running is not None

    def _fill(self) -> None:
        self.payload.value = self.targets[self.target.value].text()
        self.payload.rows = min(self.payload.value.count("\n") + 2, 14)

    def _preset(self, order: Order) -> None:
        if isinstance(order.steps, Call) and order.steps.tool == "bash":
            self.command.value = order.label
        self.desk.fire(order)

    def _command(self) -> None:
        self.desk.fire(orders.command(self.command.value))

    def _event(self) -> None:
        self.desk.fire(
            self.targets[self.target.value].order(self.payload.value, self.workspace.project)
        )

    def _play(self) -> None:
        self.desk.fire(orders.conversation(self.conversation.value))
