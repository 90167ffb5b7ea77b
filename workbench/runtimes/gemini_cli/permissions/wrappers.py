"""The scripts that a command hands to another shell, which Gemini CLI judges too.

It looks behind `env`, `sudo` and the like only for such a shell: `env git init` is not `git init`.
"""
# Case: policy/deny-sees-parts

import re
from itertools import takewhile
from pathlib import PurePosixPath

from workbench.runtimes.gemini_cli.permissions import commands

DEEPEST = 5
"""How many shells within each other it follows."""

_DASH_C = r"(?is)(?:[^\s\\'\"]*/)?(?:sh|bash|zsh)\s+-c\s+(?P<script>\S.*)"
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash", "mksh", "csh", "tcsh", "fish")
_OTHER_SHELLS = ("cmd", "cmd.exe", "pwsh", "pwsh.exe", "powershell", "powershell.exe")
_ASSIGNMENT = r"[A-Za-z_]\w*\+?="

# Programs that start another, each with its options that take a value.
_LAUNCHERS = {
    "env": "-u --unset -C --chdir -P -a --argv0",
    "sudo": "-u --user -g --group -h --host -p --prompt -r --role -t --type -U --other-user "
    "-C --close-from -D --chdir -R --chroot -T --command-timeout",
    "doas": "-u -C",
    "nice": "-n --adjustment",
    "ionice": "-c --class -n --classdata",
    "timeout": "-k --kill-after -s --signal",
    "time": "-f --format -o --output",
    "exec": "-a",
    "stdbuf": "-i --input -o --output -e --error",
    "caffeinate": "-t -w",
    "xargs": "-a --arg-file -d --delimiter -E -I -J -L --max-lines -n --max-args -P --max-procs "
    "-R -s --max-chars --process-slot-var",
    "watch": "-n --interval",
    **dict.fromkeys(("nohup", "builtin", "busybox", "setsid", "command", "taskset", "chrt"), ""),
}
_TAKE_AN_OPERAND = ("timeout", "taskset", "chrt")


def unwrapped(command: str) -> str:
    """The script of a plain `bash -c SCRIPT`, through every level. Any other command stays."""
    command = command.strip()
    for _ in range(DEEPEST):
        found = re.fullmatch(_DASH_C, command)
        script = found and _script_after_dash_c(found["script"])
        if script is None:
            break
        command = script.strip()
    return command


def _script_after_dash_c(rest: str) -> str | None:
    if rest[0] in "'\"":
        is_one_word = len(rest) > 1 and rest.endswith(rest[0]) and len(commands.words(rest)) == 1
        if not is_one_word or (rest[0] == "'" and rest.count("'") > 2):
            return None
        return commands.words(rest)[0]
    return None if re.match(r"""[-+]|\$['"]|\d*[<>]""", rest) else rest


def scripts(command: str) -> list[str]:
    """What the command's parts give to a shell, to `eval` or to `watch`."""
    found = (_script(_after_launchers(part)) for part in _candidates(command))
    return [script for script in dict.fromkeys(found) if script and script != command.strip()]


def substitutes(command: str, depth: int = 0) -> bool:
    """Whether the command has a substitution, or one of its scripts has."""
    if commands.substitutes(command):
        return True
    return any(depth >= DEEPEST or substitutes(script, depth + 1) for script in scripts(command))


def not_modelled(command: str) -> str:
    """A wrapper in the command that Gemini CLI looks into, and the workbench does not."""
    for part in _candidates(command):
        words = _after_launchers(part)
        if words and _program(words[0]) in _OTHER_SHELLS:
            return words[0]
        if re.search(r"\benv\s+(?:\S+\s+)*?(?:-\w*S|--split-string)", part):
            return "env -S"
    return ""


def _candidates(command: str) -> list[str]:
    """The parts whose program might start a shell."""
    parsed = commands.parse(command)
    names = {*_SHELLS, *_OTHER_SHELLS, *_LAUNCHERS, "eval"}
    pairs = zip(parsed.parts, parsed.programs, strict=True)
    return [part for part, program in pairs if _program(program.replace("\\", "")) in names]


def _program(word: str) -> str:
    return PurePosixPath(word).name.lower()


def _after_launchers(part: str) -> list[str]:
    """A simple command's words, from the program that it finally starts."""
    words = list(takewhile(lambda word: not word.startswith("<<"), commands.words(part)))
    while words:
        program = _program(words[0])
        if re.match(_ASSIGNMENT, words[0]):
            del words[0]
        elif program in _LAUNCHERS:
            del words[0]
            options = _take_options(words, _LAUNCHERS[program].split())
            if program == "command" and options & {"-v", "-V"}:
                return []
            if program == "watch" and not options & {"-x", "--exec"}:
                return ["eval", *words]
            if program in _TAKE_AN_OPERAND:
                del words[:1]
        else:
            break
    return words


def _take_options(words: list[str], with_value: list[str]) -> set[str]:
    options = set()
    while words and words[0].startswith("-"):
        option = words.pop(0)
        options.add(option)
        if option == "--":
            break
        if option in with_value:
            del words[:1]
    return options


def _script(words: list[str]) -> str:
    program, *rest = words or [""]
    if _program(program) == "eval":
        return " ".join(rest[1:] if rest[:1] == ["--"] else rest).strip()
    if _program(program) not in _SHELLS:
        return ""
    has_script = False
    while rest and rest[0].startswith(("-", "+")):
        option = rest.pop(0)
        if option in ("-", "--"):
            break
        if option.startswith("--"):
            values = int(option in ("--rcfile", "--init-file"))
        else:
            has_script |= "c" in option
            values = option.lower().count("o")
        del rest[:values]
    return rest[0].strip() if has_script and rest else ""
