"""What a Bash call needs.

A line is split into its commands, and its need is the highest of these:

    restrictions    deny and ask rules, which match a command however it is spelled
    obstacles       what hides what the line will do, which means a prompt (`obstacles`)
    programs        each command must be allowed by a rule, only read, or be accepted by the mode
    files           each file that a command names is judged as a read or a write (`bash_files`)
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from workbench.engine.answers import Decider
from workbench.engine.settings import Rule
from workbench.formats import shell
from workbench.limits import in_backticks
from workbench.runtimes.claude_code.permissions import expansions, obstacles, programs, read_only
from workbench.runtimes.claude_code.permissions.bash_files import LineFiles, files_of
from workbench.runtimes.claude_code.permissions.policy import (
    Level,
    Need,
    Policy,
    highest,
    prompt_need,
    rule_need,
)
from workbench.runtimes.claude_code.permissions.syntax import command_matches

_READ_ONLY = Decider("default", "read-only command")
_SAFE_VALUE = r"[\w./:-]+"


def line_need(policy: Policy, source: str, tool_allow: Rule | None) -> Need:
    """What a command line needs. `tool_allow` is a rule that allows all of Bash."""
    # Case: auto-mode/only-a-plain-line-writes-unchecked
    if policy.mode == "auto" and not obstacles.is_plain(source):
        policy = replace(policy, mode="default")

    exact: dict[str, Rule] = {}
    for rule in _exact_rules(policy, source):
        exact.setdefault(rule.behavior, rule)
    # Case: permissions/exact-ask-beats-wildcard-deny
    if restriction := exact.get("deny") or exact.get("ask"):
        return rule_need(restriction, in_backticks(source))

    # Case: permissions/deny-on-any-part-blocks
    needs = [rule_need(rule, in_backticks(part)) for rule, part in _restrictions(policy, source)]
    command_needs, file_needs = _needs_of_parts(policy, source)
    # A rule for this very line stands in for its commands' rules, but opens no file.
    if "allow" in exact:
        command_needs = [rule_need(exact["allow"], in_backticks(source))]
    needs += command_needs + file_needs
    if highest(needs).level <= Level.ALLOWED:
        needs += _last_checks(source, command_needs)
    need = highest(needs)

    # Case: permissions/bare-bash-allow-covers-everything
    if tool_allow and need.level <= Level.PROMPT:
        return rule_need(tool_allow, in_backticks(source))
    if _rests_on_read_only_list(policy, source, needs):
        return need._replace(caveats=(*need.caveats, read_only.CAVEAT))
    return need


def matching_rules(policy: Policy, source: str) -> list[Rule]:
    """Every rule whose pattern covers the line, one of its commands, or a file that it names."""
    found = [rule for rule, _ in _restrictions(policy, source)]
    found += _exact_rules(policy, source)
    for command in shell.read(source).commands:
        found += _allow_rules(policy, command)
    return found + list(LineFiles(policy, source).rules())


def unapproved_commands(policy: Policy, source: str) -> list[shell.Command]:
    """The commands of a line that an allow rule would have to cover."""
    if obstacles.unreadable(source) or obstacles.unchecked(source):
        return []
    return [
        command
        for command in shell.read(source).commands
        if command.words
        and not _allow_rules(policy, command)
        and _need_without_a_rule(policy, command).level == Level.PROMPT
    ]


def is_read_only(source: str) -> bool:
    if not obstacles.is_plain(source) or obstacles.unchecked(source):
        return False
    return all(
        read_only.is_read_only(command) and not any(file.writes for file in files_of(command))
        for command in shell.read(source).commands
    )


# The parts of a line


def _needs_of_parts(policy: Policy, source: str) -> tuple[list[Need], list[Need]]:
    """What a line's commands need, and what its files, folders and subshells need."""
    with_variables = expansions.without_messages(source)
    line = expansions.with_known_variables(with_variables)
    script = shell.read(line)
    files = LineFiles(policy, line)
    removals = list(files.critical_removals())

    # Case: permissions/wildcard-allow-does-not-cover-expansions
    if obstacle := obstacles.unreadable(line):
        return [_obstacle_need(source, obstacle)], removals

    # Case: permissions/compound-needs-every-part-allowed
    command_needs = list(_assignment_needs(policy, source, uses_them=line != with_variables))
    file_needs = list(files.line_needs())
    for command in script.commands:
        rules = _allow_rules(policy, command)
        if rules:
            command_needs.append(rule_need(rules[0], in_backticks(command.source)))
        # Case: permissions/cd-to-the-working-folder-is-ignored
        elif command.words and command.argv != ("cd", str(policy.cwd)):
            command_needs.append(_need_without_a_rule(policy, command))
        file_needs += files.needs(command, allowed=bool(rules))
    if not command_needs:
        command_needs.append(_need_without_a_program(source))

    denials = [need for need in file_needs if need.level == Level.DENIED]
    # Case: permissions/protected-path-asks-beside-an-unchecked-command
    if obstacle := obstacles.unchecked(line):
        protected = [need for need in file_needs if need.level == Level.PROTECTED]
        return [_obstacle_need(source, obstacle)], removals + denials + protected
    # In a line with a subshell, a file can be denied, and nothing else is asked of it.
    if "a subshell" in script.constructs:
        return [], [*removals, *denials, _obstacle_need(source, "a subshell")]
    return command_needs, removals + file_needs


