"""Changing a bench's runtime in place, so that nothing is lost on the way there and back."""

from contextlib import closing
from typing import Any, NamedTuple

from workbench.analysis.port import port
from workbench.analysis.rebuild import python_of
from workbench.bench import Workbench
from workbench.engine.findings import Finding
from workbench.engine.runtime import Runtime
from workbench.errors import WorkbenchError
from workbench.workspace import Workspace
from workbench.workspace.drafts import Draft
from workbench.workspace.options import Options
from workbench.workspace.policy import Policy, Ported


class Original(NamedTuple):
    """A hook as it was written, and the runtime that it was written for."""

    runtime: Runtime
    draft: Draft


class RuntimeSwitcher:
    """Ports hooks from their originals, never from an earlier port.

    A hook that cannot be ported is left behind, and returns when its runtime is chosen again.

    Attributes:
        ported: The hooks as the last switch made them. An original not among them is left behind.
        disabled: The names of the hooks that are switched off, left behind or not.
        saved: The policy and options of each runtime that was left.
        python: The code that rebuilds the bench as it was in each of those.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.originals: dict[str, Original] = {}
        self.ported: dict[str, Draft] = {}
        self.disabled: set[str] = set()
        self.saved: dict[Runtime, tuple[Policy, Options]] = {}
        self.python: dict[Runtime, str] = {}

    def switch_to(self, target: Runtime) -> tuple[list[str], list[Finding]]:
        """Change the runtime. Returns notes on what moved, and findings on what is different."""
        workspace = self.workspace
        previous = workspace.runtime

        # What can fail comes first, so that an error leaves everything as it was.
        originals = self._current_originals()
        used_packs = {}
        for saved_policy, _ in self.saved.values():
            used_packs.update(saved_policy.used)
        used_packs.update(workspace.policy.used)
        drafts, findings = self._port_all(originals, used_packs, target)
        unportable = _unportable(workspace)
        self.python[previous] = python_of(workspace)

        self.disabled -= self.ported.keys()
        self.disabled |= workspace.policy.off & workspace.policy.drafts.keys()
        self.originals = originals
        self.ported = {name: drafts[name] for name in originals if name in drafts}
        self.saved[previous] = (workspace.policy, workspace.options)

        policy, options = self.saved.get(target) or (Policy(target), None)
        policy.off = (policy.off - policy.drafts.keys()) | (self.disabled & self.ported.keys())
        policy.drafts = dict(self.ported)
        policy.used = used_packs
        policy.ported = self._provenance(target)
        _set_policy(workspace, policy, options)
        return self._notes(previous, target, unportable), findings

    def _provenance(self, target: Runtime) -> Ported | None:
        """Lets `to_python` give the short original and its port, if one runtime has all of it."""
        sources = {original.runtime for original in self.originals.values()} - {target}
        if len(sources) != 1:
            return None
        source = sources.pop()
        saved, _ = self.saved[source]
        own = {
            name: draft for name, (runtime, draft) in self.originals.items() if runtime is source
        }
        if own != saved.drafts:
            return None  # some were removed or added since, so that code is out of date
        if self.workspace.locations.project:
            return None  # `bench.port` would also carry the hooks from disk, which stay behind here
        left_out = [name for name in own if name not in self.ported]
        left_out += [f"{rule.behavior} {rule.text}" for rule in saved.rules]
        drafts = {name: self.ported[name] for name in own if name in self.ported}
        return Ported(source, self.python[source], own, drafts, frozenset(saved.off), left_out)

    def _current_originals(self) -> dict[str, Original]:
        """The bench's hooks, and those left behind, each in its old position."""
        present = {}
        for name, draft in self.workspace.policy.drafts.items():
            if self.ported.get(name) == draft:
                present[name] = self.originals[name]
            else:  # added or edited since the last switch, so it belongs to this runtime
                present[name] = Original(self.workspace.runtime, draft)
        ordered = list(present.items())
        for position, (name, original) in enumerate(self.originals.items()):
            if name in self.ported:
                continue
            if name in present:
                raise WorkbenchError(
                    f"Another hook called {name} waits in {original.runtime.title}. "
                    "Rename this one."
                )
            ordered.insert(position, (name, original))
        return dict(ordered)

    def _port_all(
        self, originals: dict[str, Original], used_packs: dict[str, Any], target: Runtime
    ) -> tuple[dict[str, Draft], list[Finding]]:
        drafts: dict[str, Draft] = {}
        findings = []
        for source in dict.fromkeys(original.runtime for original in originals.values()):
            policy = Policy(source)
            policy.drafts = {
                name: draft for name, (runtime, draft) in originals.items() if runtime is source
            }
            policy.used = used_packs
            if source is target:
                drafts |= policy.drafts
            else:
                ported, found = _port_policy(self.workspace, policy, target)
                drafts |= ported
                findings += found
        return drafts, findings

    def _notes(self, previous: Runtime, target: Runtime, unportable: list[str]) -> list[str]:
        left_behind: dict[Runtime, list[str]] = {}
        adapted: dict[Runtime, list[str]] = {}
        for name, (source, draft) in self.originals.items():
            if name not in self.ported:
                left_behind.setdefault(source, []).append(name)
            elif source is not target and not draft.pack:
                adapted.setdefault(source, []).append(name)
        if unportable:
            left_behind.setdefault(previous, []).extend(unportable)

        notes = []
        for source, names in left_behind.items():
            listed = ", ".join(names)
            notes.append(f"Left behind, until you choose {source.title} again: {listed}.")
        for source, names in adapted.items():
            listed = ", ".join(names)
            notes.append(
                f"Carried over behind an adapter (to edit, choose {source.title}): {listed}."
            )
        return notes


def _port_policy(
    workspace: Workspace, policy: Policy, target: Runtime
) -> tuple[dict[str, Draft], list[Finding]]:
    with closing(workspace.copy()) as origin:
        _set_policy(origin, policy, None)
        # Hooks from the project's files stay with their runtime.
        policy.removed = {hook.name for hook in origin.load().settings.hooks} - policy.drafts.keys()
        result = port(origin, target, None, as_bench=Workbench._around)
    findings = [finding for finding in result.findings if finding.hook]
    with result.bench as bench:
        return bench._workspace.policy.drafts, findings


def _set_policy(workspace: Workspace, policy: Policy, options: Options | None) -> None:
    """Give a bench another runtime's policy. Its observers are notified once, at the end."""
    if options is None:
        options = Options(policy.runtime, workspace.changed)
        fresh = Workspace(policy.runtime, workspace.locations, workspace.trusted)
        options.given = fresh.options.given
    observers = workspace.observers
    workspace.observers = []
    workspace.runtime = policy.runtime
    workspace.policy = policy
    workspace.options = options
    try:
        for draft in list(policy.drafts.values()):
            workspace.put(draft)
    finally:
        workspace.observers = observers
    workspace.changed()


def _unportable(workspace: Workspace) -> list[str]:
    """What belongs to a runtime alone, in words: hooks from its files, rules and options."""
    settings = workspace.load().settings
    things = []
    for hook in settings.hooks:
        if hook.name not in workspace.policy.drafts:
            things.append(f"the hook {hook.name}")
    for rule in settings.rules:
        things.append(f"the rule `{rule.behavior} {rule.text}`")
    for name in workspace.options.given:
        if name not in workspace.runtime.trust_options:
            things.append(f"the option `{name}`")
    return things
