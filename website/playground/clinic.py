"""The "Try it" links of the clinic: each fault, as its notebook sets it up.

The notebook's cells are run again, with one more before and one more after each fault's first.
"""

import json
import re
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import nbformat
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_notebook

from website import notebooks
from website.environment import ROOT
from website.playground import native, try_it
from website.playground.browser.work import Work, form_of
from workbench import Workbench
from workbench.bench import workspace_of
from workbench.engine.steps import Step, as_step
from workbench.workspace.record import record_file

_FAULT = "Fault "
_FIRED = re.compile(r"\bbench\.fire\((.*)\)(?:\.verdict)?$", re.MULTILINE)
_MARK = "try it: "


def is_clinic(path: str) -> bool:
    return path.endswith("clinic.ipynb")


def with_links(html: str) -> str:
    """The clinic's page, with a link under each fault's heading."""
    soup = BeautifulSoup(html, "html.parser")
    headings = [each for each in soup.select("h2") if each.get_text().startswith(_FAULT)]
    for heading, work in zip(headings, faults(), strict=True):
        heading.insert_after(BeautifulSoup(try_it.link(work), "html.parser"))
    return str(soup)


@cache
def faults() -> list[Work]:
    (source,) = filter(lambda path: is_clinic(path.name), (ROOT / "notebooks").iterdir())
    cells = list(_cells_with_probes(nbformat.read(source, as_version=4).cells))
    with tempfile.TemporaryDirectory() as folder:
        probed = Path(folder, source.name)
        nbformat.write(new_notebook(cells=[new_code_cell(cell) for cell in cells]), probed)
        executed = notebooks.execute(probed)
    printed = [output.get("text", "") for cell in executed.cells for output in cell.outputs]
    works = [json.loads(text.removeprefix(_MARK)) for text in printed if text.startswith(_MARK)]
    return [native.with_real_answers(Work.from_dict(each)) for each in works]


def _cells_with_probes(cells: list[Any]) -> Iterator[str]:
    """A fault is set up by the code that follows its heading, as far as the next text."""
    yield f"import sys; sys.path.append({str(ROOT)!r}); from {__package__} import clinic as _clinic"
    starts = [n for n, cell in enumerate(cells) if re.search(f"(?m)^## {_FAULT}", cell.source)]
    position = 0
    for start in starts:
        yield from (cell.source for cell in cells[position:start] if cell.cell_type == "code")
        yield "_before = bench.copy()"
        position = start + 1
        while cells[position].cell_type == "code":
            yield cells[position].source
            position += 1
        later_code = "\n".join(cell.source for cell in cells[start:] if cell.cell_type == "code")
        yield f"_clinic.print_fault(_before, bench, {_FIRED.findall(later_code)[0]})"


def print_fault(before: Workbench, bench: Workbench, step: Step | str) -> None:
    """In the notebook's kernel: print what the bench has gained, with its rules, as work."""
    earlier, now = workspace_of(before).state, workspace_of(bench).state
    files = {name: text for name, text in now.files.items() if name not in earlier.files}
    with bench.copy() as fault, tempfile.TemporaryDirectory() as folder:
        for name in earlier.drafts:
            fault.remove(name)
        fault.export(folder)
        paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
        exported = {str(path.relative_to(folder)): path.read_bytes().decode() for path in paths}
    record = record_file(now.runtime).removesuffix(".json")
    files = {name: text for name, text in exported.items() if not name.startswith(record)} | files
    modes = {name: value for name, value in now.options.items() if name != "trusted"}
    print(_MARK + json.dumps(Work(bench.runtime, files, form_of(as_step(step)), modes).to_dict()))
