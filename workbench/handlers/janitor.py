"""A process that ends the hooks if the workbench is killed, and so cannot end them itself."""

import subprocess
from collections.abc import Iterable
from contextlib import suppress

# Each line lists the process groups that are running. The input ends when the workbench does.
# `tail` takes the last one: the shell's own `read` would make a system call for each byte.
_SCRIPT = """
for group in $(tail -n 1); do kill -s KILL -- "-$group"; done
for file in $(grep -lsF "$1" /proc/[0-9]*/environ); do
  pid=${file#/proc/}
  kill -s KILL "${pid%/environ}"
done
"""


class Janitor:
    """`mark` is in the environment of all that hooks start, even of what leaves their group."""

    def __init__(self, mark: str) -> None:
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, "workbench-janitor", mark],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={},
            start_new_session=True,
        )

    def watch(self, groups: Iterable[int]) -> None:
        """Name all the groups that are running now. The id of one that has ended may be reused."""
        assert self._process.stdin
        with suppress(OSError, ValueError):  # it has been dismissed
            self._process.stdin.write(f"{' '.join(map(str, groups))}\n".encode())

    def dismiss(self) -> None:
        assert self._process.stdin
        self._process.kill()
        self._process.wait()
        self._process.stdin.close()
