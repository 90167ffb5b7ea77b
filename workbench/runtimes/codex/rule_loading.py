"""Gathering the rules of all layers: from rules files, requirements and MCP servers' settings."""

import os
from collections.abc import Callable, Iterator
from typing import Any

from workbench.engine.findings import Where
from workbench.engine.settings import Rule, Setup, Source
from workbench.engine.trace import Trace
from workbench.engine.unknowns import Unknown
from workbench.formats.json_values import object_at, value_at
from workbench.runtimes.codex import known, rule_files, rules
from workbench.runtimes.codex.config import Config
from workbench.runtimes.codex.rules import McpRule
from workbench.runtimes.codex.settings import CodexSettings
from workbench.runtimes.codex.tables import SHELL, TITLE
from workbench.runtimes.common.loading import SettingsError, drop

_APPROVAL_MODES = {"prompt": "ask", "approve": "allow"}  # the others go by the tool's annotations


def add_rule_files(
    settings: CodexSettings,
    sources: list[Source],
    setup: Setup,
    is_trusted: Callable[[Source], bool],
) -> None:
    of_files: list[Rule] = []
    untrusted: list[Rule] = []
    errors: list[SettingsError] = []
    for source in sources:
        is_link = not source.added and os.path.islink(source.path)
        counts = is_trusted(source) and not is_link
        try:
            file = rule_files.read_file(source, setup, settings.executables)
        except rule_files.NotEvaluated as reason:
            if counts:
                settings.unknowns.append(_not_evaluated(source, reason))
                break  # the next may take as long, and no verdict would be surer for it
            continue
        settings.rules += file.rules
        if counts:
            of_files += file.rules
            errors += filter(None, [file.error])
            settings.executables |= file.executables
            settings.unknowns += map(_canonical_matching, file.canonical)
        elif is_link:
            problem = "it is a symbolic link, and only regular files are read"
            fix = "Copy the file here, or make the whole `rules` folder the link."
            error = SettingsError(source.where(), problem, fix)
            settings.findings.append(drop(TITLE, "this rules file", error, file.rules))
        else:
            untrusted += file.rules

    for error in errors:  # Case: rules/broken-file-voids-the-others
        settings.findings.append(drop(TITLE, "every .rules file", error, of_files))
    if errors:
        settings.executables = {}
    if untrusted:  # Case: rules/untrusted-project-loses-its-rules
        fix = "Trust the project when Codex asks."
        error = SettingsError(untrusted[0].where, "the project is not trusted", fix)
        settings.findings.append(drop(TITLE, "the project's rules", error, untrusted, "warning"))


def _not_evaluated(source: Source, reason: Exception) -> Unknown:
    why = f"The rules of {source.label} were not read, because {reason}."
    return Unknown(source.label, why, Where(source.label), _left_to_rule_files)


def _left_to_rule_files(trace: Trace) -> bool:
    """Another file's block is not sure either, since a mistake in this one would void it."""
    if known.shell_calls(trace):
        return True
    is_required = any(rule.pointer[0] == "rules" for rule in trace.rules if rule.behavior == "deny")
    return trace.title in (SHELL, "Bash") and trace.decided_by.kind == "rule" and not is_required


def _canonical_matching(rule: Rule) -> Unknown:
    why = "A rule's `canonical_matching` is not modelled. It makes the rule match more spellings."
    return Unknown("canonical_matching", why, rule.where, known.shell_calls)


def add_required_rules(settings: CodexSettings, requirements: Config) -> None:
    """Raises `SettingsError`."""
    if (listed := requirements.get("rules", "prefix_rules")) is None:
        return
    required = list(rule_files.required_rules(requirements.source_of("rules"), listed))
    settings.rules += required  # Case: rules/requirement-beats-an-allow
    for rule, fields in zip(required, listed, strict=True):
        if fields["decision"] == "prompt-user":
            settings.unknowns.append(_needs_the_user(rule))
        if fields.get("canonical_matching"):
            settings.unknowns.append(_canonical_matching(rule))


def _needs_the_user(rule: Rule) -> Unknown:
    def could_change(trace: Trace) -> bool:
        return rule in trace.rules and trace.modelled != "block"

    why = "The decision `prompt-user` is not modelled. It takes no hook's yes for the user's."
    return Unknown("prompt-user", why, rule.where, could_change)


# MCP servers


def add_mcp_servers(settings: CodexSettings, config: Config, requirements: Config) -> None:
    settings.mcp_servers = object_at(config.merged, "mcp_servers")
    for name, server in settings.mcp_servers.items():
        if server.get("enabled") is False:
            where = config.where("mcp_servers", name, "enabled")
            settings.servers_off[name] = f"its server is switched off ({where})"
        elif not _is_permitted(settings, name, server, requirements):
            where = requirements.where("mcp_servers")
            settings.servers_off[name] = f"the administrator does not list its server ({where})"
        else:
            settings.rules += _mcp_rules(config, name, server)


def _is_permitted(
    settings: CodexSettings, name: str, server: dict[str, Any], requirements: Config
) -> bool:
    listed = requirements.get("mcp_servers")  # Case: mcp/requirements-list-the-servers
    if listed is None:
        return True
    key = "command" if "command" in server else "url"
    identity = value_at(listed, name, "identity", key)
    if isinstance(identity, dict):
        why = f"The pattern for the MCP server {name} is not modelled. It can take its tools away."
        where = requirements.where("mcp_servers", name)
        settings.unknowns.append(Unknown(f"mcp_servers.{name}", why, where, known.mcp_calls))
        return True
    return bool(identity == server[key])


def _mcp_rules(config: Config, name: str, server: dict[str, Any]) -> Iterator[McpRule]:
    def rule(behavior: str, tools: list[str], *keys: str, all_but: bool = False) -> McpRule:
        text = rules.tool_prefix(name) + ("*" if all_but else rules.mcp_name(tools[0]))
        if all_but and tools:
            text += f" except {', '.join(tools)}"
        pointer = ("mcp_servers", name, *keys)
        source = config.source_of(*pointer)
        return McpRule(behavior, text, source, pointer, server=name, tools=tools, all_but=all_but)

    if "enabled_tools" in server:
        yield rule("deny", server["enabled_tools"], "enabled_tools", all_but=True)
    for tool in server.get("disabled_tools", ()):
        yield rule("deny", [tool], "disabled_tools")
    own_modes = {
        tool: fields["approval_mode"]
        for tool, fields in server.get("tools", {}).items()
        if "approval_mode" in fields
    }
    for tool, mode in own_modes.items():
        if mode in _APPROVAL_MODES:
            yield rule(_APPROVAL_MODES[mode], [tool], "tools", tool, "approval_mode")
    key = "default_tools_approval_mode"
    if behavior := _APPROVAL_MODES.get(server.get(key, "")):
        yield rule(behavior, list(own_modes), key, all_but=True)
