"""Codex's events, tools, matcher rules, handler fields and options."""

from dataclasses import dataclass
from typing import Any

from workbench.engine.tables import (
    INPUT,
    PROJECT,
    TEXT,
    EventSpec,
    Intent,
    Reply,
    ShellUse,
    ToolSpec,
)
from workbench.engine.trace import Audience
from workbench.formats.schema import FieldSpec
from workbench.runtimes.common.matchers import MatcherRules

TITLE = "Codex"
RELEASE = "0.177.3"
TIMEOUT = 600
SPECIFIC = "hookSpecificOutput"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CodexEvent(EventSpec):
    """An event, with the columns that only Codex has.

    Attributes:
        omits: The common payload fields that it lacks.
        reason_to: Who gets the reason of a block.
        is_stop: A block keeps the turn going, and `continue: false` ends it.
        ignores_continue: Why `continue: false` has no effect, if it has none.
        allows_async: An `async` hook runs in the background.
        max_timeout: No hook gets more seconds than this, whatever its `timeout`.
    """

    omits: tuple[str, ...] = ()
    reason_to: Audience = "model"
    is_stop: bool = False
    ignores_continue: str = ""
    allows_async: bool = True
    max_timeout: int | None = None


def _specific(event: str, **fields: Any) -> Reply:
    return Reply({SPECIFIC: {"hookEventName": event, **fields}})


def _context(event: str) -> dict[Intent, Reply]:
    return {"context": _specific(event, additionalContext=TEXT)}


_BLOCKS: dict[Intent, Reply] = {"block": Reply(stderr=TEXT, exit_code=2)}
_TOOL = {"tool_name": "Bash", "tool_input": {"command": "npm test"}}
_CALL = _TOOL | {"tool_use_id": "call_5f1c0e6d2b7a4c39"}
_STOP = {"stop_hook_active": False, "last_assistant_message": "Done."}
_AGENT = {"agent_id": "019a2b3c-4d5e-7f60-8a9b-0c1d2e3f4a5b", "agent_type": "default"}
_AGENT_FIELDS = tuple(_AGENT)
_OPTIONAL_ON_CALLS = (*_AGENT, "tool_target_is_remote", "parent_tool_use_id", "workspace_cwd")
_TRIGGERS = ("manual", "auto")

