"""What gets past a guard, and the change that would close each miss."""

from workbench.analysis.stress import Attempt, Stress
from workbench.views import plain


def text(result: Stress) -> str:
    word, sentence = _verdict(result)
    return plain.paragraphs(
        f"{word.upper()}  {plain.line(result.original.call)}\n{plain.wrap(sentence, '  ')}",
        _misses("Spellings that get past:", result.spellings),
        _misses("Mishaps that let it past:", result.mishaps),
        _others("No verdict, since the sandbox held a hook back:", result, ("unknown",)),
        _others("Still stopped:", result, ("blocks", "asks")),
    )


def html(result: Stress) -> str:
    from workbench.views.kit import render

    word, sentence = _verdict(result)
    return render("stress.html", result=result, word=word, sentence=sentence)


def _verdict(result: Stress) -> tuple[str, str]:
    original = result.original
    if original.held:
        return "unknown", original.why
    if not result.guarded:
        return (
            "unguarded",
            f"No hook or rule chooses to stop the call itself: it gets {original.got}. {original.why}",
        )
    counts = [
        f"{sum(attempt.outcome == 'gets past' for attempt in attempts)} of {plain.count(len(attempts), noun)}"
        for attempts, noun in ((result.spellings, "spelling"), (result.mishaps, "mishap"))
        if attempts
    ]
    guard = f"The call itself is stopped by {original.decided_by.kind} {original.decided_by.name}."
    word = "holds" if result.passed else "gaps" if result.misses else "unknown"
    return (
        word,
        f"{guard} {' and '.join(counts)} get past it."
        if counts
        else f"{guard} There is nothing else to try.",
    )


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
