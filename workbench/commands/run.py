"""`workbench run SCENARIO`."""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

from workbench.commands import shared
from workbench.scenario import read_scenario


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("scenario", type=Path, metavar="SCENARIO", help="a JSON or YAML file")
    shared.add_sandbox(parser)
    shared.add_output(parser)


def run(arguments: Namespace) -> int:
    rig, steps = read_scenario(arguments.scenario, arguments.sandbox)
    with closing(rig):
        shared.show(rig.run(steps), arguments)
    return 0
