"""A bench for another runtime, in the same surroundings as the old one."""

import shutil
from collections.abc import Iterable

from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook
from workbench.workspace import Workspace
from workbench.workspace.drafts import Draft


def beside(
    workspace: Workspace, runtime: Runtime, drafts: Iterable[Draft]
) -> tuple[Workspace, list[Hook]]:
    """A bench with these hooks alone, and the hooks that its runtime found on disk, which are set aside."""
    other = Workspace(runtime, workspace.locations, workspace.trusted)
    other.env, other.judge = dict(workspace.env), workspace.judge
    if workspace.locations.project is None:
        own = {
            str(workspace.scripts / name)
            for draft in workspace.policy.drafts.values()
            for name in draft.files
        }

        def left_out(folder: str, names: list[str]) -> list[str]:
            return [name for name in names if f"{folder}/{name}" in own]

        shutil.copytree(
            workspace.project, other.project, symlinks=True, ignore=left_out, dirs_exist_ok=True
        )
    for draft in drafts:
        other.put(draft)
    other.policy.used = dict(workspace.policy.used)
    other.policy.off = workspace.policy.off & other.policy.drafts.keys()
    found = [hook for hook in other.load().settings.hooks if hook.name not in other.policy.drafts]
    other.policy.removed = {hook.name for hook in found}
    return other, found
