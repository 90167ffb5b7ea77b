"""Changing a bench's policy. Doing any of it twice changes nothing more."""

import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from workbench.drafts import SCRIPTS, Draft, DraftRule, handler_from, script_file
from workbench.engine.settings import Hook
from workbench.errors import WorkbenchError, unknown
from workbench.policy import name_for
from workbench.rig import Rig


def add(
    rig: Rig,
    event: Any,
    command: str | None,
    matcher: str | None,
    name: str | None,
    layer: str | None,
    fields: dict[str, Any],
) -> Hook:
    if not isinstance(event, str):
        own_name, event, handler = rig.runtime.adopt(event)
        return _put(rig, Draft(name or own_name, event, None, _layer(rig, layer), handler))
    rig.runtime.event(event)
    draft = Draft("", event, matcher, _layer(rig, layer), handler_from(rig.runtime, command, fields))
    action = next((value for key, value in draft.handler.items() if key != "type"), "")
    same = (other.name for other in rig.policy.drafts.values() if other._replace(name="") == draft)
    return _put(rig, draft._replace(name=name or next(same, "") or _free(rig, name_for(str(action)) or "hook", " #")))


def script(
    rig: Rig,
    event: str,
    source: str,
    matcher: str | None,
    name: str | None,
    layer: str | None,
    fields: dict[str, Any],
) -> Hook:
    rig.runtime.event(event)
    if not isinstance(source, str) or not source.strip():
        raise WorkbenchError("A script needs its source, as text.")
    layer = _layer(rig, layer)

    def drafted(name: str) -> Draft:
        file, text = script_file(name, source)
        handler = handler_from(rig.runtime, f"{SCRIPTS}/{shlex.quote(file)}", fields)
        return Draft(name, event, matcher, layer, handler, {file: text}, source)

    scripts = [other for other in rig.policy.drafts.values() if other.source == source]
    same = (other.name for other in scripts if other == drafted(other.name))
    draft = drafted(name or next(same, "") or _free(rig, event.lower(), "-"))
    for other in rig.policy.drafts.values():
        if other.name != draft.name and (shared := other.files.keys() & draft.files.keys()):
            raise WorkbenchError(f"The hook {other.name} already has a script {min(shared)}; choose another name.")
    return _put(rig, draft)


def permit(rig: Rig, rules: Mapping[str, Iterable[str] | str], layer: str | None) -> None:
    layer = _layer(rig, layer)
    new = [
        DraftRule(behavior, text, layer)
        for behavior, texts in rules.items()
        for text in (texts if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts])
    ]
    for rule in new:
        if not isinstance(rule.text, str):
            raise WorkbenchError(f"A permission rule is text, such as 'Bash(rm *)', not {rule.text!r}.")
        rig.runtime.rule_entry(rule.behavior, rule.text)
    rig.policy.rules = list(dict.fromkeys(rig.policy.rules + new))
    rig.changed()


def switch(rig: Rig, name: str, on: bool) -> None:
    names = _named(rig, name)
    rig.policy.off = rig.policy.off - names if on else rig.policy.off | names
    rig.changed()


def remove(rig: Rig, name: str) -> None:
    policy = rig.policy
    own_pack = name.removeprefix(f"{rig.runtime.name}:")
    if any(rule.text == name for rule in policy.rules):
        policy.rules = [rule for rule in policy.rules if rule.text != name]
    elif own_pack != name and own_pack in policy.packs:
        policy.packs.remove(own_pack)
    else:
        for each in _named(rig, name):
            policy.off.discard(each)
            if policy.drafts.pop(each, None) is None:
                policy.removed.add(each)
    rig.changed()


def reorder(rig: Rig, names: Iterable[str]) -> None:
    """List the added hooks in this order; those not named follow."""
    rig.policy.drafts = {name: rig.policy.drafts[name] for name in names} | rig.policy.drafts
    rig.changed()


def _put(rig: Rig, draft: Draft) -> Hook:
    if not isinstance(draft.name, str) or not isinstance(draft.matcher, str | None):
        raise WorkbenchError("A hook's name and matcher are text, such as 'guard' and 'Edit|Write'.")
    rig.runtime.entry(draft.event, draft.matcher, draft.handler)
    rig.put(draft)
    return rig.hook(draft.name)


def _named(rig: Rig, name: str) -> set[str]:
    """The names of the hooks that `name` stands for: one hook, or a pack."""
    return {draft.name for draft in rig.policy.drafts.values() if draft.pack == name} or {rig.hook(name).name}


def _layer(rig: Rig, layer: str | None) -> str:
    if layer is not None and layer not in rig.runtime.layers:
        raise unknown(f"{rig.runtime.title} layer", layer, rig.runtime.layers)
    return layer or next(iter(rig.runtime.layers))


def _free(rig: Rig, stem: str, joint: str) -> str:
    taken = {hook.name for hook in rig.reading().settings.hooks}
    numbered = (f"{stem}{joint}{number}" for number in range(2, len(taken) + 3))
    return next(name for name in (stem, *numbered) if name not in taken)
