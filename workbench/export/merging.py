"""Putting what was added to a bench into one layer's settings file, beside whatever is there."""

import json
import shlex
from collections.abc import Iterable
from copy import deepcopy
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from workbench.engine.settings import Hook, Setup, Source
from workbench.engine.tables import Entry
from workbench.errors import WorkbenchError
from workbench.export.plan import Plan
from workbench.formats.json_text import Pointer
from workbench.workspace.drafts import Draft, add_entry, anchored_folder, as_text, document_of


class Destination(NamedTuple):
    """Where a layer goes in the folder.

    Attributes:
        file: Its settings file.
        scripts: The folder of its scripts.
        anchored: Shell text by which its commands name that folder.
        advice: What is left to do by hand.
    """

    layer: str
    file: str
    scripts: str
    anchored: str
    advice: str = ""


class _Addition(NamedTuple):
    """A hook or a rule from the bench: its entry, and the hooks that the runtime reads in that."""

    entry: Entry
    hooks: list[Hook]
    has_scripts: bool


def destination_of(plan: Plan, layer: str) -> Destination:
    """A layer outside the project goes beside the project's settings, for the user to install."""
    runtime = plan.runtime
    spec = runtime.layers[layer]
    if spec.base == "project":
        return Destination(layer, spec.file, runtime.script_folder, anchored_folder(runtime))

    first_layer = next(iter(runtime.layers.values()))
    to_install = _top_folder(first_layer.file) / "to-install" / layer
    scripts = _top_folder(spec.file) / "hook-scripts"
    installed_scripts = f"{spec.install_at.removesuffix(spec.file)}{scripts}"
    advice = (
        f"The {layer} layer is not installed yet: "
        f"merge `{to_install / spec.file}` into `{spec.install_at}`"
    )
    if any(draft.files and draft.layer == layer for draft in plan.workspace.policy.drafts.values()):
        advice += f", and copy `{to_install / scripts}` to `{installed_scripts}`"
    return Destination(
        layer=layer,
        file=str(to_install / spec.file),
        scripts=str(to_install / scripts),
        anchored=f'"$HOME"/{scripts}' if spec.base == "home" else shlex.quote(installed_scripts),
        advice=f"{advice}.",
    )


def _top_folder(file: str) -> PurePosixPath:
    """A path's first folder. Further down, a runtime may read every file that it finds."""
    return PurePosixPath(*PurePosixPath(file).parent.parts[:1])


def add_layer(plan: Plan, layer: str, values: dict[Pointer, Any]) -> None:
    """Plan a layer's settings and scripts. `values` are single settings, by their paths."""
    destination = destination_of(plan, layer)
    file = destination.file
    policy = plan.workspace.policy
    entries = [
        (draft, entry)
        for draft, entry in policy.entries(layer, destination.anchored)
        if not draft or draft.name not in policy.off
    ]
    exported_before = plan.exported_before(file)
    if not entries and not values and not (exported_before and plan.on_disk(file)):
        return
    document = plan.document(file) or deepcopy(dict(plan.runtime.skeleton))
    existing = _hooks_in(plan, destination, document)
    present = _identities(existing)

    additions = []
    wanted: set[str] = set()
    for draft, entry in entries:
        if draft:
            entry = _add_scripts(plan, destination, draft, present)
        hooks = _hooks_of_entry(plan, destination, entry)
        additions.append(_Addition(entry, hooks, has_scripts=bool(draft and draft.files)))
        wanted |= _identities(hooks)

    # A hook is outdated if this bench exported it, or if it starts one of our scripts on the same
    # event and only its other fields have changed.
    changed = _changed_commands(additions, present)
    outdated = [
        hook
        for hook in existing
        if _identity(hook) not in wanted
        and (_identity(hook) in exported_before or (hook.event, hook.action) in changed)
    ]
    remove_hooks(document, outdated)
    try:
        for addition in additions:
            if not addition.hooks or not _identities(addition.hooks) <= present:
                add_entry(document, addition.entry)
        for pointer, value in values.items():
            _set_value(document, pointer, value)
    except WorkbenchError as error:
        raise WorkbenchError(f"{plan.path(file)}: {error}.") from None
    plan.put_document(file, document)

    # A hook that someone else had already written there does not become ours to remove.
    plan.own[file] = {each for each in wanted if each in exported_before or each not in present}
    if destination.advice:
        plan.notes.append(destination.advice)
    for hook in _hooks_in(plan, destination, document):
        if hook.unloaded and _identity(hook) in wanted:
            plan.notes.append(hook.unloaded)