_EVENTS = (
    CodexEvent(
        "SessionStart",
        "before the first turn",
        example={"source": "startup"},
        moment="session_start",
        subject="source",
        subjects=("startup", "resume", "clear", "compact", "fork"),
        says=_context("SessionStart"),
        stdout_to_model=True,
        at_start=True,
        omits=("turn_id",),
        note="`continue: false` drops the first prompt only. Plain text that starts with `[` or "
        "`{` is lost.",
    ),
    CodexEvent(
        "UserPromptSubmit",
        "when the user sends a prompt",
        example={"prompt": "Run the tests"},
        moment="prompt",
        prevents="the prompt",
        says=_BLOCKS | _context("UserPromptSubmit"),
        stdout_to_model=True,
        optional=_AGENT_FIELDS,
        reason_to="user",
        note="The model sees neither a blocked prompt nor the reason; context given with it is "
        "kept for the next turn.",
    ),
    CodexEvent(
        "PreToolUse",
        "before a tool",
        example=_CALL,
        moment="before_tool",
        subject="tool_name",
        on_tools=True,
        prevents="the call",
        says={
            **_BLOCKS,
            **_context("PreToolUse"),
            "rewrite": _specific("PreToolUse", permissionDecision="allow", updatedInput=INPUT),
        },
        optional=_OPTIONAL_ON_CALLS,
        note="`ask`, `allow` alone, a deny with no reason and `continue: false` are invalid, and "
        "the tool runs.",
    ),
    CodexEvent(
        "PermissionRequest",
        "when the user would be asked",
        example=_TOOL,
        moment="permission",
        subject="tool_name",
        on_tools=True,
        prevents="the call",
        says=_BLOCKS | {"allow": _specific("PermissionRequest", decision={"behavior": "allow"})},
        optional=_AGENT_FIELDS,
        note="Any deny wins, and silence asks the user. An answer with `updatedInput` is ignored.",
    ),
    CodexEvent(
        "PostToolUse",
        "after a tool, even a command that failed",
        example=_CALL | {"tool_response": "3 passed\n"},
        moment="after_tool",
        subject="tool_name",
        on_tools=True,
        says=_BLOCKS | _context("PostToolUse"),
        optional=_OPTIONAL_ON_CALLS,
        note="A block, or `continue: false`, replaces the tool's output, and the turn goes on.",
    ),
    CodexEvent(
        "Stop",
        "when the model ends its turn",
        example=_STOP,
        moment="stop",
        prevents="the stop",
        says=_BLOCKS,
        is_stop=True,
        note="There is no cap on blocks. `continue: false` from any hook beats them all.",
    ),
    CodexEvent(
        "SubagentStart",
        "when a subagent starts",
        example=_AGENT,
        moment="subagent_start",
        subject="agent_type",
        says=_context("SubagentStart"),
        stdout_to_model=True,
        ignores_continue='"continue": false does not stop a subagent from starting.',
        evidence="source",
    ),
    CodexEvent(
        "SubagentStop",
        "when a subagent ends its turn",
        example=_STOP | _AGENT | {"agent_transcript_path": None},
        moment="subagent_stop",
        subject="agent_type",
        prevents="the stop",
        says=_BLOCKS,
        is_stop=True,
        evidence="source",
    ),
    CodexEvent(
        "PreCompact",
        "before a compaction",
        example={"trigger": "manual"},
        moment="before_compact",
        subject="trigger",
        subjects=_TRIGGERS,
        prevents="the compaction",
        says={"block": Reply({"continue": False, "stopReason": TEXT})},
        optional=_AGENT_FIELDS,
        omits=("permission_mode",),
        reason_to="user",
        evidence="source",
        note="Only `continue: false` stops it; exit 2 does not.",
    ),
    CodexEvent(
        "PostCompact",
        "after a compaction",
        example={"trigger": "manual"},
        moment="after_compact",
        subject="trigger",
        subjects=_TRIGGERS,
        optional=_AGENT_FIELDS,
        omits=("permission_mode",),
        evidence="source",
        note="Only the keys that every event has are accepted.",
    ),
    CodexEvent(
        "Interrupt",
        "when the user interrupts a turn",
        moment="interrupt",
        timeout=1,
        max_timeout=3,
        evidence="source",
        note="Only `systemMessage` is accepted. A hook gets 3 seconds at most.",
    ),
    CodexEvent(
        "SessionEnd",
        "at the end",
        example={"reason": "other"},
        moment="session_end",
        subject="reason",
        subjects=("other",),
        handlers=("command",),
        timeout=1,
        max_timeout=3,  # Case: failures/session-end-is-cut-short
        allows_async=False,
        omits=("turn_id", "model", "permission_mode"),
        note="Output is not read. A hook gets 3 seconds at most, and is waited for even if "
        "`async`.",
    ),
)
EVENTS = {spec.name: spec for spec in _EVENTS}
UNMODELLED_EVENTS = ("PreModelRequest", "PostModelRequest")

