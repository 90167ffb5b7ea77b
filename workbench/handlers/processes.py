"""Starts hooks' processes, each in a session of its own, and sees that none outlives its host."""

import os
import signal
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

Process = subprocess.Popen[bytes]


class Processes:
    """Everything that one host has started and that may still run."""

    def __init__(self) -> None:
        self._running: set[Process] = set()
        self._lock = threading.Lock()
        self._closed = False

    def start(self, argv: Sequence[str], cwd: Path, env: dict[str, str]) -> Process:
        """Start a process with three pipes. Raises OSError or ValueError if it cannot start."""
        if not argv:
            raise ValueError("there is no command")
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            argv, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd, env=env, start_new_session=True
        )
        with self._lock:
            self._running.add(process)
        if self._closed:
            _kill(process)
        return process

    def release(self, process: Process) -> None:
        """Let go of a process that has exited. Its background children run on until `close`."""
        try:
            os.killpg(process.pid, 0)
        except OSError:
            self._forget(process)

    def kill(self, process: Process) -> None:
        _kill(process)
        process.wait()
        self._forget(process)

    def close(self) -> None:
        self._closed = True
        with self._lock:
            running = list(self._running)
        for process in running:
            _kill(process)

    def _forget(self, process: Process) -> None:
        with self._lock:
            self._running.discard(process)
        for pipe in (process.stdin, process.stdout, process.stderr):
            if pipe:
                pipe.close()


def _kill(process: Process) -> None:
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)
