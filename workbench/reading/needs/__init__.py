"""The files that a hook needs: its scripts, what those import, source and run, and their data.

    references  what one script names, as `commands` reads it from shell and JSON, and `programs`
                from Python and JavaScript
    search      looks for those names on disk, and reads each script that it finds
    exclusions  what is never copied

A guard also names the files that it protects. So a file is needed if the code is seen to use it, or
if it lies among the hook's own files. Any other is listed as left, with the reason.
"""

from pathlib import Path
from typing import Literal, NamedTuple

Start = Literal["script", "project", "root"]
"""Where a path starts: at a script's own place, at the project or the working folder, or at `/`."""
Why = Literal["secret", "installed", "project's", "named", "folder", "large"]


class Need(NamedTuple):
    """One way to a file. `by` is the script that leads to it; None for the handler."""

    path: Path
    by: Path | None
    start: Start


class Needs:
    """What a search found.

    Attributes:
        ways: Each way to a file that the hook needs.
        scripts: The text of those that are code.
        left: Each way to a file or folder that it may need and that is not to be copied, and why.
        unsure: Scripts whose needs only a run can tell. Each one's folder is taken whole.
        reached: For each script, the places that it works out from its own.
        named: Every place that its code names, also full paths that do not exist.
        written: Those that it is seen to write.
    """

    def __init__(self) -> None:
        self.ways: dict[Need, None] = {}
        self.scripts: dict[Path, str] = {}
        self.left: dict[Need, Why] = {}
        self.unsure: list[Path] = []
        self.reached: dict[Path, set[Path]] = {}
        self.named: set[Path] = set()
        self.written: set[Path] = set()

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys(need.path for need in self.ways))

    def with_script(self, script: Path) -> list[Path]:
        """A script and the files that it finds from its own place, which must move with it."""
        paths = [script]
        for path in paths:
            found = (way.path for way in self.ways if way.by == path and way.start == "script")
            paths += [each for each in dict.fromkeys(found) if each not in paths]
        return paths
