"""Our own lack of file descriptors, disk space or memory is an error, never a hook's failure."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

from workbench.errors import WorkbenchError

_MORE_DESCRIPTORS = "Raise the limit, as with `ulimit -n 1024`, or use fewer --jobs."
_MORE_SPACE = "Free some space, or set TMPDIR to a folder on another disk."
_SHORTAGES = {
    errno.EMFILE: ("file descriptors", _MORE_DESCRIPTORS),
    errno.ENFILE: ("file descriptors", _MORE_DESCRIPTORS),
    errno.ENOSPC: ("disk space", _MORE_SPACE),
    errno.EDQUOT: ("disk space", _MORE_SPACE),
    errno.ENOMEM: ("memory", "Use fewer --jobs."),
    errno.EAGAIN: ("processes", "Raise the limit (`ulimit -u`), or use fewer --jobs."),
}


def error_for(number: int, place: object = None) -> WorkbenchError:
    what, advice = _SHORTAGES[number]
    cause = f"{place}: {os.strerror(number)}" if place else os.strerror(number)
    return WorkbenchError(f"The workbench has run out of {what} ({cause}). {advice}")


def is_one(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in _SHORTAGES


def raise_if_one(error: BaseException) -> None:
    """Call it before an error is taken for the hook's, or ignored."""
    if isinstance(error, OSError) and error.errno in _SHORTAGES:
        raise error_for(error.errno, error.filename) from None


def raise_if_named_in(message: str) -> None:
    """The same for the message of a program that works for us, such as bubblewrap."""
    for number in _SHORTAGES:
        if os.strerror(number) in message:
            raise error_for(number)


@contextmanager
def reported() -> Iterator[None]:
    """Turn a shortage into a `WorkbenchError`. Other errors pass."""
    try:
        yield
    except OSError as error:
        raise_if_one(error)
        raise
