"""What a Bash call needs.

A line is split into its commands, and its need is the highest of these:

    obstacles       syntax that hides what the line will do, which means a prompt
    restrictions    deny and ask rules, which match a command however it is spelled
    programs        each command must be allowed by a rule, only read, or be accepted by the mode
    files           each file that a command names is judged as a read or a write
"""

import re
from collections.abc import Iterator
from pathlib import Path

from workbench.engine.answers import Caveat, Decider
from workbench.engine.settings import Rule
from workbench.formats import shell
from workbench.runtimes.claude_code.permissions import expansions, paths, programs
from workbench.runtimes.claude_code.permissions.policy import (
    Level,
    Need,
    Policy,
    highest,
    prompt_need,
    rule_need,
)
from workbench.runtimes.claude_code.permissions.programs import Argv, FileAccess
from workbench.runtimes.claude_code.permissions.syntax import command_matches, quote

_OBSTACLE_PATTERNS = {
    "an escaped space": r"\\[ \t]",
    "a negation": r"(^|[;&|])\s*!\s",
}
"""Obstacles that the parser does not list. They are searched for outside quotes."""

_NOT_PLAIN_PATTERNS = {
    "arithmetic": r"\$\(\(",
    "a second line": r"\n",
    "a comment": r"(^|\s)#",
    "a path through ..": r"\w/\.\.(?!\w)",
}
"""With any of these outside quotes, no command of the line counts as read-only."""

_QUOTED_TEXT = r"""'[^']*'|"(\\.|[^"\\])*\""""
_LEADING_HOME = r"^\$(HOME\b|\{HOME\})"
_CRITICAL_REMOVAL = Caveat(
    "documented", "Removing the root, the home folder or the project is never approved unasked."
)


def line_need(policy: Policy, source: str, tool_allow: Rule | None) -> Need:
    """What a command line needs. `tool_allow` is a rule that allows all of Bash."""
    exact: dict[str, Rule] = {}
    for rule in _exact_rules(policy, source):
        exact.setdefault(rule.behavior, rule)
    # Case: permissions/exact-ask-beats-wildcard-deny
    if restriction := exact.get("deny") or exact.get("ask"):
        return rule_need(restriction, quote(source))

    line = expansions.without_literal_text(source)
    script = shell.read(line)
    needs = []
    # Case: permissions/wildcard-allow-does-not-cover-expansions
    obstacle = _obstacle(line)
    if obstacle:
        why = f"{quote(source)} has {obstacle}, so Claude Code cannot tell what it will do"
        needs.append(prompt_need(why))
    # Case: permissions/deny-on-any-part-blocks
    for rule, part in _restrictions(policy, source):
        needs.append(rule_need(rule, quote(part)))
    # Case: permissions/compound-needs-every-part-allowed
    plain_line = _is_plain(source)
    for command, cwd in _with_folders(policy, script):
        needs.append(_program_need(policy, command, plain_line))
        needs += _file_needs(policy, command, cwd)
    if not needs:
        needs.append(prompt_need("no rule allows an empty command"))
    need = highest(needs)

    # A rule for all of Bash, or for this very line, spares a prompt that its parts would need.
    # Case: permissions/bare-bash-allow-covers-everything
    line_allow = tool_allow
    if line_allow is None and (obstacle or len(script.commands) > 1):
        line_allow = exact.get("allow")
    if line_allow and need.level <= Level.PROMPT:
        return rule_need(line_allow, quote(source))
    return need


def matching_rules(policy: Policy, source: str) -> list[Rule]:
    """Every rule whose pattern covers the line, one of its commands, or a file that it names."""
    found = [rule for rule, _ in _restrictions(policy, source)]
    found += _exact_rules(policy, source)
    for command, cwd in _with_folders(policy, shell.read(source)):
        found += _allow_rules(policy, command)
        for name, writes in _files(command):
            found += policy.path_rules(_path(policy, name, cwd), writes=writes, by_shell=True)
    return found


