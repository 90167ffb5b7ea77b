"""Tells a hook that the sandbox broke from one that gave its own answer."""

import os
import re
import shlex
from pathlib import Path

from workbench.engine.jobs import Command, McpCall, Result
from workbench.handlers import toolchains
from workbench.handlers.homes import SECRETS, real_homes
from workbench.handlers.sandbox.mentions import Mentions
from workbench.handlers.sandbox.mounts import MountTable

_UNSANDBOXED = 'If you trust it, run it with `--copy` (`sandbox="copy"`).'
NO_NETWORK = f"It tried to reach the network, which the sandbox refuses. {_UNSANDBOXED}"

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
    r"|(?:can't|cannot|could not) (?:open|find|create|cd)|does not exist|missing|ENOENT"
    r"|permission denied"
)
# These describe our own shell or session, and the real agent would not pass them on as they are.
_VARIABLE_OF_OUR_SESSION = re.compile(
    r"_|(?:OLD)?PWD|SHLVL|HOSTNAME|TE?MP(?:DIR)?|COLUMNS|LINES|OPT(?:IND|ARG)|IFS|PS\d"
    r"|(?:BASH|XDG|WORKBENCH|CLAUDE|CODEX|GEMINI|COPILOT|CURSOR)_(?!.*(?:KEY|TOKEN)).*"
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
            return _withheld(result, needs(hidden))
    return Result("could not start", None, duration=result.duration, detail=f"{cause}: {name}.")


def review(
    job: Command | McpCall, result: Result, mounts: MountTable, obstacle: str | None
) -> Result:
    """Withhold the result of a hook that met an obstacle, or whose errors show that it did.

    Its words cannot acquit it: `curl ... || { echo "Blocked by policy" >&2; exit 2; }` sounds
    like a decision, and outside the sandbox it might have made another.
    """
    if result.status == "abandoned":
        return result
    stderr_lines = result.stderr[-_TAIL_CHARACTERS:].strip().splitlines()
    if reason := obstacle or _first_obstacle(stderr_lines, job, mounts):
        return _withheld(result, reason)
    return result


def hidden_mentions(
    named: Mentions, job: Command | McpCall, mounts: MountTable
) -> dict[Path, Path]:
    """For each hidden path that a hook names, the real file or folder.

    Keys are left out: guards name those to protect them, and may resolve their paths to do so.
    """
    secrets = [home / name for home in real_homes() for name in SECRETS]
    hidden = {}
    for path in named.paths | named.folders:
        if mounts.kind(path) in ("real", "layer"):
            path = Path(os.path.realpath(path))  # a link may lead out of sight
        if path.name == ".git" or path.is_relative_to("/dev") or path.is_relative_to("/proc"):
            continue
        for real in _real_paths(path, job, mounts):
            if _is_hidden(real, mounts) and not any(map(real.is_relative_to, secrets)):
                hidden[path] = real
    return hidden


def hidden_variable(named: Mentions, job: Command | McpCall) -> str | None:
    """The reason to withhold a hook that reads a variable of the user's which it does not get."""
    passed = toolchains.inherited()
    for name in sorted(named.variables):
        is_hidden = os.environ.get(name) and name not in job.env and name not in passed
        if is_hidden and not _VARIABLE_OF_OUR_SESSION.fullmatch(name):
            return (
                f"It reads ${name}, which the sandbox hides. "
                f"Pass it with `--env {name}=VALUE`, or in `bench.env`."
            )
    return None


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
        return f"It tried to write where the sandbox is read-only ({line.strip()}). {_UNSANDBOXED}"
    if not _mentions(_MISSING_FILE_ERROR, line, job):
        return None
    for name in _PATH_WITHOUT_SPACES.findall(line) + _ABSOLUTE_PATH.findall(line):
        if "\0" in name or quotes(job, name):
            continue
        if hidden := _hidden_path(job.cwd / name, job, mounts):
            return needs(hidden)
    return None


def quotes(job: Command | McpCall, name: str) -> bool:
    """Whether the call itself holds this path, and not merely a longer one."""
    return bool(re.search(rf"{re.escape(name)}(?![\w/.-])", job.stdin))


def _hidden_path(path: Path, job: Command | McpCall, mounts: MountTable) -> Path | None:
    """The real file or folder that the hook would have found at this path, or created it in."""
    if mounts.kind(path) != "scratch":
        if _is_hidden(path, mounts):
            return Path(os.path.normpath(path))
        path = Path(os.path.realpath(path))
    for real in _real_paths(path, job, mounts):
        for place in (real, real.parent):
            if _is_hidden(place, mounts):
                return place
    return None


def _real_paths(path: Path, job: Command | McpCall, mounts: MountTable) -> list[Path]:
    """What a path stands for outside the sandbox, where `$HOME` is the real one."""
    home = Path(job.env.get("HOME", "/"))
    if path.is_relative_to(home) and mounts.kind(home) == "scratch":
        return [real_home / path.relative_to(home) for real_home in real_homes()]
    return [path]


def _is_hidden(real: Path, mounts: MountTable) -> bool:
    return os.path.exists(real) and not mounts.has_folder(real) and real not in real_homes()


def needs(path: Path) -> str:
    whole = path
    if path.parent.name == "bin" and os.path.exists(path.parent.parent / "pyvenv.cfg"):
        whole = path.parent.parent  # a venv's program is of no use alone
    return (
        f"It needs {path}, which the sandbox hides. "
        f"Show it with `--expose {shlex.quote(str(whole))}`, or `expose=` in Python."
    )


def _withheld(result: Result, reason: str) -> Result:
    return result._replace(status="withheld", detail=reason)
