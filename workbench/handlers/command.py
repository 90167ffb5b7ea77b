"""Runs a command: feeds its stdin, keeps its output, and returns as soon as it has exited."""

import fcntl
import os
import select
import sys
import termios
from contextlib import suppress

from workbench import shortages
from workbench.engine.jobs import Command, Result, StopFlag
from workbench.handlers.clock import OUTPUT_CUT, Clock
from workbench.handlers.processes import READ_BYTES, Process, Processes, Start
from workbench.limits import OUTPUT_BYTES

_READS_PER_PIPE = 16  # enough to empty the largest pipe
_EXIT_POLL_SECONDS = 0.001


def run_command(job: Command, stop: StopFlag, start: Start, processes: Processes) -> Result:
    clock = Clock(job.timeout, stop)
    try:
        process = start(job.argv, job.cwd, job.env)
    except (OSError, ValueError) as error:
        return clock.failure(why_not_started(error))
    witness = _second_reader(process)
    try:
        pipes = _Pipes(process, job.stdin.encode(errors="replace"))
        interruption = pipes.pump(clock)
        read_input = None if witness is None else _bytes_left(witness) < pipes.sent
    except BaseException:
        processes.kill(process)
        raise
    finally:
        if witness is not None:
            os.close(witness)

    stdout = pipes.stdout[:OUTPUT_BYTES].decode(errors="replace")
    stderr = pipes.stderr[:OUTPUT_BYTES].decode(errors="replace")
    if interruption:
        processes.kill(process)
        return interruption._replace(stdout=stdout, stderr=stderr)
    processes.release(process)
    result = Result(
        "finished",
        process.returncode,
        stdout,
        stderr,
        duration=clock.elapsed,
        read_input=read_input,
    )
    if max(len(pipes.stdout), len(pipes.stderr)) > OUTPUT_BYTES:
        return result._replace(detail=OUTPUT_CUT)
    return result


def why_not_started(error: OSError | ValueError) -> str:
    """Raises if the cause is ours, and not the hook's."""
    shortages.raise_if_one(error)
    if not isinstance(error, OSError):
        return f"The system cannot take this command or its environment: {error}."
    if error.filename:
        return f"{error.strerror}: {error.filename}."
    return f"{error.strerror}."


class _Pipes:
    """A running process's three pipes, served from one thread. Each is closed when it ends.

    `Popen.communicate` would wait for the pipes to close, and so for a hook's background children.
    It also has no limit on output, and cannot be stopped from another thread.
    """

    def __init__(self, process: Process, stdin: bytes) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.stdout = bytearray()
        self.stderr = bytearray()
        self.sent = 0
        self._process = process
        self._exit_notice: int | None = None
        self._stdin = process.stdin
        self._unsent = memoryview(stdin)
        self._open = {
            process.stdout.fileno(): (process.stdout, self.stdout),
            process.stderr.fileno(): (process.stderr, self.stderr),
        }
        self._poller = select.poll()
        for descriptor in self._open:
            self._poller.register(descriptor, select.POLLIN)
        self._poller.register(self._stdin, select.POLLOUT)
        os.set_blocking(self._stdin.fileno(), False)
        self._send()

    def pump(self, clock: Clock) -> Result | None:
        """Serve the pipes until the process exits (None), or until the clock interrupts."""
        exit_notice = self._exit_notice = _exit_notice(self._process)
        try:
            if exit_notice is not None:
                self._poller.register(exit_notice, select.POLLIN)
            while not self._has_exited():
                if interruption := clock.interruption():
                    return interruption
                if self._open or exit_notice is not None:
                    self._serve(clock.tick())
                else:
                    self._serve(_EXIT_POLL_SECONDS)  # nothing would wake us at the exit
            # Read what is left, but not for ever: a background child may go on writing.
            for _ in range(_READS_PER_PIPE + 1):
                if not self._open or not self._serve(0):
                    break
        finally:
            if exit_notice is not None:
                os.close(exit_notice)
        self._stdin.close()
        return None

    def _has_exited(self) -> bool:
        if self._exit_notice is None:
            self._process.poll()
        return self._process.returncode is not None

    def _serve(self, seconds: float) -> bool:
        """Wait for a pipe or the exit. Returns whether there was output."""
        received = False
        for descriptor, events in self._poller.poll(seconds * 1000):
            if descriptor in self._open:
                self._receive(descriptor, events)
                received = True
            elif descriptor == self._exit_notice:
                self._process.wait()  # a traced one's exit code takes a moment longer
            elif not self._stdin.closed and descriptor == self._stdin.fileno():
                self._send()
        return received

    def _receive(self, descriptor: int, events: int) -> None:
        pipe, kept = self._open[descriptor]
        chunk = b"" if events == select.POLLHUP else os.read(descriptor, READ_BYTES)
        if not chunk:
            self._poller.unregister(descriptor)
            del self._open[descriptor]
            pipe.close()
        elif len(kept) <= OUTPUT_BYTES:
            kept += chunk

    def _send(self) -> None:
        try:
            sent = self._stdin.write(self._unsent) or 0  # None when the pipe is full
        except BrokenPipeError:
            sent = len(self._unsent)  # a hook need not read its input
        self.sent += sent
        self._unsent = self._unsent[sent:]
        if not self._unsent:
            self._poller.unregister(self._stdin)
            self._stdin.close()


def _second_reader(process: Process) -> int | None:
    """Another reading end of the process's stdin, which shows what it left there. Linux only."""
    assert process.stdin
    with suppress(OSError):
        return os.open(f"/proc/self/fd/{process.stdin.fileno()}", os.O_RDONLY | os.O_NONBLOCK)
    return None


def _bytes_left(descriptor: int) -> int:
    return int.from_bytes(fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)), sys.byteorder)


def _exit_notice(process: Process) -> int | None:
    """A descriptor that becomes readable when the process exits, on systems that have them."""
    with suppress(AttributeError, OSError):
        return os.pidfd_open(process.pid)
    return None
