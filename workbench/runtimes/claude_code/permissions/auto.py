"""The ruling on a call in auto mode, where a model, the classifier, answers in the user's place.

Plan mode uses the classifier too, where auto mode is available. What it changes nothing about is
left to `gate`.
"""

from dataclasses import replace
from typing import Any

from workbench.engine.answers import Decider, Ruling
from workbench.engine.settings import Rule
from workbench.runtimes.claude_code.permissions import gate
from workbench.runtimes.claude_code.permissions.broad_rules import is_broad
from workbench.runtimes.claude_code.permissions.policy import Level, Need, Policy, prompt_need
from workbench.runtimes.claude_code.permissions.syntax import EDITORS, READERS
from workbench.runtimes.claude_code.tools import is_mcp

CLASSIFIER = Decider("default", "the classifier")

# They need no permission in other modes. Case: auto-mode/tools-that-start-work-are-classified
_SCHEDULES_WORK = ("CronCreate", "ScheduleWakeup")
_STARTS_WORK = ("Agent", "SendMessage", *_SCHEDULES_WORK)
_SAFETY_CHECK = "Permission for this command was denied by a built-in Claude Code safety check."


def decide(policy: Policy, tool: str, input: dict[str, Any], hooks: Ruling | None) -> Ruling:
    """As `gate.decide`. A call that is left to the classifier is an ask, `for_classifier`."""
    set_aside = [rule for rule in policy.rules if _is_set_aside(policy, rule)]
    in_force = policy
    if set_aside:
        in_force = replace(policy, rules=[rule for rule in policy.rules if rule not in set_aside])

    need = manual_need = gate.call_need(in_force, tool, input)
    if need.level == Level.FREE and tool in _STARTS_WORK:
        need = prompt_need(f"every {tool} call is checked")
        # Case: auto-mode/hook-allow-schedules-no-work-in-plan-mode
        if policy.mode == "plan" and tool in _SCHEDULES_WORK:
            need = need._replace(level=Level.PLANNING)
    if _is_for_user(need, tool, policy) or need.level <= Level.ALLOWED:
        return gate.weigh(in_force, tool, input, hooks, manual_need)

    if need.level == Level.CRITICAL and not policy.classifies_removals:
        # Case: auto-mode/headless-run-refuses-a-critical-removal
        need = need._replace(why=f"a headless run refuses it, and asks nobody: {need.why}")
        return gate.ruling_on(policy, tool, input, "block", need)._replace(model_text=_SAFETY_CHECK)

    # Case: auto-mode/hook-allow-skips-the-classifier
    if hooks and hooks.verdict == "allow" and need.level == Level.PROMPT:
        return hooks
    # Case: auto-mode/hook-ask-reaches-the-user
    if hooks and hooks.verdict == "ask":
        return hooks._replace(for_classifier=True) if need.level >= Level.PROTECTED else hooks

    # Case: auto-mode/reads-outside-the-project-run-unchecked
    if tool in READERS and need.level == Level.PROMPT:
        why = f"{policy.mode} mode lets {tool} read anywhere, unchecked, although {need.why}"
        need = need._replace(by=Decider("mode", policy.mode), why=why)
        return gate.ruling_on(policy, tool, input, "allow", need)

    matching = gate.matching_rules(policy, tool, input)
    why = _why_classified(need, [rule for rule in matching if rule in set_aside], hooks)
    ruling = gate.ruling_on(policy, tool, input, "ask", need._replace(by=CLASSIFIER, why=why))
    return ruling._replace(for_classifier=True)


def _is_set_aside(policy: Policy, rule: Rule) -> bool:
    return rule.behavior == "allow" and is_broad(rule.text, policy.classifies_all_shell)


def _is_for_user(need: Need, tool: str, policy: Policy) -> bool:
    """Whether the call is denied, or asked about, as it is in Manual mode."""
    if need.level >= Level.ASK_RULE or tool in gate.DIALOG_TOOLS:
        return True  # Case: auto-mode/ask-rule-reaches-the-user
    if need.level == Level.CRITICAL:  # Case: auto-mode/terminal-asks-about-a-critical-removal
        return policy.has_terminal and not policy.classifies_removals
    # Case: auto-mode/plan-mode-uses-the-classifier
    return need.level == Level.PLANNING and (tool in EDITORS or is_mcp(tool))


def _why_classified(need: Need, set_aside: list[Rule], hooks: Ruling | None) -> str:
    lead = "a model decides, and nobody is asked"
    if hooks:
        lead += ", although a hook allowed the call"
    if set_aside and need.level == Level.PROMPT:
        return f"{lead}: the allow rule `{set_aside[0].text}` is too broad to skip the classifier"
    if need.level == Level.PLANNING:
        return f"{lead}: plan mode leaves what might change something to the classifier"
    return f"{lead}: {need.why}"
