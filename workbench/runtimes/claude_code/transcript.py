"""The transcript at `transcript_path`: JSON Lines in Claude Code's form."""

import time
from threading import Lock
from typing import Any

from workbench.engine.state import new_id
from workbench.formats.json_text import compact_json

_MOST_WAITING = 200  # a replayed session can be long, and start no hook


class Transcript:
    """One agent's transcript. Only hooks read it, so lines wait in memory until one starts.

    `common` holds the fields that every line has.
    """

    def __init__(self, path: str, common: dict[str, Any]) -> None:
        self.path = path
        self._common = common
        self._waiting: list[dict[str, Any]] = []
        self._last_id: str | None = None
        self._lock = Lock()  # the calls of a batch can overlap

    def add(self, role: str, content: str | list[dict[str, Any]]) -> None:
        with self._lock:
            line_id = new_id()
            line = {
                "parentUuid": self._last_id,
                "type": role,
                "message": {"role": role, "content": content},
                "uuid": line_id,
                "timestamp": time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime()),
            }
            self._waiting.append(line | self._common)
            self._last_id = line_id
        if len(self._waiting) > _MOST_WAITING:
            self.flush()

    def flush(self) -> None:
        with self._lock, open(self.path, "ab", buffering=0) as file:
            text = "".join(compact_json(line) + "\n" for line in self._waiting)
            file.write(text.encode(errors="replace"))
            self._waiting = []
