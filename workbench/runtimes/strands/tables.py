"""Strands' events, the stand-in tools, and the fields of a hook."""

from dataclasses import dataclass
from typing import Any

from workbench.engine.tables import INPUT, PROJECT, TEXT, EventSpec, Reply, ToolSpec
from workbench.engine.trace import Kind
from workbench.formats.schema import FieldSpec
from workbench.runtimes.common.matchers import MatcherRules
from workbench.runtimes.strands.bridge import AFTER, BEFORE, PROMPT, START, STOP, TIMEOUT

TITLE = "Strands Agents"

Json = dict[str, Any]

BEFORE_MODEL = "BeforeModelCallEvent"
BEFORE_BATCH = "BeforeToolsEvent"

MATCHERS = MatcherRules(dialect="python", anchored=True)
"""As `bridge.selects` reads a matcher."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class StrandsEvent(EventSpec):
    """One event of the SDK.

    Attributes:
        before: It fires before an action, so an exception in a callback blocks that action.
        step: The kind of step that it belongs to. A step fired alone reaches only its own events.
        after_failure: What follows when a callback raises an exception.
    """

    before: bool = False
    step: Kind | None = None
    after_failure: str = "The exception leaves `agent(...)`, which ends the turn."


_CALL = {"tool_name": "shell", "tool_input": {"command": "git status"}, "tool_use_id": "call-0001"}
_BLOCK = Reply(stderr=TEXT, exit_code=2)


def _specific(**fields: Any) -> Reply:
    return Reply({"hookSpecificOutput": fields})


def _for_providers(name: str, fires: str, note: str = "", **more: Any) -> StrandsEvent:
    """An event on which only providers run, and no scripts."""
    return StrandsEvent(name, fires, handlers=("provider",), note=note, **more)


_CONTEXT = _specific(additionalContext=TEXT)
_EVENTS = (
    StrandsEvent(
        START,
        "once, when the agent is built",
        moment="session_start",
        at_start=True,
        says={"context": _CONTEXT},
        stdout_to_model=True,
        note="It refuses async callbacks. A script's context joins the system prompt.",
    ),
    StrandsEvent(
        PROMPT,
        "at each prompt, and when a turn is resumed",
        example={"prompt": "Fix the failing test"},
        moment="prompt",
        before=True,
        step="prompt",
        prevents="the prompt",
        says={"block": _BLOCK, "context": _CONTEXT},
        stdout_to_model=True,
        note="A callback may write `messages`, which replaces the prompt, and `cancel`.",
    ),
    _for_providers("MessageAddedEvent", "for each prompt, reply and batch of results"),
    _for_providers(
        "MessageUpdatedEvent", "when a message of the history is replaced", evidence="source"
    ),
    _for_providers(
        BEFORE_MODEL,
        "before each model call",
        "A callback may write `cancel`, which ends the turn, or interrupt.",
        moment="before_model",
        before=True,
        prevents="the model call",
    ),
    _for_providers(
        "AfterModelCallEvent",
        "after each model call",
        "A callback may write `retry`, which drops the reply and calls the model again.",
        moment="after_model",
    ),
    _for_providers(
        BEFORE_BATCH,
        "before all the calls of one reply",
        "A callback may write `cancel`, after which no call has events of its own, or interrupt.",
        before=True,
        step="call",
        prevents="the calls",
    ),
    StrandsEvent(
        BEFORE,
        "before each call",
        example=_CALL,
        moment="before_tool",
        subject="tool_name",
        before=True,
        step="call",
        on_tools=True,
        prevents="the call",
        says={
            "block": _BLOCK,
            "ask": _specific(permissionDecision="ask", permissionDecisionReason=TEXT),
            "rewrite": _specific(updatedInput=INPUT),
        },
        note="A callback may write `cancel_tool`, `tool_use` and `selected_tool`, or interrupt. "
        "The last write counts, so a later callback can lift a cancellation. An exception blocks "
        "the call and ends the turn.",
    ),
    StrandsEvent(
        AFTER,
        "after each call, a failed or cancelled one too",
        example=_CALL | {"tool_response": "nothing to commit", "status": "success"},
        moment="after_tool",
        subject="tool_name",
        step="call",
        # Case: errors/exception-after-a-tool-becomes-its-result
        # Case: errors/repeated-exception-after-a-tool-aborts-the-turn
        after_failure="The error replaces the result; a second one ends the turn.",
        on_tools=True,
        says={"block": _BLOCK, "context": _CONTEXT},
        note="A callback may write `result`, and `retry`, which repeats the call. A script's words "
        "join the result; it is not started for a cancelled call.",
    ),
    _for_providers(
        "AfterToolsEvent",
        "after all the calls of one reply",
        "A callback may write `end_turn`, after which the model is not called again.",
        moment="after_batch",
        step="call",
    ),
    StrandsEvent(
        STOP,
        "when an invocation ends, by an interrupt or an exception too",
        example={"stop_hook_active": False, "last_assistant_message": "All done."},
        moment="stop",
        step="stop",
        prevents="the stop",
        says={"block": _BLOCK},
        note="A callback may write `resume`, the input of another invocation. "
        "The SDK sets no limit to that.",
    ),
    _for_providers(
        "MultiAgentInitializedEvent", "when a graph or a swarm is built", evidence="source"
    ),
    _for_providers(
        "BeforeMultiAgentInvocationEvent",
        "before a graph or a swarm runs",
        before=True,
        evidence="source",
    ),
    _for_providers(
        "BeforeNodeCallEvent",
        "before a node of a graph or a swarm",
        "A callback may write `cancel_node`, or interrupt.",
        example={"node_id": "reviewer"},
        before=True,
        prevents="the node",
        evidence="source",
    ),
    _for_providers(
        "AfterNodeCallEvent",
        "after such a node",
        example={"node_id": "reviewer"},
        evidence="source",
    ),
    _for_providers(
        "AfterMultiAgentInvocationEvent", "after a graph or a swarm has run", evidence="source"
    ),
)
EVENTS = {spec.name: spec for spec in _EVENTS}

_FILE = f"{PROJECT}/notes.txt"
_TOOLS = (
    ToolSpec("shell", {"command": "git status"}, "bash", {"command": "command"}),
    ToolSpec("file_read", {"path": _FILE}, "read", {"path": "path"}),
    ToolSpec(
        "file_write",
        {"path": _FILE, "content": "hello\n"},
        "write",
        {"path": "path", "content": "content"},
    ),
    ToolSpec(
        "editor",
        {"path": _FILE, "command": "str_replace", "old_str": "old", "new_str": "new"},
        "edit",
        {"path": "path", "old": "old_str", "new": "new_str"},
    ),
)
TOOLS = {spec.name: spec for spec in _TOOLS}

HANDLERS = {
    "command": {
        "command": FieldSpec(
            str, "A command line for /bin/sh, run in the project's folder.", required=True
        ),
        "timeout": FieldSpec(float, "Seconds before it is cut off.", TIMEOUT),
    },
    "provider": {
        "provider": FieldSpec(
            str, "FILE:Class, a HookProvider that takes no arguments.", required=True
        )
    },
}

OPTIONS = {
    "providers": FieldSpec(
        list, "FILE:Class entries in order of registration, each built with no arguments."
    )
}
