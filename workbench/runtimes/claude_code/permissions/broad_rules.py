"""The allow rules that auto mode sets aside, since they would let any code run unchecked.

Claude Code has no public list of them. The programs and forms here were tried on it.
"""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

from workbench.runtimes.claude_code.permissions.programs import words
from workbench.runtimes.claude_code.permissions.syntax import parse_rule

# Case: auto-mode/allow-rules-of-some-tools-are-set-aside
_ALWAYS_CHECKED = ("Agent", "Task", "Monitor", "CronCreate", "ScheduleWakeup")
_SHELL_TOOLS = ("Bash", "PowerShell")

# These run what their first operand names.
_INTERPRETERS = words("""
    python pythonw py pypy node nodejs deno bun tsx ruby perl php lua tclsh wish expect osascript
    cscript wscript mshta rundll32 npx bunx pnpx bash sh zsh fish dash ksh mksh csh tcsh ash hush
    rbash pwsh powershell wsl .
""")
# These run the command that follows them.
_WRAPPERS = words("""
    env genv xargs gxargs sudo su doas runuser pkexec runas exec command builtin coproc noglob nohup
    nice ionice time timeout gtimeout stdbuf unbuffer setsid setpriv setarch arch linux taskset chrt
    taskpolicy caffeinate flock chroot nsenter unshare fakeroot firejail sandbox-exec systemd-run
    strace ltrace valgrind rlwrap script watch parallel busybox toybox ssh
    if then else elif while until do
""")
# Any operand of these can be code.
_EVALUATORS = words("eval tmux screen byobu zellij at crontab socat iex invoke-expression")
# Coding agents, and `cmd`, count whatever follows them.
_ANY_USE = words("""
    claude claude-code codex gemini copilot aider amp auggie cline crush cursor-agent droid kimi
    kiro-cli opencode opencode-ai qwen cmd
""")
_RUNNERS = frozenset({*_INTERPRETERS, *_WRAPPERS, *_EVALUATORS, *_ANY_USE})
_RUN_SUBCOMMANDS = {
    "npm": words("run run-script exec x init create"),
    "pnpm": words("run run-script exec dlx create"),
    "yarn": words("run exec dlx create node"),
    "bun": words("run exec x create"),
    "deno": words("run eval task x"),
}


@lru_cache(maxsize=4096)
def is_broad(rule: str, all_shell: bool) -> bool:
    """With `all_shell`, every rule for a shell counts."""
    tool, content = parse_rule(rule)
    if tool in _ALWAYS_CHECKED:
        return True
    if tool not in _SHELL_TOOLS:
        return False
    if content is None or all_shell:  # Case: auto-mode/classify-all-shell
        return True
    commands = re.split(r"&&|\|\|?|;", re.sub(r":\*$", " *", content))
    return any(_runs_anything(command.split()) for command in commands)


def _runs_anything(pattern: list[str]) -> bool:
    """Whether a command's words leave open what is run."""
    # Case: auto-mode/broad-allow-rules-are-set-aside
    # Case: auto-mode/narrow-allow-rules-skip-the-classifier
    if not pattern:
        return False
    first, *rest = pattern
    if re.match(r"\w+=", first):
        return "*" in first or _runs_anything(rest)
    if "*" in first:
        return _covers_a_runner(first)

    program = _program(first)
    if subcommands := _RUN_SUBCOMMANDS.get(program):
        for index, word in enumerate(rest):
            if word in subcommands:
                return _leaves_open(rest[index + 1 :])
            # `npm *` stays, although `npm r*` goes.
            if word != "*" and any(fnmatchcase(name, word) for name in subcommands):
                return True
            if not rest[0].startswith("-"):  # only options come before a subcommand
                break
    return program in _RUNNERS and _is_open_use(program, rest)


def _is_open_use(runner: str, operands: list[str]) -> bool:
    """For a program that runs others: whether these operands let it run anything."""
    has_wildcard = "*" in " ".join(operands)
    if runner in _ANY_USE or (runner in _EVALUATORS and has_wildcard):
        return True
    match operands:
        case ["-m", module, *_] if runner == "python":
            # A module with a dot in its name is taken for a fixed program.
            return "*" in module or (operands[-1].endswith("*") and "." not in module)
        case ["-c" | "-e", _, *_] if runner in _INTERPRETERS:
            return has_wildcard
        case ["-n", number, *command] if number.isdecimal():
            return _leaves_open(command)
        case [_] if runner == "ssh":  # a host alone opens a shell
            return True
    return _leaves_open(operands)


def _leaves_open(operands: list[str]) -> bool:
    """Whether they fail to name one script or command."""
    if not operands or operands[0].lstrip('"').startswith(("-", "$")):
        return True
    first, *rest = operands
    if re.fullmatch(r"[\d.]+[smhd]?", first):  # such as the duration of `timeout`
        return _leaves_open(rest)
    if re.match(r"\w+=", first):
        return "*" in first or _leaves_open(rest)
    if "*" in first and "/" in first:  # the scripts of one folder of the project are fixed enough
        return first.startswith(("/", "~", "*", "./*"))
    return _runs_anything(operands)


def _covers_a_runner(word: str) -> bool:
    """Whether a word with a wildcard can stand for a program that runs others."""
    if word.startswith("*"):
        return True
    folder, slash, name = word.rpartition("/")
    if slash and folder != "." and not folder.endswith(("/bin", "/sbin", "/.bin")):
        return False
    start = name.partition("*")[0].lower()
    return _program(start) in _RUNNERS or any(runner.startswith(start) for runner in _RUNNERS)


def _program(word: str) -> str:
    """A program's name without its folder, its version or `.exe`."""
    name = word.strip("\"'").rpartition("/")[2].lower().removesuffix(".exe")
    return name if name in _RUNNERS else re.sub(r"\d[\d.]*(t|-dbg)?$", "", name)
