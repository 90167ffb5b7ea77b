"""The files that a call names, through any tool or the shell, and the patterns that they match."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache
from glob import glob
from typing import NamedTuple

from foldersearches import shown_by_command, shown_by_tool
from hookkit import PROJECT, Json, inside
from shellcommands import (
    git_parts,
    has_option,
    inline_code,
    is_wrapper,
    operands,
    program,
    with_folders,
    with_scripts,
)
from shellsyntax import Command
from shelltools import command_line

OPEN_NO_FILE = {"echo", "printf", "ls", "stat", "test", "[", "[[", "basename", "dirname", "eval"}
OPEN_NO_FILE |= {"cd", "pushd", "find", "du", "df", "tree", "realpath", "readlink", "which"}
GIT_OPENS_NO_FILE = {"check-ignore", "status", "ls-files", "commit", "tag"}
SEARCHERS = {"grep", "egrep", "fgrep", "rg", "ag", "ack"}
PATTERN_FIRST = {*SEARCHERS, "sed", "awk", "jq", "yq"}
READERS = {*SEARCHERS, "cat", "head", "tail", "less", "wc", "diff", "cmp", "jq", "file", "cut"}
GIT_READERS = {"diff", "log", "show", "blame", "grep", "add"}
READING_TOOLS = {"Read", "Grep", "Glob"}
PATH_KEY = r"(?i)path|^(file|filename|files|glob|include|source|destination)$"
LONG_TEXT_OPTION = (
    r"--(regexp|expression|grep|exclude|exclude-dir|title|body|message|query|jq|cacert)"
)
"""Options whose value is no file that gets opened."""
TEXT_OPTIONS = {
    **dict.fromkeys(SEARCHERS, r"-[ABCMejmt]|--(type(-not)?|max-count|(after-|before-)?context)"),
    "gh": r"-[bqtS]|--(search|notes|template)",
    "git": r"-[GS]",
    "perl": r"-\w*e",
}
"""More of those, by program."""
NAME_PROGRAMS = {"gh", "kubectl", "helm", "npm", "pnpm", "yarn", "go", "pytest", "redis-cli"}
NAME_PROGRAMS |= {"git config", "git branch", "git switch"}
"""For these, a word such as `spec.key` is the name of a field, unless there is such a file."""
FILE_PROGRAMS = {*READERS, "cp", "mv", "rm", "tee", "sed", "source", ".", "base64", "touch"}
NO_FILE_NAME = r"^[\w+]+://|[\[\]{}|()]|\s[^/]*$"
"""An address, a query or a sentence, such as `.[].key`, which only ends like a file's name."""
FILE_OPTIONS = {
    **dict.fromkeys(("git commit", "git tag"), r"-[aqsv]*[Ft]|--file|--template"),
    **dict.fromkeys(("xargs", "parallel"), r"-[0rt]*a|--arg-file"),
    **dict.fromkeys(SEARCHERS, r"-g|-f|--i?glob|--include|--file"),
}
"""Options whose value names files that get opened, in commands whose other words may not."""


class Use(NamedTuple):
    """A word that may name a file. `only_read`: the call is known to leave the file as it is."""

    word: str
    cwd: str
    only_read: bool


# What a call names


def uses(event: Json, scripts: bool = False) -> Iterator[Use]:
    tool, given, cwd = event["tool_name"], event["tool_input"], event.get("cwd") or PROJECT
    if (line := command_line(event)) is not None:
        reader = with_scripts if scripts else with_folders
        for command, folder in reader(line, cwd):
            for operator, target in command.redirects:
                yield Use(target, folder, only_read=operator == "<")
            for word in opened_words(command):
                if may_be_a_file(command, word, folder):
                    yield Use(word, folder, only_reads(command, word))
            for file in shown_by_command(command, folder):
                yield Use(file, folder, only_read=True)
        return
    if tool == "Grep":
        yield from (Use(file, cwd, only_read=True) for file in shown_by_tool(given, cwd))
    if tool in ("Read", "Write", "Edit") and not isinstance(given.get("file_path"), str):
        raise ValueError("the call names no file")
    for key, value in given.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, str) and re.search(PATH_KEY, key):
                yield Use(item, cwd, only_read=tool in READING_TOOLS)


def may_be_a_file(command: Command, word: str, cwd: str) -> bool:
    name = program(command)
    if name == "git":
        name += f" {git_parts(command.words[1:])[1]}"
    is_field = name in NAME_PROGRAMS and word.lower().endswith(".key")
    if name in FILE_PROGRAMS or not (is_field or re.search(NO_FILE_NAME, word)):
        return True
    return len(word) < 1000 and bool(glob(os.path.join(cwd, os.path.expanduser(word))))


def only_reads(command: Command, word: str) -> bool:
    name, arguments = program(command), command.words[1:]
    if name == "git":
        return git_parts(arguments)[1] in GIT_READERS
    if name in ("sed", "yq"):
        return not has_option(arguments, "i", "--in-place", "--inplace")
    if name == "cp":
        return word != arguments[-1] and not has_option(arguments, "t", "--target-directory")
    return name in READERS


