"""Ready-made policies: real scripts, which need only Python's standard library."""

import json
import warnings
from collections.abc import Mapping
from contextlib import closing
from typing import Any

from workbench import runtimes
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook
from workbench.errors import WorkbenchError, unknown
from workbench.packs.drafting import draft_of
from workbench.packs.settings import checked
from workbench.packs.table import PACKS, WRITTEN_FOR, Pack
from workbench.workspace import Locations, Workspace
from workbench.workspace.drafts import Draft

__all__ = ["PACKS", "Pack", "available", "drafts_for", "use"]


def available(runtime: Runtime) -> dict[str, str]:
    """The purpose of each pack that `use` takes: ours, then the runtime's own."""
    own = {f"{runtime.name}:{name}": purpose for name, purpose in runtime.packs.items()}
    return {pack.name: pack.purpose for pack in PACKS.values()} | own


def use(workspace: Workspace, name: str, settings: Mapping[str, Any]) -> list[Hook]:
    """Add a pack, or give it other settings."""
    if not isinstance(name, str) or name not in available(workspace.runtime):
        owner = str(name).partition(":")[0]
        if owner in runtimes.NAMES and name in available(runtimes.get(owner)):
            raise WorkbenchError(
                f"{name} is built into {runtimes.get(owner).title}; this is {workspace.runtime.title}."
            )
        raise unknown("pack", name, available(workspace.runtime))
    if name not in PACKS:
        return _use_built_in(workspace, name, settings)
    drafts, missing = drafts_for(workspace.runtime, PACKS[name], settings)
    workspace.policy.used[name] = json.loads(json.dumps(dict(settings)))
    for draft in drafts:
        workspace.put(draft)
    if missing:
        warnings.warn(
            f"{workspace.runtime.title} delivers only a part of {name}. {' '.join(missing)}",
            stacklevel=3,
        )
    return [workspace.hook(draft.name) for draft in drafts]


def drafts_for(
    runtime: Runtime, pack: Pack, settings: Mapping[str, Any]
) -> tuple[list[Draft], list[str]]:
    """A pack's hooks for a runtime, and why each optional one that it cannot deliver is left out."""
    chosen = checked(pack, settings)
    drafts = [draft_of(pack, hook, chosen) for hook in pack.hooks]
    if runtime.name == WRITTEN_FOR:
        return drafts, []
    from workbench.adapter.entries import Lost
    from workbench.adapter.hooks import carry

    carried, missing, essential = [], [], False
    with closing(Workspace(runtimes.get(WRITTEN_FOR), Locations(), True)) as origin:
        for hook, draft in zip(pack.hooks, drafts, strict=True):
            origin.put(draft)
            try:
                carried.append(
                    carry(
                        origin, draft.name, runtime, hook.needs, closed=hook.needs == "block"
                    ).draft
                )
            except Lost as lost:
                missing.append(str(lost))
                essential |= not hook.optional
    if essential or not carried:
        raise WorkbenchError(f"{runtime.title} cannot deliver {pack.name}. {' '.join(missing)}")
    return carried, missing


def _use_built_in(workspace: Workspace, name: str, settings: Mapping[str, Any]) -> list[Hook]:
    if settings:
        raise WorkbenchError(f"{name} has no settings.")
    own = name.partition(":")[2]
    if own not in workspace.policy.packs:
        workspace.policy.packs.append(own)
        workspace.changed()
    return [hook for hook in workspace.load().settings.hooks if hook.name == name]