def _obstacle_need(source: str, obstacle: str) -> Need:
    return prompt_need(
        f"Claude Code cannot tell what {in_backticks(source)} will do: it has {obstacle}"
    )


def _assignment_needs(policy: Policy, source: str, *, uses_them: bool) -> Iterator[Need]:
    """What the variables need that a line sets for the shell itself."""
    if uses_them:
        yield _obstacle_need(source, "a variable that it sets and then uses")
    # Case: permissions/assignment-asks-until-the-shell-has-started
    if not policy.shell_started and (names := expansions.variables_set(source)):
        yield prompt_need(
            f"{in_backticks(source)} sets ${min(names)}, which Claude Code can check only after "
            "the session's first command has run"
        )


def _need_without_a_program(source: str) -> Need:
    """What a line needs that has only assignments, redirections or a `cd` that goes nowhere."""
    commands = shell.read(source).commands
    if obstacles.is_plain(source) or (len(commands) == 1 and not commands[0].redirects):
        by = Decider("default", "no permission needed")
        return Need(Level.FREE, by, f"{in_backticks(source)} runs no program")
    return prompt_need("no rule allows a line without a command")


def _need_without_a_rule(policy: Policy, command: shell.Command) -> Need:
    name = in_backticks(command.source)
    # Case: permissions/read-only-commands-need-no-prompt
    if read_only.is_read_only(command, restricts_reads=policy.restricts_reads):
        return Need(Level.FREE, _READ_ONLY, f"{name} only reads", rests_on_list=True)
    # Case: permissions/accept-edits-covers-file-commands-in-the-project
    if policy.accepts_edits and programs.is_edit(command.argv):
        why = f"{policy.mode} mode accepts file commands in the project, such as {name}"
        return Need(Level.ALLOWED, Decider("mode", policy.mode), why)
    need = prompt_need(f"no rule allows {name}, and it is not known to be read-only")
    return need._replace(rests_on_list=read_only.is_doubtful(command))


def _last_checks(source: str, command_needs: list[Need]) -> Iterator[Need]:
    """What can still stop a line whose parts are all approved."""
    # Case: permissions/background-command-asks
    if "a trailing &" in shell.read(source).constructs:
        line = in_backticks(source)
        why = f"{line} keeps running in the background, which no rule or hook approves"
        yield Need(Level.PROTECTED, Decider("default", "a background command"), why)
    # Case: permissions/read-only-commands-need-a-plain-line
    unruled = [need for need in command_needs if need.by == _READ_ONLY or need.by.kind == "mode"]
    if unruled and not obstacles.is_plain(source):
        yield prompt_need(
            f"{unruled[0].why}, but that counts only in a plain line, with no variable, comment, "
            "condition, line break or special character outside quotes"
        )


def _rests_on_read_only_list(policy: Policy, source: str, needs: list[Need]) -> bool:
    """Whether an error in our list of read-only commands could change the verdict."""
    if policy.mode == "bypassPermissions" or not obstacles.is_plain(source):
        return False
    objections = [need for need in needs if need.level >= Level.PROMPT]
    if objections:
        return all(need.rests_on_list for need in objections)
    return any(need.rests_on_list for need in needs)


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
    spellings = _safe_spellings(command)
    fed_by_xargs = _behind_xargs(policy, command)
    return [
        rule
        for rule, pattern in policy.patterns("Bash")
        if rule.behavior == "allow"
        and (
            _matches_any(pattern, spellings)
            or (fed_by_xargs and pattern.endswith("*") and command_matches(pattern, fed_by_xargs))
        )
    ]


def _behind_xargs(policy: Policy, command: shell.Command) -> str:
    """What `xargs` runs, if that program's own wildcard rule covers it."""
    # Case: permissions/allow-rule-passes-xargs-without-options
    program, *arguments = programs.innermost(command.argv) or [""]
    if program != "xargs" or not arguments or not _assigns_safely(command):
        return ""
    # Case: permissions/allow-rule-stops-at-xargs-before-a-file-program
    if arguments[0] in programs.UNSAFE_BEHIND_XARGS:
        return ""
    if tuple(arguments[:2]) in programs.GIT_FILE_READERS:
        return ""
    # Case: permissions/read-deny-rule-keeps-allow-rules-from-xargs
    if arguments[0] in programs.FILE_READERS and policy.restricts_reads:
        return ""
    return " ".join(word.source for word in command.words[-len(arguments) :])


def _safe_spellings(command: shell.Command) -> set[str]:
    """For allow rules: as written, and without only what cannot change the command's meaning."""
    spellings = {command.source}
    # Case: permissions/allow-rule-and-quoting
    if command.words and not command.assignments:
        program = command.words[0]
        spellings.add(command.source.replace(program.source, program.text, 1))
    # Case: permissions/allow-passes-only-safe-assignments
    argv = programs.innermost(command.argv)
    has_prefix = command.assignments or argv != command.argv
    if argv and has_prefix and _assigns_safely(command):
        spellings.add(" ".join(word.source for word in command.words[-len(argv) :]))
    return spellings


def _assigns_safely(command: shell.Command) -> bool:
    for word in command.assignments:
        name, _, value = word.source.partition("=")
        if name not in programs.SAFE_VARIABLES or not re.fullmatch(_SAFE_VALUE, value):
            return False
    return True


def _matches_any(pattern: str, spellings: set[str]) -> bool:
    return any(command_matches(pattern, spelling) for spelling in spellings)
