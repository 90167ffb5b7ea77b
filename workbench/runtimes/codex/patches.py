"""Patches for `apply_patch`, which is Codex's only tool for writing or editing a file."""

import re
from collections.abc import Iterator, Mapping

from workbench.engine.steps import Call, edit, write

_FILE_HEADER = r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n"
_ANY_PATH = r"(?m)^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)"
_HUNK_HEADER = r"(?m)^@@.*\n"
_STATUS_LETTERS = {"Add": "A", "Update": "M", "Delete": "D"}


def patch_for(path: str, change: Mapping[str, str]) -> str:
    """The patch that makes a neutral write or edit."""
    if "content" in change:
        body = f"*** Add File: {path}\n{_prefixed('+', change['content'])}"
    else:
        hunk = _prefixed("-", change["old"]) + _prefixed("+", change["new"])
        body = f"*** Update File: {path}\n@@\n{hunk}"
    return f"*** Begin Patch\n{body}*** End Patch\n"


def changes(patch: str) -> Iterator[Call]:
    """A patch as neutral calls: a write for each new file, and an edit for each hunk."""
    # The split gives the text before the first header, then each file's verb, path and body.
    parts = re.split(_FILE_HEADER, patch)
    for verb, path, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if verb == "Add":
            yield write(path.strip(), "".join(f"{line}\n" for line in _lines(body, "+")))
        elif verb == "Update":
            for hunk in re.split(_HUNK_HEADER, body):
                old = _lines(hunk, " ", "-")
                new = _lines(hunk, " ", "+")
                if old != new:
                    yield edit(path.strip(), "\n".join(old), "\n".join(new))


def paths(patch: str) -> list[str]:
    """Every file that a patch adds, changes, deletes or moves another to."""
    return [path.strip() for path in re.findall(_ANY_PATH, patch)]


def report(patch: str) -> str:
    """What the tool prints of a patch that applied."""
    text = "Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess. Updated the following files:\n"
    for verb, path in re.findall(_FILE_HEADER, patch):
        text += f"{_STATUS_LETTERS[verb]} {path}\n"
    return text


def _prefixed(prefix: str, text: str) -> str:
    if not text:
        return ""
    return "".join(f"{prefix}{line}\n" for line in text.removesuffix("\n").split("\n"))


def _lines(hunk: str, *prefixes: str) -> list[str]:
    """The lines that start with one of these characters, without it."""
    return [line[1:] for line in hunk.split("\n") if line.startswith(prefixes)]
