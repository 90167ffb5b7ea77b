"""Copilot CLI's events, tools, matcher rules, handler fields, options and variables."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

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
from workbench.formats.schema import FieldSpec
from workbench.runtimes.common.matchers import MatcherRules
from workbench.runtimes.copilot_cli.spelling import claude_fields

TITLE = "Copilot CLI"
RELEASE = "1.0.102"
TIMEOUT = 30.0
BATCH_DIFFERENCE = (
    "Here the calls of one reply go one at a time; "
    "Copilot CLI fires all their preToolUse hooks first."
)

NAME_LIST = r"[\w|-]+"
# Case: matchers/camel-case-event-uses-an-anchored-regex
MATCHERS = MatcherRules(match_all=(), name_list=NAME_LIST, dialect="javascript", anchored=True)
CLAUDE_MATCHERS = replace(MATCHERS, match_all=("*", "**"))
"""The rules for tools' names under a PascalCase event."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CopilotEvent(EventSpec):
    """One event, in one spelling.

    Attributes:
        outputs: The fields that it reads of a hook's output, with their types.
        fails_closed: A command hook that fails denies the call, unless it timed out.
        pascal_name: Its other spelling, if it has one.
        keeps_payload: Under that spelling hooks still get the native payload.
    """

    outputs: Mapping[str, type] = field(default_factory=dict)
    fails_closed: bool = False
    pascal_name: str = ""
    keeps_payload: bool = False


_BASH_INPUT = {"command": "npm test", "description": "Run a command"}
_CALL = {"toolName": "bash", "toolArgs": _BASH_INPUT}
_TRANSCRIPT = {"transcriptPath": ""}
_STOP = {"stopReason": "end_turn", "stop_hook_active": False}
_AGENT = _TRANSCRIPT | {
    "agentName": "explore",
    "agentId": "agent-1",
    "agentType": "explore",
    "parentAgentId": "main",
}
_BLOCK: dict[Intent, Reply] = {"block": Reply({"decision": "block", "reason": TEXT})}
_CONTEXT: dict[Intent, Reply] = {"context": Reply({"additionalContext": TEXT})}
_CONTEXT_OUTPUT: dict[str, type] = {"additionalContext": str}
_DECISION_OUTPUT: dict[str, type] = {"decision": str, "reason": str}

