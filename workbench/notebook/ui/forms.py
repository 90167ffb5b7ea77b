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
    """What the editor holds.

    Attributes:
        kind: A handler type, or `SCRIPT`.
        texts: Each field as it was typed. A script is under `command`.
    """

    name: str
    event: str
    matcher: str
    layer: str
    kind: str
    texts: Mapping[str, str]


class OpenForm(NamedTuple):
    """A form that is being filled in. `replacing` names the hook that is edited, if any."""

    form: Form
    replacing: str | None


def kinds_for(runtime: Runtime, event: EventSpec) -> list[str]:
    types = [kind for kind in runtime.handlers if event.handlers is None or kind in event.handlers]
    if "command" in types:
        return [SCRIPT, *types]
    return types


def fields_for(runtime: Runtime, event: str, kind: str) -> dict[str, FieldSpec]:
    """The fields that work in this kind of hook on this event."""
    specs = runtime.handlers["command" if kind == SCRIPT else kind]
    return {name: spec for name, spec in specs.items() if not spec.events or event in spec.events}


def has_matcher(event: EventSpec) -> bool:
    return event.on_tools or event.subject is not None


def form_of(draft: Draft) -> Form | None:
    """The form for editing a hook. None if a form cannot hold it."""
    if not draft.trusted:
        return None  # saving it would take it out of the sandbox
    if draft.files and draft.source is None:
        return None  # it has several files
    for value in draft.handler.values():
        if isinstance(value, str) and type(value) is not str:
            return None  # a subclass of str stands for a Python object

    kind = draft.handler["type"]
    texts = {key: text_of(value) for key, value in draft.handler.items() if key != "type"}
    if draft.source is not None:
        kind = SCRIPT
        texts["command"] = draft.source
    return Form(
        name=draft.name,
        event=draft.event,
        matcher=draft.matcher or "",
        layer=draft.layer,
        kind=kind,
        texts=texts,
    )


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
    matcher = None
    if form.matcher and has_matcher(workspace.runtime.event(form.event)):
        matcher = form.matcher
    order = list(workspace.state.drafts)
    was_off = replacing in workspace.state.off

    if form.kind == SCRIPT:
        source = fields.pop("command", "")
        hook = composing.script(workspace, form.event, source, matcher, name, form.layer, fields)
    else:
        fields = {"type": form.kind} | fields
        hook = composing.add(workspace, form.event, None, matcher, name, form.layer, fields)

    # A renamed hook keeps its position, and stays on or off.
    if replacing in order and replacing != hook.name:
        composing.remove(workspace, replacing)
        composing.reorder(
            workspace, [hook.name if other == replacing else other for other in order]
        )
        composing.switch(workspace, hook.name, on=not was_off)
