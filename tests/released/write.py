"""Saves exports, suites and a scenario with the installed release. See README.md."""

import json
import subprocess
import sys
from pathlib import Path

from workbench import Workbench, read

GUARD = "grep -q publish || exit 0\necho 'No publishing.' >&2\nexit 2"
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


def main(folder):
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
