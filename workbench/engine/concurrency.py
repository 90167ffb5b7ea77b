"""Running tasks side by side: an event's hooks, a batch's calls, and the rows of a suite.

The host says how a task starts. One without threads, as in a browser, runs each at once.
"""

import threading
from collections.abc import Callable, Sequence
from functools import partial

from workbench.engine.jobs import Task

Start = Callable[[Callable[[], object]], Task]


def start_thread(work: Callable[[], object]) -> Task:
    # A daemon, so that a user's function that never returns cannot keep Python from exiting.
    thread = threading.Thread(target=work, name="workbench-task", daemon=True)
    thread.start()
    return thread


def side_by_side(
    start: Start, tasks: Sequence[Callable[[], object]], stop: threading.Event
) -> None:
    """Run tasks at the same time. An error in any sets `stop`, and is raised when all are done."""
    errors: list[BaseException] = []

    def attempt(task: Callable[[], object]) -> None:
        try:
            task()
        except BaseException as error:
            errors.append(error)
            stop.set()

    # The last task runs in this thread, so that the usual single hook needs no other.
    started = [start(partial(attempt, task)) for task in tasks[:-1]]
    if tasks:
        attempt(tasks[-1])
    for task in started:
        attempt(task.join)
    if errors:
        raise errors[0]
