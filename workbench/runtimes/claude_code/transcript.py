"""The transcript at `transcript_path`: JSON Lines in Claude Code's form, written out when a hook starts."""

import time
from pathlib import Path
from threading import Lock
from typing import Any

from workbench.engine.state import new_id
from workbench.formats.json_text import compact_json


class Transcript:
    """`common` holds the fields that every line has."""

    def __init__(self, path: Path, common: dict[str, Any]) -> None:
        self.path, self._common = path, common
        self._waiting: list[dict[str, Any]] = []
        self._parent: str | None = None
        self._lock = Lock()

    def add(self, role: str, content: str | list[dict[str, Any]], **extra: Any) -> None:
        stamp = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime())
        line = {
            "type": role,
            "message": {"role": role, "content": content},
            "uuid": new_id(),
            "timestamp": stamp,
        }
        with self._lock:
            self._waiting.append({"parentUuid": self._parent} | line | self._common | extra)
            self._parent = str(line["uuid"])

    def flush(self) -> None:
        with self._lock, open(self.path, "ab", buffering=0) as file:
            file.write(
                "".join(compact_json(line) + "\n" for line in self._waiting).encode(
                    errors="replace"
                )
            )
            self._waiting = []
