"""Starts hooks' processes, each in a session of its own, and sees that none outlives its host."""

import errno
import itertools
import os
import resource
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Protocol

from workbench import shortages
from workbench.handlers.clock import TICK_SECONDS
from workbench.handlers.janitor import Janitor

MARK = "WORKBENCH_JOB"
"""A variable that every descendant inherits. It identifies one that has left its process group."""

READ_BYTES = 64 * 1024
"""How much is read from a pipe at a time."""

_FEWEST_DESCRIPTORS = 64  # hooks inherit our limit, and below this shells and Node fail
_KILL_ROUNDS = 100
_KILL_PAUSE_SECONDS = 0.001


class Process(Protocol):
    """What we use of a `Popen`."""

    @property
    def pid(self) -> int: ...
    @property
    def returncode(self) -> int | None: ...
    @property
    def stdin(self) -> IO[bytes] | None: ...
    @property
    def stdout(self) -> IO[bytes] | None: ...
    @property
    def stderr(self) -> IO[bytes] | None: ...
    def poll(self) -> int | None: ...
    def wait(self) -> int | None: ...


Start = Callable[[Sequence[str], Path, dict[str, str]], Process]
"""Starts a process from its arguments, folder and environment, in the sandbox or outside."""


class Processes:
    """Everything that one host has started and that may still run.

    Attributes:
        on_close: For the descriptors that belong to a process which is kept.
    """

    def __init__(self) -> None:
        self.on_close = ExitStack()
        self._prefix = f"{os.urandom(6).hex()}-"
        self._numbers = itertools.count()
        self._marks: dict[Process, str] = {}
        self._lingering: set[Process] = set()  # exited, but with children
        self._idle: list[Process] = []  # kept running, and nobody waits for them
        self._lowest_pid: int | None = None  # the search for marks skips older processes
        self._lock = threading.RLock()  # the garbage collector may call `close` anywhere
        self._janitor: Janitor | None = None
        self._closed = False

    def new_mark(self) -> str:
        return f"{self._prefix}{next(self._numbers)}."

    def start(
        self,
        argv: Sequence[str],
        cwd: Path,
        env: dict[str, str],
        mark: str = "",
        fds: Sequence[int] = (),
    ) -> Process:
        """Start a process with three pipes. Raises OSError or ValueError if it cannot start."""
        if not argv:
            raise ValueError("there is no command")
        mark = mark or self.new_mark()
        with self._lock:
            if not self._janitor and not self._closed:
                _require_descriptors()
                self._janitor = Janitor(f"{MARK}={self._prefix}")
        try:
            process = subprocess.Popen(
                argv,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=cwd,
                env={**env, MARK: mark},
                pass_fds=fds,
                start_new_session=True,
            )
        except KeyboardInterrupt:
            _kill_marked(mark, lowest_pid=0)  # it may have started, though we have no handle
            raise
        self.adopt(process, mark)
        return process

    def adopt(self, process: Process, mark: str) -> None:
        """Look after a process that leads a session of its own."""
        with self._lock:
            self._marks[process] = mark
            self._tell_janitor()
            self._lowest_pid = min(process.pid, self._lowest_pid or process.pid)
        if self._closed:  # another thread closed the host meanwhile
            _kill_group(process)

    def release(self, process: Process) -> None:
        """Release a process that has exited. Its children may run and write until `close`."""
        if _group_has_ended(process):
            self._forget(process)
            return
        with self._lock:
            if not self._lingering:
                threading.Thread(
                    target=self._drain_children, name="workbench-children", daemon=True
                ).start()
            self._lingering.add(process)

    def kill(self, process: Process) -> None:
        """End a process and all that it started."""
        _kill_group(process)
        _kill_marked(self._marks[process], self._lowest_pid or 0)
        process.wait()
        _close_pipes(process)
        self._forget(process)

    def keep(self, process: Process) -> None:
        """Leave a process running, with its pipes open, until `close`."""
        self._idle.append(process)

    def end_all(self) -> None:
        with self._lock:
            started = list(self._marks)
            lowest_pid, self._lowest_pid = self._lowest_pid, None
        for process in started:
            _kill_group(process)
        if lowest_pid is not None:
            _kill_marked(self._prefix, lowest_pid)
        for process in started:
            process.wait()

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self.end_all()
        for process in self._idle:
            _close_pipes(process)
        self.on_close.close()
        if self._janitor:
            self._janitor.dismiss()

    def _tell_janitor(self) -> None:
        if self._janitor:
            self._janitor.watch(process.pid for process in self._marks)

    def _forget(self, process: Process) -> None:
        with self._lock:
            del self._marks[process]
            self._tell_janitor()

    def _drain_children(self) -> None:
        """Discard children's output, and forget each group as it ends, before its id is reused."""
        while True:
            with self._lock:
                lingering = list(self._lingering)
            _discard_output(lingering)
            ended = [process for process in lingering if _group_has_ended(process) or self._closed]
            with self._lock:
                for process in ended:
                    _close_pipes(process)
                    self._lingering.remove(process)
                    self._forget(process)
                if not self._lingering:
                    return


def _require_descriptors() -> None:
    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limit != resource.RLIM_INFINITY and limit < _FEWEST_DESCRIPTORS:
        raise shortages.error_for(errno.EMFILE, f"the limit is {limit}")


def _group_has_ended(process: Process) -> bool:
    if any(pipe and not pipe.closed for pipe in (process.stdout, process.stderr)):
        return False
    try:
        os.killpg(process.pid, 0)
    except OSError:
        return True
    return False


def _discard_output(processes: list[Process]) -> None:
    pipes = {}
    for process in processes:
        for pipe in (process.stdout, process.stderr):
            if pipe and not pipe.closed:
                pipes[pipe.fileno()] = pipe
    poller = select.poll()
    for descriptor in pipes:
        poller.register(descriptor, select.POLLIN)
    for descriptor, _ in poller.poll(TICK_SECONDS * 1000):
        if not os.read(descriptor, READ_BYTES):
            pipes[descriptor].close()


def _close_pipes(process: Process) -> None:
    for pipe in (process.stdin, process.stdout, process.stderr):
        if pipe:
            pipe.close()


def _kill_group(process: Process) -> None:
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)


def _kill_marked(mark: str, lowest_pid: int) -> None:
    """Kill by mark until none is left, since one may fork meanwhile."""
    for _ in range(_KILL_ROUNDS):
        found = list(_marked(mark, lowest_pid))
        if not found:
            return
        for pid in found:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(_KILL_PAUSE_SECONDS)


def _marked(mark: str, lowest_pid: int) -> Iterator[int]:
    """The processes whose mark starts with `mark`. Only Linux shows them."""
    if not os.path.isdir("/proc"):
        return
    wanted = f"{MARK}={mark}".encode()
    for name in os.listdir("/proc"):
        if name.isdigit() and int(name) >= lowest_pid:
            with suppress(OSError), open(f"/proc/{name}/environ", "rb", buffering=0) as environ:
                if wanted in environ.read():
                    yield int(name)
