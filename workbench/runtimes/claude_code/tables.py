"""What Claude Code has: events, the fields of output, handlers and settings, and options."""

from dataclasses import dataclass, field, replace
from typing import Any

from workbench.engine.tables import INPUT, PROJECT, TEXT, EventSpec, Intent, Layer, Reply
from workbench.formats.schema import FieldSpec, Schema
from workbench.runtimes.common.matchers import MatcherRules

TITLE = "Claude Code"
RELEASE = "2.1.358"
MODES = ("default", "acceptEdits", "plan", "dontAsk", "bypassPermissions", "auto")

TIMEOUT = 600.0
"""In seconds, unless the handler, its type or its event has another."""
HANDLER_TIMEOUTS = {"prompt": 30.0, "agent": 60.0}

# Case: matchers/comma-list-matches-each-name-exactly
# Case: matchers/javascript-only-regex-syntax-works
MATCHERS = MatcherRules(name_list=r"[A-Za-z0-9_ ,|-]+", separators="|,", dialect="javascript")

LAYERS = {
    "project": Layer("project", ".claude/settings.json"),
    "local": Layer("project", ".claude/settings.local.json"),
    "user": Layer("home", ".claude/settings.json", "~/.claude/settings.json"),
    "managed": Layer("managed", "managed-settings.json", "/etc/claude-code/managed-settings.json"),
}

# A hook's JSON output

_TEXT = FieldSpec(str)
_FLAG = FieldSpec(bool)
_LIST = FieldSpec(list)
_OBJECT = FieldSpec(dict)
_ANY = FieldSpec((str, bool, float, list, dict, type(None)))

OUTPUT = {
    "continue": _FLAG,
    "suppressOutput": _FLAG,
    "stopReason": _TEXT,
    "systemMessage": _TEXT,
    "terminalSequence": _TEXT,
    "reason": _TEXT,
    # Case: json-output/top-level-decision-deny-is-void
    "decision": FieldSpec(str, choices=("approve", "block")),
    "hookSpecificOutput": FieldSpec(dict),
}
"""The top level, on every event. What `hookSpecificOutput` holds is each event's `output`."""

_PERMISSION = {
    "permissionDecision": FieldSpec(str, choices=("allow", "deny", "ask", "defer")),
    "permissionDecisionReason": _TEXT,
}
_REQUEST_DECISION = {
    "behavior": FieldSpec(str, choices=("allow", "deny"), required=True),
    "message": _TEXT,
    "interrupt": _FLAG,
    "updatedInput": _OBJECT,
    "updatedPermissions": _LIST,
}
_ELICITED = {
    "action": FieldSpec(str, choices=("accept", "decline", "cancel")),
    "content": _OBJECT,
}

# Events


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ClaudeEvent(EventSpec):
    """An event, with the columns that only Claude Code has.

    Attributes:
        output: The fields of its `hookSpecificOutput`, besides `additionalContext`.
        takes_specific: It has a `hookSpecificOutput`. If not, one that names it is invalid.
        is_guard: One invalid entry under it drops the whole file, and not only that entry.
        takes_if: A handler's `if` works. On other events a handler that has one never runs.
        fails_closed: `onFailure: "block"` works.
        can_halt: `continue: false` ends the turn.
        halt_drops_decision: A decision beside `continue: false` is ignored.
        halt_drops_context: Context beside `continue: false` is ignored.
        refusal_halts: A `prompt` handler's refusal ends the turn, unless it has `continueOnBlock`.
        block_is_feedback: The model gets the reason of each hook that blocks.
        block_erases_prompt: The user gets the reason of a block, and the model gets nothing.
        is_stop: An agent is about to stop, and a block keeps it going.
        forgives_missing_script: Exit 2 does not block if stderr looks as if the script were
            missing. This holds for the hooks of these layers, or with `True` for all.
        failure_to_model: The model gets the stderr of a hook that fails.
        exit_2_declines: Exit 2 declines an MCP server's question. This is only documented.
        gets_model: The payload has `model` and `context_window`.
        gets_mode: The payload has `permission_mode`.
        gets_env_file: Hooks get CLAUDE_ENV_FILE.
        precedes_prompt: It fires before the first prompt, and then has no `prompt_id`.
    """

    output: Schema = field(default_factory=dict)
    takes_specific: bool = True
    is_guard: bool = False
    takes_if: bool = False
    fails_closed: bool = False
    can_halt: bool = False
    halt_drops_decision: bool = False
    halt_drops_context: bool = False
    refusal_halts: bool = False
    block_is_feedback: bool = False
    block_erases_prompt: bool = False
    is_stop: bool = False
    forgives_missing_script: bool | tuple[str, ...] = False
    failure_to_model: bool = False
    exit_2_declines: bool = False
    gets_model: bool = False
    gets_mode: bool = False
    gets_env_file: bool = False
    precedes_prompt: bool = False


