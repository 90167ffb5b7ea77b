"""Learns what a runtime would send a hook, by firing marked steps at a host that starts nothing."""

import json
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from workbench.engine.jobs import Command, Job, Question, Result, StopFlag
from workbench.engine.play import play
from workbench.engine.runtime import LoadedPolicy, Runtime
from workbench.engine.settings import Hook
from workbench.engine.state import World
from workbench.engine.steps import Call, Event, Prompt, Say, Step
from workbench.engine.tables import EventSpec, Moment
from workbench.handlers.host import LocalHost
from workbench.workspace import Locations, Workspace
from workbench.workspace.drafts import Draft

SLOTS = {
    "bash": ("command",),
    "read": ("path",),
    "write": ("path", "content"),
    "edit": ("path", "old", "new"),
    "agent": ("prompt", "type"),
}
"""The keys of each neutral action. A marked call holds `<key>` under each."""

AROUND_A_CALL: tuple[Moment, ...] = ("before_tool", "permission", "after_tool", "tool_failure")


class Sample(NamedTuple):
    """How a hook is started for one marked step."""

    job: Command
    payload: Any
    project: str


class Side:
    """One hook on one runtime. `samples` are by neutral action, or under "" where its event is not a call's."""

    def __init__(self, loaded: LoadedPolicy, hook: Hook) -> None:
        self.loaded, self.runtime, self.hook = loaded, loaded.runtime, hook
        self.event: EventSpec = self.runtime.events[hook.event]
        self.moment = self.runtime.events[self.event.same_as or hook.event].moment
        self.samples: dict[str, Sample] = {}
        if self.moment in (None, *AROUND_A_CALL):
            self._sample_calls()
        if self.samples and self.moment is None:
            self.moment = "before_tool" if self.event.prevents else "after_tool"
        elif self.moment not in (None, *AROUND_A_CALL):
            marked: dict[Moment | None, Step] = {
                "prompt": Prompt("<prompt>"),
                "stop": Say("<message>"),
            }
            self._sample("", marked.get(self.moment, Event(hook.event, {})), {})

    def _sample_calls(self) -> None:
        error = "<error>" if self.moment == "tool_failure" else None
        for action in filter(self.runtime.actions.__contains__, SLOTS):
            call = Call(
                action, {key: f"<{key}>" for key in SLOTS[action]}, True, "<output>", error, "allow"
            )
            for options in self._settings_that_ask() if self.moment == "permission" else [{}]:
                if self._sample(action, call, options):
                    break
        if self.moment is None:
            self.samples.pop(
                "agent", None
            )  # A subagent's own turn fires events that are about no call.

    def _settings_that_ask(self) -> Iterator[dict[str, Any]]:
        """Some runtimes ask the user only under an option, so each is tried."""
        yield {}
        yield from (
            {name: choice} for name, spec in self.runtime.options.items() for choice in spec.choices
        )

    def _sample(self, key: str, step: Step, options: dict[str, Any]) -> bool:
        runtime, settings, setup = self.loaded
        fields = {name: value for name, value in self.hook.fields.items() if name != "if"}
        unfiltered = replace(self.hook, matcher=None, fields=fields, background=False, enabled=True)
        usual = {name: spec.default for name, spec in runtime.options.items()}
        setup = setup._replace(
            env={}, options=usual | dict.fromkeys(runtime.trust_options, True) | options
        )
        with closing(_Listener()) as host:
            alone = replace(settings, hooks=[unfiltered], rules=[])
            play(LoadedPolicy(runtime, alone, setup), World(host, host.judge), [step], alone=True)
        for job in host.jobs[:1]:
            self.samples[key] = Sample(job, json.loads(job.stdin), str(setup.project))
        return bool(host.jobs)


@cache
def blank_side(runtime: Runtime, event: str) -> Side:
    """A hook that does nothing, registered for an event."""
    handler = {"type": "command", "command": "true", **runtime.reply_fields}
    with closing(Workspace(runtime, Locations(), True)) as workspace:
        workspace.put(Draft("probe", event, None, next(iter(runtime.layers)), handler))
        return Side(workspace.load(), workspace.hook("probe"))


class _Listener(LocalHost):
    """Keeps the jobs that it is given. It has no files, and no variables to inherit."""

    def __init__(self) -> None:
        super().__init__(None)
        self.jobs: list[Command] = []

    def environment(self, own: bool) -> dict[str, str]:
        return {}

    def run(self, job: Job, own: bool, stop: StopFlag) -> Result:
        self.jobs += [job] if isinstance(job, Command) else []
        return Result()

    def judge(self, question: Question, stop: StopFlag) -> Result:
        return Result()

    def read_file(self, path: Path) -> str | None:
        return None

    def write_file(self, path: Path, text: str) -> bool:
        return False
