"""The building blocks of the screen: small widgets, and the base class of its panels."""

from collections.abc import Callable, Iterable
from threading import get_ident
from typing import Any, NamedTuple

import ipywidgets as w

from workbench.engine.runtime import Runtime
from workbench.formats.schema import FieldSpec
from workbench.notebook.fields import text_of
from workbench.notebook.ui.state import ScreenState, message_of
from workbench.views import kit

_PLACEHOLDERS: dict[type, str] = {list: '["a list", "in JSON"]', dict: '{"an object": "in JSON"}'}
_YES_NO = {"true": "yes", "false": "no"}


def render(template: str, /, **values: Any) -> str:
    return kit.fragment(f"widgets/{template}.html", **values)


def sentence(text: str, tone: str = "") -> str:
    """A sentence as HTML: a hint, or with a tone a message."""
    if not text:
        return ""
    return render("sentence", text=text, tone=tone)


def html_box(value: str = "") -> w.HTML:
    """A place for what `render` and `sentence` give."""
    return w.HTML(value).add_class("wbw-prose")


def heading(text: str) -> w.Label:
    return w.Label(text).add_class("wbw-heading")


def hint(text: str) -> w.HTML:
    """A sentence under an input."""
    return html_box(sentence(text)).add_class("wbw-under")


def row(*children: w.Widget) -> w.HBox:
    return w.HBox(children).add_class("wbw-row")


def column(*children: w.Widget) -> w.VBox:
    return w.VBox(children).add_class("wbw-column")


def form(*children: w.Widget) -> w.VBox:
    """Shift+Enter in one of its fields presses its button of the class `wbw-default`."""
    return column(*children).add_class("wbw-form")


def accordion(title: str, *children: w.Widget) -> w.Accordion:
    return w.Accordion([column(*children)], titles=[title]).add_class("wbw-fold")


def tabs(pages: dict[str, w.Widget]) -> w.Tab:
    return w.Tab(list(pages.values()), titles=list(pages))


def set_visible(widget: w.Widget, shown: object) -> None:
    widget.layout.display = None if shown else "none"


def set_children(box: w.Box, children: Iterable[w.Widget]) -> None:
    """Give a box new children, and close the old ones, which the kernel would keep for ever."""
    old = box.children
    box.children = tuple(children)
    for child in old:
        if child in box.children:
            continue
        if isinstance(child, w.Box):
            set_children(child, ())
        # A widget's layout and style are widgets too, and are not closed with it.
        for part in (child.layout, getattr(child, "style", None), child):
            if part is not None:
                part.close()


def text_area(text: str, **traits: Any) -> w.Textarea:
    """Its text is sent once, when it is left. Sent key by key, the end may come after a click."""
    return w.Textarea(text, continuous_update=False, **traits).add_class("wbw-mono")


def field(name: str, spec: FieldSpec, text: str, label: str = "") -> w.Widget:
    """An input whose value is a field's text. No text leaves the field at its default."""
    default = ""
    if spec.default is not None:
        default_text = text_of(spec.default)
        default = f"default: {_YES_NO.get(default_text, default_text)}"
    choices = spec.choices
    if not choices and spec.kinds == (bool,):
        choices = (True, False)
    if not choices:
        return w.Text(
            text,
            description=label or name,
            tooltip=name,
            placeholder=default or _PLACEHOLDERS.get(spec.kinds[0], ""),
            continuous_update=False,
        )
    texts = dict.fromkeys(filter(None, [*map(text_of, choices), text]))
    return w.Dropdown(
        options=[(default or "not set", ""), *((_YES_NO.get(each, each), each) for each in texts)],
        value=text,
        description=label or name,
        tooltip=name,
    )