def unapproved_commands(policy: Policy, source: str) -> list[shell.Command]:
    """The commands of a line that an allow rule would have to cover."""
    if _obstacle(source):
        return []
    plain_line = _is_plain(source)
    return [
        command
        for command in shell.read(source).commands
        if _program_need(policy, command, plain_line).level == Level.PROMPT
    ]


def is_read_only(source: str) -> bool:
    if _obstacle(source):
        return False
    for command in shell.read(source).commands:
        if not _only_reads(command) or any(file.writes for file in _files(command)):
            return False
    return True


def folder_after(policy: Policy, source: str) -> Path:
    """Where the shell is once the line has run. Outside the session's folders, it is put back."""
    script = shell.read(source)
    cwd = policy.cwd
    if script.constructs & {"a subshell", "a command substitution"}:
        return cwd
    for command in script.commands:
        cwd = _folder_after_command(policy, command, cwd)
    return cwd if policy.is_inside(cwd) else policy.project


# The line's syntax


def _obstacle(source: str) -> str:
    """What keeps a line from being judged by its commands. Empty if nothing does."""
    script = shell.read(source)
    if constructs := script.constructs - {"arithmetic"}:
        return min(constructs)
    for variable in script.variables:
        if variable.name != "HOME":
            return f"the variable ${variable.name}"
    unquoted = _mask_quoted_text(source)
    for name, pattern in _OBSTACLE_PATTERNS.items():
        if re.search(pattern, unquoted):
            return name
    return ""


def _is_plain(source: str) -> bool:
    """Whether the line is simple enough for its commands to count as read-only."""
    if shell.read(source).variables:
        return False
    unquoted = _mask_quoted_text(source.strip())
    return not any(re.search(pattern, unquoted) for pattern in _NOT_PLAIN_PATTERNS.values())


def _mask_quoted_text(source: str) -> str:
    return re.sub(_QUOTED_TEXT, "x", source)


# Rules


def _exact_rules(policy: Policy, source: str) -> list[Rule]:
    """The rules whose pattern is the whole line."""
    return [rule for rule, pattern in policy.patterns("Bash") if pattern == source.strip()]


def _restrictions(policy: Policy, source: str) -> Iterator[tuple[Rule, str]]:
    """The deny and ask rules that cover the line or any command in it, each with what it covers."""
    patterns = {
        rule: pattern for rule, pattern in policy.patterns("Bash") if rule.behavior != "allow"
    }
    if not patterns:
        return
    script = shell.read(expansions.with_known_variables(source))
    parts = [(command.source, _all_spellings(command)) for command in script.commands]
    parts.append((source, {source.strip()}))
    for part, spellings in parts:
        covering = [rule for rule, pattern in patterns.items() if _matches_any(pattern, spellings)]
        exact = [rule for rule in covering if patterns[rule] == part]
        for rule in exact or covering:
            yield rule, part


def _all_spellings(command: shell.Command) -> set[str]:
    """For deny and ask rules: as written, unquoted, behind each wrapper, and with no folder."""
    # Case: permissions/deny-looks-through-paths-and-wrappers
    spellings = {command.source}
    for argv in programs.unwrapped(command.argv):
        if argv:
            spellings.add(" ".join(argv))
            spellings.add(" ".join((programs.without_folder(argv[0]), *argv[1:])))
    return spellings


def _allow_rules(policy: Policy, command: shell.Command) -> list[Rule]:
    if not policy.rules:
        return []
    spellings = _safe_spellings(command)
    return [
        rule
        for rule, pattern in policy.patterns("Bash")
        if rule.behavior == "allow" and _matches_any(pattern, spellings)
    ]


def _safe_spellings(command: shell.Command) -> set[str]:
    """For allow rules: as written, and without only what cannot change the command's meaning."""
    spellings = {command.source}
    # Case: permissions/allow-rule-and-quoting
    if command.words and not command.assignments:
        program = command.words[0]
        spellings.add(command.source.replace(program.source, program.text, 1))
    # Case: permissions/allow-passes-only-safe-assignments
    argv = _inner_argv(command)
    has_prefix = command.assignments or argv != command.argv
    if argv and has_prefix and _assigns_safely(command):
        spellings.add(" ".join(word.source for word in command.words[-len(argv) :]))
    return spellings


