#!/usr/bin/env python3
"""PreToolUse: deny a call that names a file of secrets, through any tool or the shell."""

from __future__ import annotations

from hookkit import Json, settings
from protectedfiles import protected_by, uses
from shelltools import guard_shells


def objection(event: Json) -> str | None:
    chosen = settings("protect-env-files")
    for use in uses(event, scripts=True):
        if protected_by(use, chosen["files"], chosen["allow"]):
            return (
                f"{use.word} holds secrets, so it may not be read or changed. "
                "Use an example file, or ask the user."
            )
    return None


if __name__ == "__main__":
    guard_shells("protect-env-files", objection)
