"""Writing a bench out as real settings and scripts, merged into whatever is there."""

import os
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError
from workbench.export.carrying import carry_over
from workbench.export.merging import add_layer, place_of
from workbench.export.plan import Plan
from workbench.export.result import Export, ExportedFile
from workbench.formats.json_text import Pointer
from workbench.workspace import Workspace

__all__ = ["Export", "export", "settings_texts"]


def export(workspace: Workspace, path: Path, dry_run: bool) -> Export:
    folder = Path(os.path.realpath(os.path.expanduser(path)))
    try:
        if os.path.exists(folder) and not folder.is_dir():
            raise WorkbenchError(f"{path}: is a file; name the project's folder.")
        plan = _planned(workspace, folder)
        _check_targets(plan, folder)
    except WorkbenchError as error:
        raise WorkbenchError(f"{error} Nothing was written.") from None
    files = [_described(plan, name) for name in plan.contents]
    if not dry_run:
        plan.write(folder)
    return Export(
        workspace.runtime.name,
        folder,
        dry_run,
        files,
        list(dict.fromkeys(plan.notes)),
        workspace.runtime.trust,
    )


def settings_texts(workspace: Workspace) -> dict[str, str]:
    """The text of each settings file, by its path, as an export into an empty folder would write it."""
    plan = _planned(workspace, None)
    files = {place_of(plan, layer).file for layer in workspace.runtime.layers}
    return {
        name: content.decode(errors="replace")
        for name, content in plan.contents.items()
        if name in files
    }


def _planned(workspace: Workspace, folder: Path | None) -> Plan:
    plan = Plan(workspace, folder)
    carry_over(plan)
    values = _options(plan)
    for index, layer in enumerate(workspace.runtime.layers):
        add_layer(plan, place_of(plan, layer), {} if index else values)
    for hook in workspace.load().settings.hooks:
        if hook.enabled and hook.name not in workspace.policy.drafts:
            plan.provide_for(hook.fields)
    return plan


def _options(plan: Plan) -> dict[Pointer, Any]:
    """The options that settings can hold, by their paths there. The others are noted."""
    workspace, runtime = plan.workspace, plan.runtime
    given = {
        name: value
        for name, value in workspace.options.items()
        if value != runtime.options[name].default
    }
    for name in given.keys() & runtime.path_options:
        given[name] = [entry.removeprefix(f"{workspace.project}/") for entry in given[name]]
    held = runtime.option_settings
    if others := [
        f"`{name}`" for name in given if name not in held and name not in runtime.trust_options
    ]:
        plan.notes.append(
            f"Not carried, since it is given when {runtime.title} starts: {', '.join(others)}."
        )
    if workspace.env:
        plan.notes.append(
            f"Not carried, since it comes from the environment: `{'`, `'.join(workspace.env)}`."
        )
    return {held[name]: value for name, value in given.items() if name in held}


def _check_targets(plan: Plan, folder: Path) -> None:
    """Never write the user's or the administrator's own settings, not through a link either."""
    installed = [
        layer.install_at for layer in plan.runtime.layers.values() if layer.base != "project"
    ]
    real = {Path(os.path.realpath(os.path.expanduser(path))): path for path in installed}
    for name in filter(plan.differs, plan.contents):
        target = Path(os.path.realpath(folder / name))
        if target in real or target.is_relative_to(os.path.realpath("/etc")):
            what = real.get(target, target)
            raise WorkbenchError(
                f"{folder / name}: is {what}, which is no project's file. Name a project's folder."
            )
        if not target.is_relative_to(folder):
            plan.notes.append(f"`{name}` lies behind a link, at `{target}`.")


def _described(plan: Plan, name: str) -> ExportedFile:
    from difflib import unified_diff

    if not plan.differs(name):
        return ExportedFile(name, "unchanged", "")
    before = plan.on_disk(name)
    old, new = (
        content.decode(errors="replace").splitlines()
        for content in (before or b"", plan.contents[name])
    )
    lines = unified_diff(
        old, new, os.devnull if before is None else f"a/{name}", f"b/{name}", lineterm=""
    )
    return ExportedFile(
        name, "created" if before is None else "changed", "".join(f"{line}\n" for line in lines)
    )
