"""`workbench port [DIR] --to RUNTIME`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from workbench.analysis.diff import steps_of
from workbench.commands import shared
from workbench.engine.steps import as_steps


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
    shared.add_sandbox(parser)
    shared.add_output(parser)


def run(arguments: Namespace) -> int:
    with shared.load(arguments) as bench:
        calls = [
            *as_steps(arguments.bash),
            *(steps_of(arguments.suite, bench._workspace) if arguments.suite else ()),
        ]
        result = bench.port(arguments.to, calls or None)
        with result.bench:
            if arguments.out:
                result.export(arguments.out)
            shared.show(result, arguments)
    return 0 if result.passed else 1
