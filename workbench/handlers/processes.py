"""Starts hooks' processes, each in a session of its own, and sees that none outlives its host."""

import itertools
import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from workbench.handlers.waiting import TICK

MARK = "WORKBENCH_JOB"
"""A variable that every descendant inherits, by which we find one that has left its process group."""

Process = subprocess.Popen[bytes]
Start = Callable[[Sequence[str], Path, dict[str, str]], Process]


class Processes:
    """Everything that one host has started and that may still run."""

    def __init__(self) -> None:
        self._prefix = f"{os.urandom(6).hex()}-"
        self._numbers = itertools.count()
        self._marks: dict[Process, str] = {}
        self._lingering: set[Process] = set()  # exited, but with children
        self._idle: list[Process] = []  # that nobody waits for
        self._lowest_pid: int | None = None
        self._lock = threading.RLock()  # the garbage collector may call `close` anywhere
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
            _kill_marked(mark, 0)
            raise
        with self._lock:
            self._marks[process] = mark
            self._lowest_pid = min(process.pid, self._lowest_pid or process.pid)
        if self._closed:
            _kill_group(process)
        return process

    def release(self, process: Process) -> None:
        """Let go of a process that has exited. Its children run on, and may write, until `close`."""
        if _is_over(process):
            self._forget(process)
            return
        with self._lock:
            if not self._lingering:
                threading.Thread(target=self._tend, name="workbench-children", daemon=True).start()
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

    def close(self) -> None:
        with self._lock:
            self._closed = True
            started = list(self._marks)
        for process in started:
            _kill_group(process)
        if self._lowest_pid is not None:
            _kill_marked(self._prefix, self._lowest_pid)
        for process in started:
            process.wait()
        for process in self._idle:
            _close_pipes(process)

    def _forget(self, process: Process) -> None:
        with self._lock:
            del self._marks[process]

    def _tend(self) -> None:
        """Throw away what children write, and forget each group as it ends, before its number is reused."""
        while True:
            with self._lock:
                lingering = list(self._lingering)
            _discard_output(lingering)
            over = [process for process in lingering if _is_over(process) or self._closed]
            with self._lock:
                for process in over:
                    _close_pipes(process)
                    self._lingering.remove(process)
                    del self._marks[process]
                if not self._lingering:
                    return


def _is_over(process: Process) -> bool:
    if any(pipe and not pipe.closed for pipe in (process.stdout, process.stderr)):
        return False
    try:
        os.killpg(process.pid, 0)
    except OSError:
        return True
    return False


def _discard_output(processes: list[Process]) -> None:
    pipes = {
        pipe.fileno(): pipe
        for process in processes
        for pipe in (process.stdout, process.stderr)
        if pipe and not pipe.closed
    }
    poller = select.poll()
    for descriptor in pipes:
        poller.register(descriptor, select.POLLIN)
    for descriptor, _ in poller.poll(TICK * 1000):
        if not os.read(descriptor, 1 << 16):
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
    for _ in range(100):
        found = list(_marked(mark, lowest_pid))
        if not found:
            return
        for pid in found:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.001)


def _marked(mark: str, lowest_pid: int) -> Iterator[int]:
    """The processes whose mark starts so. Only Linux shows them."""
    wanted = f"{MARK}={mark}".encode()
    for name in os.listdir("/proc") if os.path.isdir("/proc") else ():
        if name.isdigit() and int(name) >= lowest_pid:
            with suppress(OSError), open(f"/proc/{name}/environ", "rb", buffering=0) as environ:
                if wanted in environ.read():
                    yield int(name)
