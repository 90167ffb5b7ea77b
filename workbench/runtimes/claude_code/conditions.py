"""A handler's `if`: one rule that narrows which calls start it.

It has a permission rule's syntax, and not quite its meaning. Above all, where Claude Code cannot
tell what a command line will run, it starts the hook.
"""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from workbench.engine.runtime import Match
from workbench.engine.settings import NeverMatches
from workbench.errors import nearest
from workbench.formats import shell
from workbench.limits import in_backticks
from workbench.runtimes.claude_code.permissions import expansions, paths, powershell, programs
from workbench.runtimes.claude_code.permissions.problems import pattern_problem, syntax_problem
from workbench.runtimes.claude_code.permissions.syntax import (
    EDITORS,
    command_matches,
    parse_rule,
    wildcard_matches,
)
from workbench.runtimes.claude_code.tools import bash_command

# Case: if-filter/hard-to-analyse-commands-run-the-hook
_OPAQUE_CONSTRUCTS: frozenset[shell.Construct] = frozenset(
    {
        "a { } group",
        "a function",
        "a case",
        "a brace expansion",
        "a process substitution",
        "a here-document",
        "a ${...} operation",
        "a $'...' string",
        "an array",
        "a syntax error",
    }
)
# Case: if-filter/patterns-on-other-tools
_TOOLS_WITHOUT_PATTERNS = ("WebFetch", "WebSearch", "Agent", "Skill")
_PROGRAM_ONLY_PATTERN = r"[^\s*]+[ :]\*"  # `git *` or `git:*`


def tool_of(condition: str) -> str:
    """The tool that a filter is about."""
    return parse_rule(condition).tool


def holds(condition: str, tool: str, input: dict[str, Any], anchors: paths.Anchors) -> Match:
    """Whether a filter selects a call, and why."""
    its = f"Its filter `{condition}`"
    named, pattern = parse_rule(condition)
    if named != tool:
        # Case: if-filter/malformed-rule-selects-nothing
        if problem := syntax_problem(condition):
            return Match(False, f"{its} selects nothing. {problem.why}")
        return Match(False, f"{its} is about {named}, and this is a {tool} call.")

    if pattern is None:
        match = Match(True, f"selects every {tool} call")
    elif (command := bash_command(tool, input)) is not None:
        match = _match_command(pattern, command)
    elif tool == "PowerShell" and powershell.pattern_matches(pattern, str(input.get("command"))):
        match = Match(True, "matches this call")
    elif tool == "Read" or tool in EDITORS:
        match = _match_file(pattern, paths.path_in(input, anchors.cwd, anchors.home), anchors)
    elif tool in ("Glob", "Grep") and wildcard_matches(pattern, str(input.get("pattern", ""))):
        match = Match(True, "matches this call")
    else:
        match = Match(False, "does not match this call")
    return match._replace(why=f"{its} {match.why}.")


def never_holds(condition: str, tools: Collection[str]) -> NeverMatches | None:
    """Why a filter can select no call at all, if that is so. `tools` are the built-in ones."""
    if problem := syntax_problem(condition):
        return problem
    tool, pattern = parse_rule(condition)
    if "*" in tool:
        why = "A filter takes the whole name of one tool, with no star in it."
        if tool == "*":
            return NeverMatches(why, advice="Remove `if`.")
        advice = "Remove `if`, and select the tools with the group's matcher."
        return NeverMatches(why, advice=advice)
    if tool.startswith("mcp__"):
        return None
    if tool not in tools:
        why = f"There is no tool called {tool}."
        if meant := nearest(tool, tools):
            return NeverMatches(why, condition.replace(tool, meant, 1))
        command = pattern or f"{tool} *"  # the name is probably a program's
        return NeverMatches(why, f"Bash({command})")
    if not pattern:
        return None
    if tool in _TOOLS_WITHOUT_PATTERNS:
        why = f"A filter reads no pattern for {tool}, although a permission rule does."
        return NeverMatches(why, tool)
    return pattern_problem(tool, pattern)


def _match_command(pattern: str, source: str) -> Match:
    line = expansions.with_known_variables(source)
    for command in shell.read(line).commands:
        # Case: if-filter/wrappers-are-looked-through
        for argv in programs.unwrapped(command.argv):
            if command_matches(pattern, " ".join(argv)):
                return Match(True, f"matches {in_backticks(command.source)}")
    if doubt := _doubt(pattern, line):
        why = f"might match: {in_backticks(source)} has {doubt}, so the hook is started to be safe"
        return Match(True, why, in_doubt=True)
    return Match(False, f"matches no command in {in_backticks(source)}")


def _doubt(pattern: str, source: str) -> str:
    """What keeps Claude Code from ruling the pattern out. Empty if nothing does."""
    script = shell.read(source)
    constructs = expansions.uncertain_constructs(source)
    if opaque := constructs & _OPAQUE_CONSTRUCTS:
        return min(opaque)
    if any(command.words[0].dynamic for command in script.commands if command.words):
        return "a command whose name is computed"

    # An unknown argument cannot change whether a pattern matches that names only the program.
    # Case: if-filter/longer-pattern-runs-on-unknown-words
    tests_arguments = not re.fullmatch(_PROGRAM_ONLY_PATTERN, pattern)
    computed = script.assigned | expansions.loop_variables(source)
    for variable in script.variables:  # Case: if-filter/variables
        if variable.name == "HOME":
            continue
        if tests_arguments or variable.quoted or variable.name in computed:
            return f"the variable ${variable.name}"
    if tests_arguments and "a command substitution" in constructs:
        return "a command substitution"
    return ""


def _match_file(pattern: str, path: Path, anchors: paths.Anchors) -> Match:
    name = path
    if path.is_relative_to(anchors.slash):
        name = path.relative_to(anchors.slash)
    # A pattern that starts with a star is also tried on the whole path, so `*.ts` matches anywhere.
    # Case: if-filter/file-patterns-outside-the-project
    anywhere = pattern.startswith("*") and wildcard_matches(pattern, str(path))
    # Case: if-filter/folder-glob-is-anchored-at-the-project
    if anywhere or paths.path_matches(pattern, path, anchors, any_depth=False):
        return Match(True, f"matches {in_backticks(str(name))}")
    return Match(False, f"does not match {in_backticks(str(name))}")
