"""`workbench check PATH`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from workbench import runtimes
from workbench.analysis.check import Check, check
from workbench.analysis.findings.single_file import load_single_file, runtime_of
from workbench.bench import Workbench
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
        arguments.project = str(path)
        arguments.runtime = arguments.runtime or owner
    # A path with no suffix that does not exist is reported as a missing folder.
    if path.is_dir() or not (path.suffix or path.exists()):
        with shared.load(arguments) as bench:
            result = bench.check()
    else:
        result = _check_file(path, arguments)
    shared.show(result, arguments)
    return 0 if result.passed else 1


def _meant_by(folder: Path) -> tuple[Path, str | None]:
    """A runtime's own folder stands for its project, and a plugin's for its hooks file."""
    markers = [(glob, name) for name, globs in runtimes.MARKERS.items() for glob in globs]
    if any(any(folder.glob(glob)) for glob, _ in markers):
        return folder, None
    real = folder.resolve()
    for glob, runtime_name in markers:
        if glob.startswith(f"{real.name}/"):
            return real.parent, runtime_name
    plugin_hooks = folder / "hooks/hooks.json"
    if plugin_hooks.is_file():
        return plugin_hooks, None
    return folder, None


def _check_file(path: Path, arguments: Namespace) -> Check:
    if arguments.home or arguments.managed:
        raise WorkbenchError(
            f"{path}: --home and --managed go with a project's folder, not with one file."
        )
    if arguments.runtime is None:
        runtime, notes = runtime_of(path)
    else:
        runtime = runtimes.get(arguments.runtime)
        notes = []
    with Workbench(runtime.name, trusted=not arguments.untrusted) as bench:
        shared.set_options(bench, arguments)
        loaded = load_single_file(path, runtime, bench._workspace.options.given)
        result = check(loaded, single_file=True)
    result.findings += notes
    return result
