"""Codex's events, tools, handler fields and options."""

from typing import Any

from workbench.engine.tables import INPUT, PROJECT, TEXT, EventSpec, Intent, Reply, ToolSpec
from workbench.formats.schema import FieldSpec

TITLE = "Codex"
TIMEOUT = 600

WITHOUT_TURN = ("SessionStart", "SessionEnd")
WITHOUT_MODE = ("SessionEnd", "PreCompact", "PostCompact")


def _own(event: str, **fields: Any) -> Reply:
    return Reply({"hookSpecificOutput": {"hookEventName": event, **fields}})


def _context(event: str) -> dict[Intent, Reply]:
    return {"context": _own(event, additionalContext=TEXT)}


_BLOCKS: dict[Intent, Reply] = {"block": Reply(stderr=TEXT, exit_code=2)}
_TOOL = {"tool_name": "Bash", "tool_input": {"command": "npm test"}}
_CALL = _TOOL | {"tool_use_id": "call_5f1c0e6d2b7a4c39"}
_STOP = {"stop_hook_active": False, "last_assistant_message": "Done."}
_AGENT = {"agent_id": "019a2b3c-4d5e-7f60-8a9b-0c1d2e3f4a5b", "agent_type": "default"}
_PATCHING = (*_AGENT, "tool_target_is_remote", "parent_tool_use_id", "workspace_cwd")
_TRIGGERS = ("manual", "auto")

# fmt: off
_EVENTS = (
    EventSpec(
        "SessionStart", "before the first turn", {"source": "startup"}, "session_start", "source",
        ("startup", "resume", "clear", "compact", "fork"), says=_context("SessionStart"), stdout_to_model=True, at_start=True,
        note="`continue: false` drops the first prompt only. Plain text that starts with `[` or `{` is lost.",
    ),
    EventSpec(
        "UserPromptSubmit", "when the user sends a prompt", {"prompt": "Run the tests"}, "prompt",
        prevents="the prompt", says=_BLOCKS | _context("UserPromptSubmit"), stdout_to_model=True, optional=(*_AGENT,),
        note="The model sees neither a blocked prompt nor the reason; context given with it is kept for the next turn.",
    ),
    EventSpec(
        "PreToolUse", "before a tool", _CALL, "before_tool", "tool_name", on_tools=True, prevents="the call",
        says=_BLOCKS | _context("PreToolUse")
        | {"rewrite": _own("PreToolUse", permissionDecision="allow", updatedInput=INPUT)},
        optional=_PATCHING,
        note="`ask`, `allow` alone, a deny with no reason and `continue: false` are invalid, and the tool runs.",
    ),
    EventSpec(
        "PermissionRequest", "when the user would be asked", _TOOL, "permission", "tool_name", on_tools=True,
        prevents="the call", says=_BLOCKS | {"allow": _own("PermissionRequest", decision={"behavior": "allow"})},
        optional=(*_AGENT,), note="Any deny wins, and silence asks the user. `updatedInput` voids the answer.",
    ),
    EventSpec(
        "PostToolUse", "after a tool, even a command that failed", _CALL | {"tool_response": "3 passed\n"},
        "after_tool", "tool_name", on_tools=True, says=_BLOCKS | _context("PostToolUse"), optional=_PATCHING,
        note="A block, or `continue: false`, replaces the tool's output, and the turn goes on.",
    ),
    EventSpec(
        "Stop", "when the model ends its turn", _STOP, "stop", prevents="the stop", says=_BLOCKS,
        note="There is no cap on blocks. `continue: false` from any hook beats them all.",
    ),
    EventSpec(
        "SubagentStart", "when a subagent starts", _AGENT, "subagent_start", "agent_type",
        says=_context("SubagentStart"), stdout_to_model=True, evidence="source",
    ),
    EventSpec(
        "SubagentStop", "when a subagent ends its turn", _STOP | _AGENT | {"agent_transcript_path": None},
        "subagent_stop", "agent_type", prevents="the stop", says=_BLOCKS, evidence="source",
    ),
    EventSpec(
        "PreCompact", "before a compaction", {"trigger": "manual"}, "before_compact", "trigger", _TRIGGERS,
        prevents="the compaction", says={"block": Reply({"continue": False, "stopReason": TEXT})},
        optional=(*_AGENT,), evidence="source", note="Only `continue: false` stops it; exit 2 does not.",
    ),
    EventSpec(
        "PostCompact", "after a compaction", {"trigger": "manual"}, "after_compact", "trigger", _TRIGGERS,
        optional=(*_AGENT,), evidence="source", note="Only the keys that every event has are accepted.",
    ),
    EventSpec(
        "Interrupt", "when the user interrupts a turn", moment="interrupt", timeout=1, evidence="source",
        note="Only `systemMessage` is accepted. A hook gets 3 seconds at most.",
    ),
    EventSpec(
        "SessionEnd", "at the end", {"reason": "other"}, "session_end", "reason", ("other",), handlers=("command",),
        timeout=1, note="Output is not read. A hook gets 3 seconds at most, and is waited for even if `async`.",
    ),
)
_TOOLS = (
    ToolSpec("Bash", {"command": "npm test"}, "bash", {"command": "command"}),
    ToolSpec(
        "apply_patch", {"command": "*** Begin Patch\n*** Add File: src/app.py\n+print('hi')\n*** End Patch\n"}, "edit"
    ),
    ToolSpec(
        "spawn_agent", {"message": "Find the tests", "agent_type": "default"}, "agent",
        {"prompt": "message", "type": "agent_type"}, ("agent_type",),
    ),
    ToolSpec("view_image", {"path": f"{PROJECT}/screenshot.png"}),
)
_OTHERS = (
    "update_plan", "request_user_input", "send_input", "wait_agent", "resume_agent", "close_agent",
    "list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource",
)
# fmt: on

