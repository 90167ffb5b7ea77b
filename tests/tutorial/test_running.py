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


def exercise(given, right, wrong):
    """One whose check wants `n` to be 2."""
    check = "from workbench import cases\ncases({'n': n}, want=[2])"
    answer = f"<details>\n\n```python\nn = {right}\n```\n\n</details>"
    return [
        new_code_cell(f"n = {given}", metadata={"tags": ["exercise"]}),
        new_code_cell(check, metadata={"tags": ["check"]}),
        new_markdown_cell(answer, metadata={"tags": ["answer"], "wrong": [f"n = {wrong}"]}),
    ]


def outputs_of(notebook):
    return str([cell.get("outputs") for cell in notebook.cells])


@pytest.mark.parametrize(
    "cells",
    [
        [claiming("1 + 1", "shown == 3")],
        [new_code_cell("3"), claiming("nothing_shown = 3", "shown == 3")],
    ],
    ids=["a cell", "an earlier cell's value"],
)
def test_a_wrong_claim_fails(run, cells):
    with pytest.raises(notebooks.NotebookError, match="This claim is wrong: shown == 3"):
        run(*cells)


@pytest.mark.parametrize(
    ("cells", "claim"),
    [
        (exercise(given=2, right=2, wrong=3), "not shown.passed"),
        (exercise(given=1, right=4, wrong=3), "shown.passed"),
        (exercise(given=1, right=2, wrong=2), "not shown.passed"),
    ],
    ids=["solved already", "its answer fails", "a wrong answer passes"],
)
def test_an_exercise_must_tell_wrong_from_right(run, cells, claim):
    with pytest.raises(notebooks.NotebookError, match=f"This claim is wrong: {claim}"):
        run(*cells)


def test_checks_and_answers_leave_no_mark_on_the_page(run):
    page = run(*exercise(given=1, right=2, wrong=3), claiming("n", "shown == 1"))
    _, check, _, last = page.cells
    assert check.outputs[0].data["text/plain"].startswith("FAILED")
    assert last.outputs[0].data == {"text/plain": "1"}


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
@pytest.mark.parametrize("name", ["1-7-who-wins", "2-1-your-own-project"])
def test_a_notebook_is_verified_where_claude_code_is_installed(name):
    page = notebooks.execute(NOTEBOOKS / f"{name}.ipynb")
    [cell] = [cell for cell in page.cells if ".verify(" in cell.source]
    assert [output.output_type for output in cell.outputs] == ["execute_result"]


@pytest.mark.needs("bwrap")
@pytest.mark.parametrize("settings", [".claude/settings.json", ".codex/hooks.json"])
def test_your_own_project_runs_on_a_readers_folder_and_leaves_it_alone(run, project, settings):
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": "true"}]}]}
    folder = project({settings: {"hooks": hooks}}, "my repo")
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    cells = nbformat.read(NOTEBOOKS / "2-1-your-own-project.ipynb", as_version=4).cells
    sources = [
        cell.source.replace('folder = ""', f"folder = {str(folder)!r}")
        for cell in cells
        if cell.cell_type == "code" and not cell.metadata.get("tags")
        if ".verify(" not in cell.source  # slow, and tested above
    ]
    shown = outputs_of(run(*map(new_code_cell, sources)))
    assert "There are no sessions" in shown and "guard.py" not in shown
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == before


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
