"""A Codex session: what hooks get, where their texts go, and its turns and tool calls."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from workbench.engine.answers import INPUT_CHECK, Answer, Decider, Ruling, hook_ruling
from workbench.engine.findings import Where
from workbench.engine.jobs import Command, Job, McpCall, Result
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Hook, Rule
from workbench.engine.stages import HookRun, Stage
from workbench.engine.state import EventFiring, ToolCall, World, new_id
from workbench.engine.steps import Event, Step
from workbench.engine.unknowns import Unknown
from workbench.errors import nearest
from workbench.formats.json_text import compact_json
from workbench.formats.json_values import list_at, object_at, value_at
from workbench.runtimes.codex import patches
from workbench.runtimes.codex.permissions import Permissions
from workbench.runtimes.codex.settings import CodexSettings
from workbench.runtimes.codex.tables import (
    CONTEXT_TOKENS,
    EVENTS,
    MCP_PREFIX,
    SANDBOX_PERMISSIONS,
    SHELL,
    TOOLS,
)
from workbench.runtimes.common.stand_ins import EmptyTranscript

_COMMAND_TOOLS = ("Bash", "apply_patch")  # their whole input is one "command"
_BYTES_PER_TOKEN = 4
_PLACEHOLDER = r"\$\{([^{}]+)\}"
_PATCH_IN_A_COMMAND = r"\s*(cd\s[^\n]*&&\s*)?apply_?patch\s*<<"


class CodexSession(EmptyTranscript):
    """One session of Codex.

    Attributes:
        first_prompt_block: The ruling that drops the next prompt, if a SessionStart hook gave one.
    """

    settings: CodexSettings

    def __init__(
        self, loaded: LoadedPolicy, world: World, steps: Sequence[Step], alone: bool
    ) -> None:
        super().__init__(loaded, world, steps, alone)
        self.turn_id = new_id()
        self.first_prompt_block: Ruling | None = None

    @property
    def permissions(self) -> Permissions:
        return Permissions(self.settings, self.cwd)

    # Starting a hook

    def payload(self, hook: Hook, firing: EventFiring) -> dict[str, Any]:
        event = EVENTS[firing.event.name]
        never_asks = self.settings.approvals.policy.name == "never"
        common = {  # Case: payloads/session-and-turn
            "session_id": self.id,
            "turn_id": self.turn_id,
            "agent_id": self.agent.id,
            "agent_type": self.agent.type,
            "transcript_path": str(self.transcript),
            "cwd": str(self.cwd),
            "hook_event_name": event.name,
            "model": "gpt-5.5",
            "permission_mode": "bypassPermissions" if never_asks else "default",
        }
        present = {
            key: value
            for key, value in common.items()
            if value is not None and key not in event.omits
        }
        return present | firing.fields

    def job(self, hook: Hook, firing: EventFiring) -> Job | Result:
        payload = self.payload(hook, firing)
        env = self.environment(hook, firing)
        if hook.type == "mcp_tool":
            return self._mcp_call(hook, payload, env)
        command = hook.action
        for name, value in self._plugin_variables(hook).items():
            command = command.replace("${" + name + "}", value)
            env[name] = value
        return Command(
            argv=[*self.runtime.shell, command],
            stdin=compact_json(payload),
            cwd=self.cwd if self.cwd.is_dir() else self.setup.project,
            env=env,
            timeout=hook.timeout,
        )

    def _plugin_variables(self, hook: Hook) -> dict[str, str]:
        if hook.plugin is None:
            return {}
        root = hook.plugin_root  # Case: plugins/installed-plugins
        data = self.host.home / ".codex/plugins/data" / hook.plugin.replace("@", "-")
        return {
            "PLUGIN_ROOT": str(root),
            "CLAUDE_PLUGIN_ROOT": str(root),
            "PLUGIN_DATA": str(data),
            "CLAUDE_PLUGIN_DATA": str(data),
        }

    def _mcp_call(self, hook: Hook, payload: dict[str, Any], env: dict[str, str]) -> Job | Result:
        # Case: pre-tool/mcp-tool-handler-blocks
        name = hook.fields["server"]
        server = self.settings.mcp_servers.get(name)
        if not isinstance(server, dict):
            why = f"No config.toml has the MCP server {name!r}."
            return Result("could not start", None, detail=why)
        if not isinstance(server.get("command"), str):
            why = f"The workbench calls only stdio servers, and {name!r} is not one."
            return Result("withheld", None, detail=why)
        try:
            arguments = _fill_placeholders(hook.fields.get("input", {}), payload)
        except KeyError as missing:
            why = f"Its input names {missing}, which the payload lacks."
            return Result("could not start", None, detail=why)
        server_env = {key: str(value) for key, value in object_at(server, "env").items()}
        return McpCall(
            argv=[server["command"], *map(str, list_at(server, "args"))],
            tool=hook.fields["tool"],
            stdin=compact_json(arguments),
            cwd=self.setup.project,
            env=env | server_env,
            timeout=hook.timeout,
        )

    # Delivering what hooks said

    def deliver(self, firing: EventFiring, stage: Stage) -> None:
        """Each hook's texts go out on their own, since each has its own limit."""
        for run in stage.runs:
            if not run.hook.background:
                self.deliver_late(run)

    def deliver_late(self, run: HookRun) -> None:
        for text in run.answer.context:
            self.tell("model", self._within_limit(text, run.hook), run.name)
        for text in run.answer.notices:
            self.tell("user", text, run.name)

    def _within_limit(self, text: str, hook: Hook) -> str:
        """Overlong context is saved to a file, and the model gets its two ends."""
        # Case: context/long-context-loses-its-middle
        tokens = hook.fields.get("additionalContextLimit")
        if tokens is None or hook.type != "command":
            tokens = CONTEXT_TOKENS
        limit = tokens * _BYTES_PER_TOKEN
        data = text.encode(errors="replace")
        if limit == 0 or len(data) <= limit:
            return text

        why = f"Context is cut to about {tokens} tokens; the exact length was never recorded."
        self.caveat("source", why)
        path = self.host.scratch / f"hook-{new_id()}.txt"
        path.write_bytes(data)
        head = data[: limit // 2].decode(errors="ignore")
        tail = data[-limit // 2 :].decode(errors="ignore")
        cut = (len(data) - limit) // _BYTES_PER_TOKEN + 1
        return f"{head}…{cut} tokens truncated…{tail}\n\nFull hook output saved to: {path}"

    # The conversation

    def start(self) -> list[str]:
        self.announce("SessionStart")
        for run in self.trace.runs:
            # Case: context/session-start-continue-false-ends-the-first-turn
            if run.answer.halt is not None:
                why = (
                    f'Hook {run.name} said "continue": false at SessionStart, which drops the '
                    "first prompt."
                )
                by = Decider("hook", run.name, run.hook.where)
                self.first_prompt_block = Ruling("block", by, why)
        return []

    def play_event(self, step: Event) -> None:
        answer = self.announce(step.name, **step.fields)
        if answer.decision == "block":
            self.tell(EVENTS[step.name].reason_to, answer.reason, step.name)
        self.tell("model", answer.output or "", step.name)

    def submit(self, text: str, replies: Sequence[Step]) -> bool:
        self.turn_id = new_id()
        if self.first_prompt_block:  # Case: context/dropped-first-prompt-fires-no-hook
            self.trace.rule(self.first_prompt_block)
            self.first_prompt_block = None
            return False
        if text.strip() == "/compact":
            self._compact()
            return False
        answer = self.run_moment("prompt", prompt=text)
        if answer.decision == "block":  # Case: prompt/block-drops-the-prompt
            self.tell("user", answer.reason, "UserPromptSubmit")
            return False
        self.tell("model", text, "prompt")
        return True

    def _compact(self) -> None:
        if not self.run_moment("before_compact").decision:
            self.run_moment("after_compact")
            self.run_moment("session_start", source="compact")

    def stop(self, text: str) -> bool:
        event = "Stop"
        fields = {"stop_hook_active": self.agent.stop_hook_active, "last_assistant_message": text}
        if self.agent.id:
            event = "SubagentStop"
            fields["agent_transcript_path"] = str(self.transcript)
        answer = self.run_event(event, fields, subject=self.agent.type).answer
        self.tell("model", answer.reason, "stop hook")
        # There is no cap on blocked stops. Case: stop/twelve-blocks-are-all-honoured
        return answer.decision == "block"

    def start_subagent(self, call: ToolCall) -> None:
        self.announce("SubagentStart", agent_id=self.agent.id, agent_type=self.agent.type)

    # A call

    def check_input(self, call: ToolCall, rewritten: bool) -> Ruling | None:
        key = "command"
        if call.name == SHELL:  # Case: matchers/shell-tool-matches-as-bash
            key = "cmd"
            call.name = "Bash"
            call.input = {"command": call.input.get(key)}
        if call.name not in TOOLS and not call.name.startswith(MCP_PREFIX):
            why = f"Codex has no tool {call.name}."
            if guess := nearest(call.name, [*TOOLS, SHELL]):
                why += f" Did you mean {guess}?"
            return Ruling("block", INPUT_CHECK, why, model_text="unsupported call")
        if call.name.startswith(MCP_PREFIX):
            return self.permissions.withheld_tool(call.name)
        # Case: modes/arguments-that-codex-refuses
        if (wanted := _arguments(call).get("sandbox_permissions")) not in SANDBOX_PERMISSIONS:
            why = f'Codex does not take {wanted!r} for "sandbox_permissions".'
            return Ruling("block", INPUT_CHECK, why, model_text=why)
        if call.name in _COMMAND_TOOLS:
            if not isinstance(call.input.get("command"), str):
                what = "rewritten input" if rewritten else "input"
                why = f'The {what} has no "{key}" as text.'
                return Ruling("block", INPUT_CHECK, why, model_text=why)
            # Hooks see no other argument. Case: payloads/shell
            call.input = {"command": call.input["command"]}
        return None

    def before_tool(self, call: ToolCall) -> Answer:
        if _feeds_a_shell(call):
            why = f"Codex starts no hook for {call.name}, which types into a running command."
            self.stage(Stage("note", "No hooks", why))
            return Answer()
        return self.run_event("PreToolUse", _call_fields(call), call).answer

    def block_text(self, call: ToolCall, answer: Answer) -> str:
        blocked = f"blocked by PreToolUse hook: {answer.reason}"
        if call.name in _COMMAND_TOOLS:  # Case: pre-tool/block-message-and-the-command
            return f"Command {blocked}"
        return f"Tool call {blocked}. Tool: {call.name}"

    def rules_for(self, call: ToolCall) -> list[Rule]:
        if call.name == "Bash":
            return [*self.permissions.rules_for_command(call.input["command"], _arguments(call))]
        return [*self.permissions.rules_for_tool(call.name)]

    def permit(self, call: ToolCall, hooks: Ruling | None) -> Ruling | None:
        # Case: rules/forbidden-comes-after-hooks
        if call.name == "apply_patch":
            return self.permissions.for_patch(call.input["command"])
        if call.name.startswith(MCP_PREFIX):
            return self.permissions.for_tool(call.name)
        if call.name != "Bash":
            return None
        command = call.input["command"]
        if re.match(_PATCH_IN_A_COMMAND, command):
            why = "Codex takes this command for a patch, with that tool's hooks and checks."
            call.trace.unknowns.append(Unknown("apply_patch", why, Where("the command")))
        return self.permissions.for_command(command, _arguments(call))

    def request_permission(self, call: ToolCall) -> Ruling | None:
        tool_input = call.input
        if call.name == "apply_patch":
            tool_input = {"command": tool_input["command"].strip()}
        elif justification := _arguments(call).get("justification"):
            tool_input = tool_input | {"description": justification}  # Case: modes/escalation
        # This event has no tool_use_id. Case: payloads/permission-request
        fields = {"tool_name": call.name, "tool_input": tool_input}
        answer = self.run_event("PermissionRequest", fields, call).answer
        if answer.decision:
            return hook_ruling(answer)
        return self.permissions.nobody_to_ask(call.trace.decided_by)

    def refused_by_user(self, call: ToolCall) -> str:
        return "rejected by user"

    def run_tool(self, call: ToolCall) -> None:
        if call.name != "apply_patch" or call.error is not None:
            return
        patch = call.input["command"]
        for change in patches.changes(patch):  # the engine's stand-in makes one change at a time
            single = self.runtime.native(change, self.setup.project)
            super().run_tool(ToolCall(single, call.trace))
        call.output = call.output or patches.report(patch)

    def after_tool(self, call: ToolCall) -> None:
        # Of failed calls, only commands fire it. Case: post-tool/fires-for-a-failed-command
        if call.error is not None and call.name != "Bash":
            return
        if _feeds_a_shell(call):
            return
        fields = _call_fields(call, tool_response=call.told)
        answer = self.run_event("PostToolUse", fields, call).answer
        call.told = answer.output or call.told


def _feeds_a_shell(call: ToolCall) -> bool:
    shell = TOOLS[call.name].shell if call.name in TOOLS else None
    return shell is not None and shell.feeds


def _call_fields(call: ToolCall, **more: Any) -> dict[str, Any]:
    fields = {"tool_name": call.name, "tool_input": call.input, **more}
    fields["tool_use_id"] = "call_" + call.id.replace("-", "")
    if call.name == "apply_patch":  # Case: payloads/apply-patch
        fields["tool_target_is_remote"] = False
    return fields


def _arguments(call: ToolCall) -> Mapping[str, Any]:
    """All that the model gave the shell tool. A hook sees, and can rewrite, only the command."""
    return call.step.input if call.step.tool == SHELL else {}


def _fill_placeholders(value: Any, payload: dict[str, Any]) -> Any:
    """Fill `${a.b}` from the payload; on its own, it keeps its value's type. Raises KeyError."""

    def look_up(placeholder: re.Match[str]) -> Any:
        found = value_at(payload, *placeholder[1].split("."))
        if found is None:
            raise KeyError(placeholder[1])
        return found

    def as_text(placeholder: re.Match[str]) -> str:
        found = look_up(placeholder)
        return found if isinstance(found, str) else compact_json(found)

    if isinstance(value, dict):
        return {key: _fill_placeholders(item, payload) for key, item in value.items()}
    if isinstance(value, list):
        return [_fill_placeholders(item, payload) for item in value]
    if not isinstance(value, str):
        return value
    if whole := re.fullmatch(_PLACEHOLDER, value):
        return look_up(whole)
    return re.sub(_PLACEHOLDER, as_text, value)
