"""A settings document as the parts that an export adds and removes: hooks, items and settings."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from workbench.engine.naming import name_hooks
from workbench.engine.settings import Hook, SettingsFile, Setup, Source
from workbench.engine.tables import Entry
from workbench.errors import WorkbenchError
from workbench.export.destinations import destinations
from workbench.export.plan import Plan
from workbench.formats.json_text import Pointer
from workbench.workspace.drafts import add_entry, as_text, document_of
from workbench.workspace.exported_packs import ExportedPack, exported_pack
from workbench.workspace.options import in_force
from workbench.workspace.record import Written, hook_key, item_key


class Part(NamedTuple):
    """A `hook`, an `item` of a list, such as a rule, or a single `setting`.

    Attributes:
        pointer: Its place in the document that it was read from.
        entry: How it is written on its own. A setting's pointer leads to its value.
    """

    kind: str
    key: str
    pointer: Pointer
    entry: Entry
    hook: Hook | None = None

    @property
    def name(self) -> str:
        """Such as `permissions.allow: Read`. A setting's value is left out: it may be a secret."""
        if self.hook:
            return self.hook.name
        path = ".".join(map(str, self.entry.pointer))
        if self.kind == "item" and isinstance(self.entry.value, str):
            return f"{path}: {self.entry.value}"
        return path


class Wanted(NamedTuple):
    """A part that the bench wants in a file, how it is recorded, and the name of its owner.

    A file that is copied whole has no part. `label` is what messages call it.
    """

    part: Part | None
    written: Written
    owner: str
    label: str


def wanted(part: Part, file: str, owner: str, label: str = "", **details: Any) -> Wanted:
    written = Written(file, part.kind, part.key)._replace(**details)
    return Wanted(part, written, owner, label or part.name)


def setting(pointer: Pointer, value: Any) -> Part:
    return Part("setting", item_key(pointer, value), pointer, Entry(pointer, value))


def parts_of_entry(plan: Plan, file: str, entry: Entry) -> list[Part]:
    document, _ = document_of(plan.runtime, [entry])
    return [part for part in parts_of(plan, file, document) if part.kind != "setting"]


def parts_in(plan: Plan, file: str) -> list[Part]:
    """The parts of a settings file as it is on disk."""
    document = plan.document(file)
    return parts_of(plan, file, document) if document else []


def packs_in(plan: Plan, file: str) -> list[tuple[Part, ExportedPack]]:
    """Those of them that run a pack."""
    parts = parts_in(plan, file)
    return [(part, pack) for part in parts if part.hook and (pack := pack_of(plan, part.hook))]


def pack_of(plan: Plan, hook: Hook, *, planned: bool = False) -> ExportedPack | None:
    """The pack that a hook runs, with the files that are there, or else with those `planned`."""

    def read(name: str) -> bytes | None:
        return plan.contents[name] if planned and name in plan.contents else plan.on_disk(name)

    folders = {each.anchored: each.scripts for each in destinations(plan).values()}
    return exported_pack(hook, folders, read)


def parts_of(plan: Plan, file: str, document: dict[str, Any]) -> list[Part]:
    hooks = {hook.pointer: hook for hook in _hooks_in(plan, file, document)}

    def walk(value: Any, pointer: Pointer) -> Iterator[Part]:
        if isinstance(value, dict):
            for key, member in value.items():
                yield from walk(member, (*pointer, key))
        elif isinstance(value, list):
            for index, item in enumerate(value):
                yield from _parts_of_item(Entry(pointer, item), index, hooks)
        else:
            yield setting(pointer, value)

    return list(walk(document, ()))


def _parts_of_item(entry: Entry, index: int, hooks: dict[Pointer, Hook]) -> list[Part]:
    """An item of a list is a hook, a group of hooks, or something else."""
    pointer = (*entry.pointer, index)
    parts = []
    if isinstance(entry.value, dict):
        if hook := hooks.get(pointer):
            return [Part("hook", hook_key(hook), pointer, entry, hook)]
        handlers = entry.value.get("hooks")
        for position, handler in enumerate(handlers if isinstance(handlers, list) else []):
            if hook := hooks.get((*pointer, "hooks", position)):
                alone = entry._replace(value=entry.value | {"hooks": [handler]})
                parts.append(Part("hook", hook_key(hook), hook.pointer, alone, hook))
    return parts or [Part("item", item_key(*entry), pointer, entry)]


def _hooks_in(plan: Plan, file: str, document: dict[str, Any]) -> list[Hook]:
    """A document's hooks, as the runtime reads them in a project that it trusts."""
    runtime = plan.runtime
    options = in_force(runtime, dict.fromkeys(runtime.trust_options, True))
    project = plan.folder or plan.workspace.project
    setup = Setup(project, home=None, managed=None, env={}, options=options)
    spec = _settings_file(plan, file, setup)
    source = Source(spec.layer, project / file, file, as_text(document), spec.kind)
    hooks = [hook for hook in runtime.read([source], setup).hooks if hook.source is source]
    name_hooks(hooks, {})
    return hooks


def _settings_file(plan: Plan, file: str, setup: Setup) -> SettingsFile:
    """The layer and the format in which the runtime reads a file."""
    runtime = plan.runtime
    for layer, destination in destinations(plan).items():
        if destination.file == file:
            return SettingsFile(layer, setup.project / file, runtime.layers[layer].kind)
    for project in (setup.project, plan.workspace.project):
        for known in runtime.files(setup._replace(project=project)):
            if known.path == project / file:
                return known
    return SettingsFile(runtime.default_layer, setup.project / file)


# Changing a document


def add_part(document: dict[str, Any], part: Part) -> None:
    if part.kind != "setting":
        add_entry(document, part.entry)
        return
    parent: Any = document
    for key in part.pointer[:-1]:
        parent = parent.setdefault(key, {})
        if not isinstance(parent, dict):
            raise WorkbenchError(f'"{key}" should be an object')
    parent[part.pointer[-1]] = part.entry.value


def remove_values(document: dict[str, Any], pointers: Iterable[Pointer]) -> None:
    def position(pointer: Pointer) -> list[tuple[bool, str | int]]:
        return [(isinstance(key, str), key) for key in pointer]  # no key meets an index

    for pointer in sorted(pointers, key=position, reverse=True):  # last first, so indexes hold
        _remove(document, pointer)


def _remove(document: dict[str, Any], pointer: Pointer) -> None:
    """Remove a value, and the groups and lists that it leaves empty."""
    chain: list[Any] = [document]  # chain[depth] holds chain[depth + 1] under pointer[depth]
    for key in pointer:
        chain.append(chain[-1][key])

    depth = len(pointer) - 1
    del chain[depth][pointer[depth]]
    while depth > 1:  # the top-level keys stay
        # A group still has its matcher when its list of hooks is gone.
        is_empty_group = isinstance(chain[depth - 1], list) and not chain[depth + 1]
        if chain[depth] and not is_empty_group:
            break
        depth -= 1
        del chain[depth][pointer[depth]]
