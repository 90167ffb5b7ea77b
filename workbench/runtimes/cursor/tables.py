"""Cursor's events, tools, matcher rules, handler fields, options and variables."""

from dataclasses import dataclass, field, replace

from workbench.engine.tables import INPUT, PROJECT, TEXT, EventSpec, Intent, Reply, ToolSpec
from workbench.formats.schema import FieldSpec, Schema
from workbench.runtimes.common.matchers import MatcherRules

TITLE = "Cursor"
VERSION = "2.0.0"
"""What hooks are given as Cursor's version. The manual describes no particular one."""
MCP_PREFIX = "MCP:"
TIMEOUT = 60.0
CONTEXT_LIMIT = 10_000
LOOP_LIMIT = 5  # Case: stop/followup-is-limited-to-five

MATCHERS = MatcherRules(dialect="javascript")
CLAUDE_TOOLS = {"Bash": "Shell", "Edit": "Write", "Glob": None}
"""What the names in Claude Code's matchers become. None is left out, and others stay."""
LAYER_ORDER = ("managed", "project", "user", "claude-local", "claude-project", "claude-user")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CursorEvent(EventSpec):
    """One event.

    Attributes:
        outputs: The fields that it reads of a hook's output.
        fixed_subject: What matchers test, where that is a constant word and not in the payload.
        claude_name: The event in Claude Code's settings whose hooks it also runs.
    """

    outputs: Schema = field(default_factory=dict)
    fixed_subject: str = ""
    claude_name: str = ""

    @property
    def is_permission_hook(self) -> bool:
        """It reads `permission`, and invalid output blocks."""
        return "permission" in self.outputs

    @property
    def is_stop(self) -> bool:
        """A block is a follow-up message, which keeps the agent going."""
        return "followup_message" in self.outputs

    @property
    def can_deny(self) -> bool:
        """Exit 2 blocks, and so does a failure with `failClosed`."""
        return bool(self.prevents) and not self.is_stop


# Parts of payloads
_FILE = f"{PROJECT}/src/app.py"
_SHELL = {"command": "npm test", "cwd": PROJECT}
_CALL = {"tool_name": "Shell", "tool_input": _SHELL, "tool_use_id": "call_1", "cwd": PROJECT}
_MCP_CALL = {
    "tool_name": "create_issue",
    "tool_input": '{"title":"Fix the build"}',
    "mcp_server_name": "server",
}
_CONTENT = {"file_path": _FILE, "content": "print('hi')\n"}
_EDITS = {"file_path": _FILE, "edits": [{"old_string": "old", "new_string": "new"}]}
_TASK = {"subagent_type": "generalPurpose", "task": "Find the tests"}

# Replies that work
_MESSAGES = {"user_message": TEXT, "agent_message": TEXT}  # the SDK reads one, the manual the other
_ALLOW = Reply({"permission": "allow"})
_GUARD: dict[Intent, Reply] = {"block": Reply({"permission": "deny", **_MESSAGES}), "allow": _ALLOW}
_ASKS: dict[Intent, Reply] = _GUARD | {"ask": Reply({"permission": "ask", **_MESSAGES})}
_USER_ONLY_GUARD: dict[Intent, Reply] = {
    "block": Reply({"permission": "deny", "user_message": TEXT}),
    "allow": _ALLOW,
}
_CONTEXT: dict[Intent, Reply] = {"context": Reply({"additional_context": TEXT})}
_FOLLOW_UP: dict[Intent, Reply] = {"block": Reply({"followup_message": TEXT})}

# Fields of hooks' output
_ALLOW_DENY = {"permission": FieldSpec(str, choices=("allow", "deny"))}
_ALLOW_DENY_ASK = {"permission": FieldSpec(str, choices=("allow", "deny", "ask"))}
_USER_MESSAGE = {"user_message": FieldSpec(str)}
_PERMISSION_OUTPUT = _ALLOW_DENY_ASK | _USER_MESSAGE | {"agent_message": FieldSpec(str)}
_CONTEXT_OUTPUT = {"additional_context": FieldSpec(str)}
_FOLLOW_UP_OUTPUT = {"followup_message": FieldSpec(str)}

