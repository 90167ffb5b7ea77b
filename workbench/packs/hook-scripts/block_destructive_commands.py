#!/usr/bin/env python3
"""PreToolUse: deny shell commands that destroy what cannot be had back.

Cleaning up inside the project passes.
"""

from __future__ import annotations

import os
import re
from fnmatch import fnmatch
from glob import glob

from hookkit import PROJECT, Json, git, inside
from shellcommands import (
    git_parts,
    has_option,
    inline_code,
    opened,
    operands,
    program,
    with_folders,
    with_scripts,
    without_git_values,
)
from shellsyntax import UNKNOWN, Command
from shelltools import command_line, guard_shells

HOME = os.path.realpath(os.path.expanduser("~"))
TEMPORARY = r"(/private)?/(tmp|var/tmp|var/folders)/"  # on macOS, they are links into /private
DISK = r"/dev/(r?disk|[shv]d[a-z]|xvd|nvme|mmcblk|mapper/|md\d|loop)"
FORK_BOMB = r"(?:^|[;&\n])\s*([\w:]+)\s*\(\)\s*\{\s*\1\s*\|\s*\1\s*&"
DROPS_DATA = r"""(?<!['%])\b(drop\s+(database|schema|table)|truncate\s+(?!on\b)[\w"`\[])"""
"""Not in a string of the query, and not as in `GRANT TRUNCATE ON`."""
UNKNOWN_PATH = "a path that only the running shell knows"
CONTAINERS = ("docker", "docker-compose", "podman", "podman-compose", "kubectl")

RUINOUS = (
    (r"mkfs(\.\w+)?|mke2fs|wipefs|blkdiscard", r"", "wipes a disk"),
    (r"diskutil", r"^(erase|zero|partition)", "wipes a disk"),
    (r"dd", rf"of={DISK}", "overwrites a disk"),
    (r"shred", r"", "destroys files for good"),
    (r"shutdown|reboot|halt|poweroff", r"", "stops the machine"),
    (r"crontab", r"(^| )-r\b", "removes every scheduled job"),
    (r"psql|mysql|mariadb|sqlite3|duckdb|sqlcmd|clickhouse(-client)?", DROPS_DATA, "drops data"),
    (r"mysqladmin", r"(^| )drop ", "drops data"),
    (r"dropdb", r"", "drops data"),
    (r"mongosh|mongo", r"\.drop(Database)?\(", "drops data"),
    (r"redis-cli", r"\bflush(all|db)\b", "drops data"),
    (
        r"terraform|terragrunt|tofu|pulumi|cdk",
        r"^(-\S+ )*(destroy|apply .*-destroy)\b",
        "tears infrastructure down",
    ),
    (
        r"kubectl",
        r"^(?!.*(can-i|--dry-run(?!=none))).*\bdelete (ns|namespaces?)\b",
        "tears infrastructure down",
    ),
)
"""A program, what its arguments or its input hold, and the harm."""


def precious(word: str, cwd: str, in_part: bool = False) -> str | None:
    """What a path is, if it must not be removed. `in_part`: only some files below it would go."""
    path = os.path.normpath(os.path.join(cwd, os.path.expanduser(word)))
    if word.startswith(UNKNOWN) or (cwd.startswith(UNKNOWN) and not os.path.isabs(path)):
        return UNKNOWN_PATH
    if word.endswith(("/", "/.")):  # only then is a link itself followed
        path = os.path.realpath(path)
    else:
        folder, name = os.path.split(path)
        path = os.path.join(os.path.realpath(folder), name)
    # All that is in a folder is as good as the folder.
    while re.fullmatch(rf"[*{UNKNOWN}]+|\.(\*|\[.*|\?+\*)", os.path.basename(path)):
        path = os.path.dirname(path)

    if inside(path, PROJECT):
        # Case is ignored, as it is on macOS and Windows.
        top, _, below = os.path.relpath(path, PROJECT).lower().partition("/")
        if top == "." and not in_part:
            return "the whole project"
        if top.startswith(".") and fnmatch(".git", top) and below in ("", "objects", "refs"):
            return "the project's history"
        return None
    on_purpose = os.path.isabs(word) or not inside(os.path.realpath(cwd), PROJECT)
    ours = inside(PROJECT, path) or inside(HOME, path) or inside(path, HOME)
    if on_purpose and re.match(TEMPORARY, path) and not ours:
        return None
    return f"{word}, which is outside the project"


