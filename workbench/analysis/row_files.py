"""Firing a call in a project that has some more files, which no other call sees."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager

from workbench.analysis.call_results import CallResult
from workbench.analysis.call_runner import CallRunner
from workbench.analysis.expectations import Expectation
from workbench.engine.jobs import Command, StopFlag
from workbench.errors import WorkbenchError
from workbench.workspace import Workspace

_CHMOD_SECONDS = 30


def fire_row(runner: CallRunner, row: Expectation, cancel: StopFlag | None = None) -> CallResult:
    """Fire a row's step, with its files in place."""
    with runner_with_files(runner, row.files) as own_runner:
        return own_runner.call(row.step, cancel)


@contextmanager
def runner_with_files(runner: CallRunner, files: Mapping[str, str]) -> Iterator[CallRunner]:
    """A runner with the same hooks and rules, in a throw-away project that has these files."""
    if not files:
        yield runner
        return
    locations = runner.workspace.locations
    if locations.sandbox is False:
        locations = locations._replace(sandbox="copy")  # we never write to the real project
    if locations.project and runner.workspace.scripts.exists():
        # The hooks stay the same objects, and so name the scripts in the first bench's folder.
        locations = locations._replace(exposed=(*locations.exposed, runner.workspace.scripts))
    state = runner.workspace.state.copy(locations=locations)
    with closing(runner.workspace.copy(state)) as workspace:
        other = CallRunner(workspace)
        other.loaded = runner.loaded  # the same `Hook` objects, so that results can be compared
        for path, text in files.items():
            _write(workspace, path, text)
        yield other


def _write(workspace: Workspace, path: str, text: str) -> None:
    host = workspace.host
    file = host.project / path
    if not host.write_file(file, text):
        raise WorkbenchError(
            f"files: {path} cannot be written. It must be a file inside the project, and the "
            'sandbox must work here; where it does not, use --copy (sandbox="copy").'
        )
    if text.startswith("#!"):
        # As a job, since only the host knows where the file that hooks see is stored.
        env = host.environment()
        job = Command(["chmod", "+x", str(file)], "", host.project, env, _CHMOD_SECONDS)
        host.run(job, threading.Event())
