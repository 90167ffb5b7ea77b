"""What the recorder runs in the sandbox: a driver, beside the server for a case's `http` hooks."""

import json
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

from drivers.script import play, tool_steps, turns  # workbench/analysis/verify/drivers

HERE = Path(__file__).parent


def serve_routes(http):
    sys.path.insert(0, str(HERE))  # the sandbox starts Python with -P
    from servers import serve_hook_routes  # slow to import, and few cases need it

    serve_hook_routes(http["routes"], Path(http["probe"]), urlsplit(http["url"]).port)


def play_strands(job):
    """Strands is a library, so its driver runs in the virtual environment that holds it."""
    scenario = job["scenario"]
    calls = tool_steps(scenario["steps"])
    for number, step in enumerate(calls):
        step["id"] = f"call-{number:04}"
    conversation = {
        "providers": scenario.get("options", {}).get("providers", []),
        "calls": calls,
        "turns": turns(scenario["steps"]),
    }
    done = subprocess.run(
        [job["program"], "-I", "-B", HERE / "strands_agent.py"],
        input=json.dumps(conversation),
        cwd=scenario["project"],
        env=job["environment"] | {"HOME": scenario["home"]} | scenario.get("env", {}),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(done.stdout)


def play_any(job):
    scenario = job["scenario"]
    if scenario["runtime"] == "strands":
        return play_strands(job)
    if scenario["runtime"] == "claude-code" and scenario.get("terminal"):
        sys.path.insert(0, str(HERE))
        import claude_terminal

        return claude_terminal.play(job)
    return play(job)


if __name__ == "__main__":
    job = json.load(sys.stdin)
    if http := job["scenario"].pop("http", None):
        serve_routes(http)
    print(json.dumps(play_any(job)))
