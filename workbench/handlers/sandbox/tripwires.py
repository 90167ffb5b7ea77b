"""Shows whether a hook looked for a hidden file, even if it says nothing about that.

`[ -f ~/policy ] || exit 2` prints no error. So where a hook's code names a file that exists and is
hidden, the hook finds a dangling symlink. To the hook that is a missing file, as before; but the
kernel sets a link's access time when it follows it, and we read that afterwards.

    ~/policy  ->  /.tripwires/ID  ->  a file that does not exist

The middle link is made for one start of one hook, so that hooks do not trip each other's wires.
The last file can be written, so that a hook may still keep a log of that name.
"""

import os
import zlib
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from workbench.handlers import files
from workbench.handlers.sandbox.mounts import MountTable

_INSIDE = Path("/.tripwires")
_MEMORY = "/dev/shm"  # disks are often mounted without access times


class Tripwires(ExitStack):
    """The wires of one start.

    Args:
        hidden: For each path at which the hook may look, the real file that it will not find.
        writable: A folder of ours in which the hook may write.

    Attributes:
        arguments: For bubblewrap.
        planted: The links that stay in hooks' writable folders, each as that folder and a name.
    """

    def __init__(self, hidden: Mapping[Path, Path], mounts: MountTable, writable: Path) -> None:
        super().__init__()
        self.arguments: list[str] = []
        self.planted: list[tuple[Path, Path]] = []
        self._wires: list[tuple[Path, Path, Path]] = []
        if not hidden:
            return
        parent = _MEMORY if os.access(_MEMORY, os.W_OK) else None
        temporary = TemporaryDirectory(prefix="workbench-", dir=parent, ignore_cleanup_errors=True)
        folder = Path(self.enter_context(temporary))
        self.arguments += ["--bind", str(folder), str(_INSIDE)]
        for path, real in hidden.items():
            name = f"hidden-{zlib.crc32(bytes(path)):08x}"
            if place := mounts.writable_place(path):
                if real.is_dir():
                    continue  # the link would make another hook's `mkdir -p` fail
                with suppress(OSError):  # it is there already, or a hook has written the file
                    files.link(*place, _INSIDE / name)
                    self.planted.append(place)
            elif hidden.keys().isdisjoint(path.parents):
                self.arguments += ["--symlink", str(_INSIDE / name), str(path)]
            (folder / name).symlink_to(writable / name)
            os.utime(folder / name, (0, 0), follow_symlinks=False)
            self._wires.append((folder / name, writable / name, real))

    def tripped(self) -> Path | None:
        """A real file that the hook looked for, and did not write itself."""
        for wire, written, real in self._wires:
            with suppress(OSError):
                if wire.lstat().st_atime and not os.path.lexists(written):
                    return real
        return None


def unplant(folder: Path, name: Path) -> None:
    """Remove a planted link, unless a hook has put a file in its place."""
    with suppress(OSError):
        if (folder / name).readlink().parent == _INSIDE:
            files.remove(folder, name)
