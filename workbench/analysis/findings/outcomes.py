"""Holds what a hook said against what its runtime made of it, for a real result or a foreseen one."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from workbench.analysis.findings.hook_context import HookContext, corrected, quote
from workbench.analysis.findings.intents import (
    achieves,
    addresses,
    claims_a_block,
    informs,
    instructs,
    intents_in,
    refuses,
)
from workbench.engine.answers import Answer
from workbench.engine.findings import Finding, Severity
from workbench.engine.jobs import Result
from workbench.engine.stages import HookRun
from workbench.engine.tables import Intent
from workbench.formats.json_text import json_object

if TYPE_CHECKING:
    from workbench.analysis.findings.facts import Spot

_MEANS: dict[Intent, str] = {
    "block": "to block",
    "ask": "to have the user asked",
    "allow": "to allow it",
    "rewrite": "to rewrite the input",
    "context": "to give the model context",
}
_REASON = r"""(?i)(?:%s)["']?\s*:\s*["']([^"'\\]+)"""
_TERMINAL_CODES = r"\x1b\][^\x07\x1b]*|\x1b(?:\[[\d;?]*\w|\\)|\x07"
BLOCKING_EXIT = 2
"""The code with which people expect to block, whatever the runtime."""


class Outcome(NamedTuple):
    """A hook ends with these texts and this code, at `spot`; `code` is 0 for any handler that succeeded."""

    subject: HookContext
    stdout: str
    stderr: str
    code: int
    answer: Answer
    spot: "Spot | None" = None

    @property
    def words(self) -> str:
        """What it said in plain text."""
        return self.stderr.strip() or (
            "" if self.stdout.lstrip().startswith("{") else self.stdout.strip()
        )

    @property
    def intents(self) -> list[Intent]:
        return intents_in(self.stdout) or intents_in(
            self.stderr * self.stderr.lstrip().startswith("{")
        )

    @property
    def reason(self) -> str:
        given = re.search(
            _REASON % "reason|message|context", self.stdout[:5000] + self.stderr[:5000]
        )
        return given[1] if given else "" if self.words.startswith("{") else self.words

    def found(self, code: str, severity: Severity, message: str, fix: str) -> Finding:
        return self.subject.finding(code, severity, message, fix, self.spot)

    def advice(self, lead: str, intent: Intent) -> str:
        return self.subject.advice(lead, intent, self.spot, self.reason)


def judge(outcome: Outcome) -> Iterator[Finding]:
    subject, answer = outcome.subject, outcome.answer
    vetoes = outcome.code == BLOCKING_EXIT or bool({"block", "ask"} & set(outcome.intents))
    if subject.hook.background:
        yield from _in_background(outcome, vetoes)
    elif vetoes and not subject.event.prevents:
        yield from _too_late(outcome)
    elif answer.decision in ("block", "ask", "defer"):
        yield from _reason_lost(outcome)
        yield from _warning_blocks(outcome)
        if outcome.intents == ["ask"] and answer.decision == "block" and not outcome.code:
            message = (
                f"It means to have the user asked, but here {subject.title} blocks without asking."
            )
            yield outcome.found(
                "output-ignored", "note", message, "Use `ask` only where someone can answer."
            )
    elif answer.halt is not None and subject.event.moment == "before_tool":
        message = f"It ends the turn, but only afterwards: {subject.goes_ahead}."
        yield outcome.found(
            "output-ignored", "warning", message, outcome.advice("To block, answer so:", "block")
        )
    else:
        lost = list(_discarded(outcome))
        yield from lost
        if outcome.code and not answer.decision:
            yield from _wrong_code(outcome)
        elif not lost and not answer.effects:
            yield from _in_vain(outcome)
        elif (
            subject.event.on_tools
            and not answer.context
            and instructs(notice := "".join(answer.notices))
        ):
            message = f"It says {quote(notice)}, but in a message that only the user is shown."
            fix = subject.advice("For the model:", "context", outcome.spot, notice)
            yield outcome.found("model-never-sees", "warning", message, fix)


def _in_background(outcome: Outcome, vetoes: bool) -> Iterator[Finding]:
    subject = outcome.subject
    switch = next(
        (key for key, value in subject.hook.fields.items() if value is True and "async" in key),
        "async",
    )
    wakes = (
        subject.event.moment in ("stop", "subagent_stop")
        and "wake" in switch
        and outcome.answer.context
    )
    if vetoes and subject.event.prevents and not wakes:
        message = f"It means to block, but runs in the background and nothing waits for it, so {subject.goes_ahead}."
        fix = f'Remove `"{switch}": true` from the handler.'
        yield subject.finding(
            "cannot-block-here", "error", message, fix, subject.hook.where_of(switch)
        )
    elif (
        not outcome.answer.effects
        and "{" not in outcome.stdout
        and _is_for_the_model(subject, outcome.stdout)
    ):
        yield _unseen(outcome, outcome.stdout, "stdout", "warning")


def _too_late(outcome: Outcome) -> Iterator[Finding]:
    subject, answer, event = outcome.subject, outcome.answer, outcome.subject.event
    when = f"nothing can be blocked on {event.name}"
    if answer.effects and not answer.discarded:
        if claims_a_block(outcome.reason) and event.on_tools and answer.output is None:
            message = f"It says {quote(outcome.reason)}, but {when}: the call has run, and the model only gets the text."
            yield outcome.found("cannot-block-here", "warning", message, subject.move_to("block"))
        elif {read.path[-1] for read in subject.facts.reads} == {"command"}:
            message = f"It objects to a command that has already run: {when}, and the model only gets the text."
            yield outcome.found("cannot-block-here", "note", message, subject.move_to("block"))
        return
    feedback = "block" in event.says
    if not feedback or "permission" in outcome.stdout.lower() or claims_a_block(outcome.reason):
        fix = subject.move_to("block")
        if outcome.words and "context" in event.says and not refuses(outcome.words):
            fix = outcome.advice(f"{fix} To tell the model from here:", "context")
        yield outcome.found("cannot-block-here", "error", f"It means to block, but {when}.", fix)
    if feedback and outcome.intents:
        yield from _discarded(outcome)
    elif feedback:
        yield from _wrong_code(outcome)


def _warning_blocks(outcome: Outcome) -> Iterator[Finding]:
    """A code that elsewhere only warns, where any failure blocks though the handler did not ask for that."""
    subject, words = outcome.subject, outcome.words
    asked_for = any("fail" in key.lower() for key in subject.hook.fields)
    if (
        outcome.code not in (0, BLOCKING_EXIT)
        and words
        and not (asked_for or outcome.intents or refuses(words))
    ):
        message = f"It exits {outcome.code} after saying {quote(words)}, and {subject.title} takes that for a block."
        fix = outcome.advice("To let it pass, exit 0. To block on purpose:", "block")
        yield outcome.found("accidental-block", "warning", message, fix)


def _reason_lost(outcome: Outcome) -> Iterator[Finding]:
    subject = outcome.subject
    moment, keyed = subject.event.moment, bool(outcome.intents and json_object(outcome.stdout))
    for_the_model = moment in ("before_tool", "stop", "subagent_stop") or (keyed and moment is None)
    if not for_the_model or outcome.answer.decision != "block":
        return
    if keyed:
        texts, place = (
            re.findall(_REASON % 'reason|agent_?message|"message', outcome.stdout),
            "under a key that",
        )
    else:
        texts = [outcome.words] * bool(outcome.code and outcome.words and not outcome.intents)
        place = f"on {'stderr' if outcome.stderr.strip() else 'stdout'}, which"
    if texts and not any(_is_told(outcome, text) for text in texts):
        unsure = subject.event.evidence == "documented" and "stderr" in place
        does = "is not known to pass on" if unsure else "drops"
        message = f"It blocks, but its reason is {place} {subject.title} {does}: {quote(texts[0])}."
        fix = subject.advice("Give the reason so:", "block", outcome.spot, texts[0])
        yield outcome.found("model-never-sees", "note" if unsure else "warning", message, fix)


def _is_told(outcome: Outcome, text: str) -> bool:
    """Whether a text is in the reason, which some runtimes put together only when they merge."""
    subject, result = (
        outcome.subject,
        Result("finished", outcome.code, outcome.stdout, outcome.stderr),
    )
    answer = (
        subject.decode(outcome.stdout, outcome.stderr, outcome.code)
        if subject.job
        else outcome.answer
    )
    merged = subject.runtime.merge(
        subject.event, [HookRun(subject.hook, result=result, answer=answer)]
    )
    told = merged.reason.replace(subject.hook.action, "") + "".join(merged.context)
    return text.strip().partition("\n")[0][:20] in told


def _discarded(outcome: Outcome) -> Iterator[Finding]:
    subject, answer, says = outcome.subject, outcome.answer, outcome.subject.event.says
    lost = next((intent for intent in outcome.intents if not achieves(answer, intent)), None)
    if not answer.discarded and (
        answer.decision or (answer.effects and not outcome.stdout.lstrip().startswith("{"))
    ):
        return
    why = "".join(answer.discarded[:1]) or _why_unread(outcome)
    if lost is None or (lost == "allow" and not answer.discarded):
        if not outcome.stdout and re.search(
            r"returned (?:False|.*(?i:den[yi]|block|cancel|refus))", why
        ):
            fix = "Write the refusal to the event; what a callback returns is thrown away."
            yield outcome.found(
                "output-ignored", "error", f"{subject.title} discards its answer. {why}", fix
            )
        elif (
            answer.discarded
            and "{" in outcome.stdout
            and not (answer.effects or answer.decision or outcome.code)
        ):
            fix = "Print one JSON object of a form that this event takes, or nothing."
            yield outcome.found(
                "output-ignored", "warning", f"{subject.title} discards its answer. {why}", fix
            )
        return
    if lost not in says:
        why = "".join(answer.discarded[:1]) or f"{subject.event.name} has no such answer."
    code = "model-never-sees" if lost == "context" and lost not in says else "output-ignored"
    result = (
        f", and {subject.goes_ahead}" if lost in ("block", "ask") and subject.event.prevents else ""
    )
    message = f"It means {_MEANS[lost]}, but {subject.title} discards that{result}. {why}".strip()
    if lost == "ask" and lost not in says:
        fix = outcome.advice("Block instead:", "block")
    elif subject.hook.type == "http" and answer.failure:
        fix = outcome.advice("Answer with status 200 and this body:", lost)
    elif lost == "allow" and lost not in says:
        fix = "Print nothing: silence raises no objection."
    else:
        exits = outcome.code and lost in says and not says[lost].exit_code
        fix = outcome.advice(f"Make this its whole answer{', with exit 0' if exits else ''}:", lost)
    yield outcome.found(
        code, "warning" if lost == "allow" or code != "output-ignored" else "error", message, fix
    )


def _why_unread(outcome: Outcome) -> str:
    if not intents_in(outcome.stdout):
        return "The JSON is on stderr, and answers are read from stdout."
    if not re.match(r'\s*\{\s*"', outcome.stdout):
        return "Its stdout is not one JSON object, in double quotes, and nothing else."
    return outcome.answer.failure or "It does not know this form of answer."


def _wrong_code(outcome: Outcome) -> Iterator[Finding]:
    subject, code, words, spot = outcome.subject, outcome.code, outcome.words, outcome.spot
    said = f" after saying {quote(words)}" if words else ""
    if (
        not subject.event.prevents
        and words
        and code != BLOCKING_EXIT
        and "block" in subject.event.says
    ):
        message = f"It exits {code}{said}. {subject.title} takes that for a failure, and does not tell the model."
        yield outcome.found(
            "model-never-sees", "warning", message, outcome.advice("Tell the model so:", "block")
        )
        return
    if (
        subject.event.stdout_to_model
        and not subject.event.prevents
        and words
        and not outcome.stderr
    ):
        message = f"It prints {quote(words)} and exits {code}, but stdout reaches the model only on exit 0."
        yield outcome.found("model-never-sees", "warning", message, "End it with:\nexit 0")
    why = " ".join(outcome.answer.discarded) * (not outcome.intents)
    message = f"It exits {code}{said}. {subject.title} does not take that for a block, so {subject.goes_ahead}. {why}"
    fix = outcome.advice("To block, answer so:", "block")
    exits = re.search(rf"(?i)(exit\w*\W+){code}\b", spot.line) if spot else None
    if not subject.event.prevents and code != BLOCKING_EXIT:
        message, fix = (
            f"It fails with exit {code}{said}, and {subject.goes_ahead}.",
            "Mend the failure, or exit 0.",
        )
    elif code == BLOCKING_EXIT and (missing := subject.missing_fields):
        fix = f"Add this to the handler:\n{missing}"
    elif code != BLOCKING_EXIT and _is_told(
        outcome._replace(stdout="", stderr="why", code=BLOCKING_EXIT), "why"
    ):
        line = subject.working("block", spot, words, by_exit=True)
        if spot and exits and outcome.stderr:
            line = corrected(spot, exits[0], f"{exits[1]}{BLOCKING_EXIT}")
        fix = f"Exit {BLOCKING_EXIT} blocks, with the reason on stderr:\n{line}"
    yield outcome.found(
        "exit-code-does-not-block",
        "error" if subject.event.prevents else "warning",
        message.strip(),
        fix,
    )


def _in_vain(outcome: Outcome) -> Iterator[Finding]:
    subject, words = outcome.subject, outcome.words
    printed = outcome.stdout.strip()
    if not re.sub(_TERMINAL_CODES, "", printed + outcome.stderr).strip():
        return
    plain = printed if not printed.startswith(("{", "[{")) and printed != "…" else ""
    if subject.event.prevents and refuses(words) and not outcome.answer.decision:
        yield from _wrong_code(outcome)
    elif words and not printed and subject.event.awaited:
        meant = refuses(words) or _is_for_the_model(subject, words)
        yield _unseen(outcome, words, "stderr", "warning" if meant else "note")
    told = re.search(r'"(message|reason|text|warning)":\s*"([^"]+)', printed)
    if re.fullmatch("(?i)block(?:ed)?|den(?:y|ied)|ask", plain) and subject.event.prevents:
        message = (
            f"It answers {quote(plain)}, but a bare word is no verdict, so {subject.goes_ahead}."
        )
        yield outcome.found(
            "output-ignored", "error", message, subject.advice("To block, answer so:", "block")
        )
    elif plain:
        yield _unseen(outcome, plain, "stdout", "warning")
    elif told and not outcome.intents and (told.start() < 3 or addresses(told[2])):
        yield _unseen(outcome, told[2], f"`{told[1]}`", "warning")


def _is_for_the_model(subject: HookContext, text: str) -> bool:
    """It gives advice; or it is news in the hook's own words, on an event where people write to the model."""
    usual = subject.event.moment in ("after_tool", "prompt", "session_start")
    own = bool(text.strip()) and text.strip().partition("\n")[0] in subject.facts.text
    return addresses(text) or (usual and own and informs(text))


def _unseen(outcome: Outcome, text: str, stream: str, severity: Severity) -> Finding:
    subject = outcome.subject
    message = f"It prints {quote(text)}, but on {subject.event.name} plain {stream} never reaches the model."
    intent: Intent = (
        "context"
        if "context" in subject.event.says or "block" not in subject.event.says
        else "block"
    )
    fix = subject.advice(
        "If it is only a log, send it to a file. For the model:", intent, outcome.spot, text
    )
    return outcome.found("model-never-sees", severity, message, fix)
