"""Reads one settings file under any name, as the runtime would read it in its proper place."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from workbench import runtimes
from workbench.engine.runtime import Runtime
from workbench.engine.settings import SettingsFile, Setup
from workbench.errors import WorkbenchError
from workbench.options import Options
from workbench.policy import name_hooks, read_source
from workbench.rig import Reading


class _Slot(NamedTuple):
    """A place where a runtime looks for a file."""

    file: SettingsFile
    setup: Setup


def read_lone(path: Path, runtime: Runtime, given: dict[str, Any]) -> Reading:
    """`given` are the runtime's options."""
    real = path.resolve()
    text = read_source(SettingsFile("", path), str(path)).text
    slots = list(_placed(real, runtime, given))[:1] or _likely(real, text, runtime, given)
    readings = [_read(path, runtime, slot) for slot in slots]
    return max(readings, key=lambda reading: sum(not hook.unloaded for hook in reading.settings.hooks))


def runtime_of(path: Path) -> Runtime:
    """The runtime that a file's place names, or else the one that its content fits best."""
    text, every = read_source(SettingsFile("", path), str(path)).text, runtimes.every()
    placed = [runtime for runtime in every if any(path.absolute().match(glob) for glob in runtime.markers)]
    if len(placed) == 1:
        return placed[0]
    scores = {runtime: _fit(path, text, runtime) for runtime in every if runtime.markers}
    best = [runtime for runtime, score in scores.items() if score == max(scores.values()) and score[0] > 0]
    if len(best) == 1:
        return best[0]
    names = ", ".join(runtime.name for runtime in best) or ", ".join(runtimes.NAMES)
    raise WorkbenchError(f"{path}: cannot tell which runtime it is for. Name one with --runtime: {names}.")


def _fit(path: Path, text: str, runtime: Runtime) -> tuple[int, ...]:
    """Its events and rules; then its name in the file's, the shape of its entries, and its own words."""
    settings, vendor = read_lone(path, runtime, {}).settings, runtime.name.partition("-")[0]
    hooks = [hook for hook in settings.hooks if hook.event in runtime.events]
    named = vendor in re.findall("[a-z]+", "/".join(path.parts[-2:]).lower())
    entry = runtime.entry(next(iter(runtime.events)), None, {"type": "command", "command": ""})
    depth = len(entry.pointer) + (3 if "hooks" in entry.value else 1)
    shaped = all(len(hook.pointer) == depth for hook in hooks)
    complete = all(f'"{key}"' in text for key in runtime.skeleton)
    tools = {tool.seen_as or tool.name for tool in runtime.tools.values()}
    hints = (
        all(hook.fields.keys() <= {"type", "matcher", *runtime.handlers.get(hook.type, ())} for hook in hooks),
        f".{vendor}/" in text or f"{vendor.upper()}_" in text,
        any(tools.intersection(re.findall(r"\w+", str(hook.matcher))) for hook in hooks),
        any(path.name.endswith(glob.rpartition("/")[2]) for glob in runtime.markers),
    )
    return len(hooks) + len(settings.rules), named, shaped + complete, sum(hints)


def _setup(project: Path, runtime: Runtime, given: dict[str, Any]) -> Setup:
    """The folder serves as the project, and as a plugin."""
    options = Options(runtime, lambda: None)
    folders = {"plugins": [str(project)]} if "plugins" in runtime.options else {}
    options.given = dict.fromkeys(runtime.trust_options, True) | folders | given
    return Setup(project, None, None, {}, dict(options))


def _placed(path: Path, runtime: Runtime, given: dict[str, Any]) -> Iterator[_Slot]:
    """The file lies where a project, or a plugin, would have it."""
    for folder in path.parents[:4]:
        setup = _setup(folder, runtime, given)
        yield from (
            _Slot(file, setup) for file in runtime.files(setup) if file.path == path and _may_hold(folder, file)
        )


def _may_hold(folder: Path, file: SettingsFile) -> bool:
    """A runtime's own hidden folder in a project is no plugin."""
    return file.layer != "plugin" or not folder.name.startswith(".")


def _likely(path: Path, text: str, runtime: Runtime, given: dict[str, Any]) -> list[_Slot]:
    """The project's main file of this format; and a plugin's, if the file speaks as one."""
    setup = _setup(path.parent, runtime, given)
    layer, main = next(iter(runtime.layers.items()))
    suffix = ".toml" if path.suffix == ".toml" else ".json"
    alike = [file for file in runtime.files(setup) if file.path.suffix == suffix]
    project = [SettingsFile(layer, path.parent / main.file, main.kind)] * main.file.endswith(suffix) or alike[:1]
    if not project:
        project = [SettingsFile(layer, path, main.kind)]
    is_plugin = "PLUGIN_ROOT" in text and "settings" not in path.name
    plugin = [file for file in alike if file.layer == "plugin" and is_plugin]
    return [_Slot(file, setup) for file in (*plugin, *project)]


def _read(path: Path, runtime: Runtime, slot: _Slot) -> Reading:
    source = read_source(slot.file._replace(path=path), str(path))
    source.label = slot.setup.label(slot.file.path) if slot.file.path == path.resolve() else path.name
    source.path = slot.file.path
    settings = runtime.read([source], slot.setup)
    name_hooks(settings.hooks, {})
    return Reading(runtime, settings, slot.setup)
