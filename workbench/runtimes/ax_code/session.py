"""An AX Code session: what hooks get, where their texts go, and who answers an ask."""

import time
from typing import Any

from workbench.engine.answers import Answer, Decider, Ruling
from workbench.engine.runtime import Match
from workbench.engine.settings import Hook
from workbench.engine.stages import Stage
from workbench.engine.state import EventFiring, ToolCall
from workbench.engine.steps import Event
from workbench.engine.tables import filled
from workbench.formats.json_text import compact_json
from workbench.runtimes.ax_code import environment
from workbench.runtimes.ax_code.tables import TOOL, TOOLS
from workbench.runtimes.common.rereading import Rereading

ARGS_BYTES = 32 * 1024
ERROR_CAP = 4_000


class AxSession(Rereading):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.id = "ses_" + self.id.replace("-", "")[:26]

    # Firing

    def example(self, name: str) -> dict[str, Any]:
        current = {"sessionID": self.id, "time": int(time.time() * 1000)}
        return {key: current.get(key, value) for key, value in super().example(name).items()}

    def play_event(self, step: Event) -> None:
        """On a tool's event the fields are the arguments; `HOOK_TOOL` among them names another tool than bash."""
        if not self.runtime.events[step.name].on_tools:
            super().play_event(step)
            return
        given = dict(step.fields)
        tool = str(given.pop(TOOL, "bash"))
        args = filled(TOOLS[tool].example, self.setup.project) if tool in TOOLS else {}
        default = (
            self.example(step.name) | {"args": args} if step.name == "PostToolUseFailure" else args
        )
        self.begin("event", step.name, tool)
        self.run_event(step.name, default | given, subject=tool)

    def selects(self, hook: Hook, firing: EventFiring) -> Match:
        return self.runtime.matches(hook, firing.subject or "")

    def environment(self, hook: Hook, firing: EventFiring) -> dict[str, str]:
        args = compact_json(firing.fields)
        return environment.inherited(super().environment(hook, firing)) | {
            "HOOK_EVENT": hook.event,
            TOOL: firing.subject or "",
            "HOOK_SESSION_ID": f"ses_{self.agent.id}"
            if self.agent.id and hook.event != "SubagentStop"
            else self.id,
            "HOOK_PACK": hook.fields.get("pack", ""),
            "HOOK_ARGS_JSON": args if len(args.encode(errors="replace")) <= ARGS_BYTES else "",
            "HOOK_ARGS_STDIN": "1",
        }

    def deliver(self, firing: EventFiring, stage: Stage) -> None:
        answer, call = stage.answer, firing.call
        if answer.context:
            feedback = '<hook_feedback event="PostToolUse">\n{}\n</hook_feedback>'.format(
                "\n\n".join(answer.context)
            )
            if call:
                call.told = f"{call.told}\n\n{feedback}".lstrip("\n")
            else:
                self.tell("model", feedback, stage.name)
        if answer.decision == "ask" or (
            answer.decision == "block" and stage.name == "UserPromptSubmit"
        ):
            self.tell("user", answer.reason, stage.name)

    # The conversation

    def stop(self, text: str) -> bool:
        self.run_moment("stop")
        return False

    def end_subagent(self, call: ToolCall) -> None:
        self.announce("SubagentStop", agent=self.agent.type)

    def end(self) -> None:
        """Leaving AX Code does not end a session."""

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
        autonomous = self.setup.env.get("AX_CODE_AUTONOMOUS", "").strip().lower() not in (
            "false",
            "0",
            "no",
            "off",
        )
        if not autonomous and not self.settings.extra.get("goes_on"):
            self.halt("Outside autonomous mode, a rejection ends the turn.")
        return "The user rejected permission to use this specific tool call."

    def after_tool(self, call: ToolCall) -> None:
        if call.error is None:
            self.run_event("PostToolUse", call.input, call, subject=call.name)
            return
        if call.name == "task":
            self.run_moment(
                "subagent_stop", agent=call.input.get("subagent_type", "general"), status="failed"
            )
        self.run_event(
            "PostToolUseFailure",
            {"args": call.input, "error": call.error[:ERROR_CAP]},
            call,
            subject=call.name,
        )
