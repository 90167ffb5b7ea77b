"""What the screen's panels are made of."""

from collections.abc import Callable, Iterable
from threading import get_ident
from typing import Any

import ipywidgets as w

from workbench.engine.report import Report
from workbench.formats.schema import FieldSpec
from workbench.notebook.fields import kinds, text_of
from workbench.notebook.ui.state import ScreenState, message_of
from workbench.views import kit

_SHAPES: dict[type, str] = {list: '["a list", "in JSON"]', dict: '{"an object": "in JSON"}'}


def drawn(template: str, /, **values: Any) -> str:
    return str(kit.fragment(f"widgets/{template}.html", **values))


def said(text: str, tone: str = "") -> str:
    """A sentence as HTML: a hint, or with a tone a message."""
    return drawn("sentence", text=text, tone=tone) if text else ""


def prose(value: str = "") -> w.HTML:
    """A place for what `drawn` and `said` give."""
    return w.HTML(value).add_class("wbw-prose")


def picture(report: Report | None) -> str:
    return "" if report is None else str(kit.embed(report))


def heading(text: str) -> w.Label:
    return w.Label(text).add_class("wbw-heading")


def hint(text: str) -> w.HTML:
    """A sentence under an input."""
    return prose(said(text)).add_class("wbw-under")


def row(*children: w.Widget) -> w.HBox:
    return w.HBox(children).add_class("wbw-row")


def column(*children: w.Widget) -> w.VBox:
    return w.VBox(children).add_class("wbw-column")


def fold(title: str, *children: w.Widget) -> w.Accordion:
    return w.Accordion([column(*children)], titles=[title]).add_class("wbw-fold")


def show(widget: w.Widget, shown: object) -> None:
    widget.layout.display = None if shown else "none"


def refill(box: w.Box, children: Iterable[w.Widget]) -> None:
    """Give a box new children, and free the old ones."""
    old, box.children = box.children, tuple(children)
    for child in old:
        if child not in box.children:
            if isinstance(child, w.Box):
                refill(child, ())
            for part in filter(None, (child.layout, getattr(child, "style", None), child)):
                part.close()


def field(name: str, spec: FieldSpec, text: str) -> w.Widget:
    """An input whose value is a field's text. No text leaves the field at its default."""
    default = "" if spec.default is None else f"default: {text_of(spec.default)}"
    choices = spec.choices or ((True, False) if kinds(spec) == (bool,) else ())
    if not choices:
        return w.Text(
            text,
            description=name,
            placeholder=default or _SHAPES.get(kinds(spec)[0], ""),
            continuous_update=False,
        )
    texts = dict.fromkeys(filter(None, [*map(text_of, choices), text]))
    return w.Dropdown(
        options=[(default or "not set", ""), *zip(texts, texts, strict=True)],
        value=text,
        description=name,
    )


class Panel(w.VBox):  # type: ignore[misc]
    """A part of the screen. What goes wrong in it shows in its `problem`, which it places."""

    def __init__(self, desk: ScreenState) -> None:
        super().__init__()
        self.add_class("wbw-column")
        self.desk, self.workspace = desk, desk.workspace
        self.problem = prose()
        self._drawing: int | None = None
        self._undrawn = ""

    def draw(self) -> None:
        """Bring the widgets into line with the state."""
        raise NotImplementedError

    def refresh(self) -> None:
        """`draw`, during which this thread's changes of inputs are not the user's."""
        was, self._drawing = self._drawing, get_ident()
        if self.problem.value == self._undrawn:
            self.problem.value = ""
        self._undrawn = self._attempt(self.draw)
        self._drawing = was

    def act(self, action: Callable[[], object]) -> None:
        self.problem.value = ""
        self._attempt(action)

    def button(
        self, text: str, action: Callable[[], object], look: str = "plain", tooltip: str = ""
    ) -> w.Button:
        button = w.Button(description=text, tooltip=tooltip).add_class(f"wbw-{look}")
        button.on_click(lambda _: self.act(action))
        return button

    def on_change(
        self, widget: w.Widget, action: Callable[[Any], object], trait: str = "value"
    ) -> w.Widget:
        def changed(change: Any) -> None:
            if self._drawing != get_ident():
                self.act(lambda: action(change.new))

        widget.observe(changed, trait)
        return widget

    def on_enter(self, text: w.Text, action: Callable[[], object]) -> w.Text:
        text.on_msg(
            lambda _, content, __: self.act(action) if content.get("event") == "submit" else None
        )
        return text

    def _attempt(self, action: Callable[[], object]) -> str:
        """Shows what went wrong, and returns it."""
        try:
            action()
        except Exception as error:
            self.problem.value = message = said(message_of(error), "bad")
            return message
        return ""
