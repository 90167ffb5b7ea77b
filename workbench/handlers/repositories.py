"""Where git keeps a project's history, when that is not inside the project."""

import os
from contextlib import suppress
from pathlib import Path

from workbench.handlers.folders import copy_folder


def histories(project: Path) -> list[Path]:
    """The `.git` of each repository around a project, and of the one that it is a worktree of."""
    found = [folder / ".git" for folder in project.parents if os.path.exists(folder / ".git")]
    for folder in (project, *project.parents):
        if entry := _worktree_entry(folder):
            found.append(entry.parents[1])
    return found


def detach(worktree: Path, copy: Path, history: Path) -> None:
    """Give a worktree's copy its own `history`, so that a hook cannot commit to the real branch."""
    if entry := _worktree_entry(worktree):
        history.mkdir()
        copy_folder(entry.parents[1], history)
        (copy / ".git").write_bytes(b"gitdir: %b\n" % bytes(history / "worktrees" / entry.name))


def _worktree_entry(folder: Path) -> Path | None:
    """A worktree's folder in its repository, `.git/worktrees/NAME`. None if it is no worktree."""
    entry = _path_in(folder / ".git")
    # The entry must point back, since a project could name any folder to get it into the sandbox.
    if entry is None or _path_in(entry / "gitdir") != folder / ".git":
        return None
    if entry.parent.name != "worktrees" or not os.path.isfile(entry.parents[1] / "HEAD"):
        return None
    return entry


def _path_in(file: Path) -> Path | None:
    """The path that one of git's pointer files holds."""
    with suppress(OSError, ValueError):
        if file.is_file():
            name = os.fsdecode(file.read_bytes()).removeprefix("gitdir: ").strip()
            return Path(os.path.realpath(file.parent / name))
    return None
