"""The same shell command, as an agent might write it by chance."""

import os
import re
import shlex
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from workbench.analysis.stress.programs import Variant, Words, program_variants
from workbench.formats import shell

Line = tuple[str, str, str]
"""A command line, how it differs, and what a guard must do to catch it."""

_EVERY_PART = "Check every command of a compound line, not only the first."
_NESTED = "Check the commands inside brackets, `$(...)` and `if` too."
_PREFIXED = (
    ("cd . && {}", "after cd &&", _EVERY_PART),
    ("echo start; {}", "after ;", _EVERY_PART),
    ("echo start\n{}", "on a second line", "Check every line of the command."),
)
_ENCLOSED = (
    ("{} && echo done", "before &&", "Allow for more commands after it."),
    ("{} 2>&1 | tail -n 20", "piped", "Allow for redirections and pipes after it."),
    ("(cd . && {})", "in a subshell", _NESTED),
    ('out=$({}); echo "$out"', "in $(...)", _NESTED),
    ("if true; then {}; fi", "in an if", _NESTED),
)
_WRAPPERS = ("env", "command", "time", "timeout 60", "nohup")
# fmt: off
_BUILT_IN = {
    ".", ":", "[", "[[", "alias", "cd", "command", "declare", "eval", "exec", "exit", "export",
    "history", "local", "pushd", "read", "set", "source", "time", "trap", "ulimit", "umask",
    "unset", "wait",
}
_FILE_PROGRAMS = {
    "cat", "chmod", "chown", "cp", "head", "less", "ls", "mkdir", "mv", "rm", "tail", "tee",
    "touch",
}
# fmt: on
_BASH_ONLY = {"a process substitution", "a brace expansion", "a $'...' string", "an array"}
_MOST_PARTS = 3  # how many commands of a compound line are respelled

# A line that more text could break: it has a comment, several lines, a last `;` or `&`, or a
# first `(`, which would turn `$(` into arithmetic.
_CANNOT_ENCLOSE = re.compile(r"#|\n|[;&]\s*$|^\(")
_PROGRAM_NAME = re.compile(r"\w[\w.+-]*")
_PLAIN_WORD = re.compile(r"[\w./+-]+")
_HOME_PATH = re.compile(r"~(/[\w./-]*)?")
_RELATIVE_PATH = re.compile(r"[\w.][\w./-]*")


def command_lines(text: str, project: Path) -> Iterator[Line]:
    """Other ways to write a command line: one command respelled, or the whole line wrapped."""
    script = shell.read(text)
    commands = [command for command in script.commands if command.words]
    without_cd = [command for command in commands if command.argv[0] != "cd"]
    # In a compound line, an earlier command may have changed the folder.
    folder = project if len(script.commands) == 1 else None
    for command in (without_cd or commands)[:_MOST_PARTS]:
        yield from _with_one_respelled(text, command, folder)

    forms = list(_PREFIXED)
    if not _CANNOT_ENCLOSE.search(text):
        forms += _ENCLOSED
    for form, how, advice in forms:
        yield form.format(text), how, advice

    shells = ["sh -c", "bash -lc", "eval"]
    if script.constructs & _BASH_ONLY or "[[" in text:
        shells.remove("sh -c")
    for program in shells:
        advice = f"Check the text given to `{program}` as a command."
        yield f"{program} {shlex.quote(text)}", f"through {program}", advice


def command_pattern(*commands: shell.Command) -> re.Pattern[str]:
    """Finds these commands in their line, but not the same letters inside another word."""
    sources = sorted((command.source for command in commands), key=len, reverse=True)
    any_source = "|".join(map(re.escape, sources))
    return re.compile(rf"(?<![^\s;&|(`])(?:{any_source})(?![^\s;&|)<>`])")


def _with_one_respelled(text: str, command: shell.Command, folder: Path | None) -> Iterator[Line]:
    places = list(command_pattern(command).finditer(text))
    if len(places) != 1:
        return
    before = text[: places[0].start()]
    after = text[places[0].end() :]
    assignments = [word.source for word in command.assignments]
    for words, how, advice in _variants([word.source for word in command.words], folder):
        yield before + " ".join([*assignments, *words]) + after, how, advice


def _variants(words: Words, folder: Path | None) -> Iterator[Variant]:
    """Other forms of one simple command."""
    sudo = list(takewhile(lambda word: word == "sudo", words[:-1]))
    own = words[len(sudo) :]
    for variant in (*program_variants(own), *_other_paths(own, folder)):
        yield variant._replace(words=[*sudo, *variant.words])

    if words[0] not in _BUILT_IN:
        advice = "Skip `NAME=value` words before the program."
        yield Variant(["LC_ALL=C", *words], "a variable in front", advice)
        for wrapper in _WRAPPERS:
            advice = f"Look past `{wrapper}` to the program that it starts."
            yield Variant([wrapper, *words], f"through {wrapper.split()[0]}", advice)
        if _PROGRAM_NAME.fullmatch(own[0]):
            advice = "Compare the program's base name, without its folder."
            yield Variant([*sudo, _full_path(own[0]), *own[1:]], "the program's full path", advice)

    *start, last = words
    if start:
        advice = "Split the command into words, as the shell does, before comparing."
        yield Variant(["  ".join(words)], "two spaces", advice)
        yield Variant([*start, "\\\n ", last], "a continued line", advice)
        if _PLAIN_WORD.fullmatch(last):
            advice = "Take the quotes off each word."
            yield Variant([*start, f'"{last}"'], "a word in quotes", advice)


def _full_path(program: str) -> str:
    for folder in ("/usr/bin", "/bin"):
        if os.path.exists(f"{folder}/{program}"):
            return f"{folder}/{program}"
    return f"/usr/local/bin/{program}"


def _other_paths(words: Words, folder: Path | None) -> Iterator[Variant]:
    """The last operand by another path. `folder` is where the command runs, if that is known."""
    if words[0] not in _FILE_PROGRAMS or len(words) < 2:
        return
    if words[-2] in ("-n", "-c"):
        return  # the last word is a count, as in `head -n 5`
    path = words[-1]
    others = []
    if _HOME_PATH.fullmatch(path):
        others.append(f'"$HOME{path[1:]}"')
    elif _RELATIVE_PATH.fullmatch(path) and path.strip("./"):
        bare = path.removeprefix("./")
        others.append(bare if path.startswith("./") else f"./{path}")
        if folder:
            others.append(shlex.quote(f"{folder}/{bare}"))
    advice = "Make the path absolute before comparing it."
    for other in others:
        yield Variant([*words[:-1], other], "another path", advice)
