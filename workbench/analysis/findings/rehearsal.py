"""Asks a runtime how it would start a hook, and starts nothing."""

from pathlib import Path

from workbench.engine.jobs import Command, Job, Result, Stop
from workbench.engine.settings import Hook
from workbench.engine.state import Occasion, World
from workbench.handlers.folders import Folders
from workbench.handlers.judge import Judge
from workbench.rig import Reading

NO_HOME = Path("/nonexistent/home")
"""Stands for the home folder where none is named, so that the real one is never read."""


class _Backstage:
    """A host with no processes and no inherited variables."""

    def __init__(self, project: Path, home: Path) -> None:
        self.project, self.home, self.folders = project, home, Folders()

    @property
    def scratch(self) -> Path:
        return self.folders.get("scratch")

    def environment(self, own: bool) -> dict[str, str]:
        return {}

    def run(self, job: Job, own: bool, stop: Stop) -> Result:
        return Result("withheld", None, detail="Nothing runs in a rehearsal.")

    def read_file(self, path: Path) -> str | None:
        return None

    def write_file(self, path: Path, text: str) -> bool:
        return False


def rehearse(reading: Reading, hook: Hook) -> Command | None:
    """The process that the runtime would start for its event's example, with only the variables that it adds."""
    runtime, settings, setup = reading
    if hook.type != "command":
        return None
    host = _Backstage(setup.project, setup.home or NO_HOME)
    try:
        session = runtime.session(runtime, settings, setup, World(host, Judge(None).ask), True)
        session.begin("event", hook.event)
        job = session.job(hook, Occasion(runtime.events[hook.event], session.example(hook.event)))
        session.close()
    finally:
        host.folders.remove()
    return job if isinstance(job, Command) else None
