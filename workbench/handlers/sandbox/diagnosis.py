"""Tells a hook that the sandbox broke from one that gave its own answer."""

import os
import re
from pathlib import Path

from workbench.engine.jobs import Command, McpCall, Result
from workbench.handlers.homes import real_homes
from workbench.handlers.sandbox.mounts import MountTable

_BLOCKING_EXIT = 2
_TAIL_CHARACTERS = 20_000  # errors are at the end of the output
_LINE_CHARACTERS = 1000

_BWRAP_START_ERROR = re.compile(r"(?s)bwrap: (?:execvp|Can't chdir to) (.*): (.*)")
# An overlay answers "value too large" to a write at a file of another group.
_READ_ONLY_ERROR = re.compile(
    r": .+: (?:Read-only file system|Value too large for defined)"
    r"|\[Errno (?:30|75)\]|EROFS: |EOVERFLOW: "
)
_MISSING_FILE_ERROR = re.compile(
    r"(?i)no such file|not found|directory nonexistent"
    r"|(?:can't|cannot|could not) (?:open|find|create)|does not exist|missing|ENOENT"
)
# What a hook says when it answers only because something that it needs has failed.
_FAILURE_WORDS = re.compile(
    r"(?i)unreachable|unavailable|offline|\bdown\b|timed? ?out|fail(?:ed|ing|ure)"
    r"|errno|exception|URLError"
    r"|(?:not|n't|unable to) (?:be )?"
    r"(?:reach|connect|resolve|contact|verify|fetch|load|read|respond|available)"
    r"|connection|network error|no (?:answer|reply|response)|curl: |wget: |ECONN|EAI_AGAIN"
)
_PATH_WITHOUT_SPACES = re.compile(r"[^\s'\"`:,()\u2018\u2019]*/[^\s'\"`:,()\u2018\u2019]*")
_ABSOLUTE_PATH = re.compile(r"/[^'\"`:\u2019]*")


def not_started(job: Command | McpCall, result: Result, mounts: MountTable | None) -> Result:
    """The result when bubblewrap printed an error instead of starting the program.

    `mounts` is None for a hook from which nothing is hidden.
    """
    error = result.stderr.strip()
    start_error = _BWRAP_START_ERROR.fullmatch(error)
    if not start_error:
        return _withheld(result, f"The sandbox could not be set up ({error}).")
    name, cause = start_error.groups()
    if mounts and "/" in name:
        hidden = _hidden_path(job.cwd / name, job, mounts)
        if hidden:
            return _withheld(result, _needs(hidden))
    return Result("could not start", None, duration=result.duration, detail=f"{cause}: {name}.")


def review(
    job: Command | McpCall, result: Result, mounts: MountTable, tried_network: bool
) -> Result:
    """Withhold a result that the sandbox caused. Add a note to one that it may have affected."""
    if result.status == "abandoned":
        return result
    stderr_lines = result.stderr[-_TAIL_CHARACTERS:].strip().splitlines()
    reason = _first_obstacle(stderr_lines, job, mounts)
    if not reason and tried_network:
        reason = "It tried to reach the network, which the sandbox refuses."
    if not reason:
        return result

    answer = _answer_text(result, stderr_lines)
    if not answer or _obstacle(answer, job, mounts) or _mentions(_FAILURE_WORDS, answer, job):
        return _withheld(result, reason)
    note = f"{reason} It answered all the same, and might answer otherwise outside the sandbox."
    return result._replace(detail=f"{result.detail} {note}".strip())


def _answer_text(result: Result, stderr_lines: list[str]) -> str:
    """What a hook said last, if it ended on purpose: with exit 0, or with a block."""
    if result.status != "finished" or result.exit_code not in (0, _BLOCKING_EXIT):
        return ""
    if result.exit_code == _BLOCKING_EXIT and stderr_lines:
        return stderr_lines[-1]
    return result.stdout[-_TAIL_CHARACTERS:].strip()


def _mentions(pattern: re.Pattern[str], text: str, job: Command | McpCall) -> bool:
    """Whether the hook's own words match. Guards quote the call, so its words do not count."""
    return any(found not in job.stdin for found in pattern.findall(text))


def _first_obstacle(lines: list[str], job: Command | McpCall, mounts: MountTable) -> str | None:
    for line in lines:
        if obstacle := _obstacle(line, job, mounts):
            return obstacle
    return None


def _obstacle(line: str, job: Command | McpCall, mounts: MountTable) -> str | None:
    """How the sandbox got in the hook's way, if this line of output shows that it did."""
    line = line[:_LINE_CHARACTERS]
    quotes_the_call = "ead-only file system" in job.stdin  # "Read" or "read"
    if _READ_ONLY_ERROR.search(line) and not quotes_the_call:
        return f"It tried to write where the sandbox is read-only ({line.strip()})."
    if not _mentions(_MISSING_FILE_ERROR, line, job):
        return None
    for name in _PATH_WITHOUT_SPACES.findall(line) + _ABSOLUTE_PATH.findall(line):
        if "\0" in name or name in job.stdin:
            continue
        if hidden := _hidden_path(job.cwd / name, job, mounts):
            return _needs(hidden)
    return None


def _hidden_path(path: Path, job: Command | McpCall, mounts: MountTable) -> Path | None:
    """The real file or folder that the hook would have found at this path, or created it in."""
    home = Path(job.env.get("HOME", "/"))
    if path.is_relative_to(home) and mounts.kind(home) == "scratch":
        real_paths = [real_home / path.relative_to(home) for real_home in real_homes()]
    else:
        real_paths = [Path(os.path.realpath(path))]
        if mounts.shows(real_paths[0]):
            return None
    for real in real_paths:
        for place in (real, real.parent):
            if os.path.exists(place) and place not in real_homes() and not mounts.has_folder(place):
                return place
    return None


def _needs(path: Path) -> str:
    return f"It needs {path}, which the sandbox hides."


def _withheld(result: Result, reason: str) -> Result:
    return result._replace(status="withheld", detail=reason)
