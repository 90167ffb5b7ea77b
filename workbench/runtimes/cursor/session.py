"""A Cursor session: what hooks get, follow-ups, and a call's generic and specific events."""

from collections.abc import Sequence
from os.path import realpath
from pathlib import Path
from typing import Any

from workbench.engine.answers import STRENGTH, Answer
from workbench.engine.dispatch import dispatch
from workbench.engine.jobs import Command, Job, Question, Result
from workbench.engine.runtime import LoadedPolicy, Match
from workbench.engine.settings import Hook
from workbench.engine.stages import Stage
from workbench.engine.state import EventFiring, ToolCall, World, new_id
from workbench.engine.steps import Event, Step
from workbench.engine.trace import Trace
from workbench.formats.json_text import compact_json, json_object
from workbench.runtimes.common.rereading import Rereading
from workbench.runtimes.cursor.loading import command_of
from workbench.runtimes.cursor.tables import EVENTS, MCP_PREFIX, TOOLS, VERSION

_WRITING_TOOLS = ("Write", "Edit")


class CursorSession(Rereading):
    """One conversation in Cursor.

    Attributes:
        generation_id: Changes with every prompt and follow-up.
        variables: What sessionStart hooks have set for later hooks.
        loop_counts: How many follow-ups each agent has had, by its id.
        tasks: The call that started each subagent, by its id.
    """

    def __init__(
        self, loaded: LoadedPolicy, world: World, steps: Sequence[Step], alone: bool
    ) -> None:
        super().__init__(loaded, world, steps, alone)
        self.generation_id = new_id()
        self.variables: dict[str, str] = {}
        self.loop_counts: dict[str | None, int] = {}
        self.tasks: dict[str | None, ToolCall] = {}

    # Running an event

    def example(self, name: str) -> dict[str, Any]:
        fields = super().example(name)
        if "cwd" in fields:
            fields["cwd"] = str(self.cwd)
        if "parent_conversation_id" in fields:
            fields["parent_conversation_id"] = self.id
        return fields

    def play_event(self, step: Event) -> None:
        if step.name == "subagentStop" and step.fields.get("status", "completed") != "completed":
            self.begin("event", step.name)
            self._stop_unfinished_subagent(step.fields)
            return
        answer = self.announce(step.name, **step.fields)
        if answer.decision == "block" and EVENTS[step.name].is_permission_hook:
            self.tell("model", answer.reason, step.name)

    # One hook

    def selects(self, hook: Hook, firing: EventFiring) -> Match:
        event = EVENTS[hook.event]
        limit = hook.loop_limit
        count = firing.fields.get("loop_count")
        # Case: stop/loop-limit-sets-the-cap
        if event.is_stop and limit is not None and isinstance(count, int) and count >= limit:
            return Match(False, f"Its loop_limit of {limit} follow-ups is reached.")
        if event.fixed_subject:
            firing = firing._replace(subject=event.fixed_subject)
        elif "mcp_server_name" in event.example:
            firing = firing._replace(subject=f"{MCP_PREFIX}{firing.subject}")
        return super().selects(hook, firing)

    def payload(self, hook: Hook, firing: EventFiring) -> dict[str, Any]:
        common: dict[str, Any] = {
            "hook_event_name": firing.event.name,
            "cursor_version": VERSION,
            "workspace_roots": [str(self.setup.project)],
            "user_email": None,
        }
        if firing.event.name != "workspaceOpen":  # it fires outside any conversation
            common |= {
                "conversation_id": self.id,
                "session_id": self.id,
                "generation_id": self.generation_id,
                "model": "default",
                "transcript_path": None,
            }
        return common | firing.fields

    def environment(self, hook: Hook, firing: EventFiring) -> dict[str, str]:
        # Case: events/project-dir-variables
        return {
            **super().environment(hook, firing),
            "CURSOR_PROJECT_DIR": str(self.setup.project),
            "CLAUDE_PROJECT_DIR": str(self.setup.project),
            "CURSOR_VERSION": VERSION,
            **self.variables,
        }

    def job(self, hook: Hook, firing: EventFiring) -> Job | Result:
        payload = compact_json(self.payload(hook, firing))
        if hook.type == "prompt":
            prompt = hook.fields["prompt"]
            if "$ARGUMENTS" in prompt:
                return Question(prompt.replace("$ARGUMENTS", payload), hook.timeout)
            return Question(f"{prompt}\n\n{payload}", hook.timeout)
        line = command_of(hook)
        if self.options["heredoc_payload"]:
            # Only the line's last command then gets the payload.
            # Case: config/here-document-reaches-only-the-last-command
            line += f" <<'CURSOR_HOOK_EOF'\n{payload}\nCURSOR_HOOK_EOF"
            payload = ""
        return Command(
            argv=[*self.runtime.shell, line],
            stdin=payload,
            cwd=hook.cwd or self.setup.project,
            env=self.environment(hook, firing),
            timeout=hook.timeout,
        )

    def deliver(self, firing: EventFiring, stage: Stage) -> None:
        super().deliver(firing, stage)
        if stage.answer.env:
            # Case: events/session-start-sets-context-and-env
            self.variables |= stage.answer.env
        if stage.verdict == "block" and EVENTS[firing.event.name].is_stop:
            self.tell("model", stage.answer.reason, "follow-up")

    # The conversation

    def submit(self, text: str, replies: Sequence[Step]) -> bool:
        self.generation_id = new_id()
        return super().submit(text, replies)

    def stop(self, text: str) -> bool:
        agent = self.agent
        count = self.loop_counts.get(agent.id, 0)
        if agent.id:
            fields = _task_fields(self.tasks[agent.id]) | _work_done(agent.traces)
            answer = self.run_moment("subagent_stop", **fields, summary=text, loop_count=count)
        else:
            self.run_event("afterAgentResponse", {"text": text})
            answer = self.run_moment("stop", loop_count=count)
        if answer.decision != "block":
            return False

        self.loop_counts[agent.id] = count + 1
        self.generation_id = new_id()
        if agent.id:
            self.caveat("unknown", "Who receives a subagentStop follow-up; here the subagent does.")
        return True

    def start_subagent(self, call: ToolCall) -> None:
        self.tasks[self.agent.id] = call

    def _stop_unfinished_subagent(self, given: dict[str, Any]) -> None:
        """Its subagentStop hooks run, and their follow-ups are ignored."""
        fields = self.example("subagentStop") | given
        firing = EventFiring(EVENTS["subagentStop"], fields, str(fields["subagent_type"]))
        stage = dispatch(self, firing)
        stage.ignore_decisions("A follow-up counts only if the subagent completed.")

    # A call

    def _run_generic(self, name: str, call: ToolCall, **more: Any) -> Stage:
        """Fire an event that all tools share."""
        tool = "Write" if call.name == "Edit" else call.name
        fields = {"tool_name": tool, "tool_input": call.input, "tool_use_id": call.id, **more}
        return self.run_event(name, self.example(name) | fields, call)

    def _run_specific(self, name: str, call: ToolCall, **fields: Any) -> Answer:
        """Fire an event for one kind of tool."""
        return self.run_event(name, self.example(name) | fields, call).answer

    def before_tool(self, call: ToolCall) -> Answer:
        # Case: events/generic-and-specific-hooks-both-fire
        generic = self._run_generic("preToolUse", call).answer
        if generic.decision == "block":
            return generic
        input = call.input if generic.rewrite is None else generic.rewrite
        specific = self._before_specific(call, input)
        if STRENGTH[specific.decision] <= STRENGTH[generic.decision]:
            return generic
        specific.rewrite = generic.rewrite
        return specific

    def _before_specific(self, call: ToolCall, input: dict[str, Any]) -> Answer:
        if call.name == "Shell":
            command = input.get("command", "")
            # The manual calls it `working_directory`, and saved scenarios do so too.
            cwd = input.get("cwd") or input.get("working_directory") or str(self.cwd)
            return self._run_specific("beforeShellExecution", call, command=command, cwd=cwd)
        if call.name.startswith(MCP_PREFIX):
            return self._run_specific("beforeMCPExecution", call, **_mcp_fields(call.name, input))
        if call.name == "Read" and call.error is None:
            path = str(input.get("file_path", ""))
            content = call.output or self._project_file_text(path)
            return self._run_specific("beforeReadFile", call, file_path=path, content=content)
        if call.name == "Task":
            task = _task_fields(call)
            del task["description"]
            return self._run_specific(
                "subagentStart", call, **task, subagent_id=new_id(), tool_call_id=call.id
            )
        return Answer()

    def _project_file_text(self, path: str) -> str:
        """A file's text. Tools never run, so no file outside the project is opened."""
        project = self.setup.project
        if "\0" in path or not Path(realpath(project / path)).is_relative_to(project):
            return ""
        return self.host.read_file(project / path) or ""

    def block_text(self, call: ToolCall, answer: Answer) -> str:
        return answer.reason or "A hook denied this call."

    def refused_by_user(self, call: ToolCall) -> str:
        self.caveat("unknown", "What follows a refused ask; here the model is told, and goes on.")
        return super().refused_by_user(call)

    def after_block(self, call: ToolCall) -> None:
        # Case: events/failure-hook-fires-for-errors-and-denials
        self._run_generic(
            "postToolUseFailure", call, error_message=call.told, failure_type="permission_denied"
        )

    def after_tool(self, call: ToolCall) -> None:
        input = call.input
        if call.name == "Shell":
            command = input.get("command", "")
            self._run_specific("afterShellExecution", call, command=command, output=call.told)
        if call.error is not None:
            if call.name == "Task":
                self._stop_unfinished_subagent(_task_fields(call) | {"status": "error"})
            self._run_generic("postToolUseFailure", call, error_message=call.error)
            return

        output = _output_json(call)
        if call.name.startswith(MCP_PREFIX):
            fields = _mcp_fields(call.name, input)
            self._run_specific("afterMCPExecution", call, **fields, result_json=output)
        elif call.name in _WRITING_TOOLS:
            edit = {
                "old_string": input.get("old_string", ""),
                "new_string": input.get("new_string", input.get("content", "")),
            }
            path = input.get("file_path", "")
            self._run_specific("afterFileEdit", call, file_path=path, edits=[edit])
        stage = self._run_generic("postToolUse", call, tool_output=output)
        _replace_output(call, stage)


