"""Starts many hooks in one bubblewrap.

A start of bubblewrap takes half as long as a jq guard runs. So a sandbox that serves the rows of a
suite has just one, in which `spawner_script.py` starts each hook.
"""

import errno
import marshal
import os
import socket
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from workbench.errors import WorkbenchError
from workbench.handlers.processes import MARK, Process, Processes
from workbench.handlers.sandbox.launch import Launch, check_start, file_with, pipe
from workbench.handlers.sandbox.syscalls import seccomp_filter
from workbench.handlers.sandbox.tracer import Tracer

_SCRIPT = Path(__file__).with_name("spawner_script.py")
_MESSAGE_BYTES = 8192
_LOST = "The sandbox can start no more hooks. The machine may be short of memory or processes."


class Spawner:
    """It runs until the `processes` are closed.

    Attributes:
        works: False if our Python does not start in this sandbox.
    """

    def __init__(self, launch: Launch, processes: Processes) -> None:
        self.launch = launch
        self.processes = processes
        self._lock = threading.Lock()  # it can have only one tracer at a time
        self._channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        processes.on_close.enter_context(self._channel)
        processes.on_close.enter_context(launch)
        with theirs:
            self._channel.send(seccomp_filter())
            argv = [
                os.path.realpath(sys.executable),
                "-I",
                "-S",
                str(_SCRIPT),
                str(theirs.fileno()),
            ]
            processes.keep(launch.start(argv, Path("/"), {}, fds=[theirs.fileno()]))
        try:
            self.works = self._channel.recv(_MESSAGE_BYTES) == b"ready"
        except ConnectionResetError:
            self.works = False

    def spawn(self, descriptors: list[int]) -> tuple[Tracer, OSError | None]:
        """Start a job, given its file and its three streams. Even one that fails is traced."""
        assert self.launch.pid
        with self._lock:
            tracer = Tracer(self.launch.pid, only_next_child=True)
            if not tracer.attached:
                raise WorkbenchError("A hook could not be traced in the sandbox.")
            try:
                socket.send_fds(self._channel, [b"start"], descriptors)
                reply = self._channel.recv(_MESSAGE_BYTES)
            except ConnectionError:
                raise WorkbenchError(_LOST) from None
        if not reply or tracer.pid == self.launch.pid:  # it has ended, or could not fork
            raise WorkbenchError(_LOST)
        digits, _, name = reply.partition(b" ")
        number = int(digits)
        return tracer, OSError(number, os.strerror(number), os.fsdecode(name)) if number else None


class Spawn(ExitStack):
    """One hook's start by a spawner. It is used as a `Launch` is."""

    def __init__(self, spawner: Spawner) -> None:
        super().__init__()
        self.tracer: Tracer | None = None
        self._spawner = spawner

    def start(self, argv: Sequence[str], cwd: Path, env: dict[str, str]) -> Process:
        """Raises OSError or ValueError if the hook cannot start."""
        try:
            return self._start(argv, cwd, env)
        except OSError as error:
            if error.errno != errno.ENOEXEC:
                raise
        # Bubblewrap and Node use `execvp`, which hands a script with no `#!` line to the shell.
        # So does `env`, which finds it on the PATH.
        return self._start(["/bin/sh" if "/" in argv[0] else "/usr/bin/env", *argv], cwd, env)

    def _start(self, argv: Sequence[str], cwd: Path, env: dict[str, str]) -> Process:
        processes = self._spawner.processes
        mark = processes.new_mark()
        env = {**env, "PWD": str(cwd), MARK: mark}
        check_start(argv, cwd, env)
        variables = {os.fsencode(name): os.fsencode(value) for name, value in env.items() if name}
        job = marshal.dumps((list(map(os.fsencode, argv)), bytes(cwd), variables))

        with ExitStack() as until_started, ExitStack() as on_failure:
            their_stdin, stdin = pipe(until_started, on_failure)
            stdout, their_stdout = pipe(on_failure, until_started)
            stderr, their_stderr = pipe(on_failure, until_started)
            sent = (file_with(job, until_started), their_stdin, their_stdout, their_stderr)
            self.tracer, error = self._spawner.spawn([each.fileno() for each in sent])
            if error:
                raise error
            on_failure.pop_all()
        process = _Spawned(self.tracer, stdin, stdout, stderr)
        processes.adopt(process, mark)
        return process

    def hook_exited(self) -> bool:
        return True

    def tried_network(self) -> bool:
        """The hooks of one row share their network."""
        made_socket = self.tracer is not None and self.tracer.made_socket
        return made_socket and self._spawner.launch.tried_network()


class _Spawned:
    """Stands in for a `Popen`. The process is not our child, but its tracer sees it end."""

    def __init__(
        self, tracer: Tracer, stdin: IO[bytes], stdout: IO[bytes], stderr: IO[bytes]
    ) -> None:
        self._tracer = tracer
        self.pid = tracer.pid
        self.stdin = stdin
        self.stdout = stdout
        self.stderr = stderr

    @property
    def returncode(self) -> int | None:
        return self._tracer.exit_code

    def poll(self) -> int | None:
        return self.returncode

    def wait(self) -> int | None:
        self._tracer.exited.wait()
        return self.returncode
