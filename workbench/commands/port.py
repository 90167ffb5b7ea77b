"""`workbench port [DIR] --to RUNTIME`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from workbench import runtimes
from workbench.analysis.port import port
from workbench.analysis.suite_files import PLAIN
from workbench.analysis.suite_sources import suite_of
from workbench.bench import bench_on, workspace_of
from workbench.commands import shared
from workbench.engine.steps import as_steps
from workbench.errors import WorkbenchError
from workbench.workspace import existing_folder


def add_arguments(parser: ArgumentParser) -> None:
    shared.add_project(parser)
    parser.add_argument("--to", required=True, metavar="NAME", help="the runtime to port to")
    proof = "prove it on a shell command, which never runs; may be repeated"
    parser.add_argument("--bash", action="append", default=[], metavar="CMD", help=proof)
    parser.add_argument(
        "--suite", metavar="FILE", type=Path, help="prove it on a suite's calls, or a transcript's"
    )
    parser.add_argument(
        "--out", metavar="DIR", help="write the ported settings and scripts into this project"
    )
    parser.add_argument(
        "--check", action="store_true", help="write nothing; exit 1 if --out is out of date"
    )
    prune = "also remove from --out what other exports left there"
    parser.add_argument("--prune", action="store_true", help=prune)
    shared.add_sandbox(parser)
    shared.add_output(parser)


def run(arguments: Namespace) -> int:
    if (arguments.check or arguments.prune) and not arguments.out:
        raise WorkbenchError("--check and --prune go with --out DIR, the ported copy's project.")
    if arguments.runtime is None:
        project, owner = runtimes.project_of(existing_folder(arguments.project, "project"))
        arguments.runtime = owner or runtimes.detect(project, ported_to=arguments.to).name
    with shared.load(arguments) as bench:
        workspace = workspace_of(bench)
        suite = suite_of(arguments.suite or (), workspace, transcripts=True)
        suite = suite.with_rows({PLAIN: as_steps(arguments.bash)})
        result = port(workspace, runtimes.get(arguments.to), suite, as_bench=bench_on)
        with result.bench:
            if arguments.out:
                result.export(arguments.out, dry_run=arguments.check, prune=arguments.prune)
                result.checked = arguments.check
            shared.show(result, arguments)
    return 0 if result.passed and not result.out_of_date else 1