def _matches_any(pattern: str, spellings: set[str]) -> bool:
    return any(command_matches(pattern, spelling) for spelling in spellings)


# A command's program


def _program_need(policy: Policy, command: shell.Command, plain_line: bool) -> Need:
    name = quote(command.source)
    if rules := _allow_rules(policy, command):
        return rule_need(rules[0], name)
    # Case: permissions/read-only-commands-need-no-prompt
    if not command.words or (plain_line and _only_reads(command)):
        return Need(Level.FREE, Decider("default", "read-only command"), f"{name} only reads")
    # Case: permissions/accept-edits-covers-file-commands-in-the-project
    if policy.accepts_edits and programs.is_edit(_inner_argv(command)) and _assigns_safely(command):
        why = f"{policy.mode} mode accepts file commands in the project, such as {name}"
        return Need(Level.ALLOWED, Decider("mode", policy.mode), why)
    return prompt_need(f"no rule allows {name}, and it is not known to be read-only")


def _only_reads(command: shell.Command) -> bool:
    """Whether its program changes nothing. Its redirects are judged as files."""
    if not command.words:
        return True
    # Allow rules look through these two wrappers, and the read-only check does not.
    if command.argv[0] in ("time", "nice"):
        return False
    return _assigns_safely(command) and programs.is_read_only(_inner_argv(command))


def _inner_argv(command: shell.Command) -> Argv:
    """The command behind its harmless wrappers."""
    *_, innermost = programs.unwrapped(command.argv, harmless_only=True)
    return innermost


def _assigns_safely(command: shell.Command) -> bool:
    names = {word.text.partition("=")[0] for word in command.assignments}
    return names <= programs.SAFE_VARIABLES


# A command's files


def _files(command: shell.Command) -> list[FileAccess]:
    files = []
    if command.words:
        files += programs.files_of(_inner_argv(command))
    # Case: permissions/redirect-target-is-checked-as-a-write
    for redirect in command.redirects:
        files.append(FileAccess(redirect.target.text, redirect.writes))
    return [file for file in files if file.name != "/dev/null"]


def _file_needs(policy: Policy, command: shell.Command, cwd: Path) -> Iterator[Need]:
    removes = _inner_argv(command)[:1] in (("rm",), ("rmdir",))
    redirect_targets = {redirect.target.text for redirect in command.redirects}
    for name, writes in _files(command):
        path = _path(policy, name, cwd)
        if removes and _is_critical(policy, path):
            why = (
                f"{quote(command.source)} would remove {policy.label(path)}, "
                "which nothing approves unasked"
            )
            by = Decider("default", "a critical path")
            yield Need(Level.CRITICAL, by, why, (_CRITICAL_REMOVAL,))

        need = policy.path_need(path, writes=writes, by_shell=True)
        # A rule that allows the command covers its arguments in the project, but no redirect.
        covered_by_allow = (
            need.level == Level.PROMPT
            and name not in redirect_targets
            and policy.is_inside(path)
            and _allow_rules(policy, command)
        )
        if not covered_by_allow:
            yield need


def _is_critical(policy: Policy, path: Path) -> bool:
    """Whether it is the root or a folder in it, the home folder, or the project or one above."""
    if path.name == "*" and path.parent != policy.project:
        path = path.parent
    return len(path.parts) <= 2 or path == policy.home or policy.project.is_relative_to(path)


def _path(policy: Policy, name: str, cwd: Path) -> Path:
    return paths.absolute(re.sub(_LEADING_HOME, "~", name), cwd, policy.home)


def _with_folders(policy: Policy, script: shell.Script) -> Iterator[tuple[shell.Command, Path]]:
    """Each command, with the folder that earlier `cd`s leave it in."""
    cwd = policy.cwd
    for command in script.commands:
        yield command, cwd
        cwd = _folder_after_command(policy, command, cwd)


def _folder_after_command(policy: Policy, command: shell.Command, cwd: Path) -> Path:
    if command.argv[:1] != ("cd",):
        return cwd
    return _path(policy, programs.files_of(command.argv)[0].name, cwd)
