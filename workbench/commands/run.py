"""`workbench run SCENARIO`."""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

from workbench import firing
from workbench.commands import shared
from workbench.workspace.scenario import read_scenario


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("scenario", type=Path, metavar="SCENARIO", help="a JSON or YAML file")
    shared.add_as_me(parser)
    shared.add_sandbox(parser)
    shared.add_output(parser)


def run(arguments: Namespace) -> int:
    workspace, steps = read_scenario(arguments.scenario, arguments.sandbox)
    with closing(workspace):
        shared.apply_flags(workspace, arguments)
        shared.show(firing.run(workspace, steps), arguments)
    return 0
