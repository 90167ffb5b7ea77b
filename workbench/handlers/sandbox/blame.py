"""Tells a hook that the sandbox broke from one that gave its own answer."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from workbench.engine.jobs import Command, McpCall, Result
from workbench.handlers.homes import real_homes
from workbench.handlers.sandbox.view import View

_BLOCKING_EXIT = 2
# An overlay answers "value too large" to a write at a file of another group.
_READ_ONLY = r": .+: (?:Read-only file system|Value too large for defined)|\[Errno (?:30|75)\]|EROFS: |EOVERFLOW: "
_MISSING = (
    r"(?i)no such file|not found|directory nonexistent|(?:can't|cannot|could not) (?:open|find|create)"
    r"|does not exist|missing|ENOENT"
)
_EXCUSE = (
    r"(?i)unreachable|unavailable|offline|\bdown\b|timed? ?out|fail(?:ed|ing|ure)|errno|exception|URLError"
    r"|(?:not|n't|unable to) (?:be )?"
    r"(?:reach|connect|resolve|contact|verify|fetch|load|read|respond|available)"
    r"|connection|network error|no (?:answer|reply|response)|curl: |wget: |ECONN|EAI_AGAIN"
)
_NETWORK = "It tried to reach the network, which the sandbox refuses."
_LAST_CHARACTERS = 20_000  # of stderr, where the complaints are


def not_started(job: Command | McpCall, result: Result, view: View | None) -> Result:
    """The result when bubblewrap complained instead of starting the program."""
    complaint = result.stderr.strip()
    attempt = re.fullmatch(r"(?s)bwrap: (?:execvp|Can't chdir to) (.*): (.*)", complaint)
    if not attempt:
        return _withheld(result, f"The sandbox could not be set up ({complaint}).")
    name, cause = attempt.groups()
    if view and "/" in name and (hidden := _hidden(job.cwd / name, job, view)):
        return _withheld(result, _needs(hidden))
    return Result("could not start", None, duration=result.duration, detail=f"{cause}: {name}.")


def review(job: Command | McpCall, result: Result, view: View, tried_network: bool) -> Result:
    """Withhold a result that the sandbox caused. One that it may merely have touched gets a remark."""
    if result.status == "abandoned":
        return result
    lines = result.stderr[-_LAST_CHARACTERS:].strip().splitlines()
    obstacle = next(filter(None, (_obstacle(line, job, view) for line in lines)), None)
    reason = obstacle or (_NETWORK if tried_network else None)
    if not reason:
        return result
    words = _own_words(result, lines)
    if words and not _obstacle(words, job, view) and not _says(_EXCUSE, words, job):
        remark = (
            f"{reason} It answered all the same, and might answer otherwise outside the sandbox."
        )
        return result._replace(detail=f"{result.detail} {remark}".strip())
    return _withheld(result, reason)


def _own_words(result: Result, stderr: list[str]) -> str:
    """What a hook said last, if it ended in a way that hooks choose."""
    if result.status != "finished":
        return ""
    if result.exit_code == _BLOCKING_EXIT and stderr:
        return stderr[-1]
    return (
        result.stdout[-_LAST_CHARACTERS:].strip() if result.exit_code in (0, _BLOCKING_EXIT) else ""
    )


def _says(pattern: str, text: str, job: Command | McpCall) -> bool:
    """Guards quote the call that they refuse, so what the payload holds is no evidence."""
    return any(found not in job.stdin for found in re.findall(pattern, text))


def _obstacle(line: str, job: Command | McpCall, view: View) -> str | None:
    line = line[:1000]
    if re.search(_READ_ONLY, line) and "ead-only file system" not in job.stdin:
        return f"It tried to write where the sandbox is read-only ({line.strip()})."
    if not _says(_MISSING, line, job):
        return None
    hidden = (_hidden(job.cwd / name, job, view) for name in _paths(line) if name not in job.stdin)
    return next((_needs(path) for path in hidden if path), None)


def _paths(line: str) -> Iterator[str]:
    """Whatever may be a path in a message, with spaces or without."""
    for pattern in (r"[^\s'\"`:,()\u2018\u2019]*/[^\s'\"`:,()\u2018\u2019]*", r"/[^'\"`:\u2019]*"):
        yield from (name for name in re.findall(pattern, line) if "\0" not in name)


def _hidden(path: Path, job: Command | McpCall, view: View) -> Path | None:
    """The real file or folder that the hook would have found at this path, or created it in."""
    home = Path(job.env.get("HOME", "/"))
    if path.is_relative_to(home) and view.kind(home) == "scratch":
        wanted = [real / path.relative_to(home) for real in real_homes()]
    else:
        wanted = [Path(os.path.realpath(path))]
        if view.shows(wanted[0]):
            return None
    for real in wanted:
        for place in (real, real.parent):
            if os.path.exists(place) and place not in real_homes() and not view.has_folder(place):
                return place
    return None


def _needs(path: Path) -> str:
    return f"It needs {path}, which the sandbox hides."


def _withheld(result: Result, reason: str) -> Result:
    return result._replace(status="withheld", detail=reason)
