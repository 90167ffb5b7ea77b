"""`workbench fire [DIR] --bash CMD`, and its kin."""

from argparse import ArgumentParser, Namespace

from workbench.commands import shared


def add_arguments(parser: ArgumentParser) -> None:
    shared.add_project(parser)
    shared.add_step(parser)
    shared.add_sandbox(parser)
    shared.add_output(parser)


def run(arguments: Namespace) -> int:
    with shared.load(arguments) as bench:
        shared.show(bench.fire(shared.step(arguments)), arguments)
    return 0
