"""AX Code's events, tools, entry fields and options."""

from dataclasses import replace

from workbench.engine.tables import PROJECT, TEXT, EventSpec, Reply, ToolSpec
from workbench.formats.schema import FieldSpec

TITLE = "AX Code"
FILE = ".ax-code/hooks.json"
TRUST = "AX_CODE_TRUST_PROJECT_CONFIG"
TIMEOUT = 30.0
TOOL = "HOOK_TOOL"
"""What matchers test. It is a variable: the payload does not name the tool."""

_EXIT_2 = Reply(stderr=TEXT, exit_code=2)
_SESSION = {"sessionID": "ses_5f0c2a9d41e7"}
_ARGS = {"command": "npm test"}
_BLOCKING = (
    'Exit 2 blocks only with "protocol": "claude-code"; with "blockOnFailure", any failure does.'
)
_FILE = f"{PROJECT}/src/app.py"
_PATH = {"path": "filePath"}

# fmt: off
EVENTS = {spec.name: replace(spec, evidence="source") for spec in (
    EventSpec(
        "SessionStart", "a top-level session is created", _SESSION | {"title": "New session", "time": 1767225600000},
        "session_start", awaited=False, at_start=True,
    ),
    EventSpec(
        "UserPromptSubmit", "before the user's prompt is stored", {"prompt": "Fix the build"}, "prompt",
        prevents="the prompt", says={"block": _EXIT_2},
        note=f"{_BLOCKING} An ask blocks too. Only the user sees the reason.",
    ),
    EventSpec(
        "PreToolUse", "before a tool runs", _ARGS, "before_tool", TOOL, on_tools=True, prevents="the call",
        says={
            "block": _EXIT_2,
            "ask": Reply({"permissionDecision": "ask", "reason": TEXT}),
            "allow": Reply({"permissionDecision": "allow"}),
        },
        note=f"The payload is the tool's bare arguments. {_BLOCKING} Only a person can answer an ask.",
    ),
    EventSpec(
        "PostToolUse", "after a tool returns", _ARGS, "after_tool", TOOL, on_tools=True,
        says={"block": _EXIT_2, "context": Reply({"hookSpecificOutput": {"additionalContext": TEXT}})},
        stdout_to_model=True,
        note="The payload is the tool's bare arguments, without its output. An entry without a protocol gives the "
        "model its stdout; one with it gives only these replies. The caps are 4,000 characters a hook, 8,000 a call.",
    ),
    EventSpec(
        "PostToolUseFailure", "after a tool throws", {"args": _ARGS, "error": "The command could not be started"},
        "tool_failure", TOOL, on_tools=True, awaited=False,
        note="A shell command's non-zero exit is an ordinary result. The error is cut to 4,000 characters.",
    ),
    EventSpec("Stop", "a turn completes, a subagent's too", {}, "stop", note="It cannot keep the turn going."),
    EventSpec(
        "SubagentStop", "a subagent ends, after its own Stop", {"agent": "general", "status": "completed"},
        "subagent_stop",
    ),
    EventSpec("PreCompact", "before compaction", {"auto": True, "overflow": False}, "before_compact"),
    EventSpec(
        "PostCompact", "after compaction succeeds", _SESSION | {"reason": "auto"}, "after_compact", awaited=False,
    ),
    EventSpec("Interrupt", "someone cancels a running turn", _SESSION, "interrupt", awaited=False),
    EventSpec(
        "SessionEnd", "the session is removed or archived", _SESSION | {"reason": "remove"}, "session_end",
        awaited=False, note="It does not fire when AX Code exits.",
    ),
)}

TOOLS = {spec.name: spec for spec in (
    ToolSpec("bash", _ARGS, "bash", {"command": "command"}, ("description", "timeout", "workdir")),
    ToolSpec("read", {"filePath": _FILE}, "read", _PATH, ("offset", "limit")),
    ToolSpec("write", {"filePath": _FILE, "content": "print('hi')\n"}, "write", _PATH | {"content": "content"}),
    ToolSpec(
        "edit", {"filePath": _FILE, "oldString": "old", "newString": "new"}, "edit",
        _PATH | {"old": "oldString", "new": "newString"}, ("replaceAll",),
    ),
    ToolSpec(
        "task", {"description": "Look around", "prompt": "Find the tests", "subagent_type": "general"}, "agent",
        {"prompt": "prompt", "type": "subagent_type"},
    ),
    *map(ToolSpec, (
        "apply_patch", "multiedit", "task_parallel", "glob", "grep", "list", "webfetch", "websearch", "todowrite",
        "question", "skill",
    )),
)}
# fmt: on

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
    "trusted": FieldSpec(bool, f"Stands for {TRUST}=1, unless `env` sets that variable.", False),
    "headless": FieldSpec(bool, "Nobody is there to ask, so a hook's ask is rejected.", False),
}

VARIABLES = {
    "HOOK_EVENT": "The event's name.",
    TOOL: "The tool's name; empty on other events.",
    "HOOK_SESSION_ID": "The session's id.",
    "HOOK_PACK": "The name of the hook's pack, if it has one.",
    "HOOK_ARGS_JSON": "The payload; empty above 32 KiB.",
    "HOOK_ARGS_STDIN": "Always 1: stdin has the whole payload.",
}
