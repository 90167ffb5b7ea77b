"""`explore()`: a function, and a few choices for its arguments to switch between."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from workbench.errors import WorkbenchError
from workbench.notebook import require_widgets
from workbench.notebook.grid import Choices, Grid

if TYPE_CHECKING:
    from workbench.notebook.widgets import Explorer


def explore(function: Callable[..., Any], /, **choices: Choices) -> "Explorer":
    """Show what a function returns for each combination of its arguments.

    Each keyword is one argument, with its values as a list, or as a dict from label to value. The
    function returns any result of the workbench, or text. In Jupyter it is called at each click.
    `.to_html()` calls it for every combination, and gives HTML that switches with no kernel; so
    does displaying the explorer while the environment variable `WORKBENCH_STATIC` is set.
    """
    if not choices:
        raise WorkbenchError(
            "explore() needs choices, as in explore(attempt, exit_code=[0, 1, 2])."
        )
    try:
        inspect.signature(function).bind(**choices)
    except TypeError as error:
        raise WorkbenchError(f"explore(): the choices do not fit the function: {error}.") from None
    require_widgets()
    from workbench.notebook.widgets import Explorer  # needs ipywidgets, which is optional

    return Explorer(Grid(function, choices))
