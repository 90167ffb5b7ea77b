"""Where the notebook is that this kernel runs."""

import os
import sys
from pathlib import Path


def notebook_path() -> Path:
    """As JupyterLab or VS Code told the kernel at its start; or else `screen`, in its folder."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    variables = shell.user_ns if shell else {}
    told = variables.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME") or "screen"
    path = Path(told)
    # An older server gives a path from its own root, and starts the kernel beside the notebook.
    return path if path.is_absolute() else Path.cwd() / path.name
