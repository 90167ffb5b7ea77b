"""A Copilot CLI session: what hooks get, the conversation, and the steps of a tool call."""

import re
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from workbench.engine.answers import Answer, Decider, Ruling, hook_ruling
from workbench.engine.conversation import play_turn
from workbench.engine.dispatch import dispatch
from workbench.engine.jobs import Command, Job, Request, Result
from workbench.engine.runtime import LoadedPolicy, Match
from workbench.engine.settings import Hook, Rule
from workbench.engine.stages import HookRun, Stage
from workbench.engine.state import EventFiring, ToolCall, World
from workbench.engine.steps import Event, Prompt, Step
from workbench.engine.unknowns import Unknown
from workbench.formats.json_text import compact_json
from workbench.runtimes.common.known import ENVIRONMENT
from workbench.runtimes.common.stand_ins import EmptyTranscript, exit_code, iso_time
from workbench.runtimes.common.stopping import cap_stops
from workbench.runtimes.copilot_cli import commands, requests
from workbench.runtimes.copilot_cli.loading import policy_problem
from workbench.runtimes.copilot_cli.permissions import Outcome, Permissions
from workbench.runtimes.copilot_cli.settings import CopilotSettings, interface
from workbench.runtimes.copilot_cli.spelling import claude_fields, native_fields, native_tool
from workbench.runtimes.copilot_cli.tables import BATCH_DIFFERENCE, EVENTS, RELEASE, native_event

MAX_BLOCKED_STOPS = 8  # Case: stop/blocks-are-capped-at-eight
MAX_CONTEXT_BYTES = 10 * 1024  # Case: post-tool/context-is-capped-and-a-block-needs-a-reason

_VARIABLE = r"\$\{(\w+)\}|\$(\w+)"
_UNRECORDED_REQUESTS = ("web_fetch", "powershell", "apply_patch", "str_replace_editor")
_ITS_OWN_CHECK = Decider("default", "the shell tool's own check")


