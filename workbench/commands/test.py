"""`workbench test SUITE`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from workbench.analysis.suites import run_suite
from workbench.commands import shared
from workbench.views.junit import as_xml
from workbench.views.suite import junit


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("suite", type=Path, metavar="SUITE", help="a YAML or JSON file")
    parser.add_argument("--junit", type=Path, metavar="FILE", help="also write JUnit XML")
    parser.add_argument(
        "--strict",
        action="store_true",
        help="also fail on errors, such as a hook that cannot start",
    )
    shared.add_runtime(parser)
    shared.add_as_me(parser)
    shared.add_jobs(parser)
    shared.add_sandbox(parser)
    shared.add_output(parser)


def run(arguments: Namespace) -> int:
    with shared.load_suites(arguments) as loaded:
        results = [run_suite(workspace, suite, arguments.jobs) for workspace, suite in loaded]
        if arguments.junit:
            name = arguments.suite.name
            suites = {
                f"{name} on {result.about.title}" if results[1:] else name: junit(result)
                for result in results
            }
            shared.write_report(arguments.junit, as_xml(suites), arguments)
        return 0 if shared.show_each(results, arguments) else 1
