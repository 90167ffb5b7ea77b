"""Asks a runtime how it would start a hook, and starts nothing."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from workbench.engine.jobs import Job, Result, StopFlag, Task
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Hook
from workbench.engine.state import EventFiring, World
from workbench.handlers.folders import Folders
from workbench.handlers.judge import Judge

NO_HOME = Path("/nonexistent/home")
"""Stands for the home folder where none is named, so that the real one is never read."""


class DryHost:
    """A host with no processes, no files and no inherited variables.

    Attributes:
        jobs: What it was asked to run. Each seems to have ended well, and said nothing.
    """

    sandboxed = False

    def __init__(self, project: Path, home: Path | None = None) -> None:
        self.project = project
        self.home = home or NO_HOME
        self.jobs: list[Job] = []
        self.world = World(self, Judge(None).ask)
        self._folders = Folders()

    @property
    def scratch(self) -> Path:
        return self._folders.get("scratch")

    def environment(self) -> dict[str, str]:
        return {}

    def run(self, job: Job, stop: StopFlag) -> Result:
        self.jobs.append(job)
        return Result()

    def start(self, work: Callable[[], object]) -> Task:
        work()
        return Finished()

    def read_file(self, path: Path) -> str | None:
        return None

    def write_file(self, path: Path, text: str) -> bool:
        return False

    def close(self) -> None:
        self._folders.remove()


class Finished:
    """A task that was done at once."""

    def is_alive(self) -> bool:
        return False

    def join(self, timeout: float | None = None) -> None:
        pass


def dry_run(loaded: LoadedPolicy, hook: Hook) -> Job | Result:
    """The job for the event's example payload, with only the variables the runtime adds."""
    runtime, _, setup = loaded
    with closing(DryHost(setup.project, setup.home)) as host:
        session = runtime.session(loaded, host.world, [], True)
        session.begin("event", hook.event)
        firing = EventFiring(runtime.events[hook.event], session.example(hook.event))
        job = session.job(hook, firing)
        session.close()
    return job
