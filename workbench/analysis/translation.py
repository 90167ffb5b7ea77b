"""Carrying a bench and its steps over to another runtime, for diff, compare and port."""

from collections.abc import Iterable
from dataclasses import replace

from workbench.adapter.probe import moment_of
from workbench.adapter.selection import is_same_tool
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook
from workbench.engine.steps import Batch, Call, Event, Step, rebased
from workbench.errors import WorkbenchError
from workbench.workspace import Workspace
from workbench.workspace.drafts import Draft


def workspace_for(
    old: Workspace, runtime: Runtime, drafts: Iterable[Draft]
) -> tuple[Workspace, list[Hook]]:
    """Return a workspace with these hooks alone, and the hooks on disk that it leaves out."""
    new = old.copy(old.state.for_runtime(runtime, drafts))
    on_disk = [hook for hook in new.load().settings.hooks if hook.name not in new.state.drafts]
    new.state.removed = {hook.name for hook in on_disk}
    return new, on_disk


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
        return replace(call, tool=neutral.tool, input=neutral.input, neutral=True)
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
