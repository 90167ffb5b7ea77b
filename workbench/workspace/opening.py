"""Opening a folder from disk: which project and runtime it stands for, and whose settings count."""

import os
from collections.abc import Iterable
from pathlib import Path

from workbench import runtimes
from workbench.engine.runtime import Runtime
from workbench.errors import WorkbenchError
from workbench.workspace import as_path, existing_folder
from workbench.workspace.policy import managed_folder
from workbench.workspace.state import BenchState, Locations, new_state

PathText = str | os.PathLike[str]


def open_project(runtime: Runtime, locations: Locations, trusted: bool | None) -> BenchState:
    """The state for a project from disk. A plugin's folder is both the project and a plugin."""
    state = new_state(runtime, locations, trusted)
    project = locations.project
    if project and "plugins" in runtime.options and runtimes.is_plugin(project, runtime.name):
        state.options["plugins"] = [str(project)]
    return state


def add_own_setup(state: BenchState) -> None:
    """Also read this user's home and this platform's managed folder, unless others are named."""
    locations = state.locations
    state.locations = locations._replace(
        home=locations.home or existing_folder("~", "home"),
        managed=locations.managed or managed_folder(state.runtime),
    )
    for name in (*state.runtime.config_variables, *_deciding_variables(state.runtime)):
        if os.environ.get(name):
            state.env.setdefault(name, os.environ[name])


def _deciding_variables(runtime: Runtime) -> list[str]:
    """The runtime's own variables that bear on verdicts. The system's are left to the host."""
    prefix = runtime.name.partition("-")[0].upper()
    known = runtime.known.variables if runtime.known else {}
    return [
        name
        for name, row in known.items()
        if row.status != "without bearing" and name.startswith(prefix)
    ]


def expose(state: BenchState, paths: Iterable[PathText] | PathText) -> None:
    """Let sandboxed hooks read these files and folders too."""
    if isinstance(paths, str) or not isinstance(paths, Iterable):
        paths = [paths]
    exposed = list(state.locations.exposed)
    for path in paths:
        given = Path(os.path.abspath(as_path(path, "path to expose")))
        if not os.path.exists(given):
            raise WorkbenchError(f"the path to expose, {os.fspath(path)!r}, does not exist.")
        exposed += [given, given.resolve()]  # a hook may know a link by either name
    state.locations = state.locations._replace(exposed=tuple(dict.fromkeys(exposed)))
