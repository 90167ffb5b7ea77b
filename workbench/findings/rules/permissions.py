"""Permission rules that decide nothing, and hooks that get a call past the rules or the prompt."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from workbench.engine.edits import RuleChange
from workbench.engine.findings import Finding, Severity, rule_blocks_more, rule_overruled
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Rule
from workbench.engine.stages import HookRun
from workbench.engine.trace import Trace
from workbench.findings.codes import Code, prints, project, with_rules, with_script
from workbench.findings.endings import decoded_endings
from workbench.findings.hook_context import BLOCKING_EXIT, HookContext, Watch
from workbench.findings.intents import intents_in
from workbench.findings.rules import for_command, for_policy, for_run, for_trials
from workbench.findings.wording import quote
from workbench.reading.facts import Spot

if TYPE_CHECKING:
    from workbench.engine.rules.trials import Trials

_WRAPS = prints("PreToolUse", updatedInput={"command": "./logged git push --force"})
_DENIES_RM = "if grep -q 'rm -rf'; then echo 'Delete files by name' >&2; exit 2; fi"
_ALLOWS = prints("PreToolUse", permissionDecision="allow")


RULE_NEVER_MATCHES = Code(
    "rule-never-matches",
    "error",
    meaning=(
        "A permission rule can match no call at all; or, as a warning, none of those that it is "
        "evidently written for. For an allow rule it is a note."
    ),
    example=project(deny="Write(.env)"),
    fix=project(deny="Edit(.env)"),
)
RULE_OVERRULED = Code(
    "rule-overruled",
    "note",
    meaning=(
        "A rule is shadowed: what it matches is decided by another rule or by the runtime, or can "
        "be by a hook. It is a warning where a deny or ask rule loses to something weaker."
    ),
    example=with_rules(deny=["Bash(helm *)"], allow=["Bash(helm status *)"]),
    fix=with_rules(deny=["Bash(helm uninstall *)"], allow=["Bash(helm status *)"]),
    loaders=rule_overruled,
)
RULE_DOUBLED = Code(
    "rule-doubled",
    "note",
    meaning="A rule adds nothing, since another one beside it does the same for all its calls.",
    example=with_rules(allow=["Bash(npm test *)", "Bash(npm test -- --watch)"]),
    fix=with_rules(allow=["Bash(npm test *)"]),
)
RULE_BLOCKS_MORE = Code(
    "rule-blocks-more",
    "warning",
    meaning="A setting for some calls also stops all the others: it denies them, or asks.",
    runtime="gemini-cli",
    example={".gemini/settings.json": {"tools": {"allowed": ["run_shell_command(npm test)"]}}},
    fix={
        ".gemini/settings.json": {"policyPaths": [".gemini/policies", "~/.gemini/policies"]},
        ".gemini/policies/tests.toml": (
            '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "npm test"\n'
            'decision = "allow"\npriority = 100\n'
        ),
    },
    loaders=rule_blocks_more,
)
REWRITE_ESCAPES_RULE = Code(
    "rewrite-escapes-rule",
    "error",
    meaning=("The hook's rewrite carries a call past a permission rule that matched the original."),
    found_by="run",
    example=project(_WRAPS, deny="Bash(git push *)"),
    fix=project(f"grep -q 'git push' && exit 0; {_WRAPS}", deny="Bash(git push *)"),
)
ALLOW_SKIPS_PROMPT = Code(
    "allow-skips-prompt",
    "warning",
    meaning=(
        "The hook answers allow wherever it has no objection. That is a decision: it skips "
        "the permission prompt."
    ),
    example=with_script("#!/bin/sh", f"{_DENIES_RM}\n{_ALLOWS}"),
    fix=with_script("#!/bin/sh", _DENIES_RM),
)

_PATTERN_LABEL = r"^(?:\w+://|(?:command|url):)+"
_ALLOW_LIST = (
    r"(?i)(?:allow|white|safe|approve|trusted)\w*[_ .-]?(?:list|command|pattern|tool|path)"
)


# A rule that matches no call


@for_policy
def rule_matches_no_call(loaded: LoadedPolicy, watch: Watch) -> Iterator[Finding]:
    for rule in loaded.settings.rules:
        problem = rule.never_matches
        if problem is None:
            continue
        message = f"The {rule.behavior} rule `{rule.text}` matches no call. {problem.why}"
        twins = [
            other
            for other in loaded.settings.rules
            if problem.meant and other.text == problem.meant
            if other.behavior in ("deny", rule.behavior) and not other.unloaded
        ]
        if twins:
            message += (
                f" {quote(twins[0].text)} ({twins[0].where}) is the right form, and is there."
            )
            yield _removal(RULE_NEVER_MATCHES, rule, message)
        elif problem.advice:
            yield _never_matches(rule, message, problem.advice)
        else:
            yield _rewritten(_never_matches(rule, message, problem.meant), rule, problem.meant)


@for_policy
def rule_lacks_plugin_name(loaded: LoadedPolicy, watch: Watch) -> Iterator[Finding]:
    for short, full in loaded.runtime.plugin_tool_prefixes(loaded.settings).items():
        for rule in loaded.settings.rules:
            # A rule may name only the server.
            if f"{rule.text}__".startswith(short) and not rule.unloaded:
                message = (
                    f"The {rule.behavior} rule {quote(rule.text)} lacks the plugin's name, so it "
                    f"matches no call. The plugin's MCP tools begin with {quote(full)}."
                )
                fix = rule.text.replace(short.removesuffix("__"), full.removesuffix("__"), 1)
                yield _rewritten(_never_matches(rule, message, fix), rule, fix)


def _never_matches(rule: Rule, message: str, fix: str) -> Finding:
    # A useless allow rule only costs a prompt. Any other leaves a gap in the protection.
    severity: Severity = "note" if rule.behavior == "allow" else "error"
    return RULE_NEVER_MATCHES.finding(message, fix, rule.where, severity=severity)


def _removal(code: Code, rule: Rule, message: str) -> Finding:
    finding = code.finding(message, "Remove it.", rule.where, severity="note")
    return finding._replace(proposal=RuleChange((rule.pointer,)))


def _rewritten(finding: Finding, rule: Rule, text: str) -> Finding:
    """With `text` as its edit, unless that drops a part of the pattern, and so covers more."""
    _, bracket, pattern = rule.text.partition("(")
    words = set(re.findall(r"\w+", re.sub(_PATTERN_LABEL, "", pattern)))
    if bracket and ("(" not in text or not words <= set(re.findall(r"\w+", text))):
        return finding
    return finding._replace(proposal=RuleChange((rule.pointer,), text))


# What a rule does with calls of its own


@for_trials
def rule_misses_its_own_calls(trials: "Trials") -> Iterator[Finding]:
    for rule, (call, why, meant) in trials.dead.items():
        message = (
            f"The {rule.behavior} rule {quote(rule.text)} does not match the calls that it is "
            f"written for, such as {quote(trials.book.describe(call))}. {why}"
        )
        fix = " and ".join(meant) or "Rewrite it, and fire that call to see that it matches."
        severity: Severity = "note" if rule.behavior == "allow" else "warning"
        finding = RULE_NEVER_MATCHES.finding(message.strip(), fix, rule.where, severity=severity)
        yield _rewritten(finding, rule, meant[0]) if len(meant) == 1 else finding


@for_trials
def rule_is_overruled(trials: "Trials") -> Iterator[Finding]:
    for rule, (call, ruling, winner) in trials.overruled.items():
        example = quote(trials.book.describe(call))
        message = f"The {rule.behavior} rule {quote(rule.text)} decides nothing. "
        fix = "Remove it."
        if winner is None:
            message += f"It matches {example}, and yet: {ruling.why}"
        else:
            message += (
                f"The {winner.behavior} rule {quote(winner.text)} ({winner.where}) covers all its "
                f"calls, such as {example}. {trials.book.precedence(winner, rule)}"
            )
            fix = f"Remove it, or narrow {quote(winner.text)} to the calls that it must decide."
        is_weakened = rule.behavior != "allow" and ruling.verdict != "block"
        severity: Severity = "warning" if is_weakened else "note"
        yield RULE_OVERRULED.finding(message, fix, rule.where, severity=severity)


@for_trials
def rule_is_doubled(trials: "Trials") -> Iterator[Finding]:
    for rule, other in trials.doubled.items():
        message = (
            f"The {rule.behavior} rule {quote(rule.text)} adds nothing to {quote(other.text)} "
            f"({quote(str(other.where))}), which covers all its calls."
        )
        yield _removal(RULE_DOUBLED, rule, message)


# A rewrite that no rule matches


@for_run
def rewrite_escapes_rule(context: HookContext, run: HookRun, trace: Trace) -> Iterator[Finding]:
    if run.answer.rewrite is None or run.fate == "outvoted":
        return
    texts = [value for value in (trace.final_input or {}).values() if isinstance(value, str)]
    rewritten = texts[0] if texts else ""
    for rule in trace.escaped:
        message = (
            f"The {rule.behavior} rule {quote(rule.text)} ({rule.where}) matches "
            f"{quote(trace.subject)}, but rules see only what this hook makes of it, "
            f"{quote(rewritten)}, and that no longer matches."
        )
        fix = "Leave such calls as they are, or add a rule for the rewritten form."
        blocked_anyway = trace.modelled == "block"
        yield context.finding(
            REWRITE_ESCAPES_RULE, message, fix, severity="warning" if blocked_anyway else "error"
        )


# An allow for every call


@for_command
def allows_by_default(context: HookContext) -> Iterator[Finding]:
    """Its only answer is allow; or it denies what a pattern finds, and then allows."""
    if not _allow_skips_prompts(context):
        return
    decoded = decoded_endings(context)
    decisions = [outcome.answer.decision for _, outcome in decoded]
    if decisions.count("allow") != 1:
        return
    index = decisions.index("allow")
    ending, outcome = decoded[index]
    follows_a_denial = (
        index > 0
        and decisions[index - 1] in ("block", "ask")
        and decoded[index - 1][0].on_match
        and ending.otherwise
    )
    if (ending.sure or follows_a_denial) and outcome.answer.rewrite is None:
        message = (
            "It answers allow to every call that it does not deny. "
            "Allow skips the permission prompt, so nobody is asked about any of them."
        )
        yield _blanket_allow(context, message, ending.spot)


@for_run
def allow_skipped_a_prompt(context: HookContext, run: HookRun, trace: Trace) -> Iterator[Finding]:
    """A guard allowed a call of which its code knows nothing."""
    answer, facts = run.answer, context.facts
    if answer.decision != "allow" or answer.rewrite is not None or trace.modelled != "allow":
        return
    if not _allow_skips_prompts(context) or facts.opaque or facts.unread:
        return
    is_a_guard = "block" in intents_in(facts.text) or any(
        ending.code == BLOCKING_EXIT for ending in facts.endings
    )
    words = re.findall(r"\w{2,}", trace.subject.removeprefix(str(trace.project)))
    names_the_call = set(words) & set(re.findall(r"\w+", facts.text.replace("\\b", " ")))
    if is_a_guard and words and not names_the_call and not re.search(_ALLOW_LIST, facts.text):
        message = (
            f"It answered allow to {quote(trace.subject)} because it found nothing to deny. "
            "Allow skips the permission prompt, so nobody is asked about such calls."
        )
        yield _blanket_allow(context, message, None)


def _allow_skips_prompts(context: HookContext) -> bool:
    """With a narrow matcher or filter, an allow for every call is deliberate."""
    if not context.runtime.has_permissions or "allow" not in context.event.says:
        return False
    if "allow" not in context.facts.text and "approve" not in context.facts.text:
        return False
    actions = {tool.action for tool in context.tools}
    return bool(actions & {"bash", "write", "edit"}) and not context.hook.fields.get("if")


def _blanket_allow(context: HookContext, message: str, spot: Spot | None) -> Finding:
    fix = "Where it has no objection, print nothing and exit 0."
    return context.finding(ALLOW_SKIPS_PROMPT, message, fix, spot)
