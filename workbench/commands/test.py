"""`workbench test SUITE`."""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

from workbench.analysis.suite_files import read_suite
from workbench.analysis.suites import run_suite
from workbench.commands import shared
from workbench.views.suite import junit


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("suite", type=Path, metavar="SUITE", help="a YAML or JSON file")
    parser.add_argument("--junit", type=Path, metavar="FILE", help="also write JUnit XML")
    shared.add_jobs(parser)
    shared.add_sandbox(parser)
    shared.add_output(parser)


def run(arguments: Namespace) -> int:
    workspace, wanted = read_suite(arguments.suite, arguments.sandbox)
    with closing(workspace):
        result = run_suite(workspace, wanted, arguments.jobs)
        if arguments.junit:
            shared.write_report(arguments.junit, junit(result, arguments.suite.name), arguments)
        shared.show(result, arguments)
    return 0 if result.passed else 1
