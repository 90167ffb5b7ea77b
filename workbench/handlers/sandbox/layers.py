"""Throw-away versions of real folders, which all of a host's hooks share.

An overlay costs nothing however large the project is. It is mounted once, in a namespace that an idle
process holds and each hook enters: mounts of their own would not see each other's writes.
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
    """`sources` maps real folders to their stand-ins, as seen after `enter`, or from here under `root`."""

    sources: dict[Path, Path]
    enter: tuple[str, ...] = ()
    root: Path = Path("/")
    holder: Process | None = None


def overlays(real: list[Path], folders: Folders, processes: Processes) -> Layers | None:
    """None where the system has no overlays for us, or they could not write the folder of another user or group."""
    unshare, nsenter = shutil.which("unshare"), shutil.which("nsenter")
    owners = {(status.st_uid, status.st_gid) for status in map(os.stat, real)}
    if not unshare or not nsenter or owners != {(os.getuid(), os.getgid())}:
        return None
    place = folders.get("overlays")
    argv = [unshare, "--user", "--map-current-user", "--keep-caps", "--mount"]
    argv += ["/bin/sh", "-c", _HOLD_OVERLAYS, "workbench-sandbox", *map(str, real)]
    holder = processes.start(
        argv, place, {"PATH": os.environ.get("PATH", "") + os.pathsep + os.defpath}
    )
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
    sources = {folder: folders.get(f"copies/{number}") for number, folder in enumerate(real)}
    for folder, copy in sources.items():
        copy_folder(folder, copy)
    return Layers(sources)
