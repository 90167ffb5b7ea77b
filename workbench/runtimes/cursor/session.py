"""A Cursor session: a call's generic and specific events, and follow-ups."""

from collections.abc import Sequence
from os.path import realpath
from pathlib import Path
from typing import Any

from workbench.engine.answers import STRENGTH, Answer
from workbench.engine.dispatch import dispatch
from workbench.engine.jobs import Command, Job, Question, Result
from workbench.engine.runtime import Match
from workbench.engine.settings import Hook
from workbench.engine.stages import Stage
from workbench.engine.state import EventFiring, ToolCall, new_id
from workbench.engine.steps import Event, Step
from workbench.engine.trace import Trace
from workbench.formats.json_text import compact_json, json_object
from workbench.runtimes.common.rereading import Rereading
from workbench.runtimes.cursor.tables import FIXED_SUBJECTS, MCP, STOPS, VERSION


class CursorSession(Rereading):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.generation = new_id()
        self.variables: dict[str, str] = {}
        self.follow_ups: dict[str | None, int] = {}
        self.tasks: dict[str | None, ToolCall] = {}

    # One hook

    def example(self, name: str) -> dict[str, Any]:
        own = dict.fromkeys(("session_id", "parent_conversation_id"), self.id)
        return {key: own.get(key, value) for key, value in super().example(name).items()}

    def selects(self, hook: Hook, firing: EventFiring) -> Match:
        limit, count = hook.loop_limit, firing.fields.get("loop_count")
        if hook.event in STOPS and limit is not None and isinstance(count, int) and count >= limit:
            self.caveat(
                "unknown",
                "Whether a hook still runs once its loop_limit is reached; here it does not.",
            )
            return Match(False, f"Its loop_limit of {limit} follow-ups is reached.")
        return super().selects(
            hook, firing._replace(subject=FIXED_SUBJECTS.get(hook.event, firing.subject))
        )

    def payload(self, hook: Hook, firing: EventFiring) -> dict[str, Any]:
        name = firing.event.name
        workspace = {
            "cursor_version": VERSION,
            "workspace_roots": [str(self.setup.project)],
            "user_email": None,
        }
        talk = {"conversation_id": self.id, "generation_id": self.generation, "model": "default"}
        talk_only = {} if name == "workspaceOpen" else talk | {"transcript_path": None}
        return {"hook_event_name": name} | workspace | talk_only | firing.fields

    def environment(self, hook: Hook, firing: EventFiring) -> dict[str, str]:
        project = dict.fromkeys(
            ("CURSOR_PROJECT_DIR", "CLAUDE_PROJECT_DIR"), str(self.setup.project)
        )
        return (
            super().environment(hook, firing)
            | project
            | {"CURSOR_VERSION": VERSION}
            | self.variables
        )

    def job(self, hook: Hook, firing: EventFiring) -> Job | Result:
        stdin = compact_json(self.payload(hook, firing))
        if hook.type == "prompt":
            text = hook.fields["prompt"]
            question = (
                text.replace("$ARGUMENTS", stdin) if "$ARGUMENTS" in text else f"{text}\n\n{stdin}"
            )
            return Question(question, hook.timeout)
        argv, cwd = [*self.runtime.shell, hook.fields["command"]], hook.cwd or self.setup.project
        return Command(argv, stdin, cwd, self.environment(hook, firing), hook.timeout)

    def deliver(self, firing: EventFiring, stage: Stage) -> None:
        super().deliver(firing, stage)
        self.variables |= {name: str(value) for name, value in (stage.answer.env or {}).items()}
        if stage.verdict == "block" and stage.name in STOPS:
            self.tell("model", stage.answer.reason, "follow-up")

    def play_event(self, step: Event) -> None:
        if step.name == "subagentStop" and step.fields.get("status", "completed") != "completed":
            self.begin("event", step.name)
            self._unfinished(self.example(step.name) | step.fields)
        elif (
            answer := self.announce(step.name, **step.fields)
        ).decision == "block" and step.name not in STOPS:
            self.tell("model", answer.reason, step.name)

    def _unfinished(self, fields: dict[str, Any]) -> None:
        """A subagent that did not complete: its hooks run, and their follow-ups are dropped."""
        firing = EventFiring(
            self.runtime.events["subagentStop"], fields, str(fields["subagent_type"])
        )
        dispatch(self, firing).ignore_decisions(
            "A follow-up counts only if the subagent completed."
        )

    # The conversation

    def submit(self, text: str, replies: Sequence[Step]) -> bool:
        self.generation = new_id()
        return super().submit(text, replies)

    def stop(self, text: str) -> bool:
        agent, count = self.agent, self.follow_ups.get(self.agent.id, 0)
        if agent.id:
            fields = self._task_fields(self.tasks[agent.id]) | _work_done(agent.traces)
            answer = self.run_moment("subagent_stop", **fields, summary=text, loop_count=count)
        else:
            self.run_event("afterAgentResponse", {"text": text})
            answer = self.run_moment("stop", loop_count=count)
        if answer.decision != "block":
            return False
        self.follow_ups[agent.id], self.generation = count + 1, new_id()
        if agent.id:
            self.caveat("unknown", "Who receives a subagentStop follow-up; here the subagent does.")
        return True

    def start_subagent(self, call: ToolCall) -> None:
        self.tasks[self.agent.id] = call

    def _task_fields(self, call: ToolCall) -> dict[str, Any]:
        input = {**self.runtime.tools["Task"].example, **call.input}
        return {
            "subagent_type": input["subagent_type"],
            "task": input["prompt"],
            "description": input["description"],
        }

    # A call

    def _generic(self, name: str, call: ToolCall, **more: Any) -> Stage:
        tool = "Write" if call.name == "Edit" else call.name
        fields = {"tool_name": tool, "tool_input": call.input, "tool_use_id": call.id, **more}
        return self.run_event(name, self.example(name) | fields, call)

    def _specific(self, name: str, call: ToolCall, **fields: Any) -> Answer:
        return self.run_event(name, self.example(name) | fields, call).answer

    def before_tool(self, call: ToolCall) -> Answer:
        generic = self._generic("preToolUse", call).answer
        if generic.decision == "block":
            return generic
        specific = self._before_specific(
            call, call.input if generic.rewrite is None else generic.rewrite
        )
        if STRENGTH[specific.decision] <= STRENGTH[generic.decision]:
            return generic
        specific.rewrite = generic.rewrite
        if specific.decision == "ask":
            self.tell("model", specific.reason, "agent_message")
        return specific

    def _before_specific(self, call: ToolCall, input: dict[str, Any]) -> Answer:
        if call.name == "Shell":
            cwd = input.get("working_directory") or str(self.setup.project)
            return self._specific(
                "beforeShellExecution", call, command=input.get("command", ""), cwd=cwd
            )
        if call.name.startswith(MCP):
            return self._specific("beforeMCPExecution", call, **_mcp_fields(call.name, input))
        if call.name == "Read" and call.error is None:
            path = str(input.get("file_path", ""))
            return self._specific(
                "beforeReadFile", call, file_path=path, content=call.output or self._content(path)
            )
        if call.name == "Task":
            task = {
                key: value for key, value in self._task_fields(call).items() if key != "description"
            }
            return self._specific(
                "subagentStart", call, **task, subagent_id=new_id(), tool_call_id=call.id
            )
        return Answer()

    def _content(self, path: str) -> str:
        """A project file's text. The tools never run, so no file elsewhere is opened."""
        project = self.setup.project
        inside = "\0" not in path and Path(realpath(project / path)).is_relative_to(project)
        return (self.host.read_file(project / path) or "") if inside else ""

    def block_text(self, call: ToolCall, answer: Answer) -> str:
        return answer.reason or "A hook denied this call."

    def refused_by_user(self, call: ToolCall) -> str:
        self.caveat("unknown", "What follows a refused ask; here the model is told, and goes on.")
        return super().refused_by_user(call)

    def after_block(self, call: ToolCall) -> None:
        self._generic(
            "postToolUseFailure", call, error_message=call.told, failure_type="permission_denied"
        )

    def after_tool(self, call: ToolCall) -> None:
        if call.name == "Shell":
            self._specific(
                "afterShellExecution", call, command=call.input.get("command", ""), output=call.told
            )
        if call.error is not None:
            if call.name == "Task":
                self._unfinished(
                    self.example("subagentStop") | self._task_fields(call) | {"status": "error"}
                )
            self._generic("postToolUseFailure", call, error_message=call.error)
            return
        output = _output(call)
        if call.name.startswith(MCP):
            self._specific(
                "afterMCPExecution", call, **_mcp_fields(call.name, call.input), result_json=output
            )
        elif call.name in ("Write", "Edit"):
            new = call.input.get("new_string", call.input.get("content", ""))
            edits = [{"old_string": call.input.get("old_string", ""), "new_string": new}]
            self._specific(
                "afterFileEdit", call, file_path=call.input.get("file_path", ""), edits=edits
            )
        _replace_output(call, self._generic("postToolUse", call, tool_output=output))


