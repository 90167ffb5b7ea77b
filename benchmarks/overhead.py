"""What the workbench adds to the hooks that it runs, and to Python's own start."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from workbench import Workbench, bash

HOOK = "cat >/dev/null; exit 2"


def compare(
    label: str, ours: Callable[[], object], floor: Callable[[], object], rounds: int, target: float
) -> None:
    """Time the two in turn, so that the machine's mood is the same for both, and print the medians."""
    times: tuple[list[float], list[float]] = [], []
    for _ in range(rounds):
        for action, taken in zip((ours, floor), times, strict=True):
            start = time.perf_counter()
            action()
            taken.append(time.perf_counter() - start)
    mine, base = (median(taken) * 1000 for taken in times)
    print(f"{label}: {mine:.2f} ms / {base:.2f} ms = {mine / base:.2f} (target: at most {target})")


def one_fire() -> None:
    with Workbench() as bench:
        bench.add("PreToolUse", HOOK, matcher="Bash")
        call = bash("git push --force")
        trace = bench.fire(call)
        assert trace.verdict == "block"
        stdin = trace.hooks[0].stdin

        def bare() -> None:
            subprocess.run(["/bin/sh", "-c", HOOK], input=stdin, capture_output=True, text=True)

        compare("bench.fire / subprocess.run", lambda: bench.fire(call), bare, 500, 1.5)


def whole_run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        with Workbench() as bench:
            bench.add("PreToolUse", HOOK, matcher="Bash")
            bench.export(folder)
        scenario = Path(folder, "scenario.json")
        steps = [{"prompt": "Ship it."}, {"tool": "Bash", "input": {"command": "git push --force"}}]
        scenario.write_text(json.dumps({"runtime": "claude-code", "steps": steps}))
        run = [
            str(Path(sys.executable).with_name("workbench")),
            "run",
            str(scenario),
            "--no-sandbox",
        ]

        def start(*words: str) -> Callable[[], object]:
            return lambda: subprocess.run(words, check=True, capture_output=True)

        floor = start(sys.executable, "-c", "pass")
        compare("workbench run / python -c pass", start(*run), floor, 40, 7)
        compare("workbench run --json / python -c pass", start(*run, "--json"), floor, 40, 7)


if __name__ == "__main__":
    one_fire()
    whole_run()
