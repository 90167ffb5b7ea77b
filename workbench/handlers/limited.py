"""Runs a script of the workbench's own in a process with little time and memory.

It is for work on settings that cannot be interrupted, such as evaluating Starlark.
"""

import os
import sys
from functools import lru_cache
from pathlib import Path

from workbench import limits

# Lowering a limit can fail, as that for memory does on macOS. The clock still ends the process.
_START = """
import contextlib, resource, runpy, sys
script, seconds, memory = sys.argv[1:]
for limit, value in ("CPU", seconds), ("AS", memory), ("CORE", 0):
    with contextlib.suppress(OSError, ValueError):
        resource.setrlimit(getattr(resource, "RLIMIT_" + limit), (int(value), int(value)))
runpy.run_path(script, run_name="__main__")
"""
_CLOCK_FACTOR = 5  # on a busy machine, a second of processor time takes several


@lru_cache(maxsize=32)  # settings are read again after each change to a bench
def run_limited(script: Path, stdin: str) -> str | None:
    """What the script prints. None if it fails, or exceeds a limit."""
    import subprocess  # slow to import

    seconds = limits.EVALUATION_SECONDS
    argv = [sys.executable, "-P", "-S", "-c", _START, str(script), str(seconds)]
    # It finds the libraries that we found, and no module of the folder that is being checked.
    folders = [folder for folder in sys.path if folder and folder != os.getcwd()]
    try:
        done = subprocess.run(
            [*argv, str(limits.EVALUATION_BYTES)],
            input=stdin,
            env={"PYTHONPATH": os.pathsep.join(folders)},
            capture_output=True,
            encoding="utf-8",
            timeout=seconds * _CLOCK_FACTOR,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout
