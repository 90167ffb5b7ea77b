"""A progress bar for long runs, in a terminal or a notebook. It leaves nothing behind."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

QUIET_SECONDS = 0.7
"""A run that is over by then shows no bar."""


class _Cell:
    """A notebook's output that each write replaces, as a carriage return does in a terminal."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._output: Any = None

    def write(self, text: str) -> None:
        shown = {"text/plain": text.strip()} if text.strip() else {}
        if self._output:
            self._output.update(shown, raw=True)
        elif shown:
            self._output = sys.modules["IPython.display"].display(shown, raw=True, display_id=True)


def _screen() -> Any:
    """Where someone is watching; None in a pipe, and while a notebook is run to be published."""
    shell = sys.modules["IPython"].get_ipython() if "IPython.display" in sys.modules else None
    if hasattr(shell, "kernel"):
        return None if os.environ.get("WORKBENCH_STATIC") else _Cell()
    return sys.stderr if sys.stderr and sys.stderr.isatty() else None


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[[], object]]:
    """Gives the function that counts one more call as done."""
    screen = _screen()
    if screen is None:
        yield lambda: None
        return
    from tqdm import tqdm

    with tqdm(
        desc=label, total=total, unit=" calls", file=screen, leave=False, delay=QUIET_SECONDS
    ) as bar:
        yield bar.update
