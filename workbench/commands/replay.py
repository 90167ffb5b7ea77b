"""`workbench replay TRANSCRIPT [DIR]`."""

import os
from argparse import ArgumentParser, Namespace

from workbench.commands import shared


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "transcript", metavar="TRANSCRIPT", help="a Claude Code transcript, or a folder of them"
    )
    shared.add_project(parser)
    shared.add_jobs(parser)
    shared.add_sandbox(parser)
    shared.add_output(parser)


def run(arguments: Namespace) -> int:
    # The other commands start with DIR, so people type it first here too.
    if os.path.isfile(arguments.project) and os.path.isdir(arguments.transcript):
        arguments.project, arguments.transcript = arguments.transcript, arguments.project
    with shared.load(arguments) as bench:
        shared.show(bench.replay(arguments.transcript, jobs=arguments.jobs), arguments)
    return 0
