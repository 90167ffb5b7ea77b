"""A session: what it remembers, and the moments at which runtimes differ.

The conversation loop and the call pipeline call the methods here. By default a moment runs its
event from the runtime's table, and nothing asks the user. Each runtime has one subclass, which
overrides the moments at which it does something else.
"""

import threading
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from workbench.engine.answers import STRENGTH, Answer, Caveat, Ruling, hook_ruling
from workbench.engine.dispatch import dispatch
from workbench.engine.jobs import Command, Connection, Job, Result
from workbench.engine.runtime import LoadedPolicy, Match, Standpoint
from workbench.engine.settings import Hook, Rule
from workbench.engine.stages import HookRun, Stage
from workbench.engine.state import (
    TOOL_RESULT,
    Agent,
    Background,
    EventFiring,
    Replies,
    ToolCall,
    World,
    new_id,
)
from workbench.engine.steps import Batch, Call, Event, Say, Step
from workbench.engine.tables import Evidence, Moment, filled
from workbench.engine.trace import Audience, Kind, Message, Trace
from workbench.formats.json_text import compact_json


class Session:
    """One session of a runtime.

    Attributes:
        steps: All that is to be played, in the runtime's own terms.
        alone: One step is fired, with no session around it.
        calls: The trace of each tool step that was reached, by the step's `id()`.
        agent: The agent that is at work.
        cwd: The folder that the agent is in.
        connections: The MCP servers that hooks have called, which run until the session ends.
        over: Once this is set, hooks that still run are ended.
    """

    def __init__(
        self, loaded: LoadedPolicy, world: World, steps: Sequence[Step], alone: bool
    ) -> None:
        self.runtime = loaded.runtime
        self.about = loaded.about
        self.settings = loaded.settings
        self.setup = loaded.setup
        self.options = loaded.setup.options
        self.world = world
        self.host = world.host
        self.steps = steps
        self.alone = alone
        self.id = new_id()
        self.traces: list[Trace] = []
        self.calls: dict[int, Trace] = {}
        self.agent = Agent(self.traces)
        self.cwd = loaded.setup.project
        self.model_calls = 0
        self.background: list[Background] = []
        self.connections: dict[str, Connection] = {}
        self.over = threading.Event()
        self._reading_order = count(1)
        self._current = threading.local()  # the calls of a batch each write their own trace

    # Writing the trace

    @property
    def trace(self) -> Trace:
        """The trace that this thread is writing."""
        trace: Trace = self._current.trace
        return trace

    def resume(self, trace: Trace) -> None:
        self._current.trace = trace

    def begin(self, kind: Kind, title: str, subject: str = "") -> Trace:
        """Open the next trace."""
        trace = Trace(
            about=self.about,
            kind=kind,
            title=title,
            subject=subject,
            configured=self.settings.hooks,
            project=self.setup.project,
        )
        self.agent.traces.append(trace)
        self.resume(trace)
        return trace

    def stage(self, stage: Stage) -> Stage:
        """Add a stage to the current trace."""
        self.trace.stages.append(stage)
        return stage

    def tell(self, audience: Audience, text: str, source: str) -> None:
        """Send a text. The model reads its own at its next call, if one comes."""
        if not text:
            return
        message = Message(audience, text, source, delivered=audience != "model")
        self.trace.messages.append(message)
        if audience == "model":
            self.agent.unread.append(message)

    def caveat(self, evidence: Evidence, text: str, general: bool = False) -> None:
        """Say in the trace that it relies on a rule that was not recorded."""
        caveat = Caveat(evidence, text, general)
        if caveat not in self.trace.caveats:
            self.trace.caveats.append(caveat)

    def halt(self, why: str) -> None:
        """End the turn once the current step is done."""
        self.agent.halted = True
        self.stage(Stage("note", "Turn ends", why))

    def model_reads(self) -> None:
        """Deliver what was waiting for the model, tools' results first."""
        for message in sorted(self.agent.unread, key=lambda message: message.source != TOOL_RESULT):
            message.delivered = True
            message.reading = next(self._reading_order)
        self.agent.unread = []

    # Running an event

    def run_event(
        self,
        name: str,
        fields: dict[str, Any],
        call: ToolCall | None = None,
        *,
        subject: str | None = None,
        wait_seconds: float | None = None,
        only: Callable[[Hook], bool] | None = None,
    ) -> Stage:
        """Run an event's hooks with exactly these fields, and deliver what they said."""
        self.before_event()
        event = self.runtime.events[name]
        if subject is None and event.subject:
            subject = str(fields.get(event.subject, ""))
        firing = EventFiring(event, fields, subject, call, wait_seconds, only)
        stage = dispatch(self, firing)
        # A tool call has more stages to pass, so `calls.py` sets its verdict.
        trace = self.trace
        if trace.kind != "call" and STRENGTH[stage.verdict] > STRENGTH[trace.decision]:
            trace.rule(hook_ruling(stage.answer, what=event.prevents or "it"), stage)
        self.deliver(firing, stage)
        return stage

    def before_event(self) -> None:
        """An event's hooks are about to be selected."""

    def example(self, name: str) -> dict[str, Any]:
        """An event's own fields, with their default values."""
        fields: dict[str, Any] = filled(self.runtime.events[name].example, self.setup.project)
        return fields

    def run_moment(self, moment: Moment, call: ToolCall | None = None, /, **fields: Any) -> Answer:
        """Fire a moment's event, if the runtime has one, with `fields` over its example."""
        event = self.runtime.moments.get(moment)
        if event is None:
            return Answer()
        return self.run_event(event.name, self.example(event.name) | fields, call).answer

    def announce(self, name: str, /, **fields: Any) -> Answer:
        """Fire an event in a trace of its own, with `fields` over its example."""
        fields = self.example(name) | fields
        subject_field = self.runtime.events[name].subject or ""
        self.begin("event", name, str(fields.get(subject_field, "")))
        return self.run_event(name, fields).answer

    def play_event(self, step: Event) -> None:
        """An `event` step."""
        self.announce(step.name, **step.fields)

    # One hook

    def selects(self, hook: Hook, firing: EventFiring) -> Match:
        types = firing.event.handlers
        if types is not None and hook.type not in types:
            return Match(False, f"{firing.event.name} does not run {hook.type} handlers.")
        if firing.subject is None:
            return Match(True, "This event ignores matchers.")
        return self.runtime.matches(hook, firing.subject)

    def runs_first(self, hook: Hook) -> bool:
        """Whether it is a managed hook that runs ahead, and whose objection ends the event."""
        return False

    def payload(self, hook: Hook, firing: EventFiring) -> dict[str, Any]:
        return firing.fields

    def environment(self, hook: Hook, firing: EventFiring) -> dict[str, str]:
        return self.host.environment() | self.setup.env | self.settings.env

    def job(self, hook: Hook, firing: EventFiring) -> Job | Result:
        """How to start a hook; or the result, if it is plain beforehand that it cannot."""
        return Command(
            argv=[*self.runtime.shell, hook.action],
            stdin=compact_json(self.payload(hook, firing)),
            cwd=self.setup.project,
            env=self.environment(hook, firing),
            timeout=hook.timeout,
        )

    def connection(self, hook: Hook) -> Connection:
        """The link to the server that an `mcp_tool` hook calls."""
        # Case: handlers/mcp-server-keeps-state
        return self.connections.setdefault(hook.fields["server"], Connection())

    def next_in_chain(self, firing: EventFiring, run: HookRun) -> EventFiring:
        """What the next hook gets after this run, where hooks run in sequence."""
        return firing

    def deliver(self, firing: EventFiring, stage: Stage) -> None:
        """Send a merged answer's texts to the model and the user."""
        for text in stage.answer.context:
            self.tell("model", text, stage.name)
        for text in stage.answer.notices:
            self.tell("user", text, stage.name)

    def deliver_late(self, run: HookRun) -> None:
        """A background hook has finished."""

    # The conversation

    def drive_real_runtime(self) -> None:
        """Play all the steps, for a runtime that is not imitated and so has a loop of its own."""
        raise NotImplementedError

    def start(self) -> list[str]:
        """The session starts. Returns prompts that hooks have put before the user's first."""
        if event := self.runtime.moments.get("session_start"):
            self.announce(event.name)
        return []

    def submit(self, text: str, replies: Sequence[Step]) -> bool:
        """The user sends a prompt. Returns whether the model is called.

        `replies` are the steps that are scripted for this turn.
        """
        if self.run_moment("prompt", prompt=text).decision == "block":
            return False
        self.tell("model", text, "prompt")
        return True

    def ask_model(self, replies: Replies) -> Call | Batch | Say | None:
        """One call of the model. Returns its reply, or None if the turn ends without one."""
        self.model_calls += 1
        self.model_reads()
        return replies.next_reply()

    def stop(self, text: str) -> bool:
        """The current agent has answered without a tool. Returns whether it must go on."""
        answer = self.run_moment("subagent_stop" if self.agent.id else "stop")
        if answer.decision == "block":
            self.tell("model", answer.reason, "stop hook")
        return answer.decision == "block"

    def after_batch(self, calls: Sequence[ToolCall]) -> None:
        """The calls of one reply are done."""

    def end_turn(self) -> None:
        """A turn is over, however it ended."""

    def start_subagent(self, call: ToolCall) -> None:
        """`self.agent` is now the subagent that this call starts."""

    def end_subagent(self, call: ToolCall) -> None:
        """`self.agent`, a subagent, is done."""

    def end(self) -> None:
        if event := self.runtime.moments.get("session_end"):
            self.announce(event.name)

    def close(self) -> None:
        """Always last, after an error too."""

    # A call

    def change_folder(self, folder: Path) -> None:
        """The next call is made in this folder, as its step asks."""
        self.cwd = folder

    def overlaps(self, call: ToolCall) -> bool:
        """Whether it may run beside its neighbours in a batch."""
        return False

    def before_input_check(self, call: ToolCall) -> Answer:
        """The call has just arrived. Returns the answer of hooks that run ahead of all else."""
        return Answer()

    def check_input(self, call: ToolCall, rewritten: bool) -> Ruling | None:
        """Check, and tidy, a call's input: before `before_tool`, and again after a rewrite."""
        return None

    def before_tool(self, call: ToolCall) -> Answer:
        return self.run_moment("before_tool", call, tool_name=call.name, tool_input=call.input)

    def block_text(self, call: ToolCall, answer: Answer) -> str:
        """What the model is told of a hook's block."""
        return answer.reason

    def defer(self, call: ToolCall, ruling: Ruling) -> Ruling:
        """A hook has deferred the call."""
        return ruling

    def rules_for(self, call: ToolCall) -> list[Rule]:
        """The permission rules that match the call's current input."""
        return []

    def standpoint(self) -> Standpoint:
        """What a trace keeps, to work out later why rules did not match its call."""
        loaded = LoadedPolicy(self.runtime, self.settings, self.setup)
        return Standpoint(loaded, self.host.home, self.cwd, self.trace.mode)

    def permit(self, call: ToolCall, hooks: Ruling | None) -> Ruling | None:
        """The permission system's ruling, given the hooks' allow or ask. None if it has none."""
        return None

    def classify(self, call: ToolCall, ruling: Ruling) -> Ruling:
        """A model judges the call. The ruling stays `for_classifier` unless the user is asked."""
        raise NotImplementedError

    def request_permission(self, call: ToolCall) -> Ruling | None:
        """The user is about to be asked. Returns a ruling if something answers in their place."""
        return None

    def refused_by_user(self, call: ToolCall) -> str:
        """The user, or a classifier in their place, said no. Returns what the model is told."""
        return "The user refused this call."

    def run_tool(self, call: ToolCall) -> None:
        """Stand in for the tool. Only a write or an edit has an effect, in a throw-away project."""
        neutral = self.runtime.neutral(call.name, call.input)
        if call.error is not None or neutral is None or neutral.tool not in ("write", "edit"):
            return
        change = neutral.input
        if "path" not in change:
            return
        path = Path(self.setup.project, change["path"])
        if "content" in change:
            self.host.write_file(path, change["content"])
        elif "new" in change:
            before = self.host.read_file(path)
            if before is None:
                self.host.write_file(path, change["new"])
            else:
                self.host.write_file(path, before.replace(change["old"], change["new"], 1))

    def after_tool(self, call: ToolCall) -> None:
        """The tool ran or failed. Whatever `call.told` then holds goes to the model."""

    def after_block(self, call: ToolCall) -> None:
        """The call was blocked, by anything."""
