"""`workbench check PATH`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from workbench import Workbench, runtimes
from workbench.analysis.check import Check, check
from workbench.analysis.findings.single_file import read_lone, runtime_of
from workbench.commands import shared
from workbench.errors import WorkbenchError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "project", nargs="?", default=".", metavar="PATH", help="a project, a plugin or one file"
    )
    shared.add_setup(parser)
    shared.add_output(parser)


def run(arguments: Namespace) -> int:
    path = Path(arguments.project).expanduser()
    if path.is_dir():
        path, owner = _meant_by(path)
        arguments.project, arguments.runtime = str(path), arguments.runtime or owner
    if path.is_dir() or not (path.suffix or path.exists()):
        with shared.load(arguments) as bench:
            result = bench.check()
    else:
        result = _check_file(path, arguments)
    shared.show(result, arguments)
    return 0 if result.passed else 1


def _meant_by(folder: Path) -> tuple[Path, str | None]:
    """A runtime's own folder stands for its project, and a plugin's for its hooks file."""
    markers = [(glob, runtime.name) for runtime in runtimes.every() for glob in runtime.markers]
    if any(any(folder.glob(glob)) for glob, _ in markers):
        return folder, None
    real, plugin = folder.resolve(), folder / "hooks/hooks.json"
    if owner := next((name for glob, name in markers if glob.startswith(f"{real.name}/")), None):
        return real.parent, owner
    return plugin if plugin.is_file() else folder, None


def _check_file(path: Path, arguments: Namespace) -> Check:
    if arguments.home or arguments.managed:
        raise WorkbenchError(
            f"{path}: --home and --managed go with a project's folder, not with one file."
        )
    runtime, notes = (
        runtime_of(path) if arguments.runtime is None else (runtimes.get(arguments.runtime), [])
    )
    with Workbench(runtime.name, trusted=not arguments.untrusted) as bench:
        shared.set_options(bench, arguments)
        result = check(read_lone(path, runtime, bench._workspace.options.given), single_file=True)
    result.findings += notes
    return result
