"""`workbench check PATH`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from workbench import Workbench, runtimes
from workbench.analysis.check import Check, check
from workbench.analysis.findings.lone import read_lone, runtime_of
from workbench.commands import shared
from workbench.errors import WorkbenchError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("project", nargs="?", default=".", metavar="PATH", help="a project, or one settings file")
    shared.add_setup(parser)
    shared.add_output(parser)


def run(arguments: Namespace) -> int:
    path = Path(arguments.project).expanduser()
    if path.is_dir() or not (path.suffix or path.exists()):
        with shared.load(arguments) as bench:
            result = bench.check()
    else:
        result = _check_file(path, arguments)
    shared.show(result, arguments)
    return 0 if result.passed else 1


def _check_file(path: Path, arguments: Namespace) -> Check:
    if arguments.home or arguments.managed:
        raise WorkbenchError(f"{path}: --home and --managed go with a project's folder, not with one file.")
    runtime = runtime_of(path) if arguments.runtime is None else runtimes.get(arguments.runtime)
    with Workbench(runtime.name, trusted=not arguments.untrusted) as bench:
        shared.set_options(bench, arguments)
        return check(read_lone(path, runtime, bench._rig.options.given), lone=True)
