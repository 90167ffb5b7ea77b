"""Gives each trace the files that its hooks wrote."""

import threading
from pathlib import Path

from workbench.engine.answers import Caveat
from workbench.engine.changes import FileChange, net_changes
from workbench.engine.jobs import Job, Result, StopFlag
from workbench.engine.trace import Timeline
from workbench.handlers.watching import Watcher
from workbench.workspace.hosts import ProjectHost

_TOO_LARGE = Caveat(
    "unknown",
    "The project is large, so only its upper folders were watched for files that hooks wrote.",
)


class WatchingHost:
    """A host that looks at the project after each job. With no job, it costs nothing."""

    def __init__(self, host: ProjectHost) -> None:
        self._host = host
        self._watcher: Watcher | None = None
        self._written: list[tuple[Job, list[FileChange]]] = []
        self._lock = threading.Lock()
        self.project = host.project
        self.home = host.home
        self.scratch = host.scratch
        self.sandboxed = host.sandboxed
        self.start = host.start
        self.environment = host.environment
        self.read_file = host.read_file

    def run(self, job: Job, stop: StopFlag) -> Result:
        with self._lock:
            watcher = self._watcher = self._watcher or self._host.watch()
        result = self._host.run(job, stop)
        with self._lock:
            self._written.append((job, watcher.changes()))
        return result

    def write_file(self, path: Path, text: str) -> bool:
        with self._lock:
            written = self._host.write_file(path, text)
            if self._watcher:
                self._watcher.changes()  # a stand-in tool's work, and no hook's
        return written

    def attach_changes(self, timeline: Timeline) -> None:
        """Hooks run at the same time, so a change belongs to a step, and not to one hook."""
        with_hooks = [trace for trace in timeline.walk() if trace.runs]
        if not with_hooks or not self._watcher:
            return
        trace_of = {id(run.job): trace for trace in with_hooks for run in trace.runs}
        for job, changes in self._written:
            # Strands runs all its hooks in one job, which is no single run's.
            trace_of.get(id(job), with_hooks[-1]).changes += changes
        for trace in with_hooks:
            trace.changes = net_changes(trace.changes)
        timeline.changes = net_changes(change for _, each in self._written for change in each)
        if self._watcher.skipped:
            with_hooks[0].caveats.append(_TOO_LARGE)
