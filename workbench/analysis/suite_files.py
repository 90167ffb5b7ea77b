"""Suites as files: read from YAML or JSON, and saved as YAML."""

import json
import os
from pathlib import Path
from typing import Any

from workbench.analysis.suites import KEYS, Wanted
from workbench.documents import Node, read_document
from workbench.engine.runtime import Runtime
from workbench.errors import WorkbenchError
from workbench.rig import Rig, Sandbox
from workbench.scenario import BENCH_KEYS, rig_from, step_from, written


def read_suite(path: Path, sandbox: Sandbox) -> tuple[Rig, Wanted]:
    fields = read_document(path).fields((*BENCH_KEYS, *KEYS))
    rig = rig_from(fields, path.parent, sandbox, trusted=True)
    return rig, _wanted(fields, rig.runtime)


def wanted_in(path: Path, runtime: Runtime) -> Wanted:
    """A suite's calls alone, for another bench than the one that it names."""
    return _wanted(read_document(path).fields((*BENCH_KEYS, *KEYS)), runtime)


def _wanted(fields: dict[str, Node], runtime: Runtime) -> Wanted:
    """One call on its own is a list of one."""
    lists = {
        key: node.items() if isinstance(node.value, list) else [node] for key, node in fields.items() if key in KEYS
    }
    return {key: [step_from(node, runtime) for node in nodes] for key, nodes in lists.items()}


def save_suite(path: Path, rig: Rig, wanted: Wanted, project: Path | None) -> Path:
    from workbench.yamls import as_yaml

    lists = {key: [*map(written, steps)] for key, steps in wanted.items()}
    document = _bench(rig, path.parent.resolve(), project) | lists
    text = json.dumps(document, indent=2, default=str) + "\n" if path.suffix == ".json" else as_yaml(document)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8", "replace")
    except OSError as error:
        raise WorkbenchError(f"{path}: cannot be written: {error.strerror}.") from None
    return path


def _bench(rig: Rig, base: Path, project: Path | None) -> dict[str, Any]:
    """The keys that describe the bench, with folders relative to `base`."""
    runtime, places = rig.runtime, rig.places
    folders = {"project": project or places.project or base, "home": places.home, "managed": places.managed}
    options = {
        name: [os.path.relpath(rig.project / entry, base) for entry in value] if name in runtime.path_options else value
        for name, value in rig.options.given.items()
        if value is not None and not (name in runtime.trust_options and value is True)
    }
    others = {"options": options, "env": rig.env, "judge": None if callable(rig.judge) else rig.judge}
    return (
        {"runtime": runtime.name}
        | {role: os.path.relpath(folder.resolve(), base) for role, folder in folders.items() if folder}
        | {key: value for key, value in others.items() if value}
    )
