"""Run this file to write the recorded case again, then record it: see tests/conformance."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from workbench import Workbench, WorkbenchError

CASE = Path(__file__).parents[1] / "conformance/cases/claude-code/export/plugin-guards.json"
GUARD = "grep -q forbidden || exit 0\necho MARK_REFUSED >&2; exit 2"


def guarded(matcher="Bash"):
    bench = Workbench()
    bench.script("PreToolUse", GUARD, matcher=matcher, name="guard")
    return bench


def plugin_files(bench):
    with TemporaryDirectory() as folder:
        files = bench.export(folder, plugin="team-guards").files
        return {f"plugins/team guards/{f.path}": Path(folder, f.path).read_text() for f in files}


def using(plugin):
    bench = Workbench()
    bench.options["plugins"] = [str(plugin)]
    return bench


def test_the_recorded_plugin_is_what_export_writes():
    assert plugin_files(guarded()) == json.loads(CASE.read_text())["files"]


def test_only_a_hook_that_will_not_load_is_said_to_be_ignored(tmp_path):
    bench = guarded()
    assert "ignores" not in str(bench.export(tmp_path, plugin="team"))
    bench.add("PostToolUse", "true", timeout="soon")
    assert "ignores" in str(bench.export(tmp_path, plugin="team"))


def test_a_plugin_guards_and_is_updated(tmp_path):
    guarded("Edit").export(tmp_path, plugin="team")
    bench = guarded()
    bench.use("block-force-push", layer="managed")
    bench.permit(deny="Bash(rm *)")
    assert "lacks: deny `Bash(rm *)`" in bench.export(tmp_path, plugin="team").warnings[0]
    user = using(tmp_path)
    assert user.hooks[0].matcher == "Bash"
    assert len(user.hooks) == 2
    verdicts = [user.fire(line).verdict for line in ("echo forbidden", "git push -f", "ls")]
    assert verdicts == ["block", "block", "allow"]


@pytest.mark.parametrize(
    "start", ['"$CLAUDE_PROJECT_DIR"/', "${CLAUDE_PROJECT_DIR}/", "./", "bash "]
)
def test_a_loaded_projects_scripts_move_into_the_plugin(project, tmp_path, start):
    handler = {"type": "command", "command": f"{start}.claude/hooks/guard.sh"}
    files = {
        ".claude/settings.json": {"hooks": {"PreToolUse": [{"hooks": [handler]}]}},
        ".claude/hooks/guard.sh": '#!/bin/sh\n. "$(dirname "$0")/lib.sh"\n',
        ".claude/hooks/lib.sh": GUARD,
    }
    result = Workbench.load(project(files)).export(tmp_path / "plugin", plugin="team")
    assert result.warnings == []
    assert using(tmp_path / "plugin").fire("echo forbidden").verdict == "block"


def test_what_cannot_be_a_plugin_is_refused(tmp_path):
    with pytest.raises(WorkbenchError, match="cannot name a plugin"):
        guarded().export(tmp_path, plugin="../up")
    with pytest.raises(WorkbenchError, match="this bench is for Codex"):
        Workbench("codex").export(tmp_path, plugin="team")
    (tmp_path / ".claude-plugin").mkdir()
    (tmp_path / ".claude-plugin/plugin.json").write_text('{"name": "theirs"}')
    with pytest.raises(WorkbenchError, match="belongs to the plugin 'theirs'"):
        guarded().export(tmp_path, plugin="team")


if __name__ == "__main__":
    lines = ("echo forbidden", "echo fine")
    calls = [{"tool": "Bash", "input": {"command": line}, "answer": "allow"} for line in lines]
    case = {
        "about": "An exported plugin, in a folder with a space, blocks one call and lets one run.",
        "files": plugin_files(guarded()),
        "scenario": {
            "runtime": "claude-code",
            "options": {"plugins": ["{root}/plugins/team guards"]},
            "steps": [{"prompt": "go"}, *calls],
        },
    }
    CASE.parent.mkdir(exist_ok=True)
    CASE.write_text(json.dumps(case, indent=1) + "\n")
