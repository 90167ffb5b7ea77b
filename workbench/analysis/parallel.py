"""Working through many calls on all cores, with the results in order."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from workbench.analysis.progress import progress
from workbench.engine.jobs import StopFlag
from workbench.errors import WorkbenchError

Item = TypeVar("Item")
Done = TypeVar("Done")

_SPARE_THREADS = 2  # beyond the cores, since each thread spends some of its time waiting
_QUEUED_PER_THREAD = 16
_BATCH_WAIT_SECONDS = 0.1


def in_parallel(
    work: Callable[[Item, StopFlag], Done],
    items: Iterable[Item],
    jobs: int | None,
    label: str,
    total: int | None = None,
) -> Iterator[Done]:
    """Call `work(item, cancel)` for each item, `jobs` at a time. Results keep the items' order."""
    if jobs is not None and (not isinstance(jobs, int) or jobs < 1):
        raise WorkbenchError(f"jobs is the number of calls at a time, 1 or more, not {jobs!r}.")
    if isinstance(items, Sized):
        total = len(items)
    with progress(label, total) as count:
        for done in _in_order(work, items, jobs or cores() + _SPARE_THREADS):
            count()
            yield done


def cores() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):  # macOS lacks it
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _in_order(
    work: Callable[[Item, StopFlag], Done], items: Iterable[Item], jobs: int
) -> Iterator[Done]:
    """Items are read only a little ahead. However this ends, running hooks are stopped first."""
    cancel = threading.Event()
    pool = ThreadPoolExecutor(jobs, "workbench-call")
    waiting: deque[Future[Done]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(work, item, cancel))
            if len(waiting) >= jobs * _QUEUED_PER_THREAD:
                # Wait for half the queue: waking for each quick call costs a tenth of the time.
                middle = waiting[len(waiting) // 2]
                wait([middle], timeout=_BATCH_WAIT_SECONDS)
                yield waiting.popleft().result()
            while waiting and waiting[0].done():
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        cancel.set()
        pool.shutdown(cancel_futures=True)
