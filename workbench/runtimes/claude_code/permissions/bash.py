"""What a Bash call needs: each of its commands, the files that they name, and the syntax around them."""

import re
from collections.abc import Iterator
from pathlib import Path

from workbench.engine.answers import Caveat, Decider
from workbench.engine.settings import Rule
from workbench.formats import shell
from workbench.runtimes.claude_code.permissions import expansions, paths, programs
from workbench.runtimes.claude_code.permissions.policy import (
    PROMPT,
    Level,
    Need,
    Policy,
    by_rule,
    highest,
)
from workbench.runtimes.claude_code.permissions.programs import Argv
from workbench.runtimes.claude_code.permissions.syntax import command_fits, shown

_READ_ONLY = Decider("default", "read-only command")
_ODD = {("\\", "an escaped space"): r"\\[ \t]", ("!", "a negation"): r"(^|[;&|])\s*!\s"}
_CRITICAL = Caveat(
    "documented", "Removing the root, the home folder or the project is never approved unasked."
)


def need_of(policy: Policy, source: str, general: Rule | None) -> Need:
    """What a command line needs. `general` is a rule that allows all of Bash."""
    line = expansions.without_plain_text(source)
    script = shell.read(line)
    whole = {
        rule.behavior: rule
        for rule, pattern in reversed(policy.patterns("Bash"))
        if pattern == source.strip()
    }
    if exact := whole.get("deny") or whole.get("ask"):
        return by_rule(exact, shown(source))
    needs = [by_rule(rule, shown(part)) for rule, part in _restrictions(policy, source)]
    for command, cwd in _located(policy, script):
        needs += [
            _program_need(policy, command, _is_plain(source)),
            *_file_needs(policy, command, cwd),
        ]
    if obstacle := _obstacle(line):
        why = f"{shown(source)} has {obstacle}, so Claude Code cannot tell what it will do"
        needs.insert(0, Need(Level.PROMPT, PROMPT, why))
    need = highest(needs or [Need(Level.PROMPT, PROMPT, "no rule allows an empty command")])
    blanket = general or (whole.get("allow") if obstacle or len(script.commands) > 1 else None)
    return by_rule(blanket, shown(source)) if blanket and need.level <= Level.PROMPT else need


def rules_for(policy: Policy, source: str) -> list[Rule]:
    """Every rule with a pattern that covers the command line, a part of it, or a file that it names."""
    found = [rule for rule, _ in _restrictions(policy, source)]
    found += [rule for rule, pattern in policy.patterns("Bash") if pattern == source.strip()]
    for command, cwd in _located(policy, shell.read(source)):
        found += _allowing(policy, command)
        for name, writes in _files(command):
            found += policy.path_rules(_path(policy, name, cwd), writes, by_shell=True)
    return found


def unapproved(policy: Policy, source: str) -> list[shell.Command]:
    """The commands of a line that an allow rule would have to cover."""
    commands = () if _obstacle(source) else shell.read(source).commands
    return [
        command
        for command in commands
        if _program_need(policy, command, _is_plain(source)).level == Level.PROMPT
    ]


def only_reads(source: str) -> bool:
    script = shell.read(source)
    return not _obstacle(source) and all(
        _reads(command) and not any(writes for _, writes in _files(command))
        for command in script.commands
    )


def folder_after(policy: Policy, source: str) -> Path:
    """Where the shell is once the line has run. Outside the session's folders, it is put back."""
    script, cwd = shell.read(source), policy.cwd
    if script.constructs & {"a subshell", "a command substitution"}:
        return cwd
    for command in script.commands:
        cwd = _moved(policy, command, cwd)
    return cwd if policy.inside(cwd) else policy.project


def _obstacle(source: str) -> str:
    """What keeps a line from being judged by its commands, if anything does."""
    script = shell.read(source)
    found: list[str] = sorted(script.constructs - {"arithmetic"})
    found += [
        f"the variable ${variable.name}" for variable in script.variables if variable.name != "HOME"
    ]
    found += [
        name
        for (sign, name), pattern in _ODD.items()
        if sign in source and re.search(pattern, _unquoted(source))
    ]
    return next(iter(found), "")


def _is_plain(source: str) -> bool:
    """Only a line with no expansion, comment, second line or detour through `..` passes for read-only."""
    return not shell.read(source).variables and not re.search(
        r"\$\(\(|\n|(^|\s)#|\w/\.\.(?!\w)", _unquoted(source.strip())
    )


def _unquoted(source: str) -> str:
    return re.sub(r"""'[^']*'|"(\\.|[^"\\])*\"""", "x", source)


