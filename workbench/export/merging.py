"""Bringing one settings file up to date: the bench's old parts go, and its new ones come."""

from collections.abc import Collection
from copy import deepcopy
from typing import Any

from workbench.engine.settings import Hook
from workbench.errors import WorkbenchError
from workbench.export.destinations import PLUGIN_MANIFEST, PLUGIN_ROOT
from workbench.export.parts import Part, Wanted, add_part, parts_of, remove_values
from workbench.export.plan import Plan
from workbench.export.weakening import Change
from workbench.export.widening import MODE
from workbench.formats.json_text import Pointer, json_object


def merge(
    plan: Plan, file: str, wanted: list[Wanted], set_mode: bool
) -> tuple[list[Wanted], Change]:
    """Plan a settings file. Return the wanted parts that are the bench's own, and the change."""
    document = plan.document(file)
    before = parts_of(plan, file, document) if document else []
    present = {part.key: part for part in before}  # of equal parts, only the last is ours
    mine = {entry.key: entry for entry in plan.mine if entry.file == file}
    others = {entry.key for entry in plan.record.entries if entry.file == file}
    wanted_keys = {each.written.key for each in wanted}
    outdated = [present[key] for key in (mine.keys() & present.keys()) - wanted_keys - others]
    staying = [part for part in before if part not in outdated]

    own = []
    new: dict[str, Part] = {}
    for each in wanted:
        part = each.part
        if part is None or part.pointer[0] in plan.runtime.skeleton:
            continue
        if part.key in present:
            # What the user had already written there does not become ours to remove.
            if part.key in mine or part.key in others:
                own.append(each)
        elif part.kind == "setting":
            if _may_set(plan, file, part, [*staying, *new.values()], set_mode):
                new[part.key] = part
                if not any(other.pointer == part.pointer for other in staying):
                    own.append(each)
        else:
            by_hand = [other for other in staying if other.key not in mine.keys() | others]
            if not (part.hook and _is_there_by_hand(plan, each, part.hook, by_hand)):
                new[part.key] = part
            own.append(each)
    if not outdated and not new and document is None and file not in plan.originals:
        return own, Change(file, [], [])

    document = _first_document(plan, file, set(new)) if document is None else document
    there = {part.key for part in parts_of(plan, file, document)}
    missing = [part for key, part in new.items() if key not in there]
    lists = {part.entry.pointer for part in missing if part.kind != "setting"}
    beside = {each: _items_before_new_ones(document, each, before, mine, others) for each in lists}
    try:
        # Adding comes first, so that a list whose only item is replaced keeps its place.
        for part in missing:
            add_part(document, part)
        replaced = {part.pointer for part in missing if part.kind == "setting"}
        remove_values(document, {part.pointer for part in outdated} - replaced)
    except WorkbenchError as error:
        raise WorkbenchError(f"{plan.path(file)}: {error}.") from None
    for pointer, items in beside.items():
        added = [part.entry.value for part in missing if part.entry.pointer == pointer]
        _move_after(document, pointer, items, added)
    if before:
        _put_in_order(
            document, [each.part for each in own if each.part and each.part.key not in others]
        )
    plan.put_document(file, document, layout=plan.originals.get(file, ""))

    after = parts_of(plan, file, document)
    for each in wanted:
        if each.written.key in new.keys() & mine.keys():
            plan.notes.append(
                f"{each.label} was changed or removed by hand in `{file}`, and is written again."
            )
    _note_unloaded(plan, [part.hook for part in after if part.hook and part.key in wanted_keys])
    return own, Change(file, before, after)


def _items_before_new_ones(
    document: dict[str, Any],
    pointer: Pointer,
    before: list[Part],
    mine: Collection[str],
    others: Collection[str],
) -> list[Any] | None:
    """Where new items go in a list: beside the bench's earlier ones, or with None at the end.

    Git merges two branches that change different places of a file, so each bench keeps to its own.
    """
    in_list = [part for part in before if part.entry.pointer == pointer and part.kind != "setting"]
    own = [part for part in in_list if part.key in mine]
    if not own:
        return None
    count = int(own[-1].pointer[len(pointer)]) + 1
    # A rule is one line, and the next may be another bench's. Git needs a line between changes.
    if own[-1].kind == "item" and any(part.key in others for part in in_list):
        count -= 1
    return _list_at(document, pointer)[:count]


