"""Work that runs beside the screen, so that its buttons can still be clicked."""

from collections.abc import Callable
from threading import Event, Thread


class Background:
    """One piece of work at a time, in a thread."""

    def __init__(self) -> None:
        self._cancel = Event()
        self._thread: Thread | None = None

    def start(self, work: Callable[[Event], None]) -> None:
        """`work` is given the flag that `cancel` sets."""
        self._cancel = Event()
        self._thread = Thread(target=work, args=(self._cancel,), daemon=True)
        self._thread.start()

    def cancel(self) -> None:
        self._cancel.set()

    def wait(self) -> None:
        if self._thread:
            self._thread.join()
