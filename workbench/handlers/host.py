"""The place where a bench's hooks run."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from workbench.engine.jobs import Command, Job, McpCall, Request, Result, Stop
from workbench.errors import WorkbenchError
from workbench.handlers.command import run_command
from workbench.handlers.processes import Processes


class LocalHost:
    """Runs hooks on this machine."""

    def __init__(
        self,
        project: Path | None,
        home: Path | None = None,
        sandbox: bool | Literal["copy"] = True,
        visible: Sequence[Path] = (),
        scratch_name: str = "project",
    ) -> None:
        self.disposable = project is None or sandbox is not False
        self._sandboxed = project is not None and sandbox is True
        self._processes = Processes()
        root = Path(tempfile.mkdtemp(prefix="workbench-")).resolve()
        self.scratch = root / "scratch"
        self.scratch.mkdir()
        self.project = project.resolve() if project else root / "work" / scratch_name
        if project and sandbox == "copy":
            self.project = shutil.copytree(project, root / "work" / self.project.name, symlinks=True)
        self.project.mkdir(parents=True, exist_ok=True)
        self.home = home.resolve() if home else root / "home"
        self.home.mkdir(exist_ok=True)
        self.close = weakref.finalize(self, _close, self._processes, root)

    def environment(self, own: bool) -> dict[str, str]:
        return {**os.environ, "HOME": str(self.home)}

    def run(self, job: Job, own: bool, stop: Stop) -> Result:
        if self._sandboxed and not own:
            raise WorkbenchError("There is no sandbox: use --copy or --no-sandbox.")
        if isinstance(job, Command):
            return run_command(job, stop, self._processes)
        if isinstance(job, Request):
            from workbench.handlers.http import post

            return post(job, stop)
        assert isinstance(job, McpCall)
        from workbench.handlers.mcp import call_tool

        return call_tool(job, stop)

    def read_file(self, path: Path) -> str | None:
        return path.read_text("utf-8", "replace") if path.is_file() else None

    def write_file(self, path: Path, text: str) -> bool:
        if self._sandboxed or not self.disposable or not path.resolve().is_relative_to(self.project):
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8", "replace")
        return True


def _close(processes: Processes, root: Path) -> None:
    processes.close()
    shutil.rmtree(root, ignore_errors=True)
