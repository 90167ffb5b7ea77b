"""Rules that Codex loads, and that do not do what their author will expect."""

from collections.abc import Iterator

from workbench.engine.findings import (
    Finding,
    ask_rule_never_asks,
    rule_misses_commands,
    settings_ignored,
)
from workbench.engine.settings import Hook, Rule
from workbench.formats.json_values import object_at
from workbench.runtimes.codex.approvals import Approvals
from workbench.runtimes.codex.config import Config
from workbench.runtimes.codex.rules import McpRule, PrefixRule
from workbench.runtimes.codex.settings import CodexSettings
from workbench.runtimes.codex.tables import FULL_ACCESS, MATCHERS, TITLE
from workbench.runtimes.common.matchers import match


def findings(settings: CodexSettings) -> Iterator[Finding]:
    loaded = [rule for rule in settings.loaded_rules if not rule.never_matches]
    for rule in loaded:
        if rule.behavior == "ask" and isinstance(rule, PrefixRule | McpRule):
            yield from _never_asks(rule, settings.approvals)

    on_commands = [rule for rule in loaded if isinstance(rule, PrefixRule)]
    forbidding = [rule for rule in on_commands if rule.behavior == "deny"]
    if forbidding and not _has_shell_guard(settings):
        yield _misses_commands(forbidding[0])


def settings_not_in_force(settings: CodexSettings, config: Config) -> Iterator[Finding]:
    for name, table in object_at(config.merged, "profiles").items():
        if table.keys() & {"approval_policy", "sandbox_mode"}:  # Case: modes/profile-tables
            message = f"{TITLE} ignores [profiles.{name}]. A profile is a file now."
            fix = f"Move its keys to ~/.codex/{name}.config.toml, and use --profile {name}."
            yield settings_ignored(message, fix, config.where("profiles", name), "warning")
    entries: list[Hook | Rule] = [*settings.hooks, *settings.rules]
    on_disk = [each for each in entries if each.layer == "project" and not each.source.added]
    if settings.is_new_project and on_disk:
        message = (
            "Your config.toml does not trust this project yet. A terminal session asks first, and "
            "the results are for a yes. Until then `codex exec` ignores the project's `.codex`."
        )
        fix = "Start Codex here once, and trust the project."
        yield settings_ignored(message, fix, on_disk[0].where, "note")


def _never_asks(rule: PrefixRule | McpRule, approvals: Approvals) -> Iterator[Finding]:
    policy = approvals.policy
    asks = policy.name != "never" if isinstance(rule, McpRule) else policy.asks("rules")
    if asks:
        return
    result = "blocks what it matches"  # Case: rules/prompt-blocks-under-never
    if isinstance(rule, McpRule) and approvals.sandbox == FULL_ACCESS:
        result = "lets the tool run"  # Case: mcp/full-access-under-never-asks-nothing
    at = f" ({approvals.policy_at})" if approvals.policy_at else ""
    message = (
        f"The ask rule `{rule.text}` never asks, because {policy.why_not('rules')}{at}. "
        f"It {result}."
    )
    fix = 'Set approval_policy = "on-request". To block, say so in the rule.'
    yield ask_rule_never_asks(message, fix, rule.where)


def _has_shell_guard(settings: CodexSettings) -> bool:
    hooks = [hook for hook in settings.hooks if hook.active and hook.event == "PreToolUse"]
    return any(match(MATCHERS, hook.matcher, ("Bash",)).selected for hook in hooks)


def _misses_commands(rule: PrefixRule) -> Finding:
    command = " ".join(words[0] for words in rule.pattern)
    message = (  # Case: rules/see-only-plain-commands
        f"{TITLE}'s rules see only a command line of plain words. So `{command} > log`, "
        f"`A=1 {command}` and `env {command}` get past the {rule.behavior} rule `{rule.text}`."
    )
    fix = "Add a PreToolUse hook for what must not get through. `workbench stress` shows what does."
    return rule_misses_commands(message, fix, rule.where)
