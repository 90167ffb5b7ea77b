"""Where git keeps a project's history, when that is not inside the project."""

import os
from contextlib import suppress
from pathlib import Path

from workbench.handlers.folders import copy_folder


def histories(project: Path) -> list[Path]:
    """The `.git` of each repository around a project, and of the one that it is a worktree of."""
    around = [folder / ".git" for folder in project.parents if os.path.exists(folder / ".git")]
    entries = filter(None, map(_worktree_entry, (project, *project.parents)))
    return [*around, *(entry.parents[1] for entry in entries)]


def detach(worktree: Path, copy: Path, history: Path) -> None:
    """Give a worktree's copy a `history` of its own, so that a hook's commit leaves the real branch alone."""
    if entry := _worktree_entry(worktree):
        history.mkdir()
        copy_folder(entry.parents[1], history)
        (copy / ".git").write_bytes(b"gitdir: %b\n" % bytes(history / "worktrees" / entry.name))


def _worktree_entry(folder: Path) -> Path | None:
    """A worktree's folder in its repository. That must point back, since a project could name any folder."""
    if (entry := _named_in(folder / ".git")) and _named_in(entry / "gitdir") == folder / ".git":
        return (
            entry
            if entry.parent.name == "worktrees" and os.path.isfile(entry.parents[1] / "HEAD")
            else None
        )
    return None


def _named_in(file: Path) -> Path | None:
    with suppress(OSError, ValueError):
        if file.is_file():
            name = os.fsdecode(file.read_bytes()).removeprefix("gitdir: ").strip()
            return Path(os.path.realpath(file.parent / name))
    return None