_NO_MODEL_HANDLERS = ("command", "http", "mcp_tool")
_LOCAL_HANDLERS = ("command", "mcp_tool")
_BLOCKS: dict[Intent, Reply] = {"block": Reply(stderr=TEXT, exit_code=2)}
# Exit 2 would not do for every reason. Case: stop/stop-exit-2-no-such-file
_BLOCKS_A_STOP: dict[Intent, Reply] = {"block": Reply({"decision": "block", "reason": TEXT})}


def _specific(event: str, **fields: Any) -> Reply:
    return Reply({"hookSpecificOutput": {"hookEventName": event, **fields}})


def _context(event: str) -> dict[Intent, Reply]:
    return {"context": _specific(event, additionalContext=TEXT)}


def _permission(decision: str) -> Reply:
    return _specific("PreToolUse", permissionDecision=decision, permissionDecisionReason=TEXT)


# Parts of the example payloads.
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

_EVENTS = (
    ClaudeEvent(
        "Setup",
        "before SessionStart, only with the init or maintenance flag",
        {"trigger": "init"},
        subject="trigger",
        subjects=("init", "maintenance"),
        handlers=_LOCAL_HANDLERS,
        gets_env_file=True,
        precedes_prompt=True,
    ),
    ClaudeEvent(
        "SessionStart",
        "at the start, on resuming, after /clear and after a compaction",
        {"source": "startup"},
        moment="session_start",
        at_start=True,
        subject="source",
        subjects=("startup", "resume", "clear", "compact", "fork"),
        says=_context("SessionStart"),
        stdout_to_model=True,
        handlers=_LOCAL_HANDLERS,
        optional=("model", "session_title"),
        note=(
            "`initialUserMessage` becomes a turn of its own. `mcp_tool` handlers are not "
            "called at start-up."
        ),
        output={
            "initialUserMessage": _TEXT,
            "sessionTitle": _TEXT,
            "watchPaths": _LIST,
            "reloadSkills": _FLAG,
        },
        gets_env_file=True,
        precedes_prompt=True,
    ),
    ClaudeEvent(
        "InstructionsLoaded",
        "for each instruction file that is read",
        {
            "file_path": f"{PROJECT}/CLAUDE.md",
            "memory_type": "Project",
            "load_reason": "session_start",
        },
        subject="load_reason",
        subjects=("session_start", "include", "nested_traversal", "path_glob_match", "compact"),
        handlers=_NO_MODEL_HANDLERS,
        optional=("globs", "trigger_file_path", "parent_file_path"),
        awaited=False,
        at_start=True,
        precedes_prompt=True,
        takes_specific=False,
    ),
    ClaudeEvent(
        "UserPromptSubmit",
        "for each prompt, built-in commands aside",
        {"prompt": "Fix the failing test"},
        moment="prompt",
        prevents="the prompt",
        forgives_missing_script=("plugin",),
        says=_BLOCKS | _context("UserPromptSubmit"),
        stdout_to_model=True,
        timeout=30,
        note="A blocked prompt leaves the model nothing, not even the reason.",
        output={"sessionTitle": _TEXT, "suppressOriginalPrompt": _FLAG},
        fails_closed=True,
        can_halt=True,
        halt_drops_decision=True,
        halt_drops_context=True,
        refusal_halts=True,
        block_erases_prompt=True,
        gets_mode=True,
    ),
    ClaudeEvent(
        "UserPromptExpansion",
        "for a typed custom command or skill, after UserPromptSubmit",
        {
            "expansion_type": "slash_command",
            "command_name": "review",
            "command_args": "src",
            "command_source": "projectSettings",
            "prompt": "/review src",
        },
        subject="command_name",
        prevents="the command",
        says=_BLOCKS | _context("UserPromptExpansion"),
        output={"suppressOriginalPrompt": _FLAG},
        stdout_to_model=True,
        fails_closed=True,
        can_halt=True,
        halt_drops_decision=True,
        halt_drops_context=True,
        refusal_halts=True,
        block_erases_prompt=True,
        gets_mode=True,
    ),
    ClaudeEvent(
        "PreToolUse",
        "before each valid tool call",
        _CALL,
        moment="before_tool",
        subject="tool_name",
        on_tools=True,
        prevents="the call",
        optional=("mcp_server",),
        says={
            "block": _permission("deny"),
            "ask": _permission("ask"),
            "allow": _permission("allow"),
            "rewrite": _specific("PreToolUse", updatedInput=INPUT),
            **_context("PreToolUse"),
        },
        note="If hooks disagree, the first of these answers wins: deny, defer, ask, allow.",
        output=_PERMISSION | {"updatedInput": _OBJECT},
        is_guard=True,
        takes_if=True,
        fails_closed=True,
        can_halt=True,
        refusal_halts=True,
        gets_model=True,
        gets_mode=True,
    ),
    ClaudeEvent(
        "PreSkillShellCommand",
        "for each !`command` in a skill's text, in place of PreToolUse",
        _CALL
        | {"command_name": "review", "command_source": "projectSettings", "invoked_by": "user"},
        subject="tool_name",
        subjects=("Bash",),
        prevents="the command",
        says=_BLOCKS,
        output=_PERMISSION,
        is_guard=True,
        takes_if=True,
        fails_closed=True,
        block_is_feedback=True,
        gets_model=True,
        gets_mode=True,
    ),
    ClaudeEvent(
        "PermissionRequest",
        "when the user is about to be asked",
        _TOOL | {"permission_suggestions": []},
        moment="permission",
        subject="tool_name",
        on_tools=True,
        prevents="the call",
        optional=("mcp_server",),
        says={
            "block": _specific("PermissionRequest", decision={"behavior": "deny", "message": TEXT}),
            "allow": _specific("PermissionRequest", decision={"behavior": "allow"}),
            "rewrite": _specific(
                "PermissionRequest", decision={"behavior": "allow", "updatedInput": INPUT}
            ),
        },
        note="The first to decide wins, the user included. Exit 2 does nothing.",
        output={"decision": FieldSpec(dict, fields=_REQUEST_DECISION, required=True)},
        is_guard=True,
        takes_if=True,
        fails_closed=True,
        gets_model=True,
        gets_mode=True,
    ),
    ClaudeEvent(
        "PermissionDenied",
        "when auto mode's classifier refuses a call; never for rules, hooks or the user",
        _CALL | {"reason": "Blocked by classifier"},
        subject="tool_name",
        on_tools=True,
        output={"retry": _FLAG},
        gets_model=True,
        gets_mode=True,
    ),
    ClaudeEvent(
        "PostToolUse",
        "after a call has succeeded",
        _CALL | {"tool_response": _RESPONSE, "duration_ms": 12},
        moment="after_tool",
        subject="tool_name",
        on_tools=True,
        says=_BLOCKS | _context("PostToolUse"),
        optional=("mcp_server",),
        note=(
            "A block undoes nothing: it is a message beside the output. `updatedToolOutput` "
            "replaces the output."
        ),
        output={"updatedToolOutput": _ANY, "updatedMCPToolOutput": _ANY},
        takes_if=True,
        fails_closed=True,
        can_halt=True,
        halt_drops_decision=True,
        halt_drops_context=True,
        refusal_halts=True,
        gets_model=True,
        gets_mode=True,
    ),
    ClaudeEvent(
        "PostToolUseFailure",
        "after a call has failed",
        _CALL | {"error": "Exit code 1", "is_interrupt": False, "duration_ms": 12},
        moment="tool_failure",
        subject="tool_name",
        on_tools=True,
        says=_BLOCKS | _context("PostToolUseFailure"),
        optional=("mcp_server",),
        note="A block is a message beside the error.",
        takes_if=True,
        fails_closed=True,
        gets_model=True,
        gets_mode=True,
    ),
    ClaudeEvent(
        "PostToolBatch",
        "once for each reply with calls, after the last",
        {"tool_calls": [_CALL | {"tool_response": "3 passed"}]},
        moment="after_batch",
        prevents="the next model call",
        says=_BLOCKS | _context("PostToolBatch"),
        fails_closed=True,
        can_halt=True,
        halt_drops_decision=True,
        refusal_halts=True,
        block_is_feedback=True,
        gets_model=True,
        gets_mode=True,
    ),
    ClaudeEvent(
        "MessageDisplay",
        "for each reply that has text, before Stop",
        {"turn_id": "turn_01", "message_id": "msg_01", "index": 0, "final": True, "delta": "Done."},
        handlers=_NO_MODEL_HANDLERS,
        timeout=10,
        note="`displayContent` changes the screen only.",
        output={"displayContent": _TEXT},
    ),
    ClaudeEvent(
        "Notification",
        "when a permission prompt has waited six seconds, and for other notices",
        {
            "message": "Claude needs your permission to use Bash",
            "notification_type": "permission_prompt",
        },
        moment="notification",
        subject="notification_type",
        handlers=_NO_MODEL_HANDLERS,
        optional=("title",),
    ),
    ClaudeEvent(
        "SubagentStart",
        "when a subagent starts",
        _AGENT,
        moment="subagent_start",
        subject="agent_type",
        says=_context("SubagentStart"),
        handlers=_NO_MODEL_HANDLERS,
    ),
    ClaudeEvent(
        "SubagentStop",
        "when a subagent, or a compaction's summariser, answers",
        _AGENT | _STOP | {"agent_transcript_path": f"{PROJECT}/agent.jsonl"},
        moment="subagent_stop",
        subject="agent_type",
        prevents="the stop",
        says=_BLOCKS_A_STOP | _context("SubagentStop"),
        can_halt=True,
        block_is_feedback=True,
        is_stop=True,
        forgives_missing_script=True,
        gets_model=True,
        gets_mode=True,
    ),
    ClaudeEvent(
        "TaskCreated",
        "inside a TaskCreate call",
        _TASK,
        prevents="the new task",
        says=_BLOCKS,
        optional=_TEAM,
        fails_closed=True,
        block_is_feedback=True,
        takes_specific=False,
    ),
    ClaudeEvent(
        "TaskCompleted",
        "inside a TaskUpdate call that completes a task",
        _TASK,
        prevents="the task's completion",
        forgives_missing_script=True,
        says=_BLOCKS,
        optional=_TEAM,
        can_halt=True,
        block_is_feedback=True,
        takes_specific=False,
    ),
    ClaudeEvent(
        "Stop",
        "when the main agent answers without a tool",
        _STOP,
        moment="stop",
        prevents="the stop",
        says=_BLOCKS_A_STOP | _context("Stop"),
        note=(
            "Context continues the turn too. Eight blocks in a row are obeyed, and the ninth "
            "is not. Exit 2 blocks too, unless stdout is empty and stderr has `no such file` or "
            "`can't open`, as the output of tests may."
        ),
        can_halt=True,
        block_is_feedback=True,
        is_stop=True,
        forgives_missing_script=True,
        gets_model=True,
        gets_mode=True,
    ),
    ClaudeEvent(
        "StopFailure",
        "in place of Stop, when the model call fails",
        {"error": "rate_limit", "last_assistant_message": "API Error: Request rejected (429)"},
        subject="error",
        handlers=_NO_MODEL_HANDLERS,
        optional=("error_details",),
        awaited=False,
        subjects=(
            "rate_limit",
            "overloaded",
            "server_error",
            "authentication_failed",
            "oauth_org_not_allowed",
            "billing_error",
            "invalid_request",
            "model_not_found",
            "max_output_tokens",
            "unknown",
        ),
        gets_model=True,
        takes_specific=False,
    ),
    ClaudeEvent(
        "Interrupt",
        "in place of Stop, when the turn is interrupted",
        {"source": "system", "reason": "permission_denied"},
        moment="interrupt",
        subject="source",
        subjects=("system", "user"),
        optional=("via",),
        gets_model=True,
        gets_mode=True,
        takes_specific=False,
    ),
    ClaudeEvent(
        "TeammateIdle",
        "when a teammate is about to idle",
        {"teammate_name": "tester", "team_name": "release"},
        prevents="the idling",
        says=_BLOCKS,
        evidence="documented",
        can_halt=True,
        block_is_feedback=True,
        takes_specific=False,
    ),
    ClaudeEvent(
        "ConfigChange",
        "when a settings file or a skill changes on disk",
        {"source": "local_settings", "file_path": f"{PROJECT}/.claude/settings.local.json"},
        subject="source",
        prevents="the change",
        says=_BLOCKS,
        handlers=_NO_MODEL_HANDLERS,
        subjects=(
            "local_settings",
            "user_settings",
            "project_settings",
            "policy_settings",
            "skills",
        ),
        note="A change of managed policy cannot be blocked.",
        takes_specific=False,
    ),
    ClaudeEvent(
        "CwdChanged",
        "after a Bash cd",
        {"old_cwd": PROJECT, "new_cwd": f"{PROJECT}/src"},
        handlers=_NO_MODEL_HANDLERS,
        awaited=False,
        evidence="documented",
        output={"watchPaths": _LIST},
        gets_env_file=True,
    ),
    ClaudeEvent(
        "DirectoryAdded",
        "when a folder joins the session",
        {"directory": f"{PROJECT}/../library", "source": "slash_command"},
        subject="source",
        subjects=("slash_command", "register_repo_root"),
        handlers=_NO_MODEL_HANDLERS,
        evidence="documented",
        takes_specific=False,
    ),
    ClaudeEvent(
        "FileChanged",
        "when a watched file changes",
        {"file_path": f"{PROJECT}/.env", "event": "change"},
        subject="file_path",
        handlers=_NO_MODEL_HANDLERS,
        note="The matcher names the files to watch, joined by bars.",
        output={"watchPaths": _LIST},
        gets_env_file=True,
    ),
    ClaudeEvent(
        "WorktreeCreate",
        "in place of git, when a worktree is to be made",
        {"name": "feature"},
        prevents="the worktree",
        says=_BLOCKS,
        handlers=_NO_MODEL_HANDLERS,
        note="The last line of stdout is the new folder. Any exit but 0 fails the call.",
        output={"worktreePath": FieldSpec(str, required=True)},
        block_is_feedback=True,
    ),
    ClaudeEvent(
        "WorktreeRemove",
        "when a worktree is removed",
        {"worktree_path": f"{PROJECT}/.claude/worktrees/feature"},
        handlers=_NO_MODEL_HANDLERS,
        takes_specific=False,
    ),
    ClaudeEvent(
        "PreCompact",
        "before a compaction",
        {"trigger": "manual", "custom_instructions": None},
        moment="before_compact",
        subject="trigger",
        subjects=_TRIGGERS,
        prevents="the compaction",
        failure_to_model=True,
        says=_BLOCKS | {"context": Reply(TEXT)},
        stdout_to_model=True,
        handlers=_NO_MODEL_HANDLERS,
        fails_closed=True,
        block_is_feedback=True,
        takes_specific=False,
    ),
    ClaudeEvent(
        "PostCompact",
        "as the last step of a compaction",
        {"trigger": "manual", "compact_summary": "<summary>done</summary>"},
        moment="after_compact",
        failure_to_model=True,
        subject="trigger",
        subjects=_TRIGGERS,
        says={"context": Reply(TEXT)},
        stdout_to_model=True,
        handlers=_NO_MODEL_HANDLERS,
        takes_specific=False,
    ),
    ClaudeEvent(
        "PreModelSwitch",
        "on /model",
        _SWITCH,
        subject="to_model",
        prevents="the switch",
        failure_to_model=True,
        says=_BLOCKS,
        handlers=_NO_MODEL_HANDLERS,
        timeout=30,
        note="A timeout keeps the old model too.",
        output=_PERMISSION,
        fails_closed=True,
        block_is_feedback=True,
    ),
    ClaudeEvent(
        "PostModelSwitch",
        "after the model was switched",
        _SWITCH,
        subject="to_model",
        says=_context("PostModelSwitch"),
        stdout_to_model=True,
        handlers=_NO_MODEL_HANDLERS,
        timeout=30,
    ),
    ClaudeEvent(
        "Elicitation",
        "when an MCP server asks the user",
        {
            "mcp_server_name": "memory",
            "message": "Name?",
            "mode": "form",
            "requested_schema": {"type": "object", "properties": {"name": {"type": "string"}}},
        },
        subject="mcp_server_name",
        prevents="the question",
        says=_BLOCKS,
        handlers=_NO_MODEL_HANDLERS,
        optional=("url", "elicitation_id"),
        note="`action` and `content` answer for the user.",
        output=_ELICITED,
        exit_2_declines=True,
    ),
    ClaudeEvent(
        "ElicitationResult",
        "when the user has answered an MCP server",
        {"mcp_server_name": "memory", "mode": "form", "action": "decline"},
        subject="mcp_server_name",
        prevents="the answer",
        says=_BLOCKS,
        handlers=_NO_MODEL_HANDLERS,
        optional=("content", "elicitation_id"),
        note="`action` and `content` replace the user's answer.",
        output=_ELICITED,
        exit_2_declines=True,
    ),
    ClaudeEvent(
        "SessionEnd",
        "on exit and on /clear",
        {"reason": "other"},
        moment="session_end",
        subject="reason",
        handlers=_NO_MODEL_HANDLERS,
        timeout=1.5,
        subjects=(
            "other",
            "clear",
            "resume",
            "logout",
            "prompt_input_exit",
            "bypass_permissions_disabled",
        ),
        takes_specific=False,
    ),
)

