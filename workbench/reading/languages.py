"""Which language a program or a script is for."""

import re
from typing import NamedTuple

from workbench.reading.facts import Language


class Interpreter(NamedTuple):
    """Patterns for an interpreter's names, and for the flag that takes code."""

    names: str
    code_flag: str


INTERPRETERS: dict[Language, Interpreter] = {
    "sh": Interpreter(r"sh|dash", r"-[a-z]*c"),
    "bash": Interpreter(r"bash|zsh", r"-[a-z]*c"),
    "python": Interpreter(r"python[\d.]*", r"-c"),
    "node": Interpreter(r"node|bun|tsx", r"-e|--eval"),
    "powershell": Interpreter(r"pwsh|powershell", r"(?i:-c|-command)"),
}

SUFFIXES: dict[str, Language | None] = {
    ".sh": "bash",
    ".bash": "bash",
    ".zsh": "bash",
    ".py": "python",
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"), "node"),
    ".ps1": "powershell",
    **dict.fromkeys((".rb", ".pl", ".php", ".lua", ".go")),
}
"""The endings of scripts' names. None for a language that has no reader."""


def language_of_program(program: str) -> Language | None:
    name = program.rpartition("/")[2]
    for language, interpreter in INTERPRETERS.items():
        if re.fullmatch(interpreter.names, name):
            return language
    return None


def language_of_script(text: str, otherwise: Language | None) -> Language | None:
    """By its `#!` line, if it has one."""
    if not text.startswith("#!"):
        return otherwise
    words = shebang_of(text)
    if not words:
        return None
    if "uv" in words:
        return "python"
    if words[0].endswith("/env") and len(words) > 1:
        return language_of_program(words[1])
    return language_of_program(words[0])


def shebang_of(text: str) -> list[str]:
    """The words of a `#!` line, without flags."""
    if not text.startswith("#!"):
        return []
    line = text.partition("\n")[0].removeprefix("#!")
    return [word for word in line.split() if not word.startswith("-")]
