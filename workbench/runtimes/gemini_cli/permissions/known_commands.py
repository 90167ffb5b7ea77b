"""The commands that Gemini CLI takes for harmless, and those that it takes for dangerous.

Both go by the first word of the whole command line, and count every later word as its argument.
"""
# Case: approval/harmless-and-dangerous-commands

import os
import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from workbench.runtimes.gemini_cli.permissions import commands

_TAKE_NO_FILE = {
    "echo",
    "expr",
    "false",
    "id",
    "pwd",
    "seq",
    "tr",
    "true",
    "uname",
    "which",
    "whoami",
}
_READ_FILES = {
    *("cat", "cut", "grep", "head", "ls", "nl", "numfmt", "paste", "rev", "stat", "tac", "tail"),
    *("uniq", "wc", "base64", "find", "cd"),
}
# With an argument like this, a reading command writes, or runs something.
_ACTS = {
    "find": r"-(?:exec|execdir|ok|okdir|delete|fls|fprint|fprint0|fprintf)",
    "base64": r"-o.*|--output(?:=.*)?",
    "rg": r"-z|--search-zip|--(?:pre|hostname-bin)(?:=.*)?",
}
_SYSTEM_FOLDERS = ("/usr/bin", "/bin", "/usr/local/bin", "/opt/homebrew", "/usr/sbin", "/sbin")

_GIT_READS = ("status", "log", "diff", "show", "branch")
_GIT_SETS_CONFIG = r"-c.*|--config-env(?:=.*)?"
_GIT_OPTIONS_WITH_VALUE = (
    *("-C", "--exec-path", "--git-dir", "--namespace", "--super-prefix", "--work-tree"),
)
_GIT_ACTS = r"--(?:output|exec)(?:=.*)?|--ext-diff|--textconv|--paginate"
_GIT_LISTS_BRANCHES = r"-[larv]|-vv|--(?:list|show-current|all|remotes|verbose|format=.*)"
_BEFORE_A_PROGRAM = ("sudo", "env", "time", "&&", "||", ";", "|", "&", "(")


class Folders(NamedTuple):
    """The project, the folder in which a command starts, and the user's home."""

    project: Path
    cwd: Path
    home: Path

    def is_in_project(self, argument: str) -> bool:
        if re.search(r"[$`\0]|^~[^/]", argument):
            return False
        path = self.home / argument[2:] if argument.startswith("~") else self.cwd / argument
        return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self.project))


def is_harmless(command: str, folders: Folders) -> bool:
    """Whether it only reads, inside the project, and has nothing for the shell to expand."""
    if commands.parse(command).expands:
        return False
    match commands.words(command):
        case ["bash" | "zsh", "-c" | "-lc", script]:
            parsed = commands.parse(script)
            if re.search(r"[()<>]", script) or parsed.expands or not parsed.parts:
                return False
            return all(_only_reads(commands.words(part), folders) for part in parsed.parts)
        case words:
            return _only_reads(words, folders)


def _only_reads(words: list[str], folders: Folders) -> bool:
    match words:
        case [program, *_] if program in _TAKE_NO_FILE:
            return True
        case ["git", *arguments]:
            return bool(_git_subcommand(arguments)) and not is_dangerous(words)
        case ["sed", "-n", lines, *files] if len(files) < 2:
            prints = re.fullmatch(r"\d+(?:,\d+)?p", lines)
            return bool(prints) and all(map(folders.is_in_project, files))
        case ["cd", *arguments] if all(word.startswith("-") for word in arguments):
            return folders.is_in_project("~")
        case [program, *arguments] if program in _READ_FILES or _is_system_ripgrep(program):
            paths = _paths(PurePosixPath(program).name, arguments)
            return not is_dangerous(words) and all(map(folders.is_in_project, paths))
    return False


def _is_system_ripgrep(program: str) -> bool:
    """A bare `rg` does not count."""
    path = PurePosixPath(program)
    return path.name == "rg" and any(map(path.is_relative_to, _SYSTEM_FOLDERS))


def _paths(program: str, arguments: list[str]) -> list[str]:
    """Every argument counts as a path, a pattern too, and so does an option's attached value."""
    if program in ("cd", "find", "base64"):
        return [word for word in arguments if not word.startswith("-")]
    option = r"^-[^=]*=|^-f" if program in ("grep", "rg") else r"^-[^=]*="
    paths = (re.sub(option, "", word) for word in arguments)
    return [path for path in paths if not path.startswith("-")]


def is_dangerous(words: list[str]) -> bool:
    match words:
        case ["sudo", *rest]:
            return is_dangerous(rest)
        case ["rm", "-f" | "-rf" | "-fr", *_]:
            return True
        case ["ln", *arguments]:
            return _has(arguments, r"--symbolic|-(?!-).*s.*")
        case ["git", *arguments]:
            return _has(arguments, _GIT_SETS_CONFIG) or _git_acts(_git_subcommand(arguments))
        case [program, *arguments]:
            name = "rg" if PurePosixPath(program).name == "rg" else program
            return name in _ACTS and _has(arguments, _ACTS[name])
    return False


def _git_subcommand(arguments: list[str]) -> list[str]:
    """A reading subcommand and its arguments. Empty for any other."""
    index = 0
    while index < len(arguments) and arguments[index].startswith("-"):
        index += 2 if arguments[index] in _GIT_OPTIONS_WITH_VALUE else 1
    rest = arguments[index:]
    return rest if rest and rest[0] in _GIT_READS else []


def _git_acts(subcommand: list[str]) -> bool:
    if subcommand[:1] == ["branch"]:
        return not all(re.fullmatch(_GIT_LISTS_BRANCHES, word) for word in subcommand[1:])
    return _has(subcommand, _GIT_ACTS)


def runs_git(words: list[str]) -> bool:
    words = [word for word in words if not re.match(r"[A-Za-z_]\w*=", word)]
    return any(
        PurePosixPath(word).name.lower() == "git" and before in _BEFORE_A_PROGRAM
        for before, word in zip([";", *words], words, strict=False)
    )


def _has(arguments: list[str], pattern: str) -> bool:
    return any(re.fullmatch(pattern, word, re.DOTALL) for word in arguments)
