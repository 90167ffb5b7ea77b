"""How suites and replay scale: against a plain loop, sandboxed, and with ten times the work.

    [HOOK='exit 0'] python benchmarks/scale.py [--calls 10000]

The loop, the suite and the replay take turns three times, and their medians are compared. Each run
is a fresh process, so that its peak memory is its own. The unsandboxed runs set `jobs`, since they
would otherwise go one call at a time.
Exits 1 if a target is missed.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

HOOK = os.environ.get("HOOK", "cat >/dev/null")
MOST_MEGABYTES, MOST_GROWTH = 200, 11
ROUNDS = 3


def commands(calls: int) -> list[str]:
    return [f"git log --oneline -n {number}" for number in range(calls)]


def loop(project: Path, calls: int, sandbox: bool) -> None:
    for command in commands(calls):
        payload = json.dumps({"tool_name": "Bash", "tool_input": {"command": command}})
        subprocess.run(
            ["/bin/sh", "-c", HOOK],
            input=payload.encode(),
            capture_output=True,
            cwd=project,
            check=True,
        )


def suite(project: Path, calls: int, sandbox: bool) -> None:
    from workbench import Workbench
    from workbench.analysis.parallel import default_jobs

    with Workbench.load(project, sandbox=sandbox) as bench:
        # Without the sandbox, calls go one at a time unless `jobs` says otherwise.
        result = bench.test(must_not_block=commands(calls), jobs=default_jobs())
    # A hook that did not start would be quick, and would block nothing either.
    assert all(run.exit_code == 0 for row in result.rows for run in row.trace.hooks)
    assert result.passed and len(result.rows) == calls and not result.unreached_hooks


def replay(project: Path, calls: int, sandbox: bool) -> None:
    from workbench import Workbench
    from workbench.analysis.parallel import cores

    with Workbench.load(project, sandbox=sandbox) as bench:
        result = bench.replay(project / "transcript.jsonl", jobs=cores())
    assert all(cost.runs == calls and not cost.failures for cost in result.costs.values())


WAYS = {"loop": loop, "suite": suite, "replay": replay}


def prepare(project: Path, calls: int, hooks: int) -> None:
    handlers = [{"type": "command", "command": f"{HOOK} # {number}"} for number in range(hooks)]
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").write_text(
        json.dumps({"hooks": {"PreToolUse": [{"hooks": handlers}]}})
    )
    with (project / "transcript.jsonl").open("w") as transcript:
        for number, command in enumerate(commands(calls)):
            use = {
                "type": "tool_use",
                "id": f"toolu_{number}",
                "name": "Bash",
                "input": {"command": command},
            }
            result = {
                "type": "tool_result",
                "tool_use_id": f"toolu_{number}",
                "content": "a line of output\n" * 100,
            }
            for role, block in (("assistant", use), ("user", result)):
                print(
                    json.dumps({"type": role, "message": {"role": role, "content": [block]}}),
                    file=transcript,
                )


def measure_here(name: str, calls: int, hooks: int, sandbox: bool) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        prepare(Path(folder), calls, hooks)
        start = time.perf_counter()
        WAYS[name](Path(folder), calls, sandbox)
        seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def measure(name: str, calls: int, hooks: int = 1, sandbox: bool = False) -> tuple[float, float]:
    """Seconds, and megabytes at the peak."""
    argv = [sys.executable, __file__, "--one", json.dumps([name, calls, hooks, sandbox])]
    seconds, megabytes = json.loads(subprocess.run(argv, stdout=subprocess.PIPE, check=True).stdout)
    return seconds, megabytes


def report(what: str, figure: float, unit: str, most: float | None = None) -> bool:
    met = most is None or figure <= most
    target = "" if most is None else f"  (at most {most:g}{'' if met else ': MISSED'})"
    print(f"{what:<44}{figure:8.2f} {unit}{target}", flush=True)
    return met


def compare(calls: int) -> bool:
    tenth = max(calls // 10, 1)
    # They take turns, so that all meet the same load.
    rounds = [{name: measure(name, calls) for name in WAYS} for _ in range(ROUNDS)]
    plain = median(taken["loop"][0] for taken in rounds)
    met = [report(f"plain loop, {calls:,} x `{HOOK}`", plain, "s")]
    for name in ("suite", "replay"):
        seconds = median(taken[name][0] for taken in rounds)
        megabytes = max(taken[name][1] for taken in rounds)
        small = median(measure(name, tenth)[0] for _ in range(ROUNDS))
        met += [
            report(f"{name}, {calls:,} calls", seconds, "s"),
            report("  against the plain loop", seconds / plain, "x", 1),
            report("  peak memory", megabytes, "MB", MOST_MEGABYTES),
            report("  ten times the calls", seconds / small, "x", MOST_GROWTH),
            report(
                "  ten times the hooks", measure(name, tenth, hooks=10)[0] / small, "x", MOST_GROWTH
            ),
        ]
        if shutil.which("bwrap"):
            report("  in the sandbox", measure(name, tenth, sandbox=True)[0] / small, "x")
    return all(met)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--calls", type=int, default=10_000)
    parser.add_argument("--one", type=json.loads, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one:
        print(json.dumps(measure_here(*arguments.one)))
    else:
        sys.exit(0 if compare(arguments.calls) else 1)
