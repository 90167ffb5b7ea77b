"""A workspace for another runtime, with the same folders and variables as the old one."""

from collections.abc import Iterable

from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook
from workbench.workspace import Workspace
from workbench.workspace.drafts import Draft


def workspace_for(
    old: Workspace, runtime: Runtime, drafts: Iterable[Draft]
) -> tuple[Workspace, list[Hook]]:
    """Return a workspace with these hooks alone, and the hooks on disk that it leaves out."""
    new = old.copy(old.state.for_runtime(runtime, drafts))
    on_disk = [hook for hook in new.load().settings.hooks if hook.name not in new.state.drafts]
    new.state.removed = {hook.name for hook in on_disk}
    return new, on_disk
