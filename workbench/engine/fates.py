"""What became of each hook, in a word and a sentence. This is the only place that sets a fate.

It works from what the pipeline recorded on each run and stage, once the session is over.
"""

from workbench.engine.answers import Answer
from workbench.engine.jobs import Command, Result
from workbench.engine.settings import Hook
from workbench.engine.stages import Fate, HookRun, Stage

_SHELL_CANNOT_START = (126, 127)  # not executable, and not found
_DID = {
    "allow": "allowed it",
    "ask": "wanted the user asked",
    "block": "blocked",
    "defer": "deferred",
}


def assign_fates(stage: Stage) -> None:
    """Set `fate` and `reason` on every run of a stage."""
    for run in stage.runs:
        run.fate, run.reason = _fate_of(run, stage)
        if run.callback:
            run.reason = f"{run.callback}(): {run.reason}"


def idle_run(hook: Hook) -> HookRun:
    """The run of a hook whose event did not fire."""
    run = HookRun(hook, selection=f"Its event, {hook.event}, did not fire.")
    assign_fates(Stage("event", hook.event, runs=[run]))
    return run


def _fate_of(run: HookRun, stage: Stage) -> tuple[Fate, str]:
    if not run.hook.enabled:
        return "switched off", "It is switched off in this bench."
    if run.hook.unloaded:
        return "not loaded", run.hook.unloaded
    if twin := run.duplicate_of:
        return "duplicate", f"It equals {twin.name} ({twin.where}), which runs for both."
    if run.outlasted:
        return "abandoned", "It ran in the background, and outlasted the session."
    if run.result is None:
        return "not selected", run.selection
    if run.ignored:
        return "answer discarded", run.ignored
    if run.answer.decision or run.continued_turn:
        return _with_decision(run, stage)
    return _without_decision(run, run.result, stage)


def _with_decision(run: HookRun, stage: Stage) -> tuple[Fate, str]:
    merged = _merged_for(run, stage)
    decision = run.answer.decision or "block"  # keeping a turn going blocks its stop
    did = f"It {_DID[decision]}"
    if run.continued_turn:
        did = f"It {' and '.join(run.answer.effects)}"
    elif run.answer.failure:
        did = f"{run.answer.failure} So it {_DID[decision]}"

    # First among the hooks of its event.
    fate: Fate
    if run.continued_turn or (merged.by is run.hook and merged.decision == decision):
        fate, reason = "decided", f"{did}."
    elif merged.by is run.hook:
        return "outvoted", f"It said {decision}, but another of its callbacks undid that."
    elif merged.by is None or merged.decision is None:
        return "outvoted", f"{did}, but another answer undid that."
    elif merged.decision == decision:
        fate, reason = "agreed", f"{did}. So did {merged.by.name}, whose answer the runtime took."
    else:
        return "outvoted", f"{did}, but {merged.by.name} {_DID[merged.decision]}, which wins."

    # Then against what came after them: permission rules, later events, a cap on blocks.
    final = stage.final_ruling
    if final and final.verdict != decision:
        return "outvoted", f"{did}, and was overruled by {final.by._replace(where=None)}."
    if final and fate == "decided" and not final.by.is_hook(run.hook):
        return "agreed", f"{reason} So did {final.by}."
    return fate, reason


def _without_decision(run: HookRun, result: Result, stage: Stage) -> tuple[Fate, str]:
    answer = run.answer
    if result.status == "withheld":
        return "held by the sandbox", result.detail
    if result.status == "not run":
        return "not run", result.detail
    if result.status == "abandoned":
        return "abandoned", "It was still running when the runtime stopped listening."
    if result.status != "finished":
        return result.status, answer.failure or result.detail
    if isinstance(run.job, Command) and result.exit_code in _SHELL_CANNOT_START:
        complaint = result.stderr.strip()[-300:]
        return "could not start", f"The shell exited {result.exit_code}: {complaint}"
    replaced = answer.rewrite is not None and _merged_for(run, stage).rewrite != answer.rewrite
    if replaced and not run.passed_on:
        return "outvoted", "Another hook's rewrite replaced its own."
    if answer.effects:
        return "contributed", " ".join([f"It {' and '.join(answer.effects)}.", *answer.discarded])
    if answer.discarded:
        return "answer discarded", " ".join(answer.discarded)
    if answer.failure:
        after = run.after_failure or "The runtime goes on without it."
        return "failed", f"{answer.failure} {after}"
    return "no objection", "It ran and raised no objection."


def _merged_for(run: HookRun, stage: Stage) -> Answer:
    """A background hook answers after its event is over, so it is merged with no other."""
    return run.answer if run.hook.background else stage.answer
