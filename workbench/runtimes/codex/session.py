"""A Codex session's course: prompts, stops, subagents and tool calls."""

import re
from collections.abc import Sequence
from typing import Any

from workbench.engine.answers import Answer, Decider, Ruling, hook_ruling
from workbench.engine.state import ToolCall, new_id
from workbench.engine.steps import Event, Step
from workbench.errors import nearest
from workbench.runtimes.codex import patches
from workbench.runtimes.codex.hooking import Hooking
from workbench.runtimes.codex.tables import SHELL, TOOLS

_INPUT_CHECK = Decider("input", "the input check")
_TAKE_A_COMMAND = ("Bash", "apply_patch")


class CodexSession(Hooking):
    drops_prompt: Ruling | None = None

    def start(self) -> list[str]:
        self.announce("SessionStart")
        for run in self.trace.runs:
            if run.answer.halt is not None:
                why = f'Hook {run.name} said "continue": false at SessionStart, which drops the first prompt.'
                self.drops_prompt = Ruling("block", Decider("hook", run.name, run.hook.where), why)
        return []

    def play_event(self, step: Event) -> None:
        answer = self.announce(step.name, **step.fields)
        if answer.decision == "block":
            self.tell(
                "user" if step.name in ("UserPromptSubmit", "PreCompact") else "model",
                answer.reason,
                step.name,
            )
        self.tell("model", answer.output or "", step.name)

    def submit(self, text: str, replies: Sequence[Step]) -> bool:
        self.turn_id = new_id()
        if self.drops_prompt:
            self.trace.rule(self.drops_prompt)
            self.drops_prompt = None
            return False
        if text.strip() == "/compact":
            if not self.run_moment("before_compact").decision:
                self.run_moment("after_compact")
                self.run_moment("session_start", source="compact")
            return False
        answer = self.run_moment("prompt", prompt=text)
        if answer.decision == "block":
            self.tell("user", answer.reason, "UserPromptSubmit")
            return False
        self.tell("model", text, "prompt")
        return True

    def stop(self, text: str) -> bool:
        agent = self.agent
        fields: dict[str, Any] = {
            "stop_hook_active": agent.stop_hook_active,
            "last_assistant_message": text,
        }
        if agent.id:
            fields["agent_transcript_path"] = str(self.transcript)
        answer = self.run_event(
            "SubagentStop" if agent.id else "Stop", fields, subject=agent.type
        ).answer
        self.tell("model", answer.reason, "stop hook")
        return answer.decision == "block"

    def start_subagent(self, call: ToolCall) -> None:
        self.announce("SubagentStart", agent_id=self.agent.id, agent_type=self.agent.type)

    # A call

    def check_input(self, call: ToolCall, rewritten: bool) -> Ruling | None:
        key = "command"
        if call.name == SHELL:
            call.name, call.input, key = "Bash", {"command": call.input.get("cmd")}, "cmd"
        if call.name not in TOOLS and not call.name.startswith("mcp__"):
            hint = (
                f" Did you mean {guess}?" if (guess := nearest(call.name, [*TOOLS, SHELL])) else ""
            )
            return Ruling(
                "block", _INPUT_CHECK, f"Codex has no tool {call.name}.{hint}", "unsupported call"
            )
        if call.name in _TAKE_A_COMMAND:
            if not isinstance(call.input.get("command"), str):
                why = f'The {"rewritten " * rewritten}input has no "{key}" as text.'
                return Ruling("block", _INPUT_CHECK, why, why)
            call.input = {"command": call.input["command"]}
        return None

    def _fields(self, call: ToolCall, **more: Any) -> dict[str, Any]:
        fields = {"tool_name": call.name, "tool_input": call.input, **more}
        fields["tool_use_id"] = "call_" + call.id.replace("-", "")
        return fields | ({"tool_target_is_remote": False} if call.name == "apply_patch" else {})

    def before_tool(self, call: ToolCall) -> Answer:
        return self.run_event("PreToolUse", self._fields(call), call).answer

    def block_text(self, call: ToolCall, answer: Answer) -> str:
        if call.name in _TAKE_A_COMMAND:
            return f"Command blocked by PreToolUse hook: {answer.reason}. Command: {call.input['command']}"
        return f"Tool call blocked by PreToolUse hook: {answer.reason}. Tool: {call.name}"

    def permit(self, call: ToolCall, hooks: Ruling | None) -> Ruling | None:
        policy = self.options["approval_policy"]
        mode = Decider("mode", policy)
        if policy == "untrusted" and call.name in _TAKE_A_COMMAND:
            return Ruling(
                "ask", mode, "Under the untrusted policy Codex asks before every command and patch."
            )
        if call.name != "Bash" or not _forces_removal(call.input["command"]):
            return None
        if policy == "on-request":
            return Ruling("ask", mode, "Codex itself asks before a forced rm.")
        why = "Codex itself refuses a forced rm where it may not ask."
        return Ruling(
            "block",
            mode,
            why,
            "rejected: rm -f style commands are not permitted. Use a safer approach",
        )

    def request_permission(self, call: ToolCall) -> Ruling | None:
        command = call.input["command"]
        input = {"command": command.strip() if call.name == "apply_patch" else command}
        answer = self.run_event(
            "PermissionRequest", {"tool_name": call.name, "tool_input": input}, call
        ).answer
        return hook_ruling(answer) if answer.decision else None

    def refused_by_user(self, call: ToolCall) -> str:
        return "rejected by user"

    def run_tool(self, call: ToolCall) -> None:
        if call.name == "apply_patch" and call.error is None:
            for change in patches.changes(call.input["command"]):
                single = self.runtime.native(change, self.setup.project)
                super().run_tool(ToolCall(single, call.trace))
            call.output = call.output or patches.report(call.input["command"])

    def after_tool(self, call: ToolCall) -> None:
        if call.error is not None and call.name != "Bash":
            return
        answer = self.run_event(
            "PostToolUse", self._fields(call, tool_response=call.told), call
        ).answer
        call.told = answer.output or call.told


def _forces_removal(command: str) -> bool:
    if not re.search(r"\brm\b", command):
        return False
    from workbench.formats import shell

    for simple in shell.read(command).commands:
        program, *arguments = simple.argv[simple.argv[:1] == ("sudo",) :] or ("",)
        if program.rpartition("/")[2] == "rm" and any(
            re.fullmatch(r"-\w*f\w*|--force", word) for word in arguments
        ):
            return True
    return False
