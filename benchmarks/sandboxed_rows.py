"""What isolation costs: a suite of sandboxed rows against a jq guard, and a plain loop over it.

    python benchmarks/sandboxed_rows.py [--rows 200]

The two take turns five times on two cores, each time in a fresh process, and their medians are
compared. Exits 1 if the target is missed.
"""

import argparse
import ctypes
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

from overhead import HANDLER, write_project
from scale import commands, report

from workbench import Workbench

TARGET = 0.8  # times the loop
CORES = 2
ROUNDS = 5
_SET_CHILD_SUBREAPER = 36


def loop(project: Path, rows: int) -> None:
    for command in commands(rows):
        payload = json.dumps({"tool_name": "Bash", "tool_input": {"command": command}})
        subprocess.run(
            ["/bin/sh", "-c", HANDLER["command"]],
            input=payload.encode(),
            capture_output=True,
            env=os.environ | {"CLAUDE_PROJECT_DIR": str(project)},
            check=True,
        )


def suite(project: Path, rows: int) -> None:
    with Workbench.load(project) as bench:
        result = bench.test(must_not_block=commands(rows))
    # A guard that did not start would be quick, and would block nothing either.
    assert [row.trace.hooks[0].exit_code for row in result.rows] == [0] * rows
    assert result.passed


WAYS = {"loop": loop, "suite": suite}


def cpu_seconds(whose: int) -> float:
    usage = resource.getrusage(whose)
    return usage.ru_utime + usage.ru_stime


def measure_here(name: str, rows: int) -> tuple[float, float]:
    """Seconds on the clock, and the CPU time that Python took to start."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder))
        start, cpu_before = time.perf_counter(), cpu_seconds(resource.RUSAGE_SELF)
        WAYS[name](Path(folder), rows)
        return time.perf_counter() - start, cpu_before


def measure(name: str, rows: int) -> tuple[float, float]:
    """Seconds on the clock, and of CPU time."""
    # A sandbox's processes outlive bubblewrap by a moment. They must end as ours to be counted.
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    before = cpu_seconds(resource.RUSAGE_CHILDREN)
    argv = [sys.executable, __file__, "--one", name, "--rows", str(rows)]
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as process:
        with suppress(ChildProcessError):
            while True:
                os.wait()
        seconds, at_start = json.loads(process.communicate()[0])
    return seconds, cpu_seconds(resource.RUSAGE_CHILDREN) - before - at_start


def compare(rows: int) -> bool:
    # They take turns, so that both meet the same load.
    rounds = [{name: measure(name, rows) for name in WAYS} for _ in range(ROUNDS)]
    seconds = {name: median(taken[name][0] for taken in rounds) for name in WAYS}
    cpu = {name: median(taken[name][1] for taken in rounds) for name in WAYS}
    jq = subprocess.run(["jq", "--version"], capture_output=True, text=True).stdout.strip()
    report(f"plain loop, {rows} x a guard with {jq}", seconds["loop"], "s")
    report(f"suite, {rows} sandboxed rows", seconds["suite"], "s")
    met = report("  against the plain loop", seconds["suite"] / seconds["loop"], "x", TARGET)
    report("  in CPU time", cpu["suite"] / cpu["loop"], "x")
    report("  CPU time that a row adds", 1000 * (cpu["suite"] - cpu["loop"]) / rows, "ms")
    return met


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--one", choices=WAYS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not (shutil.which("bwrap") and shutil.which("jq")):
        print("Sandboxed rows are not measured, since that needs bubblewrap and jq.")
    elif arguments.one:
        print(json.dumps(measure_here(arguments.one, arguments.rows)))
    else:
        sys.exit(0 if compare(arguments.rows) else 1)
