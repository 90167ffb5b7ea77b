"""Ready-made policies: real scripts, which need only Python's standard library.

`table` lists the packs and `hook-scripts/` holds their scripts, which are written for one runtime.
`use` checks a pack's settings and adds its hooks as drafts, behind the adapter on other runtimes.
"""

import json
import re
import warnings
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from workbench import runtimes
from workbench.adapter.entries import NotPortable, with_fallback
from workbench.adapter.hooks import adapt
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook
from workbench.errors import WorkbenchError, unknown
from workbench.packs.settings import complete_settings
from workbench.packs.table import PACKS, WRITTEN_FOR, Pack, PackHook
from workbench.workspace import Workspace
from workbench.workspace.added_hook import AddedHook
from workbench.workspace.drafts import SCRIPTS, Draft, as_text
from workbench.workspace.state import new_state

__all__ = ["PACKS", "Pack", "available", "drafts_for", "use"]

_SCRIPT_FOLDER = Path(__file__).with_name("hook-scripts")
_IMPORT = re.compile(r"^from (\w+) import", re.MULTILINE)


def available(runtime: Runtime) -> dict[str, str]:
    """The purpose of each pack that `use` takes: ours, then the runtime's own."""
    own = {f"{runtime.name}:{name}": purpose for name, purpose in runtime.packs.items()}
    return {pack.name: pack.purpose for pack in PACKS.values()} | own


def use(workspace: Workspace, name: str, settings: Mapping[str, Any]) -> list[Hook]:
    """Add a pack, or give it other settings. Beside its own, `settings` may hold a `layer`."""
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
    drafts, missing = drafts_for(runtime, PACKS[name], settings)
    workspace.state.used[name] = json.loads(json.dumps(dict(settings)))  # a copy, as JSON values
    for draft in drafts:
        workspace.put(draft)
    if missing:
        message = f"{runtime.title} delivers only a part of {name}. {' '.join(missing)}"
        warnings.warn(message, stacklevel=3)  # at the caller of `bench.use`
    return [AddedHook(workspace, draft) for draft in drafts]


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
    module = pack.name.replace("-", "_")
    files = _script_with_imports(module)
    if settings:
        files[f"packs/{pack.name}.json"] = as_text(settings)
    # -B leaves no __pycache__ in the project, and -S starts sooner.
    command = f"python3 -BS {SCRIPTS}/packs/{module}.py"
    handler = {"type": "command", "command": command, "timeout": hook.timeout}
    if hook.event == "PreToolUse" and hook.needs == "block":
        # A guard fails closed, even where python3 is missing.
        handler |= {"command": with_fallback(command, "exit 2"), "onFailure": "block"}
    name = f"{pack.name}:{hook.role}" if hook.role else pack.name
    return Draft(name, hook.event, hook.matcher, layer, handler, files, pack=pack.name)


def _script_with_imports(module: str) -> dict[str, str]:
    text = (_SCRIPT_FOLDER / f"{module}.py").read_text("utf-8")
    files = {f"packs/{module}.py": text}
    for imported in _IMPORT.findall(text):
        if (_SCRIPT_FOLDER / f"{imported}.py").exists():
            files |= _script_with_imports(imported)
    return files
