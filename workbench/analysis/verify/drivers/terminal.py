"""A runtime on a pseudo-terminal, as a person starts it."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time

from .script import Playback, ProtocolError

ESCAPE = "\x1b"
ENTER = "\r"

_ROWS, _COLUMNS = 50, 160
_POLL_SECONDS = 0.03
_CONTROL_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)?")


class Terminal:
    """The keyboard and the screen.

    Attributes:
        output: What the runtime has printed since the last key, control sequences included.
    """

    def __init__(self, playback: Playback, arguments: list[str], variables: dict[str, str]) -> None:
        self._playback = playback
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", _ROWS, _COLUMNS, 0, 0))
        self._process = subprocess.Popen(
            [playback.job.program, *arguments],
            cwd=playback.scenario["project"],
            env=playback.environment({"TERM": "xterm-256color"} | variables),
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
        )
        os.close(theirs)
        self.output = ""
        self._last_change = time.monotonic()

    @property
    def text(self) -> str:
        """The words in `output`. A screen is drawn in pieces, so look only for short phrases."""
        return " ".join(_CONTROL_SEQUENCE.sub(" ", self.output).split())

    @property
    def quiet_seconds(self) -> float:
        """The time since the last output or key."""
        return time.monotonic() - self._last_change

    def press(self, keys: str) -> None:
        self._playback.log("SCREEN", f"{self.text[-1200:]}\nKEYS {keys!r}")
        self.output = ""
        self._last_change = time.monotonic()
        os.write(self._ours, keys.encode())

    def paste(self, text: str) -> None:
        """Put a text into the input box, where its line breaks do not submit it."""
        self.press(f"{ESCAPE}[200~{text}{ESCAPE}[201~")

    def watch(self) -> None:
        """Wait a moment for more output."""
        if not self._read():
            last = self.text[-300:]
            raise ProtocolError(
                f"it ended before its turn did (exit {self._process.wait()}) {last}"
            )

    def finish(self) -> None:
        """Let the session end, with its hooks."""
        while self._process.poll() is None and self._read():
            pass
        self._process.wait()

    def _read(self) -> bool:
        """Returns False once the runtime has closed the terminal."""
        if not select.select([self._ours], [], [], _POLL_SECONDS)[0]:
            return True
        try:
            data = os.read(self._ours, 65536)
        except OSError:  # how Linux reports the end
            return False
        self.output += data.decode(errors="replace")
        self._last_change = time.monotonic()
        return bool(data)
