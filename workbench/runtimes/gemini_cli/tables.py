"""Gemini CLI's events, tools, handler fields and options."""

from typing import Any

from workbench.engine.tables import INPUT, PROJECT, TEXT, EventSpec, Intent, Reply, ToolSpec
from workbench.formats.schema import FieldSpec

TITLE = "Gemini CLI"
OWN = "hookSpecificOutput"
SHELL = "run_shell_command"
NEED_APPROVAL = (SHELL, "write_file", "replace", "web_fetch")
"""Where nobody can approve them, the model is not offered these tools."""
BATCHES = "Here the calls of one reply go one at a time; Gemini CLI fires all their BeforeTool hooks first."


def request_of(messages: list[dict[str, str]]) -> dict[str, Any]:
    """The `llm_request` of a model call."""
    return {
        "model": "gemini-2.5-pro",
        "messages": messages,
        "config": {"temperature": 1, "topP": 0.95, "topK": 64},
    }


def response_of(text: str) -> dict[str, Any]:
    """The `llm_response` of a reply; one that only calls tools has no text."""
    content = {"role": "model", "parts": [text] if text else []}
    return {"text": text, "candidates": [{"content": content, "finishReason": "STOP"}]}


_BLOCKS: dict[Intent, Reply] = {"block": Reply({"decision": "deny", "reason": TEXT})}
_CONTEXT: dict[Intent, Reply] = {"context": Reply({OWN: {"additionalContext": TEXT}})}
_PROMPT = {"prompt": "Run the tests"}
_REQUEST = {"llm_request": request_of([{"role": "user", "content": "Run the tests"}])}
_CALL = {"tool_name": SHELL, "tool_input": {"command": "npm test"}}
_SOMETIMES = ("mcp_context", "original_request_name")
_FILE = {"file_path": f"{PROJECT}/src/app.py"}
_PATH = {"path": "file_path"}