class CopilotSession(EmptyTranscript):
    """One session of Copilot CLI.

    Attributes:
        interface: `interactive`, `prompt` or `acp`.
        ended: sessionEnd has fired.
        tasks: The calls whose subagents are running, outermost first.
        shell_count: How many shell commands have run. The model is told each one's number.
        queued_context: Context from notification hooks, which waits for the end of the turn.
    """

    settings: CopilotSettings

    def __init__(
        self, loaded: LoadedPolicy, world: World, steps: Sequence[Step], alone: bool
    ) -> None:
        super().__init__(loaded, world, steps, alone)
        self.interface = interface(self.setup)
        self.ended = False
        self.tasks: list[ToolCall] = []
        self.shell_count = 0
        self.queued_context: list[str] = []

    @property
    def _root(self) -> Path:
        """The repository's root. In a copy of the project, the settings' root is the original's."""
        root = self.settings.root
        return root if self.setup.project.is_relative_to(root) else self.setup.project

    # Running an event

    def example(self, name: str) -> dict[str, Any]:
        fields = super().example(name)
        if "transcriptPath" in fields:
            fields["transcriptPath"] = str(self.transcript)
        return fields

    def play_event(self, step: Event) -> None:
        """Either spelling fires the hooks of both."""
        event = native_event(step.name)
        fields = native_fields(event, step.fields)
        if event.name != step.name and "toolName" in fields:
            fields["toolName"] = native_tool(str(fields["toolName"]))
        answer = self.announce(event.name, **fields)

        if answer.decision != "block":
            texts = [
                *answer.context,
                answer.output,
                answer.new_prompt,
                answer.new_full_prompt,
                answer.new_response,
            ]
        elif event.name == "userPromptSubmitted":
            texts = []  # the model is not called
        else:
            texts = [answer.reason, *answer.context]
        for text in texts:
            if text:
                self.tell("model", text, event.name)

    # One hook

    def selects(self, hook: Hook, firing: EventFiring) -> Match:
        if hook.type == "prompt":
            return Match(
                False, "It starts nothing: the terminal, and only the terminal, submits its text."
            )
        return super().selects(hook, firing)

    def runs_first(self, hook: Hook) -> bool:
        # Case: policy/two-policy-hooks
        # Case: policy/decisions-are-final
        return hook.layer == "managed"

    def payload(self, hook: Hook, firing: EventFiring) -> dict[str, Any]:
        event = EVENTS[hook.event]
        common = {
            "sessionId": self.id,
            "timestamp": int(time.time() * 1000),
            "cwd": str(self.cwd),
        }
        if not event.same_as:
            return common | firing.fields
        if not event.keeps_payload:
            # Case: payloads/pascal-case-session-and-turn
            common = {"hook_event_name": event.name, **common, "timestamp": iso_time()}
        return claude_fields(common | firing.fields, keeps_payload=event.keeps_payload)

    def environment(self, hook: Hook, firing: EventFiring) -> dict[str, str]:
        # Case: environment/cwd-env-and-project-dir
        env = super().environment(hook, firing) | {
            "COPILOT_CLI": "1",
            "COPILOT_CLI_BINARY_VERSION": RELEASE,
            "COPILOT_PROJECT_DIR": str(self._root),
            "CLAUDE_PROJECT_DIR": str(self._root),
        }
        if not hook.source.kind:  # a hooks file, and not a settings file
            env["COPILOT_HOOK_DIR"] = str(hook.source.path.parent)
        if hook.plugin is not None:  # Case: plugins/enabled-plugins-run-last
            name, _, marketplace = hook.plugin.partition("@")
            data = self.host.home / ".copilot/plugin-data" / (marketplace or "_direct") / name
            for variable in ("PLUGIN_ROOT", "COPILOT_PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"):
                env[variable] = str(hook.plugin_root)
            env["COPILOT_PLUGIN_DATA"] = env["CLAUDE_PLUGIN_DATA"] = str(data)
        return env

    def job(self, hook: Hook, firing: EventFiring) -> Job | Result:
        fields = hook.fields
        env = self.environment(hook, firing)
        payload = compact_json(self.payload(hook, firing))
        if (where := self.settings.managed_error_at) and hook.layer != "managed":
            why = f"Copilot CLI starts no hook of yours while {where} is invalid."
            # Case: managed/bad-rule-fails-the-hooks
            return Result("could not start", None, detail=why)
        if hook.type == "http":
            return Request(fields["url"], payload, _headers(fields, env), hook.timeout)
        if why := policy_problem(hook):
            return Result("could not start", None, detail=why)
        if "exec" in fields:
            argv = [fields["exec"], *fields.get("args", ())]
        else:
            argv = [*self.runtime.shell, hook.action]
        return Command(
            argv=argv,
            stdin=payload,
            cwd=self._start_folder(hook),
            env=env | fields.get("env", {}),
            timeout=hook.timeout,
        )

    def _start_folder(self, hook: Hook) -> Path:
        # Case: plugins/cwd-of-a-plugins-hook
        folder: str = hook.fields.get("cwd", "")
        if not folder:
            return hook.plugin_root or self._root
        if hook.plugin_root:
            folder = folder.replace("${PLUGIN_ROOT}", str(hook.plugin_root))
        return self._root / folder

    def next_in_chain(self, firing: EventFiring, run: HookRun) -> EventFiring:
        """Later hooks see a call's new arguments and result, but not a new prompt or response."""
        # Case: rewriting/next-hook-sees-the-rewrite
        answer = run.answer
        fields = dict(firing.fields)
        if answer.rewrite is not None:
            fields["toolArgs"] = answer.rewrite
        if answer.output is not None:
            fields["toolResult"] = _tool_result(answer.output)
        return firing._replace(fields=fields)

    def deliver(self, firing: EventFiring, stage: Stage) -> None:
        """Nothing is sent here, because each moment wraps its hooks' texts differently."""

    # The conversation

    def start(self) -> list[str]:
        self.begin("event", "sessionStart")
        fields = {"source": "new"}
        prompts = [step.text for step in self.steps if isinstance(step, Prompt)]
        if prompts and not self.alone:
            fields["initialPrompt"] = prompts[0]
        context = self.run_event("sessionStart", fields).answer.context
        self.tell("model", "\n\n".join(context), "sessionStart")

        hooks = [hook for hook in self.settings.hooks if hook.type == "prompt" and hook.active]
        if not hooks or self.interface != "interactive":
            return []
        self.caveat("documented", "The terminal submits a prompt entry's text.")
        return [hook.fields["prompt"] for hook in hooks]

    def submit(self, text: str, replies: Sequence[Step]) -> bool:
        answer = self.run_moment("prompt", prompt=text)
        if answer.decision == "block":
            self.tell("user", answer.reason, "userPromptSubmitted")
            return False

        text = answer.new_prompt or text
        parts = [f"<current_datetime>{iso_time()}</current_datetime>", text]
        parts += [f"<system_reminder>\n{context}\n</system_reminder>" for context in answer.context]
        full_prompt = "\n\n".join(parts)
        # Case: prompt/transformed-prompt-can-be-rewritten
        fields = {"prompt": text, "transformedPrompt": full_prompt}
        transformed = self.run_event("userPromptTransformed", fields).answer
        self.tell("model", transformed.new_full_prompt or full_prompt, "prompt")
        return True

    def stop(self, text: str) -> bool:
        if self.agent.id:
            answer = self._stop_subagent(text)
        else:
            answer = self.run_moment("stop", stop_hook_active=self.agent.stop_hook_active)
        if answer.decision != "block":
            return False
        if self.agent.stops >= MAX_BLOCKED_STOPS:
            why = (
                f"Copilot CLI obeys {MAX_BLOCKED_STOPS} blocks in a row and overrides the next, "
                "so the turn ends."
            )
            cap_stops(self, why)
            return False
        # The reason is sent as a prompt, so prompt hooks run on it.
        # Case: stop/block-continues-the-turn
        return self.submit(answer.reason, ())

    def end_turn(self) -> None:
        if self.interface == "acp":
            # Case: session/acp-ends-the-session-after-every-turn
            super().end()
            self.ended = True
        if self.queued_context:
            # Case: context/a-notification-starts-a-turn
            text = "\n\n".join(self.queued_context)
            self.queued_context = []
            play_turn(self, text, [])

    def end(self) -> None:
        if self.interface == "interactive":  # Case: modes/terminal-asks
            self.announce("sessionEnd", reason="user_exit")
        elif not self.ended:
            super().end()

    # Subagents

    def start_subagent(self, call: ToolCall) -> None:
        # The task's prompt passes the prompt hooks, so the copy that the engine sent is taken back.
        # Case: subagents/fire-prompt-and-stop-events-too
        self.tasks.append(call)
        while self.agent.unread:
            call.trace.messages.remove(self.agent.unread.pop())
        context = self.announce("subagentStart", **self._subagent_fields()).context
        text = "\n\n".join([*context, str(call.input.get("prompt", ""))])
        self.begin("prompt", "Subagent's prompt", text)
        self.agent.halted = not self.submit(text, ())

    def _stop_subagent(self, text: str) -> Answer:
        # Case: subagents/agent-stop-cannot-block-a-subagent
        stage = dispatch(self, EventFiring(EVENTS["agentStop"], self.example("agentStop")))
        stage.ignore_decisions("In a subagent only subagentStop can block.")
        answer = self.run_moment(
            "subagent_stop",
            **self._subagent_fields(),
            response=text,
            stop_hook_active=self.agent.stop_hook_active,
        )
        self.tasks[-1].response = answer.new_response
        return answer

    def end_subagent(self, call: ToolCall) -> None:
        self.tasks.pop()

    def _subagent_fields(self) -> dict[str, Any]:
        return {
            "agentName": self.agent.type,
            "agentId": self.agent.id,
            "agentType": self.agent.type,
            "parentAgentId": self.id,
        }

    # A call

    def before_tool(self, call: ToolCall) -> Answer:
        answer = self.run_moment("before_tool", call, toolName=call.name, toolArgs=call.input)
        self._send_context("Additional context from preToolUse hook", answer, "preToolUse")
        return answer

    def _send_context(self, heading: str, answer: Answer, source: str) -> None:
        if answer.context:
            self.tell("model", f"{heading}:\n" + "\n\n".join(answer.context), source)

    @cached_property
    def _permissions(self) -> Permissions:
        return Permissions(self.settings, self.setup, self.setup.home or self.host.home)

    def _request(self, call: ToolCall) -> requests.PermissionRequest | None:
        return requests.request_for(call.name, call.input, self.setup)

    def rules_for(self, call: ToolCall) -> list[Rule]:
        request = self._request(call) if self.settings.rules else None
        return self._permissions.rules_for(request) if request else []

    def permit(self, call: ToolCall, hooks: Ruling | None) -> Ruling | None:
        command = str(call.input.get("command")) if call.name == "bash" else ""
        # Case: commands/acp-refuses-no-expansion
        if refusal := commands.refusal(command, sees_expansions=self.interface != "acp"):
            return Ruling("block", _ITS_OWN_CHECK, refusal.why, refusal.model_text)
        request = self._request(call)
        if request is None:
            return None

        # A yes to a hook's question counts as its allow. Case: pre-tool/allow-skips-approval
        approved = hooks is not None
        if approved and request.kind != "shell" and self._has_permission_hooks():
            # Case: pre-tool/permission-hook-voids-an-allow-but-for-the-shell
            why = "Beside a permissionRequest hook, preToolUse can approve only shell commands."
            self.stage(Stage("note", "Approval", why))
            approved = False

        of_request = None if approved else self._ask_hooks(call, request)
        if of_request and of_request.verdict == "block":
            return of_request
        outcome = self._permissions.decide(request, hook_allows=bool(approved or of_request))
        if outcome is None or (hooks and outcome.ruling.verdict == "allow"):
            return None if hooks else of_request
        return self._put_to_user(call, outcome) if outcome.question else outcome.ruling

    def _has_permission_hooks(self) -> bool:
        """Any counts, whatever its matcher."""
        return any(
            hook.active and native_event(hook.event).name == "permissionRequest"
            for hook in self.settings.hooks
        )

    def _ask_hooks(self, call: ToolCall, request: requests.PermissionRequest) -> Ruling | None:
        if request.fields is None:
            return None
        if call.name in _UNRECORDED_REQUESTS:
            self.caveat("unknown", f"What permissionRequest gets for {call.name} was not recorded.")
        answer = self.run_moment("permission", call, **request.fields)
        if answer.decision == "block" and answer.halt is not None:
            self.halt("The denial interrupts the turn.")
        return hook_ruling(answer) if answer.decision else None

    def _put_to_user(self, call: ToolCall, outcome: Outcome) -> Ruling:
        ruling = outcome.ruling
        self.queued_context += self.run_moment("notification", message=outcome.question).context
        if ruling.verdict == "block":
            call.trace.asked = self.interface != "prompt"
            if call.trace.asked and call.step.answer != "allow":
                self.halt("The user's refusal ends the turn.")
        elif self.interface == "prompt":  # Case: permission/prompt-mode-denies-and-goes-on
            return ruling._replace(
                verdict="block",
                why=f"{ruling.why} Under --prompt nobody is there to approve it.",
                model_text="Permission denied because no interactive user response was available.",
            )
        elif self.settings.mode.name == "assisted" and self.settings.managed_at is None:
            why = "Assisted mode is not modelled. A model may approve the call in the user's place."
            call.trace.unknowns.append(Unknown("assisted", why, ruling.by.where or ENVIRONMENT))
        return ruling

    def after_block(self, call: ToolCall) -> None:
        if call.trace.decided_by == _ITS_OWN_CHECK:  # Case: commands/the-tool-refuses-some
            self._after_tool_error(call, call.told)

    def refused_by_user(self, call: ToolCall) -> str:
        if call.trace.decided_by.kind == "hook":
            reasons = (stage.answer.reason for stage in call.trace.stages if stage.verdict == "ask")
            return f"Denied by user via preToolUse hook prompt: {next(reasons, '')}"
        # Case: permission/refusal-ends-the-turn
        self.halt("The user's refusal ends the turn.")
        return "The user rejected this tool call."

    def after_tool(self, call: ToolCall) -> None:
        if call.name == "bash":
            # A non-zero exit is an ordinary result.
            # Case: post-tool/failure-event-is-for-tool-errors
            ending = f"<shellId: {self.shell_count} completed with exit code {exit_code(call)}>"
            call.told = call.told.removesuffix("\n") + "\n" + ending
            self.shell_count += 1
        elif call.error is not None:
            self._after_tool_error(call, call.error)
            return

        call.told = call.response or call.told or _default_output(call)
        answer = self.run_moment(
            "after_tool",
            call,
            toolName=call.name,
            toolArgs=call.input,
            toolResult=_tool_result(call.told),
        )
        if answer.output is not None:
            call.told = answer.output
        if answer.context and answer.feedback is None:
            encoded = "\n\n".join(answer.context).encode(errors="replace")
            context = encoded[:MAX_CONTEXT_BYTES].decode(errors="ignore")
            heading = f'Tool "{call.name}" succeeded. Additional guidance from postToolUse hooks'
            call.told += f"\n\n{heading}:\n{context}"

    def _after_tool_error(self, call: ToolCall, error: str) -> None:
        answer = self.run_moment(
            "tool_failure", call, toolName=call.name, toolArgs=call.input, error=error
        )
        heading = f'Tool "{call.name}" failed. Additional guidance from postToolUseFailure hooks'
        self._send_context(heading, answer, "postToolUseFailure")

    def after_batch(self, calls: Sequence[ToolCall]) -> None:
        hooks_ran = any(run.result for call in calls for run in call.trace.runs)
        if len(calls) > 1 and hooks_ran:
            self.stage(Stage("note", "Batch", BATCH_DIFFERENCE))


def _headers(fields: dict[str, Any], env: dict[str, str]) -> dict[str, str]:
    """An http hook's headers. A variable that is not in `allowedEnvVars` becomes empty."""

    def expand(variable: re.Match[str]) -> str:
        name = variable[1] or variable[2]
        if name not in fields.get("allowedEnvVars", ()):
            return ""
        return env.get(name, "")

    headers = fields.get("headers", {})
    return {name: re.sub(_VARIABLE, expand, value) for name, value in headers.items()}


def _tool_result(text: str) -> dict[str, str]:
    return {"resultType": "success", "textResultForLlm": text}


def _default_output(call: ToolCall) -> str:
    """What a file tool reports, where no output is scripted."""
    path = call.input.get("path")
    if call.name == "create":
        length = len(str(call.input.get("file_text", "")))
        return f"Created file {path} with {length} characters"
    if call.name == "edit":
        return f"File {path} updated with changes."
    return ""
