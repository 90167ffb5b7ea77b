"""`workbench lab [DIR]`."""

import hashlib
import json
import os
import sys
from argparse import ArgumentParser, Namespace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

from workbench.errors import WorkbenchError
from workbench.formats.json_text import json_object
from workbench.workspace import as_path

LEDGER = ".workbench-notebooks.json"
"""Holds each notebook's digest as it was copied, which tells an edited one from an outdated one."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        default="hook-notebooks",
        type=Path,
        metavar="DIR",
        help="where the notebooks go (default: hook-notebooks)",
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument("--port", type=int, help="the port to listen on")
    parser.add_argument("--ip", help="the address to listen on (default: localhost)")
    parser.epilog = "Any other --NAME=VALUE goes to JupyterLab."
    parser.set_defaults(passed_on=[])


def run(arguments: Namespace) -> int:
    folder = as_path(arguments.folder, "folder for the notebooks").resolve()
    try:
        kept = copy_notebooks(folder)
    except OSError as error:
        path = error.filename or folder
        raise WorkbenchError(f"{path}: cannot copy the notebooks: {error.strerror}.") from None
    message = f"The notebooks are in {folder}."
    if kept:
        message += f" Kept as you changed them: {', '.join(kept)}."
    print(message, flush=True)

    if find_spec("jupyterlab") is None:
        raise WorkbenchError(
            "JupyterLab is not installed. "
            "Install the workbench with its extra: pip install '.[lab]'"
        )
    # The kernel and the hooks then find this environment's `python3` and `workbench`.
    own_programs = str(Path(sys.executable).parent)
    os.environ["PATH"] = os.pathsep.join([own_programs, os.environ.get("PATH", os.defpath)])
    import_module("jupyterlab.labapp").main(jupyter_flags(folder, arguments))
    return 0


def notebooks() -> list[Path]:
    """Ours, in order: inside the package once it is installed, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    installed = sorted(package.glob("notebooks/*.ipynb"))
    return installed or sorted(package.parent.glob("notebooks/*.ipynb"))


def copy_notebooks(folder: Path) -> list[str]:
    """Copy what is missing or outdated. Returns the names of those that the user has changed."""
    folder.mkdir(parents=True, exist_ok=True)
    ledger = folder / LEDGER
    copied = {}
    if ledger.exists():
        copied = json_object(ledger.read_text("utf-8", "replace")) or {}
    kept = []
    for notebook in notebooks():
        target = folder / notebook.name
        unchanged = (_digest(notebook), copied.get(notebook.name))
        if target.exists() and _digest(target) not in unchanged:
            kept.append(notebook.name)
        else:
            target.write_bytes(notebook.read_bytes())
            copied[notebook.name] = _digest(notebook)
    ledger.write_text(json.dumps(copied, indent=2), "utf-8")
    return kept


def jupyter_flags(folder: Path, arguments: Namespace) -> list[str]:
    flags = [
        f"--ServerApp.root_dir={folder}",
        f"--LabApp.default_url=/lab/tree/{quote(notebooks()[0].name)}",
    ]
    if arguments.no_browser:
        flags.append("--no-browser")
    if os.geteuid() == 0:
        flags.append("--allow-root")
    if arguments.port is not None:
        flags.append(f"--port={arguments.port}")
    if arguments.ip is not None:
        flags.append(f"--ip={arguments.ip}")
    return [*flags, *arguments.passed_on]


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
