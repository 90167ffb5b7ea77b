"""Changing a bench's runtime in place, so that nothing is lost on the way there and back."""

from contextlib import closing
from typing import NamedTuple

from workbench import packs
from workbench.drafts import Draft
from workbench.engine.runtime import Runtime
from workbench.errors import WorkbenchError
from workbench.options import Options
from workbench.policy import Policy
from workbench.rig import Places, Rig


class Original(NamedTuple):
    """A hook as it was written, and the runtime that it was written for."""

    runtime: Runtime
    draft: Draft


class Carrier:
    """Hooks are always translated from their originals. What cannot come along waits in its runtime."""

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.originals: dict[str, Original] = {}
        self.made: dict[str, Draft] = {}
        self.off: set[str] = set()
        self.left: dict[str, tuple[Policy, Options]] = {}

    def carry(self, target: Runtime) -> list[str]:
        """Make the bench one of `target`. Returns sentences on what was changed or left behind."""
        rig, source = self.rig, self.rig.runtime
        originals = self._originals()
        made, notes = {}, self._staying()
        for name, original in originals.items():
            try:
                made[name], remarks = _translated(original, target)
                notes += remarks
            except WorkbenchError as why:
                notes.append(f"{name} stays in {original.runtime.title}: {why}")
        self.left[source.name] = rig.policy, rig.options
        self.off = (self.off - self.made.keys()) | (rig.policy.off & rig.policy.drafts.keys())
        self.originals, self.made = originals, made
        self._become(target)
        return notes

    def _originals(self) -> dict[str, Original]:
        """The bench's hooks, and those that wait elsewhere. One that was changed here is now of this runtime."""
        drafts = self.rig.policy.drafts
        here = {
            name: self.originals[name] if self.made.get(name) == draft else Original(self.rig.runtime, draft)
            for name, draft in drafts.items()
        }
        waiting = {name: original for name, original in self.originals.items() if name not in self.made}
        for name in waiting.keys() & here.keys():
            raise WorkbenchError(f"A hook called {name} waits in {waiting[name].runtime.title}. Rename this one first.")
        order = [*self.originals, *here] if waiting else here
        return {name: (here | waiting)[name] for name in order if name in here | waiting}

    def _staying(self) -> list[str]:
        rig = self.rig
        things = [
            *(f"the hook {hook.name}" for hook in rig.reading().settings.hooks if hook.name not in rig.policy.drafts),
            *(f"the rule {rule.behavior} {rule.text}" for rule in rig.reading().settings.rules),
            *(f"the option {name}" for name in rig.options.given if name not in rig.runtime.trust_options),
        ]
        return [f"Kept for when you choose {rig.runtime.title} again: {', '.join(things)}."] if things else []

    def _become(self, target: Runtime) -> None:
        rig, fresh = self.rig, Rig(target, self.rig.places, self.rig.trusted)
        policy, options = self.left.get(target.name) or (fresh.policy, Options(target, rig.changed))
        options.given = fresh.options.given | options.given
        policy.off = (policy.off - policy.drafts.keys()) | (self.off & self.made.keys())
        policy.drafts = dict(self.made)
        rig.runtime, rig.policy, rig.options = target, policy, options
        for draft in self.made.values():
            rig.put(draft)


def _translated(original: Original, target: Runtime) -> tuple[Draft, list[str]]:
    from workbench.analysis.port.hooks import Lost, carry

    source, draft = original
    if source is target:
        return draft, []
    with closing(Rig(source, Places(), True)) as origin:
        origin.put(draft)
        if draft.pack:
            drafts, missing = packs.drafts_for(target, packs.PACKS[draft.pack], packs.used(origin)[draft.pack])
            if same := [other for other in drafts if other.name == draft.name]:
                return same[0], []
            raise WorkbenchError(" ".join(missing))
        try:
            carried = carry(origin, origin.hook(draft.name), target)
        except Lost as lost:
            raise WorkbenchError(str(lost)) from None
    return carried.draft, []
