"""Finds the files that one of a bench's hooks needs. Only the loaded folders are read."""

import os
from pathlib import Path

from workbench.engine.jobs import McpCall
from workbench.engine.settings import Hook
from workbench.reading.following import content_of
from workbench.reading.needs import Needs
from workbench.reading.needs.references import HERE
from workbench.reading.needs.search import Search
from workbench.workspace import Workspace
from workbench.workspace.drafts import ADAPTER
from workbench.workspace.dry_run import NO_HOME, dry_run


def needs_of(workspace: Workspace, hook: Hook) -> Needs:
    loaded = workspace.load()
    runtime, settings, setup = loaded
    starts = [folder for folder in (hook.cwd, hook.plugin_root, setup.project) if folder]
    roots = [*starts, setup.home, setup.managed, *settings.script_folders]
    variables = setup.env | settings.env | {"HOME": str(setup.home or NO_HOME)}
    # The adapter sets this for the command in its table, which lies one folder further down.
    variables["HOOK_SCRIPTS"] = f"{HERE}/../.."
    if hook.name in workspace.state.drafts:
        roots.append(workspace.scripts)

    def read(path: Path) -> str | None:
        real = Path(os.path.realpath(path))
        if not any(root and real.is_relative_to(root) for root in roots):
            return None
        if path.match(ADAPTER):  # it needs only the table that its argument names
            return ""
        return content_of(path, setup.edits).decode("utf-8-sig", errors="replace")

    # All its fields, since it may have another command for another system.
    handlers = [hook.fields, {"PYTHONPATH": variables.get("PYTHONPATH")}]
    job = dry_run(loaded, hook) if hook.type == "mcp_tool" and not hook.unloaded else None
    if isinstance(job, McpCall):  # its server is the hook's code
        handlers.append({"command": job.argv})
    return Search(
        starts,
        variables,
        read,
        own_folder=(setup.project / runtime.layers[runtime.default_layer].file).parent,
        settings_files=[
            each.source.path for each in settings.hooks if each.source.kind != "provider"
        ],
    ).needs_of(handlers)
