"""The paths and variables that a hook's code names.

This is a generous guess from the text alone, in any language. A path that is named proves nothing
yet: `tripwires` shows whether the hook really looked for it.
"""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from workbench.engine.jobs import Command, McpCall

_MOST_SCRIPTS = 16
_SCRIPT_CHARACTERS = 200_000
_SCRIPT_SUFFIXES = (".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl")
_MOST_PARENTS = 4

_COMMENT_LINE = re.compile(r"(?m)^[ \t]*(?:#(?!!)|//).*")
_ASSIGNMENT = re.compile(r"""(?<![\w-])([A-Za-z_]\w*)=("[^"\n]*"|[^\s;&|()]*)""")
_SHELL_VARIABLE = re.compile(r"(?<!\\)\$(?:\{(\w+)[^}\n]*\}|(\w+))")
_OTHER_VARIABLE = re.compile(r"""(?:environ(?:\.get)?|getenv|\benv|\bENV)(?:\.|[(\[]['"])(\w+)""")
_DEFAULT_VALUE = re.compile(r"\$\{\w+:?[-=]((?:\$\{\w+\}|[^}\n])*)\}")
_QUOTED = re.compile(r""""([^"\n]*)"|'([^'\n]*)'""")
_BARE_WORD = re.compile(r"[^\s'\"`;&|<>(),=\[\]]+")
# Such as `Path.home() / ".config" / "policy"`, or `join(homedir(), "policy")`.
_JOINED_TO_HOME = re.compile(
    r"""(?:home\(\)|homedir\(\)|"~"\)|'~'\)|HOME['"]?[\])]?)((?:\s*[/,+]\s*['"][^'"\n]*['"])+)"""
)
_ENTERED_OR_TESTED = re.compile(r"""(?:\bcd|\bpushd|\s-[de])\s+("[^"\n]*"[^\s;&|]*|[^\s;&|)]+)""")


class Mentions(NamedTuple):
    """What a hook's command line and its scripts name.

    Attributes:
        paths: Every place that one of its words could stand for.
        folders: Those that it enters or tests for, and does not create.
        variables: Those that it reads, and does not set.
    """

    paths: set[Path]
    folders: set[Path]
    variables: set[str]


def mentions(job: Command | McpCall, read: Callable[[Path], str | None]) -> Mentions:
    """`read` gives a file's text as the hook sees it."""
    found = Mentions(set(), {job.cwd}, set())
    values = dict(job.env)
    assigned: set[str] = set()
    scripts: set[Path] = set()
    pending = [("\n".join(job.argv), job.cwd)]
    words = set(job.argv)
    while pending:
        code, folder = pending.pop()
        code = _COMMENT_LINE.sub("", code)
        for name, value in _ASSIGNMENT.findall(code):
            if name not in value:  # `URL=${URL:-default}` still reads it
                assigned.add(name)
            values.setdefault(name, _expanded(value, values))
        variables = {"".join(names) for names in _SHELL_VARIABLE.findall(code)}
        variables.update(_OTHER_VARIABLE.findall(code))
        found.variables.update(variables)

        words.update(_expanded(word, values) for word in _words(code))
        words.update(values.get(name, "") for name in variables)
        # A relative path starts in the hook's folder or its script's, or after a `cd` upwards.
        starts = set(map(str, [job.cwd, folder, *job.cwd.parents[:_MOST_PARENTS]]))
        for word in words:
            paths = set(_places(word, starts))
            found.paths.update(paths)
            # In a script, a bare name is more likely a file to protect than one to run.
            if "/" not in word and scripts:
                continue
            for path in sorted(paths - scripts):
                if len(scripts) < _MOST_SCRIPTS and (script := _script(path, read)):
                    scripts.add(path)
                    pending.append((script, path.parent))
        words = set()
        if "mkdir" not in code:
            for word in _ENTERED_OR_TESTED.findall(code):
                found.folders.add(Path(os.path.normpath(job.cwd / _expanded(word, values))))
    found.variables.difference_update(assigned)
    return found


def _words(code: str) -> Iterator[str]:
    yield from _BARE_WORD.findall(re.sub("['\"]", "", code))
    yield from _DEFAULT_VALUE.findall(code)
    yield from ("".join(texts) for texts in _QUOTED.findall(code))
    for joined in _JOINED_TO_HOME.findall(code):
        yield "/".join(["~", *("".join(texts) for texts in _QUOTED.findall(joined))])


def _expanded(word: str, values: dict[str, str]) -> str:
    """A word without its quotes, with `~` and the known variables filled in."""
    word = re.sub("['\"\0]", "", word)
    if word.startswith("~/"):
        word = "$HOME" + word[1:]
    return _SHELL_VARIABLE.sub(lambda found: values.get(found[1] or found[2], found[0]), word)


def _places(word: str, starts: set[str]) -> Iterator[Path]:
    """Where a word may lead: as it stands, or to something that exists in one of `starts`."""
    if not re.search(r"[./]\w", word) or re.search("[\n\0]", word):
        return
    relative = word.lstrip("/")
    if word.startswith("/"):
        yield Path(os.path.normpath(f"/{relative}"))
    # It may also be the end of a path such as `$(git rev-parse --show-toplevel)/policy.txt`.
    for start in starts:
        path = os.path.normpath(os.path.join(start, relative))
        if os.path.lexists(path):
            yield Path(path)


def _script(path: Path, read: Callable[[Path], str | None]) -> str:
    """The file's text, if it is a script. Installed programs are not the hook's own code."""
    is_installed = str(path).startswith(("/bin/", "/usr/bin/", "/usr/local/bin/"))
    if is_installed or path.suffix not in ("", *_SCRIPT_SUFFIXES) or os.path.isdir(path):
        return ""
    if os.path.isfile(path) and os.path.getsize(path) > _SCRIPT_CHARACTERS:
        return ""
    text = read(path) or ""
    return text if path.suffix or text.startswith("#!") else ""
