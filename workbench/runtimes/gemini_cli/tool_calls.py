"""A Gemini CLI session's tool calls: their checks, the stand-in tools and what follows them."""

import re
from collections.abc import Sequence
from os.path import normpath
from pathlib import Path
from typing import Any

from workbench.engine.answers import Answer, Decider, Ruling
from workbench.engine.calls import open_call, run_call
from workbench.engine.stages import Stage
from workbench.engine.state import ToolCall
from workbench.engine.steps import Call
from workbench.errors import nearest
from workbench.runtimes.common.groups import value_at
from workbench.runtimes.common.stand_ins import exit_code
from workbench.runtimes.gemini_cli.hooking import Hooking
from workbench.runtimes.gemini_cli.tables import BATCHES, NEED_APPROVAL, SHELL, TOOLS

TAIL_CALLS = 20
"""How many tail calls in a row the workbench follows."""

_ON_FILES = ("read_file", "write_file", "replace")
_PROTECTED = r"(?i)\.git|node_modules|\.env(\.(?!(example|sample|template|dist)$).*)?"
_INPUT_CHECK = Decider("input", "the input check")
_HEARD_ANYWAY = "Gemini CLI refuses this path before BeforeTool fires. For a lone call the workbench fires it anyway."


class ToolCalls(Hooking):
    def check_input(self, call: ToolCall, rewritten: bool) -> Ruling | None:
        missing = f'Tool "{call.name}" not found.'
        if self.options["approval_mode"] == "default" and call.name in NEED_APPROVAL:
            why = f"Headless in the default mode nobody can approve {call.name}, so the model does not have it."
            return Ruling("block", Decider("mode", "default"), why, missing)
        if call.name not in TOOLS and not call.name.startswith("mcp_"):
            hint = f" Did you mean {guess}?" if (guess := nearest(call.name, TOOLS)) else ""
            return Ruling(
                "block", _INPUT_CHECK, f"Gemini CLI has no tool {call.name}.{hint}", missing
            )
        spec = TOOLS.get(call.name)
        for key in spec.example if spec and spec.action else ():
            if not isinstance(call.input.get(key), str):
                start = "Tool parameter modification by hook failed validation: " * rewritten
                why = f'The {"rewritten " * rewritten}input of {call.name} has no "{key}" as text.'
                return Ruling(
                    "block", _INPUT_CHECK, why, f"{start}params must have required property '{key}'"
                )
        refusal = self._path_refusal(call)
        if refusal is None or rewritten or not self.alone:
            return refusal
        self.stage(Stage("note", "Path check", _HEARD_ANYWAY))
        return None

    def permit(self, call: ToolCall, hooks: Ruling | None) -> Ruling | None:
        return self._path_refusal(call)

    def _path_refusal(self, call: ToolCall) -> Ruling | None:
        if call.name not in _ON_FILES:
            return None
        path = self._path(call)
        folders = [".", f"{self.host.home}/.gemini/tmp", *self.settings.extra["folders"]]
        roots = [normpath(self.setup.project / folder) for folder in folders]
        parts = next(
            (path.relative_to(root).parts for root in roots if path.is_relative_to(root)), None
        )
        if parts is not None and not any(re.fullmatch(_PROTECTED, part) for part in parts):
            return None
        what = (
            "paths outside the workspace" if parts is None else ".env files, .git and node_modules"
        )
        why = f"Gemini CLI's own file tools refuse {what}."
        return Ruling("block", _INPUT_CHECK, why, f"Path not in workspace: {path}")

    def _path(self, call: ToolCall) -> Path:
        return Path(normpath(self.setup.project / call.input["file_path"]))

    def _fields(self, call: ToolCall, **more: Any) -> dict[str, Any]:
        fields = {"tool_name": call.name, "tool_input": call.input, **more}
        if call.name.startswith("mcp_"):
            self.caveat("documented", "Calls of MCP tools were never recorded.")
            rest, servers = call.name.removeprefix("mcp_"), self.settings.extra["servers"]
            server = next(
                (name for name in servers if rest.startswith(f"{name}_")), rest.partition("_")[0]
            )
            known = {
                key: value_at(servers, server, key) for key in ("command", "args", "cwd", "url")
            }
            names = {"server_name": server, "tool_name": rest.removeprefix(f"{server}_")}
            fields["mcp_context"] = names | {
                key: value for key, value in known.items() if value is not None
            }
        return fields | ({"original_request_name": call.chain[0]} if call.chain else {})

    def before_tool(self, call: ToolCall) -> Answer:
        self.agent.stop_hook_active, self.agent.stops = False, 0
        return self.run_event("BeforeTool", self._fields(call), call).answer

    def block_text(self, call: ToolCall, answer: Answer) -> str:
        start = (
            "Tool execution blocked" if answer.halt is None else "Agent execution stopped by hook"
        )
        return f"{start}: {answer.reason}"

    def request_permission(self, call: ToolCall) -> Ruling | None:
        if call.name == SHELL:
            command = call.input["command"]
            details = {"command": command, "rootCommand": "".join(command.split()[:1])}
            self.run_moment(
                "notification", details=self.example("Notification")["details"] | details
            )
        else:
            details = {"type": "info", "title": f"Confirm: {call.name}"}
            self.run_moment(
                "notification",
                message=f"Tool {details['title']} requires information",
                details=details,
            )
        return None

    def refused_by_user(self, call: ToolCall) -> str:
        return "User denied execution."

    def after_tool(self, call: ToolCall) -> None:
        response = self._response(call)
        answer = self.run_event(
            "AfterTool", self._fields(call, tool_response=response), call
        ).answer
        call.told = answer.output or response["llmContent"]
        if answer.halt is not None:
            call.told = f"Agent execution stopped by hook: {answer.halt}"
        elif answer.tail_call is not None:
            self.agent.unread = [m for m in self.agent.unread if m not in call.trace.messages]
            self._tail_call(call, answer.tail_call)

    def after_batch(self, calls: Sequence[ToolCall]) -> None:
        if len(calls) > 1 and any(run.result for call in calls for run in call.trace.runs):
            self.stage(Stage("note", "Batch", BATCHES))

    def _response(self, call: ToolCall) -> dict[str, Any]:
        text = call.told
        if call.name == SHELL:
            lines = [
                f"Output: {text.strip() or '(empty)'}",
                *[f"Exit Code: {exit_code(call)}"] * (call.error is not None),
            ]
            content = "\n".join(
                ["<untrusted_context>", *lines, "Process Group PGID: 4242", "</untrusted_context>"]
            )
            return {"llmContent": content, "returnDisplay": text.strip()}
        if call.error is not None:
            return {
                "llmContent": text,
                "returnDisplay": text,
                "error": {"message": text, "type": "execution_failed"},
            }
        if call.name == "read_file":
            return {
                "llmContent": text or self.host.read_file(self._path(call)) or "",
                "returnDisplay": "",
            }
        if call.name not in _ON_FILES:
            return {"llmContent": text, "returnDisplay": text}
        path = self._path(call)
        new = (
            self.host.read_file(path)
            or call.input.get("content")
            or call.input.get("new_string", "")
        )
        done = "created and wrote to new file" if call.name == "write_file" else "modified file"
        display = {"fileName": path.name, "filePath": str(path), "newContent": new}
        said = f"Successfully {done}: {path}. Here is the updated code:\n{new}"
        return {"llmContent": text or said, "returnDisplay": display}

    def _tail_call(self, call: ToolCall, request: dict[str, Any]) -> None:
        """Another tool runs at a hook's request, and the model gets only that one's result."""
        chain, args = [*call.chain, call.name], request.get("args")
        if len(chain) > TAIL_CALLS:
            self.stage(
                Stage(
                    "note", "Limit", f"The workbench follows no more than {TAIL_CALLS} tail calls."
                )
            )
            return
        traces, self.agent.traces = self.agent.traces, call.trace.children
        tail = open_call(
            self, Call(str(request.get("name")), args if isinstance(args, dict) else {})
        )
        tail.chain = chain
        run_call(self, tail, lambda *_: None)
        self.agent.traces, call.told = traces, ""
        self.resume(call.trace)
