"""Ready-made policies: real scripts, which need only Python's standard library.

`table` lists the packs and `hook-scripts/` holds their scripts, which are written for one runtime.
`use` checks a pack's settings and adds its hooks as drafts, behind the adapter on other runtimes.
`combining` adds them to the settings of a pack that is in use, in the bench or in its project.
"""

import json
import warnings
from collections.abc import Mapping
from contextlib import closing
from typing import Any

from workbench import runtimes
from workbench.adapter.entries import NotPortable, with_fallback
from workbench.adapter.hooks import adapt
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook
from workbench.errors import WorkbenchError, unknown
from workbench.packs.combining import combined, without_defaults
from workbench.packs.settings import complete_settings
from workbench.packs.table import PACKS, WRITTEN_FOR, Pack, PackHook
from workbench.workspace import Workspace
from workbench.workspace.added_hook import AddedHook
from workbench.workspace.drafts import SCRIPTS, Draft, as_text
from workbench.workspace.exported_packs import ExportedPack, script_of, scripts_of, settings_file
from workbench.workspace.stand_ins import PacksOnDisk, recorded_as
from workbench.workspace.state import BenchState, new_state

__all__ = ["PACKS", "Pack", "available", "drafts_for", "on_disk", "settings_of", "use"]


def available(runtime: Runtime) -> dict[str, str]:
    """The purpose of each pack that `use` takes: ours, then the runtime's own."""
    own = {f"{runtime.name}:{name}": purpose for name, purpose in runtime.packs.items()}
    return {pack.name: pack.purpose for pack in PACKS.values()} | own


def use(
    workspace: Workspace, name: str, settings: Mapping[str, Any], *, replace: bool = False
) -> list[Hook]:
    """Add a pack, or add to the one that is in use. Beside its own, `settings` may hold a `layer`.

    With `replace`, these settings take the place of those that it has.
    """
    runtime = workspace.runtime
    if not isinstance(name, str) or name not in available(runtime):
        owner = str(name).partition(":")[0]
        if owner in runtimes.NAMES and name in available(runtimes.get(owner)):
            title = runtimes.get(owner).title
            raise WorkbenchError(f"{name} is built into {title}; this is {runtime.title}.")
        raise unknown("pack", name, available(runtime))
    if name not in PACKS:
        return _use_built_in(workspace, name, settings)
    layer = settings.get("layer")
    if layer is not None and layer not in list(runtime.layers):
        raise unknown(f"{runtime.title} layer", layer, runtime.layers)
    state = workspace.state
    own = [draft for draft in state.drafts.values() if draft.pack == name]
    from_disk = None if own else _to_stand_in_for(workspace, name, layer)
    earlier = None if replace else settings_of(workspace, name, layer or runtime.default_layer)
    if earlier is not None:
        settings = combined(PACKS[name], earlier, settings)
    drafts, missing = drafts_for(runtime, PACKS[name], settings)
    if from_disk or not all(draft.trusted for draft in own):
        # Settings from disk can name commands to run, such as the tests' or a formatter.
        drafts = [draft._replace(trusted=False) for draft in drafts]

    state.used[name] = json.loads(json.dumps(dict(settings)))  # a copy, as JSON values
    if from_disk:
        state.packs_from_disk[name] = from_disk.fingerprint
    for draft in drafts:
        workspace.put(draft)
    if missing:
        message = f"{runtime.title} delivers only a part of {name}. {' '.join(missing)}"
        warnings.warn(message, stacklevel=3)  # at the caller of `bench.use`
    return [AddedHook(workspace, draft) for draft in drafts]


def settings_of(workspace: Workspace, name: str, layer: str = "") -> dict[str, Any] | None:
    """The settings of a pack that is in use, as `use` takes them: the bench's, or the project's.

    With `layer`, the project's count only if they are in that layer.
    """
    state = workspace.state
    if any(draft.pack == name for draft in state.drafts.values()):
        return state.used.get(name, {})
    for pack in on_disk(workspace, state).values():
        if pack.name == name and layer in ("", pack.layer):
            return settings_from(workspace.runtime, pack)
    return None


