"""Claims and answers are checked, and single notebooks work on a bare machine."""

import shutil
import tempfile
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from website import notebooks

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


@pytest.fixture
def run(tmp_path):
    def execute(*cells):
        nbformat.write(new_notebook(cells=list(cells)), tmp_path / "one.ipynb")
        return notebooks.execute(tmp_path / "one.ipynb")

    return execute


@pytest.fixture
def bare_machine(tmp_path, monkeypatch):
    """No jq, git, bubblewrap or agent is on PATH."""
    programs = tmp_path / "bin"
    programs.mkdir()
    for name in ("sh", "bash", "env", "cat", "grep", "sleep"):
        (programs / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(programs))


def claiming(source, claim):
    return new_code_cell(source, metadata={"claims": [claim]})


def answer(code, claim):
    text = f"<details>\n\n```python\n{code}\n```\n\n</details>"
    return new_markdown_cell(text, metadata={"tags": ["answer"], "claims": [claim]})


def outputs_of(notebook):
    return str([cell.get("outputs") for cell in notebook.cells])


@pytest.mark.parametrize(
    "cells",
    [
        [claiming("1 + 1", "shown == 3")],
        [new_code_cell("3"), claiming("nothing_shown = 3", "shown == 3")],
        [answer("1 + 1", "shown == 3")],
    ],
    ids=["a cell", "an earlier cell's value", "an answer"],
)
def test_a_wrong_claim_fails(run, cells):
    with pytest.raises(notebooks.NotebookError, match="This claim is wrong: shown == 3"):
        run(*cells)


def test_checks_and_answers_leave_no_mark_on_the_page(run):
    page = run(claiming("n = 1; n", "shown == 1"), answer("n = 2", "n == 2"), new_code_cell("n"))
    first, _, last = page.cells
    assert first.outputs[0].data == last.outputs[0].data == {"text/plain": "1"}


def test_temporary_paths_are_hidden(run):
    source = (
        "from workbench import Workbench\nprint(Workbench().project, __import__('os').getcwd())"
    )
    [output] = run(new_code_cell(source)).cells[0].outputs
    assert "project" in output.text and tempfile.gettempdir() not in output.text


def test_the_first_notebook_needs_no_other_program(bare_machine):
    assert "BLOCK" in outputs_of(notebooks.execute(NOTEBOOKS / "1-1-first-guard.ipynb"))


def test_your_own_project_says_why_it_is_not_verified(bare_machine):
    page = notebooks.execute(NOTEBOOKS / "2-1-your-own-project.ipynb")
    assert "Not verified on this machine. Claude Code is not installed" in outputs_of(page)


@pytest.mark.needs("claude", "bwrap")
def test_your_own_project_is_verified_where_claude_code_is_installed():
    page = notebooks.execute(NOTEBOOKS / "2-1-your-own-project.ipynb")
    [cell] = [cell for cell in page.cells if ".verify(" in cell.source]
    assert [output.output_type for output in cell.outputs] == ["execute_result"]


def test_running_the_playground_again_keeps_the_bench(run):
    playground = nbformat.read(NOTEBOOKS / "playground.ipynb", as_version=4)
    [source] = [cell.source for cell in playground.cells if cell.cell_type == "code"]
    # Drawing the screen is slow, and is tested with the screen.
    source = source.removesuffix("bench.ui(autosave=True)")
    page = run(
        new_code_cell(source),
        new_code_cell('bench.add("Stop", "true", name="mine")'),
        new_code_cell(source),
        new_code_cell("[hook.name for hook in bench.hooks]"),
    )
    assert page.cells[-1].outputs[0].data["text/plain"] == "['mine']"
