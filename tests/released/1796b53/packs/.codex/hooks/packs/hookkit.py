"""What the packs' hooks share: the payload, their settings and state, and their ways to answer."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

Json = dict[str, Any]

PROJECT = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or ".")
STATE = os.path.join(PROJECT, ".hook-state")


class Ask(NamedTuple):
    """An objection that the user may overrule. One that is plain text denies the call."""

    reason: str


def payload() -> Json:
    event = json.loads(sys.stdin.buffer.read())
    if not isinstance(event, dict):
        raise ValueError("the payload is not a JSON object")
    return event


def settings(pack: str) -> Json:
    """A pack's settings, which lie beside its script."""
    found: Json = json.loads(read(os.path.join(os.path.dirname(__file__), f"{pack}.json")))
    return found


def guard(pack: str, objection: Callable[[Json], str | Ask | None]) -> None:
    """Answer with the objection to a call, if there is one. Deny a call that cannot be judged."""
    try:
        found = objection(payload())
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        print(f"{pack} cannot judge this call, and so blocks it ({cause}).", file=sys.stderr)
        sys.exit(2)
    if isinstance(found, Ask):
        decide("ask", found.reason)
    elif found:
        decide("deny", found)
        print(found, file=sys.stderr)
        sys.exit(2)  # This blocks even where a shell profile's greeting spoils the JSON.


def strictest(objections: list[str | Ask]) -> str | Ask | None:
    """The first objection that denies, or else the first that asks."""
    return min(objections, key=lambda objection: isinstance(objection, Ask), default=None)


def decide(decision: str, reason: str) -> None:
    answer = {
        "hookEventName": "PreToolUse",
        "permissionDecision": decision,
        "permissionDecisionReason": reason,
    }
    print(json.dumps({"hookSpecificOutput": answer}))


def tell_model(event: str, text: str) -> None:
    print(json.dumps({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}))


def keep_going(reason: str) -> None:
    """On Stop: the model reads the reason, and the turn goes on."""
    print(json.dumps({"decision": "block", "reason": reason}))


def edited_file(event: Json) -> str | None:
    """The file that a tool has written, by its path in the project; None if it lies elsewhere."""
    cwd = event.get("cwd") or PROJECT
    path = os.path.realpath(os.path.join(cwd, event["tool_input"]["file_path"]))
    if not inside(path, PROJECT) or not os.path.isfile(path):
        return None
    return os.path.relpath(path, PROJECT)


def inside(path: str, folder: str) -> bool:
    """Whether a path is the folder, or lies below it."""
    return os.path.commonpath([path, folder]) == folder


def read(path: str) -> str:
    """A file's text, from the project's top; empty if there is no such file."""
    try:
        with open(os.path.join(PROJECT, path), encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except (FileNotFoundError, IsADirectoryError):
        return ""


def append(path: str, text: str) -> None:
    """Add to a file that only its owner can read. The state folder keeps itself out of git."""
    path = os.path.join(PROJECT, path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as file:
        file.write(text.encode(errors="replace"))
    if inside(path, STATE) and not os.path.exists(ignore := os.path.join(STATE, ".gitignore")):
        append(ignore, "*\n")


def session_file(pack: str, event: Json) -> str:
    """Where a pack keeps what it knows of this session."""
    session = str(event.get("session_id") or "session")
    return os.path.join(STATE, pack, re.sub(r"\W", "-", session)[:100])


def git(*arguments: str) -> str | None:
    """What git prints in the project; None if it fails, or is not installed."""
    import subprocess  # slow to import, and most calls do not need it

    command = ["git", "-c", "core.quotePath=false", *arguments]
    try:
        done = subprocess.run(command, cwd=PROJECT, capture_output=True)
    except FileNotFoundError:
        return None
    return None if done.returncode else done.stdout.decode(errors="replace")


def changed_files() -> list[str] | None:
    """The files that differ from the last commit, new ones included; None with no commit."""
    tracked = git("diff", "HEAD", "--name-only", "--relative", "-z")
    if tracked is None:
        return None
    new = git("ls-files", "--others", "--exclude-standard", "-z") or ""
    return sorted(filter(None, (tracked + new).split("\0")))
