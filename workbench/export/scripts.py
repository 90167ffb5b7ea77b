"""Which of the files that a hook needs are copied, and what is said of the others."""

import os
from pathlib import Path

from workbench.engine.settings import Hook
from workbench.export.plan import Plan
from workbench.limits import first_few
from workbench.reading.needs import Need, Needs, Why
from workbench.workspace import Workspace
from workbench.workspace.hook_files import needs_of
from workbench.workspace.record import bench_files, record_file

_WHY: dict[Why, str] = {
    "secret": "may hold secrets",
    "installed": "installed, and must be installed again",
    "project's": "the project's own",
    "named": "named in its code, perhaps only to be protected",
    "folder": "a folder of the project, or what a pattern matches there",
    "large": "too much to take whole",
}
_MOST_LISTED = 5


def needed_files(plan: Plan, hook: Hook) -> tuple[list[Path], Needs]:
    """The project's files to copy for a hook. The plan says what is not copied, and why."""
    workspace = plan.workspace
    project = workspace.project
    draft = workspace.state.drafts.get(hook.name)
    if draft and draft.pack:  # a pack brings all that it needs
        return [], Needs()
    needs = needs_of(workspace, hook)
    carried = _exported_otherwise(workspace)
    ways = [way for way in needs.ways if way.path not in carried]
    inside = [way for way in ways if project in way.path.parents]
    inside = [way for way in inside if project in way.path.resolve().parents]
    paths = list(dict.fromkeys(way.path for way in inside))

    if any(way.start == "root" for way in inside):
        plan.notes.append(
            f"{hook.name} names the bench's project by its full path, and still points there."
        )
    for script in needs.unsure:
        if any(path != script and script.parent in path.parents for path in paths):
            plan.notes.append(
                f"Reading `{script.name}` does not show all that it needs, "
                f"so {_listed([script.parent], project)} is copied whole."
            )
    for path in paths:
        if path.is_symlink() and set(needs.with_script(path)) - {path, path.resolve()}:
            plan.warnings.append(
                f"{_listed([path], project)} is a link, and is copied as a file. "
                "It may not find what lies beside the file that it leads to."
            )
    left = {way: "outside the project" for way in ways if way not in inside}
    left |= {way: _WHY[why] for way, why in needs.left.items() if way.path not in carried}
    _warn_of(plan, hook, left)
    return paths, needs


def _warn_of(plan: Plan, hook: Hook, left: dict[Need, str]) -> None:
    """One warning for each reason."""
    project = plan.workspace.project
    lacking: dict[str, list[Path]] = {}
    for (path, by, start), reason in left.items():
        # A full path holds anywhere, and so does one from a script that lies elsewhere.
        stays_in_reach = start == "root" or (start == "script" and by and project not in by.parents)
        if not stays_in_reach and not _is_there(plan, path):
            lacking.setdefault(reason, []).append(path)
    for reason, paths in lacking.items():
        plan.warnings.append(
            f"{hook.name} may fail without {_listed(paths, project)}. Not copied: {reason}."
        )


def _exported_otherwise(workspace: Workspace) -> set[Path]:
    """The drafts' own scripts, the JSON settings and the record."""
    drafts = workspace.state.drafts.values()
    scripts = {workspace.scripts / name for draft in drafts for name in draft.files}
    sources = {hook.source.path for hook in workspace.load().settings.hooks}
    record = workspace.project / record_file(workspace.runtime)
    sources |= {record, *bench_files(record)}
    return scripts | {path for path in sources if path.suffix == ".json"}


def _is_there(plan: Plan, path: Path) -> bool:
    """Whether the folder has its own file or folder of that name, such as a package.json."""
    name = os.path.relpath(path, plan.workspace.project)
    is_ours = any(Path(each).is_relative_to(name) for each in plan.record.files)
    return bool(plan.folder) and name != "." and not is_ours and plan.path(name).exists()


def _listed(paths: list[Path], project: Path) -> str:
    names = sorted({os.path.relpath(path, project) for path in paths})
    shown = ["other files of the project" if name == "." else f"`{name}`" for name in names]
    return first_few(shown, _MOST_LISTED)
