"""How a session starts: its mode, which every result names, and where its trust comes from."""

import json

import pytest

from workbench import Workbench
from workbench.analysis.suite_files import read_suites
from workbench.cli import main
from workbench.workspace.scenario import read_scenario

ALLOWS_MAKE = {".claude/settings.json": {"permissions": {"allow": ["Bash(make *)"]}}}
CALL = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "ls"}}
TRANSCRIPT = json.dumps({"type": "assistant", "message": {"content": [CALL]}}) + "\n"

RESULTS = {
    "trace": lambda bench, folder: bench.fire("ls"),
    "timeline": lambda bench, folder: bench.run(["ls"]),
    "check": lambda bench, folder: bench.check(),
    "suite": lambda bench, folder: bench.test(must_allow=["ls"]),
    "stress": lambda bench, folder: bench.stress("ls"),
    "stress of a list": lambda bench, folder: bench.stress(["ls"]),
    "replay": lambda bench, folder: bench.replay(folder / "session.jsonl"),
    "diff": lambda bench, folder: bench.diff(bench.copy(), ["ls"]),
    "compare": lambda bench, folder: bench.compare("ls"),
}


@pytest.mark.parametrize("make", RESULTS.values(), ids=RESULTS)
def test_every_result_names_its_mode(make, project):
    bench = Workbench()
    bench.options["permission_mode"] = "acceptEdits"
    result = make(bench, project({"session.jsonl": TRANSCRIPT}))
    assert result.mode == result.to_dict()["mode"] == "acceptEdits"
    assert "in acceptEdits mode" in " ".join(str(result).split())
    assert "in acceptEdits mode" in result._repr_html_()


def test_a_port_names_the_modes_of_both_sides():
    bench = Workbench()
    bench.options["permission_mode"] = "plan"
    port = bench.port("cursor")
    assert (port.to_dict()["source_mode"], port.to_dict()["mode"]) == ("plan", None)
    assert "Claude Code in plan mode to Cursor\n" in str(port)


def test_only_a_scenario_keeps_the_defaults_of_a_headless_run(project):
    start = {"runtime": "claude-code"}
    folder = project(
        {
            "scenario.json": start | {"steps": []},
            "terminal.json": start | {"terminal": True, "steps": []},
            "suite.json": start | {"must_allow": ["ls"]},
        }
    )
    assert read_scenario(folder / "scenario.json", False)[0].load().about.mode == "default"
    assert read_scenario(folder / "terminal.json", False)[0].load().about.mode == "auto"
    assert next(read_suites(folder / "suite.json", False))[0].load().about.mode == "auto"
    assert Workbench().fire("ls").mode == "auto"


def home_that(project, folder, trusts):
    state = {"projects": {str(folder): {"hasTrustDialogAccepted": trusts}}}
    return project({".claude.json": state}, "home")


@pytest.mark.parametrize(
    ("recorded", "said", "verdict"),
    [(True, None, "allow"), (False, None, "ask"), (False, True, "allow"), (True, False, "ask")],
)
def test_trust_comes_from_the_home_unless_the_caller_says(project, recorded, said, verdict):
    folder = project(ALLOWS_MAKE)
    bench = Workbench.load(folder, home=home_that(project, folder, recorded), trusted=said)
    assert bench.fire("make all").verdict == verdict

    saved = bench.test(must_allow=["make all"]).save(folder / "suite.yaml")
    assert ("trusted" in saved.read_text()) == (said is not None)
    assert main(["test", str(saved)]) == (0 if verdict == "allow" else 1)

    rebuilt = {}
    exec(bench.to_python(), rebuilt)
    assert rebuilt["bench"].fire("make all").verdict == verdict


def test_with_no_home_the_folder_is_trusted(project):
    bench = Workbench.load(project(ALLOWS_MAKE))
    assert bench.options["trusted"] is True
    assert bench.fire("make all").verdict == "allow"


def test_flags_choose_between_the_homes_trust_and_the_users_word(project, monkeypatch, capsys):
    folder = project(ALLOWS_MAKE)
    monkeypatch.setenv("HOME", str(home_that(project, folder, trusts=False)))

    def verdict(*flags):
        main(["fire", str(folder), "--bash", "make all", "--json", *flags])
        return json.loads(capsys.readouterr().out)["verdict"]

    assert [verdict(), verdict("--as-me"), verdict("--as-me", "--trusted")] == [
        "allow",
        "ask",
        "allow",
    ]
