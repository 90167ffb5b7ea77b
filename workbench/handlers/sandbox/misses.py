"""Finds, among the paths that a hook used, one that would have served it otherwise outside.

It would not have, or not in a way that counts, where:

    the file is the hook's own state, which starts empty
    a program looks for a file by routine, as a login shell does for `~/.profile`
    a guard only works out which file the call means
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from workbench.engine.jobs import Command, McpCall, Result
from workbench.handlers import files
from workbench.handlers.homes import is_credential, real_homes
from workbench.handlers.sandbox.mentions import Mentions
from workbench.handlers.sandbox.mounts import MountTable
from workbench.handlers.sandbox.syscalls import Use
from workbench.handlers.sandbox.tracer import Lookup
from workbench.handlers.sandbox.view import Place, View

_WRITES = ("append", "replace", "create", "change")
_NOT_THROUGH_LINKS = ("lstat", "create", "change")

# The kernel's own, and where the C library asks about users and hosts.
_ROUTINE_IN_THE_SYSTEM = re.compile(
    r"/(?:proc|dev|(?:var/)?(?:run|db|lib)/(?:nscd|sss|systemd|resolvconf|NetworkManager))(?:/|$)"
)
_SHELL_START_UP = (".bash_profile", ".bash_login", ".profile", ".zshenv", ".zprofile", ".zlogin")
_ROUTINE_IN_THE_HOME = (
    *_SHELL_START_UP,
    *(".bashrc", ".zshrc", ".inputrc", ".terminfo", ".cache"),
    ".npm/_logs",  # npm looks for old logs to delete
    # Hooks get git's settings in another way.
    *(".gitconfig", ".config/git"),
    # These say how to download, and a hook that tries to is held anyway.
    *(".netrc", ".curlrc", ".wgetrc", ".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".pip"),
    *(".config/pip", ".config/pnpm", ".config/uv", ".local/share/pnpm", ".local/share/uv"),
)
_OTHER_NAMES = {".netrc": "netrc", ".cache": "XDG_CACHE_HOME", ".npmrc": "npm config"}
# Python's compiled code, and the locks that git and uv do without where they cannot write.
_ROUTINE_WRITE = re.compile(r"/__pycache__(?:/|$)|/(?:index)?\.lock$")

_TEMPORARY = {
    "TMPDIR": re.compile("(?i)te?mpdir"),
    "XDG_RUNTIME_DIR": re.compile("XDG_RUNTIME_DIR"),
}

_RESOLVES = re.compile(r"realpath|readlink|resolve|glob|pwd -P")
_RESOLVES_STRICTLY = re.compile(r"(?:realpath|readlink) +-\w*e|strict *= *True|realpathSync")
_OLD_PATHLIB = re.compile(r"/python3\.(?:\d|1[0-2])/(?:__pycache__/)?pathlib\.")


class Miss(NamedTuple):
    """A real file or folder that the hook could not see, or could not write to."""

    real: Path
    cause: Literal["hidden", "read-only"]


class Run:
    """One run of a hook.

    Args:
        own_files: Those that earlier hooks in this sandbox wrote from their start. It adds its own.
        plain: Lookups that are known to reach what they would outside. It adds those that it finds.
    """

    def __init__(
        self,
        job: Command | McpCall,
        result: Result,
        lookups: Sequence[Lookup],
        code: Mentions,
        mounts: MountTable,
        view: View,
        own_files: set[str],
        plain: set[Lookup],
    ) -> None:
        self._job = job
        self._result = result
        self._lookups = lookups
        self._code = code
        self._mounts = mounts
        self._view = view
        self._own_files = own_files
        self._plain = plain
        self._uses: dict[Place, list[Use]] = {}

    def first_miss(self) -> Miss | None:
        for lookup in self._lookups:
            if lookup not in self._plain:
                self._add(lookup)
        for place, uses in self._uses.items():
            if place.kind == "scratch" and _starts_anew(uses):
                self._own_files.add(place.path)
        for place, uses in self._uses.items():
            miss = self._miss_at(place, uses)
            if miss and not self._is_routine(miss, place, uses):
                return miss
        return None

    def _add(self, lookup: Lookup) -> None:
        use, path = lookup
        if not path.startswith("/"):
            return  # relative to a descriptor that is no folder
        place = self._view.place(path, follow=use not in _NOT_THROUGH_LINKS)
        if use == "run" and (interpreter := _interpreter(place)):
            self._uses.setdefault(self._view.place(interpreter), []).append("run")
        elif use not in _WRITES and place.kind == self._mounts.kind(Path(path)) == "real":
            self._plain.add(lookup)
        if use in _WRITES or place.kind not in ("real", "layer"):
            self._uses.setdefault(place, []).append(use)

    # What it missed

    def _miss_at(self, place: Place, uses: list[Use]) -> Miss | None:
        if _ROUTINE_IN_THE_SYSTEM.match(place.path):
            return None
        if place.kind in ("real", "layer"):
            return _refused_write(place, uses)
        for real in self._real_paths(place):
            if miss := self._miss_of(real, place, uses):
                return miss
        return None

    def _miss_of(self, real: Path, place: Place, uses: list[Use]) -> Miss | None:
        writes = any(use in _WRITES for use in uses)
        is_there = self._is_there(place)
        if "list" in uses and is_there:
            return Miss(real, "hidden") if self._lists_too_little(real, place) else None
        if writes and not is_there:
            parent = self._view.place(os.path.dirname(place.path))
            if not os.path.isdir(parent.stored) and _could_write(real, uses):
                return Miss(real.parent, "hidden")
        if not os.path.lexists(real) or place.path in self._own_files:
            return None
        made_it = not {"append", "replace", "create"}.isdisjoint(uses)
        if not (is_there or made_it or (writes and place.kind == "private")):
            return Miss(real, "hidden")
        # It, or a hook before it, made the file. In /tmp that is all the same, since nothing lasts.
        reads_old_content = "read" in uses and os.path.isfile(real) and os.path.getsize(real) > 0
        return Miss(real, "hidden") if reads_old_content and place.kind != "private" else None

    def _lists_too_little(self, real: Path, place: Place) -> bool:
        try:
            names = os.listdir(real)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return False
        entries = {real / name: os.path.join(place.path, name) for name in names}
        if place.kind == "private" and place.path in self._mounts.by_text:
            # All programs share /tmp, so only what the hook's own patterns match counts.
            entries = {entry: path for entry, path in entries.items() if entry in self._code.paths}
        return not all(self._is_there(self._view.place(path)) for path in entries.values())

    def _is_there(self, place: Place) -> bool:
        if place.kind in ("real", "layer") or os.path.lexists(place.stored):
            return True
        return self._mounts.leads_to_a_mount(place.path)

    def _real_paths(self, place: Place) -> list[Path]:
        """What a path stands for outside the sandbox, where `$HOME` is the real one."""
        path = Path(place.path)
        paths = [path]
        if place.kind == "scratch":
            home = self._job.env.get("HOME", "/")
            in_home = path.is_relative_to(home)
            paths = [real / path.relative_to(home) for real in self._homes if in_home]
        # The code's fallback for such a variable may be any folder, or none.
        for folder in self._users_tmp:
            paths += [folder / path.relative_to(fallback) for fallback in path.parents]
        return paths

    @cached_property
    def _users_tmp(self) -> list[Path]:
        """Hooks do not get these variables, so code that asks for one looks in another folder."""
        names = [name for name, use in _TEMPORARY.items() if use.search(self._code.text)]
        return [Path(os.environ[name]) for name in names if os.environ.get(name)]

    @cached_property
    def _homes(self) -> list[Path]:
        return real_homes()

    # Whether that counts

    def _is_routine(self, miss: Miss, place: Place, uses: list[Use]) -> bool:
        if miss.cause == "read-only":
            found = _ROUTINE_WRITE.search(place.path)
            return found is not None and found[0].strip("/") not in self._code.text
        if miss.real.name == ".git" and not self._mounts.shows(miss.real):
            return True  # a repository further out is not the project's
        if "list" in uses and self._job.cwd.is_relative_to(place.path) and self._lists_every_parent:
            return True
        return (
            self._is_tools_own(miss.real, uses)
            or self._is_unused_editable_install(miss.real)
            or self._is_working_out_the_call(miss.real, place, uses)
        )

    @cached_property
    def _lists_every_parent(self) -> bool:
        """As esbuild, tsx and Bun do, in search of `package.json`."""
        listed = {place.path for place, uses in self._uses.items() if "list" in uses}
        return len(listed) > 1 and all(str(folder) in listed for folder in self._job.cwd.parents)

    def _is_tools_own(self, real: Path, uses: list[Use]) -> bool:
        """A file that a program reads by routine counts only if the hook's own code names it."""
        home = next(filter(real.is_relative_to, self._homes), None)
        if home is None:
            return False
        path = real.relative_to(home)
        for name in _ROUTINE_IN_THE_HOME:
            if path.is_relative_to(name):
                is_start_up = name in _SHELL_START_UP and _starts_login_shell(self._job)
                return is_start_up or not self._names(name)
            if Path(name).is_relative_to(path) and set(uses) <= {"stat", "lstat"}:
                return real == home or not self._names(str(path))  # on the way to such a file
        return False

    def _names(self, name: str) -> bool:
        other_name = _OTHER_NAMES.get(name)
        as_a_path = re.search(rf"(?<![\w)]){re.escape(name)}\b", self._code.text)
        return bool(as_a_path or (other_name and other_name in self._code.text))

    def _is_unused_editable_install(self, real: Path) -> bool:
        """Python looks into each folder that a `.pth` file lists, whatever the hook imports."""
        pth_files = (path for use, path in self._lookups if use == "read" and path.endswith(".pth"))
        texts = (files.read(Path(path), locate=lambda path: path) or "" for path in pth_files)
        if not any(str(real) in text.splitlines() for text in texts):
            return False
        hidden = (entry for entry in real.glob("*") if not self._mounts.shows(entry))
        imported = re.findall(r"(?:\bimport|\bfrom|\s-m)\s+(\w+)", self._code.text)
        imported += re.findall(r"No module named '(\w+)", self._result.stderr)
        return {entry.stem for entry in hidden}.isdisjoint(imported)

    def _is_working_out_the_call(self, real: Path, place: Place, uses: list[Use]) -> bool:
        """Guards resolve the links and the wildcards in a call, and in their own list of paths."""
        in_call = _has_name(self._job.stdin, real.name)
        if os.path.isdir(real) and {"read", "list"} & set(uses):
            in_call |= real in self._homes and bool(re.search("~|HOME", self._job.stdin))
            has_wildcard = bool(re.search(r"/[^\s/]*[*?]", self._job.stdin))
            # More matches could make it object, but would not make it take an objection back.
            objected = self._result.exit_code != 0 or bool(self._result.stdout.strip())
            return in_call and has_wildcard and objected
        if not _RESOLVES.search(self._code.text) or _RESOLVES_STRICTLY.search(self._code.text):
            return False
        if in_call and os.path.islink(real):
            return False
        parent = self._view.place(os.path.dirname(place.path), follow=False)
        on_its_way = parent.path == "/" or "lstat" in self._uses.get(parent, ["lstat"])
        if uses == ["lstat"]:
            return in_call or on_its_way
        # Up to Python 3.12, `Path.resolve` ends with a `stat`, and ignores that it fails.
        is_pathlib = ".resolve(" in self._code.text and self._has_old_pathlib
        if set(uses) == {"lstat", "stat"} and is_pathlib:
            return is_credential(real) or not re.search(r"exists|is_?(?:file|dir)", self._code.text)
        return False

    @cached_property
    def _has_old_pathlib(self) -> bool:
        return any(_OLD_PATHLIB.search(path) for _, path in self._lookups)


