"""Asks a runtime how it would start a hook, and starts nothing."""

from collections.abc import Callable
from pathlib import Path

from workbench.engine.jobs import Job, Result, StopFlag, Task
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Hook
from workbench.engine.state import EventFiring, World
from workbench.handlers.folders import Folders
from workbench.handlers.judge import Judge

NO_HOME = Path("/nonexistent/home")
"""Stands for the home folder where none is named, so that the real one is never read."""


class _DryHost:
    """A host with no processes and no inherited variables."""

    def __init__(self, project: Path, home: Path) -> None:
        self.project = project
        self.home = home
        self.folders = Folders()

    @property
    def scratch(self) -> Path:
        return self.folders.get("scratch")

    def environment(self, trusted: bool) -> dict[str, str]:
        return {}

    def run(self, job: Job, trusted: bool, stop: StopFlag) -> Result:
        return Result("withheld", None, detail="Nothing runs in a dry run.")

    def start(self, work: Callable[[], object]) -> Task:
        raise RuntimeError("A dry run plays no event, so it has nothing to start.")

    def read_file(self, path: Path) -> str | None:
        return None

    def write_file(self, path: Path, text: str) -> bool:
        return False


def dry_run(loaded: LoadedPolicy, hook: Hook) -> Job | Result:
    """The job for the event's example payload, with only the variables the runtime adds."""
    runtime, _, setup = loaded
    host = _DryHost(setup.project, setup.home or NO_HOME)
    try:
        session = runtime.session(loaded, World(host, Judge(None).ask), [], True)
        session.begin("event", hook.event)
        firing = EventFiring(runtime.events[hook.event], session.example(hook.event))
        job = session.job(hook, firing)
        session.close()
    finally:
        host.folders.remove()
    return job
