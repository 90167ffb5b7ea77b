"""Cursor's events, tools, entry fields and options."""

from dataclasses import replace

from workbench.engine.tables import INPUT, PROJECT, TEXT, EventSpec, Intent, Reply, ToolSpec
from workbench.formats.schema import FieldSpec

TITLE = "Cursor"
VERSION = "2.0.0"
"""What hooks are given as Cursor's version. The manual describes no particular one."""
MCP = "MCP:"
TIMEOUT = 60.0
LOOP_LIMIT = 5

PERMISSION_HOOKS = (
    "preToolUse",
    "beforeShellExecution",
    "beforeMCPExecution",
    "beforeReadFile",
    "subagentStart",
    "beforeTabFileRead",
)
"""Where `permission` is read, and invalid output blocks."""

STOPS = ("stop", "subagentStop")

FIXED_SUBJECTS = {
    "beforeSubmitPrompt": "UserPromptSubmit",
    "beforeReadFile": "Read",
    "afterFileEdit": "Write",
    "stop": "Stop",
    "afterAgentResponse": "AgentResponse",
    "afterAgentThought": "AgentThought",
    "beforeTabFileRead": "TabRead",
    "afterTabFileEdit": "TabWrite",
}
"""Events whose matchers are tested on a word that never changes, and is not in the payload."""

CLAUDE_EVENTS = {
    "PreToolUse": "preToolUse",
    "PostToolUse": "postToolUse",
    "UserPromptSubmit": "beforeSubmitPrompt",
    "Stop": "stop",
    "SubagentStop": "subagentStop",
    "SessionStart": "sessionStart",
    "SessionEnd": "sessionEnd",
    "PreCompact": "preCompact",
}
UNSUPPORTED_TOOLS = ("Glob", "WebFetch", "WebSearch")
"""Claude Code's tools for which its hooks never run."""
CLAUDE_TOOLS = {"Shell": "Bash", "Write": "Edit"}
"""The other name by which the matchers of Claude Code's hooks know a tool."""

_FILE = f"{PROJECT}/src/app.py"
_PATH = {"path": "file_path"}
_SHELL = {"command": "npm test", "working_directory": PROJECT}
_CALL = {"tool_name": "Shell", "tool_input": _SHELL, "tool_use_id": "call_1", "cwd": PROJECT}
_MCP = {
    "tool_name": "create_issue",
    "tool_input": '{"title":"Fix the build"}',
    "mcp_server_name": "server",
}
_CONTENT = {"file_path": _FILE, "content": "print('hi')\n"}
_EDITS = {"file_path": _FILE, "edits": [{"old_string": "old", "new_string": "new"}]}
_TASK = {"subagent_type": "generalPurpose", "task": "Find the tests"}

_MESSAGES = {"user_message": TEXT, "agent_message": TEXT}
_ALLOW = Reply({"permission": "allow"})
_GUARD: dict[Intent, Reply] = {"block": Reply({"permission": "deny", **_MESSAGES}), "allow": _ALLOW}
_ASKS: dict[Intent, Reply] = _GUARD | {"ask": Reply({"permission": "ask", **_MESSAGES})}
_QUIET_GUARD: dict[Intent, Reply] = {
    "block": Reply({"permission": "deny", "user_message": TEXT}),
    "allow": _ALLOW,
}
_CONTEXT: dict[Intent, Reply] = {"context": Reply({"additional_context": TEXT})}
_FOLLOW_UP: dict[Intent, Reply] = {"block": Reply({"followup_message": TEXT})}


def _described(spec: EventSpec) -> EventSpec:
    if word := FIXED_SUBJECTS.get(spec.name):
        spec = replace(spec, subject="kind of event", subjects=(word,))
    return replace(spec, evidence="documented")


