"""Changing a bench's policy. Each function can be called twice, as a notebook's cell can be run."""

import shlex
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from workbench.engine.naming import name_for
from workbench.engine.settings import Hook
from workbench.errors import WorkbenchError, unknown
from workbench.workspace import Workspace
from workbench.workspace.added_hook import AddedHook
from workbench.workspace.drafts import SCRIPTS, Draft, DraftRule, handler_from, key_of, script_file


def add(
    workspace: Workspace,
    event: Any,
    command: str | None,
    matcher: str | None,
    name: str | None,
    layer: str | None,
    fields: dict[str, Any],
) -> Hook:
    """Add a hook. One with no name replaces an equal hook, or else is named after its command."""
    _require_text(name, matcher)
    runtime = workspace.runtime
    if not isinstance(event, str):
        own_name, event, handler = runtime.adopt(event)
        draft = Draft(name or own_name, event, None, _layer(workspace, layer), handler, named=True)
        return _put(workspace, draft)

    runtime.event(event)
    layer = _layer(workspace, layer)
    draft = Draft("", event, matcher, layer, handler_from(runtime, command, fields))
    for other in workspace.state.drafts.values():
        is_alike = not name and other.handler == draft.handler
        if is_alike and other._replace(name="", named=False) == draft:
            name = other.name
    action = next((value for key, value in draft.handler.items() if key != "type"), "")
    stem = name_for(str(action)) or "hook"
    name = name or _free_name(workspace, stem, separator=" #")
    return _put(workspace, draft._replace(name=name, named=_is_chosen(name, stem, " #")))


def script(
    workspace: Workspace,
    event: str,
    source: str,
    matcher: str | None,
    name: str | None,
    layer: str | None,
    fields: dict[str, Any],
) -> Hook:
    """Add a hook that is a script. One with no name replaces an equal hook."""
    _require_text(name, matcher)
    workspace.runtime.event(event)
    if not isinstance(source, str) or not source.strip():
        raise WorkbenchError("A script needs its source, as text.")
    layer = _layer(workspace, layer)
    others = workspace.state.drafts.values()

    def draft_named(name: str) -> Draft:
        file, text = script_file(name, source)
        handler = handler_from(workspace.runtime, f"{SCRIPTS}/{shlex.quote(file)}", fields)
        named = _is_chosen(name, event.lower(), "-")
        return Draft(name, event, matcher, layer, handler, {file: text}, source, named=named)

    for other in others:
        if (
            not name
            and other.source == source
            and other._replace(origin="python") == draft_named(other.name)
        ):
            name = other.name
    draft = draft_named(name or _free_name(workspace, event.lower(), separator="-"))

    [file] = draft.files
    for other in others:
        if file in other.files and other.name != draft.name:
            raise WorkbenchError(
                f"The hook {other.name} already has a script {file}; choose another name."
            )
    return _put(workspace, draft)


def permit(
    workspace: Workspace, rules: Mapping[str, Iterable[str] | str], layer: str | None
) -> None:
    """Add permission rules, given by behavior. If one is invalid, none is added."""
    layer = _rule_layer(workspace, layer)
    added = []
    for behavior, texts in rules.items():
        if isinstance(texts, str) or not isinstance(texts, Iterable):
            texts = [texts]
        for text in texts:
            if not isinstance(text, str):
                example = workspace.runtime.rule_example
                raise WorkbenchError(
                    f"A permission rule is text, such as {example!r}, not {text!r}."
                )
            workspace.runtime.rule_entry(behavior, text)  # raises if the runtime cannot take it
            added.append(DraftRule(behavior, text, layer))
    workspace.state.added_rules = list(dict.fromkeys(workspace.state.added_rules + added))
    workspace.state.added_rules_off -= set(added)
    workspace.changed()


def switch(workspace: Workspace, target: str | Hook, on: bool) -> None:
    names = _hook_names(workspace, _name_of(target))
    if on:
        workspace.state.off -= names
        workspace.state.given_up -= _recorded(workspace, names)
    else:
        workspace.state.given_up |= _recorded(workspace, names)
        workspace.state.off |= names
    workspace.changed()


def remove(workspace: Workspace, target: str | Hook) -> None:
    """Remove a rule, one of the runtime's own packs, one of our packs, or a hook.

    What is from disk is only set aside.
    """
    name = _name_of(target)
    policy = workspace.state
    built_in_pack = name.removeprefix(f"{workspace.runtime.name}:")
    if built_in_pack != name and built_in_pack in policy.packs:
        policy.packs.remove(built_in_pack)
    elif name in policy.drafts or not _remove_rule(workspace, name):
        _remove_hooks(workspace, name)
    workspace.changed()


def _remove_rule(workspace: Workspace, text: str) -> bool:
    """Return whether there is such a rule."""
    policy = workspace.state
    added = {rule for rule in policy.added_rules if rule.text == text}
    on_disk = {
        key_of(rule)
        for rule in workspace.load().settings.rules
        if rule.text == text and not rule.source.added
    }
    policy.rules_off |= on_disk
    if added:
        remove_rules(workspace, added)
    return bool(added or on_disk)


