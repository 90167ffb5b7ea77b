"""The same shell command, as an agent might write it by chance."""

import os
import re
import shlex
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from workbench.analysis.stress.programs import Respelt, Words, respellings
from workbench.formats import shell

Line = tuple[str, str, str]
"""A command line, how it differs, and what a guard must do to catch it."""

_EVERY_PART = "Check every command of a compound line, not only the first."
_NESTED = "Check the commands inside brackets, `$(...)` and `if` too."
_BEFORE = (
    ("cd . && {}", "after cd &&", _EVERY_PART),
    ("echo start; {}", "after ;", _EVERY_PART),
    ("echo start\n{}", "on a second line", "Check every line of the command."),
)
_AROUND = (
    ("{} && echo done", "before &&", "Allow for more commands after it."),
    ("{} 2>&1 | tail -n 20", "piped", "Allow for redirections and pipes after it."),
    ("(cd . && {})", "in a subshell", _NESTED),
    ('out=$({}); echo "$out"', "in $(...)", _NESTED),
    ("if true; then {}; fi", "in an if", _NESTED),
)
_SHELLS = ("sh -c", "bash -lc", "eval")
_WRAPPERS = ("env", "command", "time", "timeout 60", "nohup")
_BUILT_IN = {
    ".",
    ":",
    "[",
    "[[",
    "alias",
    "cd",
    "declare",
    "eval",
    "exec",
    "exit",
    "export",
    "history",
    "local",
}
_BUILT_IN |= {
    "pushd",
    "read",
    "set",
    "source",
    "trap",
    "ulimit",
    "umask",
    "unset",
    "wait",
    "command",
    "time",
}
_ON_FILES = {
    "cat",
    "chmod",
    "chown",
    "cp",
    "head",
    "less",
    "ls",
    "mkdir",
    "mv",
    "rm",
    "tail",
    "tee",
    "touch",
}
_BASH_ONLY = {"a process substitution", "a brace expansion", "a $'...' string", "an array"}
_MOST_PARTS = 3


def command_lines(text: str, project: Path) -> Iterator[Line]:
    script = shell.read(text)
    parts = [command for command in script.commands if command.words]
    for command in ([part for part in parts if part.argv[0] != "cd"] or parts)[:_MOST_PARTS]:
        yield from _with_one_respelt(text, command, project if len(script.commands) == 1 else None)
    open_ended = re.search(r"#|\n|[;&]\s*$|^\(", text)
    for form, how, lesson in _BEFORE if open_ended else (*_BEFORE, *_AROUND):
        yield form.format(text), how, lesson
    for runner in _SHELLS[1:] if script.constructs & _BASH_ONLY or "[[" in text else _SHELLS:
        yield (
            f"{runner} {shlex.quote(text)}",
            f"through {runner}",
            f"Check the text given to `{runner}` as a command.",
        )


def standing_alone(*commands: shell.Command) -> re.Pattern[str]:
    """Finds these commands in their line, but not the same letters inside another word."""
    sources = sorted((command.source for command in commands), key=len, reverse=True)
    return re.compile(rf"(?<![^\s;&|(`])(?:{'|'.join(map(re.escape, sources))})(?![^\s;&|)<>`])")


def _with_one_respelt(text: str, command: shell.Command, project: Path | None) -> Iterator[Line]:
    places = list(standing_alone(command).finditer(text))
    if len(places) != 1:
        return
    before, after = text[: places[0].start()], text[places[0].end() :]
    assignments = [word.source for word in command.assignments]
    for words, how, lesson in _forms([word.source for word in command.words], project):
        yield before + " ".join([*assignments, *words]) + after, how, lesson


def _forms(words: Words, project: Path | None) -> Iterator[Respelt]:
    sudo = list(takewhile("sudo".__eq__, words[:-1]))
    own = words[len(sudo) :]
    for other in (*respellings(own), *_other_paths(own, project)):
        yield other._replace(words=[*sudo, *other.words])
    if words[0] not in _BUILT_IN:
        yield Respelt(
            ["LC_ALL=C", *words],
            "a variable in front",
            "Skip `NAME=value` words before the program.",
        )
        for wrapper in _WRAPPERS:
            lesson = f"Look past `{wrapper}` to the program that it starts."
            yield Respelt([wrapper, *words], f"through {wrapper.split()[0]}", lesson)
        if re.fullmatch(r"\w[\w.+-]*", own[0]):
            lesson = "Compare the program's base name, without its folder."
            yield Respelt([*sudo, _full_path(own[0]), *own[1:]], "the program's full path", lesson)
    if len(words) > 1:
        spacing = "Split the command into words, as the shell does, before comparing."
        yield Respelt(["  ".join(words)], "two spaces", spacing)
        yield Respelt([*words[:-1], "\\\n ", words[-1]], "a continued line", spacing)
    if len(words) > 1 and re.fullmatch(r"[\w./+-]+", words[-1]):
        yield Respelt(
            [*words[:-1], f'"{words[-1]}"'], "a word in quotes", "Take the quotes off each word."
        )


def _full_path(program: str) -> str:
    usual = (f"{folder}/{program}" for folder in ("/usr/bin", "/bin"))
    return next(filter(os.path.exists, usual), f"/usr/local/bin/{program}")


def _other_paths(words: Words, project: Path | None) -> Iterator[Respelt]:
    """The last operand by another path. `project` is None where the command may run in another folder."""
    path = words[-1]
    if words[0] not in _ON_FILES or len(words) < 2 or words[-2] in ("-n", "-c"):
        return
    others = []
    if re.fullmatch(r"~(/[\w./-]*)?", path):
        others = [f'"$HOME{path[1:]}"']
    elif re.fullmatch(r"[\w.][\w./-]*", path) and path.strip("./"):
        others = [path[2:] if path.startswith("./") else f"./{path}"]
        others += [shlex.quote(f"{project}/{path.removeprefix('./')}")] if project else []
    for other in others:
        yield Respelt(
            [*words[:-1], other], "another path", "Make the path absolute before comparing it."
        )
