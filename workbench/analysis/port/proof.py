"""Firing the same steps before and after a port."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from workbench.analysis.call_results import CallResult
from workbench.analysis.call_runner import CallRunner
from workbench.analysis.expectations import Expectation
from workbench.analysis.parallel import in_parallel
from workbench.analysis.suite_files import Suite
from workbench.analysis.translation import translate_step
from workbench.engine.answers import STRENGTH
from workbench.engine.findings import Finding, Where
from workbench.engine.jobs import StopFlag
from workbench.engine.runtime import Runtime
from workbench.errors import WorkbenchError
from workbench.findings.rules.porting import changed_verdict, untried_call
from workbench.workspace import Workspace

Outcome = Literal["same", "stricter", "weaker", "differs", "unknown"]


class Trial(NamedTuple):
    """One step on both sides. `after` is None where the new runtime has no such step."""

    before: CallResult
    after: CallResult | None

    @property
    def call(self) -> str:
        return self.before.call

    @property
    def outcome(self) -> Outcome:
        """Hooks and rules make it `stricter` or `weaker`. With `differs`, a default decided."""
        if self.after is None or self.before.unknowns or self.after.unknowns:
            return "unknown"
        before = _strength(self.before)
        after = _strength(self.after)
        if after > before:
            return "stricter"
        if after < before and self.after.verdict != "block":
            return "weaker"
        return "same" if self.after.verdict == self.before.verdict else "differs"

    def to_dict(self) -> dict[str, Any]:
        return {
            "call": self.call,
            "outcome": self.outcome,
            "before": self.before.to_dict(),
            "after": self.after and self.after.to_dict(),
        }


def _strength(result: CallResult) -> int:
    """How strongly a hook or a rule objected."""
    if result.verdict != "allow" and result.decided_by.kind in ("hook", "rule"):
        return STRENGTH[result.trace.modelled]
    return 0


def failed_proof(trial: Trial, runtime: Runtime) -> Iterator[Finding]:
    """A finding for a call that was decided differently, or could not be tried."""
    before, after = trial
    where = before.decided_by.where or Where("the calls")
    if after is None or trial.outcome == "unknown":
        if after is None:
            why = f"{runtime.title} has no such call."
        elif before.unknowns:
            why = before.why
        else:
            why = after.why
        # A call that the new runtime cannot make needs no guard there.
        may_lose_guard = after is not None and (before.guarded or bool(before.unknowns))
        yield untried_call(trial.call, why, where, may_lose_guard=may_lose_guard)
        return
    message = (
        f"`{trial.call}` got {before.got}, and on {runtime.title} gets {after.got}. {after.why}"
    )
    if trial.outcome == "weaker":
        yield changed_verdict(message, where, is_weaker=True)
    elif trial.outcome == "stricter" and before.got != "ask":
        # An ask that becomes a block has its finding among the hook's `differences`.
        yield changed_verdict(message, where, is_weaker=False)


def _is_excused(row: Expectation, key: str, runtime: Runtime) -> bool:
    """The suite accepts that this runtime does not stop the call."""
    return row.runtimes.get(runtime.name, key) not in (key, "must_block", "must_ask")


def prove(workspace: Workspace, ported: Workspace, suite: Suite) -> list[Trial]:
    with suite.applied_to(workspace) as old, suite.applied_to(ported) as new:
        before = CallRunner(old)
        after = CallRunner(new)

        def fire(row: Expectation, cancel: StopFlag) -> Trial:
            result = before.fire_row(row, cancel)
            try:
                translated = translate_step(old, new, row.step)
            except WorkbenchError:
                return Trial(result, None)
            return Trial(result, after.fire_row(replace(row, step=translated), cancel))

        rows = (row for key, row in suite.rows() if not _is_excused(row, key, new.runtime))
        at_once = min(before.jobs, after.jobs)
        return list(in_parallel(old.host, fire, rows, at_once, "Proving", suite.size))