_NATIVE_EVENTS = (
    CopilotEvent(
        "sessionStart",
        "the session gets its first prompt",
        pascal_name="SessionStart",
        example={"source": "new", "initialPrompt": "Fix the build"},
        moment="session_start",
        at_start=True,
        says=_CONTEXT,
        outputs=_CONTEXT_OUTPUT,
        optional=("initialPrompt",),
    ),
    CopilotEvent(
        "userPromptSubmitted",
        "a prompt is sent: the user's, a subagent's, or a blocked stop's reason",
        pascal_name="UserPromptSubmit",
        example={"prompt": "Fix the build"},
        moment="prompt",
        prevents="the prompt",
        says=_BLOCK | _CONTEXT,
        outputs=_CONTEXT_OUTPUT | _DECISION_OUTPUT | {"modifiedPrompt": str},
        note="`modifiedPrompt` replaces the prompt. "
        "Of several hooks' contexts, only the last counts.",
    ),
    CopilotEvent(
        "userPromptTransformed",
        "the prompt has the form that the model will get",
        example={"prompt": "Fix the build", "transformedPrompt": "Fix the build"},
        outputs={"modifiedTransformedPrompt": str},
        note="`modifiedTransformedPrompt` replaces it.",
    ),
    CopilotEvent(
        "preToolUse",
        "before a tool runs",
        pascal_name="PreToolUse",
        example=_CALL,
        moment="before_tool",
        subject="toolName",
        on_tools=True,
        prevents="the call",
        fails_closed=True,
        says={
            **_CONTEXT,
            "block": Reply({"permissionDecision": "deny", "permissionDecisionReason": TEXT}),
            "ask": Reply({"permissionDecision": "ask", "permissionDecisionReason": TEXT}),
            "allow": Reply({"permissionDecision": "allow"}),
            "rewrite": Reply({"modifiedArgs": INPUT}),
        },
        outputs={
            **_CONTEXT_OUTPUT,
            "permissionDecision": str,
            "permissionDecisionReason": str,
            "modifiedArgs": dict,
        },
        note="Any non-zero exit denies, and stderr is lost; a timeout does not. "
        "Only the terminal asks: in the other modes `ask` denies.",
    ),
    CopilotEvent(
        "permissionRequest",
        "a call needs permission, even if all is allowed; before any rule is tried",
        pascal_name="PermissionRequest",
        keeps_payload=True,
        example={
            "hookName": "permissionRequest",
            "toolName": "bash",
            "toolInput": {"command": "npm test"},
            "permissionSuggestions": [],
        },
        moment="permission",
        subject="toolName",
        on_tools=True,
        prevents="the call",
        fails_closed=True,
        says={
            "block": Reply({"behavior": "deny", "message": TEXT}),
            "allow": Reply({"behavior": "allow"}),
        },
        outputs={"behavior": str, "message": str, "interrupt": bool},
        note="The last answer wins, but a crash, or stdout that is not JSON, denies at once. "
        "It does not fire for reads, or after a preToolUse `allow`. "
        "`create` arrives as `edit`, with `file_path` and `diff`. "
        "`interrupt: true` with a denial ends the turn.",
    ),
    CopilotEvent(
        "notification",
        "the user is notified, as of a permission prompt",
        pascal_name="Notification",
        keeps_payload=True,
        example={
            "hook_event_name": "Notification",
            "notification_type": "permission_prompt",
            "title": "Permission needed",
            "message": "Run command: npm test",
        },
        moment="notification",
        subject="notification_type",
        subjects=(
            "permission_prompt",
            "shell_completed",
            "shell_detached_completed",
            "agent_completed",
            "agent_idle",
            "elicitation_dialog",
        ),
        says=_CONTEXT,
        outputs=_CONTEXT_OUTPUT,
        awaited=False,
        note="Its context becomes a prompt of its own, once the turn is over.",
    ),
    CopilotEvent(
        "postToolUse",
        "after a tool returns, also after a shell command's non-zero exit",
        pascal_name="PostToolUse",
        example=_CALL | {"toolResult": {"resultType": "success", "textResultForLlm": "ok"}},
        moment="after_tool",
        subject="toolName",
        on_tools=True,
        says=_BLOCK | _CONTEXT,
        outputs=_CONTEXT_OUTPUT | _DECISION_OUTPUT | {"modifiedResult": dict},
        note="A block's reason, or `modifiedResult`, replaces the tool's output. "
        "Context is capped at 10 KB.",
    ),
    CopilotEvent(
        "postToolUseFailure",
        "after a tool's own error",
        pascal_name="PostToolUseFailure",
        example=_CALL | {"error": "Path does not exist"},
        moment="tool_failure",
        says=_CONTEXT,
        outputs=_CONTEXT_OUTPUT,
        note="Matchers are ignored. The stderr of exit 2 reaches the model.",
    ),
    CopilotEvent(
        "subagentStart",
        "a subagent starts",
        pascal_name="SubagentStart",
        keeps_payload=True,
        example=_AGENT,
        moment="subagent_start",
        subject="agentName",
        says=_CONTEXT,
        outputs=_CONTEXT_OUTPUT,
        note="Its context goes before the subagent's prompt.",
    ),
    CopilotEvent(
        "subagentStop",
        "a subagent has answered",
        pascal_name="SubagentStop",
        example=_AGENT | {"response": "Done."} | _STOP,
        moment="subagent_stop",
        prevents="the stop",
        says=_BLOCK,
        outputs=_DECISION_OUTPUT | {"modifiedResponse": str},
        note="`modifiedResponse` replaces what the parent gets.",
    ),
    CopilotEvent(
        "agentStop",
        "the model has answered without a tool",
        pascal_name="Stop",
        example=_TRANSCRIPT | _STOP,
        moment="stop",
        prevents="the stop",
        says=_BLOCK,
        outputs=_DECISION_OUTPUT,
        note="The last decision wins, and a block is obeyed 8 times in a row. "
        "It fires for a subagent too, where a block is ignored.",
    ),
    CopilotEvent(
        "preCompact",
        "before compaction",
        pascal_name="PreCompact",
        example=_TRANSCRIPT | {"trigger": "auto", "customInstructions": ""},
        moment="before_compact",
        subject="trigger",
        subjects=("manual", "auto"),
        evidence="documented",
    ),
    CopilotEvent(
        "errorOccurred",
        "something goes wrong",
        pascal_name="ErrorOccurred",
        example={
            "error": {"message": "Request failed", "name": "Error"},
            "errorContext": "model_call",
            "recoverable": True,
        },
        evidence="documented",
    ),
    CopilotEvent(
        "sessionEnd",
        "the session ends; over ACP, after every turn",
        pascal_name="SessionEnd",
        example={"reason": "complete"},
        moment="session_end",
    ),
)


