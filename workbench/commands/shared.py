"""The arguments that several subcommands take, and how a result is printed."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench import runtimes
from workbench.bench import Workbench, workspace_of
from workbench.engine import steps
from workbench.engine.report import Report
from workbench.errors import WorkbenchError
from workbench.formats.json_text import json_object
from workbench.workspace import Workspace, as_path, existing_folder, opening
from workbench.workspace.options import check_option

if TYPE_CHECKING:
    from workbench.analysis.each_runtime import Judged
    from workbench.analysis.suite_files import Suite


def add_output(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument(
        "--html", metavar="FILE", type=Path, help="also write a self-contained report"
    )


def add_sandbox(parser: ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    copy = "run hooks in a throw-away copy of the project, with no isolation"
    group.add_argument("--copy", dest="sandbox", action="store_const", const="copy", help=copy)
    in_place = "run hooks in place, as the runtime would"
    group.add_argument(
        "--no-sandbox", dest="sandbox", action="store_const", const=False, help=in_place
    )
    parser.set_defaults(sandbox=True)
    add_expose(parser)


def add_expose(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--expose",
        action="append",
        default=[],
        metavar="PATH",
        help="a further file or folder that hooks in the sandbox may read; may be repeated",
    )
    parser.add_argument(
        "--env",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a variable that the runtime is started with, and so hooks get; may be repeated",
    )


def add_as_me(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--as-me",
        action="store_true",
        help="also read your home folder and the managed folder, with their plugins",
    )


def add_jobs(parser: ArgumentParser) -> None:
    purpose = "calls at a time: all cores in the sandbox, else one. With 1, hooks keep state"
    parser.add_argument("--jobs", "-j", type=int, metavar="N", help=purpose)


def add_project(parser: ArgumentParser) -> None:
    """The arguments that `load` reads, but for the sandbox's."""
    parser.add_argument(
        "project", nargs="?", default=".", metavar="DIR", help="the project (default: here)"
    )
    add_setup(parser)


def add_runtime(parser: ArgumentParser) -> None:
    purpose = "the runtime, where the project has settings for several, or for none"
    parser.add_argument("--runtime", metavar="NAME", help=purpose)


def add_setup(parser: ArgumentParser) -> None:
    add_runtime(parser)
    parser.add_argument("--home", metavar="DIR", help="a home folder whose settings count too")
    parser.add_argument("--managed", metavar="DIR", help="the administrator's folder")
    add_as_me(parser)
    trust = parser.add_mutually_exclusive_group()
    trust.add_argument(
        "--untrusted", action="store_true", help="the user has not trusted the folder"
    )
    trust.add_argument(
        "--trusted", action="store_true", help="the user has trusted it, whatever the home says"
    )
    option = "a start-up option of the runtime, such as permission_mode=plan; may be repeated"
    parser.add_argument("--option", action="append", default=[], metavar="NAME=VALUE", help=option)


def add_step(parser: ArgumentParser, *, required: bool = True) -> None:
    group = parser.add_mutually_exclusive_group(required=required)
    group.add_argument("--bash", metavar="CMD", help="a shell command; it never runs")
    group.add_argument("--read", metavar="PATH", help="reading a file")
    group.add_argument("--write", metavar="PATH", help="writing a file")
    group.add_argument("--tool", metavar="NAME", help="a tool, under the runtime's own name")
    group.add_argument("--event", metavar="NAME", help="an event, with a realistic payload")
    group.add_argument("--prompt", metavar="TEXT", help="a prompt of the user")
    group.add_argument("--say", metavar="TEXT", help="a reply with which the model tries to stop")
    answer = "what the user, or auto mode's classifier, says if asked (default: deny)"
    parser.add_argument("--answer", choices=steps.ANSWERS, help=answer)
    parser.add_argument("--content", metavar="TEXT", help="what --write writes")
    parser.add_argument(
        "--input", metavar="JSON", help="the input of --tool, or the fields of --event"
    )


def load(arguments: Namespace, runtime: str | None = None) -> Workbench:
    bench = Workbench.load(
        project=arguments.project,
        runtime=runtime or arguments.runtime,
        home=_home(arguments),
        managed=arguments.managed,
        sandbox=getattr(arguments, "sandbox", True),
        trusted=False if arguments.untrusted else arguments.trusted or None,
    )
    apply_flags(workspace_of(bench), arguments)
    set_options(bench, arguments)
    return bench


def _home(arguments: Namespace) -> Path | None:
    home = arguments.home or ("~" if arguments.as_me else None)
    return existing_folder(home, "home") if home else None


