"""The verdicts that a change of policy flips."""

from workbench.analysis.diff import Diff, Flip
from workbench.views import plain, summary

MOST_ROWS = 100


def text(result: Diff) -> str:
    rows = [
        (f"{summary.got(flip.before)} -> {summary.got(flip.after)}", flip.call, why(flip))
        for flip in result.flips[:MOST_ROWS]
    ]
    head = f"{word(result).upper()}  {headline(result)}"
    return plain.paragraphs(head, plain.columns(rows, "  "), plain.wrap(notes(result)))


def why(flip: Flip) -> str:
    """The reason of the side on which a hook or a rule decided."""
    if flip.before.guarded and flip.after.decided_by.kind not in ("hook", "rule"):
        return f"Before: {flip.before.why}"
    return f"After: {flip.after.why}"


def word(result: Diff) -> str:
    if result.flipped:
        return "changed"
    if result.unknown:
        return "unknown"
    return "same"


def headline(result: Diff) -> str:
    sides = " and ".join(dict.fromkeys([result.about.label, result.other.label]))
    return f"{result.flipped:,} of {plain.count(result.total, 'verdict')} flipped on {sides}"


def notes(result: Diff) -> str:
    sentences = []
    unlisted = result.flipped - len(result.flips[:MOST_ROWS])
    if unlisted:
        sentences.append(f"Not listed: {plain.count(unlisted, 'more flip')}.")
    if result.unknown:
        calls = plain.count(result.unknown, "call")
        sentences.append(f"The verdict is unknown on {calls}.")
        sentences += (unknown.why for unknown in result.unknowns)
        sentences += dict.fromkeys(unknown.advice for unknown in result.unknowns)
    if result.damaged:
        sentences.append(f"The transcript has {plain.count(result.damaged, 'damaged line')}.")
    return " ".join(sentences)
