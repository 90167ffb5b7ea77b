"""`workbench verify SUITE`. It has no --copy and no --no-sandbox, since a real agent runs."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from workbench.analysis.verify.installed import PRODUCTS
from workbench.analysis.verify.run import TIMEOUT, verify
from workbench.commands import shared
from workbench.errors import WorkbenchError
from workbench.views.junit import as_xml
from workbench.views.verify import junit


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("suite", type=Path, metavar="SUITE", help="a YAML or JSON file")
    parser.add_argument(
        "--program", metavar="PATH", help="the runtime's executable, if it is not on PATH"
    )
    parser.add_argument("--junit", type=Path, metavar="FILE", help="also write JUnit XML")
    parser.add_argument(
        "--save-cases",
        type=Path,
        metavar="DIR",
        help="write each disagreement with the workbench as a case, without paths or secrets",
    )
    parser.add_argument(
        "--strict", action="store_true", help="also fail on errors, as `test --strict` does"
    )
    parser.add_argument(
        "--timeout",
        type=float,
        default=TIMEOUT,
        metavar="SECONDS",
        help=f"how long the runtime may take over one call (default: {TIMEOUT:.0f})",
    )
    shared.add_runtime(parser)
    shared.add_as_me(parser)
    shared.add_expose(parser)
    shared.add_jobs(parser)
    shared.add_output(parser)


def run(arguments: Namespace) -> int:
    with shared.load_suites(arguments) as loaded:
        # With none that can be driven, `verify` itself says which it can drive.
        driven = [each for each in loaded if each[0].runtime.name in PRODUCTS] or loaded
        left_out = [each[0].runtime.title for each in loaded if each not in driven]
        if arguments.program and driven[1:]:
            raise WorkbenchError("--program goes with one runtime. Name it with --runtime.")
        results = [
            verify(workspace, suite, arguments.program, arguments.jobs, timeout=arguments.timeout)
            for workspace, suite in driven
        ]
        if arguments.junit:
            suites = {
                f"{arguments.suite.name} on {result.about.title} {result.installed}": junit(result)
                for result in results
            }
            shared.write_report(arguments.junit, as_xml(suites), arguments)
        # Before the report, since a reader such as `head` may end the command there.
        to_save = results if arguments.save_cases else ()
        saved = [path for result in to_save for path in result.save_cases(arguments.save_cases)]
        passed = shared.show_each(results, arguments, left_out)
    for path in saved:
        print(f"Saved {path}. Read it before you share it.", file=sys.stderr)
    return 0 if passed else 1
