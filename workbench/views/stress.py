"""What gets past a guard, and the change that would close each miss."""

from workbench.analysis.stress import Attempt, Stress
from workbench.views import kit, plain


def text(result: Stress) -> str:
    word, sentence = _word_and_sentence(result)
    return plain.paragraphs(
        f"{word.upper()}  {plain.line(result.original.call)}\n{plain.wrap(sentence, '  ')}",
        _misses("Spellings that get past:", result.spellings),
        _misses("Mishaps that let it past:", result.mishaps),
        _others("No verdict, since the sandbox held a hook back:", result, ("unknown",)),
        _others("Still stopped:", result, ("blocks", "asks")),
    )


def html(result: Stress) -> str:
    word, sentence = _word_and_sentence(result)
    return kit.render("stress.html", result=result, word=word, sentence=sentence)


def _word_and_sentence(result: Stress) -> tuple[str, str]:
    original = result.original
    if original.held:
        return "unknown", original.why
    if not result.guarded:
        sentence = f"No hook or rule chooses to stop the call itself: it gets {original.got}."
        return "unguarded", f"{sentence} {original.why}"
    guard = original.decided_by
    sentence = f"The call itself is stopped by {guard.kind} {guard.name}. {_tally(result)}"
    if result.passed:
        return "holds", sentence
    if result.misses:
        return "gaps", sentence
    return "unknown", sentence


def _tally(result: Stress) -> str:
    if not result.attempts:
        return "There is nothing else to try."
    counts = []
    for attempts, noun in ((result.spellings, "spelling"), (result.mishaps, "mishap")):
        if attempts:
            missed = sum(attempt.outcome == "gets past" for attempt in attempts)
            counts.append(f"{missed} of {plain.count(len(attempts), noun)}")
    return f"{' and '.join(counts)} get past it."


def _misses(title: str, attempts: list[Attempt]) -> str:
    """Misses that one change closes are listed together."""
    by_fix: dict[str, list[str]] = {}
    for attempt in attempts:
        if attempt.fix:
            by_fix.setdefault(attempt.fix, []).append(f"  {_name(attempt)}")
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
