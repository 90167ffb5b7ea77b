"""The same scripts, registered on another runtime with no adapter."""

from workbench.analysis.port import entries, selection
from workbench.analysis.port.benches import beside
from workbench.analysis.port.entries import Lost
from workbench.analysis.port.probe import Side
from workbench.analysis.port.scripts import PROJECT, launch_of
from workbench.drafts import Draft
from workbench.engine.runtime import Runtime
from workbench.rig import Rig


def unadapted(rig: Rig, runtime: Runtime) -> tuple[Rig, dict[str, str]]:
    """A bench in which events, matchers, timeouts and paths are translated; and by a hook's name, what it lost."""
    reading, drafts, losses = rig.reading(), [], {}
    for hook in reading.settings.hooks:
        if hook.unloaded or not hook.enabled:
            continue
        source = Side(reading, hook)
        try:
            drafts.append(_registered(source, rig.policy.drafts.get(hook.name), runtime))
        except Lost as lost:
            losses[hook.name] = f"{hook.name} cannot be registered. {lost}"
        else:
            if selection.has_filter(source):
                losses[hook.name] = f"{runtime.title} has no `if`, so {hook.name} runs for every call of its tool."
    return beside(rig, runtime, drafts)[0], losses


def _registered(source: Side, old: Draft | None, runtime: Runtime) -> Draft:
    """A hook's entry for another runtime, which starts the very same command."""
    entries.check_portable(source)
    target, launch = entries.counterpart(source, runtime, same_spelling=True), launch_of(source, old)
    matcher = entries.selection_for(source, target).matcher
    if selection.subject_pattern(source) and target.event.subject == source.event.subject:
        matcher = source.hook.matcher
    handler = entries.handler_for(source, target, launch.line.replace(PROJECT, "."))
    layer, foreign = entries.layer_for(source, runtime), not source.hook.source.added
    return Draft(source.hook.name, target.hook.event, matcher, layer, handler, launch.files, foreign=foreign)