EVENTS = {spec.name: spec for spec in _EVENTS}
TOOLS = {spec.name: spec for spec in (*_TOOLS, *map(ToolSpec, _OTHERS))}
"""As hooks see them. The model knows `Bash` as `SHELL`, and its command as `cmd`."""
SHELL = "exec_command"
ALIASES = {"apply_patch": ("Edit", "Write"), "spawn_agent": ("Agent",)}
"""Other names by which a matcher selects a tool."""

_NULL = type(None)
_EVERY = {
    "timeout": FieldSpec((int, _NULL), "Whole seconds; a fraction voids the file.", TIMEOUT),
    "statusMessage": FieldSpec((str, _NULL), "Shown while it runs."),
}
HANDLERS = {
    "command": {
        "command": FieldSpec(str, "A command line for the user's shell.", required=True),
        "async": FieldSpec(bool, "Runs in the background, and cannot block.", False),
        "commandWindows": FieldSpec((str, _NULL), "The command line on Windows."),
        "additionalContextLimit": FieldSpec(
            (int, _NULL), "Tokens of context before it is cut; 0 is no limit.", 2500
        ),
        **_EVERY,
    },
    "mcp_tool": {
        "server": FieldSpec(str, "A server under mcp_servers in config.toml.", required=True),
        "tool": FieldSpec(str, "Its tool.", required=True),
        "input": FieldSpec(dict, "The arguments, in which ${a.b} comes from the payload."),
        **_EVERY,
    },
}

OPTIONS = {
    "approval_policy": FieldSpec(
        str,
        "When the user is asked: never; for every command and patch; or only for a dangerous command.",
        "never",
        ("never", "untrusted", "on-request"),
    ),
    "trust_project": FieldSpec(
        bool, "Whether the project is trusted; if not, its hooks do not load.", True
    ),
    "trust_hooks": FieldSpec(
        bool, "Every hook counts as reviewed; if not, only those with a stored hash run.", True
    ),
    "plugins": FieldSpec(list, "Folders of installed plugins, each with a hooks/hooks.json."),
}

VARIABLES = {
    "PLUGIN_ROOT": "a plugin's folder; for its own hooks only",
    "PLUGIN_DATA": "a plugin's data folder; for its own hooks only",
    "CLAUDE_PLUGIN_ROOT": "a plugin's folder; for its own hooks only",
    "CLAUDE_PLUGIN_DATA": "a plugin's data folder; for its own hooks only",
}
