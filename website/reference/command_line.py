"""The command line's page, from its parser."""

from argparse import ArgumentParser, HelpFormatter
from functools import partial
from importlib import import_module

from website.reference.markdown import block, page, prose, table
from workbench.cli import COMMANDS, EXITS


def command_line_page() -> str:
    rows = ((f"[`{name}`](#{name})", prose(purpose)) for name, purpose in COMMANDS.items())
    return page(
        "# Command line",
        table(("Command", "Does"), rows),
        f"{EXITS} Its one message names the file, the place and the cause.",
        *(f"## {name}\n\n{block(_help(name))}" for name in COMMANDS),
    )


def _help(name: str) -> str:
    parser = ArgumentParser(
        f"workbench {name}", add_help=False, formatter_class=partial(HelpFormatter, width=80)
    )
    import_module(f"workbench.commands.{name}").add_arguments(parser)
    return parser.format_help()
