"""The one place that fires: it hands steps to the engine, and attaches findings to the result."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from workbench.engine.jobs import Host, StopFlag
from workbench.engine.play import play
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Hook
from workbench.engine.stages import ScriptFile
from workbench.engine.state import World
from workbench.engine.steps import Step, rebased
from workbench.engine.trace import Timeline, Trace
from workbench.findings import attach_findings
from workbench.findings.review import review_of
from workbench.firing.watching import WatchingHost
from workbench.workspace import Workspace

OnHook = Callable[[Hook], None]

# It may hold spaces, and ends where the next one starts.
_ABSOLUTE_PATH = re.compile(r"""(?<![\w.~/-])/(?:(?! /)[^'"\\])*""")


def fire(
    workspace: Workspace, step: Step, cancel: StopFlag | None = None, on_hook: OnHook | None = None
) -> Trace | Timeline:
    """Fire one step. One that gives several traces, such as a batch, comes back as a timeline."""
    loaded = workspace.load()
    timeline = _play_watched(workspace, workspace.world(cancel, on_hook), loaded, [step], True)
    return _result_of_step(timeline, loaded)


def fire_in(world: World, loaded: LoadedPolicy, step: Step) -> Trace | Timeline:
    """As `fire`, for one of many calls: the disk is not read again, and no writes are watched."""
    return _result_of_step(_play(world, loaded, [step], alone=True), loaded)


def run(
    workspace: Workspace,
    steps: Sequence[Step],
    cancel: StopFlag | None = None,
    on_hook: OnHook | None = None,
) -> Timeline:
    """Play a whole conversation."""
    loaded = workspace.load()
    timeline = _play_watched(workspace, workspace.world(cancel, on_hook), loaded, steps, False)
    attach_findings(timeline, loaded)
    return timeline


def _result_of_step(timeline: Timeline, loaded: LoadedPolicy) -> Trace | Timeline:
    result = timeline.traces[0] if len(timeline.traces) == 1 else timeline
    attach_findings(result, loaded)
    return result


def _play_watched(
    workspace: Workspace, world: World, loaded: LoadedPolicy, steps: Sequence[Step], alone: bool
) -> Timeline:
    """Play on the files as they are on disk now, and note which of them hooks write."""
    workspace.host.refresh()
    watching = WatchingHost(workspace.host)
    timeline = _play(world._replace(host=watching), loaded, steps, alone=alone)
    watching.attach_changes(timeline)
    return timeline


def _play(world: World, loaded: LoadedPolicy, steps: Sequence[Step], *, alone: bool) -> Timeline:
    # Settings are read in the real project, but the session may run in a throw-away copy of it.
    read_in = loaded.setup.project
    runs_in = world.host.project
    if runs_in != read_in:
        for name in _names_of(read_in, steps):
            steps = [rebased(step, f"{name}/", f"{runs_in}/") for step in steps]
    moved = loaded._replace(setup=loaded.setup._replace(project=runs_in))
    timeline = play(moved, world, steps, alone=alone)
    _attach_scripts(timeline, loaded, world.host)
    return timeline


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


def _attach_scripts(timeline: Timeline, loaded: LoadedPolicy, host: Host) -> None:
    """Give each hook that ran its scripts as it saw them, which may be with an unsaved edit."""
    started = [run for trace in timeline.walk() for run in trace.runs if run.result]
    if not started:
        return
    contexts = review_of(loaded).contexts
    scripts: dict[Hook, list[ScriptFile]] = {}
    for hook in {run.hook for run in started} & contexts.keys():
        scripts[hook] = []
        for path in dict.fromkeys(piece.path for piece in contexts[hook].facts.pieces):
            if path is None:
                continue
            seen_at = path
            if path.is_relative_to(loaded.setup.project):
                seen_at = host.project / path.relative_to(loaded.setup.project)
            if text := host.read_file(seen_at):
                # Interned, since a suite keeps thousands of traces with the same script.
                scripts[hook].append(ScriptFile(contexts[hook].label(path), sys.intern(text)))
    for run in started:
        run.scripts = scripts.get(run.hook, [])
