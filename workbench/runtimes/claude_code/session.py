"""A Claude Code session: what it does at each moment at which the engine calls it.

The sections follow a session's course: its start, prompts, tool calls, stops and subagents. The
last two hold what every event shares: starting a hook, and delivering its answer.
"""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench.engine.answers import INPUT_CHECK, Answer, Decider, Ruling, hook_ruling, rule_decider
from workbench.engine.calls import rewrite
from workbench.engine.dispatch import LEFT_OUT
from workbench.engine.jobs import Command, Job, Result
from workbench.engine.runtime import LoadedPolicy, Match, Standpoint
from workbench.engine.session import Session
from workbench.engine.settings import Hook, Rule, Setup
from workbench.engine.stages import HookRun, Stage
from workbench.engine.state import Agent, EventFiring, Replies, ToolCall, World, new_id
from workbench.engine.steps import Batch, Call, Event, Say, Step
from workbench.engine.trace import Kind, Trace
from workbench.errors import nearest
from workbench.runtimes.claude_code import (
    availability,
    classifier,
    conditions,
    handback,
    instructions,
    launching,
    models,
    monitor,
    plugins,
    servers,
    tools,
)
from workbench.runtimes.claude_code.documents import javascript_string
from workbench.runtimes.claude_code.installed import Plugin
from workbench.runtimes.claude_code.loading import ClaudeSettings
from workbench.runtimes.claude_code.model_texts import replace_output, tool_use_error, within_limit
from workbench.runtimes.claude_code.modes import Start
from workbench.runtimes.claude_code.permissions import (
    auto,
    bash_files,
    gate,
    paths,
    skills,
    updates,
)
from workbench.runtimes.claude_code.permissions.policy import Policy
from workbench.runtimes.claude_code.places import config_dir, folders_above
from workbench.runtimes.claude_code.tables import EVENTS
from workbench.runtimes.claude_code.transcript import Transcript
from workbench.runtimes.claude_code.variables import is_on
from workbench.runtimes.common.stopping import cap_stops

_STOP_CAP = 8
"""How many blocked stops in a row are obeyed."""
_NOTIFY_AFTER = 6
"""Seconds for which a permission prompt waits before Notification fires."""
_MKDIR_TIMEOUT = 10
_INTERRUPTED = "The user doesn't want to proceed with this tool use. The tool use was rejected."

