"""Suites as files: read from YAML or JSON, and saved as YAML."""

import json
import os
from pathlib import Path
from typing import Any

from workbench.analysis.suites import KEYS, Wanted
from workbench.engine.runtime import Runtime
from workbench.engine.steps import rebased
from workbench.formats.documents import Node, read_document, write_document
from workbench.workspace import Sandbox, Workspace
from workbench.workspace.scenario import BENCH_KEYS, step_from, workspace_from, written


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
    """One call on its own is a list of one."""
    lists = {
        key: node.items() if isinstance(node.value, list) else [node]
        for key, node in fields.items()
        if key in KEYS
    }
    return {key: [step_from(node, runtime) for node in nodes] for key, nodes in lists.items()}


def save_suite(path: Path, workspace: Workspace, wanted: Wanted, project: Path | None) -> Path:
    from workbench.formats.yaml_text import as_yaml

    # The project will lie elsewhere when the suite runs again.
    lists = {
        key: [written(rebased(step, f"{workspace.project}/", "./")) for step in steps]
        for key, steps in wanted.items()
    }
    document = _bench(workspace, path.parent.resolve(), project) | lists
    text = json.dumps(document, indent=2, default=str) + "\n"
    write_document(path, text if path.suffix.lower() == ".json" else as_yaml(json.loads(text)))
    return path


def _bench(workspace: Workspace, base: Path, project: Path | None) -> dict[str, Any]:
    """The keys that describe the bench, with folders relative to `base`."""
    runtime, places = workspace.runtime, workspace.locations
    folders = {
        "project": project or places.project or base,
        "home": places.home,
        "managed": places.managed,
    }
    options = {
        name: [os.path.relpath(workspace.project / entry, base) for entry in value]
        if name in runtime.path_options
        else value
        for name, value in workspace.options.given.items()
        if value is not None and not (name in runtime.trust_options and value is True)
    }
    env = {name: str(value) for name, value in workspace.env.items()}
    others = {
        "options": options,
        "env": env,
        "judge": None if callable(workspace.judge) else workspace.judge,
    }
    return (
        {"runtime": runtime.name}
        | {
            role: os.path.relpath(folder.resolve(), base)
            for role, folder in folders.items()
            if folder
        }
        | {key: value for key, value in others.items() if value}
    )
