"""The same scripts, registered on another runtime with no adapter."""

from workbench import packs
from workbench.analysis.port import entries, selection
from workbench.analysis.port.benches import beside
from workbench.analysis.port.entries import Lost
from workbench.analysis.port.probe import Side
from workbench.analysis.port.scripts import PROJECT, launch_of
from workbench.drafts import Draft
from workbench.engine.runtime import Runtime
from workbench.errors import WorkbenchError
from workbench.rig import Rig


def unadapted(rig: Rig, runtime: Runtime) -> tuple[Rig, list[str]]:
    """A bench in which events, matchers, timeouts and paths are translated, and a sentence on each loss.

    Packs are used anew, since they are made for every runtime.
    """
    drafts: dict[str, Draft] = {}
    losses = [f"The rule {rule.behavior} {rule.text} is left out." for rule in rig.reading().settings.rules]
    for hook in rig.reading().settings.hooks:
        old = rig.policy.drafts.get(hook.name)
        try:
            if old and old.pack:
                made = packs.drafts_for(runtime, packs.PACKS[old.pack], rig.policy.used.get(old.pack, {}))[0]
                drafts |= {draft.name: draft for draft in made if draft.name == hook.name}
            elif not hook.unloaded:
                source = Side(rig.reading(), hook)
                drafts[hook.name] = registered(source, old, runtime)
                if selection.has_filter(source):
                    losses.append(f"{runtime.title} has no `if`, so {hook.name} runs for every call of its tool.")
        except (Lost, WorkbenchError) as error:
            losses.append(f"{hook.name} is left out. {error}")
    return beside(rig, runtime, drafts.values())[0], losses


def registered(source: Side, old: Draft | None, runtime: Runtime) -> Draft:
    """A hook's entry for another runtime, which starts the very same command."""
    entries.check_portable(source)
    target, launch = entries.counterpart(source, runtime, same_spelling=True), launch_of(source, old)
    matcher = entries.selection_for(source, target).matcher
    if selection.subject_pattern(source) and target.event.subject == source.event.subject:
        matcher = source.hook.matcher
    handler = entries.handler_for(source, target, launch.line.replace(PROJECT, "."))
    layer, foreign = entries.layer_for(source, runtime), not source.hook.source.added
    text = old.source if old else None
    return Draft(source.hook.name, target.hook.event, matcher, layer, handler, launch.files, text, None, foreign)
