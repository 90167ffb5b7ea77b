"""What the workbench adds to a hook, on an ordinary project: a jq guard and two permission rules.

The things compared take turns, 300 times for a warm fire and 100 for a cold one, and their medians
are compared. Exits 1 if a target is missed.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from workbench import Workbench

COMMAND = "git push --force"
GUARD = """\
#!/usr/bin/env bash
command=$(jq -r '.tool_input.command')
if [[ $command == *"push --force"* ]]; then
  echo "Force pushes are not allowed." >&2
  exit 2
fi
"""
HANDLER = {"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.sh'}
SETTINGS = {
    "permissions": {"allow": ["Bash(git status)"], "deny": ["Bash(rm -rf *)"]},
    "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [HANDLER]}]},
}
WARM_TARGET = 1.15  # times the hook
COLD_TARGET = 10  # interpreter starts, on top of the hook


def write_project(project: Path) -> None:
    guard = project / ".claude/hooks/guard.sh"
    guard.parent.mkdir(parents=True)
    guard.write_text(GUARD)
    guard.chmod(0o755)
    (project / ".claude/settings.json").write_text(json.dumps(SETTINGS))


def medians(*actions: Callable[[], object], rounds: int) -> list[float]:
    """The median time of each action in ms. They take turns, so that all meet the same load."""
    times: list[list[float]] = [[] for _ in actions]
    for _ in range(rounds):
        for action, taken in zip(actions, times, strict=True):
            start = time.perf_counter()
            action()
            taken.append(time.perf_counter() - start)
    return [median(taken) * 1000 for taken in times]


def measure(project: Path) -> bool:
    """Print both figures, and return whether they meet their targets."""
    with Workbench.load(project, sandbox=False) as bench:
        trace = bench.fire(COMMAND)
        assert trace.decided_by.name == "guard.sh", trace

        def run_hook() -> None:
            subprocess.run(
                ["/bin/sh", "-c", str(project / ".claude/hooks/guard.sh")],
                input=trace.hooks[0].stdin,
                capture_output=True,
                text=True,
            )

        fire, hook = medians(lambda: bench.fire(COMMAND), run_hook, rounds=300)
    warm = fire / hook
    print(f"warm fire: {fire:.1f} ms / hook {hook:.1f} ms = {warm:.2f} (target: {WARM_TARGET})")

    def run_command() -> None:
        program = Path(sys.executable).with_name("workbench")
        arguments = ["fire", str(project), "--no-sandbox", "--bash", COMMAND]
        subprocess.run([program, *arguments], check=True, capture_output=True)

    def start_python() -> None:
        subprocess.run([sys.executable, "-c", "pass"], check=True, capture_output=True)

    whole, hook, start = medians(run_command, run_hook, start_python, rounds=100)
    cold = (whole - hook) / start
    print(
        f"cold fire: ({whole:.1f} ms - hook {hook:.1f} ms) / interpreter start {start:.1f} ms "
        f"= {cold:.1f} (target: {COLD_TARGET})"
    )
    return warm <= WARM_TARGET and cold <= COLD_TARGET


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder))
        sys.exit(0 if measure(Path(folder)) else 1)
