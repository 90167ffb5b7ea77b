"""The building blocks of the screen: small widgets, and the base class of its panels."""

from collections.abc import Callable, Iterable
from threading import get_ident
from typing import Any

import ipywidgets as w

from workbench.engine.report import Report
from workbench.formats.schema import FieldSpec
from workbench.notebook.fields import kinds, text_of
from workbench.notebook.ui.state import ScreenState, message_of
from workbench.views import kit

_PLACEHOLDERS: dict[type, str] = {list: '["a list", "in JSON"]', dict: '{"an object": "in JSON"}'}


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


def report_html(report: Report) -> str:
    return kit.embed(report)


def heading(text: str) -> w.Label:
    return w.Label(text).add_class("wbw-heading")


def hint(text: str) -> w.HTML:
    """A sentence under an input."""
    return html_box(sentence(text)).add_class("wbw-under")


def row(*children: w.Widget) -> w.HBox:
    return w.HBox(children).add_class("wbw-row")


def column(*children: w.Widget) -> w.VBox:
    return w.VBox(children).add_class("wbw-column")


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


def field(name: str, spec: FieldSpec, text: str) -> w.Widget:
    """An input whose value is a field's text. No text leaves the field at its default."""
    default = ""
    if spec.default is not None:
        default = f"default: {text_of(spec.default)}"
    choices = spec.choices
    if not choices and kinds(spec) == (bool,):
        choices = (True, False)
    if not choices:
        return w.Text(
            text,
            description=name,
            placeholder=default or _PLACEHOLDERS.get(kinds(spec)[0], ""),
            continuous_update=False,
        )
    texts = dict.fromkeys(filter(None, [*map(text_of, choices), text]))
    return w.Dropdown(
        options=[(default or "not set", ""), *zip(texts, texts, strict=True)],
        value=text,
        description=name,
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
        self._draw_error = self._attempt(self.draw)
        self._drawing_thread = outer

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

    def _attempt(self, action: Callable[[], object]) -> str:
        """Run an action. If it fails, show the error, and return that HTML."""
        try:
            action()
        except Exception as error:
            self.problem.value = message = sentence(message_of(error), "bad")
            return message
        return ""
