#!/usr/bin/env python3
"""PostToolUse: run a formatter on the file that was just written, and tell the model if that changed it."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from fnmatch import fnmatch

from hookkit import PROJECT, edited_file, payload, read, settings, tell_model

PATH = os.pathsep.join([f"{PROJECT}/.venv/bin", f"{PROJECT}/node_modules/.bin", *os.get_exec_path()])


def formatter_for(file: str, formatters: dict[str, str]) -> list[str] | None:
    """The first formatter whose patterns take the file, and that is installed."""
    for patterns, line in formatters.items():
        name, *arguments = shlex.split(line)
        found = shutil.which(os.path.join(PROJECT, name) if "/" in name else name, path=PATH)
        if found and any(fnmatch(file, pattern) for pattern in patterns.split()):
            return [found, *arguments]
    return None


def main() -> None:
    file = edited_file(payload())
    formatter = formatter_for(file, settings("format-after-edit")["formatters"]) if file else None
    if not file or not formatter:
        return
    before, name = read(file), os.path.basename(formatter[0])
    done = subprocess.run([*formatter, f"./{file}"], cwd=PROJECT, capture_output=True, text=True, errors="replace")
    if done.returncode:
        tell_model("PostToolUse", f"{name} could not format {file}:\n{(done.stdout + done.stderr).strip()[-2000:]}")
    elif read(file) != before:
        tell_model("PostToolUse", f"{name} reformatted {file}. Read it again before you edit it.")


if __name__ == "__main__":
    main()
