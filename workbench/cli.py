"""The `workbench` command. Each subcommand is a module of `workbench.commands`."""

import argparse
import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from workbench.errors import WorkbenchError

COMMANDS = {
    "lab": "copy the notebooks into a folder and open JupyterLab",
    "run": "run a scenario file",
    "fire": "fire one call or event at a project",
    "check": "list a project's or a file's hooks and findings, with nothing run",
    "test": "run a policy's suite",
    "verify": "run a policy's suite on the real, installed runtime",
    "stress": "find what gets past the guard of a call, or of each call of a suite",
    "replay": "replay transcripts: verdicts, time spent in hooks, and rules worth adding",
    "explain": "describe a finding's code or a pack",
    "port": "translate a policy for another runtime",
    "merge": "resolve git's conflicts in settings that two branches have exported to",
}
EXITS = (
    "Exit 0: it ran. Exit 1: check, test, verify, stress, port or merge found an error or a "
    "failure. Exit 2: unusable input."
)
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def build_parser(wanted: Sequence[str] = tuple(COMMANDS)) -> argparse.ArgumentParser:
    """The parser, with the arguments of the `wanted` subcommands."""
    parser = argparse.ArgumentParser(
        prog="workbench",
        description="See what an AI coding agent's hooks will really do, and why.",
        epilog=EXITS,
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        if name in wanted or not wanted:
            command = commands.add_parser(
                name, help=purpose, description=purpose[0].upper() + purpose[1:] + "."
            )
        if name in wanted:
            import_module(f"workbench.commands.{name}").add_arguments(command)
    return parser


def start() -> int:
    """The entry point of the installed command."""
    if sys.stdout is None:  # closed, as by `>&-`
        sys.stdout = open(os.devnull, "w")  # noqa: SIM115
    # By default Python looks for garbage every 700 objects, which slows importing by a tenth.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    statuses: list[int] = []
    atexit.register(_leave, statuses)  # now, so that it runs after all of our other handlers
    statuses.append(main())
    return statuses[0]


def _leave(statuses: list[int]) -> None:
    """Leave what is still in memory to the system. Python would free it piece by piece."""
    if statuses:  # otherwise an exception says how to exit
        with suppress(OSError):  # a pipe that has been closed
            sys.stdout.flush()
        os._exit(statuses[0])


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = build_parser([word for word in words[:1] if word in COMMANDS])
    arguments, others = parser.parse_known_args(words)
    if others and "passed_on" not in arguments:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    arguments.passed_on = others
    if arguments.version:
        from importlib.metadata import version  # slow to import

        print("hook-workbench", version("hook-workbench"))
        return 0
    if arguments.command is None:
        parser.print_help()
        return 2
    # A kill then unwinds as Ctrl-C does, so that hooks are ended and folders removed.
    endings = [
        number
        for number in (signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) == signal.SIG_DFL
    ]
    for number in endings:
        signal.signal(number, signal.default_int_handler)
    try:
        status: int = import_module(f"workbench.commands.{arguments.command}").run(arguments)
        sys.stdout.flush()
    except WorkbenchError as error:
        print(f"workbench: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        print(f"workbench: {error}", file=sys.stderr)
        return 2
    finally:
        for number in endings:
            signal.signal(number, signal.SIG_DFL)
    return status
