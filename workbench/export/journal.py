"""Changing several files so that an export that is killed is finished or undone by the next.

The journal lists what is to change. Then each new file is written beside its target. Until all of
them are there, the journal's name ends in `.staging`, and the next export deletes them. From then
on it ends in `.ready`, and the next export renames those that are still waiting.
"""

import json
import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from workbench import limits
from workbench.errors import WorkbenchError
from workbench.formats.atomic import stage_files, temporary_name
from workbench.formats.documents import read_document
from workbench.workspace.record import digest, is_inside

_STAGING = ".workbench-export.staging"
_READY = ".workbench-export.ready"


class _Step(NamedTuple):
    """One file to replace or to remove.

    Attributes:
        old: Its digest when the export was planned. Empty if it did not exist.
        staged: The name of its replacement, beside it. Empty if it is to be removed.
    """

    name: str
    old: str
    staged: str


def write(
    folder: Path,
    contents: Mapping[str, bytes | None],
    executable: Collection[str],
    copies: Mapping[str, str],
) -> None:
    """Write files in this order, and remove those whose content is None."""
    steps = [
        _Step(name, _digest(folder / name), "" if content is None else temporary_name())
        for name, content in contents.items()
    ]
    if not steps:
        return
    try:
        (folder / _STAGING).write_text(json.dumps(steps))
        stage_files(
            {folder / name: content for name, content in contents.items() if content is not None},
            names={folder / step.name: step.staged for step in steps},
            executable={folder / name for name in executable},
            copies={folder / copy: folder / name for copy, name in copies.items()},
        )
        (folder / _STAGING).replace(folder / _READY)
    except OSError as error:
        _discard(folder, steps)
        raise WorkbenchError(f"{folder}: cannot be written: {error.strerror}.") from None
    except WorkbenchError:
        _discard(folder, steps)
        raise
    if changed := _finish(folder, steps):
        raise WorkbenchError(f"{folder / changed}: changed during the export. Export again.")


def is_unfinished(folder: Path) -> bool:
    return os.path.exists(folder / _READY)


def recover(folder: Path) -> str:
    """Finish or undo an export that was killed. Returns a sentence on that, if there was one."""
    if is_unfinished(folder):
        if changed := _finish(folder, _read(folder / _READY)):
            return (
                f"An earlier export was interrupted, and `{changed}` has changed since. "
                "So the rest of that export was dropped: run it again."
            )
        return "An earlier export was interrupted, and is now finished."
    if os.path.exists(folder / _STAGING):
        steps = []
        with suppress(WorkbenchError):  # if it was cut short, nothing else was written yet
            steps = _read(folder / _STAGING)
        _discard(folder, steps)
        return "An earlier export was interrupted before it changed anything, and is undone."
    return ""


def _finish(folder: Path, steps: list[_Step]) -> str:
    """Take the steps that are left. Stop at a file that someone has changed, and return it."""
    changed = ""
    for step in steps:
        path = folder / step.name
        if not os.path.exists(_staged(folder, step) if step.staged else path):
            continue
        if _digest(path) != step.old:
            changed = step.name
            break
        try:
            _take(folder, step)
        except OSError as error:
            raise WorkbenchError(
                f"{path}: cannot be changed: {error.strerror}. The next export does the rest."
            ) from None
    _discard(folder, steps)
    return changed


def _take(folder: Path, step: _Step) -> None:
    path = folder / step.name
    if step.staged:
        _staged(folder, step).replace(os.path.realpath(path))
    elif path.parent.resolve().is_relative_to(folder):
        path.unlink()
        with suppress(OSError):  # its folder goes only if it is empty now
            path.parent.rmdir()


def _discard(folder: Path, steps: list[_Step]) -> None:
    staged = [_staged(folder, step) for step in steps if step.staged]
    for path in [*staged, folder / _STAGING, folder / _READY]:
        with suppress(OSError):
            path.unlink()


def _read(path: Path) -> list[_Step]:
    """A journal may come with a repository, so it must not lead an export to other files."""
    steps = []
    for node in read_document(path).items():
        values = [item.expect(str) for item in node.items()]
        if len(values) != len(_Step._fields):
            raise node.error("is damaged. Delete this file.")
        step = _Step(*values)
        is_ours = step.staged.removeprefix(".workbench-").isalnum() and step.staged[0] == "."
        if not is_inside(step.name) or (step.staged and not is_ours):
            raise node.error("is not what an export writes. Delete this file.")
        steps.append(step)
    return steps


def _staged(folder: Path, step: _Step) -> Path:
    return Path(os.path.realpath(folder / step.name)).with_name(step.staged)


def _digest(path: Path) -> str:
    return digest(limits.read_bounded(path, str(path))) if os.path.isfile(path) else ""
