"""The paths that `find`, `ls` and their kin hand on to another command, as patterns."""

from __future__ import annotations

import os
import re
from itertools import takewhile

from shellsyntax import UNKNOWN, Command, Reader

_SOME = "some-file"
"""Stands for files that a test other than their name selects."""
_BY_NAME = r"-i?(name|path|wholename)"
_OTHER_TESTS = r"-(i?regex|empty|[acm](time|min)|newer\w*|size|perm|user|xtype|lname)"
_KEEP_THE_LIST = {"sort", "uniq", "tr", "tee", "cat"}


class ListingReader(Reader):
    """Also knows the paths in `$(find ...)`, and in `find ... | while read NAME`."""

    def printed(self, command: Command) -> str:
        paths = listed_by(command)
        return super().printed(command) if paths == [_SOME] else "\n".join(paths)

    def finish(self, command: Command, apart: bool) -> None:
        if command.words[:1] == ["read"] and (paths := listed_by(command.piped_from)) != [_SOME]:
            command = command._replace(words=["for", command.words[-1], "in", *paths])
        super().finish(command, apart)


def listed_by(command: Command | None) -> list[str]:
    """What a command at the start of a pipe prints, taken as paths."""
    name, *arguments = (command.words if command else []) or [""]
    name = os.path.basename(name)
    if name == "find":
        return found_by(arguments)
    if name == "ls":
        everything = ["*", ".*"] if re.search(r"(^| )-\w*[aA]", " ".join(arguments)) else ["*"]
        return [word for word in arguments if not word.startswith("-")] or everything
    if name == "git" and arguments in (["ls-files"], ["ls-files", "-z"]):
        return ["."]
    if name == "git" and {"ls-files", "--name-only"}.intersection(arguments):
        return [_SOME, _SOME]  # `git checkout` would take one alone for a branch
    if command and (name in _KEEP_THE_LIST or (name == "grep" and "-v" in arguments)):
        return listed_by(command.piped_from)
    if command and name in ("head", "tail"):  # a few files of a folder are not the folder
        paths = listed_by(command.piped_from)
        return [path if re.search(r"\w", os.path.basename(path)) else _SOME for path in paths]
    return [_SOME]


def found_by(arguments: list[str]) -> list[str]:
    """What `find` selects. Where it only leaves some files out, that is each whole folder."""
    words = [word for word in arguments if word not in ("-H", "-L", "-P")]
    folders = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), words)) or ["."]
    tests = list(takewhile(lambda word: word not in ("-exec", "-execdir", "-ok"), words))
    names: list[str] = []
    has_other_test = False
    for at, word in enumerate(tests):
        if tests[at - 1] in ("!", "-not"):
            continue
        if word in ("-o", "-or") and tests[at - 1] == "-prune":  # all so far is left out
            names, has_other_test = [], False
        if re.fullmatch(_BY_NAME, word) and tests[at + 1 :]:
            pattern = tests[at + 1].removeprefix("*/")
            names.append(_SOME if UNKNOWN in pattern else pattern)
        has_other_test |= bool(re.fullmatch(_OTHER_TESTS, word))
    if has_other_test:
        names = [name for name in names if name != "*"] or [_SOME]
    return [os.path.join(folder, name) for folder in folders for name in names] or folders


def with_paths(words: list[str], paths: list[str], place: str | None) -> list[str]:
    """A command's words with the paths in each word that holds `place`, or else after them."""
    if place is None:
        return words + paths
    return [
        word.replace(place, path)
        for word in words
        for path in (paths if place in word else paths[:1])
    ]
