"""How a hook ends, in a run or in its code, beside what its runtime makes of that."""

import re
from functools import cached_property
from typing import Literal

from workbench.engine.answers import Answer
from workbench.engine.edits import Fix
from workbench.engine.findings import Finding, Severity
from workbench.engine.jobs import Command, Result
from workbench.engine.stages import HookRun
from workbench.engine.tables import Intent
from workbench.engine.trace import Trace
from workbench.findings.codes import Code
from workbench.findings.hook_context import BLOCKING_EXIT, HookContext
from workbench.findings.intents import achieves, gives_advice, intents_in, refuses, reports_trouble
from workbench.findings.replies import reply_fix
from workbench.findings.wording import advice
from workbench.formats.json_text import json_object
from workbench.reading.facts import UNKNOWN, Output, Spot
from workbench.reading.reprinting import Reprinter

Effect = Literal[
    "last test",  # it exited 1 in silence, because its last statement is a test
    "set -e",  # it exited in silence, with a code that it did not choose
    "background",  # nothing waited for it
    "nothing to block",  # it means to block, on an event that prevents nothing
    "decided",  # it blocks, asks or defers
    "late halt",  # it ends the turn, but lets the call run first
    "bare value",  # it printed a truth value or an exit code, as a function returns one
    "passed",  # it let the action through
]
Discarded = Literal["intent", "return value", "text like JSON", "unknown form"]

STRING_VALUE = r"""["']?\s*:\s*["']([^"'\\]+)"""
_ANY_REASON = r"""(?i)(?:reason|message|context)["']?\s*:\s*(["'])((?:\\.|(?!\1)[^\\])+)"""
_RETURNED_A_REFUSAL = r"^False|(?i:den[yi]|block|cancel|refus)"
_BARE_VERDICT = "(?i)block(?:ed)?|den(?:y|ied)|ask"
_BARE_VALUE = r"\s*(?:[Ff]alse|[Tt]rue|[1-9]\d{0,2})\s*"
_TERMINAL_CODES = r"\x1b\][^\x07\x1b]*|\x1b(?:\[[\d;?]*\w|\\)|\x07"
_SET_E = r"(?m)^\s*set -\w*e|^#!.* -\w*e"
_SEARCHED_FOR_REASON = 5000
_COMPARED_OF_REASON = 20

# Texts up to these lengths are found in others by chance.
_SHORT_ECHO = 8
_SHORT_LITERAL = 3

_LONGEST_LOG_LINE = 120


