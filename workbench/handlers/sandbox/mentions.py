"""What a hook's code names. No system call shows that it reads a variable, so its text has to."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from workbench.engine.jobs import Command, McpCall
from workbench.formats.json_text import json_object
from workbench.formats.json_values import object_at
from workbench.handlers.sandbox.syscalls import Use
from workbench.handlers.sandbox.tracer import Lookup
from workbench.reading.following import MAX_BYTES
from workbench.reading.languages import SUFFIXES
from workbench.reading.needs.search import Search

Read = Callable[[Path], str | None]
"""Gives a file's text as the hook sees it."""

_COMMENT_LINE = re.compile(r"(?m)^[ \t]*(?:#|//).*")
_WORD = re.compile(r"[A-Za-z_]\w*")
_EXPANDED = re.compile(r"\$[{(]?#?(\w+)")
# Every language's way to a variable has `env` in its name, which the file `.env` must not pass for.
# A shell has more: arithmetic, `${!name}`, `[[ -v NAME ]]`, and the builtins that list variables.
_READS_BY_NAME = re.compile(
    r"(?i)(?<!\W\.)env|\(\(|\$\{!|\s-v\s|\s-(?:eq|ne|gt|ge|lt|le)\s"
    r"|\b(?:eval|declare|typeset|compgen|let|ifn?def)\b|\b(?:set|export(?: -p)?) *\|"
)
_DECLARATION = r"(?:(?:export|readonly|const|let|var) +|[ \t]*local +)?"
_INSTALLED = re.compile(r"/(?:node_modules|site-packages|\.?venv)/")
_TASK_FILE = re.compile(r"(?i)/(?:(?:gnu)?makefile|[^/]+\.mk|\.?justfile|taskfile\.ya?ml)$")
# Python looks for a module's compiled code when it imports it. A formatter reads only the source.
_COMPILED = re.compile(r"(.*)/__pycache__/(\w+)\.[^/]+\.pyc")
_CODE_OR_SETTINGS = (*SUFFIXES, ".jq", ".awk", ".json", ".toml", ".yaml", ".yml")
_USERS_PROGRAM = re.compile(r"(?:/\.local|^/home/[^/]+)/bin/[^/]+$")
_RUNS_PACKAGE_SCRIPTS = re.compile(r"\b(?:p?npm|yarn|bun)\b")
_SHORTEST_PREFIX = 3
_MOST_PARENTS = 4


