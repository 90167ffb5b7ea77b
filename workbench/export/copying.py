"""Copying a project's own settings, and the scripts that its hooks name, to another folder."""

import json
import os
import re
from pathlib import Path
from typing import Any

from workbench import limits, runtimes
from workbench.engine.settings import Hook, SettingsFile
from workbench.errors import WorkbenchError
from workbench.export.merging import remove_hooks
from workbench.export.plan import Plan
from workbench.formats.json_text import json_object
from workbench.workspace import Workspace
from workbench.workspace.policy import read_source

_CODE = {".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1", ".jq", ".awk"}
_NEVER_COPIED = re.compile(r"\.env(\..*)?|.*\.(log|jsonl|pem|key)")
_SETTINGS_NAME = re.compile(r"(settings.*|hooks)\.json")
_VARIABLE = re.compile(r"\$\w+")
_PATH = re.compile(r"[\w.@+/-]+")
_PATH_WITH_SPACES = re.compile(r"""[^"'`$(){}:=;|&<>\n]+""")
_IMPORT_SUFFIXES = ("", ".py", ".js", ".ts")


def copy_project(plan: Plan) -> None:
    """Plan copies of what the bench read in its project. The project itself loses nothing."""
    workspace = plan.workspace
    settings = workspace.load().settings
    drafts = workspace.policy.drafts
    files = _settings_files(workspace)

    still_there = _hooks_set_aside(workspace)
    if plan.folder != workspace.project:
        still_there = _copy_settings_files(plan, files, still_there)
        for hook in settings.hooks:
            if hook.enabled and (hook.name in drafts or hook.source.path in files):
                _copy_scripts(plan, hook)
    for hook in still_there:
        plan.notes.append(
            f"{hook.name} is set aside in the bench, but stays in `{hook.source.label}`."
        )

    sources = [hook.source for hook in settings.hooks if hook.name not in drafts]
    sources += [rule.source for rule in settings.rules]
    outside = {source.label for source in sources if not source.added and source.path not in files}
    if outside:
        plan.note_not_carried("it is no part of the project", sorted(outside))


def files_in_use(workspace: Workspace) -> list[str]:
    """The project's settings files, and the files that its hooks need besides their own scripts."""
    plan = Plan(workspace, None)
    for hook in workspace.load().settings.hooks:
        _copy_scripts(plan, hook)
    settings = {str(path.relative_to(workspace.project)) for path in _settings_files(workspace)}
    return sorted(settings | plan.contents.keys())


# Settings


def _settings_files(workspace: Workspace) -> dict[Path, SettingsFile]:
    """What the runtime reads in the project: settings, and other files where they hold hooks."""
    runtime, settings, setup = workspace.load()
    with_hooks = {hook.source.path for hook in settings.hooks}
    files = {}
    for file in runtime.files(setup):
        in_project = file.path.is_relative_to(workspace.project) and file.path.is_file()
        if in_project and (file.path in with_hooks or file.path.suffix in (".json", ".toml")):
            files[file.path] = file
    return files


def _hooks_set_aside(workspace: Workspace) -> list[Hook]:
    """The hooks that are switched off or removed, besides those written in the bench."""
    policy = workspace.policy
    names = (policy.off | policy.removed) - policy.drafts.keys()
    if not names:
        return []
    whole_policy = policy.copy()
    whole_policy.removed = set()
    hooks = whole_policy.settings(workspace.load().setup, ".").hooks
    return [hook for hook in hooks if hook.name in names]


def _copy_settings_files(
    plan: Plan, files: dict[Path, SettingsFile], set_aside: list[Hook]
) -> list[Hook]:
    """Copy the files without the hooks that are set aside. Return those that stay all the same."""
    workspace = plan.workspace
    own_files = {workspace.project / layer.file for layer in plan.runtime.layers.values()}
    in_use = {hook.source.path for hook in workspace.load().settings.hooks if hook.enabled}
    staying = [hook for hook in set_aside if hook.source.added or hook.source.path not in files]
    for path, file in files.items():
        unwanted = [h for h in set_aside if h.source.path == path and not h.source.added]
        if unwanted and path not in own_files and path not in in_use:
            continue  # another runtime's file, all of whose hooks are set aside
        staying += _copy_settings_file(plan, file, unwanted)
    return staying


def _copy_settings_file(plan: Plan, file: SettingsFile, unwanted: list[Hook]) -> list[Hook]:
    """Copy or merge one file. Return the unwanted hooks that could not be left out."""
    name = str(file.path.relative_to(plan.workspace.project))
    text = read_source(file, name).text
    document = None
    if file.path.suffix == ".json":
        document = json_object(text.removeprefix("\ufeff"))
    if document is None:  # only plain JSON can be edited
        content = limits.read_bounded(file.path, name)
        if plan.is_foreign(name, content):
            problem = "differs from the project's, and cannot be merged"
            raise WorkbenchError(f"{plan.path(name)}: {problem}.")
        plan.put_file(name, content)
        return unwanted

    staying = remove_hooks(document, unwanted)
    existing = plan.document(name)
    if existing is None:
        plan.contents[name] = text.encode()  # so that the copy keeps the original's layout
    else:
        document = _merged(plan, name, existing, document)
        staying += [hook for hook in unwanted if json.dumps(hook.action) in json.dumps(document)]
    plan.put_document(name, document)
    return staying


