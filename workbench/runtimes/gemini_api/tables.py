"""The events, tools, matcher rules and handler fields of the Gemini API's managed agents."""

from workbench.engine.tables import PROJECT, TEXT, EventSpec, Reply, ToolSpec
from workbench.formats.schema import FieldSpec
from workbench.runtimes.common.matchers import MatcherRules

TITLE = "Gemini API"
HOOKS_FILE = ".agents/hooks.json"
TIMEOUT = 30.0
BEFORE = "pre_tool_execution"
AFTER = "post_tool_execution"

_CODE = {"code": "npm test", "language": "bash"}
_PAYLOAD = {
    "tool_call": {"name": "code_execution", "args": _CODE},
    "environment_id": "env_4f9d2c7a",
}
_EVENTS = (
    EventSpec(
        BEFORE,
        "just before a built-in tool",
        example=_PAYLOAD,
        moment="before_tool",
        subject="tool_call.name",
        on_tools=True,
        prevents="the call",
        says={"block": Reply({"decision": "deny", "reason": TEXT})},
        evidence="documented",
        note="Only a `deny` with exit 0, or in a 2xx reply, blocks. Every failure lets the call "
        "run, exit 2 included.",
    ),
    EventSpec(
        AFTER,
        "just after a built-in tool, on success or failure",
        example=_PAYLOAD,
        moment="after_tool",
        subject="tool_call.name",
        on_tools=True,
        optional=("error",),
        evidence="documented",
        note="The payload does not hold the tool's output, and whatever a hook answers is ignored.",
    ),
)
EVENTS = {spec.name: spec for spec in _EVENTS}

_FILE = {"path": f"{PROJECT}/src/app.py"}
_PATH = {"path": "path"}
_TOOLS = (
    ToolSpec("code_execution", _CODE, action="bash", keys={"command": "code"}),
    ToolSpec("view_file", _FILE, action="read", keys=_PATH),
    ToolSpec(
        "write_to_file",
        _FILE | {"content": "print('hi')\n"},
        action="write",
        keys=_PATH | {"content": "content"},
    ),
    ToolSpec(
        "replace_file_content",
        _FILE | {"old_string": "old", "new_string": "new"},
        action="edit",
        keys=_PATH | {"old": "old_string", "new": "new_string"},
    ),
    ToolSpec("list_dir", {"path": PROJECT}),
    ToolSpec("delete_file", _FILE),
)
TOOLS = {spec.name: spec for spec in _TOOLS}
DOCUMENTED_TOOLS = ("code_execution", "view_file")
"""The tools whose arguments the manual shows."""

# Case: matcher/is-not-a-substring-search
MATCHERS = MatcherRules(dialect="re2", anchored=True)

_TIMEOUT = FieldSpec(float, "Whole seconds before it is cut off.", default=30)
HANDLERS = {
    "command": {
        "command": FieldSpec(str, "A command line, run in the agent's sandbox.", required=True),
        "timeout": _TIMEOUT,
    },
    "http": {
        "url": FieldSpec(
            str, "An HTTPS address in the environment's network allowlist.", required=True
        ),
        "headers": FieldSpec(dict, "Harmless headers; the egress proxy can add the secret ones."),
        "timeout": _TIMEOUT,
    },
}

OPTIONS = {
    "allow_loopback": FieldSpec(
        bool, "The workbench's own: a loopback URL stands in for an HTTPS endpoint.", default=False
    )
}
