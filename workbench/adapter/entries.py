"""Where a hook is registered on another runtime: its event, matcher, layer and handler."""

from math import ceil
from typing import Any

from workbench.adapter.payloads import leaves
from workbench.adapter.probe import TOOL_MOMENTS, ProbedHook, probe_event
from workbench.adapter.selection import Selection, select
from workbench.engine.runtime import LoadedPolicy, Runtime
from workbench.engine.settings import Hook
from workbench.engine.tables import EventSpec
from workbench.formats.json_text import json_object
from workbench.formats.secrets import secrets_in
from workbench.limits import read_bounded

_SCOPED_LAYERS = {
    "plugin": "a plugin",
    "extension": "an extension",
    "skill": "a skill",
    "agent": "an agent",
}


class NotPortable(Exception):
    """A hook cannot be ported. The message is a sentence on why.

    Attributes:
        harmless: No guard is lost with it, as when it never ran on the old runtime either.
    """

    def __init__(self, why: str, harmless: bool = False) -> None:
        super().__init__(why)
        self.harmless = harmless


def check_portable(hook: Hook) -> None:
    if hook.type != "command":
        raise NotPortable(f"Only commands can be adapted, and its type is {hook.type}.")
    if hook.layer in _SCOPED_LAYERS:
        owner = _SCOPED_LAYERS[hook.layer]
        raise NotPortable(f"It belongs to {owner}, and holds only where that is in use.")


def private_secrets(loaded: LoadedPolicy) -> list[str]:
    """The variables whose secret only unshared settings hold. The adapter's table is committed."""
    runtime, settings, setup = loaded
    names = [name for name, value in settings.env.items() if secrets_in(name, value)]
    path = setup.project / runtime.layers[runtime.default_layer].file
    content = read_bounded(path, path.name) if names and path.is_file() else b""
    shared = [
        value for _, value in leaves(json_object(content.decode("utf-8-sig", "replace")) or {})
    ]
    return [name for name in names if settings.env[name] not in shared]


def target_for(source: ProbedHook, runtime: Runtime, *, same_spelling: bool = False) -> ProbedHook:
    """The new runtime's event of the same moment.

    With `same_spelling`, it keeps the hook's own name for the event, where that is valid there.
    """
    event = None
    if source.moment and source.samples:
        event = runtime.moments.get(source.moment)
    if event is None or (event.handlers and "command" not in event.handlers):
        raise NotPortable(f"{runtime.title} has no event like {source.hook.event}.")
    alias = runtime.events.get(source.hook.event)
    if same_spelling and alias and alias.same_as == event.name:
        event = alias
    return probe_event(runtime, event.name)


def selection_for(source: ProbedHook, target: ProbedHook) -> Selection:
    """What the hook selects on the new runtime. NotPortable if that is no call at all."""
    if source.moment not in TOOL_MOMENTS:
        return Selection(actions=[""])
    selection = select(source, target)
    if selection.actions or selection.others or selection.open_ended:
        return selection
    if selection.lost:
        tools = ", ".join(selection.lost)
        raise NotPortable(f"{target.runtime.title} starts no {target.hook.event} hook for {tools}.")
    raise NotPortable(f"It selects no call on {source.runtime.title} either.", harmless=True)


def layer_for(source: ProbedHook, runtime: Runtime) -> str:
    """The layer of the same name; else the first in the same folder; else the project's."""
    hook = source.hook
    managed = source.loaded.setup.managed
    if hook.layer in source.runtime.layers:
        base = source.runtime.layers[hook.layer].base
    elif managed and hook.source.path.is_relative_to(managed):
        base = "managed"
    else:
        base = "project"
    candidates = [name for name, layer in runtime.layers.items() if layer.base == base]
    if hook.layer in candidates:
        return hook.layer
    return next(iter(candidates or runtime.layers))


def timeout_for(hook: Hook, runtime: Runtime, event: EventSpec) -> float | None:
    """The seconds that the hook will have on the new runtime."""
    if runtime.timeout_field and hook.timeout:
        return hook.timeout
    return event.timeout or runtime.timeout


def handler_for(source: ProbedHook, target: ProbedHook, line: str) -> dict[str, Any]:
    """A handler that runs `line`, with those of the hook's fields that the new runtime has."""
    hook = source.hook
    runtime = target.runtime
    known = runtime.handlers["command"]
    handler: dict[str, Any] = {"type": "command", "command": line}
    if runtime.timeout_field and hook.timeout:
        is_explicit = "timeout" in hook.fields or source.runtime.timeout_field in hook.fields
        default_is_shorter = target.hook.timeout and target.hook.timeout < hook.timeout
        if is_explicit or default_is_shorter:
            handler[runtime.timeout_field] = in_units(hook.timeout, runtime)
    if hook.background and "async" in known:
        handler["async"] = True
    if "statusMessage" in known and "statusMessage" in hook.fields:
        handler["statusMessage"] = hook.fields["statusMessage"]
    return handler


def in_units(seconds: float, runtime: Runtime) -> int:
    """A timeout as the runtime's settings hold it."""
    # Rounded first, so that a float's error does not add a whole unit.
    return ceil(round(seconds / runtime.timeout_unit, 6))


def with_fallback(command: str, fallback: str) -> str:
    """A command line that runs `fallback` if `command` fails."""
    # Cursor may add the payload as a here-document. Without the braces, only `fallback` gets it.
    return f"{{ {command} || {fallback}; }}"
