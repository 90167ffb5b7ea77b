"""Taking a project's own settings, and the scripts that its hooks name, along to another folder."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from workbench import limits, runtimes
from workbench.engine.settings import Hook, SettingsFile
from workbench.errors import WorkbenchError
from workbench.export.merging import parsed, prune
from workbench.export.plan import Plan
from workbench.formats.json_text import json_object
from workbench.workspace import Workspace
from workbench.workspace.policy import read_source

_CODE = {".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1", ".jq", ".awk"}
_NEVER = re.compile(r"\.env(\..*)?|.*\.(log|jsonl|pem|key)")
_WORD = re.compile(r"[\w.@+/-]+")
_PHRASE = re.compile(r"""[^"'`$(){}:=;|&<>\n]+""")
_IMPORTED = ("", ".py", ".js", ".ts")


def carry_over(plan: Plan) -> None:
    """Plan copies of what the bench read in its project. Nothing is ever taken out of the project itself."""
    workspace, settings = plan.workspace, plan.workspace.load().settings
    inside, stay = _settings_files(workspace), _set_aside(workspace)
    if plan.folder != workspace.project:
        own = {workspace.project / layer.file for layer in workspace.runtime.layers.values()}
        for (
            path,
            file,
        ) in inside.items():  # but not another runtime's, once all its hooks are set aside
            aside = [hook for hook in stay if hook.source.path == path and not hook.source.added]
            stay = [hook for hook in stay if hook not in aside]
            if (
                path in own
                or not aside
                or any(hook.enabled and hook.source.path == path for hook in settings.hooks)
            ):
                stay += _carry_settings(plan, file, aside)
        for hook in settings.hooks:
            if hook.enabled and (
                hook.name in workspace.policy.drafts or hook.source.path in inside
            ):
                _carry_scripts(plan, hook)
    plan.notes += [
        f"{hook.name} is set aside in the bench, but stays in `{hook.source.label}`."
        for hook in stay
    ]
    sources = [hook.source for hook in settings.hooks if hook.name not in workspace.policy.drafts]
    sources += [rule.source for rule in settings.rules]
    if labels := {
        f"`{source.label}`" for source in sources if not source.added and source.path not in inside
    }:
        plan.notes.append(
            f"Not carried, since it is no part of the project: {', '.join(sorted(labels))}."
        )


def files_in_use(workspace: Workspace) -> list[str]:
    """The project's settings files, and the files that its hooks need besides their own scripts."""
    plan = Plan(workspace, None)
    for hook in workspace.load().settings.hooks:
        _carry_scripts(plan, hook)
    return sorted(
        {
            *plan.contents,
            *(str(path.relative_to(workspace.project)) for path in _settings_files(workspace)),
        }
    )


def _settings_files(workspace: Workspace) -> dict[Path, SettingsFile]:
    """What the runtime reads in the project: settings, and other files where they hold hooks."""
    runtime, settings, setup = workspace.load()
    holders = {hook.source.path for hook in settings.hooks}
    files = (
        file
        for file in runtime.files(setup)
        if file.path.is_relative_to(workspace.project) and file.path.is_file()
    )
    return {
        file.path: file
        for file in files
        if file.path in holders or file.path.suffix in (".json", ".toml")
    }


def _set_aside(workspace: Workspace) -> list[Hook]:
    """The hooks that are switched off or removed, besides those written in the bench."""
    if not (
        names := (workspace.policy.off | workspace.policy.removed) - workspace.policy.drafts.keys()
    ):
        return []
    whole = workspace.policy.copy()
    whole.removed = set()
    return [
        hook for hook in whole.settings(workspace.load().setup, ".").hooks if hook.name in names
    ]


def _carry_settings(plan: Plan, file: SettingsFile, aside: list[Hook]) -> list[Hook]:
    """Copy a file without the hooks that are set aside, or merge it. Returns those that could not be left out."""
    name = str(file.path.relative_to(plan.workspace.project))
    text = read_source(file, name).text
    document = json_object(text.removeprefix("\ufeff")) if file.path.suffix == ".json" else None
    if document is None:
        content = limits.read_bounded(file.path, name)
        if plan.is_foreign(name, content):
            raise WorkbenchError(
                f"{Path(plan.folder or '', name)}: differs from the project's, and cannot be merged."
            )
        plan.put_file(name, content, False)
        return aside
    left = prune(document, aside)
    plan.check_parses(name)
    if there := plan.text(name):
        document = _merged(plan, name, parsed(there), document)
        left += [hook for hook in aside if json.dumps(hook.action) in json.dumps(document)]
    else:
        plan.contents[name] = text.encode()
    plan.put_document(name, document)
    return left