_EVENTS = (
    CursorEvent(
        "sessionStart",
        "a conversation is created",
        claude_name="SessionStart",
        example={"is_background_agent": False, "composer_mode": "agent"},
        moment="session_start",
        at_start=True,
        says=_CONTEXT,
        outputs=_CONTEXT_OUTPUT | {"env": FieldSpec(dict, items=str)},
        awaited=False,
        note="`env` sets variables for later hooks. `continue: false` is ignored.",
    ),
    CursorEvent(
        "beforeSubmitPrompt",
        "the user sends a prompt",
        claude_name="UserPromptSubmit",
        example={"prompt": "Fix the build", "attachments": []},
        moment="prompt",
        fixed_subject="UserPromptSubmit",
        prevents="the prompt",
        says={"block": Reply({"continue": False, "user_message": TEXT}), **_CONTEXT},
        outputs=_USER_MESSAGE | _CONTEXT_OUTPUT | {"continue": FieldSpec(bool)},
        note="One hook's `continue: false` stands, whatever the others say.",
    ),
    CursorEvent(
        "preToolUse",
        "before any tool runs",
        claude_name="PreToolUse",
        example=_CALL | {"agent_message": ""},
        moment="before_tool",
        subject="tool_name",
        on_tools=True,
        prevents="the call",
        says=_GUARD
        | _CONTEXT
        | {"rewrite": Reply({"permission": "allow", "updated_input": INPUT})},
        outputs=_PERMISSION_OUTPUT | _CONTEXT_OUTPUT | {"updated_input": FieldSpec(dict)},
        note="`ask` is accepted and not enforced: the call goes ahead.",
    ),
    CursorEvent(
        "beforeShellExecution",
        "before a shell command",
        example={"command": "npm test", "cwd": PROJECT, "sandbox": False},
        subject="command",
        prevents="the command",
        says=_ASKS,
        outputs=_PERMISSION_OUTPUT,
        optional=("tool_use_id",),
        note="The matcher is searched for in the command.",
    ),
    CursorEvent(
        "beforeMCPExecution",
        "before an MCP tool",
        example=_MCP_CALL | {"command": "server"},
        subject="tool_name",
        prevents="the call",
        says=_ASKS,
        outputs=_PERMISSION_OUTPUT,
        optional=("command", "url", "mcp_server_url"),
        note="`tool_input` is JSON in a string. Matchers see `MCP:` and the tool's name.",
    ),
    CursorEvent(
        "beforeReadFile",
        "before the model gets a file",
        example=_CONTENT | {"attachments": []},
        fixed_subject="Read",
        prevents="the read",
        says=_USER_ONLY_GUARD,
        outputs=_ALLOW_DENY | _USER_MESSAGE,
    ),
    CursorEvent(
        "subagentStart",
        "before a subagent starts",
        example={
            **_TASK,
            "subagent_id": "agent_1",
            "parent_conversation_id": "",
            "tool_call_id": "call_1",
            "subagent_model": "default",
            "is_parallel_worker": False,
            "git_branch": "main",
        },
        moment="subagent_start",
        subject="subagent_type",
        prevents="the subagent",
        says=_USER_ONLY_GUARD,
        outputs=_ALLOW_DENY_ASK | _USER_MESSAGE,
        note="`ask` denies.",
    ),
    CursorEvent(
        "afterShellExecution",
        "after a shell command",
        example={"command": "npm test", "output": "ok\n", "duration": 1, "sandbox": False},
        subject="command",
    ),
    CursorEvent(
        "afterMCPExecution",
        "after an MCP tool",
        example=_MCP_CALL | {"result_json": "{}", "duration": 1},
        subject="tool_name",
    ),
    CursorEvent(
        "afterFileEdit", "after a file is written or edited", example=_EDITS, fixed_subject="Write"
    ),
    CursorEvent(
        "postToolUse",
        "after any tool succeeds",
        claude_name="PostToolUse",
        example=_CALL | {"duration": 1, "tool_output": '{"exitCode":0,"stdout":"ok"}'},
        moment="after_tool",
        subject="tool_name",
        on_tools=True,
        says=_CONTEXT,
        outputs=_CONTEXT_OUTPUT | {"updated_mcp_tool_output": FieldSpec(dict)},
        note="`tool_output` is JSON in a string. "
        "`updated_mcp_tool_output` replaces an MCP tool's output.",
    ),
    CursorEvent(
        "postToolUseFailure",
        "after a tool fails, times out or is denied",
        example={
            **_CALL,
            "duration": 1,
            "error_message": "It failed",
            "failure_type": "error",
            "is_interrupt": False,
        },
        moment="tool_failure",
        subject="tool_name",
        on_tools=True,
        says=_CONTEXT,
        outputs=_CONTEXT_OUTPUT,
    ),
    CursorEvent(
        "subagentStop",
        "a subagent ends",
        claude_name="SubagentStop",
        example={
            **_TASK,
            "status": "completed",
            "description": "Look around",
            "summary": "Done.",
            "duration_ms": 1,
            "message_count": 1,
            "tool_call_count": 0,
            "loop_count": 0,
            "modified_files": [],
            "agent_transcript_path": None,
        },
        moment="subagent_stop",
        subject="subagent_type",
        prevents="the stop",
        says=_FOLLOW_UP,
        outputs=_FOLLOW_UP_OUTPUT,
        note="A follow-up counts only if `status` is `completed`.",
    ),
    CursorEvent(
        "afterAgentThought",
        "the model has thought",
        example={"text": "First, the tests.", "duration_ms": 1},
        fixed_subject="AgentThought",
    ),
    CursorEvent(
        "afterAgentResponse",
        "the model has answered",
        example={"text": "Done."},
        fixed_subject="AgentResponse",
    ),
    CursorEvent(
        "stop",
        "the turn ends",
        claude_name="Stop",
        example={"status": "completed", "loop_count": 0},
        moment="stop",
        fixed_subject="Stop",
        prevents="the stop",
        says=_FOLLOW_UP,
        outputs=_FOLLOW_UP_OUTPUT,
        note="A follow-up is sent as the next user message, up to the hook's `loop_limit`.",
    ),
    CursorEvent(
        "preCompact",
        "before compaction",
        claude_name="PreCompact",
        example={
            "trigger": "auto",
            "context_usage_percent": 85,
            "context_tokens": 170_000,
            "context_window_size": 200_000,
            "message_count": 40,
            "messages_to_compact": 30,
            "is_first_compaction": True,
        },
        moment="before_compact",
        outputs=_USER_MESSAGE,
        note="`user_message` is shown to the user.",
    ),
    CursorEvent(
        "sessionEnd",
        "a conversation ends",
        claude_name="SessionEnd",
        example={
            "reason": "completed",
            "duration_ms": 1,
            "is_background_agent": False,
            "final_status": "completed",
        },
        moment="session_end",
        optional=("error_message",),
        awaited=False,
    ),
    CursorEvent(
        "beforeTabFileRead",
        "before inline completion reads a file",
        example=_CONTENT,
        fixed_subject="TabRead",
        prevents="the read",
        says={"block": Reply({"permission": "deny"}), "allow": _ALLOW},
        outputs=_ALLOW_DENY,
    ),
    CursorEvent(
        "afterTabFileEdit",
        "after inline completion edits a file",
        example=_EDITS,
        fixed_subject="TabWrite",
    ),
    CursorEvent(
        "workspaceOpen",
        "a workspace opens, outside any session",
        at_start=True,
        outputs={"pluginPaths": FieldSpec(list)},
        note="`pluginPaths` names plugins to load.",
    ),
)


