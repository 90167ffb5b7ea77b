"""A Gemini CLI session: what hooks get, and its prompts, model calls, stops and tool calls."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from workbench.engine.answers import Answer, Ruling
from workbench.engine.calls import open_call, run_call
from workbench.engine.jobs import Command, Job, Result
from workbench.engine.runtime import LoadedPolicy, Standpoint
from workbench.engine.settings import Hook, Rule
from workbench.engine.stages import HookRun, Stage
from workbench.engine.state import EventFiring, Replies, ToolCall, World, new_id
from workbench.engine.steps import Batch, Call, Event, Say, Step
from workbench.engine.trace import Kind, Message, Trace
from workbench.formats.json_text import compact_json
from workbench.formats.json_values import list_at, object_at, value_at
from workbench.runtimes.common.places import with_home
from workbench.runtimes.common.stand_ins import EmptyTranscript, iso_time
from workbench.runtimes.common.stopping import cap_stops
from workbench.runtimes.gemini_cli import tables, tools, unmodelled
from workbench.runtimes.gemini_cli.decoding import passed_on, response_text
from workbench.runtimes.gemini_cli.environment import expand_variables, paste_variables, redact
from workbench.runtimes.gemini_cli.loading import GeminiSettings, is_extension
from workbench.runtimes.gemini_cli.permissions.gate import Gate

RETRY_CAP = 100
"""How many stops in a row Gemini CLI lets hooks block."""

TAIL_CALLS = 20
"""How many tail calls in a row the workbench follows."""


class HistoryItem(NamedTuple):
    """A text in the model's history, and the messages of which it is made."""

    role: str
    content: str
    messages: Sequence[Message] = ()


