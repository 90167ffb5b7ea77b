"""When a job must end: at its timeout, or once it is asked to stop."""

import math
import threading
from collections.abc import Callable
from time import monotonic

from workbench import shortages
from workbench.engine.jobs import Result, StopFlag
from workbench.limits import MEGABYTE, OUTPUT_BYTES

TICK_SECONDS = 0.05
"""The time between two checks of the stop flag."""

OUTPUT_CUT = f"Its output was cut at the limit of {OUTPUT_BYTES // MEGABYTE} MB."

_ENDLESS_SECONDS = 1e9  # a timeout this long counts as none


class Clock:
    """Measures a job's time, and says when it must end."""

    def __init__(self, timeout: float | None, stop: StopFlag) -> None:
        self._stop = stop
        self.restart(timeout)

    def restart(self, timeout: float | None) -> None:
        self._start = monotonic()
        self._timeout = math.inf
        if timeout is not None and timeout < _ENDLESS_SECONDS:
            self._timeout = max(timeout, 0)

    @property
    def elapsed(self) -> float:
        return monotonic() - self._start

    def tick(self) -> float:
        """How long to wait before the next call of `interruption`."""
        return max(0, min(TICK_SECONDS, self._timeout - self.elapsed))

    def interruption(self) -> Result | None:
        """The job's result if it has to end now."""
        if self._stop.is_set():
            detail = "It was still running when it was stopped."
            return Result("abandoned", None, duration=self.elapsed, detail=detail)
        if self.elapsed >= self._timeout:
            detail = f"It was cut off at its timeout of {self._timeout:g} s."
            return Result("timed out", None, duration=self.elapsed, detail=detail)
        return None

    def failure(self, detail: str) -> Result:
        return Result("could not start", None, duration=self.elapsed, detail=detail)


def in_thread(work: Callable[[], Result], clock: Clock) -> Result:
    """Do blocking work in a thread, until the clock interrupts. An exception becomes a result."""
    results: list[Result | BaseException] = []

    def attempt() -> None:
        try:
            results.append(work())
        except BaseException as error:
            results.append(error)

    thread = threading.Thread(target=attempt, name="workbench-job", daemon=True)
    thread.start()
    while not results:
        if interruption := clock.interruption():
            return interruption
        thread.join(clock.tick())
    [result] = results
    if isinstance(result, BaseException):
        shortages.raise_if_one(result)
        return clock.failure(f"It failed with {type(result).__name__}: {result}")
    return result._replace(duration=clock.elapsed)
