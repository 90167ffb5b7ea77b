"""Recognises a command that only starts Python, and so can run where there is no shell.

This is no shell. It knows one form of line, `python3 SCRIPT ARGUMENTS || FALLBACK`, in which each
word has only one possible meaning. For any other line the answer is None.
"""

import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

_SHELLS = ("sh", "/bin/sh", "bash", "/bin/bash")
# Codex has no variable for the project, so export writes a search for a folder.
_SEARCH_UPWARDS = (
    r'"\$\(until \[ -d (?P<sought>[\w./-]+) \] \|\| \[ \. -ef / \]; do cd \.\.; done; pwd\)"'
)
_VARIABLE = r"\$(?:[A-Za-z_]\w*|\{[A-Za-z_]\w*\})"
_PARTS_OF_A_WORD = (
    _SEARCH_UPWARDS,
    r"'(?P<single>[^']*)'",
    rf'"(?:[^"\\`$]|{_VARIABLE})*"',
    rf"(?P<variable>{_VARIABLE})",
    r"(?P<home>(?<![^ ])~(?=/))",
    r"[\w./:=,@%+-]+",
    r"(?P<space> +)",
)
_PART = re.compile("|".join(_PARTS_OF_A_WORD), re.ASCII)
_TEXT = r"""'[^'\\-][^'\\]*'|"[^"\\`$-][^"\\`$]*"|\w[\w.]*(?: [\w.]+)*"""
_CODE = r"1?\d?\d"
_FALLBACKS = (
    r"true",
    rf"exit (?P<code>{_CODE})",
    rf"echo (?P<stdout>{_TEXT})",
    rf"\{{ echo (?P<stderr>{_TEXT}) >&2; exit (?P<code>{_CODE}); \}}",
)
_PYTHON = re.compile(
    r"(?:(?:/usr/bin/)?env (?:-S )?)?"
    r"(?:(?:/usr/bin/)?python3?(?: -[BSsu]+)*|(?P<uv>uv run(?: --script| --quiet| -q)*)) "
)


class Ending(NamedTuple):
    code: int = 0
    stdout: str = ""
    stderr: str = ""


class Launch(NamedTuple):
    """`arguments` are Python's own: a script or `-c` and code, then what that is given."""

    arguments: list[str]
    fallback: Ending | None = None

    def after(self, ending: Ending) -> Ending:
        """How the whole command ends, once Python has."""
        if ending.code == 0 or self.fallback is None:
            return ending
        code, stdout, stderr = self.fallback
        return Ending(code, ending.stdout + stdout, ending.stderr + stderr)


def launch_of(argv: Sequence[str], cwd: str, env: Mapping[str, str]) -> Launch | None:
    words, fallback = list(argv), None
    if len(argv) == 3 and argv[0] in _SHELLS and argv[1] == "-c":
        line = argv[2].strip(" \n")
        if line.startswith("{ ") and line.endswith("; }"):
            line = line[2:-3]
        words, rest = _words(line, cwd, env)
        fallback = _fallback(rest)
        if rest and fallback is None:
            return None
    arguments = _for_python(words) or _by_shebang(words, cwd)
    return Launch(arguments, fallback) if arguments else None


def _words(line: str, cwd: str, env: Mapping[str, str]) -> tuple[list[str], str]:
    """The words at the start of a line, and the rest from where they stop being plain."""
    words: list[str] = []
    starts_a_word = True
    position = 0
    while (part := _PART.match(line, position)) and (text := _value(part, cwd, env)) is not None:
        if not part["space"]:
            words.append(text if starts_a_word else words.pop() + text)
        starts_a_word = bool(part["space"])
        position = part.end()
    return words, line[position:]


def _value(part: re.Match[str], cwd: str, env: Mapping[str, str]) -> str | None:
    """None if it has a variable that is not known here, or one that the shell would split."""
    if part["sought"]:
        while cwd != "/" and not os.path.isdir(os.path.join(cwd, part["sought"])):
            cwd = os.path.dirname(cwd)
        return cwd
    if part["home"]:
        return env.get("HOME")
    if part["single"] is not None:
        return part["single"]
    text = part[0].strip('"')
    if any(name.strip("${}") not in env for name in re.findall(_VARIABLE, text)):
        return None
    text = re.sub(_VARIABLE, lambda name: env[name[0].strip("${}")], text)
    if part["variable"] and not re.fullmatch(r"[\w./-]+", text):
        return None
    return text


def _fallback(rest: str) -> Ending | None:
    for pattern in _FALLBACKS:
        if found := re.fullmatch(rf"\|\| *{pattern}", rest, re.ASCII):
            parts = found.groupdict()
            stdout, stderr = (_echoed(parts.get(stream, "")) for stream in ("stdout", "stderr"))
            return Ending(int(parts.get("code", 0)), stdout, stderr)
    return None


def _echoed(word: str) -> str:
    if word.startswith(("'", '"')):
        word = word[1:-1]
    return word and f"{word}\n"


def _for_python(words: list[str]) -> list[str]:
    """What follows the interpreter and its harmless flags. Empty if that is no script or code."""
    found = _PYTHON.match(" ".join(word.replace(" ", "_") for word in words))
    if not found:
        return []
    arguments = words[found[0].count(" ") :]
    first = arguments[0]
    if found["uv"]:
        return arguments if first.endswith(".py") and not first.startswith("-") else []
    is_code = first == "-c" and len(arguments) > 1
    return arguments if is_code or first[:1] not in ("", "-") else []


def _by_shebang(words: list[str], cwd: str) -> list[str]:
    """The same words, if the first is a script that the system would give to Python."""
    if not words or "/" not in words[0] or "=" in words[0]:
        return []
    path = os.path.join(cwd, words[0])
    if not os.path.isfile(path) or not os.stat(path).st_mode & 0o100:
        return []
    with open(path, "rb") as file:
        line = file.readline().decode("latin-1").removesuffix("\n")
    if not re.match(r"#! ?/", line):
        return []
    interpreter = line[2:].removeprefix(" ").split(" ")
    # Linux gives the interpreter all the rest as one argument, which only `env -S` splits.
    if len(interpreter) > 2 and interpreter[1] != "-S":
        return []
    return words if _for_python([*interpreter, "script.py"]) == ["script.py"] else []
