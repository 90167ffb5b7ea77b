"""`workbench lab [DIR]`."""

import hashlib
import json
import os
import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from workbench.bench import Workbench, workspace_of
from workbench.commands import lab_manual, shared
from workbench.errors import WorkbenchError
from workbench.formats.json_text import json_object
from workbench.workspace import as_path

LEDGER = ".workbench-notebooks.json"
"""Holds each notebook's digest as it was copied, which tells an edited one from an outdated one."""

_PROJECT_NOTEBOOKS = "project-*.ipynb"

_PROGRAMS = (
    ("python3", "python3", "the packs and hooks written in Python start it"),
    ("jq", "jq", "many hooks use it, as do some in the tutorial"),
    ("git", "git", "hooks that read a history need it"),
    ("bwrap", "bubblewrap", "hooks from disk run in its sandbox"),
)

_PROJECT_CELL = """\
# Press Shift+Enter to show the screen. Your work is saved beside this notebook, and comes back.
{imports}from workbench import Workbench

if "bench" not in globals():
    bench = Workbench.load({arguments}){variables}
bench.ui(autosave=True)"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        default="hook-notebooks",
        type=Path,
        metavar="DIR",
        help="where the notebooks go (default: hook-notebooks)",
    )
    parser.add_argument("--project", metavar="DIR", help="open the screen on this project")
    parser.add_argument("--runtime", metavar="NAME", help="its runtime, where that cannot be told")
    shared.add_as_me(parser)
    shared.add_sandbox(parser)
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument("--port", type=int, help="the port to listen on")
    parser.add_argument("--ip", help="the address to listen on (default: localhost)")
    parser.epilog = "Any other --NAME=VALUE goes to JupyterLab."
    parser.set_defaults(passed_on=[])


def run(arguments: Namespace) -> int:
    folder = as_path(arguments.folder, "folder for the notebooks").resolve()
    own = {} if arguments.project is None else project_notebook(arguments)
    try:
        kept = copy_notebooks(folder, own)
    except OSError as error:
        path = error.filename or folder
        raise WorkbenchError(f"{path}: cannot copy the notebooks: {error.strerror}.") from None
    message = f"The notebooks are in {folder}."
    if kept:
        message += f" Kept as you changed them: {', '.join(kept)}."
    print(message, *missing_programs(), sep="\n", flush=True)

    if find_spec("jupyterlab") is None:
        raise WorkbenchError(
            "JupyterLab is not installed. "
            "Install the workbench with its extra: pip install '.[lab]'"
        )
    first = next(iter(own), notebooks()[0].name)
    with workbench_on_path():
        import_module("jupyterlab.labapp").main(jupyter_flags(folder, first, arguments))
    return 0


@contextmanager
def workbench_on_path() -> Iterator[None]:
    """Let a cell run `!workbench`, and add no other program to the user's PATH.

    Hooks inherit it, and must find the `python3` that they find under the user's agent. The kernel
    needs nothing here, since Jupyter starts it with the Python that it runs on itself.
    """
    with TemporaryDirectory(prefix="workbench-") as folder:
        if not shutil.which("workbench"):
            Path(folder, "workbench").symlink_to(Path(sys.executable).with_name("workbench"))
            os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), folder])
        yield


def notebooks() -> list[Path]:
    """Ours, in order: inside the package once it is installed, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    installed = sorted(package.glob("notebooks/*.ipynb"))
    return installed or sorted(package.parent.glob("notebooks/*.ipynb"))


def project_notebook(arguments: Namespace) -> dict[str, bytes]:
    """A notebook, by its file name, whose one cell shows the screen on a project."""
    with Workbench.load(arguments.project, arguments.runtime) as bench:
        project = bench.project
        given = [repr(str(project)), f"runtime={bench.runtime!r}"]
        workspace = workspace_of(bench)
        shared.apply_flags(workspace, arguments)
    if arguments.sandbox is not True:
        given.append(f"sandbox={arguments.sandbox!r}")
    if arguments.as_me:
        given.append("as_me=True")
    if workspace.locations.exposed:
        given.append(f"expose={[str(path) for path in workspace.locations.exposed]!r}")
    variables = _hand_over(workspace.state.env)
    imports = "import os\n\n" if variables else ""
    code = _PROJECT_CELL.format(imports=imports, arguments=", ".join(given), variables=variables)

    notebook = json.loads(notebooks()[0].read_text("utf-8"))
    notebook["cells"] = [
        {
            "cell_type": "code",
            "id": "screen",
            "metadata": {},
            "source": code,
            "outputs": [],
            "execution_count": None,
        }
    ]
    # Two projects can have the same name, and a notebook that the user has changed is kept. The
    # saved work is named after the notebook, so the name must stay when the cell's text changes.
    digest = _digest(repr([given, variables]).encode())[:6]
    return {f"project-{project.name}-{digest}.ipynb": json.dumps(notebook).encode()}


def _hand_over(variables: Mapping[str, str]) -> str:
    """Give the kernel the values of `--env`, and return the cell's lines that read them.

    They may be secrets, so they are not written into the notebook.
    """
    lines = ""
    for name, value in variables.items():
        carrier = f"WORKBENCH_ENV_{name}"
        os.environ[carrier] = value
        lines += f"\n    bench.env[{name!r}] = os.environ[{carrier!r}]  # from `lab --env`"
    return lines


def missing_programs() -> list[str]:
    """A line for each missing program that the tutorial or the sandbox uses."""
    install = "brew install" if sys.platform == "darwin" else "sudo apt install"
    lines = []
    for program, package, purpose in _PROGRAMS:
        if program == "bwrap" and sys.platform != "linux":
            continue
        if not shutil.which(program):
            lines.append(f"{program} is missing, and {purpose}. Install it: {install} {package}")
    return lines


def copy_notebooks(folder: Path, generated: dict[str, bytes] | None = None) -> list[str]:
    """Bring our copies up to date. Returns the names of those that the user has changed."""
    folder.mkdir(parents=True, exist_ok=True)
    ledger = folder / LEDGER
    copied = {}
    if ledger.exists():
        copied = json_object(ledger.read_text("utf-8", "replace")) or {}
    kept = []
    ours = {each.name: lab_manual.with_links(each.read_bytes()) for each in notebooks()}
    for earlier in sorted(folder.glob("*.ipynb")):
        if earlier.name in ours or earlier.name not in copied or earlier.match(_PROJECT_NOTEBOOKS):
            continue
        # An earlier release had this name, and its copy would stand beside the new one.
        if _digest(earlier.read_bytes()) == copied[earlier.name]:
            earlier.unlink()
            del copied[earlier.name]
        else:
            kept.append(earlier.name)
    for name, content in (ours | lab_manual.files() | (generated or {})).items():
        target = folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        unchanged = (_digest(content), copied.get(name))
        if target.exists() and _digest(target.read_bytes()) not in unchanged:
            kept.append(name)
        else:
            target.write_bytes(content)
            copied[name] = _digest(content)
    ledger.write_text(json.dumps(copied, indent=2), "utf-8")
    return kept


def jupyter_flags(folder: Path, first: str, arguments: Namespace) -> list[str]:
    flags = [
        f"--ServerApp.root_dir={folder}",
        f"--LabApp.default_url=/lab/tree/{quote(first)}",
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


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