def _merged(plan: Plan, name: str, there: Any, new: Any, path: str = "") -> Any:
    """Objects and lists add up; where single values differ, the one that is there stays."""
    if isinstance(there, dict) and isinstance(new, dict):
        both = {
            key: _merged(plan, name, there[key], new[key], f"{path}.{key}")
            for key in new
            if key in there
        }
        return there | new | both
    if isinstance(there, list) and isinstance(new, list):
        return there + [item for item in new if not any(_holds(other, item) for other in there)]
    if there != new:
        plan.notes.append(
            f"`{name}` keeps its own `{path[1:]}`, which differs from the loaded project's."
        )
    return there


def _holds(there: Any, new: Any) -> bool:
    """Whether two values are equal, but for more items in the lists of the first."""
    if isinstance(there, dict) and isinstance(new, dict):
        return there.keys() == new.keys() and all(_holds(there[key], new[key]) for key in new)
    if (
        isinstance(there, list)
        and isinstance(new, list)
        and all(isinstance(item, dict) for item in new)
    ):
        return all(any(_holds(other, item) for other in there) for item in new)
    return bool(there == new)


def _carry_scripts(plan: Plan, hook: Hook) -> None:
    """The scripts that a hook names, those that they name in turn, and data that lies with them."""
    project, draft = plan.workspace.project, plan.workspace.policy.drafts.get(hook.name)
    if draft and draft.pack:  # a pack brings all that it needs
        return
    words = json.dumps(draft.handler if draft else hook.fields, ensure_ascii=False).replace(
        '\\"', '"'
    )
    if f"{project}/" in words:
        plan.notes.append(
            f"{hook.name} names the bench's project by its full path, and still points there."
        )
    files = draft.files.items() if draft else ()
    waiting = [
        (words, project),
        *((text, project) for name, text in files if name != "ported/adapter.py"),
    ]
    seen = {
        plan.workspace.scripts / name
        for other in plan.workspace.policy.drafts.values()
        for name in other.files
    }
    seen |= {
        other.source.path
        for other in plan.workspace.load().settings.hooks
        if other.source.path.suffix == ".json"
    }
    while waiting:
        text, folder = waiting.pop()
        for path in sorted(
            set(_named_files(text, folder, project, project / plan.runtime.script_folder)) - seen
        ):
            seen.add(path)
            if _carry_file(plan, hook, path, folder) and (_is_code(path) or path.suffix == ".json"):
                content = limits.read_bounded(path, str(path)).decode(errors="replace")
                waiting += [
                    (content, path.parent),
                    (words, path.parent),
                ]  # its arguments may lie beside it


def _carry_file(plan: Plan, hook: Hook, path: Path, named_in: Path) -> bool:
    """Plan a copy of code, or of data that lies with the code or the settings. Returns whether it comes along."""
    project = plan.workspace.project
    name = str(path.relative_to(project))
    owners = (
        [plan.runtime] if re.fullmatch(r"(settings.*|hooks)\.json", path.name) else runtimes.every()
    )
    homes = {named_in, *(project / Path(owner.script_folder).parts[0] for owner in owners)} - {
        project
    }
    if _NEVER.fullmatch(path.name):
        return False
    if not path.resolve().is_relative_to(project):
        plan.notes.append(
            f"{hook.name} names `{name}`, a link out of the project, which is not copied."
        )
    elif not (_is_code(path) or any(map(path.is_relative_to, homes))):
        plan.notes.append(
            f"{hook.name} mentions `{name}`, which is not copied. Copy it if the hook reads it."
        )
    elif name not in plan.contents:
        plan.put_file(name, limits.read_bounded(path, name), os.access(path, os.X_OK))
    return name in plan.contents


def _is_code(path: Path) -> bool:
    return path.suffix in _CODE or os.access(path, os.X_OK)


def _named_files(text: str, folder: Path, project: Path, scripts: Path) -> Iterator[Path]:
    """The project's files that a text may name, from its `folder`, the scripts' or the top; after a variable too."""
    bare = re.sub(r"\$\w+", "$", text)
    for word in {
        found.strip().lstrip("/") for pattern in (_WORD, _PHRASE) for found in pattern.findall(bare)
    }:
        names = [word + ending for ending in _IMPORTED] + [
            word.replace(".", "/").lstrip("/") + ".py"
        ]
        paths = [project / word, *(folder / name for name in names if folder != project)]
        paths += [scripts / word] if "/" in word else []
        for path in (Path(os.path.normpath(path)) for path in paths):
            if os.path.isfile(path) and path.is_relative_to(project):
                yield path
