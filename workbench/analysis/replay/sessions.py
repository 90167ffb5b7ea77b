"""Plays each recorded session as one session of the bench's runtime, on a host of its own."""

from collections.abc import Generator
from dataclasses import replace
from typing import NamedTuple

from workbench.analysis.call_runner import CallRunner
from workbench.analysis.recorded_paths import RecordedPaths
from workbench.analysis.replay.order import runs_of
from workbench.analysis.transcripts import Recorded, RecordedSession
from workbench.engine.open_session import OpenSession
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.stages import HookRun
from workbench.engine.state import World
from workbench.engine.steps import Call, Step, rebased
from workbench.engine.trace import Trace


class Played(NamedTuple):
    """A stretch of a session.

    Attributes:
        calls: Its calls, each with its own trace.
        traces: Those, and the traces of all its other events.
        background: The background hooks that ended meanwhile.
    """

    calls: list[tuple[Recorded, Trace]]
    traces: list[Trace]
    background: list[HookRun]


def play_session(
    runner: CallRunner, world: World, recorded: RecordedSession, at_once: int
) -> Generator[Played, None, None]:
    """From its start to its end, with up to `at_once` calls at a time."""
    recorded.find_folders()
    if not recorded.messages:
        return
    loaded = _with_moved_rules(runner.loaded, recorded.paths, world)
    setup = loaded.setup._replace(project=world.host.project)
    session = OpenSession(loaded._replace(setup=setup), world)
    try:
        yield Played([], session.start(), session.take_background())
        for run in runs_of(recorded, loaded.runtime, overlap=at_once > 1):
            steps = [_on_host(each.step, runner, world) for each in run]
            yield _play_run(session, run, steps, at_once)
        yield Played([], session.end(), [])
    finally:
        session.close()
    yield Played([], [], session.take_background())


def _play_run(session: OpenSession, run: list[Recorded], steps: list[Step], at_once: int) -> Played:
    first = run[0].step
    if not isinstance(first, Call):
        return Played([], session.play_message(first), session.take_background())
    own, traces = session.play_calls([step for step in steps if isinstance(step, Call)], at_once)
    return Played(list(zip(run, own, strict=True)), traces, session.take_background())


def _on_host(step: Step, runner: CallRunner, world: World) -> Step:
    """With `--copy`, each session has a project and a home folder at paths of its own."""
    workspace = runner.workspace
    for old, new in (
        (workspace.project, world.host.project),
        (workspace.host.home, world.host.home),
    ):
        if old != new:
            step = rebased(step, str(old), str(new))
    return step


def _with_moved_rules(loaded: LoadedPolicy, paths: RecordedPaths, world: World) -> LoadedPolicy:
    """A rule that spells out a recorded folder must still match the calls that were moved."""
    paths = paths.towards(world.host.project, world.host.home)
    rules = loaded.settings.rules
    if all(paths.moved(rule.text) == rule.text for rule in rules):
        return loaded
    moved = [replace(rule, text=paths.moved(rule.text)) for rule in rules]
    return loaded._replace(settings=replace(loaded.settings, rules=moved))
