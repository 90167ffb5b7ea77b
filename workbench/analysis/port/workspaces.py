"""A workspace for another runtime, with the same folders and variables as the old one."""

import shutil
from collections.abc import Iterable

from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook
from workbench.workspace import Workspace
from workbench.workspace.drafts import Draft


def workspace_for(
    old: Workspace, runtime: Runtime, drafts: Iterable[Draft]
) -> tuple[Workspace, list[Hook]]:
    """Return a workspace with these hooks alone, and the hooks on disk that it leaves out."""
    new = Workspace(runtime, old.locations, old.trusted)
    new.env = dict(old.env)
    new.judge = old.judge
    if old.locations.project is None:
        _copy_scratch_project(old, new)
    for draft in drafts:
        new.put(draft)
    new.policy.used = dict(old.policy.used)
    new.policy.off = old.policy.off & new.policy.drafts.keys()
    on_disk = [hook for hook in new.load().settings.hooks if hook.name not in new.policy.drafts]
    new.policy.removed = {hook.name for hook in on_disk}
    return new, on_disk


def _copy_scratch_project(old: Workspace, new: Workspace) -> None:
    """Copy all but the old drafts' scripts, since the new drafts bring their own."""
    scripts = {
        str(old.scripts / name) for draft in old.policy.drafts.values() for name in draft.files
    }

    def left_out(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if f"{folder}/{name}" in scripts]

    shutil.copytree(old.project, new.project, symlinks=True, ignore=left_out, dirs_exist_ok=True)
