"""A progress bar for long runs, in a terminal or a notebook. It leaves nothing behind."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

QUIET_SECONDS = 0.7
"""A run that is over by then shows no bar."""


class _NotebookOutput:
    """A notebook's output that each write replaces, as a carriage return does in a terminal."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._output: Any = None

    def write(self, text: str) -> None:
        shown = {}
        if text.strip():
            shown["text/plain"] = text.strip()
        if self._output:
            self._output.update(shown, raw=True)
        elif shown:
            self._output = sys.modules["IPython.display"].display(shown, raw=True, display_id=True)


def _output_stream() -> Any:
    """Where to draw the bar. None in a pipe, and while a notebook is run to be published."""
    if _in_notebook():
        if os.environ.get("WORKBENCH_STATIC"):
            return None
        return _NotebookOutput()
    if sys.stderr and sys.stderr.isatty():
        return sys.stderr
    return None


def _in_notebook() -> bool:
    # A notebook has loaded IPython already, so there is no need to import it.
    if "IPython.display" not in sys.modules:
        return False
    return hasattr(sys.modules["IPython"].get_ipython(), "kernel")


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[[], object]]:
    """Gives the function that counts one more call as done."""
    stream = _output_stream()
    if stream is None:
        yield lambda: None
        return
    from tqdm import tqdm  # slow to import, and a pipe never needs it

    with tqdm(
        desc=label, total=total, unit=" calls", file=stream, leave=False, delay=QUIET_SECONDS
    ) as bar:
        yield bar.update