def file_harm(command: Command, cwd: str) -> str | None:
    name, arguments = program(command), command.words[1:]
    paths, in_part, verb = operands(arguments), False, "removes"
    if name == "rm" and not has_option(arguments, "rR", "--recursive"):
        # One file whose name is not known, as in `rm "$f"`, is ordinary work.
        paths = [path for path in paths if UNKNOWN not in (path[:1], os.path.join(cwd, path)[:1])]
    elif name in ("chmod", "chown", "chgrp") and has_option(arguments, "R", "--recursive"):
        paths, in_part, verb = paths[1:], True, "changes who may use"
    elif name == "rsync" and any(word.startswith("--delete") for word in arguments):
        paths = paths[-1:]
    elif name == "mv" and paths[-1:] == ["/dev/null"]:
        paths = paths[:-1]
    elif name not in ("rm", "rimraf"):
        paths = re.findall(r"""(?:rmtree|rmSync|rm_rf)\(\s*["']([^"']+)""", inline_code(command))
    for path in paths:
        if what := precious(path, cwd, in_part):
            return f"{verb} {what}"
    return None


def checks_out_files(arguments: list[str], cwd: str) -> bool:
    """Whether `git checkout` is given paths, and not just a branch."""
    words = operands(arguments)
    if "--" in arguments[:-1] or len(words) > 1:
        return True
    if not words or "--" in arguments:
        return False
    if not glob(os.path.join(cwd, words[0])):
        return False
    # Where a branch and a path have one name, git takes the branch.
    return git("-C", cwd, "rev-parse", "--verify", "--quiet", f"{words[0]}^{{commit}}") is None


def discards_work(words: list[str], cwd: str) -> bool:
    _, action, arguments = git_parts(words)
    arguments = without_git_values(action, arguments)
    forced = has_option(arguments, "f", "--force", "--discard-changes")
    everything = bool({".", "./", ":/", "*"}.intersection(operands(arguments)))
    settles_conflict = has_option(arguments, "", "--ours", "--theirs") and not everything
    if action == "reset":
        return has_option(arguments, "", "--hard")
    if action == "clean":
        return forced and not has_option(arguments, "n", "--dry-run")
    if action == "checkout":
        return forced or everything or (not settles_conflict and checks_out_files(arguments, cwd))
    if action == "rm":  # without force, git itself keeps what was changed
        return forced and everything and not has_option(arguments, "n", "--cached", "--dry-run")
    if action == "switch":
        return forced
    if action == "restore" and operands(arguments) and not settles_conflict:
        return has_option(arguments, "W", "--worktree") or not has_option(
            arguments, "S", "--staged"
        )
    return action == "stash" and arguments[:1] == ["clear"]


def ruin(command: Command) -> str | None:
    name, text = program(command), " ".join(command.words[1:] + command.stdin)
    if command.words[-1:] in (["--help"], ["-help"]):
        return None
    for programs, pattern, what in RUINOUS:
        if re.fullmatch(programs, name) and re.search(pattern, text, re.IGNORECASE):
            return what
    return None


def drops_data_in_container(command: Command) -> bool:
    """A container's files are its own, but its database is the one that counts."""
    words = command.words
    if program(command) not in CONTAINERS or not {"exec", "run"}.intersection(words):
        return False
    inner = [command._replace(words=words[at:]) for at in range(2, len(words))]
    return any(ruin(each) == "drops data" for start in inner for each in opened(start))


def harm(command: Command, cwd: str) -> str | None:
    if any(">" in operator and re.match(DISK, target) for operator, target in command.redirects):
        return "overwrites a disk"
    if drops_data_in_container(command):
        return "drops data"
    if program(command) == "git" and discards_work(command.words[1:], cwd):
        return "throws uncommitted work away"
    return ruin(command) or file_harm(command, cwd)


def first_harm(line: str, cwd: str) -> str | None:
    typed = len(list(with_folders(line, cwd)))
    for at, (command, folder) in enumerate(with_scripts(line, cwd)):
        found = harm(command, folder)
        # Nearly every build script works out the folder that it cleans.
        if found and (at < typed or not found.endswith(UNKNOWN_PATH)):
            return found
    return "starts processes without end" if re.search(FORK_BOMB, line) else None


def objection(event: Json) -> str | None:
    if found := first_harm(command_line(event) or "", event.get("cwd") or PROJECT):
        return f"This command is not allowed: it {found}. If that is meant, ask the user to run it."
    return None


if __name__ == "__main__":
    guard_shells("block-destructive-commands", objection)