def settings_from(runtime: Runtime, pack: ExportedPack) -> dict[str, Any]:
    """An exported pack's settings, as `use` takes them."""
    try:
        complete_settings(PACKS[pack.name], pack.settings)
    except WorkbenchError as error:
        raise WorkbenchError(
            f"{pack.settings_path}: {error} Fix that file, or give all "
            "the pack's settings with replace=True."
        ) from None
    layer = {} if pack.layer == runtime.default_layer else {"layer": pack.layer}
    return without_defaults(PACKS[pack.name], pack.settings) | layer


def on_disk(workspace: Workspace, state: BenchState) -> dict[Hook, ExportedPack]:
    """The hooks of the project's own packs, as far as they show in a state of this workspace."""
    runtime, settings, setup = workspace.load(state)
    found = PacksOnDisk([hook for hook in settings.hooks if hook.pack], runtime, setup).whole
    return {hook: pack for hook, pack in found.items() if pack.name in PACKS}


def _to_stand_in_for(workspace: Workspace, name: str, layer: str | None) -> ExportedPack | None:
    """The project's copy of a pack. One that was removed counts too, so that it stays away."""
    state = workspace.state
    if state.ported:  # all on disk is set aside there, and is not the port's to replace
        return None
    wanted = name, layer or workspace.runtime.default_layer
    for pack in on_disk(workspace, state).values():
        if (pack.name, pack.layer) == wanted:
            return pack
    for hook, pack in (
        on_disk(workspace, state.copy(removed=set())).items() if state.removed else ()
    ):
        is_as_removed = recorded_as([hook], state.runtime, workspace.project) <= state.given_up
        if (pack.name, pack.layer) == wanted and is_as_removed:
            return pack
    return None


def _use_built_in(workspace: Workspace, name: str, settings: Mapping[str, Any]) -> list[Hook]:
    if any(value is not None for value in settings.values()):
        raise WorkbenchError(f"{name} has no settings.")
    own_name = name.partition(":")[2]
    if own_name not in workspace.state.packs:
        workspace.state.packs.append(own_name)
        workspace.changed()
    return [hook for hook in workspace.load().settings.hooks if hook.name == name]


def drafts_for(
    runtime: Runtime, pack: Pack, settings: Mapping[str, Any]
) -> tuple[list[Draft], list[str]]:
    """Return a pack's hooks for a runtime, and a reason for each optional one left out.

    Where the runtime lacks the layer in `settings`, they go into its nearest, as in a port.
    """
    own_settings = dict(settings)
    layer = own_settings.pop("layer", None) or "project"
    complete = complete_settings(pack, own_settings)
    drafts = [_draft(pack, hook, complete, layer) for hook in pack.hooks]
    if runtime.name == WRITTEN_FOR:
        return drafts, []

    adapted = []
    missing = []
    lacks_required_hook = False
    with closing(Workspace(new_state(runtimes.get(WRITTEN_FOR)))) as origin:
        for hook, draft in zip(pack.hooks, drafts, strict=True):
            origin.put(draft)
            is_guard = hook.needs == "block"
            try:
                result = adapt(origin, draft.name, runtime, needs=hook.needs, fail_closed=is_guard)
            except NotPortable as error:
                missing.append(str(error))
                if not hook.optional:
                    lacks_required_hook = True
            else:
                adapted.append(result.draft)
    if lacks_required_hook or not adapted:
        raise WorkbenchError(f"{runtime.title} cannot deliver {pack.name}. {' '.join(missing)}")
    return adapted, missing


def _draft(pack: Pack, hook: PackHook, settings: dict[str, Any], layer: str) -> Draft:
    """One of a pack's hooks, for the runtime that its scripts are written for."""
    files = scripts_of(pack.name)
    if settings:
        files[settings_file(pack.name)] = as_text(settings)
    # -B leaves no __pycache__ in the project, and -S starts sooner.
    command = f"python3 -BS {SCRIPTS}/{script_of(pack.name)}"
    handler = {"type": "command", "command": command, "timeout": hook.timeout}
    if hook.event == "PreToolUse" and hook.needs == "block":
        # A guard fails closed, even where python3 is missing.
        handler |= {"command": with_fallback(command, "exit 2"), "onFailure": "block"}
    name = f"{pack.name}:{hook.role}" if hook.role else pack.name
    return Draft(name, hook.event, hook.matcher, layer, handler, files, pack=pack.name)
