"""The verdicts that a change of policy flips."""

from workbench.analysis.diff import Diff, Flip
from workbench.views import kit, plain

_MOST_ROWS = 100


def text(result: Diff) -> str:
    rows = [
        (f"{flip.before.got} -> {flip.after.got}", flip.call, why(flip))
        for flip in result.flips[:_MOST_ROWS]
    ]
    headline = f"{_word(result).upper()}  {_headline(result)}"
    return plain.paragraphs(headline, plain.columns(rows, "  "), plain.wrap(_notes(result)))


def html(result: Diff) -> str:
    return kit.render(
        "diff.html",
        flips=result.flips[:_MOST_ROWS],
        why=why,
        word=_word(result),
        headline=_headline(result),
        notes=_notes(result),
    )


def why(flip: Flip) -> str:
    """The reason of the side on which a hook or a rule decided."""
    if flip.before.guarded and flip.after.decided_by.kind not in ("hook", "rule"):
        return f"Before: {flip.before.why}"
    return f"After: {flip.after.why}"


def _word(result: Diff) -> str:
    if result.flipped:
        return "changed"
    if result.unknown:
        return "unknown"
    return "same"


def _headline(result: Diff) -> str:
    return f"{result.flipped:,} of {plain.count(result.total, 'verdict')} flipped"


def _notes(result: Diff) -> str:
    notes = []
    unlisted = result.flipped - len(result.flips[:_MOST_ROWS])
    if unlisted:
        notes.append(f"Not listed: {plain.count(unlisted, 'more flip')}.")
    if result.unknown:
        calls = plain.count(result.unknown, "call")
        notes.append(f"The sandbox held a hook back, so that there is no verdict, on {calls}.")
    if result.damaged:
        notes.append(f"The transcript has {plain.count(result.damaged, 'damaged line')}.")
    return " ".join(notes)
