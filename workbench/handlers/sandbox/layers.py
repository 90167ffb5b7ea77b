"""Throw-away versions of real folders, which all of a host's hooks share.

An overlay costs nothing however large the project is. It is mounted once, in a namespace that an
idle process holds and each hook enters. With a mount each, hooks would not see each other's writes.
"""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from workbench.handlers.folders import Folders, copy_folder
from workbench.handlers.processes import Process, Processes

_HOLD_OVERLAYS = """
set -e
mount -t tmpfs -o mode=700 layers "$PWD"
cd "$PWD"
n=0
for folder; do
  mkdir $n $n.upper $n.work
  chmod --reference="$folder" $n.upper
  ln -s "$folder" $n.lower
  mount -t overlay -o "userxattr,lowerdir=$n.lower,upperdir=$n.upper,workdir=$n.work" layer $n
  n=$((n + 1))
done
echo ready
read -r never
"""


class Layers(NamedTuple):
    """The throw-away folders, and how to reach them.

    Attributes:
        sources: For each real folder, its throw-away version, as seen after `enter`.
        enter: A command prefix that enters the overlays' namespace.
        root: Where this process finds the root of that namespace.
        holder: The idle process that keeps the namespace alive.
    """

    sources: dict[Path, Path]
    enter: tuple[str, ...] = ()
    root: Path = Path("/")
    holder: Process | None = None


def overlays(real: list[Path], folders: Folders, processes: Processes) -> Layers | None:
    """Mount an overlay on each folder. None where that is not possible."""
    unshare = shutil.which("unshare")
    nsenter = shutil.which("nsenter")
    if not unshare or not nsenter:
        return None
    owners = {(status.st_uid, status.st_gid) for status in map(os.stat, real)}
    if owners != {(os.getuid(), os.getgid())}:
        return None  # an overlay could not write to the folder of another user or group
    place = folders.get("overlays")
    argv = [unshare, "--user", "--map-current-user", "--keep-caps", "--mount"]
    argv += ["/bin/sh", "-c", _HOLD_OVERLAYS, "workbench-sandbox", *map(str, real)]
    search_path = os.environ.get("PATH", "") + os.pathsep + os.defpath
    holder = processes.start(argv, cwd=place, env={"PATH": search_path})
    if not holder.stdout or holder.stdout.readline() != b"ready\n":
        processes.kill(holder)
        return None
    processes.keep(holder)
    return Layers(
        sources={folder: place / str(number) for number, folder in enumerate(real)},
        enter=(nsenter, f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"),
        root=Path(f"/proc/{holder.pid}/root"),
        holder=holder,
    )


def copies(real: list[Path], folders: Folders) -> Layers:
    """Copy each folder. Slower than overlays, but works everywhere."""
    sources = {folder: folders.get(f"copies/{number}") for number, folder in enumerate(real)}
    for folder, copy in sources.items():
        copy_folder(folder, copy)
    return Layers(sources)
