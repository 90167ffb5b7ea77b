"""Judges the endings that a hook's code spells out, as far as they are sure to be faults."""

import re
from collections.abc import Iterator

from workbench.analysis.findings.facts import UNKNOWN, Act
from workbench.analysis.findings.intents import achieves, addresses, intents_in, refuses
from workbench.analysis.findings.outcomes import BLOCKING_EXIT, Outcome, judge
from workbench.analysis.findings.subject import Subject, quote
from workbench.engine.findings import Finding

_MOST_ENDINGS = 200


def of_endings(subject: Subject) -> Iterator[Finding]:
    endings = subject.facts.endings[:_MOST_ENDINGS]
    outcomes = [_outcome(subject, ending) for ending in endings]
    for ending, outcome in zip(endings, outcomes, strict=True):
        if _is_evident(ending, outcome, endings, outcomes):
            yield from (finding for finding in judge(outcome) if finding.severity != "note")
    if subject.event.prevents and not subject.serves_several:
        yield from _masked(subject)
    if subject.event.moment in ("stop", "subagent_stop") and not subject.serves_several:
        yield from _stop_loop(subject, endings, outcomes)


def _outcome(subject: Subject, ending: Act) -> Outcome:
    code = ending.code or 0
    answer = subject.decode(ending.stdout, ending.stderr, code)
    return Outcome(subject, ending.stdout, ending.stderr, code, answer, ending.spot)


def _is_evident(ending: Act, outcome: Outcome, endings: list[Act], outcomes: list[Outcome]) -> bool:
    """Whether this ending shows what was meant, and no other part of the code can make up for it."""
    subject = outcome.subject
    if (ending.exits and ending.code is None) or (subject.serves_several and not ending.sure):
        return False
    open_ended = not ending.exits and any(other.exits and other.code != 0 for other in endings)
    if intents := outcome.intents:
        elsewhere = any(achieves(other.answer, intents[0]) and intents[0] in other.intents for other in outcomes)
        return UNKNOWN not in ending.stdout.split("\n") and not open_ended and not elsewhere
    if ending.code == BLOCKING_EXIT:
        tells_elsewhere = any(other.stderr or other.stdout for other in endings if not other.exits)
        blind = not ending.stderr and (tells_elsewhere or ">&2" in subject.facts.text or UNKNOWN in ending.stdout)
        usage = re.search("(?i)usage", outcome.words)
        return not usage and (not blind or subject.decode("", "why", BLOCKING_EXIT).decision != "block")
    if ending.code:
        return refuses(outcome.words) or (ending.on_match and bool(subject.event.prevents))
    if open_ended or any(other.answer.decision or other.answer.effects for other in outcomes):
        return ending.exits and ending.sure and refuses(outcome.words)
    computed = any(UNKNOWN in other.stdout.split("\n") for other in endings)
    return not computed and (refuses(outcome.words) or addresses(ending.stdout))


def _masked(subject: Subject) -> Iterator[Finding]:
    """The command line throws away the exit code with which its script blocks."""
    command = subject.hook.action.strip()
    tail = re.search(r"\s*(?:(?<![&>])&|(?:\|\||;)\s*(?:true|:|exit 0)|(?<!\|)\|\s*tee [^|;&]*)$", command)
    scripts = "".join(piece.text for piece in subject.facts.pieces if piece.path)
    if not tail or re.search(r"exec |\$\?|pipefail", command) or intents_in(scripts):
        return
    if re.search(rf"(?m)^[^#\n]*\bexit[ (]{BLOCKING_EXIT}\b", scripts):
        code = "cannot-block-here" if command.endswith("&") else "exit-code-does-not-block"
        message = f"Its script blocks with exit 2, but {quote(tail[0])} turns that into 0, so {subject.goes_ahead}."
        yield subject.finding(code, "error", message, f"Let the script's code through:\n{command[: tail.start()]}")


def _stop_loop(subject: Subject, endings: list[Act], outcomes: list[Outcome]) -> Iterator[Finding]:
    blocking = [ending for ending, outcome in zip(endings, outcomes, strict=True) if outcome.answer.decision == "block"]
    flag = loop_flag(subject)
    if not blocking or flag in subject.facts.text:
        return
    if sure := [ending for ending in blocking if ending.sure and not subject.facts.opaque]:
        message = "It blocks every stop, whatever the model has done, so the turn cannot end by itself."
        yield subject.finding("stop-loop", "error", message, let_go(subject), sure[0].spot)
    else:
        message = f"It can block a stop and never reads `{flag}`, so a check that keeps failing keeps the turn going."
        yield subject.finding("stop-loop", "note", message, let_go(subject), blocking[0].spot)


def loop_flag(subject: Subject) -> str:
    """The payload's field that tells a hook that it has already held the turn back."""
    return next((key for key in subject.event.example if re.search("(?i)active|loop", key)), "stop_hook_active")


def let_go(subject: Subject) -> str:
    flag = loop_flag(subject)
    forms = {"python": f'if payload.get("{flag}"): sys.exit(0)', "node": f"if (payload.{flag}) process.exit(0);"}
    language = "".join(piece.language for piece in subject.facts.pieces[-1:])
    line = forms.get(
        language, f'payload=$(cat); case $(printf %s "$payload" | jq .{flag}) in true|[1-9]*) exit 0;; esac'
    )
    return f"Let go once it has had its say. Start with this, and read from `payload` below it:\n{line}"
