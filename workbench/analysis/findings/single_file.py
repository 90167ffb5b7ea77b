"""Reads one settings file under any name, as the runtime would read it in its proper place."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from workbench import runtimes
from workbench.engine.findings import Finding, Where
from workbench.engine.naming import name_hooks
from workbench.engine.runtime import LoadedPolicy, Runtime
from workbench.engine.settings import SettingsFile, Setup
from workbench.errors import WorkbenchError
from workbench.workspace.options import Options
from workbench.workspace.policy import read_source


class _Slot(NamedTuple):
    """A place where a runtime looks for a file."""

    file: SettingsFile
    setup: Setup


class _Fit(NamedTuple):
    """How well a file fits a runtime.

    Attributes:
        score: Its events and rules; then the runtime's name in the file's, its shape, and its words.
        likely: More speaks for the runtime than the names of the events.
    """

    score: tuple[int, ...]
    likely: bool


def read_lone(path: Path, runtime: Runtime, given: dict[str, Any]) -> LoadedPolicy:
    """`given` are the runtime's options."""
    real = path.resolve()
    text = read_source(SettingsFile("", path), str(path)).text
    slots = list(_placed(real, runtime, given))[:1] or _likely(real, text, runtime, given)
    readings = [_read(path, runtime, slot) for slot in slots]
    return max(
        readings, key=lambda loaded: sum(not hook.unloaded for hook in loaded.settings.hooks)
    )


def runtime_of(path: Path) -> tuple[Runtime, list[Finding]]:
    """The runtime that a file's place names, or else that its content fits best; and a note if that is a guess."""
    text, every = read_source(SettingsFile("", path), str(path)).text, runtimes.every()
    placed = [
        runtime for runtime in every if any(path.absolute().match(glob) for glob in runtime.markers)
    ]
    if len(placed) == 1:
        return placed[0], []
    scores = {runtime: _fit(path, text, runtime) for runtime in every if runtime.markers}
    top = max(fit.score for fit in scores.values())
    tied = [runtime for runtime, fit in scores.items() if fit.score == top and top[0]]
    best = tied if every[0] in tied else [runtime for runtime in tied if scores[runtime].likely]
    if len(best) == 1:
        return best[0], []
    suffix = ".json" if best or text.lstrip("\ufeff \t\r\n").startswith("{") else path.suffix
    usual = next(
        (runtime for runtime in every if suffix in (Path(glob).suffix for glob in runtime.markers)),
        None,
    )
    if usual and (usual in best or not best):
        others = " and ".join(runtime.title for runtime in best if runtime is not usual)
        why = (
            f"It fits {others} as well" if others else "Nothing in it shows which runtime it is for"
        )
        message, fix = f"{why}; it was read as {usual.title}'s.", "Name another with --runtime."
        return usual, [Finding("runtime-assumed", "note", message, fix, Where(path.name))]
    if not best:
        raise WorkbenchError(
            f"{path}: is not a JSON or TOML settings file. Give one, or the project's folder."
        )
    names = ", ".join(runtime.name for runtime in best)
    raise WorkbenchError(
        f"{path}: cannot tell which runtime it is for. Name one with --runtime: {names}."
    )


def _fit(path: Path, text: str, runtime: Runtime) -> _Fit:
    settings, vendor = read_lone(path, runtime, {}).settings, runtime.name.partition("-")[0]
    hooks = [hook for hook in settings.hooks if hook.event in runtime.events]
    named = vendor in re.findall("[a-z]+", "/".join(path.parts[-2:]).lower())
    entry = runtime.entry(next(iter(runtime.events)), None, {"type": "command", "command": ""})
    depth = len(entry.pointer) + (3 if "hooks" in entry.value else 1)
    shaped = all(len(hook.pointer) == depth for hook in hooks)
    complete = all(f'"{key}"' in text for key in runtime.skeleton)
    tools = {tool.seen_as or tool.name for tool in runtime.tools.values()}
    hints = (
        all(
            hook.fields.keys() <= {"type", "matcher", *runtime.handlers.get(hook.type, ())}
            for hook in hooks
        ),
        f".{vendor}/" in text or f"{vendor.upper()}_" in text,
        any(tools.intersection(re.findall(r"\w+", str(hook.matcher))) for hook in hooks),
        any(path.name.endswith(glob.rpartition("/")[2]) for glob in runtime.markers),
    )
    return _Fit(
        (len(hooks) + len(settings.rules), named, shaped + complete, sum(hints)), named or shaped
    )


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
            _Slot(file, setup)
            for file in runtime.files(setup)
            if file.path == path and _may_hold(folder, file)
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
    project = [SettingsFile(layer, path.parent / main.file, main.kind)] * main.file.endswith(
        suffix
    ) or alike[:1]
    if not project:
        project = [SettingsFile(layer, path, main.kind)]
    is_plugin = "PLUGIN_ROOT" in text and "settings" not in path.name
    plugin = [file for file in alike if file.layer == "plugin" and is_plugin]
    return [_Slot(file, setup) for file in (*plugin, *project)]


def _read(path: Path, runtime: Runtime, slot: _Slot) -> LoadedPolicy:
    source = read_source(slot.file._replace(path=path), str(path))
    source.label = (
        slot.setup.label(slot.file.path) if slot.file.path == path.resolve() else path.name
    )
    source.path = slot.file.path
    settings = runtime.read([source], slot.setup)
    name_hooks(settings.hooks, {})
    return LoadedPolicy(runtime, settings, slot.setup)
