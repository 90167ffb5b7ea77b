"""AX Code's events, tools, matcher rules, handler fields, options and variables."""

from dataclasses import replace

from workbench.engine.tables import PROJECT, TEXT, EventSpec, Reply, ShellUse, ToolSpec
from workbench.formats.schema import FieldSpec
from workbench.runtimes.common.matchers import MatcherRules

TITLE = "AX Code"
HOOKS_FILE = ".ax-code/hooks.json"
TIMEOUT = 30.0
TRUST_VARIABLE = "AX_CODE_TRUST_PROJECT_CONFIG"
TOOL_VARIABLE = "HOOK_TOOL"
"""What matchers test. The payload does not name the tool."""

# Every matcher is a list of names. Case: matcher/trailing-star-is-a-prefix-not-a-regex
MATCHERS = MatcherRules(name_list=r"(?s).*", star_suffix=True, dialect="text")
MATCH_ALL = (None, *MATCHERS.match_all)

_EXIT_2 = Reply(stderr=TEXT, exit_code=2)
_SESSION = {"sessionID": "ses_5f0c2a9d41e7"}
_ARGS = {"command": "npm test"}
_HOW_TO_BLOCK = (
    'Exit 2 blocks only with "protocol": "claude-code"; with "blockOnFailure", any failure does.'
)

_EVENTS = (
    EventSpec(
        "SessionStart",
        "a top-level session is created",
        example=_SESSION | {"title": "New session", "time": 1767225600000},
        moment="session_start",
        at_start=True,
        awaited=False,
    ),
    EventSpec(
        "UserPromptSubmit",
        "before the user's prompt is stored",
        example={"prompt": "Fix the build"},
        moment="prompt",
        prevents="the prompt",
        says={"block": _EXIT_2},
        note=f"{_HOW_TO_BLOCK} An ask blocks too. Only the user sees the reason.",
    ),
    EventSpec(
        "PreToolUse",
        "before a tool runs",
        example=_ARGS,
        moment="before_tool",
        subject=TOOL_VARIABLE,
        on_tools=True,
        prevents="the call",
        says={
            "block": _EXIT_2,
            "ask": Reply({"permissionDecision": "ask", "reason": TEXT}),
            "allow": Reply({"permissionDecision": "allow"}),
        },
        note=f"The payload is the tool's bare arguments. {_HOW_TO_BLOCK} "
        "Only a person can answer an ask.",
    ),
    EventSpec(
        "PostToolUse",
        "after a tool returns",
        example=_ARGS,
        moment="after_tool",
        subject=TOOL_VARIABLE,
        on_tools=True,
        says={
            "block": _EXIT_2,
            "context": Reply({"hookSpecificOutput": {"additionalContext": TEXT}}),
        },
        stdout_to_model=True,
        note="The payload is the tool's bare arguments, without its output. "
        "An entry without a protocol gives the model its stdout; one with it gives only these "
        "replies. The caps are 4,000 characters a hook, 8,000 a call.",
    ),
    EventSpec(
        "PostToolUseFailure",
        "after a tool throws",
        example={"args": _ARGS, "error": "The command could not be started"},
        moment="tool_failure",
        subject=TOOL_VARIABLE,
        on_tools=True,
        awaited=False,
        note="A shell command's non-zero exit is an ordinary result. "
        "The error is cut to 4,000 characters.",
    ),
    EventSpec(
        "Stop",
        "a turn completes, a subagent's too",
        moment="stop",
        note="It cannot keep the turn going.",
    ),
    EventSpec(
        "SubagentStop",
        "a subagent ends, after its own Stop",
        example={"agent": "general", "status": "completed"},
        moment="subagent_stop",
    ),
    EventSpec(
        "PreCompact",
        "before compaction",
        example={"auto": True, "overflow": False},
        moment="before_compact",
    ),
    EventSpec(
        "PostCompact",
        "after compaction succeeds",
        example=_SESSION | {"reason": "auto"},
        moment="after_compact",
        awaited=False,
    ),
    EventSpec(
        "Interrupt",
        "someone cancels a running turn",
        example=_SESSION,
        moment="interrupt",
        awaited=False,
    ),
    EventSpec(
        "SessionEnd",
        "the session is removed or archived",
        example=_SESSION | {"reason": "remove"},
        moment="session_end",
        awaited=False,
        note="It does not fire when AX Code exits.",
    ),
)
EVENTS = {event.name: replace(event, evidence="source") for event in _EVENTS}

_FILE = f"{PROJECT}/src/app.py"
_TOOLS = (
    ToolSpec(
        "bash",
        _ARGS,
        action="bash",
        keys={"command": "command"},
        optional=("description", "timeout", "workdir"),
    ),
    ToolSpec(
        "read",
        {"filePath": _FILE},
        action="read",
        keys={"path": "filePath"},
        optional=("offset", "limit"),
    ),
    ToolSpec(
        "write",
        {"filePath": _FILE, "content": "print('hi')\n"},
        action="write",
        keys={"path": "filePath", "content": "content"},
    ),
    ToolSpec(
        "edit",
        {"filePath": _FILE, "oldString": "old", "newString": "new"},
        action="edit",
        keys={"path": "filePath", "old": "oldString", "new": "newString"},
        optional=("replaceAll",),
    ),
    ToolSpec(
        "task",
        {"description": "Look around", "prompt": "Find the tests", "subagent_type": "general"},
        action="agent",
        keys={"prompt": "prompt", "type": "subagent_type"},
    ),
    ToolSpec(
        "monitor",
        {"command": "tail -f app.log", "description": "Watch the output"},
        optional=("filter",),
        shell=ShellUse(),
    ),
    ToolSpec("apply_patch"),
    ToolSpec("multiedit"),
    ToolSpec("task_parallel"),
    ToolSpec("glob"),
    ToolSpec("grep"),
    ToolSpec("list"),
    ToolSpec("webfetch"),
    ToolSpec("websearch"),
    ToolSpec("todowrite"),
    ToolSpec("question"),
    ToolSpec("skill"),
)
TOOLS = {tool.name: tool for tool in _TOOLS}

HANDLER = {
    "command": FieldSpec(str, "The shell command, of 1 to 100,000 characters.", required=True),
    "blockOnFailure": FieldSpec(
        bool, "Any non-zero exit, or a timeout, blocks. A protocol overrides it.", False
    ),
    "protocol": FieldSpec(
        str, "Read exit 2 and JSON much as Claude Code does.", choices=("claude-code",)
    ),
    "pack": FieldSpec(str, "A label, which the hook gets as HOOK_PACK."),
}

OPTIONS = {
    "trusted": FieldSpec(
        bool, f"Stands for {TRUST_VARIABLE}=1, unless `env` sets that variable.", False
    ),
    "headless": FieldSpec(bool, "Nobody is there to ask, so a hook's ask is rejected.", False),
}

VARIABLES = {
    "HOOK_EVENT": "The event's name.",
    TOOL_VARIABLE: "The tool's name; empty on other events.",
    "HOOK_SESSION_ID": "The session's id.",
    "HOOK_PACK": "The name of the hook's pack, if it has one.",
    "HOOK_ARGS_JSON": "The payload; empty above 32 KiB.",
    "HOOK_ARGS_STDIN": "Always 1: stdin has the whole payload.",
}
