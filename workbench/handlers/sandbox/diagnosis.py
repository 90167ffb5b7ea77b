"""Tells a hook that the sandbox got in the way of from one that gave its own answer.

Its words cannot acquit it: `curl ... || { echo "Blocked by policy" >&2; exit 2; }` sounds like a
decision, and outside the sandbox it might have made another.
"""

import os
import re
import shlex
from collections.abc import Sequence

from workbench import shortages
from workbench.engine.jobs import Command, McpCall, Result
from workbench.handlers.homes import real_homes, shows_credentials
from workbench.handlers.sandbox import program_variables
from workbench.handlers.sandbox.mentions import Mentions
from workbench.handlers.sandbox.misses import Miss
from workbench.handlers.sandbox.package_switches import PackageSwitches
from workbench.handlers.sandbox.tracer import Lookup
from workbench.handlers.sandbox.view import View
from workbench.reading.needs.exclusions import may_be_secret

_UNSANDBOXED = 'If you trust it, run it with `--copy` (`sandbox="copy"`).'
NO_NETWORK = f"It tried to reach the network, which the sandbox refuses. {_UNSANDBOXED}"
TOO_SLOW = f"It timed out, and the sandbox had slowed it down. {_UNSANDBOXED}"

_UNTRACED = (
    "This system does not let the sandbox trace hooks, so a hidden file whose path the hook "
    "computes would go unnoticed."
)

_TAIL_CHARACTERS = 20_000  # errors are at the end of the output

_BWRAP_START_ERROR = re.compile(r"(?s)bwrap: (?:execvp|Can't chdir to) (.*): (.*)")
# An overlay answers "value too large" to a write at a file of another group.
_READ_ONLY_ERROR = re.compile(
    r": .{1,1000}: (?:Read-only file system|Value too large for defined)"
    r"|\[Errno (?:30|75)\]|EROFS: |EOVERFLOW: "
)
_UV_OFFLINE_ERROR = re.compile(r"the network was disabled|connectivity is disabled|offline mode")
_UV_CACHE_ENTRY = re.compile(r"/(?:simple|wheels)-v\d+/.*\.(?:rkyv|msgpack|http)$")
# These describe our own shell, or the agent in whose session we were started. The real agent would
# not pass them on as they are.
_VARIABLE_OF_OUR_SESSION = re.compile(
    r"_|(?:OLD)?PWD|SHLVL|HOSTNAME|TE?MP(?:DIR)?|COLUMNS|LINES|OPT(?:IND|ARG)|IFS|PS\d"
    r"|BASH_\w+|WORKBENCH_\w+|XDG_RUNTIME_DIR"
    r"|CLAUDE_(?:PROJECT_DIR|ENV_FILE|PLUGIN_(?:ROOT|DATA)|CODE_(?:ENTRYPOINT|SESSION_ID))"
    r"|(?:GEMINI|CURSOR|COPILOT)_PROJECT_DIR|CODEX_(?:THREAD_ID|SANDBOX\w*)"
)
_LISTS_GIT_SETTINGS = r"\bconfig\b.{0,40}?(?:\blist\b|(?<![\w-])-l\b|--get-regexp)"


def not_started(result: Result) -> tuple[Result, str | None]:
    """For an error of bubblewrap's own: the result, and the program or folder that it names."""
    error = result.stderr.strip()
    shortages.raise_if_named_in(error)
    start_error = _BWRAP_START_ERROR.fullmatch(error)
    if not start_error:
        return withheld(result, f"The sandbox could not be set up ({error})."), None
    name, cause = start_error.groups()
    detail = f"{cause}: {name}."
    return Result("could not start", None, duration=result.duration, detail=detail), name


def withheld(result: Result, reason: str) -> Result:
    return result._replace(status="withheld", detail=reason)


def untraced(result: Result) -> Result:
    """Say that less was seen. Then a hook is held for every hidden file that its code names."""
    return result._replace(detail=f"{result.detail} {_UNTRACED}".strip())


