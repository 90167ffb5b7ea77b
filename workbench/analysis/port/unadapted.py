"""The same scripts, registered on another runtime with no adapter."""

import re
from typing import NamedTuple

from workbench.adapter import entries
from workbench.adapter.entries import NotPortable
from workbench.adapter.probe import ProbedHook
from workbench.adapter.scripts import PROJECT, launch_of
from workbench.adapter.selection import has_filter, subject_pattern
from workbench.analysis.translation import workspace_for
from workbench.engine.runtime import Runtime
from workbench.workspace import Workspace
from workbench.workspace.drafts import Draft


class Unadapted(NamedTuple):
    """A workspace in which only events, matchers, timeouts and paths are translated.

    Attributes:
        losses: By a hook's name, a sentence on what it lost.
        unset_variables: By a hook's name, the variables that it reads and no longer gets.
    """

    workspace: Workspace
    losses: dict[str, str]
    unset_variables: dict[str, list[str]]


def register_unadapted(workspace: Workspace, runtime: Runtime) -> Unadapted:
    loaded = workspace.load()
    drafts = []
    losses = {}
    unset_variables = {}
    for hook in loaded.settings.hooks:
        if hook.unloaded or not hook.enabled:
            continue
        source = ProbedHook(loaded, hook)
        try:
            draft, unset = _register(source, workspace, runtime)
        except NotPortable as error:
            losses[hook.name] = f"{hook.name} cannot be registered. {error}"
            continue
        drafts.append(draft)
        unset_variables[hook.name] = unset
        if has_filter(source):
            losses[hook.name] = (
                f"{runtime.title} has no `if`, so {hook.name} runs for every call of its tool."
            )
    other, _ = workspace_for(workspace, runtime, drafts)
    return Unadapted(other, losses, unset_variables)


def _register(
    source: ProbedHook, workspace: Workspace, runtime: Runtime
) -> tuple[Draft, list[str]]:
    """Return a draft that starts the very same script, and the variables that it will miss."""
    hook = source.hook
    entries.check_portable(hook)
    target = entries.target_for(source, runtime, same_spelling=True)
    launch = launch_of(source, workspace)
    matcher = entries.selection_for(source, target).matcher
    if subject_pattern(source) and target.event.subject == source.event.subject:
        matcher = hook.matcher

    line = _with_relative_paths(launch.line, source)
    text = line + launch.text.partition("\n")[2]  # the new command line, and the scripts
    unset = [
        name for name in source.runtime.variables if name in text and name not in runtime.variables
    ]
    draft = Draft(
        name=hook.name,
        event=target.hook.event,
        matcher=matcher,
        layer=entries.layer_for(source, runtime),
        handler=entries.handler_for(source, target, line),
        files=launch.files,
        trusted=hook.trusted,
    )
    return draft, unset


def _with_relative_paths(line: str, source: ProbedHook) -> str:
    """Write `.` where a path starts with one of the old runtime's variables for the project."""
    line = line.replace(PROJECT, ".")
    sample = source.first_sample
    for name, value in sample.job.env.items():
        if value == sample.project:
            # $NAME, ${NAME} or ${NAME:-default}, before a slash
            line = re.sub(rf'\$(?:{name}|\{{{name}(?::?-[^}}]*)?\}})(?="?/)', ".", line)
    return line
