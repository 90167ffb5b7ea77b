"""One start of bubblewrap. It shows whether the hook started, and whether it tried the network."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from workbench.handlers.processes import MARK, Process, Processes

# The kernel's counters of refused connections and packets, in /proc/PID/net/snmp and snmp6.
_IPV4_REFUSALS = ("OutNoRoutes", "AttemptFails", "NoPorts")
_IPV6_REFUSALS = re.compile(r"(?:Ip6OutNoRoutes|Udp6NoPorts)\s+(\d+)")


class Launch(ExitStack):
    """`program` is bubblewrap's command line, `options` its arguments."""

    def __init__(
        self, program: Sequence[str], options: Sequence[str], processes: Processes
    ) -> None:
        super().__init__()
        self._program = program
        self._options = options
        self._processes = processes
        self._status: IO[bytes] | None = None
        self._counters: list[IO[bytes]] = []

    def start(self, argv: Sequence[str], cwd: Path, env: dict[str, str]) -> Process:
        """Start a hook in the sandbox. Raises OSError or ValueError if it cannot start."""
        if not argv:
            raise ValueError("there is no command")
        mark = self._processes.new_mark()
        arguments = _arguments_file(self._options, cwd, {**env, MARK: mark})
        self._status, status_writer = self._pipe()
        # Bubblewrap holds the hook back until this pipe closes, at the end of the `with`.
        gate_reader, gate_writer = self._pipe()
        with status_writer, gate_reader, gate_writer, TemporaryFile() as arguments_file:
            arguments_file.write(arguments)
            arguments_file.seek(0)
            fds = {
                "--args": arguments_file.fileno(),
                "--json-status-fd": status_writer.fileno(),
                "--block-fd": gate_reader.fileno(),
            }
            command = list(self._program)
            for flag, descriptor in fds.items():
                command += [flag, str(descriptor)]
            command += ["--", *argv]
            # Bubblewrap itself gets no variables: a project's LD_PRELOAD would run outside it.
            process = self._processes.start(
                command, cwd=Path("/"), env={}, mark=mark, fds=list(fds.values())
            )
            status_writer.close()
            try:
                self._open_counters(self._status.readline())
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
        """Whether a connection or a packet was refused in the hook's own, empty network."""
        text = ""
        for counters in self._counters:
            counters.seek(0)  # an MCP server's are read after each call
            text += counters.read().decode()
        counts = _IPV6_REFUSALS.findall(text)
        # For IPv4, a row of names is followed by a row of their values.
        for names, values in pairwise(line.split() for line in text.splitlines()):
            for name, value in zip(names, values, strict=False):
                if name in _IPV4_REFUSALS:
                    counts.append(value)
        return any(count.isdigit() and int(count) for count in counts)

    def _open_counters(self, report: bytes) -> None:
        """Open the network's counters before the hook starts, to read them after it has ended."""
        if "--unshare-all" not in self._options:
            return  # it shares the machine's network
        with suppress(ValueError, KeyError, OSError):
            network = Path(f"/proc/{json.loads(report)['child-pid']}/net")
            for name in ("snmp", "snmp6"):
                self._counters.append(self.enter_context((network / name).open("rb", buffering=0)))

    def _pipe(self) -> tuple[IO[bytes], IO[bytes]]:
        reader, writer = os.pipe()
        return self.enter_context(open(reader, "rb")), self.enter_context(open(writer, "wb"))


def _arguments_file(options: Sequence[str], cwd: Path, env: dict[str, str]) -> bytes:
    """The content for `--args`. Raises the same errors as `Popen` for what cannot be passed."""
    words = [*options, "--chdir", str(cwd)]
    for name, value in env.items():
        if "=" in name:
            raise ValueError("illegal environment variable name")
        if name:
            words += ["--setenv", name, value]
    if any("\0" in word for word in words):
        raise ValueError("embedded null byte")
    return os.fsencode("\0".join(words) + "\0")
