"""`workbench merge [DIR]`."""

import shlex
from argparse import ArgumentParser, Namespace

from workbench.export.branches import resolve_conflicts
from workbench.views import plain
from workbench.workspace import existing_folder


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "project", nargs="?", default=".", metavar="DIR", help="the project; by default, this one"
    )


def run(arguments: Namespace) -> int:
    problems = resolve_conflicts(existing_folder(arguments.project, "project"))
    for name, problem in problems.items():
        line = f"CONFLICT  {name}: {problem}. Resolve it by hand." if problem else f"MERGED  {name}"
        print(plain.shown(line))
    if merged := [name for name, problem in problems.items() if not problem]:
        print(plain.shown(f"Look them over, then in the project: git add {shlex.join(merged)}"))
    if not problems:
        print("No settings file is in conflict.")
    return 1 if any(problems.values()) else 0
