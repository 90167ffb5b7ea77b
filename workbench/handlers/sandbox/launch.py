"""One start of bubblewrap, and what it tells us: whether the hook began, and whether it tried the network."""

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

_REFUSALS = ("OutNoRoutes", "AttemptFails", "NoPorts")  # counters of the kernel's network stack


class Launch(ExitStack):
    """`program` is bubblewrap's command line, `options` its arguments."""

    def __init__(
        self, program: Sequence[str], options: Sequence[str], processes: Processes
    ) -> None:
        super().__init__()
        self._program, self._options, self._processes = program, options, processes
        self._status: IO[bytes] | None = None
        self._counters: list[IO[bytes]] = []

    def start(self, argv: Sequence[str], cwd: Path, env: dict[str, str]) -> Process:
        """Bubblewrap itself gets no variables: a project's `LD_PRELOAD` would run outside the sandbox."""
        if not argv:
            raise ValueError("there is no command")
        mark = self._processes.new_mark()
        settings = _settings(self._options, cwd, {**env, MARK: mark})
        self._status, reporting = self._pipe()
        held, hold = self._pipe()
        with reporting, held, hold, TemporaryFile() as options:
            options.write(settings)
            options.seek(0)
            fds = {"--args": options, "--json-status-fd": reporting, "--block-fd": held}
            flags = [word for flag, file in fds.items() for word in (flag, str(file.fileno()))]
            command = [*self._program, *flags, "--", *argv]
            process = self._processes.start(
                command, Path("/"), {}, mark, [f.fileno() for f in fds.values()]
            )
            reporting.close()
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
        words = "".join(counters.read().decode() for counters in self._counters)
        rows = [line.split() for line in words.splitlines()]
        tables = [zip(names, values, strict=False) for names, values in pairwise(rows)]
        counts = [value for table in tables for name, value in table if name in _REFUSALS]
        counts += re.findall(r"(?:Ip6OutNoRoutes|Udp6NoPorts)\s+(\d+)", words)
        return any(count.isdigit() and int(count) for count in counts)

    def _open_counters(self, report: bytes) -> None:
        """Opened while the hook is held back, they can still be read when it is gone."""
        with suppress(ValueError, KeyError, OSError):
            network = Path(f"/proc/{json.loads(report)['child-pid']}/net")
            for name in ("snmp", "snmp6") if "--unshare-all" in self._options else ():
                self._counters.append(self.enter_context((network / name).open("rb")))

    def _pipe(self) -> tuple[IO[bytes], IO[bytes]]:
        reader, writer = os.pipe()
        return self.enter_context(open(reader, "rb")), self.enter_context(open(writer, "wb"))


def _settings(options: Sequence[str], cwd: Path, env: dict[str, str]) -> bytes:
    words = [*options, "--chdir", str(cwd)]
    for name, value in env.items():
        if "=" in name:
            raise ValueError("illegal environment variable name")
        words += ["--setenv", name, value] if name else []
    if any("\0" in word for word in words):
        raise ValueError("embedded null byte")
    return os.fsencode("\0".join(words) + "\0")
