"""The settings that Gemini CLI turns into rules. All are in the user's tier, whoever wrote them."""

import re
from collections.abc import Iterator
from typing import Any

from workbench.engine.findings import rule_blocks_more, settings_ignored
from workbench.engine.settings import Settings
from workbench.formats.json_values import value_at
from workbench.runtimes.gemini_cli.merging import Layers, Value, is_true, items_of
from workbench.runtimes.gemini_cli.permissions.rules import EXTENSION, USER, PolicyRule, mcp_name
from workbench.runtimes.gemini_cli.tables import POLICIES, SHELL, TITLE

# Case: policy/settings-rank-among-the-users-rules
_MCP_EXCLUDED = USER + 0.9
_EXCLUDED = USER + 0.4
_CONFIRMED = USER + 0.35
_ALLOWED = USER + 0.3
_CORE = USER + 0.25
_MCP_TRUSTED = USER + 0.2
_MCP_ALLOWED = USER + 0.1
_JUST_BELOW = 0.01

_NOT_PLAN = ("default", "auto_edit", "yolo")
_SHELL_NAMES = (SHELL, "ShellTool")
_WITH_ARGUMENT = r"([\w-]+)\((.*)\)"


def read(layers: Layers, interactive: bool, settings: Settings) -> list[PolicyRule]:
    """The rules, in the order that settles a tie. Findings go into `settings`."""

    def listed(key: str) -> list[Value]:
        return _entries(key, layers.last(key), settings)

    rules = [_for_server("deny", entry, _MCP_EXCLUDED) for entry in listed("mcp.excluded")]
    for entry in _excluded(layers, settings):
        rules.append(_rule("deny", entry, entry.value, _EXCLUDED, removes=entry.value))
    allowed = [_allowing(entry, _ALLOWED, settings) for entry in listed("tools.allowed")]
    rules += [*allowed, *_narrowing(layers.last("tools.allowed"), allowed, settings)]
    for entry in listed("tools.confirmationRequired"):
        rules.append(_rule("ask", entry, _tool(entry.value), _CONFIRMED))

    core = layers.last("tools.core")
    if core and isinstance(core.value, list):  # Case: policy/tools-core-allows-and-removes
        rules += [_allowing(entry, _CORE, settings, modes=_NOT_PLAN) for entry in items_of(core)]
        others = core._replace(value="every call that tools.core does not name")
        rules.append(_rule("deny", others, "*", _CORE - _JUST_BELOW, modes=_NOT_PLAN))

    servers = layers.servers()
    for name, server in servers.items():  # Case: policy/mcp-settings
        if is_true(value_at(server.value, "trust")):
            entry = Value(name, server.source, (*server.pointer, "trust"))
            rules.append(_for_server("allow", entry, _MCP_TRUSTED, modes=_NOT_PLAN))
    entries = listed("mcp.allowed")
    if not interactive and layers.is_on("mcp.autoAllowInHeadless"):
        entries += [server._replace(value=name) for name, server in servers.items()]
    return rules + [_for_server("allow", each, _MCP_ALLOWED, modes=_NOT_PLAN) for each in entries]


def of_extension(exclusions: Value) -> list[PolicyRule]:
    """An extension's `excludeTools`, which only take tools away."""
    return [
        PolicyRule("deny", name, source, pointer, tools=(), rank=EXTENSION, removes=name)
        for name, source, pointer in items_of(exclusions)
    ]


def _excluded(layers: Layers, settings: Settings) -> list[Value]:
    """The entries of `tools.exclude`, to which every layer adds once one has a list."""
    values = layers.each("tools.exclude")
    entries: list[Value] = []
    has_list = False
    for found in values:
        if has_list and isinstance(found.value, str):
            entries.append(found)
        elif isinstance(found.value, list) or found is values[-1]:
            entries += _entries("tools.exclude", found, settings)
        has_list |= isinstance(found.value, list)
    return entries


def _entries(key: str, found: Value | None, settings: Settings) -> list[Value]:
    """A text in place of a list is read letter by letter, so only a `*` in it names anything."""
    if found is None or not isinstance(found.value, str):
        return items_of(found)
    # Case: config/values-of-the-wrong-type
    effect = "its * stands for everything" if "*" in found.value else "it has no effect"
    if key.startswith("mcp.") and "*" not in found.value:
        effect += " in a terminal"  # Case: policy/editor-reads-the-last-server-lists
    message = f"{key} is text and not a list. {TITLE} reads it letter by letter, so {effect}."
    fix = f'"{found.pointer[-1]}": ["{found.value}"]'
    settings.findings.append(settings_ignored(message, fix, found.where, "error"))
    return [found._replace(value="*")] if "*" in found.value else []


def _rule(behavior: str, entry: Value, tool: str, rank: float, **conditions: Any) -> PolicyRule:
    return PolicyRule(
        behavior, entry.value, entry.source, entry.pointer, tools=(tool,), rank=rank, **conditions
    )


def _tool(name: str) -> str:
    return SHELL if name in _SHELL_NAMES else name


def _for_server(behavior: str, entry: Value, rank: float, **conditions: Any) -> PolicyRule:
    name = mcp_name(entry.value)
    return _rule(behavior, entry._replace(value=name), name, rank, server=entry.value, **conditions)


def _allowing(entry: Value, rank: float, settings: Settings, **conditions: Any) -> PolicyRule:
    """`name(argument)` is a prefix for the shell. For any other tool the argument is dropped."""
    found = re.fullmatch(_WITH_ARGUMENT, entry.value, re.ASCII)
    tool = _tool(found[1] if found else entry.value)
    rule = _rule("allow", entry, tool, rank, **conditions)
    if found and tool == SHELL:
        rule.prefixes = (found[2],)
    elif found:
        message = f"{TITLE} ignores the argument in `{entry.value}`, and allows every {tool} call."
        fix = f"Write a [[rule]] with argsPattern, in a file in ~/{POLICIES}."
        settings.findings.append(settings_ignored(message, fix, entry.where, "warning"))
    return rule


def _narrowing(
    found: Value | None, allowed: list[PolicyRule], settings: Settings
) -> Iterator[PolicyRule]:
    """One allowed prefix denies every other command."""
    # Case: policy/tools-allowed-narrows
    with_prefix = [rule for rule in allowed if rule.prefixes]
    if found is None or not with_prefix:
        return
    others = found._replace(value="every command that tools.allowed does not name")
    yield _rule("deny", others, SHELL, _ALLOWED - _JUST_BELOW)
    if not any(rule.tools in ((SHELL,), ("*",)) and not rule.prefixes for rule in allowed):
        first = with_prefix[0]
        message = (
            f"`{first.text}` in tools.allowed also denies every shell command that the list does "
            "not name, `ls` too. Nobody is asked, and yolo does not lift it."
        )
        fix = (
            f"To be asked about the others, allow it by a rule in ~/{POLICIES} with commandPrefix."
        )
        settings.findings.append(rule_blocks_more(message, fix, first.where))
