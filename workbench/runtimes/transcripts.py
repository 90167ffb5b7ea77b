"""A transcript for runtimes whose own format is not imitated."""

from functools import cached_property
from pathlib import Path

from workbench.engine.session import Session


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
