"""Gemini CLI's events, tools, matcher rules, handler fields and options."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from workbench.engine.tables import INPUT, PROJECT, TEXT, EventSpec, Intent, Reply, ToolSpec
from workbench.engine.trace import Audience
from workbench.formats.schema import FieldSpec
from workbench.runtimes.common.matchers import MatcherRules

TITLE = "Gemini CLI"
RELEASE = "0.72.0"
POLICIES = ".gemini/policies"
POLICY = "policy"
"""The `kind` of a source that is a policy file."""
TIMEOUT_MILLISECONDS = 60_000
SPECIFIC = "hookSpecificOutput"
SHELL = "run_shell_command"
MCP_PREFIX = "mcp_"
BATCH_DIFFERENCE = (
    "Here the calls of one reply go one at a time; Gemini CLI fires all their BeforeTool hooks "
    "first."
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GeminiEvent(EventSpec):
    """An event, with the columns that only Gemini CLI has.

    Attributes:
        reads: The keys of `hookSpecificOutput` that it reads, and the type of each.
        needs_deny: The one of those that counts only beside a deny.
        can_halt: `continue: false` ends the turn.
        last_output_wins: In merging, each output's keys overwrite those before, even a deny.
        reason_to: Who gets the reason of a block.
    """

    reads: Mapping[str, type] = field(default_factory=dict)
    needs_deny: str | None = None
    can_halt: bool = False
    last_output_wins: bool = False
    reason_to: Audience = "user"


def llm_request(messages: list[dict[str, str]]) -> dict[str, Any]:
    """A model call, as hooks see it."""
    return {
        "model": "gemini-2.5-pro",
        "messages": messages,
        "config": {"temperature": 1, "topP": 0.95, "topK": 64},
    }


def llm_response(text: str) -> dict[str, Any]:
    """A reply, as hooks see it. One that only calls tools has no text."""
    content = {"role": "model", "parts": [text] if text else []}
    return {"text": text, "candidates": [{"content": content, "finishReason": "STOP"}]}


_BLOCKS: dict[Intent, Reply] = {"block": Reply({"decision": "deny", "reason": TEXT})}
_CONTEXT: dict[Intent, Reply] = {"context": Reply({SPECIFIC: {"additionalContext": TEXT}})}
_PROMPT = {"prompt": "Run the tests"}
_REQUEST = {"llm_request": llm_request([{"role": "user", "content": "Run the tests"}])}
_CALL = {"tool_name": SHELL, "tool_input": {"command": "npm test"}}
_TOOL_RESPONSE = {"llmContent": "Output: 3 passed", "returnDisplay": "3 passed"}
_OPTIONAL_ON_CALLS = ("mcp_context", "original_request_name")

_EVENTS = (
    GeminiEvent(
        "SessionStart",
        "at the start, on resuming and after /clear",
        example={"source": "startup"},
        moment="session_start",
        subject="source",
        subjects=("startup", "resume", "clear"),
        says=_CONTEXT,
        at_start=True,
        reads={"additionalContext": str},
        note="The matcher must equal the source: `startup|resume` never matches. Plain stdout is "
        "never context.",
    ),
    GeminiEvent(
        "BeforeAgent",
        "when the user sends a prompt, and again for each retry",
        example=_PROMPT,
        moment="prompt",
        prevents="the prompt",
        says=_BLOCKS | _CONTEXT,
        reads={"additionalContext": str},
        can_halt=True,
        note="A deny forgets the prompt; `continue: false` also ends the turn, but keeps it in the "
        "history.",
    ),
    GeminiEvent(
        "PreCompress",
        "before every model call, even if nothing is compressed",
        example={"trigger": "auto"},
        moment="before_compact",
        subject="trigger",
        subjects=("auto", "manual"),
        note="Only `systemMessage` is honoured.",
    ),
    GeminiEvent(
        "BeforeModel",
        "before a model call",
        example=_REQUEST,
        moment="before_model",
        prevents="the model call",
        says=_BLOCKS,
        reads={"llm_request": dict, "llm_response": dict},
        needs_deny="llm_response",  # Case: model/synthetic-reply-needs-a-deny
        can_halt=True,
        last_output_wins=True,
        note="`llm_request` changes what is sent. `llm_response` stands in for the reply only "
        "beside a deny.",
    ),
    GeminiEvent(
        "BeforeToolSelection",
        "before a model call, after BeforeModel",
        example=_REQUEST,
        reads={"toolConfig": dict},
        note="`toolConfig` limits the model's tools: names are united, and NONE beats ANY, which "
        "beats AUTO.",
    ),
    GeminiEvent(
        "AfterModel",
        "for each chunk of the model's reply",
        example=_REQUEST | {"llm_response": llm_response("Done.")},
        moment="after_model",
        reads={"llm_response": dict},
        can_halt=True,
        last_output_wins=True,
        note="`llm_response` replaces the reply, and `continue: false` ends the turn. A deny stops "
        "no tool call.",
    ),
    GeminiEvent(
        "BeforeTool",
        "before a tool",
        example=_CALL,
        moment="before_tool",
        subject="tool_name",
        on_tools=True,
        prevents="the call",
        says={
            **_BLOCKS,
            "ask": Reply({"decision": "ask", "systemMessage": TEXT}),
            "rewrite": Reply({SPECIFIC: {"tool_input": INPUT}}),
        },
        optional=_OPTIONAL_ON_CALLS,
        reads={"tool_input": dict},  # Case: before-tool/context-is-not-delivered
        can_halt=True,
        reason_to="model",
        note="`tool_input` replaces the arguments. `allow` approves nothing. `ask` turns even a "
        "policy's deny into a question, and hangs a headless run.",
    ),
    GeminiEvent(
        "Notification",
        "when the user is asked about a tool",
        example={
            "notification_type": "ToolPermission",
            "message": "Tool Confirm Shell Command requires execution",
            "details": {
                "type": "exec",
                "title": "Confirm Shell Command",
                "command": "npm test",
                "rootCommand": "npm",
            },
        },
        moment="notification",
        note="It cannot answer for the user.",
    ),
    GeminiEvent(
        "AfterTool",
        "after a tool, even one that failed",
        example=_CALL | {"tool_response": _TOOL_RESPONSE},
        moment="after_tool",
        subject="tool_name",
        on_tools=True,
        says=_BLOCKS | _CONTEXT,
        optional=_OPTIONAL_ON_CALLS,
        reads={"additionalContext": str, "tailToolCallRequest": dict},
        can_halt=True,
        note="A deny replaces the output. `tailToolCallRequest` runs another tool, whose result "
        "takes its place.",
    ),
    GeminiEvent(
        "AfterAgent",
        "when the model ends its turn",
        example=_PROMPT | {"prompt_response": "Done.", "stop_hook_active": False},
        moment="stop",
        prevents="the stop",
        says=_BLOCKS,
        reads={"clearContext": bool},
        needs_deny="clearContext",
        can_halt=True,
        reason_to="model",
        note="A deny's reason becomes a new prompt. `stop_hook_active` is false again once the "
        "retry uses a tool.",
    ),
    GeminiEvent(
        "SessionEnd",
        "at the end",
        example={"reason": "exit"},
        moment="session_end",
        subject="reason",
        subjects=("exit", "clear", "logout", "prompt_input_exit", "other"),
        note="Only `systemMessage` is honoured.",
    ),
)
EVENTS = {spec.name: spec for spec in _EVENTS}

_FILE = {"file_path": f"{PROJECT}/src/app.py"}
_PATH = {"path": "file_path"}
_TOOLS = (
    ToolSpec(
        SHELL,
        {"command": "npm test"},
        action="bash",
        keys={"command": "command"},
        optional=("description", "dir_path", "is_background"),
    ),
    ToolSpec("read_file", _FILE, action="read", keys=_PATH, optional=("start_line", "end_line")),
    ToolSpec(
        "write_file",
        _FILE | {"content": "print('hi')\n"},
        action="write",
        keys=_PATH | {"content": "content"},
    ),
    ToolSpec(
        "replace",
        _FILE | {"instruction": "Make the change", "old_string": "old", "new_string": "new"},
        action="edit",
        keys=_PATH | {"old": "old_string", "new": "new_string"},
        optional=("allow_multiple",),
    ),
    ToolSpec(
        "list_directory", {"dir_path": PROJECT}, optional=("ignore", "file_filtering_options")
    ),
    ToolSpec("web_fetch", {"prompt": "Summarise https://example.com"}),
    ToolSpec("google_web_search", {"query": "hooks"}),
    ToolSpec("activate_skill"),
    ToolSpec("ask_user"),
    ToolSpec("complete_task"),
    ToolSpec("enter_plan_mode"),
    ToolSpec("exit_plan_mode"),
    ToolSpec("get_internal_docs"),
    ToolSpec("glob"),
    ToolSpec("grep_search"),
    ToolSpec("invoke_agent"),
    ToolSpec("list_background_processes"),
    ToolSpec("list_mcp_resources"),
    ToolSpec("read_background_output"),
    ToolSpec("read_many_files"),
    ToolSpec("read_mcp_resource"),
    ToolSpec("tracker_add_dependency"),
    ToolSpec("tracker_create_task"),
    ToolSpec("tracker_get_task"),
    ToolSpec("tracker_list_tasks"),
    ToolSpec("tracker_update_task"),
    ToolSpec("tracker_visualize"),
    ToolSpec("update_topic"),
    ToolSpec("write_todos"),
)
TOOLS = {spec.name: spec for spec in _TOOLS}
WRITE_TOOLS = ("write_file", "replace")
FILE_TOOLS = ("read_file", *WRITE_TOOLS)
CLASS_NAMES = {
    "ShellTool": SHELL,
    "ReadFileTool": "read_file",
    "WriteFileTool": "write_file",
    "EditTool": "replace",
    "LSTool": "list_directory",
    "GlobTool": "glob",
    "GrepTool": "grep_search",
    "RipGrepTool": "grep_search",
    "WebFetchTool": "web_fetch",
    "WebSearchTool": "google_web_search",
    "ActivateSkillTool": "activate_skill",
    "AskUserTool": "ask_user",
    "WriteTodosTool": "write_todos",
    "AgentTool": "invoke_agent",
}
"""Other names by which `tools.core` and `tools.exclude` can take tools away."""

# Case: matchers/tool-matcher-is-an-unanchored-regex
TOOL_MATCHERS = MatcherRules(dialect="javascript", invalid_is_text=True)
# Case: matchers/lifecycle-matcher-is-an-exact-string
OTHER_MATCHERS = MatcherRules(dialect="text")

HANDLERS = {
    "command": {
        "command": FieldSpec(str, "A command line for bash.", required=True),
        "name": FieldSpec(
            str, "What hooksConfig.disabled calls it. Hooks of one name and command run once."
        ),
        "timeout": FieldSpec(
            float, "Milliseconds before it is cut off.", default=TIMEOUT_MILLISECONDS
        ),
        "env": FieldSpec(dict, "More variables for the command."),
        "description": FieldSpec(str, "For people."),
    }
}

OPTIONS = {
    "mode": FieldSpec(
        str,
        "interactive: a terminal, as a bench has. prompt: --prompt, with no user to ask, as a "
        "scenario file has. acp: an editor drives it, and tool hooks do not fire.",
        choices=("interactive", "prompt", "acp"),
    ),
    "approval_mode": FieldSpec(
        str,
        "--approval-mode. Without it a bench has the settings' mode, or else default; a scenario "
        "file has yolo.",
        choices=("default", "auto_edit", "yolo", "plan"),
    ),
    "trust_project": FieldSpec(
        bool,
        "Whether the folder is trusted. If not, only extensions' hooks load, the project's "
        "settings do not, and the mode is default.",
        default=True,
    ),
    "plugins": FieldSpec(list, "Folders of extensions, each as if linked and enabled."),
}

VARIABLES = {
    "GEMINI_PROJECT_DIR": "the project's folder",
    "GEMINI_CWD": "the project's folder",
    "CLAUDE_PROJECT_DIR": "the project's folder",
    "GEMINI_SESSION_ID": "the session's id",
    "GEMINI_PLANS_DIR": "the folder of the session's plans",
}
