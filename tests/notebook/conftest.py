import html
import re

import ipywidgets as w
import pytest

from workbench import Workbench


class User:
    """Uses a widget as a person does: by what it shows."""

    def __init__(self, widget):
        self.widget = widget

    def shown(self, kind, widget=None):
        widget = widget or self.widget
        if widget.layout.display == "none":
            return []
        inside = [
            found for child in getattr(widget, "children", ()) for found in self.shown(kind, child)
        ]
        return [widget, *inside] if isinstance(widget, kind) else inside

    def find(self, label, kind=w.ValueWidget, index=0):
        def labels(widget):
            return [
                getattr(widget, name, "") or ""
                for name in ("description", "tooltip", "placeholder")
            ]

        return [each for each in self.shown(kind) if label in labels(each)][index]

    def has(self, label):
        return any(getattr(each, "description", "") == label for each in self.shown(w.Widget))

    def set(self, label, value):
        self.find(label).value = value

    def pick(self, start):
        """Choose the option that begins so, in whichever list has it."""
        options = [
            (each, label) for each in self.shown(w.Dropdown) for label in each._options_labels
        ]
        dropdown, label = next(option for option in options if option[1].startswith(start))
        dropdown.label = label

    def press(self, label, index=0):
        button = self.find(label, w.Button, index)
        assert not button.disabled
        button.click()

    def click(self, label, index=0):
        self.press(label, index)
        self.widget._state.wait()

    def unfold(self):
        for fold in self.shown(w.Accordion):
            fold.selected_index = 0

    @property
    def html(self):
        return "\n".join(each.value for each in self.shown(w.HTML))

    @property
    def reads(self):
        bare = re.sub(r"(?s)<style.*?</style>|<i aria-hidden.*?</i>|<[^>]*>", "", self.html)
        return " ".join(html.unescape(bare).split())

    @property
    def alerts(self):
        return [
            html.unescape(text)
            for text in re.findall(r'(?s)role="alert">(.*?)</(?:div|p)>', self.html)
        ]


@pytest.fixture
def using():
    yield User
    w.Widget.close_all()


@pytest.fixture
def bench():
    with Workbench() as bench:
        yield bench


@pytest.fixture
def user(bench, using):
    return using(bench.ui())