def _with_derived_columns(event: CursorEvent) -> CursorEvent:
    if event.fixed_subject:
        event = replace(event, subject="kind of event", subjects=(event.fixed_subject,))
    return replace(event, evidence="source")


EVENTS = {event.name: _with_derived_columns(event) for event in _EVENTS}
CLAUDE_EVENTS = {event.claude_name: event.name for event in _EVENTS if event.claude_name}

_TOOLS = (
    ToolSpec("Shell", _SHELL, action="bash", keys={"command": "command"}, optional=("cwd",)),
    ToolSpec("Read", {"file_path": _FILE}, action="read", keys={"path": "file_path"}),
    ToolSpec("Write", _CONTENT, action="write", keys={"path": "file_path", "content": "content"}),
    ToolSpec(
        "Edit",
        {"file_path": _FILE, "old_string": "old", "new_string": "new"},
        action="edit",
        keys={"path": "file_path", "old": "old_string", "new": "new_string"},
        seen_as="Write",
    ),
    ToolSpec(
        "Task",
        {
            "description": "Look around",
            "prompt": "Find the tests",
            "subagent_type": "generalPurpose",
        },
        action="agent",
        keys={"prompt": "prompt", "type": "subagent_type"},
    ),
    ToolSpec("Grep"),
    ToolSpec("Delete"),
)
TOOLS = {tool.name: tool for tool in _TOOLS}

_COMMON = {
    "timeout": FieldSpec(float, "Seconds before it is cut off.", positive=True),
    "failClosed": FieldSpec(
        bool, "A crash, a timeout, another exit code than 0 or 2, or no output blocks.", False
    ),
    "loop_limit": FieldSpec(
        (int, type(None)),
        "How many follow-ups it may cause; null for no limit.",
        LOOP_LIMIT,
        positive=True,
    ),
}
HANDLERS = {
    "command": {
        "command": FieldSpec(str, "A shell command, or a script's path.", required=True),
        **_COMMON,
    },
    "prompt": {
        "prompt": FieldSpec(
            str, "A question for a model; $ARGUMENTS stands for the payload.", required=True
        ),
        "model": FieldSpec(str, "The model that answers."),
        **_COMMON,
    },
}

OPTIONS = {
    "workspace_trusted": FieldSpec(
        bool, "The workspace is trusted, so the project's hooks load.", True
    ),
    "third_party_hooks": FieldSpec(bool, "Claude Code's settings are read too.", True),
    "heredoc_payload": FieldSpec(
        bool, "The payload arrives as a here-document, as reported for Cursor CLI.", False
    ),
}

VARIABLES = {
    "CURSOR_PROJECT_DIR": "The project's path.",
    "CLAUDE_PROJECT_DIR": "The project's path.",
    "CURSOR_VERSION": "Cursor's version.",
    "CURSOR_USER_EMAIL": "The user's address, when signed in. The workbench does not set it.",
    "CURSOR_TRANSCRIPT_PATH": (
        "The transcript's path, when one is kept. The workbench does not set it."
    ),
    "CURSOR_CODE_REMOTE": "true in a remote workspace. The workbench does not set it.",
}
