"""Answers that the runtime discards: verdicts in the wrong form, and rewrites that are lost."""

import json
import re
from collections.abc import Iterator

from workbench.engine.edits import Fix
from workbench.engine.findings import Finding, Severity
from workbench.engine.jobs import Question
from workbench.engine.stages import HookRun, Stage
from workbench.engine.tables import Intent
from workbench.engine.trace import Trace
from workbench.findings.codes import DENY, Code, prints, project
from workbench.findings.crashes import Crash
from workbench.findings.edits import remove_field
from workbench.findings.hook_context import BLOCKING_EXIT, HookContext
from workbench.findings.outcomes import Outcome
from workbench.findings.rules import for_answer, for_crash, for_hook, for_run
from workbench.findings.wording import TO_BLOCK, advice, quote

OUTPUT_IGNORED = Code(
    "output-ignored",
    "error",
    meaning="The hook printed a verdict in a form that this runtime discards.",
    example=project(f"echo '{json.dumps(DENY)}'"),
    fix=project(prints("PreToolUse", **DENY)),
)

_MEANS: dict[Intent, str] = {
    "block": "to block",
    "ask": "to have the user asked",
    "allow": "to allow it",
    "rewrite": "to rewrite the input",
    "context": "to give the model context",
}
_VALUE = r"""(?:["']?\s*[:=]\s*|\s+)["'`]"""
# What a prompt may tell the model to answer, and what that was meant to do.
_ANSWERS = {
    rf"(?:[dD]ecision|[rR]eturn|[aA]nswer|[rR]espond with){_VALUE}ask\b": "have the user asked",
    rf"(?:permissionDecision|behavior){_VALUE}allow\b": "skip the permission prompt",
    r"updatedInput": "rewrite the input",
    r"additionalContext": "give the model context",
    r"systemMessage": "show a message",
}


# An answer in the wrong form


@for_answer
def intent_discarded(outcome: Outcome) -> Iterator[Finding]:
    if outcome.discarded != "intent":
        return
    context, intent = outcome.context, outcome.lost_intents[0]
    working_reply = context.event.says.get(intent)
    if intent == "context" and not working_reply:
        return  # that is `model-never-sees`
    result = ""
    if intent in ("block", "ask") and context.event.prevents:
        result = f", and {context.goes_ahead}"
    message = (
        f"It means {_MEANS[intent]}, but {context.title} discards that{result}. "
        f"{outcome.why_discarded}"
    )

    fix: Fix
    if intent == "ask" and not working_reply:
        fix = outcome.advice("Block instead:", "block")
    elif context.hook.type == "http" and outcome.answer.failure:
        fix = outcome.advice("Answer with status 200 and this body:", intent)
    elif intent == "allow" and not working_reply and outcome.reason:
        fix = outcome.advice("Leave the decision out. To tell the model:", "context")
    elif intent == "allow" and not working_reply:
        fix = "Print nothing: silence raises no objection."
    elif outcome.code and working_reply and not working_reply.exit_code:
        fix = outcome.advice("Make this its whole answer, with exit 0:", intent)
    else:
        fix = outcome.advice("Make this its whole answer:", intent)
    severity: Severity = "warning" if intent == "allow" else "error"
    yield outcome.finding(OUTPUT_IGNORED, message, fix, severity)


@for_answer
def answer_discarded(outcome: Outcome) -> Iterator[Finding]:
    severity: Severity = "warning"
    fix: Fix
    match outcome.discarded:
        case "return value":
            severity = "error"
            fix = "Write the refusal to the event; what a callback returns is thrown away."
        case "text like JSON":
            fix = outcome.advice("Begin the text with another character, or print:", "context")
        case "unknown form":
            fix = "Print one JSON object of a form that this event takes, or nothing."
        case _:
            return
    message = f"{outcome.context.title} discards its answer. {outcome.why_discarded}"
    yield outcome.finding(OUTPUT_IGNORED, message, fix, severity)


@for_crash
def reply_discarded(crash: Crash) -> Iterator[Finding]:
    """A server or a model replied, and the runtime takes the reply for a failure."""
    if crash.consequence != "answer discarded":
        return
    context = crash.context
    message = f"{context.title} discards its answer ({crash.how}), so {context.goes_ahead}."
    if isinstance(crash.run.job, Question):
        fix = "Ask for a reply of that form."
    else:
        fix = advice(context, "Answer with:", "block")
    yield crash.finding(OUTPUT_IGNORED, message, fix)


@for_answer
def bare_value(outcome: Outcome) -> Iterator[Finding]:
    if outcome.effect != "bare value":
        return
    value = outcome.stdout.strip()
    message = f"It printed {quote(value)}, which blocks nothing, so {outcome.context.goes_ahead}."
    # Other values may be what a test or a count has left behind.
    severity: Severity = "error" if value.lower() in ("false", str(BLOCKING_EXIT)) else "warning"
    fix = advice(outcome.context, TO_BLOCK, "block", outcome.spot)
    yield outcome.finding(OUTPUT_IGNORED, message, fix, severity)


