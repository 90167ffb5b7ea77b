"""Claude Code's 35 events."""

from dataclasses import replace
from typing import Any

from workbench.engine.tables import INPUT, PROJECT, TEXT, EventSpec, Intent, Reply

GUARDS = ("PreToolUse", "PermissionRequest", "PreSkillShellCommand")
"""One bad entry under these voids its whole file."""

FILTERED = (
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "PostToolUseFailure",
    "PreSkillShellCommand",
)
"""Where `if` works; elsewhere a handler that has one never runs."""

WITH_MODEL = (
    *FILTERED,
    "PermissionDenied",
    "PostToolBatch",
    "Stop",
    "SubagentStop",
    "Interrupt",
    "StopFailure",
)
WITH_MODE = (*WITH_MODEL[:-1], "UserPromptSubmit", "UserPromptExpansion")
WITH_ENV_FILE = ("SessionStart", "Setup", "CwdChanged", "FileChanged")

FAILS_CLOSED = (
    *FILTERED,
    "PostToolBatch",
    "UserPromptSubmit",
    "UserPromptExpansion",
    "PreCompact",
    "PreModelSwitch",
    "TaskCreated",
)
"""Where `onFailure: "block"` has an effect."""

HALTS = (
    "PreToolUse",
    "PostToolUse",
    "PostToolBatch",
    "UserPromptSubmit",
    "UserPromptExpansion",
    "Stop",
    "SubagentStop",
    "TaskCompleted",
    "TeammateIdle",
)
"""Where `continue: false` ends the turn."""

_NO_JUDGES = ("command", "http", "mcp_tool")
_LOCAL = ("command", "mcp_tool")
_EXIT_2 = Reply(stderr=TEXT, exit_code=2)
_BLOCKS: dict[Intent, Reply] = {"block": _EXIT_2}


def _own(event: str, **fields: Any) -> Reply:
    return Reply({"hookSpecificOutput": {"hookEventName": event, **fields}})


def _context(event: str) -> dict[Intent, Reply]:
    return {"context": _own(event, additionalContext=TEXT)}


def _permission(decision: str) -> Reply:
    return _own("PreToolUse", permissionDecision=decision, permissionDecisionReason=TEXT)


_TOOL = {"tool_name": "Bash", "tool_input": {"command": "npm test"}}
_CALL = _TOOL | {"tool_use_id": "toolu_01A09q90qw90lq917835lq9"}
_STOP = {
    "stop_hook_active": False,
    "last_assistant_message": "Done.",
    "background_tasks": [],
    "session_crons": [],
}
_AGENT = {"agent_id": "a1b2c3d4e5f607182", "agent_type": "general-purpose"}
_TASK = {"task_id": "1", "task_subject": "Write tests", "task_description": "For the parser"}
_TEAM = ("teammate_name", "team_name")
_TRIGGERS = ("manual", "auto")
_SWITCH = {
    "from_model": "claude-sonnet-4-5",
    "to_model": "claude-opus-4-5",
    "requested_model": "claude-opus-4-5",
    "source": "command",
    "context_tokens": 0,
    "prompt_cache_warm": False,
    "cache_ttl": "5m",
    "estimated_cache_write_usd": 0,
    "pricing": "catalog",
}
_RESPONSE = {
    "stdout": "3 passed",
    "stderr": "",
    "interrupted": False,
    "isImage": False,
    "noOutputExpected": False,
}

