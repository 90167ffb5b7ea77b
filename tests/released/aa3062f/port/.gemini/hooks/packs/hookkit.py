"""What the packs' hooks share: the payload, their settings, their state, and their ways to answer."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]

PROJECT = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or ".")
STATE = os.path.join(PROJECT, ".hook-state")


def payload() -> Json:
    event = json.loads(sys.stdin.buffer.read())
    if not isinstance(event, dict):
        raise ValueError("the payload is not a JSON object")
    return event


def settings(pack: str) -> Json:
    """A pack's settings, which lie beside its script."""
    found: Json = json.loads(read(os.path.join(os.path.dirname(__file__), f"{pack}.json")))
    return found


def guard(pack: str, objection: Callable[[Json], str | None]) -> None:
    """Deny the call if there is an objection to it, and also if it cannot be judged."""
    try:
        reason = objection(payload())
    except Exception as error:
        print(f"{pack} cannot judge this call, and so blocks it ({type(error).__name__}: {error}).", file=sys.stderr)
        sys.exit(2)
    if reason:
        answer = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
        print(json.dumps({"hookSpecificOutput": answer}))
        print(reason, file=sys.stderr)
        sys.exit(2)  # This blocks even where a shell profile's greeting spoils the JSON.


def tell_model(event: str, text: str) -> None:
    print(json.dumps({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}))


def keep_going(reason: str) -> None:
    """On Stop: the model reads the reason, and the turn goes on."""
    print(json.dumps({"decision": "block", "reason": reason}))


def edited_file(event: Json) -> str | None:
    """The file that a tool has written, by its path within the project; None if it is not one of the project's."""
    path = os.path.realpath(os.path.join(event.get("cwd") or PROJECT, event["tool_input"]["file_path"]))
    return os.path.relpath(path, PROJECT) if inside(path, PROJECT) and os.path.isfile(path) else None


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
    return os.path.join(STATE, pack, re.sub(r"\W", "-", str(event.get("session_id") or "session"))[:100])


def git(*arguments: str) -> str | None:
    """What git prints in the project; None if it fails, or is not installed."""
    import subprocess

    try:
        done = subprocess.run(["git", "-c", "core.quotePath=false", *arguments], cwd=PROJECT, capture_output=True)
    except FileNotFoundError:
        return None
    return None if done.returncode else done.stdout.decode(errors="replace")


def changed_files() -> list[str] | None:
    """The files that differ from the last commit, new ones included; None where there is no commit."""
    tracked = git("diff", "HEAD", "--name-only", "--relative", "-z")
    if tracked is None:
        return None
    new = git("ls-files", "--others", "--exclude-standard", "-z") or ""
    return sorted(filter(None, (tracked + new).split("\0")))
