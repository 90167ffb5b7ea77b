"""Codex has no tool to write or edit a file but `apply_patch`, whose one argument is a patch."""

import re
from collections.abc import Iterator, Mapping

from workbench.engine.steps import Call, edit, write

_FILE = r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n"


def patch_for(path: str, change: Mapping[str, str]) -> str:
    """The patch that makes a neutral write or edit."""
    if "content" in change:
        body = f"*** Add File: {path}\n{_marked('+', change['content'])}"
    else:
        body = f"*** Update File: {path}\n@@\n{_marked('-', change['old'])}{_marked('+', change['new'])}"
    return f"*** Begin Patch\n{body}*** End Patch\n"


def changes(patch: str) -> Iterator[Call]:
    """A patch as neutral calls: a write for each new file, and an edit for each hunk."""
    parts = re.split(_FILE, patch)
    for verb, path, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if verb == "Add":
            yield write(path.strip(), "".join(f"{line}\n" for line in _side("+", body)))
        elif verb == "Update":
            for hunk in re.split(r"(?m)^@@.*\n", body):
                old, new = _side(" -", hunk), _side(" +", hunk)
                if old != new:
                    yield edit(path.strip(), "\n".join(old), "\n".join(new))


def report(patch: str) -> str:
    """What the tool prints of a patch that applied."""
    letters = {"Add": "A", "Update": "M", "Delete": "D"}
    listed = "".join(f"{letters[verb]} {path}\n" for verb, path in re.findall(_FILE, patch))
    return f"Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess. Updated the following files:\n{listed}"


def _marked(mark: str, text: str) -> str:
    return (
        "".join(f"{mark}{line}\n" for line in text.removesuffix("\n").split("\n")) if text else ""
    )


def _side(marks: str, hunk: str) -> list[str]:
    return [line[1:] for line in hunk.split("\n") if line.startswith(tuple(marks))]
