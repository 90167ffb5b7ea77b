"""Follows a path as a hook does: through the sandbox's mounts, and the links in them."""

import os
from pathlib import Path
from typing import NamedTuple

from workbench.handlers.sandbox.mounts import MountKind, MountTable

_MOST_LINKS = 40  # as in Linux


class Place(NamedTuple):
    """Where a path leads. Paths are text here, since a hook may use a hundred thousand.

    Attributes:
        kind: That of the mount in which it lies.
        stored: Where this process finds what the hook finds there. Empty if nothing can be there.
    """

    path: str
    kind: MountKind
    stored: str


class View:
    """It remembers folders, so it is for one moment. `root` is that of the layers' namespace."""

    def __init__(self, mounts: MountTable, root: Path) -> None:
        self._points = mounts.by_text
        self._root = str(root).rstrip("/")
        self._folders = {"": Place("/", "hidden", "")}

    def place(self, path: str, follow: bool = True, links: int = 0) -> Place:
        """Without `follow`, a link at the path's end is the place itself."""
        folder, _, name = path.rpartition("/")
        parent = self._folder(folder, links)
        if name in ("", "."):
            return parent
        if name == "..":
            return self._folder(parent.path.rpartition("/")[0], links)
        here = f"{parent.path.rstrip('/')}/{name}"
        if mount := self._points.get(here):
            stored = "" if mount.kind == "hidden" else f"{self._root}{mount.source}"
            place = Place(here, mount.kind, stored)
            is_link = mount.kind == "link"
        else:
            place = Place(here, parent.kind, parent.stored and f"{parent.stored}/{name}")
            is_link = follow and os.path.islink(place.stored)
        if not (follow and is_link) or links > _MOST_LINKS:
            return place
        try:
            target = os.readlink(place.stored)
        except OSError:  # another hook has just removed it
            return place
        return self.place(os.path.join(parent.path, target), links=links + 1)

    def _folder(self, path: str, links: int) -> Place:
        # From the top down, since a deep path would exhaust the stack.
        if path not in self._folders:
            above = ""
            for name in path.split("/")[1:]:
                above += f"/{name}"
                if above not in self._folders:
                    self._folders[above] = self.place(above, links=links)
        return self._folders[path]
