"""What the workbench adds to Jupyter. All of it is a thin layer over the `Workbench` API.

    magic       `%%hook`, which makes a cell a hook
    explorer    `explore()`, which shows a function's result for each choice of arguments
    cases       `cases()`, which shows several results as one table
    sample      the project on which the tutorial works, until the reader names another
    location    where the running notebook is
    ui          `bench.ui()`, the whole workbench as one screen

Each widget (`widgets`) is live in Jupyter, and also has a static view for pages with no kernel:
`grid` computes every combination, and `static` switches between them with CSS alone.
"""

from importlib.util import find_spec

from workbench.errors import WorkbenchError


def require_widgets() -> None:
    if find_spec("ipywidgets") is None:
        raise WorkbenchError(
            "The widgets need ipywidgets. Install the workbench with its `lab` extra."
        )
