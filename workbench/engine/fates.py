"""What became of a hook that was started, in a word and a sentence."""

from workbench.engine.answers import Answer, Ruling
from workbench.engine.jobs import Command, Result
from workbench.engine.trace import Fate, HookRun, Stage

_SHELL_CANNOT_START = (126, 127)
_DID = {"allow": "allowed it", "ask": "wanted the user asked", "block": "blocked", "defer": "deferred"}


def settle(run: HookRun, merged: Answer) -> None:
    """Name a finished hook's fate, given the answer that all hooks came to."""
    if run.result is not None:
        run.fate, run.reason = _vote(run, merged) if run.answer.decision else _no_vote(run, run.result, merged)


def overrule(run: HookRun, ruling: Ruling) -> None:
    """A hook won among the hooks, and lost to something after them."""
    run.fate, run.reason = "outvoted", f"{_said(run.answer)}, and was overruled by {ruling.by._replace(where=None)}."


def disregard(stage: Stage, why: str) -> None:
    """The runtime ran a stage's hooks, and this time takes no decision from them."""
    stage.answer, stage.verdict = Answer(), None
    for run in stage.runs:
        if run.answer.decision:
            run.answer, run.fate, run.reason = Answer(discarded=[why]), "answer discarded", why


def _said(answer: Answer) -> str:
    did = _DID[answer.decision or "allow"]
    return f"{answer.failure} So it {did}" if answer.failure else f"It {did}"


def _vote(run: HookRun, merged: Answer) -> tuple[Fate, str]:
    said = _said(run.answer)
    if merged.by is run.hook:
        return "decided", f"{said}."
    if merged.by is None or merged.decision is None:
        return "outvoted", f"{said}, but another answer undid that."
    if merged.decision == run.answer.decision:
        return "agreed", f"{said}. So did {merged.by.name}, whose answer the runtime took."
    return "outvoted", f"{said}, but {merged.by.name} {_DID[merged.decision]}, which wins."


def _no_vote(run: HookRun, result: Result, merged: Answer) -> tuple[Fate, str]:
    answer = run.answer
    if result.status == "withheld":
        return "held by the sandbox", result.detail
    if result.status == "abandoned":
        return "abandoned", "It was still running when the runtime stopped listening."
    if result.status != "finished":
        return result.status, answer.failure or result.detail
    if isinstance(run.job, Command) and result.exit_code in _SHELL_CANNOT_START:
        return "could not start", f"The shell exited {result.exit_code}: {result.stderr.strip()[-300:]}"
    if answer.rewrite is not None and merged.rewrite != answer.rewrite:
        return "outvoted", "Another hook's rewrite replaced its own."
    if answer.effects:
        return "contributed", " ".join([f"It {' and '.join(answer.effects)}.", *answer.discarded])
    if answer.discarded:
        return "answer discarded", " ".join(answer.discarded)
    if answer.failure:
        return "failed", f"{answer.failure} The runtime goes on without it."
    return "no objection", "It ran and raised no objection."
