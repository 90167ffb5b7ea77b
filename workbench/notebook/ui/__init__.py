"""`bench.ui()`. The plain state is in desk, history, orders, forms, starters, selection and carrying."""

from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from workbench.bench import Workbench
from workbench.notebook import require_widgets

if TYPE_CHECKING:
    from workbench.notebook.ui.screen import Screen

_SCREENS: WeakValueDictionary[int, "Screen"] = WeakValueDictionary()


def ui(bench: Workbench) -> "Screen":
    """The bench's one screen, so that running the cell again keeps the history."""
    require_widgets()
    from workbench.notebook.ui.screen import Screen

    screen = _SCREENS.get(id(bench))
    if screen is None or screen.comm is None:
        screen = _SCREENS[id(bench)] = Screen(bench)
    return screen
