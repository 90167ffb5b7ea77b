"""The cell magic and the widgets, thin over the API."""

from importlib.util import find_spec

from workbench.errors import WorkbenchError


def require_widgets() -> None:
    if find_spec("ipywidgets") is None:
        raise WorkbenchError(
            "The widgets need ipywidgets. Install the workbench with its `lab` extra."
        )