class Panel(w.VBox):  # type: ignore[misc]
    """A part of the screen. Errors show in `problem`, which a subclass puts among its children."""

    def __init__(self, state: ScreenState) -> None:
        super().__init__()
        self.add_class("wbw-column")
        self.state = state
        self.workspace = state.workspace
        self.problem = html_box()
        self._drawing_thread: int | None = None
        self._draw_error = ""
        self._built_for: Runtime | None = None

    def build_choices(self, runtime: Runtime) -> None:
        """Offer what this runtime has. Called before the first `draw` under it."""

    def draw(self) -> None:
        """Bring the widgets into line with the state."""
        raise NotImplementedError

    def refresh(self) -> None:
        """Call `draw`, without treating the inputs that it sets as changed by the user."""
        # A fire redraws from its own thread, while the user's changes arrive on the main one.
        outer = self._drawing_thread
        self._drawing_thread = get_ident()
        if self.problem.value == self._draw_error:
            self.problem.value = ""
        self._draw_error = self._attempt(self._build_and_draw)
        self._drawing_thread = outer

    def act(self, action: Callable[[], object]) -> None:
        self.problem.value = ""
        self._attempt(self.state.follow_project)
        self._attempt(action)

    def button(
        self, text: str, action: Callable[[], object], look: str = "plain", tooltip: str = ""
    ) -> w.Button:
        button = w.Button(description=text, tooltip=tooltip).add_class(f"wbw-{look}")

        def clicked(_button: w.Button) -> None:
            if button.comm:  # a double click's second half may arrive after the row is gone
                self.act(action)

        button.on_click(clicked)
        return button

    def remove_button(self, tooltip: str, action: Callable[[], object]) -> w.Button:
        button = self.button("✕", action, "quiet", tooltip)
        return button.add_class("wbw-symbol").add_class("wbw-remove")

    def switch(self, name: str, on: bool, action: Callable[[bool], object]) -> w.Checkbox:
        box = w.Checkbox(on, description=f"{name} is on", indent=False)
        return self.on_change(box.add_class("wbw-switch"), action)

    def on_change(
        self, widget: w.Widget, action: Callable[[Any], object], trait: str = "value"
    ) -> w.Widget:
        def changed(change: Any) -> None:
            if self._drawing_thread != get_ident():
                self.act(lambda: action(change.new))

        widget.observe(changed, trait)
        return widget

    def on_enter(self, text: w.Text, action: Callable[[], object]) -> w.Text:
        def received(_widget: w.Text, content: dict[str, Any], _buffers: object) -> None:
            if content.get("event") == "submit":
                self.act(action)

        text.on_msg(received)
        return text

    def _build_and_draw(self) -> None:
        if self._built_for is not self.workspace.runtime:
            self._built_for = self.workspace.runtime
            self.build_choices(self._built_for)
        self.draw()

    def _attempt(self, action: Callable[[], object]) -> str:
        """Run an action. If it fails, show the error, and return that HTML."""
        try:
            action()
        except Exception as error:
            self.problem.value = message = sentence(message_of(error), "bad")
            return message
        return ""


class EditorPanel(Panel):
    """A form that opens above the hooks. `done` closes it."""

    keeps_text = False
    """Closing it loses nothing."""

    def __init__(self, state: ScreenState, done: Callable[[], None]) -> None:
        super().__init__(state)
        self.add_class("wbw-editor").add_class("wbw-form")
        self.done = done

    def header(self, title: str, can_save: bool = True) -> list[w.Widget]:
        """Save is at the top, where it is in view however long the form is."""
        buttons = [self.button("Cancel", self.done)]
        if can_save:
            buttons.append(self.button("Save hook", self.save, "primary").add_class("wbw-default"))
        return [row(heading(title).add_class("wbw-grow"), *buttons), self.problem]

    def save(self) -> None:
        raise NotImplementedError


class Removal(NamedTuple):
    """`runtime` is the one under which it was removed, and can come back."""

    what: str
    restore: Callable[[], object]
    runtime: Runtime


class UndoBar(w.HBox):  # type: ignore[misc]
    """Names a panel's latest removal. Undo takes that back, and then offers the one before."""

    def __init__(self, panel: Panel) -> None:
        self.state = panel.state
        self.removals: list[Removal] = []
        self.text = html_box().add_class("wbw-grow")
        super().__init__([self.text, panel.button("Undo", self._undo)])
        self.add_class("wbw-row").add_class("wbw-again")

    def offer(self, what: str, restore: Callable[[], object]) -> None:
        self.add(what, restore)
        self.state.changed()

    def add(self, what: str, restore: Callable[[], object]) -> None:
        self.removals.append(Removal(what, restore, self.state.workspace.runtime))

    def draw(self) -> None:
        removals = self._current()
        set_visible(self, removals)
        if removals:
            earlier = f", and {len(removals) - 1} before it" if removals[1:] else ""
            self.text.value = sentence(f"Removed {removals[-1].what}{earlier}.")

    def _current(self) -> list[Removal]:
        return [each for each in self.removals if each.runtime is self.state.workspace.runtime]

    def _undo(self) -> None:
        if removals := self._current():
            removals[-1].restore()
            self.removals.remove(removals[-1])
            self.state.changed()
