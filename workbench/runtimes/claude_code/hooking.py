"""A Claude Code session's dealings with hooks: which start, what they get, and where their texts go."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.engine.jobs import Command, Job, Result
from workbench.engine.runtime import Match
from workbench.engine.session import Session
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun, Stage
from workbench.engine.state import EventFiring, new_id
from workbench.runtimes.claude_code import events, launching
from workbench.runtimes.claude_code.places import config_dir
from workbench.runtimes.claude_code.transcript import Transcript

if TYPE_CHECKING:
    from workbench.runtimes.claude_code.permissions.gate import Permissions

CONTEXT_LIMIT, PREVIEW = 10_000, 2_000
_TOLD_OF_BLOCK = {
    "PreCompact",
    "PreModelSwitch",
    "PostToolBatch",
    "PreSkillShellCommand",
    "WorktreeCreate",
}
_TOLD_OF_BLOCK |= {"TaskCreated", "TaskCompleted", "TeammateIdle", "Stop", "SubagentStop"}


class Hooking(Session):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.model = "claude-sonnet-4-5"
        self.prompt_id = new_id() if self.alone else None
        self.cwd = self.setup.project
        self.mode: str = self.options["permission_mode"] or self.settings.extra["mode"]
        self.skills: set[str] = set()
        self.data_folders: set[Path] = set()
        self.spent: set[Hook] = set()
        self.transcripts: dict[str, Transcript] = {}
        self.agent.type = self.options["agent"]

    @cached_property
    def permissions(self) -> "Permissions":
        from workbench.runtimes.claude_code.permissions.gate import Permissions

        rules = [rule for rule in self.settings.rules if not rule.unloaded]
        config = config_dir(self.setup) or self.host.home / ".claude"
        return Permissions(
            rules,
            self.mode,
            self.setup.project,
            self.host.home,
            config,
            self.settings.extra["folders"],
        )

    def variable(self, name: str) -> str:
        return self.settings.env.get(name) or self.setup.env.get(name, "")

    def transcript(self, agent_id: str | None = None) -> Transcript:
        name = f"agent-{agent_id}" if agent_id else self.id
        if name not in self.transcripts:
            common = {"isSidechain": bool(agent_id), "cwd": str(self.cwd), "sessionId": self.id}
            path = self.host.scratch / f"{name}.jsonl"
            self.transcripts.setdefault(
                name, Transcript(path, common | {"version": self.runtime.release})
            )
        return self.transcripts[name]

    def close(self) -> None:
        for transcript in self.transcripts.values():
            transcript.path.unlink(missing_ok=True)

    def selects(self, hook: Hook, firing: EventFiring) -> Match:
        if why := self._dormant(hook, firing):
            return Match(False, why)
        match, condition = super().selects(hook, firing), hook.fields.get("if")
        if not match.selected or not condition:
            return match
        tool, input = firing.fields.get("tool_name"), firing.fields.get("tool_input")
        if firing.event.name not in events.FILTERED or not isinstance(input, dict):
            return Match(
                False, f'It has an "if", and such a handler never runs on {firing.event.name}.'
            )
        from workbench.runtimes.claude_code.conditions import holds

        return holds(condition, str(tool), input, self.setup.project, self.host.home, self.cwd)

    def _dormant(self, hook: Hook, firing: EventFiring) -> str:
        """Why a hook is out of play for now, whatever its matcher says."""
        if hook.skill is not None and hook.skill not in self.skills:
            return f"It belongs to the skill {hook.skill}, which has not been invoked."
        if hook.agent is not None and hook.agent != firing.fields.get(
            "agent_type", self.agent.type
        ):
            return f"It belongs to the agent {hook.agent}, which is not running."
        if hook in self.spent:
            return 'It has "once", and has run.'
        if hook.type == "mcp_tool" and (
            hook.event == "Setup" or firing.fields.get("source") == "startup"
        ):
            return "No MCP server is connected yet at start-up."
        if hook.type == "http" and not launching.url_allowed(hook.fields["url"], self.settings):
            return "allowedHttpHookUrls does not list its URL."
        return ""

    def payload(self, hook: Hook, firing: EventFiring) -> dict[str, Any]:
        name = firing.event.name
        starts = name in ("Setup", "SessionStart", "InstructionsLoaded")
        common = {
            "session_id": self.id,
            "transcript_path": str(self.transcript().path),
            "cwd": str(self.cwd),
            "prompt_id": None if self.alone and starts else self.prompt_id,
            "permission_mode": self.mode if name in events.WITH_MODE else None,
            "agent_id": self.agent.id,
            "agent_type": self.agent.type,
            "model": self.model if name in events.WITH_MODEL else None,
            "context_window": {"context_window_size": 200_000}
            if name in events.WITH_MODEL
            else None,
            "hook_event_name": name,
        }
        return {key: value for key, value in common.items() if value is not None} | firing.fields

    def environment(self, hook: Hook, firing: EventFiring) -> dict[str, str]:
        env = super().environment(hook, firing)
        if "OTEL_" in "".join(env):
            env = {name: value for name, value in env.items() if not name.startswith("OTEL_")}
        env |= {
            "CLAUDE_PROJECT_DIR": str(self.setup.project),
            "CLAUDECODE": "1",
            "CLAUDE_CODE_SESSION_ID": self.id,
        }
        if hook.event in events.WITH_ENV_FILE:
            env["CLAUDE_ENV_FILE"] = str(self.host.scratch / "writable/session-env.sh")
        if hook.plugin is not None:
            data = self.host.home / ".claude/plugins/data" / f"{Path(hook.plugin).name}-inline"
            env |= {"CLAUDE_PLUGIN_ROOT": str(hook.plugin_root), "CLAUDE_PLUGIN_DATA": str(data)}
            if (
                data not in self.data_folders
            ):  # made as a hook would make it, so that the sandbox applies
                self.data_folders.add(data)
                self.host.run(
                    Command(["mkdir", "-p", str(data)], "", self.setup.project, env, 10),
                    False,
                    self.over,
                )
        elif hook.skill is not None:
            env["CLAUDE_PLUGIN_ROOT"] = str(hook.source.path.parent)
        return env

    def job(self, hook: Hook, firing: EventFiring) -> Job | Result:
        payload = self.payload(hook, firing)
        for transcript in list(self.transcripts.values()):
            transcript.flush()
        if hook.fields.get("shell") == "powershell":
            self.caveat("documented", 'shell: "powershell" starts pwsh.')
        cwd = (
            self.cwd
            if self.cwd is self.setup.project or os.path.isdir(self.cwd)
            else self.setup.project
        )
        return launching.job(hook, payload, self.environment(hook, firing), cwd, self.settings)

    def deliver(self, firing: EventFiring, stage: Stage) -> None:
        name, answer = firing.event.name, stage.answer
        label = f"{name}:{firing.subject}" if firing.event.on_tools else name
        blocked = answer.decision == "block"
        for text in answer.notices:
            self.tell("user", text, name)
        for run in stage.runs:
            self._deliver_one(run, firing, label)
        if blocked and name in ("UserPromptSubmit", "UserPromptExpansion"):
            self.tell("user", answer.reason, name)
            return
        for text in answer.context:
            self.remind(f"{label} hook additional context: {self._within_limit(text)}", name)
        if firing.call and name == "PreToolUse" and not blocked:
            firing.call.pending_halt = answer.halt  # counts only if the call gets to run
        else:
            self.discontinue(label, answer.halt)

    def discontinue(self, label: str, reason: str | None) -> None:
        if reason is not None:
            self.remind(f"{label} hook stopped continuation: {reason}", label)
            self.tell("user", reason, label)
            self.halt(
                'A hook said "continue": false. That blocks nothing, but the model is not called again.'
            )

    def _deliver_one(self, run: HookRun, firing: EventFiring, label: str) -> None:
        name, answer = firing.event.name, run.answer
        if run.hook.background:
            return
        if answer.feedback is not None:
            self.remind(f"{label} hook {answer.feedback}", run.name)
        if answer.decision == "block" and name in _TOLD_OF_BLOCK:
            self.tell("model", f"{name} hook feedback:\n{answer.reason}", run.name)
        if answer.failure and not answer.decision:
            detail = (run.stderr or "").strip() or answer.failure
            self.tell("user", f"{label} hook error: {detail}", run.name)
        succeeded = run.result is not None and not answer.failure and answer.decision != "block"
        exact = (run.hook.matcher or "") == (firing.subject or "")
        if succeeded and exact and run.hook.fields.get("once") and run.hook.skill is not None:
            self.spent.add(run.hook)

    def deliver_late(self, run: HookRun) -> None:
        for text in run.answer.context:
            self.remind(f"{run.hook.event} async hook: {self._within_limit(text)}", run.name)

    def remind(self, text: str, source: str) -> None:
        self.tell("model", f"<system-reminder>\n{text}\n</system-reminder>", source)

    def _within_limit(self, text: str) -> str:
        """Overlong context is saved to a file, and the model gets its beginning."""
        units = text.encode("utf-16-le", "surrogatepass")
        if len(units) <= 2 * CONTEXT_LIMIT:
            return text
        preview = units[: 2 * PREVIEW].decode("utf-16-le", "ignore")
        if preview.rfind("\n") > PREVIEW / 2:
            preview = preview[: preview.rfind("\n")]
        path = self.host.scratch / f"hook-{new_id()}-additionalContext.txt"
        path.write_text(text, "utf-8", "replace")
        size = f"Output too large ({len(units) / 2048:.1f}KB). Full output saved to: {path}"
        return f"<persisted-output>\n{size}\n\nPreview (first 2KB):\n{preview}\n...\n</persisted-output>"
