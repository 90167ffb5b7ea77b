"""Rules that Copilot CLI loads, and that do not do what their author will expect."""

from collections.abc import Iterator

from workbench.engine.findings import Finding, rule_overruled
from workbench.engine.settings import Setup
from workbench.runtimes.copilot_cli import rules
from workbench.runtimes.copilot_cli.rules import MANAGED
from workbench.runtimes.copilot_cli.settings import CopilotSettings, interface
from workbench.runtimes.copilot_cli.tables import EVENTS, TITLE


def mark_dead_rules(settings: CopilotSettings, setup: Setup) -> None:
    for rule in settings.loaded_rules:
        # Over ACP a whole command line is what gets approved, and saved.
        is_whole_line = rule.behavior == "allow" and interface(setup) == "acp"
        is_saved = rule.source.kind == "saved"
        if rule.layer == MANAGED or not (is_whole_line or is_saved):
            rule.never_matches = rules.never_matches(rule, settings.root)


def findings(settings: CopilotSettings) -> Iterator[Finding]:
    if settings.managed_at is None:
        yield from _hooks_can_overrule(settings)


def _hooks_can_overrule(settings: CopilotSettings) -> Iterator[Finding]:
    denying = [rule for rule in settings.loaded_rules if rule.behavior == "deny"]
    hooks = [hook for hook in settings.hooks if hook.active and EVENTS[hook.event].fails_closed]
    if denying and hooks:
        message = (  # Case: flags/hook-allow-beats-deny-tool
            f"If the {hooks[0].event} hook at {hooks[0].where} allows a call, {TITLE} skips the "
            f"deny rule `{denying[0].text}`, and the call runs."
        )
        fix = "Let the hook deny such calls too, or print nothing for them."
        yield rule_overruled(message, fix, denying[0].where)