def _work_done(traces: Sequence[Trace]) -> dict[str, Any]:
    """What subagentStop tells of a subagent's calls."""
    calls = [trace for trace in traces if trace.kind == "call"]
    changes = (
        call.final_input or {}
        for call in calls
        if call.title in ("Write", "Edit") and call.outcome == "ran"
    )
    files = dict.fromkeys(str(change.get("file_path")) for change in changes)
    return {"tool_call_count": len(calls), "modified_files": list(files)}


def _mcp_fields(name: str, input: dict[str, Any]) -> dict[str, str]:
    return {"tool_name": name.removeprefix(MCP), "tool_input": compact_json(input)}


def _output(call: ToolCall) -> str:
    """What a tool printed, as JSON in a string."""
    if call.name == "Shell":
        return compact_json({"exitCode": 0, "stdout": call.output})
    is_json = call.name.startswith(MCP) and json_object(call.output) is not None
    return call.output if is_json else compact_json({"content": call.output})


def _replace_output(call: ToolCall, stage: Stage) -> None:
    if call.name.startswith(MCP):
        call.told = call.told if stage.answer.output is None else compact_json(stage.answer.output)
        return
    for run in stage.runs:
        if run.answer.output is not None:
            run.answer.output = None
            run.answer.discarded.append("Only an MCP tool's output can be replaced.")
