"""Working through many calls on all cores, with the results in order."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import TypeVar

from workbench.analysis.progress import progress
from workbench.engine.jobs import StopFlag
from workbench.errors import WorkbenchError

Item = TypeVar("Item")


Done = TypeVar("Done")


_SPARE = 2  # threads beyond the cores, since each spends some of its time waiting


_AHEAD = 16  # calls waiting for each thread


def in_parallel(
    work: Callable[[Item, StopFlag], Done],
    items: Iterable[Item],
    jobs: int | None,
    label: str,
    total: int | None = None,
) -> Iterator[Done]:
    """Do `work(item, cancel)` for each item, `jobs` at a time, and give the results in the items' order."""
    if jobs is not None and (not isinstance(jobs, int) or jobs < 1):
        raise WorkbenchError(f"jobs is the number of calls at a time, 1 or more, not {jobs!r}.")
    with progress(label, len(items) if isinstance(items, Sized) else total) as count:
        for done in _in_order(work, items, jobs or cores() + _SPARE):
            count()
            yield done


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _in_order(
    work: Callable[[Item, StopFlag], Done], items: Iterable[Item], jobs: int
) -> Iterator[Done]:
    """Items are taken only a little ahead. However this ends, the hooks that still run are ended first."""
    from concurrent.futures import Future, ThreadPoolExecutor, wait

    cancel, pool = threading.Event(), ThreadPoolExecutor(jobs, "workbench-call")
    waiting: deque[Future[Done]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(work, item, cancel))
            if len(waiting) >= jobs * _AHEAD:
                wait(
                    [waiting[len(waiting) // 2]], 0.1
                )  # waking for each quick call would cost a tenth of the time
                yield waiting.popleft().result()
            while waiting and waiting[0].done():
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        cancel.set()
        pool.shutdown(cancel_futures=True)