_API_ERRORS = {
    401: "authentication_failed",
    403: "authentication_failed",
    404: "model_not_found",
    429: "rate_limit",
    529: "overloaded",
}
_RECORDED_API_STATUSES = (400, 429)
_COMMANDS_WITHOUT_EVENTS = (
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
_COMMAND_SOURCES = {
    "project": "projectSettings",
    "user": "userSettings",
    "managed": "policySettings",
    "plugin": "plugin",
}


def starting_policy(settings: ClaudeSettings, setup: Setup, home: Path, start: Start) -> Policy:
    """What the first call of a session is judged by."""
    variables = setup.env | {name: value for name, value in settings.env.items() if value}
    return Policy(
        rules=settings.loaded_rules,
        mode=start.mode,
        project=setup.project,
        cwd=setup.project,
        home=home,
        config_dir=config_dir(setup) or home / ".claude",
        extra_folders=list(settings.extra_folders),
        definitions=settings.definitions,
        read_fence=settings.read_fence,
        write_fence=settings.write_fence,
        classifier_modes=start.classifier_modes,
        classifies_all_shell=settings.mode_keys.classifies_all_shell,
        # Case: auto-mode/variable-leaves-a-critical-removal-to-the-classifier
        classifies_removals=is_on(variables.get("CLAUDE_CODE_DISABLE_DANGEROUS_RM_TIMEOUT", "")),
        has_terminal=setup.terminal or setup.options["interactive"],
    )


class ClaudeSession(Session):
    """One session of Claude Code.

    Attributes:
        policy: The permission rules and mode, and the current folder. Calls and hooks change them.
        invoked_skills: The skills and custom commands whose hooks are on.
        spent_hooks: The hooks with `once` that have run.
        known_files: The files that the model has read or written, and so may change.
        unsaved_files: The text of files that tools wrote, where the project is not to be changed.
        deferred: A call of the current reply is deferred.
        interrupted: A denial in the current reply interrupts the turn.
    """

    settings: ClaudeSettings

    def __init__(
        self, loaded: LoadedPolicy, world: World, steps: Sequence[Step], alone: bool
    ) -> None:
        super().__init__(loaded, world, steps, alone)
        self.agent.type = self.settings.agent
        start = self.settings.start(self.setup)
        self.model = start.model
        self.classifier = classifier.Classifier()
        self.handback = handback.Handback()
        self.prompt_id = new_id() if alone else None
        self.policy = starting_policy(self.settings, self.setup, self.host.home, start)
        self.invoked_skills: set[str] = set()
        self.spent_hooks: set[Hook] = set()
        self.known_files: set[str] = set()
        self.unsaved_files: dict[str, str] = {}
        self.deferred = False
        self.interrupted = False
        self._passed_by_managed: dict[str, dict[str, Any]] = {}  # each call's input, by its id
        # The managed round of each call, whose context waits until the other hooks start.
        self._held_context: dict[str, Stage] = {}
        self._plugin_data_folders: set[Path] = set()
        self._transcripts: dict[str, Transcript] = {}

    def _variable(self, name: str) -> str:
        """One of Claude Code's own variables, which the settings' `env` can set too."""
        # Case: settings/env-key-can-set-the-stop-cap
        return self.settings.env.get(name) or self.setup.env.get(name, "")

    def _is_on(self, name: str) -> bool:
        return is_on(self._variable(name))

    def begin(self, kind: Kind, title: str, subject: str = "") -> Trace:
        trace = super().begin(kind, title, subject)
        if trace.mode != self.policy.mode:  # a hook has changed it
            trace.about = trace.about._replace(mode=self.policy.mode)
        return trace

    def _has_managed_hooks(self, event: str) -> bool:
        return any(
            hook.event == event and hook.active and _is_managed(hook)
            for hook in self.settings.hooks
        )

    def _transcript(self, agent_id: str | None = None) -> Transcript:
        """A subagent's transcript, or else the main one."""
        name = f"agent-{agent_id}" if agent_id else self.id
        if name not in self._transcripts:
            common = {
                "isSidechain": bool(agent_id),
                "cwd": str(self.policy.cwd),
                "sessionId": self.id,
                "version": self.runtime.release,
            }
            transcript = Transcript(f"{self.host.scratch}/{name}.jsonl", common)
            self._transcripts.setdefault(name, transcript)  # another call's thread may be first
        return self._transcripts[name]

    # The start and the end

    def start(self) -> list[str]:
        if self.options["setup"]:  # Case: session/setup-runs-before-start-when-asked-for
            self.announce("Setup", trigger=self.options["setup"])
        first_prompt = self.announce("SessionStart").first_prompt
        self._send_agent_definition()
        self._load_instructions()
        # Case: session/start-initial-user-message-is-a-turn-of-its-own
        return [first_prompt] if first_prompt else []

    def _send_agent_definition(self) -> None:
        for definition in self.settings.definitions:
            if definition.kind == "agent" and definition.name == self.agent.type:
                self.tell("model", definition.body, "agent's definition")

    def _load_instructions(self, **overrides: str) -> None:
        if not self.settings.reads_instructions:
            return
        # Case: session/instructions-loaded-fires-for-each-eager-file
        folders = [*reversed(folders_above(self.setup)), self.setup.project]
        for file in instructions.at_start(folders, config_dir(self.setup), self.host):
            self.announce("InstructionsLoaded", **file.event_fields() | overrides)
            self.tell("model", file.text, self.setup.label(file.path))

    def play_event(self, step: Event) -> None:
        """Fire one event, and show the effects that would follow later in a conversation."""
        answer = self.announce(step.name, **step.fields)
        blocked = answer.decision == "block"
        if blocked and step.name == "PreToolUse":
            text = f"PreToolUse:{self.trace.subject} hook error: {answer.reason}"
            self.tell("model", text, step.name)
        elif blocked and step.name == "PermissionRequest":
            self.tell("model", answer.reason, step.name)
        elif blocked and step.fields.get("source") == "policy_settings":
            self.caveat("documented", "A change of managed policy cannot be blocked.")
            by = Decider("default", "managed policy")
            self.trace.rule(Ruling("allow", by, "Managed policy always applies."))
        elif EVENTS[step.name].is_stop:
            self._continue_for_context(self.trace.stages[0])

    def close(self) -> None:
        for transcript in self._transcripts.values():
            with suppress(FileNotFoundError):  # no hook has started
                os.unlink(transcript.path)

    # Prompts and slash commands

    def submit(self, text: str, replies: Sequence[Step]) -> bool:
        self.prompt_id = new_id()
        # Case: skills/allowed-tools-last-for-the-turn
        self.policy.rules = [rule for rule in self.policy.rules if not rule.source.kind]
        command = arguments = ""
        if text.startswith("/"):
            command, _, arguments = text[1:].strip().partition(" ")
        # Case: prompt/built-in-commands-skip-the-prompt-events
        if self._run_built_in(command, arguments.strip(), replies):
            return False

        unread_before = len(self.agent.unread)
        blocked = self.run_moment("prompt", prompt=text).decision == "block"
        invoked = skills.named(command, self.settings.definitions) if command else []
        # Case: prompt/submit-finishes-before-expansion
        if invoked and not blocked and not self.agent.halted:
            fields = self.example("UserPromptExpansion") | {
                "command_name": command,
                "command_args": arguments,
                "command_source": _COMMAND_SOURCES[invoked[0].layer],
                "prompt": text,
            }
            blocked = self.run_event("UserPromptExpansion", fields).verdict == "block"
        if blocked:  # Case: prompt/json-block-drops-all-context
            del self.agent.unread[unread_before:]
            return False

        self._transcript().add("user", text)
        self.tell("model", text, "prompt")
        self._invoke_skill(command, arguments)
        self._attach_mentions(text)
        # Case: prompt/continue-false-ends-the-turn-but-keeps-the-prompt
        return not self.agent.halted

    def _invoke_skill(self, name: str, arguments: str) -> None:
        """Give the model a skill's text, and switch its hooks and its rules on."""
        # Case: subagents/skill-hooks-last-for-the-rest-of-the-session
        for skill in skills.named(name, self.settings.definitions) if name else ():
            self.invoked_skills.add(skill.name)
            self.policy.rules += skills.rules_of(skill)
            self.tell("model", skill.body.replace("$ARGUMENTS", arguments), f"/{name}")

    def _attach_mentions(self, text: str) -> None:
        """Give the model the files that a prompt names with `@`."""
        # Case: prompt/file-mentions-can-be-switched-off
        if self._variable("CLAUDE_CODE_DISABLE_FILE_MENTIONS") in ("1", "true"):
            return
        for path, content in instructions.mentions(text, self.policy.cwd, self.host):
            # No hook sees these reads, so only a deny rule can stop one.
            # Case: payloads/mention-fires-no-tool-hook
            # Case: prompt/read-deny-rule-stops-a-file-mention
            if gate.refuse_early(self.policy, "Read", {"file_path": str(path)}) is None:
                self.known_files.add(str(path))
                self.tell("model", content, f"@{self.setup.label(path)}")

    def _run_built_in(self, command: str, argument: str, replies: Sequence[Step]) -> bool:
        """Carry out a built-in command. Returns whether this is one."""
        if command == "clear":
            self._clear()
        elif command == "compact":
            self._compact(argument, replies)
        elif command == "model":
            if argument:
                self._switch_model(argument)
        else:
            return command in _COMMANDS_WITHOUT_EVENTS
        return True

    def _clear(self) -> None:
        self.announce("SessionEnd", reason="clear")
        self.id = new_id()
        self.prompt_id = None
        self.agent.unread = []  # Case: session/clear-drops-earlier-context
        self.invoked_skills.clear()
        self.known_files.clear()
        self.announce("SessionStart", source="clear")

    def _compact(self, guidance: str, replies: Sequence[Step]) -> None:
        # Case: other-events/compact-order-of-events
        unread_before = len(self.agent.unread)
        answer = self.run_moment("before_compact", custom_instructions=guidance or None)
        if answer.decision == "block":
            return
        if not self.model_calls and not self.alone:
            self.stage(Stage("note", "Compaction", "There is no conversation to compact yet."))
            return
        del self.agent.unread[:unread_before]  # Case: other-events/compaction-drops-unread-context

        # A subagent with no type writes the summary, so SubagentStop fires.
        summary = _scripted_summary(replies)
        main_agent = self.agent
        self.agent = Agent(self.traces, "", "a" + new_id().replace("-", "")[:16])
        self.announce("SubagentStop", **self._stop_fields(summary))
        self.agent = main_agent

        self.tell("model", summary, "compaction")
        self.announce("SessionStart", source="compact", model=self.model.name)
        self.announce("PostCompact", compact_summary=summary)
        # Case: other-events/instructions-load-again-after-compaction
        self._load_instructions(load_reason="compact")

    def _switch_model(self, model: str) -> None:
        # Case: other-events/model-switch-fires-pre-then-post
        switch = {"from_model": self.model.name, "to_model": model, "requested_model": model}
        stage = self.run_event("PreModelSwitch", self.example("PreModelSwitch") | switch)
        if stage.verdict != "block":
            self.model = models.model_named(model, self.setup.env | self.settings.env)
            self.run_event("PostModelSwitch", self.example("PostModelSwitch") | switch)

    def ask_model(self, replies: Replies) -> Call | Batch | Say | None:
        status = self.options["api_status"]
        if status in (None, 200):
            return super().ask_model(replies)

        # Case: stop/api-error-fires-stop-failure-instead
        self.model_calls += 1
        self.model_reads()
        error = _API_ERRORS.get(status, "server_error" if status >= 500 else "unknown")
        detail = f"Request rejected ({status}) ·" if status == 429 else status
        message = f"API Error: {detail} scripted failure"
        self.announce("StopFailure", error=error, last_assistant_message=message)
        if status not in _RECORDED_API_STATUSES:
            self.caveat("documented", f"Status {status} is taken for the error {error}.")
        return None

    # A tool call: its input

    def change_folder(self, folder: Path) -> None:
        self.policy.cwd = folder

    def overlaps(self, call: ToolCall) -> bool:
        # Case: after-tool/batch-of-reading-calls-overlaps
        if call.name in ("Agent", "Task"):  # the workbench runs subagents one at a time
            return False
        input, problems = tools.check_input(call.name, call.input, drop_unknown=False)
        return not problems and gate.is_read_only(call.name, input)

    def _call_fields(self, call: ToolCall, **more: Any) -> dict[str, Any]:
        """The payload fields of an event about one call."""
        fields = {"tool_name": call.name, "tool_input": call.input, "tool_use_id": call.id, **more}
        if tools.is_mcp(call.name):
            fields["mcp_server"] = servers.describe(call.name, self.settings.servers)
        return fields

    def before_input_check(self, call: ToolCall) -> Answer:
        call.id = "toolu_" + call.id.replace("-", "")[:24]
        use = {"type": "tool_use", "id": call.id, "name": call.name, "input": call.input}
        self._transcript(self.agent.id).add("assistant", [use])
        call.name = tools.CURRENT_NAMES.get(call.name, call.name)
        # Case: auto-mode/subagents-own-mode-is-ignored
        if self.agent.id and self.policy.mode != "auto":
            call.trace.unknowns += availability.own_mode(self.agent.type, self.settings.definitions)

        # Case: managed/hooks-do-not-run-for-a-tool-that-is-not-there
        is_known = call.name in tools.TOOLS or tools.is_mcp(call.name)
        if (
            not self._has_managed_hooks("PreToolUse")
            or not is_known
            or gate.removes_tool(self.policy, call.name)
            or availability.refuse_tool(self.settings, self.agent.type, call.name)
        ):
            return Answer()
        # Case: managed/hooks-run-before-a-file-rule
        # Case: managed/hooks-run-before-the-input-check
        self.stage(Stage("note", "Managed", "Managed hooks run first, in a round of their own."))
        stage = self._run_guards(call, only=_is_managed)
        if stage.verdict == "block":  # Case: managed/block-skips-other-hooks
            for hook in self.settings.hooks:
                if hook.event == "PreToolUse" and not _is_managed(hook):
                    stage.runs.append(HookRun(hook, selection=LEFT_OUT))
        self._passed_by_managed[call.id] = dict(stage.answer.rewrite or call.input)
        return stage.answer

    def _has_valid_input(self, call: ToolCall) -> bool:
        _, problems = tools.check_input(call.name, call.input, drop_unknown=False)
        return not problems

    def check_input(self, call: ToolCall, rewritten: bool) -> Ruling | None:
        # Case: after-tool/events-of-an-unknown-tool
        if call.name not in tools.TOOLS and not tools.is_mcp(call.name):
            return _unknown_tool(call.name)
        if call.name == handback.TOOL and not self._must_hand_back:
            why = f"Only a subagent in auto mode has {handback.TOOL}."
            return _input_block(why, f"Error: No such tool available: {handback.TOOL}")
        if refusal := availability.refuse_tool(self.settings, self.agent.type, call.name):
            return refusal
        if refusal := self._check_switched_on(call.name):
            return refusal

        # Case: json-output/unknown-key-in-updated-input-is-dropped
        call.input, problems = tools.check_input(call.name, call.input, drop_unknown=rewritten)
        if problems:
            return _invalid_input(call, "; ".join(problems), rewritten)
        tools.make_paths_absolute(call.name, call.input, self.policy.cwd, self.host.home)

        if refusal := availability.refuse_name(self.settings, call.name, call.input):
            return refusal
        if refusal := gate.refuse_early(self.policy, call.name, call.input):
            return refusal
        # A call that is fired alone has no earlier step in which to read its file.
        if self.alone:
            return None
        if call.name in ("Write", "Edit", "NotebookEdit"):
            return self._check_file_change(call)
        if call.name == "Skill":
            name = skills.name_in(call.input)
            return availability.refuse_waiting_skill(self.policy, name, self.known_files)
        return None

    def _check_switched_on(self, name: str) -> Ruling | None:
        shell = tools.TOOLS[name].shell if name in tools.TOOLS else None
        variables = self.setup.env | self.settings.env
        if shell is None or not shell.switch or shell.is_switched_on(variables):
            return None
        where = f"Claude Code has {name} only on Windows, or with {shell.switch}=1."
        if self.alone:  # whoever fires such a call wants to know what would guard it
            self.caveat("documented", f"{where} It is taken to be there.")
            return None
        # Case: shell-tools/powershell-is-off-by-default
        return _input_block(where, f"Error: No such tool available: {name}")

    def _check_file_change(self, call: ToolCall) -> Ruling | None:
        """A file must be read before it is changed, and an edit must find its text."""
        # Case: permissions/notebook-must-be-read-first
        path = call.input.get("file_path") or call.input["notebook_path"]
        text = self._file_text(path)
        if text is None:
            return None
        if path not in self.known_files:
            error = "File has not been read yet. Read it first before writing to it."
            return _input_block("The file exists, and the model has not read it.", error)
        if call.name == "Edit" and call.input["old_string"] not in text:
            error = "String to replace not found in file."
            return _input_block("The text to replace is not in the file.", error)
        return None

    def _file_text(self, path: str) -> str | None:
        if path in self.unsaved_files:
            return self.unsaved_files[path]
        return self.host.read_file(Path(path))

    # A tool call: PreToolUse and permissions

    def before_tool(self, call: ToolCall) -> Answer:
        if managed := self._held_context.pop(call.id, None):
            self._send_context(managed.answer, f"PreToolUse:{call.name}", "PreToolUse")
        if self._passed_by_managed.get(call.id) == call.input:
            return self._run_guards(call, only=_is_not_managed).answer
        # Case: managed/hooks-run-again-for-a-path-made-absolute
        return self._run_guards(call, only=None).answer

    def _run_guards(self, call: ToolCall, only: Callable[[Hook], bool] | None) -> Stage:
        call.last_event = "PreToolUse"
        stage = self.run_event("PreToolUse", self._call_fields(call), call, only=only)
        if stage.verdict == "defer" and self.options["interactive"]:
            why = "An interactive session ignores defer."
            self.caveat("documented", why)
            for run in stage.runs:
                if run.answer.decision == "defer":
                    run.answer.decision = None
                    run.ignored = why
            stage.answer = self.runtime.merge(EVENTS["PreToolUse"], stage.runs)
            stage.verdict = stage.answer.decision
        return stage

    def block_text(self, call: ToolCall, answer: Answer) -> str:
        return f"PreToolUse:{call.name} hook error: {answer.reason or 'Blocked by hook'}"

    def after_block(self, call: ToolCall) -> None:
        # Case: managed/block-drops-its-context
        # Case: managed/context-is-dropped-when-a-file-rule-refuses
        if managed := self._held_context.pop(call.id, None):
            _drop_context(managed)

    def defer(self, call: ToolCall, ruling: Ruling) -> Ruling:
        if self.deferred:  # Case: json-output/second-defer-of-a-batch-is-blocked
            why = "Another call of this reply is already deferred, and only one can wait."
            return ruling._replace(verdict="block", why=why, model_text=why)
        self.deferred = True
        self.halt("The call waits, and the turn ends.")  # Case: json-output/defer-ends-the-turn
        return ruling

    def rules_for(self, call: ToolCall) -> list[Rule]:
        if not self._has_valid_input(call):  # a managed hook may be about to correct it
            return []
        return gate.matching_rules(self.policy, call.name, call.input)

    def standpoint(self) -> Standpoint:
        return super().standpoint()._replace(cwd=self.policy.cwd)

    def permit(self, call: ToolCall, hooks: Ruling | None) -> Ruling:
        if self.policy.mode not in self.policy.classifier_modes:
            return gate.decide(self.policy, call.name, call.input, hooks)
        ruling = auto.decide(self.policy, call.name, call.input, hooks)
        # Case: auto-mode/plan-mode-ends-a-run-of-refusals-only-by-the-classifier
        if ruling.verdict == "allow" and ruling is not hooks and self.policy.mode == "auto":
            self.classifier.note_allowed()
        return ruling

    def classify(self, call: ToolCall, ruling: Ruling) -> Ruling:
        return self.classifier.judge(call, ruling)

    def refused_by_user(self, call: ToolCall) -> str:
        if not call.trace.classified:
            return super().refused_by_user(call)
        # Case: auto-mode/permission-denied-changes-nothing
        self.run_event("PermissionDenied", self._call_fields(call, reason=classifier.REASON), call)
        return classifier.REFUSAL

    def request_permission(self, call: ToolCall) -> Ruling | None:
        answer = self._run_permission_request(call)
        # Case: permission-request/silence-leaves-it-to-the-user
        if answer.decision is None or answer.by is None:
            if self.settings.denies_prompts:
                return availability.deny_prompt(self.settings.denies_prompts)
            # Case: other-events/notification-after-a-long-wait
            if self.options["answer_after"] > _NOTIFY_AFTER:
                message = f"Claude needs your permission to use {call.name}"
                self.run_moment("notification", message=message)
            return None

        denial = answer.reason or "Permission denied by PermissionRequest hook"
        if answer.interrupt:  # Case: permission-request/interrupt-ends-the-turn
            denial = _INTERRUPTED  # Case: permission-request/interrupt-drops-the-message
            self.interrupted = True
            self.halt("The denial interrupts the turn.")
        call.last_event = "PermissionRequest"
        refusal = rewrite(self, call, answer)
        if refusal is None and answer.rewrite is not None:
            refusal = self._check_rewritten_request(call)
        if refusal:
            return refusal

        # Case: permission-request/added-allow-rule-covers-later-calls
        for update in answer.permission_updates or []:
            updates.apply(self.policy, update, answer.by)
        return hook_ruling(answer, denial)

    def _run_permission_request(self, call: ToolCall) -> Answer:
        suggestions = []
        # Suggestions judge the call a second time, so they are made only if a hook can read them.
        if any(hook.event == "PermissionRequest" for hook in self.settings.hooks):
            suggestions = gate.suggestions(self.policy, call.name, call.input)
        fields = self._call_fields(call, permission_suggestions=suggestions)
        del fields["tool_use_id"]  # Case: payloads/permission-request-bash
        # The hooks race the user, who sees the prompt meanwhile.
        wait_seconds = (
            None if self.alone or self.settings.denies_prompts else self.options["answer_after"]
        )
        return self.run_event("PermissionRequest", fields, call, wait_seconds=wait_seconds).answer

    def _check_rewritten_request(self, call: ToolCall) -> Ruling | None:
        """A deny rule, and an ask rule too, blocks what a PermissionRequest hook has rewritten."""
        # Case: permission-request/rewritten-request-is-blocked-by-an-ask-rule
        for rule in self.rules_for(call):
            if rule.behavior != "allow":
                why = (
                    f"The {rule.behavior} rule {rule.text} matches the rewritten input, "
                    "and nobody is asked again."
                )
                text = f"Permission to use {call.name} has been denied."
                return Ruling("block", rule_decider(rule), why, text)
        return None

    # A tool call: the stand-in tool, and what follows it

    def run_tool(self, call: ToolCall) -> None:
        # Case: json-output/continue-false-still-runs-the-call
        if call.pending_halt is not None:
            self._halt_for_hook(f"PreToolUse:{call.name}", call.pending_halt)
        if call.error is not None:
            return

        if call.name == handback.TOOL:
            stage = self.run_event("SubagentStop", self._stop_fields(call.input["message"]))
            self.handback.deliver(self, call, is_blocked=stage.verdict == "block")
            return

        path = before = None
        if call.name in ("Read", "Write", "Edit"):
            path = call.input["file_path"]
            before = self._file_text(path)
            self.known_files.add(path)
        call.response = tools.response(call.name, call.input, call.output, before)
        changes_file = call.name in ("Write", "Edit")
        if not (changes_file and call.output):  # their responses have no place for scripted output
            call.output = tools.model_text(call.name, call.response)

        if path and changes_file:
            self.unsaved_files[path] = tools.text_after(call.name, call.input, before)
            if self.host.write_file(Path(path), self.unsaved_files[path]):
                del self.unsaved_files[path]
        if call.name == "Skill":  # Case: subagents/skill-tool-registers-the-skills-hooks
            self._invoke_skill(skills.name_in(call.input), call.input.get("args", ""))

    def after_tool(self, call: ToolCall) -> None:
        # Case: permissions/assignment-asks-until-the-shell-has-started
        if tools.bash_command(call.name, call.input) is not None:
            self.policy.shell_started = True
        old_cwd = self.policy.cwd
        # In a subagent they run first, as on any other event.
        # Case: managed/post-tool-use-runs-first-in-a-subagent
        # Case: managed/post-tool-use-does-not-run-after-a-subagents-failure
        managed_last = self._has_managed_hooks("PostToolUse") and self.agent.id is None
        if call.error is None:
            self._follow_cd(call)
            fields = self._call_fields(call, tool_response=call.response, duration_ms=1)
            only = _is_not_managed if managed_last else None
            response = replace_output(call, self.run_event("PostToolUse", fields, call, only=only))
        else:  # Case: after-tool/events-of-a-call-that-fails
            fields = self._call_fields(call, error=call.error, is_interrupt=False, duration_ms=1)
            self.run_event("PostToolUseFailure", fields, call)
            # Case: managed/post-tool-use-also-runs-after-a-failure
            response = f"Error: {call.error}"

        if managed_last:
            self._run_managed_after_tool(call, response)
        if self.policy.cwd != old_cwd:
            self.run_event("CwdChanged", {"old_cwd": str(old_cwd), "new_cwd": str(self.policy.cwd)})

    def _follow_cd(self, call: ToolCall) -> None:
        stays = self._is_on("CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR")
        # Case: handlers/working-folder-follows-cd
        if call.name == "Bash" and "cd" in call.input["command"] and not stays:
            self.policy.cwd = bash_files.folder_after(self.policy, call.input["command"])

    def _run_managed_after_tool(self, call: ToolCall, response: Any) -> None:
        """Managed hooks enclose a call: they run first before it, and last after it."""
        # Case: managed/post-tool-use-sees-the-others-output
        # Case: managed/post-tool-use-does-not-see-the-others-rewrite
        fields = self._call_fields(call, tool_response=response, duration_ms=1)
        fields["tool_input"] = self._passed_by_managed.get(call.id, call.step.input)
        if call.error is not None:  # Case: managed/new-output-replaces-an-error
            call.response = tools.response(call.name, call.input, "", None)  # only for its shape
        stage = self.run_event("PostToolUse", fields, call, only=_is_managed)
        replace_output(call, stage, strict=True)

    def after_batch(self, calls: Sequence[ToolCall]) -> None:
        self.deferred = False
        self.agent.stops = 0  # Case: stop/tool-call-resets-the-count-of-blocks
        for call in calls:
            result = {
                "tool_use_id": call.id,
                "type": "tool_result",
                "content": call.told,
                "is_error": call.trace.outcome != "ran",
            }
            self._transcript(self.agent.id).add("user", [result])
        if self.interrupted:  # Case: other-events/interrupt-fires-instead-of-stop
            self.interrupted = False
            self.run_moment("interrupt")
        if self.agent.halted:
            return

        if not self.alone or len(calls) > 1:  # a single fired call keeps to one trace
            self.begin("event", "PostToolBatch")
        # Case: after-tool/batch-event-sees-the-original-input
        # Case: after-tool/batch-event-sees-the-replaced-output
        tool_calls = [
            {
                "tool_name": call.step.tool,
                "tool_input": call.step.input,
                "tool_use_id": call.id,
                "tool_response": call.told,
            }
            for call in calls
        ]
        stage = self.run_event("PostToolBatch", {"tool_calls": tool_calls})
        if stage.verdict == "block":  # Case: after-tool/batch-block-ends-the-turn
            self.halt("A PostToolBatch hook blocked the next model call.")

    # Stops and subagents

    def stop(self, text: str) -> bool:
        self._transcript(self.agent.id).add("assistant", [{"type": "text", "text": text}])
        # Case: prompt/message-display-fires-for-text-replies-only
        if text and not self.agent.id:
            display = {"turn_id": self.prompt_id or new_id(), "message_id": new_id(), "delta": text}
            self.run_event("MessageDisplay", self.example("MessageDisplay") | display)

        event = "SubagentStop" if self.agent.id else "Stop"
        stage = self.run_event(event, self._stop_fields(text))
        is_blocked = stage.verdict == "block" or self._continue_for_context(stage)
        if self._must_hand_back and self.handback.remind(self):
            return True
        if not is_blocked:
            return False

        # Case: stop/eight-blocks-are-honoured-and-the-ninth-is-not
        given = self._variable("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP")
        cap = int(given) if given.isdecimal() else _STOP_CAP
        if cap and self.agent.stops >= cap:  # Case: stop/cap-of-zero-means-no-cap
            why = (
                f"Claude Code obeys {cap} blocks in a row and overrides the next, so the turn ends."
            )
            cap_stops(self, why)
            return False
        return True

    @property
    def _must_hand_back(self) -> bool:
        # Case: auto-mode/handback-can-be-switched-off
        is_off = self._is_on("CLAUDE_CODE_DISABLE_SUBAGENT_HANDBACK")
        return self.agent.id is not None and self.policy.mode == "auto" and not is_off

    def _continue_for_context(self, stage: Stage) -> bool:
        """At a stop, context keeps the turn going as a block does. Returns whether it did."""
        # Case: stop/additional-context-continues-the-turn
        answer = stage.answer
        if answer.halt is not None or answer.decision or not answer.context:
            return False
        run = next(run for run in stage.runs if run.answer.context)
        run.continued_turn = True
        why = f"Hook {run.name} added context, which keeps the turn going."
        self.trace.rule(Ruling("block", Decider("hook", run.name, run.hook.where), why), stage)
        return True

    def _stop_fields(self, text: str) -> dict[str, Any]:
        fields = self.example("Stop")
        fields["stop_hook_active"] = self.agent.stop_hook_active
        fields["last_assistant_message"] = text
        if self.agent.id:
            fields["agent_id"] = self.agent.id
            fields["agent_type"] = self.agent.type
            fields["agent_transcript_path"] = self._transcript(self.agent.id).path
        return fields

    def start_subagent(self, call: ToolCall) -> None:
        self._transcript(self.agent.id).add("user", call.input["prompt"])
        self.announce("SubagentStart", agent_id=self.agent.id, agent_type=self.agent.type)
        self._send_agent_definition()

    # Selecting and starting a hook

    def runs_first(self, hook: Hook) -> bool:
        # Case: managed/hooks-run-first-except-on-post-tool-use
        return _is_managed(hook)  # on PostToolUse, `after_tool` may run them last

    def selects(self, hook: Hook, firing: EventFiring) -> Match:
        match = self._selects_by_name(hook, firing)
        as_bash = monitor.as_bash(firing)
        if match.selected or as_bash is None:
            return match
        # Case: shell-tools/bash-matcher-selects-monitor
        if self.runtime.matches(hook, "Monitor").selected:
            as_bash = as_bash._replace(subject="Monitor")  # only its `if` can be about Bash
        for_bash = self._selects_by_name(hook, as_bash)
        if not for_bash.selected or self._has_twin_for(hook, firing):
            return match
        why = f"{for_bash.why} A hook for Bash also starts for Monitor's command."
        return for_bash._replace(why=why)

    def _has_twin_for(self, hook: Hook, firing: EventFiring) -> bool:
        """Whether an equal hook selects the call by its own name, and so runs for both."""
        # Case: shell-tools/hook-for-bash-and-monitor-runs-once
        return any(
            (other.event, other.active) == (hook.event, True)
            and self.runtime.identity(other) == self.runtime.identity(hook)
            and self._selects_by_name(other, firing).selected
            for other in self.settings.hooks
        )

    def _selects_by_name(self, hook: Hook, firing: EventFiring) -> Match:
        if why := self._why_unavailable(hook, firing):
            return Match(False, why)
        match = super().selects(hook, firing)
        condition = hook.fields.get("if")
        if not match.selected or not condition:
            return match

        event = EVENTS[firing.event.name]
        input = firing.fields.get("tool_input")
        # Case: if-filter/hook-with-if-never-runs-on-other-events
        if not event.takes_if or not isinstance(input, dict):
            return Match(False, f'It has an "if", and such a handler never runs on {event.name}.')
        anchors = paths.Anchors(slash=self.setup.project, home=self.host.home, cwd=self.policy.cwd)
        return conditions.holds(condition, str(firing.fields.get("tool_name")), input, anchors)

    def _why_unavailable(self, hook: Hook, firing: EventFiring) -> str:
        """Why a hook cannot run now, whatever its matcher says. Empty if it can."""
        if hook.skill is not None and hook.skill not in self.invoked_skills:
            return f"It belongs to the skill {hook.skill}, which has not been invoked."
        # Case: subagents/frontmatter-hooks-last-while-the-agent-runs
        running_agent = firing.fields.get("agent_type", self.agent.type)
        if hook.agent is not None and hook.agent != running_agent:
            return f"It belongs to the agent {hook.agent}, which is not running."
        if hook in self.spent_hooks:
            return 'It has "once", and has run.'
        starting_up = hook.event == "Setup" or firing.fields.get("source") == "startup"
        if hook.type == "mcp_tool" and starting_up:
            return "No MCP server is connected yet at start-up."
        if hook.type == "http" and not launching.url_allowed(hook.fields["url"], self.settings):
            return "allowedHttpHookUrls does not list its URL."
        return ""

    def payload(self, hook: Hook, firing: EventFiring) -> dict[str, Any]:
        event = EVENTS[firing.event.name]
        common: dict[str, Any] = {
            "session_id": self.id,
            "transcript_path": self._transcript().path,
            "cwd": str(self.policy.cwd),
        }
        # A step that is fired alone stands for one in mid-turn, unless its event comes earlier.
        if self.prompt_id and not (self.alone and event.precedes_prompt):
            common["prompt_id"] = self.prompt_id
        if event.gets_mode:
            common["permission_mode"] = self.policy.mode
        # Case: subagents/agent-flag-sets-agent-type-but-no-agent-id
        if self.agent.id is not None:
            common["agent_id"] = self.agent.id
        if self.agent.type is not None:
            common["agent_type"] = self.agent.type
        if event.gets_model:
            if self.model.effort:  # Case: auto-mode/permission-denied-payload
                common["effort"] = {"level": self.model.effort}
            common["model"] = self.model.name
            common["context_window"] = {"context_window_size": self.model.context_window}
        common["hook_event_name"] = event.name
        as_bash = monitor.as_bash(firing)
        if as_bash and not self.runtime.matches(hook, "Monitor").selected:
            return common | as_bash.fields
        return common | firing.fields

    def environment(self, hook: Hook, firing: EventFiring) -> dict[str, str]:
        plugin = self.settings.plugin_of(hook)
        env = self._environment_of(plugin, hook, firing)
        # Case: session/env-file-is-offered-to-start-hooks-only
        if EVENTS[hook.event].gets_env_file:
            env["CLAUDE_ENV_FILE"] = str(self.host.scratch / "writable/session-env.sh")
        if plugin:  # Case: plugins/user-config-reaches-hooks
            for key, value in plugin.options.items():
                env[plugins.option_variable(key)] = javascript_string(value)
        elif hook.skill is not None:
            env["CLAUDE_PLUGIN_ROOT"] = str(hook.source.path.parent)
        return env

    def _environment_of(
        self, plugin: Plugin | None, hook: Hook, firing: EventFiring
    ) -> dict[str, str]:
        """What both hooks and MCP servers get. `plugin` is the one that they come with."""
        # Case: handlers/environment-of-a-hook
        inherited = super().environment(hook, firing)
        env = {name: value for name, value in inherited.items() if not name.startswith("OTEL_")}
        env["CLAUDE_PROJECT_DIR"] = str(self.setup.project)
        env["CLAUDECODE"] = "1"
        env["CLAUDE_CODE_SESSION_ID"] = self.id
        if plugin:  # Case: settings/plugin-hook-gets-its-root-and-data-folders
            data = self.host.home / ".claude/plugins/data" / re.sub(r"[^\w-]", "-", plugin.id)
            env["CLAUDE_PLUGIN_ROOT"] = str(plugin.root)
            env["CLAUDE_PLUGIN_DATA"] = str(data)
            self._make_plugin_data_folder(data, env)
        return env

    def _make_plugin_data_folder(self, folder: Path, env: dict[str, str]) -> None:
        """Make it with a command, as a hook would, so that the sandbox applies."""
        if folder in self._plugin_data_folders:
            return
        self._plugin_data_folders.add(folder)
        argv = ["mkdir", "-p", str(folder)]
        mkdir = Command(argv, stdin="", cwd=self.setup.project, env=env, timeout=_MKDIR_TIMEOUT)
        self.host.run(mkdir, self.over)

    def job(self, hook: Hook, firing: EventFiring) -> Job | Result:
        payload = self.payload(hook, firing)
        for transcript in list(self._transcripts.values()):
            transcript.flush()
        if hook.type == "mcp_tool":
            server = self.settings.servers.get(hook.fields["server"])
            env = self._environment_of(server.plugin if server else None, hook, firing)
            return launching.mcp_call(hook, payload, env, self.setup.project, server)
        if hook.fields.get("shell") == "powershell":
            self.caveat("documented", 'shell: "powershell" starts pwsh.')
        cwd = self.policy.cwd
        if not os.path.isdir(cwd):  # no tool really ran, so its `mkdir` made no folder
            self.caveat("unknown", f"{cwd} is not on disk, so hooks start in the project's root.")
            cwd = self.setup.project
        return launching.job(hook, payload, self.environment(hook, firing), cwd, self.settings)

    # Delivering what hooks said

    def deliver(self, firing: EventFiring, stage: Stage) -> None:
        event = EVENTS[firing.event.name]
        if monitor.as_bash(firing):
            self._restrict_hooks_for_bash(firing, stage)
        answer = stage.answer
        blocked = answer.decision == "block"
        label = f"{event.name}:{firing.subject}" if event.on_tools else event.name

        for text in answer.notices:
            self.tell("user", text, event.name)
        for run in stage.runs:
            if not run.hook.background:
                self._deliver_run(run, firing, label)
                self._spend_if_once(run, firing)
        if blocked and event.block_erases_prompt:  # Case: prompt/exit-2-erases-the-prompt
            text = answer.reason
            if "prompt" in firing.fields and not answer.hide_prompt:
                text += f"\n\nOriginal prompt: {firing.fields['prompt']}"
            self.tell("user", text, event.name)
            return
        if answer.retry:
            self._remind("The PermissionDenied hook indicated you may retry this tool call.", label)

        if firing.call and event.name == "PreToolUse" and firing.only is _is_managed:
            self._held_context[firing.call.id] = stage
        else:
            self._send_context(answer, label, event.name)
        if firing.call and event.name == "PreToolUse" and not blocked:
            # It counts only if the call gets to run.
            # Case: json-output/continue-false-and-the-users-refusal
            if answer.halt is not None:
                firing.call.pending_halt = answer.halt
        elif answer.halt is not None:
            self._halt_for_hook(label, answer.halt)
        elif firing.call and event.name == "PreToolUse" and firing.call.pending_halt is not None:
            # Case: managed/continue-false-and-a-later-block
            self._halt_for_hook(label, firing.call.pending_halt)

    def _restrict_hooks_for_bash(self, firing: EventFiring, stage: Stage) -> None:
        """Merge the answers about a Monitor call again, less what hooks for Bash may not say."""
        finished = [run for run in stage.runs if run.result and not run.hook.background]
        finished.sort(key=lambda run: run.duration or 0)
        for run in finished:
            if not self._selects_by_name(run.hook, firing).selected:
                monitor.keep_restrictions(run.answer)
        stage.answer = self.runtime.merge(firing.event, finished)
        stage.verdict = stage.answer.decision

    def _send_context(self, answer: Answer, label: str, source: str) -> None:
        for text in answer.context:  # Case: json-output/context-limit-is-per-hook
            context = within_limit(text, self.host.scratch)
            self._remind(f"{label} hook additional context: {context}", source)

    def _deliver_run(self, run: HookRun, firing: EventFiring, label: str) -> None:
        """Deliver the texts that each hook sends by itself, whichever decision stands."""
        event = EVENTS[firing.event.name]
        answer = run.answer
        # Case: after-tool/post-blocks-of-every-hook-are-shown
        if answer.feedback is not None:
            self._remind(f"{label} hook {answer.feedback}", run.name)
        # Case: stop/two-blocks-make-one-continuation
        if answer.decision == "block" and event.block_is_feedback:
            self.tell("model", f"{event.name} hook feedback:\n{answer.reason}", run.name)
        if answer.failure and not answer.decision:
            detail = (run.stderr or "").strip() or answer.failure
            self.tell("user", f"{label} hook error: {detail}", run.name)

    def _spend_if_once(self, run: HookRun, firing: EventFiring) -> None:
        hook = run.hook
        # Case: subagents/once-in-settings-is-ignored
        if not hook.fields.get("once") or hook.skill is None:
            return
        # Case: subagents/once-hook-stays-until-it-succeeds
        if run.result is None or run.answer.failure or run.answer.decision == "block":
            return
        # It is removed only if its matcher is exactly the subject.
        # Case: subagents/once-with-a-list-matcher-runs-every-time
        if (hook.matcher or "") == (firing.subject or ""):
            self.spent_hooks.add(hook)

    def deliver_late(self, run: HookRun) -> None:
        for text in run.answer.context:
            context = within_limit(text, self.host.scratch)
            self._remind(f"{run.hook.event} async hook: {context}", run.name)

    def _halt_for_hook(self, label: str, reason: str) -> None:
        # Case: json-output/stop-reason-reaches-the-model-next-turn
        self._remind(f"{label} hook stopped continuation: {reason}", label)
        self.tell("user", reason, label)
        self.halt(
            'A hook said "continue": false. That blocks nothing, but the model is not called again.'
        )

    def _remind(self, text: str, source: str) -> None:
        self.tell("model", f"<system-reminder>\n{text}\n</system-reminder>", source)


def _is_managed(hook: Hook) -> bool:
    # Case: managed/hooks-of-a-required-plugin-do-not-run-first
    return hook.layer == "managed"


def _is_not_managed(hook: Hook) -> bool:
    return not _is_managed(hook)


def _drop_context(stage: Stage) -> None:
    stage.answer.context = []
    for run in stage.runs:
        if run.answer.context:
            run.answer.context = []
            why = "Its context is dropped, since the call was blocked before other hooks started."
            run.answer.discarded.append(why)


def _scripted_summary(replies: Sequence[Step]) -> str:
    """What the model writes for a compaction: its first scripted text, if there is one."""
    texts = [step.text for step in replies if isinstance(step, Say)]
    if texts and texts[0]:
        return texts[0]
    return "<summary>done</summary>"


def _input_block(why: str, error: str) -> Ruling:
    return Ruling("block", INPUT_CHECK, why, tool_use_error(error))


def _unknown_tool(name: str) -> Ruling:
    why = f"Claude Code has no tool {name}."
    if guess := nearest(name, tools.TOOLS):
        why += f" Did you mean {guess}?"
    return _input_block(why, f"Error: No such tool available: {name}")


def _invalid_input(call: ToolCall, problems: str, rewritten: bool) -> Ruling:
    if rewritten:  # Case: json-output/invalid-updated-input-blocks
        return _input_block(
            f"The rewritten input does not fit {call.name}: {problems}.",
            f"{call.last_event} hook for {call.name} returned updatedInput that failed schema "
            f"validation: {problems}",
        )
    # Case: after-tool/events-of-a-call-with-invalid-input
    why = f"The input does not fit {call.name}: {problems}."
    return _input_block(why, f"InputValidationError: {problems}")