def _in_pascal_case(event: CopilotEvent) -> CopilotEvent:
    """The row for an event's other spelling."""
    example = claude_fields(event.example, keeps_payload=event.keeps_payload)
    renamed = dict(zip(event.example, example, strict=True))
    note = f"{event.name}, spelt as in Claude Code. A tool's arguments keep their native keys."
    if event.name == "preToolUse":
        note += " It also reads Claude Code's `hookSpecificOutput`."
    return replace(
        event,
        name=event.pascal_name,
        same_as=event.name,
        example=example,
        subject=event.subject and renamed[event.subject],
        optional=tuple(renamed[key] for key in event.optional),
        note=note,
    )


_PASCAL_EVENTS = [_in_pascal_case(event) for event in _NATIVE_EVENTS if event.pascal_name]
EVENTS = {event.name: event for event in (*_NATIVE_EVENTS, *_PASCAL_EVENTS)}


def native_event(name: str) -> CopilotEvent:
    """The camelCase event, for a name in either spelling."""
    return EVENTS[EVENTS[name].same_as or name]


_FILE = f"{PROJECT}/src/app.py"
_TOOLS = (
    ToolSpec(
        "bash",
        _BASH_INPUT,
        action="bash",
        keys={"command": "command"},
        optional=("initial_wait", "mode", "shellId", "detach"),
    ),
    ToolSpec(
        "view", {"path": _FILE}, action="read", keys={"path": "path"}, optional=("view_range",)
    ),
    ToolSpec(
        "create",
        {"path": _FILE, "file_text": "print('hi')\n"},
        action="write",
        keys={"path": "path", "content": "file_text"},
    ),
    ToolSpec(
        "edit",
        {"path": _FILE, "old_str": "old", "new_str": "new"},
        action="edit",
        keys={"path": "path", "old": "old_str", "new": "new_str"},
    ),
    ToolSpec(
        "task",
        {
            "agent_type": "explore",
            "name": "scout",
            "description": "Look",
            "prompt": "Find the tests",
            "mode": "sync",
        },
        action="agent",
        keys={"prompt": "prompt", "type": "agent_type"},
    ),
    ToolSpec("apply_patch"),
    ToolSpec("str_replace_editor"),
    ToolSpec("grep"),
    ToolSpec("rg"),
    ToolSpec("glob"),
    ToolSpec("web_fetch"),
    ToolSpec("web_search"),
    ToolSpec("ask_user"),
    ToolSpec("update_todo"),
    ToolSpec(
        "powershell",
        _BASH_INPUT,
        optional=("initial_wait", "mode", "shellId", "detach"),
        shell=ShellUse(powershell=True),
    ),
    ToolSpec("read_bash"),
    ToolSpec("stop_bash"),
    ToolSpec("list_bash"),
    ToolSpec("read_agent"),
    ToolSpec("write_agent"),
    ToolSpec("list_agents"),
    ToolSpec("sql"),
    ToolSpec("skill"),
)
TOOLS = {tool.name: tool for tool in _TOOLS}

