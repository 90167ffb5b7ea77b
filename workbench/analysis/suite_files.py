"""The format of a suite: its lists, read from YAML or JSON and saved to either."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from workbench.engine.runtime import Runtime
from workbench.engine.steps import Step, rebased
from workbench.formats.documents import Node, read_document, write_document
from workbench.workspace import Sandbox, Workspace
from workbench.workspace.scenario import BENCH_KEYS, step_from, workspace_from, written

Wanted = Mapping[str, Sequence[Step]]
"""A suite's calls, by the list that they stand in."""

ACCEPTED = {
    "must_block": ("block",),
    "must_ask": ("ask",),
    "must_allow": ("allow",),
    "must_not_block": ("allow", "ask", "ask by default", "ask by a crash", "defer"),
}
"""For each list of a suite, the values of `CallResult.got` that pass."""

KEYS = tuple(ACCEPTED)


def read_suite(path: Path, sandbox: Sandbox) -> tuple[Workspace, Wanted]:
    fields = _fields(path)
    workspace = workspace_from(fields, path.parent, sandbox, trusted=True)
    return workspace, _wanted(fields, workspace.runtime)


def wanted_in(path: Path, runtime: Runtime) -> Wanted:
    """A suite's calls alone, for another bench than the one that it names."""
    return _wanted(_fields(path), runtime)


def _fields(path: Path) -> dict[str, Node]:
    document = read_document(path)
    if "steps" in document.expect(dict):
        raise document.child("steps").error(
            f"belongs in a scenario, for `workbench run`. Valid: {', '.join(KEYS)}."
        )
    return document.fields((*BENCH_KEYS, *KEYS))


def _wanted(fields: dict[str, Node], runtime: Runtime) -> Wanted:
    wanted = {}
    for key, node in fields.items():
        if key not in KEYS:
            continue
        # One call on its own is a list of one.
        items = node.items() if isinstance(node.value, list) else [node]
        wanted[key] = [step_from(item, runtime) for item in items]
    return wanted


def save_suite(path: Path, workspace: Workspace, wanted: Wanted, project: Path | None) -> Path:
    # The project will lie elsewhere when the suite runs again.
    lists = {
        key: [written(rebased(step, f"{workspace.project}/", "./")) for step in steps]
        for key, steps in wanted.items()
    }
    document = _bench_keys(workspace, path.parent.resolve(), project) | lists
    text = json.dumps(document, indent=2, default=str) + "\n"
    if path.suffix.lower() != ".json":
        from workbench.formats.yaml_text import as_yaml  # ruamel is slow to import

        text = as_yaml(json.loads(text))
    write_document(path, text)
    return path


def _bench_keys(workspace: Workspace, base: Path, project: Path | None) -> dict[str, Any]:
    """The keys that describe the bench, with folders relative to `base`."""
    keys: dict[str, Any] = {"runtime": workspace.runtime.name}
    locations = workspace.locations
    folders = {
        "project": project or locations.project or base,
        "home": locations.home,
        "managed": locations.managed,
    }
    for role, folder in folders.items():
        if folder:
            keys[role] = os.path.relpath(folder.resolve(), base)
    if options := _saved_options(workspace, base):
        keys["options"] = options
    if workspace.env:
        keys["env"] = {name: str(value) for name, value in workspace.env.items()}
    if workspace.judge and not callable(workspace.judge):
        keys["judge"] = workspace.judge
    return keys


def _saved_options(workspace: Workspace, base: Path) -> dict[str, Any]:
    runtime = workspace.runtime
    options = {}
    for name, value in workspace.options.given.items():
        if value is None:
            continue
        if name in runtime.trust_options and value is True:
            continue  # a suite trusts its project by default
        if name in runtime.path_options:
            value = [os.path.relpath(workspace.project / entry, base) for entry in value]
        options[name] = value
    return options
