"""A process that ends the hooks if the workbench is killed, and so cannot end them itself."""

import os
import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress

# Its input ends when the workbench does. Its stdout is a file that lists the running process
# groups: news sent through the pipe would wake it twice for each hook.
_SCRIPT = """
read -r _
read -r groups <&1
for group in $groups; do kill -s KILL -- "-$group"; done
for file in $(grep -lsF "$1" /proc/[0-9]*/environ); do
  pid=${file#/proc/}
  kill -s KILL "${pid%/environ}"
done
"""


class Janitor:
    """`mark` is in the environment of all that hooks start, even of what leaves their group."""

    def __init__(self, mark: str) -> None:
        self._groups = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, "workbench-janitor", mark],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=self._groups,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={},
            start_new_session=True,
        )

    def watch(self, groups: Iterable[int]) -> None:
        """Name all the groups that are running now. The id of one that has ended may be reused."""
        line = f"{' '.join(map(str, groups))}\n".encode()
        with suppress(OSError, ValueError):  # it has been dismissed
            os.pwrite(self._groups.fileno(), line, 0)  # only the first line counts

    def dismiss(self) -> None:
        assert self._process.stdin
        self._process.kill()
        self._process.wait()
        self._process.stdin.close()
        self._groups.close()
