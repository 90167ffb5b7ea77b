"""Runs notebooks for the site, checks what they claim, and refuses outputs that nobody could see.

A notebook holds no `assert`. What its text says of a cell stands in that cell's metadata, as
`"claims"`: a list of Python expressions, in which `shown` is the value that the cell displayed.

An exercise is a code cell tagged `exercise`, in which the reader works; one tagged `check`, which
shows a result with `.passed`; and a Markdown cell tagged `answer`. The check must fail on the
exercise as it is given, and on each cell that the answer's metadata lists as `"wrong"`. It must
pass on the answer's code block.

A notebook is also read where the manual is not at hand, so it has no link to it. It writes
`<span data-page="guide/ci.md">text</span>`, which becomes a link wherever one can work.
"""

import os
import re
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError
from nbformat.v4 import new_code_cell, new_notebook
from traitlets.config import Config

WIDGET = "application/vnd.jupyter.widget-view+json"
CELL_SECONDS = 180
MANUAL_PAGE = re.compile(r'<span data-page="([^"]+)\.md">(.*?)</span>')
NOTEBOOK_LINK = re.compile(r"\[([^]]+)\]\(([\w-]+)\.ipynb\)")
_CODE_BLOCK = re.compile(r"^```(?:python|bash)\n(.*?)\n```$", re.DOTALL | re.MULTILINE)
_PASSES = "shown.passed"
_FAILS = "not shown.passed"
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
    cells = cells_to_run(notebook)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        try:
            _run(cells, folder)
        except (CellExecutionError, CellTimeoutError) as error:
            raise NotebookError(f"{source.name}: {error}") from None
    for cell in cells:
        for output in cell.outputs:
            if problem := problem_of(output):
                raise NotebookError(f"{source.name}: {problem}, in this cell:\n{cell.source}")
            output.get("data", {}).pop(WIDGET, None)
            _hide_paths(output, folder)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = MANUAL_PAGE.sub(r"[\2](../docs/\1.md)", cell.source)
    return notebook


def cells_to_run(notebook: Any) -> list[Any]:
    """The notebook's own code cells and then its answers, each with a check of its claims.

    The answers come last, so that the page shows what a reader gets from Run All.
    """
    cells = []
    answers = []
    check = ""
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", ())
        if "check" in tags:
            check = cell.source
            cells += [cell, *_asserting([_FAILS])]
        elif cell.cell_type == "code":
            cells += [cell, *_asserting(cell.metadata.get("claims", ()))]
        elif "answer" in tags:
            attempts = [(wrong, _FAILS) for wrong in cell.metadata.get("wrong", ())]
            attempts += [(right, _PASSES) for right in _CODE_BLOCK.findall(cell.source)]
            for attempt, claim in attempts:
                answers += [new_code_cell(attempt), new_code_cell(check), *_asserting([claim])]
    return cells + answers


def _asserting(claims: Sequence[str]) -> list[Any]:
    """A cell that fails unless the claims hold of the one before. Empty if there are none."""
    if not claims:
        return []
    lines = ["shown = get_ipython().last_execution_result.result"]
    for claim in claims:
        message = f"This claim is wrong: {claim}\nThe cell showed:\n"
        lines.append(f"assert ({claim}), {message!r} + str(shown)")
    return [new_code_cell("\n".join(lines))]


def _run(cells: list[Any], folder: Path) -> None:
    """Run cells in one kernel, which has a home and a folder for temporary files of its own."""
    for name in ("notebooks", "home", "tmp"):
        (folder / name).mkdir()
    variables = {
        "WORKBENCH_STATIC": "1",
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "HOME": str(folder / "home"),
        "TMPDIR": str(folder / "tmp"),
    }
    notebook = new_notebook()
    notebook.cells = cells  # the very objects, so that the caller's cells get their outputs
    config = Config({"KernelManager": {"transport": "ipc", "ip": f"{folder}/.kernel"}})
    client = NotebookClient(
        notebook,
        timeout=CELL_SECONDS,
        store_widget_state=False,
        coalesce_streams=True,  # also drops what a progress bar has overwritten
        config=config,
    )
    client.execute(cwd=str(folder / "notebooks"), env=os.environ | variables)


def _hide_paths(output: Any, folder: Path) -> None:
    """Put plain names in place of the folders of this one run."""
    benches = re.compile(re.escape(f"{folder}/tmp/") + r"[\w-]+")

    def hidden(text: str) -> str:
        text = benches.sub("/scratch", text)
        return text.replace(f"{folder}/home", "~").replace(str(folder), "~")

    if "text" in output:
        output.text = hidden(output.text)
    for kind, content in output.get("data", {}).items():
        if isinstance(content, str):
            output.data[kind] = hidden(content)


def for_download(source: Path, site_url: str) -> str:
    """A notebook that stands alone: its links lead to the site, or with no address are text."""
    notebook = nbformat.read(source, as_version=4)
    site = site_url.rstrip("/")
    for cell in notebook.cells:
        if cell.cell_type != "markdown":
            continue
        if site:
            cell.source = NOTEBOOK_LINK.sub(
                lambda link: f"[{link[1]}]({site}/notebooks/{link[2]}/)", cell.source
            )
            cell.source = MANUAL_PAGE.sub(
                lambda page: f"[{page[2]}]({site}/{page[1]}/)".replace("/index/)", "/)"),
                cell.source,
            )
        else:
            cell.source = NOTEBOOK_LINK.sub(r"\1 (`\2.ipynb`)", cell.source)
    return str(nbformat.writes(notebook))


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
    shown = output.data.get("text/plain", "")
    if "text/html" in output.data:
        shown = _INVISIBLE_MARKUP.sub("", output.data["text/html"])
    if not shown.strip():
        return "an output is blank"
    return ""
