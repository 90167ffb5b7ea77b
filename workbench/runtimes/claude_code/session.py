"""A Claude Code session's course: its start and end, prompts and commands, stops and subagents."""

from collections.abc import Sequence
from typing import Any

from workbench.engine.answers import Answer, Decider, Ruling
from workbench.engine.stages import Stage
from workbench.engine.state import Agent, Script, ToolCall, new_id
from workbench.engine.steps import Batch, Call, Event, Say, Step
from workbench.runtimes.claude_code import instructions
from workbench.runtimes.claude_code.places import config_dir
from workbench.runtimes.claude_code.tool_calls import ToolCalls
from workbench.runtimes.common.stopping import cap_stops

STOP_CAP = 8
_API_ERRORS = {401: "authentication_failed", 403: "authentication_failed", 404: "model_not_found"}
_API_ERRORS |= {429: "rate_limit", 529: "overloaded"}
_QUIET_COMMANDS = (
    "add-dir",
    "config",
    "context",
    "cost",
    "doctor",
    "help",
    "hooks",
    "mcp",
    "permissions",
    "status",
)
_SOURCES = {"project": "projectSettings", "user": "userSettings", "plugin": "plugin"}


class ClaudeSession(ToolCalls):
    def start(self) -> list[str]:
        if self.options["setup"]:
            self.announce("Setup", trigger=self.options["setup"])
        first = self.announce("SessionStart").first_prompt
        self._brief_agent()
        self._load_instructions()
        return [first] if first else []

    def _load_instructions(self, **reason: str) -> None:
        for fields, text in instructions.at_start(
            self.setup.project, config_dir(self.setup), self.host
        ):
            self.announce("InstructionsLoaded", **fields | reason)
            self.tell("model", text, self.setup.label(self.setup.project / fields["file_path"]))

    def play_event(self, step: Event) -> None:
        answer = self.announce(step.name, **step.fields)
        if answer.decision == "block" and step.name == "PreToolUse":
            self.tell(
                "model", f"PreToolUse:{self.trace.subject} hook error: {answer.reason}", step.name
            )
        elif answer.decision == "block" and step.name == "PermissionRequest":
            self.tell("model", answer.reason, step.name)
        elif answer.decision == "block" and step.fields.get("source") == "policy_settings":
            self.caveat("documented", "A change of managed policy cannot be blocked.")
            self.trace.rule(
                Ruling(
                    "allow", Decider("default", "managed policy"), "Managed policy always applies."
                )
            )
        elif step.name in ("Stop", "SubagentStop"):
            self._context_continues(self.trace.stages[0])

    # Prompts

    def submit(self, text: str, replies: Sequence[Step]) -> bool:
        self.prompt_id = new_id()
        name, _, rest = text[1:].strip().partition(" ") if text.startswith("/") else ("", "", "")
        if self._built_in(name, rest.strip(), replies):
            return False
        unread = len(self.agent.unread)
        blocked = self.run_moment("prompt", prompt=text).decision == "block"
        definitions = [
            d for d in self.settings.extra["definitions"] if d.name == name and d.kind != "agent"
        ]
        if definitions and not blocked and not self.agent.halted:
            command = {
                "command_name": name,
                "command_args": rest,
                "command_source": _SOURCES[definitions[0].layer],
            }
            fields = self.example("UserPromptExpansion") | command | {"prompt": text}
            blocked = self.run_event("UserPromptExpansion", fields).verdict == "block"
        if blocked:
            del self.agent.unread[unread:]
            return False
        self.transcript().add("user", text)
        self.tell("model", text, "prompt")
        self.invoke(name, rest)
        self._attach_mentions(text)
        return not self.agent.halted

    def _attach_mentions(self, text: str) -> None:
        if self.variable("CLAUDE_CODE_DISABLE_FILE_MENTIONS") in ("1", "true"):
            return
        for path, content in instructions.mentions(text, self.cwd, self.host):
            if self.permissions.refuse("Read", {"file_path": str(path)}) is None:
                self.known_files.add(str(path))
                self.tell("model", content, f"@{self.setup.label(path)}")

    def _built_in(self, name: str, argument: str, replies: Sequence[Step]) -> bool:
        """Carry out a built-in command, if this is one."""
        if name == "clear":
            self.announce("SessionEnd", reason="clear")
            self.id, self.prompt_id, self.agent.unread = new_id(), None, []
            self.skills.clear()
            self.known_files.clear()
            self.announce("SessionStart", source="clear")
        elif name == "compact":
            self._compact(
                argument, next((step.text for step in replies if isinstance(step, Say)), None)
            )
        elif name == "model" and argument:
            switch = {"from_model": self.model, "to_model": argument, "requested_model": argument}
            if (
                self.run_event("PreModelSwitch", self.example("PreModelSwitch") | switch).verdict
                != "block"
            ):
                self.model = argument
                self.run_event("PostModelSwitch", self.example("PostModelSwitch") | switch)
        return name in ("clear", "compact", "model", *_QUIET_COMMANDS)

    def _compact(self, guidance: str, summary: str | None) -> None:
        earlier = len(self.agent.unread)
        if (
            self.run_moment("before_compact", custom_instructions=guidance or None).decision
            == "block"
        ):
            return
        if not self.model_calls and not self.alone:
            self.stage(Stage("note", "Compaction", "There is no conversation to compact yet."))
            return
        del self.agent.unread[:earlier]
        summary = summary or "<summary>done</summary>"
        main, self.agent = self.agent, Agent(self.traces, "", "a" + new_id().replace("-", "")[:16])
        self.announce("SubagentStop", **self._stop_fields(summary))
        self.agent = main
        self.tell("model", summary, "compaction")
        self.announce("SessionStart", source="compact", model=self.model)
        self.announce("PostCompact", compact_summary=summary)
        self._load_instructions(load_reason="compact")

    # Replies and stops

    def ask_model(self, replies: Script) -> Call | Batch | Say | None:
        status = self.options["api_status"]
        if status in (None, 200):
            return super().ask_model(replies)
        self.model_calls += 1
        self.model_reads()
        error = _API_ERRORS.get(status, "server_error" if status >= 500 else "unknown")
        detail = f"Request rejected ({status}) ·" if status == 429 else status
        self.announce(
            "StopFailure",
            error=error,
            last_assistant_message=f"API Error: {detail} scripted failure",
        )
        if status not in (400, 429):
            self.caveat("documented", f"Status {status} is taken for the error {error}.")
        return None

    def stop(self, text: str) -> bool:
        self.transcript(self.agent.id).add("assistant", [{"type": "text", "text": text}])
        if not self.agent.id and text:
            self.run_event(
                "MessageDisplay", self.example("MessageDisplay") | self._display_fields(text)
            )
        stage = self.run_event("SubagentStop" if self.agent.id else "Stop", self._stop_fields(text))
        if not self._context_continues(stage) and stage.verdict != "block":
            return False
        given = self.variable("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP")
        cap = int(given) if given.isdecimal() else STOP_CAP
        if cap and self.agent.stops >= cap:
            why = (
                f"Claude Code obeys {cap} blocks in a row and overrides the next, so the turn ends."
            )
            cap_stops(self, why)
            return False
        return True

    def _context_continues(self, stage: Stage) -> bool:
        """Context keeps the turn going, as a block does."""
        answer: Answer = stage.answer
        if answer.halt is not None or answer.decision or not answer.context:
            return False
        run = next(run for run in stage.runs if run.answer.context)
        run.continued_turn = True
        why = f"Hook {run.name} added context, which keeps the turn going."
        self.trace.rule(Ruling("block", Decider("hook", run.name, run.hook.where), why), stage)
        return True

    def _display_fields(self, text: str) -> dict[str, Any]:
        return {"turn_id": self.prompt_id or new_id(), "message_id": new_id(), "delta": text}

    def _stop_fields(self, text: str) -> dict[str, Any]:
        agent = self.agent
        fields = self.example("Stop") | {
            "stop_hook_active": agent.stop_hook_active,
            "last_assistant_message": text,
        }
        if agent.id:
            path = str(self.transcript(agent.id).path)
            fields |= {
                "agent_id": agent.id,
                "agent_type": agent.type,
                "agent_transcript_path": path,
            }
        return fields

    def start_subagent(self, call: ToolCall) -> None:
        self.transcript(self.agent.id).add("user", call.input["prompt"])
        self.announce("SubagentStart", agent_id=self.agent.id, agent_type=self.agent.type)
        self._brief_agent()

    def _brief_agent(self) -> None:
        for definition in self.settings.extra["definitions"]:
            if definition.kind == "agent" and definition.name == self.agent.type:
                self.tell("model", definition.body, "agent's definition")
