"""The commands that a command line would start: behind wrappers, and inside `sh -c`, `eval` and their kin."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import dropwhile

from hookkit import PROJECT
from shellsyntax import Command, Reader

WRAPPERS = {
    **dict.fromkeys(("env", "sudo", "doas", "time", "command", "builtin", "exec", "nohup", "nice", "ionice"), 0),
    **dict.fromkeys(("xargs", "parallel", "stdbuf", "setsid", "caffeinate", "busybox", "unbuffer", "strace"), 0),
    **dict.fromkeys(("watch", "npx", "noglob", "chronic", "retry"), 0),
    **dict.fromkeys(("timeout", "gtimeout", "flock", "chroot", "taskset", "ssh"), 1),
    **dict.fromkeys(("uv", "poetry", "pipenv", "conda", "bundle", "pnpm", "mise"), 1),
    "direnv": 2,
}
"""Programs that start another, and how many words of their own, options aside, come before its name."""

_TAKE_A_LINE = {"ssh", "watch", "parallel", "env", "flock"}
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "su", "script", "source", "."}
_GIT_VALUES = {"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"}


def commands(line: str) -> list[Command]:
    """Every command of a line, in order. Raises ValueError if the line cannot be read."""
    known = {"HOME": os.path.expanduser("~"), "PWD": ".", "CLAUDE_PROJECT_DIR": PROJECT, "TMPDIR": "/tmp"}
    return list(_read(line, known, ()))


def program(command: Command) -> str:
    return os.path.basename(command.words[0]).lower() if command.words else ""


def inline_code(command: Command) -> str:
    """The source and the arguments that an interpreter is given; empty for other programs."""
    interpreter = re.fullmatch(r"python[\d.]*|node|deno|bun|ruby|perl|php|g?awk", program(command))
    return "\n".join(command.words[1:] + command.stdin) if interpreter else ""


def git_parts(words: list[str]) -> tuple[list[str], str, list[str]]:
    """Git's own options, its subcommand and that one's arguments, from the words after `git`."""
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in _GIT_VALUES else 1
    return words[:at], "".join(words[at : at + 1]), words[at + 1 :]


def has_option(arguments: list[str], letters: str, *names: str) -> bool:
    """Whether one of these options is given: alone, in a bundle, by its long name or by the start of that."""
    for word in arguments[: arguments.index("--")] if "--" in arguments else arguments:
        if word.startswith("--"):
            if any(name.startswith(word.partition("=")[0]) for name in names):
                return True
        elif word.startswith("-") and set(word) & set(letters):
            return True
    return False


def operands(arguments: list[str]) -> list[str]:
    """The arguments that are not options."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return [word for word in arguments[:end] if not word.startswith("-")] + arguments[end + 1 :]


def _read(line: str, variables: dict[str, str], shells: tuple[object, ...]) -> Iterator[Command]:
    reader = Reader(line, variables, shells)
    reader.script()
    for command in reader.commands:
        yield from _opened(command, variables)


def _opened(command: Command, variables: dict[str, str]) -> Iterator[Command]:
    yield command
    for words in _started(command):
        yield from _opened(command._replace(words=words), variables)
    apart = program(command) not in ("eval", "source", ".")
    for line in _lines(command):
        yield from _read(line, variables, command.shells + (object(),) * apart)


def _started(command: Command) -> Iterator[list[str]]:
    """The words of each command that this one starts."""
    name, arguments = program(command), command.words[1:]
    if name == "find":
        starts = [at + 1 for at, word in enumerate(arguments) if word in ("-exec", "-execdir", "-ok")]
        yield from (arguments[at:] for at in starts)
    elif name in WRAPPERS and command.words[:2] != ["command", "-v"]:
        fed = " ".join(command.stdin).split() if name in ("xargs", "parallel") else []
        yield from (arguments[at:] + fed for at in _program_places(arguments, WRAPPERS[name]))
    elif re.search(r"system|subprocess|exec|spawn|popen", code := inline_code(command)):
        calls = re.findall(r"""["'`]((?:git|rm)\b[^)\]\n]*)""", code)
        yield from (re.findall(r"""[^\s"'`,\[]+""", call) for call in calls)


def _program_places(arguments: list[str], own: int) -> Iterator[int]:
    """Where a wrapper's program may be named. A word after an option may be that, or the option's value."""
    skipped = unsure = 0
    for at, word in enumerate(arguments):
        if word.startswith("-") or re.match(r"\w+=", word):
            continue
        if skipped + unsure >= own:
            yield at
        if at and arguments[at - 1].startswith("-") and arguments[at - 1] != "--":
            unsure += 1
        elif (skipped := skipped + 1) > own:
            return


def _lines(command: Command) -> list[str]:
    """The texts that this command has a shell read."""
    name, arguments = program(command), command.words[1:]
    if name in ("eval", "trap"):
        return [" ".join(arguments)]
    if name == "alias":
        return [word.partition("=")[2] for word in arguments]
    if name in _SHELLS:
        flag = next((at for at, word in enumerate(arguments) if re.fullmatch(r"-[a-z]*c[a-z]*|--command", word)), None)
        return command.stdin if flag is None else _with_arguments(arguments[flag + 1 :])
    if name in _TAKE_A_LINE:
        places = _program_places(arguments, WRAPPERS[name])
        return [arguments[at] for at in places if " " in arguments[at]]
    return _git_lines(*git_parts(arguments)) if name == "git" else []


def _with_arguments(words: list[str]) -> list[str]:
    """The line of `sh -c LINE NAME ARGUMENTS...`, with the arguments in it."""
    words = list(dropwhile(lambda word: word.startswith("-"), words))
    return [re.sub(r'"?\$[@*]"?', lambda _: " ".join(words[2:]), line) for line in words[:1]]


def _git_lines(options: list[str], action: str, arguments: list[str]) -> list[str]:
    for option in options:
        if option.startswith(f"alias.{action}="):
            meaning = option.partition("=")[2]
            return [" ".join([meaning[1:] if meaning.startswith("!") else f"git {meaning}", *arguments])]
    if action == "submodule" and "foreach" in arguments:
        return [" ".join(arguments[arguments.index("foreach") + 1 :]).removeprefix("--recursive")]
    after = [at + 1 for at, word in enumerate(arguments[:-1]) if word in ("-x", "--exec")]
    return [arguments[at] for at in after] if action == "rebase" else []
