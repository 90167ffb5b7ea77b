"""Loads one settings file under any name, as the runtime would in its proper place."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from workbench import runtimes
from workbench.engine.edits import Edit
from workbench.engine.findings import Finding
from workbench.engine.naming import name_hooks
from workbench.engine.runtime import LoadedPolicy, Runtime
from workbench.engine.settings import SettingsFile, Setup
from workbench.errors import WorkbenchError
from workbench.findings.rules.settings import misspelt_keys_in, runtime_assumed
from workbench.handlers.limited import run_limited
from workbench.workspace.options import in_force
from workbench.workspace.policy import read_source

# How many folders above a file its project may be.
_MAX_DEPTH = 4


class _Slot(NamedTuple):
    """A place where a runtime looks for a file."""

    file: SettingsFile
    setup: Setup


class _Fit(NamedTuple):
    """How well a file fits a runtime.

    Attributes:
        score: Compared in order: its events and rules, the runtime's name in its path, its
            shape, and smaller hints.
        likely: There is more evidence than the names of the events.
    """

    score: tuple[int, ...]
    likely: bool


def load_single_file(path: Path, runtime: Runtime, given: dict[str, Any]) -> LoadedPolicy:
    """Load a file in the place where most of its hooks load. `given` are the runtime's options."""
    real = path.resolve()
    text = _text(path)
    slots = list(_actual_slots(real, runtime, given))[:1]
    if not slots:
        slots = _likely_slots(real, text, runtime, given)
    candidates = [_load(path, runtime, slot) for slot in slots]
    return max(candidates, key=_count_loaded_hooks)


def runtime_of(path: Path) -> tuple[Runtime, list[Finding]]:
    """The runtime that a file is for, by its place or its content; and a note if it is a guess."""
    text = _text(path)
    by_place = [
        runtime
        for runtime in runtimes.every()
        if any(path.absolute().match(glob) for glob in runtimes.MARKERS[runtime.name])
    ]
    if len(by_place) == 1:
        return by_place[0], []
    best = _best_fits(path, text)
    if len(best) == 1:
        return best[0], []

    is_json = best or text.lstrip("\ufeff \t\r\n").startswith("{")
    usual = _usual_runtime(".json" if is_json else path.suffix)
    if usual and (usual in best or not best):
        others = [runtime for runtime in best if runtime is not usual]
        return usual, [runtime_assumed(path, usual, others)]
    if not best:
        raise WorkbenchError(
            f"{path}: is not a JSON or TOML settings file. Give one, or the project's folder."
        )
    names = ", ".join(runtime.name for runtime in best)
    raise WorkbenchError(
        f"{path}: cannot tell which runtime it is for. Name one with --runtime: {names}."
    )


def _text(path: Path) -> str:
    return read_source(SettingsFile("", path), str(path)).text


def _count_loaded_hooks(loaded: LoadedPolicy) -> int:
    return sum(not hook.unloaded for hook in loaded.settings.hooks)


def _usual_runtime(suffix: str) -> Runtime | None:
    """The first runtime that has settings in this format."""
    for runtime in runtimes.every():
        if any(Path(glob).suffix == suffix for glob in runtimes.MARKERS[runtime.name]):
            return runtime
    return None


def _best_fits(path: Path, text: str) -> list[Runtime]:
    every = runtimes.every()
    fits = {
        runtime: _fit(path, text, runtime) for runtime in every if runtimes.MARKERS[runtime.name]
    }
    top = max(fit.score for fit in fits.values())
    if not top[0]:
        return []  # no runtime finds a hook or a rule in it
    tied = [runtime for runtime, fit in fits.items() if fit.score == top]
    # The first runtime is the default, so it needs no more evidence than a tie.
    if every[0] in tied:
        return tied
    return [runtime for runtime in tied if fits[runtime].likely]


