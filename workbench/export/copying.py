"""Copying a project's own settings, and the scripts that its hooks need, to another folder."""

import os
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any

from workbench import limits
from workbench.engine.settings import Hook, Rule, SettingsFile
from workbench.errors import WorkbenchError
from workbench.export.destinations import PLUGIN_HOOKS, PLUGIN_ROOT
from workbench.export.parts import Part, Wanted, parts_of, parts_of_entry, wanted
from workbench.export.plan import Plan
from workbench.export.scripts import needed_files
from workbench.formats.json_text import json_object
from workbench.formats.json_values import map_texts
from workbench.formats.secrets import holds_a_secret
from workbench.reading.needs import Needs
from workbench.workspace import Workspace
from workbench.workspace.policy import read_source
from workbench.workspace.record import Place, Written, rule_place, value_key
from workbench.workspace.rule_files import is_rule_file, rules_document
from workbench.workspace.state import BenchState


def loaded_parts(plan: Plan, owner: str) -> Iterator[Wanted]:
    """What the bench read in its project, without the hooks that are set aside."""
    workspace = plan.workspace
    settings = workspace.load().settings
    files = settings_files(workspace)
    hooks = [hook for hook in settings.hooks if hook.name not in workspace.state.drafts]

    sources = [hook.source for hook in hooks] + [rule.source for rule in settings.rules]
    outside = {source.label for source in sources if not source.added and source.path not in files}
    if outside:
        plan.note_not_carried("it is no part of the project", sorted(outside))
    for hook in hooks:
        if hook.enabled:
            plan.provide_for(hook.fields)
    if plan.in_place:
        return

    own_files = {workspace.project / layer.file for layer in plan.runtime.layers.values()}
    with_hooks_set_aside = {hook.source.path for hook in hooks_set_aside(workspace)}
    for path, file in files.items():
        in_use = [h for h in hooks if h.enabled and h.source.path == path and not h.source.added]
        if path in with_hooks_set_aside and path not in own_files and not in_use:
            continue  # another runtime's file, all of whose hooks are set aside
        yield from _file_parts(plan, file, in_use, owner)


def files_in_use(workspace: Workspace) -> tuple[list[str], list[str]]:
    """The project's settings files and what its hooks need besides their own scripts; and a
    warning for what they may need too.
    """
    plan = Plan(workspace, None)
    paths = set(settings_files(workspace))
    for hook in workspace.load().settings.hooks:
        paths.update(needed_files(plan, hook)[0])
    return sorted(str(path.relative_to(workspace.project)) for path in paths), plan.warnings


def settings_files(workspace: Workspace) -> dict[Path, SettingsFile]:
    """What the runtime reads in the project: settings, rules, and other files that hold hooks."""
    runtime, settings, setup = workspace.load()
    with_hooks = {hook.source.path for hook in settings.hooks}
    suffixes = {".json", ".toml", *(Path(spec.file).suffix for spec in runtime.rule_files.values())}
    files = {}
    for file in runtime.files(setup):
        in_project = file.path.is_relative_to(workspace.project) and file.path.is_file()
        if in_project and (file.path in with_hooks or file.path.suffix in suffixes):
            files[file.path] = file
    return files


def hooks_with_removed(workspace: Workspace) -> list[Hook]:
    """The hooks that were not written in the bench, with those that were removed from it."""
    hooks = workspace.load(workspace.state.copy(removed=set())).settings.hooks
    return [hook for hook in hooks if hook.name not in workspace.state.drafts]


def hooks_set_aside(workspace: Workspace) -> list[Hook]:
    """The hooks that are switched off or removed, besides those written in the bench."""
    policy = workspace.state
    names = (policy.off | policy.removed) - policy.drafts.keys()
    return [hook for hook in hooks_with_removed(workspace) if hook.name in names] if names else []