# fmt: off
_EVENTS = (
    EventSpec(
        "SessionStart", "at the start, on resuming and after /clear", {"source": "startup"}, "session_start",
        "source", ("startup", "resume", "clear"), says=_CONTEXT, at_start=True,
        note="The matcher must equal the source: `startup|resume` never matches. Plain stdout is never context.",
    ),
    EventSpec(
        "BeforeAgent", "when the user sends a prompt, and again for each retry", _PROMPT, "prompt",
        prevents="the prompt", says=_BLOCKS | _CONTEXT,
        note="A deny forgets the prompt; `continue: false` also ends the turn, but keeps it in the history.",
    ),
    EventSpec(
        "PreCompress", "before every model call, even if nothing is compressed", {"trigger": "auto"},
        "before_compact", "trigger", ("auto", "manual"), note="No output is honoured.",
    ),
    EventSpec(
        "BeforeModel", "before a model call", _REQUEST, "before_model", prevents="the model call", says=_BLOCKS,
        note="`llm_request` changes what is sent. `llm_response` stands in for the reply only beside a deny.",
    ),
    EventSpec(
        "BeforeToolSelection", "before a model call, after BeforeModel", _REQUEST,
        note="`toolConfig` limits the model's tools: names are united, and NONE beats ANY, which beats AUTO.",
    ),
    EventSpec(
        "AfterModel", "for each chunk of the model's reply", _REQUEST | {"llm_response": response_of("Done.")},
        "after_model",
        note="`llm_response` replaces the reply, and `continue: false` ends the turn. A deny stops no tool call.",
    ),
    EventSpec(
        "BeforeTool", "before a tool", _CALL, "before_tool", "tool_name", on_tools=True, prevents="the call",
        says=_BLOCKS
        | {"ask": Reply({"decision": "ask", "systemMessage": TEXT}), "rewrite": Reply({OWN: {"tool_input": INPUT}})},
        optional=_SOMETIMES,
        note="`tool_input` replaces the arguments. `allow` approves nothing, and `ask` hangs a headless run.",
    ),
    EventSpec(
        "Notification", "when the user is asked about a tool",
        {
            "notification_type": "ToolPermission", "message": "Tool Confirm Shell Command requires execution",
            "details": {"type": "exec", "title": "Confirm Shell Command", "command": "npm test", "rootCommand": "npm"},
        },
        "notification", evidence="documented", note="It cannot answer for the user.",
    ),
    EventSpec(
        "AfterTool", "after a tool, even one that failed",
        _CALL | {"tool_response": {"llmContent": "Output: 3 passed", "returnDisplay": "3 passed"}},
        "after_tool", "tool_name", on_tools=True, says=_BLOCKS | _CONTEXT, optional=_SOMETIMES,
        note="A deny replaces the output. `tailToolCallRequest` runs another tool, whose result takes its place.",
    ),
    EventSpec(
        "AfterAgent", "when the model ends its turn", _PROMPT | {"prompt_response": "Done.", "stop_hook_active": False},
        "stop", prevents="the stop", says=_BLOCKS,
        note="A deny's reason becomes a new prompt. `stop_hook_active` is false again once the retry uses a tool.",
    ),
    EventSpec(
        "SessionEnd", "at the end", {"reason": "exit"}, "session_end", "reason",
        ("exit", "clear", "logout", "prompt_input_exit", "other"), note="No output is honoured.",
    ),
)
_DESCRIBED = (
    ToolSpec(
        SHELL, {"command": "npm test"}, "bash", {"command": "command"}, ("description", "dir_path", "is_background")
    ),
    ToolSpec("read_file", _FILE, "read", _PATH, ("start_line", "end_line")),
    ToolSpec("write_file", _FILE | {"content": "print('hi')\n"}, "write", _PATH | {"content": "content"}),
    ToolSpec(
        "replace", _FILE | {"instruction": "Make the change", "old_string": "old", "new_string": "new"}, "edit",
        _PATH | {"old": "old_string", "new": "new_string"}, ("allow_multiple",),
    ),
    ToolSpec("list_directory", {"dir_path": PROJECT}, optional=("ignore", "file_filtering_options")),
    ToolSpec("web_fetch", {"prompt": "Summarise https://example.com"}),
    ToolSpec("google_web_search", {"query": "hooks"}),
)
_OTHERS = (
    "activate_skill", "ask_user", "complete_task", "enter_plan_mode", "exit_plan_mode", "get_internal_docs", "glob",
    "grep_search", "invoke_agent", "list_background_processes", "list_mcp_resources", "read_background_output",
    "read_many_files", "read_mcp_resource", "tracker_add_dependency", "tracker_create_task", "tracker_get_task",
    "tracker_list_tasks", "tracker_update_task", "tracker_visualize", "update_topic", "write_todos",
)
# fmt: on

EVENTS = {spec.name: spec for spec in _EVENTS}
TOOLS = {spec.name: spec for spec in (*_DESCRIBED, *map(ToolSpec, _OTHERS))}

HANDLERS = {
    "command": {
        "command": FieldSpec(str, "A command line for bash.", required=True),
        "name": FieldSpec(
            str, "What hooksConfig.disabled calls it. Hooks of one name and command run once."
        ),
        "timeout": FieldSpec(float, "Milliseconds.", 60_000),
        "env": FieldSpec(dict, "More variables for the command."),
        "description": FieldSpec(str, "For people."),
    }
}

OPTIONS = {
    "approval_mode": FieldSpec(
        str,
        "yolo runs every tool unasked; default, headless, lacks the tools that need approval.",
        "yolo",
        ("yolo", "default"),
    ),
    "trust_project": FieldSpec(
        bool, "Whether the folder is trusted; if not, only extensions' hooks load.", True
    ),
}

VARIABLES = {
    "GEMINI_PROJECT_DIR": "the project's folder",
    "GEMINI_CWD": "the project's folder",
    "CLAUDE_PROJECT_DIR": "the project's folder",
    "GEMINI_SESSION_ID": "the session's id",
    "GEMINI_PLANS_DIR": "the folder of the session's plans",
}
