"""The host for a browser, which has no threads, no processes and no shell."""

import math
import os
import stat
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, NoReturn, Self, TypedDict

from website.playground.browser.launches import Ending, Launch, launch_of
from website.playground.browser.trees import Tree, read_tree, write_tree
from website.playground.browser.work import Supposed
from workbench.engine.jobs import Command, Job, McpCall, Request, Result, StopFlag, Task
from workbench.engine.settings import Hook
from workbench.engine.state import World
from workbench.errors import CancelledError, WorkbenchError
from workbench.handlers.watching import Watcher
from workbench.workspace import Workspace
from workbench.workspace.dry_run import Finished
from workbench.workspace.state import BenchState, Locations

LONGEST_SECONDS = 15
"""A hook is ended after this time, even if its timeout is longer. Its verdict is then unknown."""


class Order(TypedDict):
    """A Python hook for the page to run.

    Attributes:
        timeout: The hook's own.
        seconds: When the page ends it.
        folders: Those that `tree` fills.
    """

    name: str
    arguments: list[str]
    stdin: str
    cwd: str
    env: dict[str, str]
    timeout: float | None
    seconds: float
    folders: list[str]
    tree: Tree


RunPython = Callable[[Order], dict[str, Any]]
"""Has a hook run, and waits for it. `HookReply` in `page/protocol.ts` describes the reply."""


class Asked(NamedTuple):
    """A hook's run that only the reader can answer for, with that answer if there is one."""

    hook: Hook
    nth: int
    job: Job
    why: str
    supposed: Supposed | None


class BrowserHost:
    """Runs one job at a time, in the folders `project` and `home` of the first of `folders`.

    Attributes:
        asked: The runs since `begin` that were supposed, or not run.
    """

    sandboxed = False
    disposable = True
    most_at_once = 1

    def __init__(self, folders: Sequence[Path], run_python: RunPython) -> None:
        self.project = folders[0] / "project"
        self.home = folders[0] / "home"
        self.scratch = folders[0] / "scratch"
        self._folders = list(map(str, folders))
        self._run_python = run_python
        self._hook: Hook | None = None
        self.begin([])

    def begin(self, supposed: Sequence[Supposed]) -> None:
        """Start a fire, for which the reader has given these answers."""
        self.asked: list[Asked] = []
        self._supposed = supposed
        self._runs: Counter[tuple[str, str]] = Counter()

    def lay_out(self, tree: Tree) -> None:
        """Put the reader's files in place, and remove whatever hooks wrote."""
        folder = (stat.S_IFDIR | 0o755, "")
        scratch = {str(self.scratch): folder, str(self.writable()): folder}
        write_tree(self._folders, tree | scratch)

    def on_hook(self, hook: Hook) -> None:
        """The next job is this hook's."""
        self._hook = hook

    def run(self, job: Job, stop: StopFlag) -> Result:
        hook, self._hook = self._hook, None
        if hook is None:
            return self._without_a_hook(job, stop)
        nth = self._runs[hook.event, hook.action]
        self._runs[hook.event, hook.action] += 1

        result = self._if_python(hook.name, job, stop)
        if result.status != "not run":
            return result
        supposed = self.answer_for(hook, nth, job)
        self.asked.append(Asked(hook, nth, job, result.detail, supposed))
        return _as_result(supposed, job) if supposed else result

    def answer_for(self, hook: Hook, nth: int, job: Job) -> Supposed | None:
        """The reader's latest word on this run."""
        for each in reversed(self._supposed):
            is_same = (each.event, each.action) == (hook.event, hook.action)
            never_ends = each.ending == "hang" and job.timeout is None
            if is_same and each.nth in (None, nth) and not never_ends:
                return each
        return None

    def _without_a_hook(self, job: Job, stop: StopFlag) -> Result:
        """The trial of a fix; or the command with which Claude Code makes a plugin's folder."""
        if isinstance(job, Command) and job.argv[:2] == ["mkdir", "-p"]:
            if self._is_ours(folder := Path(job.argv[2])):
                folder.mkdir(parents=True, exist_ok=True)
            return Result()
        return self._if_python("a fix on trial", job, stop)

    def _if_python(self, name: str, job: Job, stop: StopFlag) -> Result:
        if isinstance(job, Command) and (launch := launch_of(job.argv, str(job.cwd), job.env)):
            return self._python(name, job, launch, stop)
        return Result("not run", None, detail=_why_not(job))

    def _python(self, name: str, job: Command, launch: Launch, stop: StopFlag) -> Result:
        if not self._is_ours(job.cwd) or not job.cwd.is_dir():
            return Result("not run", None, detail=f"It starts in {job.cwd}, which is not here.")
        script = launch.arguments[0]
        if script != "-c" and not os.path.isfile(job.cwd / script):  # it may well exist at home
            detail = f"Its script, `{os.path.basename(script)}`, is not among the files here."
            return Result("not run", None, detail=detail)
        timeout = math.inf if job.timeout is None else job.timeout
        seconds = min(_with_margin(timeout), LONGEST_SECONDS)
        order = Order(
            name=name,
            arguments=launch.arguments,
            stdin=job.stdin,
            cwd=str(job.cwd),
            env=job.env | {"PWD": str(job.cwd)},  # as a shell sets it
            timeout=job.timeout,
            seconds=seconds,
            folders=self._folders,
            tree=read_tree(self._folders),
        )
        reply = self._run_python(order)
        if reply["status"] == "cancelled":
            raise CancelledError("Cancelled.")
        printed = Result(stdout=reply["stdout"], stderr=reply["stderr"], duration=reply["duration"])
        unfinished = printed._replace(status="not run", exit_code=None)
        if reply["needs"]:
            return unfinished._replace(detail=f"It {reply['needs']}.")
        was_ended = reply["status"] == "timed out"
        is_late_anywhere = reply["overslept"] or (was_ended and seconds == _with_margin(timeout))
        if is_late_anywhere and not reply["child"]:  # which would have had a timeout of its own
            cut_off = unfinished._replace(status="timed out", detail=_cut_off(timeout))
            return cut_off._replace(duration=timeout)
        if was_ended:
            detail = f"It was still running after {printed.duration:.0f} s, so this page ended it."
            return unfinished._replace(detail=detail)
        if printed.duration > timeout:
            detail = f"It missed its timeout of {timeout:g} s here, where Python is slower."
            return unfinished._replace(detail=detail)
        # The runtime's own wait also counted the start of the browser's Python.
        if stop.is_set():
            return unfinished._replace(detail="It races the user, which this page cannot time.")

        write_tree(self._folders, reply["tree"])
        code, stdout, stderr = launch.after(Ending(reply["code"], printed.stdout, printed.stderr))
        return printed._replace(exit_code=code, stdout=stdout, stderr=stderr)

    def _is_ours(self, path: Path) -> bool:
        return any(Path(os.path.realpath(path)).is_relative_to(each) for each in self._folders)

    # The rest of `ProjectHost`

    def environment(self) -> dict[str, str]:
        """Those that every terminal has. The reader can set others."""
        user = {"HOME": str(self.home), "USER": "you", "LOGNAME": "you", "SHELL": "/bin/sh"}
        return user | {"PATH": os.defpath, "LANG": "C.UTF-8"}

    def start(self, work: Callable[[], object]) -> Task:
        work()
        return Finished()

    def read_file(self, path: Path) -> str | None:
        path = self.project / path
        if not os.path.isfile(path) or not self._is_ours(path):
            return None
        return path.read_bytes().decode(errors="replace")

    def write_file(self, path: Path, text: str) -> bool:
        try:
            path = (self.project / path).resolve()
            if not path.is_relative_to(self.project):
                return False
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode(errors="replace"))
        except (OSError, ValueError):
            return False
        return True

    def remove_file(self, path: Path) -> None:
        path = self.project / path
        if path.parent.resolve().is_relative_to(self.project):
            path.unlink(missing_ok=True)

    def watch(self) -> Watcher:
        return Watcher(self.project, self.read_file)

    def contents(self) -> NoReturn:
        raise WorkbenchError("`verify` starts the real runtime, which a browser cannot.")

    def rows(self, sandboxed: bool = False) -> Self:
        """Every hook is isolated here, so the trial of a fix needs no other host."""
        return self

    @contextmanager
    def fresh(self, added_files: Mapping[str, str], copied: bool = False) -> Iterator[Self]:
        before = read_tree(self._folders)
        try:
            for name, text in added_files.items():
                self.write_file(Path(name), text)
            yield self
        finally:
            write_tree(self._folders, before)

    def writable(self) -> Path:
        return self.scratch / "writable"

    def overlay(self, edits: Mapping[Path, str]) -> None:
        """The files here are a copy of the page's, so they are simply written."""
        for path, text in edits.items():
            path.write_bytes(text.encode(errors="replace"))

    def refresh(self) -> None:
        """The files change only through `lay_out`."""

    def close(self) -> None:
        """Nothing outlasts a job."""


