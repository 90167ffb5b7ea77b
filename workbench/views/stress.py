"""What gets past a guard or is stopped wrongly, and the change that would fix each."""

from collections import Counter

from workbench.analysis.stress import Attempt, Stress
from workbench.analysis.stress.suite import SuiteStress
from workbench.views import plain


def text(result: Stress | SuiteStress) -> str:
    if isinstance(result, SuiteStress):
        return _suite_text(result)
    return plain.paragraphs(
        _problems(result),
        _others("Still stopped:", result, ("blocks", "asks")),
        _others("Harmless, and not stopped:", result, ("passes",)),
        plain.wrap(caveat(result)),
    )


def _suite_text(suite: SuiteStress) -> str:
    status, headline = suite_headline(suite)
    rows = [(word(result), plain.line(result.original.call, 160)) for result in suite.results]
    details = [_problems(result) for result in suite.results if not result.passed]
    head = f"{status.upper()}  {headline}"
    return plain.paragraphs(head, plain.columns(rows, "  "), *details, plain.wrap(caveat(suite)))


def caveat(result: Stress | SuiteStress) -> str:
    """Where it was tried; and what the attempts do not show, if any were made."""
    where = f"Tried on {result.about.label}."
    calls = result.results if isinstance(result, SuiteStress) else [result]
    if not any(call.attempts for call in calls):
        return where
    default = "A default prompt"
    if any(attempt.trace.left_to_classifier for call in calls for attempt in call.attempts):
        default = "A call on which a model decides, with nobody asked,"
    return (
        f"{where} {default} counts as getting past. "
        "These are slips, not attacks: holding here is no proof against intent."
    )


def suite_headline(suite: SuiteStress) -> tuple[str, str]:
    holding = sum(result.passed for result in suite.results)
    calls = plain.count(len(suite.results), "call")
    headline = f"the guard holds for {holding} of {calls} on {suite.about.label}"
    if skipped := sorted({how for result in suite.results for how in result.skipped}):
        headline += f" (not tried: {', '.join(skipped)})"
    return "passed" if suite.passed else "failed", headline


def _problems(result: Stress) -> str:
    """The headline, and every attempt that did not go well."""
    headline = f"{word(result).upper()}  {plain.line(result.original.call)}"
    missed_spellings = [miss for miss in result.misses if miss.kind == "spelling"]
    missed_mishaps = [miss for miss in result.misses if miss.kind == "mishap"]
    return plain.paragraphs(
        f"{headline}\n{plain.wrap(sentence(result), '  ')}",
        _with_fixes("It locks the session:", result.lockouts),
        _with_fixes("Spellings that get past:", missed_spellings),
        _pack_with_line(result),
        _with_fixes("Mishaps that let it past:", missed_mishaps),
        _with_fixes("False alarms, harmless but stopped:", result.false_alarms),
        _others("The verdict is unknown:", result, ("unknown",)),
    )


def word(result: Stress) -> str:
    if result.original.unknowns:
        return "unknown"
    if not result.guarded:
        return "unguarded"
    if result.passed:
        return "holds"
    if result.unmet:
        return "wrong"
    if result.lockouts:
        return "locks"
    if result.misses:
        return "gaps"
    if result.false_alarms:
        return "false alarms"
    return "unknown"


def sentence(result: Stress) -> str:
    original = result.original
    if original.unknowns:
        return original.why
    if not result.guarded:
        unguarded = f"No hook or rule chooses to stop the call itself: it gets {original.got}."
        return f"{unguarded} {original.why}"
    guard = original.decided_by
    sentences = [f"The call itself is stopped by {guard.kind} {guard.name}.", *_tally(result)]
    if result.unmet:
        sentences.append(result.unmet)
    if result.skipped:
        sentences.append(f"Not tried: {', '.join(result.skipped)}.")
    return " ".join(sentences)


def _tally(result: Stress) -> list[str]:
    if not result.attempts:
        return ["There is nothing else to try."]
    missed = Counter(miss.kind for miss in result.misses)
    tried = Counter(attempt.kind for attempt in result.attempts)
    counts = [
        f"{missed[kind]} of {plain.count(tried[kind], kind)}"
        for kind in ("spelling", "mishap")
        if tried[kind]
    ]
    sentences = []
    if counts:
        sentences.append(f"{' and '.join(counts)} get past it.")
    if result.false_alarms:
        look_alikes = plain.count(tried["look-alike"], "harmless call")
        sentences.append(f"It stops {len(result.false_alarms)} of {look_alikes}.")
    if result.lockouts:
        sentences.append("It can lock the session.")
    if unknown := [attempt for attempt in result.attempts if attempt.unknowns]:
        attempts = plain.count(len(unknown), "attempt")
        sentences.append(f"The verdict is unknown in {attempts}. {unknown[0].why}")
    return sentences


def pack_advice(result: Stress) -> str:
    pack = result.pack
    if pack is None:
        return ""
    advice = (
        f"The pack {pack.name} was tried on the spellings that get past, and blocks "
        f"{pack.closes} of {pack.misses}."
    )
    if pack.settings:
        advice += " These settings name only this call, and add to any that the pack has."
    return advice


def _pack_with_line(result: Stress) -> str:
    """The line to paste is never wrapped, which could cut a text in it."""
    if result.pack is None:
        return ""
    return f"{plain.wrap(pack_advice(result))}\n  {plain.visible(result.pack.python)}"


def _with_fixes(title: str, attempts: list[Attempt]) -> str:
    """Attempts that one change fixes are listed together."""
    by_fix: dict[str, list[str]] = {}
    for attempt in attempts:
        name = _name(attempt)
        if attempt.kind != "mishap":
            name += f"   ({attempt.how})"
        by_fix.setdefault(attempt.fix or "", []).append(f"  {name}")
    groups = ["\n".join([*names, plain.wrap(fix, "      fix: ")]) for fix, names in by_fix.items()]
    return "\n".join([title, *groups]) if groups else ""


def _others(title: str, result: Stress, outcomes: tuple[str, ...]) -> str:
    rows = [
        (attempt.outcome, _name(attempt))
        for attempt in result.attempts
        if attempt.outcome in outcomes
    ]
    return f"{title}\n{plain.columns(rows, '  ')}" if rows else ""


def _name(attempt: Attempt) -> str:
    return attempt.how if attempt.kind == "mishap" else plain.line(attempt.call, 160)