def opened_words(command: Command) -> Iterator[str]:
    """The arguments of a command that may name a file which it opens."""
    name, arguments = program(command), command.words[1:]
    if name == "apply_patch":
        patch = "\n".join(arguments + command.stdin)
        yield from re.findall(r"(?m)^\*\*\* (?:\w+ File|Move to): (.*\S)", patch)
    if name == "git":
        _, action, arguments = git_parts(arguments)
        yield from file_options(f"git {action}", arguments)[0]
        if action in GIT_OPENS_NO_FILE or (action == "rm" and "--cached" in arguments):
            return
        if action == "grep":
            name = "grep"
    files, _ = file_options(name, arguments)
    yield from (file for file in files if not file.startswith("!"))
    if name in OPEN_NO_FILE:
        return
    if is_wrapper(name, arguments):
        return  # the command that it starts is judged by itself
    for word in without_texts(name, arguments):
        yield word
        if "://" not in word or "file://" in word:
            yield from re.findall(r"[=@:]([^=@:]*\w[^=@:]*)$", word)  # if=FILE, @FILE, HEAD:FILE
    yield from re.findall(r"""["']([^"'\s]+)["']""", inline_code(command))


def file_options(name: str, arguments: list[str]) -> tuple[list[str], list[str]]:
    """The values of the options that name files, and the other arguments."""
    if name not in FILE_OPTIONS:
        return [], arguments
    files, others = [], []
    words = iter(arguments)
    for word in words:
        if option := re.fullmatch(f"(?:{FILE_OPTIONS[name]})=?(?!-)(.*)", word):
            files.append(option[1] or next(words, ""))
        else:
            others.append(word)
    return files, others


def without_texts(name: str, arguments: list[str]) -> list[str]:
    """The arguments, less patterns, messages and exclusions."""
    text_option = "|".join(filter(None, (LONG_TEXT_OPTION, TEXT_OPTIONS.get(name))))
    if name == "yq" and arguments[:1] in (["e"], ["eval"]):
        arguments = arguments[1:]
    kept = [
        word
        for at, word in enumerate(arguments)
        if at == 0 or not re.fullmatch(text_option, arguments[at - 1])
        if not {"--arg", "--argjson"}.intersection(arguments[:at][-2:])  # jq's take two values
    ]
    has_pattern_option = has_option(arguments, "ef", "--regexp", "--file", "--expression")
    if name in PATTERN_FIRST and not has_pattern_option:
        for pattern in operands(file_options(name, kept)[1])[:1]:
            kept.remove(pattern)
    return [word for word in kept if not re.match(f"!|{LONG_TEXT_OPTION}=", word)]


# What a pattern takes in


def protected_by(use: Use, patterns: list[str], allow: list[str]) -> str | None:
    """The pattern that a word matches: as it stands, or by what it expands or links to."""
    if not use.word:
        return None
    path = os.path.normpath(os.path.join(use.cwd, os.path.expanduser(use.word)))
    found = glob(path) if len(use.word) < 1000 else []
    paths = [path, *found, *map(os.path.realpath, found)]
    folder, name = os.path.split(path)
    if re.match(r"\*?\.\w", name):  # `.e*` is after .env, even where there is none yet
        hidden = [pattern for pattern in patterns if re.fullmatch(r"\.[^*/]+", pattern)]
        wanted = name.removeprefix("*")
        paths += [os.path.join(folder, each) for each in hidden if fnmatchcase(each, wanted)]
    for each in dict.fromkeys(paths):
        for pattern in patterns:
            if matches(each, pattern) and not any(matches(each, other) for other in allow):
                return pattern
    return None


def matches(path: str, pattern: str) -> bool:
    """Whether a pattern names a path, or a folder above it. Case is ignored, as on macOS.

    `~/a` starts at the home folder, `./a` at the project, and `/a` at the root or the project.
    Any other pattern, such as `*.pem` or `.aws/credentials`, may start in any folder.
    """
    pattern, wanted = pattern_parts(pattern)
    absolute, in_project = path_parts(path)
    # The names of the folders above the project say nothing about its files.
    names = absolute if in_project is None else in_project
    if pattern.startswith("/") and begins(absolute, wanted):
        return True
    if pattern.startswith(("/", "./")):
        return in_project is not None and begins(names, wanted)
    if "/" not in pattern and pattern.startswith(("*.", ".env")):
        # These name files only. A folder called .env is a Python environment.
        return begins(names[-1:], wanted) and not os.path.isdir(path)
    return begins(names, ["**", *wanted])


@cache
def pattern_parts(pattern: str) -> tuple[str, list[str]]:
    """A pattern with its first folder spelled out, and its names."""
    pattern = os.path.expanduser(re.sub(r"^\$\{?HOME\}?/", "~/", pattern))
    if pattern.startswith("../"):
        pattern = os.path.join(PROJECT, pattern)
    return pattern, names_in(pattern)


@cache
def path_parts(path: str) -> tuple[list[str], list[str] | None]:
    """A path's names from the root, and from the project if it lies there."""
    if os.path.isabs(path) and inside(path, PROJECT):
        return names_in(path), names_in(os.path.relpath(path, PROJECT))
    return names_in(path), None


def names_in(path: str) -> list[str]:
    return [name for name in os.path.normpath(path).lower().split("/") if name not in ("", ".")]


def begins(names: list[str], wanted: list[str]) -> bool:
    """Whether a path's names begin with these patterns. `**` stands for any number of folders."""
    if not wanted:
        return True
    if wanted[0] == "**":
        return any(begins(names[at:], wanted[1:]) for at in range(len(names) + 1))
    if not names or not (names[0] == wanted[0] or fnmatchcase(names[0], wanted[0])):
        return False
    return begins(names[1:], wanted[1:])
