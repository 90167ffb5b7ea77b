"""A Gemini CLI session's course: prompts, model calls and retries."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from workbench.engine.stages import Stage
from workbench.engine.state import Script, new_id
from workbench.engine.steps import Batch, Call, Event, Say, Step
from workbench.engine.trace import Message
from workbench.runtimes.common.groups import value_at
from workbench.runtimes.common.stopping import cap_stops
from workbench.runtimes.gemini_cli.decoding import text_of
from workbench.runtimes.gemini_cli.hooking import wrapped
from workbench.runtimes.gemini_cli.tables import request_of, response_of
from workbench.runtimes.gemini_cli.tool_calls import ToolCalls

RETRY_CAP = 100


class Said(NamedTuple):
    """A text of the history, and the messages of which it is made."""

    role: str
    content: str
    messages: Sequence[Message] = ()


class GeminiSession(ToolCalls):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.history: list[Said] = []
        self.opening: list[Message] = []
        self.prompt: str = self.example("AfterAgent")["prompt"]
        self.replies: list[str] = []

    def start(self) -> list[str]:
        self._start("startup")
        return []

    def _start(self, source: str) -> None:
        self.announce("SessionStart", source=source)
        self.opening = list(self.agent.unread)

    def play_event(self, step: Event) -> None:
        answer = self.announce(step.name, **step.fields)
        if answer.decision == "block":
            self.tell(
                "model" if step.name in ("BeforeTool", "AfterAgent") else "user",
                answer.reason,
                step.name,
            )
        self.tell("model", answer.output or "", step.name)

    # Prompts

    def submit(self, text: str, replies: Sequence[Step]) -> bool:
        if text.strip() == "/clear":
            self.announce("SessionEnd", reason="clear")
            self.id, self.history, self.agent.unread = new_id(), [], []
            self._start("clear")
            return False
        if text.strip() == "/compress":
            self.run_moment("before_compact", trigger="manual")
            return False
        opening, self.opening = self.opening, []
        self.prompt, self.replies = "\n\n".join([*(message.text for message in opening), text]), []
        return self._send(text, "prompt", opening)

    def _send(self, text: str, source: str, opening: Sequence[Message] = ()) -> bool:
        """Put a prompt, after SessionStart's context, to BeforeAgent. Returns whether the model is called."""
        whole, earlier = (
            "\n\n".join([*(message.text for message in opening), text]),
            len(self.agent.unread),
        )
        answer = self.run_moment("prompt", prompt=whole)
        if answer.decision and answer.halt is None:
            self.tell("user", answer.reason, "BeforeAgent")
            self.agent.unread = [message for message in self.agent.unread if message not in opening]
            return False
        self.tell("model", text, source)
        messages = [*opening, *self.agent.unread[earlier:]]
        self.history.append(Said("user", whole + "".join(map(wrapped, answer.context)), messages))
        return answer.halt is None

    # Model calls

    def ask_model(self, replies: Script) -> Call | Batch | Say | None:
        self.begin("model", "Model call")
        self.run_moment("before_compact")
        request = request_of(
            [{"role": said.role, "content": said.content} for said in self.history]
        )
        before = self.run_moment("before_model", llm_request=request)
        if before.halt is not None:
            return None
        if before.decision:
            self.tell("user", before.reason, "BeforeModel")
            return Say(text_of(before.model_response))
        changes = before.model_request or {}
        held = self._rewrite(changes.get("messages"))
        if config := self.run_event(
            "BeforeToolSelection", {"llm_request": request | changes}
        ).answer.tool_config:
            why = "The model is told mode {mode} and the tools {allowedFunctionNames}; a scripted one does not listen."
            self.stage(Stage("note", "Tool selection", why.format(**config)))
        reply = super().ask_model(replies)
        self.agent.unread += held
        response = response_of(reply.text if isinstance(reply, Say) else "")
        after = self.run_moment("after_model", llm_request=request | changes, llm_response=response)
        if after.halt is not None:
            return None
        return Say(text) if (text := text_of(after.model_response)) else reply

    def _rewrite(self, messages: object) -> list[Message]:
        """For one call, each given message takes the place of the history's. Returns what is held back."""
        held: list[Message] = []
        for index, message in enumerate(messages if isinstance(messages, list) else ()):
            content = str(value_at(message, "content"))
            old = self.history[index] if index < len(self.history) else Said("user", "")
            if content != old.content:
                held += [unread for unread in old.messages if unread in self.agent.unread]
                self.tell(
                    "model", "" if value_at(message, "role") == "model" else content, "BeforeModel"
                )
        self.agent.unread = [message for message in self.agent.unread if message not in held]
        return held

    # Stops

    def stop(self, text: str) -> bool:
        if text:
            self.replies.append(text)
            self.history.append(Said("model", text))
        response = "\n".join(self.replies) or "[no response text]"
        fields = {
            "prompt": self.prompt,
            "prompt_response": response,
            "stop_hook_active": self.agent.stop_hook_active,
        }
        answer = self.run_moment("stop", **fields)
        if not answer.decision:
            return False
        if self.agent.stops >= RETRY_CAP:
            why = f"Gemini CLI retries {RETRY_CAP} times in a row at most, so the turn ends."
            self.caveat("source", why)
            cap_stops(self, why)
            return False
        if answer.clear_context:
            self.caveat("source", "clearContext wipes the history.")
            self.history, self.agent.unread = [], []
        if self.alone:
            self.tell("model", answer.reason, "AfterAgent")
            return True
        self.begin("prompt", "Retry", answer.reason)
        return self._send(answer.reason, "AfterAgent")