def rules_set_aside(workspace: Workspace) -> dict[Place, Rule]:
    """The rules on disk that are switched off or removed in the bench."""
    state = workspace.state
    if not state.rules_off:
        return {}
    in_force = _rule_places(workspace, state)
    everything = _rule_places(workspace, state.copy(rules_off=set()))
    return {place: rule for place, rule in everything.items() if place not in in_force}


def _rule_places(workspace: Workspace, state: BenchState) -> dict[Place, Rule]:
    rules = [rule for rule in workspace.load(state).settings.rules if not rule.source.added]
    return {rule_place(workspace.runtime, rule): rule for rule in rules}


def _file_parts(plan: Plan, file: SettingsFile, hooks: list[Hook], owner: str) -> Iterator[Wanted]:
    """The parts of one settings file, of whose hooks only `hooks` are copied."""
    name = str(file.path.relative_to(plan.workspace.project))
    text = read_source(file, name).text
    document = json_object(text.removeprefix("\ufeff")) if file.path.suffix == ".json" else None
    if is_rule_file(plan.runtime, name):
        document = rules_document(plan.runtime, text)
    if plan.plugin:
        yield from _plugin_parts(plan, hooks, owner)
        return
    if document is None:  # only plain JSON can be edited
        yield _whole_file(plan, name, hooks, owner)
        return

    plan.originals[name] = text
    copied = {hook.pointer: hook for hook in hooks}
    workspace, state = plan.workspace, plan.workspace.state
    left_out = _rule_places(workspace, state.as_opened()).keys() - _rule_places(workspace, state)
    for part in parts_of(plan, name, document):
        if part.pointer in copied:  # also a provider, which a list names in one string
            yield _hook_part(plan, name, part, copied[part.pointer], owner)
        elif not part.hook and (name, part.key) not in left_out:
            yield wanted(part, name, owner)


def _hook_part(plan: Plan, file: str, part: Part, hook: Hook, owner: str) -> Wanted:
    value, scripts = copy_scripts(plan, hook, part.entry.value)
    if value != part.entry.value:
        part = parts_of_entry(plan, file, part.entry._replace(value=value))[0]
    name = hook.name if hook.pack else ""
    return wanted(part, file, owner, hook.name, name=name, scripts=tuple(scripts))


def _plugin_parts(plan: Plan, hooks: list[Hook], owner: str) -> Iterator[Wanted]:
    for hook in hooks:
        if hook.unloaded or hook.skill or hook.agent:
            plan.note_not_carried("it does not run in every session", [hook.name])
            continue
        if hook.layer == "local" and holds_a_secret(hook.action):
            plan.warnings.append(f"{hook.name} is left out: it is local, and holds a secret.")
            continue
        entry = plan.runtime.entry(hook.event, hook.matcher, hook.fields)
        for part in parts_of_entry(plan, PLUGIN_HOOKS, entry):
            yield _hook_part(plan, PLUGIN_HOOKS, part, hook, owner)


def _whole_file(plan: Plan, name: str, hooks: list[Hook], owner: str) -> Wanted:
    path = plan.workspace.project / name
    content = limits.read_bounded(path, name)
    if plan.is_taken(name, content):
        problem = "differs from the project's, and cannot be merged"
        raise WorkbenchError(f"{plan.path(name)}: {problem}.")
    plan.put_file(name, content)
    scripts = [script for hook in hooks for script in copy_scripts(plan, hook, None)[1]]
    written = Written(name, "file", value_key(name), scripts=(name, *scripts))
    return Wanted(None, written, owner, name)


# Scripts