@for_answer
def bare_word(outcome: Outcome) -> Iterator[Finding]:
    if outcome.had_no_effect and outcome.is_a_bare_verdict:
        context, printed = outcome.context, outcome.stdout.strip()
        message = (
            f"It answers {quote(printed)}, but a bare word is not a verdict, "
            f"so {context.goes_ahead}."
        )
        yield outcome.finding(OUTPUT_IGNORED, message, advice(context, TO_BLOCK, "block"))


# An answer that cannot work here


@for_answer
def answers_in_background(outcome: Outcome) -> Iterator[Finding]:
    if outcome.effect != "background" or outcome.blocks_in_background:
        return
    context, key = outcome.context, outcome.async_field
    lost = [intent for intent in outcome.intents if intent in ("rewrite", "allow")]
    if lost and context.event.prevents and lost[0] in context.event.says:
        message = f"It means {_MEANS[lost[0]]}, but nothing waits for a background hook."
        fix = remove_field(context, key, f'Remove `"{key}": true` from the handler.')
        yield context.finding(OUTPUT_IGNORED, message, fix, context.hook.where_of(key))


@for_answer
def halts_too_late(outcome: Outcome) -> Iterator[Finding]:
    if outcome.effect == "late halt":
        message = f"It ends the turn, but only afterwards: {outcome.context.goes_ahead}."
        yield outcome.finding(OUTPUT_IGNORED, message, outcome.advice(TO_BLOCK, "block"), "warning")


@for_answer
def ask_blocks(outcome: Outcome) -> Iterator[Finding]:
    blocks = outcome.effect == "decided" and outcome.answer.decision == "block"
    if blocks and outcome.intents == ["ask"] and not outcome.code:
        title = outcome.context.title
        message = f"It means to have the user asked, but here {title} blocks without asking."
        fix = "Use `ask` only where someone can answer."
        yield outcome.finding(OUTPUT_IGNORED, message, fix, "note")


@for_hook
def answer_a_model_cannot_give(context: HookContext) -> Iterator[Finding]:
    """A model that a hook consults answers only ok, or not ok with a reason."""
    hook, event = context.hook, context.event
    if hook.type not in ("prompt", "agent") or hook.type not in (event.handlers or [hook.type]):
        return
    refusal = context.decode(json.dumps({"ok": False, "reason": "No"}))
    fix = "Use a command hook for that."
    if event.prevents and refusal.discarded and not refusal.decision:
        message = f"Such a hook cannot decide on {event.name}. {refusal.discarded[0]}"
        yield context.finding(OUTPUT_IGNORED, message, fix)
        return
    for pattern, meaning in _ANSWERS.items():
        if asked := re.search(pattern, hook.action):
            message = (
                f"Its prompt asks for {quote(asked[0])}, but such a hook cannot {meaning}: "
                "its model answers only `ok`, true or false, and a `reason`."
            )
            yield context.finding(OUTPUT_IGNORED, message, fix, severity="warning")
            return


# A rewrite that another answer undoes


@for_run
def rewrite_lost(context: HookContext, run: HookRun, trace: Trace) -> Iterator[Finding]:
    if run.answer.rewrite is None or context.hook.background:
        return
    stage = next(stage for stage in trace.stages if run in stage.runs)
    merged = stage.answer
    if merged.rewrite == run.answer.rewrite or trace.modelled == "block":
        return
    if run.passed_on:
        if undone := _undone_changes(run, stage, trace):
            message = (
                f"Its change to {quote(undone[0])} was lost: a later hook's rewrite replaces the "
                "whole input, and does not keep that change."
            )
            fix = "In the later hook, copy its input, and change only what must change."
            yield context.finding(OUTPUT_IGNORED, message, fix, severity="warning")
    elif merged.rewrite is not None:
        message = "Its rewrite was lost: each hook sees the original, and only one rewrite counts."
        fix = "Make both changes in one hook."
        yield context.finding(OUTPUT_IGNORED, message, fix, severity="warning")
    elif merged.decision == "ask" and merged.by and run.answer.decision == "allow":
        message = (
            f"Its rewrite was lost: it came with allow after {merged.by.name} had said ask, so "
            f"the user is asked about the original, {quote(trace.subject)}."
        )
        fix = "Leave the decision out of its answer, and give the rewrite alone."
        yield context.finding(OUTPUT_IGNORED, message, fix)


def _undone_changes(run: HookRun, stage: Stage, trace: Trace) -> list[str]:
    """The fields that a hook in a chain changed, and that are gone or as before at its end."""
    if trace.input is None:  # an event that was fired alone
        return []
    given = trace.input
    for earlier in stage.runs[: stage.runs.index(run)]:
        if earlier.passed_on:
            given = given | (earlier.answer.rewrite or {})
    final = stage.answer.rewrite or {}
    changed = [key for key, value in (run.answer.rewrite or {}).items() if value != given.get(key)]
    return [key for key in changed if key not in final or final[key] == given.get(key)]
