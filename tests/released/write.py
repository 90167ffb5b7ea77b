"""Saves exports, suites and a scenario with the installed release. See README.md."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from tests.notebook.conftest import User
from workbench import Workbench, read

GUARD = "grep -q publish || exit 0\necho 'No publishing.' >&2\nexit 2"
SCREENS_PROJECT = Path("/tmp/released-project")
PACK_RUNTIMES = ("claude-code", "codex", "gemini-cli")
SCENARIO = {
    "runtime": "claude-code",
    "project": "export",
    "options": {"permission_mode": "bypassPermissions"},
    "steps": [
        {"prompt": "Release it."},
        {"tool": "Bash", "input": {"command": "npm publish"}},
        {"tool": "Bash", "input": {"command": "git status"}, "output": "clean"},
        {"say": "I may not."},
    ],
}


def team_bench(guard=GUARD, matcher="Bash", **fields):
    bench = Workbench()
    bench.script("PreToolUse", guard, matcher=matcher, name="guard", **fields)
    bench.add("Stop", "true", name="done")
    bench.use("block-force-push")
    bench.permit(allow="Bash(npm test)", deny="Read(.env)")
    return bench


def pack_bench(runtime):
    bench = Workbench(runtime)
    bench.use("block-commands", deny=["npm publish"], reason="Releases are made by CI.")
    return bench


def unnamed_bench():
    bench = Workbench()
    bench.script("PreToolUse", "grep -q deploy || exit 0\nexit 2", matcher="Bash")
    bench.script("PreToolUse", "grep -q shred || exit 0\nexit 2", matcher="Bash", name="no-shred")
    bench.use("session-notes", notes=3)
    bench.permit(deny="Read(.env)")
    bench.permit(allow="Bash(PGPASSWORD=made-up psql *)", layer="local")
    return bench


def write_screen(file, project):
    """A screen with two pages: a loaded project with an unsaved edit, and a scratch project."""
    Path(project, ".claude").mkdir(parents=True)
    Path(project, ".claude/settings.json").write_text("{}")
    bench = team_bench()
    bench.env["API_TOKEN"] = "made-up-value"
    user = User(bench.ui(autosave=file))
    for command in ("shred", "deploy"):
        user.click("Block a command")
        user.set("Commands", command)
        user.click("Save hook")
    for switch in ("deploy", "done", "allow Bash(npm test)"):
        user.set(f"{switch} is on", False)
    user.set("Permission mode", "acceptEdits")
    user.set("Export as", "team")
    user.click("Fire")
    user.click("Keep as a test")
    user.click("Start from nothing")
    user.set("Name", "half-written")
    user.set("Folder", str(project))
    user.set("Its hooks run", "copy")
    user.click("Open")
    user.click("Files")
    user.set("The file is empty", '{"permissions": {"deny": ["Bash(curl *)"]}}')
    user.widget.close()
    shutil.rmtree(project)


def main(folder):
    write_screen(folder / "screen.bench.json", SCREENS_PROJECT)
    team_bench().export(folder / "benches", name="team")
    unnamed_bench().export(folder / "benches")
    for runtime in PACK_RUNTIMES:
        pack_bench(runtime).export(folder / "packs")
    team_bench().export(folder / "plugin", plugin="team-guards")
    team_bench().export(folder / "export")
    loaded = Workbench.load(folder / "export", sandbox=False)
    loaded.port("gemini-cli").export(folder / "port")
    result = loaded.test(must_block=["npm publish", read(".env")], must_allow=["npm test"])
    for name in ("suite.yaml", "suite.json"):
        result.save(folder / name)
    scenario = folder / "scenario.json"
    scenario.write_text(json.dumps(SCENARIO, indent=2) + "\n")
    command = [sys.executable, "-m", "workbench", "run", scenario, "--json", "--no-sandbox"]
    summary = json.loads(subprocess.check_output(command))["summary"]
    (folder / "timeline.json").write_text(json.dumps(summary, indent=2) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