def copy_scripts(
    plan: Plan, hook: Hook, handler: Any, scripts_folder: str = ""
) -> tuple[Any, list[str]]:
    """Plan the project's files that a hook needs. Return its handler as written, and their names.

    The folder's own files stay. A script that the handler names gets another name beside one.
    `scripts_folder` is where the scripts go of a hook that was written in the bench.
    """
    if plan.in_place:
        return handler, []
    paths, needs = needed_files(plan, hook)
    written = []
    for name, path in _places(plan, hook, paths, needs, scripts_folder).items():
        content = limits.read_bounded(path, name)
        if plan.is_taken(name, content):
            other = next(each for each in _other_names(name) if not plan.is_taken(each, content))
            renamed = _replaced(handler, _ending_in(name), other)
            if renamed == handler:
                plan.warnings.append(
                    f"{hook.name} names `{name}`, which differs here and stays. "
                    "The hook may not work as it does in the bench."
                )
                continue
            plan.notes.append(f"`{name}` is another file, and stays; {hook.name} uses `{other}`.")
            handler, name = renamed, other
        plan.put_file(name, content, executable=os.access(path, os.X_OK))
        written.append(name)
        if plan.plugin:
            handler = _moved_into_plugin(plan, hook, handler, name, path, needs)
    if plan.plugin:
        _warn_of_climbing(plan, hook, needs)
    return handler, written


def _places(
    plan: Plan, hook: Hook, paths: list[Path], needs: Needs, scripts_folder: str
) -> dict[str, Path]:
    """Each file by its new name. Helpers follow a script that was written in the bench."""
    workspace = plan.workspace
    draft = workspace.state.drafts.get(hook.name)
    scripts = [workspace.scripts / name for name in draft.files] if draft else []
    helpers = {path for script in scripts for path in needs.with_script(script)}
    from_project = {way.path for way in needs.ways if way.start != "script"}
    places = {}
    for path in paths:
        name = str(path.relative_to(workspace.project))
        moved = os.path.normpath(f"{scripts_folder}/{os.path.relpath(path, workspace.scripts)}")
        if path in helpers and moved.startswith("../"):
            plan.warnings.append(f"{hook.name} will not find `{name}` from `{scripts_folder}`.")
        elif path in helpers:
            places[moved] = path
        if path in from_project or path not in helpers:
            places[name] = path
    return places


def _other_names(name: str) -> Iterator[str]:
    """In the same folder, so that the script still finds what lies beside it."""
    path = PurePosixPath(name)
    for number in count(2):
        yield str(path.with_stem(f"{path.stem}-{number}"))


def _ending_in(name: str) -> str:
    return rf"(?<![\w.-]){re.escape(name)}(?![\w./-])"


def _moved_into_plugin(
    plan: Plan, hook: Hook, handler: Any, name: str, path: Path, needs: Needs
) -> Any:
    """Have a handler name a file from the plugin's folder, and no longer from the project's."""
    variable = r"\$(?:CLAUDE_PROJECT_DIR\b|\{CLAUDE_PROJECT_DIR(?::?-[^}]*)?\})"
    moved = _replaced(handler, rf'{variable}(?="?/"?{_ending_in(name)})', PLUGIN_ROOT)
    root = PLUGIN_ROOT if "args" in hook.fields else f'"{PLUGIN_ROOT}"'  # `args` has no shell
    moved = _replaced(moved, rf"(?<!\S)(\./)?{_ending_in(name)}", f"{root}/{name}")

    # Only the handler is rewritten. `by` is None where it is what names the file.
    askers = {way.by for way in needs.ways if way.path == path and way.start != "script"}
    if askers - {None} or (askers and moved == handler):
        plan.warnings.append(
            f"{hook.name} may still look for `{name}` in the project. "
            f"In a plugin it is at `{PLUGIN_ROOT}/{name}`."
        )
    return moved


def _warn_of_climbing(plan: Plan, hook: Hook, needs: Needs) -> None:
    for script, places in needs.reached.items():
        if plan.workspace.project in places - {script.parent}:
            plan.warnings.append(
                f"`{script.name}` finds the project from its own path, which in a plugin leads to "
                f"the plugin. Have {hook.name} use `CLAUDE_PROJECT_DIR`."
            )


def _replaced(value: Any, pattern: str, new: str) -> Any:
    """A JSON value with a pattern replaced in all its texts."""
    return map_texts(value, lambda text: re.sub(pattern, lambda _: new, text))
