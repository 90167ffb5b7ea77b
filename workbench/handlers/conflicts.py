"""The files that a git merge, rebase or cherry-pick has left in conflict."""

import subprocess
from pathlib import Path

from workbench.errors import WorkbenchError


def conflicts(folder: Path) -> dict[str, list[bytes | None]]:
    """By path in the folder: the common version, ours and theirs. None where there is none."""
    found: dict[str, list[bytes | None]] = {}
    for line in filter(None, _git(folder, "ls-files", "--unmerged", "-z").split(b"\0")):
        details, _, name = line.decode(errors="surrogateescape").partition("\t")
        _, blob, stage = details.split()
        versions = found.setdefault(name, [None, None, None])
        versions[int(stage) - 1] = _git(folder, "cat-file", "blob", blob)
    return found


def _git(folder: Path, *arguments: str) -> bytes:
    # A repository's own settings could name a program to run as its file monitor.
    command = ["git", "-c", "core.fsmonitor=", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True)
    except OSError as error:
        raise WorkbenchError(f"git cannot be started: {error.strerror}.") from None
    if done.returncode:
        raise WorkbenchError(f"{folder}: git says: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
