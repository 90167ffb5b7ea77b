"""The one place that fires: it hands steps to the engine, and attaches findings to the result."""

from collections.abc import Callable, Sequence

from workbench.analysis.findings import attach_findings
from workbench.engine.jobs import StopFlag
from workbench.engine.play import play
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Hook
from workbench.engine.state import World
from workbench.engine.steps import Step, rebased
from workbench.engine.trace import Timeline, Trace
from workbench.workspace import Workspace

OnHook = Callable[[Hook], None]


def fire(world: World, loaded: LoadedPolicy, step: Step) -> Trace | Timeline:
    """Fire one step. One that gives several traces, such as a batch, comes back as a timeline."""
    timeline = _play(world, loaded, [step], alone=True)
    result = timeline.traces[0] if len(timeline.traces) == 1 else timeline
    attach_findings(result, loaded)
    return result


def run(
    workspace: Workspace,
    steps: Sequence[Step],
    cancel: StopFlag | None = None,
    on_hook: OnHook | None = None,
) -> Timeline:
    """Play a whole conversation."""
    loaded = workspace.load()
    timeline = _play(workspace.world(cancel, on_hook), loaded, steps, alone=False)
    attach_findings(timeline, loaded)
    return timeline


def _play(world: World, loaded: LoadedPolicy, steps: Sequence[Step], *, alone: bool) -> Timeline:
    # Settings are read in the real project, but the session may run in a throw-away copy of it.
    read_in = loaded.setup.project
    runs_in = world.host.project
    if runs_in != read_in:
        steps = [rebased(step, f"{read_in}/", f"{runs_in}/") for step in steps]
        loaded = loaded._replace(setup=loaded.setup._replace(project=runs_in))
    return play(loaded, world, steps, alone=alone)
