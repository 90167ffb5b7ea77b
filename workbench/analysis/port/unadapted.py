"""The same scripts, registered on another runtime with no adapter."""

import re

from workbench.adapter import entries, selection
from workbench.adapter.entries import Lost
from workbench.adapter.probe import Side
from workbench.adapter.scripts import PROJECT, launch_of
from workbench.analysis.port.benches import beside
from workbench.engine.runtime import Runtime
from workbench.workspace import Workspace
from workbench.workspace.drafts import Draft


def unadapted(
    workspace: Workspace, runtime: Runtime
) -> tuple[Workspace, dict[str, str], dict[str, str]]:
    """A bench in which events, matchers, timeouts and paths are translated.

    With it, by a hook's name: what it lost, and the variables that it reads and no longer gets.
    """
    loaded, drafts, losses, unset = workspace.load(), [], {}, {}
    for hook in loaded.settings.hooks:
        if hook.unloaded or not hook.enabled:
            continue
        source = Side(loaded, hook)
        try:
            draft, unset[hook.name] = _registered(
                source, workspace.policy.drafts.get(hook.name), runtime
            )
        except Lost as lost:
            losses[hook.name] = f"{hook.name} cannot be registered. {lost}"
        else:
            drafts.append(draft)
            if selection.has_filter(source):
                losses[hook.name] = (
                    f"{runtime.title} has no `if`, so {hook.name} runs for every call of its tool."
                )
    return beside(workspace, runtime, drafts)[0], losses, unset


def _registered(source: Side, old: Draft | None, runtime: Runtime) -> tuple[Draft, str]:
    """A hook's entry for another runtime, which starts the very same script; and the variables that it misses."""
    entries.check_portable(source)
    target, launch = (
        entries.counterpart(source, runtime, same_spelling=True),
        launch_of(source, old),
    )
    matcher = entries.selection_for(source, target).matcher
    if selection.subject_pattern(source) and target.event.subject == source.event.subject:
        matcher = source.hook.matcher
    sample, line = next(iter(source.samples.values())), launch.line.replace(PROJECT, ".")
    for name in (name for name, value in sample.job.env.items() if value == sample.project):
        line = re.sub(rf'\$(?:{name}|\{{{name}(?::?-[^}}]*)?\}})(?="?/)', ".", line)
    text = line + launch.text.partition("\n")[2]
    unset = [
        name for name in source.runtime.variables if name in text and name not in runtime.variables
    ]
    handler = entries.handler_for(source, target, line)
    layer, foreign = entries.layer_for(source, runtime), not source.hook.source.added
    draft = Draft(
        source.hook.name, target.hook.event, matcher, layer, handler, launch.files, foreign=foreign
    )
    return draft, ", ".join(unset)
