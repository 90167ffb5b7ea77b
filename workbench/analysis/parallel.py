"""Working through many calls on all cores, with the results in order."""

import gc
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from itertools import chain, islice
from typing import TypeVar

from workbench.analysis.progress import progress
from workbench.engine.concurrency import side_by_side
from workbench.engine.jobs import Host, StopFlag
from workbench.errors import WorkbenchError

Item = TypeVar("Item")
Done = TypeVar("Done")

_SPARE_THREADS = 1  # beyond the cores, since threads wait; more only compete for Python's lock
_ITEMS_PER_THREAD = 64  # in one batch: the results of a transcript need not fit into memory
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def in_parallel(
    host: Host,
    work: Callable[[Item, StopFlag], Done],
    items: Iterable[Item],
    jobs: int | None,
    label: str,
    total: int | None = None,
) -> Iterator[Done]:
    """Call `work(item, cancel)` for each item, `jobs` at a time. Results keep the items' order."""
    require_jobs(jobs)
    jobs = jobs or default_jobs()
    # Cores stand idle at the end of a batch, so items that are in memory anyway make just one.
    batch_size = jobs * _ITEMS_PER_THREAD
    if isinstance(items, Sized):
        batch_size = total = len(items)
    unread = iter(items)
    with progress(label, total) as count:
        while first := list(islice(unread, jobs)):
            batch = chain(first, islice(unread, batch_size))
            yield from work_through(host, work, batch, len(first), count)


def require_jobs(jobs: int | None) -> None:
    if jobs is not None and (not isinstance(jobs, int) or jobs < 1):
        raise WorkbenchError(f"jobs is the number of calls at a time, 1 or more, not {jobs!r}.")


def default_jobs() -> int:
    return cores() + _SPARE_THREADS


def cores() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):  # macOS lacks it
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def work_through(
    host: Host,
    work: Callable[[Item, StopFlag], Done],
    batch: Iterator[Item],
    jobs: int,
    count: Callable[[], object],
) -> list[Done]:
    """However this ends, running hooks are stopped first."""
    cancel = threading.Event()
    reading = threading.Lock()  # a transcript is read as it is needed, while other hooks run
    waiting = enumerate(batch)
    done: dict[int, Done] = {}

    def worker() -> None:
        while not cancel.is_set():
            with reading:
                taken = next(waiting, None)
            if taken is None:
                return
            index, item = taken
            done[index] = work(item, cancel)
            count()

    with _fewer_collections():
        side_by_side(host.start, [worker] * jobs, cancel)
    return [done[index] for index in range(len(done))]


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """Results pile up, and looking for garbage among them every 700 objects costs a seventh."""
    first, *others = gc.get_threshold()
    gc.set_threshold(first and max(first, _OBJECTS_BETWEEN_COLLECTIONS), *others)  # 0 is off
    try:
        yield
    finally:
        gc.set_threshold(first, *others)
