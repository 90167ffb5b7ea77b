"""Removing the scripts of entries that are gone, unless something else in the folder runs them."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from workbench import runtimes
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Setup
from workbench.errors import WorkbenchError
from workbench.export.destinations import destinations
from workbench.export.plan import Plan
from workbench.workspace.options import in_force
from workbench.workspace.record import Written


def remove_unused_scripts(plan: Plan, entries: list[Written]) -> None:
    """Remove the files of the bench's earlier entries, unless they were edited or are in use."""
    in_use = {name for entry in plan.record.entries for name in entry.scripts} | set(plan.contents)
    unused = {name for entry in entries for name in entry.scripts} - in_use
    if not unused or plan.folder is None:
        return
    texts = _texts(plan, plan.folder, unused)
    for entry in entries:
        if user := next(_users(plan, set(entry.scripts) & unused, texts), None):
            plan.notes.append(f"`{user[0]}` stays, since `{user[1]}` names it.")
            in_use |= set(entry.scripts)  # with its helpers
    for name in sorted(unused - in_use):
        if plan.path(name).resolve().is_relative_to(plan.folder) and plan.is_as_written(name):
            plan.removed.append(name)
        plan.record.files.pop(name, None)


def _users(plan: Plan, scripts: set[str], texts: dict[str, bytes]) -> Iterator[tuple[str, str]]:
    """Each script that a file names, with that file."""
    own_folder = PurePosixPath(plan.runtime.script_folder).parts[0]
    for script in sorted(scripts):
        for name, text in texts.items():
            # From the runtime's own folder, a path may start anywhere. Another runtime's has
            # scripts of the same names, and a pack's or a port's refer to each other.
            is_near = name.startswith(f"{own_folder}/") and name not in plan.record.files
            parts = PurePosixPath(script).parts
            if "/".join(parts[-2:] if is_near else parts).encode() in text:
                yield script, name


def _texts(plan: Plan, folder: Path, unused: set[str]) -> dict[str, bytes]:
    """The settings and the hooks' scripts of every runtime in the folder, as they will be."""
    paths = [folder / destination.file for destination in destinations(plan).values()]
    for runtime in runtimes.every():
        paths += _settings_files(runtime, folder)
        paths += (folder / runtime.script_folder).rglob("*")
    texts = {}
    for path in paths:
        if path.is_relative_to(folder) and path.is_file() and path.suffix != ".bak":
            name = str(path.relative_to(folder))
            with suppress(WorkbenchError):  # too large or unreadable, so no runtime reads it either
                texts[name] = plan.contents.get(name) or plan.on_disk(name) or b""
    return {name: text for name, text in texts.items() if name not in unused}


def _settings_files(runtime: Runtime, folder: Path) -> list[Path]:
    paths = [folder / layer.file for layer in runtime.layers.values()]
    setup = Setup(folder, home=None, managed=None, env={}, options=in_force(runtime, {}))
    with suppress(WorkbenchError):  # another runtime's fault must not stop this one's export
        paths += [file.path for file in runtime.files(setup)]
    return paths