def _merged(plan: Plan, name: str, existing: Any, new: Any, keys: tuple[str, ...] = ()) -> Any:
    """Objects and lists add up. Where single values differ, the existing one stays."""
    if isinstance(existing, dict) and isinstance(new, dict):
        merged = existing | new
        for key in new:
            if key in existing:
                merged[key] = _merged(plan, name, existing[key], new[key], (*keys, key))
        return merged
    if isinstance(existing, list) and isinstance(new, list):
        return existing + [item for item in new if not _is_among(item, existing)]
    if existing != new:
        plan.notes.append(
            f"`{name}` keeps its own `{'.'.join(keys)}`, which differs from the loaded project's."
        )
    return existing


def _is_among(item: Any, existing: list[Any]) -> bool:
    return any(_covers(other, item) for other in existing)


def _covers(existing: Any, new: Any) -> bool:
    """Whether two values are equal, except that the first may have more objects in its lists."""
    if isinstance(existing, dict) and isinstance(new, dict):
        same_keys = existing.keys() == new.keys()
        return same_keys and all(_covers(existing[key], new[key]) for key in new)
    both_lists = isinstance(existing, list) and isinstance(new, list)
    if both_lists and all(isinstance(item, dict) for item in new):
        return all(_is_among(item, existing) for item in new)
    return bool(existing == new)


# Scripts


def _copy_scripts(plan: Plan, hook: Hook) -> None:
    """Copy the scripts that a hook names, those that they name, and data that lies with them."""
    workspace = plan.workspace
    project = workspace.project
    draft = workspace.policy.drafts.get(hook.name)
    if draft and draft.pack:  # a pack brings all that it needs
        return
    handler = draft.handler if draft else hook.fields
    handler_text = json.dumps(handler, ensure_ascii=False).replace('\\"', '"')
    if f"{project}/" in handler_text:
        plan.notes.append(
            f"{hook.name} names the bench's project by its full path, and still points there."
        )

    # Each text to search for file names, with the folder that it lies in.
    waiting = [(handler_text, project)]
    if draft:
        for name, text in draft.files.items():
            if name != "ported/adapter.py":
                waiting.append((text, project))
    seen = _exported_otherwise(workspace)
    while waiting:
        text, folder = waiting.pop()
        for path in sorted(_named_files(plan, text, folder) - seen):
            seen.add(path)
            copied = _copy_file(plan, hook, path, folder)
            if copied and (_is_code(path) or path.suffix == ".json"):
                content = limits.read_bounded(path, str(path)).decode(errors="replace")
                waiting.append((content, path.parent))
                waiting.append((handler_text, path.parent))  # its arguments may lie beside it


def _exported_otherwise(workspace: Workspace) -> set[Path]:
    """The drafts' own scripts, and the JSON settings."""
    drafts = workspace.policy.drafts.values()
    scripts = {workspace.scripts / name for draft in drafts for name in draft.files}
    sources = {hook.source.path for hook in workspace.load().settings.hooks}
    return scripts | {path for path in sources if path.suffix == ".json"}


def _copy_file(plan: Plan, hook: Hook, path: Path, named_in: Path) -> bool:
    """Copy code, or data that lies with the code or the settings. Return whether it is copied."""
    if _NEVER_COPIED.fullmatch(path.name):
        return False
    project = plan.workspace.project
    name = str(path.relative_to(project))
    if not path.resolve().is_relative_to(project):
        plan.notes.append(
            f"{hook.name} names `{name}`, a link out of the project, which is not copied."
        )
    elif not _is_code(path) and not _is_hook_data(plan, path, named_in):
        plan.notes.append(
            f"{hook.name} mentions `{name}`, which is not copied. Copy it if the hook reads it."
        )
    elif name not in plan.contents:
        content = limits.read_bounded(path, name)
        plan.put_file(name, content, executable=os.access(path, os.X_OK))
    return name in plan.contents


def _is_code(path: Path) -> bool:
    return path.suffix in _CODE or os.access(path, os.X_OK)


def _is_hook_data(plan: Plan, path: Path, named_in: Path) -> bool:
    """Whether a file lies with the script that names it, or in a runtime's own folder."""
    project = plan.workspace.project
    # Another runtime's settings are not data.
    owners = [plan.runtime] if _SETTINGS_NAME.fullmatch(path.name) else runtimes.every()
    folders = {project / Path(owner.script_folder).parts[0] for owner in owners}
    folders.add(named_in)
    return any(path.is_relative_to(folder) for folder in folders - {project})


def _named_files(plan: Plan, text: str, folder: Path) -> set[Path]:
    """The project's files that a text may name, from its own folder, the scripts' or the root."""
    project = plan.workspace.project
    text = _VARIABLE.sub("$", text)  # any variable may stand for one of those folders
    matches = _PATH.findall(text) + _PATH_WITH_SPACES.findall(text)
    candidates = []
    for word in {match.strip().lstrip("/") for match in matches}:
        candidates.append(project / word)
        if folder != project:
            candidates += [folder / (word + suffix) for suffix in _IMPORT_SUFFIXES]
            python_module = word.replace(".", "/").lstrip("/")
            candidates.append(folder / f"{python_module}.py")
        if "/" in word:
            candidates.append(project / plan.runtime.script_folder / word)
    paths = {Path(os.path.normpath(candidate)) for candidate in candidates}
    return {path for path in paths if os.path.isfile(path) and path.is_relative_to(project)}
