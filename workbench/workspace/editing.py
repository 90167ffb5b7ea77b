"""Applies a fix's edit to a bench. A loaded project's files stay as they are."""

import json
from pathlib import Path

from workbench.engine.edits import Edit
from workbench.errors import WorkbenchError
from workbench.reading.following import content_of
from workbench.workspace import Workspace
from workbench.workspace.drafts import SCRIPTS, Draft


def is_of_a_loaded_file(workspace: Workspace, edit: Edit) -> bool:
    """The edit is of a file that the user has on disk, and not of something made in the bench."""
    return bool(workspace.locations.project) and not (edit.draft or _owner(workspace, edit.path))


def text_now(workspace: Workspace, edit: Edit) -> str | None:
    """What the edit would replace. None if its hook is gone."""
    if edit.draft is None:
        return content_of(edit.path, workspace.state.edits).decode(errors="replace")
    return workspace.hook(edit.draft).source.text if edit.draft in workspace.state.drafts else None


def apply_edit(workspace: Workspace, edit: Edit) -> None:
    """Change the added hook or the scratch file. For a loaded file, add an unsaved edit."""
    if edit.draft:
        workspace.put(_with_fields(workspace, edit))
    elif owner := _owner(workspace, edit.path):
        draft, name = owner
        source = None if draft.source is None else edit.after
        workspace.put(draft._replace(files={**draft.files, name: edit.after}, source=source))
    elif workspace.locations.project:
        workspace.edit(workspace.state.edits | {edit.path: edit.after})
    else:
        workspace.write_file(edit.file, edit.after)
        workspace.state.files[edit.file] = edit.after
        workspace.changed()


def moved(edit: Edit, source: Workspace, copy: Workspace) -> Edit:
    """The same edit for a copy, which has scratch folders of its own."""
    for old, new in ((source.scripts, copy.scripts), (source.project, copy.project)):
        if edit.path.is_relative_to(old.resolve()):
            return edit._replace(path=new.resolve() / edit.path.relative_to(old.resolve()))
    return edit


def _owner(workspace: Workspace, path: Path) -> tuple[Draft, str] | None:
    """The added hook that has this script, and its name for it."""
    for draft in workspace.state.drafts.values():
        for name in draft.files:
            if (workspace.scripts / name).resolve() == path:
                return draft, name
    return None


def _with_fields(workspace: Workspace, edit: Edit) -> Draft:
    draft = workspace.state.drafts.get(edit.draft or "")
    if draft is None:
        raise WorkbenchError(f"{edit.draft}: is not a hook that was added in this bench.")
    fields = {"matcher": draft.matcher} | draft.handler
    for key, text in edit.fields:
        value = None if text is None else json.loads(text)
        if draft.files and isinstance(value, str):
            value = value.replace(workspace.scripts_folder(), SCRIPTS)
        fields[key] = value
    matcher = fields.pop("matcher")
    handler = {key: value for key, value in fields.items() if value is not None}
    return draft._replace(matcher=matcher, handler=handler)
