#!/usr/bin/env python3
"""Stop: append the agent's last words and the changed files to the notes.

SessionStart: read the latest notes back.
"""

import re
import time

from hookkit import Json, append, changed_files, payload, read, settings, tell_model

LONGEST_NOTE = 1500
MOST_FILES = 20


def write_note(event: Json, file: str) -> None:
    said = (event.get("last_assistant_message") or "").strip()[:LONGEST_NOTE]
    lines = [f"> {line}" for line in said.splitlines()]
    if changed := changed_files():
        lines.append(f"Not yet committed: {', '.join(changed[:MOST_FILES])}")
    body = "\n".join(lines or ["A turn ended."])
    append(file, f"## {time.strftime('%Y-%m-%d %H:%M')}\n{body}\n\n")


def read_back(file: str, count: int) -> None:
    if notes := [note for note in re.split(r"(?m)^(?=## )", read(file)) if note.strip()]:
        latest = "".join(notes[-count:]).strip()
        tell_model("SessionStart", f"Notes from earlier sessions, oldest first:\n\n{latest}")


def main() -> None:
    event, chosen = payload(), settings("session-notes")
    if event["hook_event_name"] == "SessionStart":
        read_back(chosen["file"], chosen["notes"])
    else:
        write_note(event, chosen["file"])


if __name__ == "__main__":
    main()
