"""Results as text and as HTML.

A result names its view: a module here with the functions `text` and `html`. Views share these:

    plain       safe, wrapped and aligned text
    kit         renders `templates/` with the stylesheet from `styles/`
    templating  the Jinja environment behind `kit`
    diagram     lays out one trace as stages and rows
    steps       lays out a conversation, a row for each step
    summary     the alert, the caveats and the footer of a trace or a timeline
"""

from importlib import import_module
from types import ModuleType


def named(view: str) -> ModuleType:
    return import_module(f"{__name__}.{view}")
