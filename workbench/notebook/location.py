"""Where the notebook is that this kernel runs."""

import os
from pathlib import Path

from workbench.workspace.cells import running_cells


def notebook_path() -> Path:
    """As JupyterLab or VS Code told the kernel at its start; or else `screen`, in its folder."""
    cells = running_cells()
    variables = cells.shell.user_ns if cells else {}
    told = variables.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME") or "screen"
    path = Path(told)
    # An older server gives a path from its own root, and starts the kernel beside the notebook.
    return path if path.is_absolute() else Path.cwd() / path.name
