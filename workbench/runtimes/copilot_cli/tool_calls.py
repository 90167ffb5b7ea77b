"""A Copilot CLI session's tool calls: hooks, permission, and what follows the tool."""

from collections.abc import Sequence
from typing import Any

from workbench.engine.answers import Answer, Decider, Ruling, hook_ruling
from workbench.engine.stages import Stage
from workbench.engine.state import ToolCall
from workbench.runtimes.common.stand_ins import exit_code
from workbench.runtimes.copilot_cli import tools
from workbench.runtimes.copilot_cli.hooking import Hooking
from workbench.runtimes.copilot_cli.schema import BATCHES

CONTEXT_BYTES = 10 * 1024


class ToolCalls(Hooking):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.shells = 0
        self.queued: list[str] = []

    def before_tool(self, call: ToolCall) -> Answer:
        answer = self.run_moment("before_tool", call, toolName=call.name, toolArgs=call.input)
        self._guide("Additional context from preToolUse hook", answer, "preToolUse")
        return answer

    def _guide(self, heading: str, answer: Answer, source: str) -> None:
        if answer.context:
            self.tell("model", f"{heading}:\n" + "\n\n".join(answer.context), source)

    def permit(self, call: ToolCall, hooks: Ruling | None) -> Ruling | None:
        need = None if hooks else tools.need_of(call.name, call.input, self.setup.project)
        if need is None:
            return None
        if need.fields:
            if call.name not in ("bash", "create", "edit"):
                self.caveat(
                    "unknown", f"What permissionRequest gets for {call.name} was not recorded."
                )
            answer = self.run_moment("permission", call, **need.fields)
            if answer.decision == "block" and answer.halt is not None:
                self.halt("The denial interrupts the turn.")
            if answer.decision:
                return hook_ruling(answer)
        return None if self.options["allow_all"] else self._unless_allowed(call, need)

    def _unless_allowed(self, call: ToolCall, need: tools.Need) -> Ruling:
        mode = self.options["mode"]
        by = Decider("mode", mode)
        if (
            mode != "acp"
            and call.name == "bash"
            and tools.only_reads(str(call.input.get("command")))
        ):
            return Ruling("allow", by, "The command only reads.")
        self.queued += self.run_moment("notification", message=need.message).context
        if mode != "prompt":
            return Ruling("ask", by, "The call needs permission, and allow_all is off.")
        told = "Permission denied because no interactive user response was available."
        return Ruling(
            "block", by, "The call needs permission, and nobody is there to give it.", told
        )

    def refused_by_user(self, call: ToolCall) -> str:
        if call.trace.decided_by.kind == "hook":
            reasons = (stage.answer.reason for stage in call.trace.stages if stage.verdict == "ask")
            return f"Denied by user via preToolUse hook prompt: {next(reasons, '')}"
        self.halt("The user's refusal ends the turn.")
        return "The user rejected this tool call."

    def after_batch(self, calls: Sequence[ToolCall]) -> None:
        if len(calls) > 1 and any(run.result for call in calls for run in call.trace.runs):
            self.stage(Stage("note", "Batch", BATCHES))

    def after_tool(self, call: ToolCall) -> None:
        fields = {"toolName": call.name, "toolArgs": call.input}
        if call.name == "bash":
            ending = f"<shellId: {self.shells} completed with exit code {exit_code(call)}>"
            call.told, self.shells = call.told.removesuffix("\n") + "\n" + ending, self.shells + 1
        elif call.error is not None:
            answer = self.run_moment("tool_failure", call, **fields, error=call.error)
            heading = (
                f'Tool "{call.name}" failed. Additional guidance from postToolUseFailure hooks'
            )
            self._guide(heading, answer, "postToolUseFailure")
            return
        call.told = call.response or call.told or tools.result_text(call.name, call.input)
        result = {"resultType": "success", "textResultForLlm": call.told}
        answer = self.run_moment("after_tool", call, **fields, toolResult=result)
        call.told = call.told if answer.output is None else answer.output
        if answer.context and answer.feedback is None:
            context = (
                "\n\n".join(answer.context)
                .encode(errors="replace")[:CONTEXT_BYTES]
                .decode(errors="ignore")
            )
            call.told += f'\n\nTool "{call.name}" succeeded. Additional guidance from postToolUse hooks:\n{context}'
