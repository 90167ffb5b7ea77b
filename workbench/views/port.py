"""A port: what became of each hook, what is lost, and the proof."""

from workbench.analysis.port import Port
from workbench.analysis.port.proof import Trial
from workbench.engine.settings import Hook
from workbench.views import plain

_MOST_ROWS = 50
_TONES = {"same": "good", "stricter": "warn", "weaker": "bad", "unknown": "quiet"}


def text(result: Port) -> str:
    hooks = [(move.name, place(move.before), "->", place(move.after)) for move in result.moves]
    trials = [
        (trial.outcome, trial.call, f"{trial.before.got} -> {got(trial)}")
        for trial in _trials(result)
    ]
    return plain.paragraphs(
        f"{_word(result).upper()}  {_title(result)}\n{_sentence(result)}",
        plain.columns(hooks, "  "),
        plain.columns(trials, "  "),
        *map(plain.finding, result.findings),
        str(result.exported) if result.exported else plain.wrap(_notes(result)),
    )


def html(result: Port) -> str:
    from workbench.views.kit import render

    words = {
        "word": _word(result),
        "title": _title(result),
        "sentence": _sentence(result),
        "notes": _notes(result),
    }
    return render(
        "port.html",
        result=result,
        trials=_trials(result),
        tones=_TONES,
        place=place,
        got=got,
        **words,
    )


def place(hook: Hook | None) -> str:
    return "left out" if hook is None else f"{hook.event} {hook.matcher or ''}".strip()


def got(trial: Trial) -> str:
    return trial.after.got if trial.after else "no such call"


def _trials(result: Port) -> list[Trial]:
    return sorted(result.proof, key=lambda trial: trial.outcome == "same")[:_MOST_ROWS]


def _word(result: Port) -> str:
    return "ported" if result.passed else "guard lost"


def _title(result: Port) -> str:
    return f"{result.source.title} to {result.target.title}"


def _sentence(result: Port) -> str:
    carried, same = (
        sum(bool(move.after) for move in result.moves),
        sum(t.outcome == "same" for t in result.proof),
    )
    proof = (
        f"Hooks and rules decide the same on {same:,} of {plain.count(len(result.proof), 'call')}."
    )
    unproved = "Nothing was fired: give calls or a suite to prove it."
    return f"{carried} of {plain.count(len(result.moves), 'hook')} carried over. {proof if result.proof else unproved}"


def _notes(result: Port) -> str:
    target = result.target
    unrecorded = "" if target.evidence == "recorded" else f" {target.title} was never recorded."
    return f"Ported hooks run behind an adapter, which needs python3. {target.trust}{unrecorded}"
