"""Text that never reaches the model, and blocks that give no reason."""

import re
from collections.abc import Iterator

from workbench.engine.findings import Finding, Severity
from workbench.engine.stages import HookRun
from workbench.engine.tables import TEXT, Intent, Reply
from workbench.engine.trace import Trace
from workbench.findings.codes import Code, prints, project
from workbench.findings.endings import decoded_endings, exits_if_its_script_fails
from workbench.findings.hook_context import BLOCKING_EXIT, HookContext
from workbench.findings.intents import (
    addresses_the_model,
    gives_advice,
    gives_orders,
    intents_in,
    is_log,
    is_news,
    refuses,
)
from workbench.findings.outcomes import STRING_VALUE, Outcome, first_line
from workbench.findings.replies import reply_fix
from workbench.findings.rules import for_answer, for_command, for_run
from workbench.findings.wording import advice, code_for, example, quote
from workbench.formats.json_text import json_object
from workbench.reading.facts import UNKNOWN, Spot

MODEL_NEVER_SEES = Code(
    "model-never-sees",
    "warning",
    meaning="The hook's text goes to the log, or nowhere.",
    example=project("echo 'Please watch the build'", "PostToolUse"),
    fix=project(prints("PostToolUse", additionalContext="Please watch the build"), "PostToolUse"),
)
BLOCK_WITHOUT_REASON = Code(
    "block-without-reason",
    "warning",
    meaning="The hook blocks and does not say why. `check` gives a note.",
    found_by="run",
    example=project("grep -q -e --force || exit 0; exit 2"),
    fix=project(),
)

_REASON_FOR_THE_MODEL = '(?i)(?:reason|agent_?message|"message)' + STRING_VALUE
_MESSAGE_FIELD = r'"(message|reason|text|warning)":\s*"([^"]+)'
_GIVES_A_REASON = r"""(?i)(?:reason|message|context|feedback)["']\s*:\s*(?!""|null)\S"""
_MAY_WRITE_A_REASON = r">&2|stderr|console\.(?:error|warn)|logg"
_NEVER_CUT = 4000
"""No runtime cuts a context that is shorter."""


# Text that does not reach the model


@for_answer
def reason_lost(outcome: Outcome) -> Iterator[Finding]:
    if outcome.effect != "decided":
        return
    context = outcome.context
    moment = context.event.moment
    # Beside exit 2, JSON with no verdict may still hold the only reason, as in `stopReason`.
    only_text = outcome.code and not outcome.stderr.strip()
    in_json = bool((outcome.intents or only_text) and json_object(outcome.stdout))
    for_the_model = moment == "before_tool" or context.on_stop or (in_json and moment is None)
    if not for_the_model or outcome.answer.decision != "block":
        return
    if in_json:
        texts = re.findall(_REASON_FOR_THE_MODEL, outcome.stdout)
        place = "under a key that"
    elif outcome.code and outcome.words and not outcome.intents:
        texts = [outcome.words]
        place = "on stderr, which" if outcome.stderr.strip() else "on stdout, which"
    else:
        return
    if not texts or any(outcome.tells_the_model(text) for text in texts):
        return
    severity: Severity = "warning"
    does = "drops"
    if context.event.evidence == "documented" and "stderr" in place:
        severity = "note"
        does = "is not known to pass on"
    message = f"It blocks, but its reason is {place} {context.title} {does}: {quote(texts[0])}."
    fix = outcome.advice("Give the reason like this:", "block")
    if not in_json and not outcome.stderr.strip() and _takes_a_reason_on_stderr(context):
        # It keeps its exit code, which blocks even if the printing fails.
        lead, reply = "Print the reason on stderr:", Reply(stderr=TEXT, exit_code=BLOCKING_EXIT)
        sample = example(context, lead, reply, outcome.spot, texts[0])
        fix = reply_fix(context, lead, ["block"], outcome.ending, sample, reply)
    yield outcome.finding(MODEL_NEVER_SEES, message, fix, severity)


