"""The paths and variables that a hook's code names.

A path that is named proves nothing yet: `tripwires` shows whether the hook really looked for it.
"""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from workbench.engine.jobs import Command, McpCall
from workbench.reading.following import MAX_BYTES
from workbench.reading.needs.search import Search

_MOST_PARENTS = 4

_COMMENT_LINE = re.compile(r"(?m)^[ \t]*(?:#(?!!)|//).*")
_ASSIGNMENT = re.compile(r"""(?<![\w-])([A-Za-z_]\w*)=("[^"\n]*"|[^\s;&|()]*)""")
_SHELL_VARIABLE = re.compile(r"(?<!\\)\$(?:\{(\w+)[^}\n]*\}|(\w+))")
_OTHER_VARIABLE = re.compile(r"""(?:environ(?:\.get)?|getenv|\benv|\bENV)(?:\.|[(\[]['"])(\w+)""")
_ENTERED_OR_TESTED = re.compile(r"""(?:\bcd|\bpushd|\s-[de])\s+("[^"\n]*"[^\s;&|]*|[^\s;&|)]+)""")


class Mentions(NamedTuple):
    """What a hook's command line and its scripts name.

    Attributes:
        paths: Every place that one of its words could stand for.
        folders: Those that it enters or tests for, and does not create.
        variables: Those that it reads, and does not set.
    """

    paths: set[Path]
    folders: set[Path]
    variables: set[str]


def mentions(job: Command | McpCall, read: Callable[[Path], str | None]) -> Mentions:
    """`read` gives a file's text as the hook sees it."""

    def read_own(path: Path) -> str | None:
        """Installed programs are not the hook's own code."""
        is_installed = str(path).startswith(("/bin/", "/usr/bin/", "/usr/local/bin/"))
        return None if is_installed or os.path.getsize(path) > MAX_BYTES else read(path)

    # A relative path may be used after a `cd` upwards. Any script that is named may be run, but
    # the other scripts of its folder are other hooks, with variables of their own.
    starts = [*reversed(job.cwd.parents[:_MOST_PARENTS]), job.cwd]
    search = Search(starts, job.env, read_own, own_folder=Path("/"), takes_folders=False)
    needs = search.needs_of({"command": job.argv})

    found = Mentions(needs.named, {job.cwd}, set())
    assigned: set[str] = set()
    for script, text in [(None, "\n".join(job.argv)), *needs.scripts.items()]:
        code = _COMMENT_LINE.sub("", text)
        # `URL=${URL:-default}` still reads it.
        assigned.update(name for name, value in _ASSIGNMENT.findall(code) if name not in value)
        found.variables.update("".join(names) for names in _SHELL_VARIABLE.findall(code))
        found.variables.update(_OTHER_VARIABLE.findall(code))
        for word in () if "mkdir" in code else _ENTERED_OR_TESTED.findall(code):
            folder = search.code[script].filled(
                re.sub("['\"\0]", "", re.sub("^~/", "$HOME/", word))
            )
            found.folders.add(Path(os.path.normpath(job.cwd / folder)))
    found.variables.difference_update(assigned)
    return found