@contextmanager
def load_each(arguments: Namespace) -> Iterator[list[Workbench]]:
    """A bench for the runtime that is named, or else for each that the project has."""
    project, owner = runtimes.project_of(existing_folder(arguments.project, "project"))
    names = [arguments.runtime or owner]
    if names == [None]:
        names = [runtime.name for runtime in runtimes.detect_all(project, _home(arguments))]
    if len(names) > 1 and arguments.option:
        raise WorkbenchError("--option goes with one runtime. Name it with --runtime.")
    with ExitStack() as stack:
        yield [stack.enter_context(load(arguments, name)) for name in names]


@contextmanager
def load_suites(arguments: Namespace) -> Iterator[list[tuple[Workspace, "Suite"]]]:
    """The suite that is named and its bench, for each of its runtimes, with the flags applied."""
    from workbench.analysis.suite_files import read_suites  # `fire` starts sooner without it

    sandbox = getattr(arguments, "sandbox", True)
    with ExitStack() as stack:
        loaded = []
        for workspace, suite in read_suites(arguments.suite, sandbox, arguments.runtime):
            stack.enter_context(closing(workspace))
            apply_flags(workspace, arguments)
            loaded.append((workspace, replace(suite, strict=suite.strict or arguments.strict)))
        yield loaded


def apply_flags(workspace: Workspace, arguments: Namespace) -> None:
    """Apply `--as-me`, `--expose` and `--env`, before anything has run."""
    if arguments.as_me:
        opening.add_own_setup(workspace.state)
    opening.expose(workspace.state, getattr(arguments, "expose", ()))
    for pair in getattr(arguments, "env", ()):
        name, equals, value = pair.partition("=")
        if not name or not equals:
            raise WorkbenchError(f"--env: {pair!r} is not of the form NAME=VALUE.")
        workspace.state.env[name] = value


def set_options(bench: Workbench, arguments: Namespace) -> None:
    for pair in arguments.option:
        name, _, text = pair.partition("=")
        value = (json_object(f'{{"value": {text}}}') or {"value": text})["value"]
        check_option(workspace_of(bench).runtime, name, value, "--option")
        bench.options[name] = value


def step(arguments: Namespace) -> steps.Step:
    given = _step(arguments)
    if arguments.answer is None:
        return given
    if not isinstance(given, steps.Call):
        raise WorkbenchError("--answer goes with a tool call.")
    return given.given(answer=arguments.answer)


def _step(arguments: Namespace) -> steps.Step:
    if arguments.input is not None and arguments.tool is None and arguments.event is None:
        raise WorkbenchError("--input goes with --tool or --event.")
    if arguments.content is not None and arguments.write is None:
        raise WorkbenchError("--content goes with --write.")
    if arguments.write is not None:
        return steps.write(arguments.write, arguments.content or "")
    makers: dict[str, Callable[[str], steps.Step]] = {
        "bash": steps.bash,
        "read": steps.read,
        "prompt": steps.prompt,
        "say": steps.say,
    }
    for name, make in makers.items():
        if (text := getattr(arguments, name)) is not None:
            return make(text)
    given: dict[str, Any] | None = json_object(arguments.input or "{}")
    if given is None:
        raise WorkbenchError(f"--input: {arguments.input!r} is not a JSON object.")
    return (
        steps.event(arguments.event, **given)
        if arguments.tool is None
        else steps.tool(arguments.tool, **given)
    )


def show_each(
    results: Sequence["Judged"], arguments: Namespace, left_out: Sequence[str] = ()
) -> bool:
    """Print the result on each runtime. Returns whether all passed."""
    from workbench.analysis.each_runtime import EachRuntime

    together = EachRuntime(results, left_out)
    alone = results[0] if len(results) == 1 and not left_out else None
    show(alone if isinstance(alone, Report) else together, arguments)
    return together.passed


def show(report: Report, arguments: Namespace) -> None:
    if arguments.html:
        from workbench.views.page import page  # optional, and slow to import

        write_report(arguments.html, page(report), arguments)
    as_json = arguments.json
    print_text(json.dumps(report.to_dict(), indent=2, default=str) if as_json else str(report))


def print_text(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def write_report(path: Path, text: str, arguments: Namespace) -> None:
    """Write a report, but never over an input: a slip in a file name must not lose that file."""
    from workbench.formats.documents import write_document  # few commands write a file

    path = as_path(path, "report")
    if os.path.isfile(path):
        for role in ("project", "suite", "scenario", "transcript"):
            given = getattr(arguments, role, None)
            if given and os.path.exists(given) and os.path.samefile(given, path):
                noun = "file to check" if role == "project" else role
                raise WorkbenchError(f"{path}: is the {noun} itself. Give the report another name.")
        if not _is_report(path):
            raise WorkbenchError(f"{path}: exists, and is not a report. Choose another name.")
    write_document(path, text)


def _is_report(path: Path) -> bool:
    """Settings and scripts are inputs too, though no argument names them."""
    if path.suffix.lower() in (".html", ".htm", ".xml", ".sarif"):
        return True
    with path.open("rb") as file:
        start = file.read(300)
    return not start or start.startswith(b"<") or b"sarif" in start
