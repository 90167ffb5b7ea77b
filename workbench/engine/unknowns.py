"""Whether a step's verdict is unknown, and why. This is the only place that decides it.

A verdict is unknown when something that could have changed it was not run, or is not modelled.
A cause comes from one of three places:

    a hook's fate         it had a say, and could not run here, in this step or an earlier one
    `Settings.unknowns`   the loader found it, and it is held against every step
    `Trace.unknowns`      a session met it on the way, and appended it to its step's trace

`settle` keeps the causes that could change a step. Everything above the engine reads the result.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from workbench.engine.findings import Where

if TYPE_CHECKING:  # settings and traces both hold causes
    from workbench.engine.stages import Fate, HookRun
    from workbench.engine.trace import Trace

Reach = Callable[["Trace"], bool]
"""Whether a cause could change a finished step. The step's verdict without it is `modelled`."""

VERIFY = "`workbench verify` shows what the real runtime does."

_COULD_NOT_RUN: "dict[Fate, str]" = {"held by the sandbox": "The sandbox held {} back"}
"""The fates of a hook that the real runtime would have run, each with the words for it."""


def any_step(trace: "Trace") -> bool:
    """A call, or a step with an event that a hook could prevent."""
    return any_call(trace) or any(stage.event and stage.event.prevents for stage in trace.stages)


def any_call(trace: "Trace") -> bool:
    return trace.kind == "call"


def unless_blocked(trace: "Trace") -> bool:
    """For what can object to a step, but cannot overrule the block of a hook or a rule."""
    by = trace.decided_by
    is_blocked = trace.modelled == "block" and by.kind in ("hook", "rule") and not by.by_failure
    return any_step(trace) and not is_blocked


class Unknown(NamedTuple):
    """Something that could decide a step, and that was not run or is not modelled.

    Attributes:
        name: The key, variable, file, mod or hook.
        why: A sentence on what it is, and what it could do.
        advice: A sentence on how to find out.
        verifiable: The real runtime meets it under `verify`, and so can settle the verdict.
        fails_calls: It can refuse a call with what looks like an error of the tool itself.
        is_hook: It is a hook that could not run, and `name` is the hook's.
    """

    name: str
    why: str
    where: Where
    could_change: Reach = any_step
    advice: str = VERIFY
    verifiable: bool = True
    fails_calls: bool = False
    is_hook: bool = False

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "why": self.why, "where": str(self.where), "advice": self.advice}


def settle(trace: "Trace", from_outside: Sequence[Unknown]) -> None:
    """Leave in a finished trace the causes that could change its verdict, and say so in it."""
    if trace.outcome == "skipped":
        trace.unknowns = []  # the model never made this call
        return
    causes = dict.fromkeys([*_hooks_not_run(trace), *trace.unknowns, *from_outside])
    trace.unknowns = [cause for cause in causes if cause.could_change(trace)]
    if not trace.unknowns:
        return
    by_advice: dict[str, list[str]] = {}
    for cause in trace.unknowns:
        by_advice.setdefault(cause.advice, []).append(cause.why)
    trace.why = " ".join(" ".join([*whys, advice]) for advice, whys in by_advice.items())
    if trace.outcome:
        trace.outcome = "unknown"


def left_open(trace: "Trace") -> Iterator[Unknown]:
    """The causes for all later steps: a hook that was not run may end the turn, or change files."""
    return (_never_started(run) for run in trace.runs if run.fate == "not run")


def _never_started(run: "HookRun") -> Unknown:
    """Nothing is known of it, so even a block is in doubt: it might rewrite what was blocked."""
    why = f"Hook {run.name} was not run."
    advice = "Say what it does, or fire this on your own machine."
    return Unknown(run.name, why, run.hook.where, _always, advice, is_hook=True)


def _always(trace: "Trace") -> bool:
    return True


def _hooks_not_run(trace: "Trace") -> Iterator[Unknown]:
    with_a_say = trace.gating_runs() if any_call(trace) else trace.runs
    yield from (_never_started(run) for run in with_a_say if run.fate == "not run")
    for run in trace.gating_runs():
        if words := _COULD_NOT_RUN.get(run.fate):
            why = f"{words.format(run.name)}, so there is no verdict."
            unknown = Unknown(run.name, why, run.hook.where, unless_blocked, run.reason)
            yield unknown._replace(verifiable=False, is_hook=True)  # `verify` has the same sandbox
