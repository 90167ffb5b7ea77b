"""Throw-away versions of real folders, which all of a host's hooks share.

An overlay costs nothing however large the project is. It is mounted once, in a namespace that an
idle process holds and each hook enters. With a mount each, hooks would not see each other's writes.
"""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from workbench.errors import WorkbenchError
from workbench.handlers.folders import Folders
from workbench.handlers.mirrors import Mirror
from workbench.handlers.processes import Process, Processes

# It mounts the overlays anew for each line that it reads, and lists those that the kernel took. The
# writes are kept.
_HOLD_OVERLAYS = """
set -e
mount -t tmpfs -o mode=700 layers "$PWD"
cd "$PWD"
numbers=
n=0
for folder; do
  mkdir $n $n.upper $n.work
  chmod --reference="$folder" $n.upper
  ln -s "$folder" $n.lower
  numbers="$numbers $n"
  n=$((n + 1))
done
while :; do
  mounted=
  for n in $numbers; do
    options="userxattr,index=off,lowerdir=$n.lower,upperdir=$n.upper,workdir=$n.work"
    mount -n -t overlay -o "$options" layer $n 2>/dev/null && mounted="$mounted $n"
  done
  echo ready $mounted
  read -r again
  umount -n -l $mounted
done
"""


class Layers(NamedTuple):
    """The throw-away folders, and how to reach them.

    Attributes:
        sources: For each real folder, its throw-away version, as seen after `enter`.
        mirrors: What keeps those in step with the disk.
        enter: A command prefix that enters the overlays' namespace.
        root: Where this process finds the root of that namespace.
        holder: The idle process that keeps the namespace alive.
    """

    sources: dict[Path, Path]
    mirrors: list[Mirror]
    enter: tuple[str, ...] = ()
    root: Path = Path("/")
    holder: Process | None = None

    def remount(self) -> None:
        """An overlay keeps the file that it first found, even once an editor has replaced it."""
        if not self.holder:
            return
        assert self.holder.stdin
        if self.holder.poll() is None:
            self.holder.stdin.write(b"\n")
        if len(_mounted(self.holder)) != len(self.sources):
            project = next(iter(self.sources))
            raise WorkbenchError(f"{project}: the sandbox has lost this folder. Load it again.")


def overlays(
    real: list[Path], optional: Sequence[Path], folders: Folders, processes: Processes
) -> Layers | None:
    """Mount an overlay on each folder, and on those `optional` that allow it. None on failure."""
    unshare = shutil.which("unshare")
    nsenter = shutil.which("nsenter")
    if not unshare or not nsenter or not all(map(_is_ours, real)):
        return None
    layered = list(real)
    for folder in sorted(optional):
        if _is_ours(folder) and not any(map(folder.is_relative_to, layered)):
            layered.append(folder)
    place = folders.get("overlays")
    argv = [unshare, "--user", "--map-current-user", "--keep-caps", "--mount"]
    argv += ["/bin/sh", "-c", _HOLD_OVERLAYS, "workbench-sandbox", *map(str, layered)]
    search_path = os.environ.get("PATH", "") + os.pathsep + os.defpath
    holder = processes.start(argv, cwd=place, env={"PATH": search_path})
    mounted = {number: layered[number] for number in _mounted(holder)}
    if not set(real) <= set(mounted.values()):
        processes.kill(holder)
        return None
    processes.keep(holder)
    root = Path(f"/proc/{holder.pid}/root")
    from_here = root / place.relative_to("/")
    return Layers(
        sources={folder: place / str(number) for number, folder in mounted.items()},
        mirrors=[
            Mirror(folder, from_here / str(number), writes=from_here / f"{number}.upper")
            for number, folder in mounted.items()
        ],
        enter=(nsenter, f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"),
        root=root,
        holder=holder,
    )


def _mounted(holder: Process) -> list[int]:
    assert holder.stdout
    return [int(number) for number in holder.stdout.readline().split()[1:]]


def _is_ours(folder: Path) -> bool:
    """An overlay could not write to the folder of another user or group."""
    status = folder.stat()
    return (status.st_uid, status.st_gid) == (os.getuid(), os.getgid())


def copies(real: list[Path], folders: Folders) -> Layers:
    """Copy each folder. Slower than overlays, but works everywhere."""
    sources = {folder: folders.get(f"copies/{number}") for number, folder in enumerate(real)}
    return Layers(sources, [Mirror(folder, copy) for folder, copy in sources.items()])