def _changed_commands(additions: list[_Addition], present: set[str]) -> set[tuple[str, str]]:
    """The event and command of each hook with scripts that the file does not hold as it is."""
    return {
        (hook.event, hook.action)
        for addition in additions
        for hook in addition.hooks
        if addition.has_scripts and _identity(hook) not in present
    }


def _add_scripts(plan: Plan, destination: Destination, draft: Draft, present: set[str]) -> Entry:
    """Plan a hook's files, and return its entry.

    Where someone else's script has the same name, they go one folder down.
    """
    draft = draft._replace(handler=plan.provide_for(draft.handler))
    for subfolder in ("", "/workbench"):
        entry = draft.entry(plan.runtime, destination.anchored + subfolder)
        folder = destination.scripts + subfolder
        files = {f"{folder}/{name}": text.encode() for name, text in draft.files.items()}
        taken = [name for name, content in files.items() if plan.is_foreign(name, content)]
        # If the file has this very hook already, the script is an older version of ours.
        if not taken or _identities(_hooks_of_entry(plan, destination, entry)) & present:
            for name, content in files.items():
                plan.put_file(name, content, executable=content.startswith(b"#!"))
            return entry
        plan.notes.append(
            f"`{taken[0]}` is another script, and stays; {draft.name} is written one folder down."
        )
    raise WorkbenchError(
        f"{plan.path(taken[0])}: is another script. Give {draft.name} another name."
    )


# Reading hooks from a document


def _hooks_of_entry(plan: Plan, destination: Destination, entry: Entry) -> list[Hook]:
    document, _ = document_of(plan.runtime, [entry])
    return _hooks_in(plan, destination, document)


def _hooks_in(plan: Plan, destination: Destination, document: dict[str, Any]) -> list[Hook]:
    """A document's hooks, as the runtime reads them in a project that it trusts."""
    runtime = plan.runtime
    project = plan.folder or plan.workspace.project
    options = {name: spec.default for name, spec in runtime.options.items()}
    options |= dict.fromkeys(runtime.trust_options, True)
    source = Source(
        layer=destination.layer,
        path=project / destination.file,
        label=destination.file,
        text=as_text(document),
        kind=runtime.layers[destination.layer].kind,
    )
    setup = Setup(project, home=None, managed=None, env={}, options=options)
    return [hook for hook in runtime.read([source], setup).hooks if hook.source is source]


def _identity(hook: Hook) -> str:
    """The same for two hooks that do the same, however they are grouped."""
    return json.dumps([hook.event, hook.matcher or None, hook.fields], sort_keys=True)


def _identities(hooks: Iterable[Hook]) -> set[str]:
    return {_identity(hook) for hook in hooks}


# Changing a document


def remove_hooks(document: dict[str, Any], hooks: Iterable[Hook]) -> list[Hook]:
    """Take hooks out of a document. Return those that stay, as they have no entry of their own."""

    def position(hook: Hook) -> list[tuple[bool, str | int]]:
        return [(isinstance(key, str), key) for key in hook.pointer]  # no key meets an index

    staying = []
    for hook in sorted(hooks, key=position, reverse=True):  # last first, so that indexes hold
        if not _remove_entry(document, hook.pointer):
            staying.append(hook)
    return staying


def _remove_entry(document: dict[str, Any], pointer: Pointer) -> bool:
    """Remove an object, and the groups and lists that it leaves empty. False if there is none."""
    chain: list[Any] = [document]  # chain[depth] holds chain[depth + 1] under pointer[depth]
    for key in pointer:
        if type(chain[-1]) not in (dict, list):
            return False
        chain.append(chain[-1][key])
    if len(pointer) < 2 or not isinstance(chain[-1], dict):
        return False

    depth = len(pointer) - 1
    del chain[depth][pointer[depth]]
    while depth > 1:  # the top-level keys stay
        # A group still has its matcher when its list of hooks is gone.
        is_empty_group = isinstance(chain[depth - 1], list) and not chain[depth + 1]
        if chain[depth] and not is_empty_group:
            break
        depth -= 1
        del chain[depth][pointer[depth]]
    return True


def _set_value(document: dict[str, Any], pointer: Pointer, value: Any) -> None:
    """Set a value. A list's items are added to those that are there."""
    if isinstance(value, list):
        for item in value:
            add_entry(document, Entry(pointer, item))
        return
    parent: Any = document
    for key in pointer[:-1]:
        parent = parent.setdefault(key, {})
        if not isinstance(parent, dict):
            raise WorkbenchError(f'"{key}" should be an object')
    parent[pointer[-1]] = value
