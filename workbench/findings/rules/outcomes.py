"""Compares what a hook meant to say with what its runtime made of it.

`judge` serves both a real run (`from_runs`) and an ending written in the code (`static_exits`).
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from workbench.engine.answers import Answer
from workbench.engine.findings import Finding, Severity
from workbench.engine.jobs import Result
from workbench.engine.stages import HookRun
from workbench.engine.tables import TEXT, Intent, Reply
from workbench.findings.hook_context import BLOCKING_EXIT, HookContext
from workbench.findings.rules.intents import (
    achieves,
    claims_a_block,
    gives_advice,
    gives_orders,
    intents_in,
    is_log,
    is_news,
    refuses,
)
from workbench.findings.wording import (
    advice,
    code_for,
    corrected,
    quote,
    use_another_event,
)
from workbench.formats.json_text import json_object
from workbench.reading.facts import UNKNOWN, Spot

_MEANS: dict[Intent, str] = {
    "block": "to block",
    "ask": "to have the user asked",
    "allow": "to allow it",
    "rewrite": "to rewrite the input",
    "context": "to give the model context",
}
_STRING_VALUE = r"""["']?\s*:\s*["']([^"'\\]+)"""
_ANY_REASON = "(?i)(?:reason|message|context)" + _STRING_VALUE
_REASON_FOR_THE_MODEL = '(?i)(?:reason|agent_?message|"message)' + _STRING_VALUE
_MESSAGE_FIELD = r'"(message|reason|text|warning)":\s*"([^"]+)'
_RETURNED_A_REFUSAL = r"^False|(?i:den[yi]|block|cancel|refus)"
_BARE_VERDICT = "(?i)block(?:ed)?|den(?:y|ied)|ask"
_BARE_VALUE = r"\s*(?:[Ff]alse|[Tt]rue|[1-9]\d{0,2})\s*"
_TERMINAL_CODES = r"\x1b\][^\x07\x1b]*|\x1b(?:\[[\d;?]*\w|\\)|\x07"
_SEARCHED_FOR_REASON = 5000
_COMPARED_OF_REASON = 20
_TO_BLOCK = "To block, answer with:"


class Outcome(NamedTuple):
    """A hook ends with these texts and this code, at `spot`.

    `code` is 0 for any handler that succeeded. `returned` is a callback's return value.
    """

    context: HookContext
    stdout: str
    stderr: str
    code: int
    answer: Answer
    spot: Spot | None = None
    returned: str = ""

    @property
    def words(self) -> str:
        """What it said in plain text."""
        if self.stderr.strip() or _is_json(self.stdout):
            return self.stderr.strip()
        lines = self.stdout.strip().splitlines()
        return "\n".join(line for line in lines if not line.startswith('{"'))

    @property
    def intents(self) -> list[Intent]:
        intents = intents_in(self.stdout)
        if not intents and _is_json(self.stderr):
            return intents_in(self.stderr)
        return intents

    @property
    def reason(self) -> str:
        text = self.stdout[:_SEARCHED_FOR_REASON] + self.stderr[:_SEARCHED_FOR_REASON]
        if given := re.search(_ANY_REASON, text):
            return given[1]
        return "" if _is_json(self.words) else self.words

    def finding(self, code: str, severity: Severity, message: str, fix: str) -> Finding:
        return self.context.finding(code, severity, message, fix, self.spot)

    def advice(self, lead: str, intent: Intent) -> str:
        return advice(self.context, lead, intent, self.spot, self.reason)


def judge(outcome: Outcome) -> Iterator[Finding]:
    """Pick the rules that apply, by what the runtime made of the answer."""
    context, answer = outcome.context, outcome.answer
    means_to_block = outcome.code == BLOCKING_EXIT or bool({"block", "ask"} & set(outcome.intents))
    if context.hook.background:
        yield from _in_background(outcome, means_to_block)
    elif means_to_block and not context.event.prevents:
        yield from _cannot_block(outcome)
    elif answer.decision in ("block", "ask", "defer"):
        yield from _reason_lost(outcome)
        yield from _warning_blocks(outcome)
        yield from _ask_blocks(outcome)
    elif answer.halt is not None and context.event.moment == "before_tool":
        message = f"It ends the turn, but only afterwards: {context.goes_ahead}."
        fix = outcome.advice(_TO_BLOCK, "block")
        yield outcome.finding("output-ignored", "warning", message, fix)
    elif context.event.prevents and not outcome.code and re.fullmatch(_BARE_VALUE, outcome.stdout):
        yield _bare_value(outcome)
    else:
        discarded = list(_discarded(outcome))
        yield from discarded
        if outcome.code and not answer.decision:
            yield from _wrong_exit_code(outcome)
        elif not discarded and not answer.effects:
            yield from _no_effect(outcome)
        else:
            yield from _shown_only_to_user(outcome)


# It cannot block


def _in_background(outcome: Outcome, means_to_block: bool) -> Iterator[Finding]:
    context, answer, stdout = outcome.context, outcome.answer, outcome.stdout
    keys = [key for key, value in context.hook.fields.items() if value is True and "async" in key]
    key = keys[0] if keys else "async"
    wakes_the_model = context.on_stop and "wake" in key and answer.context
    if means_to_block and context.event.prevents and not wakes_the_model:
        message = (
            "It means to block, but runs in the background and nothing waits for it, "
            f"so {context.goes_ahead}."
        )
        fix = f'Remove `"{key}": true` from the handler.'
        where = context.hook.where_of(key)
        yield context.finding("cannot-block-here", "error", message, fix, where)
    elif lost := [each for each in outcome.intents if each in ("rewrite", "allow")]:
        if context.event.prevents and lost[0] in context.event.says:
            message = f"It means {_MEANS[lost[0]]}, but nothing waits for a background hook."
            fix = f'Remove `"{key}": true` from the handler.'
            yield context.finding(
                "output-ignored", "error", message, fix, context.hook.where_of(key)
            )
    elif not answer.effects and "{" not in stdout and _is_for_the_model(context, stdout):
        yield _model_never_sees(outcome, stdout, "stdout", "warning")


def _cannot_block(outcome: Outcome) -> Iterator[Finding]:
    """It means to block on an event that prevents nothing."""
    context, answer = outcome.context, outcome.answer
    event = context.event
    why = f"nothing can be blocked on {event.name}"
    fix = use_another_event(context, "block")
    if answer.effects and not answer.discarded:
        if claims_a_block(outcome.reason) and event.on_tools and answer.output is None:
            message = (
                f"It says {quote(outcome.reason)}, but {why}: "
                "the call has run, and the model only gets the text."
            )
            yield outcome.finding("cannot-block-here", "warning", message, fix)
        elif {read.path[-1] for read in context.facts.reads} == {"command"}:
            message = (
                f"It objects to a command that has already run: {why}, "
                "and the model only gets the text."
            )
            yield outcome.finding("cannot-block-here", "note", message, fix)
        return

    # After a tool, a "block" may be a proper way to give the model feedback.
    takes_feedback = "block" in event.says
    meant_to_prevent = "permission" in outcome.stdout.lower() or claims_a_block(outcome.reason)
    if not takes_feedback or meant_to_prevent:
        if outcome.words and "context" in event.says and not refuses(outcome.words):
            fix = outcome.advice(f"{fix} To tell the model from here:", "context")
        yield outcome.finding("cannot-block-here", "error", f"It means to block, but {why}.", fix)
    if takes_feedback and outcome.intents:
        yield from _discarded(outcome)
    elif takes_feedback:
        yield from _wrong_exit_code(outcome)


# It blocks


def _reason_lost(outcome: Outcome) -> Iterator[Finding]:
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
    if not texts or any(_reaches_the_model(outcome, text) for text in texts):
        return
    severity: Severity = "warning"
    does = "drops"
    if context.event.evidence == "documented" and "stderr" in place:
        severity = "note"
        does = "is not known to pass on"
    message = f"It blocks, but its reason is {place} {context.title} {does}: {quote(texts[0])}."
    fix = advice(context, "Give the reason like this:", "block", outcome.spot, texts[0])
    yield outcome.finding("model-never-sees", severity, message, fix)


def _reaches_the_model(outcome: Outcome, text: str) -> bool:
    """Whether a text is in the reason, which some runtimes put together only when they merge."""
    context = outcome.context
    result = Result("finished", outcome.code, outcome.stdout, outcome.stderr)
    answer = outcome.answer
    if context.job:
        answer = context.decode(outcome.stdout, outcome.stderr, outcome.code)
    run = HookRun(context.hook, result=result, answer=answer)
    merged = context.runtime.merge(context.event, [run])
    # A runtime may quote the command, which holds the text whether or not it was passed on.
    told = merged.reason.replace(context.hook.action, "") + "".join(merged.context)
    return _first_line(text)[:_COMPARED_OF_REASON] in told


def _warning_blocks(outcome: Outcome) -> Iterator[Finding]:
    """An exit code that elsewhere only warns, on a runtime where any failure blocks."""
    context, words = outcome.context, outcome.words
    if outcome.code in (0, BLOCKING_EXIT) or not words:
        return
    fails_closed = any("fail" in key.lower() for key in context.hook.fields)
    if fails_closed or outcome.intents or refuses(words):
        return
    message = (
        f"It exits {outcome.code} after saying {quote(words)}, "
        f"and {context.title} takes that for a block."
    )
    fix = outcome.advice("To let it pass, exit 0. To block on purpose:", "block")
    yield outcome.finding("accidental-block", "warning", message, fix)


def _ask_blocks(outcome: Outcome) -> Iterator[Finding]:
    if outcome.intents == ["ask"] and outcome.answer.decision == "block" and not outcome.code:
        title = outcome.context.title
        message = f"It means to have the user asked, but here {title} blocks without asking."
        fix = "Use `ask` only where someone can answer."
        yield outcome.finding("output-ignored", "note", message, fix)


# Its JSON is discarded


def _discarded(outcome: Outcome) -> Iterator[Finding]:
    answer = outcome.answer
    text_was_used = answer.effects and not _is_json(outcome.stdout)
    if not answer.discarded and (answer.decision or text_was_used):
        return
    lost = [intent for intent in outcome.intents if not achieves(answer, intent)]
    if lost and (lost[0] != "allow" or answer.discarded):
        yield _intent_discarded(outcome, lost[0])
        return

    why = _why_discarded(outcome)
    message = f"{outcome.context.title} discards its answer. {why}"
    had_effect = answer.effects or answer.decision or outcome.code
    taken_for_json = outcome.context.event.stdout_to_model and outcome.stdout.startswith("[")
    if not outcome.stdout and re.search(_RETURNED_A_REFUSAL, outcome.returned):
        fix = "Write the refusal to the event; what a callback returns is thrown away."
        yield outcome.finding("output-ignored", "error", message, fix)
    elif answer.discarded and taken_for_json and not had_effect:
        fix = outcome.advice("Begin the text with another character, or print:", "context")
        yield outcome.finding("output-ignored", "warning", message, fix)
    elif answer.discarded and "{" in outcome.stdout and not had_effect:
        fix = "Print one JSON object of a form that this event takes, or nothing."
        yield outcome.finding("output-ignored", "warning", message, fix)


def _intent_discarded(outcome: Outcome, intent: Intent) -> Finding:
    context, answer = outcome.context, outcome.answer
    working_reply = context.event.says.get(intent)
    if working_reply or answer.discarded:
        why = _why_discarded(outcome)
    else:
        why = f"{context.event.name} has no such answer."
    result = ""
    if intent in ("block", "ask") and context.event.prevents:
        result = f", and {context.goes_ahead}"
    message = f"It means {_MEANS[intent]}, but {context.title} discards that{result}. {why}".strip()

    if intent == "ask" and not working_reply:
        fix = outcome.advice("Block instead:", "block")
    elif context.hook.type == "http" and answer.failure:
        fix = outcome.advice("Answer with status 200 and this body:", intent)
    elif intent == "allow" and not working_reply and outcome.reason:
        fix = outcome.advice("Leave the decision out. To tell the model:", "context")
    elif intent == "allow" and not working_reply:
        fix = "Print nothing: silence raises no objection."
    elif outcome.code and working_reply and not working_reply.exit_code:
        fix = outcome.advice("Make this its whole answer, with exit 0:", intent)
    else:
        fix = outcome.advice("Make this its whole answer:", intent)

    if intent == "context" and not working_reply:
        return outcome.finding("model-never-sees", "warning", message, fix)
    severity: Severity = "warning" if intent == "allow" else "error"
    return outcome.finding("output-ignored", severity, message, fix)


def _why_discarded(outcome: Outcome) -> str:
    if outcome.answer.discarded:
        return outcome.answer.discarded[0]
    if not intents_in(outcome.stdout):
        return "The JSON is on stderr, and answers are read from stdout."
    if not re.match(r'\s*\{\s*"', outcome.stdout):
        return "Its stdout is not one JSON object, in double quotes, and nothing else."
    return outcome.answer.failure or "It does not know this form of answer."


def _bare_value(outcome: Outcome) -> Finding:
    """It printed a truth value or an exit code, as a function that returns one does."""
    value = outcome.stdout.strip()
    message = f"It printed {quote(value)}, which blocks nothing, so {outcome.context.goes_ahead}."
    # Other values may be what a test or a count has left behind.
    severity: Severity = "error" if value.lower() in ("false", str(BLOCKING_EXIT)) else "warning"
    fix = advice(outcome.context, _TO_BLOCK, "block", outcome.spot)
    return outcome.finding("output-ignored", severity, message, fix)


# Its exit code does not block


def _wrong_exit_code(outcome: Outcome) -> Iterator[Finding]:
    context, code, words = outcome.context, outcome.code, outcome.words
    event = context.event
    said = f" after saying {quote(words)}" if words else ""
    if words and not event.prevents:
        if code != BLOCKING_EXIT and "block" in event.says:
            message = (
                f"It exits {code}{said}. "
                f"{context.title} takes that for a failure, and does not tell the model."
            )
            fix = outcome.advice("To tell the model:", "block")
            yield outcome.finding("model-never-sees", "warning", message, fix)
            return
        if event.stdout_to_model and not outcome.stderr:
            message = (
                f"It prints {quote(words)} and exits {code}, "
                "but stdout reaches the model only on exit 0."
            )
            yield outcome.finding("model-never-sees", "warning", message, "End it with:\nexit 0")

    if not event.prevents and code != BLOCKING_EXIT:
        message = f"It fails with exit {code}{said}, and {context.goes_ahead}."
        fix = "Fix the failure, or exit 0."
    else:
        message = (
            f"It exits {code}{said}. "
            f"{context.title} does not take that for a block, so {context.goes_ahead}."
        )
        if not outcome.intents:  # otherwise `_discarded` has given these reasons
            message = " ".join([message, *outcome.answer.discarded])
        fix = _how_to_block(outcome)
    severity: Severity = "error" if event.prevents else "warning"
    yield outcome.finding("exit-code-does-not-block", severity, message, fix)


def _how_to_block(outcome: Outcome) -> str:
    context, spot = outcome.context, outcome.spot
    if outcome.code == BLOCKING_EXIT and context.missing_fields:
        return f"Add this to the handler:\n{context.missing_fields}"
    with_exit_2 = outcome._replace(stdout="", stderr="why", code=BLOCKING_EXIT)
    if outcome.code == BLOCKING_EXIT or not _reaches_the_model(with_exit_2, "why"):
        return outcome.advice(_TO_BLOCK, "block")
    line = code_for(context, Reply(stderr=TEXT, exit_code=BLOCKING_EXIT), spot, outcome.words)
    if spot and outcome.stderr:
        # The reason is on stderr already, so only the number has to change.
        written = re.search(rf"(?i)(exit\w*\W+){outcome.code}\b", spot.line)
        if written:
            line = corrected(context, spot, written[0], f"{written[1]}{BLOCKING_EXIT}")
    return f"Exit {BLOCKING_EXIT} blocks, with the reason on stderr:\n{line}"


# Its text does not reach the model


def _no_effect(outcome: Outcome) -> Iterator[Finding]:
    """It printed something, and the runtime did nothing with it."""
    context, words = outcome.context, outcome.words
    printed = outcome.stdout.strip()
    if not re.sub(_TERMINAL_CODES, "", printed + outcome.stderr).strip():
        return
    if context.event.prevents and refuses(words) and not outcome.answer.decision:
        yield from _wrong_exit_code(outcome)
    elif words and not printed and context.event.awaited:
        meant = refuses(words) or _is_for_the_model(context, words)
        yield _model_never_sees(outcome, words, "stderr", "warning" if meant else "note")

    field = re.search(_MESSAGE_FIELD, printed)
    if context.event.prevents and re.fullmatch(_BARE_VERDICT, printed):
        message = (
            f"It answers {quote(printed)}, but a bare word is not a verdict, "
            f"so {context.goes_ahead}."
        )
        yield outcome.finding(
            "output-ignored", "error", message, advice(context, _TO_BLOCK, "block")
        )
    elif printed and printed != UNKNOWN and not printed.startswith(("{", "[{")):
        yield _model_never_sees(
            outcome, printed, "stdout", "note" if is_log(printed) else "warning"
        )
    elif field and not outcome.intents:
        is_first_key = field.start() <= len("{ ")
        if is_first_key or gives_advice(field[2]):
            yield _model_never_sees(outcome, field[2], f"`{field[1]}`", "warning")


def _shown_only_to_user(outcome: Outcome) -> Iterator[Finding]:
    context = outcome.context
    notice = "".join(outcome.answer.notices)
    if context.event.on_tools and not outcome.answer.context and gives_orders(notice):
        message = f"It says {quote(notice)}, but in a message that only the user is shown."
        fix = advice(context, "For the model:", "context", outcome.spot, notice)
        yield outcome.finding("model-never-sees", "warning", message, fix)


def _is_for_the_model(context: HookContext, text: str) -> bool:
    """It is advice; or news in the hook's own words, on an event where people address the model."""
    usual_event = context.event.moment in ("after_tool", "prompt", "session_start")
    own_words = bool(text.strip()) and _first_line(text) in context.facts.text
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
    fix = advice(outcome.context, lead, intent, outcome.spot, text)
    return outcome.finding("model-never-sees", severity, message, fix)


def _is_json(text: str) -> bool:
    """Whether a text starts like a JSON object."""
    return text.lstrip().startswith("{")


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0]
