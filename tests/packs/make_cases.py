"""Writes the conformance cases that hold an exported pack, to be recorded on the real runtimes.

After a change to a pack or to the adapter, from the repository's top:

    python tests/packs/make_cases.py
    RUNTIMES=build/runtimes python tests/conformance/record.py \\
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


def claude_step(tool, answer="allow", **given):
    return {"tool": tool, "input": given, "answer": answer}


def case_for(runtime, pack, settings, about, calls, files):
    with Workbench() as bench, TemporaryDirectory() as folder:
        bench.use(pack, **settings)
        (bench if runtime == bench.runtime else bench.port(runtime).bench).export(folder)
        paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
        exported = {f"project/{path.relative_to(folder)}": path.read_text() for path in paths}
    return {
        "about": f"The exported pack {pack} {about}.",
        "files": exported | files,
        "scenario": {"runtime": runtime, "steps": [{"prompt": "go"}, *calls]},
    }


def write_case(runtime, pack, *, about, calls, settings=None, files=None):
    case = case_for(runtime, pack, settings or {}, about, calls, files or {})
    path = CASES / runtime / f"packs/exported-{pack}.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(case, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    for name, shell_step in SHELL_STEPS.items():
        write_case(
            name,
            "block-force-push",
            about="blocks two spellings of a forced push, and lets a mention of one run",
            calls=[shell_step(line) for line in COMMANDS],
        )
    write_case(
        "claude-code",
        "block-commands",
        settings={
            "deny": ["rm -rf"],
            "reason": "Don't delete folders.",
            "rules": [{"commands": ["git tag"], "decision": "ask", "reason": "Tags release."}],
        },
        about="blocks a command behind a wrapper and in a script, asks, and lets a mention run",
        calls=[
            claude_step("Bash", command="true && env A=1 rm build -f -r"),
            claude_step("Bash", command="bash task.sh"),
            claude_step("Bash", command="git -C . tag --list", answer="deny"),
            claude_step("Bash", command="echo 'never rm -rf build'"),
            claude_step("Monitor", command="rm -rf build", description="Watch"),
        ],
        files={"project/task.sh": "rm -rf build\n"},
    )
    write_case(
        "claude-code",
        "protect-secrets",
        settings={"rules": [{"files": ["prod.yml"], "decision": "ask", "reason": "It's live."}]},
        about="blocks credential files and a written key, asks for a file, and lets the rest run",
        calls=[
            claude_step("Read", file_path="server.pem"),
            claude_step("Bash", command="cd ~/.aws && cat credentials"),
            claude_step("Write", file_path="app.py", content="KEY = 'AKIAIOSFODNN7EXAMPLE'\n"),
            claude_step("Bash", command="cat prod.yml", answer="deny"),
            claude_step("Bash", command="cat .env.example"),
            claude_step("Monitor", command="cat .env", description="Watch"),
        ],
        files={
            "project/server.pem": "not a key\n",
            "project/prod.yml": "live: true\n",
            "project/.env.example": "KEY=\n",
        },
    )