class Outcome:
    """A hook ends with these texts and this code, which is 0 for any handler that succeeded.

    It is either a `run`, or an ending that is written in the code.
    """

    def __init__(
        self,
        context: HookContext,
        stdout: str,
        stderr: str,
        code: int,
        answer: Answer,
        run: HookRun | None = None,
        ending: Output | None = None,
    ) -> None:
        self.context = context
        self.stdout = stdout
        self.stderr = stderr
        self.code = code
        self.answer = answer
        self.run = run
        self._ending = ending

    # What it meant

    @cached_property
    def words(self) -> str:
        """What it said in plain text."""
        if self.stderr.strip() or _is_json(self.stdout):
            return self.stderr.strip()
        lines = self.stdout.strip().splitlines()
        return "\n".join(line for line in lines if not line.startswith('{"'))

    @cached_property
    def intents(self) -> list[Intent]:
        intents = intents_in(self.stdout)
        if not intents and _is_json(self.stderr):
            return intents_in(self.stderr)
        return intents

    @property
    def means_to_block(self) -> bool:
        return self.code == BLOCKING_EXIT or "block" in self.intents or "ask" in self.intents

    @property
    def reason(self) -> str:
        text = self.stdout[:_SEARCHED_FOR_REASON] + self.stderr[:_SEARCHED_FOR_REASON]
        if given := re.search(_ANY_REASON, text):
            return given[2]
        return "" if _is_json(self.words) else self.words

    # What came of it

    @cached_property
    def effect(self) -> Effect:
        """The first of these that applies. Most rules are about one of them."""
        context, answer, event = self.context, self.answer, self.context.event
        if self.run and self.code and not self.stdout and not self.stderr:
            if self.code == 1 and _ends_on_a_test(context):
                return "last test"
            if _may_be_cut_short(context, self.code):
                return "set -e"
        if context.hook.background:
            return "background"
        if self.means_to_block and not event.prevents:
            return "nothing to block"
        if answer.decision in ("block", "ask", "defer"):
            return "decided"
        if answer.halt is not None and event.moment == "before_tool":
            return "late halt"
        if event.prevents and not self.code and re.fullmatch(_BARE_VALUE, self.stdout):
            return "bare value"
        return "passed"

    @property
    def blocks_in_background(self) -> bool:
        """It means to prevent something, and nothing waits for it."""
        context = self.context
        if self.effect != "background" or not self.means_to_block or not context.event.prevents:
            return False
        wakes_the_model = context.on_stop and "wake" in self.async_field and self.answer.context
        return not wakes_the_model

    @property
    def async_field(self) -> str:
        """The handler's field that puts it in the background."""
        fields = self.context.hook.fields
        return next((key for key in fields if fields[key] is True and "async" in key), "async")

    @property
    def was_used(self) -> bool:
        """It had an effect, and no part of it was discarded."""
        return bool(self.answer.effects) and not self.answer.discarded

    @property
    def _feedback_failed(self) -> bool:
        """After a tool, a "block" may be a proper way to give the model feedback."""
        if self.effect != "nothing to block":
            return False
        return "block" in self.context.event.says and not self.was_used

    @property
    def lost_intents(self) -> list[Intent]:
        return [intent for intent in self.intents if not achieves(self.answer, intent)]

    @cached_property
    def discarded(self) -> Discarded | None:
        """What the runtime discards of its answer, where that matters."""
        answer = self.answer
        if self.effect != "passed" and not (self._feedback_failed and self.intents):
            return None
        text_was_used = answer.effects and not _is_json(self.stdout)
        if not answer.discarded and (answer.decision or text_was_used):
            return None
        lost = self.lost_intents
        if lost and (lost[0] != "allow" or answer.discarded):
            return "intent"
        if self.run and re.search(_RETURNED_A_REFUSAL, self.run.returned):
            return "return value"
        if not answer.discarded or answer.effects or answer.decision or self.code:
            return None
        if self.context.event.stdout_to_model and self.stdout.startswith("["):
            return "text like JSON"
        return "unknown form" if "{" in self.stdout else None

    @property
    def why_discarded(self) -> str:
        """A sentence on why the runtime discards its answer."""
        event = self.context.event
        if self.answer.discarded:
            return self.answer.discarded[0]
        if self.lost_intents and self.lost_intents[0] not in event.says:
            return f"{event.name} has no such answer."
        if not intents_in(self.stdout):
            return "The JSON is on stderr, and answers are read from stdout."
        if not re.match(r'\s*\{\s*"', self.stdout):
            return "Its stdout is not one JSON object, in double quotes, and nothing else."
        return self.answer.failure or "It does not know this form of answer."

    @property
    def failed_open(self) -> bool:
        """It exited with a code that decided nothing."""
        return self.effect == "passed" and bool(self.code) and not self.answer.decision

    @cached_property
    def had_no_effect(self) -> bool:
        """It printed something, and the runtime did nothing with it."""
        if self.effect != "passed" or self.failed_open or self.discarded or self.answer.effects:
            return False
        return bool(re.sub(_TERMINAL_CODES, "", self.stdout.strip() + self.stderr).strip())

    @property
    def is_a_bare_verdict(self) -> bool:
        """It printed only a word such as "deny", where something can be prevented."""
        is_a_verdict = re.fullmatch(_BARE_VERDICT, self.stdout.strip())
        return bool(self.context.event.prevents and is_a_verdict)

    @cached_property
    def has_wrong_exit_code(self) -> bool:
        """It fails or refuses, with a code that the runtime does not take for a block."""
        if self.failed_open or (self._feedback_failed and not self.intents):
            return True
        if not self.had_no_effect or self.answer.decision:
            return False
        return bool(self.context.event.prevents) and refuses(self.words)

    @property
    def meant_as_feedback(self) -> bool:
        """It says something and fails, where a block would have told the model."""
        event = self.context.event
        takes_feedback = "block" in event.says and not event.prevents
        return takes_feedback and bool(self.words) and self.code != BLOCKING_EXIT

    def tells_the_model(self, text: str) -> bool:
        """Whether a text is in the reason, which some runtimes put together only as they merge."""
        context, answer = self.context, self.answer
        if context.job:
            answer = context.decode(self.stdout, self.stderr, self.code)
        result = Result("finished", self.code, self.stdout, self.stderr)
        run = HookRun(context.hook, result=result, answer=answer)
        merged = context.runtime.merge(context.event, [run])
        # A runtime may quote the command, which holds the text whether or not it was passed on.
        told = merged.reason.replace(context.hook.action, "") + "".join(merged.context)
        return first_line(text)[:_COMPARED_OF_REASON] in told

    # Making findings

    @cached_property
    def ending(self) -> Output | None:
        """For a run, the last ending in the code that fits best: by text, then by exit code."""
        if not self.run:
            return self._ending
        found = None
        best = (False, False)
        endings = self.context.facts.endings
        for ending in endings:
            same_text = _was_printed(ending.stdout + ending.stderr, self)
            same_code = self.code != 0 and ending.code == self.code
            fit = (same_text, same_code)
            if any(fit) and fit >= best:
                best = fit
                found = ending
        # A text that is all computed can only come from an ending that prints such a text.
        computed = [ending for ending in endings if UNKNOWN in ending.stdout and self.stdout]
        computed += [ending for ending in endings if UNKNOWN in ending.stderr and self.stderr]
        return found or (computed[0] if len(computed) == 1 else None)

    @property
    def spot(self) -> Spot | None:
        return self.ending.spot if self.ending else None

    def finding(
        self, code: Code, message: str, fix: Fix, severity: Severity | None = None
    ) -> Finding:
        return self.context.finding(code, message, fix, self.spot, severity)

    def advice(self, lead: str, intent: Intent, text: str | None = None) -> Fix:
        """An edit after which it achieves `intent`, and all else that it meant; or an example."""
        says = self.context.event.says
        meant = intent in self.intents
        others = [each for each in self.intents if meant and each != intent and each in says]
        example_lead = f"{lead.removesuffix(':')}, with its other fields added:" if others else lead
        text = self.reason if text is None else text
        example = advice(self.context, example_lead, intent, self.spot, text)
        if self.intents and self.ending and not Reprinter(self.ending).prints_an_object:
            return example  # the JSON comes from elsewhere, and is no text to wrap
        return reply_fix(self.context, lead, [intent, *others], self.ending, example)


