"""Writes a bench out as real settings and scripts, merged into whatever is there.

Everything goes into a `Plan` first: the project's own settings and scripts (`copying`), then what
was added in the bench, layer by layer (`merging`). Only a whole plan is written, so an error on
the way leaves the folder as it was.
"""

import os
from difflib import unified_diff
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError
from workbench.export.copying import copy_project
from workbench.export.merging import add_layer, destination_of
from workbench.export.plan import Plan
from workbench.export.result import Export, ExportedFile
from workbench.formats.json_text import Pointer
from workbench.workspace import Workspace

__all__ = ["Export", "export", "settings_texts"]


def export(workspace: Workspace, path: Path, dry_run: bool) -> Export:
    folder = _real_path(path)
    try:
        if os.path.exists(folder) and not folder.is_dir():
            raise WorkbenchError(f"{path}: is a file; name the project's folder.")
        plan = _make_plan(workspace, folder)
        _check_targets(plan, folder)
    except WorkbenchError as error:
        raise WorkbenchError(f"{error} Nothing was written.") from None
    files = [_describe(plan, name) for name in plan.contents]
    if not dry_run:
        plan.write(folder)
    return Export(
        runtime=workspace.runtime.name,
        folder=folder,
        dry_run=dry_run,
        files=files,
        notes=list(dict.fromkeys(plan.notes)),
        trust=workspace.runtime.trust,
    )


def settings_texts(workspace: Workspace) -> dict[str, str]:
    """The text of each settings file by its path, as an export to an empty folder writes it."""
    plan = _make_plan(workspace, None)
    files = {destination_of(plan, layer).file for layer in workspace.runtime.layers}
    return {
        name: content.decode(errors="replace")
        for name, content in plan.contents.items()
        if name in files
    }


def _make_plan(workspace: Workspace, folder: Path | None) -> Plan:
    plan = Plan(workspace, folder)
    copy_project(plan)
    first_layer, *other_layers = workspace.runtime.layers
    add_layer(plan, first_layer, _option_settings(plan))
    for layer in other_layers:
        add_layer(plan, layer, {})
    for hook in workspace.load().settings.hooks:
        if hook.enabled and hook.name not in workspace.policy.drafts:
            plan.provide_for(hook.fields)
    return plan


def _option_settings(plan: Plan) -> dict[Pointer, Any]:
    """The options that a settings file can hold, by their paths there. The others get a note."""
    workspace = plan.workspace
    runtime = plan.runtime
    settings: dict[Pointer, Any] = {}
    start_up_only = []
    for name, value in workspace.options.items():
        if value == runtime.options[name].default:
            continue
        if name in runtime.path_options:
            value = [entry.removeprefix(f"{workspace.project}/") for entry in value]
        if name in runtime.option_settings:
            settings[runtime.option_settings[name]] = value
        elif name not in runtime.trust_options:
            start_up_only.append(name)
    if start_up_only:
        plan.note_not_carried(f"it is given when {runtime.title} starts", start_up_only)
    if workspace.env:
        plan.note_not_carried("it comes from the environment", workspace.env)
    return settings


def _check_targets(plan: Plan, folder: Path) -> None:
    """Never write the user's or the administrator's own settings, not through a link either."""
    installed = {
        _real_path(layer.install_at): layer.install_at
        for layer in plan.runtime.layers.values()
        if layer.base != "project"
    }
    for name in filter(plan.differs, plan.contents):
        target = _real_path(folder / name)
        if target in installed or target.is_relative_to(_real_path("/etc")):
            raise WorkbenchError(
                f"{folder / name}: is {installed.get(target, target)}, which is no project's file. "
                "Name a project's folder."
            )
        if not target.is_relative_to(folder):
            plan.notes.append(f"`{name}` lies behind a link, at `{target}`.")


def _real_path(path: str | Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def _describe(plan: Plan, name: str) -> ExportedFile:
    if not plan.differs(name):
        return ExportedFile(name, "unchanged", "")
    old = plan.on_disk(name)
    new = plan.contents[name]
    if old is None:
        return ExportedFile(name, "created", _diff(b"", new, os.devnull, f"b/{name}"))
    return ExportedFile(name, "changed", _diff(old, new, f"a/{name}", f"b/{name}"))


def _diff(old: bytes, new: bytes, old_label: str, new_label: str) -> str:
    old_lines = old.decode(errors="replace").splitlines()
    new_lines = new.decode(errors="replace").splitlines()
    lines = unified_diff(old_lines, new_lines, old_label, new_label, lineterm="")
    return "".join(f"{line}\n" for line in lines)