def _fit(path: Path, text: str, runtime: Runtime) -> _Fit:
    settings = load_single_file(path, runtime, {}).settings
    hooks = [hook for hook in settings.hooks if hook.event in runtime.events]
    vendor = runtime.name.partition("-")[0]
    named = vendor in re.findall("[a-z]+", "/".join(path.parts[-2:]).lower())

    # Handlers stand directly in an event's list, or two levels deeper in a group's `hooks`.
    entry = runtime.entry(next(iter(runtime.events)), None, {"type": "command", "command": ""})
    depth = len(entry.pointer) + 1
    if "hooks" in entry.value:
        depth += 2
    shaped = all(len(hook.pointer) == depth for hook in hooks)
    complete = all(f'"{key}"' in text for key in runtime.skeleton)

    tools = {tool.name_for_hooks for tool in runtime.tools.values()}
    knows_fields = all(
        hook.fields.keys() <= {"type", "matcher", *runtime.handlers.get(hook.type, ())}
        for hook in hooks
    )
    mentions_vendor = f".{vendor}/" in text or f"{vendor.upper()}_" in text
    names_tools = any(tools.intersection(re.findall(r"\w+", str(hook.matcher))) for hook in hooks)
    usual_name = any(
        path.name.endswith(glob.rpartition("/")[2]) for glob in runtimes.MARKERS[runtime.name]
    )
    hints = sum([knows_fields, mentions_vendor, names_tools, usual_name])

    score = (len(hooks) + len(settings.rules), named, shaped + complete, hints)
    return _Fit(score, likely=named or shaped)


def _setup(project: Path, runtime: Runtime, given: dict[str, Any]) -> Setup:
    """The folder serves as the project, and as a plugin."""
    defaults: dict[str, Any] = dict.fromkeys(runtime.trust_options, True)
    if "plugins" in runtime.options:
        defaults["plugins"] = [str(project)]
    options = in_force(runtime, defaults | given)
    return Setup(project, None, None, {}, options, terminal=True, run_limited=run_limited)


def _actual_slots(path: Path, runtime: Runtime, given: dict[str, Any]) -> Iterator[_Slot]:
    """The file lies where a project, or a plugin, would have it."""
    for folder in path.parents[:_MAX_DEPTH]:
        setup = _setup(folder, runtime, given)
        for file in runtime.files(setup):
            if file.path == path and _may_hold(folder, file):
                yield _Slot(file, setup)


def _may_hold(folder: Path, file: SettingsFile) -> bool:
    """A runtime's own hidden folder in a project is no plugin."""
    return file.layer != "plugin" or not folder.name.startswith(".")


def _likely_slots(path: Path, text: str, runtime: Runtime, given: dict[str, Any]) -> list[_Slot]:
    """The project's main file of this format; and a plugin's, if the file looks like one."""
    setup = _setup(path.parent, runtime, given)
    for layer, spec in runtime.rule_files.items():
        if path.suffix == Path(spec.file).suffix:
            return [_Slot(SettingsFile(layer, path.parent / spec.file, spec.kind), setup)]
    layer, main = next(iter(runtime.layers.items()))
    suffix = ".toml" if path.suffix == ".toml" else ".json"
    alike = [file for file in runtime.files(setup) if file.path.suffix == suffix]
    files = []
    if "PLUGIN_ROOT" in text and "settings" not in path.name:
        files += [file for file in alike if file.layer == "plugin"]
    if main.file.endswith(suffix):
        files.append(SettingsFile(layer, path.parent / main.file, main.kind))
    elif alike:
        files.append(alike[0])
    else:
        files.append(SettingsFile(layer, path, main.kind))
    return [_Slot(file, setup) for file in files]


def _load(path: Path, runtime: Runtime, slot: _Slot, edit: Edit | None = None) -> LoadedPolicy:
    source = read_source(slot.file._replace(path=path), str(path))
    source.label = path.name
    if slot.file.path == path.resolve():
        source.label = slot.setup.label(slot.file.path)
    source.path = slot.file.path
    if edit:
        source.text = edit.after
    settings = runtime.read([source], slot.setup)
    name_hooks(settings.hooks, {})
    settings.reread = lambda edit: _load(path, runtime, slot, edit).settings
    loaded = LoadedPolicy(runtime, settings, slot.setup)
    settings.findings += misspelt_keys_in(source, loaded)
    return loaded
