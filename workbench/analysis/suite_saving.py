"""Saving a suite. A file that is there keeps its comments, and nothing in it is lost unsaid."""

import json
import os
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from workbench import limits
from workbench.analysis.expectations import Expectation, as_expectation
from workbench.analysis.suite_files import KEYS, Suite, Wanted, read_suite_for, written_row
from workbench.errors import WorkbenchError
from workbench.formats import json_edit, yaml_edit
from workbench.formats.atomic import write_files
from workbench.formats.documents import read_document
from workbench.formats.secrets import StandIns
from workbench.formats.yaml_text import as_yaml
from workbench.workspace import Workspace

Document = dict[str, Any]


class Saved(NamedTuple):
    """A suite's file, and the copy of its old text if that held something which the new lacks."""

    path: Path
    backup: Path | None


def save_suite(
    path: Path,
    workspace: Workspace,
    wanted: Wanted,
    project: Path | None,
    opened: Path | None = None,
) -> Saved:
    """Write a suite, with stand-ins for the secrets in the bench's `env`.

    Args:
        opened: The file that the suite was read from. Saved there, it keeps that file's own keys.
    """
    old_content = limits.read_bounded(path, str(path)) if path.is_file() else b""
    old = _read(path, workspace) if old_content else None
    own_keys = old.document if old and opened and opened.resolve() == path.resolve() else None

    # A value that the file gave to the bench is its author's, and stays as it is.
    given = (own_keys or {}).get("env") or {}
    env = {name: value for name, value in workspace.state.env.items() if given.get(name) != value}
    stand_ins = StandIns(env)
    document = _bench_keys(workspace, path.parent.resolve(), project, stand_ins)
    document["strict"] = True
    for key, row in Suite(wanted).rows():
        document.setdefault(key, []).append(stand_ins.put_in(_written(row, workspace)))
    if own_keys is not None:
        document = _with_own_keys(own_keys, document, has_project=project is not None)

    text = None
    loses = bool(old_content.strip())
    if old:
        document, keeps_all = _over(old, document, stand_ins)
        text = _revised(path, old_content.decode(), document)
        loses = text is None or not keeps_all

    backup = _backup_of(path, old_content) if loses else None
    copies = {backup: path} if backup else {}
    content = (text or _new_text(path, document)).encode(errors="replace")
    write_files({path: content} | dict.fromkeys(copies, old_content), copies)
    return Saved(path, backup)


def _written(row: Expectation, workspace: Workspace) -> Any:
    return _plain(written_row(row, workspace.project))


def _plain(value: Any) -> Any:
    return json.loads(json.dumps(value, default=str))


def _new_text(path: Path, document: Document) -> str:
    if path.suffix.lower() == ".json":
        return json.dumps(document, indent=2) + "\n"
    return as_yaml(document)


def _revised(path: Path, text: str, document: Document) -> str | None:
    editor = json_edit if path.suffix.lower() == ".json" else yaml_edit
    revised: str | None = editor.revised(text, document)
    return revised


def _backup_of(path: Path, content: bytes) -> Path:
    names = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
    return next(
        name
        for name in names
        if not name.exists() or limits.read_bounded(name, str(name)) == content
    )


# Over a file that is there


class _Old(NamedTuple):
    """A suite's file. `rows` are as they would be written anew, whatever their spelling is."""

    document: Document
    rows: dict[str, list[Any]]


def _read(path: Path, workspace: Workspace) -> _Old | None:
    """None for a file that is no suite."""
    try:
        wanted = read_suite_for(path, workspace.runtime).wanted
    except WorkbenchError:
        return None
    rows = {
        key: [_written(as_expectation(row), workspace) for row in wanted[key]] for key in wanted
    }
    return _Old(read_document(path).value, rows)


def _with_own_keys(old: Document, new: Document, *, has_project: bool) -> Document:
    """The file goes on saying what it tests, and how. The bench adds only what that leaves open."""
    settled = {"runtime", "strict"} | (set() if has_project else {"project"})
    if old.get("as_me"):
        settled |= {"home", "managed"}
    if old.get("runtime", new["runtime"]) != new["runtime"]:
        settled.add("options")  # each runtime has its own
    document = {key: value for key, value in new.items() if key not in settled}
    for key, value in old.items():
        if isinstance(value, dict) and key not in KEYS:
            document[key] = document.get(key, {}) | value
        elif key not in KEYS and not (key == "project" and has_project):
            document[key] = value
    return document


def _over(old: _Old, new: Document, stand_ins: StandIns) -> tuple[Document, bool]:
    """The new document, with the old one's spelling of each row; and whether it loses nothing."""
    document = dict(new)
    keeps_all = True
    for key, value in stand_ins.put_in(old.document).items():
        if value in (None, []):
            document.setdefault(key, value)
        elif key in KEYS:
            spellings = value if isinstance(value, list) else [value]  # one call is a list of one
            added = list(new.get(key, []))
            kept = []
            for spelling, row in zip(spellings, stand_ins.put_in(old.rows[key]), strict=True):
                if row in added:
                    added.remove(row)
                    kept.append(spelling)
                elif spelling not in kept:
                    keeps_all = False
            document[key] = value if kept == spellings and not added else kept + added
        elif key != "strict":
            keeps_all &= _is_part_of(value, stand_ins.put_in(new.get(key)))
    return document, keeps_all


def _is_part_of(old: Any, new: Any) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return all(_is_part_of(value, new.get(key)) for key, value in old.items())
    return bool(old == new)


# The bench


def _bench_keys(
    workspace: Workspace, base: Path, project: Path | None, stand_ins: StandIns
) -> Document:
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
    if locations.exposed:
        keys["expose"] = [os.path.relpath(path, base) for path in locations.exposed]
    if options := _saved_options(workspace, base):
        keys["options"] = stand_ins.put_in(_plain(options))
    if stand_ins.env:
        keys["env"] = stand_ins.env
    if workspace.state.judge and not callable(workspace.state.judge):
        keys["judge"] = stand_ins.put_in(_plain(workspace.state.judge))
    return keys


def _saved_options(workspace: Workspace, base: Path) -> dict[str, Any]:
    runtime = workspace.runtime
    options = {}
    for name, value in workspace.state.options.items():
        if value is None:
            continue
        if name in runtime.trust_options and value is True and not workspace.locations.home:
            continue  # with no home, a suite trusts its project
        if name in runtime.path_options:
            value = [os.path.relpath(workspace.project / entry, base) for entry in value]
        options[name] = value
    return options
