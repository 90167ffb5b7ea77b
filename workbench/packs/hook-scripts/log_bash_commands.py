#!/usr/bin/env python3
"""PreToolUse: append each shell command that the agent tries to a log, as one line of JSON."""

import json
import time

from hookkit import append, payload, settings


def main() -> None:
    event = payload()
    entry = {
        "time": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
        "session": event.get("session_id"),
        "cwd": event.get("cwd"),
        "command": event["tool_input"]["command"],
    }
    append(settings("log-bash-commands")["file"], json.dumps(entry) + "\n")


if __name__ == "__main__":
    main()