@for_answer
def event_takes_no_context(outcome: Outcome) -> Iterator[Finding]:
    if outcome.discarded != "intent" or outcome.lost_intents[0] != "context":
        return
    context = outcome.context
    if "context" not in context.event.says:
        message = (
            f"It means to give the model context, but {context.title} discards that. "
            f"{outcome.why_discarded}"
        )
        yield outcome.finding(MODEL_NEVER_SEES, message, outcome.advice("", "context"))


@for_answer
def text_lost_with_exit_code(outcome: Outcome) -> Iterator[Finding]:
    context, code, words = outcome.context, outcome.code, outcome.words
    if not outcome.has_wrong_exit_code or not words or context.event.prevents:
        return
    if outcome.meant_as_feedback:
        message = (
            f"It exits {code} after saying {quote(words)}. "
            f"{context.title} takes that for a failure, and does not tell the model."
        )
        fix = outcome.advice("To tell the model:", "block")
        yield outcome.finding(MODEL_NEVER_SEES, message, fix)
    elif context.event.stdout_to_model and not outcome.stderr:
        message = (
            f"It prints {quote(words)} and exits {code}, "
            "but stdout reaches the model only on exit 0."
        )
        yield outcome.finding(MODEL_NEVER_SEES, message, "End it with:\nexit 0")


@for_answer
def plain_stderr(outcome: Outcome) -> Iterator[Finding]:
    if not outcome.had_no_effect or outcome.has_wrong_exit_code:
        return
    context, words = outcome.context, outcome.words
    if words and not outcome.stdout.strip() and context.event.awaited:
        meant = refuses(words) or _is_for_the_model(context, words)
        yield _model_never_sees(outcome, words, "stderr", "warning" if meant else "note")


@for_answer
def plain_stdout(outcome: Outcome) -> Iterator[Finding]:
    if not outcome.had_no_effect or outcome.is_a_bare_verdict:
        return
    printed = outcome.stdout.strip()
    field = re.search(_MESSAGE_FIELD, printed)
    if printed and printed != UNKNOWN and not printed.startswith(("{", "[{")):
        severity: Severity = "note" if is_log(printed) else "warning"
        yield _model_never_sees(outcome, printed, "stdout", severity)
    elif field and not outcome.intents:
        is_first_key = field.start() <= len("{ ")
        if is_first_key or gives_advice(field[2]):
            yield _model_never_sees(outcome, field[2], f"`{field[1]}`", "warning")


@for_answer
def stdout_in_background(outcome: Outcome) -> Iterator[Finding]:
    if outcome.effect != "background" or outcome.blocks_in_background or outcome.answer.effects:
        return
    if {"rewrite", "allow"} & set(outcome.intents):
        return  # that is `output-ignored`
    if "{" not in outcome.stdout and _is_for_the_model(outcome.context, outcome.stdout):
        yield _model_never_sees(outcome, outcome.stdout, "stdout", "warning")


@for_answer
def shown_only_to_user(outcome: Outcome) -> Iterator[Finding]:
    """A text for the model stands in a notice, or in the reason for blocking a prompt."""
    context, answer = outcome.context, outcome.answer
    if outcome.run and any(delivery.model for delivery in outcome.run.texts):
        return
    notice = "".join(answer.notices)
    erases_the_prompt = context.event.moment == "prompt" and answer.decision == "block"
    if erases_the_prompt and addresses_the_model(outcome.reason):
        message = (
            f"It says {quote(outcome.reason)} as it blocks the prompt. The model gets neither "
            "the prompt nor this text, which is for the user alone."
        )
        lead = "To add context and keep the prompt, print it on stdout and exit 0:"
        yield outcome.finding(MODEL_NEVER_SEES, message, outcome.advice(lead, "context"))
    if outcome.effect != "passed" or outcome.failed_open or answer.context or not notice:
        return
    if addresses_the_model(notice) or (context.event.on_tools and gives_orders(notice)):
        message = f"It says {quote(notice)}, but in a message that only the user is shown."
        fix = outcome.advice("For the model:", "context", notice)
        yield outcome.finding(MODEL_NEVER_SEES, message, fix)