_OPTIONAL_EVERYWHERE = ("agent_id", "agent_type", "effort")
EVENTS = {
    event.name: replace(event, optional=event.optional + _OPTIONAL_EVERYWHERE) for event in _EVENTS
}

# Handlers

_COMMON_FIELDS = {
    "if": FieldSpec(
        str,
        "One permission rule, such as Bash(git *); the hook starts only for calls that match it.",
        events=tuple(event.name for event in _EVENTS if event.takes_if),
    ),
    "timeout": FieldSpec(
        float,
        f"Seconds before it is cut off, above 0. By default {TIMEOUT:g}, and less for some events "
        "and for `prompt` and `agent` handlers.",
    ),
    "statusMessage": FieldSpec(str, "Shown while it runs."),
    "once": FieldSpec(bool, "In a skill, removes the hook after its first success."),
    "onFailure": FieldSpec(
        str,
        "Whether a crash or a timeout blocks.",
        default="continue",
        choices=("continue", "block"),
        events=tuple(event.name for event in _EVENTS if event.fails_closed),
    ),
}
_MODEL_FIELDS = {
    "prompt": FieldSpec(
        str, "The question for the model; $ARGUMENTS stands for the payload.", required=True
    ),
    "model": FieldSpec(str, "The model to ask."),
}

