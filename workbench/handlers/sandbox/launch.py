"""One start of bubblewrap. It shows whether the hook started, and what it tried to reach."""

import json
import os
import re
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from io import BufferedReader, FileIO
from itertools import pairwise
from pathlib import Path
from typing import IO

from workbench.handlers.processes import MARK, Process, Processes
from workbench.handlers.sandbox.syscalls import seccomp_filter
from workbench.handlers.sandbox.tracer import Tracer

# The kernel's counters of refused connections and packets, in /proc/PID/net/snmp and snmp6.
_IPV4_REFUSALS = ("OutNoRoutes", "AttemptFails", "NoPorts")
_IPV6_REFUSALS = re.compile(r"(?:Ip6OutNoRoutes|Udp6NoPorts)\s+(\d+)")

_COUNTERS_BYTES = 1 << 16


class Launch(ExitStack):
    """`program` is bubblewrap's command line, `options` its arguments.

    Attributes:
        pid: The id of the sandbox's first process, as it is outside, once it has started.
        tracer: Once it has started, if it is `traced`.
    """

    def __init__(
        self, program: Sequence[str], options: Sequence[str], processes: Processes, traced: bool
    ) -> None:
        super().__init__()
        self.pid: int | None = None
        self.tracer: Tracer | None = None
        self._program = program
        self._options = options
        self._processes = processes
        self._traced = traced
        self._status: IO[bytes] | None = None
        self._counters: list[IO[bytes]] = []

    def start(
        self, argv: Sequence[str], cwd: Path, env: dict[str, str], fds: Sequence[int] = ()
    ) -> Process:
        """Start a hook in the sandbox. Raises OSError or ValueError if it cannot start."""
        check_start(argv, cwd, env)
        mark = self._processes.new_mark()
        arguments = _arguments(self._options, cwd, {**env, MARK: mark})
        with ExitStack() as until_started:
            status, status_writer = pipe(self, until_started)
            self._status = BufferedReader(status)
            # Bubblewrap holds the hook back until this pipe closes, at the end of the `with`.
            gate, _ = pipe(until_started, until_started)
            files = {
                "--args": file_with(arguments, until_started),
                "--json-status-fd": status_writer,
                "--block-fd": gate,
            }
            if self._traced:
                files["--seccomp"] = file_with(seccomp_filter(), until_started)
            command = list(self._program)
            for flag, file in files.items():
                command += [flag, str(file.fileno())]
            command += ["--", *argv]
            fds = [*fds, *(file.fileno() for file in files.values())]
            # Bubblewrap itself gets no variables: a project's LD_PRELOAD would run outside it.
            process = self._processes.start(command, cwd=Path("/"), env={}, mark=mark, fds=fds)
            status_writer.close()
            try:
                if report := self._status.readline():
                    self._watch(json.loads(report)["child-pid"])
            except BaseException:
                self._processes.kill(process)
                raise
        return process

    def hook_exited(self) -> bool:
        """Bubblewrap reports an exit code only for a program that it did start."""
        if not self._status:
            return False
        os.set_blocking(self._status.fileno(), False)
        return b"exit-code" in (self._status.read() or b"")

    def tried_network(self) -> bool:
        """Whether a connection or a packet of the hook's was refused in its empty network."""
        texts = (os.pread(file.fileno(), _COUNTERS_BYTES, 0) for file in self._counters)
        return _refusals(b"".join(texts).decode()) > 0

    def _watch(self, pid: int) -> None:
        """Open the network's counters before the hook starts, to read them after it has ended."""
        self.pid = pid
        # There is no IPv6, or bubblewrap has failed, and says why.
        with suppress(FileNotFoundError, ProcessLookupError, PermissionError):
            for name in ("snmp", "snmp6"):
                counters = Path(f"/proc/{pid}/net/{name}").open("rb", buffering=0)  # noqa: SIM115
                self._counters.append(self.enter_context(counters))
        if self._traced:
            self.tracer = Tracer(pid)


def _refusals(counters: str) -> int:
    counts = _IPV6_REFUSALS.findall(counters)
    # For IPv4, a row of names is followed by a row of their values.
    for names, values in pairwise(line.split() for line in counters.splitlines()):
        for name, value in zip(names, values, strict=False):
            if name in _IPV4_REFUSALS:
                counts.append(value)
    return sum(int(count) for count in counts if count.isdigit())


def pipe(for_reader: ExitStack, for_writer: ExitStack) -> tuple[FileIO, FileIO]:
    """Each end is closed with its stack."""
    reader, writer = os.pipe()
    reading = for_reader.enter_context(open(reader, "rb", buffering=0))  # noqa: SIM115
    return reading, for_writer.enter_context(open(writer, "wb", buffering=0))


def file_with(content: bytes, stack: ExitStack) -> IO[bytes]:
    file: IO[bytes]
    if hasattr(os, "memfd_create"):
        file = stack.enter_context(open(os.memfd_create("workbench"), "r+b"))  # noqa: SIM115
    else:  # a Python that was built for an old C library, as conda's is
        file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    file.write(content)
    file.seek(0)
    return file


def check_start(argv: Sequence[str], cwd: Path, env: dict[str, str]) -> None:
    """Raise the same errors as `Popen` for what cannot be passed to a program."""
    if not argv:
        raise ValueError("there is no command")
    if any("=" in name for name in env):
        raise ValueError("illegal environment variable name")
    if "\0" in "".join([*argv, str(cwd), *env, *env.values()]):
        raise ValueError("embedded null byte")


def _arguments(options: Sequence[str], cwd: Path, env: dict[str, str]) -> bytes:
    """The content for `--args`."""
    words = [*options, "--chdir", str(cwd)]
    for name, value in env.items():
        if name:
            words += ["--setenv", name, value]
    return os.fsencode("\0".join(words) + "\0")
