import json
import sys

import pytest

from workbench.cli import main, start
from workbench.commands import lab

GUARD = {
    "hooks": {
        "PreToolUse": [
            {"matcher": "Bash|Write", "hooks": [{"type": "command", "command": "exit 2"}]}
        ]
    }
}


@pytest.fixture
def folder(project):
    return project({".claude/settings.json": GUARD})


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        (["--bash", "ls"], "block"),
        (["--write", "a.txt", "--content", "x"], "block"),
        (["--read", "a.txt"], "allow"),
        (["--tool", "Bash", "--input", '{"command": "ls"}'], "block"),
        (["--event", "Stop"], "allow"),
        (["--bash", "ls", "--option", "bare=true"], "allow"),
    ],
)
def test_fire(folder, capsys, words, verdict):
    assert main(["fire", str(folder), *words, "--no-sandbox", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["verdict"] == verdict


def test_a_closed_stdout_still_gives_the_status(project, monkeypatch):
    folder = project({".claude/settings.json": "{"})
    monkeypatch.setattr(sys, "argv", ["workbench", "check", str(folder)])
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr("gc.freeze", lambda: None)
    assert start() == 1
    sys.stdout.close()


def test_run_finds_folders_beside_the_scenario(folder, capsys):
    scenario, report = folder.parent / "scenario.yaml", folder.parent / "report.html"
    scenario.write_text("runtime: claude-code\nproject: project\nsteps:\n- prompt: go\n- ls\n")
    assert main(["run", str(scenario), "--no-sandbox", "--json", "--html", str(report)]) == 0
    assert json.loads(capsys.readouterr().out)["summary"]["tools"][0]["outcome"] == "blocked"
    assert "exit 2" in report.read_text()


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("runtime: claud-code\nsteps: []", [":1", "claude-code"]),
        (
            "runtime: claude-code\noptions: {permision_mode: plan}\nsteps: []",
            [":2", "permission_mode"],
        ),
        ("runtime: claude-code\nsteps:\n- event: Stpo", [":3", "Stop"]),
        ("runtime: claude-code\nproject: projct\nsteps: []", [":2", "does not exist", "project'?"]),
        ("runtime: claude-code\nstep: []", [":2", "steps"]),
        ("runtime: [claude-code\n", [":2"]),
    ],
)
def test_a_bad_scenario_gives_one_message(folder, capsys, text, parts):
    scenario = folder.parent / "scenario.yaml"
    scenario.write_text(text)
    assert main(["run", str(scenario)]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert [part for part in ["scenario.yaml", *parts] if part not in err] == []


def test_lab_updates_its_own_copies_and_keeps_changed_ones(project, tmp_path, monkeypatch):
    shipped = project({"a.ipynb": "old", "b.ipynb": "old"}, "shipped")
    monkeypatch.setattr(lab, "notebooks", lambda: sorted(shipped.iterdir()))
    folder = tmp_path / "mine"
    assert lab.copy_notebooks(folder) == []
    (folder / "a.ipynb").write_text("my work")
    project({"a.ipynb": "new", "b.ipynb": "new"}, "shipped")
    assert lab.copy_notebooks(folder) == ["a.ipynb"]
    assert [(folder / name).read_text() for name in ("a.ipynb", "b.ipynb")] == ["my work", "new"]


def test_lab_removes_a_renamed_notebook_only_if_it_is_our_unchanged_copy(
    project, tmp_path, monkeypatch
):
    shipped = project({"a.ipynb": "old", "b.ipynb": "old"}, "shipped")
    monkeypatch.setattr(lab, "notebooks", lambda: sorted(shipped.iterdir()))
    folder = tmp_path / "mine"
    lab.copy_notebooks(folder, {"project-shop-1.ipynb": b"screen"})
    (folder / "a.ipynb").write_text("my work")
    (folder / "own.ipynb").write_text("old")
    shipped = project({"c.ipynb": "new"}, "later")
    assert lab.copy_notebooks(folder) == ["a.ipynb"]
    left = {path.stem: path.read_text() for path in folder.glob("*.ipynb")}
    assert left == {"a": "my work", "c": "new", "own": "old", "project-shop-1": "screen"}


def test_lab_opens_the_first_notebook(tmp_path, monkeypatch):
    started = []
    monkeypatch.setenv("PATH", "/usr/bin")
    monkeypatch.setattr("jupyterlab.labapp.main", started.extend)
    assert main(["lab", str(tmp_path), "--port", "9999", "--ServerApp.token=x"]) == 0
    assert {
        "--LabApp.default_url=/lab/tree/0-start.ipynb",
        "--port=9999",
        "--ServerApp.token=x",
    } <= {*started}
    assert (tmp_path / "1-1-first-guard.ipynb").is_file()