HANDLERS = {
    "command": {
        "command": FieldSpec(
            str, "A command line for /bin/sh; with args, a program.", required=True
        ),
        "args": FieldSpec(list, "Arguments; the program is then started with no shell."),
        "shell": FieldSpec(
            str, "bash still means /bin/sh.", default="bash", choices=("bash", "powershell")
        ),
        "async": FieldSpec(bool, "Runs in the background, and cannot block.", default=False),
        "asyncRewake": FieldSpec(
            bool, "As async; exit 2 also wakes an idle session.", default=False
        ),
        **_COMMON_FIELDS,
    },
    "http": {
        "url": FieldSpec(str, "Where the payload is posted.", required=True),
        "headers": FieldSpec(
            dict, "Headers, in which $NAME is filled in if allowedEnvVars lists it."
        ),
        "allowedEnvVars": FieldSpec(list, "The variables that headers may use."),
        **_COMMON_FIELDS,
    },
    "mcp_tool": {
        "server": FieldSpec(str, "A server of .mcp.json.", required=True),
        "tool": FieldSpec(str, "The name of the MCP server's tool.", required=True),
        "input": FieldSpec(dict, "The arguments, in which ${a.b} comes from the payload."),
        **_COMMON_FIELDS,
    },
    "prompt": {
        **_MODEL_FIELDS,
        "continueOnBlock": FieldSpec(
            bool, "After a refusal the model gets the reason and goes on.", default=False
        ),
        **_COMMON_FIELDS,
    },
    "agent": _MODEL_FIELDS | _COMMON_FIELDS,
}

