"""Firing the same steps before and after a port."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from workbench.adapter.selection import alike
from workbench.analysis.call_results import CallResult
from workbench.analysis.call_runner import CallRunner
from workbench.analysis.parallel import in_parallel
from workbench.engine.answers import STRENGTH
from workbench.engine.jobs import StopFlag
from workbench.engine.runtime import Runtime
from workbench.engine.steps import Batch, Call, Event, Step, rebased
from workbench.errors import WorkbenchError
from workbench.workspace import Workspace

Outcome = Literal["same", "stricter", "weaker", "unknown"]


class Trial(NamedTuple):
    """One step on both sides. `after` is None where the new runtime has no such step."""

    before: CallResult
    after: CallResult | None

    @property
    def call(self) -> str:
        return self.before.call

    @property
    def outcome(self) -> Outcome:
        """What hooks and rules decided; a runtime's own prompts and refusals do not count."""
        if self.after is None or self.before.held or self.after.held:
            return "unknown"
        before, after = _strength(self.before), _strength(self.after)
        if before > after and self.after.verdict == "block":
            return "same"
        return "same" if before == after else "weaker" if before > after else "stricter"

    def to_dict(self) -> dict[str, Any]:
        after = self.after and self.after.to_dict()
        return {
            "call": self.call,
            "outcome": self.outcome,
            "before": self.before.to_dict(),
            "after": after,
        }


def _strength(shot: CallResult) -> int:
    objected = shot.verdict != "allow" and shot.decided_by.kind in ("hook", "rule")
    return STRENGTH[shot.verdict] if objected else 0


def prove(workspace: Workspace, ported: Workspace, steps: Iterable[Step]) -> list[Trial]:
    before, after = CallRunner(workspace), CallRunner(ported)

    def fire(step: Step, cancel: StopFlag) -> Trial:
        try:
            same = step_for(workspace, ported, step)
        except WorkbenchError:
            return Trial(before.call(step, cancel), None)
        return Trial(before.call(step, cancel), after.call(same, cancel))

    return list(in_parallel(fire, steps, None, "Proving"))


def step_for(workspace: Workspace, other: Workspace, step: Step) -> Step:
    """A step in terms that the other bench's runtime knows; WorkbenchError if it has none."""
    moved: Step = rebased(step, f"{workspace.project}/", f"{other.project}/")
    if isinstance(moved, Batch):
        return Batch(
            tuple(_call_for(workspace.runtime, other.runtime, call) for call in moved.calls)
        )
    if isinstance(moved, Event) and other.runtime is not workspace.runtime:
        return _event_for(workspace.runtime, other.runtime, moved)
    return _call_for(workspace.runtime, other.runtime, moved) if isinstance(moved, Call) else moved


def _call_for(old: Runtime, new: Runtime, call: Call) -> Call:
    if call.neutral or old is new:
        return call
    if (neutral := old.neutral(call.tool, call.input)) and (
        neutral.tool in new.actions or neutral.tool == "read"
    ):
        return call.replace(tool=neutral.tool, input=neutral.input, neutral=True)
    for spec in (spec for spec in new.tools.values() if alike(call.tool, spec)):
        if not spec.example.keys() <= call.input.keys():
            raise WorkbenchError(f"{new.title}'s {spec.name} takes another input than {call.tool}.")
        return call.replace(tool=spec.name)
    if call.tool not in old.tools and old.mcp_prefix == new.mcp_prefix:
        return call
    raise WorkbenchError(f"{new.title} has no tool like {call.tool}.")


def _event_for(old: Runtime, new: Runtime, step: Event) -> Step:
    spec = old.event(step.name)
    moment = old.events[spec.same_as or spec.name].moment
    if moment is None or moment not in new.moments:
        raise WorkbenchError(f"{new.title} has no event like {step.name}.")
    fields = {**spec.example, **step.fields}
    if moment == "before_tool" and isinstance(fields.get("tool_input"), dict):
        return _call_for(old, new, Call(str(fields.get("tool_name")), fields["tool_input"]))
    event = new.moments[moment]
    return Event(
        event.name, {key: value for key, value in step.fields.items() if key in event.example}
    )
