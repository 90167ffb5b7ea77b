"""What was fired, under which policy, and what has changed since."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from workbench.analysis import firing
from workbench.engine.jobs import StopFlag
from workbench.engine.settings import Hook
from workbench.engine.steps import Step
from workbench.engine.trace import Timeline, Trace
from workbench.notebook.fields import text_of
from workbench.workspace import Workspace

_SAID = {"allow": "allowed", "ask": "asked", "block": "blocked", "defer": "deferred"}


class Order(NamedTuple):
    """What to fire: one step, or a conversation as a list."""

    label: str
    steps: Step | list[Step]

    def play(
        self,
        workspace: Workspace,
        cancel: StopFlag | None = None,
        on_hook: Callable[[Hook], None] | None = None,
    ) -> Trace | Timeline:
        if isinstance(self.steps, list):
            return firing.run(workspace, self.steps, cancel, on_hook)
        return firing.fire(workspace.world(cancel, on_hook), workspace.load(), self.steps)


class Snapshot(NamedTuple):
    """A policy at one moment. `hooks` has each one's definition, and `off` the names of those switched off."""

    runtime: str
    hooks: dict[str, Any]
    off: frozenset[str]
    rules: list[str]
    options: dict[str, Any]


class Fired(NamedTuple):
    """One entry of the history. `before` is the last fire of the same steps."""

    number: int
    order: Order
    policy: Snapshot
    result: Trace | Timeline
    before: "Fired | None"

    @property
    def said(self) -> str:
        """The verdict, as a word of the past."""
        return _SAID[self.result.verdict]


def snapshot(workspace: Workspace) -> Snapshot:
    settings, drafts = workspace.load().settings, workspace.policy.drafts
    hooks = {
        hook.name: drafts.get(hook.name) or (hook.event, hook.matcher, hook.layer, hook.fields)
        for hook in settings.hooks
    }
    rules = [f"{rule.behavior} {rule.text}" for rule in settings.rules]
    return Snapshot(
        workspace.runtime.title,
        hooks,
        frozenset(workspace.policy.off),
        rules,
        dict(workspace.options),
    )


def edits(old: Snapshot, new: Snapshot) -> list[str]:
    """What was done to the policy, in sentences."""
    if old.runtime != new.runtime:
        return [f"The runtime is {new.runtime}, and was {old.runtime}."]
    options = [
        (name, text_of(value) or "unset")
        for name, value in new.options.items()
        if value != old.options[name]
    ]
    return [
        *_hook_edits(old, new),
        *(f"The rule {rule} was added." for rule in new.rules if rule not in old.rules),
        *(f"The rule {rule} was removed." for rule in old.rules if rule not in new.rules),
        *(f"{name} is now {value}." for name, value in options),
    ]


def changed_fates(old: Trace | Timeline, new: Trace | Timeline) -> list[tuple[str, str, str]]:
    """For each hook that both know and that fared differently: its name, its fate then and its fate now."""
    then, now = fates(old), fates(new)
    return [(name, then[name], fate) for name, fate in now.items() if then.get(name, fate) != fate]


def fates(result: Trace | Timeline) -> dict[str, str]:
    """What became of each hook, by name. In a conversation a hook can have several fates."""
    found: dict[str, list[str]] = {}
    for run in result.hooks:
        found.setdefault(run.name, []).append(run.fate)
    telling = {
        name: [fate for fate in all if fate != "not selected"] or all for name, all in found.items()
    }
    return {name: ", ".join(dict.fromkeys(all)) for name, all in telling.items()}


def _hook_edits(old: Snapshot, new: Snapshot) -> Iterator[str]:
    yield from (f"{name} was removed." for name in old.hooks if name not in new.hooks)
    for name, hook in new.hooks.items():
        if hook != old.hooks.get(name):
            yield f"{name} was {'edited' if name in old.hooks else 'added'}."
        if (name in new.off) != (name in old.off):
            yield f"{name} was switched {'off' if name in new.off else 'on'}."
    if [name for name in old.hooks if name in new.hooks] != [
        name for name in new.hooks if name in old.hooks
    ]:
        yield "The hooks were reordered."
