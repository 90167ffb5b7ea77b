"""`workbench replay TRANSCRIPT [DIR]`."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from workbench.commands import shared


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "transcript", metavar="TRANSCRIPT", help="a Claude Code transcript, or a folder of them"
    )
    shared.add_project(parser)
    parser.add_argument(
        "--suite",
        type=Path,
        metavar="FILE",
        help="suggest no rule for a call that it guards; the project's own suites always count",
    )
    shared.add_jobs(parser)
    shared.add_sandbox(parser)
    shared.add_output(parser)


def run(arguments: Namespace) -> int:
    # The other commands start with DIR, so people type it first here too.
    if os.path.isfile(arguments.project) and os.path.isdir(arguments.transcript):
        arguments.project, arguments.transcript = arguments.transcript, arguments.project
    with shared.load(arguments) as bench:
        result = bench.replay(arguments.transcript, suite=arguments.suite, jobs=arguments.jobs)
        shared.show(result, arguments)
    return 0
