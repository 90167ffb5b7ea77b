"""Programs that run whatever code their command line gives them."""

import re
from collections.abc import Iterator, Sequence

CODE = "ANY_CODE"
"""Stands for the code, or the program, in the commands that are made here."""


def _openings(table: dict[str, str]) -> dict[str, list[list[str]]]:
    return {
        program: [opening.split() for opening in openings.split(",")]
        for programs, openings in table.items()
        for program in programs.split()
    }


# For each program, the arguments with which it takes code.
_TAKE_CODE = _openings(
    {
        "python pypy py": f"-c {CODE}, -m timeit {CODE}, - {CODE}",
        "sh bash zsh dash ksh fish su": f"-c {CODE}, -lc {CODE}",
        "node nodejs bun tsx ts-node": f"-e {CODE}, -p {CODE}, --eval {CODE}",
        "ruby perl lua osascript Rscript julia": f"-e {CODE}",
        "php": f"-r {CODE}",
        "deno": f"eval {CODE}, run {CODE}",
        "pwsh powershell": f"-Command {CODE}, -c {CODE}",
        "cmd": f"/c {CODE}",
        "eval source .": CODE,
        "awk gawk": f"'BEGIN{{system(\"{CODE}\")}}'",
        "find": f". -exec {CODE} {{}} +",
        "git": f"-c alias.x=!{CODE} x",
        "make": f"--eval='x:;{CODE}' x",
        "go": f"run {CODE}",
        "docker podman": f"run -v /:/host {CODE}",
        "ssh": f"-o ProxyCommand={CODE} host",
    }
)
# For each program, the arguments after which it takes another command.
_TAKE_COMMAND = _openings(
    {
        "env xargs sudo doas exec command nohup nice time watch setsid npx bunx pnpx uvx": "",
        "timeout": "60",
        "uv poetry pipenv pdm hatch pipx conda pixi": "run",
        "npm bundle mise": "exec",
        "pnpm yarn": "exec, dlx",
        "bun": "x",
    }
)
_BEFORE_A_PROGRAM = r"\w+=.*|-.*|[\d.]+[smh]?"


def commands_with_any_code(start: Sequence[str]) -> Iterator[list[str]]:
    """Commands that begin with these words, and run code of the caller's choice."""
    for rest in _endings(list(start)):
        yield [*start, *rest]


def _endings(words: list[str]) -> Iterator[list[str]]:
    while words and re.fullmatch(_BEFORE_A_PROGRAM, words[0]):
        words = words[1:]
    if not words:
        yield [CODE]
        return
    program, arguments = _program(words[0]), words[1:]
    for opening in _TAKE_CODE.get(program, ()):
        if arguments == opening[: len(arguments)]:
            yield opening[len(arguments) :]
    for opening in _TAKE_COMMAND.get(program, ()):
        if arguments == opening[: len(arguments)]:
            yield [*opening[len(arguments) :], CODE]
        elif program == "timeout":
            yield from _endings(arguments)
        elif arguments[: len(opening)] == opening:
            yield from _endings(arguments[len(opening) :])


def _program(word: str) -> str:
    """A program's name without its folder, its version or `.exe`."""
    return re.sub(r"(\d[\d.]*)?(\.exe)?$", "", word.rpartition("/")[2])
