"""A Claude Code session's tool calls: validation, permissions, the stand-in tools and what follows them."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from workbench.engine.answers import Answer, Decider, Ruling, hook_ruling, rule_decider
from workbench.engine.calls import rewrite
from workbench.engine.settings import Rule
from workbench.engine.state import ToolCall
from workbench.errors import nearest
from workbench.runtimes.claude_code import tools
from workbench.runtimes.claude_code.hooking import Hooking

NOTIFY_AFTER = 6
"""Seconds for which a permission prompt waits before Notification fires."""

_INPUT_CHECK = Decider("input", "the input check")
_RENAMED = {former: name for name, former in tools.FORMER_NAMES.items()}


def _invalid(why: str, error: str) -> Ruling:
    return Ruling("block", _INPUT_CHECK, why, f"<tool_use_error>{error}</tool_use_error>")


class ToolCalls(Hooking):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.known_files: set[str] = set()
        self.written: dict[str, str] = {}
        self.deferred = self.interrupted = False

    def overlaps(self, call: ToolCall) -> bool:
        input, problems = tools.checked(call.name, call.input, drop_unknown=False)
        return (
            not problems
            and call.name not in ("Agent", "Task")
            and self.permissions.read_only(call.name, input)
        )

    def check_input(self, call: ToolCall, rewritten: bool) -> Ruling | None:
        if not rewritten:
            call.id = "toolu_" + call.id.replace("-", "")[:24]
            use = {"type": "tool_use", "id": call.id, "name": call.name, "input": call.input}
            self.transcript(self.agent.id).add("assistant", [use])
            call.name = _RENAMED.get(call.name, call.name)
        if call.name not in tools.TOOLS and not call.name.startswith("mcp__"):
            hint = f" Did you mean {guess}?" if (guess := nearest(call.name, tools.TOOLS)) else ""
            return _invalid(
                f"Claude Code has no tool {call.name}.{hint}",
                f"Error: No such tool available: {call.name}",
            )
        call.input, problems = tools.checked(call.name, call.input, drop_unknown=rewritten)
        if problems:
            issues = "; ".join(problems)
            start = f"{call.last_event} hook for {call.name} returned updatedInput that failed schema validation"
            why = f"The {'rewritten ' * rewritten}input does not fit {call.name}: {issues}."
            return _invalid(why, f"{start if rewritten else 'InputValidationError'}: {issues}")
        for key in (
            tools.PATH_KEYS if tools.TOOLS.get(call.name, tools.TOOLS["Bash"]).example else ()
        ):
            if isinstance(path := call.input.get(key), str) and not call.name.startswith("mcp__"):
                expanded = (
                    f"{self.host.home}{path[1:]}" if path == "~" or path.startswith("~/") else path
                )
                call.input[key] = os.path.normpath(os.path.join(self.cwd, expanded))
        if self._has_rules() and (refusal := self.permissions.refuse(call.name, call.input)):
            return refusal
        return None if self.alone else self._unprepared(call)

    def _has_rules(self) -> bool:
        return bool(self.settings.rules) or "permissions" in vars(self)

    def _text_of(self, path: str) -> str | None:
        return self.written[path] if path in self.written else self.host.read_file(Path(path))

    def _unprepared(self, call: ToolCall) -> Ruling | None:
        """A file must be read before it is changed, and an edit must find its text."""
        if call.name not in ("Write", "Edit"):
            return None
        path = call.input["file_path"]
        text = self._text_of(path)
        if text is not None and path not in self.known_files:
            error = "File has not been read yet. Read it first before writing to it."
            return _invalid("The file exists, and the model has not read it.", error)
        if call.name == "Edit" and text is not None and call.input["old_string"] not in text:
            return _invalid(
                "The text to replace is not in the file.", "String to replace not found in file."
            )
        return None

    def _fields(self, call: ToolCall, **more: Any) -> dict[str, Any]:
        fields = {"tool_name": call.name, "tool_input": call.input, "tool_use_id": call.id, **more}
        if call.name.startswith("mcp__"):
            fields["mcp_server"] = {"name": call.name.split("__")[1], "source": "project"}
        return fields

    def before_tool(self, call: ToolCall) -> Answer:
        call.last_event = "PreToolUse"
        stage = self.run_event("PreToolUse", self._fields(call), call)
        if stage.verdict == "defer" and self.options["interactive"]:
            self.caveat("documented", "An interactive session ignores defer.")
            for run in stage.runs:
                if run.answer.decision == "defer":
                    run.answer.decision = None
                    run.ignored = "An interactive session ignores defer."
            stage.answer = self.runtime.merge(self.runtime.events["PreToolUse"], stage.runs)
            stage.verdict = stage.answer.decision
        return stage.answer

    def block_text(self, call: ToolCall, answer: Answer) -> str:
        return f"PreToolUse:{call.name} hook error: {answer.reason or 'Blocked by hook'}"

    def defer(self, call: ToolCall, ruling: Ruling) -> Ruling:
        if self.deferred:
            why = "Another call of this reply is already deferred, and only one can wait."
            return ruling._replace(verdict="block", why=why, model_text=why)
        self.deferred = True
        self.halt("The call waits, and the turn ends.")
        return ruling

    def rules_for(self, call: ToolCall) -> list[Rule]:
        return self.permissions.matching(call.name, call.input) if self._has_rules() else []

    def permit(self, call: ToolCall, hooks: Ruling | None) -> Ruling:
        return self.permissions.decide(call.name, call.input, hooks)

    def request_permission(self, call: ToolCall) -> Ruling | None:
        listening = any(hook.event == "PermissionRequest" for hook in self.settings.hooks)
        suggestions = self.permissions.suggestions(call.name, call.input) if listening else []
        fields = self._fields(call, permission_suggestions=suggestions)
        del fields["tool_use_id"]
        wait_seconds = None if self.alone else self.options["answer_after"]
        answer = self.run_event("PermissionRequest", fields, call, wait_seconds=wait_seconds).answer
        if answer.decision is None or answer.by is None:
            if self.options["answer_after"] > NOTIFY_AFTER:
                self.run_moment(
                    "notification", message=f"Claude needs your permission to use {call.name}"
                )
            return None
        if answer.interrupt:
            self.interrupted = True
            self.halt("The denial interrupts the turn.")
        call.last_event = "PermissionRequest"
        if refusal := rewrite(self, call, answer) or (
            answer.rewrite is not None and self._guarded(call)
        ):
            return refusal
        self.permissions.update(
            answer.permission_updates or [], answer.by.source, answer.by.pointer
        )
        self.mode = self.permissions.mode
        return hook_ruling(answer, answer.reason or "Permission denied by PermissionRequest hook")

    def _guarded(self, call: ToolCall) -> Ruling | None:
        """A deny or ask rule blocks what a PermissionRequest hook has rewritten."""
        for rule in self.rules_for(call):
            if rule.behavior != "allow":
                why = f"The {rule.behavior} rule {rule.text} matches the rewritten input, and nobody is asked again."
                return Ruling(
                    "block",
                    rule_decider(rule),
                    why,
                    f"Permission to use {call.name} has been denied.",
                )
        return None

    def run_tool(self, call: ToolCall) -> None:
        self.discontinue(f"PreToolUse:{call.name}", call.pending_halt)
        if call.error is not None:
            return
        path = call.input["file_path"] if call.name in ("Read", "Write", "Edit") else None
        before = self._text_of(path) if path else None
        response = call.response = tools.response(call.name, call.input, call.output, before)
        shown = tools.for_model(call.name, response)
        call.output = call.output or shown if call.name in ("Write", "Edit") else shown
        if path:
            self.known_files.add(path)
        if path and call.name != "Read":
            self.written[path] = (
                call.input["content"] if call.name == "Write" else tools.edited(call.input, before)
            )
            if self.host.write_file(Path(path), self.written[path]):
                del self.written[path]
        if call.name == "Skill":
            self.invoke(call.input["skill"].removeprefix("/"), call.input.get("args", ""))

    def invoke(self, name: str, arguments: str) -> None:
        """A skill or custom command comes into play: its hooks start, and the model gets its text."""
        for definition in self.settings.extra["definitions"]:
            if definition.name == name and definition.kind != "agent":
                self.skills.add(name)
                self.tell("model", definition.body.replace("$ARGUMENTS", arguments), f"/{name}")

    def after_tool(self, call: ToolCall) -> None:
        if call.error is not None:
            self.run_event(
                "PostToolUseFailure",
                self._fields(call, error=call.error, is_interrupt=False, duration_ms=1),
                call,
            )
            return
        old_cwd = self.cwd
        if call.name == "Bash" and "cd" in call.input["command"]:
            self.permissions.follow(call.input["command"])
            self.cwd = self.permissions.cwd
        response = call.response
        stage = self.run_event(
            "PostToolUse", self._fields(call, tool_response=response, duration_ms=1), call
        )
        for run in sorted(
            (run for run in stage.runs if run.result), key=lambda run: run.duration or 0
        ):
            for_mcp = run.answer.mcp_output
            output = (
                for_mcp
                if for_mcp is not None and call.name.startswith("mcp__")
                else run.answer.output
            )
            if output is not None and tools.shaped(call.name, output, response):
                call.told = tools.for_model(call.name, output)
            elif output is not None or for_mcp is not None:
                run.answer.output = None
                run.ignored = f"Its new output does not have the shape of {call.name}'s."
                run.answer.discarded.append(run.ignored)
        if self.cwd != old_cwd:
            self.run_event("CwdChanged", {"old_cwd": str(old_cwd), "new_cwd": str(self.cwd)})

    def after_batch(self, calls: Sequence[ToolCall]) -> None:
        self.deferred, self.agent.stops = False, 0
        for call in calls:
            failed = call.trace.outcome != "ran"
            result = {
                "tool_use_id": call.id,
                "type": "tool_result",
                "content": call.told,
                "is_error": failed,
            }
            self.transcript(self.agent.id).add("user", [result])
        if self.interrupted:
            self.interrupted = False
            self.run_moment("interrupt")
        if self.agent.halted:
            return
        if not self.alone or len(calls) > 1:
            self.begin("event", "PostToolBatch")
        listed = [
            {
                "tool_name": c.step.tool,
                "tool_input": c.step.input,
                "tool_use_id": c.id,
                "tool_response": c.told,
            }
            for c in calls
        ]
        if self.run_event("PostToolBatch", {"tool_calls": listed}).verdict == "block":
            self.halt("A PostToolBatch hook blocked the next model call.")
