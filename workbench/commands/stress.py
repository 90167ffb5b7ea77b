"""`workbench stress [DIR] --bash CMD`, and its kin."""

from argparse import ArgumentParser, Namespace

from workbench.analysis.stress import stress
from workbench.commands import shared


def add_arguments(parser: ArgumentParser) -> None:
    shared.add_project(parser)
    shared.add_step(parser)
    shared.add_jobs(parser)
    shared.add_sandbox(parser)
    shared.add_output(parser)


def run(arguments: Namespace) -> int:
    with shared.load(arguments) as bench:
        shared.show(stress(bench._workspace, shared.step(arguments), arguments.jobs), arguments)
    return 0
