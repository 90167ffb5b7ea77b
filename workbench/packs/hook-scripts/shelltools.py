"""The command line of a call, through whichever tool it reaches a shell."""

from __future__ import annotations

import re
from collections.abc import Callable

from hookkit import Ask, Json, guard, strictest
from shellcommands import commands, operands, options, program

_INTERACTIVE_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "ash", "fish"}
_INTERACTIVE_OPTION = r"-[ils]+|--(login|norc|noprofile|posix|interactive)"

_CMDLETS = {
    "rm": "remove-item ri del erase rd",
    "cat": "get-content gc type",
    "ls": "get-childitem gci dir test-path",
    "cd": "set-location sl chdir",
    "echo": "write-output write-host",
    "grep": "select-string sls",
    "eval": "invoke-expression iex",
}
"""For a POSIX program, the names under which PowerShell does the same."""
_PROGRAMS = {name: posix for posix, names in _CMDLETS.items() for name in names.split()}
_POWERSHELL_TOKEN = r"""'[^']*'|"(?:`.|[^"`])*"|`.|[;|&(){}\n]|[^\s;|&(){}'"`]+|\s"""


def command_line(event: Json) -> str | None:
    """What a call has a shell run, in POSIX syntax. None for a call of any other kind."""
    tool, given = event["tool_name"], event["tool_input"]
    if tool not in ("Bash", "Monitor", "PowerShell") or (tool == "Monitor" and "ws" in given):
        return None
    line = given["command"]
    if not isinstance(line, str):
        raise ValueError("the call has no command")
    return _from_powershell(line) if tool == "PowerShell" else line


def guard_shells(pack: str, objection: Callable[[Json], str | Ask | None]) -> None:
    """As `guard`, and also deny a shell that waits for its commands: no hook would see those."""

    def either(event: Json) -> str | Ask | None:
        found = [objection(event), _waiting_shell(command_line(event) or "")]
        return strictest([each for each in found if each])

    guard(pack, either)


def _waiting_shell(line: str) -> str | None:
    """Codex, for one, can type into a running shell, and starts no hook when it does."""
    if re.search(r"(?<!\|)\|(?!\|)|<", line):  # the line supplies the shell's input itself
        return None
    for command in commands(line):
        arguments = command.words[1:]
        if program(command) not in _INTERACTIVE_SHELLS or operands(arguments):
            continue
        if all(re.fullmatch(_INTERACTIVE_OPTION, option) for option in options(arguments)):
            return (
                "An interactive shell is not allowed: what is typed into it cannot be checked. "
                "Run each command by itself."
            )
    return None


def _from_powershell(line: str) -> str:
    """The same commands and files for the POSIX reader, with the best-known cmdlets as programs."""
    parts = []
    name = ""  # of the command that the token belongs to
    for token in re.findall(_POWERSHELL_TOKEN, line, re.DOTALL):
        token = token.replace("\\", "/").replace("`", "\\")
        token = re.sub(r"(?i)\$env:(USERPROFILE|HOME)\b", "$HOME", token)
        if token in ("{", "}"):  # a block's commands count like any others
            token = ";"
        if token in (";", "|", "&", "(", "\n"):
            name = ""
        elif not name and token.strip():
            name = _PROGRAMS.get(token.lower(), re.sub(r"(?i)\.exe$", "", token))
            token = name
        elif name == "rm" and token.startswith("-"):
            token = _removal_option(token.lower())
        parts.append(token)
    return "".join(parts)


def _removal_option(parameter: str) -> str:
    """PowerShell takes any start of a parameter's name. The others' letters must not count."""
    if parameter in ("-rf", "-fr", "--recursive", "--force"):  # on Unix, `rm` is the program
        return parameter
    if "-recurse".startswith(parameter):
        return "-r"
    return "-f" if "-force".startswith(parameter) else ""
