"""Stand-ins for values that payloads need: a time, a command's exit code and a transcript."""

import re
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from workbench.engine.session import Session
from workbench.engine.state import ToolCall

_FINAL_EXIT = r"\bexit ([1-9]\d{0,2})\s*$"


def iso_time() -> str:
    """Now, as JavaScript's `toISOString` writes it."""
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def exit_code(call: ToolCall) -> int:
    """The exit code to report for a shell command, which never really runs.

    It is 0 unless an error is scripted. Then it is N if the command ends in `exit N`, and else 1.
    """
    if call.error is None:
        return 0
    final_exit = re.search(_FINAL_EXIT, str(call.input.get("command")))
    if final_exit is None:
        return 1
    return int(final_exit[1])


class EmptyTranscript(Session):
    """A session whose `transcript` is an empty file, made on first use and deleted on closing."""

    @cached_property
    def transcript(self) -> Path:
        path = self.host.scratch / f"session-{self.id}.jsonl"
        path.touch()
        return path

    def close(self) -> None:
        if "transcript" in vars(self):  # reading the property would create the file
            self.transcript.unlink(missing_ok=True)
