"""`workbench explain [NAME]`."""

from argparse import ArgumentParser, Namespace

from workbench.commands import shared
from workbench.views.explanations import explain


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "name", nargs="?", metavar="NAME", help="a finding's code or a pack (default: list them)"
    )


def run(arguments: Namespace) -> int:
    shared.print_text(explain(arguments.name))
    return 0
