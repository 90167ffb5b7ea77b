"""Runs a command: feeds its stdin, keeps its output, and returns as soon as it has exited."""

import os
import select
from contextlib import suppress

from workbench.engine.jobs import Command, Result, StopFlag
from workbench.handlers.processes import Process, Processes, Start
from workbench.handlers.waiting import CUT, Clock
from workbench.limits import OUTPUT_BYTES

_CHUNK = 1 << 16
_PIPE_CHUNKS = 16  # the most that a pipe holds


def run_command(job: Command, stop: StopFlag, start: Start, processes: Processes) -> Result:
    clock = Clock(job.timeout, stop)
    try:
        process = start(job.argv, job.cwd, job.env)
    except (OSError, ValueError) as error:
        return clock.failure(why_not_started(error))
    try:
        pipes = _Pipes(process, job.stdin.encode(errors="replace"))
        interruption = pipes.pump(clock)
    except BaseException:
        processes.kill(process)
        raise
    stdout, stderr = (kept[:OUTPUT_BYTES].decode(errors="replace") for kept in pipes.output)
    if interruption:
        processes.kill(process)
        return interruption._replace(stdout=stdout, stderr=stderr)
    processes.release(process)
    cut = any(len(kept) > OUTPUT_BYTES for kept in pipes.output)
    return Result("finished", process.returncode, stdout, stderr, clock.elapsed, CUT if cut else "")


def why_not_started(error: OSError | ValueError) -> str:
    if isinstance(error, OSError):
        return f"{error.strerror}: {error.filename}." if error.filename else f"{error.strerror}."
    return f"The system cannot take this command or its environment: {error}."


class _Pipes:
    """A running process's three pipes, served from one thread. Each is closed when it ends."""

    def __init__(self, process: Process, stdin: bytes) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.output = (bytearray(), bytearray())
        self._process = process
        self._stdin = process.stdin
        self._unsent = memoryview(stdin)
        self._open = {
            process.stdout.fileno(): (process.stdout, self.output[0]),
            process.stderr.fileno(): (process.stderr, self.output[1]),
        }
        self._poller = select.poll()
        for descriptor in self._open:
            self._poller.register(descriptor, select.POLLIN)
        self._poller.register(self._stdin, select.POLLOUT)
        os.set_blocking(self._stdin.fileno(), False)
        self._send()

    def pump(self, clock: Clock) -> Result | None:
        """Serve the pipes until the process exits (None), or until the clock interrupts."""
        exit_notice = _exit_notice(self._process)
        try:
            if exit_notice is not None:
                self._poller.register(exit_notice, select.POLLIN)
            while self._process.poll() is None:
                if interruption := clock.interruption():
                    return interruption
                self._serve(clock.tick() if self._open or exit_notice is not None else 0.001)
            for _ in range(_PIPE_CHUNKS + 1):
                if not self._open or not self._serve(0):
                    break
        finally:
            if exit_notice is not None:
                os.close(exit_notice)
        self._stdin.close()
        return None

    def _serve(self, seconds: float) -> bool:
        """Wait for a pipe or the exit. Returns whether there was output."""
        received = False
        for descriptor, _ in self._poller.poll(seconds * 1000):
            if descriptor in self._open:
                self._receive(descriptor)
                received = True
            elif not self._stdin.closed and descriptor == self._stdin.fileno():
                self._send()
        return received

    def _receive(self, descriptor: int) -> None:
        pipe, kept = self._open[descriptor]
        chunk = os.read(descriptor, _CHUNK)
        if not chunk:
            self._poller.unregister(descriptor)
            del self._open[descriptor]
            pipe.close()
        elif len(kept) <= OUTPUT_BYTES:
            kept += chunk

    def _send(self) -> None:
        try:
            self._unsent = self._unsent[self._stdin.write(self._unsent) or 0 :]
        except BrokenPipeError:
            self._unsent = self._unsent[:0]
        if not self._unsent:
            self._poller.unregister(self._stdin)
            self._stdin.close()


def _exit_notice(process: Process) -> int | None:
    """A descriptor that becomes readable when the process exits, on systems that have them."""
    with suppress(AttributeError, OSError):
        return os.pidfd_open(process.pid)
    return None