def _is_json(text: str) -> bool:
    """Whether a text starts like a JSON object."""
    return text.lstrip().startswith("{")


def first_line(text: str) -> str:
    return text.strip().partition("\n")[0]


# In a run


def outcome_of(context: HookContext, run: HookRun, trace: Trace) -> Outcome:
    """The outcome of a run, without the texts that only log the call."""
    code = 0
    if isinstance(run.job, Command):
        code = run.exit_code or 0
    stdout = _unless_echoed(run, run.stdout or "")
    stderr = _unless_echoed(run, run.stderr or "")
    if not code and not run.answer.decision and not run.answer.effects:
        stdout, stderr = (_unless_logged(context, text, trace) for text in (stdout, stderr))
    return Outcome(context, stdout, stderr, code, run.answer, run=run)


def _unless_echoed(run: HookRun, text: str) -> str:
    """The text; or nothing if it only repeats the payload or a part of it, as loggers do."""
    if not run.stdin or not text:
        return text
    if len(text) > _SHORT_ECHO and text.strip() in run.stdin:
        return ""
    printed = json_object(text)
    payload = json_object(run.stdin) or {}
    if printed and (printed == payload or printed in payload.values()):
        return ""
    return text


def _unless_logged(context: HookContext, text: str, trace: Trace) -> str:
    """The text; or nothing if it quotes the call, and its other words neither refuse nor advise."""
    if not context.event.on_tools or not trace.subject or trace.subject not in text:
        return text
    own = text.replace(trace.subject, "")
    has_a_point = refuses(own) or gives_advice(own) or intents_in(own) or reports_trouble(own)
    return text if has_a_point or len(own) > _LONGEST_LOG_LINE else ""


def _ends_on_a_test(context: HookContext) -> bool:
    """Whether exit 1 can only have come from a last statement of the form `test && ...`."""
    facts = context.facts
    return facts.trailing_test is not None and all(ending.code != 1 for ending in facts.endings)


def _may_be_cut_short(context: HookContext, code: int) -> bool:
    """It runs under `set -e`, and none of its own exits has this code."""
    facts = context.facts
    chose_it = any(ending.exits and ending.code in (code, None) for ending in facts.endings)
    return bool(re.search(_SET_E, facts.text)) and not chose_it


def _was_printed(written: str, outcome: Outcome) -> bool:
    literal = max(re.split(f"[{UNKNOWN}\n]", written), key=len).strip()
    # Without spaces, since each language has its own way to lay JSON out.
    printed = "".join((outcome.stdout + outcome.stderr).split())
    return len(literal) > _SHORT_LITERAL and "".join(literal.split()) in printed