def _remove_hooks(workspace: Workspace, name: str) -> None:
    from workbench.workspace.record import hook_place  # a fire does not need it

    policy = workspace.state
    names = _hook_names(workspace, name)
    policy.off -= names
    packs = {policy.drafts[each].pack for each in names if each in policy.drafts}
    staying = {hook_place(hook) for pack in packs for hook in _hooks_of_pack(workspace, pack or "")}
    _set_aside(workspace, names - policy.drafts.keys())
    for each in names:
        policy.drafts.pop(each, None)
    for pack in filter(None, packs - {draft.pack for draft in policy.drafts.values()}):
        # The project's copy of the pack, which the bench's stood in for, must not come back.
        policy.packs_from_disk.pop(pack, None)
        back = [hook for hook in _hooks_of_pack(workspace, pack) if hook_place(hook) not in staying]
        _set_aside(workspace, {hook.name for hook in back})


def _set_aside(workspace: Workspace, names: set[str]) -> None:
    workspace.state.given_up |= _recorded(workspace, names)
    workspace.state.removed |= names


def _recorded(workspace: Workspace, names: set[str]) -> set[str]:
    """Another export may give a name on disk to another hook, which nobody has set aside."""
    from workbench.workspace.stand_ins import recorded_as  # a fire does not need it

    hooks = [hook for hook in workspace.load().settings.hooks if hook.name in names]
    return recorded_as(hooks, workspace.runtime, workspace.project)


def remove_rules(workspace: Workspace, rules: set[DraftRule]) -> None:
    policy = workspace.state
    policy.added_rules = [rule for rule in policy.added_rules if rule not in rules]
    policy.added_rules_off -= rules
    workspace.changed()


def undoable(workspace: Workspace, removal: Callable[[], object]) -> Callable[[], None]:
    """Carry out a removal, and return the function that undoes it."""
    before = workspace.state.copy()
    removal()
    after = workspace.state.copy()

    def undo() -> None:
        workspace.state.put_back(before, after)
        workspace.restore(workspace.state)

    return undo


def reorder(workspace: Workspace, names: Iterable[str]) -> None:
    """List the added hooks in this order. Those that are not named follow."""
    drafts = workspace.state.drafts
    workspace.state.drafts = {name: drafts[name] for name in names} | drafts
    workspace.changed()


def _require_text(name: object, matcher: object) -> None:
    if not isinstance(name, str | None) or not isinstance(matcher, str | None):
        raise WorkbenchError(
            "A hook's name and matcher are text, such as 'guard' and 'Edit|Write'."
        )


def _put(workspace: Workspace, draft: Draft) -> Hook:
    # Raises if the runtime cannot write such an entry, before the bench is changed.
    workspace.runtime.entry(draft.event, draft.matcher, draft.handler)
    workspace.put(draft)
    return AddedHook(workspace, draft)


def _name_of(target: str | Hook) -> str:
    if isinstance(target, Hook):
        return target.name
    if not isinstance(target, str):
        raise WorkbenchError(f"Give one hook, or the name of one hook or pack, not {target!r}.")
    return target


def _hook_names(workspace: Workspace, name: str) -> set[str]:
    """The names of the hooks that `name` stands for: a pack's, or one."""
    names = {hook.name for hook in _hooks_of_pack(workspace, name) or [workspace.hook(name)]}
    # Another bench's copy of the pack has a name of its own, such as `block-commands #2`.
    return {name} if name in names else names


def _hooks_of_pack(workspace: Workspace, pack: str) -> list[Hook]:
    return [hook for hook in workspace.load().settings.hooks if pack and hook.pack == pack]


def _layer(workspace: Workspace, layer: str | None) -> str:
    runtime = workspace.runtime
    if layer is not None and layer not in list(runtime.layers):
        raise unknown(f"{runtime.title} layer", layer, runtime.layers)
    return layer or runtime.default_layer


def _rule_layer(workspace: Workspace, layer: str | None) -> str:
    runtime = workspace.runtime
    if not runtime.rule_files:
        return _layer(workspace, layer)
    if layer is not None and layer not in list(runtime.rule_files):
        raise unknown(f"layer for {runtime.title}'s rules:", layer, runtime.rule_files)
    return layer or next(iter(runtime.rule_files))


def _is_chosen(name: str, stem: str, separator: str) -> bool:
    """Two benches easily get the same automatic name, and `to_python` spells that out."""
    return name != stem and not name.removeprefix(stem + separator).isdigit()


def _free_name(workspace: Workspace, stem: str, separator: str) -> str:
    state = workspace.state
    # Without the added hooks, so that the policy is not read again for each one that is added.
    on_disk = workspace.load(state.copy(drafts={})).settings.hooks
    taken = state.drafts.keys() | {hook.name for hook in on_disk}
    name = stem
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}{separator}{number}"
    return name
