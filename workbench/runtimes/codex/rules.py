"""Codex's two kinds of rule, and whether one matches a call."""

import json
import re
import shlex
from collections.abc import Collection, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from os.path import basename, normpath
from pathlib import Path

from workbench.engine.settings import NeverMatches, Rule
from workbench.runtimes.codex.commands import Argv
from workbench.runtimes.codex.tables import MCP_PREFIX

Pattern = tuple[tuple[str, ...], ...]
"""For each word from the start of a command, the texts that it may be."""

Executables = Mapping[str, Collection[str]]
"""From `host_executable`: for a program's name, the only paths that count as that program."""

BEHAVIORS = {"allow": "allow", "prompt": "ask", "forbidden": "deny"}
"""Each `decision`, in the words that the workbench has for every runtime."""

_SHELL_SYNTAX = r"\*|\|\|?|&&?|;|>>?|<|~(/.*)?|\$[{\w].*"


@dataclass(eq=False, repr=False)
class PrefixRule(Rule):
    """A rule for the commands that start with some words.

    Attributes:
        justification: What the model is told of a block, and the user of a question.
    """

    _: KW_ONLY
    pattern: Pattern
    justification: str = ""


@dataclass(eq=False, repr=False)
class McpRule(Rule):
    """A setting of an MCP server, for some of its `tools`, or with `all_but` for the others."""

    _: KW_ONLY
    server: str
    tools: Collection[str]
    all_but: bool = False


# Matching


def words_matched(pattern: Pattern, argv: Argv) -> int:
    """How many of a pattern's words a command starts with."""
    for count, (choices, word) in enumerate(zip(pattern, argv, strict=False)):
        if word not in choices:
            return count
    return min(len(pattern), len(argv))


def matches(rule: PrefixRule, argv: Argv) -> bool:
    """Whether a rule matches one command, with its program named just as it is there."""
    return words_matched(rule.pattern, argv) == len(rule.pattern)


def matching(
    rules: Collection[PrefixRule], argv: Argv, executables: Executables, cwd: Path
) -> list[PrefixRule]:
    """The rules that count for one command: those for its program's path, or else for its name."""
    exact = [rule for rule in rules if matches(rule, argv)]
    if exact or "/" not in argv[0]:
        return exact
    path = normpath(cwd / argv[0])  # Case: rules/program-by-its-path
    name = basename(path)
    if path not in executables.get(name, [path]):
        return []
    return [rule for rule in rules if matches(rule, (name, *argv[1:]))]


def matches_tool(rule: McpRule, tool_name: str) -> bool:
    """Whether a rule matches an MCP tool, given as `mcp__SERVER__TOOL`."""
    if not mcp_name(tool_name).startswith(tool_prefix(rule.server)):
        return False
    tool = mcp_name(tool_name).removeprefix(tool_prefix(rule.server))
    return (tool in map(mcp_name, rule.tools)) != rule.all_but


def tool_prefix(server: str) -> str:
    return f"{MCP_PREFIX}{mcp_name(server)}__"


def mcp_name(name: str) -> str:
    """A server's or a tool's name, as the model and hooks know it."""
    return re.sub(r"[^A-Za-z0-9_]", "_", name)  # Case: mcp/dashes-become-underscores


def never_matches(pattern: Pattern, behavior: str) -> NeverMatches | None:
    """Why no command, as people write them, starts with these words."""
    if all(len(program.split()) > 1 for program in pattern[0]) and "/" not in pattern[0][0]:
        words = json.dumps(pattern[0][0].split())
        return NeverMatches("Each word is an item of its own.", advice=f"pattern = {words}")
    # Codex itself saves allow rules for whatever the user approved, quoted words among them.
    for choices in pattern if behavior != "allow" else ():
        if all(map(is_shell_syntax, choices)):
            why = (
                f"A pattern has no wildcards, and rules see no command line with a bare "
                f"`{choices[0]}`: only one that has it in quotes."
            )
            advice = f"End the pattern before `{choices[0]}`, or use a PreToolUse hook."
            return NeverMatches(why, advice=advice)
    return None


def is_shell_syntax(word: str) -> bool:
    return bool(re.fullmatch(_SHELL_SYNTAX, word))


def pattern_text(pattern: Iterable[Iterable[str]]) -> str:
    """A pattern as it is listed: `git push|fetch`."""
    return " ".join("|".join(map(shlex.quote, choices)) for choices in pattern)
