"""What a PowerShell call needs.

Claude Code has pwsh parse the line. This reads only its words and separators, which is enough for
plain commands. `Bash(...)` rules do not apply here, but the rules for paths do.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from workbench.engine.answers import Caveat, Decider
from workbench.engine.settings import Rule
from workbench.formats import shell
from workbench.limits import in_backticks
from workbench.runtimes.claude_code.permissions import paths, read_only
from workbench.runtimes.claude_code.permissions.policy import (
    Level,
    Need,
    Policy,
    highest,
    prompt_need,
    rule_need,
)
from workbench.runtimes.claude_code.permissions.programs import words
from workbench.runtimes.claude_code.permissions.syntax import command_matches

_CAVEAT = Caveat(
    "unknown",
    "A PowerShell line is read only as far as its plain commands, and few cmdlets are known.",
)
_TOKEN = r"""(?:'[^']*'|"[^"]*"|[^\s;|&(){}>])+|>>?&?|[;|&(){}\n]"""
_SEPARATORS = frozenset(";|&(){}\n")
_COMPUTED = r"[$`@(){}]"

_ALIASES = {
    "remove-item": "rm del erase rd ri rmdir",
    "get-content": "cat gc type",
    "get-childitem": "ls dir gci",
    "get-location": "pwd gl",
    "write-output": "echo write",
    "select-string": "sls",
    "select-object": "select",
    "add-content": "ac",
    "new-item": "ni",
    "copy-item": "cp copy cpi",
    "move-item": "mv move mi",
    "set-location": "cd chdir sl",
    "invoke-expression": "iex",
    "invoke-webrequest": "iwr",
    "invoke-restmethod": "irm",
}
_CMDLETS = {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}

_READERS = words("get-content get-childitem select-string test-path")
_WRITERS = words("set-content add-content remove-item new-item")
_WITHOUT_FILES = words("get-location write-output select-object out-null")
_ACCEPTED_AS_EDITS = _WRITERS - {"new-item"}


class _Command(NamedTuple):
    """One command: its cmdlet's full name in lower case, its other words, and where `>` leads."""

    name: str
    arguments: list[str]
    outputs: list[str]

    @property
    def text(self) -> str:
        return " ".join([self.name, *self.arguments])


def line_need(policy: Policy, source: str, tool_allow: Rule | None) -> Need:
    """What a command line needs. `tool_allow` is a rule that allows all of PowerShell."""
    needs = []
    for command in _commands(source):
        rules = _rules(policy, command)
        needs += [rule_need(rule, in_backticks(command.text)) for rule in rules]
        if not rules:
            needs.append(_need_without_a_rule(policy, command))
        needs += _file_needs(policy, command)
    if not needs or re.search(_COMPUTED, re.sub(r"'[^']*'", "", source)):
        needs.append(prompt_need(f"{in_backticks(source)} is not made of plain commands alone"))
    need = highest(needs)
    if tool_allow and need.level <= Level.PROMPT:
        need = rule_need(tool_allow, in_backticks(source))
    return need._replace(caveats=(*need.caveats, _CAVEAT))


def matching_rules(policy: Policy, source: str) -> list[Rule]:
    """Every rule whose pattern covers one of the line's commands."""
    return [rule for command in _commands(source) for rule in _rules(policy, command)]


def pattern_matches(pattern: str, source: str) -> bool:
    """Whether a pattern covers one of the line's commands."""
    return any(_covers(pattern, command) for command in _commands(source))


def _commands(source: str) -> list[_Command]:
    """The commands of a line, those in brackets and blocks too."""
    found = []
    given: list[str] = []
    outputs: list[str] = []
    tokens = iter([*re.findall(_TOKEN, source), ";"])
    for token in tokens:
        if token.startswith(">"):
            target = next(tokens)
            if not token.endswith("&"):  # `2>&1` names no file
                outputs.append(target)
        elif token not in _SEPARATORS:
            given.append(token)
        elif given:
            found.append(_Command(_cmdlet(given[0]), given[1:], outputs))
            given, outputs = [], []
    return found


def _cmdlet(word: str) -> str:
    return _CMDLETS.get(word.lower(), word.lower())


def _covers(pattern: str, command: _Command) -> bool:
    # Case: shell-tools/powershell-rules-know-aliases-and-ignore-case
    pattern = re.sub(r"^[\w-]+(?=$|[ :])", lambda name: _cmdlet(name[0]), pattern)
    return command_matches(pattern.lower(), command.text.lower())


def _rules(policy: Policy, command: _Command) -> list[Rule]:
    return [rule for rule, pattern in policy.patterns("PowerShell") if _covers(pattern, command)]


def _need_without_a_rule(policy: Policy, command: _Command) -> Need:
    name = in_backticks(command.text)
    reads_with_git = command.name == "git" and all(
        map(read_only.is_read_only, shell.read(command.text).commands)
    )
    if command.name in _READERS | _WITHOUT_FILES or reads_with_git:
        return Need(Level.FREE, Decider("default", "read-only command"), f"{name} only reads")
    if policy.accepts_edits and command.name in _ACCEPTED_AS_EDITS:
        why = f"{policy.mode} mode accepts file commands in the project, such as {name}"
        return Need(Level.ALLOWED, Decider("mode", policy.mode), why)
    return prompt_need(f"no rule allows {name}, and it is not known to be read-only")


def _file_needs(policy: Policy, command: _Command) -> Iterator[Need]:
    # Case: shell-tools/powershell-meets-path-rules-and-not-bash-rules
    operands = [word for word in command.arguments if not word.startswith("-")]
    files = [(name, True) for name in command.outputs]
    if command.name in _READERS | _WRITERS:
        files += [(name, command.name in _WRITERS) for name in operands]
    for name, writes in files:
        path = paths.absolute(name.strip("'\"").replace("\\", "/"), policy.cwd, policy.home)
        yield policy.path_need(path, writes=writes, by_shell=True)
