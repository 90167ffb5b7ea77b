"""`workbench stress [DIR] --bash CMD` and its kin, and `workbench stress SUITE`."""

from argparse import ArgumentParser, Namespace

from workbench.analysis.stress import stress
from workbench.analysis.stress.suite import stress_suite
from workbench.bench import workspace_of
from workbench.commands import shared
from workbench.errors import WorkbenchError
from workbench.workspace import as_path

_STEP_FLAGS = ("bash", "read", "write", "tool", "event", "prompt", "say")
_IN_THE_SUITE = ("home", "managed", "trusted", "untrusted", "option", "content", "input")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "project",
        nargs="?",
        default=".",
        metavar="DIR|SUITE",
        help="the project (default: here), or a suite, whose must_block and must_ask are stressed",
    )
    shared.add_setup(parser)
    shared.add_step(parser, required=False)
    parser.add_argument(
        "--strict", action="store_true", help="exit 1 unless the guard holds, as for a suite"
    )
    skip = "a kind of attempt not to try, such as 'from a script file'; may be repeated"
    parser.add_argument("--skip", action="append", default=[], metavar="HOW", help=skip)
    shared.add_jobs(parser)
    shared.add_sandbox(parser)
    shared.add_output(parser)


def run(arguments: Namespace) -> int:
    if all(getattr(arguments, flag) is None for flag in _STEP_FLAGS):
        return _run_suite(arguments)
    step = shared.step(arguments)
    with shared.load_each(arguments) as benches:
        results = [
            stress(workspace_of(bench), step, arguments.jobs, arguments.skip) for bench in benches
        ]
        passed = shared.show_each(results, arguments)
    return 1 if arguments.strict and not passed else 0


def _run_suite(arguments: Namespace) -> int:
    arguments.suite = as_path(arguments.project, "suite")  # no report may replace it
    if arguments.suite.is_dir():
        raise WorkbenchError("Give a call to stress, such as --bash CMD, or a suite's file.")
    for flag in _IN_THE_SUITE:
        if getattr(arguments, flag):
            raise WorkbenchError(f"--{flag} goes with one call. A suite has its own keys.")
    with shared.load_suites(arguments) as loaded:
        results = [
            stress_suite(workspace, suite, arguments.jobs, arguments.skip)
            for workspace, suite in loaded
        ]
        return 0 if shared.show_each(results, arguments) else 1
