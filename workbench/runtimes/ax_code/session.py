"""An AX Code session: what hooks get, where their texts go, and who answers an ask."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from workbench.engine.answers import Answer, Decider, Ruling
from workbench.engine.runtime import LoadedPolicy, Match
from workbench.engine.settings import Hook, Source
from workbench.engine.stages import Stage
from workbench.engine.state import EventFiring, ToolCall, World
from workbench.engine.steps import Event, Step
from workbench.engine.tables import filled
from workbench.formats.json_text import compact_json
from workbench.runtimes.ax_code.environment import inherited
from workbench.runtimes.ax_code.loading import AxSettings, continues_on_deny
from workbench.runtimes.ax_code.tables import EVENTS, TOOL_VARIABLE, TOOLS
from workbench.runtimes.common.rereading import Rereading

MAX_ARGS_BYTES = 32 * 1024  # Case: env/arguments-over-32-kib-are-on-stdin-only
MAX_ERROR_LENGTH = 4_000

_ID_LENGTH = 26
_FALSE_WORDS = ("false", "0", "no", "off")


class AxSession(Rereading):
    """One session of AX Code."""

    settings: AxSettings

    def __init__(
        self, loaded: LoadedPolicy, world: World, steps: Sequence[Step], alone: bool
    ) -> None:
        super().__init__(loaded, world, steps, alone)
        self.id = "ses_" + self.id.replace("-", "")[:_ID_LENGTH]

    def reread(self, source: Source) -> None:
        super().reread(source)
        if source.kind == "config":
            self.settings = replace(self.settings, continue_on_deny=continues_on_deny(source))

    # Running an event

    def example(self, name: str) -> dict[str, Any]:
        current = {"sessionID": self.id, "time": int(time.time() * 1000)}
        return {key: current.get(key, value) for key, value in super().example(name).items()}

    def play_event(self, step: Event) -> None:
        """On a tool's event the fields are its arguments. `HOOK_TOOL` among them names the tool."""
        if not EVENTS[step.name].on_tools:
            super().play_event(step)
            return
        given = dict(step.fields)
        tool = str(given.pop(TOOL_VARIABLE, "bash"))
        defaults: dict[str, Any] = {}
        if tool in TOOLS:
            defaults = filled(TOOLS[tool].example, self.setup.project)
        if step.name == "PostToolUseFailure":
            defaults = self.example(step.name) | {"args": defaults}
        self.begin("event", step.name, tool)
        self.run_event(step.name, defaults | given, subject=tool)

    # One hook

    def selects(self, hook: Hook, firing: EventFiring) -> Match:
        """Matchers are tested on every event, also on one that has no tool."""
        return self.runtime.matches(hook, firing.subject or "")

    def environment(self, hook: Hook, firing: EventFiring) -> dict[str, str]:
        # Case: env/hook-variables
        args = compact_json(firing.fields)
        if len(args.encode(errors="replace")) > MAX_ARGS_BYTES:
            args = ""
        session_id = self.id
        if self.agent.id and hook.event != "SubagentStop":  # that event is the parent's
            session_id = f"ses_{self.agent.id}"
        return inherited(super().environment(hook, firing)) | {
            "HOOK_EVENT": hook.event,
            TOOL_VARIABLE: firing.subject or "",
            "HOOK_SESSION_ID": session_id,
            "HOOK_PACK": hook.fields.get("pack", ""),
            "HOOK_ARGS_JSON": args,
            "HOOK_ARGS_STDIN": "1",
        }

    def deliver(self, firing: EventFiring, stage: Stage) -> None:
        answer = stage.answer
        if answer.context:
            # Case: events/only-post-tool-use-adds-context
            text = "\n\n".join(answer.context)
            feedback = f'<hook_feedback event="PostToolUse">\n{text}\n</hook_feedback>'
            if firing.call:
                firing.call.told = f"{firing.call.told}\n\n{feedback}".lstrip("\n")
            else:
                self.tell("model", feedback, stage.name)
        blocks_prompt = answer.decision == "block" and stage.name == "UserPromptSubmit"
        if answer.decision == "ask" or blocks_prompt:
            self.tell("user", answer.reason, stage.name)

    # The conversation

    def stop(self, text: str) -> bool:
        self.run_moment("stop")
        return False  # Case: events/stop-cannot-block

    def end_subagent(self, call: ToolCall) -> None:
        self.announce("SubagentStop", agent=self.agent.type)

    def end(self) -> None:
        """Leaving AX Code does not end a session."""
        # Case: events/session-end-needs-removal-or-archiving

    # A call

    def before_tool(self, call: ToolCall) -> Answer:
        return self.run_event("PreToolUse", call.input, call, subject=call.name).answer

    def block_text(self, call: ToolCall, answer: Answer) -> str:
        return f"PreToolUse hook blocked tool {call.name}: {answer.reason or 'hook failed'}"

    def request_permission(self, call: ToolCall) -> Ruling | None:
        if not self.options["headless"]:
            return None
        why = "Only a person can answer a hook's ask, and a headless run has none."
        return Ruling("block", Decider("mode", "headless"), why, self.refused_by_user(call))

    def refused_by_user(self, call: ToolCall) -> str:
        autonomous = self.setup.env.get("AX_CODE_AUTONOMOUS", "").strip().lower()
        if autonomous in _FALSE_WORDS and not self.settings.continue_on_deny:
            self.halt("Outside autonomous mode, a rejection ends the turn.")
        return "The user rejected permission to use this specific tool call."

    def after_tool(self, call: ToolCall) -> None:
        if call.error is None:
            self.run_event("PostToolUse", call.input, call, subject=call.name)
            return
        if call.name == "task":
            agent = call.input.get("subagent_type", "general")
            self.run_moment("subagent_stop", agent=agent, status="failed")
        fields = {"args": call.input, "error": call.error[:MAX_ERROR_LENGTH]}
        self.run_event("PostToolUseFailure", fields, call, subject=call.name)