def _starts_anew(uses: list[Use]) -> bool:
    """Whether a file was emptied before it was read."""
    return next((use for use in uses if use in ("read", "replace")), None) == "replace"


def _refused_write(place: Place, uses: list[Use]) -> Miss | None:
    real = Path(place.path)
    if place.kind == "layer":
        # An overlay cannot take over the file of another user or group.
        try:
            status = os.lstat(place.stored)
        except OSError:
            return None
        if (status.st_uid, status.st_gid) == (os.getuid(), os.getgid()):
            return None
    return Miss(real, "read-only") if _could_write(real, uses) else None


def _could_write(real: Path, uses: list[Use]) -> bool:
    """Whether one of these uses would have changed something outside the sandbox."""
    if os.path.lexists(real):
        return bool({"append", "replace", "change"} & set(uses)) and os.access(real, os.W_OK)
    return bool({"append", "replace", "create"} & set(uses)) and os.access(real.parent, os.W_OK)


def _interpreter(place: Place) -> str | None:
    """The program in a script's `#!` line, which the kernel opens with no call of the hook's."""
    with suppress(OSError):
        if os.path.isfile(place.stored):
            with open(place.stored, "rb") as script:
                found = re.match(rb"#!\s*(/[^\s\0]+)", script.read(256))
            return os.fsdecode(found[1]) if found else None
    return None


def _starts_login_shell(job: Command | McpCall) -> bool:
    return job.argv[0].endswith("zsh") or not {"-l", "-lc"}.isdisjoint(job.argv[1:2])


def _has_name(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])", text))