def _move_after(
    document: dict[str, Any], pointer: Pointer, earlier: list[Any] | None, added: list[Any]
) -> None:
    """Move the items that were appended to a list, so that they follow the `earlier` ones."""
    if earlier is None:
        return
    items = _list_at(document, pointer)
    new = [item for item in items if item in added]
    old = [item for item in items if item not in added]
    count = sum(item in earlier for item in old)
    items[:] = [*old[:count], *new, *old[count:]]


def _list_at(document: dict[str, Any], pointer: Pointer) -> list[Any]:
    items: Any = document
    for key in pointer:
        items = items.get(key, {})
    return items or []


def _note_unloaded(plan: Plan, hooks: list[Hook]) -> None:
    for hook in hooks:
        # A plugin's file is read here as settings, where its own variable would be an error.
        if hook.unloaded and not (plan.plugin and PLUGIN_ROOT in hook.unloaded):
            plan.notes.append(hook.unloaded)


def _first_document(plan: Plan, file: str, keys: set[str]) -> dict[str, Any]:
    """For a new file. A copy starts from the original, so that it keeps its groups and layout."""
    original = json_object(plan.originals.get(file, "").removeprefix("\ufeff"))
    if original is None:
        return deepcopy(dict(plan.runtime.skeleton))
    unwanted = [
        part.pointer
        for part in parts_of(plan, file, original)
        if part.key not in keys and part.pointer[0] not in plan.runtime.skeleton
    ]
    remove_values(original, unwanted)
    return original


def _may_set(plan: Plan, file: str, part: Part, others: list[Part], set_mode: bool) -> bool:
    """A value that is there stays. So does the permission mode, unless the change is asked for."""
    depth = len(part.pointer)
    existing = [other for other in others if other.pointer[:depth] == part.pointer]
    value = part.entry.value
    if part.pointer == MODE:
        if set_mode or not (existing or value == "bypassPermissions"):
            if value in ("bypassPermissions", "auto"):
                plan.warnings.append(
                    f"{plan.runtime.title} ignores the mode `{value}` in a project's settings. "
                    "Choose it in your own settings, or when the session starts."
                )
            return True
        mode = f"`{existing[-1].entry.value}`" if existing else "unset"
        plan.warnings.append(
            f"The permission mode in `{file}` stays {mode}. "
            f"To write the bench's `{value}`, export with `set_mode=True`."
        )
        return False
    if existing and file == PLUGIN_MANIFEST:
        raise WorkbenchError(
            f"{plan.path(file)}: belongs to the plugin {existing[0].entry.value!r}. "
            "Use that name, or another folder."
        )
    if existing:
        plan.notes.append(f"`{file}` keeps its own `{part.name}`, which differs from the bench's.")
    return not existing


def _is_there_by_hand(plan: Plan, wanted: Wanted, hook: Hook, by_hand: list[Part]) -> bool:
    """Whether an entry of the user's differs only in its timeout, and so stands for the hook."""
    name, file = wanted.label, wanted.written.file
    any_timeout = {str(plan.runtime.timeout_field): None}
    for other in (part.hook for part in by_hand):
        if other is None or (other.event, other.action) != (hook.event, hook.action):
            continue
        same_matcher = (other.matcher or None) == (hook.matcher or None)
        if same_matcher and other.fields | any_timeout == hook.fields | any_timeout:
            plan.notes.append(f"{name} has another timeout in `{file}`, set by hand. It stays.")
            return True
        plan.notes.append(
            f"`{file}` also runs {name} for `{other.matcher or '*'}`. "
            "No export recorded that entry, so it stays."
        )
    return False


def _put_in_order(document: dict[str, Any], parts: list[Part]) -> None:
    """Give the bench's hooks the bench's order, in the places that they have in their lists."""
    entries = [part.entry for part in {part.key: part for part in parts if part.hook}.values()]
    for pointer in {entry.pointer for entry in entries}:
        items = _list_at(document, pointer)
        values = [each.value for each in entries if each.pointer == pointer and each.value in items]
        places = sorted(items.index(value) for value in values)
        for place, value in zip(places, [items[items.index(each)] for each in values], strict=True):
            items[place] = value
