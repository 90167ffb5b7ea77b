"""The files from which a search of a whole folder, such as `grep -r`, would print lines.

Most searches of a project that holds a secret never show it. So the search is tried here, with
grep, and for the names of the files alone.
"""

from __future__ import annotations

import os
import re

from hookkit import Json, git
from shellcommands import git_parts, has_option, operands, program
from shellsyntax import UNKNOWN, Command

_SECONDS = 10
_MOST_FILES = 300
_PASSED_OVER = [f"--exclude-dir={name}" for name in (".git", "node_modules", ".venv", "venv")]
_NAMES_ONLY = ("lLcq", "--files-with-matches", "--files-without-match", "--count", "--quiet")
_TAKES_A_VALUE = (
    r"-[ABCdDefgmtT]|--(regexp|file|include|exclude(-dir)?|i?glob|type(-not)?|max-count"
    r"|(after-|before-)?context)"
)


def shown_by_command(command: Command, cwd: str) -> list[str]:
    name, arguments = program(command), command.words[1:]
    if name == "git" and git_parts(arguments)[1] == "grep":
        name, arguments = "git grep", git_parts(arguments)[2]
    is_grep = name in ("grep", "egrep", "fgrep")
    if not is_grep and name not in ("rg", "ag", "git grep"):
        return []
    flags, values, words = _parts(arguments)
    if has_option(flags, *_NAMES_ONLY) or (is_grep and not has_option(flags, "rR", "--recursive")):
        return []

    patterns = [value for option, value in values if option in ("-e", "--regexp")] or words[:1]
    places = words if patterns != words[:1] else words[1:]
    syntax = "-E" if name in ("egrep", "rg", "ag") or has_option(flags, "EP") else "-G"
    if name == "fgrep" or has_option(flags, "F", "--fixed-strings"):
        syntax = "-F"
    chosen = [syntax, *(f"-{letter}" for letter in "ivw" if has_option(flags, letter))]
    for option, value in values:
        if option in ("--include", "--exclude", "--exclude-dir"):
            chosen.append(f"{option}={value}")
        elif option in ("-g", "--glob", "--iglob"):
            chosen.append(_as_filter(value))
        elif option in ("-t", "--type"):
            chosen.append(f"--include=*.{value}")

    files = _matching(chosen, patterns, places, cwd)
    if name in ("rg", "ag") and not has_option(flags, ".", "--hidden") and "-uu" not in str(flags):
        files = [file for file in files if not re.search(r"(^|/)\.[^./]", file)]
    reads_ignored = is_grep or has_option(flags, "u", "--no-ignore", "--no-index")
    return files if reads_ignored else _not_ignored(files, cwd)


def shown_by_tool(given: Json, cwd: str) -> list[str]:
    """For the Grep tool, which reads hidden files and leaves out those that git ignores."""
    if given.get("output_mode") != "content" or not isinstance(given.get("pattern"), str):
        return []
    chosen = ["-E", *(["-i"] if given.get("-i") else [])]
    chosen += [_as_filter(str(given["glob"]))] if given.get("glob") else []
    chosen += [f"--include=*.{given['type']}"] if given.get("type") else []
    places = [str(given.get("path") or ".")]
    return _not_ignored(_matching(chosen, [given["pattern"]], places, cwd), cwd)


def _parts(arguments: list[str]) -> tuple[list[str], list[tuple[str, str]], list[str]]:
    """The options with no value, those with their values, and the other words."""
    others, values = [], []
    words = iter(arguments)
    for word in words:
        option, equals, value = word.partition("=")
        if re.fullmatch(r"-[a-zA-Z]+e", word):  # a bundle that ends with -e
            others.append(word[:-1])
            option = "-e"
        if re.fullmatch(_TAKES_A_VALUE, option):
            values.append((option, value if equals else next(words, "")))
        else:
            others.append(word)
    return (
        [word for word in others if word.startswith("-") and word != "--"],
        values,
        operands(others),
    )


def _as_filter(glob: str) -> str:
    name = os.path.basename(glob.removeprefix("!"))
    return f"--exclude={name}" if glob.startswith("!") else f"--include={name}"


def _matching(options: list[str], patterns: list[str], places: list[str], cwd: str) -> list[str]:
    import subprocess  # slow to import, and most calls do not need it

    named = map(os.path.expanduser, places or ["."])
    folders = [place for place in named if os.path.isdir(os.path.join(cwd, place))]
    if not folders or not os.path.isdir(cwd):
        return []
    # A pattern that only the running shell knows may match anything.
    given = [word for each in patterns for word in ("-e", "" if UNKNOWN in each else each)]
    command = ["grep", "-rlIs", *options, *_PASSED_OVER, *given, "--", *folders]
    try:
        printed = subprocess.run(command, cwd=cwd, capture_output=True, timeout=_SECONDS).stdout
    except subprocess.TimeoutExpired as late:
        printed = late.stdout or b""
    # Secrets mostly lie near the top, under a name that starts with a dot.
    files = os.fsdecode(printed).splitlines()
    return sorted(files, key=lambda file: ("/." not in file, file.count("/")))[:_MOST_FILES]


def _not_ignored(files: list[str], cwd: str) -> list[str]:
    ignored = git("-C", cwd, "check-ignore", "--", *files) if files else ""
    return [file for file in files if file not in (ignored or "").splitlines()]
