"""A hook as it is being written, and what a runtime allows it to have."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from workbench.engine.runtime import Runtime
from workbench.engine.tables import EventSpec
from workbench.errors import WorkbenchError
from workbench.formats.schema import FieldSpec
from workbench.notebook.fields import text_of, value_of
from workbench.workspace import Workspace, composing
from workbench.workspace.drafts import Draft

SCRIPT = "script"
"""The kind of a command hook that has a script of its own."""


class Form(NamedTuple):
    """`kind` is a handler type or `SCRIPT`. `texts` has each field as typed; a script is under `command`."""

    name: str
    event: str
    matcher: str
    layer: str
    kind: str
    texts: Mapping[str, str]


def kinds_for(runtime: Runtime, event: EventSpec) -> list[str]:
    types = [kind for kind in runtime.handlers if event.handlers is None or kind in event.handlers]
    return [SCRIPT, *types] if "command" in types else types


def fields_for(runtime: Runtime, event: str, kind: str) -> dict[str, FieldSpec]:
    """The fields that work in this kind of hook on this event."""
    specs = runtime.handlers["command" if kind == SCRIPT else kind]
    return {name: spec for name, spec in specs.items() if not spec.events or event in spec.events}


def has_matcher(event: EventSpec) -> bool:
    return event.on_tools or event.subject is not None


def form_of(draft: Draft) -> Form | None:
    """None for a hook of several files, for a Python object, and for one that saving would let out of the sandbox."""
    is_object = any(
        isinstance(value, str) and type(value) is not str for value in draft.handler.values()
    )
    if draft.foreign or is_object or (draft.files and draft.source is None):
        return None
    texts = {key: text_of(value) for key, value in draft.handler.items() if key != "type"}
    kind = draft.handler["type"] if draft.source is None else SCRIPT
    script = {} if draft.source is None else {"command": draft.source}
    return Form(draft.name, draft.event, draft.matcher or "", draft.layer, kind, texts | script)


def save(workspace: Workspace, form: Form, replacing: str | None) -> None:
    """Add the hook, or put it in the place of the one that was edited."""
    name = form.name.strip() or replacing
    if name != replacing and any(hook.name == name for hook in workspace.load().settings.hooks):
        raise WorkbenchError(f"There is already a hook called {name}. Choose another name.")
    fields: dict[str, Any] = {
        key: value_of(key, form.texts[key], spec)
        for key, spec in fields_for(workspace.runtime, form.event, form.kind).items()
        if form.texts.get(key, "").strip()
    }
    matcher = (
        form.matcher if form.matcher and has_matcher(workspace.runtime.event(form.event)) else None
    )
    order, was_off = list(workspace.policy.drafts), replacing in workspace.policy.off
    if form.kind == SCRIPT:
        hook = composing.script(
            workspace, form.event, fields.pop("command", ""), matcher, name, form.layer, fields
        )
    else:
        hook = composing.add(
            workspace, form.event, None, matcher, name, form.layer, {"type": form.kind} | fields
        )
    if replacing in order and replacing != hook.name:
        composing.remove(workspace, replacing)
        composing.reorder(
            workspace, [hook.name if other == replacing else other for other in order]
        )
        composing.switch(workspace, hook.name, on=not was_off)
