"""Learns what a runtime sends a hook, by firing marked steps at a host that starts nothing."""

import json
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from workbench.engine.jobs import Command
from workbench.engine.play import play
from workbench.engine.runtime import LoadedPolicy, Runtime
from workbench.engine.settings import Hook
from workbench.engine.steps import Call, Event, Prompt, Say, Step
from workbench.engine.tables import Moment
from workbench.workspace import Workspace
from workbench.workspace.drafts import Draft
from workbench.workspace.dry_run import DryHost
from workbench.workspace.options import in_force
from workbench.workspace.state import new_state

_ACTION_KEYS = {
    "bash": ("command",),
    "read": ("path",),
    "write": ("path", "content"),
    "edit": ("path", "old", "new"),
    "agent": ("prompt", "type"),
}
"""The keys of each neutral action. A marked call holds the slot `<key>` under each."""

TOOL_MOMENTS: tuple[Moment, ...] = ("before_tool", "permission", "after_tool", "tool_failure")


class Sample(NamedTuple):
    """How a hook is started for one marked step."""

    job: Command
    payload: Any
    project: str


class ProbedHook:
    """One hook on one runtime, with samples of what it is sent.

    Attributes:
        samples: By neutral action, or under "" where the event is not about a tool call.
            Empty if no step starts the hook.
    """

    def __init__(self, loaded: LoadedPolicy, hook: Hook) -> None:
        self.loaded = loaded
        self.runtime = loaded.runtime
        self.hook = hook
        self.event = self.runtime.events[hook.event]
        self.moment = moment_of(self.runtime, hook.event)
        self.samples: dict[str, Sample] = {}

        if self.moment is None:
            # The event may be a narrower one about calls, such as Cursor's beforeShellExecution.
            self._sample_calls()
            self.samples.pop("agent", None)  # a subagent's own turn fires events about no call
            if self.samples:
                self.moment = "before_tool" if self.event.prevents else "after_tool"
        elif self.moment in TOOL_MOMENTS:
            self._sample_calls()
        elif self.moment == "prompt":
            self._sample("", Prompt("<prompt>"), {})
        elif self.moment == "stop":
            self._sample("", Say("<message>"), {})
        else:
            self._sample("", Event(hook.event, {}), {})

    @property
    def first_sample(self) -> Sample:
        """Any sample will do for what they all share: the command, its folder and variables."""
        return next(iter(self.samples.values()))

    def _sample_calls(self) -> None:
        error = "<error>" if self.moment == "tool_failure" else None
        for action, keys in _ACTION_KEYS.items():
            if action not in self.runtime.actions:
                continue
            marked = {key: f"<{key}>" for key in keys}
            call = Call(
                action, marked, neutral=True, output="<output>", error=error, answer="allow"
            )
            for options in self._options_to_try():
                self._sample(action, call, options)
                if action in self.samples:
                    break

    def _options_to_try(self) -> Iterator[dict[str, Any]]:
        yield {}
        if self.moment == "permission":
            # Some runtimes ask the user only under an option, so each is tried.
            for name, spec in self.runtime.options.items():
                for choice in spec.choices:
                    yield {name: choice}

    def _sample(self, key: str, step: Step, options: dict[str, Any]) -> None:
        """Fire a step at the hook alone, with no matcher or filter that could skip it."""
        runtime, settings, setup = self.loaded
        fields = {name: value for name, value in self.hook.fields.items() if name != "if"}
        unfiltered = replace(self.hook, matcher=None, fields=fields, background=False, enabled=True)
        trusted = dict.fromkeys(runtime.trust_options, True)
        setup = setup._replace(env={}, options=in_force(runtime, trusted | options), terminal=False)
        if options:  # a runtime may settle what they mean as it loads its settings
            settings = runtime.read([], setup)
        settings = replace(settings, hooks=[unfiltered], rules=[])
        with closing(DryHost(setup.project)) as host:
            play(LoadedPolicy(runtime, settings, setup), host.world, [step], alone=True)
        # A command with no payload is the runtime's own, such as one that makes a plugin's folder.
        if jobs := [job for job in host.jobs if isinstance(job, Command) and job.stdin]:
            self.samples[key] = Sample(jobs[0], json.loads(jobs[0].stdin), str(setup.project))


def moment_of(runtime: Runtime, event: str) -> Moment | None:
    """An event's neutral moment, under any of its spellings."""
    return runtime.events[runtime.events[event].same_as or event].moment


@cache
def probe_event(runtime: Runtime, event: str) -> ProbedHook:
    """Probe a hook that does nothing, registered for an event."""
    handler = {"type": "command", "command": "true", **runtime.reply_fields}
    with closing(Workspace(new_state(runtime))) as workspace:
        workspace.put(Draft("probe", event, None, runtime.default_layer, handler))
        return ProbedHook(workspace.load(), workspace.hook("probe"))
