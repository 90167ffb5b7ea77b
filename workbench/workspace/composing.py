"""Changing a bench's policy. Doing any of it twice changes nothing more."""

import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from workbench.engine.naming import name_for
from workbench.engine.settings import Hook
from workbench.errors import WorkbenchError, unknown
from workbench.workspace import Workspace
from workbench.workspace.drafts import SCRIPTS, Draft, DraftRule, handler_from, script_file


def add(
    workspace: Workspace,
    event: Any,
    command: str | None,
    matcher: str | None,
    name: str | None,
    layer: str | None,
    fields: dict[str, Any],
) -> Hook:
    if not isinstance(event, str):
        own_name, event, handler = workspace.runtime.adopt(event)
        return _put(
            workspace, Draft(name or own_name, event, None, _layer(workspace, layer), handler)
        )
    workspace.runtime.event(event)
    draft = Draft(
        "",
        event,
        matcher,
        _layer(workspace, layer),
        handler_from(workspace.runtime, command, fields),
    )
    action = next((value for key, value in draft.handler.items() if key != "type"), "")
    same = (
        other.name for other in workspace.policy.drafts.values() if other._replace(name="") == draft
    )
    return _put(
        workspace,
        draft._replace(
            name=name or next(same, "") or _free(workspace, name_for(str(action)) or "hook", " #")
        ),
    )


def script(
    workspace: Workspace,
    event: str,
    source: str,
    matcher: str | None,
    name: str | None,
    layer: str | None,
    fields: dict[str, Any],
) -> Hook:
    workspace.runtime.event(event)
    if not isinstance(source, str) or not source.strip():
        raise WorkbenchError("A script needs its source, as text.")
    layer = _layer(workspace, layer)

    def drafted(name: str) -> Draft:
        file, text = script_file(name, source)
        handler = handler_from(workspace.runtime, f"{SCRIPTS}/{shlex.quote(file)}", fields)
        return Draft(name, event, matcher, layer, handler, {file: text}, source)

    scripts = [other for other in workspace.policy.drafts.values() if other.source == source]
    same = (other.name for other in scripts if other == drafted(other.name))
    draft = drafted(name or next(same, "") or _free(workspace, event.lower(), "-"))
    for other in workspace.policy.drafts.values():
        if other.name != draft.name and (shared := other.files.keys() & draft.files.keys()):
            raise WorkbenchError(
                f"The hook {other.name} already has a script {min(shared)}; choose another name."
            )
    return _put(workspace, draft)


def permit(
    workspace: Workspace, rules: Mapping[str, Iterable[str] | str], layer: str | None
) -> None:
    layer = _layer(workspace, layer)
    new = [
        DraftRule(behavior, text, layer)
        for behavior, texts in rules.items()
        for text in (
            texts if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]
        )
    ]
    for rule in new:
        if not isinstance(rule.text, str):
            raise WorkbenchError(
                f"A permission rule is text, such as 'Bash(rm *)', not {rule.text!r}."
            )
        workspace.runtime.rule_entry(rule.behavior, rule.text)
    workspace.policy.rules = list(dict.fromkeys(workspace.policy.rules + new))
    workspace.changed()


def switch(workspace: Workspace, name: str, on: bool) -> None:
    names = _named(workspace, name)
    workspace.policy.off = workspace.policy.off - names if on else workspace.policy.off | names
    workspace.changed()


def remove(workspace: Workspace, name: str) -> None:
    policy = workspace.policy
    own_pack = name.removeprefix(f"{workspace.runtime.name}:")
    if any(rule.text == name for rule in policy.rules):
        policy.rules = [rule for rule in policy.rules if rule.text != name]
    elif own_pack != name and own_pack in policy.packs:
        policy.packs.remove(own_pack)
    else:
        for each in _named(workspace, name):
            policy.off.discard(each)
            if policy.drafts.pop(each, None) is None:
                policy.removed.add(each)
    workspace.changed()


def reorder(workspace: Workspace, names: Iterable[str]) -> None:
    """List the added hooks in this order; those not named follow."""
    workspace.policy.drafts = {
        name: workspace.policy.drafts[name] for name in names
    } | workspace.policy.drafts
    workspace.changed()


def _put(workspace: Workspace, draft: Draft) -> Hook:
    if not isinstance(draft.name, str) or not isinstance(draft.matcher, str | None):
        raise WorkbenchError(
            "A hook's name and matcher are text, such as 'guard' and 'Edit|Write'."
        )
    workspace.runtime.entry(draft.event, draft.matcher, draft.handler)
    workspace.put(draft)
    return workspace.hook(draft.name)


def _named(workspace: Workspace, name: str) -> set[str]:
    """The names of the hooks that `name` stands for: one hook, or a pack."""
    return {draft.name for draft in workspace.policy.drafts.values() if draft.pack == name} or {
        workspace.hook(name).name
    }


def _layer(workspace: Workspace, layer: str | None) -> str:
    if layer is not None and layer not in workspace.runtime.layers:
        raise unknown(f"{workspace.runtime.title} layer", layer, workspace.runtime.layers)
    return layer or next(iter(workspace.runtime.layers))


def _free(workspace: Workspace, stem: str, joint: str) -> str:
    taken = {hook.name for hook in workspace.load().settings.hooks}
    numbered = (f"{stem}{joint}{number}" for number in range(2, len(taken) + 3))
    return next(name for name in (stem, *numbered) if name not in taken)
