"""Results as HTML and as text. A result names its view, a module here with `text` and `html`."""

from importlib import import_module
from types import ModuleType


def named(view: str) -> ModuleType:
    return import_module(f"{__name__}.{view}")
