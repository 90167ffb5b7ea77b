#!/usr/bin/env python3
"""PreToolUse: deny shell commands that destroy what cannot be had back. Cleaning up inside the project passes."""

from __future__ import annotations

import os
import re
from fnmatch import fnmatch

from hookkit import PROJECT, Json, guard, inside
from shellcommands import commands, git_parts, has_option, inline_code, operands, program
from shellsyntax import UNKNOWN, Command

HOME = os.path.realpath(os.path.expanduser("~"))
TEMPORARY = ("/tmp/", "/var/tmp/", "/private/tmp/", "/var/folders/")
DISK = r"/dev/(r?disk|[shv]d[a-z]|xvd|nvme|mmcblk|mapper/|md\d|loop)"
FORK_BOMB = r"(?:^|[;&\n])\s*([\w:]+)\s*\(\)\s*\{\s*\1\s*\|\s*\1\s*&"
FIND_FILTERS = {"-name", "-iname", "-path", "-ipath", "-regex", "-empty", "-mtime", "-mmin", "-newer", "-size"}

RUINOUS = (
    (r"mkfs(\.\w+)?|mke2fs|wipefs|blkdiscard", r"", "wipes a disk"),
    (r"diskutil", r"^(erase|zero|partition)", "wipes a disk"),
    (r"dd", rf"of={DISK}", "overwrites a disk"),
    (r"shred", r"", "destroys files for good"),
    (r"shutdown|reboot|halt|poweroff", r"", "stops the machine"),
    (r"crontab", r"(^| )-r\b", "removes every scheduled job"),
    (r"psql|mysql|mariadb|sqlite3", r"\b(drop\s+(database|schema|table)|truncate\s+\w)", "drops data"),
    (r"dropdb", r"", "drops data"),
    (r"redis-cli", r"\bflush(all|db)\b", "drops data"),
    (r"terraform|tofu|pulumi", r"^(-\S+ )*(destroy|apply .*-destroy)\b", "tears infrastructure down"),
    (r"kubectl", r"\bdelete (ns|namespaces?)\b", "tears infrastructure down"),
)
"""A program, what its arguments or its input hold, and the harm."""


def precious(word: str, cwd: str, in_part: bool = False) -> str | None:
    """What a path is, if it must not be removed. `in_part`: only some of the files below it would go."""
    path = os.path.normpath(os.path.join(cwd, os.path.expanduser(word)))
    if word.startswith(UNKNOWN) or (cwd.startswith(UNKNOWN) and not os.path.isabs(path)):
        return "a path that only the running shell knows"
    folder, name = os.path.split(path)
    follows_link = word.endswith(("/", "/."))
    path = os.path.realpath(path) if follows_link else os.path.join(os.path.realpath(folder), name)
    while re.fullmatch(rf"[*{UNKNOWN}]+|\.(\*|\[.*|\?+\*)", os.path.basename(path)):
        path = os.path.dirname(path)
    if inside(path, PROJECT):
        top, _, below = os.path.relpath(path, PROJECT).partition("/")
        if top == "." and not in_part:
            return "the whole project"
        history = top.startswith(".") and fnmatch(".git", top) and below in ("", "objects", "refs")
        return "the project's history" if history else None
    scratch = os.path.isabs(word) or not inside(os.path.realpath(cwd), PROJECT)
    ours = inside(PROJECT, path) or inside(HOME, path) or inside(path, HOME)
    return None if scratch and path.startswith(TEMPORARY) and not ours else f"{word}, which is outside the project"


def file_harm(command: Command, cwd: str) -> str | None:
    name, arguments = program(command), command.words[1:]
    paths, in_part, verb = operands(arguments), False, "removes"
    if name == "rm" and not has_option(arguments, "rR", "--recursive"):
        paths = [path for path in paths if not os.path.join(cwd, path).startswith(UNKNOWN) and path[:1] != UNKNOWN]
    elif name in ("chmod", "chown", "chgrp") and has_option(arguments, "R", "--recursive"):
        paths, in_part, verb = paths[1:], True, "changes who may use"
    elif name == "find" and ("-delete" in arguments or "rm" in map(os.path.basename, arguments)):
        arguments = [word for word in arguments if word not in ("-H", "-L", "-P")]
        first = next((at for at, word in enumerate(arguments) if word.startswith(("-", "(", "!"))), 0)
        paths, in_part = arguments[:first] or ["."], bool(FIND_FILTERS.intersection(arguments))
    elif name == "rsync" and any(word.startswith("--delete") for word in arguments):
        paths = paths[-1:]
    elif name == "mv" and paths[-1:] == ["/dev/null"]:
        paths = paths[:-1]
    elif name not in ("rm", "rimraf"):
        paths = re.findall(r"""(?:rmtree|rmSync|rm_rf)\(\s*["']([^"']+)""", inline_code(command))
    return next((f"{verb} {what}" for path in paths if (what := precious(path, cwd, in_part))), None)


def git_harm(words: list[str]) -> str | None:
    _, action, arguments = git_parts(words)
    forced = has_option(arguments, "f", "--force", "--discard-changes")
    everything = bool({".", "./", ":/", "*"}.intersection(operands(arguments)))
    only_staged = has_option(arguments, "S", "--staged") and not has_option(arguments, "W", "--worktree")
    discards = {
        "reset": has_option(arguments, "", "--hard"),
        "clean": forced and not has_option(arguments, "n", "--dry-run"),
        "checkout": forced or everything,
        "switch": forced,
        "restore": everything and not only_staged,
        "stash": arguments[:1] == ["clear"],
    }
    return "throws uncommitted work away" if discards.get(action) else None


def harm(command: Command, cwd: str) -> str | None:
    name, text = program(command), " ".join(command.words[1:] + command.stdin)
    if any(">" in operator and re.match(DISK, target) for operator, target in command.redirects):
        return "overwrites a disk"
    for programs, pattern, what in RUINOUS:
        if re.fullmatch(programs, name) and re.search(pattern, text, re.IGNORECASE):
            return what
    return git_harm(command.words[1:]) if name == "git" else file_harm(command, cwd)


def moved(command: Command, folders: list[str]) -> list[str]:
    """A shell's stack of folders after a command. The last is the current one."""
    name = program(command)
    if name not in ("cd", "pushd"):
        return folders[:-1] or folders if name == "popd" else folders
    place = os.path.expanduser([*operands(command.words[1:]), PROJECT if "-" in command.words else "~"][0])
    place = UNKNOWN if place.startswith(UNKNOWN) else os.path.normpath(os.path.join(folders[-1], place))
    return [*(folders if name == "pushd" else folders[:-1]), place]


def first_harm(line: str, cwd: str) -> str | None:
    stacks: dict[tuple[object, ...], list[str]] = {(): [cwd]}
    for command in commands(line):
        shells = command.shells
        while shells not in stacks:  # a subshell starts where the shell around it is
            shells = shells[:-1]
        if found := harm(command, stacks[shells][-1]):
            return found
        stacks[command.shells] = moved(command, stacks[shells])
    return "starts processes without end" if re.search(FORK_BOMB, line) else None


def objection(event: Json) -> str | None:
    found = first_harm(event["tool_input"]["command"], event.get("cwd") or PROJECT)
    return f"This command is not allowed: it {found}. If that is meant, ask the user to run it." if found else None


if __name__ == "__main__":
    guard("block-destructive-commands", objection)
