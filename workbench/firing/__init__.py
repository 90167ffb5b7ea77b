"""The one place that fires: it hands steps to the engine, and attaches findings to the result."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from workbench import shortages
from workbench.engine.jobs import Host, StopFlag
from workbench.engine.play import play
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Hook
from workbench.engine.state import World
from workbench.engine.steps import Step, rebased
from workbench.engine.trace import Timeline, Trace
from workbench.firing.watching import WatchingHost
from workbench.workspace import Workspace

_EXPLAINING = "workbench.firing.explaining"

Result = TypeVar("Result", bound=Trace | Timeline)
OnHook = Callable[[Hook], None]

# It may hold spaces, and ends where the next one starts.
_ABSOLUTE_PATH = re.compile(r"""(?<![\w.~/-])/(?:(?! /)[^'"\\])*""")


def fire(
    workspace: Workspace, step: Step, cancel: StopFlag | None = None, on_hook: OnHook | None = None
) -> Trace | Timeline:
    """Fire one step. One that gives several traces, such as a batch, comes back as a timeline."""
    loaded = workspace.load()
    timeline = _play_watched(workspace, workspace.world(cancel, on_hook), loaded, [step], True)
    result = _explained(_result_of_step(timeline), loaded, workspace.host)
    return _with_edits_tried(result, workspace, [step], True, cancel)


def fire_in(world: World, loaded: LoadedPolicy, step: Step) -> Trace | Timeline:
    """As `fire`, for one of many calls: the disk is not read again, and no writes are watched."""
    timeline = _play(world, loaded, [step], alone=True)
    return _explained(_result_of_step(timeline), loaded, world.host)


def run(
    workspace: Workspace,
    steps: Sequence[Step],
    cancel: StopFlag | None = None,
    on_hook: OnHook | None = None,
) -> Timeline:
    """Play a whole conversation."""
    loaded = workspace.load()
    timeline = _play_watched(workspace, workspace.world(cancel, on_hook), loaded, steps, False)
    result = _explained(timeline, loaded, workspace.host)
    return _with_edits_tried(result, workspace, steps, False, cancel)


def _result_of_step(timeline: Timeline) -> Trace | Timeline:
    return timeline.traces[0] if len(timeline.traces) == 1 else timeline


def _explained(result: Result, loaded: LoadedPolicy, host: Host) -> Result:
    from workbench.firing.explaining import explain  # slow: see `_play_watched`

    explain(result, loaded, host)
    return result


def _with_edits_tried(
    result: Result,
    workspace: Workspace,
    steps: Sequence[Step],
    alone: bool,
    cancel: StopFlag | None,
) -> Result:
    if any(finding.proposal and finding.severity != "note" for finding in result.findings):
        from workbench.firing.retrying import try_edits  # a healthy fire does not need it

        def replay(world: World, loaded: LoadedPolicy) -> Timeline:
            return _play(world._replace(cancel=cancel), loaded, steps, alone=alone)

        try_edits(result, workspace, replay)
    return result


@shortages.reported()
def _play_watched(
    workspace: Workspace, world: World, loaded: LoadedPolicy, steps: Sequence[Step], alone: bool
) -> Timeline:
    """Play on the files as they are on disk now, and note which of them hooks write."""
    workspace.host.refresh()
    reviewing = None
    if _EXPLAINING not in sys.modules:
        # To import the findings' rules and apply them takes as long as a hook, so do it meanwhile.
        reviewing = workspace.host.start(partial(_review, loaded))
    watching = WatchingHost(workspace.host)
    timeline = _play(world._replace(host=watching), loaded, steps, alone=alone)
    watching.attach_changes(timeline)
    if reviewing:
        reviewing.join()
    return timeline


def _review(loaded: LoadedPolicy) -> None:
    """Fill the cache. An error comes again when `explain` asks, where it reaches the caller."""
    with suppress(Exception):
        from workbench.findings.review import review_of

        review_of(loaded)


@shortages.reported()
def _play(world: World, loaded: LoadedPolicy, steps: Sequence[Step], *, alone: bool) -> Timeline:
    # Settings are read in the real project, but the session may run in a throw-away copy of it.
    read_in = loaded.setup.project
    runs_in = world.host.project
    if runs_in != read_in:
        for name in _names_of(read_in, steps):
            steps = [rebased(step, f"{name}/", f"{runs_in}/") for step in steps]
    moved = loaded._replace(setup=loaded.setup._replace(project=runs_in))
    return play(moved, world, steps, alone=alone)


def _names_of(project: Path, steps: Sequence[Step]) -> list[str]:
    """The paths by which steps name the project, the longest first.

    It may lie behind a symlink, as everything under /var and /tmp does on macOS.
    """
    names = {str(project)}
    for path in set(_ABSOLUTE_PATH.findall(repr(steps))):
        folder = ""
        for part in path.split("/")[1:]:
            folder += f"/{part}"
            if not os.path.isdir(folder):
                break
            if os.path.realpath(folder) == str(project):
                names.add(folder)
                break
    return sorted(names, key=len, reverse=True)
