"""The verdicts that a change of policy flips."""

from workbench.analysis.diff import Diff, Flip
from workbench.views import plain

_MOST_ROWS = 100


def text(result: Diff) -> str:
    rows = [
        (f"{flip.before.got} -> {flip.after.got}", flip.call, why(flip))
        for flip in result.flips[:_MOST_ROWS]
    ]
    headline = f"{_word(result).upper()}  {_headline(result)}"
    return plain.paragraphs(headline, plain.columns(rows, "  "), plain.wrap(_notes(result)))


def html(result: Diff) -> str:
    from workbench.views.kit import render

    words = {"word": _word(result), "headline": _headline(result), "notes": _notes(result)}
    return render("diff.html", flips=result.flips[:_MOST_ROWS], why=why, **words)


def why(flip: Flip) -> str:
    """The reason of the side on which a hook or a rule decided."""
    lost = flip.before.guarded and flip.after.decided_by.kind not in ("hook", "rule")
    return f"Before: {flip.before.why}" if lost else f"After: {flip.after.why}"


def _word(result: Diff) -> str:
    return "changed" if result.flipped else "unknown" if result.unknown else "same"


def _headline(result: Diff) -> str:
    return f"{result.flipped:,} of {plain.count(result.total, 'verdict')} flipped"


def _notes(result: Diff) -> str:
    counted = {
        "Not listed: {}.": (result.flipped - len(result.flips[:_MOST_ROWS]), "more flip"),
        "The sandbox held a hook back, so that there is no verdict, on {}.": (
            result.unknown,
            "call",
        ),
        "The transcript has {}.": (result.damaged, "damaged line"),
    }
    return " ".join(note.format(plain.count(*count)) for note, count in counted.items() if count[0])
