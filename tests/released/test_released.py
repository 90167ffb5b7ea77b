import json
import shutil
from pathlib import Path

import pytest

from tests.notebook.conftest import User
from tests.released.write import GUARD, PACK_RUNTIMES, SCREENS_PROJECT, team_bench, unnamed_bench
from workbench import Workbench, packs
from workbench.bench import workspace_of
from workbench.cli import main

SETTINGS = ".claude/settings.json"


@pytest.fixture
def saved(tmp_path, request):
    """What a release wrote: by default the one that kept no record."""
    release = getattr(request, "param", "aa3062f")
    return shutil.copytree(Path(__file__).with_name(release), tmp_path / "saved")


of_every_release = pytest.mark.parametrize("saved", ["aa3062f", "1796b53"], indirect=True)
with_version_1 = pytest.mark.parametrize("saved", ["1796b53"], indirect=True)


def loaded(folder, runtime=None):
    return Workbench.load(folder, runtime, sandbox=False)


def blocked(bench, *commands):
    return [bench.fire(command).decided_by.kind == "hook" for command in commands]


@of_every_release
@pytest.mark.parametrize("name", ["suite.yaml", "suite.json"])
def test_a_saved_suite_passes(saved, name, capsys):
    assert main(["test", str(saved / name), "--no-sandbox"]) == 0
    assert "3" in capsys.readouterr().out.partition("\n")[0]


@of_every_release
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


@of_every_release
def test_what_was_taken_over_can_be_taken_out(saved):
    bench = team_bench()
    bench.disable("guard")
    bench.export(saved / "export")
    for name in ("done", "block-force-push", "Bash(npm test)", "Read(.env)"):
        bench.remove(name)
    bench.export(saved / "export")
    assert json.loads((saved / "export" / SETTINGS).read_text()) == {"hooks": {}, "permissions": {}}
    assert not [path for path in (saved / "export/.claude/hooks").rglob("*") if path.is_file()]


@of_every_release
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


@of_every_release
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


@of_every_release
@pytest.mark.parametrize("folder", ["export", "port"])
def test_an_exported_pack_is_that_pack(saved, folder):
    bench = loaded(saved / folder)
    assert [hook.name for hook in bench.hooks if hook.pack] == ["block-force-push"]
    bench.use("block-force-push", allow_lease=True)
    [change] = bench.export(saved / folder).weakened
    assert "`allow_lease`" in change
    for each in (bench, loaded(saved / folder)):
        assert len(each.hooks) == 3
        assert blocked(each, "npm publish", "git push -f") == [True, True]
        assert blocked(each, "git push --force-with-lease") == [False]
    assert not list(saved.rglob("*.bak"))


@with_version_1
@pytest.mark.parametrize("runtime", PACK_RUNTIMES)
def test_an_exported_pack_has_its_settings_and_is_added_to(saved, runtime):
    bench = loaded(saved / "packs", runtime)
    assert packs.settings_of(workspace_of(bench), "block-commands") == {
        "deny": ["npm publish"],
        "reason": "Releases are made by CI.",
    }
    bench.use("block-commands", deny=["shred"])
    assert bench.export(saved / "packs").weakened == []
    again = loaded(saved / "packs", runtime)
    assert (len(again.hooks), blocked(again, "npm publish", "shred x")) == (1, [True, True])


@with_version_1
def test_a_record_of_version_1_is_converted_whole(saved):
    folder = saved / "benches"
    before = (folder / SETTINGS).read_text()
    result = Workbench().export(folder)
    assert not result.changed
    assert {entry.name for entry in result.left_over} == {
        *("guard", "done", "block-force-push", "permissions.allow: Bash(npm test)"),
        *("pretooluse", "no-shred", "session-notes:write", "session-notes:read"),
        *("permissions.deny: Read(.env)", "permissions.allow: Bash(PGPASSWORD=made-up psql *)"),
    }
    record = [path.read_text() for path in folder.glob(".claude/workbench-export*/*.json")]
    record.append((folder / ".claude/workbench-export.json").read_text())
    assert (len(record), "made-up" in str(record)) == (3, False)
    assert (folder / SETTINGS).read_text() == before

    Workbench().export(folder, name="team")
    bench = loaded(folder)
    assert blocked(bench, "npm publish", "git push -f", "deploy", "shred") == [0, 0, 1, 1]
    assert "Read(.env)" in [rule.text for rule in bench.rules]  # the other bench has it too
    Workbench().export(folder, prune=True)
    assert not [path for path in (folder / ".claude/hooks").rglob("*") if path.is_file()]


@with_version_1
def test_the_benches_of_version_1_export_again_and_double_nothing(saved):
    folder = saved / "benches"
    names = sorted(hook.name for hook in loaded(folder).hooks)
    assert team_bench().export(folder, name="team").weakened == []
    assert unnamed_bench().export(folder).weakened == []
    assert sorted(hook.name for hook in loaded(folder).hooks) == names
    assert not list(folder.rglob("*.bak"))
    assert len(list(folder.glob(".claude/workbench-export/*"))) == 2


@with_version_1
def test_a_name_that_version_1_made_from_a_command_is_forgotten(saved):
    path = saved / "export/.claude/workbench-export.json"
    path.write_text(path.read_text().replace('"name": "done"', '"name": "true #2"'))
    Workbench().export(saved / "export")
    [bench_file] = path.with_suffix("").iterdir()
    assert "true" not in bench_file.read_text()


@with_version_1
def test_a_plugin_of_version_1_is_brought_up_to_date(saved):
    result = team_bench(timeout=900).export(saved / "plugin", plugin="team-guards")
    assert (result.weakened, result.left_over) == ([], [])
    assert len(loaded(saved / "plugin").hooks) == 3


def test_a_saved_screen_of_version_1_opens_whole(project, tmp_path):
    root = project({SETTINGS: "{}"})
    text = Path(__file__).with_name("screens").joinpath("1.bench.json").read_text()
    file = tmp_path / "screen.bench.json"
    file.write_text(text.replace(str(SCREENS_PROJECT), str(root)))
    with Workbench() as bench:
        user = User(bench.ui(autosave=file))
        assert (bench.project, [rule.text for rule in bench.rules]) == (root, ["Bash(curl *)"])
        user.click("Back to the scratch project")
        assert [hook.name for hook in bench.hooks if not hook.enabled] == ["done"]
        assert blocked(bench, "npm publish", "git push -f", "shred", "deploy") == [1, 1, 1, 0]
        assert [rule.text for rule in bench.rules] == ["Read(.env)"]
        assert user.has("deploy is on") and user.has("allow Bash(npm test) is on")
        assert bench.options["permission_mode"] == "acceptEdits" and "API_TOKEN" in user.reads
        assert (user.find("Name").value, user.find("Export as").value) == ("half-written", "team")
        user.click("Run tests")
        assert "1 of 1 passed" in user.reads
        user.widget.close()
    assert not list(tmp_path.glob("screen.*-1.bench.json"))
