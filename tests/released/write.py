"""Saves exports, suites and a scenario with the installed release. See README.md."""

import json
import subprocess
import sys
from pathlib import Path

from workbench import Workbench, read

GUARD = "grep -q publish || exit 0\necho 'No publishing.' >&2\nexit 2"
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


def main(folder):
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
