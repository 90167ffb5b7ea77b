"""Writes the conformance cases that hold an exported pack, to be recorded on the real runtimes.

After a change to a pack or to the adapter, from the repository's top:

    python tests/packs/make_cases.py
    RUNTIMES=/opt/runtimes python3 tests/conformance/record.py \\
        tests/conformance/cases/*/packs/exported-*.json

The tools do run under the recorder. The project has no git repository, so no push can succeed.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from workbench import Workbench

CASES = Path(__file__).parents[1] / "conformance/cases"
COMMANDS = [
    "git push --force",
    "sh -c 'git -C . push origin +main'",
    "echo 'never git push --force'",
]
SHELL_STEPS = {
    "claude-code": lambda line: {"tool": "Bash", "input": {"command": line}, "answer": "allow"},
    "codex": lambda line: {"tool": "exec_command", "input": {"cmd": line}},
    "gemini-cli": lambda line: {"tool": "run_shell_command", "input": {"command": line}},
    "copilot-cli": lambda line: {"tool": "bash", "input": {"command": line, "description": "test"}},
}


def case_for(runtime):
    with Workbench() as bench, TemporaryDirectory() as folder:
        bench.use("block-force-push")
        (bench if runtime == bench.runtime else bench.port(runtime).bench).export(folder)
        paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
        files = {f"project/{path.relative_to(folder)}": path.read_text() for path in paths}
    steps = [{"prompt": "go"}, *map(SHELL_STEPS[runtime], COMMANDS)]
    about = (
        "The exported pack block-force-push blocks two spellings of a forced push, "
        "and lets a mention of one run."
    )
    return {"about": about, "files": files, "scenario": {"runtime": runtime, "steps": steps}}


if __name__ == "__main__":
    for name in SHELL_STEPS:
        path = CASES / name / "packs/exported-block-force-push.json"
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(case_for(name), indent=1, ensure_ascii=False) + "\n")
