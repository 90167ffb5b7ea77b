"""Where git keeps a project's history, when that is not inside the project."""

import os
from contextlib import suppress
from pathlib import Path

from workbench.handlers.homes import real_homes
from workbench.handlers.mirrors import Mirror


def histories(project: Path) -> list[Path]:
    """The `.git` of a project's own repository, and of the one that this is a worktree of.

    As for git, that is the nearest. One further out, such as a dotfiles home, is not the project's.
    """
    for folder in (project, *project.parents):
        if not os.path.exists(folder / ".git"):
            continue
        if folder != project and folder in real_homes():
            break
        if entry := _worktree_entry(folder):
            return [folder / ".git", entry.parents[1]]
        if module := _submodule_history(folder):
            return [folder / ".git", module]
        return [folder / ".git"]
    return []


def detach(worktree: Path, copy: Path, history: Path) -> list[Mirror]:
    """Give a worktree's copy its own `history`, so that a hook cannot commit to the real branch."""
    entry = _worktree_entry(worktree)
    if not entry:
        return []
    history.mkdir()
    (copy / ".git").write_bytes(b"gitdir: %b\n" % bytes(history / "worktrees" / entry.name))
    return [Mirror(entry.parents[1], history)]


def _submodule_history(folder: Path) -> Path | None:
    """A submodule's folder in the repository around it, `.git/modules/NAME`."""
    history = _path_in(folder / ".git")
    with suppress(OSError, ValueError):
        # Its settings must point back, as a worktree's entry must.
        if history and "modules" in history.parts:
            back = f"worktree = {os.path.relpath(folder, history)}\n"
            if back in os.fsdecode((history / "config").read_bytes()):
                return history
    return None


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
