"""Changing a bench's runtime in place, so that nothing is lost on the way there and back."""

from contextlib import closing
from typing import NamedTuple

from workbench.analysis.port import port_drafts
from workbench.analysis.rebuild import python_of
from workbench.engine.findings import Finding
from workbench.engine.runtime import Runtime
from workbench.errors import WorkbenchError
from workbench.workspace import Workspace
from workbench.workspace.drafts import Draft
from workbench.workspace.state import OWN_TO_A_RUNTIME, BenchState, Ported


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
        saved: The state of each runtime that was left.
        python: The code that rebuilds the bench as it was in each of those.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.originals: dict[str, Original] = {}
        self.ported: dict[str, Draft] = {}
        self.disabled: set[str] = set()
        self.saved: dict[Runtime, BenchState] = {}
        self.python: dict[Runtime, str] = {}

    def switch_to(self, target: Runtime) -> tuple[list[str], list[Finding]]:
        """Change the runtime. Returns notes on what moved, and findings on what is different."""
        workspace = self.workspace
        previous = workspace.runtime

        # What can fail comes first, so that an error leaves everything as it was.
        originals = self._current_originals()
        drafts, findings = self._port_all(originals, target)
        unportable = _unportable(workspace)
        self.python[previous] = python_of(workspace)

        self.disabled -= self.ported.keys()
        self.disabled |= workspace.state.off & workspace.state.drafts.keys()
        self.originals = originals
        self.ported = {name: drafts[name] for name in originals if name in drafts}
        self.saved[previous] = workspace.state

        state = workspace.state.for_runtime(target, self.ported.values())
        state.off = self.disabled & self.ported.keys()
        if earlier := self.saved.get(target):
            state = state.copy(**{name: getattr(earlier, name) for name in OWN_TO_A_RUNTIME})
            state.off |= earlier.off - earlier.drafts.keys()
        state.ported = self._provenance(target)
        workspace.restore(state)
        return self._notes(previous, target, unportable), findings

    def _provenance(self, target: Runtime) -> Ported | None:
        """Lets `to_python` give the short original and its port, if one runtime has all of it."""
        sources = {original.runtime for original in self.originals.values()} - {target}
        if len(sources) != 1:
            return None
        source = sources.pop()
        saved = self.saved[source]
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
        for name, draft in self.workspace.state.drafts.items():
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
        self, originals: dict[str, Original], target: Runtime
    ) -> tuple[dict[str, Draft], list[Finding]]:
        ported: list[Draft] = []
        findings = []
        for source in dict.fromkeys(original.runtime for original in originals.values()):
            drafts = [draft for runtime, draft in originals.values() if runtime is source]
            if source is not target:
                state = self.workspace.state.for_runtime(source, drafts).copy(off=set())
                with closing(self.workspace.copy(state)) as origin:
                    # Hooks from the project's files stay with their runtime.
                    hooks = [origin.hook(draft.name) for draft in drafts]
                    drafts, found = port_drafts(origin, hooks, target)
                findings += found
            ported += drafts
        return {draft.name: draft for draft in ported}, findings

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


def _unportable(workspace: Workspace) -> list[str]:
    """What belongs to a runtime alone, in words: hooks from its files, rules and options."""
    settings = workspace.load().settings
    things = []
    for hook in settings.hooks:
        if hook.name not in workspace.state.drafts:
            things.append(f"the hook {hook.name}")
    for rule in settings.rules:
        things.append(f"the rule `{rule.behavior} {rule.text}`")
    for name in workspace.state.options:
        if name not in workspace.runtime.trust_options:
            things.append(f"the option `{name}`")
    return things