# fmt: off
_EVENTS = (
    EventSpec(
        "Setup", "before SessionStart, only with the init or maintenance flag", {"trigger": "init"},
        subject="trigger", subjects=("init", "maintenance"), handlers=_LOCAL,
    ),
    EventSpec(
        "SessionStart", "at the start, on resuming, after /clear and after a compaction", {"source": "startup"},
        moment="session_start", at_start=True, subject="source", subjects=("startup", "resume", "clear", "compact", "fork"),
        says=_context("SessionStart"), stdout_to_model=True, handlers=_LOCAL, optional=("model", "session_title"),
        note="`initialUserMessage` becomes a turn of its own. `mcp_tool` handlers are not called at start-up.",
    ),
    EventSpec(
        "InstructionsLoaded", "for each instruction file that is read",
        {"file_path": f"{PROJECT}/CLAUDE.md", "memory_type": "Project", "load_reason": "session_start"},
        subject="load_reason", subjects=("session_start", "include", "nested_traversal", "path_glob_match", "compact"),
        handlers=_NO_JUDGES, optional=("globs", "trigger_file_path", "parent_file_path"), awaited=False, at_start=True,
    ),
    EventSpec(
        "UserPromptSubmit", "for each prompt, built-in commands aside", {"prompt": "Fix the failing test"},
        moment="prompt", prevents="the prompt", says=_BLOCKS | _context("UserPromptSubmit"),
        stdout_to_model=True, timeout=30, note="A blocked prompt leaves the model nothing, not even the reason.",
    ),
    EventSpec(
        "UserPromptExpansion", "for a typed custom command or skill, after UserPromptSubmit",
        {
            "expansion_type": "slash_command", "command_name": "review", "command_args": "src",
            "command_source": "projectSettings", "prompt": "/review src",
        },
        subject="command_name", prevents="the command", says=_BLOCKS | _context("UserPromptExpansion"),
        stdout_to_model=True,
    ),
    EventSpec(
        "PreToolUse", "before each valid tool call", _CALL,
        moment="before_tool", subject="tool_name", on_tools=True, prevents="the call", optional=("mcp_server",),
        says={
            "block": _permission("deny"), "ask": _permission("ask"), "allow": _permission("allow"),
            "rewrite": _own("PreToolUse", updatedInput=INPUT), **_context("PreToolUse"),
        },
        note="Exit 2 blocks too. Deny beats defer, which beats ask, which beats allow.",
    ),
    EventSpec(
        "PreSkillShellCommand", "for each !`command` in a skill's text, in place of PreToolUse",
        _CALL | {"command_name": "review", "command_source": "projectSettings", "invoked_by": "user"},
        subject="tool_name", subjects=("Bash",), prevents="the command", says=_BLOCKS,
    ),
    EventSpec(
        "PermissionRequest", "when the user is about to be asked", _TOOL | {"permission_suggestions": []},
        moment="permission", subject="tool_name", on_tools=True, prevents="the call", optional=("mcp_server",),
        says={
            "block": _own("PermissionRequest", decision={"behavior": "deny", "message": TEXT}),
            "allow": _own("PermissionRequest", decision={"behavior": "allow"}),
            "rewrite": _own("PermissionRequest", decision={"behavior": "allow", "updatedInput": INPUT}),
        },
        note="The first to decide wins, the user included. Exit 2 does nothing.",
    ),
    EventSpec(
        "PermissionDenied", "when auto mode refuses a call; never for rules, hooks or the user",
        _CALL | {"reason": "The classifier refused this call."},
        subject="tool_name", on_tools=True, evidence="documented",
    ),
    EventSpec(
        "PostToolUse", "after a call has succeeded", _CALL | {"tool_response": _RESPONSE, "duration_ms": 12},
        moment="after_tool", subject="tool_name", on_tools=True, says=_BLOCKS | _context("PostToolUse"),
        optional=("mcp_server",),
        note="A block undoes nothing: it is a message beside the output. `updatedToolOutput` replaces the output.",
    ),
    EventSpec(
        "PostToolUseFailure", "after a call has failed",
        _CALL | {"error": "Exit code 1", "is_interrupt": False, "duration_ms": 12},
        moment="tool_failure", subject="tool_name", on_tools=True, says=_BLOCKS | _context("PostToolUseFailure"),
        optional=("mcp_server",), note="A block is a message beside the error.",
    ),
    EventSpec(
        "PostToolBatch", "once for each reply with calls, after the last",
        {"tool_calls": [_CALL | {"tool_response": "3 passed"}]},
        moment="after_batch", prevents="the next model call", says=_BLOCKS | _context("PostToolBatch"),
    ),
    EventSpec(
        "MessageDisplay", "for each reply that has text, before Stop",
        {"turn_id": "turn_01", "message_id": "msg_01", "index": 0, "final": True, "delta": "Done."},
        handlers=_NO_JUDGES, timeout=10, note="`displayContent` changes the screen only.",
    ),
    EventSpec(
        "Notification", "when a permission prompt has waited six seconds, and for other notices",
        {"message": "Claude needs your permission to use Bash", "notification_type": "permission_prompt"},
        moment="notification", subject="notification_type", handlers=_NO_JUDGES, optional=("title",),
    ),
    EventSpec(
        "SubagentStart", "when a subagent starts", _AGENT,
        moment="subagent_start", subject="agent_type", says=_context("SubagentStart"), handlers=_NO_JUDGES,
    ),
    EventSpec(
        "SubagentStop", "when a subagent, or a compaction's summariser, answers",
        _AGENT | _STOP | {"agent_transcript_path": f"{PROJECT}/agent.jsonl"},
        moment="subagent_stop", subject="agent_type", prevents="the stop", says=_BLOCKS | _context("SubagentStop"),
    ),
    EventSpec(
        "TaskCreated", "inside a TaskCreate call", _TASK, prevents="the new task", says=_BLOCKS, optional=_TEAM,
    ),
    EventSpec(
        "TaskCompleted", "inside a TaskUpdate call that completes a task", _TASK,
        prevents="the task's completion", says=_BLOCKS, optional=_TEAM,
    ),
    EventSpec(
        "Stop", "when the main agent answers without a tool", _STOP,
        moment="stop", prevents="the stop", says=_BLOCKS | _context("Stop"),
        note="Context continues the turn too. Eight blocks in a row are obeyed, and the ninth is not.",
    ),
    EventSpec(
        "StopFailure", "in place of Stop, when the model call fails",
        {"error": "rate_limit", "last_assistant_message": "API Error: Request rejected (429)"},
        subject="error", handlers=_NO_JUDGES, optional=("error_details",), awaited=False,
        subjects=(
            "rate_limit", "overloaded", "server_error", "authentication_failed", "oauth_org_not_allowed",
            "billing_error", "invalid_request", "model_not_found", "max_output_tokens", "unknown",
        ),
    ),
    EventSpec(
        "Interrupt", "in place of Stop, when the turn is interrupted",
        {"source": "system", "reason": "permission_denied"},
        moment="interrupt", subject="source", subjects=("system", "user"), optional=("via",),
    ),
    EventSpec(
        "TeammateIdle", "when a teammate is about to idle", {"teammate_name": "tester", "team_name": "release"},
        prevents="the idling", says=_BLOCKS, evidence="documented",
    ),
    EventSpec(
        "ConfigChange", "when a settings file or a skill changes on disk",
        {"source": "local_settings", "file_path": f"{PROJECT}/.claude/settings.local.json"},
        subject="source", prevents="the change", says=_BLOCKS, handlers=_NO_JUDGES,
        subjects=("local_settings", "user_settings", "project_settings", "policy_settings", "skills"),
        note="A change of managed policy cannot be blocked.",
    ),
    EventSpec(
        "CwdChanged", "after a Bash cd", {"old_cwd": PROJECT, "new_cwd": f"{PROJECT}/src"},
        handlers=_NO_JUDGES, awaited=False, evidence="documented",
    ),
    EventSpec(
        "DirectoryAdded", "when a folder joins the session",
        {"directory": f"{PROJECT}/../library", "source": "slash_command"},
        subject="source", subjects=("slash_command", "register_repo_root"), handlers=_NO_JUDGES,
        evidence="documented",
    ),
    EventSpec(
        "FileChanged", "when a watched file changes", {"file_path": f"{PROJECT}/.env", "event": "change"},
        subject="file_path", handlers=_NO_JUDGES, note="The matcher names the files to watch, joined by bars.",
    ),
    EventSpec(
        "WorktreeCreate", "in place of git, when a worktree is to be made", {"name": "feature"},
        prevents="the worktree", says=_BLOCKS, handlers=_NO_JUDGES,
        note="The last line of stdout is the new folder. Any exit but 0 fails the call.",
    ),
    EventSpec(
        "WorktreeRemove", "when a worktree is removed", {"worktree_path": f"{PROJECT}/.claude/worktrees/feature"},
        handlers=_NO_JUDGES,
    ),
    EventSpec(
        "PreCompact", "before a compaction", {"trigger": "manual", "custom_instructions": None},
        moment="before_compact", subject="trigger", subjects=_TRIGGERS, prevents="the compaction",
        says=_BLOCKS | {"context": Reply(TEXT)}, stdout_to_model=True, handlers=_NO_JUDGES,
    ),
    EventSpec(
        "PostCompact", "as the last step of a compaction",
        {"trigger": "manual", "compact_summary": "<summary>done</summary>"},
        moment="after_compact", subject="trigger", subjects=_TRIGGERS, says={"context": Reply(TEXT)},
        stdout_to_model=True, handlers=_NO_JUDGES,
    ),
    EventSpec(
        "PreModelSwitch", "on /model", _SWITCH,
        subject="to_model", prevents="the switch", says=_BLOCKS, handlers=_NO_JUDGES, timeout=30,
        note="A timeout keeps the old model too.",
    ),
    EventSpec(
        "PostModelSwitch", "after the model was switched", _SWITCH,
        subject="to_model", says=_context("PostModelSwitch"), stdout_to_model=True, handlers=_NO_JUDGES, timeout=30,
    ),
    EventSpec(
        "Elicitation", "when an MCP server asks the user",
        {
            "mcp_server_name": "memory", "message": "Name?", "mode": "form",
            "requested_schema": {"type": "object", "properties": {"name": {"type": "string"}}},
        },
        subject="mcp_server_name", prevents="the question", says=_BLOCKS, handlers=_NO_JUDGES,
        optional=("url", "elicitation_id"), note="`action` and `content` answer for the user.",
    ),
    EventSpec(
        "ElicitationResult", "when the user has answered an MCP server",
        {"mcp_server_name": "memory", "mode": "form", "action": "decline"},
        subject="mcp_server_name", prevents="the answer", says=_BLOCKS, handlers=_NO_JUDGES,
        optional=("content", "elicitation_id"), note="`action` and `content` replace the user's answer.",
    ),
    EventSpec(
        "SessionEnd", "on exit and on /clear", {"reason": "other"},
        moment="session_end", subject="reason", handlers=_NO_JUDGES, timeout=1.5,
        subjects=("other", "clear", "resume", "logout", "prompt_input_exit", "bypass_permissions_disabled"),
    ),
)
# fmt: on

EVENTS = {
    spec.name: replace(spec, optional=(*spec.optional, "agent_id", "agent_type", "effort"))
    for spec in _EVENTS
}
