"""Rules for names that lack the prefix which a runtime gives to what a plugin brings."""

import re
from collections.abc import Iterator

from workbench.engine.findings import Finding, Severity
from workbench.engine.runtime import LoadedPolicy
from workbench.findings.hook_context import HookContext, Watch
from workbench.findings.rules.matchers import matcher_place
from workbench.findings.wording import quote, setting


def name_without_prefix(context: HookContext) -> Iterator[Finding]:
    hook = context.hook
    written = {"matcher": hook.matcher, "if": hook.fields.get("if")}
    on_agents = context.event.moment in ("subagent_start", "subagent_stop")
    runtime, settings, _ = context.loaded
    names = runtime.plugin_agents(settings) if on_agents else runtime.plugin_tool_prefixes(settings)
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
    rules = [rule for rule in loaded.settings.rules if not rule.unloaded]
    for short, full in loaded.runtime.plugin_tool_prefixes(loaded.settings).items():
        for rule in rules:
            if f"{rule.text}__".startswith(short):  # a rule may name only the server
                message = (
                    f"The {rule.behavior} rule {quote(rule.text)} lacks the plugin's name, so it "
                    f"matches no call. The plugin's MCP tools begin with {quote(full)}."
                )
                fix = rule.text.replace(short.removesuffix("__"), full.removesuffix("__"), 1)
                severity: Severity = "note" if rule.behavior == "allow" else "error"
                yield Finding("rule-never-matches", severity, message, fix, rule.where)
