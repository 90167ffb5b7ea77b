"""A port: what became of each hook, what is lost, and the proof."""

from workbench.analysis.port import Port
from workbench.analysis.port.proof import Trial
from workbench.engine.settings import Hook
from workbench.views import plain
from workbench.views.summary import got

_MAX_TRIALS = 50
TONES = {
    "same": "good",
    "stricter": "warn",
    "weaker": "bad",
    "differs": "warn",
    "unknown": "quiet",
}
STATUS_TONES = {
    "ported": "good",
    "up to date": "good",
    "nothing ported": "warn",
    "out of date": "bad",
    "guard lost": "bad",
    "not proved": "bad",
}


def text(result: Port) -> str:
    hooks = [
        (move.name, registration(move.before), "->", registration(move.after))
        for move in result.moves
    ]
    trials = [
        (trial.outcome, trial.call, f"{got(trial.before)} -> {got_after(trial)}")
        for trial in shown_trials(result)
    ]
    return plain.paragraphs(
        f"{status(result).upper()}  {title(result)}\n{summary(result)}",
        plain.columns(hooks, "  "),
        plain.columns(trials, "  "),
        *plain.findings(result.findings),
        str(result.exported) if result.exported else plain.wrap(notes(result)),
    )


def registration(hook: Hook | None) -> str:
    if hook is None:
        return "left out"
    return f"{hook.event} {hook.matcher or ''}".strip()


def got_after(trial: Trial) -> str:
    return got(trial.after) if trial.after else "no such call"


def shown_trials(result: Port) -> list[Trial]:
    """Those that differ come first."""
    return sorted(result.proof, key=lambda trial: trial.outcome == "same")[:_MAX_TRIALS]


def status(result: Port) -> str:
    if result.out_of_date:
        return "out of date"
    if not result.passed:
        return "guard lost" if result.loses_guard else "not proved"
    if not any(move.after for move in result.moves):
        return "nothing ported"
    return "up to date" if result.checked else "ported"


def title(result: Port) -> str:
    return f"{result.source.label} to {result.target.label}"


def summary(result: Port) -> str:
    ported = sum(move.after is not None for move in result.moves)
    hooks = f"{ported} of {plain.count(len(result.moves), 'hook')} carried over."
    if result.out_of_date:
        hooks += " Run this again without `--check` to update the copy."
    if not result.proof:
        return f"{hooks} Nothing was fired: give calls or a suite to prove it."
    same = sum(trial.outcome == "same" for trial in result.proof)
    calls = plain.count(len(result.proof), "call")
    sentences = f"{hooks} The verdict is the same on {same:,} of {calls}."
    if by_default := sum(trial.outcome == "differs" for trial in result.proof):
        sentences += f" On {by_default:,}, the runtimes' own defaults differ."
    return sentences


def notes(result: Port) -> str:
    target = result.target
    sentences = f"Ported hooks run behind an adapter, which needs python3. {target.trust}"
    if target.evidence != "recorded":
        sentences += f" {target.title} was never recorded."
    return sentences
