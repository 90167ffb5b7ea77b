"""Finding the project's files that a hook needs, by reading its command and its scripts."""

import json
import os
import re
from pathlib import Path

from workbench import limits, runtimes
from workbench.engine.settings import Hook
from workbench.export.plan import Plan
from workbench.workspace import Workspace
from workbench.workspace.record import record_file

_CODE = {".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1", ".jq", ".awk"}
_NEVER_COPIED = re.compile(r"\.env(\..*)?|.*\.(log|jsonl|pem|key)")
_SETTINGS_NAME = re.compile(r"(settings.*|hooks)\.json")
_VARIABLE = re.compile(r"\$\w+")
_PATH = re.compile(r"[\w.@+/-]+")
_PATH_WITH_SPACES = re.compile(r"""[^"'`$(){}:=;|&<>\n]+""")
_IMPORT_SUFFIXES = ("", ".py", ".js", ".ts")
_BEFORE_A_RUN = (
    r"""(?:/|\b(?:python[\d.]*|(?:ba|z)?sh|node|deno|bun|tsx|ruby|perl|source|run|exec)\b"""
    r"""[\s"',]+(?:-\S+\s+)*|(?:^|\s)(?:\.|-f)\s+)["']?"""
)


def needed_files(plan: Plan, hook: Hook) -> list[str]:
    """The scripts that a hook names, those that they name, and data that lies with them."""
    workspace = plan.workspace
    project = workspace.project
    draft = workspace.state.drafts.get(hook.name)
    if draft and draft.pack:  # a pack brings all that it needs
        return []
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
    needed = []
    while waiting:
        text, folder = waiting.pop()
        for path in sorted(_named_files(plan, text, folder) - seen):
            if not _is_needed(plan, hook, path, text, folder):
                continue
            seen.add(path)
            needed.append(str(path.relative_to(project)))
            if _is_code(path) or path.suffix == ".json":
                content = limits.read_bounded(path, str(path)).decode(errors="replace")
                waiting.append((content, path.parent))
                waiting.append((handler_text, path.parent))  # its arguments may lie beside it
                # So may settings that it finds by its own name, as the packs' scripts do.
                waiting.append((f"{path.stem.replace('_', '-')}.json", path.parent))
    return needed


def _exported_otherwise(workspace: Workspace) -> set[Path]:
    """The drafts' own scripts, the JSON settings and the record."""
    drafts = workspace.state.drafts.values()
    scripts = {workspace.scripts / name for draft in drafts for name in draft.files}
    sources = {hook.source.path for hook in workspace.load().settings.hooks}
    sources.add(workspace.project / record_file(workspace.runtime))
    return scripts | {path for path in sources if path.suffix == ".json"}


def _is_needed(plan: Plan, hook: Hook, path: Path, text: str, named_in: Path) -> bool:
    """Whether a file is code that the text runs, or lies with the code or the settings."""
    if _NEVER_COPIED.fullmatch(path.name):
        return False
    project = plan.workspace.project
    name = str(path.relative_to(project))
    if not path.resolve().is_relative_to(project):
        plan.notes.append(
            f"{hook.name} names `{name}`, a link out of the project, which is not copied."
        )
        return False
    # A guard names the files that it protects, such as setup.py, as well as those that it runs.
    is_run = path.parent != project or re.search(_BEFORE_A_RUN + re.escape(name), text)
    if (_is_code(path) and is_run) or _is_hook_data(plan, path, named_in):
        return True
    plan.notes.append(
        f"{hook.name} mentions `{name}`, which is not copied. Copy it if the hook reads it."
    )
    return False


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