@dataclass(frozen=True)
class Mentions:
    """A hook's command line and its own files.

    Attributes:
        paths: Every place that one of its words could stand for.
        written: Those that it is seen to write.
        texts: The text of each file. The command line's is under None.
        folders: Those of its scripts, but not the project itself.
    """

    paths: set[Path]
    written: set[Path]
    texts: dict[Path | None, str]
    folders: tuple[str, ...]

    def with_used(self, lookups: Iterable[Lookup], project: Path, read: Read) -> "Mentions":
        """With the files that only a run shows to be its own.

        Those are the project's code that it ran, what it opened beside its scripts, such as
        `hooks.d/*` or its settings, and what it both names and used, as a Makefile does a script.
        """
        used = set()
        others = set()
        inside = f"{project}/"
        for use, path in lookups:
            if use == "read" and path.startswith(self.folders):
                used.add(Path(path))
            elif _may_be_own(use, path, inside):
                others.add(Path(path))
            if path.startswith(inside) and (code := _code_that_ran(use, path)):
                used.add(code)
        found = self._with({path: _read_own(read, path) for path in used - self.texts.keys()})
        others -= found.texts.keys()
        while named := set(filter(found._names, others)):
            others -= named
            found = found._with({path: found._own_part(path, read) for path in named})
        return found

    def _with(self, texts: dict[Path, str | None]) -> "Mentions":
        more = {path: text for path, text in sorted(texts.items()) if text and "\0" not in text}
        return replace(self, texts=self.texts | more) if more else self

    def _names(self, path: Path) -> bool:
        if path.name == "package.json":
            return bool(_RUNS_PACKAGE_SCRIPTS.search(self.text))
        # JavaScript imports a file without its ending.
        name = rf"""(?<![\w.-]){re.escape(path.name)}\b|\./{re.escape(path.stem)}['"]"""
        return bool(re.search(name, self.text))

    def _own_part(self, path: Path, read: Read) -> str | None:
        """Of a `package.json`, only the scripts that it names."""
        text = _read_own(read, path)
        if path.name != "package.json":
            return text
        scripts = object_at(json_object(text or ""), "scripts")
        return "\n".join(str(line) for name, line in scripts.items() if name in self.text)

    @cached_property
    def text(self) -> str:
        return "\n".join(self._code)

    @cached_property
    def _code(self) -> list[str]:
        return [_COMMENT_LINE.sub("", text) for text in self.texts.values()]

    def variables(self, names: Iterable[str]) -> list[str]:
        """Those of these variables that it may read."""
        words, prefixes = self._variable_words
        named = (name for name in names if name in words or name.startswith(prefixes))
        return sorted(name for name in named if not self._sets_first(name))

    @cached_property
    def _variable_words(self) -> tuple[set[str], tuple[str, ...]]:
        """The words that may name a variable, and the starts of names, as in `SKIP_$step`."""
        if not _READS_BY_NAME.search(self.text):
            return set(_EXPANDED.findall(self.text)), ()  # it may list names to find them in calls
        words = set(_WORD.findall(self.text))
        starts = (word for word in words if word.endswith("_") and word.isupper())
        return words, tuple(word for word in starts if len(word) >= _SHORTEST_PREFIX)

    def _sets_first(self, name: str) -> bool:
        """Whether it is only the name of one of the code's own variables, as in `DEBUG=0`."""
        word = rf"\b{re.escape(name)}\b"
        # A quoted name or an attribute may be a key of the environment.
        if re.search(rf"""['".]{word}(?!=)""", self.text):
            return False
        first_lines = [found[0] for text in self._code if (found := re.search(f".*{word}.*", text))]
        # `URL=${URL:-default}` still reads it.
        assignment = rf"{_DECLARATION}{word} *=(?!=|.*{word})"
        return any(re.match(assignment, line) for line in first_lines)


def mentions(job: Command | McpCall, read: Read) -> Mentions:
    # A relative path may be used after a `cd` upwards. Any script that is named may be run, but
    # the other scripts of its folder are other hooks, with variables of their own.
    starts = [*reversed(job.cwd.parents[:_MOST_PARENTS]), job.cwd]
    own = partial(_read_own, read)
    search = Search(starts, job.env, own, own_folder=Path("/"), takes_folders=False)
    needs = search.needs_of({"command": job.argv})
    folders = {f"{script.parent}/" for script in needs.scripts} - {f"{top}/" for top in search.tops}
    texts: dict[Path | None, str] = {None: "\n".join(job.argv)}
    texts.update(needs.scripts.items())
    return Mentions(needs.named, needs.written, texts, tuple(folders))


def _may_be_own(use: Use, path: str, inside: str) -> bool:
    if use == "run":
        return bool(_USERS_PROGRAM.search(path))
    is_code = use == "read" and path.startswith(inside) and path.endswith(_CODE_OR_SETTINGS)
    return is_code and not _INSTALLED.search(path)


def _code_that_ran(use: Use, path: str) -> Path | None:
    if use not in ("run", "read") or _INSTALLED.search(path):
        return None
    if compiled := _COMPILED.fullmatch(path):
        return Path(compiled[1], f"{compiled[2]}.py")
    return Path(path) if use == "run" or _TASK_FILE.search(path) else None


def _read_own(read: Read, path: Path) -> str | None:
    """Installed programs are not the hook's own code."""
    is_installed = str(path).startswith(("/bin/", "/usr/bin/", "/usr/local/bin/"))
    is_large = os.path.isfile(path) and os.path.getsize(path) > MAX_BYTES
    return None if is_installed or is_large else read(path)
