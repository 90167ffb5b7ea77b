"""The moments of a session. A runtime's subclass overrides those at which it does something else."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from workbench.engine import conversation
from workbench.engine.answers import NOBODY, STRENGTH, Answer, Ruling, hook_ruling
from workbench.engine.dispatch import dispatch
from workbench.engine.jobs import Command, Job, Result
from workbench.engine.matching import Match
from workbench.engine.settings import Hook, Rule
from workbench.engine.state import Occasion, State, ToolCall
from workbench.engine.steps import Batch, Call, Event, Say, Step
from workbench.engine.tables import Moment, filled
from workbench.engine.trace import HookRun, Stage

_COMPACT = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, default=str)


def compact_json(value: Any) -> str:
    """JSON as JavaScript writes it."""
    return _COMPACT.encode(value)


class Session(State):
    """One session of a runtime. By default a moment fires its event from the table, and nothing asks."""

    # Driving. A runtime that has a loop of its own overrides these two.

    def converse(self, steps: Sequence[Step]) -> None:
        conversation.converse(self, steps)

    def fire_alone(self, step: Step) -> None:
        conversation.fire_alone(self, step)

    # Firing

    def fire(
        self,
        name: str,
        fields: dict[str, Any],
        call: ToolCall | None = None,
        subject: str | None = None,
        patience: float | None = None,
    ) -> Stage:
        """Fire an event with exactly these fields, in the current trace, and deliver what its hooks said."""
        event = self.runtime.events[name]
        if subject is None and event.subject:
            subject = str(fields.get(event.subject, ""))
        occasion = Occasion(event, fields, subject, call, patience)
        stage, trace = dispatch(self, occasion), self.trace
        standing = None if trace.decided_by is NOBODY else trace.verdict
        if trace.kind != "call" and STRENGTH[stage.verdict] > STRENGTH[standing]:
            trace.rule(hook_ruling(stage.answer, what=event.prevents or "it"), stage)
        self.deliver(occasion, stage)
        return stage

    def example(self, name: str) -> dict[str, Any]:
        """An event's own fields, with their default values."""
        fields: dict[str, Any] = filled(self.runtime.events[name].example, self.setup.project)
        return fields

    def at(self, moment: Moment, call: ToolCall | None = None, /, **fields: Any) -> Answer:
        """Fire a moment's event, if the runtime has one, with `fields` over its example."""
        event = self.runtime.moments.get(moment)
        return self.fire(event.name, self.example(event.name) | fields, call).answer if event else Answer()

    def announce(self, name: str, /, **fields: Any) -> Answer:
        """Fire an event in a trace of its own, with `fields` over its example."""
        fields = self.example(name) | fields
        self.begin("event", name, str(fields.get(self.runtime.events[name].subject or "", "")))
        return self.fire(name, fields).answer

    def fire_event(self, step: Event) -> None:
        """An `event` step."""
        self.announce(step.name, **step.fields)

    # One hook

    def selects(self, hook: Hook, occasion: Occasion) -> Match:
        types = occasion.event.handlers
        if types is not None and hook.type not in types:
            return Match(False, f"{occasion.event.name} does not run {hook.type} handlers.")
        if occasion.subject is None:
            return Match(True, "This event ignores matchers.")
        return self.runtime.matches(hook, occasion.subject)

    def payload(self, hook: Hook, occasion: Occasion) -> dict[str, Any]:
        return occasion.fields

    def environment(self, hook: Hook, occasion: Occasion) -> dict[str, str]:
        return self.host.environment(hook.source.added) | self.setup.env | self.settings.env

    def job(self, hook: Hook, occasion: Occasion) -> Job | Result:
        """How to start a hook; or the result, if it is plain beforehand that it cannot."""
        stdin, env = compact_json(self.payload(hook, occasion)), self.environment(hook, occasion)
        return Command([*self.runtime.shell, hook.action], stdin, self.setup.project, env, hook.timeout)

    def pass_on(self, occasion: Occasion, answer: Answer) -> Occasion:
        """What the next hook gets, where hooks run in turn."""
        return occasion

    def deliver(self, occasion: Occasion, stage: Stage) -> None:
        """Send a merged answer's texts to the model and the user."""
        for text in stage.answer.context:
            self.tell("model", text, stage.name)
        for text in stage.answer.notices:
            self.tell("user", text, stage.name)

    def deliver_late(self, run: HookRun) -> None:
        """A background hook has finished."""

    # The conversation

    def start(self) -> list[str]:
        """The session starts. Returns prompts that hooks have put before the user's first."""
        if event := self.runtime.moments.get("session_start"):
            self.announce(event.name)
        return []

    def submit(self, text: str, replies: Sequence[Step]) -> bool:
        """The user sends a prompt, to which `replies` are scripted. Returns whether the model is called."""
        if self.at("prompt", prompt=text).decision == "block":
            return False
        self.tell("model", text, "prompt")
        return True

    def ask_model(self, replies: "conversation.Script") -> Call | Batch | Say | None:
        """One call of the model. Returns its reply, or None if the turn ends without one."""
        self.model_calls += 1
        self.model_reads()
        return replies.next_reply()

    def stop(self, text: str) -> bool:
        """The current agent has answered without a tool. Returns whether it must go on."""
        answer = self.at("subagent_stop" if self.agent.id else "stop")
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

    def overlaps(self, call: ToolCall) -> bool:
        """Whether it may run beside its neighbours in a batch."""
        return False

    def refuse(self, call: ToolCall, rewritten: bool) -> Ruling | None:
        """Check, and tidy, a call's input: before any hook, and again after a rewrite."""
        return None

    def before_tool(self, call: ToolCall) -> Answer:
        return self.at("before_tool", call, tool_name=call.name, tool_input=call.input)

    def block_text(self, call: ToolCall, answer: Answer) -> str:
        """What the model is told of a hook's block."""
        return answer.reason

    def defer(self, call: ToolCall, ruling: Ruling) -> Ruling:
        """A hook has deferred the call."""
        return ruling

    def rules_for(self, call: ToolCall) -> list[Rule]:
        """The permission rules that match the call's current input."""
        return []

    def permit(self, call: ToolCall, hooks: Ruling | None) -> Ruling | None:
        """The permission system's ruling, given the hooks' allow or ask; None where there is no system."""
        return None

    def request_permission(self, call: ToolCall) -> Ruling | None:
        """The user is about to be asked. Returns a ruling if something answers in their place."""
        return None

    def refused_by_user(self, call: ToolCall) -> str:
        """The user said no. Returns what the model is told."""
        return "The user refused this call."

    def run_tool(self, call: ToolCall) -> None:
        """Stand in for the tool. Only a write or an edit has an effect, in a project that is thrown away."""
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
            after = change["new"] if before is None else before.replace(change["old"], change["new"], 1)
            self.host.write_file(path, after)

    def after_tool(self, call: ToolCall) -> None:
        """The tool ran or failed. Whatever `call.told` then holds goes to the model."""

    def after_block(self, call: ToolCall) -> None:
        """The call was blocked, by anything."""
