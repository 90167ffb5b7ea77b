"""A handler's `if`: one rule that narrows which calls start it."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from workbench.engine.runtime import Match, NeverMatches
from workbench.formats import shell
from workbench.runtimes.claude_code.permissions import expansions, paths, programs
from workbench.runtimes.claude_code.permissions.problems import malformed, pattern_problem
from workbench.runtimes.claude_code.permissions.syntax import (
    EDITORS,
    command_fits,
    form_of,
    shown,
    wildcard,
)

_OPAQUE: frozenset[shell.Construct] = frozenset(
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
_WITHOUT_PATTERNS = ("WebFetch", "WebSearch", "Agent", "Skill")


def tool_of(condition: str) -> str | None:
    """The one tool that a filter is about; None if it is empty or names none."""
    tool = form_of(condition).tool
    return tool if re.fullmatch(r"[\w-]+", tool) else None


def holds(
    condition: str, tool: str, input: dict[str, Any], project: Path, home: Path, cwd: Path
) -> Match:
    """Whether a filter selects a call, and why."""
    if not condition:
        return Match(True, "Its filter is empty, which selects every call.")
    named, pattern = form_of(condition)
    if named != tool:
        problem = malformed(condition)
        why = (
            f"selects nothing. {problem.why}"
            if problem
            else f"is about {named}, and this is a {tool} call."
        )
        return Match(False, f"Its filter `{condition}` {why}")
    if pattern is None:
        selected, why = True, f"selects every {tool} call"
    elif tool == "Bash":
        selected, why = _command(pattern, str(input.get("command", "")))
    elif tool == "Read" or tool in EDITORS:
        selected, why = _file(
            pattern, paths.path_in(input, cwd, home), paths.Anchors(project, home, cwd)
        )
    else:
        selected = tool in ("Glob", "Grep") and wildcard(pattern, str(input.get("pattern", "")))
        why = f"{'matches' if selected else 'does not match'} this call"
    return Match(selected, f"Its filter `{condition}` {why}.")


def never_holds(condition: str, tools: Collection[str]) -> NeverMatches | None:
    """Why a filter can select no call at all, if that is so. `tools` are the built-in ones."""
    if not condition:
        return None
    if problem := malformed(condition):
        return problem
    tool, pattern = form_of(condition)
    if "*" in tool:
        fix = (
            "Remove `if`."
            if tool == "*"
            else "Remove `if`, and select the tools with the group's matcher."
        )
        return NeverMatches("A filter takes the whole name of one tool, with no star in it.", fix)
    if tool.startswith("mcp__"):
        return None
    if tool not in tools:
        from difflib import get_close_matches

        names = {name.lower(): name for name in tools}
        near = get_close_matches(tool.lower(), names, n=1)
        fix = (
            condition.replace(tool, names[near[0]], 1)
            if near
            else f"Bash({pattern or f'{tool} *'})"
        )
        return NeverMatches(f"There is no tool called {tool}.", fix)
    if pattern and tool in _WITHOUT_PATTERNS:
        return NeverMatches(
            f"A filter reads no pattern for {tool}, although a permission rule does.", tool
        )
    return pattern_problem(tool, pattern) if pattern else None


def _command(pattern: str, source: str) -> Match:
    line = expansions.resolved(source)
    for command in shell.read(line).commands:
        spellings = programs.unwrapped(command.argv, programs.ALL_WRAPPERS)
        if any(command_fits(pattern, " ".join(argv)) for argv in spellings):
            return Match(True, f"matches {shown(command.source)}")
    if doubt := _doubt(pattern, line):
        return Match(
            True, f"might match: {shown(source)} has {doubt}, so the hook is started to be safe"
        )
    return Match(False, f"matches no command in {shown(source)}")


def _doubt(pattern: str, source: str) -> str:
    """What keeps Claude Code from ruling the pattern out, if anything does."""
    script, constructs = shell.read(source), expansions.unsettled(source)
    if opaque := constructs & _OPAQUE:
        return min(opaque)
    if any(command.words[0].dynamic for command in script.commands if command.words):
        return "a command whose name is computed"
    name_only = re.fullmatch(r"[^\s*]+[ :]\*", pattern)
    computed = script.assigned | expansions.loop_variables(source)
    for variable in script.variables:
        if variable.name != "HOME" and (
            variable.quoted or variable.name in computed or not name_only
        ):
            return f"the variable ${variable.name}"
    if not name_only and "a command substitution" in constructs:
        return "a command substitution"
    return ""


def _file(pattern: str, path: Path, anchors: paths.Anchors) -> Match:
    """As in a rule; or, after a leading star, over the whole path, which lets `*.ts` reach outside the project."""
    anywhere = pattern.startswith("*") and wildcard(pattern, str(path))
    selected = anywhere or paths.path_fits(pattern, path, anchors, any_depth=False)
    name = path.relative_to(anchors.slash) if path.is_relative_to(anchors.slash) else path
    return Match(selected, f"{'matches' if selected else 'does not match'} {shown(str(name))}")
