"""What the engine asks of the outside world, as data, and what comes back."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol


class Command(NamedTuple):
    """Start a process. `env` is its whole environment; a `timeout` of None never expires."""

    argv: list[str]
    stdin: str
    cwd: Path
    env: dict[str, str]
    timeout: float | None


class Request(NamedTuple):
    """POST `stdin` as JSON."""

    url: str
    stdin: str
    headers: dict[str, str]
    timeout: float | None


class Connection(ExitStack):
    """One session's link to one MCP server. Closing it ends the server.

    Attributes:
        kept: What the host keeps from one call to the next, such as the running server.
    """

    def __init__(self) -> None:
        super().__init__()
        self.kept: dict[str, Any] = {}
        self.lock = threading.Lock()


class McpCall(NamedTuple):
    """Call `tool` on the stdio server that `argv` starts, with `stdin` as its arguments in JSON.

    Without a `connection`, the server ends after this call.
    """

    argv: list[str]
    tool: str
    stdin: str
    cwd: Path
    env: dict[str, str]
    timeout: float | None
    connection: Connection | None = None


class Question(NamedTuple):
    """Put `stdin`, a hook's filled-in prompt, to the judge: the model that such hooks consult."""

    stdin: str
    timeout: float | None


Job = Command | Request | McpCall | Question
Status = Literal["finished", "could not start", "timed out", "abandoned", "withheld", "not run"]

NO_ANSWER: tuple[Status, ...] = ("withheld", "abandoned", "not run")
"""The results that a runtime is not given to read."""


class Result(NamedTuple):
    """What a job did.

    Attributes:
        status: `withheld` means that the sandbox held it back or broke it, so that it has no
            verdict. `abandoned` means that it was still running when its session ended.
            `not run` means that this host cannot run such a job, as in a browser.
        exit_code: A process's, negative after a signal; an HTTP status; for an MCP tool 1 after
            `isError`, else 0; 0 for the judge. None if it never got that far.
        stdout: Also an HTTP reply's body, an MCP tool's text and the judge's reply.
        duration: In seconds.
        detail: Why it did not finish, or that its output was cut, as a sentence.
        supposed: The job was not run, and this is what the user says it would do.
        read_input: Whether a process took any of its stdin. None where the host cannot tell.
    """

    status: Status = "finished"
    exit_code: int | None = 0
    stdout: str = ""
    stderr: str = ""
    duration: float = 0.0
    detail: str = ""
    supposed: bool = False
    read_input: bool | None = None


class StopFlag(Protocol):
    """A flag that asks a job to end, such as a `threading.Event`."""

    def is_set(self) -> bool: ...


class Task(Protocol):
    """Work that a host has started, such as a `threading.Thread`."""

    def is_alive(self) -> bool: ...

    def join(self, timeout: float | None = None) -> None: ...


class Host(Protocol):
    """Where hooks run. Its methods may be called from several threads."""

    @property
    def project(self) -> Path:
        """The project, as hooks see it."""

    @property
    def home(self) -> Path:
        """`$HOME` for hooks; a scratch folder unless the user named one."""

    @property
    def scratch(self) -> Path:
        """A folder for transcripts and the like, which hooks can read at this same path.

        They can write in its subfolder `writable`, where the engine must follow no path.
        """

    @property
    def sandboxed(self) -> bool:
        """Whether hooks are isolated. Then all are, since any hook may run the project's code."""

    def environment(self) -> dict[str, str]:
        """The variables that a hook inherits, as a new dict."""

    def run(self, job: Job, stop: StopFlag) -> Result:
        """Run a job. Its failures are results. Once `stop` is set, it ends as `abandoned`."""

    def start(self, work: Callable[[], object]) -> Task:
        """Start work beside the caller's. A host without threads does it before it returns."""

    def read_file(self, path: Path) -> str | None:
        """A file's text as hooks would see it; None if there is no such file."""

    def write_file(self, path: Path, text: str) -> bool:
        """Write a file, if it lies inside a project that is thrown away. Returns whether it did."""
