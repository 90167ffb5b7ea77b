"""The notebook that this kernel runs: where it is, and its cells."""

import os
import sys
from pathlib import Path

from workbench.workspace.cells import Cells, cells_of


def running_cells() -> Cells | None:
    """None outside a notebook."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    return None if shell is None else cells_of(shell)


def notebook_path() -> Path:
    """As JupyterLab or VS Code told the kernel at its start; or else `screen`, in its folder."""
    cells = running_cells()
    variables = cells.shell.user_ns if cells else {}
    told = variables.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME") or "screen"
    path = Path(told)
    # An older server gives a path from its own root, and starts the kernel beside the notebook.
    return path if path.is_absolute() else Path.cwd() / path.name
