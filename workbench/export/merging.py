"""Putting what was added to a bench into one layer's settings file, beside whatever is there."""

import json
import shlex
from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from workbench.engine.settings import Hook, Setup, Source
from workbench.engine.tables import Entry
from workbench.errors import WorkbenchError
from workbench.export.plan import Plan
from workbench.formats.json_text import Pointer
from workbench.workspace.drafts import Draft, add_entry, as_text, document_of


class Place(NamedTuple):
    """Where a layer's `file` and `scripts` go in the folder. `anchored` is how its commands name the latter."""

    layer: str
    file: str
    scripts: str
    anchored: str
    advice: str = ""


def place_of(plan: Plan, layer: str) -> Place:
    """A layer outside the project is laid out in a folder beside the project's settings, ready to be copied."""
    runtime, spec = plan.runtime, plan.runtime.layers[layer]
    if spec.base == "project":
        return Place(
            layer,
            spec.file,
            runtime.script_folder,
            f"{runtime.project_anchor}/{runtime.script_folder}",
        )
    waiting = _top(next(iter(runtime.layers.values())).file) / "to-install" / layer
    scripts = _top(spec.file) / "hook-scripts"
    root = spec.install_at.removesuffix(spec.file)
    anchored = f'"$HOME"/{scripts}' if spec.base == "home" else shlex.quote(f"{root}{scripts}")
    advice = f"The {layer} layer is not installed yet: merge `{waiting / spec.file}` into `{spec.install_at}`"
    if any(draft.files and draft.layer == layer for draft in plan.workspace.policy.drafts.values()):
        advice += f", and copy `{waiting / scripts}` to `{root}{scripts}`"
    return Place(layer, str(waiting / spec.file), str(waiting / scripts), anchored, advice + ".")


def _top(file: str) -> PurePosixPath:
    """A path's first folder. Further down, a runtime may read every file that it finds."""
    return PurePosixPath(*PurePosixPath(file).parent.parts[:1])


def add_layer(plan: Plan, place: Place, values: dict[Pointer, Any]) -> None:
    """Plan a layer's settings and scripts. `values` are single settings, by their paths."""
    policy = plan.workspace.policy
    added = [
        (d, e)
        for d, e in policy.entries(place.layer, place.anchored)
        if not d or d.name not in policy.off
    ]
    if not (added or values or (plan.owned(place.file) and plan.on_disk(place.file))):
        return
    plan.check_parses(place.file)
    document = parsed(plan.text(place.file)) or deepcopy(dict(plan.runtime.skeleton))
    there = _hooks_in(plan, place, document)
    entries = [
        _with_scripts(plan, place, draft, there) if draft else entry for draft, entry in added
    ]
    own = [_hooks_of(plan, place, entry) for entry in entries]
    wanted, present = {_mark(hook) for hooks in own for hook in hooks}, set(map(_mark, there))
    scripted = [
        hook
        for (draft, _), hooks in zip(added, own, strict=True)
        if draft and draft.files
        for hook in hooks
    ]
    edited = {(hook.event, hook.action) for hook in scripted if _mark(hook) not in present}
    earlier = plan.owned(place.file)
    stale = [
        h
        for h in there
        if _mark(h) not in wanted and (_mark(h) in earlier or (h.event, h.action) in edited)
    ]
    prune(document, stale)
    try:
        for entry, hooks in zip(entries, own, strict=True):
            if not hooks or not present.issuperset(map(_mark, hooks)):
                add_entry(document, entry)
        for pointer, value in values.items():
            _set(document, pointer, value)
    except WorkbenchError as error:
        raise WorkbenchError(f"{Path(plan.folder or '', place.file)}: {error}.") from None
    plan.put_document(place.file, document)
    plan.own[place.file] = {mark for mark in wanted if mark in earlier or mark not in present}
    lost = (hook.unloaded for hook in _hooks_in(plan, place, document) if _mark(hook) in wanted)
    plan.notes += filter(None, [place.advice, *lost])


def parsed(text: str) -> dict[str, Any]:
    document: dict[str, Any] = json.loads(text.removeprefix("\ufeff") or "{}")
    return document


def prune(document: dict[str, Any], hooks: Iterable[Hook]) -> list[Hook]:
    """Take hooks out, and the groups that they leave empty. Returns those that are no entry of their own."""
    left = []
    for hook in sorted(
        hooks, key=lambda hook: [(isinstance(key, str), key) for key in hook.pointer], reverse=True
    ):
        chain: list[Any] = [document]
        for key in hook.pointer:
            holder = chain[-1]
            chain.append(holder[key] if type(holder) in (dict, list) else None)
        if len(chain) < 3 or not isinstance(chain[-1], dict):
            left.append(hook)
            continue
        depth = len(hook.pointer) - 1
        del chain[depth][hook.pointer[depth]]
        while depth > 1 and (
            not chain[depth] or (isinstance(chain[depth - 1], list) and not chain[depth + 1])
        ):
            depth -= 1
            del chain[depth][hook.pointer[depth]]
    return left


def _with_scripts(plan: Plan, place: Place, draft: Draft, there: list[Hook]) -> Entry:
    """Plan a hook's files, and return its entry. Where someone else's script has the name, they go one folder down."""
    handler = plan.provide_for(draft.handler)
    for below in ("", "/workbench"):
        entry = draft._replace(handler=handler).entry(plan.runtime, place.anchored + below)
        files = {
            f"{place.scripts}{below}/{name}": text.encode() for name, text in draft.files.items()
        }
        taken = [name for name, content in files.items() if plan.is_foreign(name, content)]
        if not taken or {*map(_mark, _hooks_of(plan, place, entry))} & {*map(_mark, there)}:
            for name, content in files.items():
                plan.put_file(name, content, content.startswith(b"#!"))
            return entry
        plan.notes.append(
            f"`{taken[0]}` is another script, and stays; {draft.name} is written one folder down."
        )
    raise WorkbenchError(
        f"{Path(plan.folder or '', taken[0])}: is another script. Give {draft.name} another name."
    )


def _hooks_of(plan: Plan, place: Place, entry: Entry) -> list[Hook]:
    return _hooks_in(plan, place, document_of(plan.runtime, [entry])[0])


def _hooks_in(plan: Plan, place: Place, document: dict[str, Any]) -> list[Hook]:
    """A document's hooks, as the runtime reads them once it has been given its trust."""
    runtime, project = plan.runtime, plan.folder or plan.workspace.project
    options = {
        name: True if name in runtime.trust_options else spec.default
        for name, spec in runtime.options.items()
    }
    source = Source(
        place.layer,
        project / place.file,
        place.file,
        as_text(document),
        runtime.layers[place.layer].kind,
    )
    hooks = runtime.read([source], Setup(project, None, None, {}, options)).hooks
    return [hook for hook in hooks if hook.source is source]


def _mark(hook: Hook) -> str:
    """The same for two hooks that do the same, however they are grouped."""
    return json.dumps([hook.event, hook.matcher or None, hook.fields], sort_keys=True)


def _set(document: dict[str, Any], pointer: Pointer, value: Any) -> None:
    """Set a value; a list's items are added to those that are there."""
    if isinstance(value, list):
        for item in value:
            add_entry(document, Entry(pointer, item))
        return
    place: Any = document
    for key in pointer[:-1]:
        if not isinstance(place := place.setdefault(key, {}), dict):
            raise WorkbenchError(f'"{key}" should be an object')
    place[pointer[-1]] = value
