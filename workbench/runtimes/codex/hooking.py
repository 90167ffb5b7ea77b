"""A Codex session's dealings with hooks: what they get, and where their texts go."""

import re
from typing import Any

from workbench.engine.jobs import Command, Job, McpCall, Result
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun, Stage
from workbench.engine.state import EventFiring, new_id
from workbench.formats.json_text import compact_json
from workbench.runtimes.codex.tables import HANDLERS, WITHOUT_MODE, WITHOUT_TURN
from workbench.runtimes.common.groups import value_at
from workbench.runtimes.common.stand_ins import EmptyTranscript

_TOKEN_BYTES = 4
_PLACEHOLDER = r"\$\{([^{}]+)\}"


class Hooking(EmptyTranscript):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.turn_id = new_id()

    def payload(self, hook: Hook, firing: EventFiring) -> dict[str, Any]:
        name = firing.event.name
        mode = "bypassPermissions" if self.options["approval_policy"] == "never" else "default"
        common = {
            "session_id": self.id,
            "turn_id": None if name in WITHOUT_TURN else self.turn_id,
            "agent_id": self.agent.id,
            "agent_type": self.agent.type,
            "transcript_path": str(self.transcript),
            "cwd": str(self.setup.project),
            "hook_event_name": name,
            "model": None if name == "SessionEnd" else "gpt-5.5",
            "permission_mode": None if name in WITHOUT_MODE else mode,
        }
        return {key: value for key, value in common.items() if value is not None} | firing.fields

    def job(self, hook: Hook, firing: EventFiring) -> Job | Result:
        payload, env = self.payload(hook, firing), self.environment(hook, firing)
        if hook.type == "mcp_tool":
            return self._mcp_call(hook, payload, env)
        command, own = hook.action, self._plugin_variables(hook)
        for name, value in own.items():
            command = command.replace(f"${{{name}}}", value)
        argv = [*self.runtime.shell, command]
        return Command(argv, compact_json(payload), self.setup.project, env | own, hook.timeout)

    def _plugin_variables(self, hook: Hook) -> dict[str, str]:
        if hook.layer != "plugin":
            return {}
        self.caveat("source", "A plugin's hooks were never recorded.")
        root = hook.source.path.parent.parent
        folders = {
            "PLUGIN_ROOT": root,
            "PLUGIN_DATA": self.host.home / ".codex/plugins/data" / root.name,
        }
        return {
            prefix + name: str(path) for name, path in folders.items() for prefix in ("", "CLAUDE_")
        }

    def _mcp_call(self, hook: Hook, payload: dict[str, Any], env: dict[str, str]) -> Job | Result:
        name = hook.fields["server"]
        server = self.settings.extra["servers"].get(name)
        if not isinstance(server, dict):
            return Result(
                "could not start", None, detail=f"No config.toml has the MCP server {name!r}."
            )
        if not isinstance(server.get("command"), str):
            return Result(
                "withheld",
                None,
                detail=f"The workbench calls only stdio servers, and {name!r} is none.",
            )
        try:
            arguments = compact_json(_filled(hook.fields.get("input", {}), payload))
        except KeyError as missing:
            return Result(
                "could not start",
                None,
                detail=f"Its input names {missing}, which the payload lacks.",
            )
        args, own = server.get("args"), server.get("env")
        argv = [server["command"], *map(str, args if isinstance(args, list) else ())]
        env |= {key: str(value) for key, value in (own if isinstance(own, dict) else {}).items()}
        return McpCall(argv, hook.fields["tool"], arguments, self.setup.project, env, hook.timeout)

    def deliver(self, firing: EventFiring, stage: Stage) -> None:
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
        given = hook.fields.get("additionalContextLimit") if hook.type == "command" else None
        tokens = HANDLERS["command"]["additionalContextLimit"].default if given is None else given
        data, room = text.encode(errors="replace"), tokens * _TOKEN_BYTES
        if not room or len(data) <= room:
            return text
        self.caveat(
            "source",
            f"Context is cut to about {tokens} tokens; the exact length was never recorded.",
        )
        path = self.host.scratch / f"hook-{new_id()}.txt"
        path.write_bytes(data)
        head, tail = (
            part.decode(errors="ignore") for part in (data[: room // 2], data[-room // 2 :])
        )
        cut = (len(data) - room) // _TOKEN_BYTES + 1
        return f"{head}…{cut} tokens truncated…{tail}\n\nFull hook output saved to: {path}"


def _filled(value: Any, payload: dict[str, Any]) -> Any:
    """Fill `${a.b}` from the payload; on its own, it keeps its value's type. Raises KeyError."""

    def lookup(found: re.Match[str]) -> Any:
        if (item := value_at(payload, *found[1].split("."))) is None:
            raise KeyError(found[1])
        return item

    def as_text(found: re.Match[str]) -> str:
        return item if isinstance(item := lookup(found), str) else compact_json(item)

    if isinstance(value, dict):
        return {key: _filled(item, payload) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, payload) for item in value]
    if not isinstance(value, str):
        return value
    whole = re.fullmatch(_PLACEHOLDER, value)
    return lookup(whole) if whole else re.sub(_PLACEHOLDER, as_text, value)
