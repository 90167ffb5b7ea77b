"""`workbench test SUITE`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from workbench.analysis.suites import run_suite
from workbench.commands import shared
from workbench.views.suite import junit


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("suite", type=Path, metavar="SUITE", help="a YAML or JSON file")
    parser.add_argument("--junit", type=Path, metavar="FILE", help="also write JUnit XML")
    parser.add_argument(
        "--strict",
        action="store_true",
        help="also fail on errors, such as a hook that cannot start",
    )
    shared.add_as_me(parser)
    shared.add_jobs(parser)
    shared.add_sandbox(parser)
    shared.add_output(parser)


def run(arguments: Namespace) -> int:
    with shared.load_suite(arguments) as (workspace, suite):
        result = run_suite(workspace, suite, arguments.jobs)
        if arguments.junit:
            shared.write_report(arguments.junit, junit(result, arguments.suite.name), arguments)
        shared.show(result, arguments)
    return 0 if result.passed else 1
