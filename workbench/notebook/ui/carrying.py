"""Changing a bench's runtime in place, so that nothing is lost on the way there and back."""

from contextlib import closing
from typing import NamedTuple

from workbench.analysis.port import port
from workbench.drafts import Draft
from workbench.engine.findings import Finding
from workbench.engine.runtime import Runtime
from workbench.errors import WorkbenchError
from workbench.options import Options
from workbench.policy import Policy
from workbench.rig import Rig


class Original(NamedTuple):
    """A hook as it was written, and the runtime that it was written for."""

    runtime: Runtime
    draft: Draft


class Carrier:
    """Hooks are always ported from their originals. What cannot come along waits in its own runtime.

    Attributes:
        made: The hooks as the last change of runtime left them; an original that is not among them waits.
        left: For each runtime that was left, its rules, options and so on.
    """

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.originals: dict[str, Original] = {}
        self.made: dict[str, Draft] = {}
        self.off: set[str] = set()
        self.left: dict[Runtime, tuple[Policy, Options]] = {}

    def carry(self, target: Runtime) -> tuple[list[str], list[Finding]]:
        """Make the bench one of `target`. Returns what was done, and what is lost or different there."""
        rig, originals = self.rig, self._originals()
        used = {name: given for policy, _ in self.left.values() for name, given in policy.used.items()}
        used |= rig.policy.used
        drafts: dict[str, Draft] = {}
        findings = []
        for source in dict.fromkeys(original.runtime for original in originals.values()):
            policy = Policy(source)
            policy.drafts = {name: draft for name, (runtime, draft) in originals.items() if runtime is source}
            policy.used = used
            ported, found = (policy.drafts, []) if source is target else _ported(rig, policy, target)
            drafts |= ported
            findings += found
        staying = [(rig.runtime, what) for what in _staying(rig)]
        self.off = (self.off - self.made.keys()) | (rig.policy.off & rig.policy.drafts.keys())
        self.originals, self.made = originals, {name: drafts[name] for name in originals if name in drafts}
        self.left[rig.runtime] = rig.policy, rig.options
        policy, options = self.left.get(target) or (Policy(target), None)
        policy.off = (policy.off - policy.drafts.keys()) | (self.off & self.made.keys())
        policy.drafts, policy.used = dict(self.made), used
        _become(rig, policy, options)
        return self._moves(target, staying), findings

    def _originals(self) -> dict[str, Original]:
        """The bench's hooks, and those that wait. One that was changed here is now of this runtime."""
        here = {
            name: self.originals[name] if self.made.get(name) == draft else Original(self.rig.runtime, draft)
            for name, draft in self.rig.policy.drafts.items()
        }
        found = list(here.items())
        for place, (name, original) in enumerate(self.originals.items()):
            if name not in self.made and name in here:
                raise WorkbenchError(f"Another hook called {name} waits in {original.runtime.title}. Rename this one.")
            if name not in self.made:
                found.insert(place, (name, original))
        return dict(found)

    def _moves(self, target: Runtime, staying: list[tuple[Runtime, str]]) -> list[str]:
        notes: dict[str, list[str]] = {}
        for source, what in [
            (o.runtime, name) for name, o in self.originals.items() if name not in self.made
        ] + staying:
            notes.setdefault(f"Left behind, until you choose {source.title} again", []).append(what)
        for name, (source, draft) in self.originals.items():
            if name in self.made and source is not target and not draft.pack:
                notes.setdefault(f"Carried over behind an adapter (to edit, choose {source.title})", []).append(name)
        return [f"{note}: {', '.join(things)}." for note, things in notes.items()]


def _ported(rig: Rig, policy: Policy, target: Runtime) -> tuple[dict[str, Draft], list[Finding]]:
    with closing(rig.copy()) as origin:
        _become(origin, policy, None)
        policy.removed = {hook.name for hook in origin.reading().settings.hooks} - policy.drafts.keys()
        result = port(origin, target, None)
    with result.bench as bench:
        return bench._rig.policy.drafts, [finding for finding in result.findings if finding.hook]


def _become(rig: Rig, policy: Policy, options: Options | None) -> None:
    """Give a bench another runtime's policy. Its observers hear of it once, when it is whole."""
    if options is None:
        options = Options(policy.runtime, rig.changed)
        options.given = Rig(policy.runtime, rig.places, rig.trusted).options.given
    observers, rig.observers = rig.observers, []
    rig.runtime, rig.policy, rig.options = policy.runtime, policy, options
    try:
        for draft in list(policy.drafts.values()):
            rig.put(draft)
    finally:
        rig.observers = observers
    rig.changed()


def _staying(rig: Rig) -> list[str]:
    """What belongs to a runtime alone: hooks from its files, rules and options."""
    settings = rig.reading().settings
    return [
        *(f"the hook {hook.name}" for hook in settings.hooks if hook.name not in rig.policy.drafts),
        *(f"the rule `{rule.behavior} {rule.text}`" for rule in settings.rules),
        *(f"the option `{name}`" for name in rig.options.given if name not in rig.runtime.trust_options),
    ]
