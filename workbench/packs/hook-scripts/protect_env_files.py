#!/usr/bin/env python3
"""PreToolUse: deny a call that names a file of secrets, through any tool or the shell."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from glob import glob

from hookkit import PROJECT, Json, guard, settings
from shellcommands import WRAPPERS, commands, git_parts, has_option, inline_code, operands, program
from shellsyntax import Command

OPEN_NO_FILE = {"echo", "printf", "ls", "stat", "test", "[", "[[", "basename", "dirname", "find", "eval", *WRAPPERS}
GIT_OPENS_NO_FILE = {"check-ignore", "status", "ls-files", "commit", "tag"}
SEARCHERS = {"grep", "egrep", "fgrep", "rg", "ag"}
PATTERN_FIRST = {*SEARCHERS, "sed", "jq", "yq"}
LONG_TEXT_OPTION = r"--(regexp|expression|grep|exclude|exclude-dir|title|body|message)"
"""Options whose value is no file that gets opened."""
FILE_OPTIONS = {
    **dict.fromkeys(("git commit", "git tag"), r"-[aqsv]*[Ft]|--file|--template"),
    **dict.fromkeys(("xargs", "parallel"), r"-[0rt]*a|--arg-file"),
    **dict.fromkeys(SEARCHERS, r"-g|-f|--i?glob|--include|--file"),
}
"""Options whose value names files that get opened, in commands whose other words may not."""


def in_shell(command: Command) -> Iterator[str]:
    """The words of a command that may name a file which it opens."""
    name, arguments = program(command), command.words[1:]
    yield from (target for _, target in command.redirects)
    if name == "apply_patch":
        yield from re.findall(r"(?m)^\*\*\* (?:\w+ File|Move to): (.*\S)", "\n".join(arguments + command.stdin))
    if name == "git":
        _, action, arguments = git_parts(arguments)
        yield from file_options(f"git {action}", arguments)[0]
        if action in GIT_OPENS_NO_FILE or (action == "rm" and "--cached" in arguments):
            return
        name = "grep" if action == "grep" else name
    files, _ = file_options(name, arguments)
    yield from (file for file in files if not file.startswith("!"))
    if name in OPEN_NO_FILE and not (name == "find" and {"-exec", "-execdir", "-delete"}.intersection(arguments)):
        return
    for word in without_texts(name, arguments):
        yield word
        yield from re.findall(r"[=@:]([^=@:]*\w[^=@:]*)$", word)
    yield from re.findall(r"""["']([^"'\s]+)["']""", inline_code(command))


def file_options(name: str, arguments: list[str]) -> tuple[list[str], list[str]]:
    """The values of the options that name files, and the other arguments."""
    files, others, words = [], [], iter(arguments)
    for word in words:
        if option := name in FILE_OPTIONS and re.fullmatch(f"(?:{FILE_OPTIONS[name]})=?(?!-)(.*)", word):
            files.append(option[1] or next(words, ""))
        else:
            others.append(word)
    return files, others


def without_texts(name: str, arguments: list[str]) -> list[str]:
    """The arguments, less patterns, messages and exclusions."""
    options = f"{LONG_TEXT_OPTION}|-[ABCemt]" if name in SEARCHERS else LONG_TEXT_OPTION
    kept = [word for at, word in enumerate(arguments) if not (at and re.fullmatch(options, arguments[at - 1]))]
    if name in PATTERN_FIRST and not has_option(arguments, "ef", "--regexp", "--file", "--expression"):
        for pattern in operands(file_options(name, kept)[1])[:1]:
            kept.remove(pattern)
    return [word for word in kept if not re.match(f"!|{LONG_TEXT_OPTION}=", word)]


def named_paths(event: Json) -> Iterator[str]:
    if event["tool_name"] == "Bash":
        for command in commands(event["tool_input"]["command"]):
            yield from in_shell(command)
        return
    if event["tool_name"] in ("Read", "Write", "Edit"):
        yield event["tool_input"]["file_path"]
    for key, value in event["tool_input"].items():
        if re.search(r"path|^(file|filename|files|glob|include|source|destination)$", key, re.IGNORECASE):
            yield from (item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str))


def is_secret(word: str, cwd: str, rules: Json) -> bool:
    """By its own name, by what it expands or links to, or as a pattern that would take one in."""
    path = os.path.join(cwd, os.path.expanduser(word))
    name = os.path.basename(os.path.normpath(path))
    matches = glob(path) if len(word) < 1000 else []
    names = {os.path.basename(form) for match in matches for form in (match, os.path.realpath(match))}
    if any(os.path.isdir(match) for match in matches if match == path):
        return False
    if re.match(r"\*?\.\w", name):
        names.update(secret for secret in rules["files"] if "*" not in secret and fnmatchcase(secret, name))
    return any(listed(each, rules["files"]) and not listed(each, rules["allow"]) for each in {name, *names})


def listed(name: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns)


def objection(event: Json) -> str | None:
    rules, cwd = settings("protect-env-files"), event.get("cwd") or PROJECT
    for word in named_paths(event):
        if word and is_secret(word, cwd, rules):
            return f"{word} holds secrets, so it may not be read or changed. Use an example file, or ask the user."
    return None


if __name__ == "__main__":
    guard("protect-env-files", objection)
