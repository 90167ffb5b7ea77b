"""Where a hook is registered on another runtime: its event, layer, matcher and the handler's other fields."""

from math import ceil
from typing import Any

from workbench.adapter.probe import AROUND_A_CALL, Side, blank_side
from workbench.adapter.selection import Selection, select
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook
from workbench.engine.tables import EventSpec

_SCOPED = {
    "plugin": "a plugin",
    "extension": "an extension",
    "skill": "a skill",
    "agent": "an agent",
}


class Lost(Exception):
    """A hook cannot be carried over. The message is a sentence on why. `idle`: it guarded nothing anyway."""

    def __init__(self, why: str, idle: bool = False) -> None:
        super().__init__(why)
        self.idle = idle


def check_portable(source: Side) -> None:
    hook = source.hook
    if hook.type != "command":
        raise Lost(f"Only commands can be adapted, and its type is {hook.type}.")
    if hook.layer in _SCOPED:
        raise Lost(f"It belongs to {_SCOPED[hook.layer]}, and holds only where that is in use.")


def counterpart(source: Side, runtime: Runtime, same_spelling: bool = False) -> Side:
    """The event of the same moment. With `same_spelling`, under the hook's own name for it, where that is valid."""
    event = runtime.moments.get(source.moment) if source.moment and source.samples else None
    if event is None or "command" not in (event.handlers or ("command",)):
        raise Lost(f"{runtime.title} has no event like {source.hook.event}.")
    spelt = runtime.events.get(source.hook.event)
    return blank_side(
        runtime,
        spelt.name if same_spelling and spelt and spelt.same_as == event.name else event.name,
    )


def selection_for(source: Side, target: Side) -> Selection:
    if source.moment not in AROUND_A_CALL:
        return Selection(None, [""], {}, [], False, [], [])
    selection = select(source, target)
    if selection.actions or selection.others or selection.open:
        return selection
    if selection.lost:
        raise Lost(
            f"{target.runtime.title} starts no {target.hook.event} hook for {', '.join(selection.lost)}."
        )
    raise Lost(f"It selects no call on {source.runtime.title} either.", idle=True)


def layer_for(source: Side, runtime: Runtime) -> str:
    """The layer of the same name; else the first in the same folder; else the project's."""
    setup, hook = source.loaded.setup, source.hook
    known = source.runtime.layers.get(hook.layer)
    managed = setup.managed and hook.source.path.is_relative_to(setup.managed)
    base = known.base if known else "managed" if managed else "project"
    alike = [name for name, layer in runtime.layers.items() if layer.base == base]
    return hook.layer if hook.layer in alike else next(iter(alike or runtime.layers))


def seconds_for(hook: Hook, runtime: Runtime, event: EventSpec) -> float | None:
    """The time that the hook will have."""
    return (
        hook.timeout if runtime.timeout_field and hook.timeout else event.timeout or runtime.timeout
    )


def handler_for(source: Side, target: Side, line: str) -> dict[str, Any]:
    hook, runtime = source.hook, target.runtime
    known = runtime.handlers["command"]
    handler: dict[str, Any] = {"type": "command", "command": line}
    written = hook.fields.keys() & {"timeout", source.runtime.timeout_field}
    if (
        runtime.timeout_field
        and hook.timeout
        and (written or hook.timeout > (target.hook.timeout or hook.timeout))
    ):
        handler[runtime.timeout_field] = ceil(round(hook.timeout / runtime.timeout_unit, 6))
    if hook.background and "async" in known:
        handler["async"] = True
    return handler | {
        key: hook.fields[key] for key in ("statusMessage",) if key in known and key in hook.fields
    }