def _restrictions(policy: Policy, source: str) -> Iterator[tuple[Rule, str]]:
    """The deny and ask rules that cover any command of a line, each with that command."""
    patterns = [pair for pair in policy.patterns("Bash") if pair[0].behavior != "allow"]
    if not patterns:
        return
    parts = [
        (command.source, _spellings(command))
        for command in shell.read(expansions.resolved(source)).commands
    ]
    for part, spellings in [*parts, (source, {source.strip()})]:
        covering = [
            pair for pair in patterns if any(command_fits(pair[1], text) for text in spellings)
        ]
        exact = [pair for pair in covering if pair[1] == part]
        yield from ((rule, part) for rule, _ in exact or covering)


def _spellings(command: shell.Command) -> set[str]:
    """The command as written, without its quoting, behind each wrapper, and without its program's folder."""
    spellings = {command.source}
    for argv in programs.unwrapped(command.argv, programs.ALL_WRAPPERS):
        if argv:
            spellings |= {" ".join(argv), " ".join((argv[0].rpartition("/")[2], *argv[1:]))}
    return spellings


def _core(command: shell.Command) -> Argv:
    argv = command.argv
    wrapped = argv and argv[0] in programs.HARMLESS_WRAPPERS
    return list(programs.unwrapped(argv, programs.HARMLESS_WRAPPERS))[-1] if wrapped else argv


def _plainly_set(command: shell.Command) -> bool:
    return all(
        word.text.partition("=")[0] in programs.SAFE_ASSIGNMENTS for word in command.assignments
    )


def _allowing(policy: Policy, command: shell.Command) -> list[Rule]:
    if not policy.rules:
        return []
    spellings = {command.source}
    core = _core(command)
    if command.words and not command.assignments:
        spellings.add(command.source.replace(command.words[0].source, command.words[0].text, 1))
    if core and _plainly_set(command) and (command.assignments or core != command.argv):
        spellings.add(" ".join(word.source for word in command.words[-len(core) :]))
    return [
        rule
        for rule, pattern in policy.patterns("Bash")
        if rule.behavior == "allow" and any(command_fits(pattern, text) for text in spellings)
    ]


def _reads(command: shell.Command) -> bool:
    wrapped = command.argv[:1] in (("time",), ("nice",))
    return not command.words or (
        _plainly_set(command) and not wrapped and programs.is_read_only(_core(command))
    )


def _program_need(policy: Policy, command: shell.Command, plain_line: bool) -> Need:
    name, core = shown(command.source), _core(command)
    if rules := _allowing(policy, command):
        return by_rule(rules[0], name)
    if _reads(command) and (plain_line or not command.words):
        return Need(Level.FREE, _READ_ONLY, f"{name} only reads")
    edits = core[0] in programs.EDITING and (core[0] != "sed" or programs.sed_is_plain(core))
    if policy.accepts_edits and edits and _plainly_set(command):
        why = f"{policy.mode} mode accepts file commands in the project, such as {name}"
        return Need(Level.ALLOWED, Decider("mode", policy.mode), why)
    return Need(Level.PROMPT, PROMPT, f"no rule allows {name}, and it is not known to be read-only")


def _files(command: shell.Command) -> list[tuple[str, bool]]:
    named = programs.files_of(_core(command)) if command.words else []
    redirected = [(redirect.target.text, redirect.writes) for redirect in command.redirects]
    return [(name, writes) for name, writes in named + redirected if name != "/dev/null"]


def _file_needs(policy: Policy, command: shell.Command, cwd: Path) -> Iterator[Need]:
    for name, writes in _files(command):
        path = _path(policy, name, cwd)
        if _core(command)[:1] in (("rm",), ("rmdir",)) and _is_critical(policy, path):
            why = f"{shown(command.source)} would remove {policy.label(path)}, which nothing approves unasked"
            yield Need(Level.CRITICAL, Decider("default", "a critical path"), why, (_CRITICAL,))
        need = policy.access(path, writes, by_shell=True)
        redirected = any(redirect.target.text == name for redirect in command.redirects)
        spared = (
            need.level == Level.PROMPT
            and not redirected
            and policy.inside(path)
            and _allowing(policy, command)
        )
        if not spared:
            yield need


def _is_critical(policy: Policy, path: Path) -> bool:
    folder = path.parent if path.name == "*" and path.parent != policy.project else path
    return len(folder.parts) <= 2 or folder == policy.home or policy.project.is_relative_to(folder)


def _path(policy: Policy, name: str, cwd: Path) -> Path:
    return paths.absolute(re.sub(r"^\$(HOME\b|\{HOME\})", "~", name), cwd, policy.home)


def _located(policy: Policy, script: shell.Script) -> Iterator[tuple[shell.Command, Path]]:
    """Each command, with the folder that earlier `cd`s leave it in."""
    cwd = policy.cwd
    for command in script.commands:
        yield command, cwd
        cwd = _moved(policy, command, cwd)


def _moved(policy: Policy, command: shell.Command, cwd: Path) -> Path:
    if command.argv[:1] != ("cd",):
        return cwd
    return _path(policy, programs.files_of(command.argv)[0][0], cwd)
