"""The things that a session keeps track of: agents, calls on their way, and events being fired."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from workbench.engine.jobs import Host, Question, Result, StopFlag, Task
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.engine.steps import Batch, Call, Event, Say, Step
from workbench.engine.tables import EventSpec
from workbench.engine.trace import Message, Trace

TOOL_RESULT = "tool result"
"""The source of the message that stands for a call's output or its refusal."""


# A call needs several identifiers. Asking the system for each makes a suite's threads wait for
# one another, so they are taken at a large, odd stride from one random start.
_numbers = count(int.from_bytes(os.urandom(16)), 0x9E3779B97F4A7C15F39CC0605CEDC835)


def new_id() -> str:
    """A new identifier in the form of a version 4 UUID."""
    digits = f"{next(_numbers):032x}"[-32:]
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}"


def new_agent_id() -> str:
    return "a" + os.urandom(8).hex()


class World(NamedTuple):
    """What lies outside a session.

    Attributes:
        host: Runs hooks.
        judge: Answers the questions of `prompt` and `agent` hooks.
        cancel: Ends the session once it is set.
        on_hook: Hears of each hook as it starts.
    """

    host: Host
    judge: Callable[[Question, StopFlag], Result]
    cancel: StopFlag | None = None
    on_hook: Callable[[Hook], None] | None = None


@dataclass(eq=False)
class Agent:
    """The main agent, which has no `id`, or a subagent.

    Attributes:
        unread: The texts that its model gets at the next call.
        stops: How many of its stops in a row hooks have blocked.
        halted: Its turn ends once the current step is done.
    """

    traces: list[Trace]
    type: str | None = None
    id: str | None = None
    unread: list[Message] = field(default_factory=list)
    stops: int = 0
    stop_hook_active: bool = False
    halted: bool = False
    last_said: str = ""

    def start_turn(self) -> None:
        self.stops = 0
        self.stop_hook_active = False
        self.halted = False


class Replies:
    """The steps of one turn. The model takes the replies, and events fire as they are reached."""

    def __init__(self, steps: Iterable[Step], play_event: Callable[[Event], None]) -> None:
        self.steps = deque(steps)
        self._play_event = play_event

    def play_events(self) -> None:
        while self.steps and isinstance(step := self.steps[0], Event):
            self.steps.popleft()
            self._play_event(step)

    def next_reply(self) -> Call | Batch | Say:
        if self.steps and isinstance(reply := self.steps.popleft(), Call | Batch | Say):
            return reply
        return Say("done")

    def skip_rest(self) -> None:
        """The turn is over. The model makes no more replies, but the events still fire."""
        self.steps = deque(step for step in self.steps if isinstance(step, Event))
        self.play_events()


class ToolCall:
    """A call on its way. `name`, `input` and `output` are as hooks have left them.

    Attributes:
        told: The result as the model gets it.
        response: The result in the runtime's own form, where that is not plain text.
        last_event: The latest event that could rewrite the input.
        pending_halt: Why the turn is to end, which counts only if the call gets to run.
        chain: The tools whose hooks led to this call, if hooks asked for it.
    """

    def __init__(self, step: Call, trace: Trace) -> None:
        self.step = step
        self.trace = trace
        self.id = new_id()
        self.name = step.tool
        self.input = dict(step.input)
        self.output = step.output or ""
        self.error = step.error
        self.told = ""
        self.response: Any = None
        self.last_event = ""
        self.pending_halt: str | None = None
        self.chain: list[str] = []


class EventFiring(NamedTuple):
    """One firing of an event.

    Attributes:
        fields: The event's own payload fields.
        subject: What matchers are tested on. None where they are ignored.
        wait_seconds: After this long the runtime no longer listens.
        only: Which of the event's hooks take part, where the runtime runs them in rounds.
    """

    event: EventSpec
    fields: dict[str, Any]
    subject: str | None = None
    call: ToolCall | None = None
    wait_seconds: float | None = None
    only: Callable[[Hook], bool] | None = None


class Background(NamedTuple):
    """A running hook that the runtime does not wait for."""

    run: HookRun
    task: Task
    trace: Trace
    started: float


class Deadline:
    """A flag that is set once any of `flags` is, or `seconds` have passed."""

    def __init__(self, *flags: StopFlag | None, seconds: float | None = None) -> None:
        self._flags = [flag for flag in flags if flag is not None]
        self._expires = None if seconds is None else time.monotonic() + seconds

    def is_set(self) -> bool:
        if self._expires is not None and time.monotonic() > self._expires:
            return True
        return any(flag.is_set() for flag in self._flags)