_TIMEOUTS = {
    "timeoutSec": FieldSpec(
        float, "Seconds before it is cut off, which never denies.", 30, positive=True
    ),
    "timeout": FieldSpec(float, "Seconds, used if there is no `timeoutSec`.", positive=True),
}

HANDLERS = {
    "command": {
        "command": FieldSpec(str, "A shell command, for any system."),
        "bash": FieldSpec(str, "A shell command for Linux and macOS; it wins over command."),
        "powershell": FieldSpec(str, "A command for Windows; ignored elsewhere."),
        "exec": FieldSpec(str, "A program to start without a shell, in place of those three."),
        "args": FieldSpec(list, "The arguments for exec.", items=str),
        "cwd": FieldSpec(str, "Where it starts, from the project."),
        "env": FieldSpec(dict, "More variables. Their values are not expanded.", items=str),
        **_TIMEOUTS,
    },
    "http": {
        "url": FieldSpec(
            str,
            "Where to POST: https, or loopback with COPILOT_HOOK_ALLOW_LOCALHOST=1.",
            required=True,
        ),
        "headers": FieldSpec(dict, "More headers.", items=str),
        "allowedEnvVars": FieldSpec(list, "The variables that headers may use.", items=str),
        **_TIMEOUTS,
    },
    "prompt": {
        "prompt": FieldSpec(
            str,
            "Text that the terminal submits as the user's first prompt. No model judges it.",
            required=True,
            events=("sessionStart", "SessionStart"),
        ),
    },
}

PERMISSION_MODES = ("manual", "assisted", "allow-all")


def _switch(meaning: str) -> FieldSpec:
    return FieldSpec(bool, meaning, False)


def _texts(meaning: str) -> FieldSpec:
    return FieldSpec(list, meaning, items=str)


OPTIONS = {
    "mode": FieldSpec(
        str,
        "interactive: the terminal. acp: an editor drives it, and can ask the user. "
        "prompt: --prompt, with no user. By default interactive, and in a scenario file acp.",
        choices=("interactive", "acp", "prompt"),
    ),
    "allow_all": FieldSpec(
        bool, "--allow-all: all tools, paths and URLs. By default on only in a scenario file."
    ),
    "allow_all_tools": _switch("--allow-all-tools: only a path outside needs approval."),
    "allow_all_paths": _switch("--allow-all-paths: a path outside needs no approval."),
    "allow_all_urls": _switch("--allow-all-urls: a URL needs no approval."),
    "disallow_temp_dir": _switch("--disallow-temp-dir: $TMPDIR is outside. Ignored over ACP."),
    "allow_tool": _texts("Rules, each an --allow-tool, such as shell(npm test) or write."),
    "deny_tool": _texts("Rules, each a --deny-tool, such as shell(git push) or write(.env)."),
    "allow_url": _texts("Domains or URLs, each an --allow-url."),
    "deny_url": _texts("Domains or URLs, each a --deny-url."),
    "add_dir": _texts("Folders, each an --add-dir, from the project. Ignored over ACP."),
    "trust_project": FieldSpec(bool, "The project is trusted, whatever config.json lists.", True),
    "plugins": FieldSpec(list, "Folders, each a --plugin-dir."),
}

VARIABLES = {
    "COPILOT_PROJECT_DIR": "The project's path.",
    "CLAUDE_PROJECT_DIR": "The project's path.",
    "COPILOT_HOOK_DIR": "The folder of the hook's file; not set for a hook in a settings file.",
    "PLUGIN_ROOT": "A plugin's folder; for its own hooks only.",
    "COPILOT_PLUGIN_ROOT": "A plugin's folder; for its own hooks only.",
    "CLAUDE_PLUGIN_ROOT": "A plugin's folder; for its own hooks only.",
    "COPILOT_PLUGIN_DATA": "A plugin's data folder; for its own hooks only.",
    "CLAUDE_PLUGIN_DATA": "A plugin's data folder; for its own hooks only.",
    "COPILOT_CLI": "Always 1.",
    "COPILOT_CLI_BINARY_VERSION": "The release.",
}
