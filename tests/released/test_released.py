import json
import shutil
from pathlib import Path

import pytest

from tests.released.write import GUARD, team_bench
from workbench import Workbench
from workbench.cli import main

SETTINGS = ".claude/settings.json"


@pytest.fixture
def saved(tmp_path):
    return shutil.copytree(Path(__file__).with_name("aa3062f"), tmp_path / "saved")


def loaded(folder):
    return Workbench.load(folder, sandbox=False)


@pytest.mark.parametrize("name", ["suite.yaml", "suite.json"])
def test_a_saved_suite_passes(saved, name, capsys):
    assert main(["test", str(saved / name), "--no-sandbox"]) == 0
    assert "3" in capsys.readouterr().out.partition("\n")[0]


def test_a_scenario_gives_what_it_gave(saved, capsys):
    assert main(["run", str(saved / "scenario.json"), "--json", "--no-sandbox"]) == 0
    summary = json.loads(capsys.readouterr().out)["summary"]
    old = json.loads((saved / "timeline.json").read_text())
    assert (summary["tools"], summary["model_calls"]) == (old["tools"], old["model_calls"])


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"matcher": "Bash|Edit"},
        {"timeout": 5},
        {"guard": "! grep publish >&2 || exit 2"},
        {"guard": GUARD.replace("-q", "-qi"), "timeout": 5},
    ],
    ids=str,
)
def test_an_export_is_taken_over(saved, change):
    folder = saved / "export"
    team_bench(**change).export(folder)
    bench = loaded(folder)
    assert len(bench.hooks) == 3
    assert bench.hooks[0].matcher == change.get("matcher", "Bash")
    assert bench.hooks[0].fields.get("timeout") == change.get("timeout")
    assert [bench.fire(line).verdict for line in ("npm publish", "git push -f")] == ["block"] * 2
    backups = [path.name for path in folder.rglob("*.bak")]
    assert backups == (["guard.sh.1.bak"] if "guard" in change else [])
    assert not team_bench(**change).export(folder).changed


def test_what_was_taken_over_can_be_taken_out(saved):
    bench = team_bench()
    bench.disable("guard")
    bench.export(saved / "export")
    for name in ("done", "block-force-push", "Bash(npm test)", "Read(.env)"):
        bench.remove(name)
    bench.export(saved / "export")
    assert json.loads((saved / "export" / SETTINGS).read_text()) == {"hooks": {}, "permissions": {}}
    assert not [path for path in (saved / "export/.claude/hooks").rglob("*") if path.is_file()]


def test_an_entry_added_by_hand_is_not_taken_over(saved):
    path = saved / "export" / SETTINGS
    settings = json.loads(path.read_text())
    groups = settings["hooks"]["PreToolUse"]
    groups.append(groups[0] | {"matcher": "Write|Edit"})
    path.write_text(json.dumps(settings))
    team_bench(timeout=5).export(saved / "export")
    guards = [hook for hook in loaded(saved / "export").hooks if "guard.sh" in hook.action]
    timeouts = {hook.matcher: hook.fields.get("timeout") for hook in guards}
    assert (len(guards), timeouts) == (2, {"Bash": 5, "Write|Edit": None})


def test_a_ported_copy_is_taken_over(saved):
    source = saved / "export" / SETTINGS
    source.write_text(source.read_text().replace('"matcher": "Bash"', '"matcher": "Write"', 1))
    loaded(saved / "export").port("gemini-cli").export(saved / "port")
    bench = loaded(saved / "port")
    assert len(bench.hooks) == 3
    assert [
        bench.fire(line).decided_by.kind == "hook" for line in ("npm publish", "git push -f")
    ] == [False, True]
    assert not list((saved / "port").rglob("*.bak"))