@for_run
def context_cut_short(context: HookContext, run: HookRun, trace: Trace) -> Iterator[Finding]:
    for text in run.answer.context:
        if len(text) <= _NEVER_CUT:
            continue
        opening = text[:100]
        if any(opening in seen and len(seen) < len(text) / 2 for seen in trace.model_saw):
            message = (
                f"Its {len(text):,} characters are more than {context.title} passes on, "
                "so the text is cut short."
            )
            fix = "Say less, and name a file for the rest."
            yield context.finding(MODEL_NEVER_SEES, message, fix)


def _is_for_the_model(context: HookContext, text: str) -> bool:
    """It is advice; or news in the hook's own words, on an event where people address the model."""
    usual_event = context.event.moment in ("after_tool", "prompt", "session_start")
    own_words = bool(text.strip()) and first_line(text) in context.facts.text
    return gives_advice(text) or (usual_event and own_words and is_news(text))


def _model_never_sees(outcome: Outcome, text: str, stream: str, severity: Severity) -> Finding:
    event = outcome.context.event
    message = (
        f"It prints {quote(text)}, but on {event.name} plain {stream} never reaches the model."
    )
    intent: Intent = "context"
    if "context" not in event.says and "block" in event.says:
        intent = "block"
    lead = "If it is only a log, send it to a file. For the model:"
    fix = outcome.advice(lead, intent, text)
    return outcome.finding(MODEL_NEVER_SEES, message, fix, severity)


# A block with no reason


@for_command
def may_block_without_reason(context: HookContext) -> Iterator[Finding]:
    """A note, since a program that it starts may write the reason."""
    facts = context.facts
    if not _reason_matters(context) or re.search(_MAY_WRITE_A_REASON, facts.text):
        return
    if exits_if_its_script_fails(context):
        return  # the script that failed has said why
    if facts.opaque or not all(end.exits or intents_in(end.stdout) for end in facts.endings):
        return
    for ending, outcome in decoded_endings(context):
        if outcome.answer.decision == "block" and _has_no_reason(ending.stdout, ending.stderr):
            yield _no_reason(context, "note", "It blocks without printing a reason", ending.spot)
            return


@for_run
def blocked_without_reason(context: HookContext, run: HookRun, trace: Trace) -> Iterator[Finding]:
    if run.answer.decision != "block" or run.answer.failure or not _reason_matters(context):
        return
    if context.hook.type == "command" and _has_no_reason(run.stdout or "", run.stderr or ""):
        yield _no_reason(context, "warning", "It blocked and gave no reason", None)


def _reason_matters(context: HookContext) -> bool:
    moments = ("before_tool", "prompt")
    return (context.event.moment in moments or context.on_stop) and not context.hook.built_in


def _takes_a_reason_on_stderr(context: HookContext) -> bool:
    return "Why" in context.decode(stderr="Why", code=BLOCKING_EXIT).reason


def _has_no_reason(stdout: str, stderr: str) -> bool:
    if stderr.strip() or UNKNOWN in stdout:
        return False
    is_a_verdict = bool(intents_in(stdout))
    return not stdout.strip() or (is_a_verdict and not re.search(_GIVES_A_REASON, stdout))


def _no_reason(context: HookContext, severity: Severity, what: str, spot: Spot | None) -> Finding:
    who = "the user" if context.event.moment == "prompt" else "the model"
    message = f"{what}, so {who} is not told what was wrong, or what to do instead."
    fix = advice(context, "Say why:", "block", spot)
    if _takes_a_reason_on_stderr(context):
        line = code_for(context, Reply(stderr=TEXT, exit_code=BLOCKING_EXIT), spot, "")
        fix = f"Say why, on stderr:\n{line}"
    return context.finding(BLOCK_WITHOUT_REASON, message, fix, spot, severity)
