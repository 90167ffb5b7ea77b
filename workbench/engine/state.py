"""What a session remembers: its agents, the traces so far, and what the model has yet to read."""

import os
import threading
import time
from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from workbench.engine.answers import Caveat
from workbench.engine.jobs import Host, Question, Result, Stop
from workbench.engine.settings import Hook, Settings, Setup
from workbench.engine.steps import Call
from workbench.engine.tables import EventSpec, Evidence
from workbench.engine.trace import Audience, HookRun, Kind, Message, Stage, Trace

if TYPE_CHECKING:
    from workbench.engine.runtime import Runtime

TOOL_RESULT = "tool result"
"""The source of the message that stands for a call's output or its refusal."""


def new_id() -> str:
    """A random identifier in the form of a UUID."""
    digits = os.urandom(16).hex()
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}"


class World(NamedTuple):
    """What lies outside a session. `cancel` ends it; `on_hook` hears of each hook as it starts."""

    host: Host
    judge: Callable[[Question, Stop], Result]
    cancel: Stop | None = None
    on_hook: Callable[[Hook], None] | None = None


class Agent:
    """The main agent, which has no `id`, or a subagent. `stops` counts stops blocked in a row."""

    def __init__(self, traces: list[Trace], type: str | None = None, id: str | None = None) -> None:
        self.traces, self.type, self.id = traces, type, id
        self.unread: list[Message] = []
        self.stops = 0
        self.stop_hook_active = False
        self.halted = False
        self.last_said = ""


class ToolCall:
    """A call on its way. `input` and `output` are as hooks have left them; `told` is the model's result."""

    def __init__(self, step: Call, trace: Trace) -> None:
        self.step, self.trace = step, trace
        self.id = new_id()
        self.name, self.input = step.tool, dict(step.input)
        self.output, self.error = step.output or "", step.error
        self.told = ""
        self.extra: dict[str, Any] = {}


class Occasion(NamedTuple):
    """One firing of an event.

    Attributes:
        fields: The event's own payload fields.
        subject: What matchers are tested on; None where they are ignored.
        patience: Seconds after which the runtime no longer listens.
    """

    event: EventSpec
    fields: dict[str, Any]
    subject: str | None = None
    call: ToolCall | None = None
    patience: float | None = None


class Background(NamedTuple):
    """A hook that the runtime does not wait for."""

    run: HookRun
    thread: threading.Thread
    trace: Trace
    started: float


class Deadline:
    """A flag that is set once any of `flags` is, or `seconds` have passed."""

    def __init__(self, *flags: Stop | None, seconds: float | None = None) -> None:
        self.flags = [flag for flag in flags if flag is not None]
        self.at = None if seconds is None else time.monotonic() + seconds

    def is_set(self) -> bool:
        return (self.at is not None and time.monotonic() > self.at) or any(f.is_set() for f in self.flags)


class State:
    """One session's memory. `alone`: one step is fired, with no session around it."""

    def __init__(self, runtime: "Runtime", settings: Settings, setup: Setup, world: World, alone: bool) -> None:
        self.runtime, self.settings, self.setup, self.world, self.alone = runtime, settings, setup, world, alone
        self.host, self.options = world.host, setup.options
        self.id = new_id()
        self.traces: list[Trace] = []
        self.calls: dict[int, Trace] = {}
        self.agent = Agent(self.traces)
        self.model_calls = 0
        self.background: list[Background] = []
        self._readings = count(1)
        self.over = threading.Event()
        self._current = threading.local()

    @property
    def trace(self) -> Trace:
        """The trace that this thread is writing."""
        trace: Trace = self._current.trace
        return trace

    def resume(self, trace: Trace) -> None:
        self._current.trace = trace

    def begin(self, kind: Kind, title: str, subject: str = "") -> Trace:
        """Open the next trace."""
        trace = Trace(self.runtime.about, kind, title, subject, self.settings.hooks, project=self.setup.project)
        self.agent.traces.append(trace)
        self.resume(trace)
        return trace

    def stage(self, stage: Stage) -> Stage:
        self.trace.stages.append(stage)
        return stage

    def tell(self, audience: Audience, text: str, source: str) -> None:
        """Send a text. The model reads its own at its next call, if one comes."""
        if text:
            message = Message(audience, text, source, delivered=audience != "model")
            self.trace.messages.append(message)
            if audience == "model":
                self.agent.unread.append(message)

    def caveat(self, evidence: Evidence, text: str) -> None:
        """Say in the trace that it leans on a rule that was not recorded."""
        if Caveat(evidence, text) not in self.trace.caveats:
            self.trace.caveats.append(Caveat(evidence, text))

    def halt(self, why: str) -> None:
        """End the turn once the current step is done."""
        self.agent.halted = True
        self.stage(Stage("note", "Turn ends", why))

    def model_reads(self) -> None:
        """The model receives what was waiting for it."""
        for message in sorted(self.agent.unread, key=lambda message: message.source != TOOL_RESULT):
            message.delivered, message.reading = True, next(self._readings)
        self.agent.unread = []
