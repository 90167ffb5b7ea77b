"""What payloads need and no real run supplies: a time, a command's exit code, and a transcript."""

import re
import time
from functools import cached_property
from pathlib import Path

from workbench.engine.session import Session
from workbench.engine.state import ToolCall


def iso_time() -> str:
    """Now, as JavaScript's `toISOString` writes it."""
    now = time.time()
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(now)) + f".{int(now % 1 * 1000):03}Z"


def exit_code(call: ToolCall) -> int:
    """Of a shell command that never runs: 0, or after a scripted error that of its closing `exit N`, else 1."""
    if call.error is None:
        return 0
    closing = re.search(r"\bexit ([1-9]\d{0,2})\s*$", str(call.input.get("command")))
    return int(closing[1]) if closing else 1


class EmptyTranscript(Session):
    """A session whose `transcript` is an empty file, there from its first use until the session closes."""

    @cached_property
    def transcript(self) -> Path:
        path = self.host.scratch / f"session-{self.id}.jsonl"
        path.touch()
        return path

    def close(self) -> None:
        if "transcript" in vars(self):
            self.transcript.unlink(missing_ok=True)
