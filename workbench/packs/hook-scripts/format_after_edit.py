#!/usr/bin/env python3
"""PostToolUse: format the file that was just written, and tell the model if that changed it."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
from fnmatch import fnmatch

from hookkit import PROJECT, edited_file, payload, read, settings, tell_model

PATH = os.pathsep.join(
    [f"{PROJECT}/.venv/bin", f"{PROJECT}/node_modules/.bin", *os.get_exec_path()]
)


def formatters_for(file: str) -> list[list[str]]:
    """The command of each formatter whose patterns take the file."""
    return [
        shlex.split(line)
        for patterns, line in settings("format-after-edit")["formatters"].items()
        if any(fnmatch(file, pattern) for pattern in patterns.split())
    ]


def format_with(formatter: list[str], file: str) -> None:
    before, name = read(file), os.path.basename(formatter[0])
    command = [*formatter, f"./{file}"]
    done = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True, errors="replace")
    if done.returncode:
        output = (done.stdout + done.stderr).strip()[-2000:]
        tell_model("PostToolUse", f"{name} could not format {file}:\n{output}")
    elif read(file) != before:
        tell_model("PostToolUse", f"{name} reformatted {file}. Read it again before you edit it.")


def main() -> None:
    file = edited_file(payload())
    if not file:
        return
    missing = []
    for name, *arguments in formatters_for(file):
        if found := shutil.which(os.path.join(PROJECT, name) if "/" in name else name, path=PATH):
            format_with([found, *arguments], file)
            return
        missing.append(name)
    if missing:
        # The model is told too, since not every runtime can show the user a message.
        text = f"{file} was not formatted. Not installed: {', '.join(missing)}."
        context = {"hookEventName": "PostToolUse", "additionalContext": text}
        print(json.dumps({"systemMessage": text, "hookSpecificOutput": context}))


if __name__ == "__main__":
    main()
