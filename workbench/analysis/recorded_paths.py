"""Moves a session's paths from the machine on which it was recorded to the bench."""

import re
from pathlib import Path
from typing import Any

_HOME = r"/(?:(?:var/|usr/)?home/[\w.@-]+|Users/(?!Shared\b)[\w.@-]+|root(?![\w.-]))"
# Only the whole start of a path counts: not `/old/ROOT` or `ROOT-backup`. A rule has `(//ROOT`.
_START = r"(?:(?<![\w./~}-])|(?<=\(/))"
_END = r"(?![\w.-])"
_HOME_IN_A_TEXT = re.compile(_START + _HOME)


class RecordedPaths:
    """The folders of one recorded session, and their places in the bench.

    Attributes:
        root: Where the session started: the first `cwd` that it recorded.
        home: Its user's home: the one that holds `root`, or else the first that a call names.
    """

    def __init__(self, project: Path, home: Path) -> None:
        self._new_root = str(project)
        self._new_home = str(home)
        self.root = ""
        self.home = ""

    def towards(self, project: Path, home: Path) -> "RecordedPaths":
        """The same folders, with other places in the bench."""
        other = RecordedPaths(project, home)
        other.root, other.home = self.root, self.home
        return other

    def note_folder(self, cwd: object) -> None:
        if self.root or not isinstance(cwd, str):
            return
        self.root = cwd.rstrip("/")
        if found := re.match(_HOME, self.root):
            self.home = found[0]

    def note_input(self, input: dict[str, Any]) -> None:
        """A project outside any home, as in a container, leaves only the calls to tell."""
        if self.home:
            return
        for key in ("file_path", "path", "notebook_path", "command"):
            if found := _HOME_IN_A_TEXT.search(str(input.get(key, ""))):
                self.home = found[0]
                return

    def moved(self, text: str) -> str:
        """A text with its paths in the bench's project and home folder."""
        folders = [folder for folder in (self.root, self.home) if folder and folder in text]
        if not folders:
            return text
        either = "|".join(map(re.escape, sorted(folders, key=len, reverse=True)))
        return re.sub(f"{_START}(?:{either}){_END}", self._new_folder, text)

    def _new_folder(self, found: re.Match[str]) -> str:
        if found[0] != self.root:
            return self._new_home
        # In a session that started in the home folder, `.ssh` and the like are still the home's.
        if self.root == self.home and found.string.startswith("/.", found.end()):
            return self._new_home
        return self._new_root