# fmt: off
EVENTS = {spec.name: _described(spec) for spec in (
    EventSpec(
        "sessionStart", "a conversation is created",
        {"session_id": "", "is_background_agent": False, "composer_mode": "agent"}, "session_start",
        at_start=True, says=_CONTEXT, awaited=False, note="`env` sets variables for later hooks. `continue: false` is ignored.",
    ),
    EventSpec(
        "beforeSubmitPrompt", "the user sends a prompt", {"prompt": "Fix the build", "attachments": []}, "prompt",
        prevents="the prompt", says={"block": Reply({"continue": False, "user_message": TEXT})},
        note="Of several hooks the last `continue` counts, so a later `true` undoes a `false`. Exit 2 always stands.",
    ),
    EventSpec(
        "preToolUse", "before any tool runs", _CALL | {"agent_message": ""}, "before_tool", "tool_name",
        on_tools=True, prevents="the call",
        says=_GUARD | {"rewrite": Reply({"permission": "allow", "updated_input": INPUT})},
        note="`ask` is accepted and not enforced: the call goes ahead.",
    ),
    EventSpec(
        "beforeShellExecution", "before a shell command", {"command": "npm test", "cwd": PROJECT, "sandbox": False},
        subject="command", prevents="the command", says=_ASKS, note="The matcher is searched for in the command.",
    ),
    EventSpec(
        "beforeMCPExecution", "before an MCP tool", _MCP | {"command": "server"}, prevents="the call", says=_ASKS,
        optional=("command", "url", "mcp_server_url"), note="`tool_input` is JSON in a string.",
    ),
    EventSpec(
        "beforeReadFile", "before the model gets a file", _CONTENT | {"attachments": []}, prevents="the read",
        says=_QUIET_GUARD,
    ),
    EventSpec(
        "subagentStart", "before a subagent starts",
        _TASK | {
            "subagent_id": "agent_1", "parent_conversation_id": "", "tool_call_id": "call_1",
            "subagent_model": "default", "is_parallel_worker": False, "git_branch": "main",
        },
        "subagent_start", "subagent_type", prevents="the subagent", says=_QUIET_GUARD, note="`ask` denies.",
    ),
    EventSpec(
        "afterShellExecution", "after a shell command",
        {"command": "npm test", "output": "ok\n", "duration": 1, "sandbox": False}, subject="command",
    ),
    EventSpec("afterMCPExecution", "after an MCP tool", _MCP | {"result_json": "{}", "duration": 1}),
    EventSpec("afterFileEdit", "after a file is written or edited", _EDITS),
    EventSpec(
        "postToolUse", "after any tool succeeds",
        _CALL | {"duration": 1, "tool_output": '{"exitCode":0,"stdout":"ok"}'}, "after_tool", "tool_name",
        on_tools=True, says=_CONTEXT,
        note="`tool_output` is JSON in a string. `updated_mcp_tool_output` replaces an MCP tool's output.",
    ),
    EventSpec(
        "postToolUseFailure", "after a tool fails, times out or is denied",
        _CALL | {"duration": 1, "error_message": "It failed", "failure_type": "error", "is_interrupt": False},
        "tool_failure", "tool_name", on_tools=True, says=_CONTEXT,
    ),
    EventSpec(
        "subagentStop", "a subagent ends",
        _TASK | {
            "status": "completed", "description": "Look around", "summary": "Done.", "duration_ms": 1,
            "message_count": 1, "tool_call_count": 0, "loop_count": 0, "modified_files": [],
            "agent_transcript_path": None,
        },
        "subagent_stop", "subagent_type", prevents="the stop", says=_FOLLOW_UP,
        note="A follow-up counts only if `status` is `completed`.",
    ),
    EventSpec("afterAgentThought", "the model has thought", {"text": "First, the tests.", "duration_ms": 1}),
    EventSpec("afterAgentResponse", "the model has answered", {"text": "Done."}),
    EventSpec(
        "stop", "the turn ends", {"status": "completed", "loop_count": 0}, "stop", prevents="the stop",
        says=_FOLLOW_UP, note="A follow-up is sent as the next user message, up to the hook's `loop_limit`.",
    ),
    EventSpec(
        "preCompact", "before compaction",
        {
            "trigger": "auto", "context_usage_percent": 85, "context_tokens": 170_000, "context_window_size": 200_000,
            "message_count": 40, "messages_to_compact": 30, "is_first_compaction": True,
        },
        "before_compact", note="`user_message` is shown to the user.",
    ),
    EventSpec(
        "sessionEnd", "a conversation ends",
        {
            "session_id": "", "reason": "completed", "duration_ms": 1, "is_background_agent": False,
            "final_status": "completed",
        },
        "session_end", optional=("error_message",), awaited=False,
    ),
    EventSpec(
        "beforeTabFileRead", "before inline completion reads a file", _CONTENT, prevents="the read",
        says={"block": Reply({"permission": "deny"}), "allow": _ALLOW},
    ),
    EventSpec("afterTabFileEdit", "after inline completion edits a file", _EDITS),
    EventSpec("workspaceOpen", "a workspace opens, outside any session", at_start=True, note="`pluginPaths` names plugins to load."),
)}

TOOLS = {spec.name: spec for spec in (
    ToolSpec("Shell", _SHELL, "bash", {"command": "command"}, ("working_directory",)),
    ToolSpec("Read", {"file_path": _FILE}, "read", _PATH),
    ToolSpec("Write", _CONTENT, "write", _PATH | {"content": "content"}),
    ToolSpec(
        "Edit", {"file_path": _FILE, "old_string": "old", "new_string": "new"}, "edit",
        _PATH | {"old": "old_string", "new": "new_string"}, seen_as="Write",
    ),
    ToolSpec(
        "Task", {"description": "Look around", "prompt": "Find the tests", "subagent_type": "generalPurpose"},
        "agent", {"prompt": "prompt", "type": "subagent_type"},
    ),
    ToolSpec("Grep"),
    ToolSpec("Delete"),
)}
# fmt: on

_COMMON = {
    "timeout": FieldSpec(float, "Seconds before it is cut off."),
    "failClosed": FieldSpec(
        bool, "A crash, a timeout, another exit code than 0 or 2, or no output blocks.", False
    ),
    "loop_limit": FieldSpec(
        (int, type(None)), "How many follow-ups it may cause; null for no limit.", LOOP_LIMIT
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
}

VARIABLES = {
    "CURSOR_PROJECT_DIR": "The project's path.",
    "CLAUDE_PROJECT_DIR": "The same.",
    "CURSOR_VERSION": "Cursor's version.",
    "CURSOR_USER_EMAIL": "The user's address, when signed in. The workbench does not set it.",
    "CURSOR_TRANSCRIPT_PATH": "The transcript's path, when one is kept. The workbench does not set it.",
    "CURSOR_CODE_REMOTE": "true in a remote workspace. The workbench does not set it.",
}
