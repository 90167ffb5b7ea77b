"""A Copilot CLI session's course: its start and end, prompts, stops and subagents."""

from collections.abc import Sequence
from typing import Any

from workbench.engine.conversation import play_turn
from workbench.engine.dispatch import dispatch
from workbench.engine.state import EventFiring, ToolCall
from workbench.engine.steps import Event, Prompt, Step
from workbench.runtimes.common.stand_ins import iso_time
from workbench.runtimes.common.stopping import cap_stops
from workbench.runtimes.copilot_cli.events import EVENTS, native_name, unspelt
from workbench.runtimes.copilot_cli.tool_calls import ToolCalls
from workbench.runtimes.copilot_cli.tools import native_tool

STOP_CAP = 8


class CopilotSession(ToolCalls):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        prompts = (step.text for step in self.steps if isinstance(step, Prompt))
        self.first_prompt = None if self.alone else next(prompts, None)
        self.ended = False
        self.tasks: list[ToolCall] = []

    def play_event(self, step: Event) -> None:
        """Either spelling fires the hooks of both."""
        name = native_name(step.name)
        fields = unspelt(EVENTS[name], step.fields)
        if name != step.name and "toolName" in fields:
            fields["toolName"] = native_tool(str(fields["toolName"]))
        answer = self.announce(name, **fields)
        told = [
            *answer.context,
            answer.output,
            answer.new_prompt,
            answer.new_full_prompt,
            answer.new_response,
        ]
        if answer.decision == "block":
            told = [] if name == "userPromptSubmitted" else [answer.reason, *answer.context]
        for text in filter(None, told):
            self.tell("model", text, name)

    def start(self) -> list[str]:
        self.begin("event", "sessionStart")
        given = {} if self.first_prompt is None else {"initialPrompt": self.first_prompt}
        context = self.run_event("sessionStart", {"source": "new"} | given).answer.context
        self.tell("model", "\n\n".join(context), "sessionStart")
        hooks = [
            hook
            for hook in self.settings.hooks
            if hook.type == "prompt" and hook.enabled and not hook.unloaded
        ]
        if not hooks or self.options["mode"] != "interactive":
            return []
        self.caveat("documented", "The terminal submits a prompt entry's text.")
        return [hook.fields["prompt"] for hook in hooks]

    def submit(self, text: str, replies: Sequence[Step]) -> bool:
        answer = self.run_moment("prompt", prompt=text)
        if answer.decision == "block":
            self.tell("user", answer.reason, "userPromptSubmitted")
            return False
        text = answer.new_prompt or text
        reminders = [
            f"<system_reminder>\n{context}\n</system_reminder>" for context in answer.context
        ]
        whole = "\n\n".join(
            [f"<current_datetime>{iso_time()}</current_datetime>", text, *reminders]
        )
        changed = self.run_event(
            "userPromptTransformed", {"prompt": text, "transformedPrompt": whole}
        ).answer
        self.tell("model", changed.new_full_prompt or whole, "prompt")
        return True

    def stop(self, text: str) -> bool:
        agent = self.agent
        if agent.id:
            stage = dispatch(self, EventFiring(EVENTS["agentStop"], self.example("agentStop")))
            stage.ignore_decisions("In a subagent only subagentStop can block.")
            answer = self.run_moment(
                "subagent_stop",
                **self._subagent(),
                response=text,
                stop_hook_active=agent.stop_hook_active,
            )
            self.tasks[-1].response = answer.new_response
        else:
            answer = self.run_moment("stop", stop_hook_active=agent.stop_hook_active)
        if answer.decision != "block":
            return False
        if agent.stops >= STOP_CAP:
            cap_stops(
                self,
                f"Copilot CLI obeys {STOP_CAP} blocks in a row and overrides the next, so the turn ends.",
            )
            return False
        return self.submit(answer.reason, ())

    def _subagent(self) -> dict[str, Any]:
        kind = self.agent.type
        return {
            "agentName": kind,
            "agentId": self.agent.id,
            "agentType": kind,
            "parentAgentId": self.id,
        }

    def start_subagent(self, call: ToolCall) -> None:
        """The subagent's prompt, behind the hooks' context, takes the way of the user's."""
        self.tasks.append(call)
        while self.agent.unread:
            call.trace.messages.remove(self.agent.unread.pop())
        context = self.announce("subagentStart", **self._subagent()).context
        text = "\n\n".join([*context, str(call.input.get("prompt", ""))])
        self.begin("prompt", "Subagent's prompt", text)
        self.agent.halted = not self.submit(text, ())

    def end_subagent(self, call: ToolCall) -> None:
        self.tasks.pop()

    def end_turn(self) -> None:
        if self.options["mode"] == "acp":
            super().end()
            self.ended = True
        if self.queued:
            context, self.queued = "\n\n".join(self.queued), []
            play_turn(self, context, [])

    def end(self) -> None:
        if not self.ended:
            super().end()
