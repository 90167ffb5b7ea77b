"""Where each layer's settings and scripts go, in a project or in a plugin."""

import re
import shlex
from pathlib import PurePosixPath
from typing import NamedTuple

from workbench.engine.runtime import Runtime
from workbench.engine.tables import Layer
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


def rule_destinations(plan: Plan) -> dict[str, tuple[str, str]]:
    """For each layer whose rules have a file of their own: that file, and what is left to do."""
    found = {}
    for layer, spec in plan.runtime.rule_files.items():
        if spec.base == "project":
            found[layer] = spec.file, ""
        else:
            file = str(_to_install(plan.runtime, layer) / spec.file)
            advice = f"The {layer} rules are not installed yet: copy `{file}` to "
            found[layer] = file, f"{advice}{_installed_at(plan.runtime, spec)}."
    return found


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

    to_install = _to_install(runtime, layer)
    scripts = _top_folder(spec.file) / "hook-scripts"
    folders = _base_folders(runtime, spec)
    if spec.base == "home":
        anchored = f'"$HOME"/{scripts}'
    else:
        # Commands hold a full path, so the scripts go to the same folder on every system.
        anchored = shlex.quote(f"{folders['linux']}/{scripts}")

    advice = f"The {layer} layer is not installed yet: merge `{to_install / spec.file}` into "
    advice += _installed_at(runtime, spec)
    if any(draft.files and draft.layer == layer for draft in plan.workspace.state.drafts.values()):
        advice += f", and on both copy `{to_install / scripts}` to `{folders['linux']}/{scripts}`"
    return Destination(
        str(to_install / spec.file), str(to_install / scripts), anchored, f"{advice}."
    )


def _to_install(runtime: Runtime, layer: str) -> PurePosixPath:
    return _top_folder(runtime.layers[runtime.default_layer].file) / "to-install" / layer


def _base_folders(runtime: Runtime, spec: Layer) -> dict[str, str]:
    return {"linux": "~", "darwin": "~"} if spec.base == "home" else runtime.managed_folders


def _installed_at(runtime: Runtime, spec: Layer) -> str:
    folders = _base_folders(runtime, spec)
    on_linux = f"`{folders['linux']}/{spec.file}` on Linux"
    if folders["linux"] == folders["darwin"]:
        return f"{on_linux} and macOS"
    return f"{on_linux}, or `{folders['darwin']}/{spec.file}` on macOS"


def _top_folder(file: str) -> PurePosixPath:
    """A path's first folder. Further down, a runtime may read every file that it finds."""
    return PurePosixPath(*PurePosixPath(file).parent.parts[:1])
