import json
import os
import shutil
import sys
from types import SimpleNamespace

import pytest

from workbench import Workbench
from workbench.cli import main


@pytest.fixture
def started(monkeypatch):
    """The flags with which JupyterLab would have been started."""
    flags = []
    monkeypatch.setitem(sys.modules, "jupyterlab.labapp", SimpleNamespace(main=flags.extend))
    monkeypatch.setenv("PATH", "/usr/bin:/bin")  # `lab` adds to it
    return flags


def test_lab_opens_onto_a_project(started, project, tmp_path):
    folder = project({".codex/hooks.json": {"hooks": {}}}, "it's mine")
    assert main(["lab", str(tmp_path / "notebooks"), "--project", str(folder), "--copy"]) == 0
    [notebook] = (tmp_path / "notebooks").glob("project-*.ipynb")
    assert any(flag.endswith(notebook.name[-12:]) for flag in started)

    [cell] = json.loads(notebook.read_text())["cells"]
    variables = {}
    exec(cell["source"], variables)
    with variables["bench"] as bench:
        assert (bench.project, bench.runtime) == (folder, "codex")
        exec(cell["source"], variables)
        assert variables["bench"] is bench


def test_lab_writes_no_value_of_env_into_the_notebook(started, project, tmp_path, monkeypatch):
    monkeypatch.setenv("WORKBENCH_ENV_TOKEN", "")  # so that it is put back
    folder = project({".codex/hooks.json": {"hooks": {}}})
    for token in ("hunter2", "hunter3"):
        assert main(["lab", str(tmp_path), "--project", str(folder), f"--env=TOKEN={token}"]) == 0
        [notebook] = tmp_path.glob("project-*.ipynb")
        assert token not in notebook.read_text()
        variables = {}
        exec(json.loads(notebook.read_text())["cells"][0]["source"], variables)
        with variables["bench"] as bench:
            assert bench.env["TOKEN"] == token


def test_hooks_get_the_users_path_and_cells_find_the_command(started, tmp_path, monkeypatch):
    found = {}

    def look(_):
        with Workbench() as bench:
            bench.add("PreToolUse", 'printf %s "$PATH"')
            *found["user's"], added = bench.fire("ls").runs[0].stdout.split(":")
        found["added"] = os.listdir(added)
        found["command"] = os.path.realpath(shutil.which("workbench"))

    monkeypatch.setitem(sys.modules, "jupyterlab.labapp", SimpleNamespace(main=look))
    assert main(["lab", str(tmp_path)]) == 0
    assert found == {
        "user's": ["/usr/bin", "/bin"],
        "added": ["workbench"],
        "command": os.path.realpath(f"{sys.prefix}/bin/workbench"),
    }


def test_lab_refuses_a_missing_project(started, tmp_path):
    assert main(["lab", str(tmp_path), "--project", str(tmp_path / "none")]) == 2
    assert started == []


def test_lab_names_a_missing_program(started, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "jq" else name)
    main(["lab", str(tmp_path)])
    [line] = [line for line in capsys.readouterr().out.splitlines() if "is missing" in line]
    assert line.startswith("jq is missing") and line.endswith("install jq")
