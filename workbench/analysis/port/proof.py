"""Firing the same steps before and after a port."""

from dataclasses import replace
from typing import Any, Literal, NamedTuple

from workbench.adapter.probe import moment_of
from workbench.adapter.selection import is_same_tool
from workbench.analysis.call_results import CallResult
from workbench.analysis.call_runner import CallRunner
from workbench.analysis.expectations import Expectation
from workbench.analysis.parallel import in_parallel
from workbench.analysis.row_files import fire_row
from workbench.analysis.suite_files import Suite
from workbench.engine.answers import STRENGTH
from workbench.engine.jobs import StopFlag
from workbench.engine.runtime import Runtime
from workbench.engine.steps import Batch, Call, Event, Step, rebased
from workbench.errors import WorkbenchError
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
        if self.after is None or self.before.held or self.after.held:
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
        return STRENGTH[result.verdict]
    return 0


def prove(workspace: Workspace, ported: Workspace, suite: Suite) -> list[Trial]:
    with suite.applied_to(workspace) as old, suite.applied_to(ported) as new:
        before = CallRunner(old)
        after = CallRunner(new)

        def fire(row: Expectation, cancel: StopFlag) -> Trial:
            result = fire_row(before, row, cancel)
            try:
                translated = translate_step(old, new, row.step)
            except WorkbenchError:
                return Trial(result, None)
            return Trial(result, fire_row(after, replace(row, step=translated), cancel))

        rows = (row for _, row in suite.rows())
        return list(in_parallel(old.host, fire, rows, None, "Proving", suite.size))


def translate_step(old: Workspace, new: Workspace, step: Step) -> Step:
    """The same step in the new runtime's terms. WorkbenchError if it has no such step."""
    moved: Step = rebased(step, f"{old.project}/", f"{new.project}/")
    if old.runtime is new.runtime:
        return moved
    if isinstance(moved, Batch):
        return Batch(tuple(_translate_call(old.runtime, new.runtime, call) for call in moved.calls))
    if isinstance(moved, Call):
        return _translate_call(old.runtime, new.runtime, moved)
    if isinstance(moved, Event):
        return _translate_event(old.runtime, new.runtime, moved)
    return moved


def _translate_call(old: Runtime, new: Runtime, call: Call) -> Call:
    if call.neutral:
        return call
    neutral = old.neutral(call.tool, call.input)
    # A runtime with no tool for reading does it through the shell.
    if neutral and (neutral.tool in new.actions or neutral.tool == "read"):
        return call.replace(tool=neutral.tool, input=neutral.input, neutral=True)
    for spec in new.tools.values():
        if not is_same_tool(call.tool, spec):
            continue
        if not spec.example.keys() <= call.input.keys():
            raise WorkbenchError(f"{new.title}'s {spec.name} takes another input than {call.tool}.")
        return call.replace(tool=spec.name)
    if call.tool not in old.tools and old.mcp_prefix == new.mcp_prefix:
        return call  # an MCP tool, which has the same name on both
    raise WorkbenchError(f"{new.title} has no tool like {call.tool}.")


def _translate_event(old: Runtime, new: Runtime, step: Event) -> Step:
    spec = old.event(step.name)
    moment = moment_of(old, spec.name)
    if moment is None or moment not in new.moments:
        raise WorkbenchError(f"{new.title} has no event like {step.name}.")
    fields = {**spec.example, **step.fields}
    if moment == "before_tool" and isinstance(fields.get("tool_input"), dict):
        return _translate_call(old, new, Call(str(fields.get("tool_name")), fields["tool_input"]))
    event = new.moments[moment]
    shared_fields = {key: value for key, value in step.fields.items() if key in event.example}
    return Event(event.name, shared_fields)
