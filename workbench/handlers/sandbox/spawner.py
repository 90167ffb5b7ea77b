"""Starts many hooks in one bubblewrap.

A start of bubblewrap takes half as long as a jq guard runs. So a sandbox that serves the rows of a
suite has just one, in which `spawner_script.py` forks each hook.
"""

import marshal
import os
import socket
import struct
import sys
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
_CREDENTIALS = struct.Struct("3i")  # the sender's process, user and group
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

    def fork(self, descriptors: list[int]) -> None:
        try:
            socket.send_fds(self._channel, [b"fork"], descriptors)
        except ConnectionError:
            raise WorkbenchError(_LOST) from None


class Spawn(ExitStack):
    """One hook's start by a spawner. It is used as a `Launch` is."""

    def __init__(self, spawner: Spawner) -> None:
        super().__init__()
        self.tracer: Tracer | None = None
        self._spawner = spawner

    def start(self, argv: Sequence[str], cwd: Path, env: dict[str, str]) -> Process:
        """Raises OSError or ValueError if the hook cannot start."""
        processes = self._spawner.processes
        mark = processes.new_mark()
        env = {**env, "PWD": str(cwd), MARK: mark}
        check_start(argv, cwd, env)
        variables = {os.fsencode(name): os.fsencode(value) for name, value in env.items() if name}
        job = marshal.dumps((list(map(os.fsencode, argv)), bytes(cwd), variables))

        with ExitStack() as until_started, ExitStack() as on_failure:
            with ExitStack() as until_sent:
                link, their_link = socket.socketpair(type=socket.SOCK_SEQPACKET)
                until_started.enter_context(link)
                until_sent.enter_context(their_link)
                link.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
                their_stdin, stdin = pipe(until_sent, on_failure)
                stdout, their_stdout = pipe(on_failure, until_sent)
                stderr, their_stderr = pipe(on_failure, until_sent)
                sent = (
                    their_link,
                    file_with(job, until_sent),
                    their_stdin,
                    their_stdout,
                    their_stderr,
                )
                self._spawner.fork([each.fileno() for each in sent])
            self.tracer = Tracer(_sender(link))
            if not self.tracer.attached:
                raise WorkbenchError("A hook could not be traced in the sandbox.")
            link.send(b"go")
            if failure := link.recv(_MESSAGE_BYTES):  # otherwise its `exec` has closed the link
                number, _, name = failure.partition(b" ")
                raise OSError(int(number), os.strerror(int(number)), os.fsdecode(name))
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


def _sender(link: socket.socket) -> int:
    """The id of the process that was forked."""
    message, credentials, _, _ = link.recvmsg(16, socket.CMSG_SPACE(_CREDENTIALS.size))
    if not message:
        raise WorkbenchError(_LOST)
    pid: int = _CREDENTIALS.unpack(credentials[0][2])[0]
    return pid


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
