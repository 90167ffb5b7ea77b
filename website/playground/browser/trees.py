"""Folders as JSON, since the engine and a hook each have a file system of their own."""

import os
import stat
from collections.abc import Iterable

Tree = dict[str, tuple[int, str]]
"""By absolute path: the mode, and a file's bytes as Latin-1 or a link's target."""


def read_tree(folders: Iterable[str]) -> Tree:
    """All that lies below the folders. A folder comes before what it holds."""
    tree: Tree = {}
    for folder in folders:
        for parent, subfolders, files in os.walk(folder):
            for name in sorted(subfolders + files):
                path = os.path.join(parent, name)
                tree[path] = _entry(path)
    return tree


def _entry(path: str) -> tuple[int, str]:
    mode = os.lstat(path).st_mode
    if stat.S_ISLNK(mode):
        return mode, os.readlink(path)
    if not stat.S_ISREG(mode):
        return mode, ""
    with open(path, "rb") as file:
        return mode, file.read().decode("latin-1")


def write_tree(folders: Iterable[str], tree: Tree) -> None:
    """Make the folders hold this tree and no more. What is right already is not touched."""
    roots = tuple(f"{folder}/" for folder in folders)
    for root in roots:
        os.makedirs(root, exist_ok=True)
    present = read_tree(root.removesuffix("/") for root in roots)
    for path, entry in reversed(present.items()):
        wanted = tree.get(path)
        if stat.S_ISDIR(entry[0]):
            if not wanted or not stat.S_ISDIR(wanted[0]):
                os.rmdir(path)
        elif not wanted or entry != tuple(wanted):
            os.unlink(path)
    for path, (mode, content) in tree.items():
        # A hook may have written this tree, so no path of it may lead out, by `..` or by a link.
        parent = os.path.dirname(path)
        is_inside = path.startswith(roots) and os.path.realpath(parent) == parent
        if is_inside and not os.path.lexists(path):
            _create(path, mode, content)


def _create(path: str, mode: int, content: str) -> None:
    if stat.S_ISDIR(mode):
        os.mkdir(path)
    elif stat.S_ISLNK(mode):
        os.symlink(content, path)
    else:
        with open(path, "wb") as file:
            file.write(content.encode("latin-1"))
        os.chmod(path, stat.S_IMODE(mode) | stat.S_IRUSR)
