"""How much the workbench accepts, and the helpers that keep to it: in files, and in messages.

Each limit lies far above what people really bring.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError

MEGABYTE = 1024 * 1024
_CUT_NOTE_CHARACTERS = 40  # so that a text is not cut twice
_LONGEST_QUOTE = 80

FILE_BYTES = 16 * MEGABYTE
"""The size of one settings file, suite or scenario, and of one line of a transcript."""

NESTING = 100
"""How deep their lists and objects may lie inside each other."""

OUTPUT_BYTES = 16 * MEGABYTE
"""What is kept of a hook's stdout, of its stderr, and of an HTTP reply."""

MODEL_CALLS = 500
"""Model calls in one turn beyond the scripted steps; more is a loop that never ends."""

MATCH_SECONDS = 1.0
"""The time that one matcher may take on one name."""

EVALUATION_SECONDS = 2
"""The processor time that one Starlark file of rules may take."""

EVALUATION_BYTES = 1024 * MEGABYTE
"""The memory that it may take."""

RULES = 20_000
"""The rules that it may make."""

SERVER_START_SECONDS = 5.0
"""What an MCP server may take to start, beyond its hook's timeout."""

KEPT_ROWS = 1000
"""The calls, and the damaged lines, that a replay or a diff lists. Its counts cover them all."""

KEPT_CHARACTERS = 100_000
"""What JSON, a suite, a replay or a diff keeps of each output, once the verdict is reached."""

WATCHED_FILES = 2000
"""The files and folders that are watched for hooks' writes, where no overlay collects those."""


def cut(value: Any) -> Any:
    """A text, or the texts in a JSON value, cut at `KEPT_CHARACTERS` with a note that says so."""
    if isinstance(value, dict):
        return {key: cut(item) for key, item in value.items()}
    if isinstance(value, list):
        return [cut(item) for item in value]
    if isinstance(value, str) and len(value) > KEPT_CHARACTERS + _CUT_NOTE_CHARACTERS:
        return f"{value[:KEPT_CHARACTERS]}… ({len(value):,} characters in all)"
    return value


def shortened(text: str, most: int) -> str:
    """A text of at most so many characters, for a message. One that was cut ends in `…`."""
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def in_backticks(text: str) -> str:
    """A command or a path in backticks, cut to fit in a sentence."""
    line = " ".join(text[: 5 * _LONGEST_QUOTE].split())  # the text can be megabytes long
    if len(line) > _LONGEST_QUOTE:
        line = line[: _LONGEST_QUOTE - 3] + "..."
    return f"`{line}`"


def first_few(names: Sequence[str], most: int) -> str:
    """At most so many names, for a message: `a, b and 3 more`."""
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most:,} more" if len(names) > most else listed


def read_bounded(path: Path, label: str) -> bytes:
    """A regular file's bytes, up to `FILE_BYTES`. `label` is what messages call the file."""
    try:
        if path.exists() and not path.is_file():
            raise WorkbenchError(
                f"{label}: is {'a folder' if path.is_dir() else 'not a regular file'}."
            )
        with path.open("rb") as file:
            content = file.read(FILE_BYTES + 1)
    except OSError as error:
        raise WorkbenchError(f"{label}: cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise WorkbenchError(f"{label}: cannot be read: {error}.") from None
    if len(content) > FILE_BYTES:
        raise WorkbenchError(f"{label}: is larger than the limit of {FILE_BYTES // MEGABYTE} MB.")
    return content


def file_stamp(path: Path) -> object:
    """What changes when a file does, or its mode, on which it depends whether a script starts."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino, status.st_mode
