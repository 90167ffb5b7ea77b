"""Runs notebooks for the site, and refuses outputs that a reader could not see."""

import os
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError
from traitlets.config import Config

WIDGET = "application/vnd.jupyter.widget-view+json"
CELL_SECONDS = 180
_INVISIBLE_MARKUP = re.compile(r"<style.*?</style>|<(?!svg|img)[^>]*>", re.DOTALL)


class NotebookError(Exception):
    """A notebook that must not be published."""


def execute_all(sources: list[Path], folder: Path) -> None:
    """Run notebooks side by side, and write them with their outputs into `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for source, notebook in zip(sources, pool.map(execute, sources), strict=True):
            nbformat.write(notebook, folder / source.name)


def execute(source: Path) -> Any:
    """The notebook with its outputs, run in an empty folder. Widgets become static views."""
    notebook = nbformat.read(source, as_version=4)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with tempfile.TemporaryDirectory() as folder:
        config = Config({"KernelManager": {"transport": "ipc", "ip": f"{folder}/.kernel"}})
        client = NotebookClient(
            notebook, timeout=CELL_SECONDS, store_widget_state=False, config=config
        )
        try:
            client.execute(cwd=folder, env=os.environ | {"WORKBENCH_STATIC": "1", "PATH": path})
        except (CellExecutionError, CellTimeoutError) as error:
            raise NotebookError(f"{source.name}: {error}") from None
    for number, cell in enumerate(notebook.cells, 1):
        for output in cell.get("outputs", ()):
            if problem := problem_of(output):
                raise NotebookError(f"{source.name}, cell {number}: {problem}")
            output.get("data", {}).pop(WIDGET, None)
    return notebook


def problem_of(output: Any) -> str:
    """Why an output cannot go on the site; empty if it can."""
    if output.output_type == "error":
        return f"a widget's callback raised {output.ename}: {output.evalue}"
    if output.output_type == "stream":
        if output.name == "stderr":
            return f"it wrote to stderr: {output.text}"
        return ""
    if WIDGET in output.data and "text/html" not in output.data:
        return "a widget has no static view, and would be blank"
    shown = output.data.get("text/html", output.data.get("text/plain", ""))
    if not _INVISIBLE_MARKUP.sub("", shown).strip():
        return "an output is blank"
    return ""