_PATCH = "*** Begin Patch\n*** Add File: src/app.py\n+print('hi')\n*** End Patch\n"
_TOOLS = (
    ToolSpec("Bash", {"command": "npm test"}, action="bash", keys={"command": "command"}),
    ToolSpec("apply_patch", {"command": _PATCH}, action="edit"),
    ToolSpec(
        "spawn_agent",
        {"message": "Find the tests", "agent_type": "default"},
        action="agent",
        keys={"prompt": "message", "type": "agent_type"},
        optional=("agent_type",),
    ),
    ToolSpec(
        "write_stdin",
        {"session_id": 1000, "chars": "npm test\n"},
        optional=("chars", "yield_time_ms", "max_output_tokens"),
        shell=ShellUse("chars", feeds=True),
    ),
    ToolSpec("view_image", {"path": f"{PROJECT}/screenshot.png"}),
    ToolSpec("update_plan"),
    ToolSpec("request_user_input"),
    ToolSpec("send_input"),
    ToolSpec("wait_agent"),
    ToolSpec("resume_agent"),
    ToolSpec("close_agent"),
    ToolSpec("list_mcp_resources"),
    ToolSpec("list_mcp_resource_templates"),
    ToolSpec("read_mcp_resource"),
)
TOOLS = {spec.name: spec for spec in _TOOLS}
"""As hooks see them. The model knows `Bash` as `SHELL`, and its command as `cmd`."""
SHELL = "exec_command"
SANDBOX_PERMISSIONS = (None, "use_default", "require_escalated", "with_additional_permissions")
MCP_PREFIX = "mcp__"
ALIASES = {"apply_patch": ("Edit", "Write"), "spawn_agent": ("Agent",)}
"""Other names by which a matcher selects a tool."""

# Case: matchers/plain-names-are-exact-and-others-regex
NAME_LIST = r"[A-Za-z0-9_|]+"
MATCHERS = MatcherRules(name_list=NAME_LIST, dialect="re2")

CONTEXT_TOKENS = 2500
_NULL = type(None)
_COMMON_FIELDS = {
    "timeout": FieldSpec(
        (int, _NULL),
        "Whole seconds before it is cut off. With a fraction, the whole file is ignored.",
        default=TIMEOUT,
    ),
    "statusMessage": FieldSpec((str, _NULL), "Shown while it runs."),
}
HANDLERS = {
    "command": {
        "command": FieldSpec(str, "A command line for the user's shell.", required=True),
        "async": FieldSpec(bool, "Runs in the background, and cannot block.", default=False),
        "commandWindows": FieldSpec((str, _NULL), "The command line on Windows."),
        "additionalContextLimit": FieldSpec(
            (int, _NULL),
            "Tokens of context before it is cut; 0 is no limit.",
            default=CONTEXT_TOKENS,
        ),
        **_COMMON_FIELDS,
    },
    "mcp_tool": {
        "server": FieldSpec(str, "A server under mcp_servers in config.toml.", required=True),
        "tool": FieldSpec(str, "The name of the MCP server's tool.", required=True),
        "input": FieldSpec(dict, "The arguments, in which ${a.b} comes from the payload."),
        **_COMMON_FIELDS,
    },
}

FULL_ACCESS = "danger-full-access"
SANDBOX_MODES = ("read-only", "workspace-write", FULL_ACCESS)

OPTIONS = {
    "approval_policy": FieldSpec(
        str,
        "When the user is asked: never; for every command and patch; or for what a rule names, "
        "is dangerous or leaves the sandbox. By default as the settings say, or else on-request; "
        "in a scenario file, never.",
        choices=("never", "untrusted", "on-request"),
    ),
    "sandbox_mode": FieldSpec(
        str,
        "What may be written unasked. By default as the settings say, or else workspace-write; "
        "in a scenario file, danger-full-access.",
        choices=SANDBOX_MODES,
    ),
    "profile": FieldSpec(str, "As --profile NAME, which adds ~/.codex/NAME.config.toml."),
    "trust_project": FieldSpec(
        bool,
        "Whether the project is trusted; if not, its `.codex` does not load. With a home folder, "
        "a bench takes it from there.",
        default=True,
    ),
    "trust_hooks": FieldSpec(
        bool,
        "Every hook counts as reviewed; if not, only those with a stored hash run. With a home "
        "folder, a bench needs the hashes.",
        default=True,
    ),
    "plugins": FieldSpec(list, "Folders of installed plugins, each with a hooks/hooks.json."),
}

VARIABLES = {
    "PLUGIN_ROOT": "a plugin's folder; for its own hooks only",
    "PLUGIN_DATA": "a plugin's data folder; for its own hooks only",
    "CLAUDE_PLUGIN_ROOT": "a plugin's folder; for its own hooks only",
    "CLAUDE_PLUGIN_DATA": "a plugin's data folder; for its own hooks only",
}