def hidden_variable(
    code: Mentions, job: Command | McpCall, lookups: Sequence[Lookup], packages: PackageSwitches
) -> str | None:
    """The reason to withhold a hook that may read a variable of the user's which it lacks."""
    lacking = [name for name in list(os.environ) if name not in job.env]
    uses = {name: f"It names ${name}" for name in code.variables(lacking)}
    for name, program in program_variables.readers(lacking, lookups).items():
        uses.setdefault(name, f"It starts {program}, and that reads ${name}")
    for name in packages.named(lacking, lookups):
        uses.setdefault(name, f"A package that it loads names ${name}")
    for name, use in uses.items():
        if os.environ.get(name) and not _VARIABLE_OF_OUR_SESSION.fullmatch(name):
            return (
                f"{use}, which you have set and the sandbox hides. "
                f"Pass it with `--env {name}=VALUE`, or in `bench.env`."
            )
    return None


def hidden_git_setting(code: Mentions, keys: Sequence[str]) -> str | None:
    """The same for the keys of the user's git settings that hooks do not get."""
    if not keys or "config" not in code.text:
        return None
    lists_all = re.search(_LISTS_GIT_SETTINGS, code.text)
    for key in keys:
        section = re.escape(key.partition(".")[0])
        # The whole key, or its section alone, as in `git config "alias.$name"`.
        named = rf"(?i)\b(?:{re.escape(key)}\b|{section}\\?\.(?![\w\s]))"
        # A search of the whole list needs no more than a part of the key.
        searched = rf"(?i)\b(?:{section}|{re.escape(key.rpartition('.')[2])})\b"
        if re.search(named, code.text) or (lists_all and re.search(searched, code.text)):
            return (
                f"It names git's setting {key.partition('.')[0]}, which you have set and the "
                "sandbox hides. Show all your git settings, which may hold a token, with "
                "`--expose ~/.gitconfig`, or `expose=` in Python."
            )
    return None


def uncached_package(result: Result, lookups: Sequence[Lookup], view: View) -> str | None:
    """uv is kept offline, so where it would have used the network it only misses in its cache."""
    entries = (path for use, path in lookups if use == "read" and _UV_CACHE_ENTRY.search(path))
    missed = any(not os.path.exists(view.place(path).stored) for path in entries)
    ran_uv = any(use == "run" and path.endswith(("/uv", "/uvx")) for use, path in lookups)
    if missed or (ran_uv and _UV_OFFLINE_ERROR.search(result.stderr[-_TAIL_CHARACTERS:])):
        return (
            "uv needs a package that its cache lacks, and the sandbox has no network. If you trust "
            'it, run it once with `--copy` (`sandbox="copy"`), which fills the cache.'
        )
    return None


def failed_write(job: Command | McpCall, result: Result) -> str | None:
    """An error shows that even a write which programs usually do without was needed."""
    if "ead-only file system" in job.stdin:  # "Read" or "read"
        return None  # guards quote the call
    for line in result.stderr[-_TAIL_CHARACTERS:].splitlines():
        if _READ_ONLY_ERROR.search(line):
            return _read_only(line.strip()[:1000])
    return None


def explain(miss: Miss) -> str:
    path = miss.real
    if miss.cause == "read-only":
        return _read_only(str(path))
    needs = f"It needs {path}, which the sandbox hides."
    if path in real_homes():
        return f"{needs} Show it, without its keys, with `--as-me`, or `as_me=True` in Python."
    if shows_credentials(path) or may_be_secret(path):
        return (
            f"{needs} That may hold credentials, which every hook of this project could then "
            "read and print. Give it a stand-in with made-up values, in a folder that you name "
            "with `--home DIR` (`home=`), or set the hook aside."
        )
    if path.parent.name == "bin" and os.path.exists(path.parent.parent / "pyvenv.cfg"):
        path = path.parent.parent  # a venv's program is of no use alone
    return f"{needs} Show it with `--expose {shlex.quote(str(path))}`, or `expose=` in Python."


def _read_only(where: str) -> str:
    return f"It tried to write where the sandbox is read-only ({where}). {_UNSANDBOXED}"