class GeminiSession(EmptyTranscript):
    """One session of Gemini CLI.

    Attributes:
        history: The conversation so far, which the model events' hooks get.
        start_context: SessionStart's context, until it goes in front of the next prompt.
        prompt: The prompt that began this turn.
        replies: What the model has said in this turn, over all its retries.
        gate: The permission stage.
    """

    settings: GeminiSettings

    def __init__(
        self, loaded: LoadedPolicy, world: World, steps: Sequence[Step], alone: bool
    ) -> None:
        super().__init__(loaded, world, steps, alone)
        self.history: list[HistoryItem] = []
        self.start_context: list[Message] = []
        self.prompt: str = self.example("AfterAgent")["prompt"]
        self.replies: list[str] = []
        self.gate = Gate(self.settings, self.setup, self.host.home)
        self._env_file = list(unmodelled.in_env_file(self.setup, self.settings.trusted))

    def begin(self, kind: Kind, title: str, subject: str = "") -> Trace:
        trace = super().begin(kind, title, subject)
        trace.unknowns += self._env_file
        return trace

    # One hook

    def payload(self, hook: Hook, firing: EventFiring) -> dict[str, Any]:
        return {
            "session_id": self.id,
            "transcript_path": str(self.transcript),
            "cwd": str(self.cwd),
            "hook_event_name": firing.event.name,
            "timestamp": iso_time(),
            **firing.fields,
        }

    def job(self, hook: Hook, firing: EventFiring) -> Job | Result:
        inherited = self.environment(hook, firing)
        env = redact(inherited, self.setup.env, self.settings.redaction)
        if len(env) < len(inherited):
            why = "Variables whose names look secret are kept from hooks; the real list is longer."
            self.caveat("source", why)

        at_load = self._variables_at_load(hook, inherited)
        at_run = self._variables_at_run()
        env |= at_run
        if hook.plugin_root:  # Case: config/extensions-switched-off-linked-and-set
            env |= self.settings.extension_variables[hook.plugin_root]
        # Case: environment/project-dir-and-env-field
        for name, value in object_at(hook.fields, "env").items():
            text = value if isinstance(value, str) else compact_json(value)
            env[name] = expand_variables(text, at_load)

        command = paste_variables(expand_variables(hook.action, at_load), at_run)
        return Command(
            argv=[*self.runtime.shell, command],
            stdin=compact_json(self.payload(hook, firing)),
            cwd=self.setup.project,
            env=env,
            timeout=hook.timeout,
        )

    def _variables_at_load(self, hook: Hook, inherited: dict[str, str]) -> dict[str, str]:
        """The variables that are expanded as the settings load, before Gemini CLI sets its own."""
        known = {name: value for name, value in inherited.items() if name not in tables.VARIABLES}
        known |= self.setup.env
        if is_extension(hook.source):  # Case: environment/extension-path-is-filled-in
            known["extensionPath"] = str(hook.source.path.parent.parent)
            known["workspacePath"] = str(self.setup.project)
            known["/"] = known["pathSeparator"] = "/"
        return known

    def _variables_at_run(self) -> dict[str, str]:
        project = self.setup.project
        plans = self.host.home / ".gemini/tmp" / project.name / self.id / "plans"
        return {
            "GEMINI_PROJECT_DIR": str(project),
            "GEMINI_CWD": str(project),
            "CLAUDE_PROJECT_DIR": str(project),
            "GEMINI_SESSION_ID": self.id,
            "GEMINI_PLANS_DIR": str(plans),
        }

    def next_in_chain(self, firing: EventFiring, run: HookRun) -> EventFiring:
        changes = passed_on(run.result)
        fields = dict(firing.fields)
        for key in ("tool_input", "llm_request"):
            if key in tables.EVENTS[firing.event.name].reads and isinstance(fields.get(key), dict):
                fields[key] = fields[key] | object_at(changes, key)
        context = changes.get("additionalContext")
        # Case: prompt/sequential-hooks-see-earlier-context
        if firing.event.moment == "prompt" and context and isinstance(context, str):
            fields["prompt"] = f"{fields['prompt']}\n\n{context}"
        return firing._replace(fields=fields)

    def deliver(self, firing: EventFiring, stage: Stage) -> None:
        answer = stage.answer
        for text in answer.context:
            self.tell("model", _wrap_context(text), stage.name)
        for text in answer.notices:
            self.tell("user", text, stage.name)
        if answer.halt is not None:
            self.tell("user", answer.halt, stage.name)
            self.halt('A hook said "continue": false, so the model is not called again.')

    def _withdraw(self, messages: Sequence[Message]) -> None:
        """Take back messages that were waiting for the model."""
        self.agent.unread = [message for message in self.agent.unread if message not in messages]

    # The session and its prompts

    def start(self) -> list[str]:
        if self.settings.interface != "acp":
            self._announce_start("startup")
        return []

    def _announce_start(self, source: str) -> None:
        self.announce("SessionStart", source=source)
        self.start_context = list(self.agent.unread)

    def _forget_history(self) -> None:
        self.history = []
        self.agent.unread = []

    def play_event(self, step: Event) -> None:
        answer = self.announce(step.name, **step.fields)
        if answer.decision == "block":
            self.tell(tables.EVENTS[step.name].reason_to, answer.reason, step.name)
        self.tell("model", answer.output or "", step.name)

    def submit(self, text: str, replies: Sequence[Step]) -> bool:
        if text.strip() == "/clear":
            self.announce("SessionEnd", reason="clear")
            self.id = new_id()
            self._forget_history()
            self._announce_start("clear")
            return False
        if text.strip() == "/compress":
            self.run_moment("before_compact", trigger="manual")
            return False
        context = self.start_context
        self.start_context = []
        self.prompt = _after_context(context, text)  # Case: stop/retries-keep-the-first-prompt
        self.replies = []
        return self._send_prompt(text, "prompt", context)

    def _send_prompt(self, text: str, source: str, context: Sequence[Message] = ()) -> bool:
        """Put a prompt, with `context` in front, to BeforeAgent. Returns whether it goes on."""
        prompt = _after_context(context, text)
        already_waiting = len(self.agent.unread)
        answer = self.run_moment("prompt", prompt=prompt)
        if answer.decision and answer.halt is None:  # Case: prompt/deny-blocks-the-turn
            self.tell("user", answer.reason, "BeforeAgent")
            self._withdraw(context)
            return False
        self.tell("model", text, source)
        content = prompt + "".join(map(_wrap_context, answer.context))
        messages = [*context, *self.agent.unread[already_waiting:]]
        self.history.append(HistoryItem("user", content, messages))
        return answer.halt is None

    # Model calls

    def ask_model(self, replies: Replies) -> Call | Batch | Say | None:
        self.begin("model", "Model call")
        self.run_moment("before_compact")  # before every model call. Case: payloads/event-order
        if not self.settings.calls_the_model:
            self.stage(Stage("note", "Model", "Not called: general.maxAttempts allows no attempt."))
            return Say("")
        messages = [{"role": item.role, "content": item.content} for item in self.history]
        request = tables.llm_request(messages)

        before = self.run_moment("before_model", llm_request=request)
        if before.halt is not None:  # Case: model/before-model-continue-false-skips-after-agent
            return None
        if before.decision:  # Case: model/deny-still-fires-after-agent
            self.tell("user", before.reason, "BeforeModel")
            return Say(response_text(before.model_response))
        request = request | (before.model_request or {})
        held_back = self._replace_messages(list_at(before.model_request, "messages"))
        self._select_tools(request)

        reply = super().ask_model(replies)
        self.agent.unread += held_back

        response = tables.llm_response(reply.text if isinstance(reply, Say) else "")
        after = self.run_moment("after_model", llm_request=request, llm_response=response)
        if after.halt is not None:  # Case: model/after-model-continue-false-stops-a-tool-call
            return None
        # Case: model/after-model-reply-replaces-a-tool-call
        if text := response_text(after.model_response):
            return Say(text)
        return reply

    def _replace_messages(self, messages: list[Any]) -> list[Message]:
        """For one call, a hook's messages replace the history's. Returns what is held back."""
        # Case: model/before-model-rewrites-the-messages
        held_back: list[Message] = []
        for index, message in enumerate(messages):
            content = str(value_at(message, "content"))
            old = self.history[index] if index < len(self.history) else HistoryItem("user", "")
            if content == old.content:
                continue
            held_back += [waiting for waiting in old.messages if waiting in self.agent.unread]
            if value_at(message, "role") != "model":
                self.tell("model", content, "BeforeModel")
        self._withdraw(held_back)
        return held_back

    def _select_tools(self, request: dict[str, Any]) -> None:
        config = self.run_event("BeforeToolSelection", {"llm_request": request}).answer.tool_config
        if config:
            summary = (
                f"The model is told mode {config['mode']} and the tools "
                f"{config['allowedFunctionNames']}; a scripted one does not listen."
            )
            self.stage(Stage("note", "Tool selection", summary))

    # Stops

    def stop(self, text: str) -> bool:
        if text:
            self.replies.append(text)
            self.history.append(HistoryItem("model", text))
        answer = self.run_moment(
            "stop",
            prompt=self.prompt,
            prompt_response="\n".join(self.replies) or "[no response text]",
            stop_hook_active=self.agent.stop_hook_active,
        )
        if not answer.decision:
            return False
        if self.agent.stops >= RETRY_CAP:
            why = f"Gemini CLI retries {RETRY_CAP} times in a row at most, so the turn ends."
            self.caveat("source", why)
            cap_stops(self, why)
            return False
        if answer.clear_context:
            self.caveat("source", "clearContext wipes the history.")
            self._forget_history()
        if self.alone:
            self.tell("model", answer.reason, "AfterAgent")
            return True
        # Case: stop/deny-retries-with-the-reason-as-prompt
        self.begin("prompt", "Retry", answer.reason)
        return self._send_prompt(answer.reason, "AfterAgent")

    # A call

    def check_input(self, call: ToolCall, rewritten: bool) -> Ruling | None:
        refusal = tools.check_exists(call.name) or self.gate.check_offered(call.name, call.trace)
        if refusal:
            return refusal
        if refusal := tools.check_arguments(call, rewritten):
            return refusal
        refusal = self._check_path(call)  # Case: before-tool/refused-paths-fire-no-hook
        if refusal and self.alone and not rewritten:
            # People fire a single call to try a guard, so it goes on, and `permit` refuses it.
            summary = (
                "Gemini CLI refuses this path before BeforeTool fires. For a single call the "
                "workbench fires it anyway."
            )
            self.stage(Stage("note", "Path check", summary))
            return None
        return refusal

    def _check_path(self, call: ToolCall) -> Ruling | None:
        if self.gate.mode == "plan" and call.name in tables.WRITE_TOOLS:
            return tools.check_plan_path(call, self.host.home)
        layers = self.settings.layers
        added = [entry.value for entry in layers.united("context.includeDirectories")]
        folders = [with_home(each, self.host.home) for each in added]
        refusal = tools.check_path(
            call, self.setup.project, [f"{self.host.home}/.gemini/tmp", *folders]
        )
        return refusal or tools.check_ignored(call, layers, self.host)

    def before_tool(self, call: ToolCall) -> Answer:
        # Case: stop/a-tool-call-resets-stop-hook-active
        self.agent.stop_hook_active = False
        self.agent.stops = 0
        return self._run_tool_event("BeforeTool", call)

    def _run_tool_event(self, name: str, call: ToolCall, **more: Any) -> Answer:
        if self.settings.interface == "acp":  # Case: approval/editor-fires-no-tool-hooks
            self.stage(Stage("note", name, f"Under an editor {name} does not fire."))
            return Answer()
        return self.run_event(name, self._call_fields(call, **more), call).answer

    def _call_fields(self, call: ToolCall, **more: Any) -> dict[str, Any]:
        fields = {"tool_name": call.name, "tool_input": call.input, **more}
        if call.name.startswith(tables.MCP_PREFIX):
            fields["mcp_context"] = tools.mcp_context(call.name, self.settings.mcp_servers)
        if call.chain:
            fields["original_request_name"] = call.chain[0]
        return fields

    def block_text(self, call: ToolCall, answer: Answer) -> str:
        if answer.halt is not None:  # Case: before-tool/continue-false-ends-the-turn
            return f"Agent execution stopped by hook: {answer.reason}"
        return f"Tool execution blocked: {answer.reason}"

    def rules_for(self, call: ToolCall) -> list[Rule]:
        return self.gate.deciding_rules(call.name, call.input) if self.settings.rules else []

    def standpoint(self) -> Standpoint:
        return super().standpoint()._replace(mode=self.gate.mode)

    def permit(self, call: ToolCall, hooks: Ruling | None) -> Ruling | None:
        # A hook's allow is no decision here, so `hooks` is an ask.
        # Case: policy/hook-allow-and-rewrite
        if hooks and self.settings.interface == "prompt":
            self.caveat("source", "A headless run has nobody to ask, and hangs.")
        return self._check_path(call) or self.gate.rule_on(call, hooks)

    def request_permission(self, call: ToolCall) -> Ruling | None:
        """Hooks hear that the user is asked, but cannot answer."""
        if self.settings.interface != "acp":
            fields = tools.question(call, self.setup.project, self.settings.mcp_servers)
            self.run_moment("notification", **fields)
        return None

    def refused_by_user(self, call: ToolCall) -> str:
        # Case: approval/terminal-asks-after-hooks
        if self.settings.interface == "interactive" and not self.alone:
            self.halt("In a terminal a refusal ends the turn.")
        return "User denied execution."

    def after_tool(self, call: ToolCall) -> None:
        response = tools.tool_response(call, self.setup.project, self.host)
        self.gate.note_run(call)
        answer = self._run_tool_event("AfterTool", call, tool_response=response)
        call.told = answer.output or response["llmContent"]
        if answer.halt is not None:  # Case: after-tool/continue-false-ends-the-turn
            call.told = f"Agent execution stopped by hook: {answer.halt}"
        elif answer.tail_call is not None:
            self._tail_call(call, answer.tail_call)

    def _tail_call(self, call: ToolCall, request: dict[str, Any]) -> None:
        """Another tool runs at a hook's request, and the model gets only that one's result."""
        # Case: after-tool/tail-call-replaces-the-result
        self._withdraw(call.trace.messages)
        chain = [*call.chain, call.name]
        if len(chain) > TAIL_CALLS:
            summary = f"The workbench follows no more than {TAIL_CALLS} tail calls."
            self.stage(Stage("note", "Limit", summary))
            return

        traces = self.agent.traces
        self.agent.traces = call.trace.children  # the tail call is shown inside this call
        tail = open_call(self, Call(str(request.get("name")), object_at(request, "args")))
        tail.chain = chain
        run_call(self, tail, run_subagent=lambda session, call: None)
        self.agent.traces = traces
        self.resume(call.trace)
        call.told = ""

    def after_batch(self, calls: Sequence[ToolCall]) -> None:
        if len(calls) > 1 and any(run.result for call in calls for run in call.trace.runs):
            self.stage(Stage("note", "Batch", tables.BATCH_DIFFERENCE))


def _wrap_context(context: str) -> str:
    """Context as the model gets it."""
    # Case: context/additional-context-is-delivered
    escaped = context.replace("<", "&lt;").replace(">", "&gt;")
    return f"<hook_context>{escaped}</hook_context>"


def _after_context(context: Sequence[Message], prompt: str) -> str:
    return "\n\n".join([*(message.text for message in context), prompt])
