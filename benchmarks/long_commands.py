"""How the time to judge a Bash call grows with its length, under 50 rules and 5 `if` filters.

    python benchmarks/long_commands.py [--bytes 100000] [--runs 3] [SHAPE ...]

Each shape is fired ten times at a tenth of the length, then once at the whole length, so that both
meet the same load. The figure is the mean CPU time over a few such runs. No command is fired twice,
so no cache helps.
Exits 1 if ten times the length costs more than twelve times as much.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean

from workbench import Workbench, bash

MOST_GROWTH = 12

# The start, a piece that is repeated with a number for `#`, and the end.
SHAPES = {
    "rm of many files": ("rm", " build/file#.o", ""),
    "cp of many files": ("cp", " src/file#.c", " backup"),
    "&& list": ("true", " && cat src/file#.c", ""),
    "&& list of cd": ("true", " && cd folder#", ""),
    "list with redirections": ("true", " && echo # > out/file#", ""),
    "pipeline": ("cat a", " | grep -v word#", ""),
    "many lines": ("true", "\ntool1 run # | sort | head", ""),
    "variables": ("true", ' && v#=word && echo "$v#"', ""),
    "substitutions": ("echo", ' "at $(tool1 run #)"', ""),
    "here-document": ("cat > notes.md <<'EOF'", "\nline # of the {notes}", "\nEOF"),
    "unquoted here-document": ("cat > notes.md <<EOF", "\nline # of $HOME", "\nEOF"),
    "many here-documents": ("true", "\ncat > file# <<'EOF'\ntext\nEOF", ""),
    "commit message": ("git commit -m \"$(cat <<'EOF'", "\n- change #", '\nEOF\n)"'),
    "quoted script": ('python3 -c "', "\nprint('line #')", '"'),
}


def settings() -> dict[str, object]:
    allow = ["Bash(rm *)", "Bash(cp *)", *(f"Bash(tool{n} run *)" for n in range(23))]
    allow += [f"Edit(docs{n}/**)" for n in range(5)]
    deny = [f"Bash(danger{n} * --force)" for n in range(10)]
    deny += [f"{tool}(secret{n}/**)" for n in range(5) for tool in ("Read", "Edit")]
    hooks = [{"type": "command", "command": "true", "if": f"Bash(deploy{n} *)"} for n in range(5)]
    return {
        "permissions": {"allow": allow, "deny": deny},
        "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": hooks}]},
    }


def command(shape: str, length: int, run: int) -> str:
    start, piece, end = SHAPES[shape]
    count = length // len(piece.replace("#", "000000"))
    return start + "".join(piece.replace("#", f"{run:02}{n:04}") for n in range(count)) + end


def seconds(bench: Workbench, text: str) -> float:
    start = time.process_time()
    bench.fire(bash(text))
    return time.process_time() - start


def short_and_long(bench: Workbench, shape: str, length: int, runs: int) -> tuple[float, float]:
    short, long = [], []
    for run in range(runs):
        short += [seconds(bench, command(shape, length // 10, 10 * run + n)) for n in range(10)]
        long.append(seconds(bench, command(shape, length, run)))
    return mean(short), mean(long)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES))
    parser.add_argument("--bytes", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        (project / ".claude").mkdir()
        (project / ".claude/settings.local.json").write_text(json.dumps(settings()))
        with Workbench.load(project, sandbox=False) as bench:
            print(f"{'shape':24} {args.bytes // 10:>8} B {args.bytes:>8} B  growth")
            for shape in args.shapes:
                short, long = short_and_long(bench, shape, args.bytes, args.runs)
                worst = max(worst, long / short)
                print(f"{shape:24} {short:8.3f} s {long:8.3f} s {long / short:6.1f}x", flush=True)
    return int(worst > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
