"""The harmless part of the user's git settings, for a home folder that lacks them.

A guard that asks `git config user.email` must get the answer that it gets under the agent.
"""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from workbench import shortages
from workbench.handlers import files
from workbench.handlers.homes import real_homes

_HARMLESS_KEY = re.compile(
    r"(?:user|author|committer)\.(?:name|email)|github\.user|safe\.directory"
    r"|core\.(?:autocrlf|eol|safecrlf|whitespace|abbrev|commentchar|editor)"
    r"|(?:init\.defaultbranch|(?:push|pull|fetch|rebase|status|log|color|branch|tag)\.\w+)"
)
_SWITCH = re.compile(r"(?i)true|false|yes|no|on|off|\d{0,3}")
_PLAIN_ALIAS = re.compile(r"[\w .%-]*")  # no shell command, address or variable
_IGNORED_FILES = "core.excludesfile"
_SECONDS = 10


class GitSettings(NamedTuple):
    """`files` are for the home folder, by their path in it. `hidden` are the other keys."""

    files: dict[str, str]
    hidden: list[str]

    def write_to(self, home: Path) -> None:
        for name, text in self.files.items():
            # It is there already, or it lies behind a link to what the user has exposed.
            with suppress(OSError), shortages.reported():
                if not os.path.lexists(home / name):
                    with files.replacing(home, Path(name), 0o644) as file:
                        file.write(os.fsencode(text))


def users_git_settings(project: Path) -> GitSettings:
    homes = real_homes()
    if not homes:
        return GitSettings({}, [])
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or homes[0] / ".config", "git")
    moved = Path(os.environ.get("GIT_CONFIG_GLOBAL", ""))
    has_settings = any(map(os.path.isfile, (homes[0] / ".gitconfig", folder / "config", moved)))
    entries = _entries(project) if has_settings else []

    lines = []
    hidden = []
    ignored_files = folder / "ignore"
    for key, value in entries:
        if key == _IGNORED_FILES:
            ignored_files = Path(os.path.expanduser(value))
        elif _is_harmless(key, value):
            section, name = key.split(".")
            quoted = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
            lines.append(f'[{section}]\n\t{name} = "{quoted}"\n')
        elif not key.startswith(("include.", "includeif.")):
            hidden.append(key)

    given = {}
    if patterns := files.read(ignored_files, locate=lambda path: path):
        given[".gitignore_global"] = patterns
        lines.append("[core]\n\texcludesfile = ~/.gitignore_global\n")
    if lines:
        given[".gitconfig"] = "".join(lines)
    return GitSettings(given, hidden)


def _is_harmless(key: str, value: str) -> bool:
    if key.count(".") != 1:
        return False  # its middle part may be an address with a token in it
    if key.startswith("alias."):
        return bool(_PLAIN_ALIAS.fullmatch(value))
    return bool(_HARMLESS_KEY.fullmatch(key) or _SWITCH.fullmatch(value))


def _entries(project: Path) -> list[tuple[str, str]]:
    """As git reads them in the project, for `includeIf`. That runs nothing of the project's."""
    # A project's own folder, such as its venv, may be on PATH.
    folders = [path for path in map(Path, os.get_exec_path()) if path.is_absolute()]
    outside = [str(path) for path in folders if not path.resolve().is_relative_to(project)]
    git = shutil.which("git", path=os.pathsep.join(outside))
    if not git:
        return []
    argv = [git, "config", "--list", "--show-scope", "--null"]
    try:
        with shortages.reported():
            listed = subprocess.run(
                argv, cwd=project, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
            )
    except (OSError, subprocess.TimeoutExpired):
        return []
    fields = os.fsdecode(listed.stdout).split("\0")
    entries = []
    for scope, entry in zip(fields[::2], fields[1::2], strict=False):
        key, has_value, value = entry.partition("\n")
        if scope == "global":
            entries.append((key, value if has_value else "true"))
    return entries
