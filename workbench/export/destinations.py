"""Where each layer's settings and scripts go, in a project or in a plugin."""

import re
import shlex
from pathlib import PurePosixPath
from typing import NamedTuple

from workbench.engine.runtime import Runtime
from workbench.errors import WorkbenchError
from workbench.export.plan import Plan
from workbench.workspace.drafts import anchored_folder

PLUGIN_ROOT = "${CLAUDE_PLUGIN_ROOT}"
PLUGIN_MANIFEST = ".claude-plugin/plugin.json"
PLUGIN_HOOKS = "hooks/hooks.json"


class Destination(NamedTuple):
    """Where a layer goes in the folder.

    Attributes:
        file: Its settings file.
        scripts: The folder of its scripts.
        anchored: Shell text by which its commands name that folder.
        advice: What is left to do by hand.
    """

    file: str
    scripts: str
    anchored: str
    advice: str = ""


def destinations(plan: Plan) -> dict[str, Destination]:
    if plan.plugin:  # it has no layers
        inside = Destination(PLUGIN_HOOKS, "scripts", f'"{PLUGIN_ROOT}"/scripts')
        return dict.fromkeys(plan.runtime.layers, inside)
    return {layer: _destination(plan, layer) for layer in plan.runtime.layers}


def check_plugin(runtime: Runtime, name: object) -> None:
    if runtime.name != "claude-code":
        raise WorkbenchError(
            f"Plugins are written for Claude Code, and this bench is for {runtime.title}. "
            'Use bench.port("claude-code") first.'
        )
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9][\w.-]*", name, re.ASCII):
        raise WorkbenchError(
            f"{name!r} cannot name a plugin: use letters, digits and '-', as in 'team-guards'."
        )


def _destination(plan: Plan, layer: str) -> Destination:
    """A layer outside the project goes beside the project's settings, for the user to install."""
    runtime = plan.runtime
    spec = runtime.layers[layer]
    if spec.base == "project":
        return Destination(spec.file, runtime.script_folder, anchored_folder(runtime))

    to_install = _top_folder(runtime.layers[runtime.default_layer].file) / "to-install" / layer
    scripts = _top_folder(spec.file) / "hook-scripts"
    if spec.base == "home":
        folders = {"linux": "~", "darwin": "~"}
        anchored = f'"$HOME"/{scripts}'
    else:
        folders = runtime.managed_folders
        # Commands hold a full path, so the scripts go to the same folder on every system.
        anchored = shlex.quote(f"{folders['linux']}/{scripts}")

    advice = f"The {layer} layer is not installed yet: merge `{to_install / spec.file}` into "
    if folders["linux"] == folders["darwin"]:
        advice += f"`{folders['linux']}/{spec.file}` on Linux and macOS"
    else:
        advice += f"`{folders['linux']}/{spec.file}` on Linux, "
        advice += f"or `{folders['darwin']}/{spec.file}` on macOS"
    if any(draft.files and draft.layer == layer for draft in plan.workspace.state.drafts.values()):
        advice += f", and on both copy `{to_install / scripts}` to `{folders['linux']}/{scripts}`"
    return Destination(
        str(to_install / spec.file), str(to_install / scripts), anchored, f"{advice}."
    )


def _top_folder(file: str) -> PurePosixPath:
    """A path's first folder. Further down, a runtime may read every file that it finds."""
    return PurePosixPath(*PurePosixPath(file).parent.parts[:1])
