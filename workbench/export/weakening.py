"""The protection that a plan removes or loosens: each settings file's parts, before and after."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from workbench.engine.settings import Hook
from workbench.export.parts import Part, Wanted, pack_of
from workbench.export.plan import Plan
from workbench.export.widening import dropped_settings, widened
from workbench.packs.combining import loosened
from workbench.workspace.drafts import ADAPTER
from workbench.workspace.exported_packs import ExportedPack
from workbench.workspace.record import digest

_WITHOUT_EFFECT = {"statusMessage", "description", "name"}


class Change(NamedTuple):
    """One settings file's parts, as they are and as they will be."""

    file: str
    before: list[Part]
    after: list[Part]


class _Entry(NamedTuple):
    file: str
    key: str
    name: str
    hook: Hook
    pack: ExportedPack | None


def note_weakening(plan: Plan, changes: list[Change], wanted: list[Wanted]) -> None:
    old_names = {entry.place: entry.name for entry in plan.record.entries + plan.mine if entry.name}
    new_names = old_names | {each.written.place: each.label for each in wanted}
    before, after = [], []
    for file, old_parts, new_parts in changes:
        before += _entries(plan, file, old_parts, old_names, planned=False)
        after += _entries(plan, file, new_parts, new_names, planned=True)

    wanted_places = {each.written.place for each in wanted}
    for old in before:
        successors = [
            new for new in after if _follows(new, old, (new.file, new.key) in wanted_places)
        ]
        if not successors:
            message = f"The hook {old.name} is taken out of `{old.file}`."
            plan.warnings.append(message)
            plan.weakened.append(message)
        else:
            # The strictest of them counts. What one copy of a pack lacks, another may have.
            least, *others = sorted(
                (list(_loosened(plan, old, new)) for new in successors), key=len
            )
            others = others if old.pack else []
            plan.weakened += [loss for loss in least if all(loss in each for each in others)]
    plan.weakened += _replaced_files(plan, before, after)

    had_settings = any(change.before for change in changes) or plan.record.version
    for change in changes:
        plan.widened += widened(*change)
        plan.weakened += dropped_settings(*change)
    if had_settings:  # a first policy takes nothing away
        plan.weakened += plan.widened


def _entries(
    plan: Plan, file: str, parts: list[Part], names: dict[tuple[str, str], str], *, planned: bool
) -> list[_Entry]:
    entries = []
    for part in parts:
        if part.hook:
            pack = pack_of(plan, part.hook, planned=planned)
            name = pack.hook_name if pack else names.get((file, part.key), part.name)
            entries.append(_Entry(file, part.key, name, part.hook, pack))
    return entries


def _follows(new: _Entry, old: _Entry, is_wanted: bool) -> bool:
    """Whether an entry of the new settings is the old one, or does its job from now on."""
    if (new.file, new.key) == (old.file, old.key):
        return True
    return new.name == old.name and (is_wanted or bool(new.pack and old.pack))


def _loosened(plan: Plan, old: _Entry, new: _Entry) -> Iterator[str]:
    is_pack = old.pack and new.pack
    if old.pack and new.pack:
        for change in loosened(old.pack.name, old.pack.settings, new.pack.settings):
            yield f"The pack {old.pack.name} {change}."
    subject = f"The hook {old.name}"
    if new.file != old.file:
        yield f"{subject} moves from `{old.file}` to `{new.file}`."
    if new.hook.event != old.hook.event:
        yield f"{subject} moves from {old.hook.event} to {new.hook.event}."
    elif not _selects_all_of(new.hook.matcher, old.hook.matcher):
        was, now = old.hook.matcher or "*", new.hook.matcher
        yield f"{subject} runs for `{now}`, and no longer for all of `{was}`."
    if is_pack or not _can_stop(plan, old.hook):
        return

    if new.hook.action != old.hook.action:
        yield _other_code(old.name)
    if new.hook.timeout and new.hook.timeout < (old.hook.timeout or inf):
        yield f"{subject} gets less time to answer."
    judged = {"timeout", plan.runtime.timeout_field, *_WITHOUT_EFFECT}
    for key in sorted((old.hook.fields.keys() | new.hook.fields.keys()) - judged):
        was, now = old.hook.fields.get(key), new.hook.fields.get(key)
        if was != now and was != old.hook.action:
            yield f"{subject} gets another `{key}`."


def _selects_all_of(new: object, old: object) -> bool:
    """As far as the matchers' texts show. Either may be a list of names with `|`."""
    if new in (None, "", "*", ".*") or new == old:
        return True

    def alternatives(matcher: object) -> set[str]:
        return set(str(matcher).removeprefix("^(").removesuffix(")$").split("|"))

    return alternatives(old) <= alternatives(new)


def _replaced_files(plan: Plan, before: list[_Entry], after: list[_Entry]) -> Iterator[str]:
    """Nothing shows what other code stops, so every change to a guard's scripts counts."""
    of_packs = _pack_files(before) & _pack_files(after)
    entries = {(entry.file, entry.key): entry for entry in before}

    def is_replaced(name: str) -> bool:
        old = plan.on_disk(name)
        if old is None or name not in plan.contents or name in of_packs or name.endswith(ADAPTER):
            return False
        return digest(old) != digest(plan.contents[name])

    for written in plan.mine:
        old = entries.get(written.place)
        if written.kind == "file" and written.file in plan.removed:
            yield f"`{written.file}` is removed."
        elif any(map(is_replaced, written.scripts)) and (not old or _can_stop(plan, old.hook)):
            yield _other_code(old.name if old else written.name or f"in `{written.file}`")


def _pack_files(entries: list[_Entry]) -> set[str]:
    return {name for entry in entries if entry.pack for name in entry.pack.files}


def _can_stop(plan: Plan, hook: Hook) -> bool:
    event = plan.runtime.events.get(hook.event)
    return bool(event and (event.prevents or "block" in event.says))


def _other_code(name: str) -> str:
    return f"The hook {name} gets other code, which may stop less."