def _task_fields(call: ToolCall) -> dict[str, Any]:
    input = {**TOOLS["Task"].example, **call.input}
    return {
        "subagent_type": input["subagent_type"],
        "task": input["prompt"],
        "description": input["description"],
    }


def _work_done(traces: Sequence[Trace]) -> dict[str, Any]:
    """What subagentStop tells of a subagent's calls."""
    # Case: events/subagent-stop-lists-its-work
    calls = [trace for trace in traces if trace.kind == "call"]
    modified_files = []
    for call in calls:
        if call.title in _WRITING_TOOLS and call.outcome == "ran":
            path = str((call.final_input or {}).get("file_path"))
            if path not in modified_files:
                modified_files.append(path)
    return {"tool_call_count": len(calls), "modified_files": modified_files}


def _mcp_fields(name: str, input: dict[str, Any]) -> dict[str, str]:
    # Case: events/mcp-input-is-a-json-string
    return {"tool_name": name.removeprefix(MCP_PREFIX), "tool_input": compact_json(input)}


def _output_json(call: ToolCall) -> str:
    """What a tool printed, as JSON in a string."""
    if call.name == "Shell":
        return compact_json({"exitCode": 0, "stdout": call.output})
    if call.name.startswith(MCP_PREFIX) and json_object(call.output) is not None:
        return call.output
    return compact_json({"content": call.output})


def _replace_output(call: ToolCall, stage: Stage) -> None:
    # Case: events/only-mcp-output-can-be-replaced
    if call.name.startswith(MCP_PREFIX):
        if stage.answer.output is not None:
            call.told = compact_json(stage.answer.output)
        return
    for run in stage.runs:
        if run.answer.output is not None:
            run.answer.output = None
            run.answer.discarded.append("Only an MCP tool's output can be replaced.")
