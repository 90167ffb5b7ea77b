"""Injecting a fault into a hook that runs behind the adapter, as ported hooks and packs do.

The adapter answers for a hook that crashes or hangs, as the old runtime would have. So a fault
belongs in the hook's own command line, which stands in the adapter's table.
"""

import json
import os
import re
import shlex
from typing import Any, NamedTuple

from workbench.analysis.call_runner import CallRunner
from workbench.engine.jobs import Command, Job
from workbench.formats.json_text import json_object

_TABLE_NAME = re.compile(r"(?<=/ported/adapter\.py )[\w.-]+\.json")


class Adapter(NamedTuple):
    """The table of a guard's adapter."""

    table: dict[str, Any]
    runner: CallRunner

    @property
    def line(self) -> str:
        """The hook's own command line."""
        return str(self.table["run"][-1])

    def job_with(self, job: Command, line: str, **changes: Any) -> Command:
        """The adapter's job, with another command line for its hook, and changes to its table."""
        table = self.table | changes | {"run": [*self.table["run"][:-1], line]}
        file = self.runner.workspace.host.scratch / f"table-{os.urandom(6).hex()}.json"
        file.write_text(json.dumps(table), "utf-8")
        outer = _TABLE_NAME.sub(lambda _: shlex.quote(str(file)), job.argv[-1])
        return job._replace(argv=[*job.argv[:-1], outer])


def adapter_of(runner: CallRunner, job: Job | None) -> Adapter | None:
    """None unless the job starts the adapter."""
    name = _TABLE_NAME.search(job.argv[-1]) if isinstance(job, Command) else None
    if name is None:
        return None
    workspace = runner.workspace
    # The hook was added to this bench, or was exported earlier.
    for folder in (workspace.scripts, workspace.host.project / workspace.runtime.script_folder):
        table = json_object(workspace.host.read_file(folder / "ported" / name[0]) or "")
        if table and isinstance(table.get("run"), list):
            return Adapter(table, runner)
    return None
