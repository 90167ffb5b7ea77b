"""Gives each row of a suite the same state to start from, and keeps its writes from the others.

    in the sandbox   a spare sandbox, with /tmp, the project and the home folder of its own
    `--copy`         a spare copy of the project and the home folder; /tmp is the machine's
    otherwise        the project itself; a scratch project and an empty home are put back afterwards

A spare host serves one row after another, and what each wrote is undone in between. That costs
next to nothing for a guard that writes nothing.
"""

import resource
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from workbench import shortages
from workbench.errors import WorkbenchError
from workbench.handlers import files
from workbench.handlers.host import LocalHost
from workbench.handlers.mirrors import Mirror
from workbench.handlers.snapshots import Snapshot
from workbench.handlers.spares import SpareHost

_DESCRIPTORS_PER_ROW = 48  # for its sandbox, and a few hooks


class Rows:
    """The hosts of one suite's rows. They are closed when this is dropped, or with `host`.

    Attributes:
        most_at_once: How many rows can run at the same time, and not see each other.
    """

    def __init__(self, host: LocalHost, sandboxed: bool) -> None:
        self._host = host
        self._sandboxed = sandboxed
        self._spares: list[SpareHost] = []
        self._in_place: _InPlace | None = None
        self._lock = threading.Lock()
        descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        if descriptors == resource.RLIM_INFINITY:
            descriptors = sys.maxsize
        self.most_at_once = max(descriptors // _DESCRIPTORS_PER_ROW, 1) if sandboxed else 1

    @contextmanager
    def fresh(self, added_files: Mapping[str, str], copied: bool = False) -> Iterator[LocalHost]:
        """A host for one row, whose project has these files too."""
        with shortages.reported():
            if self._sandboxed or self._host.copying or added_files or copied:
                with self._spare() as spare:
                    _write(spare, added_files)
                    yield spare
                return
            with self._lock:
                in_place = self._in_place = self._in_place or _InPlace(self._host)
            with in_place as host:
                yield host

    @contextmanager
    def _spare(self) -> Iterator[LocalHost]:
        with self._lock:
            spare = self._spares.pop() if self._spares else None
        spare = spare or SpareHost(self._host, True if self._sandboxed else "copy")
        is_reusable = False
        try:
            yield spare
            is_reusable = spare.reset()
        finally:
            if is_reusable:
                self._spares.append(spare)
            else:
                spare.close()


class _InPlace:
    """Rows that run in the bench's own folders, which are put back whenever none is running."""

    def __init__(self, host: LocalHost) -> None:
        self._host = SpareHost(host, sandbox=False)
        self._folders = host.own_folders()
        self._backups: list[Mirror] = []
        self._snapshots: list[Snapshot] = []
        self._running = 0
        self._lock = threading.Lock()

    def __enter__(self) -> LocalHost:
        with self._lock:
            if not self._running:
                self._back_up()
            self._running += 1
        return self._host

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._running -= 1
            if not self._running:
                self._host.end_jobs()
                for backup, snapshot in zip(self._backups, self._snapshots, strict=True):
                    put_back = partial(files.restore, backup.shown, backup.real)
                    snapshot.restore(snapshot.changes(), put_back)

    def _back_up(self) -> None:
        if not self._backups:
            for number, folder in enumerate(self._folders):
                copy = self._host.folders.get(f"backups/{number}")
                self._backups.append(Mirror(folder, copy))
        elif any(snapshot.changes() for snapshot in self._snapshots):  # the user's, between rows
            for backup in self._backups:
                backup.follow({})
        else:
            return
        self._snapshots = [Snapshot(folder) for folder in self._folders]


def _write(host: LocalHost, added_files: Mapping[str, str]) -> None:
    for name, text in added_files.items():
        if not host.write_file(Path(name), text, executable=text.startswith("#!")):
            raise WorkbenchError(
                f"files: {name} cannot be written. It must be a file inside the project, and the "
                'sandbox must work here; where it does not, use --copy (sandbox="copy").'
            )
