"""Judges the endings that a hook's code spells out, as far as they are sure to be faults."""

import re
from collections.abc import Iterator

from workbench.analysis.findings.facts import UNKNOWN, Act
from workbench.analysis.findings.hook_context import HookContext, quote
from workbench.analysis.findings.intents import achieves, addresses, intents_in, refuses
from workbench.analysis.findings.outcomes import BLOCKING_EXIT, Outcome, judge
from workbench.engine.findings import Finding

_MOST_ENDINGS = 200
_OWN_TROUBLE = (
    r"(?i)install|missing|required|invalid|usage|error|fail|not (?:found|set)|be set|json|warn"
)


def of_endings(subject: HookContext) -> Iterator[Finding]:
    endings = subject.facts.endings[:_MOST_ENDINGS]
    outcomes = [_outcome(subject, ending) for ending in endings]
    for ending, outcome in zip(endings, outcomes, strict=True):
        if _is_evident(ending, outcome, endings, outcomes):
            yield from (finding for finding in judge(outcome) if finding.severity != "note")
    if subject.event.prevents and not subject.serves_several:
        yield from _masked(subject)
    if subject.event.moment in ("stop", "subagent_stop") and not subject.serves_several:
        yield from _stop_loop(subject, endings, outcomes)


def _outcome(subject: HookContext, ending: Act) -> Outcome:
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
        elsewhere = any(
            achieves(other.answer, intents[0]) and intents[0] in other.intents for other in outcomes
        )
        return UNKNOWN not in ending.stdout.split("\n") and not open_ended and not elsewhere
    if ending.code == BLOCKING_EXIT:
        tells_elsewhere = any(other.stderr or other.stdout for other in endings if not other.exits)
        blind = not ending.stderr and (
            tells_elsewhere or ">&2" in subject.facts.text or UNKNOWN in ending.stdout
        )
        usage = re.search("(?i)usage", outcome.words)
        return not usage and (
            not blind or subject.decode("", "why", BLOCKING_EXIT).decision != "block"
        )
    if ending.code:
        only_veto = subject.event.moment == "before_tool" and not any(
            other.answer.decision for other in outcomes
        )
        advises = (
            only_veto and addresses(outcome.words) and not re.search(_OWN_TROUBLE, outcome.words)
        )
        return (
            refuses(outcome.words) or advises or (ending.on_match and bool(subject.event.prevents))
        )
    if open_ended or any(other.answer.decision or other.answer.effects for other in outcomes):
        return ending.exits and ending.sure and refuses(outcome.words)
    computed = any(UNKNOWN in other.stdout.split("\n") for other in endings)
    return not computed and (refuses(outcome.words) or addresses(ending.stdout))


def _masked(subject: HookContext) -> Iterator[Finding]:
    """The command line throws away the exit code with which its script blocks."""
    command = subject.hook.action.strip()
    tail = re.search(
        r"\s*(?:(?<![&>])&|(?:\|\||;)\s*(?:true|:|exit 0)|(?<!\|)\|\s*tee [^|;&]*)$", command
    )
    scripts = "".join(piece.text for piece in subject.facts.pieces if piece.path)
    if not tail or re.search(r"exec |\$\?|pipefail", command) or intents_in(scripts):
        return
    if re.search(rf"(?m)^[^#\n]*\bexit[ (]{BLOCKING_EXIT}\b", scripts):
        code = "cannot-block-here" if command.endswith("&") else "exit-code-does-not-block"
        message = f"Its script blocks with exit 2, but {quote(tail[0])} turns that into 0, so {subject.goes_ahead}."
        fix = f"Let the script's code through:\n{command[: tail.start()].removesuffix(' 2>&1')}"
        yield subject.finding(code, "error", message, fix)


def _stop_loop(
    subject: HookContext, endings: list[Act], outcomes: list[Outcome]
) -> Iterator[Finding]:
    blocking = [
        ending
        for ending, outcome in zip(endings, outcomes, strict=True)
        if outcome.answer.decision == "block"
    ]
    flag = subject.loop_flag
    if not blocking or flag in subject.facts.text:
        return
    if sure := [ending for ending in blocking if ending.sure and not subject.facts.opaque]:
        message = (
            "It blocks every stop, whatever the model has done, so the turn cannot end by itself."
        )
        yield subject.finding("stop-loop", "error", message, let_go(subject), sure[0].spot)
    else:
        message = f"It can block a stop and never reads `{flag}`, so a check that keeps failing keeps the turn going."
        yield subject.finding("stop-loop", "note", message, let_go(subject), blocking[0].spot)


def let_go(subject: HookContext) -> str:
    flag, lead = subject.loop_flag, "Let go once it has had its say."
    if subject.hook.type != "command" or flag not in subject.event.example:
        return f"{lead} Count its refusals, and stop at a limit."
    forms = {
        "python": f'if payload.get("{flag}"): sys.exit(0)',
        "node": f"if (payload.{flag}) process.exit(0);",
    }
    if line := forms.get("".join(piece.language for piece in subject.facts.pieces[-1:])):
        return f"{lead} With `payload` as the JSON read from stdin, start with:\n{line}"
    holds = "= true" if isinstance(subject.event.example[flag], bool) else "-gt 0"
    if not subject.facts.reads_stdin:
        return f'{lead} Start with:\n[ "$(jq .{flag})" {holds} ] && exit 0'
    line = f'payload=$(cat); [ "$(printf %s "$payload" | jq .{flag})" {holds} ] && exit 0'
    return f"{lead} Start with this, and read from `$payload` below it:\n{line}"
