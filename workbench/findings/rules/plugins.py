"""Rules for names that lack the prefix which Claude Code gives to what a plugin brings."""

import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, cast

from workbench.engine.findings import Finding, Severity
from workbench.engine.runtime import LoadedPolicy
from workbench.findings.hook_context import HookContext, Watch
from workbench.findings.rules.matchers import matcher_place
from workbench.findings.wording import quote, setting

if TYPE_CHECKING:
    from workbench.runtimes.claude_code.loading import ClaudeSettings


def name_without_prefix(context: HookContext) -> Iterator[Finding]:
    hook = context.hook
    written = {"matcher": hook.matcher, "if": hook.fields.get("if")}
    on_agents = context.event.moment in ("subagent_start", "subagent_stop")
    if context.runtime.name != "claude-code" or not (on_agents or "mcp__" in str(written)):
        return
    names = _agent_names(context.loaded) if on_agents else _server_prefixes(context.loaded)
    for key, text in written.items():
        for short, full in names.items():
            as_a_name = rf"(?<![\w:-]){re.escape(short)}" + (r"(?![\w-])" if on_agents else "")
            if not isinstance(text, str) or full in text or not re.search(as_a_name, text):
                continue
            if on_agents and context.runtime.matches(hook, full).selected:
                continue
            what = "agent is called" if on_agents else "MCP tools begin with"
            message = (
                f"In its {quote(key)}, {quote(short)} lacks the plugin's name, so the hook does "
                f"not run for it. The plugin's {what} {quote(full)}."
            )
            fix = f"Change it to:\n{setting(key, re.sub(as_a_name, full, text))}"
            if key == "if":
                yield context.finding("if-never-matches", "error", message, fix, hook.where_of(key))
            else:
                where = matcher_place(context)
                yield context.finding("matcher-never-matches", "error", message, fix, where)


def rule_without_prefix(loaded: LoadedPolicy, watch: Watch) -> Iterator[Finding]:
    rules = [rule for rule in loaded.settings.rules if "mcp__" in rule.text and not rule.unloaded]
    if not rules:
        return
    for short, full in _server_prefixes(loaded).items():
        for rule in rules:
            if f"{rule.text}__".startswith(short):  # a rule may name only the server
                message = (
                    f"The {rule.behavior} rule {quote(rule.text)} lacks the plugin's name, so it "
                    f"matches no call. The plugin's MCP tools begin with {quote(full)}."
                )
                fix = rule.text.replace(short.removesuffix("__"), full.removesuffix("__"), 1)
                severity: Severity = "note" if rule.behavior == "allow" else "error"
                yield Finding("rule-never-matches", severity, message, fix, rule.where)


def _server_prefixes(loaded: LoadedPolicy) -> dict[str, str]:
    """How the tools of each plugin's MCP server begin: without the plugin's name, and with it."""
    if loaded.runtime.name != "claude-code":
        return {}
    from workbench.runtimes.claude_code.servers import tool_prefix  # slow for other runtimes

    servers = cast("ClaudeSettings", loaded.settings).servers
    names = _short_names(servers)
    return {tool_prefix(short): tool_prefix(full) for short, full in names.items()}


def _agent_names(loaded: LoadedPolicy) -> dict[str, str]:
    definitions = cast("ClaudeSettings", loaded.settings).definitions
    return _short_names([each.name for each in definitions if each.kind == "agent"])


def _short_names(names: Collection[str]) -> dict[str, str]:
    """Each name such as `kit:auditor` by its last part, unless something else is called that."""
    by_last_part = {name.rpartition(":")[2]: name for name in names}
    return {short: full for short, full in by_last_part.items() if short not in names}
