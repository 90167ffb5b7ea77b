"""The endings written in a hook's code, and which of them show what its author meant."""

import re

from workbench.engine.edits import Fix
from workbench.findings.edits import corrected, offer, with_code, with_command
from workbench.findings.hook_context import BLOCKING_EXIT, HookContext
from workbench.findings.intents import achieves, gives_advice, intents_in, refuses
from workbench.findings.outcomes import Outcome
from workbench.findings.wording import quote
from workbench.reading.facts import UNKNOWN, Output, Spot

_MAX_ENDINGS = 200
# A hook that says this reports its own problem, and does not object to the call.
_OWN_PROBLEM = (
    r"(?i)install|missing|required|invalid|usage|error|fail|not (?:found|set)|be set|json|warn"
)
# `&`, `|| true`, `; exit 0`, `| tee log` and the like.
_MASKING_TAIL = r"\s*(?:(?<![&>])&|(?:\|\||;)\s*(?:true|:|exit 0)|(?<!\|)\|\s*tee [^|;&]*)$"
_KEEPS_EXIT_CODE = r"exec |\$\?|pipefail"
_EXITS_TO_BLOCK = rf"(?m)^[^#\n]*\bexit[ (]{BLOCKING_EXIT}\b"
_FAILS_HARMLESSLY = r"(?m)^(?!.*\|\|)[ \t]*(?:\w+=\"?\$\(.*\bgrep\b.*\)\"?|\(\(\s*\w+\+\+\s*\)\))$"
_SCRIPT_OR_EXIT = r"\.(?:sh|py|[cm]?js|json)\b[^|;&]*\|\|\s*exit\b"


def decoded_endings(context: HookContext) -> list[tuple[Output, Outcome]]:
    """Each ending in the code, with what the runtime would make of it."""
    decoded = []
    for ending in context.facts.endings[:_MAX_ENDINGS]:
        code = ending.code or 0
        answer = context.decode(ending.stdout, ending.stderr, code)
        outcome = Outcome(context, ending.stdout, ending.stderr, code, answer, ending=ending)
        decoded.append((ending, outcome))
    return decoded


def may_block(context: HookContext) -> bool:
    """Its code has an ending that blocks, or one whose exit code or answer is computed."""
    return any(
        outcome.answer.decision in ("block", "ask")
        or (ending.exits and ending.code is None)
        or _prints_computed_line(ending)
        for ending, outcome in decoded_endings(context)
    )


def evident_endings(context: HookContext) -> list[Outcome]:
    """The endings that can be judged without a run."""
    decoded = decoded_endings(context)
    endings = [ending for ending, _ in decoded]
    outcomes = [outcome for _, outcome in decoded]
    return [
        outcome for ending, outcome in decoded if _is_evident(ending, outcome, endings, outcomes)
    ]


def _is_evident(
    ending: Output, outcome: Outcome, endings: list[Output], outcomes: list[Outcome]
) -> bool:
    """Whether this ending shows what was meant, and no other part of the code makes up for it."""
    context, words = outcome.context, outcome.words
    if ending.exits and ending.code is None:
        return False
    if context.serves_several_events and not ending.sure:
        return False
    may_exit_later = not ending.exits and any(other.exits and other.code != 0 for other in endings)

    # It prints JSON.
    if outcome.intents:
        intent = outcome.intents[0]
        works_elsewhere = any(
            achieves(other.answer, intent) and intent in other.intents for other in outcomes
        )
        return not (_prints_computed_line(ending) or may_exit_later or works_elsewhere)

    # It exits 2.
    if ending.code == BLOCKING_EXIT:
        if "usage" in words.lower():
            return False
        reason_may_be_elsewhere = not ending.stderr and (
            any(other.stderr or other.stdout for other in endings if not other.exits)
            or ">&2" in context.facts.text
            or exits_if_its_script_fails(context)
            or UNKNOWN in ending.stdout
        )
        if reason_may_be_elsewhere:
            return context.decode("", "why", BLOCKING_EXIT).decision != "block"
        return True

    # It exits with another code.
    if ending.code:
        if refuses(words) or (ending.on_match and context.event.prevents):
            return True
        never_decides = not any(other.answer.decision for other in outcomes)
        objects = gives_advice(words) and not re.search(_OWN_PROBLEM, words)
        return context.event.moment == "before_tool" and never_decides and objects

    # It prints plain text.
    if may_exit_later or any(other.answer.decision or other.answer.effects for other in outcomes):
        return ending.exits and ending.sure and refuses(words)
    if any(_prints_computed_line(other) for other in endings):
        return False
    is_lost_context = context.event.stdout_to_model and ending.sure and outcome.answer.discarded
    return refuses(words) or gives_advice(ending.stdout) or bool(is_lost_context)


def exits_if_its_script_fails(context: HookContext) -> bool:
    """As in `guard.py || exit 2`, where the script has printed the reason."""
    return bool(re.search(_SCRIPT_OR_EXIT, context.hook.action))


def _prints_computed_line(ending: Output) -> bool:
    return UNKNOWN in ending.stdout.split("\n")


# Exit codes that the hook did not choose. Each gives one of two codes, by what follows from it.


def masked_exit_code(context: HookContext) -> tuple[str, Fix] | None:
    """A message and a fix, if the command line throws away its script's exit 2."""
    command = context.hook.action.strip()
    has_a_tail = any(operator in command for operator in "&|;")
    if not has_a_tail or not context.event.prevents or context.serves_several_events:
        return None
    tail = re.search(_MASKING_TAIL, command)
    if not tail or re.search(_KEEPS_EXIT_CODE, command):
        return None
    scripts = "".join(piece.text for piece in context.facts.pieces if piece.path)
    if intents_in(scripts) or not re.search(_EXITS_TO_BLOCK, scripts):
        return None
    message = (
        f"Its script blocks with exit 2, but {quote(tail[0])} turns that into 0, "
        f"so {context.goes_ahead}."
    )
    unmasked = command[: tail.start()].removesuffix(" 2>&1")
    return message, offer("Keep the script's exit code:", with_command(context, unmasked))


def silent_exit(outcome: Outcome) -> tuple[str, Fix, Spot | None]:
    """A message, a fix and the place, for a run that a last test or `set -e` has ended."""
    context = outcome.context
    blocked = outcome.answer.decision == "block"
    if outcome.effect == "last test":
        result = f"and {context.title} blocks on that" if blocked else "which counts as a failure"
        message = f"Its last statement is a test, so it exits 1 when it has no objection, {result}."
        spot = context.facts.trailing_test
        change = None
        if spot:
            end = "\nexit 0\n" if spot.piece.path else "; exit 0"
            change = with_code(context, spot.piece, spot.piece.text.rstrip("; \n") + end)
        return message, offer("End it with:", change, "End it with:\nexit 0"), spot

    result = f"{context.title} blocks on that" if blocked else "the rest of it did not run"
    message = (
        f"It exited {outcome.code} without a word, as `set -e` does when a command fails; {result}."
    )
    fix = "Add `|| true` to each command that may fail harmlessly."
    for piece in context.facts.pieces:
        if suspect := re.search(_FAILS_HARMLESSLY, piece.text):
            spot = Spot.at(piece, suspect.start())
            message += " A grep that finds nothing fails, and so does `((n++))` from 0."
            change = corrected(context, spot, spot.line, f"{spot.line} || true")
            return message, offer(f"{fix} Here:", change, fix), spot
    return message, fix, None