class TrialHost(BrowserHost):
    """For a copy of a workspace, in which a fix is tried. Closing it puts the files back."""

    def __init__(self, original: BrowserHost) -> None:
        super().__init__(list(map(Path, original._folders)), original._run_python)
        self._before = read_tree(self._folders)

    def close(self) -> None:
        write_tree(self._folders, self._before)


class ScratchHost(BrowserHost):
    """For the engine's own workspaces, as when it adapts a pack. It runs no hook."""

    def __init__(self, locations: Locations, visible: Sequence[Path]) -> None:
        self._folder = TemporaryDirectory()
        super().__init__([Path(self._folder.name)], run_python=lambda order: {})
        self.lay_out({})
        self.project.mkdir()
        self.project = locations.project or self.project

    def run(self, job: Job, stop: StopFlag) -> Result:
        return Result("not run", None, detail=_why_not(job))

    def close(self) -> None:
        self._folder.cleanup()


class BrowserWorkspace(Workspace):
    """A model's reply to a `prompt` hook is not made up either: the reader is asked."""

    def __init__(self, state: BenchState, host: BrowserHost) -> None:
        self._host = self._browser = host
        super().__init__(state, new_host=lambda locations, visible: TrialHost(host))

    def world(
        self, cancel: StopFlag | None = None, on_hook: Callable[[Hook], None] | None = None
    ) -> World:
        return World(self._browser, self._browser.run, cancel, self._browser.on_hook)


def _with_margin(timeout: float) -> float:
    """Python is slower in a browser. A hook that takes this long there is late at home too."""
    return 2 * timeout + 3


def _why_not(job: Job) -> str:
    if isinstance(job, Command):
        return "This page runs only Python, and has no shell."
    if isinstance(job, Request):
        return "It calls a server, and this page sends nothing."
    if isinstance(job, McpCall):
        return "It calls an MCP server, which this page cannot start."
    return "It asks a model, and this page has none."


def _as_result(supposed: Supposed, job: Job) -> Result:
    if supposed.ending == "hang":
        return Result("timed out", None, detail=_cut_off(job.timeout or 0), supposed=True)
    if supposed.ending == "unreachable":
        return Result("could not start", None, detail="It cannot be reached.", supposed=True)
    return Result("finished", supposed.code, supposed.stdout, supposed.stderr, supposed=True)


def _cut_off(seconds: float) -> str:
    return f"It was cut off at its timeout of {seconds:g} s."