GROUP = {
    "matcher": FieldSpec(str, 'It is text, such as "Edit|Write".'),
    "hooks": FieldSpec(
        list, '[{"type": "command", "command": "..."}] around the handler.', required=True
    ),
}

# Options and variables

OPTIONS = {
    "permission_mode": FieldSpec(
        str,
        "--permission-mode. Unset, the settings' defaultMode; or else auto, as in a terminal, and "
        "in a scenario file default, which is Manual mode.",
        choices=MODES,
    ),
    "model": FieldSpec(str, "--model. Models before 4.6 have no auto mode."),
    "plugins": FieldSpec(list, "Folders, each a --plugin-dir."),
    "settings": FieldSpec(dict, "An object, as --settings."),
    "agent": FieldSpec(str, "--agent NAME."),
    "setup": FieldSpec(
        str, "The flag of that name, which fires Setup.", choices=("init", "maintenance")
    ),
    "bare": FieldSpec(
        bool, "--bare: as CLAUDE_CODE_SIMPLE, only managed hooks load.", default=False
    ),
    "interactive": FieldSpec(
        bool, "A terminal session: no hooks before trust, and no defer (documented).", default=False
    ),
    "trusted": FieldSpec(bool, "Whether the folder is trusted; unset, ~/.claude.json says."),
    "answer_after": FieldSpec(
        float, "Seconds before the scripted user answers a permission prompt.", default=2
    ),
    "api_status": FieldSpec(int, "Every model call fails with this HTTP status."),
}

VARIABLES = {
    "CLAUDE_PROJECT_DIR": "the project's folder",
    "CLAUDECODE": "1",
    "CLAUDE_CODE_SESSION_ID": "the session's id",
    "CLAUDE_ENV_FILE": (
        "a file whose exports reach Bash calls; for SessionStart, Setup, CwdChanged and FileChanged"
    ),
    "CLAUDE_PLUGIN_ROOT": "a plugin's folder; for its own hooks only",
    "CLAUDE_PLUGIN_DATA": "a plugin's data folder; for its own hooks only",
}
