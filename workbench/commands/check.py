"""`workbench check PATH`."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from workbench import runtimes
from workbench.analysis.check import Check, check
from workbench.bench import Workbench, workspace_of
from workbench.commands import shared
from workbench.errors import WorkbenchError
from workbench.findings.single_file import load_single_file, runtime_of
from workbench.views.sarif import sarif
from workbench.workspace import as_path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "project", nargs="?", default=".", metavar="PATH", help="a project, a plugin or one file"
    )
    shared.add_setup(parser)
    shared.add_output(parser)
    parser.add_argument(
        "--sarif", type=Path, metavar="FILE", help="also write the findings as SARIF 2.1.0"
    )


def run(arguments: Namespace) -> int:
    path = as_path(arguments.project, "project")
    whole_setup = arguments.home or arguments.managed or arguments.as_me
    if not whole_setup and os.path.isdir(path) and _is_bare_plugin(path):
        path /= runtimes.PLUGIN_HOOKS
    # A path with no suffix that does not exist is reported as a missing folder.
    if path.is_dir() or not (path.suffix or path.exists()):
        with shared.load_each(arguments) as benches:
            results = [bench.check() for bench in benches]
    else:
        results = [_check_file(path, arguments)]
    if arguments.sarif:
        shared.write_report(arguments.sarif, sarif(results, path), arguments)
    return 0 if shared.show_each(results, arguments) else 1


def _is_bare_plugin(folder: Path) -> bool:
    """With no manifest and no settings, only the hooks file's content shows its runtime."""
    has_manifest = runtimes.plugin_owners(folder)
    has_settings = any(runtimes.markers_in(folder, name) for name in runtimes.NAMES)
    return os.path.isfile(folder / runtimes.PLUGIN_HOOKS) and not has_manifest and not has_settings


def _check_file(path: Path, arguments: Namespace) -> Check:
    if arguments.home or arguments.managed or arguments.as_me:
        raise WorkbenchError(
            f"{path}: --home, --managed and --as-me go with a folder, not with one file."
        )
    if arguments.runtime is None:
        runtime, notes = runtime_of(path)
    else:
        runtime = runtimes.get(arguments.runtime)
        notes = []
    with Workbench(runtime.name, trusted=not arguments.untrusted) as bench:
        shared.set_options(bench, arguments)
        loaded = load_single_file(path, runtime, workspace_of(bench).state.options)
        result = check(loaded, single_file=True)
    result.findings += notes
    return result
