"""Changing a bench's runtime in place, so that nothing is lost on the way there and back.

Hooks are ported from their originals, never from an earlier port. One that cannot be ported is left
behind, and returns when its runtime is chosen again.
"""

from contextlib import closing

from workbench.analysis.port import port_drafts
from workbench.analysis.rebuild import python_of
from workbench.engine.findings import Finding
from workbench.engine.runtime import Runtime
from workbench.errors import WorkbenchError
from workbench.workspace import Workspace
from workbench.workspace.drafts import Draft
from workbench.workspace.state import OWN_TO_A_RUNTIME, BenchState, Original, Ported


def switch_to(workspace: Workspace, target: Runtime) -> tuple[list[str], list[Finding]]:
    """Change the runtime. Returns notes on what moved, and findings on what is different.

    The bench is changed last, so that an error leaves everything as it was.
    """
    old = workspace.state
    originals = _current_originals(old)
    ported, findings = _port_all(workspace, originals, target)

    state = old.for_runtime(target, [ported[name] for name in originals if name in ported])
    state.off = {name for name in state.drafts if originals[name].off}
    state.originals = {
        name: each._replace(ported=ported.get(name)) for name, each in originals.items()
    }
    state.left = old.left | {old.runtime.name: old.copy(originals={}, left={})}
    if earlier := state.left.get(target.name):
        state = state.copy(**{name: getattr(earlier, name) for name in OWN_TO_A_RUNTIME})
        state.off |= earlier.off - earlier.drafts.keys()
    state.ported = _provenance(workspace, state)
    notes = _notes(state, old.runtime, _unportable(workspace))
    workspace.restore(state)
    return notes, findings


def _provenance(workspace: Workspace, state: BenchState) -> Ported | None:
    """Lets `to_python` give the short original and its port, if one runtime has all of it."""
    sources = {original.runtime for original in state.originals.values()} - {state.runtime}
    if len(sources) != 1:
        return None
    source = sources.pop()
    saved = state.left[source.name]
    own = {name: each.draft for name, each in state.originals.items() if each.runtime is source}
    if own != saved.drafts:
        return None  # some were removed or added since, so that code is out of date
    if state.locations.project:
        return None  # `bench.port` would also carry the hooks from disk, which stay behind here
    left_out = [name for name in own if name not in state.drafts]
    left_out += [f"{rule.behavior} {rule.text}" for rule in saved.rules]
    drafts = {name: state.drafts[name] for name in own if name in state.drafts}
    # The port's own code sets the variables. Here they would get into the screen's saved file.
    with closing(workspace.copy(saved.copy(env={}))) as origin:
        return Ported(source, python_of(origin), drafts, frozenset(saved.off), left_out)


def _current_originals(state: BenchState) -> dict[str, Original]:
    """The bench's hooks, and those left behind, each in its old position."""
    ordered = []
    for name, draft in state.drafts.items():
        original = state.originals.get(name)
        if original is None or original.ported != draft:
            # Added or edited since the last switch, so it belongs to this runtime.
            original = Original(state.runtime, draft)
        ordered.append((name, original._replace(off=name in state.off)))
    for position, (name, original) in enumerate(state.originals.items()):
        if original.ported:
            continue
        if name in state.drafts:
            raise WorkbenchError(
                f"Another hook called {name} waits in {original.runtime.title}. Rename this one."
            )
        ordered.insert(position, (name, original))
    return dict(ordered)


def _port_all(
    workspace: Workspace, originals: dict[str, Original], target: Runtime
) -> tuple[dict[str, Draft], list[Finding]]:
    ported: list[Draft] = []
    findings = []
    for source in dict.fromkeys(original.runtime for original in originals.values()):
        drafts = [each.draft for each in originals.values() if each.runtime is source]
        if source is not target:
            state = workspace.state.for_runtime(source, drafts).copy(off=set())
            with closing(workspace.copy(state)) as origin:
                # Hooks from the project's files stay with their runtime.
                hooks = [origin.hook(draft.name) for draft in drafts]
                drafts, found = port_drafts(origin, hooks, target)
            findings += found
        ported += drafts
    return {draft.name: draft for draft in ported}, findings


def _notes(state: BenchState, previous: Runtime, unportable: list[str]) -> list[str]:
    left_behind: dict[Runtime, list[str]] = {}
    adapted: dict[Runtime, list[str]] = {}
    for name, original in state.originals.items():
        if not original.ported:
            left_behind.setdefault(original.runtime, []).append(name)
        elif original.runtime is not state.runtime and not original.draft.pack:
            adapted.setdefault(original.runtime, []).append(name)
    if unportable:
        left_behind.setdefault(previous, []).extend(unportable)

    notes = []
    for source, names in left_behind.items():
        listed = ", ".join(names)
        notes.append(f"Left behind, until you choose {source.title} again: {listed}.")
    for source, names in adapted.items():
        listed = ", ".join(names)
        notes.append(f"Carried over behind an adapter (to edit, choose {source.title}): {listed}.")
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
